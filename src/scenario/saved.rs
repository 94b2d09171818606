//! A scenario as files that run again on their own, wherever the originals have gone.

use std::borrow::Cow;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::migration::VERSION;
use super::spec::{List, Spec};
use super::{Concern, Count, Scenario};
use crate::cluster::{ListedHosts, NodeId, Storage, Topology};
use crate::conf::{Conf, Source};
use crate::dataset::Inventory;
use crate::import::{URL_ENCODED, is_remark};
use crate::{Error, Result};

const INVENTORY: &str = "inventory.csv";
const TOPOLOGY: &str = "topology.csv";
/// What is percent-encoded in the names of a row that is marked as [`URL_ENCODED`].
const ESCAPED_IN_HOST: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b':');
const ESCAPED_IN_PATH: &AsciiSet = &ESCAPED_IN_HOST.remove(b'/');

impl Scenario {
    /// The name of the saved scenario in an output directory.
    pub(crate) const FILE: &str = "scenario.toml";

    /// What an output directory may hold of a scenario.
    pub(crate) const FILES: [&str; 3] = [Self::FILE, INVENTORY, TOPOLOGY];

    /// Whether `file` is a saved scenario that holds a calibration.
    pub(crate) fn is_calibration(file: &Path) -> bool {
        let table = std::fs::read_to_string(file)
            .ok()
            .and_then(|text| text.parse::<toml::Table>().ok());
        table.is_some_and(|table| table.contains_key("calibration"))
    }

    /// The scenario with every flag applied, and copies of what was read from listings. Each comes with its name.
    pub(crate) fn saved(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let parts = self.case.parts();
        let mut spec = self.spec().clone();
        spec.version = Some(VERSION);
        spec.seed = Some(parts.seed.0);
        spec.runs = Some(Count(parts.runs));
        spec.job.format = Some(parts.job.choice);
        let mut conf = self.draft.conf.clone();
        conf.look_through(parts.job.choice.site_view());
        save_properties(&conf, &mut spec);
        for path in &mut spec.input.data.0 {
            *path = std::path::absolute(&path).map_err(Error::other)?;
        }

        let mut files = Vec::new();
        if let Some(listed) = self
            .sources
            .inventory
            .as_ref()
            .filter(|_| spec.input.data.0.is_empty())
        {
            files.push((
                INVENTORY,
                inventory_csv(listed, &parts.source.below_input_paths()?).map_err(Error::other)?,
            ));
            spec.input.listing = Some(INVENTORY.into());
            spec.cluster.storage = spec
                .cluster
                .storage
                .or(listed.storage.filter(|&storage| storage != Storage::Hdfs));
        }
        if let Some(ListedHosts { topology, workers }) = self.sources.hosts() {
            files.push((
                TOPOLOGY,
                topology_csv(topology, workers).map_err(Error::other)?,
            ));
            spec.input.topology = List(vec![TOPOLOGY.into()]);
        }
        let mut table = toml::Table::try_from(&spec).map_err(Error::other)?;
        prune(&mut table);
        let assumed = self
            .assumed_cluster()
            .into_iter()
            .chain(self.assumptions(Concern::Time));
        let header: String = assumed
            .map(|line| format!("# {}\n", line.replace(char::is_control, " ")))
            .collect();
        files.push((
            Self::FILE,
            format!("# Written by splitsim.\n{header}\n{table}").into_bytes(),
        ));
        Ok(files)
    }
}

