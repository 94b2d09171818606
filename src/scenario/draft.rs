//! A scenario while it is being edited: by its file, then by flags, then by a study.

use std::collections::BTreeMap;
use std::path::Path;

use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::spec::{Count, List, Spec, VERSION};
use crate::conf::{Conf, Origin, Prop};
use crate::dataset::{Patterns, Traits};
use crate::error::{Place, nearest};
use crate::units::Bytes;
use crate::{Error, Result};

/// Short names for the properties that are swept most.
const ALIASES: [(&str, Prop); 5] = [
    ("maxsize", Prop::MaxSize),
    ("minsize", Prop::MinSize),
    ("minsize_per_node", Prop::MinSizePerNode),
    ("minsize_per_rack", Prop::MinSizePerRack),
    ("lines_per_map", Prop::LinesPerMap),
];

/// The property that a key of `--set` or `--vary` names, if it names one.
pub(crate) fn property_of(key: &str) -> Option<Prop> {
    let alias = ALIASES
        .iter()
        .find(|(alias, _)| *alias == key)
        .map(|&(_, prop)| prop);
    alias.or_else(|| Prop::named(key.strip_prefix("conf.").unwrap_or(key).trim_matches('"')))
}

/// The shortest key that names `prop`.
pub(crate) fn key_of(prop: Prop) -> &'static str {
    ALIASES
        .iter()
        .find(|&&(_, aliased)| aliased == prop)
        .map_or(prop.name(), |(alias, _)| alias)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Draft {
    pub spec: Spec,
    pub conf: Conf,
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
        if let Some(version) = version.filter(|&version| version != VERSION) {
            return Err(Error::input(format!(
                "this is a version {version} scenario, and this splitsim reads version {VERSION}"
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
        let mut conf = Conf::default();
        for (section, table) in [
            ("site", std::mem::take(&mut draft.spec.site)),
            ("conf", std::mem::take(&mut draft.spec.conf)),
        ] {
            for (key, value) in flattened(&table) {
                conf.set(
                    &key,
                    &value,
                    Origin {
                        place: draft.place(&format!("{section}.{key}")),
                        typed: section == "conf",
                    },
                );
            }
        }
        let cluster = draft.spec.cluster.clone();
        draft.lay_over(&conf)?;
        draft.spec.cluster.memory = cluster.memory.or(draft.spec.cluster.memory);
        draft.spec.cluster.cores = cluster.cores.or(draft.spec.cluster.cores);
        Ok(draft)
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
        conf.set(name, text, Origin { place, typed: true });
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

/// Undoes what pasting adds: other line ends, a prompt or a code fence, and unbreakable spaces around keys.
fn as_typed(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines = text.lines().map(|line| match line.trim_start() {
        pasted if pasted.starts_with("```") || pasted.starts_with("$ ") => "\n".to_owned(),
        _ => {
            let (unquoted, rest) = line.split_at(line.find(['"', '\'']).unwrap_or(line.len()));
            format!("{}{rest}\n", unquoted.replace('\u{a0}', " "))
        }
    });
    lines.collect()
}

/// Sets `path` below `target`. A key below a list of tables goes to the one numbered, or else to them all.
fn assign(target: &mut Value, path: &[&str], value: &Value) -> Result<()> {
    let Some((&first, rest)) = path.split_first() else {
        *target = value.clone();
        return Ok(());
    };
    match (target, first.parse::<usize>()) {
        (Value::Array(items), Ok(index)) if index < items.len() => {
            assign(&mut items[index], rest, value)
        }
        (Value::Array(items), Err(_)) => items
            .iter_mut()
            .try_for_each(|item| assign(item, path, value)),
        (Value::Table(table), Err(_)) => {
            let is_list = ["files", "traits", "kinds"].contains(&first);
            let fresh = if is_list {
                Value::Array(vec![Table::new().into()])
            } else {
                Table::new().into()
            };
            assign(table.entry(first).or_insert(fresh), rest, value)
        }
        _ => Err(Error::input(format!("there is no `{first}` there"))
            .remedy("lists count from 0, as in files.0.count")),
    }
}

/// Each dotted key with its text, since a property's name may be written without quotes. Lists become `a,b`.
pub(super) fn flattened(table: &Table) -> Vec<(String, String)> {
    fn text(value: &Value) -> String {
        match value {
            Value::String(text) => text.clone(),
            Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
            other => other.to_string(),
        }
    }
    let entries = table.iter().flat_map(|(key, value)| match value {
        Value::Table(inner) => flattened(inner)
            .into_iter()
            .map(|(rest, text)| (format!("{key}.{rest}"), text))
            .collect(),
        other => vec![(key.clone(), text(other))],
    });
    entries.collect()
}

fn note_places(table: &DeTable, prefix: &str, note: &mut impl FnMut(String, usize)) {
    for (key, value) in table {
        let path = format!("{prefix}{}", key.get_ref());
        match value.get_ref() {
            DeValue::Table(inner) => note_places(inner, &format!("{path}."), note),
            DeValue::Array(items) => {
                for (index, inner) in items
                    .iter()
                    .enumerate()
                    .filter_map(|(index, item)| Some((index, item.get_ref().as_table()?)))
                {
                    note_places(inner, &format!("{path}.{index}."), note);
                }
            }
            _ => {}
        }
        note(path, key.span().start);
    }
}

/// Serde's message, with the nearest key where one is unknown.
fn explain(message: &str) -> Error {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.starts_with("unknown "), quoted.next()) {
        (true, Some(unknown)) => {
            let (known, what): (Vec<_>, _) =
                (quoted.collect(), if message.starts_with("unknown field") { "key" } else { "choice" });
            Error::input(format!("unknown {what} `{unknown}`")).remedy(
                match nearest(unknown, known.iter().copied(), 2.max(unknown.len() / 3)) {
                    Some(key) => format!("did you mean `{key}`?"),
                    None => format!("here splitsim takes {}", known.join(", ")),
                },
            )
        }
        _ if message.starts_with("invalid type: string")
            && ["64", "usize", "u16", "u32", "boolean"].iter().any(|wanted| message.ends_with(wanted)) =>
        {
            Error::input(plainly(message)).remedy("write it as a bare value, with no quotes or unit")
        }
        _ if message.contains("help:") => Error::input(message.trim_end()),
        _ => Error::input(plainly(message))
            .remedy("a scenario is TOML, with straight quotes around text and units; `splitsim init` shows every key"),
    }
}

/// Without the names of Rust's types.
fn plainly(message: &str) -> String {
    let whole = ["u16", "u32", "u64", "usize", "i64"]
        .into_iter()
        .fold(message.trim_end().to_owned(), |text, name| {
            text.replace(name, "a whole number")
        });
    whole.replace("f64", "a number")
}
