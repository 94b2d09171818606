//! Listings in columns: inventories, a table's list of its live files, and `hdfs oiv -p Delimited`.

use super::collector::{Collector, Form};
use super::columns::{Columns, Kind, Writer, is_bucket};
use super::size::Size;
use crate::cluster::{NodeId, Topology};
use crate::dataset::Layout;
use crate::import::console::LineTally;
use crate::import::source::Source;
use crate::import::table::{
    Row, Spelling, each_row, find_header, is_remark, unclosed_quote, url_decoded,
};
use crate::{Error, Result};

pub(super) const FORM: Form = Form {
    name: "an inventory",
    recognises: |line| Columns::starting_at(line).is_some(),
    read,
};

/// The buckets that the rows have named so far.
enum Buckets {
    None,
    /// Its paths are bare keys, as `aws s3 ls` prints them.
    One(String),
    /// Their paths are URIs, since keys may repeat.
    Several,
}

struct Reader<'a> {
    columns: Columns,
    decimal_mark: char,
    files: &'a mut Collector,
    buckets: Buckets,
    /// A buffer for the replicas of one block.
    block: Vec<NodeId>,
    remarks: LineTally,
    not_current: LineTally,
    delete_files: LineTally,
}

impl Reader<'_> {
    fn row(&mut self, row: &Row) -> Result<()> {
        let spelling = row.spelling(self.columns.url_encoded)?;
        // In a bucket, `total` and `#a` are keys like any other.
        let has_key =
            row.cell(self.columns.bucket).is_some() && row.cell(self.columns.path).is_some();
        let label = row
            .cell(self.columns.path)
            .or_else(|| row.cells_from(0).next());
        if spelling == Spelling::Plain && !has_key && label.is_some_and(is_remark) {
            self.remarks.add(row.line);
            return Ok(());
        }
        if self.columns.writer != Writer::Oiv {
            row.check_width()?;
        }
        match self.columns.kind(row)? {
            Kind::File => self.file(row, spelling)?,
            Kind::Directory => {}
            Kind::NotCurrent => self.not_current.add(row.line),
            Kind::DeleteFile => self.delete_files.add(row.line),
        }
        Ok(())
    }

    fn number(&self, row: &Row, column: Option<usize>) -> Result<Option<Size>> {
        row.cell(column)
            .map(|cell| Size::in_cell(cell, self.decimal_mark))
            .transpose()
    }

    fn replication(&self, row: &Row) -> Result<Option<u16>> {
        let Some(count) = self.number(row, self.columns.replication)? else {
            return Ok(None);
        };
        let count = u16::try_from(count.bytes)
            .map_err(|_| Error::input("the replication is more than HDFS allows"))?;
        Ok((count > 0).then_some(count))
    }

    fn file(&mut self, row: &Row, spelling: Spelling) -> Result<()> {
        let writer = self.columns.writer;
        // Spaces around a name are padding where people type, and part of it where a tool writes.
        let path = if writer == Writer::Oiv {
            row.untrimmed(self.columns.path)
        } else {
            row.cell(self.columns.path)
        };
        if path.is_some_and(|path| path.contains('\n')) {
            return Err(unclosed_quote());
        }
        let Some((path, size)) = path.zip(self.number(row, Some(self.columns.size))?) else {
            return Err(Error::input("the row lacks a path or a size")
                .remedy("fill it in, or delete the row"));
        };
        let block_size = self
            .number(row, self.columns.block_size)?
            .map(|size| size.bytes);
        if block_size == Some(0) {
            // oiv gives a directory this block size.
            if writer == Writer::Oiv {
                return Ok(());
            }
            return Err(
                Error::input("the block size is 0").remedy("leave it empty if it is unknown")
            );
        }
        let layout = Layout {
            block_size,
            replication: self.replication(row)?,
        };
        let mut path = match spelling {
            Spelling::Plain => writer.decoded(path),
            Spelling::UrlEncoded => url_decoded(path),
        };
        if let Some(bucket) = row.cell(self.columns.bucket) {
            self.count_bucket(bucket)?;
            if matches!(self.buckets, Buckets::Several) {
                path = format!("{}{path}", self.uri_of(bucket)).into();
            }
        }
        if self.files.file(&path, size, layout)?
            && size.bytes > 0
            && let Some(locations) = row.cell(self.columns.locations)
        {
            let listed =
                self.push_blocks(locations, spelling, block_count(size.bytes, block_size))?;
            check_block_count(listed, size.bytes, block_size)?;
        }
        Ok(())
    }

    /// Lists the blocks in `locations` for the last file, which should have `expected`, and counts them.
    fn push_blocks(&mut self, locations: &str, spelling: Spelling, expected: u64) -> Result<u64> {
        let repeats = if locations == Topology::NOWHERE {
            expected
        } else {
            1
        };
        let mut listed = 0;
        let mut start = 0;
        // A space ends a replica, and `|` or the end of the cell ends its block too.
        for end in memchr::memchr2_iter(b' ', b'|', locations.as_bytes()).chain([locations.len()]) {
            if end > start {
                self.files
                    .replicas
                    .add_to(&mut self.block, &locations[start..end], spelling)?;
            }
            start = end + 1;
            if locations.as_bytes().get(end) != Some(&b' ') {
                for _ in 0..repeats {
                    self.files
                        .inventory
                        .push_block(self.block.iter().copied())?;
                }
                listed += repeats;
                self.block.clear();
            }
        }
        Ok(listed)
    }

    fn count_bucket(&mut self, bucket: &str) -> Result<()> {
        if !is_bucket(bucket) {
            return Err(
                Error::input("no bucket can have the name in this row").remedy(
                    "write it in lower-case letters, digits, dots and hyphens, as the store does",
                ),
            );
        }
        match &self.buckets {
            Buckets::None => self.buckets = Buckets::One(bucket.to_owned()),
            Buckets::One(first) if first != bucket => {
                self.files.prefix_paths(&self.uri_of(first))?;
                self.files
                    .notes
                    .push("the inventory has several buckets, so its paths are URIs".into());
                self.buckets = Buckets::Several;
            }
            _ => {}
        }
        Ok(())
    }

    fn uri_of(&self, bucket: &str) -> String {
        let scheme = if self.columns.writer == Writer::Gcs {
            "gs"
        } else {
            "s3"
        };
        format!("{scheme}://{bucket}/")
    }
}

