//! `CombineFileInputFormat`: chunks of many files fill each split, by node, then by rack, then from what is left.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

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
                let message = format!(
                    "Hadoop refuses {} {low} above {} {high}",
                    short_name(lower),
                    short_name(upper)
                );
                let remedy = format!(
                    "set {} to at most {high}, or raise {}",
                    lower.name(),
                    upper.name()
                );
                return Err(Error::refused(message).remedy(remedy));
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
        let max = self.max_or_endless();
        let counts = pools
            .iter()
            .flatten()
            .map(|&file| chunk_count(input, file, max));
        let count = check_count(counts.sum())?;
        let mut combiner = Combiner {
            limits: self,
            input,
            splits: Splits::with_capacity(0, count),
            hosts_met: vec![Vec::new(); input.topology().rack_count() + 1],
            made: Passes::default(),
        };
        for files in pools.iter().filter(|files| !files.is_empty()) {
            if !shares_hosts {
                combiner.hosts_met.iter_mut().for_each(Vec::clear);
            }
            let room = if pools.len() == 1 { count } else { files.len() };
            combiner.combine(&mut Pool::new(input, files, max, room));
        }
        self.explain(pools, &combiner.made, &mut combiner.splits);
        Ok(combiner.splits)
    }

    fn max_or_endless(self) -> u64 {
        self.max.unwrap_or(u64::MAX)
    }

    fn explain(self, pools: &[Vec<FileId>], made: &Passes, splits: &mut Splits) {
        let files = counted(pools.iter().map(Vec::len).sum(), "file");
        splits.explain(match self.max {
            Some(max) => format!(
                "{files} make {}; a split takes chunks until it reaches maxsize {}, which decides",
                counted(splits.all_chunks().len(), "chunk"),
                exactly(max)
            ),
            None => format!("maxsize is unset, so nothing ends a split while {files} fill it"),
        });
        let mut tell = |pass: &str, made: usize, least: Option<u64>| {
            let short = least.map_or(String::new(), |least| {
                format!(" (short ones from {})", counted(least as usize, "byte"))
            });
            splits.explain(format!("{pass}: {}{short}", counted(made, "split")));
        };
        tell("node pass", made.by_node, self.per_node);
        tell("rack pass", made.by_rack, self.per_rack);
        tell("overflow", made.overflow, None);
        if pools.len() > 1 {
            let pools = grouped(pools.len() as u64);
            splits.explain(format!("{pools} pools were combined apart"));
        }
    }
}

fn short_name(prop: Prop) -> &'static str {
    prop.name()
        .trim_start_matches("mapreduce.input.fileinputformat.split.")
}

/// How many chunks of at most `max` bytes a file is cut into.
fn chunk_count(input: Input, file: FileId, max: u64) -> u64 {
    let size = input.size(file);
    if size <= max.min(input.dataset.kind(file).extent) || !input.is_splittable(file) {
        return 1;
    }
    let blocks = input.dataset.blocks_within(file, 0..size);
    blocks.map(|(_, length)| length.div_ceil(max)).sum()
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
        let mut chunks = Vec::with_capacity(room);
        let mut replicas = Vec::with_capacity(room);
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
        let mut sum = 0;
        let mut seen = 0;
        // Whether a chunk is claimed is a coin toss, so the loop does not branch on it.
        while sum < max
            && let Some(&chunk) = list.get(seen)
        {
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
        for &chunk in chunks {
            self.states[chunk as usize] &= !CLAIMED;
        }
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

/// A rack that still takes turns in the rack pass.
struct RackTurn<'a> {
    hosts: Vec<NodeId>,
    chunks: &'a [u32],
}

/// Where a walk over a pool's replicas first comes upon a node or a rack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FirstMet {
    chunk: usize,
    /// `None` for a chunk that has no replicas.
    replica: Option<usize>,
}

