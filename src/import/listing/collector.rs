//! Gathers the files of any form of listing, and makes the checks and notes that all forms share.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::replicas::Replicas;
use super::size::Size;
use super::unlisted::Unlisted;
use super::{LIST_FILES, Listing};
use crate::cluster::{Storage, Topology};
use crate::dataset::{Inventory, Layout};
use crate::import::console::{Tally, quoted};
use crate::import::source::Source;
use crate::uri::without_secrets;
use crate::{Error, Result};

pub(super) struct Collector {
    /// The name of the form, for messages.
    pub form: &'static str,
    pub inventory: Inventory,
    pub replicas: Replicas,
    pub notes: Vec<String>,
    pub unlisted: Unlisted,
    /// The command that would show every file.
    pub full_listing: &'static str,
    rounded: bool,
    markers: Tally,
}

impl Collector {
    pub fn new(form: &'static str, cluster: Option<&Topology>) -> Self {
        Self {
            form,
            inventory: Inventory::default(),
            replicas: Replicas::new(cluster),
            notes: Vec::new(),
            unlisted: Unlisted::default(),
            full_listing: LIST_FILES,
            rounded: false,
            markers: Tally::default(),
        }
    }

    /// Adds a file, unless it only marks a directory. Says whether it did.
    pub fn file(&mut self, path: &str, size: Size, layout: Layout) -> Result<bool> {
        let path = &*without_secrets(path);
        if size.bytes == 0 && (path.ends_with('/') || path.ends_with("_$folder$")) {
            self.markers.add(path);
            return Ok(false);
        }
        self.rounded |= size.rounded;
        self.inventory.push(path, size.bytes, layout)?;
        Ok(true)
    }

    /// Puts `prefix` before every path so far, for a form that shows only later where its first files are.
    pub fn prefix_paths(&mut self, prefix: &str) -> Result<()> {
        let bare = std::mem::take(&mut self.inventory);
        self.inventory.storage = bare.storage;
        for file in 0..bare.len() {
            let path = format!("{prefix}{}", bare.path(file));
            self.inventory
                .push(&without_secrets(&path), bare.size(file), bare.layout(file))?;
            bare.blocks(file)
                .try_for_each(|nodes| self.inventory.push_block(nodes.iter().copied()))?;
        }
        Ok(())
    }

    /// The storage that the first path names.
    fn named_storage(&self) -> Option<Storage> {
        (self.inventory.len() > 0).then(|| Storage::of_path(self.inventory.path(0)))?
    }

    /// Puts files on HDFS in the NameNode's order, which a job sees and most tools do not keep.
    pub fn sort_as_hdfs(&mut self) -> Result<()> {
        let files = &self.inventory;
        let order = |&one: &u32, &other: &u32| {
            hdfs_order(files.path(one as usize), files.path(other as usize))
        };
        let all = 0..files.len() as u32;
        let on_hdfs = self
            .named_storage()
            .is_none_or(|storage| storage == Storage::Hdfs);
        if on_hdfs
            && !all
                .clone()
                .is_sorted_by(|one, other| order(one, other).is_le())
        {
            let mut sorted: Vec<u32> = all.collect();
            sorted.sort_by(order);
            self.inventory = files.picked(sorted.into_iter().map(|file| file as usize))?;
        }
        Ok(())
    }

    /// For a form with no closing line, a missing line break is the only sign of a cut.
    pub fn note_open_end(&mut self, source: &Source) {
        if source.ended_mid_line() {
            self.notes.push(
                "the last line has no line break: check that the listing is not cut short".into(),
            );
        }
    }

    pub fn finish(mut self) -> Result<Listing> {
        self.unlisted
            .check()
            .map_err(|error| error.remedy(self.full_listing))?;
        if self.inventory.len() == 0 {
            return Err(Error::input("the listing has no files").remedy(self.full_listing));
        }
        if let Some(path) = duplicate(&self.inventory) {
            return Err(Error::input(format!("{} is listed twice", quoted(path)))
                .remedy("list each file once, and by its full path"));
        }
        let storage = self.named_storage();
        let mut garbled = Tally::default();
        let mut elsewhere = Tally::default();
        for path in paths(&self.inventory) {
            if !path.is_ascii() && path.contains(char::REPLACEMENT_CHARACTER) {
                garbled.add(path);
            }
            if !path.starts_with('/') && Storage::of_path(path) != storage {
                elsewhere.add(path);
            }
        }
        let notes = [
            self.rounded.then(|| {
                "sizes are rounded, so splits are approximate; list in bytes for exact ones".into()
            }),
            self.markers.note("directory markers are skipped"),
            garbled.note("some letters are lost, since the listing is not in UTF-8"),
            elsewhere.note("files on another kind of storage are treated as the first file is"),
        ];
        self.notes.extend(notes.into_iter().flatten());
        self.inventory.storage = storage.or(self.inventory.storage);
        self.inventory.topology = self.replicas.finish(&mut self.notes)?;
        Ok(Listing {
            inventory: self.inventory,
            form: self.form,
            notes: self.notes,
        })
    }
}

/// Depth first, and by name within a directory. Java's bytes are signed, so `é` comes before `a`.
pub(super) fn hdfs_order(one: &str, other: &str) -> Ordering {
    let rank = |byte: u8| (byte != b'/', byte as i8);
    match one
        .bytes()
        .zip(other.bytes())
        .find(|(one, other)| one != other)
    {
        Some((one, other)) => rank(one).cmp(&rank(other)),
        None => one.len().cmp(&other.len()),
    }
}

fn paths(files: &Inventory) -> impl Iterator<Item = &str> {
    (0..files.len()).map(|file| files.path(file))
}

/// Sorted hashes find the few suspects in far less memory than a set of all paths.
fn duplicate(files: &Inventory) -> Option<&str> {
    let mut hashes: Vec<u64> = paths(files)
        .map(|path| FxBuildHasher.hash_one(path))
        .collect();
    hashes.sort_unstable();
    let shared: FxHashSet<u64> = hashes
        .windows(2)
        .filter(|pair| pair[0] == pair[1])
        .map(|pair| pair[0])
        .collect();
    let mut seen = FxHashSet::default();
    paths(files).find(|&path| {
        !shared.is_empty() && shared.contains(&FxBuildHasher.hash_one(path)) && !seen.insert(path)
    })
}
