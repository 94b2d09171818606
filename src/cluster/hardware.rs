//! What a cluster is made of, from which one of any size can be built.

use super::{Cluster, Node, RackId, Resources, Storage, Topology};
use crate::units::{Bytes, Rate, Span};

const NODES_IN_A_RACK: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Hardware {
    pub nodes: usize,
    /// `None` for as many as the listed hosts have, or else as the nodes fill.
    pub racks: Option<usize>,
    pub usual: Node,
    /// The first nodes, where they differ from the usual one.
    pub kinds: Vec<NodeGroup>,
    pub slow_nodes: usize,
    pub slowdown: f64,
    /// What one node can store.
    pub capacity: Bytes,
    pub uplink: Rate,
    pub busy: f64,
    pub storage: Storage,
    pub latency: Span,
    pub stream: Rate,
    /// Whether listed hosts are the cluster's nodes where there are enough, so that their blocks stay on them.
    pub keeps_locations: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct NodeGroup {
    pub count: usize,
    pub node: Node,
}

/// The hosts that a user listed.
#[derive(Clone, Copy)]
pub(crate) struct ListedHosts<'a> {
    pub topology: &'a Topology,
    /// How many of them, from the first, run tasks. The rest only store data.
    pub workers: usize,
}

impl Hardware {
    pub fn build(&self, listed: Option<ListedHosts>) -> Cluster {
        let mut nodes = self.workers();
        let kept = listed.filter(|listed| self.keeps_locations && self.nodes >= listed.workers);
        let topology = match kept {
            Some(ListedHosts { topology, workers }) => {
                let storing = Node {
                    size: Resources::NONE,
                    ..self.usual
                };
                nodes.splice(
                    workers..workers,
                    std::iter::repeat_n(storing, topology.node_count() - workers),
                );
                with_empty_nodes(topology, self.nodes - workers)
            }
            None => {
                let racks = self
                    .racks
                    .or(listed.map(|listed| listed.topology.rack_count()));
                Topology::dealt(
                    self.nodes,
                    racks.unwrap_or(self.nodes.div_ceil(NODES_IN_A_RACK)),
                )
            }
        };
        Cluster {
            topology,
            nodes,
            uplink: self.uplink,
            busy: self.busy,
            storage: self.storage,
            latency: self.latency,
            stream: self.stream,
            holds_listed_blocks: kept.is_some(),
        }
    }

    /// So many `nodes` like those of a cluster with `racks` racks: racks as full, and the same mix of kinds.
    pub fn resized(&self, nodes: usize, racks: usize) -> Self {
        let today = self.nodes;
        let in_a_rack = if racks > 1 {
            today.div_ceil(racks)
        } else {
            today.max(NODES_IN_A_RACK)
        };
        let scaled = |kind: &NodeGroup| NodeGroup {
            count: (kind.count * nodes + today / 2) / today,
            ..*kind
        };
        Self {
            nodes,
            racks: Some(nodes.div_ceil(in_a_rack)),
            kinds: self.kinds.iter().map(scaled).collect(),
            keeps_locations: false,
            ..self.clone()
        }
    }

    fn workers(&self) -> Vec<Node> {
        let mut nodes = vec![self.usual; self.nodes];
        // With fewer nodes than the kinds add up to, each kind keeps its share.
        let in_kinds: usize = self.kinds.iter().map(|kind| kind.count).sum();
        let position = |before: usize| before * self.nodes.min(in_kinds) / in_kinds.max(1);
        let mut before = 0;
        for kind in &self.kinds {
            nodes[position(before)..position(before + kind.count)].fill(kind.node);
            before += kind.count;
        }
        for node in nodes.iter_mut().take(self.slow_nodes) {
            node.slowdown *= self.slowdown;
        }
        nodes
    }
}

fn with_empty_nodes(listed: &Topology, count: usize) -> Topology {
    let mut topology = listed.clone();
    let names = (1..)
        .map(|number| format!("added{number}"))
        .filter(|name| listed.find(name).is_none());
    for (index, name) in names.take(count).enumerate() {
        topology.add(
            &name,
            listed.rack_name(RackId((index % listed.rack_count()) as u32)),
        );
    }
    topology
}
