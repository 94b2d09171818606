//! Many runs into an answer.

mod calibrate;
mod compare;
mod diagnose;
mod estimate;
mod plan;
#[cfg(test)]
mod property_tests;
mod runs;
mod search;
mod sensitivity;
#[cfg(test)]
mod sharing_tests;
mod splitting;
mod statistics;
mod sweep;
mod tune;
mod world;

pub(crate) use calibrate::{Calibrated, Observed, calibrate, scale_to_observed};
pub(crate) use compare::{
    Compaction, Comparison, Entry, compare, compare_engines, compare_strategies,
};
pub(crate) use diagnose::{Finding, diagnose, diagnose_sweep};
pub use estimate::Estimate;
pub(crate) use plan::{Plan, Sizing, plan};
pub use runs::simulate;
pub(crate) use runs::{first_splits, sample_attempts, simulate_from};
pub(crate) use search::Candidate;
pub use search::{Goal, Objective};
pub(crate) use sensitivity::Sensitivity;
pub use splitting::{Splitting, records, splits};
pub(crate) use splitting::{Wish, want};
pub use statistics::Interval;
pub use sweep::{Setting, Sweep, sweep};
pub use tune::{Tuning, tune};
