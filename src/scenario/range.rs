//! The values of a swept key: a list, or a range.

use super::draft::{SPLIT_SIZE, property_of};
use crate::format::SizeUnit;
use crate::study::{Level, Measure};
use crate::units::{Bytes, Rate, Span, grouped, significant};
use crate::{Error, Result};

/// The most settings in one sweep.
pub(super) const MAX_SETTINGS: usize = 10_000;
/// A range from zero cannot double, so it takes so many equal steps.
const STEPS_FROM_ZERO: f64 = 10.0;

/// Reads the values of one key.
pub(super) struct Range<'a> {
    pub key: &'a str,
    pub measure: Measure,
}

/// How a range gets from one value to the next.
struct Step {
    factor: f64,
    increment: f64,
}

impl<'a> Range<'a> {
    /// `unit` is that of the job's split size.
    pub fn new(key: &'a str, unit: SizeUnit) -> Self {
        let measure = match (property_of(key), key.rsplit('.').next().unwrap_or(key)) {
            (Some(prop), _) if prop.is_size() => Measure::Size,
            (Some(_), _) => Measure::Number,
            (None, SPLIT_SIZE) if unit == SizeUnit::Bytes => Measure::Size,
            (
                None,
                "memory" | "size" | "median" | "min" | "max" | "block_size" | "row_group"
                | "line_length" | "capacity",
            ) => Measure::Size,
            (None, "disk" | "nic" | "uplink" | "stream" | "rate" | "reduce_rate") => Measure::Speed,
            (
                None,
                "am_startup" | "startup" | "reduce_startup" | "warmup" | "exit" | "open" | "fetch"
                | "latency",
            ) => Measure::Time,
            (None, _) => Measure::Number,
        };
        Self { key, measure }
    }

    /// What to call the split size, if this is a range of it.
    pub fn size_name(&self) -> &'static str {
        if self.measure == Measure::Size {
            "split size"
        } else {
            "lines a map"
        }
    }

    /// Takes `a,b,c`, `a..b` (doubling), `a..b*1.5` and `a..b+10`. The end of a range is always included.
    pub fn levels(&self, text: &str) -> Result<Vec<Level>> {
        let mut levels = Vec::new();
        for item in text
            .trim_matches(['[', ']', ' '])
            .split(',')
            .map(|item| item.trim().trim_matches('"'))
        {
            if item.is_empty() {
                return Err(Error::input("a value is missing")
                    .remedy("write a list, 1,2,4, or a range, 16MiB..4GiB"));
            } else if let Some((from, rest)) = item.split_once("..") {
                levels.extend(
                    self.numbers_from(from, rest)?
                        .into_iter()
                        .map(|number| self.level(number)),
                );
            } else if self.measure == Measure::Number {
                let is_release = self.key.ends_with("hadoop") || self.key.ends_with("hive");
                levels.push(Level {
                    plain: item.into(),
                    label: item.into(),
                    number: self.number(item).ok().filter(|_| !is_release),
                });
            } else {
                levels.push(self.level(self.number(item)?));
            }
        }
        levels.dedup();
        Ok(levels)
    }

    pub fn number(&self, text: &str) -> Result<f64> {
        let text = text.trim();
        match self.measure {
            // Where the engine takes a unit, it means what the engine says.
            Measure::Size => match property_of(self.key).and_then(|prop| prop.read(text)) {
                Some(number) => Ok(number as f64),
                None => text.parse().map(|size: Bytes| size.0 as f64),
            },
            Measure::Speed => text.parse().map(|rate: Rate| rate.0),
            Measure::Time => text.parse().map(Span::secs),
            Measure::Number => finite(&text.replace('_', ""))
                .ok_or_else(|| Error::input(format!("`{text}` is not a number"))),
        }
    }

    pub fn level(&self, number: f64) -> Level {
        // Nine decimals hide the error of adding tenths.
        let number = if self.measure == Measure::Size {
            number.round()
        } else {
            (number * 1e9).round() / 1e9
        };
        let label = match self.measure {
            Measure::Size => Bytes(number as u64).to_string(),
            Measure::Speed => Rate(number).to_string(),
            Measure::Time => Span::from_secs(number).to_string(),
            Measure::Number => significant(number),
        };
        let plain = if self.measure == Measure::Size {
            (number as i64).to_string()
        } else {
            number.to_string()
        };
        Level {
            plain,
            label,
            number: Some(number),
        }
    }

    /// The values of `from..rest`, where `rest` is the end and perhaps a step.
    fn numbers_from(&self, from: &str, rest: &str) -> Result<Vec<f64>> {
        let bounded = rest.trim_start_matches('=');
        let (to, step) = bounded.split_at(bounded.find(['*', '+']).unwrap_or(bounded.len()));
        let start = self.number(from)?;
        let end = self.number(to)?;
        let has_whole_ends = self.measure == Measure::Number
            && !from.contains('.')
            && !to.contains('.')
            && end > 1.0;
        let Step { factor, increment } = match step.split_at_checked(1) {
            Some(("*", factor)) => Step {
                factor: finite(factor).unwrap_or(0.0),
                increment: 0.0,
            },
            Some((_, increment)) => Step {
                factor: 1.0,
                increment: self.number(increment)?,
            },
            None if start > 0.0 => Step {
                factor: 2.0,
                increment: 0.0,
            },
            None if has_whole_ends => Step {
                factor: 1.0,
                increment: ((end - start) / STEPS_FROM_ZERO).ceil(),
            },
            None => Step {
                factor: 1.0,
                increment: (end - start) / STEPS_FROM_ZERO,
            },
        };
        if start > end || start < end && start * factor + increment <= start {
            return Err(
                Error::input(format!("the range `{from}..{rest}` never reaches its end"))
                    .remedy("put the lower value first, and use a step such as *2 or +10"),
            );
        }

        let values = std::iter::successors(Some(start), |value| Some(value * factor + increment));
        let before_the_end = values.take_while(|&value| value < end - end.abs() * 1e-9);
        let numbers: Vec<_> = before_the_end.take(MAX_SETTINGS + 1).chain([end]).collect();
        if numbers.len() > MAX_SETTINGS + 1 {
            let steps = if increment > 0.0 {
                (end - start) / increment
            } else {
                (end / start).log(factor)
            };
            return Err(too_many((steps as u64).saturating_add(1)));
        }
        let is_whole = has_whole_ends && increment.fract() == 0.0;
        Ok(numbers
            .into_iter()
            .map(|number| if is_whole { number.round() } else { number })
            .collect())
    }
}

