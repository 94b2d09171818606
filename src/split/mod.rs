//! Splits, and the ways of making them that several formats share: cutting, combining and grouping.

mod combining;
mod cutting;
mod grouping;
mod hash_order;
mod lines;
mod partitions;
mod records;
mod splits;
mod submission;

use std::fmt;
use std::ops::Range;

pub(crate) use combining::Limits;
pub(crate) use cutting::{Bounds, cut_by_size, cut_for_maps};
pub(crate) use grouping::Grouping;
pub(crate) use lines::{next_line, reading};
pub(crate) use partitions::Partitions;
pub use records::Record;
pub(crate) use records::{RecordLayout, read_records};
pub use splits::{Chunk, Splits};
pub(crate) use submission::{Metadata, client_heap, longest_first, planning_time};

use crate::cluster::{NodeId, Topology};
use crate::conf::Conf;
pub use crate::dataset::FileId;
use crate::dataset::{Dataset, Placement};
use crate::units::{Bytes, grouped};
use crate::{Error, Result};

/// The files of a job, where their blocks are, and the job's properties.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub(crate) dataset: &'a Dataset,
    pub(crate) placement: &'a Placement<'a>,
    pub(crate) conf: &'a Conf,
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input")
            .field("files", &self.dataset.len())
            .finish_non_exhaustive()
    }
}

impl<'a> Input<'a> {
    pub(crate) fn new(placement: &'a Placement<'a>, conf: &'a Conf) -> Self {
        Self {
            dataset: placement.dataset,
            placement,
            conf,
        }
    }

    /// The value of a property that the job sets, whether or not splitsim knows it.
    pub fn property(self, name: &str) -> Option<&'a str> {
        self.conf.text_named(name)
    }

    /// Every file that the job reads, in listed order.
    pub fn files(self) -> impl ExactSizeIterator<Item = FileId> + Clone + use<> {
        self.dataset.files()
    }

    /// A file's path, as it was listed.
    pub fn path(self, file: FileId) -> &'a str {
        self.dataset.path(file)
    }

    /// A file's length in bytes.
    pub fn size(self, file: FileId) -> u64 {
        self.dataset.size(file)
    }

    /// The size of a file's blocks.
    pub fn block_size(self, file: FileId) -> u64 {
        self.dataset.kind(file).block_size
    }

    /// Whether a reader can start in the middle of a file.
    pub fn is_splittable(self, file: FileId) -> bool {
        self.dataset.kind(file).is_splittable
    }

    /// The nodes that hold the byte at `offset`; none past the file's end.
    pub fn hosts_at(self, file: FileId, offset: u64) -> &'a [NodeId] {
        let byte = offset..self.size(file).min(offset.saturating_add(1));
        self.replicas_within(file, byte)
            .next()
            .map_or(&[], |(hosts, _)| hosts)
    }

    /// The names and racks of the nodes.
    pub fn topology(self) -> &'a Topology {
        self.placement.topology
    }

    /// The replicas of each block that `bytes` touch, with how many of them it holds.
    #[inline]
    pub(crate) fn replicas_within(
        self,
        file: FileId,
        bytes: Range<u64>,
    ) -> impl Iterator<Item = (&'a [NodeId], u64)> {
        self.dataset
            .blocks_within(file, bytes)
            .map(move |(block, length)| (self.placement.of(block), length))
    }
}

/// The most pieces that a format may cut the input into.
pub(crate) const MAX_CHUNKS: u64 = 30_000_000;

/// Refuses, before any is made, more pieces than a client could plan.
pub(crate) fn check_count(count: u64) -> Result<usize> {
    if count > MAX_CHUNKS {
        let count = grouped(count);
        let limit = grouped(MAX_CHUNKS);
        return Err(Error::refused(format!(
            "this would cut the input into {count} pieces, past the limit of {limit}"
        ))
        .remedy("use larger splits; sizes in properties are in bytes"));
    }
    Ok(count as usize)
}

/// A size for a formula: the bytes that were used, and what they come to.
pub(crate) fn exactly(bytes: u64) -> String {
    if bytes < 1024 {
        bytes.to_string()
    } else {
        format!("{bytes} ({})", Bytes(bytes))
    }
}
