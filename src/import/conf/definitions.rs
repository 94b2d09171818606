//! What every reader of properties adds to: the definitions so far, in order.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Place;
use crate::conf::{Origin, Prop, SiteFile, Source};

/// The remedy for a file that is in none of the forms.
pub(super) const FORMS: &str =
    "give Hadoop's XML files, a script of Hive `set` lines, or `spark-defaults.conf`";

pub(super) struct Definition {
    pub name: String,
    pub text: String,
    pub origin: Origin,
}

/// Every property read so far, used or not, since `${name}` may refer to any. Each is under today's name.
#[derive(Default)]
pub(super) struct Definitions {
    pub all: Vec<Definition>,
    /// Where in `all` each name was last defined.
    latest: FxHashMap<String, usize>,
    finals: FxHashSet<String>,
    /// The site file that is being read, if it is one.
    pub site_file: Option<SiteFile>,
}

impl Definitions {
    fn key(name: &str) -> &str {
        Prop::named(name)
            .map(Prop::name)
            .filter(|known| !known.contains('*'))
            .unwrap_or(name)
    }

    pub fn get(&self, name: &str) -> Option<&Definition> {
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
    pub fn load(&mut self, name: &str, text: &str, is_final: bool, place: Place) {
        let key = Self::key(name);
        if !text.is_empty() && !self.finals.contains(key) {
            let source = self.site_file.map_or(Source::Inherited, Source::Site);
            self.add(name, text, Origin { place, source });
        }
        if is_final {
            self.finals.insert(key.into());
        }
    }

    /// A line of Java properties, which `final` does not stop.
    pub fn set(&mut self, name: &str, text: &str, place: Place) {
        let source = self.site_file.map_or(Source::Typed, Source::Site);
        self.add(name, text, Origin { place, source });
    }

    /// A script's `set` statement, which `final` does not stop.
    pub fn set_in_script(&mut self, name: &str, text: &str, place: Place) {
        let source = Source::Script;
        self.add(name, text, Origin { place, source });
    }
}

pub(super) fn is_property_name(name: &str) -> bool {
    name.contains('.')
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "._-*/".contains(letter))
}
