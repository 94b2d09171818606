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

impl Inventory {
    pub const MAX_FILES: usize = 50_000_000;
    pub const MAX_BLOCKS: usize = 100_000_000;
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
            let (files, bytes) = (grouped(Self::MAX_FILES as u64), Bytes(Self::MAX_BYTES));
            return Err(Error::input(format!(
                "the input is past the limit of {files} files or {bytes}"
            ))
            .remedy("give only the part that one job reads"));
        }
        let last = self
            .layout_of
            .last()
            .copied()
            .filter(|&last| self.layouts[last as usize] == layout);
        self.layout_of
            .push(last.unwrap_or_else(|| self.layouts.insert_full(layout).0 as u32));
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
            || self.replicas.items().len() > 10 * Self::MAX_BLOCKS
        {
            return Err(Error::input(format!(
                "the input is past the limit of {} blocks",
                grouped(Self::MAX_BLOCKS as u64)
            ))
            .remedy("give only the part that one job reads"));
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

    pub fn total_bytes(&self) -> u64 {
        self.total
    }

    #[inline]
    pub fn path(&self, file: usize) -> &str {
        &self.paths[self.path_span(file)]
    }

    #[inline]
    fn path_span(&self, file: usize) -> std::ops::Range<usize> {
        file.checked_sub(1)
            .map_or(0, |before| self.path_ends[before])..self.path_ends[file]
    }

    pub fn size(&self, file: usize) -> u64 {
        self.sizes[file]
    }

    pub fn layout(&self, file: usize) -> Layout {
        self.layouts[self.layout_of[file] as usize]
    }

    /// The replicas of each block that is listed for `file`.
    pub fn blocks(&self, file: usize) -> impl ExactSizeIterator<Item = &[NodeId]> {
        let first = file
            .checked_sub(1)
            .map_or(0, |before| self.block_ends[before]);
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

    /// Only these files, in this order. Paths are most of the memory, so they move in place unless the order changes.
    pub fn into_picked(mut self, files: &[u32]) -> Result<Self> {
        let indices = files.iter().map(|&file| file as usize);
        if !files.is_sorted() {
            return self.picked(indices);
        }
        let (mut paths, mut ends) = (
            std::mem::take(&mut self.paths).into_bytes(),
            Vec::with_capacity(files.len()),
        );
        for file in indices.clone() {
            let (span, start) = (self.path_span(file), ends.last().copied().unwrap_or(0));
            ends.push(start + span.len());
            paths.copy_within(span, start);
        }
        paths.truncate(ends.last().copied().unwrap_or(0));
        self.path_ends.fill(0);
        let paths = String::from_utf8(paths).expect("whole paths were moved");
        Ok(Self {
            paths,
            path_ends: ends,
            ..self.picked(indices)?
        })
    }

    /// A new inventory of these files, in this order.
    pub fn picked(&self, files: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut picked = Self {
            topology: self.topology.clone(),
            storage: self.storage,
            ..Self::default()
        };
        for file in files {
            picked.push(self.path(file), self.size(file), self.layout(file))?;
            self.blocks(file)
                .try_for_each(|replicas| picked.push_block(replicas.iter().copied()))?;
        }
        Ok(picked)
    }
}
