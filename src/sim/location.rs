//! Hosts and racks in one numbering, so that one array can hold something for each.

use crate::cluster::{NodeId, RackId, Topology};

/// A host or a rack that a task can ask for. The hosts come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location(u32);

impl Location {
    pub fn count(topology: &Topology) -> usize {
        topology.node_count() + topology.rack_count()
    }

    pub fn host(node: NodeId) -> Self {
        Self(node.0)
    }

    pub fn rack(topology: &Topology, rack: RackId) -> Self {
        Self(topology.node_count() as u32 + rack.0)
    }

    pub fn rack_of(topology: &Topology, node: NodeId) -> Self {
        Self::rack(topology, topology.rack_of(node))
    }

    pub fn is_rack(self, topology: &Topology) -> bool {
        self.index() >= topology.node_count()
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}
