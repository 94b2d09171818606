//! The search for the best split size. Job time is a sawtooth in it, so a grid alone would miss the teeth.

use rayon::prelude::*;

use super::count::{Counter, round_size};
use super::estimate::Estimate;
use super::runner::{Runner, Runs};
use crate::case::Case;
use crate::format::SizeUnit;

use crate::units::grouped;
use crate::{Error, Result};

/// What to make small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Objective {
    /// Planning and job time together.
    #[default]
    Time,
    /// Container-seconds.
    Cost,
}

/// What a search is after.
#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    /// What to make small.
    pub objective: Objective,
    /// The most map tasks that a setting may make.
    pub max_tasks: Option<usize>,
}

impl Goal {
    /// A job that fails must be run again, so its failures count against it.
    pub(crate) fn score(self, estimate: &Estimate) -> f64 {
        let tries = estimate.runs as f64 / (estimate.runs - estimate.failed_runs) as f64;
        tries
            * if self.objective == Objective::Time {
                estimate.total()
            } else {
                estimate.container_seconds
            }
    }

    pub(crate) fn allows(self, estimate: &Estimate) -> bool {
        self.max_tasks
            .is_none_or(|most| estimate.splits <= most as f64)
    }
}

#[derive(Clone)]
pub(crate) struct Candidate {
    pub size: u64,
    pub scenario: Case,
    pub estimate: Estimate,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    /// A grid and the wave boundaries.
    Quick,
    /// Then ever closer looks around whatever came near the best.
    Thorough,
}

/// Sizes `per_doubling` to a doubling, from many waves of tasks to too few to fill the `slots`.
pub(super) fn coarse_sizes(scenario: &Case, slots: u64, per_doubling: u32) -> Vec<u64> {
    let (limits, one_wave) = (
        scenario.scan().size_limits(),
        (scenario.scan().amount() / slots).max(1),
    );
    let block = if scenario.scan().size_unit() == SizeUnit::Lines {
        1
    } else {
        scenario.dataset().largest_block()
    };
    let high = one_wave
        .saturating_mul(4)
        .max(block.saturating_mul(2))
        .min(*limits.end());
    let low = (one_wave.min(high) / 32)
        .min(high / 16)
        .min(block.max(high / 512))
        .max(*limits.start());
    let steps = low.ilog2() * per_doubling
        ..=high.next_power_of_two().ilog2().max(low.ilog2()) * per_doubling;
    let mut sizes: Vec<_> = steps
        .map(|step| {
            round_size((f64::from(step) / f64::from(per_doubling)).exp2()).max(*limits.start())
        })
        .collect();
    sizes.dedup();
    sizes
}

pub(super) struct Search<'a> {
    runner: &'a Runner,
    base: &'a Case,
    goal: Goal,
    limits: std::ops::RangeInclusive<u64>,
    seen: std::collections::BTreeSet<u64>,
    /// The settings that the engine and the goal allow, by size.
    tried: Vec<Candidate>,
    refusal: Option<Error>,
}

/// Every size that was tried and allowed, smallest first. Those near the best have had the most runs.
pub(super) fn search(
    runner: &Runner,
    base: &Case,
    goal: Goal,
    effort: Effort,
) -> Result<Vec<Candidate>> {
    let (slots, limits) = (base.slots()?, base.scan().size_limits());
    let mut search = Search {
        runner,
        base,
        goal,
        limits,
        seen: Default::default(),
        tried: Vec::new(),
        refusal: None,
    };
    // Where every file is a task whatever the size, runs are costly and sizes matter little.
    let by_files = !base.scan().merges_files() && base.dataset().len() as u64 > 16 * slots;
    let per_doubling = if effort == Effort::Thorough && !by_files {
        2
    } else {
        1
    };
    let mut sizes = coarse_sizes(base, slots, per_doubling);
    if by_files {
        sizes.retain(|&size| {
            size == *search.limits.end()
                || size
                    >= (base.scan().amount() / base.dataset().len() as u64)
                        .min(*search.limits.end() / 8)
        });
    }
    let boundaries = search.boundaries(slots, effort)?;
    search.try_sizes(sizes.into_iter().chain(boundaries), Runs::within(100_000))?;
    search.follow_slopes()?;
    if search.tried.is_empty() {
        return Err(search
            .refusal
            .expect("every size was refused for some reason"));
    }
    // Where one run alone uses up a size's budget, fewer sizes get a closer look.
    let share = if best(&search.tried, goal).estimate.runs == 1 {
        2
    } else {
        1
    };
    if effort == Effort::Thorough {
        for (within, most, step, reach) in [(1.2, 6, 1.06f64, 3), (1.06, 4, 1.02, 2)] {
            let around = search.near_best(within, if by_files { 1 } else { most / share });
            let steps = (-reach..=reach).filter(|offset| !by_files || offset % 3 == 0);
            let sizes = around.iter().flat_map(|&size| {
                steps
                    .clone()
                    .map(move |offset| round_size(size as f64 * step.powi(offset)))
            });
            search.try_sizes(sizes, Runs::within(150_000))?;
        }
    }
    let (most, runs) = if effort == Effort::Thorough {
        (
            8,
            Runs::Within {
                tasks: 500_000,
                times: 3,
            },
        )
    } else {
        (2, Runs::within(200_000))
    };
    let finalists = search.near_best(1.06, if by_files { 2 } else { (most / share).max(2) });
    search
        .tried
        .retain(|candidate| !finalists.contains(&candidate.size));
    search.seen.retain(|size| !finalists.contains(size));
    search.try_sizes(finalists, runs)?;
    match search.refusal {
        Some(refusal) if search.tried.is_empty() => Err(refusal),
        _ => Ok(search.tried),
    }
}

