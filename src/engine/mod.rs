//! What schedules and runs the tasks. An engine is one file here and one line of the registry below.

mod mapreduce;
mod spark;
mod tez;

use std::fmt;

use serde::Serialize;

use crate::Result;
use crate::conf::{Conf, Prop, SiteView, Topic};
use crate::job::Costs;
use crate::sim::{Job, Submission};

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
    pub split: &'static str,
    /// What lists the input and cuts it.
    pub planner: &'static str,
    /// The setting that gives the planner more heap.
    pub planner_heap: &'static str,
}

/// Whether `prop` is of the storage or the cluster, which every engine is subject to.
fn is_of_the_cluster(prop: Prop) -> bool {
    matches!(prop.topic(), Topic::Storage | Topic::Yarn | Topic::Queues)
}
