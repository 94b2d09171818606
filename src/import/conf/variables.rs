//! `${name}` in a property's value, as Hadoop's `Configuration` expands it.

use std::ops::Range;

use super::definitions::Definitions;
use crate::conf::suggests_secret;
use crate::{Error, Result};

const MAX_SUBSTITUTIONS: usize = 20;

/// Expands the value of `property` up to the first name that is unknown, or that suggests a secret.
pub(super) fn expand(property: &str, text: &str, definitions: &Definitions) -> Result<String> {
    let mut text = text.to_owned();
    for _ in 0..MAX_SUBSTITUTIONS {
        let Some(span) = first_variable(&text) else {
            return Ok(text);
        };
        let variable = &text[span.clone()];
        let name = &variable[2..variable.len() - 1];
        let value = match name.strip_prefix("env.") {
            _ if suggests_secret(name) => None,
            // This machine's environment is not the cluster's, so only a stated default counts.
            Some(name) => name.split_once('-').map(|(_, default)| default),
            None => definitions
                .get(name)
                .map(|definition| definition.text.as_str()),
        };
        let Some(value) = value
            .filter(|value| !value.contains(variable))
            .map(str::to_owned)
        else {
            return Ok(text);
        };
        text.replace_range(span, &value);
    }
    Err(Error::input(format!(
        "{property} needs {MAX_SUBSTITUTIONS} or more substitutions, which Hadoop refuses"
    ))
    .remedy("look for properties that refer to each other with ${...}"))
}

/// The first `${name}` with no other inside it.
fn first_variable(text: &str) -> Option<Range<usize>> {
    text.match_indices("${").find_map(|(start, _)| {
        let rest = &text[start + 2..];
        let length = rest.find(['}', '$', ' '])?;
        (length > 0 && rest[length..].starts_with('}')).then_some(start..start + length + 3)
    })
}
