//! Hadoop MapReduce.

use super::{EngineRules, Launch, Words, is_of_the_cluster};
use crate::Result;
use crate::conf::{Conf, Prop, SiteView, Topic};
use crate::job::Costs;
use crate::sim::{self, Job, Submission};

pub(super) struct MapReduce;

impl EngineRules for MapReduce {
    fn job(&self, submission: &Submission) -> Result<Box<dyn Job>> {
        sim::mapreduce::job(submission)
    }

    fn typical_costs(&self) -> Costs {
        Costs::TYPICAL
    }

    fn launch(&self) -> Launch {
        Launch::Jvm
    }

    fn plans_in_master(&self) -> bool {
        false
    }

    fn reads(&self, prop: Prop) -> bool {
        is_of_the_cluster(prop) || matches!(prop.topic(), Topic::Listing | Topic::MapReduce)
    }

    fn site_view(&self) -> SiteView {
        SiteView::default()
    }

    fn queue(&self, conf: &Conf) -> Option<Prop> {
        Some(sim::mapreduce::queue(conf))
    }

    fn scope(&self, conf: &Conf, _: &Costs) -> Option<&'static str> {
        conf.usable(Prop::Reduces)
            .is_none()
            .then_some("No reduces: times are for the map phase only.")
    }

    fn words(&self) -> &'static Words {
        &Words {
            split: "split",
            planner: "client",
            planner_heap: "HADOOP_CLIENT_OPTS=-Xmx…",
        }
    }
}
