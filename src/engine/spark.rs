//! Spark, in an application that is taken to be running.

use super::{EngineRules, Launch, Words, is_of_the_cluster};
use crate::Result;
use crate::conf::{Conf, Prop, SiteFile, SiteView, Topic};
use crate::job::Costs;
use crate::sim::{self, Job, Submission};
use crate::units::Span;

pub(super) struct Spark;

impl EngineRules for Spark {
    fn job(&self, submission: &Submission) -> Result<Box<dyn Job>> {
        sim::spark::job(submission)
    }

    fn typical_costs(&self) -> Costs {
        let brief = Span::from_millis(10);
        Costs {
            am_startup: Span::ZERO,
            startup: brief,
            reduce_startup: brief,
            open: brief,
            ..Costs::TYPICAL
        }
    }

    fn launch(&self) -> Launch {
        Launch::Thread
    }

    fn plans_in_master(&self) -> bool {
        false
    }

    fn reads(&self, prop: Prop) -> bool {
        is_of_the_cluster(prop) || prop.topic() == Topic::Spark
    }

    fn site_view(&self) -> SiteView {
        SiteView {
            after_hadoop: &[SiteFile::Hive, SiteFile::SparkDefaults],
            ..SiteView::default()
        }
    }

    fn queue(&self, conf: &Conf) -> Option<Prop> {
        let is_local = conf.text(Prop::SparkMaster).starts_with("local");
        (!is_local).then(|| sim::spark::queue(conf))
    }

    fn scope(&self, _: &Conf, _: &Costs) -> Option<&'static str> {
        Some("Times are for the scan stage only, in an application that is already running.")
    }

    fn words(&self) -> &'static Words {
        &Words {
            split: "partition",
            planner: "driver",
            planner_heap: "spark.driver.memory",
        }
    }
}
