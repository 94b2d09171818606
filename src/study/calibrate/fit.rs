//! A task's costs from samples, by robust regression: a few stragglers do not move the fit.

use std::collections::BTreeMap;

use statrs::statistics::Statistics;

use super::regression::{Prior, Solution, dot, regress};
use super::samples::Sample;
use crate::job::{Costs, Crowding};
use crate::study::statistics::median;

// A task's seconds are the sum of these terms, each a coefficient times its regressor.
pub(super) const STARTUP: usize = 0;
pub(super) const OPEN: usize = 1;
pub(super) const MEGABYTE: usize = 2;
pub(super) const CROWDED_STARTUP: usize = 3;
pub(super) const CROWDED_MEGABYTE: usize = 4;
pub(super) const WARMUP: usize = 5;
type Terms = [f64; 6];
/// Each cost alone, with what a crowd adds to it.
const CROWDED: [(usize, usize); 2] = [(STARTUP, CROWDED_STARTUP), (MEGABYTE, CROWDED_MEGABYTE)];

/// Residuals beyond this many deviations count for nothing. It is Tukey's usual constant.
const OUTLIER: f64 = 4.685;
/// An optional cost is kept only if it stands this many standard errors above zero.
const SIGNIFICANT: f64 = 3.0;
/// How far one run's mean task time is taken to be off, where only that mean is known.
const RUN_ERROR: f64 = 0.04;

#[derive(Clone, Debug)]
pub(super) struct Fit {
    pub solution: Solution<6>,
    priors: [Prior; 6],
    pub crowd: u32,
    /// Sigmas on start-up and on processing, where single tasks were seen.
    pub noise: Option<(f64, f64)>,
    /// How many hosts of one run were slow, and how many times slower.
    pub slow: Option<(usize, f64)>,
}

struct Row {
    terms: Terms,
    sample: Sample,
}

impl Row {
    /// What `values` give for its start-up, and for its processing.
    fn parts(&self, values: &Terms) -> (f64, f64) {
        let part = |terms: &[usize]| {
            terms
                .iter()
                .map(|&term| self.terms[term] * values[term])
                .sum::<f64>()
                .max(0.0)
        };
        (
            part(&[STARTUP, CROWDED_STARTUP, WARMUP]),
            part(&[MEGABYTE, CROWDED_MEGABYTE]),
        )
    }

    fn residual(&self, values: &Terms) -> f64 {
        self.sample.seconds - dot(&self.terms, values)
    }

    fn variance(&self, values: &Terms, (on_startup, on_processing): (f64, f64)) -> f64 {
        let (startup, processing) = self.parts(values);
        match self.sample.host {
            // Clocks count milliseconds.
            Some(_) => (on_startup * startup).powi(2) + (on_processing * processing).powi(2) + 1e-6,
            None => (RUN_ERROR * self.sample.seconds).powi(2) + 1e-6,
        }
    }
}

impl Fit {
    /// `cores` is a node's, beyond which attempts share them.
    pub fn of(samples: &[Sample], typical: &Costs, cores: f64) -> Self {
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
        let all = samples.iter().map(|&sample| {
            let megabytes = sample.megabytes * (sample.company / cores).max(1.0);
            let (at_start, company) = (
                crowding.degree(sample.at_start),
                crowding.degree(sample.company),
            );
            Row {
                terms: [
                    1.0,
                    sample.chunks,
                    megabytes,
                    at_start,
                    megabytes * company,
                    f64::from(u8::from(sample.is_cold)),
                ],
                sample,
            }
        });
        let (killed, rows): (Vec<_>, Vec<_>) = all.partition(|row| row.sample.was_killed);
        let mean = |term: usize| rows.iter().map(|row| row.terms[term]).mean();
        let seconds = rows.iter().map(|row| row.sample.seconds).mean();
        let shortest = median(rows.iter().map(|row| row.sample.seconds)).unwrap_or(seconds);

        let mut priors = [Prior::fixed(0.0); 6];
        let startup = typical.startup.secs().min(shortest / 2.0);
        let open = typical.open.secs().min(seconds / mean(OPEN) / 5.0);
        priors[STARTUP] = Prior {
            mean: startup,
            deviation: typical
                .startup
                .secs()
                .max(shortest / 4.0)
                .min(shortest / 2.0),
        };
        priors[OPEN] = Prior {
            mean: open,
            deviation: open,
        };
        priors[MEGABYTE] = Prior {
            mean: 0.0,
            deviation: 10.0 * seconds / mean(MEGABYTE),
        };
        let mut fit = Self::solve(&rows, priors, crowd);

        if let Some(prior) = crowding_by_cpu(&rows, &fit.solution.values) {
            priors[CROWDED_MEGABYTE] = prior;
            fit = Self::solve(&rows, priors, crowd);
        }
        // Each optional cost must earn its place. Crowding is tried on both parts of a task, and then on each.
        let vague = |term| match term {
            WARMUP => seconds.max(1.0) * 10.0,
            CROWDED_STARTUP => priors[STARTUP].deviation,
            _ => seconds / mean(MEGABYTE),
        };
        let optional: [&[usize]; 4] = [
            &[WARMUP],
            &[CROWDED_STARTUP, CROWDED_MEGABYTE],
            &[CROWDED_STARTUP],
            &[CROWDED_MEGABYTE],
        ];
        // Spark's shortest tasks only seem alone, between two launches, which would pass for a cause of their speed.
        let is_spark = samples.iter().any(|sample| sample.is_cold);
        for terms in optional.into_iter().take(if is_spark { 1 } else { 4 }) {
            let (mut wider, mut effect) = (fit.priors, [0.0; 6]);
            for &term in terms
                .iter()
                .filter(|&&term| fit.priors[term].deviation == 0.0 && mean(term) > 0.0)
            {
                (wider[term], effect[term]) = (
                    Prior {
                        mean: 0.0,
                        deviation: vague(term),
                    },
                    mean(term),
                );
            }
            if fit.noise.is_some() && effect != [0.0; 6] {
                let trial = Self::solve(&rows, wider, crowd);
                let error = trial.solution.between(&effect, &effect).max(1e-24).sqrt();
                fit = if dot(&effect, &trial.solution.values) > SIGNIFICANT * error {
                    trial
                } else {
                    fit
                };
            }
        }
        fit.slow = slow_hosts(rows.iter().chain(&killed), &fit);
        fit
    }

