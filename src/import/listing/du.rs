//! `hdfs dfs -du`. It prints a directory's total as it does a file's size, so directories are told by other signs.

use super::lines::read_lines;
use super::size::Size;
use super::{Collector, Form, LIST_FILES};
use crate::dataset::Layout;
use crate::import::console::{Tally, quoted, word};
use crate::import::source::Source;
use crate::{Error, Result};

pub(super) const FORM: Form = Form {
    name: "hdfs dfs -du",
    recognises: |line| entry(line).is_some(),
    read,
};

/// The size, the space of all replicas (which older releases leave out), and the path.
fn entry(line: &str) -> Option<(Size, Option<Size>, &str)> {
    let (size, rest) = Size::leading(line)?;
    let (space, path) =
        Size::leading(rest).map_or((None, rest), |(space, path)| (Some(space), path));
    // The `du` of Unix puts a tab here, and counts in KiB.
    let spaced = line[..line.len() - path.len()].ends_with(' ');
    (spaced && word(path).0.contains('/')).then_some((size, space, path))
}

/// Whether this is a line of `hdfs dfs -count`, which has three numbers.
pub(super) fn is_count(line: &str) -> bool {
    line.starts_with("DIR_COUNT")
        || Size::leading(line).is_some_and(|(_, rest)| matches!(entry(rest), Some((_, Some(_), _))))
}

pub(super) fn is_named_as_a_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let by_hive = name
        .split_once('_')
        .is_some_and(|(task, _)| task.len() == 6 && task.parse::<u32>().is_ok());
    name.contains('.') && !name.ends_with(".db")
        || name.starts_with("part-")
        || name.starts_with('_')
        || by_hive
}

/// A file takes a whole multiple of its size, and a directory of files with unlike replication does not.
fn replication(size: Size, space: Size, path: &str) -> Result<u16> {
    let ratio = space.bytes as f64 / size.bytes as f64;
    let tolerance = if size.rounded || space.rounded {
        0.07 * ratio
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
        let Some((size, space, path)) = entry(line) else {
            return Ok(word(line).0 == "SIZE");
        };
        if path.ends_with('/') {
            return Err(totals(&format!("{} is one", quoted(path))));
        }
        if !is_named_as_a_file(path) {
            doubtful.add(path);
        }
        let replication = space
            .filter(|_| size.bytes > 0)
            .map(|space| replication(size, space, path))
            .transpose()?;
        files.file(
            path,
            size,
            Layout {
                block_size: None,
                replication: replication.filter(|&count| count > 0),
            },
        )
    })?;
    match doubtful.note("these are named as directories are") {
        Some(sign) if 2 * doubtful.count > files.inventory.len() => return Err(totals(&sign)),
        sign => files.notes.push(format!(
            "`-du` does not tell files from directories, so each line is taken as one file{}",
            sign.map_or(String::new(), |sign| format!(", though {sign}"))
        )),
    }
    files.note_open_end(source);
    files.sort_as_hdfs()
}
