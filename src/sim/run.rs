//! One run of one job: the plain values that stay fixed while it is simulated.

use super::ids::TaskId;
use super::tasks::Tasks;
use crate::attempt::TaskKind;
use crate::cluster::Cluster;
use crate::job::Costs;
use crate::random::Seed;
use crate::split::Input;
use crate::units::{Instant, Span};

/// A job on a cluster, with one placement of its blocks.
pub(crate) struct Run<'a> {
    pub cluster: &'a Cluster,
    pub input: Input<'a>,
    pub tasks: Tasks<'a>,
    pub reduces: u32,
    /// The most maps that can run at once.
    pub slots: u64,
    pub costs: Costs,
    pub output: Option<&'a dyn OutputModel>,
    pub submitted: Instant,
    pub seed: Seed,
    pub records_attempts: bool,
}

impl Run<'_> {
    pub fn kind_of(&self, task: TaskId) -> TaskKind {
        if (task as usize) < self.tasks.len() {
            TaskKind::Map
        } else {
            TaskKind::Reduce
        }
    }
}

/// What an engine's maps do with their output.
pub(crate) trait OutputModel {
    /// The work of a map that puts out `bytes`.
    fn of_map(&self, bytes: f64) -> MapOutput;
}

/// What a map does beyond reading and processing.
#[derive(Clone, Copy)]
pub(crate) struct MapOutput {
    /// Bytes that it writes to its own disk while it still reads.
    pub written_meanwhile: f64,
    /// Bytes that it writes and reads on its own disk once it has read everything.
    pub moved_afterwards: f64,
    pub commit: Span,
    /// The progress that it reports when it has read everything.
    pub read_ends_at: f32,
}

impl MapOutput {
    pub const NONE: Self = Self {
        written_meanwhile: 0.0,
        moved_afterwards: 0.0,
        commit: Span::ZERO,
        read_ends_at: 1.0,
    };
}
