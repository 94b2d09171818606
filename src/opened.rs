//! The one place that opens input files. It remembers each, so that no result can replace it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Stdin};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use file_id::{FileId, get_file_id};

/// Files are known by their identity on disk, since links give one file many paths.
static READ: Mutex<BTreeSet<FileId>> = Mutex::new(BTreeSet::new());

fn read_so_far() -> MutexGuard<'static, BTreeSet<FileId>> {
    READ.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn open(path: &Path) -> io::Result<File> {
    remember(path);
    File::open(path)
}

pub(crate) fn standard_input() -> Stdin {
    remember(Path::new("/dev/stdin"));
    io::stdin()
}

/// Counts a file as input though its bytes may never be needed.
pub(crate) fn remember(path: &Path) {
    if let Ok(id) = get_file_id(path) {
        read_so_far().insert(id);
    }
}

/// Whether `path` leads to a regular file that this process has taken as input.
pub(crate) fn was_read(path: &Path) -> bool {
    path.is_file() && get_file_id(path).is_ok_and(|id| read_so_far().contains(&id))
}
