//! Real files on this machine.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::source::unreadable;
use crate::cluster::Storage;
use crate::dataset::{Inventory, Layout};
use crate::{Result, opened};

/// Files whose bytes can be read, by the paths in the inventory.
#[derive(Debug)]
pub(crate) struct LocalFiles {
    pub inventory: Inventory,
}

pub(crate) fn read_local(paths: &[PathBuf]) -> Result<LocalFiles> {
    let mut inventory = Inventory::default();
    inventory.storage = Some(Storage::Local);
    for file in paths.iter().flat_map(|path| files_under(path)) {
        let file = file?;
        let shown = file.path().display();
        let path = file
            .path()
            .to_str()
            .ok_or_else(|| unreadable(&shown, "its name is not UTF-8"))?;
        let size = file
            .metadata()
            .map_err(|error| unreadable(&shown, error))?
            .len();
        opened::remember(file.path());
        inventory.push(path, size, Layout::default())?;
    }
    Ok(LocalFiles { inventory })
}

/// The regular files at or below `root`, depth first by name.
pub(super) fn files_under(root: &Path) -> impl Iterator<Item = Result<DirEntry>> {
    WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_map(move |entry| match entry {
            Ok(entry) if entry.file_type().is_file() => Some(Ok(entry)),
            Ok(entry) if entry.depth() == 0 && !entry.file_type().is_dir() => {
                Some(Err(unreadable(root.display(), "it is not a regular file")))
            }
            Ok(_) => None,
            Err(error) => {
                let why = error
                    .io_error()
                    .map_or("its links form a loop".into(), ToString::to_string);
                Some(Err(unreadable(error.path().unwrap_or(root).display(), why)))
            }
        })
}
