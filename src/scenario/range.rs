//! The values of a swept key: a list, or a range.

use super::draft::{flattened, property_of};
use super::{SPLIT_SIZE, Scenario};
use crate::conf::Format;
use crate::units::{Bytes, Rate, Span, grouped, significant};
use crate::{Error, Result};

/// The most settings in one sweep.
const MAX_SETTINGS: usize = 10_000;

/// What a key's values measure.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Measure {
    Size,
    Speed,
    Time,
    Number,
}

/// One value of a swept key.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Level {
    /// In plain bytes or numbers, as `--set` takes it.
    pub plain: String,
    /// For people.
    pub label: String,
    pub number: Option<f64>,
}

/// A swept key and its values.
#[derive(Clone, Debug)]
pub(crate) struct Dimension {
    pub key: String,
    pub levels: Vec<Level>,
    measure: Measure,
}

impl Dimension {
    /// Takes `a,b,c`, `a..b` (doubling), `a..b*1.5` and `a..b+10`. The end of a range is always included.
    pub fn parse(key: &str, text: &str, format: Format) -> Result<Self> {
        let measure = match key.rsplit('.').next().unwrap_or(key) {
            _ if property_of(key).is_some_and(|prop| prop.is_size()) => Measure::Size,
            _ if property_of(key).is_some() => Measure::Number,
            SPLIT_SIZE if format == Format::NLine => Measure::Number,
            SPLIT_SIZE | "memory" | "size" | "median" | "min" | "max" | "block_size"
            | "row_group" | "line_length" | "capacity" => Measure::Size,
            "disk" | "nic" | "uplink" | "stream" | "rate" | "reduce_rate" => Measure::Speed,
            "am_startup" | "startup" | "reduce_startup" | "warmup" | "exit" | "open" | "fetch"
            | "latency" => Measure::Time,
            _ => Measure::Number,
        };
        let mut dimension = Self {
            key: key.to_owned(),
            levels: Vec::new(),
            measure,
        };
        for item in text
            .trim_matches(['[', ']', ' '])
            .split(',')
            .map(|item| item.trim().trim_matches('"'))
        {
            match (item.split_once(".."), dimension.number(item)) {
                (Some((from, rest)), _) => dimension.push_range(from, rest)?,
                (None, _) if item.is_empty() => {
                    return Err(Error::input("a value is missing")
                        .remedy("write a list, 1,2,4, or a range, 16MiB..4GiB"));
                }
                (None, Ok(number)) if measure != Measure::Number => dimension.push(number),
                (None, Err(error)) if measure != Measure::Number => return Err(error),
                (None, number) => {
                    let is_release = key.ends_with("hadoop") || key.ends_with("hive");
                    dimension.levels.push(Level {
                        plain: item.into(),
                        label: item.into(),
                        number: number.ok().filter(|_| !is_release),
                    });
                }
            }
        }
        Ok(dimension)
    }

    pub fn is_size(&self) -> bool {
        self.measure == Measure::Size
    }

    pub fn is_time(&self) -> bool {
        self.measure == Measure::Time
    }

    fn number(&self, text: &str) -> Result<f64> {
        let text = text.trim();
        // Where the engine takes a unit, it means what the engine says.
        let by_engine = property_of(&self.key)
            .filter(|_| self.is_size())
            .and_then(|prop| prop.read(text));
        match (by_engine, self.measure) {
            (Some(number), _) => Ok(number as f64),
            (None, Measure::Size) => text.parse().map(|size: Bytes| size.0 as f64),
            (None, Measure::Speed) => text.parse().map(|rate: Rate| rate.0),
            (None, Measure::Time) => text.parse().map(Span::secs),
            (None, Measure::Number) => text
                .replace('_', "")
                .parse()
                .ok()
                .filter(|number: &f64| number.is_finite())
                .ok_or_else(|| Error::input(format!("`{text}` is not a number"))),
        }
    }

    pub fn level(&self, number: f64) -> Level {
        let number = if self.is_size() {
            number.round()
        } else {
            (number * 1e9).round() / 1e9
        };
        let (plain, label) = match self.measure {
            Measure::Size => (
                (number as i64).to_string(),
                Bytes(number as u64).to_string(),
            ),
            Measure::Speed => (number.to_string(), Rate(number).to_string()),
            Measure::Time => (number.to_string(), Span::from_secs(number).to_string()),
            Measure::Number => (number.to_string(), significant(number)),
        };
        Level {
            plain,
            label,
            number: Some(number),
        }
    }

