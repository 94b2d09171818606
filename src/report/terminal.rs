//! A document as styled text for a terminal.

use anstyle::{AnsiColor, Style};
use comfy_table::{
    CellAlignment, ColumnConstraint, ContentArrangement, LineStyle, TableStyle, Width,
};
use unicode_width::UnicodeWidthStr;

use super::document::{Block, Document, Section, Table, printable, render_prose};

const FAINT: Style = Style::new().dimmed();
const STRONG: Style = Style::new().bold();
const BEST: Style = AnsiColor::Green.on_default().bold();
const CODE: Style = AnsiColor::Cyan.on_default();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// Points at the best row, for readers without colour.
const POINTER: &str = "▸";
const RULE: char = '─';

impl Document {
    /// The text, with ANSI styles. Prose is wrapped to `width`; lines to paste never are.
    pub fn terminal(&self, width: usize) -> String {
        let mut parts = vec![
            self.terminal_caveats(width) + &styled(FAINT, &wrapped(&self.subject, "", width)),
            styled(STRONG, &wrapped(&self.headline, "", width)),
        ];
        parts.extend(self.lead.iter().map(|each| block(each, width)));
        parts.push(sections(&self.sections, width));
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

/// Whole lines, each ending in a newline.
fn block(block: &Block, width: usize) -> String {
    match block {
        Block::Paragraph(text) => wrapped(text, "", width),
        Block::List(items) => items
            .iter()
            .map(|item| wrapped(item, "- ", width))
            .collect(),
        Block::Warning { text, fix } => {
            let text = wrapped(&format!("Warning: {text}"), "", width);
            text.replacen("Warning:", &format!("{WARNING}Warning:{WARNING:#}"), 1)
                + &listing(&fix.join("\n"))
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
    // Printable text holds no newline, so one can stand for each place where a line may break.
    let words = render_prose(
        text,
        |plain| printable(plain).replace(' ', "\n"),
        |code| format!("`{}`", printable(code)),
    );
    let mut lines: Vec<String> = Vec::new();
    for word in words.lines() {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= width => line.extend([" ", word]),
            Some(_) => lines.push(" ".repeat(bullet.width()) + word),
            None => lines.push(format!("{bullet}{word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

fn table(table: &Table, width: usize) -> String {
    let narrow = |width: usize| u16::try_from(width).unwrap_or(u16::MAX);
    let mut grid = comfy_table::Table::new();
    grid.load_style(TableStyle::new().header_separator(LineStyle::none().fill(RULE)))
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(narrow(width))
        .set_header(
            [String::new()].into_iter().chain(
                table
                    .columns
                    .iter()
                    .map(|column| printable(&column.heading)),
            ),
        );
    // Columns may narrow as far as they can without breaking a number or a short word.
    let longest_word = |text: &str| {
        text.split(' ')
            .map(|word| word.width().min(24))
            .max()
            .unwrap_or(0)
    };
    let mut least: Vec<usize> = table
        .columns
        .iter()
        .map(|column| longest_word(&column.heading))
        .collect();
    for row in &table.rows {
        let mut cells = vec![if row.highlighted { POINTER } else { " " }.to_owned()];
        for ((column, text), least) in table.cells(row).zip(&mut least) {
            let text = printable(text);
            *least = (*least).max(if column.numeric {
                text.width()
            } else {
                longest_word(&text)
            });
            cells.push(text);
        }
        grid.add_row(cells);
    }
    let mut drawn = grid.column_iter_mut();
    if let Some(pointers) = drawn.next() {
        pointers
            .set_padding((0, 0))
            .set_constraint(ColumnConstraint::ContentWidth);
    }
    for ((drawn, column), least) in drawn.zip(&table.columns).zip(least) {
        drawn.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(narrow(
            least + 2,
        ))));
        drawn.set_cell_alignment(if column.numeric {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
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
