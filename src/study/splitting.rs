//! The splits themselves, their records, and the attempts that read them.

use std::fmt;
use std::ops::ControlFlow;

use serde::{Serialize, Serializer};

use super::run::Submitted;
use crate::case::Case;
use crate::cluster::Storage;
use crate::dataset::Placement;
use crate::sim::AttemptRecord;
use crate::split::{FileId, Record, Splits, read_records};
use crate::{Error, Result};

/// A scenario's splits, with what their ids stand for. It serialises as a list of each one's chunks and hosts.
pub struct Splitting<'a> {
    /// The splits.
    pub splits: Splits,
    pub(crate) case: &'a Case,
    pub(crate) placement: Placement<'a>,
}

impl<'a> Splitting<'a> {
    /// From the listed locations as they are.
    pub(crate) fn as_listed(case: &'a Case) -> Result<Self> {
        Self::new(case, case.listed_placement())
    }

    pub(crate) fn of_first_run(case: &'a Case) -> Result<Self> {
        Self::new(case, case.placement(case.dataset(), 0))
    }

    fn new(case: &'a Case, placement: Placement<'a>) -> Result<Self> {
        Ok(Self {
            splits: case.split(&placement)?,
            case,
            placement,
        })
    }

    /// A file's path.
    pub fn path(&self, file: FileId) -> &str {
        self.case.dataset().path(file)
    }

    /// The names of a split's hosts. Local files have none.
    pub fn hosts(&self, split: usize) -> impl Iterator<Item = &str> {
        let hosts = if self.case.dataset().storage == Storage::Local {
            &[]
        } else {
            self.splits.hosts(split)
        };
        hosts.iter().map(|&host| self.placement.topology.host(host))
    }

    /// The attempts of the first run, if these are its splits.
    pub(crate) fn attempts(&self) -> Result<Vec<AttemptRecord>> {
        Submitted::new(self.case, &self.placement, &self.splits)?.attempts(0)
    }
}

impl fmt::Debug for Splitting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Splitting")
            .field("splits", &self.splits)
            .finish_non_exhaustive()
    }
}

impl Serialize for Splitting<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct NamedChunk<'a> {
            path: &'a str,
            offset: u64,
            length: u64,
        }
        #[derive(Serialize)]
        struct NamedSplit<'a> {
            chunks: Vec<NamedChunk<'a>>,
            hosts: Vec<&'a str>,
        }
        serializer.collect_seq((0..self.splits.len()).map(|split| {
            let chunks = self.splits.chunks(split).iter();
            let chunks = chunks.map(|chunk| NamedChunk {
                path: self.path(chunk.file),
                offset: chunk.offset,
                length: chunk.length,
            });
            NamedSplit {
                chunks: chunks.collect(),
                hosts: self.hosts(split).collect(),
            }
        }))
    }
}

/// Hands each key and value to `visit`, in the order that the maps read them, until it breaks.
///
/// # Errors
/// If the input is not real files, or they cannot be read.
pub fn records(splitting: &Splitting, visit: impl FnMut(Record) -> ControlFlow<()>) -> Result<()> {
    let case = splitting.case;
    let Some(layout) = case.rules().record_layout(case.conf()) else {
        return Err(Error::input(format!(
            "{} reads rows, not keys and values",
            case.rules().title()
        ))
        .remedy("use --format text, key-value or nline"));
    };
    read_records(case.dataset(), &splitting.splits, &layout, visit)
}
