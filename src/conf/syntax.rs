//! A property's text as its engine reads it.

use crate::units::{Bytes, Span};

/// Which of an engine's readers takes a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    /// Text exactly as written.
    Raw,
    /// Text, trimmed.
    Text,
    Bool,
    Float,
    /// Decimal or `0x` hex in 32 bits, with no suffix.
    Int,
    /// The same in 64 bits.
    Long,
    /// The same, for a count of bytes.
    PlainBytes,
    /// Bytes, with at most one letter after them.
    HadoopBytes,
    /// Memory in MiB, or with a unit: `Gi` is binary and `G` decimal.
    YarnMemory,
    /// Java options, of which only the heap size is kept. Reads as MiB.
    Heap,
    /// Spark's master, of which only a local one is kept.
    LocalMaster,
    /// Bytes, where `m` and `mb` are both binary.
    SparkBytes,
    /// The same, but a bare number is MiB. Reads as MiB.
    SparkMemory,
    /// Reads as milliseconds.
    SparkTime,
}

impl Syntax {
    /// The part of `text` that may be stored and shown. The rest can hold secrets.
    pub fn kept(self, text: &str) -> &str {
        match self {
            Self::Heap => {
                let mut options = text
                    .split_whitespace()
                    .map(|option| option.trim_matches(['"', '\'']));
                options
                    .rfind(|option| self.whole(option).is_some())
                    .unwrap_or("")
            }
            Self::LocalMaster if !text.trim().starts_with("local") => "",
            Self::Raw => text,
            _ => text.trim(),
        }
    }

    /// The whole number that `text` stands for, or `None` where the engine would throw.
    pub fn whole(self, text: &str) -> Option<i64> {
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = &text[number.len()..];
        let times = |each: i64| number.parse::<i64>().ok()?.checked_mul(each);
        match self {
            Self::Int => long(text).filter(|&value| i32::try_from(value).is_ok()),
            Self::Long | Self::PlainBytes => long(text),
            Self::HadoopBytes => times(binary_unit(unit)?),
            Self::YarnMemory => yarn_memory(number, unit),
            Self::Heap => Self::HadoopBytes
                .whole(text.strip_prefix("-Xmx")?)
                .map(in_mib),
            Self::SparkBytes => times(binary_unit(unit.strip_suffix(['b', 'B']).unwrap_or(unit))?),
            Self::SparkMemory | Self::SparkTime if unit.is_empty() => times(1),
            Self::SparkMemory => Self::SparkBytes.whole(text).map(in_mib),
            Self::SparkTime => times(millis_in(unit)?),
            Self::Raw | Self::Text | Self::Bool | Self::Float | Self::LocalMaster => None,
        }
    }

    /// What the engine would take, for a message.
    pub fn expectation(self) -> &'static str {
        match self {
            Self::Int => "a whole number up to 2147483647, with no unit",
            Self::Long | Self::PlainBytes => "a whole number with no unit",
            Self::HadoopBytes => {
                "a whole number of bytes, with at most one letter after it, such as 128m"
            }
            Self::YarnMemory => "a whole number of MiB, or one such as 4Gi",
            Self::SparkBytes | Self::SparkMemory => "a whole number with a unit, such as 512m",
            Self::SparkTime => "a whole number with a unit, such as 3s",
            _ => "a number",
        }
    }
}

/// A decimal or `0x` hexadecimal number, as Hadoop's `Configuration` reads it.
fn long(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let sign = if text.starts_with('-') { -1 } else { 1 };
    match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hex) => i64::from_str_radix(hex, 16).ok()?.checked_mul(sign),
        None => text.parse().ok(),
    }
}

/// The bytes in a unit of one letter, or of none.
fn binary_unit(unit: &str) -> Option<i64> {
    const UNITS: [&str; 7] = ["", "k", "m", "g", "t", "p", "e"];
    let power = UNITS
        .iter()
        .position(|known| known.eq_ignore_ascii_case(unit))?;
    Some(1024_i64.pow(power as u32))
}

fn in_mib(bytes: i64) -> i64 {
    bytes >> 20
}

fn yarn_memory(number: &str, unit: &str) -> Option<i64> {
    let text = if unit.is_empty() {
        format!("{number}Mi")
    } else if unit.ends_with('i') {
        format!("{number}{unit}")
    } else {
        format!("{number}{unit}B")
    };
    let bytes: Bytes = text.parse().ok()?;
    Some((bytes.0 / Bytes::mib(1).0) as i64)
}

fn millis_in(unit: &str) -> Option<i64> {
    let one: Span = format!("1{unit}").parse().ok()?;
    Some((one.secs() * 1e3).round() as i64)
}

/// Java's floating-point text, which may end in `f` or `d`.
pub(super) fn float(text: &str) -> Option<f64> {
    text.trim_end_matches(['f', 'F', 'd', 'D'])
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}

/// The bytes that someone most likely meant by `128MB`, `1.5g` or `128*1024*1024`: sizes of splits are binary.
pub(super) fn intended_bytes(text: &str) -> Option<u64> {
    text.split('*').try_fold(1u64, |product, factor| {
        let factor = factor.replace(',', "");
        let digits = factor.trim().trim_end_matches(['b', 'B', 'l', 'L']);
        product.checked_mul(digits.parse::<Bytes>().ok()?.0)
    })
}
