//! Rewriting the input as fewer files: to what size, and at what cost.

use serde::Serialize;

use super::estimate::Estimate;
use super::proposals::Proposal;
use super::runner::{Runner, Runs};
use super::verdict::{LEAST_SAVING, LEAST_SECONDS};
use crate::Result;
use crate::case::Case;
use crate::conf::Prop;
use crate::dataset::{Encoding, FileSource, Group, Sizes, Traits};
use crate::format::SizeUnit;
use crate::units::Bytes;

/// The work that each estimate here may take, in tasks.
const BUDGET: Runs = Runs::within(200_000);
/// Times within this factor are as good as each other.
const AS_GOOD: f64 = 1.02;

/// Rewriting the input once.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Compaction {
    /// The size of the new files, in bytes.
    pub file_size: u64,
    /// How long the rewriting takes.
    #[serde(serialize_with = "super::figures::seconds")]
    pub seconds: f64,
    /// The container-seconds that it takes.
    #[serde(rename = "container_s", serialize_with = "super::figures::seconds")]
    pub container_seconds: f64,
    /// After how many runs it has saved the time that it took, against leaving the files, if it ever has.
    pub runs_to_repay: Option<u64>,
    /// The same against combining the files as they are read.
    pub runs_to_repay_against_combine: Option<u64>,
}

impl Compaction {
    /// A job that reads everything once, with a task for each new file, and then the writing of every replica.
    pub(super) fn of(runner: &Runner, case: &Case, file_size: u64) -> Result<Self> {
        let combining = Proposal::none(case)
            .combining()?
            .map_or_else(|| case.clone(), |combining| combining.case);
        let reading = runner.estimate(
            &combining
                .without_properties(&[Prop::Reduces])?
                .with_split_size(file_size)?,
            BUDGET,
        )?;

        let cluster = case.cluster();
        let nodes = cluster.nodes.len() as f64;
        let node = cluster.nodes[0];
        let writers = reading.splits.min(reading.slots as f64).max(1.0);
        let speed = if cluster.storage.is_object_store() {
            (writers * cluster.stream.0).min(nodes * node.nic.0)
        } else {
            let copies = f64::from(case.dataset().main_kind().replication).min(nodes);
            (nodes / copies).min(writers) * node.disk.0.min(node.nic.0)
        };
        let writing = case.dataset().total().0 as f64 / speed;
        Ok(Self {
            file_size,
            seconds: reading.total() + writing,
            container_seconds: reading.container_seconds + writing * writers,
            runs_to_repay: None,
            runs_to_repay_against_combine: None,
        })
    }

    /// How many runs repay it in time, if any number does.
    pub(super) fn repaid_after(
        &self,
        before: &Result<Estimate>,
        after: &Result<Estimate>,
    ) -> Option<u64> {
        let before = before.as_ref().ok()?.total();
        let after = after.as_ref().ok()?.total();
        (after * AS_GOOD < before).then(|| (self.seconds / (before - after)).ceil() as u64)
    }
}

/// What compacting the files adds to the best that settings can do.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Compacted {
    /// The rewriting, and how many runs of the tuned job repay it.
    #[serde(flatten)]
    pub compaction: Compaction,
    /// The job's time on the new files, with today's settings.
    #[serde(serialize_with = "super::figures::seconds")]
    pub total_s: f64,
    /// Whether it adds more than the settings gain.
    pub gains_most: bool,
}

impl Compacted {
    /// `tuned` is the best that settings can do. `None` unless compacting saves enough on top of that.
    pub(super) fn beyond(
        runner: &Runner,
        today: &Case,
        current: &Result<Estimate>,
        tuned: &Estimate,
    ) -> Option<Self> {
        let dataset = today.dataset();
        let enough = (LEAST_SAVING * tuned.total()).max(LEAST_SECONDS);
        let has_small_files =
            dataset.total().0 < (dataset.len() as u64).saturating_mul(dataset.largest_block());
        let paid_by_the_file = tuned.planning + tuned.breakdown.opening + tuned.breakdown.startup;
        if !has_small_files
            || paid_by_the_file < enough
            || today.scan().size_unit() == SizeUnit::Lines
        {
            return None;
        }
        let (file_size, case) = best_compaction(runner, today).ok()?;
        let after = runner.estimate(&case, BUDGET).ok()?;
        let saved = tuned.total() - after.total();
        if saved < enough {
            return None;
        }
        let mut compaction = Compaction::of(runner, today, file_size).ok()?;
        compaction.runs_to_repay = compaction.repaid_after(&Ok(tuned.clone()), &Ok(after.clone()));
        let gains_most = current
            .as_ref()
            .is_ok_and(|current| saved > current.total() - tuned.total());
        Some(Self {
            compaction,
            total_s: after.total(),
            gains_most,
        })
    }
}

/// The largest file size that is about as fast as any, from a quarter of a block to eight, and the job on such files.
pub(super) fn best_compaction(runner: &Runner, case: &Case) -> Result<(u64, Case)> {
    const DOUBLINGS: u32 = 6;
    const MOST_FILES: u64 = 1_000_000;
    let quarter_block = case.dataset().largest_block() / 4;
    let total = case.dataset().total().0.max(1);
    let size = |doublings: u32| {
        quarter_block
            .saturating_mul(1u64 << doublings)
            .clamp(total.div_ceil(MOST_FILES), total)
    };
    let mut sizes: Vec<_> = (0..DOUBLINGS).map(size).collect();
    sizes.dedup();
    let mut cases = sizes
        .iter()
        .map(|&size| compacted(case, size))
        .collect::<Result<Vec<_>>>()?;
    let estimates = runner.estimate_all(&cases, BUDGET);
    let totals: Vec<_> = estimates
        .iter()
        .map(|estimate| estimate.as_ref().map_or(f64::MAX, Estimate::total))
        .collect();
    let least = totals.iter().copied().fold(f64::MAX, f64::min);
    let best = totals
        .iter()
        .rposition(|&total| total / AS_GOOD <= least)
        .unwrap_or(0);
    Ok((sizes[best], cases.swap_remove(best)))
}

/// The same bytes in files of `size`, which are like most of today's in every other way.
fn compacted(case: &Case, size: u64) -> Result<Case> {
    let dataset = case.dataset();
    let kind = dataset.main_kind();
    let count = dataset.total().0.div_ceil(size).max(1);
    let group = Group {
        path: Some("/compacted".into()),
        suffix: kind.codec.map(|codec| codec.suffix().into()),
        block_size: Some(Bytes(dataset.largest_block())),
        replication: Some(kind.replication),
        ..Group::new(
            count as usize,
            Sizes::Fixed(Bytes(dataset.total().0 / count)),
        )
    };
    let traits = Traits {
        pattern: None,
        compression: Some(dataset.compression().max(1.0)),
        stored_as: (kind.encoding != Encoding::Text).then(|| kind.encoding.to_string()),
        ..kind.traits.clone()
    };
    let source = FileSource::generated(vec![group], vec![traits], case.parts().seed)?;
    case.varied(|parts| {
        parts.source = source.into();
        parts.growth = 1.0;
    })
}
