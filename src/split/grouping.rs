//! `TezSplitGrouper`: small pieces are grouped by node and then by rack, toward a number of waves of the job's slots.

use std::cmp::Reverse;

use indexmap::IndexSet;

use super::{Chunk, Input, Splits, exactly};
use crate::cluster::{NodeId, RackId, Topology};
use crate::conf::{Conf, Prop, Release};
use crate::ragged::Ragged;
use crate::units::counted;
use crate::{Error, Result};

/// The list of pieces that have no host. It takes its turn by this name.
const NO_HOST: &str = "EmptyLocation";
/// Small groups are allowed after a round in which no more than one node in this many made a group.
const FEW_NODES: usize = 10;

/// The settings that steer grouping.
pub(crate) struct Grouping {
    slots: u64,
    hive: Release,
    waves: f32,
    min: i64,
    max: i64,
    split_count: Option<u64>,
    by_length: bool,
    by_count: bool,
    node_local_only: bool,
    rack_reduction: f32,
}

/// What a group may hold.
#[derive(Clone, Copy)]
struct Quota {
    weight: u64,
    count: u64,
}

impl Quota {
    /// So many times as much. A bound that would come to nothing stays as it is.
    fn times(self, factor: f32) -> Self {
        let scaled = |amount: u64| match (amount as f32 * factor) as u64 {
            0 => amount,
            scaled => scaled,
        };
        Self {
            weight: scaled(self.weight),
            count: scaled(self.count),
        }
    }
}

/// How many groups to aim for, and why.
struct Aim {
    groups: u64,
    reason: String,
}

/// The rules for the rounds over nodes, or for those over racks.
struct Rounds {
    quota: Quota,
    /// Small groups are allowed after a round that made no more than this.
    few: usize,
    /// Whether a round that makes nothing is the last, which leaves the rest to the racks.
    may_give_up: bool,
}

/// A node or a rack that still takes turns, with the pieces that it has yet to look at.
struct Turn<'a> {
    location: usize,
    pieces: &'a [u32],
}

/// The pieces that one turn gathers.
#[derive(Default)]
struct Group {
    pieces: Vec<u32>,
    weight: u64,
}

impl Grouping {
    pub fn new(conf: &Conf, slots: u64) -> Result<Self> {
        Ok(Self {
            slots,
            hive: conf.hive,
            waves: conf.float(Prop::TezWaves)? as f32,
            min: conf.whole(Prop::TezMinSize)?,
            max: conf.whole(Prop::TezMaxSize)?,
            split_count: conf.positive(Prop::TezSplitCount)?,
            by_length: conf.flag(Prop::TezByLength),
            by_count: conf.flag(Prop::TezByCount),
            node_local_only: conf.flag(Prop::TezNodeLocalOnly),
            rack_reduction: conf.float(Prop::TezRackReduction)? as f32,
        })
    }

    /// Tez computes this in 32-bit floats, in which `bytes` over itself need not cancel.
    fn aim(&self, bytes: u64, weight: u64) -> Result<Aim> {
        if let Some(groups) = self.split_count {
            let reason = format!("{} = {groups} decides", Prop::TezSplitCount.name());
            return Ok(Aim { groups, reason });
        }
        if self.min <= 0 || self.min > self.max {
            let message = format!(
                "Tez refuses min-size {} with max-size {}",
                self.min, self.max
            );
            let remedy = format!(
                "keep {} above 0 and at most {}",
                Prop::TezMinSize.name(),
                Prop::TezMaxSize.name()
            );
            return Err(Error::refused(message).remedy(remedy));
        }
        let min = self.min as u64;
        let max = self.max as u64;
        let in_waves = self.slots as f32 * self.waves * bytes as f32 / bytes as f32;
        let groups = (in_waves as u64).clamp(1, i32::MAX as u64);
        let each = weight / groups;
        let by_waves = format!(
            "{} slots x {} waves = {groups} groups of {}",
            self.slots,
            self.waves,
            exactly(each)
        );
        let bounded = |side: &str, limit: u64| {
            let groups = weight / limit + 1;
            let limit = exactly(limit);
            let reason = format!("{by_waves}, {side} {limit}, which decides: aim for {groups}");
            Aim { groups, reason }
        };
        Ok(if each > max {
            bounded("above max-size", max)
        } else if each < min {
            bounded("below min-size", min)
        } else {
            let reason =
                format!("{by_waves}, between min-size {min} and max-size {max}: the waves decide");
            Aim { groups, reason }
        })
    }

