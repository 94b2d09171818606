//! A scenario while it is being edited: by its file, then by flags, then by a study.

use std::collections::BTreeMap;
use std::path::Path;

use strum::IntoEnumIterator;
use toml::Value;
use toml::de::DeTable;

use super::migration::{self, VERSION};
use super::spec::{Count, List, Spec};
use super::toml_text::{as_typed, assign, explain, flattened, note_places};
use crate::conf::{Conf, Origin, Prop, SiteFile, Source};
use crate::dataset::{Patterns, Traits};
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

/// The property that a key of `--set` or `--vary` names, if it names one.
pub(super) fn property_of(key: &str) -> Option<Prop> {
    let alias = ALIASES
        .iter()
        .find(|(alias, _)| *alias == key)
        .map(|&(_, prop)| prop);
    alias.or_else(|| Prop::named(key.strip_prefix("conf.").unwrap_or(key).trim_matches('"')))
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
            Place::line(
                name,
                line_ends.partition_point(|&end| end < offset) as u64 + 1,
            )
        };
        let located = |error: toml::de::Error| {
            explain(error.message()).at(error
                .span()
                .map_or(Place::new(name), |span| place(span.start)))
        };
        let mut draft = Self::default();
        let table = DeTable::parse(text).map_err(located)?.into_inner();
        note_places(&table, "", &mut |key, offset| {
            drop(draft.places.insert(key, place(offset)))
        });
        let version = table
            .get("version")
            .and_then(|version| version.get_ref().as_integer()?.as_str().parse::<u32>().ok());
        if let Some(version) = version.filter(|&version| !(1..=VERSION).contains(&version)) {
            return Err(Error::input(format!(
                "this is a version {version} scenario, and this splitsim reads versions 1 to {VERSION}"
            ))
            .at(draft.place("version"))
            .remedy("install a newer splitsim"));
        }
        draft.spec = toml::from_str(text).map_err(located)?;

        draft.spec.remove_secrets();
        let input = &mut draft.spec.input;
        for path in input
            .listing
            .iter_mut()
            .chain(&mut input.data.0)
            .chain(&mut input.topology.0)
        {
            *path = directory.join(&path);
        }
        let conf = draft.take_properties();
        let cluster = draft.spec.cluster.clone();
        draft.lay_over(&conf)?;
        draft.spec.cluster.memory = cluster.memory.or(draft.spec.cluster.memory);
        draft.spec.cluster.cores = cluster.cores.or(draft.spec.cluster.cores);
        migration::upgrade(&mut draft);
        Ok(draft)
    }

    /// Moves the properties out of `[site]`, its tables for single site files, and `[conf]`, in that order.
    fn take_properties(&mut self) -> Conf {
        let mut site = std::mem::take(&mut self.spec.site);
        let mut tables = Vec::new();
        for file in SiteFile::iter() {
            if let Some(Value::Table(table)) = site.remove(file.name()) {
                tables.push((format!("site.{}", file.name()), table, Source::Site(file)));
            }
        }
        tables.push(("site".into(), site, Source::Inherited));
        tables.push((
            "conf".into(),
            std::mem::take(&mut self.spec.conf),
            Source::Typed,
        ));

        let mut conf = Conf::default();
        for (section, table, source) in tables {
            for (name, value) in flattened(&table) {
                conf.set(
                    &name,
                    &without_secrets(&value),
                    Origin {
                        place: self.place(&format!("{section}.{name}")),
                        source,
                    },
                );
            }
        }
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
        conf.set(
            name,
            &without_secrets(text),
            Origin {
                place,
                source: Source::Typed,
            },
        );
        self.lay_over(&conf)
    }

    /// Sets any scenario key or property, as `--set` does. Only a short name for a size takes units.
    pub fn set(&mut self, key: &str, text: &str, place: Place) -> Result<()> {
        match (
            property_of(key),
            key.strip_prefix("conf.").unwrap_or(key).trim_matches('"'),
        ) {
            (Some(prop), name) if Prop::named(name).is_none() => {
                let plain = if prop.is_size() {
                    text.parse::<Bytes>().map(|size| size.0.to_string())
                } else {
                    Ok(text.into())
                };
                self.define(
                    prop.name(),
                    &plain.map_err(|error| error.at(place.clone()))?,
                    place,
                )
            }
            (prop, name) if prop.is_some() || name != key => self.define(name, text, place),
            _ if key == SPLIT_SIZE => {
                self.split_size = Some(text.parse::<Bytes>().map_err(|error| error.at(place))?.0);
                Ok(())
            }
            _ if key == "job.format" || key == "format" => {
                self.spec.job.set_format(
                    text.trim_matches('"')
                        .parse()
                        .map_err(|error: Error| error.at(place))?,
                );
                Ok(())
            }
            _ => {
                self.set_key(key, text)
                    .map_err(|error| error.at(place.clone()))?;
                self.places.insert(key.to_owned(), place);
                Ok(())
            }
        }
    }

    fn set_key(&mut self, key: &str, text: &str) -> Result<()> {
        // As a number, release 2.10 would be 2.1.
        let is_release = matches!(key, "cluster.hadoop" | "cluster.hive") && !text.starts_with('"');
        let value = text
            .parse::<Value>()
            .ok()
            .filter(|_| !is_release)
            .unwrap_or_else(|| text.into());
        let mut whole = Value::try_from(&self.spec).map_err(Error::input)?;
        let path: Vec<_> = match key.split_once('.') {
            Some(("sweep", swept)) => vec!["sweep", swept],
            _ => key
                .split(['.', '[', ']'])
                .filter(|part| !part.is_empty())
                .collect(),
        };
        assign(&mut whole, &path, &value)?;
        let sections = ["cluster", "job", "input"];
        self.spec = whole.try_into().map_err(|error: toml::de::Error| {
            let in_section = sections
                .into_iter()
                .find(|section| self.clone().takes(section, key, text));
            match (
                in_section,
                Prop::nearest_name(key)
                    .or_else(|| nearest(key, ALIASES.map(|(alias, _)| alias), 2)),
            ) {
                (Some(section), _) => {
                    explain(error.message()).remedy(format!("did you mean `{section}.{key}`?"))
                }
                (None, Some(name)) => Error::input(format!("`{key}` is no key"))
                    .remedy(format!("did you mean `{name}`?")),
                (None, None) => explain(error.message()),
            }
        })?;
        self.spec.remove_secrets();
        Ok(())
    }

    fn takes(&mut self, section: &str, key: &str, text: &str) -> bool {
        !key.contains('.') && self.set_key(&format!("{section}.{key}"), text).is_ok()
    }

    /// Checks what no single key's type can.
    pub fn check(&self) -> Result<()> {
        let spec = &self.spec;
        let fault = |key: &str, message: &str, remedy: &str| {
            Err(Error::input(message).at(self.place(key)).remedy(remedy))
        };
        if spec
            .calibration
            .as_ref()
            .is_some_and(|calibration| !(0.0..=1000.0).contains(&calibration.replay_error))
        {
            return fault(
                "calibration.replay_error",
                "replay_error must be from 0 to 1000",
                "calibrate again",
            );
        }
        if spec.traits.len() > Traits::MAX {
            return fault(
                "traits",
                "there are more than 64 [[traits]]",
                "merge their patterns with {a,b}",
            );
        }
        let sizes = spec
            .cluster
            .kinds
            .iter()
            .map(|kind| ("cluster.kinds", kind.memory));
        for (key, memory) in sizes.chain([("cluster.memory", spec.cluster.memory)]) {
            if memory.is_some_and(|memory| !(Bytes::mib(1)..=Bytes::mib(1 << 24)).contains(&memory))
            {
                return fault(
                    key,
                    "a node's memory must be from 1MiB to 16TiB",
                    "give it a unit, as in \"64GiB\"",
                );
            }
        }
        let ratios = spec
            .files
            .iter()
            .enumerate()
            .map(|(index, group)| (format!("files.{index}.compression"), group.compression));
        let more = spec
            .traits
            .iter()
            .enumerate()
            .map(|(index, traits)| (format!("traits.{index}.compression"), traits.compression));
        if let Some((key, _)) = ratios
            .chain(more)
            .find(|(_, ratio)| ratio.is_some_and(|ratio| !(1.0..=1e4).contains(&ratio)))
        {
            return fault(
                &key,
                "compression must be from 1 to 10000",
                "give uncompressed bytes for each stored one, such as 4",
            );
        }
        for (index, group) in spec.files.iter().enumerate() {
            group
                .check()
                .map(drop)
                .map_err(|error| error.at(self.place(&format!("files.{index}.size"))))?;
            if group.block_size == Some(Bytes(0))
                || group
                    .replication
                    .is_some_and(|copies| !(1..=512).contains(&copies))
            {
                return fault(
                    &format!("files.{index}"),
                    "block_size must be above 0, and replication from 1 to 512",
                    "correct it",
                );
            }
        }
        for (index, pattern) in spec
            .traits
            .iter()
            .enumerate()
            .filter_map(|(index, traits)| Some((index, traits.pattern.as_ref()?)))
        {
            Patterns::new([pattern])
                .map_err(|error| error.at(self.place(&format!("traits.{index}.match"))))?;
        }
        Ok(())
    }
}
