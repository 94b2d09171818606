//! Hadoop's XML files of properties: the site files, `capacity-scheduler.xml` and a job's `_conf.xml`.

use std::path::{Path, PathBuf};

use quick_xml::events::BytesStart;

use super::definitions::{Definitions, FORMS};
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

/// Reads one file, tag by tag.
struct Reader<'a> {
    file: String,
    /// The files that led here, each of which includes the next, and lastly this one.
    chain: &'a [&'a Path],
    definitions: &'a mut Definitions,
    property: Property,
    is_configuration: bool,
    /// The depth of an open include whose file was read, so that its fallback is passed over.
    found_include: Option<usize>,
    /// The depth of an include whose file is missing and which has shown no fallback yet.
    missing_include: Option<usize>,
}

impl Reader<'_> {
    fn open(&mut self, element: &BytesStart, depth: usize, line: u64) -> Result<()> {
        let text = |name| attribute(element, name).map(Option::unwrap_or_default);
        match element.local_name().into_inner() {
            "configuration" => self.is_configuration = true,
            "property" => {
                self.property = Property {
                    name: text("name")?,
                    value: text("value")?,
                    is_final: text("final")? == "true",
                    line,
                };
                self.is_configuration = true;
            }
            "include" => match included(&text("href")?, self.chain)? {
                Some(path) => {
                    let chain = [self.chain, &[&path]].concat();
                    read(&mut Source::open(&path)?, &chain, self.definitions)?;
                    self.found_include = Some(depth);
                }
                None => self.missing_include = Some(depth),
            },
            "fallback" => self.missing_include = None,
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str, text: &str, depth: usize) -> Result<()> {
        match name {
            "name" => text.clone_into(&mut self.property.name),
            "value" if !text.is_empty() => text.clone_into(&mut self.property.value),
            "final" => self.property.is_final = text == "true",
            "property" => {
                let property = std::mem::take(&mut self.property);
                let place = Place::line(&self.file, property.line);
                self.definitions.load(
                    property.name.trim(),
                    &property.value,
                    property.is_final,
                    place,
                );
            }
            "include" if self.missing_include == Some(depth) => {
                return Err(
                    Error::input("the file that is included here is not on this machine")
                        .remedy("copy it beside this one, or delete the include"),
                );
            }
            "include" => self.found_include = None,
            _ => {}
        }
        Ok(())
    }
}

/// Reads the last of `chain`, each of whose files includes the next.
pub(super) fn read(
    source: &mut Source,
    chain: &[&Path],
    definitions: &mut Definitions,
) -> Result<()> {
    let mut reader = Reader {
        file: source.name.clone(),
        chain,
        definitions,
        property: Property::default(),
        is_configuration: false,
        found_include: None,
        missing_include: None,
    };
    each_tag(source, |tag, depth, line| {
        if reader.found_include.is_some_and(|include| depth > include) {
            return Ok(());
        }
        match tag {
            Tag::Open(element) => reader.open(element, depth, line),
            Tag::Close { name, text } => reader.close(name, text, depth),
        }
    })?;
    if !reader.is_configuration {
        return Err(Error::input("this XML has no <configuration>")
            .at(Place::new(reader.file))
            .remedy(FORMS));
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
