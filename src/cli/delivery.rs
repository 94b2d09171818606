//! A report to the terminal and to files.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::arguments::Output;
use super::destination::{Destination, resolved, shared_place};
use super::directory::Directory;
use super::stdout::{self, Pipe};
use crate::error::Place;
use crate::finding::Severity;
use crate::manifest::Manifest;
use crate::opened::was_read;
use crate::report::{Export, Reader, Report, printable};
use crate::scenario::Scenario;
use crate::{Error, Result};

const CALIBRATE: &str = "calibrate";

/// Where the results of one command go.
pub(super) struct Delivery {
    /// Also the stem of the CSV and JSON files in `--out`.
    command: &'static str,
    csv: Option<Destination>,
    json: Option<Destination>,
    attempts: Option<Destination>,
    out: Option<PathBuf>,
    fail_on: Option<Severity>,
}

/// How a command that gave its answer ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Done,
    /// A finding is as severe as `--fail-on`.
    Flagged,
}

impl Delivery {
    /// Refuses, before any work, results that would replace each other or what has been read.
    pub fn new(command: &'static str, output: &Output, attempts: Option<&Path>) -> Result<Self> {
        let mut taken = Vec::<Destination>::new();
        let mut claim = |path: &Path| {
            let destination = Destination::of(path)?;
            if taken.iter().any(|other| destination.clashes_with(other)) {
                return Err(shared_place(path));
            }
            taken.push(destination.clone());
            Ok(destination)
        };
        Ok(Self {
            command,
            csv: output.csv.as_deref().map(&mut claim).transpose()?,
            json: output.json.as_deref().map(&mut claim).transpose()?,
            attempts: attempts.map(&mut claim).transpose()?,
            out: output.out.clone(),
            fail_on: output.fail_on,
        })
    }

    pub fn has_pages(&self) -> bool {
        self.out.is_some()
    }

    /// Whether anyone will read the answer's sentences.
    pub fn shows_answer(&self) -> bool {
        self.has_pages()
            || ![&self.csv, &self.json, &self.attempts].contains(&&Some(Destination::Stdout))
    }

    pub fn wants_csv(&self) -> bool {
        self.has_pages() || self.csv.is_some()
    }

    pub fn wants_attempts(&self) -> bool {
        self.attempts.is_some()
    }

    /// Where in `--out` each scenario is saved. Several get a directory each, and so does one that came from there.
    pub fn saved_names(&self, scenarios: &[&Scenario]) -> Vec<String> {
        let came_from_there =
            |out: &PathBuf| Scenario::FILES.iter().any(|name| was_read(&out.join(name)));
        if scenarios.len() > 1 {
            let safe = |name: &str| name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
            let numbered = (1..).zip(scenarios);
            numbered
                .map(|(number, scenario)| {
                    format!("{number}-{}/{}", safe(scenario.name()), Scenario::FILE)
                })
                .collect()
        } else if self.command != CALIBRATE && self.out.as_ref().is_some_and(came_from_there) {
            vec![format!("{}/{}", self.command, Scenario::FILE)]
        } else {
            vec![Scenario::FILE.to_owned()]
        }
    }

