//! Files, their blocks and their replicas, generated or given.

mod growth;
mod inventory;
mod pattern;
mod placement;
mod population;
mod selection;
mod traits;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) use inventory::{Inventory, Layout};
pub(crate) use pattern::{Patterns, Unmatched, unmatched};
pub(crate) use placement::Placement;
pub(crate) use population::{Group, Sizes, generate};
pub(crate) use selection::{parent_of, select};
pub(crate) use traits::{Codec, Traits, Writer};

use crate::cluster::Storage;
use crate::conf::{Conf, Prop};
use crate::units::{Bytes, grouped};
use crate::{Error, Result};

/// A file's position in the job's input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(crate) u32);

impl FileId {
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// All that a file has in common with others like it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Kind {
    pub block_size: u64,
    /// The length of each stretch that has its own replicas: a block, or on some storage the whole file.
    pub extent: u64,
    pub replication: u16,
    pub codec: Option<Codec>,
    pub traits: Traits,
    /// Uncompressed bytes for each stored one.
    pub compression: f64,
}

impl Kind {
    pub fn is_splittable(&self) -> bool {
        self.traits
            .splittable
            .unwrap_or(self.codec.is_none_or(Codec::is_splittable))
    }
}

/// What a task reads and processes for one chunk.
pub(crate) struct ReadCost {
    /// The part of the file that is really read.
    pub stored: Range<u64>,
    /// The bytes that those come to, which is what a job's `rate` counts.
    pub decoded: f64,
}

/// A job's input, with every default filled in.
#[derive(Debug)]
pub(crate) struct Dataset {
    inventory: Arc<Inventory>,
    kinds: Vec<Kind>,
    kind_of: Vec<u32>,
    /// Where each file's blocks start among all blocks, and then their count.
    first_block: Vec<u32>,
    uncompressed: f64,
    /// Counted on first use, which a plain question about splits never makes.
    directories: OnceLock<usize>,
    pub storage: Storage,
}

impl Dataset {
    /// `groups` are those that generated `listed`, if any did. Of the `traits` that match a file, later ones win.
    pub fn new(
        listed: &Arc<Inventory>,
        groups: &[Group],
        traits: &[Traits],
        growth: f64,
        conf: &Conf,
        storage: Storage,
    ) -> Result<Self> {
        let (inventory, originals) = if growth == 1.0 {
            (listed.clone(), Vec::new())
        } else {
            let grown = growth::grown(listed, growth)?;
            (Arc::new(grown.inventory), grown.originals)
        };
        let default_block = conf.required(storage.block_size())?;
        let default_replication = conf.required(Prop::Replication)?.min(512) as u16;
        let knows_lzo = conf.text(Prop::Codecs).contains("Lzop");
        let matchers = Patterns::new(
            traits
                .iter()
                .map(|traits| traits.pattern.as_deref().unwrap_or("**")),
        )?;
        let mut group_ends = Vec::new();
        for group in groups {
            group_ends.push(group_ends.last().unwrap_or(&0) + group.count);
        }

        let mut keys = indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::default();
        let (mut kinds, mut kind_of) = (Vec::<Kind>::new(), Vec::with_capacity(inventory.len()));
        let (mut blocks, mut first_block) = (0u64, Vec::with_capacity(inventory.len() + 1));
        let mut uncompressed = 0.0;
        for file in 0..inventory.len() {
            let (path, size, mut layout) = (
                inventory.path(file),
                inventory.size(file),
                inventory.layout(file),
            );
            if layout.block_size.is_none()
                && inventory.blocks(file).len() == 1
                && size > default_block
            {
                layout.block_size = Some(size.next_power_of_two());
            }
            let matched = matchers
                .matches(path)
                .into_iter()
                .fold(0u64, |bits, index| bits | 1 << index);
            let original = originals
                .get(file)
                .map_or(file, |&original| original as usize);
            let group = group_ends.partition_point(|&end| end <= original);
            let codec = Codec::of(path, knows_lzo);
            let key = (layout, codec, group, matched);
            let same_as_last = kind_of
                .last()
                .map(|&kind| kind as usize)
                .filter(|&kind| keys[kind] == key);
            let kind = same_as_last.unwrap_or_else(|| keys.insert_full(key).0);
            if kind == kinds.len() {
                let own = groups.get(group).map(Group::traits).unwrap_or_default();
                let matching = traits
                    .iter()
                    .enumerate()
                    .filter(|(index, _)| matched >> index & 1 == 1);
                let traits = matching.fold(own, |earlier, (_, later)| later.over(earlier));
                let block_size = layout.block_size.unwrap_or(default_block).max(1);
                kinds.push(Kind {
                    block_size,
                    extent: if storage.locates_each_block() || inventory.is_located() {
                        block_size
                    } else {
                        u64::MAX
                    },
                    replication: layout.replication.unwrap_or(default_replication).max(1),
                    codec,
                    compression: traits
                        .compression
                        .unwrap_or(codec.map_or(1.0, Codec::typical_ratio)),
                    traits,
                });
            }
            uncompressed += size as f64 * kinds[kind].compression;
            kind_of.push(kind as u32);
            first_block.push(blocks as u32);
            blocks += size.div_ceil(kinds[kind].extent);
        }
        if blocks > Inventory::MAX_BLOCKS as u64 {
            let limit = grouped(Inventory::MAX_BLOCKS as u64);
            return Err(Error::refused(format!(
                "the input has {} blocks, past the limit of {limit}",
                grouped(blocks)
            ))
            .remedy("use less input or a larger block size"));
        }
        first_block.push(blocks as u32);
        Ok(Self {
            inventory,
            kinds,
            kind_of,
            first_block,
            uncompressed,
            directories: OnceLock::new(),
            storage,
        })
    }

