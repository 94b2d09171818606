//! Hadoop's XML files of properties: the site files, `capacity-scheduler.xml` and a job's `_conf.xml`.

use std::path::{Path, PathBuf};

use super::Definitions;
use crate::import::source::Source;
use crate::import::xml::{Tag, attribute, each_tag};
use crate::{Error, Place, Result};

const MAX_INCLUDE_DEPTH: usize = 8;

#[derive(Default)]
struct Property {
    name: String,
    value: String,
    is_final: bool,
    line: u64,
}

/// Reads the last of `chain`, each of whose files includes the next.
pub(super) fn read(
    source: &mut Source,
    chain: &[&Path],
    definitions: &mut Definitions,
) -> Result<()> {
    let file = source.name.clone();
    let (mut property, mut recognised) = (Property::default(), false);
    // An include that was found, whose fallback is then passed over; and one that was not, and has shown none yet.
    let (mut included_at, mut missing) = (None, None);
    each_tag(source, |tag, depth, line| {
        if included_at.is_some_and(|include| depth > include) {
            return Ok(());
        }
        match tag {
            Tag::Open(element) => match element.local_name().into_inner() {
                "configuration" => recognised = true,
                "property" => {
                    let text = |name| attribute(element, name).map(Option::unwrap_or_default);
                    property = Property {
                        name: text("name")?,
                        value: text("value")?,
                        is_final: text("final")? == "true",
                        line,
                    };
                    recognised = true;
                }
                "include" => {
                    match included(&attribute(element, "href")?.unwrap_or_default(), chain)? {
                        Some(path) => {
                            read(
                                &mut Source::open(&path)?,
                                &[chain, &[&path]].concat(),
                                definitions,
                            )?;
                            included_at = Some(depth);
                        }
                        None => missing = Some(depth),
                    }
                }
                "fallback" => missing = None,
                _ => {}
            },
            Tag::Close { name: "name", text } => text.clone_into(&mut property.name),
            Tag::Close {
                name: "value",
                text,
            } if !text.is_empty() => text.clone_into(&mut property.value),
            Tag::Close {
                name: "final",
                text,
            } => property.is_final = text == "true",
            Tag::Close {
                name: "property", ..
            } => {
                let Property {
                    name,
                    value,
                    is_final,
                    line,
                } = std::mem::take(&mut property);
                definitions.load(name.trim(), &value, is_final, Place::line(&file, line));
            }
            Tag::Close {
                name: "include", ..
            } if missing == Some(depth) => {
                return Err(
                    Error::input("the file that is included here is not on this machine")
                        .remedy("copy it beside this one, or delete the include"),
                );
            }
            Tag::Close {
                name: "include", ..
            } => included_at = None,
            Tag::Close { .. } => {}
        }
        Ok(())
    })?;
    if !recognised {
        return Err(Error::input("this XML has no <configuration>")
            .at(Place::new(file))
            .remedy(super::FORMS));
    }
    Ok(())
}

/// The local file that `href` names, if there is one.
fn included(href: &str, chain: &[&Path]) -> Result<Option<PathBuf>> {
    let directory = chain
        .last()
        .and_then(|file| file.parent())
        .unwrap_or(Path::new(""));
    let path = directory.join(href.strip_prefix("file:").unwrap_or(href));
    if chain.len() > MAX_INCLUDE_DEPTH {
        return Err(Error::input(format!(
            "includes nest past the limit of {MAX_INCLUDE_DEPTH} files"
        ))
        .remedy("look for a file that includes itself"));
    }
    Ok(path.is_file().then_some(path))
}
