//! Listings in columns: the inventory, however a spreadsheet saved it, and `hdfs oiv -p Delimited`.

use std::io::BufRead;

use csv::{ByteRecord, ReaderBuilder, Terminator};

use super::size::Size;
use super::{Collector, Form};
use crate::cluster::{NodeId, Storage, Topology};
use crate::dataset::Layout;
use crate::import::console::{Tally, is_chatter, quoted};
use crate::import::pipeline::pipelined;
use crate::import::source::{Source, unreadable};
use crate::{Error, Place, Result};

pub(super) const INVENTORY: Form = Form { name: "an inventory", recognises: |line| Columns::of(line).is_some(), read };
pub(super) const OIV: Form =
    Form { name: "hdfs oiv -p Delimited", recognises: |line| Columns::of(line).is_some_and(|it| it.is_image), read };

const DELIMITERS: [char; 4] = [',', '\t', ';', '|'];

/// A record as text. `StringRecord` checks its bytes several times slower.
struct Row<'a> {
    text: &'a str,
    record: &'a ByteRecord,
}

impl<'a> Row<'a> {
    /// `None` if it is blank or absent.
    fn cell(&self, column: usize) -> Option<&'a str> {
        Some(self.text.get(self.record.range(column)?)?.trim()).filter(|cell| !cell.is_empty())
    }

    fn cells_from(&self, first: usize) -> impl Iterator<Item = &'a str> {
        (first..self.record.len()).filter_map(|column| self.cell(column))
    }
}

struct Columns {
    delimiter: char,
    count: usize,
    path: usize,
    size: usize,
    block_size: Option<usize>,
    replication: Option<usize>,
    locations: Option<usize>,
    /// Whether this is a NameNode's image, which has directories too.
    is_image: bool,
}

impl Columns {
    /// The columns that `line` is the header of.
    fn of(line: &str) -> Option<Self> {
        // Older releases of oiv print no header, and start with the root directory.
        const OIV_HEADER: &str = "Path\tReplication\tM\tA\tPreferredBlockSize\tB\tFileSize\tN\tD\tP\tU\tG";
        let line = if line.starts_with("/\t0\t") { OIV_HEADER } else { line };
        DELIMITERS.into_iter().find_map(|delimiter| {
            let letters = |cell: &str| cell.replace(|letter: char| !letter.is_alphanumeric(), "").to_lowercase();
            let names: Vec<String> = line.split(delimiter).map(letters).collect();
            let column = |known: &[&str]| known.iter().find_map(|known| names.iter().position(|name| name == known));
            let image_block_size = column(&["preferredblocksize"]);
            Some(Self {
                delimiter,
                count: names.len(),
                path: column(&["path", "filepath", "file", "filename", "key", "name"])?,
                size: column(&["size", "sizebytes", "filesize", "bytes", "length"])?,
                block_size: column(&["blocksize", "blocksizebytes"]).or(image_block_size),
                replication: column(&["replication"]),
                locations: column(&["locations", "location", "hosts"]),
                is_image: image_block_size.is_some(),
            })
        })
    }

    /// Whether a cell runs on into more rows, as after a stray quote. A remark in a spare column may have lines too.
    fn has_swallowed_rows(&self, row: &Row) -> bool {
        let holds_a_row =
            |cell: &str| cell.lines().skip(1).any(|line| line.split(self.delimiter).count() >= self.count);
        row.text.contains('\n')
            && (row.cell(self.path).is_some_and(|path| path.contains('\n')) || row.cells_from(0).any(holds_a_row))
    }

    fn row(&self, row: &Row, files: &mut Collector, block: &mut Vec<NodeId>) -> Result<()> {
        let cell = |column: Option<usize>| row.cell(column?);
        let decimal_mark = if self.delimiter == ';' { ',' } else { '.' };
        let number = |column| cell(column).map(|cell| Size::in_cell(cell, decimal_mark)).transpose();
        if !self.is_image && row.cells_from(self.count).next().is_some() {
            return Err(Error::input("the row has more cells than the header")
                .remedy(format!("put quotes around a cell that holds {:?}", self.delimiter)));
        }
        let (Some(path), Some(size)) = (cell(Some(self.path)), number(Some(self.size))?) else {
            return Err(Error::input("the row lacks a path or a size").remedy("fill it in, or delete the row"));
        };
        let block_size = number(self.block_size)?.map(|size| size.bytes);
        match block_size {
            Some(0) if self.is_image => return Ok(()),
            Some(0) => return Err(Error::input("the block size is 0").remedy("leave it empty if it is unknown")),
            _ => {}
        }
        let replication = number(self.replication)?.map(|count| u16::try_from(count.bytes)).transpose();
        let replication = replication.map_err(|_| Error::input("the replication is more than HDFS allows"))?;
        let layout = Layout { block_size, replication: replication.filter(|&count| count > 0) };
        match cell(self.locations) {
            _ if !files.file(path, size, layout)? => Ok(()),
            Some(locations) if size.bytes > 0 => locate(locations, size.bytes, block_size, files, block),
            _ => Ok(()),
        }
    }
}

