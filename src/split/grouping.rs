//! `TezSplitGrouper`: small pieces are grouped by node and then by rack, toward a number of waves of the job's slots.

use std::cmp::Reverse;

use super::{Input, Splits, exactly};
use crate::cluster::{NodeId, RackId};
use crate::conf::{Conf, Prop, Release};
use crate::ragged::Ragged;
use crate::units::counted;
use crate::{Error, Result};

/// The list of pieces that have no host. It takes its turn by this name.
const NO_HOST: &str = "EmptyLocation";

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

/// The rules for the rounds over nodes, or for those over racks.
struct Rounds {
    quota: Quota,
    /// Small groups are allowed after a round that made no more than this.
    few: usize,
    /// Rounds over nodes stop when one makes nothing.
    over_nodes: bool,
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

    /// How many groups to aim for, and why. Tez computes this in 32-bit floats.
    fn wanted(&self, bytes: u64, weight: u64) -> Result<(u64, String)> {
        if let Some(count) = self.split_count {
            return Ok((
                count,
                format!("{} = {count} decides", Prop::TezSplitCount.name()),
            ));
        }
        if self.min <= 0 || self.min > self.max {
            return Err(Error::refused(format!(
                "Tez refuses min-size {} with max-size {}",
                self.min, self.max
            ))
            .remedy(format!(
                "keep {} above 0 and at most {}",
                Prop::TezMinSize.name(),
                Prop::TezMaxSize.name()
            )));
        }
        let (min, max) = (self.min as u64, self.max as u64);
        let want = ((self.slots as f32 * self.waves * bytes as f32 / bytes as f32) as u64)
            .clamp(1, i32::MAX as u64);
        let aim = format!(
            "{} slots x {} waves = {want} groups of {}",
            self.slots,
            self.waves,
            exactly(weight / want)
        );
        let bound = |side, limit: u64| {
            let want = weight / limit + 1;
            (
                want,
                format!(
                    "{aim}, {side} {}, which decides: aim for {want}",
                    exactly(limit)
                ),
            )
        };
        Ok(match weight / want {
            each if each > max => bound("above max-size", max),
            each if each < min => bound("below min-size", min),
            _ => (
                want,
                format!("{aim}, between min-size {min} and max-size {max}: the waves decide"),
            ),
        })
    }

