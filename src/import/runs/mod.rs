//! Records of past runs: job histories, saved console logs and Spark's event logs.

mod attempts;
mod client_log;
mod clock;
mod counters;
mod events;
mod hive_log;
mod jhist;
mod spark;
mod spark_events;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use super::local::files_under;
use super::read_conf;
use super::source::Source;
use crate::conf::{Engine, Prop};
use crate::history::{Ending, History};
use crate::manifest::is_result;
use crate::units::counted;
use crate::{Error, Place, Result};

const RECORDS: &str =
    "give a .jhist file, the saved console output of the job's client, or a Spark event log";

/// Past jobs, in the order of their files. Each note names its job.
#[derive(Debug)]
pub(crate) struct Runs {
    pub histories: Vec<History>,
    pub notes: Vec<String>,
}

/// One job as one file records it.
#[derive(Default)]
struct Run {
    history: History,
    notes: Vec<String>,
    /// Whether it comes from a console, and so has only totals.
    is_log: bool,
}

impl Run {
    /// Sets how the job ended; `None` if its record stops first.
    fn end(&mut self, ending: Option<Ending>) {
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
struct HostTable(IndexMap<String, Option<String>>);

impl HostTable {
    fn index(&mut self, host: &str) -> u32 {
        self.0
            .get_index_of(host)
            .unwrap_or_else(|| self.0.insert_full(host.to_owned(), None).0) as u32
    }
}

/// The lines of a record that could not be read. What the other lines say still stands.
#[derive(Default)]
struct Damage {
    lines: usize,
    first: u64,
}

impl Damage {
    fn at_line(&mut self, line: u64) {
        self.first = if self.lines == 0 { line } else { self.first };
        self.lines += 1;
    }

    /// A note on these, or on the `outcome` of reading the lines at all.
    fn note(&self, outcome: Result<()>) -> Option<String> {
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

/// Reads files, and every run at or below directories.
pub(crate) fn read_runs(paths: &[PathBuf]) -> Result<Runs> {
    let (mut runs, mut notes, mut seen) = (Vec::new(), Vec::new(), IndexSet::new());
    for root in paths {
        let mut records = IndexSet::new();
        for file in files_under(root) {
            let file = file?.into_path();
            if is_result(&file) {
                continue;
            }
            records.insert(
                file.parent()
                    .filter(|&parent| spark::is_rolling(parent))
                    .map_or(file.clone(), Path::to_owned),
            );
        }
        let (mut found, mut failures) = (false, Vec::new());
        for record in records {
            match read_record(&record) {
                Ok(read) => {
                    found |= !read.is_empty();
                    if seen.insert(record.canonicalize().unwrap_or(record)) {
                        runs.extend(read);
                    }
                }
                Err(error) => failures.push(error),
            }
        }
        if !found {
            let no_run = || {
                Error::input("no run is recorded here")
                    .at(Place::new(root.display()))
                    .remedy(RECORDS)
            };
            return Err(failures.into_iter().next().unwrap_or_else(no_run));
        }
        notes.extend(failures.iter().map(|error| format!("passed over {error}")));
    }
    let mut histories = Vec::new();
    for run in without_repeats(runs) {
        notes.extend(
            run.notes
                .iter()
                .map(|note| format!("{}: {note}", run.history.name)),
        );
        histories.push(run.history);
    }
    Ok(Runs { histories, notes })
}

/// The jobs in one file or rolling log; none if it is something else.
fn read_record(path: &Path) -> Result<Vec<Run>> {
    let mut runs = jobs_in(path).map_err(|error| error.at(Place::new(path.display())))?;
    let (file, several) = (
        path.file_name().unwrap_or_default().to_string_lossy(),
        runs.len() > 1,
    );
    for (index, run) in runs.iter_mut().enumerate() {
        run.history.name = if several {
            format!("{file}, job {}", index + 1)
        } else {
            file.to_string()
        };
        if run.history.engine == Engine::MapReduce {
            // The jobs of one log cannot all have the settings that are named after the file.
            let is_packed = path
                .extension()
                .is_some_and(|suffix| suffix == "gz" || suffix == "zst");
            let unpacked = if is_packed {
                path.with_extension("")
            } else {
                path.to_owned()
            };
            let stem = unpacked
                .file_stem()
                .filter(|_| index == 0)
                .map(|stem| stem.to_string_lossy().into_owned());
            let names = [Some(run.history.job_id.clone()), stem]
                .into_iter()
                .flatten();
            add_conf(
                run,
                names.map(|name| path.with_file_name(format!("{name}_conf.xml"))),
            );
        }
    }
    Ok(runs)
}

fn jobs_in(path: &Path) -> Result<Vec<Run>> {
    if path.is_dir() {
        return Ok(vec![spark::read(&spark::rolled_files(path)?)?]);
    }
    let mut source = Source::open_bytes(path)?;
    if source.head_bytes()?.starts_with(events::BINARY.as_bytes()) {
        return Ok(vec![jhist::read(source, events::each_binary)?]);
    }
    spark::check_codec(source.head_bytes()?)?;
    let mut source = source.into_text();
    let head = source.head()?;
    if head.lines().any(|line| line.trim() == events::JSON) {
        Ok(vec![jhist::read(source, events::each_json)?])
    } else if spark::recognises(&head) {
        Ok(vec![spark::read(&[path.to_owned()])?])
    } else if hive_log::recognises(&head) {
        hive_log::read(&mut source)
    } else {
        client_log::read(&mut source)
    }
}

fn add_conf(run: &mut Run, mut candidates: impl Iterator<Item = PathBuf>) {
    match candidates
        .find(|file| file.is_file())
        .map(|file| read_conf(&[file]))
    {
        Some(Ok(conf)) => {
            let counted = conf.positive(Prop::InputFileCount).ok().flatten();
            run.history.input_files = run.history.input_files.or(counted);
            run.history.conf = Some(conf);
        }
        Some(Err(error)) => run
            .notes
            .push(format!("its settings are left out: {error}")),
        None => {}
    }
}

/// Drops each log of a job whose history is here too, once that has taken what only the log knows.
fn without_repeats(mut runs: Vec<Run>) -> Vec<Run> {
    let mut index = 0;
    while index < runs.len() {
        let is_its_history =
            |other: &Run| !other.is_log && other.history.job_id == runs[index].history.job_id;
        match runs
            .iter()
            .position(is_its_history)
            .filter(|_| runs[index].is_log)
        {
            Some(kept) => {
                let log = runs.remove(index).history;
                let history = &mut runs[kept - usize::from(kept > index)].history;
                history.input_files = history.input_files.or(log.input_files);
                history.conf = history.conf.take().or(log.conf);
            }
            None => index += 1,
        }
    }
    runs
}
