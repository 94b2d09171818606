//! `CombineFileInputFormat`, which fills each split with chunks of many files, and the change of a job to it.

use super::text::Text;
use super::{Change, Choice, Class, Format, FormatRules, Scan, SizeControl};
use crate::Result;
use crate::conf::{Conf, Prop, Properties};
use crate::dataset::{Encoding, FileRules, Splittable, Subdirectories};
use crate::finding::{Code, Finding, Fix};
use crate::split::{Input, Limits, RecordLayout, Splits, exactly};
use crate::units::{Bytes, counted, grouped};

const TEXT: Class = Class::new("org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat");
const SEQUENCE: Class =
    Class::new("org.apache.hadoop.mapreduce.lib.input.CombineSequenceFileInputFormat")
        .of(Encoding::SequenceFile);
const OLD_TEXT: Class = Class::new("org.apache.hadoop.mapred.lib.CombineTextInputFormat");
const OLD_SEQUENCE: Class =
    Class::new("org.apache.hadoop.mapred.lib.CombineSequenceFileInputFormat")
        .of(Encoding::SequenceFile);
const CLASSES: &[Class] = &[
    TEXT,
    SEQUENCE,
    OLD_TEXT,
    OLD_SEQUENCE,
    Class::new("org.apache.hadoop.mapreduce.lib.input.CombineFileInputFormat"),
    Class::new("org.apache.hadoop.mapred.lib.CombineFileInputFormat"),
    Class::new("org.apache.avro.mapreduce.CombineAvroKeyValueFileInputFormat").of(Encoding::Avro),
];

pub(super) struct Combine;

