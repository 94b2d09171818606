//! Nodes, racks, and the containers that fit on them.

mod allotment;
mod hardware;
mod queue;
mod resources;
mod storage;
mod topology;
mod unmodelled;
mod yarn;

pub(crate) use allotment::Allotment;
pub(crate) use hardware::{Hardware, ListedHosts, NodeGroup};
pub(crate) use queue::{
    check_queue, limit_queue, queue_limit, queue_maximum_allocation, queue_name,
};
pub(crate) use resources::{Containers, Resources};
pub(crate) use storage::Storage;
pub use topology::{Locality, NodeId, RackId, Topology};
pub(crate) use unmodelled::Unmodelled;
pub(crate) use yarn::Yarn;

use crate::units::{Rate, Span};

/// One machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Node {
    /// What it offers to containers: nothing, if it only stores data.
    pub size: Resources,
    pub disk: Rate,
    pub nic: Rate,
    /// How many times slower than usual it processes.
    pub slowdown: f64,
}

/// The machines that a job runs on, and the storage that it reads.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Cluster {
    pub topology: Topology,
    /// In the topology's order.
    pub nodes: Vec<Node>,
    pub uplink: Rate,
    /// The share of the memory that other jobs hold.
    pub busy: f64,
    pub storage: Storage,
    /// One call to the NameNode, or one request to an object store.
    pub latency: Span,
    /// The speed of one stream from an object store.
    pub stream: Rate,
    /// Whether the hosts of the input's listing are these nodes, so that its blocks stay where they are.
    pub holds_listed_blocks: bool,
}

impl Cluster {
    /// How many nodes run containers.
    pub fn workers(&self) -> usize {
        self.nodes
            .iter()
            .filter(|node| node.size.memory > 0)
            .count()
    }

    /// The most memory and the most cores that any node has.
    pub fn largest_node(&self) -> Resources {
        self.nodes
            .iter()
            .fold(Resources::NONE, |largest, node| largest.most(node.size))
    }

    pub fn total(&self) -> Resources {
        self.nodes
            .iter()
            .fold(Resources::NONE, |total, node| total + node.size)
    }
}
