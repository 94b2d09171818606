//! The `set` statements of a Hive or Spark SQL script. Its other statements are passed over.

use super::{Definitions, is_property_name};
use crate::import::console::word;
use crate::import::source::Source;
use crate::{Place, Result};

pub(super) fn recognises(head: &str) -> bool {
    head.split(['\n', '\r', ';'])
        .any(|statement| assignment(statement.trim().trim_start_matches("--")).is_some())
}

/// What follows `set`, perhaps after a pasted prompt.
fn assignment(statement: &str) -> Option<&str> {
    let after_prompt = || {
        statement
            .split_once("> ")
            .filter(|(prompt, _)| prompt.contains("hive") || prompt.contains("sql"))
    };
    [Some(statement), after_prompt().map(|(_, rest)| rest)]
        .into_iter()
        .flatten()
        .find_map(|statement| {
            let (verb, rest) = word(statement.trim());
            verb.eq_ignore_ascii_case("set").then_some(rest)
        })
}

/// The parts of a line between its semicolons, up to any comment.
fn parts(line: &str) -> Vec<&str> {
    let (mut parts, mut start, mut quote, mut previous) = (Vec::new(), 0, None, ' ');
    let mut end = line.len();
    for (at, letter) in line.char_indices() {
        match (letter, quote) {
            _ if previous == '\\' => {}
            ('\'' | '"', None) => quote = Some(letter),
            (_, Some(open)) if open == letter => quote = None,
            (';', None) => parts.push(&line[std::mem::replace(&mut start, at + 1)..at]),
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
            definitions.set(name, value.trim(), Place::line(&file, line));
        }
    };
    let (mut statement, mut first_line, mut in_comment) = (String::new(), 0, false);
    source.each_line(|mut line, number| {
        if in_comment || line.starts_with("/*") {
            let after = line.split_once("*/");
            (in_comment, line) = (after.is_none(), after.map_or("", |(_, after)| after));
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
