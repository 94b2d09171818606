//! One dial for every format: the size of split to aim for, and the properties that each format really obeys for it.

use std::ops::RangeInclusive;

use super::Scenario;
use crate::Result;
use crate::conf::{Format, Prop};
use crate::split::Hive;

/// The dial's key in `--vary`. Under `nline` it counts lines.
pub(crate) const SPLIT_SIZE: &str = "split_size";
/// The largest size that a property can hold.
const LARGEST_SIZE: u64 = i64::MAX as u64;

impl Scenario {
    /// The format whose split properties apply: with `HiveInputFormat`, Hive obeys the old API's.
    pub(crate) fn splitter(&self) -> Format {
        match self.format {
            Format::Hive if !Hive::combines(self.conf()) => Format::MapredText,
            Format::KeyValue => Format::Text,
            format => format,
        }
    }

    /// Whether one split can hold several files.
    pub(crate) fn merges_files(&self) -> bool {
        matches!(
            self.splitter(),
            Format::Combine | Format::Hive | Format::Tez | Format::Spark
        )
    }

    fn value_of(&self, prop: Prop) -> Option<u64> {
        self.conf().positive(prop).ok().flatten()
    }

    pub(crate) fn has_minsize_over_maxsize(&self) -> bool {
        self.value_of(Prop::MaxSize)
            .is_some_and(|max| self.value_of(Prop::MinSize) > Some(max))
    }

    /// What to set for splits of `size`, including whatever is set now and would stand in the way.
    pub(crate) fn settings_for(&self, size: u64) -> Vec<(Prop, u64)> {
        let size = size.clamp(1, LARGEST_SIZE);
        let (smallest_block, largest_block) = self.dataset.block_sizes();
        let above = |prop| self.value_of(prop).is_some_and(|value| value > size);
        let unreadable = |prop| self.conf().optional(prop).is_err();
        let below = |prop| unreadable(prop) || self.conf().setting(prop).is_some() && !above(prop);
        let minsize = (
            Prop::MinSize,
            size,
            size > smallest_block || above(Prop::MinSize) || unreadable(Prop::MinSize),
        );
        let settings = match self.splitter() {
            Format::MapredText => {
                let maps = self
                    .dataset
                    .total()
                    .0
                    .div_ceil(size)
                    .clamp(1, i32::MAX as u64);
                // The goal is only approached, so minsize fixes the size once the goal is below it.
                let goal = self.dataset.total().0 / self.value_of(Prop::JobMaps).unwrap_or(1);
                let needs_maps = size < largest_block.min(goal) || unreadable(Prop::JobMaps);
                vec![
                    (Prop::MinSize, size, true),
                    (Prop::JobMaps, maps, needs_maps),
                ]
            }
            Format::NLine => vec![(Prop::LinesPerMap, size.min(i32::MAX as u64), true)],
            Format::Combine | Format::Hive => {
                let lowered = |prop| (prop, size, above(prop) || unreadable(prop));
                let per_node = self
                    .value_of(Prop::MinSizePerNode)
                    .map_or(0, |least| least.min(size));
                let per_rack = self
                    .value_of(Prop::MinSizePerRack)
                    .or((self.format == Format::Hive).then_some(1));
                let rack = per_rack
                    .filter(|&least| least < per_node)
                    .map_or(lowered(Prop::MinSizePerRack), |_| {
                        (Prop::MinSizePerRack, per_node, true)
                    });
                vec![
                    (Prop::MaxSize, size, true),
                    lowered(Prop::MinSizePerNode),
                    rack,
                ]
            }
            Format::Tez => {
                vec![
                    (Prop::TezMinSize, size, true),
                    (Prop::TezMaxSize, size, true),
                    (
                        Prop::TezSplitCount,
                        0,
                        self.value_of(Prop::TezSplitCount).is_some(),
                    ),
                ]
            }
            Format::Spark => vec![(Prop::SparkMaxPartitionBytes, size, true)],
            _ => vec![
                minsize,
                (
                    Prop::MaxSize,
                    size,
                    size <= largest_block || below(Prop::MaxSize),
                ),
            ],
        };
        settings
            .into_iter()
            .filter(|&(_, _, needed)| needed)
            .map(|(prop, value, _)| (prop, value))
            .collect()
    }

