//! Spark, in an application that is taken to be running.

use super::{Adjustment, EngineRules, Launch, Room, Words, is_of_the_cluster};
use crate::Result;
use crate::conf::{Conf, Prop, Properties, SiteFile, SiteView, Topic};
use crate::job::Costs;
use crate::sim::{self, Job, Submission};
use crate::units::{Span, counted};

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

    fn levers(&self, room: &Room) -> Vec<Vec<Adjustment>> {
        vec![Vec::from_iter(more_cores(room))]
    }

    fn words(&self) -> &'static Words {
        &Words {
            task: "task",
            split: "partition",
            slot: "executor core",
            held: "core",
            master: "stage",
            ending: "finishing",
            planner: "driver",
            planner_heap: "spark.driver.memory",
        }
    }
}

/// Executors with as many cores as their memory's share of a node, where memory is what limits their number.
fn more_cores(room: &Room) -> Option<Adjustment> {
    let conf = room.conf;
    let is_fixed =
        conf.usable(Prop::SparkExecutors).is_some() && !conf.flag(Prop::SparkDynamicAllocation);
    if is_fixed || conf.setting(Prop::SparkExecutorMemory).is_none() {
        return None;
    }
    let share = conf.usable(Prop::SparkExecutorMemory)? / room.memory_per_core?.max(1);
    let cores = share.min(conf.usable(Prop::MaxAllocationCores)?);
    (cores > conf.usable(Prop::SparkExecutorCores)?).then(|| Adjustment {
        properties: Properties::of(Prop::SparkExecutorCores, cores),
        summary: format!("give each executor {}", counted(cores as usize, "core")),
        caution: Some("More tasks then share an executor's heap, and splitsim cannot see how much each needs."),
    })
}
