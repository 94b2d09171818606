//! A task's costs from samples: start-up, opening and processing first, then each optional cost that is significant.

mod robust;
mod row;
mod slow_hosts;

use statrs::statistics::Statistics;

use self::robust::regress_robustly;
pub(super) use self::row::{CROWDED_MEGABYTE, CROWDED_STARTUP, MEGABYTE, OPEN, STARTUP, WARMUP};
use self::row::{Row, TERMS, Terms};
use self::slow_hosts::slow_hosts;
use super::regression::{Observation, Prior, Solution, dot, regress};
use super::samples::Sample;
use crate::engine::Launch;
use crate::job::{Costs, Crowding};
use crate::study::statistics::median;

/// Each term of a task alone, with the term for what a crowd adds to it.
const CROWDED: [(usize, usize); 2] = [(STARTUP, CROWDED_STARTUP), (MEGABYTE, CROWDED_MEGABYTE)];
/// The terms that crowding is tried on, in turn: both parts of a task, and then each.
const CROWDING_TRIALS: [&[usize]; 3] = [
    &[CROWDED_STARTUP, CROWDED_MEGABYTE],
    &[CROWDED_STARTUP],
    &[CROWDED_MEGABYTE],
];
/// An optional cost is kept only if it stands this many standard errors above zero.
const SIGNIFICANT: f64 = 3.0;
/// The least variance of an optional cost, which keeps rounding errors from being significant.
const MIN_VARIANCE: f64 = 1e-24;
/// A prior says next to nothing if its deviation is this many times the largest likely value.
const VAGUE: f64 = 10.0;
/// The samples settle a cost if they leave less than this share of its prior's deviation.
const SETTLED: f64 = 0.5;

#[derive(Clone, Debug)]
pub(super) struct Fit {
    pub solution: Solution<TERMS>,
    priors: [Prior; TERMS],
    /// The number of attempts on a full node.
    pub crowd: u32,
    /// Sigmas on start-up and on processing, where single tasks were seen.
    pub noise: Option<(f64, f64)>,
    /// How many hosts of one run were slow, and how many times slower.
    pub slow: Option<(usize, f64)>,
}

impl Fit {
    /// Fits the samples of tasks that ran on nodes with so many `cores`.
    pub fn of(samples: &[Sample], typical: &Costs, cores: f64, launch: Launch) -> Self {
        let crowd = samples
            .iter()
            .map(|sample| sample.company.round() as u32)
            .max()
            .unwrap_or(1)
            .max(2);
        let crowding = Crowding {
            crowd,
            ..Crowding::NONE
        };
        let (killed, rows): (Vec<_>, Vec<_>) = samples
            .iter()
            .map(|&sample| Row::new(sample, &crowding, cores))
            .partition(|row| row.sample.was_killed);

        let mut priors = basic_priors(&rows, typical);
        let mut fit = Self::solve(&rows, priors, crowd);
        if let Some(prior) = crowding_by_cpu(&rows, fit.solution.values[STARTUP]) {
            priors[CROWDED_MEGABYTE] = prior;
            fit = Self::solve(&rows, priors, crowd);
        }
        fit.add_if_significant(&[WARMUP], &rows);
        // The shortest tasks in threads only seem alone, between two launches, which would pass for a cause of their speed.
        if launch != Launch::Thread {
            for terms in CROWDING_TRIALS {
                fit.add_if_significant(terms, &rows);
            }
        }
        if let Some((_, sigma)) = fit.noise {
            fit.slow = slow_hosts(rows.iter().chain(&killed), &fit.solution.values, sigma);
        }
        fit
    }

    /// Fits again with these optional terms, and keeps the result if together they add significantly to a task's time.
    fn add_if_significant(&mut self, terms: &[usize], rows: &[Row]) {
        let mut priors = self.priors;
        let mut added = [0.0; TERMS];
        for &term in terms {
            let mean = mean_regressor(rows, term);
            if priors[term].is_fixed() && mean > 0.0 {
                let deviation = match term {
                    WARMUP => VAGUE * mean_seconds(rows).max(1.0),
                    CROWDED_STARTUP => priors[STARTUP].deviation,
                    _ => mean_seconds(rows) / mean_regressor(rows, MEGABYTE),
                };
                priors[term] = Prior::new(0.0, deviation);
                added[term] = mean;
            }
        }
        if self.noise.is_none() || added == [0.0; TERMS] {
            return;
        }
        let trial = Self::solve(rows, priors, self.crowd);
        let added_seconds = dot(&added, &trial.solution.values);
        let variance = trial.solution.between(&added, &added).max(MIN_VARIANCE);
        if added_seconds > SIGNIFICANT * variance.sqrt() {
            *self = trial;
        }
    }

    /// No cost may be negative, and a crowd cannot slow an attempt by more than its own number. A coefficient that
    /// comes out beyond such a bound is held there, and the rest are fitted again.
    fn solve(rows: &[Row], priors: [Prior; TERMS], crowd: u32) -> Self {
        let others = f64::from(crowd - 1);
        let mut bounded = priors;
        // The pairs whose crowded cost is held at `others` times the cost alone.
        let mut tied = Vec::new();
        let mut rows = rows.to_vec();
        loop {
            let (mut solution, noise) = regress_robustly(&rows, &bounded);
            let values = solution.values;
            let excessive = CROWDED
                .into_iter()
                .find(|&(alone, crowded)| values[crowded] > others * values[alone].max(0.0));
            let negative =
                (0..TERMS).rfind(|&term| values[term] < 0.0 && !bounded[term].is_fixed());
            if let Some((alone, crowded)) = excessive {
                bounded[crowded] = Prior::fixed(0.0);
                tied.push((alone, crowded));
                for row in &mut rows {
                    row.terms[alone] += others * row.terms[crowded];
                }
            } else if let Some(term) = negative {
                bounded[term] = Prior::fixed(0.0);
            } else {
                for (alone, crowded) in tied {
                    solution.tie(crowded, alone, others);
                }
                return Self {
                    solution,
                    priors,
                    crowd,
                    noise: noise.map(|noise| (noise.startup, noise.processing)),
                    slow: None,
                };
            }
        }
    }

