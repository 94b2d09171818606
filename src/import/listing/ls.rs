//! `hdfs dfs -ls`, with any of `-R`, `-h` and `-e`, on any of Hadoop's file systems.

use super::lines::read_lines;
use super::size::Size;
use super::{Collector, Form};
use crate::Result;
use crate::cluster::Storage;
use crate::dataset::Layout;
use crate::import::console::{Tally, check_count, has_shape, word};
use crate::import::source::Source;

pub(super) const FORM: Form =
    Form { name: "hdfs dfs -ls", recognises: |line| found(line).is_some() || Entry::of(line).is_some(), read };

struct Entry<'a> {
    is_directory: bool,
    is_striped: bool,
    replication: Option<u16>,
    size: Size,
    path: &'a str,
}

impl<'a> Entry<'a> {
    /// Owner and group may be blank or hold spaces, so the size is known by the date that follows it.
    fn of(line: &'a str) -> Option<Self> {
        let (mode, rest) = word(line);
        if !(10..=11).contains(&mode.len()) || !mode.bytes().all(|letter| b"-drwxtTsS+".contains(&letter)) {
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
                let replication = replication.parse().ok().filter(|&count| count > 0 && !is_striped);
                let entry = Self { is_directory: mode.starts_with('d'), is_striped, replication, size, path };
                return (has_shape(time, "99:99") && !path.is_empty()).then_some(entry);
            }
            is_striped = rest.starts_with("RS-") || rest.starts_with("XOR-");
            rest = word(rest).1;
        }
        None
    }
}

fn found(line: &str) -> Option<u32> {
    line.strip_prefix("Found ")?.trim_end_matches('s').strip_suffix(" item")?.parse().ok()
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    let (mut announced, mut entries, mut striped) = (0, 0, Tally::default());
    let (mut last_directory, mut recursive) = (None::<String>, false);
    read_lines(source, files, FORM.name, |line, files| {
        let Some(entry) = Entry::of(line) else {
            return Ok(found(line).inspect(|&count| announced += u64::from(count)).is_some());
        };
        entries += 1;
        if let Some(directory) = last_directory.take() {
            recursive |= entry.path.strip_prefix(&directory).is_some_and(|rest| rest.starts_with('/'));
        }
        if entry.is_directory {
            files.unlisted.add(entry.path);
            last_directory = Some(entry.path.to_owned());
            return Ok(true);
        }
        if entry.is_striped {
            striped.add(entry.path);
        }
        // Other file systems print a replication that means nothing.
        let on_hdfs = entry.path.starts_with('/') || Storage::of_path(entry.path).is_none_or(|on| on == Storage::Hdfs);
        files.file(
            entry.path,
            entry.size,
            Layout { block_size: None, replication: entry.replication.filter(|_| on_hdfs) },
        )?;
        Ok(true)
    })?;
    check_count(announced, entries, "items")?;
    if recursive {
        files.unlisted = Tally::default();
    }
    files.notes.extend(striped.note("erasure-coded files are taken as replicated"));
    files.note_open_end(source);
    files.sort_as_hdfs()
}
