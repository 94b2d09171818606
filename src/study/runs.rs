//! Runs many settings many times, on all cores.
//!
//! Run `i` of every setting has the same files, placement and random streams, so differences between settings are not
//! lost in noise, and results do not depend on the number of threads.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::estimate::{Common, Estimate};
use super::splitting::Splitting;
use crate::conf::Engine;
use crate::dataset::Placement;
use crate::scenario::Scenario;
use crate::sim::{AttemptRecord, Job, Outcome};
use crate::split::{Metadata, Splits, planning_time};
use crate::units::{Span, grouped};
use crate::{Error, Result};

/// The most attempts that the runs of one setting may come to, and the most runs in one batch.
const MAX_ATTEMPTS: u64 = 1_000_000_000;
const MAX_RUNS: usize = 1_000_000;

/// How many runs each setting gets.
#[derive(Clone, Copy)]
pub(super) enum Runs {
    /// The scenario's `runs`.
    AsGiven,
    /// As many of those, and `times` over, as cost about so many tasks. Large jobs vary little from run to run.
    Within { tasks: usize, times: usize },
}

impl Runs {
    pub const fn within(tasks: usize) -> Self {
        Self::Within { tasks, times: 1 }
    }

    fn count(self, scenario: &Scenario, splits: &Splits) -> usize {
        match self {
            Self::AsGiven => scenario.runs(),
            Self::Within { tasks, times } => {
                (tasks / (splits.len() + splits.all_chunks().len() / 4).max(1)).clamp(1, scenario.runs() * times)
            }
        }
    }
}

/// Simulates the scenario's one setting, `runs` times.
///
/// # Errors
/// If the engine would refuse the job, or it fails in every run.
pub fn simulate(scenario: &Scenario) -> Result<Estimate> {
    estimate(scenario, Runs::AsGiven)
}

/// The same, given the [`first_splits`], which its caller needs too.
pub(crate) fn simulate_from(first: &Splitting) -> Result<Estimate> {
    first.scenario.progress.add(1, 0);
    estimate_world(&[first.scenario], Runs::AsGiven, &first.placement, Some(&first.splits)).swap_remove(0)
}

/// The splits of the first run.
pub(crate) fn first_splits(scenario: &Scenario) -> Result<Splitting<'_>> {
    let placement = scenario.placement(0);
    Ok(Splitting { splits: scenario.split(&placement)?, scenario, placement })
}

pub(super) fn estimate(scenario: &Scenario, runs: Runs) -> Result<Estimate> {
    estimate_all(std::slice::from_ref(scenario), runs).swap_remove(0)
}

/// The attempts of the first run.
pub(crate) fn sample_attempts(scenario: &Scenario) -> Result<Vec<AttemptRecord>> {
    let Splitting { placement, splits, .. } = first_splits(scenario)?;
    let (job, _) = prepare(scenario, &placement, &splits)?;
    Ok(job.run(&scenario.cluster, scenario.input(&placement), &splits, scenario.seed_of_run(0), true)?.attempts)
}

/// Applies every limit that stops a job before its first task.
pub(super) fn prepare(scenario: &Scenario, placement: &Placement, splits: &Splits) -> Result<(Job, Common)> {
    let (conf, engine, chunks) = (scenario.conf(), scenario.format().engine(), splits.all_chunks().len());
    if engine == Engine::MapReduce {
        let metadata = Metadata::of(scenario.input(placement), splits, conf, scenario.has_named_hosts())?;
        if let Some(Metadata { least, limit, .. }) = metadata.filter(|metadata| metadata.least > metadata.limit) {
            let (count, size) = (grouped(splits.len() as u64), grouped(least));
            return Err(Error::refused(format!(
                "the ApplicationMaster would fail the job: {count} splits need at least {size} bytes of metadata, over the limit of {}",
                grouped(limit)
            ))
            .remedy("make fewer splits, with `--format combine` or larger ones; or set mapreduce.job.split.metainfo.maxsize=-1"));
        }
    }
    let planning = planning_time(&scenario.dataset, chunks, scenario.format(), &scenario.cluster, conf)?;
    let (in_client, in_master) = if engine == Engine::Tez { (Span::ZERO, planning) } else { (planning, Span::ZERO) };
    let job = Job::new(conf, engine, scenario.costs(), &scenario.cluster, splits, in_master)?;
    let common = Common { planning: in_client, slots: job.slots, uber: job.is_uber(), chunks };
    Ok((job, common))
}

