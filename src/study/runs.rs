//! Runs many settings many times, on all cores.
//!
//! Run `i` of every setting has the same files, placement and random streams, so differences between settings are not
//! lost in noise, and results do not depend on the number of threads.

use std::sync::Arc;

use rayon::prelude::*;

use super::estimate::{Common, Estimate};
use super::splitting::Splitting;
use super::world::estimate_world;
use crate::conf::Engine;
use crate::dataset::Placement;
use crate::scenario::Scenario;
use crate::sim::{AttemptRecord, Job, Outcome, check_clock};
use crate::split::{Input, Metadata, Splits, planning_time};
use crate::units::{Instant, Span, grouped};
use crate::{Error, Result};

/// The most runs in one batch.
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

    pub fn count(self, scenario: &Scenario, first: &Outcome) -> usize {
        match self {
            Self::AsGiven => scenario.runs(),
            Self::Within { tasks, times } => {
                (tasks / first.effort.max(1)).clamp(1, scenario.runs() * times)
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
    estimate_world(
        &[first.scenario],
        Runs::AsGiven,
        &first.placement,
        Some(&first.splits),
    )
    .swap_remove(0)
}

/// The splits of the first run.
pub(crate) fn first_splits(scenario: &Scenario) -> Result<Splitting<'_>> {
    let placement = scenario.placement(0);
    Ok(Splitting {
        splits: scenario.split(&placement)?,
        scenario,
        placement,
    })
}

pub(super) fn estimate(scenario: &Scenario, runs: Runs) -> Result<Estimate> {
    estimate_all(std::slice::from_ref(scenario), runs).swap_remove(0)
}

/// The attempts of the first run, given its [`first_splits`].
pub(crate) fn sample_attempts(first: &Splitting) -> Result<Vec<AttemptRecord>> {
    let Splitting {
        scenario,
        placement,
        splits,
    } = first;
    let (job, _) = prepare(scenario, placement, splits)?;
    Ok(job
        .run(
            &scenario.cluster,
            Input::of(placement),
            splits,
            scenario.seed_of_run(0),
            true,
        )?
        .attempts)
}

/// Applies every limit that stops a job before its first task.
pub(super) fn prepare(
    scenario: &Scenario,
    placement: &Placement,
    splits: &Splits,
) -> Result<(Job, Common)> {
    let (conf, engine, chunks) = (
        scenario.conf(),
        scenario.format().engine(),
        splits.all_chunks().len(),
    );
    if engine == Engine::MapReduce {
        let metadata = Metadata::of(
            Input::of(placement),
            splits,
            conf,
            scenario.has_named_hosts(),
        )?;
        if let Some(Metadata { least, limit, .. }) =
            metadata.filter(|metadata| metadata.least > metadata.limit)
        {
            let (count, size) = (grouped(splits.len() as u64), grouped(least));
            return Err(Error::refused(format!(
                "the ApplicationMaster would fail the job: {count} splits need at least {size} bytes of metadata, over the limit of {}",
                grouped(limit)
            ))
            .remedy("make fewer splits, with `--format combine` or larger ones; or set mapreduce.job.split.metainfo.maxsize=-1"));
        }
    }
    let planning = planning_time(
        &scenario.dataset,
        chunks,
        scenario.format(),
        &scenario.cluster,
        conf,
    )?;
    check_clock(Instant::START + planning)?;
    let (in_client, in_master) = if engine == Engine::Tez {
        (Span::ZERO, planning)
    } else {
        (planning, Span::ZERO)
    };
    let job = Job::new(
        conf,
        engine,
        scenario.costs(),
        &scenario.cluster,
        splits,
        in_master,
    )?;
    let common = Common {
        planning: in_client,
        slots: job.slots,
        uber: job.is_uber(),
        chunks,
    };
    Ok((job, common))
}

/// An estimate for each scenario, or why it is refused.
pub(super) fn estimate_all(scenarios: &[Scenario], runs: Runs) -> Vec<Result<Estimate>> {
    let total: usize = scenarios.iter().map(Scenario::runs).sum();
    if total > MAX_RUNS && matches!(runs, Runs::AsGiven) {
        let message = format!(
            "that is {} runs, past the limit of {}",
            grouped(total as u64),
            grouped(MAX_RUNS as u64)
        );
        return vec![
            Err(Error::refused(message).remedy("lower `runs`, or sweep fewer settings"));
            scenarios.len()
        ];
    }
    let mut worlds: Vec<Vec<usize>> = Vec::new();
    for (index, scenario) in scenarios.iter().enumerate() {
        scenario.progress.add(1, 0);
        match worlds
            .iter_mut()
            .rfind(|world| share_placements(&scenarios[world[0]], scenario))
        {
            Some(world) => world.push(index),
            None => worlds.push(vec![index]),
        }
    }
    let estimates = worlds.par_iter().flat_map_iter(|world| {
        let members: Vec<_> = world.iter().map(|&index| &scenarios[index]).collect();
        let estimates = estimate_world(&members, runs, &members[0].placement(0), None);
        let renumbered = |estimate: Estimate| Estimate {
            same_as: estimate.same_as.map(|twin| world[twin]),
            ..estimate
        };
        world.iter().copied().zip(
            estimates
                .into_iter()
                .map(move |estimate| estimate.map(renumbered)),
        )
    });
    let mut estimates: Vec<_> = estimates.collect();
    estimates.sort_by_key(|&(index, _)| index);
    estimates
        .into_iter()
        .map(|(_, estimate)| estimate)
        .collect()
}

fn share_placements(one: &Scenario, other: &Scenario) -> bool {
    Arc::ptr_eq(&one.dataset, &other.dataset)
        && one.seed() == other.seed()
        && one.cluster.holds_listed_blocks == other.cluster.holds_listed_blocks
        && (Arc::ptr_eq(&one.cluster, &other.cluster)
            || one.cluster.topology == other.cluster.topology)
}
