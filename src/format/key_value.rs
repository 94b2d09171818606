//! `KeyValueTextInputFormat`, which splits as `text` does and parts each line in two.

use super::combine;
use super::text::Text;
use super::{Change, Class, FormatRules, Scan, SizeControl};
use crate::Result;
use crate::conf::{Conf, Prop};
use crate::finding::Finding;
use crate::split::{Input, RecordLayout, Splits};

const CLASSES: &[Class] = &[Class::new(
    "org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat",
)];

pub(super) struct KeyValue;

impl FormatRules for KeyValue {
    fn title(&self) -> &'static str {
        "MapReduce as keys and values"
    }

    fn split(&self, scan: &Scan, input: Input) -> Result<Splits> {
        Text.split(scan, input)
    }

    fn properties(&self, _: &Conf) -> &'static [Prop] {
        &[Prop::MinSize, Prop::MaxSize, Prop::KeyValueSeparator]
    }

    fn size_control(&self, _: &Conf) -> &dyn SizeControl {
        &Text
    }

    fn classes(&self) -> &'static [Class] {
        CLASSES
    }

    fn record_layout<'a>(&self, conf: &'a Conf) -> Option<RecordLayout<'a>> {
        // Hadoop keeps only the low byte of the separator's first character.
        let separator = conf
            .text(Prop::KeyValueSeparator)
            .encode_utf16()
            .next()
            .map_or(b'\t', |unit| unit as u8);
        Some(RecordLayout {
            delimiter: &[],
            separator: Some(separator),
            decompresses: true,
        })
    }

    fn combining(&self, scan: &Scan) -> Option<Change> {
        Some(combine::change_to_own_class(
            scan,
            "KeyValueTextInputFormat",
        ))
    }

    fn findings(&self, scan: &Scan, splits: &Splits) -> Vec<Finding> {
        Text.findings(scan, splits)
    }
}
