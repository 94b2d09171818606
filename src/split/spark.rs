//! Spark SQL's file scan: pieces of a target size, packed longest first, each charged a cost for its opening.

use std::cmp::Reverse;

use super::{Chunk, Input, InputFormat, Splits, check_count, exactly};
use crate::Result;
use crate::cluster::NodeId;
use crate::conf::{Conf, Prop};
use crate::units::counted;

/// How many hosts a partition prefers.
const HOSTS: usize = 3;

/// The format `spark`.
pub(crate) struct Spark {
    max: u64,
    open: u64,
    /// With the name of what set it.
    parallelism: (u64, &'static str),
    max_partitions: Option<u64>,
}

impl Spark {
    /// `cores` gives the executors' total, and is called only where no property sets the parallelism.
    pub fn new(conf: &Conf, cores: impl FnOnce() -> Result<u64>) -> Result<Self> {
        let set_by = [Prop::SparkMinPartitions, Prop::SparkParallelism]
            .into_iter()
            .find(|&prop| conf.setting(prop).is_some());
        Ok(Self {
            max: conf.required(Prop::SparkMaxPartitionBytes)?,
            open: conf.positive(Prop::SparkOpenCost)?.unwrap_or(0),
            parallelism: match set_by {
                Some(prop) => (conf.required(prop)?, prop.name()),
                None => (cores()?.max(1), "the executors' cores"),
            },
            max_partitions: conf.positive(Prop::SparkMaxPartitions)?,
        })
    }

    /// Where each partition of `pieces` ends.
    fn pack(&self, pieces: &[Chunk], target: u64) -> Vec<usize> {
        let (mut ends, mut sum) = (Vec::new(), 0u64);
        for (index, piece) in pieces.iter().enumerate() {
            if index > 0 && sum.saturating_add(piece.length) > target {
                ends.push(index);
                sum = 0;
            }
            sum = sum.saturating_add(piece.length + self.open);
        }
        ends.extend((!pieces.is_empty()).then_some(pieces.len()));
        ends
    }

    fn charged(&self, input: Input, count: usize) -> u64 {
        self.open
            .saturating_mul(count as u64)
            .saturating_add(input.dataset.total().0)
    }
}

impl InputFormat for Spark {
    fn split(&self, input: Input) -> Result<Splits> {
        let files = input.files().filter(|&file| input.size(file) > 0);
        let (file_count, (parallelism, set_by)) = (files.clone().count(), self.parallelism);
        let per_core = self.charged(input, file_count) / parallelism;
        let target = self.max.min(self.open.max(per_core)).max(1);

        let step_of = |file| {
            if input.is_splittable(file) {
                target
            } else {
                input.size(file)
            }
        };
        let mut pieces = Vec::with_capacity(check_count(
            files
                .clone()
                .map(|file| input.size(file).div_ceil(step_of(file)))
                .sum(),
        )?);
        for file in files {
            let (size, step) = (input.size(file), step_of(file));
            pieces.extend((0..size).step_by(step as usize).map(|offset| Chunk {
                file,
                offset,
                length: step.min(size - offset),
            }));
        }
        pieces.sort_unstable_by_key(|piece| (Reverse(piece.length), piece.file, piece.offset));

        let mut ends = self.pack(&pieces, target);
        let mut splits = Splits::with_capacity(ends.len(), pieces.len());
        splits.explain(format!(
            "bytes a core = ({} + {} x open cost {}) / parallelism {parallelism} ({set_by}) = {}",
            input.dataset.total().0,
            counted(file_count, "file"),
            self.open,
            exactly(per_core),
        ));
        let decider = match target {
            _ if target == self.max => "maxPartitionBytes",
            _ if target == per_core => "the parallelism",
            _ => "the open cost",
        };
        splits.explain(format!(
            "target = min(maxPartitionBytes {}, max(open cost, bytes a core)) = {}: {decider} decides",
            self.max,
            exactly(target)
        ));
        splits.explain(format!(
            "{}, each charged the open cost, pack into {}",
            counted(pieces.len(), "piece"),
            counted(ends.len(), "partition")
        ));
        if let Some(most) = self.max_partitions.filter(|&most| ends.len() as u64 > most) {
            let target = self.charged(input, pieces.len()).div_ceil(most);
            ends = self.pack(&pieces, target);
            splits.explain(format!(
                "that is above maxPartitionNum {most}, so they are packed again, to {}",
                exactly(target)
            ));
        }
        let (mut start, mut holders) = (
            0,
            Holders {
                bytes: vec![0; input.topology().node_count()],
                hosts: Vec::new(),
            },
        );
        for end in ends {
            splits.push(
                pieces[start..end].iter().copied(),
                holders.best(input, &pieces[start..end]),
            );
            start = end;
        }
        Ok(splits)
    }
}

/// Scratch space to count each host's bytes in.
struct Holders {
    bytes: Vec<u64>,
    hosts: Vec<(Reverse<u64>, NodeId)>,
}

impl Holders {
    /// The hosts that hold most of `pieces`.
    fn best(&mut self, input: Input, pieces: &[Chunk]) -> impl Iterator<Item = NodeId> {
        self.hosts.clear();
        if !input.topology().is_nowhere() {
            for (replicas, bytes) in pieces
                .iter()
                .flat_map(|piece| input.replicas_within(piece.file, piece.range()))
            {
                for &host in replicas {
                    if self.bytes[host.index()] == 0 {
                        self.hosts.push((Reverse(0), host));
                    }
                    self.bytes[host.index()] += bytes;
                }
            }
        }
        for (held, host) in &mut self.hosts {
            held.0 = std::mem::take(&mut self.bytes[host.index()]);
        }
        self.hosts.sort_by_key(|&(held, _)| held);
        self.hosts.iter().take(HOSTS).map(|&(_, host)| host)
    }
}