/// A setting whose first run is done.
struct Started<'a> {
    scenario: &'a Scenario,
    job: Job,
    common: Common,
    fingerprint: u64,
    count: usize,
    /// Each run so far, with its number of splits.
    runs: Vec<(usize, Outcome)>,
}

impl<'a> Started<'a> {
    fn new(
        scenario: &'a Scenario,
        placement: &Placement,
        splits: &Splits,
        runs: Runs,
        has_rivals: bool,
    ) -> Result<Self> {
        let (job, common) = prepare(scenario, placement, splits)?;
        let count = runs.count(scenario, splits);
        let attempts = (splits.len() as u64 + u64::from(job.reduces())) * count as u64;
        if attempts > MAX_ATTEMPTS {
            let (attempts, limit) = (grouped(attempts), grouped(MAX_ATTEMPTS));
            return Err(Error::refused(format!(
                "{count} runs would come to {attempts} tasks, past the limit of {limit}"
            ))
            .remedy("lower `runs`: a job this large varies little"));
        }
        let fingerprint = if has_rivals { splits.fingerprint() } else { 0 };
        let mut started = Self { scenario, job, common, fingerprint, count, runs: Vec::new() };
        scenario.progress.add(count as u64 - 1, 0);
        started.runs.push(started.run(0, placement, splits)?);
        Ok(started)
    }

    fn run(&self, run: usize, placement: &Placement, splits: &Splits) -> Result<(usize, Outcome)> {
        let scenario = self.scenario;
        let outcome =
            self.job.run(&scenario.cluster, scenario.input(placement), splits, scenario.seed_of_run(run), false)?;
        scenario.progress.add(0, 1);
        Ok((splits.len(), outcome))
    }

    fn is_same_as(&self, other: &Self) -> bool {
        (self.fingerprint, self.count, self.common.planning) == (other.fingerprint, other.count, other.common.planning)
            && self.job == other.job
            && self.scenario.cluster == other.scenario.cluster
    }
}

/// An estimate for each scenario, or why it is refused.
pub(super) fn estimate_all(scenarios: &[Scenario], runs: Runs) -> Vec<Result<Estimate>> {
    let total: usize = scenarios.iter().map(Scenario::runs).sum();
    if total > MAX_RUNS && matches!(runs, Runs::AsGiven) {
        let message = format!("that is {} runs, past the limit of {}", grouped(total as u64), grouped(MAX_RUNS as u64));
        return vec![Err(Error::refused(message).remedy("lower `runs`, or sweep fewer settings")); scenarios.len()];
    }
    let mut worlds: Vec<Vec<usize>> = Vec::new();
    for (index, scenario) in scenarios.iter().enumerate() {
        scenario.progress.add(1, 0);
        match worlds.iter_mut().rfind(|world| share_placements(&scenarios[world[0]], scenario)) {
            Some(world) => world.push(index),
            None => worlds.push(vec![index]),
        }
    }
    let estimates = worlds.par_iter().flat_map_iter(|world| {
        let members: Vec<_> = world.iter().map(|&index| &scenarios[index]).collect();
        let estimates = estimate_world(&members, runs, &members[0].placement(0), None);
        let renumbered =
            |estimate: Estimate| Estimate { same_as: estimate.same_as.map(|twin| world[twin]), ..estimate };
        world.iter().copied().zip(estimates.into_iter().map(move |estimate| estimate.map(renumbered)))
    });
    let mut estimates: Vec<_> = estimates.collect();
    estimates.sort_by_key(|&(index, _)| index);
    estimates.into_iter().map(|(_, estimate)| estimate).collect()
}