    /// Adds groups of the splits of `cut` to `splits`.
    pub fn group(&self, input: Input, cut: &Splits, splits: &mut Splits) -> Result<()> {
        let mut pieces = Pieces {
            input,
            order: (0..cut.len() as u32).collect(),
            cut,
            hive: self.hive,
        };
        if self.hive >= Release(2, 0) {
            let chunk = |&piece: &u32| cut.all_chunks()[piece as usize];
            pieces
                .order
                .sort_by_cached_key(|piece| Reverse(chunk(piece).length));
            for alike in pieces
                .order
                .chunk_by_mut(|one, other| chunk(one).length == chunk(other).length)
            {
                alike.sort_by_key(|piece| (input.path(chunk(piece).file), chunk(piece).offset));
            }
        }
        let weight: u64 = pieces.order.iter().map(|&piece| pieces.weight(piece)).sum();
        let (want, reason) = self.wanted(input.dataset.total().0, weight)?;

        splits.explain(reason);
        if want >= cut.len() as u64 {
            splits.explain("there are no more pieces than that, so each is a split");
            pieces.order.iter().for_each(|&piece| {
                splits.push(pieces.chunks(&[piece]), pieces.hosts(piece).iter().copied())
            });
        } else if self.by_length || self.by_count {
            let quota = Quota {
                weight: weight / want,
                count: cut.len() as u64 / want,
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

    fn by_node_then_rack(&self, pieces: &Pieces, mut quota: Quota, splits: &mut Splits) {
        let topology = pieces.input.topology();
        let mut claimed = vec![false; pieces.order.len()];
        let node_at =
            |place: usize| (place < topology.node_count()).then_some(NodeId(place as u32));
        let by_node = pieces.lists(topology.node_count(), &claimed, |hosts| {
            hosts.iter().map(|host| host.index())
        });
        let lists = turns(&by_node, |place| {
            node_at(place).map(|node| topology.host(node))
        });
        let few = lists.len() / 10;
        self.rounds(
            pieces,
            lists,
            Rounds {
                quota,
                few,
                over_nodes: true,
            },
            &mut claimed,
            |place, group| {
                splits.push(pieces.chunks(group), node_at(place));
            },
        );
        let by_nodes = splits.len();
        splits.explain(format!(
            "groups of up to {} on one node: {}",
            exactly(quota.weight),
            counted(by_nodes, "split")
        ));
        if !claimed.contains(&false) {
            return;
        }
        let reduced = |amount: u64| {
            Some((amount as f32 * self.rack_reduction) as u64)
                .filter(|&less| less > 0)
                .unwrap_or(amount)
        };
        quota = Quota {
            weight: reduced(quota.weight),
            count: reduced(quota.count),
        };
        let rack_at =
            |place: usize| (place < topology.rack_count()).then_some(RackId(place as u32));
        let by_rack = pieces.lists(topology.rack_count(), &claimed, |hosts| {
            topology.racks_of(hosts).map(RackId::index)
        });
        let lists = turns(&by_rack, |place| {
            rack_at(place).map(|rack| topology.rack_name(rack))
        });
        self.rounds(
            pieces,
            lists,
            Rounds {
                quota,
                few,
                over_nodes: false,
            },
            &mut claimed,
            |place, group| {
                let hosts: indexmap::IndexSet<_> = group
                    .iter()
                    .flat_map(|&piece| pieces.hosts(piece))
                    .copied()
                    .collect();
                splits.push(pieces.chunks(group), hosts);
                splits.ask_for_rack(rack_at(place));
            },
        );
        let made = counted(splits.len() - by_nodes, "split");
        splits.explain(format!(
            "groups of up to {} in one rack: {made}",
            exactly(quota.weight)
        ));
    }

    /// Tries for one group from each list, round after round.
    fn rounds(
        &self,
        pieces: &Pieces,
        mut lists: Vec<(usize, &[u32])>,
        Rounds {
            quota,
            few,
            over_nodes,
        }: Rounds,
        claimed: &mut [bool],
        mut add: impl FnMut(usize, &[u32]),
    ) {
        let (mut allow_small, mut group) = (false, Vec::new());
        while !lists.is_empty() {
            let mut made = 0;
            lists.retain_mut(|(place, list)| {
                let (mut weight, mut taken) = (0, 0);
                group.clear();
                for &piece in *list {
                    if !claimed[piece as usize] {
                        let too_heavy =
                            self.by_length && weight + pieces.weight(piece) > quota.weight;
                        if !group.is_empty()
                            && (too_heavy || self.by_count && group.len() as u64 >= quota.count)
                        {
                            break;
                        }
                        weight += pieces.weight(piece);
                        group.push(piece);
                    }
                    taken += 1;
                }
                let is_small = (!self.by_length || weight < quota.weight / 2)
                    && (!self.by_count || (group.len() as u64) < quota.count / 2);
                if !group.is_empty() && (taken < list.len() || allow_small || !is_small) {
                    group
                        .iter()
                        .for_each(|&piece| claimed[piece as usize] = true);
                    *list = &list[taken..];
                    add(*place, &group);
                    made += 1;
                }
                !group.is_empty()
            });
            if made == 0 && over_nodes && !self.node_local_only {
                break;
            }
            allow_small |= made <= few;
        }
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
    /// Hive cannot tell an empty piece from one of unknown length, and takes it for huge.
    fn weight(&self, piece: u32) -> u64 {
        match self.cut.all_chunks()[piece as usize].length {
            0 if self.hive >= Release(2, 1) => i32::MAX as u64,
            length => length,
        }
    }

    fn hosts(&self, piece: u32) -> &'a [NodeId] {
        match self.cut.hosts(piece as usize) {
            &[only] if self.input.topology().host(only) == crate::cluster::Topology::NOWHERE => &[],
            hosts => hosts,
        }
    }

    fn chunks(&self, group: &[u32]) -> Vec<super::Chunk> {
        group
            .iter()
            .map(|&piece| self.cut.all_chunks()[piece as usize])
            .collect()
    }

    /// The unclaimed pieces under each of `count` places, and last those with no host.
    fn lists<P: Iterator<Item = usize>>(
        &self,
        count: usize,
        claimed: &[bool],
        places: impl Fn(&'a [NodeId]) -> P,
    ) -> Ragged<u32> {
        Ragged::grouped(count + 1, |lists| {
            for &piece in self.order.iter().filter(|&&piece| !claimed[piece as usize]) {
                match self.hosts(piece) {
                    [] => lists.add(count, piece),
                    hosts => places(hosts).for_each(|place| lists.add(place, piece)),
                }
            }
        })
    }
}

/// The lists that have pieces, in the order of their names.
fn turns<'a, 'n>(
    lists: &'a Ragged<u32>,
    name: impl Fn(usize) -> Option<&'n str>,
) -> Vec<(usize, &'a [u32])> {
    let mut turns: Vec<_> = lists
        .rows()
        .enumerate()
        .filter(|(_, list)| !list.is_empty())
        .collect();
    turns.sort_by_key(|&(place, _)| name(place).unwrap_or(NO_HOST));
    turns
}
