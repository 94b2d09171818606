//! What the client does with its splits: lists and plans them, sorts them, and writes their metadata.

use std::cmp::Reverse;

use super::{Input, Splits};
use crate::Result;
use crate::cluster::{Cluster, Storage};
use crate::conf::{Conf, Prop};
use crate::dataset::Dataset;
use crate::job::Costs;
use crate::units::{Bytes, Span};

/// The split of each map task: longest first, and equal ones in the format's order.
pub(crate) fn longest_first(splits: &Splits) -> Vec<u32> {
    if (0..splits.len()).is_sorted_by_key(|split| Reverse(splits.length(split))) {
        return (0..splits.len() as u32).collect();
    }
    let mut order: Vec<_> = (0..splits.len())
        .map(|split| (Reverse(splits.length(split)), split as u32))
        .collect();
    order.sort_unstable();
    order.into_iter().map(|(_, split)| split).collect()
}

/// The size of `job.splitmetainfo`, which the ApplicationMaster refuses past a limit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Metadata {
    /// With the hosts' real names, or short ones where those are unknown.
    pub least: u64,
    /// With the hosts' real names, or ones of a usual length where those are unknown.
    pub likely: u64,
    pub limit: u64,
}

impl Metadata {
    const SHORT_NAME: u64 = 5;
    const FULL_NAME: u64 = 25;
    /// The file's magic word and version.
    const HEADER: u64 = 9;
    /// More than the header and the count of splits can take.
    const LONGEST_HEADER: u64 = 20;
    /// The header of `job.split`, into which the metadata points.
    const SPLIT_FILE_HEADER: u64 = 7;
    /// A split's class name and two numbers in `job.split`.
    const SPLIT_FILE_ENTRY: u64 = 64;
    /// From here on an offset takes five bytes or more, so the exact lengths of paths no longer matter.
    const WIDE_OFFSET: u64 = 1 << 24;

    pub fn is_near_limit(&self) -> bool {
        is_near(self.likely, self.limit)
    }

    /// `named` is whether the topology holds the hosts' real names. `None` if there is no limit, or it is far off.
    pub fn of(input: Input, splits: &Splits, named: bool) -> Result<Option<Self>> {
        let topology = input.topology();
        let named = named || topology.is_nowhere();
        let kept = input.conf.positive(Prop::MaxSplitLocations)?.unwrap_or(0) as usize;
        let limit = input.conf.positive(Prop::MaxMetainfoSize)?;
        let Some(limit) =
            limit.filter(|&limit| is_near(Self::at_most(input, splits, named), limit))
        else {
            return Ok(None);
        };
        let mut size = Self::HEADER + varint_length(splits.len() as u64);
        let mut unnamed = 0;
        let mut offset = Self::SPLIT_FILE_HEADER;
        for split in 0..splits.len() {
            let hosts = splits.hosts(split);
            let hosts = &hosts[..hosts.len().min(kept)];
            let count = hosts.len() as u64;
            // Each name has a byte for its length.
            size += varint_length(count) + count;
            size += varint_length(offset) + varint_length(splits.length(split));
            if named {
                let names = hosts.iter().map(|&host| topology.host(host));
                size += names.map(|name| name.len() as u64).sum::<u64>();
            } else {
                unnamed += count;
            }
            if offset < Self::WIDE_OFFSET {
                for chunk in splits.chunks(split) {
                    offset += input.path(chunk.file).len() as u64 + 1;
                }
            }
            offset += Self::SPLIT_FILE_ENTRY;
        }
        Ok(Some(Self {
            least: size + unnamed * Self::SHORT_NAME,
            likely: size + unnamed * Self::FULL_NAME,
            limit,
        }))
    }

    /// A bound on the size, which needs no look at each split.
    fn at_most(input: Input, splits: &Splits, named: bool) -> u64 {
        let topology = input.topology();
        let names = topology
            .nodes()
            .map(|node| topology.host(node).len() as u64);
        let longest_name = if named { names.max() } else { None };
        let for_a_host = 1 + longest_name.unwrap_or(Self::FULL_NAME);
        let for_a_split =
            1 + varint_length(input.dataset.total().0) + varint_length(u32::MAX.into());
        Self::LONGEST_HEADER
            + splits.len() as u64 * for_a_split
            + splits.host_count() as u64 * for_a_host
    }
}

/// Whether `size` is within a fifth of `limit`, or over it.
fn is_near(size: u64, limit: u64) -> bool {
    size > limit / 5 * 4
}

/// The bytes that Hadoop's `writeVLong` takes for `value`.
fn varint_length(value: u64) -> u64 {
    if value <= i8::MAX as u64 {
        1
    } else {
        2 + u64::from(value.ilog2()) / 8
    }
}

/// How long listing the input and cutting it into `chunks` takes.
pub(crate) fn planning_time(
    dataset: &Dataset,
    chunks: usize,
    cluster: &Cluster,
    conf: &Conf,
) -> Result<Span> {
    const OBJECTS_IN_A_PAGE: u64 = 1000;
    let files = dataset.len() as u64;
    let directories = dataset.directory_count() as u64;
    let pages = match dataset.storage {
        // A page of a listing with locations ends early, once it has as many replicas as it may have entries.
        Storage::Hdfs => {
            let replicas = |file| {
                (dataset.blocks(file).len() as u64 * u64::from(dataset.kind(file).replication))
                    .max(1)
            };
            dataset.files().map(replicas).sum::<u64>() / conf.required(Prop::ListingLimit)?
        }
        _ => files / OBJECTS_IN_A_PAGE,
    };
    let threads = conf
        .positive(Prop::ListingThreads)?
        .unwrap_or(1)
        .min(directories)
        .max(1);
    let listing = cluster.latency * (pages.min(files) + directories) + Costs::PLAN_FILE * files;
    let seconds = listing.secs() / threads as f64 + (Costs::PLAN_CHUNK * chunks as u64).secs();
    Ok(Span::from_secs(seconds))
}

/// Roughly the heap that the client needs to hold every file's status, its blocks' locations and the splits.
pub(crate) fn client_heap(dataset: &Dataset, chunks: usize) -> Bytes {
    const FILE: u64 = 600;
    const BLOCK: u64 = 600;
    const CHUNK: u64 = 150;
    Bytes(
        dataset.len() as u64 * FILE + dataset.block_count() as u64 * BLOCK + chunks as u64 * CHUNK,
    )
}