    /// No cost may be negative, and a crowd cannot slow an attempt by more than its own number. A coefficient that
    /// comes out beyond such a bound is held there, and the rest are fitted again.
    fn solve(rows: &[Row], wanted: [Prior; 6], crowd: u32) -> Self {
        let (mut priors, mut tied, others) = (wanted, [false; 6], f64::from(crowd - 1));
        loop {
            let retie = |mut terms: Terms| {
                CROWDED
                    .iter()
                    .filter(|pair| tied[pair.1])
                    .for_each(|&(alone, crowded)| terms[alone] += others * terms[crowded]);
                terms
            };
            let retied: Vec<_> = rows
                .iter()
                .map(|row| Row {
                    terms: retie(row.terms),
                    sample: row.sample,
                })
                .collect();
            let (mut solution, noise) = reweighted(&retied, &priors);
            let values = solution.values;
            let excessive = CROWDED
                .into_iter()
                .find(|&(alone, crowded)| values[crowded] > others * values[alone].max(0.0));
            match (
                excessive,
                (0..6)
                    .rev()
                    .find(|&term| values[term] < 0.0 && priors[term].deviation > 0.0),
            ) {
                (Some((_, crowded)), _) => {
                    (priors[crowded], tied[crowded]) = (Prior::fixed(0.0), true)
                }
                (None, Some(negative)) => priors[negative] = Prior::fixed(0.0),
                (None, None) => {
                    CROWDED
                        .iter()
                        .filter(|pair| tied[pair.1])
                        .for_each(|&(alone, crowded)| solution.tie(crowded, alone, others));
                    return Self {
                        solution,
                        priors: wanted,
                        crowd,
                        noise,
                        slow: None,
                    };
                }
            }
        }
    }

    /// Whether the samples say much more about `term` than was assumed of it.
    pub fn settles(&self, term: usize) -> bool {
        self.solution.deviation(term) < 0.5 * self.priors[term].deviation
    }

    /// Of start-up, an open and a megabyte in a full crowd, which is how most tasks run; to seven digits.
    pub fn covariance(&self) -> [[f64; 3]; 3] {
        let sums = [
            [1.0, 0.0, 0.0, 1.0, 0.0, 0.0],
            [0.0, 1.0, 0.0, 0.0, 0.0, 0.0],
            [0.0, 0.0, 1.0, 0.0, 1.0, 0.0],
        ];
        sums.map(|one| {
            sums.map(|other| {
                format!("{:.6e}", self.solution.between(&one, &other))
                    .parse()
                    .unwrap_or_default()
            })
        })
    }
}

/// Iteratively reweighted least squares: Huber's weights to find the bulk of the samples, then Tukey's to drop the rest.
fn reweighted(rows: &[Row], priors: &[Prior; 6]) -> (Solution<6>, Option<(f64, f64)>) {
    let relative = |row: &Row| (0.1 * row.sample.seconds + 1e-3).powi(-2);
    let mut solution = regress(
        priors,
        rows.iter()
            .map(|row| (row.terms, row.sample.seconds, relative(row))),
    );
    let mut noise = None;
    for round in 0..8 {
        noise = noise_of(rows, &solution.values);
        let weight = |row: &Row| {
            let variance = row.variance(&solution.values, noise.unwrap_or((0.1, 0.1)));
            let deviations = row.residual(&solution.values).abs() / variance.sqrt();
            let is_robust = noise.is_some() && row.sample.host.is_some();
            match round {
                _ if !is_robust => variance.recip(),
                0..4 => (1.345 / deviations).min(1.0) / variance,
                _ => (1.0 - (deviations / OUTLIER).powi(2)).max(0.0).powi(2) / variance,
            }
        };
        solution = regress(
            priors,
            rows.iter()
                .map(|row| (row.terms, row.sample.seconds, weight(row))),
        );
    }
    (solution, noise)
}

