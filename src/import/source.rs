//! A file or standard input as a stream: unpacked, decoded, and with a bound on the length of its lines.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::zstd::ZstdFrames;
use crate::units::Bytes;
use crate::{Error, Place, Result, opened};

/// Room for an inventory's row of half a million blocks, or Spark's plan of a huge query.
pub(super) const MAX_LINE: usize = 64 << 20;
/// A form must show itself within this many bytes.
const HEAD: usize = 256 << 10;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(super) struct Source {
    pub name: String,
    reader: BufReader<Bounded>,
    /// The line breaks consumed so far.
    breaks: u64,
}

impl Source {
    /// Opens a text file; `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::open_bytes(path)?.into_text())
    }

    /// Opens a file that may not be text.
    pub fn open_bytes(path: &Path) -> Result<Self> {
        let mut source = if path == Path::new("-") {
            Self::new("standard input".into(), opened::standard_input())
        } else {
            let file = opened::open(path).map_err(|error| unreadable(path.display(), error))?;
            Self::new(path.display().to_string(), file)
        };
        let head = source.head_bytes()?;
        if head.starts_with(&GZIP_MAGIC) {
            Ok(Self::new(source.name, MultiGzDecoder::new(source.reader)))
        } else if ZstdFrames::recognises(head) {
            Ok(Self::new(source.name, ZstdFrames::new(source.reader)))
        } else {
            Ok(source)
        }
    }

    /// The same stream as UTF-8.
    pub fn into_text(self) -> Self {
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build(self.reader);
        Self::new(self.name, decoded)
    }

    fn new(name: String, bytes: impl Read + 'static) -> Self {
        let bounded = Bounded {
            bytes: Box::new(bytes),
            stop: b'\n',
            unbroken: 0,
            failure: None,
        };
        Self {
            name,
            reader: BufReader::with_capacity(HEAD, bounded),
            breaks: 0,
        }
    }

    /// The start of what is left, which stays unread.
    pub fn head_bytes(&mut self) -> Result<&[u8]> {
        self.reader
            .fill_buf()
            .map_err(|error| unreadable(&self.name, error))
    }

    pub fn head(&mut self) -> Result<Cow<'_, str>> {
        self.head_bytes().map(String::from_utf8_lossy)
    }

    /// The number of the line that is read next, for a reader that goes through [`BufRead`].
    pub fn line(&self) -> u64 {
        self.breaks + 1
    }

    /// Hands over each line that is not blank, trimmed, with its number. An error is placed at its line.
    pub fn each_line(&mut self, mut visit: impl FnMut(&str, u64) -> Result<()>) -> Result<()> {
        let mut bytes = Vec::new();
        loop {
            let number = self.line();
            bytes.clear();
            let read = self.read_until(b'\n', &mut bytes);
            if read.map_err(|error| unreadable(&self.name, error))? == 0 {
                return Ok(());
            }
            let text = str::from_utf8(&bytes).map_err(|error| unreadable(&self.name, error))?;
            for line in text
                .split('\r')
                .map(str::trim)
                .filter(|line| !line.is_empty())
            {
                visit(line, number).map_err(|error| error.at(Place::line(&self.name, number)))?;
            }
        }
    }

    /// Bounds the text between tags instead of the lines, since XML may be all on one.
    pub fn bound_by_tags(&mut self) {
        self.reader.get_mut().stop = b'<';
    }

    /// Whether the stream, once read, turned out to lack its last line break.
    pub fn ended_mid_line(&self) -> bool {
        self.reader.get_ref().unbroken > 0
    }
}

impl Read for Source {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.reader.read(into)
    }

    // Avro is read a few bytes at a time, for which the buffer has a fast path.
    #[inline]
    fn read_exact(&mut self, into: &mut [u8]) -> io::Result<()> {
        self.reader.read_exact(into)
    }
}

impl BufRead for Source {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.reader.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.breaks += memchr::memchr_iter(b'\n', &self.reader.buffer()[..count]).count() as u64;
        self.reader.consume(count);
    }
}

/// The whole of a text file that people write by hand.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    Source::open(path)?
        .take(MAX_LINE as u64 + 1)
        .read_to_string(&mut text)
        .map_err(|error| unreadable(path.display(), error))?;
    if text.len() > MAX_LINE {
        return Err(unreadable(
            path.display(),
            format!("it is past the limit of {}", Bytes(MAX_LINE as u64)),
        ));
    }
    Ok(text)
}

pub(super) fn unreadable(name: impl Display, why: impl Display) -> Error {
    Error::input(format!("cannot be read: {why}"))
        .at(Place::new(name))
        .remedy("check the path, and that the file is whole")
}

/// Fills each buffer to the brim, so that a pipe's head is as long as a file's, and fails on an endless line.
struct Bounded {
    bytes: Box<dyn Read>,
    stop: u8,
    /// The bytes read since the last `stop`.
    unbroken: usize,
    /// An error that is held back until the bytes before it have been handed over.
    failure: Option<io::Error>,
}

impl Read for Bounded {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < into.len() && self.failure.is_none() {
            match self.bytes.read(&mut into[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) => self.failure = Some(error),
            }
        }
        let stop = memchr::memrchr2(self.stop, b'\r', &into[..filled]);
        self.unbroken = stop.map_or(self.unbroken + filled, |stop| filled - stop - 1);
        if self.unbroken > MAX_LINE {
            return Err(io::Error::other(format!(
                "a line is past the limit of {}",
                Bytes(MAX_LINE as u64)
            )));
        }
        if filled > 0 {
            return Ok(filled);
        }
        match self.failure.take() {
            Some(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(io::Error::other("it is cut short"))
            }
            Some(error) => Err(error),
            None => Ok(0),
        }
    }
}
