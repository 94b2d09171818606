//! A report to the terminal and to files. No file is ever left half written.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::arguments::Output;
use super::directory::{Directory, staged};
use crate::error::Place;
use crate::report::{Export, Reader, Report};
use crate::scenario::{Request, Scenario};
use crate::{Error, Result};

pub(super) struct Delivery<'a> {
    output: &'a Output,
    /// The files that were read, which no result may replace.
    inputs: Vec<PathBuf>,
}

fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

impl<'a> Delivery<'a> {
    pub fn new(output: &'a Output, request: &Request, scenario: &Scenario, runs: &[PathBuf]) -> Result<Self> {
        let input = &scenario.spec().input;
        let inputs = request
            .scenario
            .iter()
            .chain(&request.conf)
            .chain(runs)
            .chain(&input.listing)
            .chain(&input.data.0)
            .chain(&input.topology.0);
        let delivery = Self { output, inputs: inputs.filter_map(|path| path.canonicalize().ok()).collect() };
        delivery.check(&Vec::from_iter(output.csv.iter().chain(&output.json)))?;
        Ok(delivery)
    }

    fn check(&self, targets: &[&PathBuf]) -> Result<()> {
        for (index, target) in targets.iter().enumerate() {
            let fault =
                |message| Err(Error::input(message).at(Place::new(target.display())).remedy("name another file"));
            if targets[..index].contains(target) {
                return fault("two results cannot go to one place");
            }
            if target.canonicalize().is_ok_and(|target| self.inputs.contains(&target)) {
                return fault("the result would replace this input");
            }
        }
        Ok(())
    }

    pub fn has_pages(&self) -> bool {
        self.output.out.is_some()
    }

    /// Where `--out` keeps each scenario: several get a directory each.
    pub fn saved_names(scenarios: &[&Scenario]) -> Vec<String> {
        let safe = |name: &str| name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
        let within = |(index, scenario): (usize, &&Scenario)| match scenarios.len() {
            1 => Scenario::FILE.to_owned(),
            _ => format!("{}-{}/{}", index + 1, safe(scenario.name()), Scenario::FILE),
        };
        scenarios.iter().enumerate().map(within).collect()
    }

    /// `name` is the stem of the CSV and JSON files in `--out`. The answer is shown even if a file cannot be written.
    pub fn send(
        &self,
        name: &str,
        report: &Report,
        scenarios: &[&Scenario],
        extra: Option<(PathBuf, Export)>,
    ) -> Result<()> {
        let exports = [(&self.output.csv, &report.csv), (&self.output.json, &report.json)];
        let exports = exports.into_iter().filter_map(|(target, export)| Some((target.as_ref()?, export)));
        let exports: Vec<_> = exports.chain(extra.iter().map(|(target, export)| (target, export))).collect();
        self.check(&exports.iter().map(|&(target, _)| target).collect::<Vec<_>>())?;
        let (piped, to_files): (Vec<_>, Vec<_>) = exports.into_iter().partition(|(target, _)| is_stdout(target));
        let saved = self.output.out.iter().try_for_each(|directory| save(directory, name, report, scenarios));
        let written = to_files.into_iter().try_for_each(|(target, export)| write_file(target, export));

        let (document, mut notes) = (&report.document, String::new());
        match piped.first() {
            Some((_, export)) => {
                to_stdout(|out| export(out, Reader::Program))?;
                notes += &document.terminal_caveats(width(&io::stderr()));
            }
            None => print(&document.terminal(width(&io::stdout())))?,
        }
        let closing = document.terminal_notes(width(&io::stderr()));
        notes.extend((!closing.is_empty()).then(|| format!("\n{closing}")));
        notes.extend(self.output.out.iter().filter(|_| saved.is_ok()).map(|directory| {
            format!("\nWrote {}\n", crate::report::printable(&directory.join("report.html").display().to_string()))
        }));
        // Notes are not worth failing for.
        let _ = anstream::stderr().write_all(notes.as_bytes());
        saved.and(written)
    }
}

