//! Many runs into an answer. A study varies a [`Case`](crate::case::Case), and neither parses nor reads anything.

mod batch;
mod compaction;
mod compare;
mod count;
mod diagnose;
mod estimate;
mod figures;
mod goal;
mod guesses;
mod night;
mod plan;
#[cfg(test)]
mod property_tests;
mod proposals;
mod race;
mod run;
mod runner;
#[cfg(test)]
mod sharing_tests;
mod sizes;
mod splitting;
pub(crate) mod statistics;
mod sweep;
mod tune;
mod verdict;

pub use compaction::{Compacted, Compaction};
pub(crate) use compare::{Compared, compare, compare_engines, compare_strategies};
pub use compare::{Comparison, Entry};
pub(crate) use count::{Nearest, nearest_to};
pub(crate) use diagnose::{diagnose, without_rivals};
pub use estimate::Estimate;
pub(crate) use figures::{Rounded, Seconds, Share};
pub use goal::{Goal, Objective};
pub(crate) use guesses::{GUESS_FACTOR, guessed_costs, over_guesses, with_full_output};
pub use guesses::{Guessed, Range};
pub use night::Night;
pub(crate) use plan::plan;
pub use plan::{Floor, Plan, Queue, Sizing};
pub(crate) use proposals::Step;
pub(crate) use runner::{Runner, Runs};
pub use splitting::{Splitting, records};
pub use statistics::Interval;
pub(crate) use sweep::{Dimension, Grid, Level, Measure, Point, sweep, useful_sizes};
pub use sweep::{Setting, Sweep};
pub use tune::Advice;
pub(crate) use tune::{Tried, tune};
pub(crate) use verdict::{LEAST_SAVING, LEAST_SECONDS};
pub use verdict::{NightResult, Objection, Verdict};