    /// Adds groups of the splits of `cut` to `splits`.
    pub fn group(&self, input: Input, cut: &Splits, splits: &mut Splits) -> Result<()> {
        let pieces = Pieces::new(input, cut, self.hive);
        let count = cut.len() as u64;
        let weight: u64 = pieces.order.iter().map(|&piece| pieces.weight(piece)).sum();
        let Aim { groups, reason } = self.aim(input.dataset.total().0, weight)?;

        splits.explain(reason);
        if groups >= count {
            splits.explain("there are no more pieces than that, so each is a split");
            for &piece in &pieces.order {
                splits.push([pieces.chunk(piece)], pieces.hosts(piece).iter().copied());
            }
        } else if self.by_length || self.by_count {
            let quota = Quota {
                weight: weight / groups,
                count: count / groups,
            };
            self.by_node_then_rack(&pieces, quota, splits);
        } else {
            return Err(
                Error::refused("Tez refuses to group neither by length nor by count")
                    .remedy(format!("set {}=true", Prop::TezByLength.name())),
            );
        }
        Ok(())
    }

    fn by_node_then_rack(&self, pieces: &Pieces, quota: Quota, splits: &mut Splits) {
        let topology = pieces.input.topology();
        let mut claimed = vec![false; pieces.order.len()];

        let node_at = |index| (index < topology.node_count()).then_some(NodeId(index as u32));
        let by_node = pieces.lists(topology.node_count(), &claimed, |hosts| {
            hosts.iter().map(|host| host.index())
        });
        let nodes = turns(&by_node, |index| Some(topology.host(node_at(index)?)));
        let few = nodes.len() / FEW_NODES;
        let rounds = Rounds {
            quota,
            few,
            may_give_up: !self.node_local_only,
        };
        self.take_turns(pieces, nodes, rounds, &mut claimed, |index, group| {
            splits.push(pieces.chunks(group), node_at(index));
        });
        let on_nodes = splits.len();
        let size = exactly(quota.weight);
        let made = counted(on_nodes, "split");
        splits.explain(format!("groups of up to {size} on one node: {made}"));
        if !claimed.contains(&false) {
            return;
        }

        let rack_at = |index| (index < topology.rack_count()).then_some(RackId(index as u32));
        let by_rack = pieces.lists(topology.rack_count(), &claimed, |hosts| {
            topology.racks_of(hosts).map(RackId::index)
        });
        let racks = turns(&by_rack, |index| Some(topology.rack_name(rack_at(index)?)));
        let quota = quota.times(self.rack_reduction);
        let rounds = Rounds {
            quota,
            few,
            may_give_up: false,
        };
        self.take_turns(pieces, racks, rounds, &mut claimed, |index, group| {
            let hosts = group.iter().flat_map(|&piece| pieces.hosts(piece));
            let hosts: IndexSet<_> = hosts.copied().collect();
            splits.push(pieces.chunks(group), hosts);
            splits.ask_for_rack(rack_at(index));
        });
        let size = exactly(quota.weight);
        let made = counted(splits.len() - on_nodes, "split");
        splits.explain(format!("groups of up to {size} in one rack: {made}"));
    }

    /// Tries for one group at each location, round after round, and hands each that is made to `add`.
    fn take_turns(
        &self,
        pieces: &Pieces,
        mut turns: Vec<Turn>,
        rounds: Rounds,
        claimed: &mut [bool],
        mut add: impl FnMut(usize, &[u32]),
    ) {
        let mut allows_small = false;
        let mut group = Group::default();
        while !turns.is_empty() {
            let mut made = 0;
            turns.retain_mut(|turn| {
                let rest = self.gather(pieces, turn.pieces, claimed, rounds.quota, &mut group);
                if group.pieces.is_empty() {
                    return false;
                }
                if !rest.is_empty() || allows_small || !self.is_small(&group, rounds.quota) {
                    for &piece in &group.pieces {
                        claimed[piece as usize] = true;
                    }
                    turn.pieces = rest;
                    add(turn.location, &group.pieces);
                    made += 1;
                }
                true
            });
            if made == 0 && rounds.may_give_up {
                break;
            }
            allows_small |= made <= rounds.few;
        }
    }

