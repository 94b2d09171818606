//! Where the input is stored.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::conf::Prop;

/// A kind of file system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Storage {
    #[default]
    Hdfs,
    /// Files that every node reads from its own disk.
    Local,
    /// Amazon S3, which also stands for an object store that is not named.
    #[serde(rename = "object", alias = "s3")]
    S3,
    Gcs,
    Azure,
}

impl Storage {
    /// The storage that a path's scheme names.
    pub fn of_path(path: &str) -> Option<Self> {
        Some(
            match path.split_once("://")?.0.to_ascii_lowercase().as_str() {
                "hdfs" | "viewfs" | "webhdfs" | "swebhdfs" => Self::Hdfs,
                "file" => Self::Local,
                "s3" | "s3a" | "s3n" => Self::S3,
                "gs" => Self::Gcs,
                "abfs" | "abfss" | "wasb" | "wasbs" | "adl" => Self::Azure,
                _ => return None,
            },
        )
    }

    pub fn is_object_store(self) -> bool {
        !matches!(self, Self::Hdfs | Self::Local)
    }

    /// The property that holds the block size that this storage reports.
    pub fn block_size(self) -> Prop {
        match self {
            Self::Hdfs => Prop::BlockSize,
            Self::Local => Prop::LocalBlockSize,
            Self::S3 => Prop::S3BlockSize,
            Self::Gcs => Prop::GcsBlockSize,
            Self::Azure => Prop::AzureBlockSize,
        }
    }

    /// Whether a file has a location for each block, rather than one for all of it.
    pub fn locates_each_block(self) -> bool {
        matches!(self, Self::Hdfs | Self::Azure)
    }
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Hdfs => "HDFS",
            Self::Local => "local files",
            Self::S3 => "an S3 object store",
            Self::Gcs => "Google Cloud Storage",
            Self::Azure => "Azure storage",
        })
    }
}
