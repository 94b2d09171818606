//! `hdfs dfs -ls`, with any of `-R`, `-h` and `-e`, on any of Hadoop's file systems.

use super::collector::{Collector, Form};
use super::lines::read_lines;
use super::size::Size;
use super::unlisted::Unlisted;
use crate::Result;
use crate::cluster::Storage;
use crate::dataset::Layout;
use crate::import::console::{Tally, check_count, has_shape, word};
use crate::import::source::Source;

pub(super) const FORM: Form = Form {
    name: "hdfs dfs -ls",
    recognises: |line| announced_count(line).is_some() || Entry::of(line).is_some(),
    read,
};

struct Entry<'a> {
    is_directory: bool,
    is_striped: bool,
    replication: Option<u16>,
    size: Size,
    path: &'a str,
}

impl<'a> Entry<'a> {
    /// Parses a line, finding the size by the date after it, since owner and group may be blank or hold spaces.
    fn of(line: &'a str) -> Option<Self> {
        let (mode, rest) = word(line);
        if !(10..=11).contains(&mode.len())
            || !mode.bytes().all(|letter| b"-drwxtTsS+".contains(&letter))
        {
            return None;
        }
        let (replication, mut rest) = word(rest);
        let mut is_striped = false;
        while !rest.is_empty() {
            if let Some((size, dated)) = Size::leading(rest)
                && let (date, timed) = word(dated)
                && has_shape(date, "9999-99-99")
            {
                let (time, path) = word(timed);
                let replication = match replication.parse() {
                    Ok(count) if count > 0 && !is_striped => Some(count),
                    _ => None,
                };
                let entry = Self {
                    is_directory: mode.starts_with('d'),
                    is_striped,
                    replication,
                    size,
                    path,
                };
                return (has_shape(time, "99:99") && !path.is_empty()).then_some(entry);
            }
            is_striped = rest.starts_with("RS-") || rest.starts_with("XOR-");
            rest = word(rest).1;
        }
        None
    }
}

/// The number in `Found 3 items`.
fn announced_count(line: &str) -> Option<u32> {
    line.strip_prefix("Found ")?
        .trim_end_matches('s')
        .strip_suffix(" item")?
        .parse()
        .ok()
}

/// The directories of a listing, and whether the command went into them.
#[derive(Default)]
struct Descent {
    /// The directory on the line before, whose first entry `-R` would print next.
    last_directory: Option<String>,
    is_recursive: bool,
    directories: Tally,
}

impl Descent {
    fn add(&mut self, entry: &Entry) {
        if let Some(directory) = self.last_directory.take() {
            self.is_recursive |= entry
                .path
                .strip_prefix(&directory)
                .is_some_and(|rest| rest.starts_with('/'));
        }
        if entry.is_directory {
            self.directories.add(entry.path);
            self.last_directory = Some(entry.path.to_owned());
        }
    }
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    let mut announced = 0;
    let mut entries = 0;
    let mut striped = Tally::default();
    let mut descent = Descent::default();
    read_lines(source, files, |line, files| {
        let Some(entry) = Entry::of(line) else {
            let Some(count) = announced_count(line) else {
                return Ok(false);
            };
            announced += u64::from(count);
            descent.last_directory = None;
            return Ok(true);
        };
        entries += 1;
        descent.add(&entry);
        // Only without `-R` does the command announce a count.
        if announced > 0 {
            files.unlisted.enter_parent_of(entry.path);
            if entry.is_directory {
                files.unlisted.add(entry.path);
            }
        }
        if entry.is_directory {
            return Ok(true);
        }
        if entry.is_striped {
            striped.add(entry.path);
        }
        // Other file systems print a replication that means nothing.
        let on_hdfs = entry.path.starts_with('/')
            || Storage::of_path(entry.path).is_none_or(|on| on == Storage::Hdfs);
        let layout = Layout {
            block_size: None,
            replication: if on_hdfs { entry.replication } else { None },
        };
        files.file(entry.path, entry.size, layout)?;
        Ok(true)
    })?;
    check_count(announced, entries, "items")?;
    if descent.is_recursive {
        files.unlisted = Unlisted::default();
    } else if announced == 0 {
        let note = "directories are taken as empty, as they are if `-R` was given";
        files.note(descent.directories.note(note));
    }
    files.note(striped.note("erasure-coded files are taken as replicated"));
    files.note_open_end(source);
    files.sort_as_hdfs()
}
