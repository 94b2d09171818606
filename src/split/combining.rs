//! `CombineFileInputFormat`: chunks of many files fill each split, by node, then by rack, then from what is left.

use super::hash_order::sort_as_hash_map;
use super::{Chunk, FileId, Input, Splits, check_count, exactly};
use crate::cluster::{NodeId, RackId, Topology};
use crate::conf::Prop;
use crate::ragged::Ragged;
use crate::units::{counted, grouped};
use crate::{Error, Result};

/// The three sizes that steer combining. Each may be unset.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    max: Option<u64>,
    per_node: Option<u64>,
    per_rack: Option<u64>,
}

impl Limits {
    /// Reads each size through `read`, and refuses what Hadoop does.
    pub fn new(read: impl Fn(Prop) -> Result<Option<u64>>) -> Result<Self> {
        use Prop::{MaxSize, MinSizePerNode, MinSizePerRack};
        for (lower, upper) in [
            (MinSizePerNode, MaxSize),
            (MinSizePerRack, MaxSize),
            (MinSizePerNode, MinSizePerRack),
        ] {
            if let (Some(low), Some(high)) = (read(lower)?, read(upper)?)
                && low > high
            {
                let short = |prop: Prop| {
                    prop.name()
                        .trim_start_matches("mapreduce.input.fileinputformat.split.")
                };
                return Err(Error::refused(format!(
                    "Hadoop refuses {} {low} above {} {high}",
                    short(lower),
                    short(upper)
                ))
                .remedy(format!(
                    "set {} to at most {high}, or raise {}",
                    lower.name(),
                    upper.name()
                )));
            }
        }
        Ok(Self {
            max: read(MaxSize)?,
            per_node: read(MinSizePerNode)?,
            per_rack: read(MinSizePerRack)?,
        })
    }

    /// Combines each pool on its own. `shares_hosts` is whether a pool's racks keep the hosts that earlier ones met.
    pub fn combine(
        self,
        input: Input,
        pools: &[Vec<FileId>],
        shares_hosts: bool,
    ) -> Result<Splits> {
        let max = self.max.unwrap_or(u64::MAX);
        let count_of = |file| match input.size(file) {
            size if size <= max.min(input.dataset.kind(file).extent)
                || !input.is_splittable(file) =>
            {
                1
            }
            size => input
                .dataset
                .blocks_within(file, 0..size)
                .map(|(_, length)| length.div_ceil(max))
                .sum(),
        };
        let count = check_count(pools.iter().flatten().map(|&file| count_of(file)).sum())?;
        let mut combiner = Combiner {
            limits: self,
            input,
            splits: Splits::with_capacity(0, count),
            hosts_met: vec![Vec::new(); input.topology().rack_count() + 1],
            made: Passes::default(),
        };
        for pool in pools.iter().filter(|pool| !pool.is_empty()) {
            if !shares_hosts {
                combiner.hosts_met.iter_mut().for_each(Vec::clear);
            }
            combiner.combine(&mut Pool::new(
                input,
                pool,
                max,
                if pools.len() == 1 { count } else { pool.len() },
            ));
        }
        let Combiner {
            mut splits,
            made:
                Passes {
                    by_node,
                    by_rack,
                    overflow,
                },
            ..
        } = combiner;
        let files = counted(pools.iter().map(Vec::len).sum(), "file");
        splits.explain(match self.max {
            Some(max) => format!(
                "{files} make {}; a split takes chunks until it reaches maxsize {}, which decides",
                counted(splits.all_chunks().len(), "chunk"),
                exactly(max)
            ),
            None => format!("maxsize is unset, so nothing ends a split while {files} fill it"),
        });
        let least = |limit: Option<u64>| {
            limit.map_or(String::new(), |least| {
                format!(" (short ones from {})", counted(least as usize, "byte"))
            })
        };
        splits.explain(format!(
            "node pass: {}{}",
            counted(by_node, "split"),
            least(self.per_node)
        ));
        splits.explain(format!(
            "rack pass: {}{}",
            counted(by_rack, "split"),
            least(self.per_rack)
        ));
        splits.explain(format!("overflow: {}", counted(overflow, "split")));
        if pools.len() > 1 {
            splits.explain(format!(
                "{} pools were combined apart",
                grouped(pools.len() as u64)
            ));
        }
        Ok(splits)
    }
}

/// The chunks of one pool, and which of them a split has claimed.
struct Pool<'a> {
    chunks: Vec<Chunk>,
    replicas: Vec<&'a [NodeId]>,
    /// Each chunk's length, with [`CLAIMED`] set once it is. Filling reads nothing else, at random.
    states: Vec<u64>,
}

