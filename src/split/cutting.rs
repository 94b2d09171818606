//! `FileInputFormat`'s way, in either API: each file is cut on its own, into pieces of one size.

use std::cmp::Reverse;

use super::{Chunk, FileId, Input, Splits, check_count, exactly};
use crate::Result;
use crate::cluster::NodeId;
use crate::units::counted;

/// The last piece of a file may be this many times the split size.
const ALLOWANCE: f64 = 1.1;

/// The two bounds of `max(min, min(max, block size))`.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub min: u64,
    pub max: Option<u64>,
}

/// How one file is cut.
struct Pieces {
    split_size: u64,
    /// How many pieces of that size come before the last.
    full: u64,
}

/// How many files met each fate, for the account.
#[derive(Default)]
struct Fates {
    cut: usize,
    small: usize,
    stretched: usize,
    unsplittable: usize,
}

impl Fates {
    fn explain(&self, splits: &mut Splits) {
        let whole = self.small + self.stretched + self.unsplittable;
        let pieces = counted(splits.len() - whole, "split");
        let mut tell = |files: usize, fate: &str| {
            if files > 0 {
                splits.explain(format!("{} {fate}", counted(files, "file")));
            }
        };
        tell(self.cut, &format!("cut into {pieces}"));
        tell(self.small, "no larger than the split size: one split each");
        tell(
            self.stretched,
            &format!("within {ALLOWANCE} times the split size: one split each"),
        );
        tell(
            self.unsplittable,
            "larger, but unsplittable: one split each",
        );
    }
}

impl Bounds {
    fn split_size(self, block_size: u64) -> u64 {
        self.min
            .max(self.max.unwrap_or(u64::MAX).min(block_size))
            .max(1)
    }

    #[inline]
    fn pieces(self, input: Input, file: FileId) -> Pieces {
        let size = input.size(file);
        let split_size = self.split_size(input.block_size(file));
        let mut full = 0;
        if size > split_size && input.is_splittable(file) {
            // Only the last two pieces can be in doubt.
            full = (size / split_size).saturating_sub(2);
            while (size - full * split_size) as f64 / split_size as f64 > ALLOWANCE {
                full += 1;
            }
        }
        Pieces { split_size, full }
    }

    /// Cuts every file, and lets `add` choose each piece's hosts. `max_name` is what the upper bound is called.
    fn cut(
        self,
        input: Input,
        max_name: &str,
        mut add: impl FnMut(&mut Splits, Chunk),
    ) -> Result<Splits> {
        let counts = input.files().map(|file| self.pieces(input, file).full + 1);
        let count = check_count(counts.sum())?;
        let mut splits = Splits::with_capacity(count, count);
        let mut fates = Fates::default();
        for file in input.files() {
            let Pieces { split_size, full } = self.pieces(input, file);
            let rest = input.size(file) - full * split_size;
            for piece in 0..=full {
                let offset = piece * split_size;
                let length = if piece < full { split_size } else { rest };
                let chunk = Chunk {
                    file,
                    offset,
                    length,
                };
                add(&mut splits, chunk);
            }
            if full > 0 {
                fates.cut += 1;
            } else if rest <= split_size {
                fates.small += 1;
            } else if input.is_splittable(file) {
                fates.stretched += 1;
            } else {
                fates.unsplittable += 1;
            }
        }
        self.explain(input, max_name, &mut splits);
        fates.explain(&mut splits);
        Ok(splits)
    }

    fn explain(self, input: Input, max_name: &str, splits: &mut Splits) {
        let mut blocks = vec![
            input.dataset.smallest_block(),
            input.dataset.largest_block(),
        ];
        blocks.dedup();
        for block in blocks {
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

/// The new API's way: each piece asks for the hosts of its first byte.
pub(crate) fn cut_by_size(input: Input, bounds: Bounds) -> Result<Splits> {
    bounds.cut(input, "maxsize", |splits, chunk| {
        splits.push(
            [chunk],
            input.hosts_at(chunk.file, chunk.offset).iter().copied(),
        );
    })
}

/// The old API's way, where a wished-for number of `maps` takes the place of maxsize.
pub(crate) fn cut_for_maps(input: Input, min: u64, maps: u64) -> Result<Splits> {
    let total = input.dataset.total().0;
    let maps = maps.max(1);
    let bounds = Bounds {
        min,
        max: Some(total / maps),
    };
    let mut splits = bounds.cut(input, "the goal", |splits, chunk| {
        let mut blocks = input.replicas_within(chunk.file, chunk.range());
        let first = blocks.next().map_or(&[][..], |(hosts, _)| hosts);
        match blocks.last() {
            // A piece of several blocks names as many hosts as its last block has.
            Some((last, _)) => splits.push([chunk], by_bytes_held(input, chunk).take(last.len())),
            None => splits.push([chunk], first.iter().copied()),
        }
    })?;
    splits.explain(format!(
        "the goal is {total} bytes / {maps} maps; maxsize plays no part"
    ));
    Ok(splits)
}

/// The hosts of `chunk`, ranked by their rack's share of its bytes and then by their own. Ties keep listed order.
fn by_bytes_held(input: Input, chunk: Chunk) -> impl Iterator<Item = NodeId> {
    let topology = input.topology();
    let mut hosts = Vec::new();
    let mut racks = Vec::new();
    for (replicas, bytes) in input.replicas_within(chunk.file, chunk.range()) {
        for &host in replicas {
            tally(&mut hosts, host, bytes);
        }
        for rack in topology.racks_of(replicas) {
            tally(&mut racks, rack, bytes);
        }
    }
    racks.sort_by_key(|&(_, bytes)| Reverse(bytes));
    let rank_of = |wanted| racks.iter().position(|&(rack, _)| rack == wanted);
    hosts.sort_by_cached_key(|&(host, bytes)| (rank_of(topology.rack_of(host)), Reverse(bytes)));
    hosts.into_iter().map(|(host, _)| host)
}

/// Adds `bytes` to the entry for `key` in a short list.
fn tally<K: PartialEq>(totals: &mut Vec<(K, u64)>, key: K, bytes: u64) {
    match totals.iter_mut().find(|(known, _)| *known == key) {
        Some((_, total)) => *total += bytes,
        None => totals.push((key, bytes)),
    }
}
