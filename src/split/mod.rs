//! A dataset into splits: one trait, and a file for each format.

mod combine;
mod hash_order;
mod hive;
mod lines;
mod mapred;
mod nline;
mod records;
mod spark;
mod splits;
mod submission;
mod text;
mod tez;

use std::ops::Range;

pub(crate) use combine::Combine;
pub(crate) use hive::{Hive, Partitions};
pub(crate) use mapred::MapredText;
pub(crate) use nline::NLine;
pub use records::Record;
pub(crate) use records::read_records;
pub(crate) use spark::Spark;
pub use splits::{Chunk, Splits};
pub(crate) use submission::{Metadata, client_heap, longest_first, planning_time};
pub(crate) use text::Text;
pub(crate) use tez::Tez;

use crate::cluster::{NodeId, Topology};
pub use crate::dataset::FileId;
use crate::dataset::{Dataset, Placement};
use crate::units::{Bytes, grouped};
use crate::{Error, Result};

/// A way to cut files into the splits that map tasks read.
pub trait InputFormat: Send + Sync {
    /// The splits of `input`, in the format's own order.
    ///
    /// # Errors
    /// [`Error::refused`] where the engine would refuse the job.
    fn split(&self, input: Input<'_>) -> Result<Splits>;
}

/// The files of a job and where their blocks are.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub(crate) dataset: &'a Dataset,
    pub(crate) placement: &'a Placement<'a>,
}

impl<'a> Input<'a> {
    pub(crate) fn of(placement: &'a Placement<'a>) -> Self {
        Self {
            dataset: placement.dataset,
            placement,
        }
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
        self.dataset.kind(file).is_splittable()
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
const MAX_CHUNKS: u64 = 30_000_000;

/// Refuses, before any is made, more pieces than a client could plan.
fn check_count(count: u64) -> Result<usize> {
    if count > MAX_CHUNKS {
        let (count, limit) = (grouped(count), grouped(MAX_CHUNKS));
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

/// Adds `bytes` to the entry for `key` in a short list.
fn tally<K: PartialEq>(totals: &mut Vec<(K, u64)>, key: K, bytes: u64) {
    match totals.iter_mut().find(|(known, _)| *known == key) {
        Some((_, total)) => *total += bytes,
        None => totals.push((key, bytes)),
    }
}
