//! Runs many settings many times, on all cores. The results do not depend on the number of threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::batch::{Batch, Trial};
use super::estimate::Estimate;
use super::night::Night;
use super::run::{Run, Submitted};
use super::splitting::Splitting;
use crate::case::Case;
use crate::units::grouped;
use crate::{Error, Result};

/// The most runs in one batch.
const MAX_RUNS: usize = 1_000_000;
/// The most tasks that the runs of one setting may come to.
const MAX_TASKS: u64 = 1_000_000_000;

// A run's number picks its random streams. A scenario's own runs count from zero, and these count from far beyond them,
// so that no run both picks a setting and confirms it.
pub(super) const SEARCH_RUNS: usize = 1_000_000;
pub(super) const FRESH_RUNS: usize = 2_000_000;
pub(super) const NIGHT_RUNS: usize = 3_000_000;

/// How many runs each setting gets.
#[derive(Clone, Copy)]
pub(crate) enum Runs {
    /// The scenario's `runs`.
    AsGiven,
    /// As many of those as come to about so many tasks. Large jobs vary little from run to run.
    Within(usize),
}

impl Runs {
    pub const fn within(tasks: usize) -> Self {
        Self::Within(tasks)
    }

    fn count(self, case: &Case, first: &Result<Run>) -> Result<usize> {
        match (self, first) {
            (Self::Within(tasks), Ok(first)) => {
                Ok((tasks / first.work().max(1)).clamp(1, case.runs()))
            }
            (Self::Within(_), Err(_)) => Ok(1),
            (Self::AsGiven, Ok(first)) => check_tasks(case, first).map(|()| case.runs()),
            (Self::AsGiven, Err(_)) => Ok(case.runs()),
        }
    }
}

fn check_tasks(case: &Case, first: &Run) -> Result<()> {
    let tasks = (first.splits as u64 + u64::from(first.reduces)) * case.runs() as u64;
    if tasks > MAX_TASKS {
        let message = format!(
            "{} runs would come to {} tasks, past the limit of {}",
            case.runs(),
            grouped(tasks),
            grouped(MAX_TASKS)
        );
        return Err(Error::refused(message).remedy("lower `runs`: a job this large varies little"));
    }
    Ok(())
}

/// Runs simulations, and counts them for whoever shows progress.
#[derive(Debug, Default)]
pub(crate) struct Runner {
    planned: AtomicUsize,
    done: AtomicUsize,
}

impl Runner {
    pub fn planned(&self) -> usize {
        self.planned.load(Ordering::Relaxed)
    }

    pub fn done(&self) -> usize {
        self.done.load(Ordering::Relaxed)
    }

    pub fn estimate(&self, case: &Case, runs: Runs) -> Result<Estimate> {
        self.estimate_all(std::slice::from_ref(case), runs)
            .swap_remove(0)
    }

    /// The same for the scenario's `runs`, given the splits of the first, which the caller needs too.
    pub fn estimate_from(&self, first: &Splitting) -> Result<Estimate> {
        let run = Submitted::new(first.case, &first.placement, &first.splits)
            .and_then(|submitted| submitted.run(0));
        let cases = std::slice::from_ref(first.case);
        self.finish(
            cases,
            &Batch::new(cases),
            vec![(
                0,
                Trial {
                    fingerprint: 0,
                    run,
                },
            )],
            Runs::AsGiven,
        )
        .swap_remove(0)
    }

    /// An estimate for each case, or why it is refused.
    pub fn estimate_all(&self, cases: &[Case], runs: Runs) -> Vec<Result<Estimate>> {
        let total: usize = cases.iter().map(Case::runs).sum();
        if total > MAX_RUNS && matches!(runs, Runs::AsGiven) {
            let message = format!(
                "that is {} runs, past the limit of {}",
                grouped(total as u64),
                grouped(MAX_RUNS as u64)
            );
            return vec![
                Err(Error::refused(message).remedy("lower `runs`, or sweep fewer settings"));
                cases.len()
            ];
        }
        let batch = Batch::new(cases);
        let mut first = self.counted(cases.len(), || batch.run(0, |_| true));
        first.sort_by_key(|&(index, _)| index);
        self.finish(cases, &batch, first, runs)
    }

    /// For each case, so many runs from `first_run` on, with its input and cluster as they are.
    pub(super) fn as_today(
        &self,
        cases: &[Case],
        first_run: usize,
        count: usize,
    ) -> Vec<Vec<Result<Run>>> {
        let batch = Batch::new(cases);
        self.by_case(cases.len(), count, |index| {
            let mut trials = batch.run(first_run + index, |_| true);
            trials.sort_by_key(|&(case, _)| case);
            trials.into_iter().map(|(_, trial)| trial.run).collect()
        })
    }

