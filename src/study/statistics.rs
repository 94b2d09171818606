//! Means, their confidence intervals, and robust summaries.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::{Data, OrderStatistics, Statistics};

/// A figure with its 95% confidence interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Interval {
    /// The figure.
    pub mean: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

/// Standard errors in half of a 95% interval.
pub(crate) const Z: f64 = 1.96;

impl Interval {
    /// The mean of `samples`, with a further standard error of `relative` times that mean.
    pub(super) fn of_mean(samples: &[f64], relative: f64) -> Self {
        let mean = samples.mean();
        let half = half_width(samples).hypot(Z * relative * mean);
        Self {
            mean,
            low: (mean - half).max(0.0),
            high: mean + half,
        }
    }

    /// The ratio of `these` to `those`, paired run by run, with a further relative standard error.
    pub(super) fn of_ratio(these: &[f64], those: &[f64], relative: f64) -> Self {
        let logs = log_ratios(these, those);
        let mean = these.mean() / those.mean();
        let half = half_width(&logs).hypot(Z * relative);
        Self {
            mean,
            low: mean * (-half).exp(),
            high: mean * half.exp(),
        }
    }
}

/// The logarithm of each pair's ratio.
pub(super) fn log_ratios(these: &[f64], those: &[f64]) -> Vec<f64> {
    these
        .iter()
        .zip(those)
        .map(|(this, that)| (this / that).ln())
        .collect()
}

/// Half of Student's 95% interval for the mean; zero for a single sample.
fn half_width(samples: &[f64]) -> f64 {
    let count = samples.len() as f64;
    StudentsT::new(0.0, 1.0, count - 1.0).map_or(0.0, |t| {
        t.inverse_cdf(0.975) * samples.std_dev() / count.sqrt()
    })
}

pub(crate) fn quantile(samples: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let samples: Vec<_> = samples.into_iter().collect();
    (!samples.is_empty()).then(|| Data::new(samples).quantile(share))
}

pub(crate) fn median(samples: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(samples, 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_follows_students_t() {
        let interval = Interval::of_mean(&[9.0, 10.0, 11.0], 0.0);
        assert!((interval.high - 10.0 - 4.303 / 3f64.sqrt()).abs() < 1e-3);
        assert_eq!(
            Interval::of_mean(&[7.0], 0.0),
            Interval {
                mean: 7.0,
                low: 7.0,
                high: 7.0
            }
        );
    }

    #[test]
    fn pairing_removes_the_noise_that_runs_share() {
        let ratio = Interval::of_ratio(&[11.0, 22.0, 55.0], &[10.0, 20.0, 50.0], 0.0);
        assert!((ratio.low - 1.1).abs() < 1e-9 && (ratio.high - 1.1).abs() < 1e-9);
    }
}
