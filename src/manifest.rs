//! The list of what splitsim wrote in an output directory: a line for each file, with its checksum and its name.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use flate2::CrcWriter;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry {
    pub name: String,
    pub checksum: String,
}

#[derive(Default)]
pub(crate) struct Manifest {
    pub entries: BTreeSet<Entry>,
}

impl Manifest {
    pub const FILE: &str = ".splitsim";

    /// The list in `directory`, which is empty if there is none. `None` if some other file has its name.
    pub fn of(directory: &Path) -> Option<Self> {
        let text = fs::read_to_string(directory.join(Self::FILE)).unwrap_or_default();
        let entries = text.lines().map(|line| {
            let (checksum, name) = line.split_once(' ')?;
            Some(Entry {
                name: name.to_owned(),
                checksum: checksum.to_owned(),
            })
        });
        Some(Self {
            entries: entries.collect::<Option<_>>()?,
        })
    }

    pub fn lists(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.name == name)
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries
            .iter()
            .try_for_each(|entry| writeln!(f, "{} {}", entry.checksum, entry.name))
    }
}

/// Whether `file` is the result of an earlier run.
pub(crate) fn is_result(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name == Manifest::FILE
        || file
            .parent()
            .and_then(Manifest::of)
            .is_some_and(|manifest| manifest.lists(&name))
}

pub(crate) fn checksum(file: &Path) -> io::Result<String> {
    let mut sum = CrcWriter::new(io::sink());
    let length = io::copy(&mut File::open(file)?, &mut sum)?;
    Ok(format!("{:08x}-{length}", sum.crc().sum()))
}
