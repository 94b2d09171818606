//! Sizes as tools print them and as spreadsheets save them.

use crate::import::console::{quoted, word};
use crate::units::Bytes;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Size {
    pub bytes: u64,
    pub rounded: bool,
}

impl Size {
    pub fn exact(bytes: u64) -> Self {
        Self {
            bytes,
            rounded: false,
        }
    }

    fn rounded(bytes: u64) -> Self {
        Self {
            bytes,
            rounded: true,
        }
    }

    /// The `730`, `1.7 K` or `5.04 GiB` that starts `text`, and what follows it.
    pub fn leading(text: &str) -> Option<(Self, &str)> {
        let (number, rest) = word(text);
        let (unit, after_unit) = word(rest);
        match unit.as_bytes() {
            b"B" | b"Byte" | b"Bytes" => Some((Self::exact(number.parse().ok()?), after_unit)),
            [prefix] | [prefix, b'i', b'B'] if b"KMGTP".contains(prefix) => {
                // Java prints the decimal comma of its locale.
                let Bytes(bytes) = format!("{}{unit}", number.replace(',', ".")).parse().ok()?;
                Some((Self::rounded(bytes), after_unit))
            }
            _ => Some((Self::exact(number.parse().ok()?), rest)),
        }
    }

    /// One word: `730`, `730B`, `4.0K` or `300.00MiB`.
    pub fn joined(text: &str) -> Option<Self> {
        let number = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
        match &text.as_bytes()[number.len()..] {
            b"" | b"B" => number
                .parse()
                .ok()
                .or_else(|| whole_number(number, ' '))
                .map(Self::exact),
            [prefix] | [prefix, b'B'] | [prefix, b'i', b'B'] if b"kKMGTP".contains(prefix) => {
                let Bytes(bytes) = text.replace(',', ".").parse().ok()?;
                Some(Self::rounded(bytes))
            }
            _ => None,
        }
    }

    /// The size that starts `text`, with or without a space before its unit, and what follows it.
    pub fn leading_or_joined(text: &str) -> Option<(Self, &str)> {
        let (first, rest) = word(text);
        Self::leading(text).or_else(|| Some((Self::joined(first)?, rest)))
    }

    /// A cell of a table whose numbers would have this decimal mark.
    pub fn in_cell(cell: &str, decimal_mark: char) -> Result<Self> {
        if let Some(bytes) = cell
            .parse()
            .ok()
            .or_else(|| whole_number(cell, decimal_mark))
        {
            return Ok(Self::exact(bytes));
        }
        if cell.contains(['e', 'E']) && cell.replace(',', ".").parse::<f64>().is_ok() {
            return Err(Error::input(format!(
                "{} has lost digits to a spreadsheet's notation",
                quoted(cell)
            ))
            .remedy("format the column as a number with no decimals, and save it again"));
        }
        match cell.parse() {
            Ok(Bytes(bytes)) if cell.ends_with(char::is_alphabetic) => Ok(Self {
                bytes,
                rounded: cell.contains('.'),
            }),
            _ => Err(Error::input(format!(
                "{} is not clearly a whole number of bytes",
                shown(cell)
            ))
            .remedy("write it in plain digits, such as 1048576")),
        }
    }
}

/// A cell as an error may show it, which is only if it looks like a number, since a pasted line may hold a password.
fn shown(cell: &str) -> String {
    const LONGEST_UNIT: usize = "bytes".len();
    let is_numeric = cell.contains(|letter: char| letter.is_ascii_digit())
        && !cell.starts_with(char::is_alphabetic)
        && cell.matches(char::is_alphabetic).count() <= LONGEST_UNIT;
    if is_numeric {
        quoted(cell)
    } else {
        "a cell".into()
    }
}

/// Digits in groups of three, perhaps with `.0` or `.00` after them.
fn whole_number(cell: &str, decimal_mark: char) -> Option<u64> {
    let digits = [".0", ".00", ",0", ",00"]
        .iter()
        .find_map(|zeros| cell.strip_suffix(zeros))
        .unwrap_or(cell);
    let Some(mark) = digits.chars().find(|letter| !letter.is_ascii_digit()) else {
        return digits.parse().ok();
    };
    let groups: Vec<&str> = digits.split(mark).collect();
    let grouped = ",.'’_ \u{a0}\u{202f}".contains(mark)
        && (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let may_be_decimal = mark == decimal_mark && groups.len() == 2 && digits == cell;
    if !grouped || may_be_decimal {
        return None;
    }
    groups.concat().parse().ok()
}
