//! TOML as people type it, and what they are told when it is wrong.

use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use crate::error::nearest;
use crate::{Error, Result};

/// A name that is within so many edits of a known one is taken for a slip.
pub(super) const SLIPS: usize = 2;

/// Undoes what pasting adds: other line ends, a prompt or a code fence, and unbreakable spaces around keys.
pub(super) fn as_typed(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut typed = String::with_capacity(text.len());
    for line in text.lines() {
        let start = line.trim_start();
        // A line that is dropped leaves an empty one, so that the rest keep their numbers.
        if !start.starts_with("```") && !start.starts_with("$ ") {
            let (unquoted, rest) = line.split_at(line.find(['"', '\'']).unwrap_or(line.len()));
            typed += &unquoted.replace('\u{a0}', " ");
            typed += rest;
        }
        typed.push('\n');
    }
    typed
}

/// Sets `path` below `target`. A key below a list of tables goes to the one numbered, or else to them all.
pub(super) fn assign(target: &mut Value, path: &[&str], value: &Value) -> Result<()> {
    let Some((&first, rest)) = path.split_first() else {
        *target = value.clone();
        return Ok(());
    };
    match (target, first.parse::<usize>()) {
        (Value::Array(items), Ok(index)) if index < items.len() => {
            assign(&mut items[index], rest, value)
        }
        (Value::Array(items), Err(_)) => items
            .iter_mut()
            .try_for_each(|item| assign(item, path, value)),
        (Value::Table(table), Err(_)) => {
            let is_list = ["files", "traits", "kinds"].contains(&first);
            let fresh = if is_list {
                Value::Array(vec![Table::new().into()])
            } else {
                Table::new().into()
            };
            assign(table.entry(first).or_insert(fresh), rest, value)
        }
        _ => Err(Error::input(format!("there is no `{first}` there"))
            .remedy("lists count from 0, as in files.0.count")),
    }
}

/// Each dotted key with its text, since a property's name may be written without quotes. Lists become `a,b`.
pub(super) fn flattened(table: &Table) -> Vec<(String, String)> {
    fn text(value: &Value) -> String {
        match value {
            Value::String(text) => text.clone(),
            Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
            other => other.to_string(),
        }
    }
    let mut entries = Vec::new();
    for (key, value) in table {
        if let Value::Table(inner) = value {
            for (rest, text) in flattened(inner) {
                entries.push((format!("{key}.{rest}"), text));
            }
        } else {
            entries.push((key.clone(), text(value)));
        }
    }
    entries
}

/// Calls `note` with the dotted path of each key, and the offset in the text at which it stands.
pub(super) fn note_places(table: &DeTable, prefix: &str, note: &mut impl FnMut(String, usize)) {
    for (key, value) in table {
        let path = format!("{prefix}{}", key.get_ref());
        match value.get_ref() {
            DeValue::Table(inner) => note_places(inner, &format!("{path}."), note),
            DeValue::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    if let Some(inner) = item.get_ref().as_table() {
                        note_places(inner, &format!("{path}.{index}."), note);
                    }
                }
            }
            _ => {}
        }
        note(path, key.span().start);
    }
}

/// Serde's message in a user's words, with a remedy.
pub(super) fn explain(message: &str) -> Error {
    /// How serde's messages end where a number or a switch was expected.
    const BARE_TYPES: [&str; 5] = ["64", "usize", "u16", "u32", "boolean"];

    let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
    let wants_bare_value = BARE_TYPES.iter().any(|name| message.ends_with(name));
    if message.starts_with("unknown ")
        && let [unknown, known @ ..] = &quoted[..]
    {
        let what = if message.starts_with("unknown field") {
            "key"
        } else {
            "choice"
        };
        Error::input(format!("unknown {what} `{unknown}`")).remedy(suggestion(unknown, known))
    } else if message.starts_with("invalid type: string") && wants_bare_value {
        Error::input(plainly(message)).remedy("write it as a bare value, with no quotes or unit")
    } else if message.contains("help:") {
        Error::input(message.trim_end())
    } else {
        Error::input(plainly(message)).remedy(
            "a scenario is TOML, with straight quotes around text and units; \
             `splitsim init` shows every key",
        )
    }
}

/// The known name that `unknown` may be a slip for, or else all of them.
fn suggestion(unknown: &str, known: &[&str]) -> String {
    const LETTERS_FOR_EACH_SLIP: usize = 3;
    let slips = SLIPS.max(unknown.len() / LETTERS_FOR_EACH_SLIP);
    match nearest(unknown, known.iter().copied(), slips) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("here splitsim takes {}", known.join(", ")),
    }
}

/// `message` without the names of Rust's types.
fn plainly(message: &str) -> String {
    let mut text = message.trim_end().replace("f64", "a number");
    for name in ["u16", "u32", "u64", "usize", "i64"] {
        text = text.replace(name, "a whole number");
    }
    text
}
