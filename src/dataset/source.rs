//! All that is known of a job's files before its format has a say, and the dataset that a format makes of it.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::encoding::Suffixes;
use super::input_paths::{self, Found};
use super::selection::{INDEX_SUFFIX, refusal, select};
use super::{
    Codec, Dataset, Encoding, FileRules, Group, Inventory, Kind, Layout, Partitioning, Patterns,
    Selection, Splittable, StorageDefaults, Subdirectories, Traits, generate,
};
use crate::random::Seed;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct FileSource {
    pub inventory: Arc<Inventory>,
    /// The groups that generated the inventory, if any did.
    pub groups: Vec<Group>,
    /// The job's input paths, as it was given them.
    pub input_paths: Vec<String>,
    /// The local files and directories that the inventory was made from.
    pub local_roots: Vec<String>,
    /// Of those that match a file, the later win.
    pub traits: Vec<Traits>,
}

/// What decides a file's [`Kind`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct KindKey {
    layout: Layout,
    assumed_block_size: u64,
    suffixes: Suffixes,
    has_index: bool,
    group: usize,
    /// A bit for each of the traits whose pattern matches.
    matched: u64,
}

impl FileSource {
    pub fn generated(groups: Vec<Group>, traits: Vec<Traits>, seed: Seed) -> Result<Self> {
        let inventory = Arc::new(generate(&groups, seed)?);
        Ok(Self {
            inventory,
            groups,
            input_paths: Vec::new(),
            local_roots: Vec::new(),
            traits,
        })
    }

    /// Whether the sizes of the files are random, so that each run has its own.
    pub fn is_drawn(&self) -> bool {
        self.groups.iter().any(Group::is_drawn)
    }

    pub fn drawn_again(&self, seed: Seed) -> Result<Self> {
        Self::generated(self.groups.clone(), self.traits.clone(), seed)
    }

    /// The positions in the inventory of the files at or below the input paths, whether or not a format reads them.
    pub fn below_input_paths(&self) -> Result<Vec<usize>> {
        if self.input_paths.is_empty() {
            return Ok((0..self.inventory.len()).collect());
        }
        let mut files: Vec<_> = self
            .found()?
            .iter()
            .map(|found| found.file as usize)
            .collect();
        files.sort_unstable();
        files.dedup();
        Ok(files)
    }

    /// The files as a format with these `rules` reads them.
    pub fn read_by(&self, rules: &FileRules, defaults: &StorageDefaults) -> Result<Dataset> {
        self.check_hidden_inputs(rules)?;
        let (found, selection) = if self.groups.is_empty() {
            select(
                &self.inventory,
                self.found()?,
                !self.input_paths.is_empty(),
                rules,
            )?
        } else {
            self.select_generated(rules)?
        };
        if found.is_empty() {
            return Err(self.nothing_read(&selection));
        }

        let patterns = Patterns::new(
            self.traits
                .iter()
                .map(|traits| traits.pattern.as_deref().unwrap_or("**")),
        )?;
        let indexed = self.indexed_files(rules);
        let group_ends = self.group_ends();
        let mut keys = IndexSet::<KindKey, FxBuildHasher>::default();
        let mut kind = 0;
        let mut files = Vec::with_capacity(found.len());
        for found in found {
            let entry = found.file as usize;
            let path = self.inventory.path(entry);
            let key = KindKey {
                layout: self.inventory.layout(entry),
                assumed_block_size: self.assumed_block_size(entry, defaults),
                suffixes: Suffixes::of(path, rules.codecs),
                has_index: !indexed.is_empty() && indexed.contains(path),
                group: group_ends.partition_point(|&end| end <= entry),
                matched: patterns
                    .matches(path)
                    .into_iter()
                    .fold(0, |bits, index| bits | 1 << index),
            };
            // Most files are of the same kind as the one before, which spares a look-up.
            if keys.get_index(kind) != Some(&key) {
                kind = keys.insert_full(key).0;
            }
            files.push(super::File::listed(found, kind, self.inventory.size(entry)));
        }
        let kinds = keys
            .iter()
            .map(|key| self.kind(key, rules, defaults))
            .collect();
        Dataset::new(
            self.inventory.clone(),
            files,
            kinds,
            defaults.storage,
            selection,
        )
    }

    /// To Hadoop, an input path with a hidden name does not exist.
    fn check_hidden_inputs(&self, rules: &FileRules) -> Result<()> {
        for input in self
            .input_paths
            .iter()
            .filter(|input| !input_paths::is_pattern(input))
        {
            let directory = input.trim_end_matches('/');
            let name = directory.rsplit('/').next().unwrap_or(directory);
            if rules.hides(name) && !rules.reads_hidden_inputs {
                return Err(Error::refused(format!(
                    "the job would not find `{input}`: it skips names that start with _ or ."
                ))
                .remedy(format!(
                    "rename it or, if it is a directory, give the job `{directory}/*`"
                )));
            }
        }
        Ok(())
    }

