//! Files, their blocks and their replicas, generated or given.
//!
//! An [`Inventory`] is all that was listed. A [`FileSource`] adds the job's input paths, and from that a format's
//! [`FileRules`] make the [`Dataset`]: the files that the job reads, with every default filled in.

mod block_size;
mod encoding;
mod growth;
mod input_paths;
mod inventory;
mod kind;
mod pattern;
mod placement;
mod population;
mod rules;
mod selection;
mod source;
mod traits;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) use block_size::StorageDefaults;
pub(crate) use encoding::{Codec, Encoding, KnownCodecs, main_encoding};
pub(crate) use input_paths::parent_of;
pub(crate) use inventory::{Inventory, Layout};
pub(crate) use kind::{Kind, ReadCost};
pub(crate) use pattern::{Patterns, Unmatched, unmatched};
pub(crate) use placement::Placement;
pub(crate) use population::{Group, Sizes, generate};
pub(crate) use rules::{FileRules, Partitioning, Splittable, Subdirectories};
pub(crate) use selection::Selection;
pub(crate) use source::FileSource;
pub(crate) use traits::{Traits, Writer};

use crate::cluster::{NodeId, Storage};
use crate::units::{Bytes, grouped};
use crate::{Error, Result};

/// A file's position in the job's input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct FileId(pub(crate) u32);

/// One file of a dataset. Its path and replicas stay in the inventory, which every variation shares.
#[derive(Clone, Copy, Debug)]
struct File {
    size: u64,
    /// Its position in the inventory.
    entry: u32,
    kind: u32,
    /// Where its blocks start among all blocks.
    first_block: u32,
    /// The length of its input path.
    root: u16,
    /// Whether growth added it, so that the listed replicas are not its own.
    is_copy: bool,
}

impl File {
    fn listed(found: input_paths::Found, kind: usize, size: u64) -> Self {
        let root = u16::try_from(found.root).unwrap_or(0);
        Self {
            size,
            entry: found.file,
            kind: kind as u32,
            first_block: 0,
            root,
            is_copy: false,
        }
    }
}

/// The files that a job reads, in the order in which it lists them.
#[derive(Debug)]
pub(crate) struct Dataset {
    inventory: Arc<Inventory>,
    files: Vec<File>,
    kinds: Vec<Kind>,
    block_count: usize,
    total: Bytes,
    decoded: f64,
    /// Counted on first use, which a plain question about splits never makes.
    directories: OnceLock<usize>,
    pub storage: Storage,
    pub selection: Selection,
}

impl Dataset {
    fn new(
        inventory: Arc<Inventory>,
        mut files: Vec<File>,
        kinds: Vec<Kind>,
        storage: Storage,
        selection: Selection,
    ) -> Result<Self> {
        let mut blocks = 0u64;
        let mut total = 0u64;
        let mut decoded = 0.0;
        for file in &mut files {
            let kind = &kinds[file.kind as usize];
            file.first_block = blocks as u32;
            blocks = blocks.saturating_add(file.size.div_ceil(kind.extent));
            total = total.saturating_add(file.size);
            decoded += file.size as f64 * kind.compression;
        }
        if blocks > Inventory::MAX_BLOCKS as u64 {
            let limit = grouped(Inventory::MAX_BLOCKS as u64);
            return Err(Error::refused(format!(
                "the input has {} blocks, past the limit of {limit}",
                grouped(blocks)
            ))
            .remedy("use less input or a larger block size"));
        }
        if total > Inventory::MAX_BYTES {
            return Err(Error::refused(format!(
                "the input is past the limit of {}",
                Bytes(Inventory::MAX_BYTES)
            ))
            .remedy("use less input"));
        }
        Ok(Self {
            inventory,
            files,
            kinds,
            block_count: blocks as usize,
            total: Bytes(total),
            decoded,
            directories: OnceLock::new(),
            storage,
            selection,
        })
    }

    /// `factor` times as many files and bytes.
    pub fn grown(&self, factor: f64) -> Result<Self> {
        let files = growth::grown(&self.files, factor)?;
        let grown = Self::new(
            self.inventory.clone(),
            files,
            self.kinds.clone(),
            self.storage,
            self.selection.clone(),
        )?;
        Ok(Self {
            directories: self.directory_count().into(),
            ..grown
        })
    }

    #[inline]
    fn file(&self, file: FileId) -> &File {
        &self.files[file.0 as usize]
    }

