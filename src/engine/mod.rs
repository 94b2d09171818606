//! What schedules and runs the tasks. An engine is one file here and one line of the registry below.

mod mapreduce;
mod spark;
mod tez;

use std::fmt;

use serde::Serialize;

use crate::Result;
use crate::conf::{Conf, Prop, Properties, SiteView, Topic};
use crate::job::Costs;
use crate::sim::{Job, Submission};
use crate::units::Bytes;

macro_rules! registry {
    ($($(#[$doc:meta])* $variant:ident => $rules:path,)*) => {
        /// What schedules and runs the tasks.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, enum_map::Enum)]
        #[serde(rename_all = "lowercase")]
        #[non_exhaustive]
        pub enum Engine { $($(#[$doc])* $variant,)* }

        impl Engine {
            pub(crate) fn rules(self) -> &'static dyn EngineRules {
                match self { $(Self::$variant => &$rules,)* }
            }
        }
    };
}

registry! {
    /// A container and a JVM for each attempt.
    #[default]
    MapReduce => mapreduce::MapReduce,
    /// Containers that are reused.
    Tez => tez::Tez,
    /// Threads in long-lived executors.
    Spark => spark::Spark,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// All that the rest of splitsim knows of an engine.
pub(crate) trait EngineRules: Sync {
    /// The job as the simulator runs it, or the engine's refusal of it.
    fn job(&self, submission: &Submission) -> Result<Box<dyn Job>>;

    /// Round figures for a light job on text.
    fn typical_costs(&self) -> Costs;

    fn launch(&self) -> Launch;

    /// Whether the splits are planned after submission, and so within the job's time.
    fn plans_in_master(&self) -> bool;

    /// Whether it reads `prop` to run a job, whatever the format.
    fn reads(&self, prop: Prop) -> bool;

    fn site_view(&self) -> SiteView;

    /// The property that names the job's queue, or `None` if these properties keep it off the cluster.
    fn queue(&self, conf: &Conf) -> Option<Prop>;

    /// What part of the user's work the times are for.
    fn scope(&self, conf: &Conf, costs: &Costs) -> Option<&'static str>;

    fn words(&self) -> &'static Words;

    /// What `tune` may try beside the split size: for each lever, its settings, of which there may be none.
    fn levers(&self, room: &Room) -> Vec<Vec<Adjustment>>;
}

/// What decides which of an engine's levers are worth trying.
pub(crate) struct Room<'a> {
    pub conf: &'a Conf,
    pub slots: u64,
    /// In MiB, if the size of a node is known. A larger container leaves cores idle.
    pub memory_per_core: Option<u64>,
    /// Whether the size of the map output is known, without which nothing can be said of reduces.
    pub knows_output: bool,
}

/// One setting of a lever.
#[derive(Clone, Debug)]
pub(crate) struct Adjustment {
    pub properties: Properties,
    /// What it does, as an order in lower case.
    pub summary: String,
    /// What the user must check before making it.
    pub caution: Option<&'static str>,
}

/// Containers below `asked` that leave fewer cores idle, and none below `least`. `prop` sets their size.
fn smaller_containers(
    room: &Room,
    prop: Prop,
    asked: u64,
    least: u64,
    caution: Option<&'static str>,
) -> Vec<Adjustment> {
    /// No container is advised below Hadoop's own default, in MiB.
    const SMALLEST: u64 = 1024;
    let Some(per_core) = room.memory_per_core else {
        return Vec::new();
    };
    let step = room
        .conf
        .usable(Prop::MinAllocationMemory)
        .unwrap_or(SMALLEST);
    let least = least
        .max(SMALLEST)
        .max(per_core / step * step)
        .next_multiple_of(step);
    let mut sizes = vec![(asked / 2).next_multiple_of(step).max(least), least];
    sizes.dedup();
    let adjustment = |size: u64| Adjustment {
        properties: Properties::of(prop, size),
        summary: format!("shrink each task's container to {}", Bytes::mib(size)),
        caution,
    };
    sizes
        .into_iter()
        .filter(|&size| size < asked)
        .map(adjustment)
        .collect()
}

/// What has to start for a task to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Launch {
    /// A JVM of its own.
    Jvm,
    /// A JVM only for the first task in each container.
    ReusedJvm,
    /// A thread in a JVM that is already running.
    Thread,
}

/// What an engine's users call things. Each is in the singular.
pub(crate) struct Words {
    pub task: &'static str,
    pub split: &'static str,
    /// Room for one task to run.
    pub slot: &'static str,
    /// What a task holds while it runs.
    pub held: &'static str,
    /// What must start before any task can.
    pub master: &'static str,
    /// What follows the last task that reads a split.
    pub ending: &'static str,
    /// What lists the input and cuts it.
    pub planner: &'static str,
    /// The setting that gives the planner more heap.
    pub planner_heap: &'static str,
}

/// Whether `prop` is of the storage or the cluster, which every engine is subject to.
fn is_of_the_cluster(prop: Prop) -> bool {
    matches!(prop.topic(), Topic::Storage | Topic::Yarn | Topic::Queues)
}
