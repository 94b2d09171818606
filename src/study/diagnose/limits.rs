//! Limits that a job comes near, in its engine and in what a calibration can vouch for.

use super::{Check, Examined};
use crate::case::Case;
use crate::cluster::Storage;
use crate::conf::{Prop, Properties};
use crate::finding::{Code, Finding};
use crate::split::{Metadata, client_heap};
use crate::study::Estimate;
use crate::units::{Bytes, counted, grouped, percent};

pub(super) const CHECKS: &[Check] = &[
    split_metadata,
    hosts_cut_off,
    slow_planning,
    beyond_calibration,
];

fn split_metadata(examined: &Examined) -> Option<Finding> {
    /// The fix aims for this share of the limit.
    const AIM: f64 = 0.25;
    let Examined {
        case, scan, splits, ..
    } = examined;
    if !case.reads(Prop::MaxMetainfoSize) {
        return None;
    }
    let input = case.input(&examined.splitting.placement);
    let metadata = Metadata::of(input, splits, case.cluster().holds_listed_blocks)
        .ok()?
        .filter(Metadata::is_near_limit)?;
    let Metadata {
        least,
        likely,
        limit,
    } = metadata;
    let message = |verdict: String| {
        format!(
            "Split metadata is limited to {} bytes, and {} need {verdict}. Make fewer splits; failing that, set `{}=-1`.",
            grouped(limit),
            counted(splits.len(), "split"),
            Prop::MaxMetainfoSize.name()
        )
    };
    let finding = if least > limit {
        let verdict = format!(
            "at least {} bytes, so the ApplicationMaster will fail the job",
            grouped(least)
        );
        Finding::error(Code::SplitMetadata, message(verdict))
    } else if likely > limit {
        let verdict = format!(
            "about {} bytes with full host names, which would fail the job",
            grouped(likely)
        );
        Finding::warning(Code::SplitMetadata, message(verdict))
    } else {
        Finding::warning(
            Code::SplitMetadata,
            message(format!("about {} bytes, which is near it", grouped(likely))),
        )
    };
    let fitting = (splits.len() as f64 * limit as f64 / likely as f64 * AIM).max(1.0) as u64;
    let size = (scan.amount() / fitting).max(examined.size_for_two_waves().min(Bytes::gib(1).0));
    Some(
        finding
            .number("bytes", likely as f64)
            .number("limit", limit as f64)
            .fixed_by(scan.larger_splits(splits, size)),
    )
}

fn hosts_cut_off(examined: &Examined) -> Option<Finding> {
    /// It matters once such splits hold this share of the input.
    const SHARE: f64 = 0.25;
    /// The fix gives each node's part of the input so many splits.
    const SPLITS_ON_A_NODE: u64 = 4;
    let Examined {
        case, scan, splits, ..
    } = examined;
    if !case.reads(Prop::MaxSplitLocations) || scan.dataset.storage != Storage::Hdfs {
        return None;
    }
    let kept = case.conf().usable(Prop::MaxSplitLocations)? as usize;
    let cut: Vec<_> = (0..splits.len())
        .filter(|&split| splits.hosts(split).len() > kept)
        .collect();
    let bytes: u64 = cut.iter().map(|&split| splits.length(split)).sum();
    if cut.is_empty() || (bytes as f64) < SHARE * scan.dataset.total().0 as f64 {
        return None;
    }
    let input = case.input(&examined.splitting.placement);
    let on_first_host = |&split: &usize| -> u64 {
        let blocks = splits
            .chunks(split)
            .iter()
            .flat_map(|chunk| input.replicas_within(chunk.file, chunk.range()));
        blocks
            .filter(|(replicas, _)| replicas.contains(&splits.hosts(split)[0]))
            .map(|(_, length)| length)
            .sum()
    };
    let local = cut.iter().map(on_first_host).sum::<u64>() as f64 / bytes.max(1) as f64;
    let message = format!(
        "{} name more than {kept} hosts, and Hadoop keeps the first {kept}. Their tasks count as local, yet find only about {} of their bytes there. \
         Splits that one node can fill stay local.",
        counted(cut.len(), "split"),
        percent(local)
    );
    let size =
        (scan.dataset.total().0 / input.topology().node_count() as u64 / SPLITS_ON_A_NODE).max(1);
    let finding = Finding::warning(Code::HostsCutOff, message)
        .number("splits", cut.len() as f64)
        .number("local_bytes", local);
    // Locality is not worth cutting the input finer than its files and blocks already are.
    if size < scan.dataset.total().0 / scan.dataset.block_count().max(1) as u64 {
        return Some(finding);
    }
    Some(finding.fixed_by(scan.properties_for(1 << size.ilog2())))
}