    pub fn len(&self) -> usize {
        self.files.len()
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = FileId> + Clone + use<> {
        (0..self.len() as u32).map(FileId)
    }

    pub fn path(&self, file: FileId) -> &str {
        self.inventory.path(self.file(file).entry as usize)
    }

    /// The input path that a file was found through.
    pub fn input_path(&self, file: FileId) -> &str {
        &self.path(file)[..self.file(file).root.into()]
    }

    #[inline]
    pub fn size(&self, file: FileId) -> u64 {
        self.file(file).size
    }

    #[inline]
    pub fn kind(&self, file: FileId) -> &Kind {
        &self.kinds[self.file(file).kind as usize]
    }

    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// The stored bytes.
    pub fn total(&self) -> Bytes {
        self.total
    }

    /// The bytes that tasks process.
    pub fn decoded(&self) -> f64 {
        self.decoded
    }

    /// Decoded bytes for each stored one, over all the files.
    pub fn compression(&self) -> f64 {
        if self.total.0 == 0 {
            1.0
        } else {
            self.decoded / self.total.0 as f64
        }
    }

    /// What a task reads and processes for `bytes` of `file`. This is the only place that works it out.
    #[inline]
    pub fn cost_of(&self, file: FileId, bytes: Range<u64>) -> ReadCost {
        self.kind(file).cost_of(bytes, self.size(file))
    }

    /// The kind that holds the most bytes.
    pub fn main_kind(&self) -> &Kind {
        let mut bytes = vec![0; self.kinds.len()];
        for file in &self.files {
            bytes[file.kind as usize] += file.size;
        }
        let most = (0..bytes.len()).rev().max_by_key(|&kind| bytes[kind]);
        &self.kinds[most.unwrap_or(0)]
    }

    pub fn smallest_block(&self) -> u64 {
        self.kinds
            .iter()
            .map(|kind| kind.block_size)
            .min()
            .unwrap_or(1)
    }

    pub fn largest_block(&self) -> u64 {
        self.kinds
            .iter()
            .map(|kind| kind.block_size)
            .max()
            .unwrap_or(1)
    }

    pub fn largest_row_group(&self) -> Option<Bytes> {
        self.kinds
            .iter()
            .filter_map(|kind| kind.traits.row_group)
            .max()
            .filter(|group| group.0 > 0)
    }

    pub fn block_count(&self) -> usize {
        self.block_count
    }

    /// The numbers of a file's blocks among all blocks.
    pub fn blocks(&self, file: FileId) -> Range<usize> {
        let next = self.files.get(file.0 as usize + 1);
        self.file(file).first_block as usize
            ..next.map_or(self.block_count, |next| next.first_block as usize)
    }

    /// The replicas that the listing gives for each of a file's blocks, if it gives any.
    pub fn listed_replicas(&self, file: FileId) -> impl Iterator<Item = &[NodeId]> {
        let file = self.file(file);
        self.inventory
            .blocks(file.entry as usize)
            .take(if file.is_copy { 0 } else { usize::MAX })
    }

    /// How many blocks have their replicas listed.
    pub fn located_blocks(&self) -> usize {
        self.files()
            .flat_map(|file| self.listed_replicas(file))
            .filter(|replicas| !replicas.is_empty())
            .count()
    }

    /// Whether these are all the listed files in their order, and every block of theirs is located.
    fn is_whole_and_located(&self) -> bool {
        let listed = self.inventory.replicas();
        let is_in_place =
            |(index, file): (usize, &File)| file.entry as usize == index && !file.is_copy;
        listed.len() == self.block_count
            && self.len() == self.inventory.len()
            && self.files.iter().enumerate().all(is_in_place)
            && listed.rows().all(|replicas| !replicas.is_empty())
    }

    /// Each block that `bytes` of `file` touch, with how many of them it holds.
    #[inline]
    pub fn blocks_within(
        &self,
        file: FileId,
        bytes: Range<u64>,
    ) -> impl Iterator<Item = (usize, u64)> + use<> {
        let extent = self.kind(file).extent;
        // Most ranges start in a file's first block, which spares a division.
        let skipped = if bytes.start < extent {
            0
        } else {
            bytes.start / extent
        };
        let mut at = bytes.start;
        let mut block_end = skipped * extent;
        (self.file(file).first_block as usize + skipped as usize..).map_while(move |block| {
            block_end = block_end.saturating_add(extent);
            let from = std::mem::replace(&mut at, block_end);
            (from < bytes.end).then(|| (block, block_end.min(bytes.end) - from))
        })
    }

    /// How many directories hold the files.
    pub fn directory_count(&self) -> usize {
        *self.directories.get_or_init(|| {
            let mut directories = rustc_hash::FxHashSet::default();
            let mut last = None;
            for directory in self.files().map(|file| parent_of(self.path(file))) {
                if last != Some(directory) {
                    last = Some(directory);
                    directories.insert(directory);
                }
            }
            directories.len()
        })
    }
}
