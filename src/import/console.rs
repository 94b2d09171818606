//! What a terminal shows around a tool's output, and the words and numbers of its lines.

use std::fmt::Display;

use crate::Error;
use crate::units::grouped;
use crate::uri::without_secrets;

/// A log message's level, or the sign that ends a prompt, stands within so many words of the line's start.
const OPENING_WORDS: usize = 4;

/// Whether a line is a prompt, a log message or the like, rather than output.
pub(super) fn is_chatter(line: &str) -> bool {
    const OPENINGS: [&str; 13] = [
        "#",
        "```",
        "SLF4J",
        "WARNING:",
        "log4j:",
        "DEPRECATED:",
        "Instead use",
        "Picked up ",
        "OpenJDK ",
        "Java HotSpot",
        "Connecting to namenode",
        "lsr: DEPRECATED",
        "Last login:",
    ];
    let timing = matches!(word(line).0, "real" | "user" | "sys")
        && line.ends_with('s')
        && line.contains('\t');
    OPENINGS.iter().any(|opening| line.starts_with(opening))
        || timing
        || is_log(line)
        || is_prompt(line)
}

fn is_log(line: &str) -> bool {
    let is_level = |word: &str| {
        matches!(
            word.trim_matches(['[', ']', ':']),
            "DEBUG" | "INFO" | "WARN" | "ERROR"
        )
    };
    !line.starts_with(['-', '/']) && line.split_whitespace().take(OPENING_WORDS).any(is_level)
}

fn is_prompt(line: &str) -> bool {
    let ends_prompt =
        |word: &str| word.ends_with(['$', '#', '%', '>', '❯']) && !word.contains([',', ';']);
    !line.starts_with(|first: char| first.is_ascii_digit() || "-/<".contains(first))
        && line.split_whitespace().take(OPENING_WORDS).any(ends_prompt)
}

/// The first word, and what follows the space after it.
pub(super) fn word(text: &str) -> (&str, &str) {
    let end = text
        .bytes()
        .position(|byte| byte.is_ascii_whitespace())
        .unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
}

/// The count that follows `label`, if the line starts with that.
pub(super) fn count_after(line: &str, label: &str) -> Option<u64> {
    let (count, _) = word(line.strip_prefix(label)?);
    count.parse::<u32>().ok().map(u64::from)
}

/// Whether `text` is `shape` with any digit for each `9`.
pub(super) fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| {
        if wanted == b'9' {
            byte.is_ascii_digit()
        } else {
            byte == wanted
        }
    };
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

/// Enough of `text` to know it by, in quotes and safe to print.
pub(super) fn quoted(text: &str) -> String {
    const SHOWN: usize = 120;
    let text = without_secrets(text);
    let start: String = text
        .chars()
        .take(SHOWN)
        .map(|letter| if letter.is_control() { ' ' } else { letter })
        .collect();
    let ellipsis = if text.chars().nth(SHOWN).is_some() {
        "..."
    } else {
        ""
    };
    format!("`{start}{ellipsis}`")
}

/// The error for a stray line, which it does not quote since the line may hold a password.
pub(super) fn not_understood(form: &str) -> Error {
    Error::input(format!("this is not a line of {form}"))
        .remedy("if the output was cut short or mixed with another, save it again; otherwise delete the line")
}

/// An error if a tool announced more than was found.
pub(super) fn check_count(announced: u64, found: u64, things: &str) -> crate::Result<()> {
    if found >= announced {
        return Ok(());
    }
    Err(Error::input(format!(
        "it is cut short: it announces {announced} {things} and holds {found}"
    ))
    .remedy(
        "save the command's whole output, or delete the count if the rest is left out on purpose",
    ))
}

/// Lines that were skipped for one reason. They may hold passwords, so only their numbers are kept.
#[derive(Default)]
pub(super) struct LineTally {
    count: u64,
    first: u64,
}

impl LineTally {
    pub fn add(&mut self, line: u64) {
        if self.count == 0 {
            self.first = line;
        }
        self.count += 1;
    }

    /// `what`, followed by the lines, if there are any.
    pub fn note(&self, what: &str) -> Option<String> {
        note_on(what, format_args!("line {}", self.first), self.count)
    }
}

/// Things of one kind that a note reports: how many, and the first.
#[derive(Default)]
pub(super) struct Tally {
    count: u64,
    first: String,
}

impl Tally {
    pub fn add(&mut self, example: &str) {
        if self.count == 0 {
            self.first = quoted(example);
        }
        self.count += 1;
    }

    /// Whether these are more than half of `total`.
    pub fn is_most_of(&self, total: usize) -> bool {
        2 * self.count > total as u64
    }

    /// `what`, followed by the things, if there are any.
    pub fn note(&self, what: &str) -> Option<String> {
        note_on(what, &self.first, self.count)
    }
}

impl<'a> FromIterator<&'a str> for Tally {
    fn from_iter<I: IntoIterator<Item = &'a str>>(examples: I) -> Self {
        let mut tally = Self::default();
        for example in examples {
            tally.add(example);
        }
        tally
    }
}

fn note_on(what: &str, first: impl Display, count: u64) -> Option<String> {
    match count {
        0 => None,
        1 => Some(format!("{what}: {first}")),
        _ => Some(format!("{what}: {first} and {} more", grouped(count - 1))),
    }
}