impl FormatRules for Combine {
    fn title(&self) -> &'static str {
        "MapReduce with combined splits"
    }

    fn split(&self, scan: &Scan, input: Input) -> Result<Splits> {
        let limits = Limits::new(|prop| scan.conf.positive(prop))?;
        let mut pools = vec![Vec::new(); scan.pools.len() + 1];
        for file in input.files() {
            pools[scan
                .pools
                .first_match(input.path(file))
                .unwrap_or(scan.pools.len())]
            .push(file);
        }
        limits.combine(input, &pools, true)
    }

    fn properties(&self, _: &Conf) -> &'static [Prop] {
        &[Prop::MaxSize, Prop::MinSizePerNode, Prop::MinSizePerRack]
    }

    fn size_control(&self, _: &Conf) -> &dyn SizeControl {
        &Combining {
            default_max: None,
            default_per_rack: None,
        }
    }

    fn classes(&self) -> &'static [Class] {
        CLASSES
    }

    fn file_rules(&self, conf: &Conf) -> FileRules {
        FileRules {
            subdirectories: Subdirectories::Skipped,
            splittable: Splittable::BySuffix,
            ..FileRules::of_hadoop(conf)
        }
    }

    fn record_layout<'a>(&self, conf: &'a Conf) -> Option<RecordLayout<'a>> {
        Text.record_layout(conf)
    }

    fn has_pools(&self) -> bool {
        true
    }

    fn uncombined(&self) -> Option<Format> {
        Some(Format::Text)
    }

    fn findings(&self, scan: &Scan, splits: &Splits) -> Vec<Finding> {
        [
            without_a_max(scan, splits),
            max_taken_for_a_ceiling(scan, splits),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// The size of combined splits, which maxsize sets.
pub(super) struct Combining {
    pub default_max: Option<u64>,
    pub default_per_rack: Option<u64>,
}

impl SizeControl for Combining {
    fn merges_files(&self) -> bool {
        true
    }

    fn size(&self, scan: &Scan) -> Option<u64> {
        scan.conf.usable(Prop::MaxSize).or(self.default_max)
    }

    /// Hadoop refuses a least size for a node above that for a rack, and either above maxsize.
    fn properties_for(&self, scan: &Scan, size: u64) -> Properties {
        let mut properties = Properties::of(Prop::MaxSize, size);
        if scan.stands_above(Prop::MinSizePerNode, size) {
            properties.set(Prop::MinSizePerNode, size);
        }
        let per_node = scan
            .conf
            .usable(Prop::MinSizePerNode)
            .map_or(0, |least| least.min(size));
        let per_rack = scan
            .conf
            .usable(Prop::MinSizePerRack)
            .or(self.default_per_rack);
        if per_rack.is_some_and(|least| least < per_node) {
            properties.set(Prop::MinSizePerRack, per_node);
        } else if scan.stands_above(Prop::MinSizePerRack, size) {
            properties.set(Prop::MinSizePerRack, size);
        }
        properties
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Api {
    New,
    Old,
}

/// The change to the combining class that reads the same records as the job does now.
pub(super) fn change_for(scan: &Scan, api: Api) -> Change {
    let encoding = scan.dataset.main_kind().encoding;
    let own = scan.class.and_then(|class| class.name.rsplit('.').next());
    let reads_lines = !encoding.is_container()
        && own.is_none_or(|name| ["TextInputFormat", "streaming"].contains(&name));
    let reads_pairs = encoding == Encoding::SequenceFile
        && own.is_none_or(|name| name == "SequenceFileInputFormat");
    let class = match api {
        Api::New if reads_lines => &TEXT,
        Api::New if reads_pairs => &SEQUENCE,
        Api::Old if reads_lines => &OLD_TEXT,
        Api::Old if reads_pairs => &OLD_SEQUENCE,
        Api::New | Api::Old => {
            return change_to_own_class(
                scan,
                own.unwrap_or(&format!("the reader of {encoding} files")),
            );
        }
    };
    let mut properties = keeping_subdirectories(scan);
    let code = match api {
        Api::New => format!(
            "job.setInputFormatClass({}.class);",
            class.name.rsplit('.').next().unwrap_or(class.name)
        ),
        Api::Old => format!("-inputformat {}", class.name),
    };
    // Streaming drops each line's offset only for `TextInputFormat` itself.
    if api == Api::Old && reads_lines {
        properties.set(Prop::StreamingIgnoresKey, true);
    }
    Change {
        choice: Choice {
            format: Format::Combine,
            class: Some(class),
        },
        fix: Fix {
            code: Some(code),
            properties,
        },
    }
}

/// The same where the user must write the class, around the record reader of `reader`.
pub(super) fn change_to_own_class(scan: &Scan, reader: &str) -> Change {
    let code = format!(
        "// No combining class is ready-made: write a CombineFileInputFormat around {reader}."
    );
    Change {
        choice: Format::Combine.into(),
        fix: Fix {
            code: Some(code),
            properties: keeping_subdirectories(scan),
        },
    }
}

/// Without recursion, combining would silently drop the subdirectories that the job reads now.
fn keeping_subdirectories(scan: &Scan) -> Properties {
    if scan.dataset.selection.descends {
        Properties::of(Prop::Recursive, true)
    } else {
        Properties::default()
    }
}

fn without_a_max(scan: &Scan, splits: &Splits) -> Option<Finding> {
    if scan.conf.positive(Prop::MaxSize) != Ok(None) {
        return None;
    }
    let message = format!(
        "Combining has no maxsize, so all {} go into {}.",
        scan.dataset.total(),
        counted(splits.len(), "split")
    );
    let fix = Properties::of(Prop::MaxSize, scan.dataset.largest_block());
    Some(
        Finding::warning(Code::UnboundedSplits, message)
            .number("splits", splits.len() as f64)
            .fixed_by(fix),
    )
}

pub(super) fn max_taken_for_a_ceiling(scan: &Scan, splits: &Splits) -> Option<Finding> {
    /// It is worth saying if one split in so many is well over.
    const ONE_IN: usize = 5;
    let max = scan.typed(Prop::MaxSize)?;
    let lengths = || (0..splits.len()).map(|split| splits.length(split));
    let largest = lengths().max()?;
    let over = lengths().filter(|&length| length > max + max / 4).count();
    if over * ONE_IN < splits.len() {
        return None;
    }
    let message = format!(
        "maxsize {} is no ceiling: a split ends once it reaches it. {} of {} are over a quarter larger, up to {}. For a ceiling, halve it.",
        exactly(max),
        grouped(over as u64),
        counted(splits.len(), "split"),
        Bytes(largest)
    );
    let finding =
        Finding::warning(Code::IneffectiveSetting, message).number("largest_bytes", largest as f64);
    Some(finding.fixed_by(Properties::of(Prop::MaxSize, (max / 2).max(1))))
}