/// The sigmas on start-up and processing that explain the residuals best. Processing takes it all unless they insist.
fn noise_of(rows: &[Row], values: &Terms) -> Option<(f64, f64)> {
    /// More samples than this add nothing to an estimate of two numbers.
    const ENOUGH: usize = 2000;
    let tasks: Vec<_> = rows
        .iter()
        .filter(|row| row.sample.host.is_some())
        .step_by(rows.len() / ENOUGH + 1)
        .collect();
    let mixes = [0.0, 0.25, 0.5, 1.0, 2.0, 4.0]
        .into_iter()
        .filter(|_| tasks.len() >= 4)
        .filter_map(|on_startup| {
            let scaled = |row: &&Row| {
                (
                    row.residual(values),
                    row.variance(values, (on_startup, 1.0)).sqrt(),
                )
            };
            let scaled: Vec<_> = tasks.iter().map(scaled).collect();
            // The median absolute residual of a normal sample is 0.6745 of its deviation.
            let rough = (median(scaled.iter().map(|(residual, unit)| residual.abs() / unit))?
                / 0.6745)
                .max(1e-3);
            let clipped = |(residual, unit): &(f64, f64)| {
                (residual / unit).powi(2).min((3.0 * rough).powi(2))
            };
            let sigma = scaled.iter().map(clipped).mean().sqrt().max(1e-3);
            let misfit: f64 = scaled.iter().map(|(_, unit)| (unit * sigma).ln()).sum();
            Some((
                misfit + if on_startup > 0.0 { 2.0 } else { 0.0 },
                (on_startup * sigma, sigma),
            ))
        });
    mixes
        .min_by(|one, other| one.0.total_cmp(&other.0))
        .map(|(_, noise)| noise)
}

/// A task that is mostly computing would, alone on its node, take about its CPU time. The rest is its crowd's doing.
fn crowding_by_cpu(rows: &[Row], values: &Terms) -> Option<Prior> {
    let counted: Vec<_> = rows
        .iter()
        .filter(|row| row.sample.cpu_seconds > 0.0)
        .collect();
    let mean = |figure: &dyn Fn(&Row) -> f64| counted.iter().map(|row| figure(row)).mean();
    let working = |row: &Row| row.sample.seconds - values[STARTUP];
    let (work, crowded) = (mean(&working), mean(&|row| row.terms[CROWDED_MEGABYTE]));
    // Some CPU time goes to start-up, so the share for the work is the slope across tasks of different sizes.
    let priors = [
        Prior {
            mean: values[STARTUP] / 3.0,
            deviation: values[STARTUP] / 3.0,
        },
        Prior {
            mean: 0.0,
            deviation: 10.0,
        },
    ];
    let points = counted.iter().map(|row| {
        (
            [1.0, working(row)],
            row.sample.cpu_seconds,
            (0.05 * row.sample.seconds + 1e-3).powi(-2),
        )
    });
    let share = regress(&priors, points).values[1];
    let applies = (0.5..1.0).contains(&share)
        && work > 0.0
        && crowded > 0.5 * mean(&|row| row.terms[MEGABYTE]);
    applies.then(|| Prior {
        mean: (1.0 - share) * work / crowded,
        deviation: 0.1 * work / crowded,
    })
}

fn slow_hosts<'a>(rows: impl Iterator<Item = &'a Row>, fit: &Fit) -> Option<(usize, f64)> {
    const SLOW: f64 = 1.5;
    let (values, sigma) = (&fit.solution.values, fit.noise?.1);
    let mut by_host = BTreeMap::<_, (Vec<f64>, f64)>::new();
    for row in rows {
        let processing = row.parts(values).1;
        let ratio = 1.0 + row.residual(values) / processing;
        if processing > 0.25 * dot(&row.terms, values) && (!row.sample.was_killed || ratio > SLOW) {
            let (ratios, at_least) = by_host.entry(row.sample.host?).or_default();
            ratios.push(ratio);
            *at_least = at_least.max(if row.sample.was_killed { ratio } else { 0.0 });
        }
    }
    let mut by_run = BTreeMap::<_, Vec<f64>>::new();
    for (&(run, _), (ratios, at_least)) in
        by_host.iter().filter(|(_, (ratios, _))| ratios.len() > 1)
    {
        let ratio = median(ratios.iter().copied())?.max(*at_least);
        // One slow attempt is a straggler. A slow node makes all of its attempts slow.
        let is_steady =
            ratios.iter().filter(|&&ratio| ratio > SLOW).count() * 4 >= ratios.len() * 3;
        if is_steady && ratio.ln() > 4.0 * sigma / (ratios.len() as f64).sqrt() {
            by_run.entry(run).or_default().push(ratio);
        }
    }
    let slowest = by_run.into_values().max_by_key(Vec::len)?;
    Some((slowest.len(), median(slowest)?))
}
