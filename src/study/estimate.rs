//! What the runs of one setting come to.

use statrs::statistics::Statistics;

use super::goal::Objective;
use super::run::Run;
use super::statistics::{Interval, quantile};
use crate::case::Case;
use crate::job::Calibration;
use crate::sim::{Breakdown, Part};
use crate::{Error, ErrorKind, Result};

/// The relative standard error of a ratio of two settings that no number of runs removes. The simulator is off by
/// about this against real schedulers.
const MODEL_ERROR: f64 = 0.015;
/// What each doubling outside a calibration adds to the relative standard error.
const ERROR_OF_A_DOUBLING: f64 = 0.03;

/// A setting's figures, as means over its runs. Times are in seconds, and runs in which the job failed are left out.
///
/// It serialises as the columns of `simulate --csv`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// Map tasks.
    pub splits: f64,
    /// From submission to the job's finish. The interval includes a calibration's own uncertainty.
    pub job: Interval,
    /// The 95th percentile of single runs.
    pub job_p95: f64,
    /// From submission to the last map's finish.
    pub maps_done: f64,
    /// Listing and splitting in the client, before submission.
    pub planning: f64,
    /// The ApplicationMaster's included. For Spark, the executors' threads.
    pub container_seconds: f64,
    /// Shares of map attempts that were node-local, rack-local and off-rack.
    pub locality: [f64; 3],
    /// The share of bytes read from the task's own node.
    pub local_bytes: f64,
    /// Where the time went.
    pub breakdown: Breakdown,
    /// What no schedule of the same tasks could beat.
    pub lower_bound: f64,
    /// How many runs were made.
    pub runs: usize,
    /// In how many of them the job failed.
    pub failed_runs: usize,
    /// The most maps that can run at once.
    pub slots: u64,
    pub(crate) map_seconds: f64,
    pub(crate) failed_attempts: f64,
    pub(crate) killed_attempts: f64,
    /// The share of the runs that were in uber mode.
    pub(crate) uber: f64,
    /// Why the engine refused the job in some runs, whose files took it past a limit.
    pub(crate) refusal: Option<Error>,
    /// The first setting of its batch that gives the same splits and the same job.
    pub(crate) same_as: Option<usize>,
    /// Each run's planning and job time together. One that failed counts with the run that makes up for it.
    pub(super) totals: Vec<f64>,
    /// The same for container-seconds.
    pub(super) container_times: Vec<f64>,
    /// How many doublings the setting lies outside what its calibration covered.
    pub(crate) extrapolation: f64,
    pub(super) gradient: Gradient,
}

/// How the logarithm of the time moves with the calibrated costs of a start-up, an open and a megabyte.
pub(super) type Gradient = [f64; 3];

impl Estimate {
    pub(super) fn of(case: &Case, runs: &[Result<Run>]) -> Result<Self> {
        let errors = || runs.iter().filter_map(|run| run.as_ref().err());
        if let Some(error) = errors().find(|error| error.kind() != ErrorKind::Refused) {
            return Err(error.clone());
        }
        let finished: Vec<_> = runs
            .iter()
            .flatten()
            .filter(|run| !run.outcome.failed)
            .collect();
        let Some(slots) = finished.iter().map(|run| run.slots).max() else {
            return Err(errors()
                .next()
                .cloned()
                .unwrap_or_else(|| always_failed(runs.len())));
        };
        let mean = |figure: &dyn Fn(&Run) -> f64| finished.iter().map(|run| figure(run)).mean();
        let times: Vec<_> = finished.iter().map(|run| run.outcome.job.secs()).collect();
        let breakdowns: Vec<_> = finished.iter().map(|run| run.outcome.breakdown).collect();
        let breakdown = Breakdown::across(&breakdowns, |parts| parts.mean());
        let splits = mean(&|run| run.splits as f64);
        let map_seconds = mean(&|run| run.outcome.map_seconds);

        let in_maps =
            1.0 - (breakdown.master + breakdown.after_maps) / times.iter().mean().max(1e-9);
        let amounts = [
            splits,
            mean(&|run| run.chunks as f64),
            mean(&|run| run.decoded) / 1e6,
        ];
        let gradient = amounts.map(|amount| amount / map_seconds.max(1e-9) * in_maps);
        let extrapolation = case.extrapolation(splits);
        Ok(Self {
            splits,
            job: Interval::of_mean(
                &times,
                calibration_error(case.calibration(), gradient)
                    .hypot(ERROR_OF_A_DOUBLING * extrapolation),
            ),
            job_p95: quantile(times.iter().copied(), 0.95).unwrap_or_default(),
            maps_done: mean(&|run| run.outcome.maps_done.secs()),
            planning: mean(&|run| run.planning.secs()),
            container_seconds: mean(&|run| run.outcome.container_seconds),
            locality: [0, 1, 2].map(|level| mean(&|run| run.outcome.locality[level])),
            local_bytes: mean(&|run| run.outcome.local_bytes),
            breakdown,
            lower_bound: mean(&|run| run.outcome.lower_bound.secs()),
            runs: runs.len(),
            failed_runs: runs.len() - finished.len(),
            slots,
            map_seconds,
            failed_attempts: mean(&|run| run.outcome.failed_attempts as f64),
            killed_attempts: mean(&|run| run.outcome.killed_attempts as f64),
            uber: mean(&|run| f64::from(run.is_uber)),
            refusal: errors().next().cloned(),
            same_as: None,
            totals: charged(runs, |run| (run.planning + run.outcome.job).secs()),
            container_times: charged(runs, |run| run.outcome.container_seconds),
            extrapolation,
            gradient,
        })
    }

