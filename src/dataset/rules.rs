//! Which files a format reads, and which of them it can cut. Each format fills these in.

use super::{Encoding, KnownCodecs};
use crate::conf::{Conf, Prop, Release};

/// What a format does by itself with a subdirectory of its input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Subdirectories {
    Read,
    /// Its files are left out, with no word.
    Skipped,
    /// The job fails.
    Refused,
}

/// What a format makes of directories that are named `name=value`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Partitioning {
    /// They are subdirectories like any other.
    Ignored,
    /// A metastore hands each to the job as an input path of its own.
    Registered,
    /// It looks for them, and having found some reads all that is below them and nothing else.
    Discovered,
}

/// What decides whether a file can be cut.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Splittable {
    /// A container always can, and text can unless its codec forbids.
    ByEncoding,
    /// The codec's suffix alone, even on a container.
    BySuffix,
    /// Whether an index lies beside it. The indexes themselves are not read.
    ByIndex,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FileRules {
    /// Beside names that start with `.` or `_`.
    pub hidden_suffix: Option<&'static str>,
    /// Whether `_name=value` is read in spite of its underscore.
    pub reads_hidden_partitions: bool,
    /// Whether a directory with a hidden name is read when it is an input path.
    pub reads_hidden_inputs: bool,
    /// Files with any other ending are left out.
    pub only_suffix: Option<&'static str>,
    pub subdirectories: Subdirectories,
    pub partitioning: Partitioning,
    /// The property that makes it descend, and that property's value if it is set.
    pub recursion_switch: Prop,
    pub recursion: Option<bool>,
    /// What every file holds, where the job's class says.
    pub encoding: Option<Encoding>,
    pub splittable: Splittable,
    /// An encoding whose files it never cuts.
    pub reads_whole: Option<Encoding>,
    pub codecs: KnownCodecs,
}

impl FileRules {
    /// Those of Hadoop's `FileInputFormat`, in either API.
    pub fn of_hadoop(conf: &Conf) -> Self {
        let ignores = conf.flag(Prop::IgnoreSubdirectories) && conf.release >= Release(3, 1);
        Self {
            hidden_suffix: None,
            reads_hidden_partitions: false,
            reads_hidden_inputs: false,
            only_suffix: None,
            subdirectories: if ignores {
                Subdirectories::Skipped
            } else {
                Subdirectories::Refused
            },
            partitioning: Partitioning::Ignored,
            recursion_switch: Prop::Recursive,
            // Whoever has subdirectories ignored has decided against recursion.
            recursion: conf
                .stated_flag(Prop::Recursive)
                .or(ignores.then_some(false)),
            encoding: None,
            splittable: Splittable::ByEncoding,
            reads_whole: None,
            codecs: KnownCodecs::of(conf),
        }
    }

    /// Whether a file or directory of this name is passed over.
    pub(super) fn hides(&self, name: &str) -> bool {
        if name.starts_with('_') {
            !(self.reads_hidden_partitions && name.contains('='))
        } else {
            let is_step = name == "." || name == "..";
            name.starts_with('.') && !is_step
                || self
                    .hidden_suffix
                    .is_some_and(|suffix| name.ends_with(suffix))
        }
    }
}