    /// Fills `group` with the unclaimed pieces at the front of `list`, up to the quota. Gives the rest of the list.
    fn gather<'a>(
        &self,
        pieces: &Pieces,
        list: &'a [u32],
        claimed: &[bool],
        quota: Quota,
        group: &mut Group,
    ) -> &'a [u32] {
        group.pieces.clear();
        group.weight = 0;
        for (index, &piece) in list.iter().enumerate() {
            if claimed[piece as usize] {
                continue;
            }
            let weight = group.weight + pieces.weight(piece);
            let is_too_heavy = self.by_length && weight > quota.weight;
            let is_too_many = self.by_count && group.pieces.len() as u64 >= quota.count;
            if !group.pieces.is_empty() && (is_too_heavy || is_too_many) {
                return &list[index..];
            }
            group.weight = weight;
            group.pieces.push(piece);
        }
        &[]
    }

    /// Whether a group is under half its quota by every measure that counts.
    fn is_small(&self, group: &Group, quota: Quota) -> bool {
        (!self.by_length || group.weight < quota.weight / 2)
            && (!self.by_count || (group.pieces.len() as u64) < quota.count / 2)
    }
}

/// The pieces that Hive cut, in the order that Tez takes them.
struct Pieces<'a> {
    input: Input<'a>,
    cut: &'a Splits,
    order: Vec<u32>,
    hive: Release,
}

impl<'a> Pieces<'a> {
    /// Since Hive 2 they are sorted: longest first, and then by path and offset.
    fn new(input: Input<'a>, cut: &'a Splits, hive: Release) -> Self {
        let chunk = |&piece: &u32| cut.all_chunks()[piece as usize];
        let mut order: Vec<_> = (0..cut.len() as u32).collect();
        if hive >= Release(2, 0) {
            order.sort_by_cached_key(|piece| Reverse(chunk(piece).length));
            for alike in order.chunk_by_mut(|one, other| chunk(one).length == chunk(other).length) {
                alike.sort_by_key(|piece| (input.path(chunk(piece).file), chunk(piece).offset));
            }
        }
        Self {
            input,
            cut,
            order,
            hive,
        }
    }

    fn chunk(&self, piece: u32) -> Chunk {
        self.cut.all_chunks()[piece as usize]
    }

    /// Hive cannot tell an empty piece from one of unknown length, and takes it for huge.
    fn weight(&self, piece: u32) -> u64 {
        match self.chunk(piece).length {
            0 if self.hive >= Release(2, 1) => i32::MAX as u64,
            length => length,
        }
    }

    fn hosts(&self, piece: u32) -> &'a [NodeId] {
        match self.cut.hosts(piece as usize) {
            &[only] if self.input.topology().host(only) == Topology::NOWHERE => &[],
            hosts => hosts,
        }
    }

    fn chunks(&self, group: &[u32]) -> impl Iterator<Item = Chunk> {
        group.iter().map(|&piece| self.chunk(piece))
    }

    /// The unclaimed pieces at each of `count` locations, and last those with no host.
    fn lists<L: Iterator<Item = usize>>(
        &self,
        count: usize,
        claimed: &[bool],
        locations_of: impl Fn(&'a [NodeId]) -> L,
    ) -> Ragged<u32> {
        Ragged::grouped(count + 1, |lists| {
            for &piece in self.order.iter().filter(|&&piece| !claimed[piece as usize]) {
                let hosts = self.hosts(piece);
                if hosts.is_empty() {
                    lists.add(count, piece);
                }
                for location in locations_of(hosts) {
                    lists.add(location, piece);
                }
            }
        })
    }
}

/// The locations that have pieces, in the order of their names.
fn turns<'a, 'n>(lists: &'a Ragged<u32>, name: impl Fn(usize) -> Option<&'n str>) -> Vec<Turn<'a>> {
    let mut turns: Vec<_> = lists
        .rows()
        .enumerate()
        .filter(|(_, pieces)| !pieces.is_empty())
        .map(|(location, pieces)| Turn { location, pieces })
        .collect();
    turns.sort_by_key(|turn| name(turn.location).unwrap_or(NO_HOST));
    turns
}
