//! Simulated time, in whole microseconds. An instant and a span are different types.

use std::fmt;
use std::ops::{Add, AddAssign, Mul, Sub};
use std::str::FromStr;

use super::number::{amount_and_unit, significant};
use crate::{Error, Result};

/// A length of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(u64);

/// A moment, counted from the job's submission.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(u64);

impl Span {
    /// No time.
    pub const ZERO: Self = Self(0);
    /// The shortest span that is not zero.
    pub(crate) const TICK: Self = Self(1);

    /// So many microseconds.
    pub const fn from_micros(micros: u64) -> Self {
        Self(micros)
    }

    /// So many milliseconds.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis.saturating_mul(1000))
    }

    /// So many seconds, to the nearest microsecond. Less than zero counts as zero.
    pub fn from_secs(seconds: f64) -> Self {
        Self(((seconds * 1e6 + 0.5) as i64).max(0) as u64)
    }

    /// In seconds.
    pub fn secs(self) -> f64 {
        self.0.min(i64::MAX as u64) as i64 as f64 * 1e-6
    }

    /// Text that reads back as exactly this span.
    pub fn exact(self) -> String {
        if (1..1_000_000).contains(&self.0) {
            format!("{}ms", self.0 as f64 / 1e3)
        } else {
            format!("{}s", self.0 as f64 / 1e6)
        }
    }
}

impl Instant {
    /// The job's submission.
    pub const START: Self = Self(0);
    /// Later than anything that happens.
    pub(crate) const NEVER: Self = Self(u64::MAX);

    /// Seconds since the job's submission.
    pub fn secs(self) -> f64 {
        Span(self.0).secs()
    }

    /// The first of `self`, `self + period` and so on that is not before `moment`.
    pub(crate) fn next_beat(self, period: Span, moment: Self) -> Self {
        if moment <= self {
            self
        } else {
            self + period * (moment.0 - self.0).div_ceil(period.0)
        }
    }
}

impl Add<Span> for Instant {
    type Output = Self;
    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0))
    }
}

impl AddAssign<Span> for Instant {
    fn add_assign(&mut self, span: Span) {
        *self = *self + span;
    }
}

/// The time since an earlier instant, or zero since a later one.
impl Sub for Instant {
    type Output = Span;
    fn sub(self, earlier: Self) -> Span {
        Span(self.0.saturating_sub(earlier.0))
    }
}

impl Add for Span {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Mul<u64> for Span {
    type Output = Self;
    fn mul(self, times: u64) -> Self {
        Self(self.0.saturating_mul(times))
    }
}

fn seconds_in(unit: &str) -> Option<f64> {
    Some(match unit.to_ascii_lowercase().as_str() {
        "us" | "µs" => 1e-6,
        "ms" => 1e-3,
        "" | "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => 86_400.0,
        _ => return None,
    })
}

/// Splits `1h 30min` or `1:30:00` after its first amount and that amount's unit or colon.
fn split_first_part(text: &str) -> (&str, &str) {
    let unit_start = text
        .find(|c: char| c.is_alphabetic() || c == ':')
        .unwrap_or(text.len());
    let end = text[unit_start..]
        .find(|c: char| c.is_ascii_digit())
        .map_or(text.len(), |at| unit_start + at);
    (text[..end].trim_end_matches([':', ',', ' ']), &text[end..])
}

/// The seconds that all the parts of `text` add up to.
fn total_seconds(text: &str) -> Option<f64> {
    let is_clock = text.contains(':');
    let mut seconds = 0.0;
    let mut rest = text;
    loop {
        let (part, after) = split_first_part(rest);
        let (amount, unit) = amount_and_unit(part, "2s").ok()?;
        // Of several parts, those of a clock have no unit and all others need one.
        let is_only_part = part.len() == text.len();
        if !is_only_part && unit.is_empty() != is_clock {
            return None;
        }
        if is_clock {
            seconds *= 60.0;
        }
        seconds += amount * seconds_in(unit)?;
        if after.is_empty() {
            return Some(seconds);
        }
        rest = after;
    }
}

impl FromStr for Span {
    type Err = Error;

    /// Takes `90s`, `1h 30min`, `12mins, 5sec` as the job history prints it, and `1:30:00`.
    fn from_str(text: &str) -> Result<Self> {
        const MAX_SECONDS: f64 = 1e9;
        if text.matches(':').count() == 1 {
            return Err(Error::input(format!(
                "`{text}` could be minutes, hours or a time of day; write a length with its units, such as 6min or 6h30min"
            )));
        }
        match total_seconds(text.trim()) {
            Some(seconds) if seconds <= MAX_SECONDS => Ok(Self::from_secs(seconds)),
            _ => Err(Error::input(format!(
                "`{text}` is not a length of time such as 20ms, 2s, 10min or 1h30min"
            ))),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const HOUR: u64 = 3600;
        const TWO_DAYS: u64 = 48 * HOUR;
        /// From here on, three digits of milliseconds would round to a second.
        const ALMOST_A_SECOND: f64 = 0.9995;

        let seconds = self.secs();
        if self.0 > 0 && seconds < ALMOST_A_SECOND {
            return f.pad(&format!("{} ms", significant(seconds * 1e3)));
        }
        let whole = seconds.round() as u64;
        let minutes = (seconds / 60.0).round() as u64;
        f.pad(&match whole {
            0..100 => format!("{seconds:.1} s"),
            100..HOUR if whole.is_multiple_of(60) => format!("{minutes} min"),
            100..HOUR => format!("{} min {:02} s", whole / 60, whole % 60),
            HOUR..TWO_DAYS => format!("{} h {:02} min", minutes / 60, minutes % 60),
            _ => format!("{} days", significant(seconds / 86_400.0)),
        })
    }
}