/// Text that goes to a file or a pipe is not wrapped, so that a search finds its phrases.
fn width(stream: &impl IsTerminal) -> usize {
    let columns = terminal_size::terminal_size().filter(|_| stream.is_terminal());
    columns.map_or(usize::from(u16::MAX), |(terminal_size::Width(columns), _)| usize::from(columns).clamp(40, 120))
}

/// Standard output, which remembers whether its reader has gone away.
struct Pipe {
    out: io::StdoutLock<'static>,
    is_closed: bool,
}

impl Pipe {
    fn watch<T>(&mut self, outcome: io::Result<T>) -> io::Result<T> {
        self.is_closed |= outcome.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        outcome
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let outcome = self.out.write(bytes);
        self.watch(outcome)
    }

    fn flush(&mut self) -> io::Result<()> {
        let outcome = self.out.flush();
        self.watch(outcome)
    }
}

/// A reader that has had enough, as `head` does, is no failure: the program just ends.
fn to_stdout(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(Pipe { out: io::stdout().lock(), is_closed: false });
    let outcome = write(&mut out).and_then(|()| out.flush().map_err(Error::other));
    if out.get_ref().is_closed {
        std::process::exit(0);
    }
    outcome
}

/// Prints text, without its styles unless the terminal and `NO_COLOR` allow them.
pub(super) fn print(text: &str) -> Result<()> {
    let has_colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    let text = if has_colour { text.to_owned() } else { anstream::adapter::strip_str(text).to_string() };
    to_stdout(|out| out.write_all(text.as_bytes()).map_err(Error::other))
}

pub(super) fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        let message = format!("cannot be written: {error}");
        let is_the_path = matches!(
            error.kind(),
            io::ErrorKind::NotFound
                | io::ErrorKind::NotADirectory
                | io::ErrorKind::IsADirectory
                | io::ErrorKind::AlreadyExists
        );
        if is_the_path { Error::input(message).remedy("name another place") } else { Error::other(message) }
            .at(Place::new(path.display()))
    }
}

/// Writes a file that must not exist yet.
pub(super) fn create(path: &Path, text: &str) -> Result<()> {
    let directory = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(directory)
        .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()))
        .map_err(unwritable(path))
}

fn write_file(path: &Path, export: &Export) -> Result<()> {
    // A device or a pipe cannot be replaced, only written to.
    if fs::metadata(path).is_ok_and(|target| !target.is_file()) {
        let mut out = BufWriter::new(File::create(path).map_err(unwritable(path))?);
        return export(&mut out, Reader::Program).and_then(|()| out.flush().map_err(unwritable(path)));
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    staged(&target, |out| export(out, Reader::Anyone))?.persist(&target).map_err(|error| unwritable(path)(error.error))
}

fn save(path: &Path, name: &str, report: &Report, scenarios: &[&Scenario]) -> Result<()> {
    let (document, directory) = (&report.document, Directory::open(path)?);
    let bytes = |bytes: Vec<u8>| -> Export { Box::new(move |out, _| out.write_all(&bytes).map_err(Error::other)) };
    fn made<'a>(make: impl Fn() -> Result<Vec<u8>> + Sync + 'a) -> Export<'a> {
        Box::new(move |out, _| out.write_all(&make()?).map_err(Error::other))
    }
    let mut files = vec![
        ("report.html".to_owned(), made(|| Ok(document.html()?.into()))),
        ("report.md".to_owned(), made(|| Ok(document.markdown().into()))),
        (format!("{name}.csv"), Box::new(&report.csv)),
        (format!("{name}.json"), Box::new(&report.json)),
    ];
    for chart in document.charts() {
        files.push((format!("{}.png", chart.name), made(|| chart.png())));
        files.push((format!("{}.svg", chart.name), made(|| Ok(chart.svg()?.into()))));
    }
    for (scenario, file) in scenarios.iter().zip(Delivery::saved_names(scenarios)) {
        let within = file.trim_end_matches(Scenario::FILE);
        files.extend(scenario.saved()?.into_iter().map(|(name, content)| (format!("{within}{name}"), bytes(content))));
    }
    let staged =
        files.par_iter().with_max_len(1).map(|(name, export)| directory.stage(name, |out| export(out, Reader::Anyone)));
    let staged = staged.collect::<Result<_>>()?;
    directory.commit(staged)
}