    /// Whether the samples say much more about `term` than was assumed of it.
    pub fn settles(&self, term: usize) -> bool {
        self.solution.deviation(term) < SETTLED * self.priors[term].deviation
    }

    /// The covariance of start-up, an open and a megabyte on a full node, which is how most tasks run.
    pub fn covariance(&self) -> [[f64; 3]; 3] {
        let costs = [
            sum_of(&[STARTUP, CROWDED_STARTUP]),
            sum_of(&[OPEN]),
            sum_of(&[MEGABYTE, CROWDED_MEGABYTE]),
        ];
        costs.map(|one| costs.map(|other| to_seven_digits(self.solution.between(&one, &other))))
    }
}

/// The weights that add up the coefficients of these terms.
fn sum_of(terms: &[usize]) -> Terms {
    std::array::from_fn(|term| f64::from(terms.contains(&term)))
}

fn to_seven_digits(number: f64) -> f64 {
    format!("{number:.6e}").parse().unwrap_or_default()
}

fn mean_regressor(rows: &[Row], term: usize) -> f64 {
    rows.iter().map(|row| row.terms[term]).mean()
}

fn mean_seconds(rows: &[Row]) -> f64 {
    rows.iter().map(|row| row.sample.seconds).mean()
}

/// Priors near the typical costs as far as the tasks are long enough for those, with the optional terms held at zero.
fn basic_priors(rows: &[Row], typical: &Costs) -> [Prior; TERMS] {
    /// The largest share of the median task that start-up is assumed to take.
    const MAX_STARTUP_SHARE: f64 = 0.5;
    /// The least deviation of start-up, as a share of the median task.
    const MIN_STARTUP_DOUBT: f64 = 0.25;
    /// The largest share of the mean task that opening its chunks is assumed to take.
    const MAX_OPEN_SHARE: f64 = 0.2;

    let mean_task = mean_seconds(rows);
    let median_task = median(rows.iter().map(|row| row.sample.seconds)).unwrap_or(mean_task);
    let startup = typical.startup.secs().min(MAX_STARTUP_SHARE * median_task);
    let seconds_per_chunk = mean_task / mean_regressor(rows, OPEN);
    let open = typical.open.secs().min(MAX_OPEN_SHARE * seconds_per_chunk);

    let mut priors = [Prior::fixed(0.0); TERMS];
    priors[STARTUP] = Prior::new(startup, startup.max(MIN_STARTUP_DOUBT * median_task));
    priors[OPEN] = Prior::new(open, open);
    priors[MEGABYTE] = Prior::new(0.0, VAGUE * mean_task / mean_regressor(rows, MEGABYTE));
    priors
}

/// A prior for [`CROWDED_MEGABYTE`] where tasks mostly compute, so that all beyond their CPU time is the crowd's doing.
fn crowding_by_cpu(rows: &[Row], startup: f64) -> Option<Prior> {
    /// The share of start-up that is assumed to be CPU time.
    const STARTUP_CPU_SHARE: f64 = 1.0 / 3.0;
    /// The error of a task's CPU time, as a share of its whole time.
    const CPU_ERROR: f64 = 0.05;
    /// A task mostly computes if CPU time is at least this share of its work.
    const MIN_CPU_SHARE: f64 = 0.5;
    /// Nodes must be more than this full on average for a crowd to be the cause.
    const MIN_FULLNESS: f64 = 0.5;
    /// The prior's deviation, as a share of the work.
    const DOUBT: f64 = 0.1;

    let rows: Vec<Row> = rows
        .iter()
        .filter(|row| row.sample.cpu_seconds > 0.0)
        .copied()
        .collect();
    let work_of = |row: &Row| row.sample.seconds - startup;
    // Some CPU time goes to start-up, so the share for the work is the slope across tasks of different sizes.
    let startup_cpu = STARTUP_CPU_SHARE * startup;
    let priors = [Prior::new(startup_cpu, startup_cpu), Prior::new(0.0, VAGUE)];
    let observations = rows.iter().map(|row| Observation {
        regressors: [1.0, work_of(row)],
        value: row.sample.cpu_seconds,
        weight: row.weight_for_error(CPU_ERROR),
    });
    let [_, cpu_share] = regress(&priors, observations).values;

    let work = rows.iter().map(work_of).mean();
    let crowded_megabytes = mean_regressor(&rows, CROWDED_MEGABYTE);
    let applies = (MIN_CPU_SHARE..1.0).contains(&cpu_share)
        && work > 0.0
        && crowded_megabytes > MIN_FULLNESS * mean_regressor(&rows, MEGABYTE);
    if !applies {
        return None;
    }
    let per_megabyte = work / crowded_megabytes;
    Some(Prior::new(
        (1.0 - cpu_share) * per_megabyte,
        DOUBT * per_megabyte,
    ))
}
