//! TOML as people type it, and what they are told when it is wrong.

use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use crate::error::nearest;
use crate::{Error, Result};

/// Undoes what pasting adds: other line ends, a prompt or a code fence, and unbreakable spaces around keys.
pub(super) fn as_typed(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines = text.lines().map(|line| match line.trim_start() {
        pasted if pasted.starts_with("```") || pasted.starts_with("$ ") => "\n".to_owned(),
        _ => {
            let (unquoted, rest) = line.split_at(line.find(['"', '\'']).unwrap_or(line.len()));
            format!("{}{rest}\n", unquoted.replace('\u{a0}', " "))
        }
    });
    lines.collect()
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
    let entries = table.iter().flat_map(|(key, value)| match value {
        Value::Table(inner) => flattened(inner)
            .into_iter()
            .map(|(rest, text)| (format!("{key}.{rest}"), text))
            .collect(),
        other => vec![(key.clone(), text(other))],
    });
    entries.collect()
}

pub(super) fn note_places(table: &DeTable, prefix: &str, note: &mut impl FnMut(String, usize)) {
    for (key, value) in table {
        let path = format!("{prefix}{}", key.get_ref());
        match value.get_ref() {
            DeValue::Table(inner) => note_places(inner, &format!("{path}."), note),
            DeValue::Array(items) => {
                for (index, inner) in items
                    .iter()
                    .enumerate()
                    .filter_map(|(index, item)| Some((index, item.get_ref().as_table()?)))
                {
                    note_places(inner, &format!("{path}.{index}."), note);
                }
            }
            _ => {}
        }
        note(path, key.span().start);
    }
}

/// Serde's message, with the nearest key where one is unknown.
pub(super) fn explain(message: &str) -> Error {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.starts_with("unknown "), quoted.next()) {
        (true, Some(unknown)) => {
            let (known, what): (Vec<_>, _) =
                (quoted.collect(), if message.starts_with("unknown field") { "key" } else { "choice" });
            Error::input(format!("unknown {what} `{unknown}`")).remedy(
                match nearest(unknown, known.iter().copied(), 2.max(unknown.len() / 3)) {
                    Some(key) => format!("did you mean `{key}`?"),
                    None => format!("here splitsim takes {}", known.join(", ")),
                },
            )
        }
        _ if message.starts_with("invalid type: string")
            && ["64", "usize", "u16", "u32", "boolean"].iter().any(|wanted| message.ends_with(wanted)) =>
        {
            Error::input(plainly(message)).remedy("write it as a bare value, with no quotes or unit")
        }
        _ if message.contains("help:") => Error::input(message.trim_end()),
        _ => Error::input(plainly(message))
            .remedy("a scenario is TOML, with straight quotes around text and units; `splitsim init` shows every key"),
    }
}

/// Without the names of Rust's types.
fn plainly(message: &str) -> String {
    let whole = ["u16", "u32", "u64", "usize", "i64"]
        .into_iter()
        .fold(message.trim_end().to_owned(), |text, name| {
            text.replace(name, "a whole number")
        });
    whole.replace("f64", "a number")
}