/// The candidate with the lowest score.
pub(super) fn best(candidates: &[Candidate], goal: Goal) -> &Candidate {
    let by_score = |one: &&Candidate, other: &&Candidate| {
        goal.score(&one.estimate)
            .total_cmp(&goal.score(&other.estimate))
    };
    candidates
        .iter()
        .min_by(by_score)
        .expect("a search gives at least one candidate")
}

impl Search<'_> {
    /// Sizes that just fit the tasks into whole waves or under the goal's limit, and that cut files evenly.
    fn boundaries(&self, slots: u64, effort: Effort) -> Result<Vec<u64>> {
        let (dial, dataset) = (Counter::new(self.base), self.base.dataset());
        let waves: &[u64] = if effort == Effort::Thorough {
            &[1, 2, 3, 4]
        } else {
            &[1, 2]
        };
        let fewest = if self.base.scan().merges_files() {
            0
        } else {
            dataset.len()
        };
        let counts = waves
            .iter()
            .map(|waves| (waves * slots) as usize)
            .chain(self.goal.max_tasks)
            .filter(|&count| count >= fewest);
        let counts: Vec<_> = counts
            .filter(|&count| {
                self.base.scan().amount() / count.max(1) as u64 >= self.limits.start() / 2
            })
            .collect();
        let fitting = counts.par_iter().filter_map(|&count| {
            Some(round_size(
                dial.bracket(count, 0.02).ok()?.large.size as f64,
            ))
        });
        let mut sizes: Vec<_> = fitting.collect();
        // Placement moves the count a little from run to run, so a size with room to spare may be better.
        sizes.extend(
            sizes
                .clone()
                .into_iter()
                .map(|size| round_size(size as f64 * 1.025)),
        );
        if !self.base.scan().merges_files() && fewest as u64 <= 4 * slots {
            let parts = if effort == Effort::Thorough {
                1..=12
            } else {
                1..=4
            };
            sizes.extend(
                parts.map(|parts| round_size(*self.limits.end() as f64 / f64::from(parts))),
            );
        }
        Ok(sizes)
    }

    /// Goes on past either end of the sizes for as long as the best is there.
    fn follow_slopes(&mut self) -> Result<()> {
        loop {
            let (smallest, largest) = (
                self.seen.first().map_or(1, |&size| size),
                self.seen.last().map_or(1, |&size| size),
            );
            let score = |candidate: &Candidate| self.goal.score(&candidate.estimate);
            let leads = |end: &Candidate, next: &Candidate| {
                score(end) <= score(best(&self.tried, self.goal))
                    && score(end) < 0.995 * score(next)
            };
            let further = match self.tried.as_slice() {
                [first, second, ..]
                    if first.size == smallest
                        && smallest > *self.limits.start()
                        && leads(first, second) =>
                {
                    smallest / 2
                }
                [.., second, last]
                    if !leads(last, second) && self.goal.objective == Objective::Time =>
                {
                    return Ok(());
                }
                _ if largest < *self.limits.end() => largest.saturating_mul(2),
                _ => return Ok(()),
            };
            let before = self.seen.len();
            self.try_sizes([further], Runs::within(100_000))?;
            if self.seen.len() == before {
                return Ok(());
            }
        }
    }

    /// The sizes of up to `most` different settings that score `within` so many times the best.
    fn near_best(&self, within: f64, most: usize) -> Vec<u64> {
        let mut ranked: Vec<_> = self
            .tried
            .iter()
            .map(|candidate| (self.goal.score(&candidate.estimate), candidate.size))
            .collect();
        ranked.sort_by(|one, other| {
            one.0
                .total_cmp(&other.0)
                .then(other.1.trailing_zeros().cmp(&one.1.trailing_zeros()))
        });
        ranked.dedup_by_key(|(score, _)| *score);
        ranked
            .iter()
            .take(most)
            .filter(|(score, _)| *score <= within * ranked[0].0)
            .map(|&(_, size)| size)
            .collect()
    }

    fn try_sizes(&mut self, sizes: impl IntoIterator<Item = u64>, runs: Runs) -> Result<()> {
        let low = *self.limits.start();
        let high = round_size(*self.limits.end() as f64).max(low);
        let sizes: Vec<_> = sizes
            .into_iter()
            .map(|size| size.clamp(low, high))
            .filter(|&size| self.seen.insert(size))
            .collect();
        let scenarios = sizes
            .iter()
            .map(|&size| self.base.with_split_size(size))
            .collect::<Result<Vec<_>>>()?;
        let estimates = self.runner.estimate_all(&scenarios, runs);
        for ((size, scenario), estimate) in sizes.into_iter().zip(scenarios).zip(estimates) {
            match estimate {
                Ok(estimate) if self.goal.allows(&estimate) => self.tried.push(Candidate {
                    size,
                    scenario,
                    estimate,
                }),
                Ok(estimate) => {
                    let message = format!(
                        "no setting of `{}` makes so few tasks: it still makes {}",
                        scenario.format(),
                        grouped(estimate.splits as u64)
                    );
                    self.refusal = Some(Error::refused(message).remedy("raise --max-tasks"));
                }
                Err(refusal) => self.refusal = Some(refusal),
            }
        }
        self.tried.sort_by_key(|candidate| candidate.size);
        Ok(())
    }
}
