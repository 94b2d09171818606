//! A scenario while it is being edited: by its file, then by flags, then by a study.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use strum::IntoEnumIterator;
use toml::Value;
use toml::de::DeTable;

use super::migration::{self, VERSION};
use super::spec::{Count, List, Spec};
use super::toml_text::{SLIPS, as_typed, assign, explain, flattened, note_places};
use crate::conf::{Conf, Origin, Prop, SiteFile, Source};
use crate::dataset::{Group, Patterns, Traits};
use crate::error::{Place, nearest};
use crate::units::Bytes;
use crate::uri::without_secrets;
use crate::{Error, Result};

/// The key that sets whatever the format obeys for the size of a split. Under `nline` it counts lines.
pub(super) const SPLIT_SIZE: &str = "split_size";

/// Short names for the properties that are swept most.
const ALIASES: [(&str, Prop); 5] = [
    ("maxsize", Prop::MaxSize),
    ("minsize", Prop::MinSize),
    ("minsize_per_node", Prop::MinSizePerNode),
    ("minsize_per_rack", Prop::MinSizePerRack),
    ("lines_per_map", Prop::LinesPerMap),
];

const NODE_MEMORY: RangeInclusive<Bytes> = Bytes::mib(1)..=Bytes::gib(16 << 10);
const COMPRESSION: RangeInclusive<f64> = 1.0..=10_000.0;
const REPLICATION: RangeInclusive<u16> = 1..=512;
const REPLAY_ERROR: RangeInclusive<f64> = 0.0..=1000.0;

/// The property that a key of `--set` or `--vary` names, if it names one.
pub(super) fn property_of(key: &str) -> Option<Prop> {
    aliased_by(key).or_else(|| Prop::named(property_name(key)))
}

fn aliased_by(key: &str) -> Option<Prop> {
    ALIASES
        .iter()
        .find(|(alias, _)| *alias == key)
        .map(|&(_, prop)| prop)
}

/// `key` without the table and the quotes that a property has in a scenario.
fn property_name(key: &str) -> &str {
    key.strip_prefix("conf.").unwrap_or(key).trim_matches('"')
}

pub(super) fn is_format_key(key: &str) -> bool {
    key == "job.format" || key == "format"
}

