//! Finds the hosts whose tasks were steadily slower than the fit predicts.

use std::collections::BTreeMap;

use super::row::{Row, Terms};
use crate::study::statistics::median;

/// An attempt is slow if it processes its input this many times slower than predicted.
const SLOW: f64 = 1.5;
/// A host is slow only if this share of its attempts are, since one slow attempt is just a straggler.
const MIN_SLOW_SHARE: f64 = 0.75;
/// A host is slow only if its slowdown is so many standard errors from none.
const SIGNIFICANT: f64 = 4.0;
/// An attempt shows its host's speed only if processing is more than this share of its time.
const MIN_PROCESSING_SHARE: f64 = 0.25;

#[derive(Default)]
struct Host {
    slowdowns: Vec<f64>,
    /// The worst slowdown of a killed attempt, which would have taken longer still.
    lower_bound: f64,
}

impl Host {
    /// The host's slowdown, if that is steady and beyond what noise of this `sigma` explains.
    fn slowdown(&self, sigma: f64) -> Option<f64> {
        if self.slowdowns.len() < 2 {
            return None;
        }
        let attempts = self.slowdowns.len() as f64;
        let slow_attempts = self.slowdowns.iter().filter(|&&it| it > SLOW).count() as f64;
        let slowdown = median(self.slowdowns.iter().copied())?.max(self.lower_bound);
        let is_steady = slow_attempts >= MIN_SLOW_SHARE * attempts;
        let is_significant = slowdown.ln() > SIGNIFICANT * sigma / attempts.sqrt();
        (is_steady && is_significant).then_some(slowdown)
    }
}

/// The number of slow hosts in the run that has most, and their median slowdown.
pub fn slow_hosts<'a>(
    rows: impl Iterator<Item = &'a Row>,
    coefficients: &Terms,
    sigma: f64,
) -> Option<(usize, f64)> {
    let mut hosts = BTreeMap::<_, Host>::new();
    for row in rows {
        let processing = row.predicted_processing(coefficients);
        let slowdown = 1.0 + row.residual(coefficients) / processing;
        let shows_speed = processing > MIN_PROCESSING_SHARE * row.predicted(coefficients);
        if shows_speed && (!row.sample.was_killed || slowdown > SLOW) {
            let host = hosts.entry(row.sample.host?).or_default();
            host.slowdowns.push(slowdown);
            if row.sample.was_killed {
                host.lower_bound = host.lower_bound.max(slowdown);
            }
        }
    }
    let mut by_run = BTreeMap::<_, Vec<f64>>::new();
    for ((run, _), host) in hosts {
        if let Some(slowdown) = host.slowdown(sigma) {
            by_run.entry(run).or_default().push(slowdown);
        }
    }
    let slowdowns = by_run.into_values().max_by_key(Vec::len)?;
    Some((slowdowns.len(), median(slowdowns)?))
}
