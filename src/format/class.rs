//! A Java class that splits as one of the formats does, and what sets it apart.

use std::fmt;

use crate::conf::{Conf, Prop};
use crate::dataset::{Encoding, FileRules, Splittable, Subdirectories};

pub(crate) struct Class {
    pub name: &'static str,
    pub encoding: Option<Encoding>,
    /// A property that a job with this class has, and its value.
    pub implies: Option<(Prop, &'static str)>,
    adjust: fn(&mut FileRules, &Conf),
}

impl Class {
    pub(super) const fn new(name: &'static str) -> Self {
        Self {
            name,
            encoding: None,
            implies: None,
            adjust: |_, _| {},
        }
    }

    pub(super) const fn of(self, encoding: Encoding) -> Self {
        Self {
            encoding: Some(encoding),
            ..self
        }
    }

    pub(super) const fn adjusting(self, adjust: fn(&mut FileRules, &Conf)) -> Self {
        Self { adjust, ..self }
    }

    pub(super) const fn named_by(self, prop: Prop) -> Self {
        Self {
            implies: Some((prop, self.name)),
            ..self
        }
    }

    /// Whether `text` is its name, with all of its package, the end of that or none.
    pub(super) fn is_called(&self, text: &str) -> bool {
        let name = self.name.to_ascii_lowercase();
        name.strip_suffix(&text.to_ascii_lowercase())
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    }

    /// The rules of its format, as it changes them.
    pub fn file_rules(&self, mut rules: FileRules, conf: &Conf) -> FileRules {
        rules.encoding = self.encoding;
        (self.adjust)(&mut rules, conf);
        rules
    }

    /// The smallest split that it makes whatever minsize says: one that is sure to hold a sync mark.
    pub(super) fn least_split(&self) -> u64 {
        const SYNC_INTERVAL: u64 = 102_400;
        if matches!(
            self.encoding,
            Some(Encoding::SequenceFile | Encoding::RcFile)
        ) {
            SYNC_INTERVAL
        } else {
            1
        }
    }
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// hadoop-lzo's classes cut a file if it has an index.
pub(super) fn indexed_lzo(rules: &mut FileRules, conf: &Conf) {
    rules.codecs.lzo = true;
    rules.splittable = Splittable::ByIndex;
    rules.only_suffix = conf.flag(Prop::LzoOnlyItsSuffix).then_some(".lzo");
}

pub(super) fn parquet(rules: &mut FileRules, conf: &Conf) {
    rules.subdirectories = Subdirectories::Read;
    if !conf.flag(Prop::ParquetSplitFiles) {
        rules.splittable = Splittable::Never;
    }
}

pub(super) fn old_avro(rules: &mut FileRules, conf: &Conf) {
    if conf.flag(Prop::AvroOnlyItsSuffix) {
        rules.only_suffix = Some(".avro");
        rules.subdirectories = Subdirectories::Skipped;
    }
}

/// ORC's own classes drop whatever has no length, as a directory has not.
pub(super) fn orc(rules: &mut FileRules, _: &Conf) {
    rules.subdirectories = Subdirectories::Skipped;
}
