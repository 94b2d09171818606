//! The `[cluster]` keys and any listed hosts into a cluster.

use super::request::Given;
use super::spec::{ClusterSpec, NodeKind};
use crate::cluster::{Cluster, Node, RackId, Resources, Storage, Topology};
use crate::units::{Bytes, Rate, Span};

const NODES: usize = 10;
const NODES_IN_A_RACK: usize = 20;
/// A NodeManager's own defaults for memory and cores.
const NODE: Node = Node {
    size: Resources {
        memory: 8192,
        cores: 8,
    },
    disk: Rate(400e6),
    nic: Rate(1.25e9),
    slowdown: 1.0,
};
const UPLINK: Rate = Rate(5e9);
const SLOWDOWN: f64 = 4.0;
const CAPACITY: Bytes = Bytes(24 << 40);

impl Given {
    /// The listed hosts, and how many of them run tasks. Those that only a file listing names just store data.
    pub(super) fn topology(&self) -> Option<(&Topology, usize)> {
        let located = self.inventory.as_ref().filter(|listed| {
            listed.is_located()
                && listed
                    .storage
                    .is_none_or(|storage| storage == Storage::Hdfs)
        });
        let topology = located
            .map(|listed| &listed.topology)
            .or(self.hosts.as_ref())?;
        Some((
            topology,
            self.hosts.as_ref().unwrap_or(topology).node_count(),
        ))
    }
}

impl ClusterSpec {
    /// What one node can store.
    pub fn capacity(&self) -> Bytes {
        self.capacity.unwrap_or(CAPACITY)
    }

    pub(crate) fn build(&self, given: &Given) -> Cluster {
        let (listed, in_kinds) = (
            given.topology(),
            self.kinds.iter().map(|kind| kind.count.0).sum::<usize>(),
        );
        let unsaid = listed.map_or(
            if in_kinds > 0 {
                in_kinds.min(Topology::MAX_NODES)
            } else {
                NODES
            },
            |(_, workers)| workers,
        );
        let count = self.nodes.map_or(unsaid, |nodes| nodes.0);
        let kept =
            listed.filter(|&(_, workers)| count >= workers && self.keep_locations != Some(false));
        let (topology, only_storing) = match kept {
            Some((topology, workers)) => (
                with_empty_nodes(topology, count - workers),
                workers..topology.node_count(),
            ),
            None => {
                let racks = self
                    .racks
                    .map(|racks| racks.0)
                    .or(listed.map(|(topology, _)| topology.rack_count()));
                (
                    Topology::dealt(count, racks.unwrap_or(count.div_ceil(NODES_IN_A_RACK))),
                    0..0,
                )
            }
        };
        let usual = NodeKind {
            count: super::spec::Count(0),
            memory: self.memory,
            cores: self.cores,
            disk: self.disk,
            nic: self.nic,
            slowdown: None,
        }
        .over(NODE);
        let mut nodes = vec![usual; count];
        // With fewer nodes than the kinds add up to, each kind keeps its share.
        let mut before = 0;
        for kind in &self.kinds {
            let [from, to] = [before, before + kind.count.0]
                .map(|position| position * count.min(in_kinds) / in_kinds.max(1));
            nodes[from..to].fill(kind.over(usual));
            before += kind.count.0;
        }
        for node in nodes
            .iter_mut()
            .take(self.slow_nodes.map_or(0, |slow| slow.0))
        {
            node.slowdown *= self.slowdown.map_or(SLOWDOWN, |factor| factor.0);
        }
        let storing = only_storing.clone().map(|_| Node {
            size: Resources::NONE,
            ..usual
        });
        nodes.splice(only_storing.start..only_storing.start, storing);

        let storage = self
            .storage
            .or(given.inventory.as_ref().and_then(|listed| listed.storage))
            .unwrap_or_default();
        Cluster {
            topology,
            nodes,
            uplink: self.uplink.unwrap_or(UPLINK),
            busy: self.busy.map_or(0.0, |share| share.0),
            storage,
            latency: self
                .latency
                .unwrap_or(Span::from_millis(if storage.is_object_store() {
                    40
                } else {
                    1
                })),
            stream: self.stream.unwrap_or(Rate(80e6)),
            holds_listed_blocks: kept.is_some(),
        }
    }
}

impl NodeKind {
    fn over(&self, usual: Node) -> Node {
        Node {
            size: Resources {
                memory: self
                    .memory
                    .map_or(usual.size.memory, |memory| memory.0 >> 20),
                cores: self.cores.map_or(usual.size.cores, |cores| cores.0 as u64),
            },
            disk: self.disk.unwrap_or(usual.disk),
            nic: self.nic.unwrap_or(usual.nic),
            slowdown: self.slowdown.map_or(usual.slowdown, |factor| factor.0),
        }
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