    /// The same, by the properties' names.
    pub(crate) fn properties_for(&self, size: u64) -> Vec<(&'static str, u64)> {
        self.settings_for(size)
            .into_iter()
            .map(|(prop, value)| (prop.name(), value))
            .collect()
    }

    pub(crate) fn with_split_size(&self, size: u64) -> Result<Self> {
        self.edited(|draft| {
            self.settings_for(size)
                .into_iter()
                .for_each(|(prop, value)| draft.conf.put(prop, value));
        })
    }

    /// Where the dial stands now, if the properties alone say.
    pub(crate) fn split_size(&self) -> Option<u64> {
        let (block, min) = (
            self.dataset.block_sizes().1,
            self.value_of(Prop::MinSize).unwrap_or(1),
        );
        match self.splitter() {
            Format::MapredText => Some(
                (self.dataset.total().0 / self.value_of(Prop::JobMaps).unwrap_or(1))
                    .min(block)
                    .max(min),
            ),
            Format::NLine => self.value_of(Prop::LinesPerMap),
            Format::Combine => self.value_of(Prop::MaxSize),
            Format::Hive => self.value_of(Prop::MaxSize).or(Some(Hive::DEFAULT_MAX)),
            Format::Tez => self
                .value_of(Prop::TezMinSize)
                .filter(|&min| Some(min) == self.value_of(Prop::TezMaxSize)),
            Format::Spark => self.value_of(Prop::SparkMaxPartitionBytes),
            _ => Some(
                self.value_of(Prop::MaxSize)
                    .unwrap_or(u64::MAX)
                    .min(block)
                    .max(min),
            ),
        }
    }

    /// The input in the dial's units. Spark charges each file for its opening.
    pub(crate) fn amount(&self) -> u64 {
        let dataset = &self.dataset;
        match self.splitter() {
            Format::NLine => dataset
                .files()
                .map(|file| dataset.size(file) / self.line_length(file))
                .sum(),
            Format::Spark => {
                let opening = self
                    .value_of(Prop::SparkOpenCost)
                    .unwrap_or(0)
                    .saturating_mul(dataset.len() as u64);
                dataset.total().0.saturating_add(opening).min(LARGEST_SIZE)
            }
            _ => dataset.total().0,
        }
    }

    /// Real lines are not counted here, where a guess only sets how far the dial turns.
    fn line_length(&self, file: crate::split::FileId) -> u64 {
        const SHORT_LINE: u64 = 16;
        self.dataset
            .kind(file)
            .traits
            .line_length
            .map_or(SHORT_LINE, |length| length.0.max(1))
    }

    /// From the smallest size that is ever sensible to the one past which nothing changes. A split below a row group
    /// only makes tasks that read nothing.
    pub(crate) fn split_size_limits(&self) -> RangeInclusive<u64> {
        const MOST_SPLITS: u64 = 2_000_000;
        let (dataset, is_lines) = (&self.dataset, self.splitter() == Format::NLine);
        let cuttable = dataset
            .files()
            .filter(|&file| dataset.kind(file).is_splittable() || is_lines);
        let largest = cuttable
            .map(|file| dataset.size(file) / if is_lines { self.line_length(file) } else { 1 })
            .max();
        let high = if self.merges_files() {
            self.amount()
        } else {
            largest.unwrap_or(dataset.block_sizes().1)
        }
        .max(1);
        let row_group = dataset
            .kinds()
            .iter()
            .filter_map(|kind| kind.traits.row_group)
            .max()
            .map_or(0, |size| size.0);
        let low = (if is_lines { 1 } else { 1 << 20 })
            .min(high.div_ceil(64))
            .max(self.amount() / MOST_SPLITS)
            .max(row_group);
        low..=high.max(low)
    }
}
