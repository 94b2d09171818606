//! A past run of a real job, whichever kind of record it came from. Instants count from its submission.

use crate::attempt::{Ending, TaskKind};
use crate::conf::Conf;
use crate::engine::Engine;
use crate::units::{Instant, Span};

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

/// The record of one past job.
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
    /// The ApplicationMaster's host, as an index into [`History::hosts`].
    pub master_host: Option<u32>,
    /// When the last map succeeded, if they all did.
    pub maps_done: Option<Instant>,
    pub finish: Instant,
    pub uber: bool,
    pub maps: u32,
    pub reduces: u32,
    pub input_files: Option<u64>,
    /// Each host with its rack, where that is known.
    pub hosts: Vec<(String, Option<String>)>,
    /// The cores of each of Spark's executors.
    pub executor_cores: Vec<u32>,
    /// Every attempt, or none if the record is a client's log.
    pub attempts: Vec<PastAttempt>,
    pub launched_maps: u32,
    pub failed_maps: u32,
    /// The time of all map attempts, killed ones included.
    pub map_time: Span,
    /// The time of all reduce attempts, killed ones included.
    pub reduce_time: Span,
    /// The memory of one map's container, where the counters show it.
    pub map_memory_mib: Option<u64>,
    /// Summed over the successful maps. In a client's log, `cpu` includes the reduces'.
    pub counters: Counters,
}
