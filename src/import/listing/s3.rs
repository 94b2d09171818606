//! `aws s3 ls`, with any of `--recursive`, `--human-readable` and `--summarize`.

use super::collector::{Collector, Form};
use super::lines::read_lines;
use super::size::Size;
use crate::Result;
use crate::cluster::Storage;
use crate::dataset::Layout;
use crate::import::console::{check_count, count_after, has_shape, word};
use crate::import::source::Source;

pub(super) const FORM: Form = Form {
    name: "aws s3 ls",
    recognises: |line| object(line).is_some() || prefix(line).is_some(),
    read,
};

/// The size is aligned to the right of so many columns, and then comes one space.
const SIZE_WIDTH: usize = 10;

fn object(line: &str) -> Option<(Size, &str)> {
    const STAMP: &str = "9999-99-99 99:99:99 ";
    let (stamp, rest) = line.split_at_checked(STAMP.len())?;
    if !has_shape(stamp, STAMP) {
        return None;
    }
    let text = rest.trim_start();
    let (number, after_number) = word(text);
    let (unit, _) = word(after_number);
    let number_end = rest.len() - text.len() + number.len();
    let unit_end = rest.len() - after_number.len() + unit.len();
    // A key may start with a word such as `G` or `Bytes`, so a unit is known by its place or by the decimal before it.
    let has_unit = match unit {
        "Byte" | "Bytes" => number_end < SIZE_WIDTH,
        "KiB" | "MiB" | "GiB" | "TiB" | "PiB" => number.contains('.') || unit_end == SIZE_WIDTH,
        _ => false,
    };
    if has_unit {
        return Size::leading(text);
    }
    let key = if number_end == SIZE_WIDTH {
        rest.get(SIZE_WIDTH + 1..).unwrap_or("")
    } else {
        after_number
    };
    Some((Size::exact(number.parse().ok()?), key))
}

fn prefix(line: &str) -> Option<&str> {
    line.strip_prefix("PRE ")
        .filter(|prefix| prefix.ends_with('/'))
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    files.inventory.storage = Some(Storage::S3);
    files.full_listing = "list every object: `aws s3 ls --recursive URI`";
    let mut announced = 0;
    let mut objects = 0;
    read_lines(source, files, |line, files| {
        if let Some((size, key)) = object(line) {
            objects += 1;
            // The marker of the listed prefix itself has no name.
            if key.is_empty() {
                return Ok(size.bytes == 0);
            }
            files.file(key, size, Layout::default())?;
        } else if let Some(prefix) = prefix(line) {
            files.unlisted.add(prefix);
        } else if let Some(count) = count_after(line, "Total Objects: ") {
            announced += count;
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
