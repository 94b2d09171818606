//! `ls -l` of GNU and BSD, with any of `-R`, `-a`, `-h` and the named styles of time.

use std::borrow::Cow;

use super::collector::{Collector, Form};
use super::lines::read_lines;
use super::size::Size;
use crate::Result;
use crate::cluster::Storage;
use crate::dataset::Layout;
use crate::import::console::{Tally, has_shape, word};
use crate::import::source::Source;

pub(super) const FORM: Form = Form {
    name: "ls -l",
    recognises,
    read,
};

/// Where `hdfs dfs -ls` ends its second column.
const HDFS_REPLICATION_END: usize = 14;

fn recognises(line: &str) -> bool {
    line.strip_prefix("total ").and_then(Size::joined).is_some()
        || Entry::of(line).is_some_and(|entry| !entry.may_be_of_hdfs)
}

enum Kind {
    File,
    Directory,
    Link,
    /// A device, a pipe or a socket.
    Special,
}

struct Entry<'a> {
    kind: Kind,
    size: Size,
    name: &'a str,
    /// Whether the line could be from `hdfs dfs -ls`, which prints almost what `--time-style=long-iso` does.
    may_be_of_hdfs: bool,
}

impl<'a> Entry<'a> {
    /// Parses a line, finding the size by the time after it, since owner and group may be absent or hold spaces.
    fn of(line: &'a str) -> Option<Self> {
        let (mode, after_mode) = word(line);
        let permissions = mode
            .trim_end_matches(['.', '+', '@'])
            .strip_prefix(['-', 'd', 'l', 'b', 'c', 'p', 's'])?;
        if permissions.len() != "rwxrwxrwx".len()
            || !permissions
                .bytes()
                .all(|letter| b"-rwxsStT".contains(&letter))
        {
            return None;
        }
        let kind = match mode.chars().next()? {
            '-' => Kind::File,
            'd' => Kind::Directory,
            'l' => Kind::Link,
            _ => Kind::Special,
        };
        let (links, mut rest) = word(after_mode);
        links.parse::<u32>().ok()?;
        let links_end = line.len() - after_mode.len() + links.len();
        while !rest.is_empty() {
            let (column, timed) = word(rest);
            if let Some(size) = Size::joined(column)
                && let Some(name) = after_time(timed).filter(|name| !name.is_empty())
            {
                let time = timed[..timed.len() - name.len()].trim_end();
                let has_replication =
                    links_end >= HDFS_REPLICATION_END || links != "1" || name.contains("://");
                let may_be_of_hdfs = matches!(kind, Kind::File)
                    && has_shape(time, "9999-99-99 99:99")
                    && !size.rounded
                    && has_replication;
                // `-F` marks what can be run.
                let name = match name.strip_suffix('*') {
                    Some(unmarked) if permissions.contains('x') => unmarked,
                    _ => name,
                };
                return Some(Self {
                    kind,
                    size,
                    name,
                    may_be_of_hdfs,
                });
            }
            rest = timed;
        }
        None
    }
}

/// What follows the date and time that `text` starts with.
fn after_time(text: &str) -> Option<&str> {
    let is_clock = |text: &str| has_shape(text, "99:99") || has_shape(text, "9:99");
    let has_seconds = |text: &str| {
        text.get(..8)
            .is_some_and(|start| has_shape(start, "99:99:99"))
    };
    let is_day = |text: &str| matches!(text.trim_end_matches(['.', '日']).parse(), Ok(1..=31_u8));
    let is_month =
        |text: &str| text.starts_with(char::is_alphabetic) || text.ends_with(['月', '월']);
    let (first, after_first) = word(text);
    let (second, after_second) = word(after_first);
    let (third, after_third) = word(after_second);
    if has_shape(first, "9999-99-99") || has_shape(first, "99-99") {
        let is_zone = has_shape(third, "+9999") || has_shape(third, "-9999");
        return Some(if has_seconds(second) && is_zone {
            after_third
        } else if has_seconds(second) || is_clock(second) {
            after_second
        } else {
            after_first
        });
    }
    if !(is_month(first) && is_day(second) || is_day(first) && is_month(second)) {
        return None;
    }
    if has_seconds(third) {
        // BSD's `-T` puts the year last.
        let (year, name) = word(after_third);
        return has_shape(year, "9999").then_some(name);
    }
    (is_clock(third) || has_shape(third, "9999")).then_some(after_third)
}

