//! Whether a change is worth making, judged on runs that had no part in choosing it.
//!
//! `tune`, `sweep` and `compare` all ask here, so they agree on what counts as better.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;
use statrs::statistics::Statistics;

use super::estimate::Estimate;
use super::figures::seconds;
use super::goal::Objective;
use super::night::Night;
use super::runner::{NIGHT_RUNS, Runner};
use super::statistics::{Interval, Z, log_ratios};
use crate::case::Case;
use crate::{ErrorKind, Result};

/// A change must save this share, and so many seconds.
pub(crate) const LEAST_SAVING: f64 = 0.05;
pub(crate) const LEAST_SECONDS: f64 = 2.0;
/// No job is too large to get so many runs on a day like today. It gets more, up to `runs`, within this much work.
const FEWEST_RUNS: usize = 10;
const BUDGET_FOR_MORE: usize = 1_000_000;
/// A night is run so many times, unless its first pair of runs is so many deviations apart.
const RUNS_OF_A_CLOSE_NIGHT: usize = 8;
const CLEAR_LEAD: f64 = 3.0;
/// A night that those runs leave in doubt gets up to so many, within the same work as a day like today.
const RUNS_OF_A_DOUBTFUL_NIGHT: usize = 64;
/// The runs of a night vary by at least this share, however alike those on a day like today were.
const LEAST_DEVIATION: f64 = 0.02;

/// Why a change is not worth making.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Objection {
    /// It saves less than 5% or 2 s.
    SavesTooLittle,
    /// Its interval includes no gain at all.
    WithinNoise,
    /// Container time grows by a larger factor than the job speeds up.
    Unfair,
    /// The job or its attempts fail more often.
    FailsMoreOften,
    /// It is slower than today's setting on an ordinary night.
    SlowerOnSomeNight,
}

/// Both settings on one night: planning and job time, or container-seconds if those are the objective.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NightResult {
    /// How the night differs from today.
    #[serde(flatten)]
    pub night: Night,
    /// The mean with today's setting.
    #[serde(serialize_with = "seconds")]
    pub current_s: f64,
    /// The mean with the change. It is infinite if the job cannot run.
    #[serde(serialize_with = "seconds")]
    pub changed_s: f64,
    /// Whether the change is no slower, beyond doubt.
    pub holds: bool,
}

/// A change set against today's setting, on fresh and paired runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The figures with the change.
    #[serde(skip)]
    pub estimate: Estimate,
    /// Its total time over today's, unless today's setting is refused.
    pub time_ratio: Option<Interval>,
    /// Why it is not worth making, if it is not.
    pub objection: Option<Objection>,
    /// The ordinary nights. They are not run for a change that has already failed on a day like today.
    pub nights: Vec<NightResult>,
}

/// Judges changes to one job, whose own runs it keeps for the next.
pub(super) struct Judge<'a> {
    runner: &'a Runner,
    today: &'a Case,
    objective: Objective,
    first_run: usize,
    /// Today's figures, or why its setting is refused.
    pub current: Result<Estimate>,
    runs: usize,
    runs_in_doubt: usize,
    /// Today's samples on each night, by the night's position and how many there are.
    on_nights: BTreeMap<(usize, usize), Option<Vec<f64>>>,
}

impl<'a> Judge<'a> {
    /// It uses the runs from `first_run` on, which must have had no part in choosing a change.
    pub fn new(
        runner: &'a Runner,
        today: &'a Case,
        objective: Objective,
        first_run: usize,
    ) -> Result<Self> {
        let cases = std::slice::from_ref(today);
        let mut runs = runner.as_today(cases, first_run, FEWEST_RUNS).remove(0);
        let work = runs
            .iter()
            .flatten()
            .map(|run| run.work())
            .max()
            .unwrap_or(BUDGET_FOR_MORE);
        let affordable = BUDGET_FOR_MORE / work.max(1);
        let more = affordable.min(today.runs()).saturating_sub(FEWEST_RUNS);
        runs.extend(
            runner
                .as_today(cases, first_run + FEWEST_RUNS, more)
                .remove(0),
        );
        let current = match Estimate::of(today, &runs) {
            Err(error) if error.kind() != ErrorKind::Refused => return Err(error),
            current => current,
        };
        Ok(Self {
            runner,
            today,
            objective,
            first_run,
            current,
            runs: runs.len(),
            runs_in_doubt: affordable.min(RUNS_OF_A_DOUBTFUL_NIGHT),
            on_nights: BTreeMap::new(),
        })
    }

