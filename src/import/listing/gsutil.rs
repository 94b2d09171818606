//! `gsutil ls -l` and `gcloud storage ls -l`, with `-h` or `-r`.

use super::lines::read_lines;
use super::size::Size;
use super::{Collector, Form};
use crate::Result;
use crate::dataset::Layout;
use crate::import::console::{Tally, check_count, has_shape, word};
use crate::import::source::Source;

pub(super) const FORM: Form = Form { name: "gsutil ls -l", recognises: |line| object(line).is_some(), read };

fn object(line: &str) -> Option<(Size, &str)> {
    let (size, rest) = Size::leading(line)?;
    let (stamp, uri) = word(rest);
    (has_shape(stamp, "9999-99-99T99:99:99Z") && uri.contains("://")).then_some((size, uri))
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    files.full_listing = "list every object: `gsutil ls -l -r URI`";
    let (mut announced, mut objects, mut recursive) = (None, 0, false);
    read_lines(source, files, FORM.name, |line, files| {
        if let Some((size, uri)) = object(line) {
            objects += 1;
            files.file(uri, size, Layout::default())?;
        } else if let Some(Ok(count)) = line.strip_prefix("TOTAL: ").map(|total| word(total).0.parse::<u32>()) {
            *announced.get_or_insert(0) += u64::from(count);
        } else if line.starts_with("gs://") && line.ends_with("/:") {
            recursive = true;
        } else if line.starts_with("gs://") && line.ends_with('/') {
            files.unlisted.add(line);
        } else {
            return Ok(false);
        }
        Ok(true)
    })?;
    if recursive {
        files.unlisted = Tally::default();
    }
    if announced.is_none() {
        files.notes.push("the closing TOTAL line is missing: check that the listing is not cut short".into());
    }
    check_count(announced.unwrap_or(0), objects, "objects")
}
