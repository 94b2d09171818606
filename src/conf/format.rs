//! The input formats by name, and the engine that runs each.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Conf, Prop};
use crate::error::nearest;
use crate::{Error, Result};

/// A way to cut input into tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub enum Format {
    /// `TextInputFormat`, and any other plain `FileInputFormat` of the `mapreduce` API.
    #[default]
    Text,
    /// `KeyValueTextInputFormat`.
    KeyValue,
    /// `NLineInputFormat`.
    NLine,
    /// `CombineFileInputFormat`.
    Combine,
    /// `TextInputFormat` of the old `mapred` API, which Streaming uses.
    MapredText,
    /// Hive on MapReduce.
    Hive,
    /// Hive on Tez.
    Tez,
    /// A Spark SQL file scan.
    Spark,
}

/// What schedules and runs the tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// A container and a JVM for each attempt.
    #[default]
    MapReduce,
    /// Containers that are reused.
    Tez,
    /// Threads in long-lived executors.
    Spark,
}

impl Format {
    const ALL: [Self; 8] = [
        Self::Text,
        Self::KeyValue,
        Self::NLine,
        Self::Combine,
        Self::MapredText,
        Self::Hive,
        Self::Tez,
        Self::Spark,
    ];

    /// The name that `--format` takes.
    pub fn name(self) -> &'static str {
        [
            "text",
            "key-value",
            "nline",
            "combine",
            "mapred-text",
            "hive",
            "tez",
            "spark",
        ][self as usize]
    }

    /// The engine that runs this format's tasks.
    pub fn engine(self) -> Engine {
        match self {
            Self::Tez => Engine::Tez,
            Self::Spark => Engine::Spark,
            _ => Engine::MapReduce,
        }
    }

    /// The input format class that a job's own settings name.
    pub(crate) fn class_in(conf: &Conf) -> Option<&str> {
        let (new, old) = (
            conf.text(Prop::InputFormatClass),
            conf.text(Prop::OldInputFormatClass),
        );
        let class = if conf.flag(Prop::NewApiMapper) || old.is_empty() {
            new
        } else {
            old
        };
        (!class.is_empty()).then_some(class)
    }

    /// Whether the tasks belong to a Hive query.
    pub(crate) fn is_hive(self) -> bool {
        matches!(self, Self::Hive | Self::Tez)
    }

    /// The format that splits as this Java class does, by its full or simple name.
    pub(crate) fn of_class(class: &str) -> Option<Self> {
        let (package, name) = class.rsplit_once('.').unwrap_or(("", class));
        let plain = if package.contains("hadoop.mapred") && !package.contains("hadoop.mapreduce") {
            Self::MapredText
        } else {
            Self::Text
        };
        Some(
            match name.to_ascii_lowercase().strip_suffix("inputformat")? {
                "keyvaluetext" if plain == Self::Text => Self::KeyValue,
                "text" | "file" | "keyvaluetext" | "sequencefile" | "sequencefileastext"
                | "fixedlength" => plain,
                "nline" => Self::NLine,
                "combinetext" | "combinefile" | "combinesequencefile" => Self::Combine,
                "combinehive" => Self::Hive,
                "hive" => Self::MapredText,
                "tezgroupedsplits" => Self::Tez,
                _ => return None,
            },
        )
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let letters = |name: &str| name.trim().to_ascii_lowercase().replace(['-', '_'], "");
        let named = Self::ALL
            .into_iter()
            .find(|format| letters(format.name()) == letters(text));
        named
            .or_else(|| Self::of_class(text.trim()))
            .ok_or_else(|| {
                let names = Self::ALL.map(Self::name);
                Error::input(format!("`{text}` is not a format that splitsim models")).remedy(
                    match nearest(text, names, 2) {
                        Some(name) => format!("did you mean `{name}`?"),
                        None => format!("use one of {}", names.join(", ")),
                    },
                )
            })
    }
}

impl TryFrom<String> for Format {
    type Error = Error;
    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Format> for &'static str {
    fn from(format: Format) -> Self {
        format.name()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
