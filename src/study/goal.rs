//! What advice is after.

use super::estimate::Estimate;

/// What to make small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Objective {
    /// Planning and job time together.
    #[default]
    Time,
    /// Container-seconds.
    Cost,
}

/// What a search is after.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Goal {
    /// What to make small.
    pub objective: Objective,
    /// The most map tasks that a setting may make.
    pub max_tasks: Option<usize>,
}

impl Objective {
    /// The figure of each run. A run that failed stays in its place, and counts with the run that makes up for it.
    pub(super) fn samples(self, estimate: &Estimate) -> &[f64] {
        match self {
            Self::Time => &estimate.totals,
            Self::Cost => &estimate.container_times,
        }
    }

    /// The mean of those.
    pub(super) fn score(self, estimate: &Estimate) -> f64 {
        let samples = self.samples(estimate);
        samples.iter().sum::<f64>() / samples.len() as f64
    }

    /// The figure that is shown, which is of the runs that succeeded.
    pub(crate) fn figure(self, estimate: &Estimate) -> f64 {
        match self {
            Self::Time => estimate.total(),
            Self::Cost => estimate.container_seconds,
        }
    }
}
