//! A document as GitHub-flavoured Markdown.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::document::{Block, Document, Figure, Table};
use super::text::{Inline, inlines, printable};

/// The characters of a file's name that are percent-encoded in a link.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

impl Document {
    /// The text, which expects each chart beside it as `NAME.svg`.
    pub fn markdown(&self) -> String {
        let mut parts = vec![format!("# {}", escaped(&self.title)), prose(&self.subject)];
        parts.extend(self.caveats.iter().map(|caveat| prose(caveat)));
        if !self.headline.is_empty() {
            parts.push(format!("**{}**", prose(self.headline.trim())));
        }
        parts.push(bullets(self.figures.iter().map(figure)));
        parts.extend(self.lead.iter().map(block));
        for section in self.all_sections() {
            parts.push(format!("## {}", escaped(&section.heading)));
            parts.extend(section.blocks.iter().map(block));
        }
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n") + "\n"
    }
}

fn figure(figure: &Figure) -> String {
    let label = line(&escaped(&figure.label));
    let value = escaped(figure.value.trim());
    match figure.detail.as_str() {
        "" => format!("{label}: **{value}**"),
        detail => format!("{label}: **{value}** ({})", escaped(detail)),
    }
}

fn block(block: &Block) -> String {
    match block {
        Block::Paragraph(text) => prose(text),
        Block::List(items) => bullets(items.iter().map(|item| prose(item))),
        Block::Warning { label, text, fix } if fix.is_empty() => {
            format!("> **{label}:** {}", prose(text))
        }
        Block::Warning { label, text, fix } => {
            let fix = fenced(&fix.join("\n")).replace('\n', "\n> ");
            format!("> **{label}:** {}\n>\n> {fix}", prose(text))
        }
        Block::Code { caption, text } if caption.is_empty() => fenced(text),
        Block::Code { caption, text } => format!("{}\n\n{}", prose(caption), fenced(text)),
        Block::Table(rows) => table(rows),
        Block::Chart(chart) => {
            let name = utf8_percent_encode(&chart.name, ENCODED);
            format!("![{}]({name}.svg)", escaped(&chart.title))
        }
    }
}

fn bullets(items: impl Iterator<Item = String>) -> String {
    let lines: Vec<_> = items.map(|item| format!("- {item}")).collect();
    lines.join("\n")
}

/// A block of code, whose fence is longer than any run of backticks inside it.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let lines: String = text.lines().map(|line| printable(line) + "\n").collect();
    format!("{fence}\n{lines}{fence}")
}

fn table(table: &Table) -> String {
    let columns = || table.columns.iter();
    let mut lines = vec![
        table_row(columns().map(|column| escaped(&column.heading))),
        table_row(columns().map(|column| if column.numeric { "--:" } else { "---" }.into())),
    ];
    for row in &table.rows {
        lines.push(table_row(table.cells(row).map(|(_, text)| {
            let cell = escaped(text.trim_matches(' '));
            if row.highlighted && !cell.is_empty() {
                format!("**{cell}**")
            } else {
                cell
            }
        })));
    }
    lines.join("\n")
}

fn table_row(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
}

fn prose(text: &str) -> String {
    let pieces = inlines(text).into_iter().map(|inline| match inline {
        Inline::Plain(text) => escaped(text),
        Inline::Code(text) => format!("`{}`", printable(text)),
    });
    line(&pieces.collect::<String>())
}

/// Keeps text that opens a line from opening a list, a rule or indented code.
fn line(text: &str) -> String {
    let text = text.trim_start();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &text[..text.len() - rest.len()];
    let opens_block = match digits {
        "" => rest.starts_with(['-', '+']),
        _ => matches!(rest.split(' ').next(), Some("." | ")")),
    };
    format!("{digits}{}{rest}", if opens_block { "\\" } else { "" })
}

/// Escapes only what could be markup, so that the source stays readable.
fn escaped(text: &str) -> String {
    let text = printable(text);
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let before = &text[..at];
        let after = &text[at + c.len_utf8()..];
        let special = match c {
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            // Bare addresses would become links.
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www"),
            _ => "\\`*[]<>|&~#$".contains(c),
        };
        if special {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}