    fn found(&self) -> Result<Vec<Found>> {
        if !self.input_paths.is_empty() {
            input_paths::below(&self.inventory, &self.input_paths)
        } else if !self.local_roots.is_empty() {
            Ok(input_paths::below_local_roots(
                &self.inventory,
                &self.local_roots,
            ))
        } else {
            Ok(input_paths::whole_listing(&self.inventory))
        }
    }

    /// Each group's directory is an input path, and its partitions are the only subdirectories.
    fn select_generated(&self, rules: &FileRules) -> Result<(Vec<Found>, Selection)> {
        let mut found = Vec::with_capacity(self.inventory.len());
        for (group, end) in self.groups.iter().zip(self.group_ends()) {
            let root = group.directory().len() as u32;
            found.extend((found.len()..end).map(|file| Found {
                file: file as u32,
                root,
            }));
        }
        let partitioned = self
            .groups
            .iter()
            .zip(self.group_ends())
            .find(|(group, _)| group.is_partitioned());
        let needs_recursion = rules.partitioning == Partitioning::Ignored
            && rules.subdirectories != Subdirectories::Read;
        if let (Some((_, end)), true, Some(false)) = (partitioned, needs_recursion, rules.recursion)
        {
            return Err(refusal(self.inventory.path(end - 1), rules));
        }
        let descends = partitioned.is_some();
        let implies_recursion = descends && needs_recursion && rules.recursion.is_none();
        Ok((
            found,
            Selection {
                descends,
                implies_recursion,
                ..Selection::default()
            },
        ))
    }

    fn group_ends(&self) -> Vec<usize> {
        let mut ends = Vec::new();
        for group in &self.groups {
            ends.push(ends.last().unwrap_or(&0) + group.count);
        }
        ends
    }

    fn indexed_files(&self, rules: &FileRules) -> FxHashSet<&str> {
        if rules.splittable != Splittable::ByIndex {
            return FxHashSet::default();
        }
        let indexes = (0..self.inventory.len()).filter(|&file| self.inventory.size(file) > 0);
        indexes
            .filter_map(|file| self.inventory.path(file).strip_suffix(INDEX_SUFFIX))
            .collect()
    }

    /// A file that is listed with one block has a block size that holds it.
    fn assumed_block_size(&self, entry: usize, defaults: &StorageDefaults) -> u64 {
        let usual = defaults.block_size(self.inventory.path(entry));
        let size = self.inventory.size(entry);
        if size > usual && self.inventory.blocks(entry).len() == 1 {
            size.next_power_of_two()
        } else {
            usual
        }
    }

    fn kind(&self, key: &KindKey, rules: &FileRules, defaults: &StorageDefaults) -> Kind {
        let own = self
            .groups
            .get(key.group)
            .map(Group::traits)
            .unwrap_or_default();
        let matching = self
            .traits
            .iter()
            .enumerate()
            .filter(|(index, _)| key.matched >> index & 1 == 1);
        let traits = matching.fold(own, |earlier, (_, later)| later.over(earlier));

        let stored_as = traits.stored_as.as_deref().and_then(Encoding::named);
        let encoding = stored_as
            .or(rules.encoding)
            .or(key.suffixes.encoding)
            .unwrap_or_default();
        let codec = key.suffixes.codec;
        let by_suffix = codec.is_none_or(Codec::is_splittable);
        let is_splittable = match rules.splittable {
            _ if rules.reads_whole == Some(encoding) => false,
            Splittable::ByEncoding => by_suffix || encoding.is_container(),
            Splittable::BySuffix => by_suffix,
            Splittable::ByIndex => by_suffix || key.has_index,
            Splittable::Never => false,
        };
        let block_size = key
            .layout
            .block_size
            .unwrap_or(key.assumed_block_size)
            .max(1);
        let locates_blocks = defaults.storage.locates_each_block() || self.inventory.is_located();
        Kind {
            block_size,
            knows_block_size: key.layout.block_size.is_some(),
            extent: if locates_blocks { block_size } else { u64::MAX },
            replication: key
                .layout
                .replication
                .unwrap_or(defaults.replication)
                .max(1),
            encoding,
            codec,
            unknown_codec: key
                .suffixes
                .unknown_codec
                .filter(|_| !encoding.is_container()),
            is_splittable: traits.splittable.unwrap_or(is_splittable),
            compression: traits
                .compression
                .unwrap_or(codec.map_or(1.0, Codec::typical_ratio)),
            traits,
        }
    }

    fn nothing_read(&self, selection: &Selection) -> Error {
        let (why, remedy) = if selection.skipped > 0 {
            (
                "its files are all in subdirectories, and it does not descend",
                "turn recursion on",
            )
        } else if selection.other_suffix > 0 {
            (
                "its class reads no file with these suffixes",
                "check the format",
            )
        } else if selection.hidden > 0 {
            (
                "it skips files and directories whose names start with _ or .",
                "rename them, or give the job the files in a hidden directory as DIRECTORY/*",
            )
        } else {
            ("the listing has no files", "list the files recursively")
        };
        Error::refused(format!("the job would have no input: {why}")).remedy(remedy)
    }
}