fn finite(text: &str) -> Option<f64> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}

pub(super) fn too_many(count: u64) -> Error {
    Error::refused(format!(
        "the sweep would have {} settings, past the limit of {}",
        grouped(count),
        grouped(MAX_SETTINGS as u64)
    ))
    .remedy("use larger steps or fewer keys")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(key: &str, text: &str) -> Result<String> {
        let levels = Range::new(key, SizeUnit::Bytes).levels(text)?;
        Ok(levels
            .into_iter()
            .map(|level| level.plain)
            .collect::<Vec<_>>()
            .join(" "))
    }

    #[test]
    fn ranges_double_unless_told_otherwise_and_include_their_end() {
        assert_eq!(
            plain("maxsize", "1KiB..5KiB").unwrap(),
            "1024 2048 4096 5120"
        );
        assert_eq!(
            plain("cluster.nodes", "10..30+10, 100").unwrap(),
            "10 20 30 100"
        );
        assert_eq!(plain("cluster.nodes", "2..5*1.5").unwrap(), "2 3 5");
        assert_eq!(
            plain("cluster.busy", "0..0.3+0.1").unwrap(),
            "0 0.1 0.2 0.3"
        );
        assert_eq!(plain("job.format", "text,combine").unwrap(), "text combine");
    }

    #[test]
    fn a_unit_means_what_the_engine_would_take_it_for() {
        assert_eq!(plain("maxsize", "256MB").unwrap(), "256000000");
        assert_eq!(
            plain("spark.sql.files.maxPartitionBytes", "256MB").unwrap(),
            "268435456"
        );
    }

    #[test]
    fn empty_endless_and_huge_ranges_are_refused() {
        for text in ["", "4..2", "1..9+0", "1..9*1", "1..9999999+1"] {
            assert!(plain("cluster.nodes", text).is_err(), "{text}");
        }
    }
}
