//! Hosts with no header, as in Hadoop's `workers` and the files of a topology script.
//!
//! A line is a host, perhaps under both its address and its names, and then perhaps its rack.

use super::mention::{COMMANDS, Mention};
use super::table::{ADDRESS, HOST};
use crate::Result;
use crate::import::console::{LineTally, is_chatter, not_understood};
use crate::import::hosts::{host_in, is_address, rack_path};
use crate::import::source::Source;
use crate::import::table::{Header, is_remark};

fn cells(line: &str) -> Vec<&str> {
    let uncommented = line.split('#').next().unwrap_or(line);
    uncommented
        .split([' ', '\t', ',', ';', '|', '=', '"'])
        .filter(|cell| !cell.is_empty())
        .collect()
}

fn has_digit(text: &str) -> bool {
    text.contains(|letter: char| letter.is_ascii_digit())
}

/// Whether the last of a line's cells is a rack. Without its slash it could be any word of a title, or a password.
fn ends_in_rack(line: &str, cells: &[&str]) -> bool {
    match cells {
        [] | [_] => false,
        [.., last] if last.starts_with('/') => true,
        [.., last] if last.to_ascii_lowercase().starts_with("rack") && has_digit(last) => true,
        [first, .., last] if is_address(first) => last.parse::<u32>().is_ok(),
        [host, rack] => {
            has_digit(host) && !is_address(rack) && !line.contains('=') && !names_a_secret(host)
        }
        _ => false,
    }
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["secret", "password", "token", "key"]
        .iter()
        .any(|sign| name.contains(sign))
}

fn mention(line: &str) -> Option<Mention> {
    let mut cells = cells(line);
    let rack = if ends_in_rack(line, &cells) {
        cells.pop().map(rack_path)
    } else {
        None
    };
    let names: Vec<String> = cells
        .iter()
        .map(|cell| host_in(cell).map(str::to_owned))
        .collect::<Option<_>>()?;
    let is_one_host = names.len() == 1 || names.iter().any(|name| is_address(name));
    is_one_host.then_some(Mention {
        names,
        rack,
        ..Mention::default()
    })
}

fn has_slashed_rack(line: &str) -> bool {
    cells(line).last().is_some_and(|cell| cell.starts_with('/')) && mention(line).is_some()
}

/// Whether a line is the header of a single column. `worker` and `datanode` are the names of hosts too.
fn is_lone_header(line: &str) -> bool {
    let header = Header::written(line, ',');
    (header.has(&HOST) || header.has(&ADDRESS)) && !header.has(&["worker", "datanode"])
}

pub(super) fn read(source: &mut Source, notes: &mut Vec<String>) -> Result<Vec<Mention>> {
    // Only racks with slashes make hosts plain enough to tell a title from them.
    let may_have_title = source.head()?.split(['\n', '\r']).any(has_slashed_rack);
    let mut mentions = Vec::new();
    let mut skipped = LineTally::default();
    source.each_line(|line, number| {
        let cells = cells(line);
        let Some(&last) = cells.last() else {
            return Ok(());
        };
        let is_section = line.starts_with('[') && line.ends_with(']');
        // A comment's `#` after a host would pass for a prompt.
        let uncommented = line
            .split(" #")
            .next()
            .and_then(|rest| rest.split("\t#").next())
            .unwrap_or(line);
        if is_section || line.starts_with("sep=") || is_chatter(uncommented) {
            return Ok(());
        }
        let found = mention(line);
        let is_words = found.is_none() || !has_digit(last) && !last.contains(['.', '/']);
        let is_heading = is_lone_header(line) || may_have_title && is_words && !line.contains(" /");
        if mentions.is_empty() && is_heading || is_remark(cells[0]) {
            skipped.add(number);
        } else {
            let mention =
                found.ok_or_else(|| not_understood("a listing of hosts").remedy(COMMANDS))?;
            mentions.push(mention);
        }
        Ok(())
    })?;
    notes.extend(skipped.note("titles and totals are skipped"));
    Ok(mentions)
}
