//! What one simulated run comes to.

use serde::Serialize;
use strum::{EnumIter, IntoStaticStr};

use crate::attempt::{Ending, TaskKind};
use crate::cluster::{Locality, NodeId};
use crate::units::{Instant, Span};

/// What became of one job in one run. Its times count from its submission.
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
    /// Empty unless they were asked for.
    pub attempts: Vec<AttemptRecord>,
}

/// A part of a job's time. Each but the first is a field of [`Breakdown`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, IntoStaticStr, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Part {
    /// The client listing files and making splits, before submission.
    Planning,
    /// See [`Breakdown::master`].
    Master,
    /// See [`Breakdown::waiting`].
    Waiting,
    /// See [`Breakdown::startup`].
    Startup,
    /// See [`Breakdown::opening`].
    Opening,
    /// See [`Breakdown::disks`].
    Disks,
    /// See [`Breakdown::network`].
    Network,
    /// See [`Breakdown::processing`].
    Processing,
    /// See [`Breakdown::sharing_cores`].
    SharingCores,
    /// See [`Breakdown::tail`].
    Tail,
    /// See [`Breakdown::after_maps`].
    AfterMaps,
}

/// Where a job's time went, in seconds that add up to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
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
    /// Each part with its seconds, in the order that a job meets them.
    pub fn parts(&self) -> [(Part, f64); 10] {
        [
            (Part::Master, self.master),
            (Part::Waiting, self.waiting),
            (Part::Startup, self.startup),
            (Part::Opening, self.opening),
            (Part::Disks, self.disks),
            (Part::Network, self.network),
            (Part::Processing, self.processing),
            (Part::SharingCores, self.sharing_cores),
            (Part::Tail, self.tail),
            (Part::AfterMaps, self.after_maps),
        ]
    }

    /// Applies `combine` to each part across `all`.
    pub(crate) fn across(
        all: &[Self],
        combine: impl Fn(&mut dyn Iterator<Item = f64>) -> f64,
    ) -> Self {
        let of = |part: fn(&Self) -> f64| combine(&mut all.iter().map(part));
        Self {
            master: of(|one| one.master),
            waiting: of(|one| one.waiting),
            startup: of(|one| one.startup),
            opening: of(|one| one.opening),
            disks: of(|one| one.disks),
            network: of(|one| one.network),
            processing: of(|one| one.processing),
            sharing_cores: of(|one| one.sharing_cores),
            tail: of(|one| one.tail),
            after_maps: of(|one| one.after_maps),
        }
    }
}

/// One attempt of a run, with its times on the kernel's clock.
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
