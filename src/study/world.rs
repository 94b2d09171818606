//! The runs of settings that share a world: the same files and placement in each run.

use std::borrow::Cow;

use rayon::prelude::*;

use super::estimate::{Common, Estimate};
use super::runs::{Runs, prepare};
use crate::dataset::Placement;
use crate::scenario::Scenario;
use crate::sim::{Job, Outcome};
use crate::split::{Input, Splits};
use crate::units::grouped;
use crate::{Error, Result};

/// The most attempts that the runs of one setting may come to.
const MAX_ATTEMPTS: u64 = 1_000_000_000;

/// A setting whose first run is done.
struct Started<'a> {
    scenario: &'a Scenario,
    job: Job,
    common: Common,
    count: usize,
    runs: Vec<Run>,
}

#[derive(Clone)]
pub(super) struct Run {
    pub splits: usize,
    /// Of the splits, where there are other settings to compare them with.
    fingerprint: Option<u64>,
    pub outcome: Outcome,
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
        let attempts = (splits.len() as u64 + u64::from(job.reduces())) * scenario.runs() as u64;
        if attempts > MAX_ATTEMPTS && matches!(runs, Runs::AsGiven) {
            let (attempts, limit) = (grouped(attempts), grouped(MAX_ATTEMPTS));
            return Err(Error::refused(format!(
                "{} runs would come to {attempts} tasks, past the limit of {limit}",
                scenario.runs()
            ))
            .remedy("lower `runs`: a job this large varies little"));
        }
        let mut started = Self {
            scenario,
            job,
            common,
            count: 1,
            runs: Vec::new(),
        };
        let first = started.run(
            0,
            placement,
            splits,
            has_rivals.then(|| splits.fingerprint()),
        )?;
        started.count = runs.count(scenario, &first.outcome);
        started.runs.push(first);
        scenario.progress.add(started.count as u64 - 1, 1);
        Ok(started)
    }

    fn run(
        &self,
        run: usize,
        placement: &Placement,
        splits: &Splits,
        fingerprint: Option<u64>,
    ) -> Result<Run> {
        let outcome = self.job.run(
            &self.scenario.cluster,
            Input::of(placement),
            splits,
            self.scenario.seed_of_run(run),
            false,
        )?;
        Ok(Run {
            splits: splits.len(),
            fingerprint,
            outcome,
        })
    }

    /// Whether their first runs were the same in every way.
    fn is_like(&self, other: &Self) -> bool {
        (self.runs[0].fingerprint, self.count, self.common.planning)
            == (
                other.runs[0].fingerprint,
                other.count,
                other.common.planning,
            )
            && self.job == other.job
            && self.scenario.cluster == other.scenario.cluster
    }
}

/// Settings whose first runs were the same, each with its position in the batch.
struct Family<'a>(Vec<(usize, &'a Started<'a>)>);

impl Family<'_> {
    /// One run of each member. They share it, unless the run has files of its own that they cut differently.
    fn run(
        &self,
        run: usize,
        placement: &Placement,
        known: Option<&Splits>,
    ) -> Vec<(usize, Result<Run>)> {
        let may_differ = self.0.len() > 1 && self.0[0].1.scenario.is_drawn();
        let mut made: Vec<(usize, Result<Run>)> = Vec::new();
        for &(index, member) in &self.0 {
            let own = || {
                let splits = known.map_or_else(
                    || member.scenario.split(placement).map(Cow::Owned),
                    |splits| Ok(Cow::Borrowed(splits)),
                )?;
                let fingerprint = may_differ.then(|| splits.fingerprint());
                let same = made
                    .iter()
                    .filter_map(|(_, run)| run.as_ref().ok())
                    .find(|earlier| earlier.fingerprint == fingerprint);
                same.cloned()
                    .map_or_else(|| member.run(run, placement, &splits, fingerprint), Ok)
            };
            let result = made
                .first()
                .filter(|_| !may_differ)
                .map_or_else(own, |(_, shared)| shared.clone());
            made.push((index, result));
            member.scenario.progress.add(0, 1);
        }
        made
    }

    fn count(&self) -> usize {
        self.0[0].1.count
    }
}

