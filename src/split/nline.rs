//! `NLineInputFormat`: so many lines to a split, each file on its own, with no hosts.

use super::lines::{next_line, reading};
use super::{Chunk, FileId, Input, InputFormat, MAX_CHUNKS, Splits, check_count};
use crate::cluster::Storage;
use crate::conf::{Conf, Prop};
use crate::units::{Bytes, counted};
use crate::{Error, Result};

/// The format `nline`.
pub(crate) struct NLine {
    lines: u64,
}

impl NLine {
    pub fn new(conf: &Conf) -> Result<Self> {
        Ok(Self {
            lines: conf.required(Prop::LinesPerMap)?,
        })
    }

    /// Hands `cut` the length of each run of lines in a real file. Gives the number of lines.
    fn scan(&self, path: &str, mut cut: impl FnMut(u64)) -> Result<u64> {
        reading(path, |mut reader| {
            let (mut lines, mut length, mut line) = (0u64, 0, Vec::new());
            while let consumed @ 1.. = next_line(&mut reader, &[], &mut line)? {
                (lines, length) = (lines + 1, length + consumed);
                if lines.is_multiple_of(self.lines) {
                    cut(std::mem::take(&mut length));
                }
            }
            if length > 0 {
                cut(length);
            }
            Ok(lines)
        })
    }
}

/// The mean length of a line, for a file whose bytes are not at hand.
fn line_length(input: Input, file: FileId) -> Result<Option<u64>> {
    match input.dataset.kind(file).traits.line_length {
        Some(Bytes(length @ 1..)) => Ok(Some(length)),
        _ if input.dataset.storage == Storage::Local => Ok(None),
        _ => Err(
            Error::input(format!("`nline` needs the lines of `{}`", input.path(file))).remedy(
                "give real files with --data, or a mean `line_length` in [[files]] or [[traits]]",
            ),
        ),
    }
}

impl InputFormat for NLine {
    fn split(&self, input: Input) -> Result<Splits> {
        let mut count = 0;
        for file in input.files() {
            count += line_length(input, file)?.map_or(0, |line| {
                input.size(file).div_ceil(line).div_ceil(self.lines)
            });
        }
        let mut splits = Splits::with_capacity(check_count(count)?, count as usize);
        let (mut count, mut lines) = (0, 0);
        for file in input.files() {
            let mut start = 0;
            // A split starts a byte early, since its reader skips up to the first line ending.
            let mut cut = |length: u64| {
                count += 1;
                if count <= MAX_CHUNKS {
                    let early = u64::from(start > 0);
                    splits.push(
                        [Chunk {
                            file,
                            offset: start - early,
                            length: length + early - 1,
                        }],
                        [],
                    );
                }
                start += length;
            };
            lines += match line_length(input, file)? {
                None => self.scan(input.path(file), cut)?,
                Some(line) => {
                    let (size, each) = (input.size(file), line.saturating_mul(self.lines));
                    (0..size)
                        .step_by(each as usize)
                        .for_each(|offset| cut(each.min(size - offset)));
                    size.div_ceil(line)
                }
            };
        }
        check_count(count)?;
        splits.explain(format!(
            "{} / linespermap {}, rounded up for each of {}: linespermap decides",
            counted(lines as usize, "line"),
            self.lines,
            counted(input.files().len(), "file"),
        ));
        Ok(splits)
    }
}
