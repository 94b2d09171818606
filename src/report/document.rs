//! What a report says, apart from how it looks. One document becomes the terminal's text, Markdown and HTML.
//!
//! Every string is plain text that may have come from the user. Each renderer escapes it.

use super::chart::Chart;

#[derive(Default)]
pub(crate) struct Document {
    /// Such as "Tuning report".
    pub title: String,
    /// What was studied, in a line.
    pub subject: String,
    /// What the reader must know before the answer.
    pub caveats: Vec<String>,
    /// The answer, in a sentence.
    pub headline: String,
    /// The two to four numbers that a reader should take away. Pages show them; the terminal does not.
    pub figures: Vec<Figure>,
    /// What follows the headline on the first screen.
    pub lead: Vec<Block>,
    pub sections: Vec<Section>,
    /// The closing sections, which a terminal gets on standard error.
    pub notes: Vec<Section>,
}

pub(crate) struct Figure {
    pub value: String,
    pub label: String,
    /// Smaller print under the value, such as its interval. May be empty.
    pub detail: String,
}

pub(crate) struct Section {
    pub heading: String,
    pub blocks: Vec<Block>,
    /// Whether the terminal shows it too.
    pub in_terminal: bool,
}

#[expect(
    clippy::large_enum_variant,
    reason = "a document has a few dozen blocks at most"
)]
pub(crate) enum Block {
    Paragraph(String),
    List(Vec<String>),
    /// Something that the reader must not miss, and the lines that mend it. `fix` may be empty.
    Warning {
        text: String,
        fix: Vec<String>,
    },
    /// Lines to paste, under a caption that may be empty.
    Code {
        caption: String,
        text: String,
    },
    Table(Table),
    /// Left out in the terminal.
    Chart(Chart),
}

pub(crate) struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

pub(crate) struct Column {
    pub heading: String,
    /// Numbers are aligned right.
    pub numeric: bool,
}

pub(crate) struct Row {
    pub cells: Vec<String>,
    /// The best row, which stands out.
    pub highlighted: bool,
}

impl Document {
    pub(super) fn all_sections(&self) -> impl Iterator<Item = &Section> {
        self.sections
            .iter()
            .chain(&self.notes)
            .filter(|section| !section.blocks.is_empty())
    }

    /// Every chart, in reading order.
    pub fn charts(&self) -> impl Iterator<Item = &Chart> {
        let blocks = self
            .lead
            .iter()
            .chain(self.sections.iter().flat_map(|section| &section.blocks));
        blocks.filter_map(|block| {
            if let Block::Chart(chart) = block {
                Some(chart)
            } else {
                None
            }
        })
    }
}

impl Section {
    /// A section that every reader gets.
    pub fn new(heading: &str, blocks: impl IntoIterator<Item = Block>) -> Self {
        Self {
            heading: heading.to_owned(),
            blocks: blocks.into_iter().collect(),
            in_terminal: true,
        }
    }

    /// A section that the terminal leaves out.
    pub fn of_pages(heading: &str, blocks: impl IntoIterator<Item = Block>) -> Self {
        Self {
            in_terminal: false,
            ..Self::new(heading, blocks)
        }
    }
}

impl Figure {
    pub fn new(label: &str, value: impl ToString, detail: impl ToString) -> Self {
        Self {
            label: label.to_owned(),
            value: value.to_string(),
            detail: detail.to_string(),
        }
    }
}

impl Table {
    /// A heading that ends in `>` is of a column of numbers. Columns with nothing in them are left out.
    pub fn new(headings: &[impl AsRef<str>], mut rows: Vec<Row>) -> Self {
        let is_used = |column: usize| {
            rows.iter()
                .any(|row| row.cells.get(column).is_some_and(|cell| !cell.is_empty()))
        };
        let used: Vec<_> = (0..headings.len()).map(is_used).collect();
        for row in &mut rows {
            row.cells = row
                .cells
                .drain(..)
                .zip(&used)
                .filter(|(_, used)| **used)
                .map(|(cell, _)| cell)
                .collect();
        }
        let headings = headings
            .iter()
            .map(AsRef::as_ref)
            .zip(used)
            .filter(|(_, used)| *used);
        let column = |(text, _): (&str, _)| Column {
            heading: text.trim_end_matches('>').into(),
            numeric: text.ends_with('>'),
        };
        Self {
            columns: headings.map(column).collect(),
            rows,
        }
    }

    /// The cells of `row` under their columns. A short row ends in empty cells.
    pub(super) fn cells<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (&'a Column, &'a str)> {
        self.columns.iter().zip(
            row.cells
                .iter()
                .map(String::as_str)
                .chain(std::iter::repeat("")),
        )
    }
}

/// `text` with the characters that could move a cursor, reorder a line or break XML spelt out, as in `\n`.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let steers = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || steers || matches!(c, '\u{fffe}' | '\u{ffff}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// `text` as the content or a quoted attribute of an HTML or SVG element.
pub(super) fn markup_safe(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// Renders what stands between backticks with `code` and the rest with `plain`. If they do not pair up, all is plain.
pub(super) fn render_prose(
    text: &str,
    plain: fn(&str) -> String,
    code: fn(&str) -> String,
) -> String {
    if text.matches('`').count() % 2 == 1 || text.contains("``") {
        return plain(text);
    }
    text.split('`')
        .zip([plain, code].into_iter().cycle())
        .map(|(piece, render)| render(piece))
        .collect()
}
