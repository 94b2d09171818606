//! `gsutil ls -l` and `gcloud storage ls -l`, with any of `-r`, `-h` and `--readable-sizes`.

use super::collector::{Collector, Form};
use super::lines::read_lines;
use super::size::Size;
use crate::dataset::Layout;
use crate::import::console::{check_count, count_after, has_shape, word};
use crate::import::source::Source;
use crate::{Error, Result};

pub(super) const LIST_OBJECTS: &str =
    "list every object: `gsutil ls -l -r URI` or `gcloud storage ls -l --recursive URI`";

pub(super) const FORM: Form = Form {
    name: "gsutil ls -l",
    recognises: |line| object(line).is_some(),
    read,
};

fn object(line: &str) -> Option<(Size, &str)> {
    let (size, rest) = Size::leading_or_joined(line)?;
    let (stamp, uri) = word(rest);
    let uri = uri.split_once("  etag=").map_or(uri, |(uri, _)| uri);
    (has_shape(stamp, "9999-99-99T99:99:99Z") && uri.contains("://")).then_some((size, uri))
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    files.full_listing = LIST_OBJECTS;
    let mut announced = None;
    let mut objects = 0;
    read_lines(source, files, |line, files| {
        if let Some((size, uri)) = object(line) {
            if uri.contains(" metageneration=") {
                return Err(Error::input(
                    "the listing has every version of each object, and a job reads only the live one",
                )
                .remedy("list again without `-a` or `--all-versions`"));
            }
            objects += 1;
            files.unlisted.enter_parent_of(uri);
            files.file(uri, size, Layout::default())?;
        } else if let Some(count) = count_after(line, "TOTAL: ") {
            *announced.get_or_insert(0) += count;
        } else if line.starts_with("gs://") && line.ends_with("/:") {
            files.unlisted.enter(line.trim_end_matches(':'));
        } else if line.starts_with("gs://") && line.ends_with('/') {
            files.unlisted.add(line);
        } else {
            return Ok(false);
        }
        Ok(true)
    })?;
    if announced.is_none() {
        files.notes.push(
            "the closing TOTAL line is missing: check that the listing is not cut short".into(),
        );
    }
    check_count(announced.unwrap_or(0), objects, "objects")
}
