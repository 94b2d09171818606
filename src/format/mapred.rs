//! `FileInputFormat` of the old `mapred` API, where a wished-for number of maps takes the place of maxsize.

use super::class::{indexed_lzo, old_avro, orc};
use super::combine::{self, Api};
use super::text::{Text, least_size, minsize_to_merge_files};
use super::{Change, Class, FormatRules, Scan, SizeControl};
use crate::Result;
use crate::conf::{Conf, Prop, Properties};
use crate::dataset::Encoding::{Avro, Orc, Parquet, RcFile, SequenceFile};
use crate::finding::{Code, Finding};
use crate::split::{Input, RecordLayout, Splits, cut_for_maps};
use crate::units::counted;

const CLASSES: &[Class] = &[
    Class::new("streaming"),
    Class::new("org.apache.hadoop.mapred.TextInputFormat"),
    Class::new("org.apache.hadoop.mapred.FileInputFormat"),
    Class::new("org.apache.hadoop.mapred.KeyValueTextInputFormat"),
    Class::new("org.apache.hadoop.mapred.FixedLengthInputFormat"),
    Class::new("org.apache.hadoop.streaming.StreamInputFormat"),
    Class::new("org.apache.hadoop.mapred.SequenceFileInputFormat").of(SequenceFile),
    Class::new("org.apache.hadoop.mapred.SequenceFileAsTextInputFormat").of(SequenceFile),
    Class::new("org.apache.hadoop.mapred.SequenceFileAsBinaryInputFormat").of(SequenceFile),
    Class::new("org.apache.hadoop.hive.ql.io.RCFileInputFormat").of(RcFile),
    Class::new("org.apache.avro.mapred.AvroInputFormat")
        .of(Avro)
        .adjusting(old_avro),
    Class::new("org.apache.avro.mapred.AvroAsTextInputFormat")
        .of(Avro)
        .adjusting(old_avro),
    Class::new("org.apache.parquet.hadoop.mapred.DeprecatedParquetInputFormat").of(Parquet),
    Class::new("org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat").of(Parquet),
    Class::new("org.apache.orc.mapred.OrcInputFormat")
        .of(Orc)
        .adjusting(orc),
    Class::new("com.hadoop.mapred.DeprecatedLzoTextInputFormat").adjusting(indexed_lzo),
];

pub(super) struct MapredText;

impl FormatRules for MapredText {
    fn title(&self) -> &'static str {
        "Streaming or the old MapReduce API"
    }

    fn split(&self, scan: &Scan, input: Input) -> Result<Splits> {
        cut_for_maps(
            input,
            least_size(scan)?,
            scan.conf.positive(Prop::JobMaps)?.unwrap_or(0),
        )
    }

    fn properties(&self, _: &Conf) -> &'static [Prop] {
        &[Prop::MinSize, Prop::JobMaps]
    }

    fn size_control(&self, _: &Conf) -> &dyn SizeControl {
        self
    }

    fn classes(&self) -> &'static [Class] {
        CLASSES
    }

    fn record_layout<'a>(&self, conf: &'a Conf) -> Option<RecordLayout<'a>> {
        Text.record_layout(conf)
    }

    fn combining(&self, scan: &Scan) -> Option<Change> {
        Some(combine::change_for(scan, Api::Old))
    }

    fn findings(&self, scan: &Scan, splits: &Splits) -> Vec<Finding> {
        [
            maps_taken_as_an_order(scan, splits),
            minsize_to_merge_files(scan, splits),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    fn caveat(&self, scan: &Scan) -> Option<String> {
        Text.caveat(scan)
    }
}

/// The bytes for each wished-for map.
fn goal(scan: &Scan) -> u64 {
    scan.dataset.total().0 / scan.conf.usable(Prop::JobMaps).unwrap_or(1)
}

impl SizeControl for MapredText {
    fn merges_files(&self) -> bool {
        false
    }

    fn size(&self, scan: &Scan) -> Option<u64> {
        Some(
            goal(scan)
                .min(scan.dataset.largest_block())
                .max(scan.conf.usable(Prop::MinSize).unwrap_or(1)),
        )
    }

    /// The goal is only approached, so minsize fixes the size once the goal is below it.
    fn properties_for(&self, scan: &Scan, size: u64) -> Properties {
        let mut properties = Properties::of(Prop::MinSize, size);
        if size < scan.dataset.largest_block().min(goal(scan))
            || scan.conf.optional(Prop::JobMaps).is_err()
        {
            properties.set(
                Prop::JobMaps,
                scan.dataset
                    .total()
                    .0
                    .div_ceil(size)
                    .clamp(1, i32::MAX as u64),
            );
        }
        properties
    }
}

fn maps_taken_as_an_order(scan: &Scan, splits: &Splits) -> Option<Finding> {
    let count = splits.len() as u64;
    let maps = scan
        .meant(Prop::JobMaps)
        .filter(|&maps| count.abs_diff(maps) > maps / 10)?;
    let finding = |why: &str| {
        let message = format!(
            "`{}={maps}` is only a hint, and gives {}: {why}.",
            Prop::JobMaps.name(),
            counted(splits.len(), "split")
        );
        Finding::warning(Code::IneffectiveSetting, message)
            .number("maps", maps as f64)
            .number("splits", count as f64)
    };
    let size = scan.dataset.total().0.div_ceil(maps).max(1);
    Some(if count < maps {
        let fix = scan
            .meant(Prop::MinSize)
            .map(|_| Properties::of(Prop::MinSize, 1u64));
        finding("minsize or unsplittable files hold the count down")
            .fixed_by(fix.unwrap_or_default())
    } else if maps < scan.dataset.len() as u64 {
        finding("every file is at least one").fixed_by(scan.larger_splits(splits, size))
    } else {
        finding("it cannot make a split larger than a block or span files")
            .fixed_by(Properties::of(Prop::MinSize, size))
    })
}