    /// The figures of `changed` on the same runs as today's.
    pub fn estimate(&self, changed: &Case) -> Result<Estimate> {
        Estimate::of(
            changed,
            &self
                .runner
                .as_today(std::slice::from_ref(changed), self.first_run, self.runs)
                .remove(0),
        )
    }

    pub fn judge(&mut self, changed: &Case) -> Result<Verdict> {
        let mut verdict = self.measure(changed)?;
        let Ok(current) = self.current.clone() else {
            return Ok(verdict);
        };
        verdict.objection = self.objection_today(&verdict.estimate, &current, changed);
        if verdict.objection.is_none() {
            let ratios = log_ratios(
                self.objective.samples(&verdict.estimate),
                self.objective.samples(&current),
            );
            verdict.nights = self.over_nights(changed, ratios.std_dev().max(LEAST_DEVIATION));
            if verdict.nights.iter().any(|night| !night.holds) {
                verdict.objection = Some(Objection::SlowerOnSomeNight);
            }
        }
        Ok(verdict)
    }

    /// The figures alone, for a change that must be made whatever it costs.
    pub fn measure(&self, changed: &Case) -> Result<Verdict> {
        let estimate = self.estimate(changed)?;
        let time_ratio = self
            .current
            .as_ref()
            .ok()
            .map(|current| estimate.over(current, changed, Objective::Time));
        Ok(Verdict {
            estimate,
            time_ratio,
            objection: None,
            nights: Vec::new(),
        })
    }

    fn objection_today(
        &self,
        estimate: &Estimate,
        current: &Estimate,
        changed: &Case,
    ) -> Option<Objection> {
        let before = self.objective.score(current);
        let saved = before - self.objective.score(estimate);
        if fails_more_often(estimate, current) {
            Some(Objection::FailsMoreOften)
        } else if saved < LEAST_SAVING * before || saved < LEAST_SECONDS {
            Some(Objection::SavesTooLittle)
        } else if estimate.over(current, changed, self.objective).high >= 1.0 {
            Some(Objection::WithinNoise)
        } else if self.objective == Objective::Time && !is_fair(estimate, current) {
            Some(Objection::Unfair)
        } else {
            None
        }
    }

    /// `deviation` is that of the logarithm of one pair's ratio. A night on which today's setting cannot run is left out.
    fn over_nights(&mut self, changed: &Case, deviation: f64) -> Vec<NightResult> {
        let nights = Night::to_hold_on(Night::queue_can_be_held(self.today));
        let all: Vec<_> = (0..nights.len()).collect();
        let mut pairs = self.pairs(changed, &nights, &all, 1);
        let is_close =
            |pair: &Pair| pair.ratio().ln() > -CLEAR_LEAD * deviation && pair.ratio().is_finite();
        let close: Vec<_> = pairs
            .iter()
            .filter(|(_, pair)| is_close(pair))
            .map(|(&night, _)| night)
            .collect();
        pairs.extend(self.pairs(changed, &nights, &close, RUNS_OF_A_CLOSE_NIGHT));
        if self.runs_in_doubt > RUNS_OF_A_CLOSE_NIGHT && !pairs.values().any(Pair::is_lost) {
            let doubtful: Vec<_> = close
                .into_iter()
                .filter(|night| !pairs[night].holds())
                .collect();
            pairs.extend(self.pairs(changed, &nights, &doubtful, self.runs_in_doubt));
        }
        let result = |(night, pair): (usize, Pair)| NightResult {
            night: nights[night],
            current_s: pair.current.iter().mean(),
            changed_s: pair.changed.iter().sum::<f64>() / pair.changed.len() as f64,
            holds: pair.holds(),
        };
        pairs.into_iter().map(result).collect()
    }

