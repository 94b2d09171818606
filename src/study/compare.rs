//! Scenarios, strategies or engines side by side, on paired runs.

use super::estimate::Estimate;
use super::runs::{Runs, estimate, estimate_all};
use super::search::{Effort, Goal, best, search};
use super::statistics::Interval;
use super::tune::{advise, combined};
use crate::conf::{Engine, Format, Prop};
use crate::dataset::{Group, Sizes};
use crate::scenario::Scenario;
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
    pub scenario: Scenario,
    /// What was set to tune it.
    pub properties: Vec<(&'static str, u64)>,
    pub estimate: Result<Estimate>,
    /// Its total time over the baseline's.
    pub ratio: Option<Interval>,
}

impl Entry {
    fn new(name: &str, scenario: Scenario, properties: Vec<(&'static str, u64)>) -> Self {
        Self {
            name: name.to_owned(),
            scenario,
            properties,
            estimate: Err(Error::other("not run yet")),
            ratio: None,
        }
    }

    fn tuned(name: &str, scenario: &Scenario, may_combine: bool) -> Result<Self> {
        match advise(scenario, Goal::default(), may_combine) {
            Ok(tuning) => Ok(Self::new(name, tuning.scenario, tuning.properties)),
            Err(error) if error.kind() == ErrorKind::Refused => {
                Ok(Self::new(name, scenario.clone(), Vec::new()))
            }
            Err(error) => Err(error),
        }
    }

    /// The files and blocks that a NameNode holds for it.
    pub fn namenode_objects(&self) -> usize {
        self.scenario.dataset.len() + self.scenario.dataset.block_count()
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

fn side_by_side(mut entries: Vec<Entry>, runs: Runs) -> Result<Comparison> {
    let scenarios: Vec<_> = entries.iter().map(|entry| entry.scenario.clone()).collect();
    let estimates = estimate_all(&scenarios, runs);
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

pub(crate) fn compare(scenarios: &[Scenario]) -> Result<Comparison> {
    let name = |index: usize| match scenarios[..index]
        .iter()
        .filter(|earlier| earlier.name() == scenarios[index].name())
        .count()
    {
        0 => scenarios[index].name().to_owned(),
        earlier => format!("{} ({})", scenarios[index].name(), earlier + 1),
    };
    side_by_side(
        (0..scenarios.len())
            .map(|index| Entry::new(&name(index), scenarios[index].clone(), Vec::new()))
            .collect(),
        Runs::AsGiven,
    )
}

/// MapReduce, Hive, Tez and Spark on the same files, each tuned.
pub(crate) fn compare_engines(scenario: &Scenario) -> Result<Comparison> {
    let own = scenario.format();
    let mapreduce = if own.engine() == Engine::MapReduce && own != Format::Hive {
        own
    } else {
        Format::Text
    };
    // Only MapReduce's reduces are modelled, so every engine is timed on its scan.
    let scan = scenario.edited(|draft| draft.conf.retain(|prop| prop != Prop::Reduces))?;
    let engines = [
        ("mapreduce", mapreduce),
        ("hive", Format::Hive),
        ("tez", Format::Tez),
        ("spark", Format::Spark),
    ];
    let entries = engines
        .into_iter()
        .map(|(name, format)| Entry::tuned(name, &scan.with_format(format)?, true));
    side_by_side(entries.collect::<Result<_>>()?, TUNED_RUNS)
}

/// Leave the files, combine them as they are read, or compact them once.
pub(crate) fn compare_strategies(scenario: &Scenario) -> Result<Comparison> {
    if scenario.format() == Format::NLine {
        return Err(Error::input(
            "`nline` counts lines, so neither combining nor compacting applies",
        )
        .remedy("use `splitsim tune`"));
    }
    let combining = match combined(scenario)? {
        Some(combining) => combining,
        None if scenario.merges_files() => scenario.clone(),
        None => scenario.with_format(Format::Combine)?,
    };
    // Under `combine` already, leaving the files alone means a task for each.
    let leave = if scenario.format() == Format::Combine {
        plain(scenario)?
    } else {
        scenario.clone()
    };
    let (file_size, compacted) = best_compaction(&leave)?;
    let entries = vec![
        Entry::new("leave", leave, Vec::new()),
        Entry::tuned("combine", &combining, false)?,
        Entry::new("compact", compacted, Vec::new()),
    ];
    let mut comparison = side_by_side(entries, TUNED_RUNS)?;
    comparison.compaction = Some(cost_of_compacting(scenario, file_size)?);
    Ok(comparison)
}

fn plain(scenario: &Scenario) -> Result<Scenario> {
    let combining = [Prop::MaxSize, Prop::MinSizePerNode, Prop::MinSizePerRack];
    scenario
        .with_format(Format::Text)?
        .edited(|draft| draft.conf.retain(|prop| !combining.contains(&prop)))
}

/// The same bytes in files of `size`, in the codec of most of them.
fn compacted(scenario: &Scenario, size: u64) -> Result<Scenario> {
    let (dataset, total) = (&scenario.dataset, scenario.dataset.total().0);
    let mut by_codec = indexmap::IndexMap::<_, u64>::new();
    dataset.files().for_each(|file| {
        *by_codec.entry(dataset.kind(file).codec).or_default() += dataset.size(file)
    });
    let codec = by_codec
        .into_iter()
        .max_by_key(|&(_, bytes)| bytes)
        .and_then(|(codec, _)| codec);
    let count = total.div_ceil(size).max(1);
    let group = Group {
        path: Some("/compacted".into()),
        suffix: codec.map(|codec| codec.suffix().into()),
        compression: Some((dataset.uncompressed() / total.max(1) as f64).max(1.0)),
        block_size: Some(Bytes(dataset.block_sizes().1)),
        replication: dataset.kinds().iter().map(|kind| kind.replication).max(),
        ..Group::new(count as usize, Sizes::Fixed(Bytes(total / count)))
    };
    scenario.with_files(group)
}

/// The largest file size that is about as fast as any.
fn best_compaction(scenario: &Scenario) -> Result<(Bytes, Scenario)> {
    let (block, total) = (
        scenario.dataset.block_sizes().1,
        scenario.dataset.total().0.max(1),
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
    let estimates = estimate_all(&scenarios, Runs::within(200_000));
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
fn cost_of_compacting(scenario: &Scenario, file_size: Bytes) -> Result<Compaction> {
    let merging = if scenario.merges_files() {
        scenario.clone()
    } else {
        scenario.with_format(Format::Combine)?
    };
    let merging = merging.edited(|draft| draft.conf.retain(|prop| prop != Prop::Reduces))?;
    let reading = estimate(
        &merging.with_split_size(file_size.0)?,
        Runs::within(200_000),
    )
    .or_else(|_| {
        search(&merging, Goal::default(), Effort::Quick)
            .map(|curve| best(&curve, Goal::default()).estimate.clone())
    })?;
    let (cluster, dataset) = (&scenario.cluster, &scenario.dataset);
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
