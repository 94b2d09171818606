//! An axis fitted to its data: its range, its ticks, and where along it a value falls.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use super::ticks::Tick;
use super::{Axis, Unit};

/// Values beyond this, NaN and the infinities are left out of a chart.
const LARGEST: f64 = 1e19;
/// Values and differences below this count as zero.
pub(super) const SMALLEST: f64 = 1e-9;
/// The share of an axis that is left blank beyond the data.
const PADDING: f64 = 0.04;

/// Whether a value is a number that arithmetic on axes can handle.
pub(super) fn is_drawable(value: f64) -> bool {
    value.abs() < LARGEST
}

/// From the least to the greatest of `values`, if there are any.
pub(super) fn extent(values: &[f64]) -> Option<Range<f64>> {
    let least = values.iter().copied().reduce(f64::min)?;
    let greatest = values.iter().copied().reduce(f64::max)?;
    Some(least..greatest)
}

/// The values that the name at `index` takes up on a scale of names.
pub(super) fn band(index: usize) -> Range<f64> {
    index as f64 - 0.5..index as f64 + 0.5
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

    /// Whether `value` has a place on this axis. NaN has none, nor has zero on a log axis.
    pub(super) fn holds(&self, value: f64) -> bool {
        let is_log = self.log && self.names.is_empty();
        is_drawable(value) && (!is_log || value >= SMALLEST)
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

#[derive(Clone)]
pub(super) struct Scale {
    pub title: String,
    /// The value at the left or the bottom.
    pub start: f64,
    /// The value at the right or the top.
    pub end: f64,
    log: bool,
    pub ticks: Vec<Tick>,
}

impl Scale {
    pub fn linear(title: &str, range: Range<f64>, ticks: Vec<Tick>) -> Self {
        Self {
            title: title.to_owned(),
            start: range.start,
            end: range.end,
            log: false,
            ticks,
        }
    }

    /// A scale on which the value `i` stands for the name at index `i`.
    pub fn of_names<'a>(title: &str, names: impl IntoIterator<Item = &'a String>) -> Self {
        let tick = |(index, name): (usize, &String)| Tick {
            value: index as f64,
            label: name.clone(),
        };
        let ticks: Vec<_> = names.into_iter().enumerate().map(tick).collect();
        Self::linear(title, band(0).start..band(ticks.len()).start, ticks)
    }

    /// A scale that spans `values`, with about `most_ticks` ticks or fewer.
    pub fn fitted(
        axis: &Axis,
        values: impl IntoIterator<Item = f64>,
        fit: Fit,
        most_ticks: usize,
    ) -> Self {
        if !axis.names.is_empty() {
            return Self::of_names(&axis.label, &axis.names);
        }
        let values: Vec<f64> = values
            .into_iter()
            .filter(|&value| axis.holds(value))
            .collect();
        let data = extent(&values).unwrap_or(1.0..1.0);
        let range = if axis.log {
            log_range(data)
        } else {
            linear_range(data, fit, axis.unit)
        };
        let are_counts =
            axis.unit == Unit::Number && values.iter().all(|value| value.fract() == 0.0);
        let ticks = ticks(axis, &range, most_ticks, are_counts);
        Self {
            log: axis.log,
            ..Self::linear(&axis.label, range, ticks)
        }
    }

    /// The same scale running the other way, as for rows that are read from the top.
    pub fn reversed(self) -> Self {
        Self {
            start: self.end,
            end: self.start,
            ..self
        }
    }

    /// How far along the axis `value` lies, from 0 to 1. Anything beyond an end is put at that end.
    pub fn share(&self, value: f64) -> f64 {
        let warp = |value: f64| if self.log { value.ln() } else { value };
        let share = (warp(value) - warp(self.start)) / (warp(self.end) - warp(self.start));
        if share.is_nan() {
            0.0
        } else {
            share.clamp(0.0, 1.0)
        }
    }

    pub fn spans(&self, value: f64) -> bool {
        (self.start..=self.end).contains(&value)
    }

    /// The labels that are not blank.
    pub fn labels(&self) -> impl Iterator<Item = &String> {
        let labels = self.ticks.iter().map(|tick| &tick.label);
        labels.filter(|label| !label.is_empty())
    }

    /// Blanks each label that is within `least_share` of the axis's length from the last one kept.
    pub fn thin_labels(&mut self, least_share: f64) {
        let mut last_kept = f64::INFINITY;
        for index in 0..self.ticks.len() {
            let share = self.share(self.ticks[index].value);
            if (share - last_kept).abs() >= least_share {
                last_kept = share;
            } else {
                self.ticks[index].label.clear();
            }
        }
    }
}

/// Plotters' own ranges know only decimal ticks, which are not round in bytes or in minutes.
impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (f64::from(to - from) * self.share(*value)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() {
            return Vec::new();
        }
        self.ticks.iter().map(|tick| tick.value).collect()
    }

    fn range(&self) -> Range<f64> {
        self.start..self.end
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|tick| tick.value == *value);
        tick.map(|tick| tick.label.clone()).unwrap_or_default()
    }
}

fn ticks(axis: &Axis, range: &Range<f64>, most: usize, are_counts: bool) -> Vec<Tick> {
    if axis.log {
        let ticks = axis.unit.log_ticks(range.start, range.end, most + 3);
        // A short log axis passes too few round values, and is nearly linear anyway.
        if ticks.len() >= 3 || range.end >= 8.0 * range.start {
            return ticks;
        }
    }
    let step = (range.end - range.start) / most as f64;
    let least_step = if are_counts { step.max(1.0) } else { step };
    axis.unit.even_ticks(range.start, range.end, least_step)
}

fn log_range(data: Range<f64>) -> Range<f64> {
    let factor = (data.end / data.start)
        .powf(PADDING)
        .max(1.0 + 2.0 * PADDING);
    data.start / factor..data.end * factor
}

fn linear_range(data: Range<f64>, fit: Fit, unit: Unit) -> Range<f64> {
    let start = if fit == Fit::Snug {
        data.start
    } else {
        data.start.min(0.0)
    };
    // The floor keeps neighbouring ticks from reading alike.
    let padding = PADDING * (data.end - start).max(data.end.abs());
    if padding < SMALLEST {
        return 0.0..1.0;
    }
    let roomy_end = data.end + 2.0 * padding;
    match fit {
        Fit::Snug => start - padding..data.end + padding,
        Fit::Exact => start..data.end.max(0.0),
        // Rounding can put a share just over 100%.
        Fit::FromZero if unit == Unit::Share && data.end <= 1.001 => start..roomy_end.min(1.0),
        Fit::FromZero => start..roomy_end,
    }
}
