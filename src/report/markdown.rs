//! A document as GitHub-flavoured Markdown.

use super::document::{Block, Document, Figure, Table, printable, render_prose};

impl Document {
    /// The text, which expects each chart beside it as `NAME.svg`.
    pub fn markdown(&self) -> String {
        let mut parts = vec![
            format!("# {}", escaped(&self.title)),
            line(escaped(&self.subject)),
        ];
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
    let detail = if figure.detail.is_empty() {
        String::new()
    } else {
        format!(" ({})", escaped(&figure.detail))
    };
    format!(
        "{}: **{}**{detail}",
        line(escaped(&figure.label)),
        escaped(figure.value.trim())
    )
}

fn block(block: &Block) -> String {
    match block {
        Block::Paragraph(text) => prose(text),
        Block::List(items) => bullets(items.iter().map(|item| prose(item))),
        Block::Warning { text, fix } if fix.is_empty() => format!("> **Warning:** {}", prose(text)),
        Block::Warning { text, fix } => {
            format!(
                "> **Warning:** {}\n>\n> {}",
                prose(text),
                fenced(&fix.join("\n")).replace('\n', "\n> ")
            )
        }
        Block::Code { caption, text } if caption.is_empty() => fenced(text),
        Block::Code { caption, text } => format!("{}\n\n{}", prose(caption), fenced(text)),
        Block::Table(rows) => table(rows),
        Block::Chart(chart) => format!(
            "![{}]({}.svg)",
            escaped(&chart.title),
            percent_encoded(&chart.name)
        ),
    }
}

fn bullets(items: impl Iterator<Item = String>) -> String {
    items
        .map(|item| format!("- {item}"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The fence is longer than any run of backticks inside it.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let lines: String = text.lines().map(|line| printable(line) + "\n").collect();
    format!("{fence}\n{lines}{fence}")
}

fn table(table: &Table) -> String {
    let joined = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let mut lines = vec![
        joined(
            table
                .columns
                .iter()
                .map(|column| escaped(&column.heading))
                .collect(),
        ),
        joined(
            table
                .columns
                .iter()
                .map(|column| if column.numeric { "--:" } else { "---" }.to_owned())
                .collect(),
        ),
    ];
    for row in &table.rows {
        let cells = table
            .cells(row)
            .map(|(_, text)| escaped(text.trim_matches(' ')));
        let stressed = |cell: String| {
            if row.highlighted && !cell.is_empty() {
                format!("**{cell}**")
            } else {
                cell
            }
        };
        lines.push(joined(cells.map(stressed).collect()));
    }
    lines.join("\n")
}

fn prose(text: &str) -> String {
    line(render_prose(text, escaped, |code| {
        format!("`{}`", printable(code))
    }))
}

/// Keeps text that opens a line from opening a list, a rule or indented code.
fn line(text: String) -> String {
    let text = text.trim_start();
    let (digits, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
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
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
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
        safe.extend(special.then_some('\\').into_iter().chain([c]));
    }
    safe
}

fn percent_encoded(name: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    name.bytes()
        .map(|byte| {
            if plain(byte) {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect()
}
