//! An axis fitted to its data: its range, its ticks, and where along it a value falls.

use super::ticks::Tick;
use super::{Axis, Unit};

/// Whether a value is a number that arithmetic on axes can handle.
pub(super) fn is_sane(value: f64) -> bool {
    value.abs() < 1e19
}

/// The least and greatest of `values`, if there are any.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    values
        .into_iter()
        .map(|value| (value, value))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl Axis {
    pub(super) fn linear(label: &str, unit: Unit) -> Self {
        Self {
            label: label.to_owned(),
            unit,
            log: false,
            names: Vec::new(),
        }
    }

    fn is_log(&self) -> bool {
        self.log && self.names.is_empty()
    }

    /// Whether `value` has a place on this axis. NaN has none, nor has zero on a log axis.
    pub(super) fn holds(&self, value: f64) -> bool {
        is_sane(value) && (!self.is_log() || value >= 1e-9)
    }
}

/// Where a linear axis starts and ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    /// Just around the data.
    Snug,
    /// From zero to a little beyond the data.
    FromZero,
    /// From zero to the greatest value.
    Exact,
}

pub(super) struct Scale {
    pub low: f64,
    pub high: f64,
    log: bool,
    pub ticks: Vec<Tick>,
}

impl Scale {
    /// A scale that spans `values`, with about `most_ticks` ticks or fewer.
    pub fn new(
        axis: &Axis,
        values: impl IntoIterator<Item = f64>,
        fit: Fit,
        most_ticks: usize,
    ) -> Self {
        if !axis.names.is_empty() {
            let ticks = axis
                .names
                .iter()
                .enumerate()
                .map(|(index, name)| (index as f64, name.clone()))
                .collect();
            return Self {
                low: -0.5,
                high: axis.names.len() as f64 - 0.5,
                log: false,
                ticks,
            };
        }
        let values: Vec<f64> = values
            .into_iter()
            .filter(|&value| axis.holds(value))
            .collect();
        let (least, greatest) = extent(values.iter().copied()).unwrap_or((1.0, 1.0));
        let (low, high) = if axis.log {
            log_range(least, greatest)
        } else {
            linear_range(least, greatest, fit, axis.unit)
        };
        let mut ticks = if axis.log {
            axis.unit.log_ticks(low, high, most_ticks + 3)
        } else {
            Vec::new()
        };
        if !axis.log || (ticks.len() < 3 && high < 8.0 * low) {
            let counts =
                axis.unit == Unit::Number && values.iter().all(|value| value.fract() == 0.0);
            let least_step = ((high - low) / most_ticks as f64).max(if counts { 1.0 } else { 0.0 });
            ticks = axis.unit.even_ticks(low, high, least_step);
        }
        Self {
            low,
            high,
            log: axis.log,
            ticks,
        }
    }

    /// How far along the axis `value` lies, from 0 to 1. Anything beyond an end is put at that end.
    pub fn share(&self, value: f64) -> f64 {
        let warp = |value: f64| if self.log { value.ln() } else { value };
        (warp(value.max(self.low).min(self.high)) - warp(self.low))
            / (warp(self.high) - warp(self.low))
    }

    pub fn spans(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }
}

fn log_range(least: f64, greatest: f64) -> (f64, f64) {
    let padding = (greatest / least).powf(0.04).max(1.08);
    (least / padding, greatest * padding)
}

fn linear_range(least: f64, greatest: f64, fit: Fit, unit: Unit) -> (f64, f64) {
    let start = if fit == Fit::Snug {
        least
    } else {
        least.min(0.0)
    };
    // The floor keeps neighbouring ticks from reading alike.
    let padding = (0.04 * (greatest - start)).max(0.04 * greatest.abs());
    match fit {
        _ if padding < 1e-9 => (0.0, 1.0),
        Fit::Snug => (least - padding, greatest + padding),
        Fit::Exact => (start, greatest.max(0.0)),
        Fit::FromZero if unit == Unit::Share && greatest <= 1.001 => {
            (start, (greatest + 2.0 * padding).min(1.0))
        }
        Fit::FromZero => (start, greatest + 2.0 * padding),
    }
}
