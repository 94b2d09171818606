//! A format at work on one job's files and properties, before any block is placed.

use std::ops::RangeInclusive;

use super::{Class, FormatRules, SizeControl, SizeUnit};
use crate::cluster::Cluster;
use crate::conf::{Conf, Prop, Properties};
use crate::dataset::{Dataset, Patterns};
use crate::finding::Fix;
use crate::split::Splits;
use crate::units::Bytes;

/// The largest size that a property can hold.
pub(super) const LARGEST_SIZE: u64 = i64::MAX as u64;

#[derive(Clone, Copy)]
pub(crate) struct Scan<'a> {
    pub rules: &'a dyn FormatRules,
    pub class: Option<&'static Class>,
    pub dataset: &'a Dataset,
    pub cluster: &'a Cluster,
    pub conf: &'a Conf,
    pub pools: &'a Patterns,
}

impl<'a> Scan<'a> {
    pub fn size_control(&self) -> &'a dyn SizeControl {
        self.rules.size_control(self.conf)
    }

    /// Whether one split can hold several files.
    pub fn merges_files(&self) -> bool {
        self.size_control().merges_files()
    }

    pub fn size_unit(&self) -> SizeUnit {
        self.size_control().unit()
    }

    /// The split size that is set now, if the properties alone say.
    pub fn split_size(&self) -> Option<u64> {
        self.size_control().size(self)
    }

    /// What to set for splits of `size`.
    pub fn properties_for(&self, size: u64) -> Properties {
        self.size_control()
            .properties_for(self, size.clamp(1, LARGEST_SIZE))
    }

    /// How much input there is, in the unit of the split size.
    pub fn amount(&self) -> u64 {
        self.size_control().amount(self).min(LARGEST_SIZE)
    }

    /// From the smallest split size that is ever sensible to the one past which nothing changes.
    pub fn size_limits(&self) -> RangeInclusive<u64> {
        const MOST_SPLITS: u64 = 2_000_000;
        /// However small the input, it may be cut into this many.
        const FINEST_CUT: u64 = 64;
        let largest = if self.merges_files() {
            self.amount()
        } else {
            self.size_control()
                .largest_file(self)
                .unwrap_or(self.dataset.largest_block())
        };
        let usual_least = match self.size_unit() {
            SizeUnit::Bytes => Bytes::mib(1).0,
            SizeUnit::Lines => 1,
        };
        // A split below a row group only makes tasks that read nothing.
        let row_group = self.dataset.largest_row_group().unwrap_or_default().0;
        let least = usual_least
            .min(largest.max(1).div_ceil(FINEST_CUT))
            .max(self.amount() / MOST_SPLITS)
            .max(row_group);
        least..=largest.max(least)
    }

    /// What gives splits of about `size`. That takes combining where it is the files that make `splits` small.
    pub fn larger_splits(&self, splits: &Splits, size: u64) -> Fix {
        let size = size.min(LARGEST_SIZE / 2).next_power_of_two();
        let files = self.dataset.len();
        let is_by_files =
            splits.len() < 2 * files && self.dataset.total().0 / files.max(1) as u64 <= size / 2;
        match self.rules.combining(self) {
            Some(change) if is_by_files => Fix {
                properties: change.fix.properties.and(Prop::MaxSize, size),
                ..change.fix
            },
            _ => self.properties_for(size).into(),
        }
    }

    /// The value of `prop`, if someone set it to have an effect.
    pub fn meant(&self, prop: Prop) -> Option<u64> {
        self.conf.setting(prop)?;
        let value = self.conf.usable(prop)?;
        let is_neutral = match prop {
            Prop::MinSize | Prop::MinSizePerNode | Prop::MinSizePerRack => value == 1,
            Prop::MaxSize => value == LARGEST_SIZE,
            _ => !self.conf.is_typed(prop) && !self.conf.is_changed(prop),
        };
        (!is_neutral).then_some(value)
    }

    /// The same, if it was typed for this job.
    pub fn typed(&self, prop: Prop) -> Option<u64> {
        self.meant(prop).filter(|_| self.conf.is_typed(prop))
    }

    /// Whether `prop` is above `size` or malformed, and so must be set too for splits of that size.
    pub(super) fn stands_above(&self, prop: Prop, size: u64) -> bool {
        self.conf.optional(prop).is_err()
            || self.conf.usable(prop).is_some_and(|value| value > size)
    }
}