    /// For each case, one run on each of `nights`, from `first_run` on.
    pub(super) fn on_nights(
        &self,
        cases: &[Case],
        nights: &[Night],
        first_run: usize,
    ) -> Vec<Vec<Result<Run>>> {
        self.by_case(cases.len(), nights.len(), |index| {
            let applied = nights[index].applied_to_all(cases);
            let runnable: Vec<_> = applied.iter().flatten().cloned().collect();
            let mut trials = Batch::new(&runnable).run(first_run + index, |_| true);
            trials.sort_by_key(|&(case, _)| case);
            let mut runs = trials.into_iter().map(|(_, trial)| trial.run);
            applied
                .into_iter()
                .map(|case| case.and_then(|_| runs.next().expect("each case that can run did")))
                .collect()
        })
    }

    /// Makes so many `runs` in parallel, each of which is of all the cases, and sorts them by case.
    fn by_case(
        &self,
        cases: usize,
        runs: usize,
        run_all: impl Fn(usize) -> Vec<Result<Run>> + Sync,
    ) -> Vec<Vec<Result<Run>>> {
        self.planned.fetch_add(cases * runs, Ordering::Relaxed);
        let by_run = (0..runs).into_par_iter().with_max_len(1).map(|index| {
            let of_all = run_all(index);
            self.done.fetch_add(cases, Ordering::Relaxed);
            of_all
        });
        let mut by_case = vec![Vec::new(); cases];
        for of_all in by_run.collect::<Vec<_>>() {
            for (of_case, run) in by_case.iter_mut().zip(of_all) {
                of_case.push(run);
            }
        }
        by_case
    }

    /// Makes the runs after the `first` of each case.
    fn finish(
        &self,
        cases: &[Case],
        batch: &Batch,
        first: Vec<(usize, Trial)>,
        runs: Runs,
    ) -> Vec<Result<Estimate>> {
        let counts: Vec<_> = first
            .iter()
            .map(|(index, trial)| runs.count(&cases[*index], &trial.run))
            .collect();
        let count_of = |index: usize| *counts[index].as_ref().unwrap_or(&1);
        let most = (0..cases.len()).map(count_of).max().unwrap_or(1);
        self.planned.fetch_add(
            (0..cases.len()).map(|index| count_of(index) - 1).sum(),
            Ordering::Relaxed,
        );
        let later = (1..most)
            .into_par_iter()
            .with_max_len(1)
            .flat_map_iter(|run| {
                let trials = batch.run(run, |index| run < count_of(index));
                self.done.fetch_add(trials.len(), Ordering::Relaxed);
                trials
            });

        let mut trials = vec![Vec::new(); cases.len()];
        for (index, trial) in first.into_iter().chain(later.collect::<Vec<_>>()) {
            trials[index].push(trial);
        }
        let twins = earlier_twins(cases, &trials);
        let estimate = |(index, trials): (usize, Vec<Trial>)| {
            counts[index].clone()?;
            let runs: Vec<_> = trials.into_iter().map(|trial| trial.run).collect();
            Ok(Estimate {
                same_as: twins[index],
                ..Estimate::of(&cases[index], &runs)?
            })
        };
        trials.into_iter().enumerate().map(estimate).collect()
    }

    /// Does `work`, which is so many `runs`.
    fn counted<T>(&self, runs: usize, work: impl FnOnce() -> T) -> T {
        self.planned.fetch_add(runs, Ordering::Relaxed);
        let result = work();
        self.done.fetch_add(runs, Ordering::Relaxed);
        result
    }
}

/// For each case, the first earlier one that had the same splits and the same job in every run.
fn earlier_twins(cases: &[Case], trials: &[Vec<Trial>]) -> Vec<Option<usize>> {
    let mut by_splits = FxHashMap::<Vec<u64>, Vec<usize>>::default();
    let mut twins = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let alike = by_splits
            .entry(
                trials[index]
                    .iter()
                    .map(|trial| trial.fingerprint)
                    .collect(),
            )
            .or_default();
        let twin = alike.iter().copied().find(|&other| {
            cases[other].runs_like(case) && cases[other].shares_placements_with(case)
        });
        if twin.is_none() && trials[index].iter().any(|trial| trial.run.is_ok()) {
            alike.push(index);
        }
        twins.push(twin);
    }
    twins
}
