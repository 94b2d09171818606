//! Round values in each unit, and how a chart writes values.

use super::Unit;
use crate::units::{Bytes, Span, percent, significant};

const MINUTE: f64 = 60.0;
const HOUR: f64 = 3600.0;
/// The round numbers of seconds in a minute, and of minutes in an hour.
const CLOCK_STEPS: [f64; 6] = [1.0, 2.0, 5.0, 10.0, 20.0, 30.0];

/// A labelled value on an axis.
#[derive(Clone)]
pub(super) struct Tick {
    pub value: f64,
    pub label: String,
}

/// 1, 2, 5, 10, 20 and so on, times ten to each of `powers`.
fn one_two_five(powers: std::ops::Range<i32>) -> impl Iterator<Item = f64> {
    powers.flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)))
}

impl Unit {
    /// A measured value, such as `2 min 05 s`.
    pub(super) fn show(self, value: f64) -> String {
        match self {
            _ if value < 0.0 => format!("-{}", self.show(-value)),
            Self::Bytes => Bytes(value.round() as u64).to_string(),
            Self::Seconds => Span::from_secs(value).to_string(),
            Self::Number => significant(value),
            Self::Share => percent(value),
        }
    }

    /// A value in few characters, such as `2.08 min`.
    pub(super) fn brief(self, value: f64) -> String {
        self.label(value, value / 2.0)
    }

    /// A tick's label. Times are in the largest unit that `step` reaches, so that an axis keeps to one.
    fn label(self, value: f64, step: f64) -> String {
        match self {
            _ if value < 0.0 => format!("-{}", self.label(-value, step.abs())),
            Self::Share => format!("{}%", significant(value * 100.0)),
            _ if value == 0.0 => "0".to_owned(),
            Self::Seconds if step >= HOUR => format!("{} h", significant(value / HOUR)),
            Self::Seconds if step >= MINUTE => format!("{} min", significant(value / MINUTE)),
            Self::Seconds => format!("{} s", significant(value)),
            Self::Bytes | Self::Number => self.show(value),
        }
    }

    fn tick(self, value: f64, step: f64) -> Tick {
        let label = self.label(value, step);
        Tick { value, label }
    }

    /// The values that people find round, in rising order.
    fn round_values(self) -> Vec<f64> {
        match self {
            Self::Bytes => (0..64).map(|power| 2f64.powi(power)).collect(),
            Self::Seconds => one_two_five(-9..0)
                .chain(CLOCK_STEPS)
                .chain(CLOCK_STEPS.map(|minutes| minutes * MINUTE))
                .chain(one_two_five(0..16).map(|hours| hours * HOUR))
                .collect(),
            Self::Number | Self::Share => one_two_five(-9..20).collect(),
        }
    }

    /// Evenly spaced ticks from `low` to `high`, at least `least_step` apart.
    pub(super) fn even_ticks(self, low: f64, high: f64, least_step: f64) -> Vec<Tick> {
        let step = self
            .round_values()
            .into_iter()
            .find(|&step| step >= least_step)
            .unwrap_or(least_step);
        let multiples = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
        multiples
            .map(|multiple| multiple as f64 * step)
            .map(|value| self.tick(value, step))
            .collect()
    }

    /// At most `most` ticks for a log axis.
    pub(super) fn log_ticks(self, low: f64, high: f64, most: usize) -> Vec<Tick> {
        let round = self.round_values();
        let every = |stride: usize| {
            round
                .iter()
                .step_by(stride)
                .filter(|value| (low..=high).contains(value))
        };
        // Decimal ticks thin out to whole powers of ten.
        let keeps_pattern = |stride: &usize| {
            matches!(self, Self::Bytes | Self::Seconds) || *stride == 1 || stride.is_multiple_of(3)
        };
        let stride = (1..round.len())
            .filter(keeps_pattern)
            .find(|&stride| every(stride).count() <= most);
        every(stride.unwrap_or(round.len()))
            .map(|&value| self.tick(value, value))
            .collect()
    }
}
