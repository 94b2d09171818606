//! What a report says, apart from how it looks. One document becomes the terminal's text, Markdown and HTML.
//!
//! Every string is plain text that may have come from the user. Each renderer escapes it.

use super::chart::Chart;

pub(crate) struct Document {
    /// Such as "Tuning report".
    pub title: String,
    /// What was studied, in a line.
    pub subject: String,
    /// The answer, in a sentence.
    pub headline: String,
    /// The two to four numbers that a reader should take away. Pages show them; the terminal does not.
    pub figures: Vec<Figure>,
    /// What follows the headline on the first screen.
    pub lead: Vec<Block>,
    pub sections: Vec<Section>,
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
