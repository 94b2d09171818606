//! What a report says, apart from how it looks. One document becomes the terminal's text, Markdown and HTML.
//!
//! Every string is plain text that may have come from the user. Each renderer escapes it.

use super::chart::Chart;
pub(crate) use super::text::printable;

#[derive(Default)]
pub(crate) struct Document {
    /// The kind of report, such as "Tuning report".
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
    /// The closing sections, which go to standard error if an export has standard output.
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
    /// Whether the terminal shows the section, as pages always do.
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
        /// "Warning", "Error" or "Note", which also decides how loud the block looks.
        label: &'static str,
        text: String,
        fix: Vec<String>,
    },
    /// Lines to paste, under a caption that may be empty.
    Code {
        caption: String,
        text: String,
    },
    Table(Table),
    /// A chart, which the terminal leaves out.
    Chart(Chart),
}

pub(crate) struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

pub(crate) struct Column {
    pub heading: String,
    /// Whether the column holds numbers, which are aligned right.
    pub numeric: bool,
}

pub(crate) struct Row {
    pub cells: Vec<String>,
    /// Whether this is the best row, which stands out.
    pub highlighted: bool,
}

impl Document {
    /// The sections and closing notes that have anything in them.
    pub(super) fn all_sections(&self) -> impl Iterator<Item = &Section> {
        self.sections
            .iter()
            .chain(&self.notes)
            .filter(|section| !section.blocks.is_empty())
    }

    /// Every chart, in reading order.
    pub fn charts(&self) -> impl Iterator<Item = &Chart> {
        let in_sections = self.sections.iter().flat_map(|section| &section.blocks);
        self.lead
            .iter()
            .chain(in_sections)
            .filter_map(|block| match block {
                Block::Chart(chart) => Some(chart),
                _ => None,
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

impl Row {
    /// A row that does not stand out.
    pub fn plain(cells: impl IntoIterator<Item = String>) -> Self {
        Self {
            cells: cells.into_iter().collect(),
            highlighted: false,
        }
    }
}

impl Table {
    /// A heading that ends in `>` is of a column of numbers. Columns with nothing in them are left out.
    pub fn new(headings: &[impl AsRef<str>], mut rows: Vec<Row>) -> Self {
        let mut columns = Vec::new();
        for heading in headings.iter().map(AsRef::as_ref) {
            // Unused columns are removed as they are met, so this one's cells follow those kept.
            let index = columns.len();
            let is_used = |row: &Row| row.cells.get(index).is_some_and(|cell| !cell.is_empty());
            if rows.iter().any(is_used) {
                columns.push(Column {
                    heading: heading.trim_end_matches('>').into(),
                    numeric: heading.ends_with('>'),
                });
            } else {
                for row in rows.iter_mut().filter(|row| index < row.cells.len()) {
                    row.cells.remove(index);
                }
            }
        }
        Self { columns, rows }
    }

    /// The cells of `row` under their columns. A short row ends in empty cells.
    pub(super) fn cells<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (&'a Column, &'a str)> {
        let cells = row.cells.iter().map(String::as_str);
        self.columns.iter().zip(cells.chain(std::iter::repeat("")))
    }
}