/// Each site file keeps its own table, since another engine would see other files. Of the rest, only what wins is kept.
fn save_properties(conf: &Conf, spec: &mut Spec) {
    for setting in conf.given() {
        let number = setting
            .text
            .parse::<i64>()
            .ok()
            .filter(|number| number.to_string() == setting.text);
        let value = number.map_or_else(|| setting.text.as_str().into(), toml::Value::from);
        let table = match setting.origin.source {
            Source::Site(file) => spec
                .site
                .entry(file.name())
                .or_insert(toml::Table::new().into())
                .as_table_mut(),
            _ if !conf
                .settings()
                .any(|(_, winner)| std::ptr::eq(winner, setting)) =>
            {
                None
            }
            Source::Typed | Source::Script => Some(&mut spec.conf),
            Source::Inherited => Some(&mut spec.site),
        };
        if let Some(table) = table {
            table.insert(setting.name.clone(), value);
        }
    }
}

/// Drops empty tables and lists.
fn prune(table: &mut toml::Table) {
    table.retain(|_, value| match value {
        toml::Value::Table(inner) => {
            prune(inner);
            !inner.is_empty()
        }
        toml::Value::Array(items) => !items.is_empty(),
        _ => true,
    });
}

/// Whether a name reads back as it is, and no spreadsheet would run a part of it as a formula.
fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphanumeric() || "/._".contains(first))
        && !name.ends_with(char::is_whitespace)
        && !name.contains(|letter: char| letter.is_control() || matches!(letter, ',' | ';' | '"'))
        && !is_remark(name)
}

/// A host and its rack, as they are written.
struct SavedNode {
    host: String,
    rack: String,
    is_encoded: bool,
}

impl SavedNode {
    fn new(topology: &Topology, node: NodeId) -> Self {
        let host = topology.host(node);
        let rack = topology.rack_name(topology.rack_of(node));
        let is_word = |name: &str| {
            name.chars()
                .all(|letter| letter.is_alphanumeric() || "-._".contains(letter))
        };
        if is_plain(host) && is_word(host) && rack.split('/').all(is_word) {
            return Self {
                host: host.into(),
                rack: rack.into(),
                is_encoded: false,
            };
        }
        Self {
            host: utf8_percent_encode(host, ESCAPED_IN_HOST).to_string(),
            rack: utf8_percent_encode(rack, ESCAPED_IN_PATH).to_string(),
            is_encoded: true,
        }
    }
}

fn topology_csv(topology: &Topology, workers: usize) -> csv::Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(["host", "rack", URL_ENCODED])?;
    for node in topology.nodes().take(workers) {
        let saved = SavedNode::new(topology, node);
        table.serialize((saved.host, saved.rack, saved.is_encoded.then_some(true)))?;
    }
    table
        .into_inner()
        .map_err(|error| error.into_error().into())
}

fn inventory_csv(inventory: &Inventory, files: &[usize]) -> csv::Result<Vec<u8>> {
    let topology = &inventory.topology;
    let nodes: Vec<SavedNode> = topology
        .nodes()
        .map(|node| SavedNode::new(topology, node))
        .collect();
    let mut table = csv::Writer::from_writer(Vec::new());
    let mut locations = String::new();
    table.write_record([
        "path",
        "size",
        "block_size",
        "locations",
        "replication",
        URL_ENCODED,
    ])?;
    for &file in files {
        let path = inventory.path(file);
        let mut is_encoded = !is_plain(path);
        locations.clear();
        for (block, replicas) in inventory.blocks(file).enumerate() {
            locations.push_str(if block > 0 { "|" } else { "" });
            for (index, replica) in replicas.iter().enumerate() {
                let node = &nodes[replica.index()];
                locations.extend([
                    if index > 0 { " " } else { "" },
                    &node.rack,
                    "/",
                    &node.host,
                ]);
                is_encoded |= node.is_encoded;
            }
        }
        let path: Cow<str> = if is_encoded {
            utf8_percent_encode(path, ESCAPED_IN_PATH).into()
        } else {
            path.into()
        };
        let layout = inventory.layout(file);
        table.serialize((
            path,
            inventory.size(file),
            layout.block_size,
            &locations,
            layout.replication,
            is_encoded.then_some(true),
        ))?;
    }
    table
        .into_inner()
        .map_err(|error| error.into_error().into())
}