impl Combiner<'_> {
    fn combine(&mut self, pool: &mut Pool) {
        let topology = self.input.topology();
        let by_node = Ragged::grouped(topology.node_count(), |lists| {
            for (chunk, replicas) in pool.replicas.iter().enumerate() {
                for node in *replicas {
                    lists.add(node.index(), chunk as u32);
                }
            }
        });
        let met = nodes_as_met(topology, pool, &by_node);
        let mut racks = self.racks_as_met(pool, &met);
        let mut nodes: Vec<_> = met.into_iter().map(|(_, node)| node).collect();
        for &node in &nodes {
            let rack = topology.rack_of(node);
            let hosts = &mut self.hosts_met[rack.index()];
            if topology.rack_name(rack) != Topology::DEFAULT_RACK && !hosts.contains(&node) {
                hosts.push(node);
            }
        }
        sort_as_hash_map(&mut nodes, |node| topology.host(node));
        sort_as_hash_map(&mut racks, |rack| rack_name(topology, rack));

        self.node_pass(pool, &nodes, &by_node);
        let overflow = self.rack_pass(pool, &racks);
        self.overflow_pass(pool, &overflow);
    }

    /// The racks of `nodes`, and that of the chunks with no replicas, in the order in which Hadoop meets them.
    fn racks_as_met(&self, pool: &Pool, nodes: &[(FirstMet, NodeId)]) -> Vec<RackId> {
        let topology = self.input.topology();
        let mut met: Vec<_> = nodes
            .iter()
            .map(|&(at, node)| (at, topology.rack_of(node)))
            .collect();
        if let Some(chunk) = pool.replicas.iter().position(|hosts| hosts.is_empty()) {
            let replica = None;
            met.push((FirstMet { chunk, replica }, self.default_rack()));
        }
        met.sort();
        distinct(met.into_iter().map(|(_, rack)| rack))
    }

    fn node_pass(&mut self, pool: &mut Pool, nodes: &[NodeId], by_node: &Ragged<u32>) {
        let max = self.limits.max_or_endless();
        let mut turns: Vec<_> = nodes
            .iter()
            .map(|&node| NodeTurn {
                node,
                chunks: by_node.row(node.index()),
                has_split: false,
            })
            .collect();
        let mut fill = Vec::new();
        while !turns.is_empty() {
            turns.retain_mut(|turn| {
                let sum = pool.fill(&mut turn.chunks, max, &mut fill);
                let is_full = sum >= max;
                let is_enough = self.limits.per_node.is_some_and(|least| sum >= least);
                if is_full || is_enough && !turn.has_split {
                    self.splits.push(pool.chunks_of(&fill), [turn.node]);
                    self.made.by_node += 1;
                    turn.has_split = true;
                } else {
                    pool.unclaim(&fill);
                }
                is_full
            });
        }
    }

    /// Gives the chunks that no rack could make a split of.
    fn rack_pass(&mut self, pool: &mut Pool, racks: &[RackId]) -> Vec<u32> {
        let max = self.limits.max_or_endless();
        let default_rack = self.default_rack();
        let by_rack = Ragged::grouped(self.hosts_met.len(), |lists| {
            for chunk in (0..pool.chunks.len()).filter(|&chunk| pool.states[chunk] < CLAIMED) {
                for rack in self.racks_of(pool, chunk, default_rack) {
                    lists.add(rack.index(), chunk as u32);
                }
            }
        });
        let mut turns: Vec<_> = racks
            .iter()
            .map(|&rack| RackTurn {
                hosts: self.hosts_of(&[rack]),
                chunks: by_rack.row(rack.index()),
            })
            .collect();
        let mut fill = Vec::new();
        let mut overflow = Vec::new();
        while !turns.is_empty() {
            turns.retain_mut(|turn| {
                let sum = pool.fill(&mut turn.chunks, max, &mut fill);
                if sum >= self.limits.per_rack.unwrap_or(max) {
                    self.splits
                        .push(pool.chunks_of(&fill), turn.hosts.iter().copied());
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
        let max = self.limits.max_or_endless();
        let default_rack = self.default_rack();
        let mut fill = Vec::new();
        pool.unclaim(overflow);
        while !overflow.is_empty() {
            pool.fill(&mut overflow, max, &mut fill);
            let racks_of = |&chunk: &u32| self.racks_of(pool, chunk as usize, default_rack);
            let mut racks = distinct(fill.iter().flat_map(racks_of));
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

/// The nodes that hold any of a pool's chunks, in the order in which Hadoop meets them.
fn nodes_as_met(
    topology: &Topology,
    pool: &Pool,
    by_node: &Ragged<u32>,
) -> Vec<(FirstMet, NodeId)> {
    let first_met = |node: NodeId| {
        let chunk = *by_node.row(node.index()).first()? as usize;
        let replica = pool.replicas[chunk].iter().position(|&host| host == node);
        Some((FirstMet { chunk, replica }, node))
    };
    let mut nodes: Vec<_> = topology.nodes().filter_map(first_met).collect();
    nodes.sort_by_key(|&(at, _)| at);
    nodes
}

/// Each rack once, where it first comes.
fn distinct(racks: impl Iterator<Item = RackId>) -> Vec<RackId> {
    let racks: IndexSet<_, FxBuildHasher> = racks.collect();
    racks.into_iter().collect()
}

fn rack_name(topology: &Topology, rack: RackId) -> &str {
    if rack.index() < topology.rack_count() {
        topology.rack_name(rack)
    } else {
        Topology::DEFAULT_RACK
    }
}
