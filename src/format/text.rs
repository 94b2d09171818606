//! `FileInputFormat` of the `mapreduce` API, which cuts each file on its own.

use super::class::{indexed_lzo, orc, parquet};
use super::combine::{self, Api};
use super::{Change, Class, FormatRules, Scan, SizeControl};
use crate::Result;
use crate::conf::{Conf, Prop, Properties};
use crate::dataset::Encoding::{Avro, Orc, Parquet, SequenceFile};
use crate::finding::{Code, Finding, Fix};
use crate::split::{Bounds, Input, RecordLayout, Splits, cut_by_size, exactly};
use crate::units::{Bytes, counted};

const CLASSES: &[Class] = &[
    Class::new("org.apache.hadoop.mapreduce.lib.input.TextInputFormat"),
    Class::new("org.apache.hadoop.mapreduce.lib.input.FileInputFormat"),
    Class::new("org.apache.hadoop.mapreduce.lib.input.FixedLengthInputFormat"),
    Class::new("org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat").of(SequenceFile),
    Class::new("org.apache.hadoop.mapreduce.lib.input.SequenceFileAsTextInputFormat")
        .of(SequenceFile),
    Class::new("org.apache.hadoop.mapreduce.lib.input.SequenceFileAsBinaryInputFormat")
        .of(SequenceFile),
    Class::new("org.apache.avro.mapreduce.AvroSequenceFileInputFormat").of(SequenceFile),
    Class::new("org.apache.avro.mapreduce.AvroKeyInputFormat").of(Avro),
    Class::new("org.apache.avro.mapreduce.AvroKeyValueInputFormat").of(Avro),
    Class::new("org.apache.parquet.hadoop.ParquetInputFormat")
        .of(Parquet)
        .adjusting(parquet),
    Class::new("org.apache.parquet.hadoop.example.ExampleInputFormat")
        .of(Parquet)
        .adjusting(parquet),
    Class::new("org.apache.parquet.avro.AvroParquetInputFormat")
        .of(Parquet)
        .adjusting(parquet),
    Class::new("org.apache.orc.mapreduce.OrcInputFormat")
        .of(Orc)
        .adjusting(orc),
    Class::new("com.hadoop.mapreduce.LzoTextInputFormat").adjusting(indexed_lzo),
];

pub(super) struct Text;

impl FormatRules for Text {
    fn title(&self) -> &'static str {
        "MapReduce"
    }

    fn split(&self, scan: &Scan, input: Input) -> Result<Splits> {
        let max = scan
            .conf
            .optional(Prop::MaxSize)?
            .map(|max| max.max(0) as u64);
        cut_by_size(
            input,
            Bounds {
                min: least_size(scan)?,
                max,
            },
        )
    }

    fn properties(&self, _: &Conf) -> &'static [Prop] {
        &[Prop::MinSize, Prop::MaxSize]
    }

    fn size_control(&self, _: &Conf) -> &dyn SizeControl {
        self
    }

    fn classes(&self) -> &'static [Class] {
        CLASSES
    }

    fn record_layout<'a>(&self, conf: &'a Conf) -> Option<RecordLayout<'a>> {
        Some(RecordLayout {
            delimiter: conf.text(Prop::RecordDelimiter).as_bytes(),
            separator: None,
            decompresses: true,
        })
    }

    fn combining(&self, scan: &Scan) -> Option<Change> {
        Some(combine::change_for(scan, Api::New))
    }

    fn findings(&self, scan: &Scan, splits: &Splits) -> Vec<Finding> {
        let findings = [
            maxsize_above_the_block(scan, splits),
            minsize_above_maxsize(scan),
            minsize_to_merge_files(scan, splits),
        ];
        findings.into_iter().flatten().collect()
    }

    fn caveat(&self, scan: &Scan) -> Option<String> {
        let is_cut_lzo = |kind: &crate::dataset::Kind| {
            kind.codec == Some(crate::dataset::Codec::Lzo) && kind.is_splittable
        };
        let text = "Indexed LZO files are cut at the next LZO block after each offset here, which a listing does not show.";
        scan.dataset
            .kinds()
            .iter()
            .any(is_cut_lzo)
            .then(|| text.to_owned())
    }
}

