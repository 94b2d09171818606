//! Exact Hadoop input splits, simulated YARN scheduling, and what to set.

pub mod cluster;
mod conf;
mod dataset;
mod error;
mod history;
mod import;
mod job;
mod ragged;
mod random;
mod report;
mod scenario;
mod sim;
pub mod split;
mod study;
pub mod units;

pub use conf::{Engine, Format};
pub use error::{Error, ErrorKind, Place, Result};