    fn push(&mut self, number: f64) {
        let level = self.level(number);
        if self.levels.last() != Some(&level) {
            self.levels.push(level);
        }
    }

    fn push_range(&mut self, from: &str, rest: &str) -> Result<()> {
        let end = rest.trim_start_matches('=');
        let (to, step) = end.split_at(end.find(['*', '+']).unwrap_or(end.len()));
        let (start, end) = (self.number(from)?, self.number(to)?);
        let is_whole =
            self.measure == Measure::Number && !format!("{from}{to}").contains('.') && end > 1.0;
        let (factor, increment) = match step.split_at_checked(1) {
            Some(("*", factor)) => (
                factor
                    .trim()
                    .parse()
                    .ok()
                    .filter(|factor: &f64| factor.is_finite())
                    .unwrap_or(0.0),
                0.0,
            ),
            Some((_, increment)) => (1.0, self.number(increment)?),
            None if start > 0.0 => (2.0, 0.0),
            None => (
                1.0,
                if is_whole {
                    ((end - start) / 10.0).ceil()
                } else {
                    (end - start) / 10.0
                },
            ),
        };
        let is_whole = is_whole && increment.fract() == 0.0;
        if start > end || start < end && start * factor + increment <= start {
            return Err(
                Error::input(format!("the range `{from}..{rest}` never reaches its end"))
                    .remedy("put the lower value first, and use a step such as *2 or +10"),
            );
        }
        let values = std::iter::successors(Some(start), |value| Some(value * factor + increment));
        for (index, value) in values
            .take_while(|&value| value < end - end.abs() * 1e-9)
            .chain([end])
            .enumerate()
        {
            if index > MAX_SETTINGS {
                let count = if increment > 0.0 {
                    (end - start) / increment
                } else {
                    (end / start).log(factor)
                };
                return Err(too_many(count as u64 + 1));
            }
            self.push(if is_whole { value.round() } else { value });
        }
        Ok(())
    }
}

fn too_many(count: u64) -> Error {
    Error::refused(format!(
        "the sweep would have {} settings, past the limit of {}",
        grouped(count),
        grouped(MAX_SETTINGS as u64)
    ))
    .remedy("use larger steps or fewer keys")
}

impl Scenario {
    /// What `[sweep]` or `--vary` sweeps.
    pub(crate) fn dimensions(&self) -> Result<Vec<Dimension>> {
        let parse = |(key, text): (String, String)| {
            Dimension::parse(&key, &text, self.format)
                .map_err(|error| error.at(self.draft.place(&format!("sweep.{key}"))))
        };
        let dimensions = flattened(&self.spec().sweep)
            .into_iter()
            .map(parse)
            .collect::<Result<Vec<_>>>()?;
        match dimensions.iter().fold(1u64, |count, dimension| {
            count.saturating_mul(dimension.levels.len() as u64)
        }) {
            count if count > MAX_SETTINGS as u64 => Err(too_many(count)),
            _ => Ok(dimensions),
        }
    }

    /// The value that a swept key has now, if it is a number.
    pub(crate) fn number_at(&self, dimension: &Dimension) -> Option<f64> {
        match property_of(&dimension.key) {
            _ if dimension.key == SPLIT_SIZE => self.split_size().map(|size| size as f64),
            Some(prop) => dimension.number(self.conf().text(prop)).ok(),
            None if dimension.key == "cluster.nodes" => Some(self.cluster.workers() as f64),
            None => None,
        }
    }

    pub(crate) fn stands_at(&self, dimension: &Dimension, level: &Level) -> bool {
        level.number.is_some() && self.number_at(dimension) == level.number
    }

    /// The scenario at one level of a dimension.
    pub(crate) fn at(&self, dimension: &Dimension, level: &Level) -> Result<Self> {
        let key = &dimension.key;
        if key == SPLIT_SIZE {
            return self.with(key, &level.plain);
        }
        let text = if dimension.measure == Measure::Speed {
            format!("{}B/s", level.plain)
        } else {
            level.plain.clone()
        };
        self.try_edited(|draft| draft.set(key, &text, self.draft.place(&format!("sweep.{key}"))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(key: &str, text: &str) -> Result<String> {
        Ok(Dimension::parse(key, text, Format::Text)?
            .levels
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
