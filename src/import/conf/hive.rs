//! The `set` statements of a Hive or Spark SQL script. Its other statements are passed over.

use super::definitions::{Definitions, is_property_name};
use crate::import::console::word;
use crate::import::source::Source;
use crate::{Place, Result};

pub(super) fn recognises(head: &str) -> bool {
    head.split(['\n', '\r', ';'])
        .any(|statement| assignment(statement.trim().trim_start_matches("--")).is_some())
}

/// What follows `set`, perhaps after a pasted prompt.
fn assignment(statement: &str) -> Option<&str> {
    let after_set = |text| {
        let (verb, rest) = word(str::trim(text));
        verb.eq_ignore_ascii_case("set").then_some(rest)
    };
    if let Some(rest) = after_set(statement) {
        return Some(rest);
    }
    let (prompt, typed) = statement.split_once("> ")?;
    if prompt.contains("hive") || prompt.contains("sql") {
        after_set(typed)
    } else {
        None
    }
}

/// The parts of a line between its semicolons, up to any comment.
fn parts(line: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut end = line.len();
    let mut quote = None;
    let mut previous = ' ';
    for (at, letter) in line.char_indices() {
        match (letter, quote) {
            _ if previous == '\\' => {}
            ('\'' | '"', None) => quote = Some(letter),
            (_, Some(open)) if open == letter => quote = None,
            (';', None) => {
                parts.push(&line[start..at]);
                start = at + 1;
            }
            ('-', None) if line[at..].starts_with("--") => {
                end = at;
                break;
            }
            _ => {}
        }
        previous = letter;
    }
    parts.push(&line[start..end]);
    parts
}

pub(super) fn read(source: &mut Source, definitions: &mut Definitions) -> Result<()> {
    let file = source.name.clone();
    let mut run = |statement: &str, line| {
        // `hivevar:`, `system:` and `env:` name variables, not properties, and fail the test of a name.
        if let Some((name, value)) =
            assignment(statement).and_then(|assignment| assignment.split_once('='))
            && let name = name.trim().trim_start_matches("hiveconf:")
            && is_property_name(name)
        {
            definitions.set_in_script(name, value.trim(), Place::line(&file, line));
        }
    };
    let mut statement = String::new();
    let mut first_line = 0;
    let mut in_comment = false;
    source.each_line(|mut line, number| {
        if in_comment || line.starts_with("/*") {
            let after = line.split_once("*/");
            in_comment = after.is_none();
            line = after.map_or("", |(_, after)| after);
        }
        for (index, part) in parts(line).into_iter().enumerate() {
            // A list of settings is often pasted without its semicolons.
            let starts_anew = assignment(part).is_some() && assignment(&statement).is_some();
            if index > 0 || starts_anew || statement.trim().is_empty() {
                run(&std::mem::take(&mut statement), first_line);
                first_line = number;
            }
            if !part.starts_with(['#', '!']) {
                statement.extend([part, " "]);
            }
        }
        Ok(())
    })?;
    run(&statement, first_line);
    Ok(())
}
