//! `hdfs dfs -du`. It prints a directory's total as it does a file's size, so directories are told by other signs.

use super::collector::{Collector, Form, LIST_FILES};
use super::lines::read_lines;
use super::size::Size;
use crate::dataset::Layout;
use crate::import::console::{Tally, quoted, word};
use crate::import::source::Source;
use crate::{Error, Result};

pub(super) const FORM: Form = Form {
    name: "hdfs dfs -du",
    recognises: |line| Entry::of(line).is_some(),
    read,
};

/// How far, as a share, the ratio of two rounded sizes may be from the true one.
const ROUNDING_ERROR: f64 = 0.07;
/// The digits of the task in the name of a file that Hive wrote, such as `000000_0`.
const HIVE_TASK_DIGITS: usize = 6;

struct Entry<'a> {
    size: Size,
    /// The space of all replicas, which older releases leave out.
    space: Option<Size>,
    path: &'a str,
}

impl<'a> Entry<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let (size, rest) = Size::leading(line)?;
        let (space, path) = match Size::leading(rest) {
            Some((space, path)) => (Some(space), path),
            None => (None, rest),
        };
        // The `du` of Unix puts a tab here, and counts in KiB.
        let spaced = line[..line.len() - path.len()].ends_with(' ');
        (spaced && word(path).0.contains('/')).then_some(Self { size, space, path })
    }
}

/// Whether this is a line of `hdfs dfs -count`, which has three numbers.
pub(super) fn is_count(line: &str) -> bool {
    line.starts_with("DIR_COUNT")
        || Size::leading(line)
            .and_then(|(_, rest)| Entry::of(rest))
            .is_some_and(|entry| entry.space.is_some())
}

pub(super) fn is_named_as_a_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let by_hive = name
        .split_once('_')
        .is_some_and(|(task, _)| task.len() == HIVE_TASK_DIGITS && task.parse::<u32>().is_ok());
    name.contains('.') && !name.ends_with(".db")
        || name.starts_with("part-")
        || name.starts_with('_')
        || by_hive
}

/// The replication of a file, or an error if its space is no whole multiple of its size, as a directory's may be.
fn replication(size: Size, space: Size, path: &str) -> Result<u16> {
    let ratio = space.bytes as f64 / size.bytes as f64;
    let tolerance = if size.rounded || space.rounded {
        ROUNDING_ERROR * ratio
    } else {
        0.0
    };
    if (ratio - ratio.round()).abs() > tolerance {
        return Err(totals(&format!(
            "{} is a directory, or a file that is open or erasure-coded",
            quoted(path)
        )));
    }
    Ok(ratio.round() as u16)
}

fn totals(sign: &str) -> Error {
    Error::input(format!(
        "`-du` gives only the total of a directory, and {sign}"
    ))
    .remedy(LIST_FILES)
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    let mut doubtful = Tally::default();
    read_lines(source, files, |line, files| {
        let Some(Entry { size, space, path }) = Entry::of(line) else {
            return Ok(word(line).0 == "SIZE");
        };
        if path.ends_with('/') {
            return Err(totals(&format!("{} is one", quoted(path))));
        }
        if !is_named_as_a_file(path) {
            doubtful.add(path);
        }
        let mut layout = Layout::default();
        if let Some(space) = space
            && size.bytes > 0
        {
            layout.replication = Some(replication(size, space, path)?).filter(|&count| count > 0);
        }
        files.file(path, size, layout)
    })?;
    let mut note =
        "`-du` does not tell files from directories, so each line is taken as one file".to_owned();
    if let Some(sign) = doubtful.note("these are named as directories are") {
        if doubtful.is_most_of(files.inventory.len()) {
            return Err(totals(&sign));
        }
        note += &format!(", though {sign}");
    }
    files.note(note);
    files.note_open_end(source);
    files.sort_as_hdfs()
}
