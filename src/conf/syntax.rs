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
        let lower = unit.to_ascii_lowercase();
        let binary = |unit: &str| match unit.len() {
            0 => Some(1),
            1 => "kmgtpe".find(unit).map(|power| 1 << (10 * (power + 1))),
            _ => None,
        };
        let times = |each: Option<i64>| number.parse::<i64>().ok()?.checked_mul(each?);
        match self {
            Self::Int => Self::Long
                .whole(text)
                .filter(|&value| i32::try_from(value).is_ok()),
            Self::Long | Self::PlainBytes => {
                let (sign, digits) = text
                    .strip_prefix('-')
                    .map_or((1, text), |digits| (-1, digits));
                match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
                    Some(hex) => i64::from_str_radix(hex, 16).ok()?.checked_mul(sign),
                    None => text.parse().ok(),
                }
            }
            Self::HadoopBytes => times(binary(&lower)),
            Self::YarnMemory => {
                let unit = match unit {
                    "" => "Mi".into(),
                    _ if unit.ends_with('i') => unit.into(),
                    _ => format!("{unit}B"),
                };
                Some((format!("{number}{unit}").parse::<Bytes>().ok()?.0 >> 20) as i64)
            }
            Self::Heap => Some(Self::HadoopBytes.whole(text.strip_prefix("-Xmx")?)? >> 20),
            Self::SparkBytes => times(binary(lower.strip_suffix('b').unwrap_or(&lower))),
            Self::SparkMemory if unit.is_empty() => times(Some(1)),
            Self::SparkMemory => Some(Self::SparkBytes.whole(text)? >> 20),
            Self::SparkTime if unit.is_empty() => times(Some(1)),
            Self::SparkTime => times(Some(
                (format!("1{unit}").parse::<Span>().ok()?.secs() * 1e3).round() as i64,
            )),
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
        product.checked_mul(
            factor
                .trim()
                .trim_end_matches(['b', 'B', 'l', 'L'])
                .parse::<Bytes>()
                .ok()?
                .0,
        )
    })
}
