//! The linear model of a task's time: a sum of terms, each a coefficient times its regressor.

use crate::calibrate::regression::{Observation, dot};
use crate::calibrate::samples::Sample;
use crate::job::Crowding;

/// The term for starting a task alone on its node.
pub const STARTUP: usize = 0;
/// The term for opening a chunk.
pub const OPEN: usize = 1;
/// The term for processing a megabyte alone on a node.
pub const MEGABYTE: usize = 2;
/// The term for what a full node adds to a task's start.
pub const CROWDED_STARTUP: usize = 3;
/// The term for what a full node adds to each megabyte.
pub const CROWDED_MEGABYTE: usize = 4;
/// The term for being the first task on an executor's thread.
pub const WARMUP: usize = 5;
pub const TERMS: usize = 6;

/// One number for each term.
pub type Terms = [f64; TERMS];

/// The relative error of a run's mean task time, where only that mean is known.
const RUN_ERROR: f64 = 0.04;
/// The resolution of the recorded times, in seconds.
const CLOCK_TICK: f64 = 1e-3;

/// The relative standard deviations of the two parts of a task's time.
#[derive(Clone, Copy)]
pub struct Noise {
    pub startup: f64,
    pub processing: f64,
}

/// A sample with its regressors.
#[derive(Clone, Copy)]
pub struct Row {
    pub terms: Terms,
    pub sample: Sample,
}

impl Row {
    /// The row of a task on a node with so many `cores`, which any further attempts share.
    pub fn new(sample: Sample, crowding: &Crowding, cores: f64) -> Self {
        let megabytes = sample.megabytes * (sample.company / cores).max(1.0);
        let mut terms = [0.0; TERMS];
        terms[STARTUP] = 1.0;
        terms[OPEN] = sample.chunks;
        terms[MEGABYTE] = megabytes;
        terms[CROWDED_STARTUP] = crowding.degree(sample.at_start);
        terms[CROWDED_MEGABYTE] = megabytes * crowding.degree(sample.company);
        terms[WARMUP] = f64::from(sample.is_cold);
        Self { terms, sample }
    }

    /// Whether the sample is one task, rather than the mean of a run.
    pub fn is_single_task(&self) -> bool {
        self.sample.host.is_some()
    }

    pub fn predicted(&self, coefficients: &Terms) -> f64 {
        dot(&self.terms, coefficients)
    }

    pub fn predicted_processing(&self, coefficients: &Terms) -> f64 {
        self.sum_of(&[MEGABYTE, CROWDED_MEGABYTE], coefficients)
    }

    fn sum_of(&self, terms: &[usize], coefficients: &Terms) -> f64 {
        let seconds = terms
            .iter()
            .map(|&term| self.terms[term] * coefficients[term]);
        seconds.sum::<f64>().max(0.0)
    }

    pub fn residual(&self, coefficients: &Terms) -> f64 {
        self.sample.seconds - self.predicted(coefficients)
    }

    pub fn variance(&self, coefficients: &Terms, noise: Noise) -> f64 {
        let variance = if self.is_single_task() {
            let startup = self.sum_of(&[STARTUP, CROWDED_STARTUP, WARMUP], coefficients);
            let processing = self.predicted_processing(coefficients);
            (noise.startup * startup).powi(2) + (noise.processing * processing).powi(2)
        } else {
            (RUN_ERROR * self.sample.seconds).powi(2)
        };
        variance + CLOCK_TICK.powi(2)
    }

    /// The weight of a measurement whose error is this share of the task's time.
    pub fn weight_for_error(&self, share: f64) -> f64 {
        (share * self.sample.seconds + CLOCK_TICK).powi(-2)
    }

    pub fn observation(&self, weight: f64) -> Observation<TERMS> {
        Observation {
            regressors: self.terms,
            value: self.sample.seconds,
            weight,
        }
    }
}
