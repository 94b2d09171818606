//! Lines as Hadoop's `LineReader` finds them.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use crate::error::Place;
use crate::{Error, Result, opened};

/// Hands the open file at `path` to `read`, and names the file in any error.
pub(crate) fn reading<T>(
    path: &str,
    read: impl FnOnce(BufReader<File>) -> io::Result<T>,
) -> Result<T> {
    opened::open(Path::new(path))
        .map(BufReader::new)
        .and_then(read)
        .map_err(|error| {
            Error::input(format!("cannot be read: {error}"))
                .at(Place::new(path))
                .remedy("check the path given to --data")
        })
}

/// Reads one line, without its ending, into `line`. Gives the bytes consumed, which is 0 only at the end.
///
/// A line ends at `delimiter`, or if that is empty at LF, CR or CR LF.
pub(crate) fn next_line(
    reader: &mut impl BufRead,
    delimiter: &[u8],
    line: &mut Vec<u8>,
) -> io::Result<u64> {
    line.clear();
    if let Some(&last) = delimiter.last() {
        while reader.read_until(last, line)? > 0 && !line.ends_with(delimiter) {}
        let consumed = line.len();
        line.truncate(line.strip_suffix(delimiter).map_or(consumed, <[u8]>::len));
        return Ok(consumed as u64);
    }
    loop {
        let buffer = reader.fill_buf()?;
        let Some(end) = memchr::memchr2(b'\n', b'\r', buffer) else {
            if buffer.is_empty() {
                return Ok(line.len() as u64);
            }
            line.extend_from_slice(buffer);
            let consumed = buffer.len();
            reader.consume(consumed);
            continue;
        };
        line.extend_from_slice(&buffer[..end]);
        let at_return = buffer[end] == b'\r';
        reader.consume(end + 1);
        let line_feed = usize::from(at_return && reader.fill_buf()?.first() == Some(&b'\n'));
        reader.consume(line_feed);
        return Ok((line.len() + 1 + line_feed) as u64);
    }
}
