//! The disk traffic of sorting: a map's spills and their merge, and a reduce's merges.

use crate::Result;
use crate::cluster::Containers;
use crate::conf::{Conf, Prop};
use crate::sim::run::MapOutput;

/// Each record takes 16 bytes of the sort buffer beyond its own, which we take to be 100.
const BUFFER_PER_BYTE: f64 = 1.16;
const MIB: f64 = (1 << 20) as f64;
/// Keeps a buffer that is set to nothing from making endless spills.
const SMALLEST_SPILL: f64 = 1024.0;
/// The progress that a map reports once only its final sort is left.
const PROGRESS_BEFORE_SORT: f32 = 0.667;

pub(super) struct Sort {
    /// The output bytes in one spill of a map.
    map_spill: f64,
    /// The bytes that a reduce merges from memory into one file.
    reduce_spill: f64,
    factor: u64,
    pub parallel_copies: f64,
}

impl Sort {
    pub fn new(conf: &Conf, asked: Containers) -> Result<Self> {
        let share = |prop| conf.float(prop).map(|share| share.clamp(0.0, 1.0));
        let given_heap = conf
            .positive(Prop::ReduceHeap)?
            .or(conf.positive(Prop::ChildHeap)?);
        let heap = given_heap.map_or(
            asked.reduce.memory as f64 * share(Prop::HeapRatio)?,
            |heap| heap as f64,
        );
        let map_spill = conf.required(Prop::SortBuffer)? as f64 * MIB * share(Prop::SpillPercent)?
            / BUFFER_PER_BYTE;
        let reduce_spill = heap * MIB * share(Prop::ShuffleBuffer)? * share(Prop::ShuffleMerge)?;
        Ok(Self {
            map_spill: map_spill.max(SMALLEST_SPILL),
            reduce_spill: reduce_spill.max(SMALLEST_SPILL),
            factor: conf.required(Prop::SortFactor)?.max(2),
            parallel_copies: conf.required(Prop::ParallelCopies)? as f64,
        })
    }

    /// A map's disk traffic. All spills but the last are written in the background, and a single one needs no merge.
    pub fn of_map(&self, bytes: f64) -> MapOutput {
        let spills = (bytes / self.map_spill).ceil().max(1.0);
        let written_meanwhile = (spills - 1.0) * self.map_spill;
        let merging = if spills > 1.0 {
            2.0 * bytes * (1.0 + self.merged_early(spills as u64))
        } else {
            0.0
        };
        MapOutput {
            written_meanwhile,
            moved_afterwards: bytes - written_meanwhile + merging,
            read_ends_at: PROGRESS_BEFORE_SORT,
            ..MapOutput::NONE
        }
    }

    /// The bytes that a reduce reads and writes again before its last merge, which streams into the reduce function.
    pub fn of_reduce(&self, bytes: f64) -> f64 {
        2.0 * bytes * self.merged_early((bytes / self.reduce_spill).ceil().max(1.0) as u64)
    }

    /// The share of equal `segments` that merges before the last one pass over, smallest first.
    fn merged_early(&self, segments: u64) -> f64 {
        let depth = segments.ilog(self.factor);
        let beyond = segments - self.factor.pow(depth);
        let deeper = beyond.saturating_add(beyond.div_ceil(self.factor - 1));
        (f64::from(depth) + deeper as f64 / segments as f64 - 1.0).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn disk_traffic_grows_in_steps_with_the_spills() {
        let sort = Sort {
            map_spill: 100.0,
            reduce_spill: 100.0,
            factor: 10,
            parallel_copies: 5.0,
        };
        let times_its_size = |bytes: f64| {
            let output = sort.of_map(bytes);
            (output.written_meanwhile + output.moved_afterwards) / bytes
        };
        assert_eq!(
            [80.0, 200.0, 1000.0, 1200.0, 10_000.0].map(times_its_size),
            [1.0, 3.0, 3.0, 3.5, 5.0]
        );
    }
}
