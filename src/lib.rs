#![doc = include_str!("../docs/library.md")]
#![cfg_attr(
    not(feature = "cli"),
    allow(
        dead_code,
        unused_imports,
        reason = "only the program calls some items; its build finds what is dead"
    )
)]

mod api;
mod attempt;
mod calibrate;
mod case;
#[cfg(feature = "cli")]
pub mod cli;
mod cluster;
mod conf;
mod dataset;
mod engine;
mod error;
mod finding;
mod format;
mod history;
mod import;
mod job;
mod manifest;
mod opened;
mod ragged;
mod random;
#[cfg(feature = "cli")]
mod report;
mod scenario;
mod sim;
mod split;
mod study;
mod units;
mod uri;

pub use api::{
    Tuning, calibrate, compare, compare_engines, compare_strategies, findings, plan, simulate,
    splits, sweep, tune,
};
pub use calibrate::{Calibrated, Cost, Replay};
pub use cluster::{NodeId, RackId, Topology};
pub use conf::{Properties, Value};
pub use engine::Engine;
pub use error::{Error, ErrorKind, Result};
pub use finding::{Code, Finding, Fix, Severity};
pub use format::{Format, InputFormat};
pub use scenario::{Cluster, File, Request, Scenario, ScenarioBuilder};
pub use sim::{Breakdown, Part};
pub use split::{Chunk, FileId, Input, Record, Splits};
pub use study::{
    Advice, Compacted, Compaction, Comparison, Entry, Estimate, Floor, Goal, Guessed, Interval,
    Night, NightResult, Objection, Objective, Plan, Queue, Range, Setting, Sizing, Splitting,
    Sweep, Verdict, records,
};
pub use units::{Bytes, Rate, Span};

use error::Place;