fn block_count(size: u64, block_size: Option<u64>) -> u64 {
    block_size.map_or(1, |block_size| size.div_ceil(block_size))
}

fn check_block_count(listed: u64, size: u64, block_size: Option<u64>) -> Result<()> {
    let blocks = block_count(size, block_size);
    if listed == blocks {
        return Ok(());
    }
    match block_size {
        Some(each) => Err(Error::input(format!(
            "{size} bytes make {blocks} blocks of {each}, but {listed} are located"
        ))
        .remedy(
            "give the replicas of every block, with | between blocks, or leave `locations` empty",
        )),
        None => Err(Error::input(format!(
            "{listed} blocks are located, but their size is not given"
        ))
        .remedy("fill in the `block_size` column")),
    }
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    let found = find_header(source, &mut files.notes, Columns::starting_at)?;
    let (header, columns) = found.ok_or_else(|| Error::input("the table has no header"))?;
    header.check_unique(columns.path)?;
    header.check_unique(columns.size)?;
    if header.has(&["remove.path"]) {
        return Err(Error::input(
            "this is Delta's log, which also adds files that were removed later",
        )
        .remedy("export the live files alone, as `DeltaTable.get_add_actions` gives them"));
    }
    let writer = columns.writer;
    if writer == Writer::Other && columns.locations.is_none() && header.has(&["location"]) {
        files.notes.push(
            "the column `location` is not read; if it holds replicas, name it `locations`".into(),
        );
    }
    files.form = writer.form();
    files.inventory.storage = writer.storage();
    let mut reader = Reader {
        columns,
        decimal_mark: if header.delimiter == ';' { ',' } else { '.' },
        files,
        buckets: Buckets::None,
        block: Vec::new(),
        remarks: LineTally::default(),
        not_current: LineTally::default(),
        delete_files: LineTally::default(),
    };
    each_row(source, &header, |row| reader.row(row))?;
    let notes = [
        reader.remarks.note("totals and comments are skipped"),
        reader
            .not_current
            .note("older versions, snapshots and deleted objects are skipped"),
        reader
            .delete_files
            .note("delete files are skipped, so the time to apply them is left out"),
    ];
    files.notes.extend(notes.into_iter().flatten());
    files.note_open_end(source);
    if writer == Writer::Oiv {
        files.sort_as_hdfs()?;
    }
    Ok(())
}
