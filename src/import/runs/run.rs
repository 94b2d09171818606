//! What the readers of all kinds of record build.

use indexmap::IndexMap;

use crate::Result;
use crate::attempt::Ending;
use crate::history::History;
use crate::units::counted;

/// One job as one file records it.
#[derive(Default)]
pub(super) struct Run {
    pub history: History,
    pub notes: Vec<String>,
    /// Whether it comes from a console, and so has only totals.
    pub is_log: bool,
}

impl Run {
    /// Sets how the job ended, which is `None` if its record stops first.
    pub fn end(&mut self, ending: Option<Ending>) {
        self.history.ending = ending.unwrap_or(Ending::Killed);
        self.notes.extend(match ending {
            Some(Ending::Succeeded) => None,
            Some(Ending::Failed) => Some("the job failed".into()),
            Some(Ending::Killed) => Some("the job was killed".into()),
            None => Some("the record ends before the job does".into()),
        });
    }
}

/// Hosts in the order of their first mention, each with its rack once that is known.
#[derive(Default)]
pub(super) struct HostTable(IndexMap<String, Option<String>>);

impl HostTable {
    /// The index of a host, which is added if it is new.
    pub fn index(&mut self, host: &str) -> u32 {
        match self.0.get_index_of(host) {
            Some(index) => index as u32,
            None => self.0.insert_full(host.to_owned(), None).0 as u32,
        }
    }

    pub fn set_rack(&mut self, host: u32, rack: String) {
        self.0[host as usize] = Some(rack);
    }

    pub fn into_hosts(self) -> Vec<(String, Option<String>)> {
        self.0.into_iter().collect()
    }
}

/// The lines of a record that could not be read. What the other lines say still stands.
#[derive(Default)]
pub(super) struct Damage {
    lines: usize,
    first: u64,
}

impl Damage {
    pub fn at_line(&mut self, line: u64) {
        if self.lines == 0 {
            self.first = line;
        }
        self.lines += 1;
    }

    /// A note on the damaged lines, or on the error that stopped the reading.
    pub fn note(&self, outcome: Result<()>) -> Option<String> {
        match outcome {
            Err(error) => Some(format!("the rest of the file {}", error.message())),
            Ok(()) if self.lines == 0 => None,
            Ok(()) => Some(format!(
                "skipped {}, from line {}",
                counted(self.lines, "damaged line"),
                self.first
            )),
        }
    }
}