    /// So many `runs` of both settings on each of the nights that are `chosen`.
    fn pairs(
        &mut self,
        changed: &Case,
        nights: &[Night],
        chosen: &[usize],
        runs: usize,
    ) -> BTreeMap<usize, Pair> {
        let unknown: Vec<_> = chosen
            .iter()
            .copied()
            .filter(|&night| !self.on_nights.contains_key(&(night, runs)))
            .collect();
        let samples = self.samples(self.today, nights, &unknown, runs);
        self.on_nights
            .extend(unknown.into_iter().map(|night| (night, runs)).zip(samples));

        let mut pairs = BTreeMap::new();
        for (&night, changed) in chosen
            .iter()
            .zip(self.samples(changed, nights, chosen, runs))
        {
            if let Some(current) = self.on_nights[&(night, runs)].clone() {
                pairs.insert(
                    night,
                    Pair {
                        current,
                        changed: changed.unwrap_or(vec![f64::INFINITY; runs]),
                    },
                );
            }
        }
        pairs
    }

    /// For each chosen night, the figure of each run, or `None` if the job cannot run then.
    fn samples(
        &self,
        case: &Case,
        nights: &[Night],
        chosen: &[usize],
        runs: usize,
    ) -> Vec<Option<Vec<f64>>> {
        let of_night = |&night: &usize| {
            let first_run = NIGHT_RUNS + night * RUNS_OF_A_CLOSE_NIGHT;
            let runs = self
                .runner
                .on_nights(
                    std::slice::from_ref(case),
                    &vec![nights[night]; runs],
                    first_run,
                )
                .remove(0);
            Estimate::of(case, &runs)
                .ok()
                .map(|estimate| self.objective.samples(&estimate).to_vec())
        };
        chosen.par_iter().with_max_len(1).map(of_night).collect()
    }
}

/// The same runs of both settings on one night.
struct Pair {
    current: Vec<f64>,
    changed: Vec<f64>,
}

impl Pair {
    fn ratio(&self) -> f64 {
        self.changed.iter().sum::<f64>() / self.current.iter().sum::<f64>()
    }

    /// The standard error of the logarithm of that ratio.
    fn error(&self) -> f64 {
        let ratios = log_ratios(&self.changed, &self.current);
        if ratios.len() > 1 {
            ratios.iter().std_dev() / (ratios.len() as f64).sqrt()
        } else {
            0.0
        }
    }

    /// Whether the change is ahead by at least a standard error.
    fn holds(&self) -> bool {
        self.ratio().ln() + self.error() <= 0.0
    }

    /// Whether it is too far behind for more runs to save it.
    fn is_lost(&self) -> bool {
        !self.ratio().is_finite() || self.ratio().ln() > Z * self.error()
    }
}

/// Whether container time grows by no larger a factor than the job speeds up, with its planning or without.
pub(super) fn is_fair(changed: &Estimate, current: &Estimate) -> bool {
    let speed_up = (current.total() / changed.total()).min(current.job.mean / changed.job.mean);
    changed.container_seconds <= current.container_seconds * speed_up.max(1.0)
}

pub(super) fn fails_more_often(changed: &Estimate, current: &Estimate) -> bool {
    /// The counts of failed attempts differ by about their square root even between equal settings.
    fn beyond_chance(count: f64) -> f64 {
        count + 2.0 * count.sqrt().max(1.0)
    }
    let attempts = |estimate: &Estimate| estimate.failed_attempts * estimate.runs as f64;
    changed.failed_runs > current.failed_runs
        || attempts(changed) > beyond_chance(attempts(current))
}
