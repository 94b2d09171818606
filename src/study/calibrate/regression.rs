//! Weighted linear regression with a normal prior on each coefficient.
//!
//! The prior is what lets costs that the data cannot tell apart stay near typical values, and show as uncertain.

#[derive(Clone, Copy, Debug)]
pub(super) struct Prior {
    pub mean: f64,
    pub deviation: f64,
}

impl Prior {
    /// A coefficient that is not fitted.
    pub const fn fixed(mean: f64) -> Self {
        Self {
            mean,
            deviation: 0.0,
        }
    }
}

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
        self.covariance
            .iter_mut()
            .for_each(|row| row[follower] = times * row[leader]);
    }

    /// The covariance of two weighted sums of the coefficients.
    pub fn between(&self, one: &[f64; N], other: &[f64; N]) -> f64 {
        dot(one, &self.covariance.map(|row| dot(&row, other)))
    }
}

/// Each row is its regressors, its value, and the inverse of its variance.
pub(super) fn regress<const N: usize>(
    priors: &[Prior; N],
    rows: impl Iterator<Item = ([f64; N], f64, f64)>,
) -> Solution<N> {
    // In units of each prior's deviation the matrix is the identity plus the data, and so always invertible.
    let (means, scale) = (
        priors.map(|prior| prior.mean),
        priors.map(|prior| prior.deviation),
    );
    let identity: [[f64; N]; N] =
        std::array::from_fn(|row| std::array::from_fn(|column| f64::from(u8::from(row == column))));
    let (mut matrix, mut inverse, mut right) = (identity, identity, [0.0; N]);
    for (regressors, value, weight) in rows {
        let scaled: [f64; N] = std::array::from_fn(|index| regressors[index] * scale[index]);
        let residual = value - dot(&regressors, &means);
        for row in 0..N {
            right[row] += weight * scaled[row] * residual;
            matrix[row]
                .iter_mut()
                .zip(scaled)
                .for_each(|(cell, column)| *cell += weight * scaled[row] * column);
        }
    }
    for pivot in 0..N {
        let divisor = matrix[pivot][pivot];
        let (upper, lower) = (
            matrix[pivot].map(|cell| cell / divisor),
            inverse[pivot].map(|cell| cell / divisor),
        );
        for row in 0..N {
            let factor = if row == pivot {
                divisor - 1.0
            } else {
                matrix[row][pivot]
            };
            matrix[row]
                .iter_mut()
                .zip(upper)
                .for_each(|(cell, by)| *cell -= factor * by);
            inverse[row]
                .iter_mut()
                .zip(lower)
                .for_each(|(cell, by)| *cell -= factor * by);
        }
    }
    Solution {
        values: std::array::from_fn(|index| {
            means[index] + scale[index] * dot(&inverse[index], &right)
        }),
        covariance: std::array::from_fn(|row| {
            std::array::from_fn(|column| inverse[row][column] * scale[row] * scale[column])
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VAGUE: [Prior; 2] = [
        Prior {
            mean: 2.0,
            deviation: 10.0,
        },
        Prior {
            mean: 0.0,
            deviation: 100.0,
        },
    ];

    #[test]
    fn two_sizes_fix_a_line() {
        let line = regress(
            &VAGUE,
            [([1.0, 10.0], 8.0, 1e4), ([1.0, 30.0], 18.0, 1e4)].into_iter(),
        );
        assert!(
            (line.values[0] - 3.0).abs() < 1e-3
                && (line.values[1] - 0.5).abs() < 1e-4
                && line.deviation(0) < 0.02
        );
    }

    #[test]
    fn one_size_leaves_the_prior_standing_but_fixes_its_own_time() {
        let line = regress(&VAGUE, [([1.0, 10.0], 8.0, 1e4)].into_iter());
        assert!((line.values[0] - 2.0).abs() < 0.01 && line.deviation(0) > 9.9);
        assert!(line.between(&[1.0, 10.0], &[1.0, 10.0]).sqrt() < 0.011);
    }
}