/// The shortest key for the property of this name.
pub(super) fn key_of(name: &'static str) -> &'static str {
    ALIASES
        .iter()
        .find(|(_, prop)| prop.name() == name)
        .map_or(name, |(alias, _)| alias)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Draft {
    pub spec: Spec,
    pub conf: Conf,
    /// A split size that is yet to be turned into properties.
    pub(super) split_size: Option<u64>,
    /// Where each key was set, by its dotted path.
    places: BTreeMap<String, Place>,
}

impl Draft {
    /// Reads a scenario. `name` is for messages, and its paths are relative to `directory`.
    pub fn parse(text: &str, name: &str, directory: &Path) -> Result<Self> {
        let text = &as_typed(text);
        let line_ends: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let place = |offset: usize| {
            let lines_before = line_ends.partition_point(|&end| end < offset);
            Place::line(name, lines_before as u64 + 1)
        };
        let located = |error: toml::de::Error| {
            let place = error
                .span()
                .map_or(Place::new(name), |span| place(span.start));
            explain(error.message()).at(place)
        };
        let mut draft = Self::default();
        let table = DeTable::parse(text).map_err(located)?.into_inner();
        note_places(&table, "", &mut |key, offset| {
            draft.places.insert(key, place(offset));
        });
        // A later version may have keys that this one would refuse, so the version is checked before them.
        check_version(&table).map_err(|error| error.at(draft.place("version")))?;
        draft.spec = toml::from_str(text).map_err(located)?;

        draft.spec.remove_secrets();
        for path in draft.spec.input.local_paths() {
            *path = directory.join(&path);
        }
        // Within one file, a node's own keys win over the NodeManager's properties.
        let stated = draft.spec.cluster.clone();
        let conf = draft.take_properties();
        draft.lay_over(&conf)?;
        let cluster = &mut draft.spec.cluster;
        cluster.memory = stated.memory.or(cluster.memory);
        cluster.cores = stated.cores.or(cluster.cores);
        migration::upgrade(&mut draft);
        Ok(draft)
    }

    /// Moves the properties out of the tables for single site files, `[site]` and `[conf]`, in that order.
    fn take_properties(&mut self) -> Conf {
        let mut site = std::mem::take(&mut self.spec.site);
        let own = std::mem::take(&mut self.spec.conf);
        let mut conf = Conf::default();
        let mut take = |section: &str, table: &toml::Table, source| {
            for (name, value) in flattened(table) {
                let place = self.place(&format!("{section}.{name}"));
                conf.set(&name, &without_secrets(&value), Origin { place, source });
            }
        };
        for file in SiteFile::iter() {
            if let Some(Value::Table(table)) = site.remove(file.name()) {
                take(&format!("site.{}", file.name()), &table, Source::Site(file));
            }
        }
        take("site", &site, Source::Inherited);
        take("conf", &own, Source::Typed);
        conf
    }

    /// Whether it names the same listings of files and hosts as `other`.
    pub fn names_the_listings_of(&self, other: &Self) -> bool {
        let ours = &self.spec.input;
        let theirs = &other.spec.input;
        ours.listing == theirs.listing
            && ours.data == theirs.data
            && ours.topology == theirs.topology
    }

    /// Whether, given the same listings, it has the same files as `other` before any format reads them.
    pub fn has_the_files_of(&self, other: &Self) -> bool {
        let ours = &self.spec;
        let theirs = &other.spec;
        let draws_alike = ours.files.is_empty() || ours.seed == theirs.seed;
        ours.files == theirs.files
            && ours.traits == theirs.traits
            && ours.input.paths == theirs.input.paths
            && draws_alike
    }

    /// Checks the range of each key, as reading a file does.
    pub fn check_ranges(&self) -> Result<()> {
        let whole = Value::try_from(&self.spec).map_err(Error::input)?;
        whole
            .try_into::<Spec>()
            .map(drop)
            .map_err(|error| Error::input(error.to_string().trim_end().replace('\n', " ")))
    }

    /// Where `key` was set, or else the nearest table around it.
    pub fn place(&self, key: &str) -> Place {
        let mut around = std::iter::successors(Some(key), |key| Some(key.rsplit_once('.')?.0));
        around
            .find_map(|key| self.places.get(key).cloned())
            .unwrap_or_else(|| Place::new(key))
    }

    pub fn set_pools(&mut self, pools: &[String]) {
        self.spec.job.pools = List(pools.to_vec());
        self.places.insert("job.pools".into(), Place::new("--pool"));
    }

    /// Lays properties over these. A node's size moves to its scenario key, so that it is kept in one place.
    pub fn lay_over(&mut self, later: &Conf) -> Result<()> {
        self.conf.extend(later);
        self.conf
            .retain(|prop| prop != Prop::NodeMemory && prop != Prop::NodeCores);
        let cluster = &mut self.spec.cluster;
        cluster.memory = later
            .positive(Prop::NodeMemory)?
            .map(Bytes::mib)
            .or(cluster.memory);
        cluster.cores = later
            .positive(Prop::NodeCores)?
            .map(|cores| Count(cores as usize))
            .or(cluster.cores);
        Ok(())
    }

    /// Sets a property, as `-D` does.
    pub fn define(&mut self, name: &str, text: &str, place: Place) -> Result<()> {
        let mut conf = Conf::default();
        let source = Source::Typed;
        conf.set(name, &without_secrets(text), Origin { place, source });
        self.lay_over(&conf)
    }

    /// Sets any scenario key or property, as `--set` does. Only a short name for a size takes units.
    pub fn set(&mut self, key: &str, text: &str, place: Place) -> Result<()> {
        let located = |error: Error| error.at(place.clone());
        let size = || text.parse::<Bytes>().map_err(located);
        let name = property_name(key);
        if let Some(prop) = aliased_by(key) {
            let plain = if prop.is_size() {
                &size()?.0.to_string()
            } else {
                text
            };
            self.define(prop.name(), plain, place)?;
        } else if name != key || Prop::named(name).is_some() {
            self.define(name, text, place)?;
        } else if key == SPLIT_SIZE {
            self.split_size = Some(size()?.0);
        } else if is_format_key(key) {
            let choice = text.trim_matches('"').parse().map_err(located)?;
            self.spec.job.set_format(choice);
        } else {
            self.set_key(key, text).map_err(located)?;
            self.places.insert(key.to_owned(), place);
        }
        Ok(())
    }

    fn set_key(&mut self, key: &str, text: &str) -> Result<()> {
        // As a number, release 2.10 would be 2.1.
        let is_release = matches!(key, "cluster.hadoop" | "cluster.hive") && !text.starts_with('"');
        let value = match text.parse::<Value>() {
            Ok(value) if !is_release => value,
            _ => text.into(),
        };
        let path: Vec<_> = match key.strip_prefix("sweep.") {
            Some(swept) => vec!["sweep", swept],
            None => key
                .split(['.', '[', ']'])
                .filter(|part| !part.is_empty())
                .collect(),
        };
        let mut whole = Value::try_from(&self.spec).map_err(Error::input)?;
        assign(&mut whole, &path, &value)?;
        self.spec = whole
            .try_into()
            .map_err(|error| self.refusal(key, text, &error))?;
        self.spec.remove_secrets();
        Ok(())
    }

    /// Why `key` cannot be set to `text`, with the key or property that may have been meant.
    fn refusal(&self, key: &str, text: &str, error: &toml::de::Error) -> Error {
        let mut in_sections = ["cluster", "job", "input"]
            .into_iter()
            .map(|section| format!("{section}.{key}"));
        let aliases = ALIASES.map(|(alias, _)| alias);
        if !key.contains('.')
            && let Some(full) = in_sections.find(|full| self.clone().set_key(full, text).is_ok())
        {
            explain(error.message()).remedy(format!("did you mean `{full}`?"))
        } else if let Some(name) = Prop::nearest_name(key).or_else(|| nearest(key, aliases, SLIPS))
        {
            Error::input(format!("`{key}` is no key")).remedy(format!("did you mean `{name}`?"))
        } else {
            explain(error.message())
        }
    }

    /// Checks what no single key's type can.
    pub fn check(&self) -> Result<()> {
        let spec = &self.spec;
        if let Some(calibration) = &spec.calibration
            && !REPLAY_ERROR.contains(&calibration.replay_error)
        {
            return self.fault(
                "calibration.replay_error",
                "replay_error must be from 0 to 1000",
                "calibrate again",
            );
        }
        if spec.traits.len() > Traits::MAX {
            let message = format!("there are more than {} [[traits]]", Traits::MAX);
            return self.fault("traits", &message, "merge their patterns with {a,b}");
        }
        for kind in &spec.cluster.kinds {
            self.check_memory("cluster.kinds", kind.memory)?;
        }
        self.check_memory("cluster.memory", spec.cluster.memory)?;
        for (index, group) in spec.files.iter().enumerate() {
            self.check_group(&format!("files.{index}"), group)?;
        }
        for (index, traits) in spec.traits.iter().enumerate() {
            self.check_traits(&format!("traits.{index}"), traits)?;
        }
        Ok(())
    }

    fn check_memory(&self, key: &str, memory: Option<Bytes>) -> Result<()> {
        if memory.is_some_and(|memory| !NODE_MEMORY.contains(&memory)) {
            return self.fault(
                key,
                "a node's memory must be from 1MiB to 16TiB",
                "give it a unit, as in \"64GiB\"",
            );
        }
        Ok(())
    }

    fn check_group(&self, table: &str, group: &Group) -> Result<()> {
        self.check_compression(table, group.compression)?;
        if let Err(error) = group.check() {
            return Err(error.at(self.place(&format!("{table}.size"))));
        }
        let has_copies = group
            .replication
            .is_none_or(|copies| REPLICATION.contains(&copies));
        if group.block_size == Some(Bytes(0)) || !has_copies {
            return self.fault(
                table,
                "block_size must be above 0, and replication from 1 to 512",
                "correct it",
            );
        }
        Ok(())
    }

    fn check_traits(&self, table: &str, traits: &Traits) -> Result<()> {
        self.check_compression(table, traits.compression)?;
        if let Some(pattern) = &traits.pattern {
            Patterns::new([pattern])
                .map_err(|error| error.at(self.place(&format!("{table}.match"))))?;
        }
        Ok(())
    }

    fn check_compression(&self, table: &str, ratio: Option<f64>) -> Result<()> {
        if ratio.is_some_and(|ratio| !COMPRESSION.contains(&ratio)) {
            return self.fault(
                &format!("{table}.compression"),
                "compression must be from 1 to 10000",
                "give uncompressed bytes for each stored one, such as 4",
            );
        }
        Ok(())
    }

    fn fault(&self, key: &str, message: &str, remedy: &str) -> Result<()> {
        Err(Error::input(message).at(self.place(key)).remedy(remedy))
    }
}

/// Refuses a scenario in a version of the format that this release does not know.
fn check_version(scenario: &DeTable) -> Result<()> {
    let version = scenario
        .get("version")
        .and_then(|version| version.get_ref().as_integer()?.as_str().parse::<u32>().ok());
    match version {
        Some(version) if !(1..=VERSION).contains(&version) => {
            let message = format!(
                "this is a version {version} scenario, and this splitsim reads versions 1 to {VERSION}"
            );
            Err(Error::input(message).remedy("install a newer splitsim"))
        }
        _ => Ok(()),
    }
}
