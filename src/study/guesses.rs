//! How far the figures may be off for a job whose costs are only guessed.

use serde::Serialize;

use super::estimate::Estimate;
use super::figures::seconds;
use super::runner::Runner;
use crate::case::{Case, Known};
use crate::job::Costs;

/// Each guessed cost is tried so many times lower and higher.
pub(crate) const GUESS_FACTOR: f64 = 3.0;
/// Each guess gets so many runs, within this much work. Beside a factor of three, their noise is nothing.
const MOST_RUNS: usize = 4;
const BUDGET: usize = 50_000;

/// The least and the most of a figure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Range {
    /// The least.
    #[serde(serialize_with = "seconds")]
    pub low: f64,
    /// The most.
    #[serde(serialize_with = "seconds")]
    pub high: f64,
}

impl Range {
    fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let empty = Self {
            low: f64::INFINITY,
            high: f64::NEG_INFINITY,
        };
        values.into_iter().fold(empty, |range, value| Self {
            low: range.low.min(value),
            high: range.high.max(value),
        })
    }
}

/// The figures over all the guesses. Costs that were given or calibrated stay as they are.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Guessed {
    /// The scenario keys of the costs that are guessed.
    pub costs: Vec<&'static str>,
    /// Planning and job time together.
    pub total_s: Range,
    /// That time over today's, if there is a change to compare.
    pub time_ratio: Option<Range>,
}

/// One way to be wrong: what is paid for each task and file is so many times its guess, and processing too.
#[derive(Clone, Copy)]
struct Guess {
    fixed: f64,
    processing: f64,
}

const LOW: f64 = 1.0 / GUESS_FACTOR;
/// Costs that are all low or all high set the range of times.
const ALL_ONE_WAY: [Guess; 2] = [
    Guess {
        fixed: LOW,
        processing: LOW,
    },
    Guess {
        fixed: GUESS_FACTOR,
        processing: GUESS_FACTOR,
    },
];
/// Costs that lean one way are what can make another setting better.
const LEANING: [Guess; 2] = [
    Guess {
        fixed: LOW,
        processing: GUESS_FACTOR,
    },
    Guess {
        fixed: GUESS_FACTOR,
        processing: LOW,
    },
];

impl Guess {
    fn applied_to(self, case: &Case) -> Case {
        let Known {
            startup,
            open,
            rate,
            output,
            ..
        } = case.known();
        let guesses_output = case.has_reduces() && !output;
        case.with_costs(|costs| {
            let scaled = costs.scaled(self.fixed, self.processing);
            let starting = if startup { costs } else { scaled };
            Costs {
                am_startup: starting.am_startup,
                startup: starting.startup,
                reduce_startup: starting.reduce_startup,
                open: if open { costs.open } else { scaled.open },
                rate: if rate { costs.rate } else { scaled.rate },
                // From no map output to as much as the input.
                output: if guesses_output && self.processing > 1.0 {
                    1.0
                } else {
                    costs.output
                },
                ..costs
            }
        })
    }
}

/// The scenario keys of the costs that `case` only guesses.
pub(crate) fn guessed_costs(case: &Case) -> Vec<&'static str> {
    let known = case.known();
    let costs = [
        ("startup", known.startup),
        ("open", known.open),
        ("rate", known.rate),
        ("output", known.output || !case.has_reduces()),
    ];
    costs
        .into_iter()
        .filter(|(_, is_known)| !is_known)
        .map(|(key, _)| key)
        .collect()
}

/// For `case`, whose figures are `estimate`, and against `today` if that is given. `None` if nothing is guessed.
pub(crate) fn over_guesses(
    runner: &Runner,
    case: &Case,
    estimate: &Estimate,
    today: Option<(&Case, &Estimate)>,
) -> Option<Guessed> {
    let costs = guessed_costs(case);
    if costs.is_empty() {
        return None;
    }
    let tasks = today
        .map_or(0.0, |(_, current)| current.splits)
        .max(estimate.splits);
    let runs = (BUDGET / (tasks as usize).max(1)).clamp(1, MOST_RUNS);
    let guesses: Vec<_> = ALL_ONE_WAY
        .iter()
        .chain(LEANING.iter().filter(|_| today.is_some()))
        .collect();
    let totals = |case: &Case| -> Vec<Option<f64>> {
        let cases: Vec<_> = guesses.iter().map(|guess| guess.applied_to(case)).collect();
        let all_runs = cases.iter().zip(runner.as_today(&cases, 0, runs));
        all_runs
            .map(|(case, runs)| {
                Estimate::of(case, &runs)
                    .ok()
                    .map(|estimate| estimate.total())
            })
            .collect()
    };

    let ours = totals(case);
    let time_ratio = today.map(|(today, current)| {
        let ratios = ours
            .iter()
            .zip(totals(today))
            .filter_map(|(&ours, theirs)| Some(ours? / theirs?));
        Range::of(ratios.chain([estimate.total() / current.total()]))
    });
    Some(Guessed {
        costs,
        total_s: Range::of(ours.iter().flatten().copied().chain([estimate.total()])),
        time_ratio,
    })
}

/// The total time of a job with reduces if its maps put out as much as they read, where nobody said how much they do.
pub(crate) fn with_full_output(runner: &Runner, case: &Case) -> Option<f64> {
    if !case.has_reduces() || case.known().output {
        return None;
    }
    let full = case.with_costs(|costs| Costs {
        output: 1.0,
        ..costs
    });
    runner
        .estimate(&full, super::Runs::within(BUDGET))
        .ok()
        .map(|estimate| estimate.total())
}
