//! What a file has in common with others like it, and what it costs to read part of one.

use std::ops::Range;

use super::{Codec, Encoding, Traits};
use crate::units::Bytes;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Kind {
    pub block_size: u64,
    /// False where the block size is only the storage's default.
    pub knows_block_size: bool,
    /// The length of each stretch that has its own replicas: a block, or on some storage the whole file.
    pub extent: u64,
    pub replication: u16,
    pub encoding: Encoding,
    pub codec: Option<Codec>,
    /// A codec that the name shows but the job does not know, so that it reads garbage.
    pub unknown_codec: Option<Codec>,
    /// Whether the job's format can start reading in the middle.
    pub is_splittable: bool,
    pub traits: Traits,
    /// Decoded bytes for each stored one.
    pub compression: f64,
}

/// What a task reads and processes for one chunk.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ReadCost {
    /// The part of the file that is really read.
    pub stored: Range<u64>,
    /// The bytes that those come to, which is what a job's `rate` counts.
    pub decoded: f64,
}

impl Kind {
    /// For `bytes` of a file that is `size` long.
    #[inline]
    pub(super) fn cost_of(&self, bytes: Range<u64>, size: u64) -> ReadCost {
        let stored = match self.traits.row_group {
            Some(Bytes(group @ 1..)) => {
                next_row_group(bytes.start, group, size)..next_row_group(bytes.end, group, size)
            }
            _ => bytes,
        };
        ReadCost {
            decoded: (stored.end - stored.start) as f64 * self.compression,
            stored,
        }
    }
}

/// The start of the first row group whose middle is at or after `offset`, since a task reads those whose middle it has.
fn next_row_group(offset: u64, group: u64, size: u64) -> u64 {
    let start = offset / group * group;
    let end = start.saturating_add(group).min(size);
    if offset <= start.midpoint(end) && offset < size {
        start
    } else {
        end
    }
}