    pub fn inventory(&self) -> &Arc<Inventory> {
        &self.inventory
    }

    pub fn len(&self) -> usize {
        self.kind_of.len()
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = FileId> + Clone + use<> {
        (0..self.len() as u32).map(FileId)
    }

    pub fn path(&self, file: FileId) -> &str {
        self.inventory.path(file.index())
    }

    pub fn size(&self, file: FileId) -> u64 {
        self.inventory.size(file.index())
    }

    #[inline]
    pub fn kind(&self, file: FileId) -> &Kind {
        &self.kinds[if self.kinds.len() == 1 {
            0
        } else {
            self.kind_of[file.index()] as usize
        }]
    }

    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    pub fn total(&self) -> Bytes {
        Bytes(self.inventory.total_bytes())
    }

    /// The bytes that tasks process.
    pub fn uncompressed(&self) -> f64 {
        self.uncompressed
    }

    /// The smallest and the largest block size.
    pub fn block_sizes(&self) -> (u64, u64) {
        let sizes = || self.kinds.iter().map(|kind| kind.block_size);
        (sizes().min().unwrap_or(1), sizes().max().unwrap_or(1))
    }

    pub fn block_count(&self) -> usize {
        self.first_block[self.len()] as usize
    }

    /// The numbers of a file's blocks among all blocks.
    pub fn blocks(&self, file: FileId) -> Range<usize> {
        self.first_block[file.index()] as usize..self.first_block[file.index() + 1] as usize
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
        let (mut at, mut block_end) = (bytes.start, skipped * extent);
        (self.blocks(file).start + skipped as usize..).map_while(move |block| {
            block_end = block_end.saturating_add(extent);
            let from = std::mem::replace(&mut at, block_end);
            (from < bytes.end).then(|| (block, block_end.min(bytes.end) - from))
        })
    }

    /// What a task really reads for `bytes` of `file`: with row groups, those whose middle lies there.
    #[inline]
    pub fn read_for(&self, file: FileId, bytes: Range<u64>) -> Range<u64> {
        let Some(Bytes(group @ 1..)) = self.kind(file).traits.row_group else {
            return bytes;
        };
        let size = self.size(file);
        let next_group = |offset: u64| {
            let start = offset / group * group;
            let end = (start + group).min(size);
            if offset <= start.midpoint(end) && offset < size {
                start
            } else {
                end
            }
        };
        next_group(bytes.start)..next_group(bytes.end)
    }

    /// What a task reads and processes for `bytes` of `file`.
    #[inline]
    pub fn cost_of(&self, file: FileId, bytes: Range<u64>) -> ReadCost {
        let stored = self.read_for(file, bytes);
        ReadCost {
            decoded: (stored.end - stored.start) as f64 * self.kind(file).compression,
            stored,
        }
    }

    /// How many directories hold the files.
    pub fn directory_count(&self) -> usize {
        *self.directories.get_or_init(|| {
            let mut last = None;
            let parents = self.files().map(|file| parent_of(self.path(file)));
            parents
                .filter(|&parent| last.replace(parent) != Some(parent))
                .collect::<rustc_hash::FxHashSet<_>>()
                .len()
        })
    }
}
