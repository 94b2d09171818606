//! Iteratively reweighted least squares, which keeps a few stragglers from moving the fit.

use statrs::statistics::Statistics;

use super::row::{Noise, Row, TERMS, Terms};
use crate::calibrate::regression::{Prior, Solution, regress};
use crate::study::statistics::median;

/// The rounds with Huber's weights, which find the bulk of the samples.
const HUBER_ROUNDS: usize = 4;
/// The rounds with Tukey's biweight, which drops the outliers.
const TUKEY_ROUNDS: usize = 4;
/// Huber's usual constant: residuals beyond so many deviations count for less.
const HUBER_LIMIT: f64 = 1.345;
/// Tukey's usual constant: residuals beyond so many deviations count for nothing.
const TUKEY_LIMIT: f64 = 4.685;

/// The relative noise that is assumed until the samples show theirs.
const ASSUMED_SIGMA: f64 = 0.1;
const MIN_SIGMA: f64 = 1e-3;
/// Fewer tasks than this say too little of their noise.
const MIN_TASKS: usize = 4;
/// More tasks than this add nothing to an estimate of their noise.
const MAX_TASKS: usize = 2000;
/// The ratios of start-up's noise to processing's that are tried.
const STARTUP_RATIOS: [f64; 6] = [0.0, 0.25, 0.5, 1.0, 2.0, 4.0];
/// The log-likelihood that noise on start-up must gain to be believed.
const STARTUP_PENALTY: f64 = 2.0;
/// The median absolute residual of a normal sample, in deviations.
const MEDIAN_RESIDUAL: f64 = 0.6745;
/// Residuals are clipped at so many deviations when the noise is estimated.
const CLIP: f64 = 3.0;

/// Fits the coefficients, and the noise if enough single tasks were seen.
pub fn regress_robustly(rows: &[Row], priors: &[Prior; TERMS]) -> (Solution<TERMS>, Option<Noise>) {
    let first_guess = |row: &Row| row.observation(row.weight_for_error(ASSUMED_SIGMA));
    let mut solution = regress(priors, rows.iter().map(first_guess));
    let mut noise = None;
    for round in 0..HUBER_ROUNDS + TUKEY_ROUNDS {
        noise = estimate_noise(rows, &solution.values);
        let reweighted = |row: &Row| row.observation(weight(row, &solution.values, noise, round));
        solution = regress(priors, rows.iter().map(reweighted));
    }
    (solution, noise)
}

fn weight(row: &Row, coefficients: &Terms, noise: Option<Noise>, round: usize) -> f64 {
    let assumed = Noise {
        startup: ASSUMED_SIGMA,
        processing: ASSUMED_SIGMA,
    };
    let variance = row.variance(coefficients, noise.unwrap_or(assumed));
    let deviations = row.residual(coefficients).abs() / variance.sqrt();
    let trust = if noise.is_none() || !row.is_single_task() {
        1.0
    } else if round < HUBER_ROUNDS {
        (HUBER_LIMIT / deviations).min(1.0)
    } else {
        (1.0 - (deviations / TUKEY_LIMIT).powi(2)).max(0.0).powi(2)
    };
    trust / variance
}

/// The noise that explains the residuals of single tasks best.
fn estimate_noise(rows: &[Row], coefficients: &Terms) -> Option<Noise> {
    let tasks: Vec<&Row> = rows
        .iter()
        .filter(|row| row.is_single_task())
        .step_by(rows.len() / MAX_TASKS + 1)
        .collect();
    if tasks.len() < MIN_TASKS {
        return None;
    }
    let best = STARTUP_RATIOS
        .into_iter()
        .filter_map(|ratio| Candidate::with_ratio(ratio, &tasks, coefficients))
        .min_by(|one, other| one.misfit.total_cmp(&other.misfit))?;
    Some(best.noise)
}

/// One way to share the noise between start-up and processing.
struct Candidate {
    noise: Noise,
    /// The negative log-likelihood, up to a constant.
    misfit: f64,
}

impl Candidate {
    /// The likeliest noise whose sigma on start-up is `ratio` times that on processing.
    fn with_ratio(ratio: f64, tasks: &[&Row], coefficients: &Terms) -> Option<Self> {
        let shape = Noise {
            startup: ratio,
            processing: 1.0,
        };
        let scales: Vec<f64> = tasks
            .iter()
            .map(|row| row.variance(coefficients, shape).sqrt())
            .collect();
        let residuals: Vec<f64> = tasks
            .iter()
            .zip(&scales)
            .map(|(row, scale)| row.residual(coefficients).abs() / scale)
            .collect();
        let rough_sigma = (median(residuals.iter().copied())? / MEDIAN_RESIDUAL).max(MIN_SIGMA);
        let squares = residuals
            .iter()
            .map(|residual| residual.min(CLIP * rough_sigma).powi(2));
        let sigma = squares.mean().sqrt().max(MIN_SIGMA);
        let mut misfit: f64 = scales.iter().map(|scale| (scale * sigma).ln()).sum();
        if ratio > 0.0 {
            misfit += STARTUP_PENALTY;
        }
        let noise = Noise {
            startup: ratio * sigma,
            processing: sigma,
        };
        Some(Self { noise, misfit })
    }
}
