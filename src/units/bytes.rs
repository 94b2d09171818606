//! Sizes and transfer rates.

use std::fmt;
use std::str::FromStr;

use super::number::{amount_and_unit, significant};
use crate::{Error, Result};

const BINARY: [&str; 6] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const DECIMAL: [&str; 6] = ["B", "kB", "MB", "GB", "TB", "PB"];

/// A rate with no unit that is below this was surely meant in a larger unit.
const LEAST_BARE_RATE: f64 = 1e6;
/// A size with no unit that is below this was surely meant in a larger unit.
const LEAST_BARE_SIZE: u64 = 16 << 10;
/// The highest rate that is accepted, in bytes a second.
const MAX_RATE: f64 = 1e18;

/// A size in bytes. `MiB` and Hadoop's `m` are powers of 1024, and `MB` is powers of 1000.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub u64);

impl Bytes {
    /// So many mebibytes.
    pub const fn mib(count: u64) -> Self {
        Self(count << 20)
    }

    /// So many gibibytes.
    pub const fn gib(count: u64) -> Self {
        Self(count << 30)
    }

    /// Reads the size of something large, such as a block, and refuses a small number with no unit.
    pub(crate) fn of_large_thing(text: &str) -> Result<Self> {
        let size: Self = text.parse()?;
        let is_bare = !text.trim().ends_with(char::is_alphabetic);
        if is_bare && (1..LEAST_BARE_SIZE).contains(&size.0) {
            return Err(Error::input(format!(
                "`{text}` has no unit, and would be {text} bytes; write one, as in {text}MiB, or {text}B if that is meant"
            )));
        }
        Ok(size)
    }

    /// The shortest text that reads back as exactly this size.
    pub fn exact(self) -> String {
        let power = (self.0.trailing_zeros() as usize / 10).min(BINARY.len() - 1);
        if self.0 == 0 || power == 0 {
            format!("{}B", self.0)
        } else {
            format!("{}{}", self.0 >> (10 * power), BINARY[power])
        }
    }
}

/// The bytes in one of `unit`, in any letter case.
fn multiplier(unit: &str) -> Option<f64> {
    let unit = unit.to_ascii_lowercase();
    if matches!(unit.as_str(), "" | "b" | "byte" | "bytes") {
        return Some(1.0);
    }
    let (prefix, rest) = unit.split_at_checked(1)?;
    let power = "kmgtp".find(prefix)? as i32 + 1;
    match rest {
        "" | "i" | "ib" => Some(1024f64.powi(power)),
        "b" => Some(1000f64.powi(power)),
        _ => None,
    }
}

/// `amount` in the largest of `units` that keeps it at one or more.
fn scaled(amount: f64, step: f64, units: [&str; 6]) -> String {
    let power = (0..5)
        .take_while(|&power| amount >= step.powi(power + 1))
        .count();
    format!(
        "{} {}",
        significant(amount / step.powi(power as i32)),
        units[power]
    )
}

impl FromStr for Bytes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Ok(exact @ 0..) = text.trim().trim_end_matches('B').parse::<i64>() {
            return Ok(Self(exact as u64));
        }
        let (amount, unit) = amount_and_unit(text, "128MiB")?;
        let unknown = || {
            Error::input(format!(
                "`{text}` has no known unit of size; use B, KiB, MiB, GiB, TiB, MB or GB"
            ))
        };
        let bytes = amount * multiplier(unit).ok_or_else(unknown)?;
        if bytes >= i64::MAX as f64 {
            return Err(Error::input(format!(
                "`{text}` is more bytes than Hadoop can count"
            )));
        }
        Ok(Self(bytes.round() as u64))
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&scaled(self.0 as f64, 1024.0, BINARY))
    }
}

/// A speed in bytes a second, above zero.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Rate(pub f64);

impl Rate {
    /// Text that reads back as exactly this rate.
    pub fn exact(self) -> String {
        let megabytes = self.0 / 1e6;
        if megabytes * 1e6 == self.0 {
            format!("{megabytes}MB/s")
        } else {
            format!("{}B/s", self.0)
        }
    }
}

/// The bytes a second in one of `unit`, or `None` if it is unknown or could mean bits or bytes.
fn rate_multiplier(unit: &str) -> Option<f64> {
    if unit.is_empty() {
        return Some(1.0);
    }
    let size = unit.strip_suffix("/s").or(unit.strip_suffix("ps"))?;
    if let Some(prefix) = size.to_ascii_lowercase().strip_suffix("bit") {
        return Some(multiplier(&format!("{prefix}b"))? / 8.0);
    }
    if !size.ends_with('b') {
        return multiplier(size);
    }
    // All in lower case, `mb/s` could be meant either way.
    if unit.ends_with("/s") && size == size.to_lowercase() {
        return None;
    }
    Some(multiplier(size)? / 8.0)
}

impl FromStr for Rate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (amount, unit) = amount_and_unit(text, "50MB/s")?;
        let Some(multiplier) = rate_multiplier(unit) else {
            return Err(Error::input(format!(
                "`{text}` has no clear unit of speed; write 50MB/s or 10Gbit/s"
            )));
        };
        let rate = amount * multiplier;
        if unit.is_empty() && rate < LEAST_BARE_RATE {
            return Err(Error::input(format!(
                "`{text}` has no unit, and would be {text} bytes a second; write one, as in 50MB/s or 10Gbit/s"
            )));
        }
        if !(1.0..=MAX_RATE).contains(&rate) {
            return Err(Error::input(format!(
                "`{text}` is not a speed between 1B/s and 1000PB/s"
            )));
        }
        Ok(Self(rate))
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}/s", scaled(self.0, 1000.0, DECIMAL)))
    }
}
