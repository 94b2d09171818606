//! Records of past runs: job histories, saved console logs and Spark's event logs.

mod attempts;
mod client_log;
mod clock;
mod counters;
mod events;
mod hive_log;
mod jhist;
mod logged_job;
mod run;
mod spark;
mod spark_events;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use self::run::Run;
use super::conf::read_conf;
use super::local::files_under;
use super::source::Source;
use crate::conf::Prop;
use crate::history::History;
use crate::manifest::is_result;
use crate::{Error, Place, Result};

const RECORDS: &str =
    "give a .jhist file, the saved console output of the job's client, or a Spark event log";

/// Past jobs, in the order of their files. Each note names its job.
#[derive(Debug)]
pub(crate) struct Runs {
    pub histories: Vec<History>,
    pub notes: Vec<String>,
}

/// Reads files, and every run at or below directories.
pub(crate) fn read_runs(paths: &[PathBuf]) -> Result<Runs> {
    let mut runs = Vec::new();
    let mut notes = Vec::new();
    let mut seen = IndexSet::new();
    for root in paths {
        let mut found = false;
        let mut failures = Vec::new();
        for record in records_under(root)? {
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
        for note in &run.notes {
            notes.push(format!("{}: {note}", run.history.name));
        }
        histories.push(run.history);
    }
    Ok(Runs { histories, notes })
}

/// The files at or below `root` that may record a run, where a rolling log's directory stands for its files.
fn records_under(root: &Path) -> Result<IndexSet<PathBuf>> {
    let mut records = IndexSet::new();
    for file in files_under(root) {
        let file = file?.into_path();
        if is_result(&file) {
            continue;
        }
        match file.parent() {
            Some(directory) if spark::is_rolling(directory) => records.insert(directory.to_owned()),
            _ => records.insert(file),
        };
    }
    Ok(records)
}

/// The jobs in one file or rolling log; none if it is something else.
fn read_record(path: &Path) -> Result<Vec<Run>> {
    let mut runs = jobs_in(path).map_err(|error| error.at(Place::new(path.display())))?;
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let several = runs.len() > 1;
    for (index, run) in runs.iter_mut().enumerate() {
        run.history.name = if several {
            format!("{file}, job {}", index + 1)
        } else {
            file.to_string()
        };
        if run.history.conf.is_none() {
            let mut names = vec![run.history.job_id.clone()];
            // The jobs of one log cannot all have the settings that are named after the file.
            if index == 0 {
                names.extend(unpacked_stem(path));
            }
            let mut candidates = names
                .iter()
                .map(|name| path.with_file_name(format!("{name}_conf.xml")));
            if let Some(file) = candidates.find(|file| file.is_file()) {
                add_conf(run, file);
            }
        }
    }
    Ok(runs)
}

/// The `scan` of `scan.jhist` or of `scan.jhist.gz`.
fn unpacked_stem(path: &Path) -> Option<String> {
    let is_packed = path
        .extension()
        .is_some_and(|suffix| suffix == "gz" || suffix == "zst");
    let unpacked = if is_packed {
        path.with_extension("")
    } else {
        path.to_owned()
    };
    Some(unpacked.file_stem()?.to_string_lossy().into_owned())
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

fn add_conf(run: &mut Run, file: PathBuf) {
    match read_conf(&[file]) {
        Ok(conf) => {
            let counted = conf.positive(Prop::InputFileCount).ok().flatten();
            run.history.input_files = run.history.input_files.or(counted);
            run.history.conf = Some(conf);
        }
        Err(error) => run
            .notes
            .push(format!("its settings are left out: {error}")),
    }
}

/// Drops each log of a job whose history is here too, once that has taken what only the log knows.
fn without_repeats(mut runs: Vec<Run>) -> Vec<Run> {
    let mut index = 0;
    while index < runs.len() {
        let run = &runs[index];
        let is_its_history =
            |other: &Run| !other.is_log && other.history.job_id == run.history.job_id;
        if run.is_log
            && let Some(kept) = runs.iter().position(is_its_history)
        {
            let log = std::mem::take(&mut runs[index].history);
            let history = &mut runs[kept].history;
            history.input_files = history.input_files.or(log.input_files);
            history.conf = history.conf.take().or(log.conf);
            runs.remove(index);
        } else {
            index += 1;
        }
    }
    runs
}