/// A name without the quotes that GNU puts around it on a terminal.
fn unquoted(name: &str) -> Cow<'_, str> {
    if name.starts_with(['\'', '"'])
        && let Some([only]) = shlex::split(name).as_deref()
    {
        return only.clone().into();
    }
    name.into()
}

/// The prefix of the files under a heading such as `./logs:`.
fn prefix_under(heading: &str) -> String {
    let directory = format!("{}/", unquoted(heading).trim_end_matches('/')).replace("//", "/");
    directory.trim_start_matches("./").to_owned()
}

#[derive(Default)]
struct Reader {
    /// The directory of the last heading, with its slash.
    prefix: Option<String>,
    /// The directories that were listed before any heading.
    first_directories: Vec<String>,
    /// Whether a file or directory was listed since the last heading.
    has_entries: bool,
    links: Tally,
}

impl Reader {
    fn line(&mut self, line: &str, files: &mut Collector) -> Result<bool> {
        if let Some(entry) = Entry::of(line) {
            self.entry(&entry, files)?;
        } else if let Some(heading) = line.strip_suffix(':') {
            self.heading(prefix_under(heading), files)?;
        } else {
            // `total 8`, in any language.
            let (label, blocks) = word(line);
            return Ok(!self.has_entries
                && label.starts_with(char::is_alphabetic)
                && Size::joined(blocks).is_some());
        }
        Ok(true)
    }

    fn entry(&mut self, entry: &Entry, files: &mut Collector) -> Result<()> {
        self.has_entries = true;
        let name = unquoted(entry.name);
        let name = name.trim_start_matches("./").trim_end_matches('/');
        let path = format!("{}{name}", self.prefix.as_deref().unwrap_or(""));
        match entry.kind {
            Kind::File => {
                files.file(&path, entry.size, Layout::default())?;
            }
            Kind::Directory => {
                files.unlisted.add(&path);
                if self.prefix.is_none() {
                    self.first_directories.push(path);
                }
            }
            Kind::Link => self.links.add(path.split(" -> ").next().unwrap_or(&path)),
            Kind::Special => {}
        }
        Ok(())
    }

    fn heading(&mut self, prefix: String, files: &mut Collector) -> Result<()> {
        // BSD prints no heading for the directory that it was given, so only that of its first child names it.
        let root = std::mem::take(&mut self.first_directories)
            .iter()
            .find_map(|child| {
                prefix
                    .strip_suffix(&format!("{child}/"))
                    .filter(|root| root.ends_with('/'))
                    .map(str::to_owned)
            });
        if let Some(root) = root {
            files.prefix_paths(&root)?;
            files.unlisted.prefix_paths(&root);
        }
        files.unlisted.enter(&prefix);
        self.prefix = Some(prefix);
        self.has_entries = false;
        Ok(())
    }
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    files.inventory.storage = Some(Storage::Local);
    files.full_listing = "list every file, and follow links: `ls -l -R -L DIR`";
    let mut reader = Reader::default();
    read_lines(source, files, |line, files| reader.line(line, files))?;
    files.notes.push(
        "`ls -l` lists local files; if the job reads them from elsewhere, set `cluster.storage`"
            .into(),
    );
    let note = "what symbolic links point to is left out, unless `ls` is given `-L`";
    files.note(reader.links.note(note));
    files.note_open_end(source);
    Ok(())
}
