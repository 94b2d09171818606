//! Tables of files or of hosts, however a tool or a spreadsheet saved them.

use std::borrow::Cow;
use std::io::{BufRead, Read};

use csv::{ByteRecord, ReaderBuilder, Terminator};
use percent_encoding::percent_decode_str;

use super::console::{LineTally, is_chatter};
use super::pipeline::pipelined;
use super::source::{MAX_LINE, Source, unreadable};
use crate::units::Bytes;
use crate::{Error, Place, Result};

pub(super) const DELIMITERS: [char; 4] = [',', '\t', ';', '|'];
/// The column in which a saved table marks the rows whose names are percent-encoded.
pub(crate) const URL_ENCODED: &str = "url_encoded";
/// A record may span lines, so the limit on a line does not bound it.
const MAX_RECORD: u64 = MAX_LINE as u64;

/// The names of a table's columns.
pub(super) struct Header {
    /// The character between cells, where a space stands for any run of spaces.
    pub delimiter: char,
    names: Vec<String>,
    /// Whether the table has this line, rather than a tool's known order of columns.
    is_written: bool,
}

impl Header {
    /// `line` taken as a header.
    pub fn written(line: &str, delimiter: char) -> Self {
        let names = cells_of(line, delimiter)
            .iter()
            .map(|name| simplified(name))
            .collect();
        Self {
            delimiter,
            names,
            is_written: true,
        }
    }

    /// The header of a table that has none. Its first columns are `names`, and it has `width` in all.
    pub fn implied(names: &[&str], width: usize, delimiter: char) -> Self {
        let mut names: Vec<String> = names.iter().map(|name| simplified(name)).collect();
        names.resize(width.max(names.len()), String::new());
        Self {
            delimiter,
            names,
            is_written: false,
        }
    }

    /// The column of the first of `known` that is here, whatever its letter case and punctuation.
    pub fn column(&self, known: &[&str]) -> Option<usize> {
        known.iter().find_map(|known| {
            let known = simplified(known);
            self.names.iter().position(|name| *name == known)
        })
    }

    pub fn has(&self, known: &[&str]) -> bool {
        self.column(known).is_some()
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// An error if another column has the name of one that is read.
    pub fn check_unique(&self, column: usize) -> Result<()> {
        let name = &self.names[column];
        if self.names.iter().filter(|other| *other == name).count() > 1 {
            return Err(Error::input(format!("several columns are named `{name}`"))
                .remedy("rename all but one"));
        }
        Ok(())
    }
}

fn simplified(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric(), "")
        .to_lowercase()
}

/// The cells of a single line.
pub(super) fn cells_of(line: &str, delimiter: char) -> Vec<String> {
    let line = line.trim_matches([' ', '\r']);
    // Making a parser costs more than most lines do.
    let mut cells: Vec<String> = if line.contains('"') && line.contains(delimiter) {
        let mut parser = ReaderBuilder::new()
            .delimiter(delimiter as u8)
            .from_reader(line.as_bytes());
        parser
            .headers()
            .into_iter()
            .flatten()
            .map(str::to_owned)
            .collect()
    } else {
        line.split(delimiter).map(str::to_owned).collect()
    };
    if delimiter == ' ' {
        cells.retain(|cell| !cell.is_empty());
    }
    cells
}

/// Whether a spreadsheet's row of this name would be a sum or a comment.
pub(crate) fn is_remark(name: &str) -> bool {
    const SUMS: [&str; 5] = ["total", "totals", "subtotal", "sum", "grand total"];
    name.starts_with('#')
        || SUMS
            .iter()
            .any(|label| name.trim_end_matches(':').eq_ignore_ascii_case(label))
}

pub(super) fn url_decoded(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

/// How the names in a row are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spelling {
    Plain,
    UrlEncoded,
}

impl Spelling {
    pub fn decoded(self, name: &str) -> Cow<'_, str> {
        match self {
            Self::Plain => name.into(),
            Self::UrlEncoded => url_decoded(name),
        }
    }
}

#[derive(Default)]
struct Record {
    /// The cells as bytes, since `StringRecord` checks its text several times slower.
    cells: ByteRecord,
    /// The line that it starts on.
    line: u64,
}

pub(super) struct Row<'a> {
    header: &'a Header,
    text: &'a str,
    cells: &'a ByteRecord,
    pub line: u64,
}

