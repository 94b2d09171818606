//! What the runs of one setting come to.

use statrs::statistics::Statistics;

use super::statistics::{Interval, quantile};
use super::world::Run;
use crate::scenario::Scenario;
use crate::sim::{Breakdown, Outcome};
use crate::units::Span;
use crate::{Error, Result};

/// A setting's figures, as means over its runs. Times are in seconds, and runs in which the job failed are left out.
#[derive(Clone, Debug, PartialEq)]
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
    pub(crate) map_seconds: f64,
    pub(crate) failed_attempts: f64,
    pub(crate) killed_attempts: f64,
    /// The most maps that can run at once.
    pub(crate) slots: u64,
    pub(crate) uber: bool,
    /// The first setting of its batch that gives the same splits and the same job.
    pub(crate) same_as: Option<usize>,
    /// Each run's planning and job time together.
    pub(super) totals: Vec<f64>,
    /// How the logarithm of the time moves with each calibrated cost.
    pub(super) gradient: [f64; 3],
}

/// What a setting's runs share.
pub(super) struct Common {
    pub planning: Span,
    pub slots: u64,
    pub uber: bool,
    pub chunks: usize,
}

impl Estimate {
    pub(super) fn of(scenario: &Scenario, common: &Common, runs: &[Run]) -> Result<Self> {
        let finished: Vec<_> = runs
            .iter()
            .map(|run| &run.outcome)
            .filter(|outcome| !outcome.failed)
            .collect();
        if finished.is_empty() {
            return Err(Error::refused(format!(
                "the job failed in all {} runs: a task used up its attempts",
                runs.len()
            ))
            .remedy("lower `job.failure_rate`, or allow more attempts"));
        }
        let mean = |figure: &dyn Fn(&Outcome) -> f64| {
            finished.iter().map(|outcome| figure(outcome)).mean()
        };
        let times: Vec<_> = finished.iter().map(|outcome| outcome.job.secs()).collect();
        let breakdowns: Vec<_> = finished.iter().map(|outcome| outcome.breakdown).collect();
        let breakdown = Breakdown::across(&breakdowns, |parts| parts.mean());
        let (splits, map_seconds) = (
            runs.iter().map(|run| run.splits as f64).mean(),
            mean(&|run| run.map_seconds),
        );

        let in_maps =
            1.0 - (breakdown.master + breakdown.after_maps) / times.iter().mean().max(1e-9);
        let amounts = [
            splits,
            common.chunks as f64,
            scenario.dataset.uncompressed() / 1e6,
        ];
        let gradient = amounts.map(|amount| amount / map_seconds.max(1e-9) * in_maps);
        Ok(Self {
            splits,
            job: Interval::of_mean(&times, calibration_error(scenario, gradient)),
            job_p95: quantile(times.iter().copied(), 0.95).unwrap_or_default(),
            maps_done: mean(&|run| run.maps_done.secs()),
            planning: common.planning.secs(),
            container_seconds: mean(&|run| run.container_seconds),
            locality: [0, 1, 2].map(|level| mean(&|run| run.locality[level])),
            local_bytes: mean(&|run| run.local_bytes),
            breakdown,
            lower_bound: mean(&|run| run.lower_bound.secs()),
            runs: runs.len(),
            failed_runs: runs.len() - finished.len(),
            map_seconds,
            failed_attempts: mean(&|run| run.failed_attempts as f64),
            killed_attempts: mean(&|run| run.killed_attempts as f64),
            slots: common.slots,
            uber: common.uber,
            same_as: None,
            totals: times
                .iter()
                .map(|time| time + common.planning.secs())
                .collect(),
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

    /// This total time over that of `other`. What a calibration gets wrong in both alike cancels out.
    pub(crate) fn over(&self, other: &Self, scenario: &Scenario) -> Interval {
        let difference = std::array::from_fn(|cost| self.gradient[cost] - other.gradient[cost]);
        let error = if difference == [0.0; 3] {
            0.0
        } else {
            calibration_error(scenario, difference)
        };
        Interval::of_ratio(&self.totals, &other.totals, error)
    }

    /// The largest part of the time, planning included, by its name in [`Breakdown::parts`].
    pub(crate) fn bottleneck(&self) -> (&'static str, f64) {
        self.parts().into_iter().fold(
            ("", f64::MIN),
            |most, part| if part.1 > most.1 { part } else { most },
        )
    }

    pub(crate) fn parts(&self) -> Vec<(&'static str, f64)> {
        [("planning", self.planning)]
            .into_iter()
            .chain(self.breakdown.parts())
            .collect()
    }
}

/// The relative standard error that the scenario's calibration leaves in a figure with this gradient.
fn calibration_error(scenario: &Scenario, gradient: [f64; 3]) -> f64 {
    scenario
        .spec()
        .calibration
        .as_ref()
        .map_or(0.0, |calibration| {
            let term = |index: usize| {
                gradient[index / 3]
                    * calibration.covariance[index / 3][index % 3]
                    * gradient[index % 3]
            };
            (0..9)
                .map(term)
                .sum::<f64>()
                .max(0.0)
                .sqrt()
                .hypot(calibration.replay_error.0)
        })
}
