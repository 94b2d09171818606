//! `spark-defaults.conf`, and any other file of Java properties.

use super::definitions::{Definitions, FORMS, is_property_name};
use crate::import::source::Source;
use crate::{Error, Place, Result};

pub(super) fn read(source: &mut Source, definitions: &mut Definitions) -> Result<()> {
    let file = source.name.clone();
    let mut entry = String::new();
    let mut first_line = 0;
    source.each_line(|line, number| {
        if entry.is_empty() {
            if line.starts_with(['#', '!']) {
                return Ok(());
            }
            first_line = number;
        }
        entry.push_str(line);
        if line.ends_with('\\') {
            entry.pop();
            return Ok(());
        }
        define(
            &std::mem::take(&mut entry),
            Place::line(&file, first_line),
            definitions,
        )
    })?;
    if entry.is_empty() {
        Ok(())
    } else {
        define(&entry, Place::line(&file, first_line), definitions)
    }
}

fn define(entry: &str, place: Place, definitions: &mut Definitions) -> Result<()> {
    let (name, rest) = entry.split_at(entry.find([' ', '\t', '=', ':']).unwrap_or(entry.len()));
    if !is_property_name(name) {
        return Err(Error::input("this line does not set a property")
            .at(place)
            .remedy(FORMS));
    }
    let rest = rest.trim_start();
    let value = rest.strip_prefix(['=', ':']).unwrap_or(rest).trim();
    definitions.set(name, value, place);
    Ok(())
}
