//! What a terminal shows around a tool's output, and the words and numbers of its lines.

use crate::Error;
use crate::units::grouped;
use crate::uri::without_secrets;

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
    !line.starts_with(['-', '/']) && line.split_whitespace().take(4).any(is_level)
}

fn is_prompt(line: &str) -> bool {
    let ends_prompt =
        |word: &str| word.ends_with(['$', '#', '%', '>', '❯']) && !word.contains([',', ';']);
    !line.starts_with(|first: char| first.is_ascii_digit() || "-/<".contains(first))
        && line.split_whitespace().take(4).any(ends_prompt)
}

/// The first word, and what follows the space after it.
pub(super) fn word(text: &str) -> (&str, &str) {
    let end = text
        .bytes()
        .position(|byte| byte.is_ascii_whitespace())
        .unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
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
    format!(
        "`{start}{}`",
        if text.chars().nth(SHOWN).is_some() {
            "..."
        } else {
            ""
        }
    )
}

/// The line is not quoted, since it could be anything, and so hold a password.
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
        match self.count {
            0 => None,
            1 => Some(format!("{what}: line {}", self.first)),
            count => Some(format!(
                "{what}: line {} and {} more",
                self.first,
                grouped(count - 1)
            )),
        }
    }
}

/// Things of one kind that a note must own up to: how many, and the first.
#[derive(Default)]
pub(super) struct Tally {
    pub count: usize,
    first: String,
}

impl Tally {
    pub fn add(&mut self, example: &str) {
        if self.count == 0 {
            self.first = quoted(example);
        }
        self.count += 1;
    }

    /// `what`, followed by the things, if there are any.
    pub fn note(&self, what: &str) -> Option<String> {
        match self.count {
            0 => None,
            1 => Some(format!("{what}: {}", self.first)),
            count => Some(format!(
                "{what}: {} and {} more",
                self.first,
                grouped(count as u64 - 1)
            )),
        }
    }
}
