//! Files are written under another name and then moved into place, so that none is ever left half written.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::TempPath;

use crate::error::Place;
use crate::opened::was_read;
use crate::{Error, Result};

const PREFIX: &str = ".splitsim-";
const RANDOM_LETTERS: usize = 6;
const SUFFIX: &str = ".tmp";

/// The directory that holds `path`, which is `.` for a bare name.
pub(super) fn directory_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Writes a temporary file beside `target`, which vanishes unless it is given to [`put_in_place`].
pub(super) fn staged(
    target: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<TempPath> {
    // Made by `create_new`, it gets the user's usual permissions and not a temporary file's private ones.
    let file = tempfile::Builder::new()
        .prefix(PREFIX)
        .rand_bytes(RANDOM_LETTERS)
        .suffix(SUFFIX)
        .make_in(directory_of(target), |path| File::create_new(path))
        .map_err(unwritable(target))?;
    if let Ok(earlier) = fs::metadata(target) {
        file.as_file()
            .set_permissions(earlier.permissions())
            .map_err(unwritable(target))?;
    }
    let mut out = BufWriter::new(file);
    write(&mut out).map_err(|error| error.at(Place::new(target.display())))?;
    let file = out
        .into_inner()
        .map_err(|error| unwritable(target)(error.into_error()))?;
    Ok(file.into_temp_path())
}

pub(super) fn put_in_place(file: TempPath, target: &Path) -> Result<()> {
    file.persist(target)
        .map_err(|error| unwritable(target)(error.error))
}

/// Removes the temporary files that an interrupted run left in `directory`. One that cannot be removed does no harm.
pub(super) fn clear_leftovers(directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_temporary) && !was_read(&entry.path()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn is_temporary(name: &str) -> bool {
    let Some(rest) = name.strip_prefix(PREFIX) else {
        return false;
    };
    let random = rest.strip_suffix(SUFFIX).unwrap_or(rest);
    // A plain word, as in `.splitsim-backup`, is someone's own choice of name.
    let is_word = rest.bytes().all(|letter| letter.is_ascii_lowercase());
    random.len() == RANDOM_LETTERS
        && random.bytes().all(|letter| letter.is_ascii_alphanumeric())
        && !is_word
}

/// Writes a file that must not exist yet.
pub(super) fn create(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(directory_of(path))
        .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()))
        .map_err(unwritable(path))
}

pub(super) fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    use io::ErrorKind::{AlreadyExists, IsADirectory, NotADirectory, NotFound};
    move |error| {
        let message = format!("cannot be written: {error}");
        let error = match error.kind() {
            NotFound | NotADirectory | IsADirectory | AlreadyExists => {
                Error::input(message).remedy("name another place")
            }
            _ => Error::other(message),
        };
        error.at(Place::new(path.display()))
    }
}
