//! What one simulated run comes to.

use crate::cluster::{Locality, NodeId};
use crate::history::{Ending, TaskKind};
use crate::units::{Instant, Span};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Outcome {
    /// Whether too many attempts failed, and so the job did.
    pub failed: bool,
    pub job: Span,
    pub maps_done: Span,
    pub container_seconds: f64,
    /// The time of all map attempts together.
    pub map_seconds: f64,
    /// Shares of map attempts, in the order of [`Locality`].
    pub locality: [f64; 3],
    pub local_bytes: f64,
    pub failed_attempts: u64,
    pub killed_attempts: u64,
    pub breakdown: Breakdown,
    pub lower_bound: Span,
    /// A repeatable measure of what simulating it cost, in units of about one plain task.
    pub effort: usize,
    /// Empty unless they were asked for.
    pub attempts: Vec<AttemptRecord>,
}

/// Where a job's time went, in seconds that add up to it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Breakdown {
    /// Until the ApplicationMaster is ready. Tez plans its splits within this.
    pub master: f64,
    /// Slots that stood idle, waiting for heartbeats and containers, while maps were left.
    pub waiting: f64,
    /// Tasks starting.
    pub startup: f64,
    /// Tasks opening files.
    pub opening: f64,
    /// Tasks held back by disks.
    pub disks: f64,
    /// Tasks held back by NICs, uplinks or the object store.
    pub network: f64,
    /// Tasks processing.
    pub processing: f64,
    /// What processing took beyond that, because tasks shared cores.
    pub sharing_cores: f64,
    /// Slots that stood idle once the last map had started.
    pub tail: f64,
    /// Reduces and the job's commit, after the last map.
    pub after_maps: f64,
}

impl Breakdown {
    /// Each part with its name, in the order that a job meets them.
    pub fn parts(&self) -> [(&'static str, f64); 10] {
        [
            ("AM start", self.master),
            ("waiting for containers", self.waiting),
            ("task start-up", self.startup),
            ("file opens", self.opening),
            ("reading: disks", self.disks),
            ("reading: network", self.network),
            ("processing", self.processing),
            ("sharing cores", self.sharing_cores),
            ("the tail", self.tail),
            ("reduces and commit", self.after_maps),
        ]
    }

    /// Applies `combine` to each part across `all`.
    pub(crate) fn across(
        all: &[Self],
        combine: impl Fn(&mut dyn Iterator<Item = f64>) -> f64,
    ) -> Self {
        let [
            master,
            waiting,
            startup,
            opening,
            disks,
            network,
            processing,
            sharing_cores,
            tail,
            after_maps,
        ] = std::array::from_fn(|part| combine(&mut all.iter().map(|one| one.parts()[part].1)));
        Self {
            master,
            waiting,
            startup,
            opening,
            disks,
            network,
            processing,
            sharing_cores,
            tail,
            after_maps,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AttemptRecord {
    pub kind: TaskKind,
    /// Counted from 0 within its kind.
    pub task: u32,
    pub number: u16,
    pub node: NodeId,
    pub locality: Locality,
    pub ending: Ending,
    pub start: Instant,
    pub end: Instant,
    pub bytes: u64,
}
