//! Files as a listing or a generator gives them, before any default is filled in.

use crate::cluster::{NodeId, Storage, Topology};
use crate::ragged::Ragged;
use crate::units::{Bytes, grouped};
use crate::{Error, Result};

/// How a file was written, as far as that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub block_size: Option<u64>,
    pub replication: Option<u16>,
}

/// Files in the order in which a job would list them, with the replicas of their blocks where those are known.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inventory {
    /// Every path, back to back.
    paths: String,
    path_ends: Vec<usize>,
    sizes: Vec<u64>,
    /// For each file, the index of its layout in `layouts`.
    layout_of: Vec<u32>,
    layouts: indexmap::IndexSet<Layout, rustc_hash::FxBuildHasher>,
    /// For each file, where its listed blocks end in `replicas`.
    block_ends: Vec<u32>,
    replicas: Ragged<NodeId>,
    total: u64,
    /// The hosts that the replicas refer to.
    pub topology: Topology,
    /// The storage, where the listing shows it.
    pub storage: Option<Storage>,
}

fn past_the_limit(limit: &str) -> Error {
    Error::input(format!("the input is past the limit of {limit}"))
        .remedy("give only the part that one job reads")
}

impl Inventory {
    pub const MAX_FILES: usize = 50_000_000;
    pub const MAX_BLOCKS: usize = 100_000_000;
    const MAX_REPLICAS: usize = 10 * Self::MAX_BLOCKS;
    /// An exbibyte, which leaves room to add sizes without overflow.
    pub const MAX_BYTES: u64 = 1 << 60;

    /// Makes room for so many more files, whose paths are `path_length` long.
    pub fn reserve(&mut self, files: usize, path_length: usize) {
        self.paths.reserve(files * path_length);
        self.path_ends.reserve(files);
        self.sizes.reserve(files);
        self.layout_of.reserve(files);
        self.block_ends.reserve(files);
    }

    /// Adds a file, with no blocks listed yet.
    #[inline]
    pub fn push(&mut self, path: &str, size: u64, layout: Layout) -> Result<()> {
        self.total = self.total.saturating_add(size);
        if self.len() == Self::MAX_FILES || self.total > Self::MAX_BYTES {
            let files = grouped(Self::MAX_FILES as u64);
            let bytes = Bytes(Self::MAX_BYTES);
            return Err(past_the_limit(&format!("{files} files or {bytes}")));
        }
        // Neighbours mostly share a layout, which saves a lookup.
        let layout_index = match self.layout_of.last() {
            Some(&last) if self.layouts[last as usize] == layout => last,
            _ => self.layouts.insert_full(layout).0 as u32,
        };
        self.layout_of.push(layout_index);
        self.paths.push_str(path);
        self.path_ends.push(self.paths.len());
        self.sizes.push(size);
        self.block_ends.push(self.replicas.len() as u32);
        Ok(())
    }

    /// Lists the next block of the last file. A file lists all its blocks or none, each `block_size` long but the
    /// last, and one that lists several needs its `block_size`. No replicas means that they are unknown.
    pub fn push_block(&mut self, replicas: impl IntoIterator<Item = NodeId>) -> Result<()> {
        if self.replicas.len() == Self::MAX_BLOCKS
            || self.replicas.items().len() > Self::MAX_REPLICAS
        {
            let blocks = grouped(Self::MAX_BLOCKS as u64);
            return Err(past_the_limit(&format!("{blocks} blocks")));
        }
        self.replicas.push_row(replicas);
        *self
            .block_ends
            .last_mut()
            .expect("a block follows its file") += 1;
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    #[inline]
    pub fn path(&self, file: usize) -> &str {
        &self.paths[self.path_span(file)]
    }

    #[inline]
    fn path_span(&self, file: usize) -> std::ops::Range<usize> {
        let start = if file == 0 {
            0
        } else {
            self.path_ends[file - 1]
        };
        start..self.path_ends[file]
    }

    pub fn size(&self, file: usize) -> u64 {
        self.sizes[file]
    }

    pub fn layout(&self, file: usize) -> Layout {
        self.layouts[self.layout_of[file] as usize]
    }

    /// The replicas of each block that is listed for `file`.
    pub fn blocks(&self, file: usize) -> impl ExactSizeIterator<Item = &[NodeId]> {
        let first = if file == 0 {
            0
        } else {
            self.block_ends[file - 1]
        };
        (first..self.block_ends[file]).map(|block| self.replicas.row(block as usize))
    }

    /// The replicas of every listed block, file after file.
    pub fn replicas(&self) -> &Ragged<NodeId> {
        &self.replicas
    }

    /// Whether any block's hosts are listed.
    pub fn is_located(&self) -> bool {
        !self.replicas.items().is_empty()
    }
}
