//! The splits that a format made, in flat arrays.

use std::hash::BuildHasher;
use std::ops::Range;

use super::FileId;
use crate::cluster::{NodeId, RackId};
use crate::ragged::Ragged;

/// A run of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Chunk {
    /// Which file.
    pub file: FileId,
    /// Where it starts.
    pub offset: u64,
    /// How many bytes it has.
    pub length: u64,
}

impl Chunk {
    pub(crate) fn range(self) -> Range<u64> {
        self.offset..self.offset + self.length
    }
}

/// A list of splits: for each, the chunks that its task reads and the hosts that it asks for.
#[derive(Clone, Debug, Default)]
pub struct Splits {
    chunks: Ragged<Chunk>,
    hosts: Ragged<NodeId>,
    /// For the last so many splits, a rack that the task asks for instead of its hosts.
    trailing_racks: Vec<Option<RackId>>,
    steps: Vec<String>,
}

impl Splits {
    pub(crate) fn with_capacity(splits: usize, chunks: usize) -> Self {
        let hosts = Ragged::with_capacity(splits, 3 * splits);
        Self {
            chunks: Ragged::with_capacity(splits, chunks),
            hosts,
            ..Self::default()
        }
    }

    /// Adds a split.
    #[inline]
    pub fn push(
        &mut self,
        chunks: impl IntoIterator<Item = Chunk>,
        hosts: impl IntoIterator<Item = NodeId>,
    ) {
        self.chunks.push_row(chunks);
        self.hosts.push_row(hosts);
    }

    /// Makes the last split ask for `rack` alone. Every later split must say so too.
    pub(super) fn ask_for_rack(&mut self, rack: Option<RackId>) {
        self.trailing_racks.push(rack);
    }

    /// Adds a line to the account of how the splits came about.
    pub fn explain(&mut self, step: impl Into<String>) {
        self.steps.push(step.into());
    }

    /// The account of how the splits came about.
    pub fn steps(&self) -> &[String] {
        &self.steps
    }

    /// How many splits there are.
    pub fn len(&self) -> usize {
        self.chunks.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What a split reads.
    #[inline]
    pub fn chunks(&self, split: usize) -> &[Chunk] {
        self.chunks.row(split)
    }

    /// Where a split would like to run.
    #[inline]
    pub fn hosts(&self, split: usize) -> &[NodeId] {
        self.hosts.row(split)
    }

    /// A split's length in bytes.
    pub fn length(&self, split: usize) -> u64 {
        self.chunks(split).iter().map(|chunk| chunk.length).sum()
    }

    pub(crate) fn all_chunks(&self) -> &[Chunk] {
        self.chunks.items()
    }

    pub(crate) fn host_count(&self) -> usize {
        self.hosts.items().len()
    }

    #[inline]
    pub(crate) fn rack_asked_for(&self, split: usize) -> Option<RackId> {
        self.trailing_racks[(split + self.trailing_racks.len()).checked_sub(self.len())?]
    }

    /// Equal for settings that give the same splits.
    pub(crate) fn fingerprint(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one((&self.chunks, &self.hosts, &self.trailing_racks))
    }
}
