//! The events of Spark's log, with only the fields that we use. Times are epoch milliseconds.

use std::collections::BTreeMap;

use serde::Deserialize;

pub(super) type Properties = BTreeMap<String, String>;

/// The name of the event on `line`, without its package and prefix.
pub(super) fn name(line: &str) -> Option<&str> {
    let name = line
        .strip_prefix('{')?
        .trim_start()
        .strip_prefix(r#""Event":"#)?
        .split('"')
        .nth(1)?;
    name.rsplit("SparkListener").next()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Event {
    #[serde(rename = "App ID")]
    pub app: String,
    #[serde(
        rename = "Timestamp",
        alias = "Submission Time",
        alias = "Completion Time"
    )]
    pub time: i64,
    #[serde(rename = "Properties", alias = "Spark Properties")]
    pub properties: Option<Properties>,
    #[serde(rename = "Executor ID")]
    pub executor: String,
    #[serde(rename = "Executor Info")]
    pub executor_info: ExecutorInfo,
    #[serde(rename = "Job ID")]
    pub job: u32,
    #[serde(rename = "Stage IDs")]
    pub stages: Vec<u32>,
    #[serde(rename = "Stage ID")]
    pub stage: u32,
    #[serde(rename = "Stage Info")]
    pub stage_info: StageInfo,
    #[serde(rename = "Job Result", alias = "Task End Reason")]
    pub outcome: Outcome,
    #[serde(rename = "Task Info")]
    pub task: TaskInfo,
    #[serde(rename = "Task Metrics")]
    pub metrics: Metrics,
    #[serde(rename = "sparkPlanInfo")]
    pub plan: Plan,
    #[serde(rename = "accumUpdates")]
    pub driver_metrics: Vec<(u64, i64)>,
}

#[derive(Default, Deserialize)]
pub(super) struct ExecutorInfo {
    #[serde(rename = "Host")]
    pub host: String,
    #[serde(rename = "Total Cores")]
    pub cores: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct StageInfo {
    #[serde(rename = "Stage ID")]
    pub id: u32,
    #[serde(rename = "Number of Tasks")]
    pub tasks: u32,
    #[serde(rename = "Completion Time")]
    pub completed: Option<i64>,
    #[serde(rename = "Failure Reason")]
    pub failure: Option<String>,
    #[serde(rename = "Accumulables")]
    pub metrics: Vec<Metric>,
}

#[derive(Default, Deserialize)]
pub(super) struct Outcome {
    #[serde(rename = "Result", alias = "Reason")]
    pub word: String,
}

#[derive(Default, Deserialize)]
pub(super) struct TaskInfo {
    #[serde(rename = "Index")]
    pub index: u32,
    /// The partition, which Spark logs since 3.3 and which differs from the index when a stage is retried.
    #[serde(rename = "Partition ID")]
    pub partition: Option<i32>,
    #[serde(rename = "Executor ID")]
    pub executor: String,
    #[serde(rename = "Host")]
    pub host: String,
    #[serde(rename = "Launch Time")]
    pub start: i64,
    #[serde(rename = "Finish Time")]
    pub finish: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metrics {
    #[serde(rename = "Executor CPU Time")]
    pub cpu_nanos: u64,
    #[serde(rename = "Input Metrics")]
    pub input: Traffic,
    #[serde(rename = "Output Metrics")]
    pub output: Traffic,
    #[serde(rename = "Shuffle Write Metrics")]
    pub shuffle: Traffic,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Traffic {
    #[serde(
        rename = "Bytes Read",
        alias = "Bytes Written",
        alias = "Shuffle Bytes Written"
    )]
    pub bytes: u64,
    #[serde(rename = "Records Read")]
    pub records: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Plan {
    pub children: Vec<Plan>,
    pub metrics: Vec<Metric>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metric {
    #[serde(rename = "accumulatorId", alias = "ID")]
    pub id: u64,
    pub name: String,
}
