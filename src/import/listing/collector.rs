//! Gathers the files of any form of listing, and makes the checks and notes that all forms share.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::replicas::Replicas;
use super::size::Size;
use super::unlisted::Unlisted;
use crate::cluster::{Storage, Topology};
use crate::dataset::{Inventory, Layout};
use crate::import::console::{Tally, quoted};
use crate::import::source::Source;
use crate::uri::without_secrets;
use crate::{Error, Result};

pub(super) const LIST_FILES: &str = "list every file with its size: `hdfs dfs -ls -R DIR`";

/// Every file that a listing names, hidden ones included.
#[derive(Debug)]
pub(crate) struct Listing {
    pub inventory: Inventory,
    pub form: &'static str,
    /// What was skipped and why, and what is approximate.
    pub notes: Vec<String>,
}

/// One form of listing: how to recognise it by a line, and how to read it.
pub(super) struct Form {
    pub name: &'static str,
    pub recognises: fn(&str) -> bool,
    pub read: fn(&mut Source, &mut Collector) -> Result<()>,
}

/// A listing while it is being read.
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

    /// Adds a file unless it only marks a directory, and says whether it did.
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
        let old = self.take_files();
        for file in 0..old.len() {
            let path = format!("{prefix}{}", old.path(file));
            self.copy_file(&old, file, &without_secrets(&path))?;
        }
        Ok(())
    }

    /// Takes the files so far out of the inventory, so that they can be added again.
    fn take_files(&mut self) -> Inventory {
        let old = std::mem::take(&mut self.inventory);
        self.inventory.storage = old.storage;
        old
    }

    /// Adds a file of another inventory, with its blocks, under `path`.
    fn copy_file(&mut self, from: &Inventory, file: usize, path: &str) -> Result<()> {
        self.inventory
            .push(path, from.size(file), from.layout(file))?;
        for replicas in from.blocks(file) {
            self.inventory.push_block(replicas.iter().copied())?;
        }
        Ok(())
    }

    /// Adds a note, if there is one.
    pub fn note(&mut self, note: impl Into<Option<String>>) {
        self.notes.extend(note.into());
    }

    /// The storage that the first path names.
    fn named_storage(&self) -> Option<Storage> {
        paths(&self.inventory).next().and_then(Storage::of_path)
    }

    /// Puts files on HDFS in the NameNode's order, which a job sees and most tools do not keep.
    pub fn sort_as_hdfs(&mut self) -> Result<()> {
        let on_hdfs = self
            .named_storage()
            .is_none_or(|storage| storage == Storage::Hdfs);
        if !on_hdfs
            || paths(&self.inventory).is_sorted_by(|one, other| hdfs_order(one, other).is_le())
        {
            return Ok(());
        }
        let old = self.take_files();
        let path = |file: u32| old.path(file as usize);
        let mut order: Vec<u32> = (0..old.len() as u32).collect();
        order.sort_by(|&one, &other| hdfs_order(path(one), path(other)));
        for file in order {
            self.copy_file(&old, file as usize, path(file))?;
        }
        Ok(())
    }

    /// Notes a missing last line break, which is the only sign of a cut in a form with no closing line.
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
        if self.rounded {
            self.notes.push(
                "sizes are rounded, so splits are approximate; list in bytes for exact ones".into(),
            );
        }
        self.note(self.markers.note("directory markers are skipped"));
        self.note(garbled.note("some letters are lost, since the listing is not in UTF-8"));
        self.note(
            elsewhere.note("files on another kind of storage are treated as the first file is"),
        );
        self.inventory.storage = storage.or(self.inventory.storage);
        self.inventory.topology = self.replicas.finish(&mut self.notes)?;
        Ok(Listing {
            inventory: self.inventory,
            form: self.form,
            notes: self.notes,
        })
    }
}

/// The NameNode's order of paths: depth first, and by name within a directory.
pub(super) fn hdfs_order(one: &str, other: &str) -> Ordering {
    // Java's bytes are signed, so `é` comes before `a`.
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

/// The first path that is listed a second time.
fn duplicate(files: &Inventory) -> Option<&str> {
    // Sorted hashes find the few suspects in far less memory than a set of all paths.
    let mut hashes: Vec<u64> = paths(files)
        .map(|path| FxBuildHasher.hash_one(path))
        .collect();
    hashes.sort_unstable();
    let shared: FxHashSet<u64> = hashes
        .windows(2)
        .filter(|pair| pair[0] == pair[1])
        .map(|pair| pair[0])
        .collect();
    if shared.is_empty() {
        return None;
    }
    let mut seen = FxHashSet::default();
    paths(files)
        .filter(|path| shared.contains(&FxBuildHasher.hash_one(path)))
        .find(|&path| !seen.insert(path))
}