const CLAIMED: u64 = 1 << 63;

impl<'a> Pool<'a> {
    /// `room` is for as many chunks as there may be.
    fn new(input: Input<'a>, files: &[FileId], max: u64, room: usize) -> Self {
        let (mut chunks, mut replicas) = (Vec::with_capacity(room), Vec::with_capacity(room));
        for &file in files {
            let size = input.size(file);
            if size == 0 || !input.is_splittable(file) {
                chunks.push(Chunk {
                    file,
                    offset: 0,
                    length: size,
                });
                replicas.push(input.hosts_at(file, 0));
                continue;
            }
            let mut offset = 0;
            for (hosts, mut left) in input.replicas_within(file, 0..size) {
                while left > 0 {
                    // Halving avoids a sliver at the end of the block.
                    let length = if left > max && left - max < max {
                        left / 2
                    } else {
                        left.min(max)
                    };
                    chunks.push(Chunk {
                        file,
                        offset,
                        length,
                    });
                    replicas.push(hosts);
                    offset += length;
                    left -= length;
                }
            }
        }
        Self {
            states: chunks.iter().map(|chunk| chunk.length).collect(),
            chunks,
            replicas,
        }
    }

    /// Claims the unclaimed chunks at the front of `list` into `fill` until they reach `max`. Gives their sum.
    fn fill(&mut self, list: &mut &[u32], max: u64, fill: &mut Vec<u32>) -> u64 {
        fill.clear();
        let (mut sum, mut seen) = (0, 0);
        // Whether a chunk is claimed is a coin toss, so the loop does not branch on it.
        while let (true, Some(&chunk)) = (sum < max, list.get(seen)) {
            let state = &mut self.states[chunk as usize];
            let is_free = *state < CLAIMED;
            sum += std::hint::select_unpredictable(is_free, *state, 0);
            *state |= CLAIMED;
            fill.push(chunk);
            fill.truncate(fill.len() - usize::from(!is_free));
            seen += 1;
        }
        *list = &list[seen..];
        sum
    }

    fn unclaim(&mut self, chunks: &[u32]) {
        chunks
            .iter()
            .for_each(|&chunk| self.states[chunk as usize] &= !CLAIMED);
    }

    fn chunks_of<'b>(&'b self, fill: &'b [u32]) -> impl Iterator<Item = Chunk> + 'b {
        fill.iter().map(|&chunk| self.chunks[chunk as usize])
    }
}

struct Combiner<'a> {
    limits: Limits,
    input: Input<'a>,
    splits: Splits,
    /// For each rack, its nodes that hold any chunk so far, in the order met.
    hosts_met: Vec<Vec<NodeId>>,
    made: Passes,
}

/// How many splits each pass made.
#[derive(Default)]
struct Passes {
    by_node: usize,
    by_rack: usize,
    overflow: usize,
}

/// A node that still takes turns in the node pass.
struct NodeTurn<'a> {
    node: NodeId,
    chunks: &'a [u32],
    has_split: bool,
}