    /// The answer is shown even if a file cannot be written, and that failure is reported even if nobody reads it.
    pub fn send(
        &self,
        report: &Report,
        scenarios: &[&Scenario],
        attempts: Option<&Export>,
    ) -> Result<Status> {
        let exports = [
            (&self.csv, Some(&report.csv)),
            (&self.json, Some(&report.json)),
            (&self.attempts, attempts),
        ];
        let exports = exports
            .into_iter()
            .filter_map(|(destination, export)| destination.as_ref().zip(export));
        let (piped, to_files): (Vec<_>, Vec<_>) =
            exports.partition(|(to, _)| **to == Destination::Stdout);

        let saved = self
            .out
            .iter()
            .try_for_each(|directory| self.save(directory, report, scenarios));
        let written = to_files
            .into_iter()
            .try_for_each(|(destination, export)| destination.write(export).map(drop));

        let document = &report.document;
        let mut notes = String::new();
        let shown = match piped.first() {
            Some((destination, export)) => {
                // Standard output holds the export and nothing else.
                notes += &document.terminal_caveats(width(&io::stderr()));
                notes += &document.terminal_notes(width(&io::stderr()));
                destination.write(export)
            }
            None => stdout::print(&document.terminal(width(&io::stdout()))),
        };
        if let (Some(directory), Ok(())) = (&self.out, &saved) {
            notes += &format!(
                "\nWrote {}\n",
                printable(&directory.join("report.html").display().to_string())
            );
        }
        if shown == Ok(Pipe::Open) {
            // Notes are not worth failing for.
            let _ = anstream::stderr().write_all(notes.as_bytes());
        }
        saved.and(written).and(shown)?;
        let is_flagged = self
            .fail_on
            .is_some_and(|least| report.worst >= Some(least));
        Ok(if is_flagged {
            Status::Flagged
        } else {
            Status::Done
        })
    }

    fn save(&self, path: &Path, report: &Report, scenarios: &[&Scenario]) -> Result<()> {
        let document = &report.document;
        let mut files = vec![
            (
                "report.html".to_owned(),
                made(|| Ok(document.html()?.into())),
            ),
            (
                "report.md".to_owned(),
                made(|| Ok(document.markdown().into())),
            ),
            (format!("{}.csv", self.command), Box::new(&report.csv)),
            (format!("{}.json", self.command), Box::new(&report.json)),
        ];
        for chart in document.charts() {
            files.push((format!("{}.png", chart.name), made(|| chart.png())));
            files.push((
                format!("{}.svg", chart.name),
                made(|| Ok(chart.svg()?.into())),
            ));
        }
        for (scenario, file) in scenarios.iter().zip(self.saved_names(scenarios)) {
            self.spare_calibration(&path.join(&file), scenario)?;
            let within = file.trim_end_matches(Scenario::FILE);
            for (name, bytes) in scenario.saved()? {
                let export: Export =
                    Box::new(move |out, _| out.write_all(&bytes).map_err(Error::other));
                files.push((format!("{within}{name}"), export));
            }
        }

        let names = || files.iter().map(|(name, _)| name.as_str());
        for name in names().chain([Manifest::FILE]) {
            let target = Some(Destination::File(resolved(&path.join(name))));
            if [&self.csv, &self.json, &self.attempts].contains(&&target) {
                return Err(shared_place(&path.join(name)));
            }
        }
        let directory = Directory::open(path)?;
        directory.prepare(names())?;
        let staged = files.par_iter().with_max_len(1);
        let staged =
            staged.map(|(name, export)| directory.stage(name, |out| export(out, Reader::Anyone)));
        let staged = staged.collect::<Result<_>>()?;
        directory.commit(staged)
    }

    /// A calibration may be all that is left of its runs. Only a new one replaces it, or a copy another copy.
    fn spare_calibration(&self, file: &Path, new: &Scenario) -> Result<()> {
        if self.command == CALIBRATE || !Scenario::is_calibration(file) {
            return Ok(());
        }
        let is_original = file.with_file_name(format!("{CALIBRATE}.json")).exists();
        if is_original || new.spec().calibration.is_none() {
            return Err(Error::input(
                "this is a calibration, and only `calibrate` replaces one, so nothing was saved",
            )
            .at(Place::new(file.display()))
            .remedy("give --out another directory"));
        }
        Ok(())
    }
}

/// An export whose bytes are made when they are written.
fn made<'a>(make: impl Fn() -> Result<Vec<u8>> + Sync + 'a) -> Export<'a> {
    Box::new(move |out, _| out.write_all(&make()?).map_err(Error::other))
}

/// Text that goes to a file or a pipe is not wrapped, so that a search finds its phrases.
fn width(stream: &impl IsTerminal) -> usize {
    let columns = terminal_size::terminal_size().filter(|_| stream.is_terminal());
    columns.map_or(
        usize::from(u16::MAX),
        |(terminal_size::Width(columns), _)| usize::from(columns).clamp(40, 120),
    )
}
