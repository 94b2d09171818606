//! What no listing shows about a file.

use serde::{Deserialize, Serialize};

use crate::units::Bytes;

/// Who wrote a file, which decides where its first replicas went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Writer {
    /// A client that is no DataNode.
    #[default]
    Outside,
    /// For each file, a task on some DataNode.
    Inside,
    /// One DataNode for all files.
    OneNode,
}

/// Facts about the files whose paths match a pattern.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Traits {
    #[serde(rename = "match")]
    pub pattern: Option<String>,
    pub compression: Option<f64>,
    #[serde(default, deserialize_with = "crate::units::large_size")]
    pub row_group: Option<Bytes>,
    pub stored_as: Option<String>,
    pub line_length: Option<Bytes>,
    pub splittable: Option<bool>,
    pub writer: Option<Writer>,
}

impl Traits {
    /// The most `[[traits]]` in one scenario.
    pub const MAX: usize = 64;

    /// These, with anything that they leave open taken from `earlier`.
    pub fn over(&self, earlier: Self) -> Self {
        Self {
            pattern: None,
            compression: self.compression.or(earlier.compression),
            row_group: self.row_group.or(earlier.row_group),
            stored_as: self.stored_as.clone().or(earlier.stored_as),
            line_length: self.line_length.or(earlier.line_length),
            splittable: self.splittable.or(earlier.splittable),
            writer: self.writer.or(earlier.writer),
        }
    }
}
