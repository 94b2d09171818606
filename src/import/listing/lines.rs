//! The rule for listings that are read by the line: no line is dropped without a word, unless it is chatter.

use super::collector::Collector;
use crate::Result;
use crate::import::console::{LineTally, is_chatter, not_understood};
use crate::import::source::Source;

/// Hands each line to `take`, which says whether it is a line of this form.
pub(super) fn read_lines(
    source: &mut Source,
    files: &mut Collector,
    mut take: impl FnMut(&str, &mut Collector) -> Result<bool>,
) -> Result<()> {
    const COMPLAINTS: [&str; 5] = [
        "ls: ",
        "du: ",
        "fsck: ",
        "CommandException: ",
        "An error occurred",
    ];
    let mut started = false;
    let mut preamble = LineTally::default();
    let mut complaints = LineTally::default();
    source.each_line(|line, number| {
        if take(line, files)? {
            started = true;
        } else if COMPLAINTS.iter().any(|opening| line.starts_with(opening)) {
            complaints.add(number);
        } else if !is_chatter(line) {
            if started {
                return Err(not_understood(files.form));
            }
            preamble.add(number);
        }
        Ok(())
    })?;
    files.note(preamble.note("lines before the listing are skipped"));
    files.note(complaints.note("files may be missing, since the command reported errors"));
    Ok(())
}