impl Combiner<'_> {
    fn combine(&mut self, pool: &mut Pool) {
        let topology = self.input.topology();
        let by_node = Ragged::grouped(topology.node_count(), |lists| {
            for (chunk, replicas) in pool.replicas.iter().enumerate() {
                replicas
                    .iter()
                    .for_each(|node| lists.add(node.index(), chunk as u32));
            }
        });
        let met_at = |node: NodeId| {
            let first = *by_node.row(node.index()).first()? as usize;
            Some((
                first,
                pool.replicas[first]
                    .iter()
                    .position(|&replica| replica == node),
            ))
        };
        let mut nodes: Vec<_> = topology
            .nodes()
            .filter(|&node| met_at(node).is_some())
            .collect();
        nodes.sort_by_cached_key(|&node| met_at(node));

        let mut racks: Vec<_> = nodes
            .iter()
            .map(|&node| (met_at(node), topology.rack_of(node)))
            .collect();
        let first_empty = pool
            .replicas
            .iter()
            .position(|replicas| replicas.is_empty());
        racks.extend(first_empty.map(|chunk| (Some((chunk, None)), self.default_rack())));
        racks.sort();
        let mut racks: Vec<_> = racks
            .into_iter()
            .map(|(_, rack)| rack)
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect();
        for &node in &nodes {
            let met = &mut self.hosts_met[topology.rack_of(node).index()];
            if topology.rack_name(topology.rack_of(node)) != Topology::DEFAULT_RACK
                && !met.contains(&node)
            {
                met.push(node);
            }
        }
        sort_as_hash_map(&mut nodes, |node| topology.host(node));
        sort_as_hash_map(&mut racks, |rack| rack_name(topology, rack));

        self.node_pass(
            pool,
            nodes
                .into_iter()
                .map(|node| NodeTurn {
                    node,
                    chunks: by_node.row(node.index()),
                    has_split: false,
                })
                .collect(),
        );
        let overflow = self.rack_pass(pool, &racks);
        self.overflow_pass(pool, &overflow);
    }

    fn node_pass(&mut self, pool: &mut Pool, mut nodes: Vec<NodeTurn>) {
        let (max, mut fill) = (self.limits.max.unwrap_or(u64::MAX), Vec::new());
        while !nodes.is_empty() {
            nodes.retain_mut(
                |NodeTurn {
                     node,
                     chunks,
                     has_split,
                 }| {
                    let sum = pool.fill(chunks, max, &mut fill);
                    if sum >= max
                        || !*has_split && self.limits.per_node.is_some_and(|least| sum >= least)
                    {
                        self.splits.push(pool.chunks_of(&fill), [*node]);
                        self.made.by_node += 1;
                        *has_split = true;
                    } else {
                        pool.unclaim(&fill);
                    }
                    sum >= max
                },
            );
        }
    }

    /// Gives the chunks that no rack could make a split of.
    fn rack_pass(&mut self, pool: &mut Pool, racks: &[RackId]) -> Vec<u32> {
        let default_rack = self.default_rack();
        let by_rack = Ragged::grouped(self.hosts_met.len(), |lists| {
            for chunk in (0..pool.chunks.len()).filter(|&chunk| pool.states[chunk] < CLAIMED) {
                self.racks_of(pool, chunk, default_rack)
                    .for_each(|rack| lists.add(rack.index(), chunk as u32));
            }
        });
        let mut racks: Vec<_> = racks
            .iter()
            .map(|&rack| (self.hosts_of(&[rack]), by_rack.row(rack.index())))
            .collect();
        let (max, mut fill, mut overflow) =
            (self.limits.max.unwrap_or(u64::MAX), Vec::new(), Vec::new());
        while !racks.is_empty() {
            racks.retain_mut(|(hosts, list)| {
                let sum = pool.fill(list, max, &mut fill);
                if sum >= self.limits.per_rack.unwrap_or(max) {
                    self.splits
                        .push(pool.chunks_of(&fill), hosts.iter().copied());
                    self.made.by_rack += 1;
                } else {
                    overflow.extend(&fill);
                }
                sum >= max
            });
        }
        overflow
    }

    fn overflow_pass(&mut self, pool: &mut Pool, mut overflow: &[u32]) {
        pool.unclaim(overflow);
        let (default_rack, mut fill) = (self.default_rack(), Vec::new());
        while !overflow.is_empty() {
            pool.fill(
                &mut overflow,
                self.limits.max.unwrap_or(u64::MAX),
                &mut fill,
            );
            let racks = fill
                .iter()
                .flat_map(|&chunk| self.racks_of(pool, chunk as usize, default_rack));
            let mut racks: Vec<_> = racks
                .collect::<indexmap::IndexSet<_, rustc_hash::FxBuildHasher>>()
                .into_iter()
                .collect();
            sort_as_hash_map(&mut racks, |rack| rack_name(self.input.topology(), rack));
            let hosts = self.hosts_of(&racks);
            self.splits.push(pool.chunks_of(&fill), hosts);
            self.made.overflow += 1;
        }
    }

    /// The rack of empty files. It follows the real racks if it is not one of them.
    fn default_rack(&self) -> RackId {
        let topology = self.input.topology();
        topology
            .find_rack(Topology::DEFAULT_RACK)
            .unwrap_or(RackId(topology.rack_count() as u32))
    }

    fn racks_of<'b>(
        &'b self,
        pool: &'b Pool,
        chunk: usize,
        default: RackId,
    ) -> impl Iterator<Item = RackId> + 'b {
        let replicas = pool.replicas[chunk];
        self.input
            .topology()
            .racks_of(replicas)
            .chain(replicas.is_empty().then_some(default))
    }

    fn hosts_of(&self, racks: &[RackId]) -> Vec<NodeId> {
        let name = |node| self.input.topology().host(node);
        let mut hosts = Vec::new();
        for rack in racks {
            let start = hosts.len();
            hosts.extend(&self.hosts_met[rack.index()]);
            sort_as_hash_map(&mut hosts[start..], name);
        }
        sort_as_hash_map(&mut hosts, name);
        hosts
    }
}

fn rack_name(topology: &Topology, rack: RackId) -> &str {
    if rack.index() < topology.rack_count() {
        topology.rack_name(rack)
    } else {
        Topology::DEFAULT_RACK
    }
}
