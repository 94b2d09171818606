//! Flows of bytes, and what a model of sharing must be able to say of them.

use crate::cluster::NodeId;
use crate::units::Instant;

/// Where a flow's bytes come from or go to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Disk(NodeId),
    ObjectStore,
    /// Map output from many nodes. Every disk serves about as much as each reduce fetches, so the reduce's own disk
    /// stands for them.
    Shuffle {
        off_rack: bool,
    },
}

/// Bytes to move, and the seconds that the attempt would need for them if nothing were shared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flow {
    pub source: Source,
    pub bytes: f64,
    pub opening: f64,
    pub processing: f64,
}

impl Flow {
    /// Bytes that only have to be moved.
    pub fn of_bytes(source: Source, bytes: f64) -> Self {
        Self {
            source,
            bytes,
            opening: 0.0,
            processing: 0.0,
        }
    }
}

/// Names a flow while it lasts. The numbers are small, and used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FlowId(pub u32);

impl FlowId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The seconds by which disks and links made flows longer.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stall {
    pub on_disks: f64,
    pub on_links: f64,
}

impl Stall {
    /// Adds `other`, so many `times` over.
    #[inline]
    pub fn add(&mut self, other: Self, times: f64) {
        self.on_disks += other.on_disks * times;
        self.on_links += other.on_links * times;
    }
}

/// A model of sharing. Every change must be followed by `next_finish` before time moves on.
pub(crate) trait Sharing {
    fn start(&mut self, now: Instant, id: FlowId, reader: NodeId, flow: Flow);
    /// Ends a flow early, and gives how long it had stalled.
    fn cancel(&mut self, now: Instant, id: FlowId) -> Stall;
    /// Says how much of a crowd `node` has now, from 0 to 1.
    fn set_crowd(&mut self, now: Instant, node: NodeId, degree: f64);
    /// When the first flow will end, if nothing changes.
    fn next_finish(&mut self) -> Instant;
    /// Ends the flow that `next_finish` was for, and gives it with how long it stalled.
    fn finish(&mut self) -> (FlowId, Stall);
    fn bytes_left(&self, now: Instant, id: FlowId) -> f64;
}
