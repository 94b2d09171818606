//! Scenarios, strategies or engines side by side, on paired runs.

use super::estimate::Estimate;
use super::runner::{Runner, Runs};
use super::search::{Effort, Goal, best, search};
use super::statistics::Interval;
use super::tune::{advise, combined};
use crate::case::Case;
use crate::conf::Prop;
use crate::dataset::{Group, Sizes};
use crate::format::{Format, SizeUnit};
use crate::units::Bytes;
use crate::{Error, ErrorKind, Result};

pub(crate) struct Comparison {
    pub entries: Vec<Entry>,
    /// The entry that ratios are taken to: the first that is not refused.
    pub baseline: usize,
    pub fastest: usize,
    /// The fastest entry's time over that of the next.
    pub lead: Option<(usize, Interval)>,
    pub compaction: Option<Compaction>,
}

pub(crate) struct Entry {
    pub name: String,
    pub scenario: Case,
    /// What was set to tune it.
    pub properties: crate::conf::Properties,
    pub estimate: Result<Estimate>,
    /// Its total time over the baseline's.
    pub ratio: Option<Interval>,
}

impl Entry {
    fn new(name: &str, scenario: Case, properties: crate::conf::Properties) -> Self {
        Self {
            name: name.to_owned(),
            scenario,
            properties,
            estimate: Err(Error::other("not run yet")),
            ratio: None,
        }
    }

    fn tuned(runner: &Runner, name: &str, scenario: &Case, may_combine: bool) -> Result<Self> {
        match advise(runner, scenario, Goal::default(), may_combine) {
            Ok(tuning) => Ok(Self::new(name, tuning.scenario, tuning.properties)),
            Err(error) if error.kind() == ErrorKind::Refused => {
                Ok(Self::new(name, scenario.clone(), Default::default()))
            }
            Err(error) => Err(error),
        }
    }

    /// The files and blocks that a NameNode holds for it.
    pub fn namenode_objects(&self) -> usize {
        self.scenario.dataset().len() + self.scenario.dataset().block_count()
    }
}

/// Rewriting the input as fewer files.
pub(crate) struct Compaction {
    pub file_size: Bytes,
    pub seconds: f64,
    pub container_seconds: f64,
}

impl Compaction {
    /// How many runs repay it in time, and how many in container-seconds, if any number does.
    pub fn repaid_after(&self, before: &Estimate, after: &Estimate) -> [Option<u64>; 2] {
        let savings = [
            (self.seconds, before.total(), after.total()),
            (
                self.container_seconds,
                before.container_seconds,
                after.container_seconds,
            ),
        ];
        savings.map(|(cost, before, after)| {
            (after < 0.98 * before).then(|| (cost / (before - after)).ceil() as u64)
        })
    }
}

fn side_by_side(runner: &Runner, mut entries: Vec<Entry>, runs: Runs) -> Result<Comparison> {
    let scenarios: Vec<_> = entries.iter().map(|entry| entry.scenario.clone()).collect();
    let estimates = runner.estimate_all(&scenarios, runs);
    if let Some(error) = estimates
        .iter()
        .filter_map(|estimate| estimate.as_ref().err())
        .find(|error| error.kind() != ErrorKind::Refused)
    {
        return Err(error.clone());
    }
    let mut ranked: Vec<_> = estimates
        .iter()
        .enumerate()
        .filter_map(|(index, estimate)| Some((index, estimate.as_ref().ok()?)))
        .collect();
    let Some(&(baseline, base)) = ranked.first() else {
        return Err(estimates[0].clone().expect_err("all are refused"));
    };
    ranked.sort_by(|one, other| one.1.total().total_cmp(&other.1.total()));
    let (fastest, least) = ranked[0];
    for (entry, estimate) in entries.iter_mut().zip(&estimates) {
        entry.ratio = estimate
            .as_ref()
            .ok()
            .map(|estimate| estimate.over(base, &entry.scenario));
        entry.estimate = estimate.clone();
    }
    let lead = ranked
        .get(1)
        .map(|&(next, estimate)| (next, least.over(estimate, &scenarios[fastest])));
    Ok(Comparison {
        entries,
        baseline,
        fastest,
        lead,
        compaction: None,
    })
}

/// Enough runs for an interval, where all of them would keep the user waiting.
const TUNED_RUNS: Runs = Runs::within(1_500_000);

pub(crate) fn compare(runner: &Runner, cases: &[(&str, Case)]) -> Result<Comparison> {
    let entries = cases.iter().enumerate().map(|(index, (name, case))| {
        match cases[..index]
            .iter()
            .filter(|(earlier, _)| earlier == name)
            .count()
        {
            0 => Entry::new(name, case.clone(), Default::default()),
            earlier => Entry::new(
                &format!("{name} ({})", earlier + 1),
                case.clone(),
                Default::default(),
            ),
        }
    });
    side_by_side(runner, entries.collect(), Runs::AsGiven)
}

/// MapReduce, Hive, Tez and Spark on the same files, each tuned.
pub(crate) fn compare_engines(runner: &Runner, scenario: &Case) -> Result<Comparison> {
    let scan = scenario.without_properties(&[Prop::Reduces])?;
    let plain = if scan.rules().is_query_engine() {
        scan.with_format(Format::default())?
    } else {
        scan.clone()
    };
    let mut entries = vec![Entry::tuned(runner, "mapreduce", &plain, true)?];
    for &format in Format::ALL
        .iter()
        .filter(|format| format.rules().is_query_engine())
    {
        entries.push(Entry::tuned(
            runner,
            format.name(),
            &scan.with_format(format)?,
            true,
        )?);
    }
    side_by_side(runner, entries, TUNED_RUNS)
}

