//! Weighted linear regression with a normal prior on each coefficient.
//!
//! The prior is what lets costs that the data cannot tell apart stay near typical values, and show as uncertain.

use nalgebra::{SMatrix, SVector};

/// The normal distribution that a coefficient is assumed to follow before any data is seen.
#[derive(Clone, Copy, Debug)]
pub(super) struct Prior {
    pub mean: f64,
    pub deviation: f64,
}

impl Prior {
    pub const fn new(mean: f64, deviation: f64) -> Self {
        Self { mean, deviation }
    }

    /// A coefficient that is not fitted.
    pub const fn fixed(mean: f64) -> Self {
        Self::new(mean, 0.0)
    }

    pub fn is_fixed(self) -> bool {
        self.deviation == 0.0
    }
}

/// One measured value, with the regressors that should explain it.
pub(super) struct Observation<const N: usize> {
    pub regressors: [f64; N],
    pub value: f64,
    /// The inverse of the value's variance.
    pub weight: f64,
}

/// The fitted coefficients and their covariance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Solution<const N: usize> {
    pub values: [f64; N],
    pub covariance: [[f64; N]; N],
}

pub(super) fn dot<const N: usize>(one: &[f64; N], other: &[f64; N]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

impl<const N: usize> Solution<N> {
    pub fn deviation(&self, index: usize) -> f64 {
        self.covariance[index][index].max(0.0).sqrt()
    }

    /// Makes one coefficient so many `times` another.
    pub fn tie(&mut self, follower: usize, leader: usize, times: f64) {
        self.values[follower] = times * self.values[leader];
        self.covariance[follower] = self.covariance[leader].map(|cell| times * cell);
        for row in &mut self.covariance {
            row[follower] = times * row[leader];
        }
    }

    /// The covariance of two weighted sums of the coefficients.
    pub fn between(&self, one: &[f64; N], other: &[f64; N]) -> f64 {
        dot(one, &self.covariance.map(|row| dot(&row, other)))
    }
}

/// The posterior distribution of the coefficients, given the observations.
pub(super) fn regress<const N: usize>(
    priors: &[Prior; N],
    observations: impl IntoIterator<Item = Observation<N>>,
) -> Solution<N> {
    let means = SVector::from(priors.map(|prior| prior.mean));
    let scale = SVector::from(priors.map(|prior| prior.deviation));
    // In units of each prior's deviation the precision is the identity plus the data, and so invertible.
    let mut precision = SMatrix::<f64, N, N>::identity();
    let mut evidence = SVector::<f64, N>::zeros();
    for observation in observations {
        let regressors = SVector::from(observation.regressors);
        let scaled = regressors.component_mul(&scale);
        let weighted = scaled * observation.weight;
        precision += weighted * scaled.transpose();
        evidence += weighted * (observation.value - regressors.dot(&means));
    }
    // Only overflow or rounding can make it singular, and then no coefficient is known.
    let inverse = precision.try_inverse().unwrap_or(SMatrix::repeat(f64::NAN));
    Solution {
        values: (means + (inverse * evidence).component_mul(&scale)).into(),
        covariance: inverse.component_mul(&(scale * scale.transpose())).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VAGUE: [Prior; 2] = [Prior::new(2.0, 10.0), Prior::new(0.0, 100.0)];

    fn point(size: f64, seconds: f64) -> Observation<2> {
        Observation {
            regressors: [1.0, size],
            value: seconds,
            weight: 1e4,
        }
    }

    #[test]
    fn two_sizes_fix_a_line() {
        let line = regress(&VAGUE, [point(10.0, 8.0), point(30.0, 18.0)]);
        assert!((line.values[0] - 3.0).abs() < 1e-3);
        assert!((line.values[1] - 0.5).abs() < 1e-4);
        assert!(line.deviation(0) < 0.02);
    }

    #[test]
    fn one_size_leaves_the_prior_standing_but_fixes_its_own_time() {
        let line = regress(&VAGUE, [point(10.0, 8.0)]);
        assert!((line.values[0] - 2.0).abs() < 0.01 && line.deviation(0) > 9.9);
        assert!(line.between(&[1.0, 10.0], &[1.0, 10.0]).sqrt() < 0.011);
    }
}