impl SizeControl for Text {
    fn merges_files(&self) -> bool {
        false
    }

    fn size(&self, scan: &Scan) -> Option<u64> {
        let max = scan.conf.usable(Prop::MaxSize).unwrap_or(u64::MAX);
        Some(
            max.min(scan.dataset.largest_block())
                .max(scan.conf.usable(Prop::MinSize).unwrap_or(1)),
        )
    }

    /// Only minsize goes above the block size, and only maxsize below it.
    fn properties_for(&self, scan: &Scan, size: u64) -> Properties {
        let mut properties = Properties::default();
        if size > scan.dataset.smallest_block() || scan.stands_above(Prop::MinSize, size) {
            properties.set(Prop::MinSize, size);
        }
        let max_is_lower = scan.conf.setting(Prop::MaxSize).is_some()
            && scan.conf.usable(Prop::MaxSize) <= Some(size);
        if size <= scan.dataset.largest_block() || max_is_lower {
            properties.set(Prop::MaxSize, size);
        }
        properties
    }
}

/// minsize, or the class's own least size if that is more.
pub(super) fn least_size(scan: &Scan) -> Result<u64> {
    Ok(scan
        .conf
        .positive(Prop::MinSize)?
        .unwrap_or(1)
        .max(scan.class.map_or(1, Class::least_split)))
}

fn maxsize_above_the_block(scan: &Scan, splits: &Splits) -> Option<Finding> {
    let block = scan.dataset.largest_block();
    let max = scan.typed(Prop::MaxSize)?;
    if max <= block || scan.meant(Prop::MinSize) > Some(block) {
        return None;
    }
    let mut message = format!(
        "maxsize {} does nothing above the block size of {}: it can only shrink splits. minsize enlarges them.",
        exactly(max),
        Bytes(block)
    );
    let files = scan.dataset.len();
    let fix: Fix = if splits.len() > files || files == 1 {
        Properties::of(Prop::MinSize, max).into()
    } else {
        message += " No file here is cut, so only combining them makes fewer.";
        scan.rules.combining(scan)?.fix
    };
    Some(
        Finding::warning(Code::IneffectiveSetting, message)
            .number("maxsize", max as f64)
            .fixed_by(fix),
    )
}

fn minsize_above_maxsize(scan: &Scan) -> Option<Finding> {
    let min = scan.meant(Prop::MinSize)?;
    let max = scan.meant(Prop::MaxSize).filter(|&max| max < min)?;
    let message = format!(
        "minsize {} is above maxsize {}, and wins: maxsize does nothing.",
        exactly(min),
        exactly(max)
    );
    let finding = Finding::warning(Code::IneffectiveSetting, message)
        .number("minsize", min as f64)
        .number("maxsize", max as f64);
    Some(finding.fixed_by(Properties::of(Prop::MinSize, max)))
}

pub(super) fn minsize_to_merge_files(scan: &Scan, splits: &Splits) -> Option<Finding> {
    let min = scan.meant(Prop::MinSize)?;
    let small = scan
        .dataset
        .files()
        .filter(|&file| scan.dataset.size(file) <= min / 2)
        .count();
    if small <= 1 || 2 * small <= splits.len() {
        return None;
    }
    let message = format!(
        "minsize {} never merges files: {} under half of it are still a task each.",
        exactly(min),
        counted(small, "file")
    );
    let finding = Finding::warning(Code::IneffectiveSetting, message)
        .number("minsize", min as f64)
        .number("files", small as f64);
    Some(finding.fixed_by(scan.larger_splits(splits, min)))
}
