//! An output directory. Its manifest keeps splitsim from replacing anything that it did not write.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::destination::would_replace_input;
use super::staging::{clear_leftovers, directory_of, put_in_place, staged, unwritable};
use crate::error::Place;
use crate::manifest::{Entry, Manifest, checksum};
use crate::opened::was_read;
use crate::{Error, Result};

pub(super) struct Directory {
    path: PathBuf,
    manifest: Manifest,
    /// Keeps another run out, whose temporary files would look like leftovers. Not every system has such locks.
    _lock: Option<File>,
}

/// A file that is written in full, and waits under another name.
pub(super) struct Staged {
    entry: Entry,
    file: TempPath,
}

impl Directory {
    pub fn open(path: &Path) -> Result<Self> {
        fs::create_dir_all(path).map_err(unwritable(path))?;
        let lock = File::open(path)
            .ok()
            .filter(|directory| directory.lock().is_ok());
        let manifest = Manifest::of(path).ok_or_else(|| not_ours(&path.join(Manifest::FILE)))?;
        Ok(Self {
            path: path.to_owned(),
            manifest,
            _lock: lock,
        })
    }

    /// Makes the directories that `names` need, and clears what an interrupted run left there.
    pub fn prepare<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut directories: Vec<_> = names
            .map(|name| directory_of(&self.path.join(name)).to_owned())
            .collect();
        directories.dedup();
        for directory in directories {
            fs::create_dir_all(&directory).map_err(unwritable(&directory))?;
            clear_leftovers(&directory);
        }
        Ok(())
    }

    pub fn stage(
        &self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<Staged> {
        let target = self.path.join(name);
        let file = staged(&target, write)?;
        let checksum = checksum(&file).map_err(unwritable(&target))?;
        Ok(Staged {
            entry: Entry {
                name: name.to_owned(),
                checksum,
            },
            file,
        })
    }

    /// Puts every file in its place, or none if any would replace one that must stay.
    pub fn commit(mut self, files: Vec<Staged>) -> Result<()> {
        files.iter().try_for_each(|new| self.check(&new.entry))?;

        // While the files are moved the manifest vouches for the old and the new, so an interruption strands neither.
        let fresh: Vec<_> = files.iter().map(|new| new.entry.clone()).collect();
        self.manifest.entries.extend(fresh.iter().cloned());
        self.write_manifest()?;
        for new in files {
            put_in_place(new.file, &self.path.join(new.entry.name))?;
        }
        self.manifest
            .entries
            .retain(|old| fresh.iter().all(|new| new.name != old.name || new == old));
        self.write_manifest()
    }

    fn check(&self, new: &Entry) -> Result<()> {
        let target = self.path.join(&new.name);
        let Ok(found) = fs::symlink_metadata(&target) else {
            return Ok(());
        };
        if !found.is_file() {
            return Err(not_ours(&target));
        }
        let old = Entry {
            name: new.name.clone(),
            checksum: checksum(&target).map_err(unwritable(&target))?,
        };
        if old == *new {
            Ok(())
        } else if was_read(&target) {
            Err(would_replace_input(&target).remedy("give --out another directory"))
        } else if self.manifest.entries.contains(&old) {
            Ok(())
        } else {
            Err(not_ours(&target))
        }
    }

    fn write_manifest(&self) -> Result<()> {
        let path = self.path.join(Manifest::FILE);
        put_in_place(
            staged(&path, |out| {
                write!(out, "{}", self.manifest).map_err(Error::other)
            })?,
            &path,
        )
    }
}

fn not_ours(path: &Path) -> Error {
    Error::input(
        "splitsim did not write this file, or it has been edited since, so nothing was saved",
    )
    .at(Place::new(path.display()))
    .remedy("give --out another directory, or move the file away")
}
