//! `FileInputFormat` of the `mapreduce` API: each file is cut on its own, into pieces of one size.

use super::{Chunk, FileId, Input, InputFormat, Splits, check_count, exactly};
use crate::Result;
use crate::conf::{Conf, Prop};
use crate::units::counted;

/// The last piece of a file may be this many times the split size.
const ALLOWANCE: f64 = 1.1;

/// The two bounds of `max(min, min(max, block size))`.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub min: u64,
    pub max: Option<u64>,
}

impl Bounds {
    fn split_size(self, block_size: u64) -> u64 {
        self.min
            .max(self.max.unwrap_or(u64::MAX).min(block_size))
            .max(1)
    }

    /// The split size of `file`, and how many full pieces come before its last.
    #[inline]
    fn pieces(self, input: Input, file: FileId) -> (u64, u64) {
        let (size, each) = (input.size(file), self.split_size(input.block_size(file)));
        if size <= each || !input.is_splittable(file) {
            return (each, 0);
        }
        let mut full = (size / each).saturating_sub(2);
        while (size - full * each) as f64 / each as f64 > ALLOWANCE {
            full += 1;
        }
        (each, full)
    }

    /// Cuts `files`, and lets `add` choose each piece's hosts. `max_name` is what the upper bound is called.
    pub fn cut(
        self,
        input: Input,
        files: impl Iterator<Item = FileId> + Clone,
        max_name: &str,
        mut add: impl FnMut(&mut Splits, Chunk),
    ) -> Result<Splits> {
        let count = check_count(
            files
                .clone()
                .map(|file| self.pieces(input, file).1 + 1)
                .sum(),
        )?;
        let mut splits = Splits::with_capacity(count, count);
        let (mut cut, mut small, mut stretched, mut unsplittable) = (0, 0, 0, 0);
        for file in files {
            let (each, full) = self.pieces(input, file);
            (0..full).for_each(|piece| {
                add(
                    &mut splits,
                    Chunk {
                        file,
                        offset: piece * each,
                        length: each,
                    },
                )
            });
            let length = input.size(file) - full * each;
            add(
                &mut splits,
                Chunk {
                    file,
                    offset: full * each,
                    length,
                },
            );
            match (full, length > each) {
                (1.., _) => cut += 1,
                (0, false) => small += 1,
                (0, true) if input.is_splittable(file) => stretched += 1,
                (0, true) => unsplittable += 1,
            }
        }
        self.explain(input, max_name, &mut splits);
        let pieces = counted(count - small - stretched - unsplittable, "split");
        for (files, fate) in [
            (cut, format!("cut into {pieces}")),
            (
                small,
                "no larger than the split size: one split each".into(),
            ),
            (
                stretched,
                "within 1.1 times the split size: one split each".into(),
            ),
            (
                unsplittable,
                "larger, but unsplittable: one split each".into(),
            ),
        ] {
            if files > 0 {
                splits.explain(format!("{} {fate}", counted(files, "file")));
            }
        }
        Ok(splits)
    }

    fn explain(self, input: Input, max_name: &str, splits: &mut Splits) {
        let (smallest, largest) = input.dataset.block_sizes();
        for block in if smallest == largest {
            vec![smallest]
        } else {
            vec![smallest, largest]
        } {
            let decider = match self.split_size(block) {
                size if size == block => "the block size",
                size if size > block || Some(size) != self.max => "minsize",
                _ => max_name,
            };
            splits.explain(format!(
                "split size = max(minsize {}, min({max_name} {}, block size {block})) = {}: {decider} decides",
                self.min.max(1),
                self.max.map_or("unset".into(), |max| max.to_string()),
                exactly(self.split_size(block)),
            ));
        }
    }
}

/// The formats `text` and `key-value`.
pub(crate) struct Text(Bounds);

impl Text {
    pub fn new(conf: &Conf) -> Result<Self> {
        let max = conf.optional(Prop::MaxSize)?.map(|max| max.max(0) as u64);
        Ok(Self(Bounds {
            min: conf.positive(Prop::MinSize)?.unwrap_or(1),
            max,
        }))
    }
}

impl InputFormat for Text {
    fn split(&self, input: Input) -> Result<Splits> {
        self.0
            .cut(input, input.files(), "maxsize", |splits, chunk| {
                splits.push(
                    [chunk],
                    input.hosts_at(chunk.file, chunk.offset).iter().copied(),
                );
            })
    }
}
