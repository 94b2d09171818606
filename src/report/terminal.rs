//! A document as styled text for a terminal.

use anstyle::{AnsiColor, Style};
use comfy_table::{
    CellAlignment, ColumnConstraint, ContentArrangement, LineStyle, TableStyle, Width,
};
use textwrap::core::display_width;

use super::document::{Block, Document, Section, Table};
use super::text::{Inline, inlines, printable, wrap_options};

const FAINT: Style = Style::new().dimmed();
const STRONG: Style = Style::new().bold();
const BEST: Style = AnsiColor::Green.on_default().bold();
const CODE: Style = AnsiColor::Cyan.on_default();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();

/// Points at the best row, for readers without colour.
const POINTER: &str = "▸";
const RULE: char = '─';
/// Stands for a space at which no line may break. Printable text never holds this character.
const GLUE: &str = "\u{ffff}";
/// A table may break a word that is longer than this.
const LONGEST_WHOLE_WORD: usize = 24;
/// The space on either side of a cell, together.
const CELL_PADDING: usize = 2;

impl Document {
    /// The text, with ANSI styles. Prose is wrapped to `width`; lines to paste never are.
    pub fn terminal(&self, width: usize) -> String {
        let mut parts = vec![
            styled(FAINT, &wrapped(&self.subject, "", width)) + &self.terminal_caveats(width),
            styled(STRONG, &wrapped(&self.headline, "", width)),
        ];
        parts.extend(self.lead.iter().map(|each| block(each, width)));
        parts.push(sections(&self.sections, width));
        parts.push(self.terminal_notes(width));
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }

    pub fn terminal_caveats(&self, width: usize) -> String {
        self.caveats
            .iter()
            .map(|caveat| wrapped(caveat, "", width))
            .collect()
    }

    pub fn terminal_notes(&self, width: usize) -> String {
        sections(&self.notes, width)
    }
}

fn sections(sections: &[Section], width: usize) -> String {
    let mut parts = Vec::new();
    for section in sections.iter().filter(|section| section.in_terminal) {
        let mut blocks = section
            .blocks
            .iter()
            .map(|each| block(each, width))
            .filter(|text| !text.is_empty());
        if let Some(first) = blocks.next() {
            parts.push(styled(STRONG, &wrapped(&section.heading, "", width)) + &first);
            parts.extend(blocks);
        }
    }
    parts.join("\n")
}

/// A block as whole lines, each ending in a newline.
fn block(block: &Block, width: usize) -> String {
    match block {
        Block::Paragraph(text) => wrapped(text, "", width),
        Block::List(items) => items
            .iter()
            .map(|item| wrapped(item, "- ", width))
            .collect(),
        Block::Warning { label, text, fix } => {
            let style = match *label {
                "Error" => ERROR,
                "Note" => STRONG,
                _ => WARNING,
            };
            let text = wrapped(&format!("{label}: {text}"), "", width);
            text.replacen(
                &format!("{label}:"),
                &format!("{style}{label}:{style:#}"),
                1,
            ) + &listing(&fix.join("\n"))
        }
        Block::Code { caption, text } => wrapped(caption, "", width) + &listing(text),
        Block::Table(rows) => table(rows, width),
        Block::Chart(_) => String::new(),
    }
}

fn styled(style: Style, lines: &str) -> String {
    lines
        .lines()
        .map(|line| format!("{style}{line}{style:#}\n"))
        .collect()
}

fn listing(text: &str) -> String {
    text.lines()
        .map(|line| format!("  {CODE}{}{CODE:#}\n", printable(line)))
        .collect()
}

/// Breaks `text` at spaces outside backticks, with later lines hanging under `bullet`.
fn wrapped(text: &str, bullet: &str, width: usize) -> String {
    if text.is_empty() {
        return String::new();
    }
    let pieces = inlines(text).into_iter().map(|inline| match inline {
        Inline::Plain(text) => printable(text),
        Inline::Code(text) => format!("`{}`", printable(text).replace(' ', GLUE)),
    });
    let indent = " ".repeat(bullet.len());
    let options = wrap_options(width)
        .initial_indent(bullet)
        .subsequent_indent(&indent);
    textwrap::fill(&pieces.collect::<String>(), options).replace(GLUE, " ") + "\n"
}

fn table(table: &Table, width: usize) -> String {
    let narrow = |width: usize| u16::try_from(width).unwrap_or(u16::MAX);
    let headings = table
        .columns
        .iter()
        .map(|column| printable(&column.heading));
    let mut grid = comfy_table::Table::new();
    grid.load_style(TableStyle::new().header_separator(LineStyle::none().fill(RULE)))
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(narrow(width))
        .set_header([String::new()].into_iter().chain(headings));
    for row in &table.rows {
        let pointer = if row.highlighted { POINTER } else { " " };
        let cells = table.cells(row).map(|(_, text)| printable(text));
        grid.add_row([pointer.to_owned()].into_iter().chain(cells));
    }
    let mut drawn = grid.column_iter_mut();
    if let Some(pointers) = drawn.next() {
        pointers
            .set_padding((0, 0))
            .set_constraint(ColumnConstraint::ContentWidth);
    }
    for (index, drawn) in drawn.enumerate() {
        let least = narrow(least_width(table, index) + CELL_PADDING);
        drawn.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(least)));
        if table.columns[index].numeric {
            drawn.set_cell_alignment(CellAlignment::Right);
        }
    }
    let style = |line: &str| match line {
        _ if line.starts_with(POINTER) => BEST,
        _ if line.starts_with(RULE) => FAINT,
        _ => Style::new(),
    };
    grid.lines()
        .map(|line| styled(style(&line), line.trim_end()))
        .collect()
}

/// How far the column at `index` can narrow without breaking a number or a short word.
fn least_width(table: &Table, index: usize) -> usize {
    let column = &table.columns[index];
    let longest_word = |text: &str| {
        let longest = printable(text).split(' ').map(display_width).max();
        longest.unwrap_or(0).min(LONGEST_WHOLE_WORD)
    };
    let cells = table.rows.iter().filter_map(|row| row.cells.get(index));
    let widths = cells.map(|text| {
        if column.numeric {
            display_width(&printable(text))
        } else {
            longest_word(text)
        }
    });
    widths.fold(longest_word(&column.heading), usize::max)
}
