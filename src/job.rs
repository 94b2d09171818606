//! What a job's work costs. Hadoop fixes none of these: they are assumed, or calibrated from past runs.

use crate::conf::Engine;
use crate::units::{Rate, Span};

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

    /// Round figures for a light job on text. Tez's session and Spark's application are taken to be running.
    pub fn typical(engine: Engine) -> Self {
        let (am_startup, startup, open) = match engine {
            Engine::MapReduce => (4000, 2000, 20),
            Engine::Tez => (0, 2000, 10),
            Engine::Spark => (0, 10, 10),
        };
        Self {
            am_startup: Span::from_millis(am_startup),
            startup: Span::from_millis(startup),
            reduce_startup: Span::from_millis(startup),
            warmup: Span::ZERO,
            exit: Span::ZERO,
            open: Span::from_millis(open),
            rate: Rate(50e6),
            noise: 0.1,
            startup_noise: 0.0,
            failure_rate: 0.0,
            output: 0.0,
            reduce_rate: Rate(50e6),
            fetch: Span::from_millis(2),
            crowding: Crowding::NONE,
        }
    }
}
