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

    /// Calls `visit` with each host and then each rack that `task` asks for, by [`Tasks::place_of_node`] and
    /// [`Tasks::place_of_rack`].
    #[inline]
    pub fn each_place(&self, task: TaskId, mut visit: impl FnMut(usize)) {
        let split = self.order[task as usize] as usize;
        if let Some(rack) = self.splits.rack_asked_for(split) {
            return visit(Self::place_of_rack(self.topology, rack));
        }
        let hosts = self.splits.hosts(split);
        let hosts = &hosts[..hosts.len().min(self.hosts_kept)];
        hosts.iter().for_each(|&host| visit(Self::place_of_node(host)));
        self.topology.racks_of(hosts).for_each(|rack| visit(Self::place_of_rack(self.topology, rack)));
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