/// Leave the files, combine them as they are read, or compact them once.
pub(crate) fn compare_strategies(runner: &Runner, scenario: &Case) -> Result<Comparison> {
    if scenario.scan().size_unit() == SizeUnit::Lines {
        return Err(Error::input(
            "`nline` counts lines, so neither combining nor compacting applies",
        )
        .remedy("use `splitsim tune`"));
    }
    let combining = combined(scenario)?.unwrap_or_else(|| scenario.clone());
    // Under `combine` already, leaving the files alone means a task for each.
    let leave = match scenario.rules().uncombined() {
        Some(format) => scenario.with_format(format)?.without_properties(&[
            Prop::MaxSize,
            Prop::MinSizePerNode,
            Prop::MinSizePerRack,
        ])?,
        None => scenario.clone(),
    };
    let (file_size, compacted) = best_compaction(runner, &leave)?;
    let entries = vec![
        Entry::new("leave", leave, Default::default()),
        Entry::tuned(runner, "combine", &combining, false)?,
        Entry::new("compact", compacted, Default::default()),
    ];
    let mut comparison = side_by_side(runner, entries, TUNED_RUNS)?;
    comparison.compaction = Some(cost_of_compacting(runner, scenario, file_size)?);
    Ok(comparison)
}

/// The same bytes in files of `size`, in the codec of most of them.
fn compacted(scenario: &Case, size: u64) -> Result<Case> {
    let (dataset, total) = (scenario.dataset(), scenario.dataset().total().0);
    let codec = dataset.main_kind().codec;
    let count = total.div_ceil(size).max(1);
    let group = Group {
        path: Some("/compacted".into()),
        suffix: codec.map(|codec| codec.suffix().into()),
        compression: Some((dataset.decoded() / total.max(1) as f64).max(1.0)),
        block_size: Some(Bytes(dataset.largest_block())),
        replication: dataset.kinds().iter().map(|kind| kind.replication).max(),
        ..Group::new(count as usize, Sizes::Fixed(Bytes(total / count)))
    };
    let source = crate::dataset::FileSource::generated(
        vec![group],
        scenario.parts().source.traits.clone(),
        scenario.parts().seed,
    )?;
    scenario.varied(|parts| {
        parts.source = source.into();
        parts.growth = 1.0;
    })
}

/// The largest file size that is about as fast as any.
fn best_compaction(runner: &Runner, scenario: &Case) -> Result<(Bytes, Case)> {
    let (block, total) = (
        scenario.dataset().largest_block(),
        scenario.dataset().total().0.max(1),
    );
    let mut sizes: Vec<_> = (0..6)
        .map(|doublings| {
            (block.saturating_mul(1 << doublings) / 4).clamp(total / 1_000_000 + 1, total)
        })
        .collect();
    sizes.dedup();
    let scenarios = sizes
        .iter()
        .map(|&size| compacted(scenario, size))
        .collect::<Result<Vec<_>>>()?;
    let estimates = runner.estimate_all(&scenarios, Runs::within(200_000));
    let totals: Vec<_> = estimates
        .iter()
        .map(|estimate| estimate.as_ref().map_or(f64::MAX, Estimate::total))
        .collect();
    let least = totals.iter().copied().fold(f64::MAX, f64::min);
    let index = totals
        .iter()
        .rposition(|&total| total / 1.02 <= least)
        .unwrap_or(0);
    Ok((Bytes(sizes[index]), scenarios[index].clone()))
}

/// A combining job that reads everything once, with a task for each new file, and then the writing of every replica.
fn cost_of_compacting(runner: &Runner, scenario: &Case, file_size: Bytes) -> Result<Compaction> {
    let merging = combined(scenario)?
        .unwrap_or_else(|| scenario.clone())
        .without_properties(&[Prop::Reduces])?;
    let reading = runner
        .estimate(
            &merging.with_split_size(file_size.0)?,
            Runs::within(200_000),
        )
        .or_else(|_| {
            search(runner, &merging, Goal::default(), Effort::Quick)
                .map(|curve| best(&curve, Goal::default()).estimate.clone())
        })?;
    let (cluster, dataset) = (scenario.cluster(), scenario.dataset());
    let writers = reading.splits.min(reading.slots as f64).max(1.0);
    let copies = dataset
        .kinds()
        .iter()
        .map(|kind| f64::from(kind.replication))
        .fold(1.0, f64::max)
        .min(cluster.nodes.len() as f64);
    let node = cluster.nodes[0];
    let speed = match cluster.storage.is_object_store() {
        true => (writers * cluster.stream.0).min(cluster.nodes.len() as f64 * node.nic.0),
        false => (cluster.nodes.len() as f64 / copies).min(writers) * node.disk.0.min(node.nic.0),
    };
    let writing = dataset.total().0 as f64 / speed;
    Ok(Compaction {
        file_size,
        seconds: reading.total() + writing,
        container_seconds: reading.container_seconds + writing * writers,
    })
}