/// An estimate for each scenario. Those that give the same splits and job are simulated once.
pub(super) fn estimate_world(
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
        let started = made.and_then(|splits| {
            Started::new(
                scenario,
                first_placement,
                &splits,
                runs,
                scenarios.len() > 1,
            )
        });
        started.inspect_err(|_| scenario.progress.add(0, 1))
    };
    let (world, mut started): (_, Vec<_>) = (
        scenarios[0],
        scenarios
            .par_iter()
            .with_max_len(1)
            .copied()
            .map(start)
            .collect(),
    );
    let mut families: Vec<Family> = Vec::new();
    for (index, this) in started
        .iter()
        .enumerate()
        .filter_map(|(index, this)| Some((index, this.as_ref().ok()?)))
    {
        match families
            .iter_mut()
            .find(|family| family.0[0].1.is_like(this))
        {
            Some(family) => family.0.push((index, this)),
            None => families.push(Family(vec![(index, this)])),
        }
    }
    let mut eldest: Vec<_> = (0..scenarios.len()).collect();
    families.iter().for_each(|family| {
        family
            .0
            .iter()
            .for_each(|&(index, _)| eldest[index] = family.0[0].0)
    });

    for (index, run) in later_runs(world, &families, first_placement) {
        match (&mut started[index], run) {
            (Ok(this), Ok(run)) => this.runs.push(run),
            (this, Err(error)) => *this = Err(error),
            (Err(_), Ok(_)) => {}
        }
    }
    let estimate = |(index, eldest): (usize, usize)| {
        let this = started[index].as_ref().map_err(Error::clone)?;
        let is_twin = |other: &Started| {
            other
                .runs
                .iter()
                .map(|run| run.fingerprint)
                .eq(this.runs.iter().map(|run| run.fingerprint))
        };
        let same_as =
            (eldest < index && started[eldest].as_ref().is_ok_and(is_twin)).then_some(eldest);
        Ok(Estimate {
            same_as,
            ..Estimate::of(this.scenario, &this.common, &this.runs)?
        })
    };
    eldest.into_iter().enumerate().map(estimate).collect()
}

/// Every run but the first, each with its setting's position, and in order within a setting.
fn later_runs(
    world: &Scenario,
    families: &[Family],
    first_placement: &Placement,
) -> Vec<(usize, Result<Run>)> {
    let most = families.iter().map(Family::count).max().unwrap_or(1);
    // Each run frees tens of megabytes that the next one needs again. Once it has seen a block this large come and go,
    // glibc keeps such memory rather than fault it in afresh, which was a third of a sweep's time.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(
        if most > 1 { 31 << 20 } else { 0 },
    )));
    let due = |run: usize| {
        families
            .par_iter()
            .with_max_len(1)
            .filter(move |family| run < family.count())
    };
    if most > 1
        && !world.is_drawn()
        && Placement::is_fixed(&world.dataset, world.cluster.holds_listed_blocks)
    {
        let all_runs = |family: &Family| {
            let splits = family.0[0].1.scenario.split(first_placement).ok();
            let runs = (1..family.count())
                .into_par_iter()
                .flat_map_iter(|run| family.run(run, first_placement, splits.as_ref()));
            runs.collect::<Vec<_>>()
        };
        return due(1).flat_map_iter(all_runs).collect();
    }
    let all_settings = |run: usize| -> Vec<_> {
        match world.dataset_of_run(run) {
            Ok(dataset) => {
                let placement = world.placement_of(&dataset, run);
                due(run)
                    .flat_map_iter(|family| family.run(run, &placement, None))
                    .collect()
            }
            Err(error) => families
                .iter()
                .flat_map(|family| &family.0)
                .map(|&(index, _)| (index, Err(error.clone())))
                .collect(),
        }
    };
    (1..most)
        .into_par_iter()
        .with_max_len(1)
        .flat_map_iter(all_settings)
        .collect()
}
