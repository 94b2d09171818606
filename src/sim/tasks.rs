//! A job's maps as its scheduler sees them: in the order that they are queued, with the places that they ask for.

use super::work::TaskId;
use crate::cluster::{NodeId, RackId, Topology};
use crate::split::{Chunk, Splits};

pub(super) struct Tasks<'a> {
    pub splits: &'a Splits,
    pub topology: &'a Topology,
    /// Each task's split.
    pub order: Vec<u32>,
    /// How many of a split's hosts the scheduler gets to see.
    pub hosts_kept: usize,
}

impl<'a> Tasks<'a> {
    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn ids(&self) -> std::ops::Range<TaskId> {
        0..self.len() as TaskId
    }

    #[inline]
    pub fn chunks(&self, task: TaskId) -> &'a [Chunk] {
        self.splits.chunks(self.order[task as usize] as usize)
    }

    /// The hosts that `task` asks for, and the rack that it asks for instead if it has one.
    #[inline(always)]
    pub fn wishes(&self, task: TaskId) -> (&'a [NodeId], Option<RackId>) {
        let split = self.order[task as usize] as usize;
        let (hosts, rack) = (self.splits.hosts(split), self.splits.rack_asked_for(split));
        (
            &hosts[..hosts
                .len()
                .min(if rack.is_some() { 0 } else { self.hosts_kept })],
            rack,
        )
    }

    pub fn is_placeless(&self, task: TaskId) -> bool {
        matches!(self.wishes(task), ([], None))
    }

    /// Calls `visit` with each host and each rack that `task` asks for, by [`Tasks::place_of_node`] and
    /// [`Tasks::place_of_rack`].
    #[inline]
    pub fn each_place(&self, task: TaskId, mut visit: impl FnMut(usize)) {
        let ((hosts, rack), topology) = (self.wishes(task), self.topology);
        let mut last_rack = None;
        for (index, &host) in hosts.iter().enumerate() {
            visit(Self::place_of_node(host));
            let rack = topology.rack_of(host);
            if last_rack.replace(rack) != Some(rack)
                && hosts[..index]
                    .iter()
                    .all(|&other| topology.rack_of(other) != rack)
            {
                visit(Self::place_of_rack(topology, rack));
            }
        }
        if let Some(rack) = rack {
            visit(Self::place_of_rack(topology, rack));
        }
    }

    /// Hosts and racks share one numbering, so that one array serves both.
    pub fn place_count(topology: &Topology) -> usize {
        topology.node_count() + topology.rack_count()
    }

    pub fn place_of_node(node: NodeId) -> usize {
        node.index()
    }

    pub fn place_of_rack(topology: &Topology, rack: RackId) -> usize {
        topology.node_count() + rack.index()
    }
}
