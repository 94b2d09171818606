#![doc = include_str!("../docs/library.md")]

pub mod cli;
mod cluster;
mod conf;
mod dataset;
mod error;
mod history;
mod import;
mod job;
mod manifest;
mod opened;
mod ragged;
mod random;
mod report;
mod scenario;
mod sim;
mod split;
mod study;
mod units;
mod uri;

pub use cluster::{NodeId, RackId, Topology};
pub use conf::{Engine, Format};
pub use error::{Error, ErrorKind, Result};
pub use scenario::{Request, Scenario};
pub use sim::Breakdown;
pub use split::{Chunk, FileId, Input, InputFormat, Record, Splits};
pub use study::{Estimate, Goal, Interval, Objective, Setting, Splitting, Sweep, Tuning};
pub use study::{records, simulate, splits, sweep, tune};
pub use units::Bytes;

use error::Place;
