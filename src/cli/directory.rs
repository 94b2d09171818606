//! An output directory. A list of what splitsim wrote there keeps it from replacing anything else.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::CrcWriter;
use tempfile::TempPath;

use super::delivery::unwritable;
use crate::error::Place;
use crate::{Error, Result};

/// A line for each file: its checksum and its name.
const MANIFEST: &str = ".splitsim";

pub(super) struct Directory {
    path: PathBuf,
    ours: BTreeSet<(String, String)>,
}

/// A file that is written in full, and waits under another name.
pub(super) struct Staged {
    name: String,
    checksum: String,
    file: TempPath,
}

/// Writes a temporary file beside `target`, which vanishes unless it is persisted.
pub(super) fn staged(target: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<TempPath> {
    let directory = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made by `create_new`, it gets the user's usual permissions and not a temporary file's private ones.
    let file = tempfile::Builder::new()
        .prefix(".splitsim-")
        .make_in(directory, |path| File::create_new(path))
        .map_err(unwritable(target))?;
    let mut out = BufWriter::new(file);
    write(&mut out).map_err(|error| error.at(Place::new(target.display())))?;
    Ok(out.into_inner().map_err(|error| unwritable(target)(error.into_error()))?.into_temp_path())
}

fn checksum(path: &Path) -> io::Result<String> {
    let mut sum = CrcWriter::new(io::sink());
    let length = io::copy(&mut File::open(path)?, &mut sum)?;
    Ok(format!("{:08x}-{length}", sum.crc().sum()))
}

impl Directory {
    pub fn open(path: &Path) -> Result<Self> {
        fs::create_dir_all(path).map_err(unwritable(path))?;
        let manifest = fs::read_to_string(path.join(MANIFEST)).unwrap_or_default();
        let entries = manifest
            .lines()
            .map(|line| line.split_once(' ').map(|(checksum, name)| (name.to_owned(), checksum.to_owned())));
        let ours = entries.collect::<Option<_>>().ok_or_else(|| not_ours(&path.join(MANIFEST)))?;
        Ok(Self { path: path.to_owned(), ours })
    }

    pub fn stage(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Staged> {
        let target = self.path.join(name);
        target.parent().map_or(Ok(()), fs::create_dir_all).map_err(unwritable(&target))?;
        let file = staged(&target, write)?;
        Ok(Staged { name: name.to_owned(), checksum: checksum(&file).map_err(unwritable(&target))?, file })
    }

    /// Puts every file in its place, or none if any would replace one that splitsim did not write.
    pub fn commit(mut self, mut files: Vec<Staged>) -> Result<()> {
        for new in &files {
            let target = self.path.join(&new.name);
            let is_ours = |found: String| found == new.checksum || self.ours.contains(&(new.name.clone(), found));
            if fs::symlink_metadata(&target)
                .is_ok_and(|found| !found.is_file() || !checksum(&target).is_ok_and(is_ours))
            {
                return Err(not_ours(&target));
            }
        }
        // While the files are moved the list vouches for the old and the new, so an interruption strands neither.
        let fresh: BTreeSet<_> = files.iter().map(|new| (new.name.clone(), new.checksum.clone())).collect();
        self.ours.extend(fresh.iter().cloned());
        self.write_manifest()?;
        let names: BTreeSet<_> = files.iter().map(|new| new.name.clone()).collect();
        while let Some(Staged { name, file, .. }) = files.pop() {
            let target = self.path.join(name);
            file.persist(&target).map_err(|error| unwritable(&target)(error.error))?;
        }
        self.ours.retain(|entry| fresh.contains(entry) || !names.contains(&entry.0));
        self.write_manifest()
    }

    fn write_manifest(&self) -> Result<()> {
        let path = self.path.join(MANIFEST);
        let lines: String = self.ours.iter().map(|(name, checksum)| format!("{checksum} {name}\n")).collect();
        let file = staged(&path, |out| out.write_all(lines.as_bytes()).map_err(Error::other))?;
        file.persist(&path).map_err(|error| unwritable(&path)(error.error))
    }
}

fn not_ours(path: &Path) -> Error {
    Error::input("splitsim did not write this file, or it has been edited since, so nothing was saved")
        .at(Place::new(path.display()))
        .remedy("give --out another directory, or move the file away")
}
