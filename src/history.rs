//! A past run of a real job, whichever kind of record it came from. Instants count from its submission.

use crate::conf::{Conf, Engine};
use crate::units::{Instant, Span};

/// Which side of a job a task is on. A task of Tez or Spark that scans the input is a map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TaskKind {
    /// Reads a split.
    #[default]
    Map,
    /// Reads the maps' output.
    Reduce,
}

/// How an attempt or a job ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// It did its work.
    #[default]
    Succeeded,
    /// It broke.
    Failed,
    /// It was stopped, or its record ends before it does.
    Killed,
}

/// What one attempt, or all of a job's, counted. A counter that the record lacks is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Counters {
    /// Stored bytes of input that maps read, without their split descriptions.
    pub input_bytes: u64,
    /// Bytes that the record reader counted, which stays zero for combined splits.
    pub plain_split_bytes: u64,
    /// Size of the serialised split descriptions, which grows with the number of chunks.
    pub split_description_bytes: u64,
    pub input_records: u64,
    /// Bytes that maps left for reduces, or wrote as the job's output if there are none.
    pub output_bytes: u64,
    pub cpu: Span,
}

/// An attempt that had a container, or a thread in an executor.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PastAttempt {
    pub kind: TaskKind,
    /// MapReduce's task number, or Spark's partition.
    pub task: u32,
    /// An index into [`History::hosts`].
    pub host: u32,
    /// Spark's executor, as an index into [`History::executor_cores`].
    pub executor: Option<u32>,
    pub start: Instant,
    /// Never before `start`.
    pub finish: Instant,
    /// When a reduce had fetched everything.
    pub shuffled: Option<Instant>,
    pub ending: Ending,
    /// How many hosts its split named, where the record says.
    pub split_hosts: Option<u32>,
    pub counters: Counters,
}

/// One job.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct History {
    /// The file's name, and which job of it this is if it holds several.
    pub name: String,
    /// The engine's own id, which is the same in a job's history and its client's log.
    pub job_id: String,
    pub engine: Engine,
    pub ending: Ending,
    /// The job's properties, where they were found.
    pub conf: Option<Conf>,
    /// When the ApplicationMaster had registered.
    pub master_ready: Option<Instant>,
    pub master_host: Option<u32>,
    pub maps_done: Option<Instant>,
    pub finish: Instant,
    pub uber: bool,
    pub maps: u32,
    pub reduces: u32,
    pub input_files: Option<u64>,
    /// Each host with its rack, where that is known.
    pub hosts: Vec<(String, Option<String>)>,
    pub executor_cores: Vec<u32>,
    /// Empty for a client's log, which has only the totals below.
    pub attempts: Vec<PastAttempt>,
    pub launched_maps: u32,
    pub failed_maps: u32,
    /// Summed over all attempts, killed ones included.
    pub map_time: Span,
    pub reduce_time: Span,
    /// The memory of one map's container, where the counters show it.
    pub map_memory_mib: Option<u64>,
    /// Summed over the successful maps. In a client's log, `cpu` includes the reduces'.
    pub counters: Counters,
}
