//! The ways to cut input into tasks. A format is one file here and one line of the registry below.
//!
//! [`FormatRules`] is all that the rest of splitsim knows of one.

mod choice;
mod class;
mod combine;
mod custom;
mod hive;
mod key_value;
mod mapred;
mod nline;
mod paste;
mod rules;
mod scan;
mod spark;
mod text;
mod tez;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub(crate) use choice::{Change, Choice, Claim, Clues, Strength, class_in};
pub(crate) use class::Class;
pub(crate) use custom::Custom;
pub use custom::InputFormat;
pub(crate) use paste::{Dialect, quoted};
pub(crate) use rules::{FormatRules, SizeControl, SizeUnit};
pub(crate) use scan::Scan;

use crate::engine::Engine;
use crate::{Error, Result};

macro_rules! registry {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $rules:path, on $engine:ident;)*) => {
        /// A way to cut input into tasks.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "&str")]
        #[non_exhaustive]
        pub enum Format { $($(#[$doc])* $variant,)* }

        impl Format {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that `--format` takes.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The engine that runs this format's tasks.
            pub fn engine(self) -> Engine {
                match self { $(Self::$variant => Engine::$engine,)* }
            }

            pub(crate) fn rules(self) -> &'static dyn FormatRules {
                match self { $(Self::$variant => &$rules,)* }
            }
        }
    };
}

registry! {
    /// `TextInputFormat`, and any other plain `FileInputFormat` of the `mapreduce` API.
    #[default]
    Text = "text", text::Text, on MapReduce;
    /// `KeyValueTextInputFormat`.
    KeyValue = "key-value", key_value::KeyValue, on MapReduce;
    /// `NLineInputFormat`.
    NLine = "nline", nline::NLine, on MapReduce;
    /// `CombineFileInputFormat`.
    Combine = "combine", combine::Combine, on MapReduce;
    /// `TextInputFormat` of the old `mapred` API, which Streaming uses.
    MapredText = "mapred-text", mapred::MapredText, on MapReduce;
    /// Hive on MapReduce.
    Hive = "hive", hive::Hive, on MapReduce;
    /// Hive on Tez.
    Tez = "tez", tez::Tez, on Tez;
    /// A Spark SQL file scan.
    Spark = "spark", spark::Spark, on Spark;
}

impl FromStr for Format {
    type Err = Error;

    /// Takes a format's name, or that of a Java class that splits as one does.
    fn from_str(text: &str) -> Result<Self> {
        text.parse().map(|choice: Choice| choice.format)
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
