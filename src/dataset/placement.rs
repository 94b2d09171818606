//! Which nodes hold each block: as listed, or else by HDFS's default placement.

use std::borrow::Cow;
use std::sync::LazyLock;

use rand::RngExt;

use super::{Dataset, Writer};
use crate::cluster::{NodeId, Storage, Topology};
use crate::ragged::Ragged;
use crate::random::{Seed, Stream};

/// HDFS has a rule of its own for each of the first so many replicas, which is also how many most blocks have.
const USUAL_REPLICAS: usize = 3;

/// The replicas of every block of a dataset.
pub(crate) struct Placement<'a> {
    pub dataset: &'a Dataset,
    pub topology: &'a Topology,
    replicas: Cow<'a, Ragged<NodeId>>,
}

static NOWHERE: LazyLock<Topology> = LazyLock::new(|| {
    let mut topology = Topology::default();
    topology.add(Topology::NOWHERE, Topology::DEFAULT_RACK);
    topology
});

impl<'a> Placement<'a> {
    /// Keeps the listed replicas if `topology` holds them, and draws the rest.
    pub fn new(
        dataset: &'a Dataset,
        topology: &'a Topology,
        holds_listed: bool,
        seed: Seed,
    ) -> Self {
        if dataset.storage != Storage::Hdfs {
            let mut replicas = Ragged::default();
            for _ in 0..dataset.block_count() {
                replicas.push_row([NodeId(0)]);
            }
            return Self {
                dataset,
                topology: &NOWHERE,
                replicas: Cow::Owned(replicas),
            };
        }
        if holds_listed && dataset.is_whole_and_located() {
            return Self {
                dataset,
                topology,
                replicas: Cow::Borrowed(dataset.inventory.replicas()),
            };
        }
        let mut hdfs = Hdfs {
            topology,
            replicas: Ragged::with_capacity(
                dataset.block_count(),
                USUAL_REPLICAS * dataset.block_count(),
            ),
            rng: seed.named("placement").stream(),
        };
        let loader = hdfs.any_node();
        for file in dataset.files() {
            let kind = dataset.kind(file);
            let writer = match kind.traits.writer.unwrap_or_default() {
                Writer::Outside => None,
                Writer::Inside => Some(hdfs.any_node()),
                Writer::OneNode => Some(loader),
            };
            let mut listed = holds_listed.then(|| dataset.listed_replicas(file));
            for _ in dataset.blocks(file) {
                match listed.as_mut().and_then(Iterator::next) {
                    Some(replicas @ [_, ..]) => hdfs.replicas.push_row(replicas.iter().copied()),
                    _ => hdfs.place(writer, kind.replication.into()),
                }
            }
        }
        Self {
            dataset,
            topology,
            replicas: Cow::Owned(hdfs.replicas),
        }
    }

    #[inline]
    pub fn of(&self, block: usize) -> &[NodeId] {
        self.replicas.row(block)
    }
}

/// `BlockPlacementPolicyDefault`, on nodes that are all in service and have room.
struct Hdfs<'a> {
    topology: &'a Topology,
    replicas: Ragged<NodeId>,
    rng: Stream,
}

impl Hdfs<'_> {
    fn place(&mut self, writer: Option<NodeId>, replication: usize) {
        let wanted = replication.min(self.topology.node_count());
        let first = writer.unwrap_or_else(|| self.any_node());
        self.replicas.push(first);
        if wanted > 1 {
            let second = self.second_replica(first);
            self.replicas.push(second);
            if wanted > 2 {
                let third = self.third_replica(first, second);
                self.replicas.push(third);
            }
        }
        for _ in USUAL_REPLICAS..wanted {
            self.place_further(wanted);
        }
        self.replicas.close_row();
    }

    /// The second replica goes to another rack, if there is one.
    fn second_replica(&mut self, first: NodeId) -> NodeId {
        let topology = self.topology;
        if topology.rack_count() == 1 {
            return self.draw(|node| node != first);
        }
        let first_rack = topology.rack_of(first);
        self.draw(|node| topology.rack_of(node) != first_rack)
    }

    /// The third replica shares the second's rack, or else the first's, or else goes anywhere.
    fn third_replica(&mut self, first: NodeId, second: NodeId) -> NodeId {
        let topology = self.topology;
        let is_free = |node| node != first && node != second;
        let racks = [second, first].map(|node| topology.members(topology.rack_of(node)));
        let Some(rack) = racks.into_iter().find(|rack| rack.len() > 1) else {
            return self.draw(is_free);
        };
        loop {
            let node = rack[self.rng.random_range(0..rack.len() as u32) as usize];
            if is_free(node) {
                return node;
            }
        }
    }

    /// A fourth or later replica goes to any node whose rack is under the cap, if there is one.
    fn place_further(&mut self, wanted: usize) {
        let topology = self.topology;
        let racks = topology.rack_count();
        let cap = if racks == 1 {
            wanted
        } else {
            ((wanted - 1) / racks + 2).min(wanted - 1)
        };
        let chosen = self.replicas.open_row().to_vec();
        let eligible = |node: NodeId| {
            let in_its_rack = chosen
                .iter()
                .filter(|&&other| topology.rack_of(other) == topology.rack_of(node));
            !chosen.contains(&node) && in_its_rack.count() < cap
        };
        if topology.nodes().any(eligible) {
            let node = self.draw(eligible);
            self.replicas.push(node);
        }
    }

    #[inline]
    fn any_node(&mut self) -> NodeId {
        NodeId(self.rng.random_range(0..self.topology.node_count() as u32))
    }

    /// A uniform choice among the eligible nodes, of which there must be one.
    #[inline]
    fn draw(&mut self, eligible: impl Fn(NodeId) -> bool) -> NodeId {
        loop {
            let node = self.any_node();
            if eligible(node) {
                return node;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placed(
        nodes: usize,
        racks: usize,
        replication: usize,
        writer: Option<NodeId>,
    ) -> (Topology, Ragged<NodeId>) {
        let topology = Topology::dealt(nodes, racks);
        let mut hdfs = Hdfs {
            topology: &topology,
            replicas: Ragged::default(),
            rng: Seed(1).stream(),
        };
        (0..2000).for_each(|_| hdfs.place(writer, replication));
        let replicas = hdfs.replicas;
        (topology, replicas)
    }

    #[test]
    fn three_replicas_go_one_to_a_rack_and_two_to_another() {
        let (topology, replicas) = placed(20, 4, 3, Some(NodeId(7)));
        for block in replicas.rows() {
            let racks: Vec<_> = block.iter().map(|&node| topology.rack_of(node)).collect();
            assert!(
                block[0] == NodeId(7)
                    && racks[0] != racks[1]
                    && racks[1] == racks[2]
                    && block[1] != block[2]
            );
        }
    }

    #[test]
    fn no_node_has_two_replicas_and_no_rack_passes_its_cap() {
        for (nodes, racks, replication, cap) in [
            (2, 1, 3, 2),
            (3, 3, 3, 1),
            (3, 2, 3, 2),
            (30, 3, 10, 5),
            (5, 1, 4, 4),
        ] {
            let (topology, replicas) = placed(nodes, racks, replication, None);
            for block in replicas.rows() {
                let distinct: std::collections::BTreeSet<_> = block.iter().collect();
                assert_eq!(
                    (block.len(), distinct.len()),
                    (replication.min(nodes), replication.min(nodes))
                );
                let in_rack = |rack| {
                    block
                        .iter()
                        .filter(|&&node| topology.rack_of(node) == rack)
                        .count()
                };
                assert!(topology.racks_of(block).all(|rack| in_rack(rack) <= cap));
            }
        }
    }
}