impl<'a> Row<'a> {
    /// A cell with any spaces around it.
    pub fn untrimmed(&self, column: usize) -> Option<&'a str> {
        self.text.get(self.cells.range(column)?)
    }

    /// A trimmed cell, or `None` if it is blank or the table has no such column.
    pub fn cell(&self, column: impl Into<Option<usize>>) -> Option<&'a str> {
        Some(self.untrimmed(column.into()?)?.trim()).filter(|cell| !cell.is_empty())
    }

    /// The cells that are not blank.
    pub fn cells_from(&self, first: usize) -> impl Iterator<Item = &'a str> {
        (first..self.cells.len()).filter_map(|column| self.cell(column))
    }

    /// A cell that says yes or no.
    pub fn flag(&self, column: Option<usize>) -> Result<Option<bool>> {
        let Some((column, cell)) = column.zip(self.cell(column)) else {
            return Ok(None);
        };
        let is_any = |words: [&str; 3]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
        if is_any(["true", "yes", "1"]) {
            Ok(Some(true))
        } else if is_any(["false", "no", "0"]) {
            Ok(Some(false))
        } else if cell.eq_ignore_ascii_case("null") {
            Ok(None)
        } else {
            Err(Error::input(format!(
                "the cell in column {} is neither true nor false",
                column + 1
            ))
            .remedy("write true or false"))
        }
    }

    /// How the row's names are written, by its cell in the [`URL_ENCODED`] column.
    pub fn spelling(&self, column: Option<usize>) -> Result<Spelling> {
        if self.flag(column)? == Some(true) {
            Ok(Spelling::UrlEncoded)
        } else {
            Ok(Spelling::Plain)
        }
    }

    pub fn check_width(&self) -> Result<()> {
        let delimiter = self.header.delimiter;
        if self.cells_from(self.header.width()).next().is_some() {
            return Err(Error::input("the row has more cells than the header")
                .remedy(format!("put quotes around a cell that holds {delimiter:?}")));
        }
        Ok(())
    }

    /// Whether it is the header again, as where tables were joined.
    pub fn repeats_header(&self) -> bool {
        let names = self
            .header
            .names
            .iter()
            .filter(|name| !name.is_empty())
            .cloned();
        self.cells_from(0)
            .map(simplified)
            .filter(|name| !name.is_empty())
            .eq(names)
    }

    /// Whether it is empty, a ruled line, a comment, a log message or the header again.
    fn is_filler(&self) -> bool {
        let line = Vec::from_iter(self.cells_from(0)).join(&self.header.delimiter.to_string());
        line.chars().all(|letter| "-=+|:, \t".contains(letter))
            || is_chatter(&line)
            || self.repeats_header()
    }
}

/// Consumes the titles above the first line that `columns_of` takes for a header, and gives what it made of that.
pub(super) fn find_header<T>(
    source: &mut Source,
    notes: &mut Vec<String>,
    columns_of: impl Fn(&str) -> Option<(Header, T)>,
) -> Result<Option<(Header, T)>> {
    let first_line = source.line();
    let head = source.head()?;
    let mut offset = 0;
    let mut found = None;
    for line in head.split(['\n', '\r']) {
        found = columns_of(line);
        if found.is_some() {
            break;
        }
        offset += line.len() + 1;
    }
    let Some((header, columns)) = found else {
        return Ok(None);
    };
    let mut rows_above = LineTally::default();
    for (line, number) in head[..offset].lines().zip(first_line..) {
        let cells = line
            .split(header.delimiter)
            .filter(|cell| !cell.trim().is_empty());
        if cells.count() >= header.width() {
            rows_above.add(number);
        }
    }
    notes.extend(rows_above.note("what stands above the header is skipped"));
    source.consume(offset);
    Ok(Some((header, columns)))
}

/// Hands over each row after [`find_header`]. An error is placed at its line, or dropped if the row is only filler.
pub(super) fn each_row(
    source: &mut Source,
    header: &Header,
    mut visit: impl FnMut(&Row) -> Result<()> + Send,
) -> Result<()> {
    let name = source.name.clone();
    let lines_above = source.line() - 1;
    // With the default, a row after CRLF would be placed a line early. Cells are trimmed of the CR.
    let terminator = if source.head_bytes()?.contains(&b'\n') {
        b'\n'
    } else {
        b'\r'
    };
    let mut parser = ReaderBuilder::new()
        .terminator(Terminator::Any(terminator))
        .delimiter(header.delimiter as u8)
        .has_headers(header.is_written)
        .flexible(true)
        .from_reader(source.take(MAX_RECORD));
    let read_record = |record: &mut Record| {
        parser.get_mut().set_limit(MAX_RECORD);
        let found = parser
            .read_byte_record(&mut record.cells)
            .map_err(|error| unreadable(&name, error))?;
        let start = record.cells.position().map_or(1, csv::Position::line);
        let breaks = memchr::memchr_iter(b'\n', record.cells.as_slice()).count() as u64;
        // A record's own position is that of any blank lines before it, so count back from its end.
        record.line = lines_above + start.max(parser.position().line().saturating_sub(1 + breaks));
        let here = |error: Error| error.at(Place::line(&name, record.line));
        if parser.get_ref().limit() == 0 {
            let error = Error::input(format!(
                "the row is past the limit of {}",
                Bytes(MAX_RECORD)
            ));
            return Err(here(error.remedy("look for a quote that is not closed")));
        }
        if breaks > 0 && has_swallowed_rows(&record.cells, header) {
            return Err(here(unclosed_quote()));
        }
        if header.delimiter == ' ' {
            record.cells = record
                .cells
                .iter()
                .filter(|cell| !cell.is_empty())
                .collect();
        }
        Ok(found)
    };
    pipelined(read_record, |record| {
        let text =
            str::from_utf8(record.cells.as_slice()).map_err(|error| unreadable(&name, error))?;
        let row = Row {
            header,
            text,
            cells: &record.cells,
            line: record.line,
        };
        match visit(&row) {
            Err(error) if !row.is_filler() => Err(error.at(Place::line(&name, row.line))),
            _ => Ok(()),
        }
    })
}

/// Whether a cell runs on into more rows, as after a stray quote. A remark in a spare column may have lines too.
fn has_swallowed_rows(record: &ByteRecord, header: &Header) -> bool {
    let is_row =
        |line: &[u8]| line.split(|&byte| byte == header.delimiter as u8).count() >= header.width();
    record
        .iter()
        .any(|cell| cell.split(|&byte| byte == b'\n').skip(1).any(is_row))
}

pub(super) fn unclosed_quote() -> Error {
    Error::input("a quote is not closed on its line")
        .remedy("close it, or remove the line breaks from the cell")
}
