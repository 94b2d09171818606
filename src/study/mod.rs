//! Many runs into an answer. A study varies a [`Case`](crate::case::Case), and neither parses nor reads anything.

mod batch;
mod compare;
mod count;
mod diagnose;
mod estimate;
mod figures;
mod plan;
#[cfg(test)]
mod property_tests;
mod run;
mod runner;
mod search;
mod sensitivity;
#[cfg(test)]
mod sharing_tests;
mod splitting;
pub(crate) mod statistics;
mod sweep;
mod tune;

pub(crate) use compare::{
    Compaction, Comparison, Entry, compare, compare_engines, compare_strategies,
};
pub(crate) use count::{Nearest, nearest_to};
pub(crate) use diagnose::diagnose;
pub use estimate::Estimate;
pub(crate) use figures::{Figures, Rounded, Seconds, Share};
pub(crate) use plan::{Plan, Sizing, plan};
pub(crate) use runner::{Runner, Runs};
pub(crate) use search::Candidate;
pub use search::{Goal, Objective};
pub(crate) use sensitivity::Sensitivity;
pub use splitting::{Splitting, records};
pub use statistics::Interval;
pub(crate) use sweep::{Dimension, Grid, Level, Measure, Point, sweep, useful_sizes};
pub use sweep::{Setting, Sweep};
pub(crate) use tune::{Tuning, tune};