fn slow_planning(examined: &Examined) -> Option<Finding> {
    /// What many installations give the client.
    const USUAL_HEAP: Bytes = Bytes::gib(1);
    const SLOW_SECONDS: f64 = 60.0;
    const MOST_THREADS: usize = 16;
    let Examined {
        case, scan, splits, ..
    } = examined;
    let dataset = scan.dataset;
    let chunks = splits.all_chunks().len();
    let time = case.rules().planning_time(scan, chunks).ok()?;
    let heap = client_heap(dataset, chunks);
    if time.secs() < SLOW_SECONDS && heap < USUAL_HEAP {
        return None;
    }
    let words = case.engine().words();
    let message = format!(
        "The {} will plan {} and {} for about {time}, in about {heap} of heap, before any task starts. Raise its heap with `{}`, and {}.",
        words.planner,
        counted(dataset.len(), "file"),
        counted(splits.len(), words.split),
        words.planner_heap,
        if chunks > 2 * dataset.len() {
            "use larger splits"
        } else {
            "compact the files (see `splitsim compare`)"
        }
    );
    let mut fix = Properties::default();
    if dataset.directory_count() > 1
        && case.reads(Prop::ListingThreads)
        && !case.conf().is_changed(Prop::ListingThreads)
    {
        fix.set(
            Prop::ListingThreads,
            dataset.directory_count().min(MOST_THREADS) as u64,
        );
    }
    Some(
        Finding::warning(Code::SlowPlanning, message)
            .number("planning_s", time.secs())
            .number("heap_bytes", heap.0 as f64)
            .fixed_by(fix),
    )
}

fn beyond_calibration(examined: &Examined) -> Option<Finding> {
    outside_calibration(examined.case, examined.splits.len() as f64)
}

/// For a setting of so many `splits`.
pub(crate) fn outside_calibration(case: &Case, splits: f64) -> Option<Finding> {
    let calibration = case.calibration()?;
    let doublings = case.extrapolation(splits);
    if doublings < 1.0 {
        return None;
    }
    let [smallest, largest] = calibration.split_sizes;
    let mut seen = if smallest == largest {
        format!("splits of {smallest}")
    } else {
        format!("splits of {smallest} to {largest}")
    };
    if let (Some(input), Some(nodes)) = (calibration.input, calibration.nodes) {
        seen += &format!(" and {input} of input on {}", counted(nodes, "node"));
    }
    let total = case.dataset().total();
    let message = format!(
        "The costs were calibrated on {seen}. This is far from that, with splits of {} and {total} of input on {}, so its interval is wider. \
         A real run near it would check the prediction.",
        Bytes((total.0 as f64 / splits.max(1.0)) as u64),
        counted(case.cluster().workers(), "node")
    );
    Some(Finding::warning(Code::BeyondCalibration, message).number("doublings", doublings))
}

pub(super) fn failed_runs(estimate: &Estimate) -> Option<Finding> {
    if estimate.failed_runs == 0 {
        return None;
    }
    let message = format!(
        "The job failed in {} of {}: {}. The figures are for the other runs only.",
        estimate.failed_runs,
        counted(estimate.runs, "run"),
        estimate
            .refusal
            .as_ref()
            .map_or("a task used up its attempts", |refusal| refusal.message())
    );
    Some(
        Finding::error(Code::FailedRuns, message)
            .number("failed_runs", estimate.failed_runs as f64)
            .number("runs", estimate.runs as f64),
    )
}
