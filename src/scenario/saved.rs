//! A scenario as files that run again on their own, wherever the originals have gone.

use super::spec::{List, VERSION};
use super::{Count, Scenario};
use crate::dataset::Inventory;
use crate::{Error, Result};

const INVENTORY: &str = "inventory.csv";
const TOPOLOGY: &str = "topology.csv";

impl Scenario {
    /// The name of the saved scenario in an output directory.
    pub(crate) const FILE: &str = "scenario.toml";

    /// The scenario with every flag applied, and copies of what was read from listings. Each comes with its name.
    pub(crate) fn saved(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let (mut spec, mut files) = (self.spec().clone(), Vec::new());
        (spec.version, spec.seed, spec.runs) = (Some(VERSION), Some(self.seed()), Some(Count(self.runs())));
        spec.job.format = Some(self.format);
        for (name, setting) in self.conf().settings() {
            let value = setting.text.parse::<i64>().ok().filter(|number| number.to_string() == setting.text);
            let table = if setting.origin.typed { &mut spec.conf } else { &mut spec.site };
            table.insert(name.to_owned(), value.map_or_else(|| setting.text.as_str().into(), toml::Value::from));
        }
        for path in &mut spec.input.data.0 {
            *path = std::path::absolute(&path).map_err(Error::other)?;
        }
        if let (Some(listed), true) = (&self.given.inventory, spec.input.data.0.is_empty()) {
            files.push((INVENTORY.into(), inventory_csv(listed).map_err(Error::other)?));
            spec.input.listing = Some(INVENTORY.into());
            spec.cluster.storage =
                spec.cluster.storage.or(listed.storage.filter(|storage| *storage != crate::cluster::Storage::Hdfs));
        }
        if let Some((topology, workers)) = self.given.topology() {
            let hosts = topology
                .nodes()
                .take(workers)
                .map(|node| [topology.host(node), topology.rack_name(topology.rack_of(node))]);
            let mut table = csv::Writer::from_writer(Vec::new());
            [["host", "rack"]]
                .into_iter()
                .chain(hosts)
                .try_for_each(|row| table.write_record(row))
                .map_err(Error::other)?;
            files.push((TOPOLOGY.into(), table.into_inner().map_err(Error::other)?));
            spec.input.topology = List(vec![TOPOLOGY.into()]);
        }
        let mut table = toml::Table::try_from(&spec).map_err(Error::other)?;
        prune(&mut table);
        let defaults = self.assumed_cluster().into_iter().chain(self.assumptions(super::Concern::Time));
        let header: String = defaults.map(|line| format!("# {}\n", line.replace(char::is_control, " "))).collect();
        files.push((Self::FILE.into(), format!("# Written by splitsim.\n{header}\n{table}").into_bytes()));
        Ok(files)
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

fn inventory_csv(inventory: &Inventory) -> csv::Result<Vec<u8>> {
    let topology = &inventory.topology;
    let replica: Vec<_> = topology
        .nodes()
        .map(|node| format!("{}/{}", topology.rack_name(topology.rack_of(node)), topology.host(node)))
        .collect();
    let (mut table, mut locations) = (csv::Writer::from_writer(Vec::new()), String::new());
    table.write_record(["path", "size", "block_size", "locations", "replication"])?;
    for file in 0..inventory.len() {
        locations.clear();
        for (block, hosts) in inventory.blocks(file).enumerate() {
            locations.push_str(if block > 0 { "|" } else { "" });
            for (index, host) in hosts.iter().enumerate() {
                locations.extend([if index > 0 { " " } else { "" }, &replica[host.index()]]);
            }
        }
        let (path, layout) = (inventory.path(file), inventory.layout(file));
        // A spreadsheet would run a relative path that starts like a formula.
        let rooted = path.starts_with(['=', '+', '-', '@', '\t', '\r']).then(|| format!("/{path}"));
        table.serialize((
            rooted.as_deref().unwrap_or(path),
            inventory.size(file),
            layout.block_size,
            &locations,
            layout.replication,
        ))?;
    }
    table.into_inner().map_err(|error| error.into_error().into())
}
