//! Something that the user should know about a job, and what mends it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::conf::Properties;

/// How much a finding matters, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Severity {
    /// Worth knowing.
    Note,
    /// The job wastes time, or a setting does not do what was meant.
    Warning,
    /// The job would fail, or miss its deadline.
    Error,
}

/// What kind of finding it is. Programs can rely on these, where the message may be reworded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// A name that is nearly that of a property.
    MisspeltProperty,
    /// A property that splitsim does not model.
    UnknownProperty,
    /// A setting that the job's format or engine does not read.
    IgnoredSetting,
    /// A setting that is read, but does not do what it is usually meant to.
    IneffectiveSetting,
    /// Nothing limits the size of a split.
    UnboundedSplits,
    /// A size that just misses a multiple of the block size.
    MisalignedSize,
    /// Files in subdirectories that the job leaves out.
    SkippedFiles,
    /// Compressed files that the job would cut as if they were plain.
    UnknownCodec,
    /// One file that cannot be split sets the job's time.
    UnsplittableFile,
    /// A last wave of tasks runs almost empty.
    NearlyEmptyWave,
    /// Tasks spend longer starting than working.
    TinyTasks,
    /// Tasks that hold no row group, and so read nothing.
    EmptyTasks,
    /// The splits' metadata is near its limit, or over it.
    SplitMetadata,
    /// Splits name more hosts than Hadoop keeps.
    HostsCutOff,
    /// Listing and splitting takes long, or much memory.
    SlowPlanning,
    /// A task's heap does not fit its container.
    HeapTooLarge,
    /// The sort buffer does not fit a map's heap.
    SortBufferTooLarge,
    /// Reduces hold containers that maps are waiting for.
    EarlyReduces,
    /// The engine refuses the job as it is set today.
    JobRefused,
    /// A change is worth making. The answer says which.
    BetterSetting,
    /// No cluster meets the deadline.
    DeadlineMissed,
    /// The job fails in some runs.
    FailedRuns,
    /// The splits are far from any size that the calibration covered.
    BeyondCalibration,
    /// The past runs do not settle the costs.
    WeakCalibration,
    /// A past run does not fit the input or the format that was given.
    RunDiffers,
}

impl Code {
    /// Whether the answer's headline already says it, so that only programs need it as a finding.
    pub(crate) fn is_the_answer(self) -> bool {
        matches!(
            self,
            Self::JobRefused | Self::BetterSetting | Self::DeadlineMissed
        )
    }
}

/// What to change in a job.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fix {
    /// A change to the job's code or its command, where properties alone will not do.
    pub code: Option<String>,
    /// The properties to set.
    pub properties: Properties,
}

impl Fix {
    pub(crate) fn is_empty(&self) -> bool {
        self.code.is_none() && self.properties.is_empty()
    }
}

impl From<Properties> for Fix {
    fn from(properties: Properties) -> Self {
        Self {
            code: None,
            properties,
        }
    }
}

/// Something that the user should know about a job.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub code: Code,
    /// How much it matters.
    pub severity: Severity,
    /// What was found, in sentences.
    pub message: String,
    /// The figures in the message, by name.
    pub numbers: BTreeMap<&'static str, f64>,
    /// What mends it, if a setting can.
    pub fix: Option<Fix>,
}

impl Finding {
    pub(crate) fn warning(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Warning,
            message: message.into(),
            numbers: BTreeMap::new(),
            fix: None,
        }
    }

    pub(crate) fn note(code: Code, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Note,
            ..Self::warning(code, message)
        }
    }

    pub(crate) fn error(code: Code, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            ..Self::warning(code, message)
        }
    }

    #[must_use]
    pub(crate) fn number(mut self, name: &'static str, value: f64) -> Self {
        self.numbers.insert(name, value);
        self
    }

    #[must_use]
    pub(crate) fn fixed_by(self, fix: impl Into<Fix>) -> Self {
        Self {
            fix: Some(fix.into()).filter(|fix| !fix.is_empty()),
            ..self
        }
    }
}
