//! `FileInputFormat` of the old `mapred` API, where a wished-for number of maps takes the place of maxsize.

use std::cmp::Reverse;

use super::text::Bounds;
use super::{Chunk, Input, InputFormat, Splits, tally};
use crate::Result;
use crate::cluster::NodeId;
use crate::conf::{Conf, Prop};

/// The format `mapred-text`.
#[derive(Clone, Copy)]
pub(crate) struct MapredText {
    pub(super) min: u64,
    pub(super) maps: u64,
}

impl MapredText {
    pub fn new(conf: &Conf) -> Result<Self> {
        Ok(Self {
            min: conf.positive(Prop::MinSize)?.unwrap_or(1),
            maps: conf.positive(Prop::JobMaps)?.unwrap_or(0),
        })
    }
}

impl InputFormat for MapredText {
    fn split(&self, input: Input) -> Result<Splits> {
        let (total, maps) = (input.dataset.total().0, self.maps.max(1));
        let bounds = Bounds {
            min: self.min,
            max: Some(total / maps),
        };
        let mut splits = bounds.cut(input, input.files(), "the goal", |splits, chunk| {
            let mut blocks = input.replicas_within(chunk.file, chunk.range());
            match (blocks.next(), blocks.last()) {
                (_, Some((last, _))) => {
                    splits.push([chunk], by_bytes_held(input, chunk).take(last.len()))
                }
                (only, None) => splits.push(
                    [chunk],
                    only.iter().flat_map(|(hosts, _)| hosts.iter().copied()),
                ),
            }
        })?;
        splits.explain(format!(
            "the goal is {total} bytes / {maps} maps; maxsize plays no part"
        ));
        Ok(splits)
    }
}

/// The hosts of `chunk`, ranked by their rack's share of its bytes and then by their own. Ties keep listed order.
fn by_bytes_held(input: Input, chunk: Chunk) -> impl Iterator<Item = NodeId> {
    let topology = input.topology();
    let (mut hosts, mut racks) = (Vec::new(), Vec::new());
    for (replicas, bytes) in input.replicas_within(chunk.file, chunk.range()) {
        replicas
            .iter()
            .for_each(|&host| tally(&mut hosts, host, bytes));
        topology
            .racks_of(replicas)
            .for_each(|rack| tally(&mut racks, rack, bytes));
    }
    racks.sort_by_key(|&(_, bytes)| Reverse(bytes));
    hosts.sort_by_cached_key(|&(host, bytes)| {
        (
            racks
                .iter()
                .position(|&(rack, _)| rack == topology.rack_of(host)),
            Reverse(bytes),
        )
    });
    hosts.into_iter().map(|(host, _)| host)
}
