//! What a job's work costs. Hadoop fixes none of these: they are assumed, or calibrated from past runs.

use serde::{Deserialize, Serialize};

use crate::units::{Bytes, Rate, Span};

/// The costs that make an attempt's time. `docs/scenario.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Costs {
    pub am_startup: Span,
    pub startup: Span,
    pub reduce_startup: Span,
    /// What a JVM's first task takes beyond any later one's.
    pub warmup: Span,
    /// From a task's finish until its container is free.
    pub exit: Span,
    pub open: Span,
    pub rate: Rate,
    pub noise: f64,
    pub startup_noise: f64,
    pub failure_rate: f64,
    pub output: f64,
    pub reduce_rate: Rate,
    /// For each map output that a reduce fetches.
    pub fetch: Span,
    pub crowding: Crowding,
}

/// How attempts on one node slow each other before its cores run out: a JVM compiles and collects on spare ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Crowding {
    /// How many attempts on a node bring the full effect.
    pub crowd: u32,
    /// The share by which processing is then longer.
    pub processing: f64,
    /// The share by which start-up is then longer.
    pub startup: f64,
}

impl Crowding {
    pub const NONE: Self = Self {
        crowd: 2,
        processing: 0.0,
        startup: 0.0,
    };

    /// From 0 for an attempt alone on its node to 1 for one in a full crowd.
    pub fn degree(self, attempts: f64) -> f64 {
        ((attempts - 1.0) / f64::from(self.crowd.max(2) - 1)).clamp(0.0, 1.0)
    }
}

impl Costs {
    /// The client's work on each listed file, beyond the calls that fetch it.
    pub const PLAN_FILE: Span = Span::from_micros(100);
    /// The client's work to make, sort and write each chunk of a split.
    pub const PLAN_CHUNK: Span = Span::from_micros(20);

    /// Round figures for a light job on text, with a JVM for each task. Each engine starts from these.
    pub const TYPICAL: Self = Self {
        am_startup: Span::from_millis(4000),
        startup: Span::from_millis(2000),
        reduce_startup: Span::from_millis(2000),
        warmup: Span::ZERO,
        exit: Span::ZERO,
        open: Span::from_millis(20),
        rate: Rate(50e6),
        noise: 0.1,
        startup_noise: 0.0,
        failure_rate: 0.0,
        output: 0.0,
        reduce_rate: Rate(50e6),
        fetch: Span::from_millis(2),
        crowding: Crowding::NONE,
    };

    /// With what is paid for each start and each open so many times longer, and processing too.
    pub fn scaled(self, fixed: f64, processing: f64) -> Self {
        let longer = |span: Span| Span::from_secs(span.secs() * fixed);
        Self {
            am_startup: longer(self.am_startup),
            startup: longer(self.startup),
            reduce_startup: longer(self.reduce_startup),
            open: longer(self.open),
            rate: Rate((self.rate.0 / processing).round().max(1.0)),
            ..self
        }
    }
}

/// How well past runs fixed the costs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Calibration {
    pub runs: usize,
    /// The smallest and the largest mean split that was observed.
    pub split_sizes: [Bytes; 2],
    /// Of a task's start-up, its time for each open and its time for each decoded MB, all in seconds.
    pub covariance: [[f64; 3]; 3],
    /// The root mean square of the relative errors in replaying the runs.
    pub replay_error: f64,
    /// The names of the runs' records.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<String>,
    /// The size of the input and the number of nodes that the runs had.
    pub input: Option<Bytes>,
    pub nodes: Option<usize>,
    /// Whether the scenario's files were inferred from the runs' tasks, and not listed.
    #[serde(default)]
    pub inferred_files: bool,
}
