//! What no listing shows about a file, and what its name implies.

use serde::{Deserialize, Serialize};

use crate::units::Bytes;

/// A compression codec that Hadoop picks by a file's last suffix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Codec {
    Gzip,
    Deflate,
    Bzip2,
    Snappy,
    Lz4,
    Zstd,
    Lzo,
}

impl Codec {
    const ALL: [Self; 7] = [
        Self::Gzip,
        Self::Deflate,
        Self::Bzip2,
        Self::Snappy,
        Self::Lz4,
        Self::Zstd,
        Self::Lzo,
    ];

    pub fn suffix(self) -> &'static str {
        [".gz", ".deflate", ".bz2", ".snappy", ".lz4", ".zst", ".lzo"][self as usize]
    }

    /// A stock Hadoop does not know LZO, and reads such a file as plain text.
    pub fn of(path: &str, knows_lzo: bool) -> Option<Self> {
        let tail = &path.as_bytes()[path.len().saturating_sub(".deflate".len())..];
        let suffix = &tail[tail.iter().rposition(|&byte| byte == b'.')?..];
        let codec = Self::ALL
            .into_iter()
            .find(|codec| suffix.eq_ignore_ascii_case(codec.suffix().as_bytes()))?;
        (codec != Self::Lzo || knows_lzo).then_some(codec)
    }

    pub fn is_splittable(self) -> bool {
        self == Self::Bzip2
    }

    /// A round figure for text.
    pub fn typical_ratio(self) -> f64 {
        match self {
            Self::Gzip | Self::Deflate | Self::Zstd => 4.0,
            Self::Bzip2 => 5.0,
            Self::Snappy | Self::Lz4 | Self::Lzo => 2.0,
        }
    }
}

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
