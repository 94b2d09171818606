//! Knows a file of settings that was given under the wrong flag. It may hold passwords, so none of it is used.

use super::hosts::is_address;
use crate::Error;
use crate::conf::Prop;

/// How the names of properties start, as a host's name may too.
const PREFIXES: [&str; 10] = [
    "spark.",
    "hadoop.",
    "fs.",
    "dfs.",
    "io.",
    "mapreduce.",
    "mapred.",
    "yarn.",
    "hive.",
    "tez.",
];
/// How the names of properties end whose value is a path, and so looks like a rack.
const PATH_ENDINGS: [&str; 7] = ["dir", "dirs", "path", ".file", ".files", ".jars", ".keytab"];

pub(super) fn holds_settings(head: &str) -> bool {
    head.contains("<configuration") || head.contains("<allocations") || head.lines().any(is_setting)
}

fn is_setting(line: &str) -> bool {
    let mut words = line.split([' ', '\t', '=']).filter(|word| !word.is_empty());
    let Some((name, value)) = words.next().zip(words.next()) else {
        return false;
    };
    let name = name.to_ascii_lowercase();
    if matches!(name.as_str(), "set" | "export") {
        return line.contains('=');
    }
    let places_a_host = value.starts_with('/') || value.starts_with("rack") || is_address(value);
    let names_a_path = PATH_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let has_prefix = PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    Prop::named(&name).is_some() || has_prefix && (!places_a_host || names_a_path)
}

pub(super) fn misplaced_settings(expected: &str) -> Error {
    Error::input(format!("this is a file of settings, not {expected}")).remedy("give it to --conf")
}
