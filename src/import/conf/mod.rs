//! Files of properties. They hold passwords, so no error here quotes them.

mod fair;
mod hive;
mod site;
mod spark;
#[cfg(test)]
mod tests;
mod variables;

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use strum::IntoEnumIterator;

use super::source::Source;
use crate::conf::{self, Conf, Origin, Prop, SiteFile};
use crate::uri::without_secrets;
use crate::{Error, Place, Result};

const FORMS: &str =
    "give Hadoop's XML files, a script of Hive `set` lines, or `spark-defaults.conf`";

struct Definition {
    name: String,
    text: String,
    origin: Origin,
}

/// Every property read so far, used or not, since `${name}` may refer to any. Each is under today's name.
#[derive(Default)]
struct Definitions {
    all: Vec<Definition>,
    /// Where in `all` each name was last defined.
    latest: FxHashMap<String, usize>,
    finals: FxHashSet<String>,
    /// The site file that is being read, if it is one.
    site_file: Option<SiteFile>,
}

impl Definitions {
    fn key(name: &str) -> &str {
        Prop::named(name)
            .map(Prop::name)
            .filter(|known| !known.contains('*'))
            .unwrap_or(name)
    }

    fn get(&self, name: &str) -> Option<&Definition> {
        self.latest
            .get(Self::key(name))
            .map(|&index| &self.all[index])
    }

    fn add(&mut self, name: &str, text: &str, origin: Origin) {
        let name = Self::key(name).to_owned();
        self.latest.insert(name.clone(), self.all.len());
        self.all.push(Definition {
            name,
            text: text.into(),
            origin,
        });
    }

    /// A definition in an XML file. It is ignored if it is empty, or if an earlier one was final.
    fn load(&mut self, name: &str, text: &str, is_final: bool, place: Place) {
        let key = Self::key(name);
        if !text.is_empty() && !self.finals.contains(key) {
            let source = self
                .site_file
                .map_or(conf::Source::Inherited, conf::Source::Site);
            self.add(name, text, Origin { place, source });
        }
        if is_final {
            self.finals.insert(key.into());
        }
    }

    /// A line of Java properties, which `final` does not stop.
    fn set(&mut self, name: &str, text: &str, place: Place) {
        let source = self
            .site_file
            .map_or(conf::Source::Typed, conf::Source::Site);
        self.add(name, text, Origin { place, source });
    }

    /// A script's `set` statement, which `final` does not stop.
    fn set_in_script(&mut self, name: &str, text: &str, place: Place) {
        self.add(
            name,
            text,
            Origin {
                place,
                source: conf::Source::Script,
            },
        );
    }

    fn read_directory(&mut self, directory: &Path) -> Result<()> {
        let names: Vec<_> = SiteFile::iter().map(SiteFile::name).collect();
        let files = Vec::from_iter(
            names
                .iter()
                .map(|name| directory.join(name))
                .filter(|file| file.is_file()),
        );
        if files.is_empty() {
            return Err(
                Error::input(format!("the directory has none of {}", names.join(", ")))
                    .at(Place::new(directory.display()))
                    .remedy("name the files themselves"),
            );
        }
        files.iter().try_for_each(|file| self.read_file(file))
    }

    fn read_file(&mut self, path: &Path) -> Result<()> {
        let mut source = Source::open(path)?;
        let head = source.head()?;
        self.site_file = path
            .file_name()
            .and_then(|name| name.to_str()?.parse().ok());
        // A failed copy leaves an empty file. Only Spark's is ever empty on purpose.
        if head.trim().is_empty() && self.site_file != Some(SiteFile::SparkDefaults) {
            Err(Error::input("the file is empty")
                .at(Place::new(&source.name))
                .remedy(FORMS))
        } else if head.contains("<allocations") && !head.contains("<configuration") {
            fair::read(&mut source, self)
        } else if head.trim_start().starts_with('<') || head.contains("<configuration") {
            site::read(&mut source, &[path], self)
        } else if hive::recognises(&head) {
            hive::read(&mut source, self)
        } else {
            spark::read(&mut source, self)
        }
    }
}

/// Reads files and configuration directories, of which the later win.
pub(crate) fn read_conf(paths: &[PathBuf]) -> Result<Conf> {
    let mut definitions = Definitions::default();
    for path in paths {
        if path.is_dir() {
            definitions.read_directory(path)?
        } else {
            definitions.read_file(path)?
        }
    }
    let mut conf = Conf::default();
    for Definition { name, text, origin } in &definitions.all {
        let is_xml =
            !origin.is_typed() && origin.source != conf::Source::Site(SiteFile::SparkDefaults);
        if !is_xml || Prop::named(name).is_none() {
            conf.set(name, &without_secrets(text), origin.clone());
        } else {
            let text = variables::expand(name, text, &definitions)
                .map_err(|error| error.at(origin.place.clone()))?;
            conf.set(name, &without_secrets(&text), origin.clone());
        }
    }
    Ok(conf)
}

fn is_property_name(name: &str) -> bool {
    name.contains('.')
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "._-*/".contains(letter))
}
