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
    /// With the hosts' real names, or five-letter ones where those are unknown.
    pub least: u64,
    /// The same, but with full names of a usual length.
    pub likely: u64,
    pub limit: u64,
}

impl Metadata {
    const SHORT_NAME: u64 = 5;
    const FULL_NAME: u64 = 25;

    /// Within a fifth of it, or over it.
    pub fn is_near_limit(&self) -> bool {
        self.likely > self.limit / 5 * 4
    }

    /// `named` is whether the topology holds the hosts' real names. `None` if there is no limit, or it is far off.
    pub fn of(input: Input, splits: &Splits, named: bool) -> Result<Option<Self>> {
        /// The header of `job.split`, and a split's class name and two numbers in it.
        const SPLIT_FILE: (u64, u64) = (7, 64);
        let varint = |value: u64| {
            if value < 128 {
                1
            } else {
                2 + u64::from(value.ilog2()) / 8
            }
        };
        let conf = input.conf;
        let kept = conf.positive(Prop::MaxSplitLocations)?.unwrap_or(0) as usize;
        let named = named || input.topology().is_nowhere();
        let topology = input.topology();
        let longest_name = if named {
            topology
                .nodes()
                .map(|node| topology.host(node).len() as u64)
                .max()
        } else {
            None
        };
        let widest = 1 + varint(input.dataset.total().0) + varint(u32::MAX.into());
        let most = splits.len() as u64 * widest
            + splits.host_count() as u64 * (1 + longest_name.unwrap_or(Self::FULL_NAME));
        let Some(limit) = conf
            .positive(Prop::MaxMetainfoSize)?
            .filter(|&limit| 20 + most > limit / 5 * 4)
        else {
            return Ok(None);
        };
        let (mut size, mut unnamed, mut offset) =
            (9 + varint(splits.len() as u64), 0, SPLIT_FILE.0);
        for split in 0..splits.len() {
            let hosts = &splits.hosts(split)[..splits.hosts(split).len().min(kept)];
            size += varint(hosts.len() as u64)
                + varint(offset)
                + varint(splits.length(split))
                + hosts.len() as u64;
            if named {
                size += hosts
                    .iter()
                    .map(|&host| topology.host(host).len() as u64)
                    .sum::<u64>();
            } else {
                unnamed += hosts.len() as u64;
            }
            // Past 16 MiB every offset takes five bytes or more, so there is no need to look at more paths.
            if offset < 1 << 24 {
                offset += splits
                    .chunks(split)
                    .iter()
                    .map(|chunk| input.path(chunk.file).len() as u64 + 1)
                    .sum::<u64>();
            }
            offset += SPLIT_FILE.1;
        }
        Ok(Some(Self {
            least: size + unnamed * Self::SHORT_NAME,
            likely: size + unnamed * Self::FULL_NAME,
            limit,
        }))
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
    let (files, directories) = (dataset.len() as u64, dataset.directory_count() as u64);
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
