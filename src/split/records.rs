//! The keys and values that each map reads from real files.

use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};

use super::Splits;
use super::lines::{next_line, reading};
use crate::cluster::Storage;
use crate::dataset::{Codec, Dataset};
use crate::{Error, Result};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// One call of a mapper.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// The split whose map reads it.
    pub split: usize,
    /// The line's offset in decimal, or for `key-value` what precedes the separator.
    pub key: &'a [u8],
    /// The line, or what follows the separator.
    pub value: &'a [u8],
    /// The file that it is in.
    pub path: &'a str,
}

/// How a format's reader makes records of a file.
pub(crate) struct RecordLayout<'a> {
    /// What ends a line. If it is empty, any usual line ending does.
    pub delimiter: &'a [u8],
    /// What parts a line into key and value. With none, the key is the line's offset.
    pub separator: Option<u8>,
    /// Whether its splits are of use on a compressed file.
    pub decompresses: bool,
}

/// Hands each record to `visit`, split by split, until it breaks.
pub(crate) fn read_records(
    dataset: &Dataset,
    splits: &Splits,
    layout: &RecordLayout,
    mut visit: impl FnMut(Record) -> ControlFlow<()>,
) -> Result<()> {
    if dataset.storage != Storage::Local {
        return Err(
            Error::input("`records` needs the bytes of real files").remedy("name them with --data")
        );
    }
    let delimiter = layout.delimiter;
    for split in 0..splits.len() {
        for chunk in splits.chunks(split) {
            let path = dataset.path(chunk.file);
            let mut emit = |offset: u64, line: &[u8]| match layout.separator {
                Some(separator) => {
                    let cut = memchr::memchr(separator, line).unwrap_or(line.len());
                    visit(Record {
                        split,
                        key: &line[..cut],
                        value: line.get(cut + 1..).unwrap_or(&[]),
                        path,
                    })
                }
                None => visit(Record {
                    split,
                    key: offset.to_string().as_bytes(),
                    value: line,
                    path,
                }),
            };
            let flow = match dataset.kind(chunk.file).codec {
                None => reading(path, |mut file| {
                    file.seek(SeekFrom::Start(chunk.offset))?;
                    lines_of(file, chunk.range(), delimiter, &mut emit)
                })?,
                Some(Codec::Gzip) if layout.decompresses => reading(path, |file| {
                    let text = BufReader::new(flate2::bufread::MultiGzDecoder::new(file));
                    lines_of(text, 0..u64::MAX, delimiter, &mut emit)
                })?,
                Some(_) => {
                    return Err(Error::input(format!(
                        "`{path}` is compressed in a way that `records` cannot show"
                    ))
                    .remedy("decompress it first"));
                }
            };
            if flow.is_break() {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// The lines that belong to `bytes`, from a reader at their start.
fn lines_of(
    mut reader: impl BufRead,
    bytes: Range<u64>,
    delimiter: &[u8],
    emit: &mut impl FnMut(u64, &[u8]) -> ControlFlow<()>,
) -> io::Result<ControlFlow<()>> {
    let mut offset = bytes.start;
    let mut line = Vec::new();
    if offset > 0 {
        offset += next_line(&mut reader, delimiter, &mut line)?;
    }
    // The next split cannot recognise a delimiter that starts before it, so the line after one is ours.
    let last_start = bytes
        .end
        .saturating_add(delimiter.len().saturating_sub(1) as u64);
    while offset <= last_start {
        let consumed = next_line(&mut reader, delimiter, &mut line)?;
        let text = line
            .strip_prefix(BYTE_ORDER_MARK)
            .filter(|_| offset == 0)
            .unwrap_or(&line);
        if consumed as usize == line.len() - text.len() {
            break;
        }
        if emit(offset, text).is_break() {
            return Ok(ControlFlow::Break(()));
        }
        offset += consumed;
    }
    Ok(ControlFlow::Continue(()))
}
