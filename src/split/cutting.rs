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

/// How many files met each fate, for the account.
#[derive(Default)]
struct Fates {
    cut: usize,
    small: usize,
    stretched: usize,
    unsplittable: usize,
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
        let size = input.size(file);
        let each = self.split_size(input.block_size(file));
        if size <= each || !input.is_splittable(file) {
            return (each, 0);
        }
        let mut full = (size / each).saturating_sub(2);
        while (size - full * each) as f64 / each as f64 > ALLOWANCE {
            full += 1;
        }
        (each, full)
    }

    /// Cuts every file, and lets `add` choose each piece's hosts. `max_name` is what the upper bound is called.
    fn cut(
        self,
        input: Input,
        max_name: &str,
        mut add: impl FnMut(&mut Splits, Chunk),
    ) -> Result<Splits> {
        let count = check_count(
            input
                .files()
                .map(|file| self.pieces(input, file).1 + 1)
                .sum(),
        )?;
        let mut splits = Splits::with_capacity(count, count);
        let mut fates = Fates::default();
        for file in input.files() {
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
            if full > 0 {
                fates.cut += 1;
            } else if length <= each {
                fates.small += 1;
            } else if input.is_splittable(file) {
                fates.stretched += 1;
            } else {
                fates.unsplittable += 1;
            }
        }
        let Fates {
            cut,
            small,
            stretched,
            unsplittable,
        } = fates;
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
        match (blocks.next(), blocks.last()) {
            (_, Some((last, _))) => {
                splits.push([chunk], by_bytes_held(input, chunk).take(last.len()))
            }
            (only, None) => splits.push(
                [chunk],
                only.iter().flat_map(|(hosts, _)| hosts.iter().copied()),
            ),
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
        replicas
            .iter()
            .for_each(|&host| tally(&mut hosts, host, bytes));
        topology
            .racks_of(replicas)
            .for_each(|rack| tally(&mut racks, rack, bytes));
    }
    racks.sort_by_key(|&(_, bytes)| Reverse(bytes));
    hosts.sort_by_cached_key(|&(host, bytes)| {
        (
            racks
                .iter()
                .position(|&(rack, _)| rack == topology.rack_of(host)),
            Reverse(bytes),
        )
    });
    hosts.into_iter().map(|(host, _)| host)
}

/// Adds `bytes` to the entry for `key` in a short list.
fn tally<K: PartialEq>(totals: &mut Vec<(K, u64)>, key: K, bytes: u64) {
    match totals.iter_mut().find(|(known, _)| *known == key) {
        Some((_, total)) => *total += bytes,
        None => totals.push((key, bytes)),
    }
}
