//! Where one result goes, whatever name it was given by.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use file_id::get_file_id;

use super::staging::{directory_of, put_in_place, staged, unwritable};
use super::stdout::{self, Pipe};
use crate::error::Place;
use crate::opened::was_read;
use crate::report::{Export, Reader};
use crate::{Error, Result};

#[derive(Clone, PartialEq)]
pub(super) enum Destination {
    Stdout,
    /// A device, a pipe or a file that the shell holds open. It can be added to, but not replaced.
    Stream(PathBuf),
    /// With every link followed.
    File(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stdout);
        }
        if was_read(path) {
            return Err(would_replace_input(path));
        }
        let is_same_file =
            |other: &str| get_file_id(path).is_ok_and(|id| get_file_id(other).ok() == Some(id));
        let is_held_open =
            is_same_file("/dev/stderr") || path.starts_with("/dev/fd") || path.starts_with("/proc");
        Ok(
            if is_same_file("/dev/stdout") && !is_same_file("/dev/null") {
                Self::Stdout
            } else if is_held_open || fs::metadata(path).is_ok_and(|target| !target.is_file()) {
                Self::Stream(path.to_owned())
            } else {
                Self::File(resolved(path))
            },
        )
    }

    /// Whether a second result here would spoil the first.
    pub fn clashes_with(&self, other: &Self) -> bool {
        self == other && *self != Self::Stream("/dev/null".into())
    }

    pub fn write(&self, export: &Export) -> Result<Pipe> {
        match self {
            Self::Stdout => return stdout::write(|out| export(out, Reader::Program)),
            Self::Stream(path) => {
                let mut out = BufWriter::new(
                    File::options()
                        .append(true)
                        .open(path)
                        .map_err(unwritable(path))?,
                );
                export(&mut out, Reader::Program)?;
                out.flush().map_err(unwritable(path))?;
            }
            Self::File(path) => {
                put_in_place(staged(path, |out| export(out, Reader::Anyone))?, path)?
            }
        }
        Ok(Pipe::Open)
    }
}

/// One spelling for all the ways to name a file, which need not exist yet.
pub(super) fn resolved(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.file_name()) {
        (Ok(existing), _) => existing,
        (Err(_), Some(name)) => resolved(directory_of(path)).join(name),
        (Err(_), None) => path.to_owned(),
    }
}

pub(super) fn would_replace_input(path: &Path) -> Error {
    Error::input("the result would replace this input")
        .at(Place::new(path.display()))
        .remedy("name another place")
}

pub(super) fn shared_place(path: &Path) -> Error {
    Error::input("two results cannot go to one place")
        .at(Place::new(path.display()))
        .remedy("name another file")
}