fn share_placements(one: &Scenario, other: &Scenario) -> bool {
    Arc::ptr_eq(&one.dataset, &other.dataset)
        && one.seed() == other.seed()
        && one.cluster.holds_listed_blocks == other.cluster.holds_listed_blocks
        && (Arc::ptr_eq(&one.cluster, &other.cluster) || one.cluster.topology == other.cluster.topology)
}

/// Settings that share their placements. Those that turn out the same in the first run are not run again.
fn estimate_world(
    scenarios: &[&Scenario],
    runs: Runs,
    first_placement: &Placement,
    first_splits: Option<&Splits>,
) -> Vec<Result<Estimate>> {
    let start = |scenario| {
        let made = first_splits.map_or_else(
            || Scenario::split(scenario, first_placement).map(Cow::Owned),
            |given| Ok(Cow::Borrowed(given)),
        );
        let started =
            made.and_then(|splits| Started::new(scenario, first_placement, &splits, runs, scenarios.len() > 1));
        started.inspect_err(|_| scenario.progress.add(0, 1))
    };
    let (world, mut started): (_, Vec<_>) =
        (scenarios[0], scenarios.par_iter().with_max_len(1).copied().map(start).collect());
    let twin_of =
        |this: &Started| started.iter().position(|other| other.as_ref().is_ok_and(|other| other.is_same_as(this)));
    let twins: Vec<_> = started
        .iter()
        .enumerate()
        .map(|(index, this)| twin_of(this.as_ref().ok()?).filter(|&twin| twin < index))
        .collect();
    let mut distinct = Vec::new();
    for (index, this) in started.iter().enumerate().filter_map(|(index, this)| Some((index, this.as_ref().ok()?))) {
        match twins[index] {
            None if this.count > 1 => distinct.push((index, this)),
            _ => this.scenario.progress.add(0, this.count as u64 - 1),
        }
    }

    // Each run frees tens of megabytes that the next one needs again. Once it has seen a block this large come and go,
    // glibc keeps such memory rather than fault it in afresh, which was a third of a sweep's time.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(if distinct.is_empty() { 0 } else { 31 << 20 })));
    let later: Vec<(usize, Result<_>)> = if Placement::is_fixed(&world.dataset, world.cluster.holds_listed_blocks) {
        let placement = first_placement;
        let runs_of = |&(index, this): &(usize, &Started)| match this.scenario.split(placement) {
            Ok(splits) => {
                (1..this.count).into_par_iter().map(|run| (index, this.run(run, placement, &splits))).collect()
            }
            Err(error) => vec![(index, Err(error))],
        };
        distinct.par_iter().with_max_len(1).flat_map_iter(runs_of).collect()
    } else {
        let settings_in = |run: usize| {
            let placement = world.placement(run);
            let due = distinct.par_iter().with_max_len(1).filter(|(_, this)| run < this.count);
            let outcome = |this: &Started| this.run(run, &placement, &this.scenario.split(&placement)?);
            due.map(|&(index, this)| (index, outcome(this))).collect::<Vec<_>>()
        };
        let most = distinct.iter().map(|(_, this)| this.count).max().unwrap_or(1);
        (1..most).into_par_iter().with_max_len(1).flat_map_iter(settings_in).collect()
    };
    for (index, run) in later {
        match (&mut started[index], run) {
            (Ok(this), Ok(run)) => this.runs.push(run),
            (this, Err(error)) => *this = Err(error),
            (Err(_), Ok(_)) => {}
        }
    }
    let estimate = |(index, twin): (usize, &Option<usize>)| {
        let this = started[twin.unwrap_or(index)].as_ref().map_err(Error::clone)?;
        Ok(Estimate { same_as: *twin, ..Estimate::of(scenarios[index], &this.common, &this.runs)? })
    };
    twins.iter().enumerate().map(estimate).collect()
}
