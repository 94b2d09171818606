//! Files of properties. They hold passwords, so no error here quotes them.

mod fair;
mod hive;
mod site;
mod spark;
#[cfg(test)]
mod tests;
mod variables;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::source::Source;
use crate::conf::{Conf, Origin, Prop};
use crate::uri::without_secrets;
use crate::{Error, Place, Result};

/// The files of a configuration directory, in the order in which they are loaded.
const LOAD_ORDER: [&str; 9] = [
    "core-site.xml",
    "hdfs-site.xml",
    "mapred-site.xml",
    "yarn-site.xml",
    "capacity-scheduler.xml",
    "fair-scheduler.xml",
    "tez-site.xml",
    "hive-site.xml",
    "spark-defaults.conf",
];

const FORMS: &str =
    "give Hadoop's XML files, a script of Hive `set` lines, or `spark-defaults.conf`";

struct Definition {
    text: String,
    origin: Origin,
}

/// Every property read so far, used or not, since `${name}` may refer to any. Each is under today's name.
#[derive(Default)]
struct Definitions {
    latest: IndexMap<String, Definition>,
    finals: FxHashSet<String>,
}

impl Definitions {
    fn key(name: &str) -> &str {
        Prop::named(name)
            .map(Prop::name)
            .filter(|known| !known.contains('*'))
            .unwrap_or(name)
    }

    fn get(&self, name: &str) -> Option<&Definition> {
        self.latest.get(Self::key(name))
    }

    /// A definition in an XML file. It is ignored if it is empty, or if an earlier one was final.
    fn load(&mut self, name: &str, text: &str, is_final: bool, place: Place) {
        let key = Self::key(name);
        if !text.is_empty() && !self.finals.contains(key) {
            self.latest.insert(
                key.into(),
                Definition {
                    text: text.into(),
                    origin: Origin {
                        place,
                        typed: false,
                    },
                },
            );
        }
        if is_final {
            self.finals.insert(key.into());
        }
    }

    /// A setting made in the client, which `final` does not stop.
    fn set(&mut self, name: &str, text: &str, place: Place) {
        let definition = Definition {
            text: text.into(),
            origin: Origin { place, typed: true },
        };
        self.latest.insert(Self::key(name).into(), definition);
    }

    fn read_directory(&mut self, directory: &Path) -> Result<()> {
        let files = Vec::from_iter(
            LOAD_ORDER
                .iter()
                .map(|name| directory.join(name))
                .filter(|file| file.is_file()),
        );
        if files.is_empty() {
            return Err(Error::input(format!(
                "the directory has none of {}",
                LOAD_ORDER.join(", ")
            ))
            .at(Place::new(directory.display()))
            .remedy("name the files themselves"));
        }
        files.iter().try_for_each(|file| self.read_file(file))
    }

    fn read_file(&mut self, path: &Path) -> Result<()> {
        let mut source = Source::open(path)?;
        let head = source.head()?;
        // A failed copy leaves an empty file. Only Spark's is ever empty on purpose.
        if head.trim().is_empty() && !path.ends_with("spark-defaults.conf") {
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
    for (name, Definition { text, origin }) in &definitions.latest {
        if origin.typed || Prop::named(name).is_none() {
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
