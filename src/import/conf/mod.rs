//! Files of properties. They hold passwords, so no error here quotes them.

mod definitions;
mod fair;
mod hive;
mod site;
mod spark;
#[cfg(test)]
mod tests;
mod variables;

use std::path::{Path, PathBuf};

use strum::IntoEnumIterator;

use self::definitions::{Definition, Definitions, FORMS};
use super::source::Source;
use crate::conf::{self, Conf, Prop, SiteFile};
use crate::uri::without_secrets;
use crate::{Error, Place, Result};

/// Reads files and configuration directories, of which the later win.
pub(crate) fn read_conf(paths: &[PathBuf]) -> Result<Conf> {
    let mut definitions = Definitions::default();
    for path in paths {
        if path.is_dir() {
            read_directory(path, &mut definitions)?;
        } else {
            read_file(path, &mut definitions)?;
        }
    }
    let mut conf = Conf::default();
    for Definition { name, text, origin } in &definitions.all {
        let is_xml =
            !origin.is_typed() && origin.source != conf::Source::Site(SiteFile::SparkDefaults);
        let text = if is_xml && Prop::named(name).is_some() {
            &variables::expand(name, text, &definitions)
                .map_err(|error| error.at(origin.place.clone()))?
        } else {
            text
        };
        conf.set(name, &without_secrets(text), origin.clone());
    }
    Ok(conf)
}

fn read_directory(directory: &Path, definitions: &mut Definitions) -> Result<()> {
    let names: Vec<_> = SiteFile::iter().map(SiteFile::name).collect();
    let mut files: Vec<_> = names.iter().map(|name| directory.join(name)).collect();
    files.retain(|file| file.is_file());
    if files.is_empty() {
        let message = format!("the directory has none of {}", names.join(", "));
        return Err(Error::input(message)
            .at(Place::new(directory.display()))
            .remedy("name the files themselves"));
    }
    files
        .iter()
        .try_for_each(|file| read_file(file, definitions))
}

/// Hands a file to the reader of the form that its first lines show.
fn read_file(path: &Path, definitions: &mut Definitions) -> Result<()> {
    let mut source = Source::open(path)?;
    let head = source.head()?;
    definitions.site_file = path
        .file_name()
        .and_then(|name| name.to_str()?.parse().ok());
    // A failed copy leaves an empty file. Only Spark's is ever empty on purpose.
    if head.trim().is_empty() && definitions.site_file != Some(SiteFile::SparkDefaults) {
        Err(Error::input("the file is empty")
            .at(Place::new(&source.name))
            .remedy(FORMS))
    } else if head.contains("<allocations") && !head.contains("<configuration") {
        fair::read(&mut source, definitions)
    } else if head.trim_start().starts_with('<') || head.contains("<configuration") {
        site::read(&mut source, &[path], definitions)
    } else if hive::recognises(&head) {
        hive::read(&mut source, definitions)
    } else {
        spark::read(&mut source, definitions)
    }
}