    /// What the user waits for: planning, and then the job.
    pub fn total(&self) -> f64 {
        self.planning + self.job.mean
    }

    /// How many times over the tasks fill the slots.
    pub(crate) fn waves(&self) -> f64 {
        self.splits / self.slots as f64
    }

    /// This figure over that of `other`, which had the same runs. What a calibration gets wrong in both alike cancels out.
    pub(crate) fn over(&self, other: &Self, case: &Case, objective: Objective) -> Interval {
        let difference: Gradient =
            std::array::from_fn(|cost| self.gradient[cost] - other.gradient[cost]);
        let mut error = 0.0;
        if objective.samples(self) != objective.samples(other) {
            let extrapolating = ERROR_OF_A_DOUBLING * (self.extrapolation - other.extrapolation);
            error = calibration_error(case.calibration(), difference)
                .hypot(extrapolating)
                .hypot(MODEL_ERROR);
        }
        let paired = Interval::of_ratio(objective.samples(self), objective.samples(other), error);
        // The figures that are shown leave failed runs out, and the ratio must follow from them.
        let mean = objective.figure(self) / objective.figure(other);
        Interval {
            mean,
            low: paired.low.min(mean),
            high: paired.high.max(mean),
        }
    }

    /// Whether there were enough runs, and different enough, for the interval to mean anything.
    pub(crate) fn has_interval(&self) -> bool {
        const FEWEST_RUNS: usize = 3;
        self.runs - self.failed_runs >= FEWEST_RUNS && self.job.high - self.job.low >= 0.002
    }

    /// The largest part of the time, planning included.
    pub(crate) fn bottleneck(&self) -> Part {
        let largest = self
            .parts()
            .into_iter()
            .rev()
            .max_by(|(_, one), (_, other)| one.total_cmp(other));
        largest.map_or(Part::Planning, |(part, _)| part)
    }

    /// The seconds of each part of the total time.
    pub(crate) fn parts(&self) -> indexmap::IndexMap<Part, f64> {
        [(Part::Planning, self.planning)]
            .into_iter()
            .chain(self.breakdown.parts())
            .collect()
    }
}

/// The `figure` of each run. A failed run must be made again, and so adds the mean of those that succeeded.
fn charged(runs: &[Result<Run>], figure: impl Fn(&Run) -> f64) -> Vec<f64> {
    let again = runs
        .iter()
        .flatten()
        .filter(|run| !run.outcome.failed)
        .map(&figure)
        .mean();
    let charge = |run: &Result<Run>| match run {
        Ok(run) if run.outcome.failed => figure(run) + again,
        Ok(run) => figure(run),
        Err(_) => 2.0 * again,
    };
    runs.iter().map(charge).collect()
}

fn always_failed(runs: usize) -> Error {
    Error::refused(format!(
        "the job failed in all {runs} runs: a task used up its attempts"
    ))
    .remedy("lower `job.failure_rate`, or allow more attempts")
}

/// The relative standard error that a calibration leaves in a figure with this gradient.
fn calibration_error(calibration: Option<&Calibration>, gradient: Gradient) -> f64 {
    let Some(calibration) = calibration else {
        return 0.0;
    };
    let mut variance = 0.0;
    for (one, row) in gradient.iter().zip(calibration.covariance) {
        for (other, covariance) in gradient.iter().zip(row) {
            variance += one * covariance * other;
        }
    }
    variance.max(0.0).sqrt().hypot(calibration.replay_error)
}
