//! `gsutil du` and `gcloud storage du`: each object, and the total of each directory, which ends in a slash.

use super::collector::{Collector, Form};
use super::du::is_named_as_a_file;
use super::gsutil::LIST_OBJECTS;
use super::lines::read_lines;
use super::size::Size;
use crate::dataset::Layout;
use crate::import::console::Tally;
use crate::import::source::Source;
use crate::uri::without_secrets;
use crate::{Error, Result};

pub(super) const FORM: Form = Form {
    name: "gsutil du",
    recognises: |line| Size::leading_or_joined(line).is_some_and(|(_, uri)| is_uri(uri)),
    read,
};

fn is_uri(text: &str) -> bool {
    text.starts_with("gs://")
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    files.full_listing = LIST_OBJECTS;
    let mut marks_directories = false;
    let mut doubtful = Tally::default();
    read_lines(source, files, |line, files| {
        let Some((size, uri)) = Size::leading_or_joined(line) else {
            return Ok(false);
        };
        if !is_uri(uri) {
            return Ok(uri == "total");
        }
        let is_bucket = !uri["gs://".len()..].contains('/');
        if uri.ends_with('/') || is_bucket {
            marks_directories = true;
            if size.bytes > 0 {
                files.unlisted.add(&without_secrets(uri));
            }
        } else if files.file(uri, size, Layout::default())? && !is_named_as_a_file(uri) {
            doubtful.add(uri);
        }
        Ok(true)
    })?;
    // A total comes after its objects, or with `-s` in place of them.
    for file in 0..files.inventory.len() {
        let path = files.inventory.path(file);
        for (slash, _) in path.match_indices('/') {
            files.unlisted.enter(&path[..slash]);
        }
    }
    // With `-s`, a directory that was typed without its slash is printed like an object.
    if !marks_directories && let Some(sign) = doubtful.note("these are named as directories are") {
        if doubtful.is_most_of(files.inventory.len()) {
            return Err(Error::input(format!(
                "`du -s` gives only the total of a directory, and {sign}"
            ))
            .remedy(LIST_OBJECTS));
        }
        files.note(format!("each line is taken as one object, though {sign}"));
    }
    files.note_open_end(source);
    Ok(())
}
