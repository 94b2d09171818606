//! The block size and replication that a storage reports for a file whose listing has none.

use crate::Result;
use crate::cluster::Storage;
use crate::conf::{Conf, Prop};
use crate::units::Bytes;

/// Azure's older driver reads the same property as the newer one, but has this default.
const WASB_BLOCK: Bytes = Bytes::mib(512);
const MAX_REPLICATION: u64 = 512;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StorageDefaults {
    pub storage: Storage,
    pub replication: u16,
    block_size: u64,
    /// Block sizes for the paths that start in a certain way.
    by_prefix: Vec<(String, u64)>,
}

impl StorageDefaults {
    pub fn new(storage: Storage, conf: &Conf) -> Result<Self> {
        let mut by_prefix = Vec::new();
        if storage == Storage::S3 {
            by_prefix.push(("s3n://".to_owned(), conf.required(Prop::S3NativeBlockSize)?));
            for (bucket, setting) in conf.of_each(Prop::S3BucketBlockSize) {
                let size = setting
                    .whole
                    .filter(|&size| size > 0)
                    .ok_or_else(|| setting.malformed())?;
                by_prefix.extend(
                    ["s3a", "s3"].map(|scheme| (format!("{scheme}://{bucket}/"), size as u64)),
                );
            }
        }
        if storage == Storage::Azure && conf.setting(Prop::AzureBlockSize).is_none() {
            by_prefix
                .extend(["wasb://", "wasbs://"].map(|scheme| (scheme.to_owned(), WASB_BLOCK.0)));
        }
        Ok(Self {
            storage,
            replication: conf.required(Prop::Replication)?.min(MAX_REPLICATION) as u16,
            block_size: conf.required(storage.block_size())?,
            by_prefix,
        })
    }

    pub fn block_size(&self, path: &str) -> u64 {
        let special = self
            .by_prefix
            .iter()
            .find(|(prefix, _)| path.starts_with(prefix));
        special.map_or(self.block_size, |&(_, size)| size)
    }
}
