//! `aws s3 ls`, with any of `--recursive`, `--human-readable` and `--summarize`.

use super::lines::read_lines;
use super::size::Size;
use super::{Collector, Form};
use crate::Result;
use crate::cluster::Storage;
use crate::dataset::Layout;
use crate::import::console::{check_count, has_shape, word};
use crate::import::source::Source;

pub(super) const FORM: Form =
    Form { name: "aws s3 ls", recognises: |line| object(line).is_some() || prefix(line).is_some(), read };

fn object(line: &str) -> Option<(Size, &str)> {
    let (stamp, rest) = line.split_at_checked(20)?;
    has_shape(stamp, "9999-99-99 99:99:99 ").then(|| Size::leading(rest.trim_start()))?
}

fn prefix(line: &str) -> Option<&str> {
    line.strip_prefix("PRE ").filter(|prefix| prefix.ends_with('/'))
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    files.inventory.storage = Some(Storage::S3);
    files.full_listing = "list every object: `aws s3 ls --recursive URI`";
    let (mut announced, mut objects) = (0, 0);
    read_lines(source, files, FORM.name, |line, files| {
        if let Some((size, key)) = object(line) {
            objects += 1;
            // The marker of the listed prefix itself has no name.
            if key.is_empty() {
                return Ok(size.bytes == 0);
            }
            files.file(key, size, Layout::default())?;
        } else if let Some(prefix) = prefix(line) {
            files.unlisted.add(prefix);
        } else if let Some(Ok(count)) = line.strip_prefix("Total Objects: ").map(|count| word(count).0.parse::<u32>()) {
            announced += u64::from(count);
        } else {
            return Ok(line.starts_with("Total Size:"));
        }
        Ok(true)
    })?;
    if announced == 0 {
        files.note_open_end(source);
    }
    check_count(announced, objects, "objects")
}