/// Lists the blocks of the last file. `block` is only a buffer.
fn locate(
    locations: &str,
    size: u64,
    block_size: Option<u64>,
    files: &mut Collector,
    block: &mut Vec<NodeId>,
) -> Result<()> {
    let blocks = block_size.map_or(1, |block_size| size.div_ceil(block_size));
    let (mut listed, mut start) = (0, 0);
    block.clear();
    for end in memchr::memchr2_iter(b' ', b'|', locations.as_bytes()).chain([locations.len()]) {
        if end > start {
            files.replicas.add_to(block, &locations[start..end])?;
        }
        start = end + 1;
        if locations.as_bytes().get(end) != Some(&b' ') {
            let repeats = if locations == Topology::NOWHERE { blocks } else { 1 };
            (0..repeats).try_for_each(|_| files.inventory.push_block(block.iter().copied()))?;
            listed += repeats;
            block.clear();
        }
    }
    match block_size {
        _ if listed == blocks => Ok(()),
        Some(each) => {
            Err(Error::input(format!("{size} bytes make {blocks} blocks of {each}, but {listed} are located"))
                .remedy("give the replicas of every block, with | between blocks, or leave `locations` empty"))
        }
        None => Err(Error::input(format!("{listed} blocks are located, but their size is not given"))
            .remedy("fill in the `block_size` column")),
    }
}

/// Consumes whatever stands above the header.
fn find_header(source: &mut Source) -> Result<Columns> {
    let mut offset = 0;
    let found = source.head()?.split(['\n', '\r']).find_map(|line| {
        let columns = Columns::of(line);
        offset += if columns.is_none() { line.len() + 1 } else { 0 };
        columns
    });
    let columns = found.ok_or_else(|| Error::input("the table has no header"))?;
    source.consume(offset);
    Ok(columns)
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    let columns = find_header(source)?;
    let (name, header_line) = (source.name.clone(), source.line());
    // With the default, a row after CRLF would be placed a line early. Cells are trimmed of the CR.
    let terminator = Terminator::Any(if source.head_bytes()?.contains(&b'\n') { b'\n' } else { b'\r' });
    let mut builder = ReaderBuilder::new();
    let mut table =
        builder.terminator(terminator).delimiter(columns.delimiter as u8).flexible(true).from_reader(&mut *source);
    let (mut block, mut skipped) = (Vec::new(), Tally::default());
    let next = |(record, line): &mut (ByteRecord, u64)| {
        let found = table.read_byte_record(record).map_err(|error| unreadable(&name, error));
        *line = table.position().line();
        found
    };
    pipelined(next, |(record, next_line)| {
        let text = str::from_utf8(record.as_slice()).map_err(|error| unreadable(&name, error))?;
        let row = Row { text, record };
        let path = row.cell(columns.path).unwrap_or("");
        let is_total = ["total", "sum", "grand total"].iter().any(|label| path.eq_ignore_ascii_case(label));
        let taken = if is_total || path.starts_with('#') {
            skipped.add(path);
            Ok(())
        } else if columns.has_swallowed_rows(&row) {
            Err(Error::input(format!("a quote in the row of {} is not closed on its line", quoted(path)))
                .remedy("close it, or remove the line breaks from the cell"))
        } else {
            columns.row(&row, files, &mut block)
        };
        taken.or_else(|error| {
            // A row's own position is that of any blank lines before it, so count back from its end.
            let end = next_line - 1 - text.matches('\n').count() as u64;
            let line = end.max(record.position().map_or(1, csv::Position::line));
            if is_filler(&row, &columns) { Ok(()) } else { Err(error.at(Place::line(&name, header_line - 1 + line))) }
        })
    })?;
    files.notes.extend(skipped.note("totals and comments are skipped"));
    files.note_open_end(source);
    if columns.is_image {
        files.inventory.storage = Some(Storage::Hdfs);
        files.sort_as_hdfs()?;
    }
    Ok(())
}

/// Whether a row is empty, a comment, a log message or the header again.
fn is_filler(row: &Row, columns: &Columns) -> bool {
    let line = Vec::from_iter(row.cells_from(0)).join(&columns.delimiter.to_string());
    line.is_empty() || is_chatter(&line) || Columns::of(&line).is_some()
}
