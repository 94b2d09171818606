//! Plain numbers as people type them and like to read them.

use crate::{Error, Result};

/// Splits `1.5 GiB` into its number and its unit.
pub(super) fn amount_and_unit<'a>(text: &'a str, example: &str) -> Result<(f64, &'a str)> {
    let trimmed = text.trim();
    let number = trimmed.trim_end_matches(|c: char| c.is_alphabetic() || c == '/');
    match number.trim_end().replace('_', "").parse::<f64>() {
        Ok(amount) if amount.is_finite() && amount >= 0.0 => Ok((amount, &trimmed[number.len()..])),
        _ => Err(Error::input(format!(
            "`{text}` is not an amount of zero or more, such as {example}"
        ))),
    }
}

/// `1234567` as `1,234,567`.
pub(crate) fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 file`, or `2,000 files`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(count as u64))
}

/// A share from 0 to 1, as a whole percentage.
pub(crate) fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// Three significant digits, or all the whole ones, with no trailing zeros.
pub(crate) fn significant(number: f64) -> String {
    if number >= 999.5 {
        return grouped(number.round() as u64);
    }
    let decimals = (2.0 - number.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    let text = format!("{number:.decimals$}");
    if text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    } else {
        text
    }
}
