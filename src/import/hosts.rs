//! Finds a host under the many ways that tools write its name.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use super::console::quoted;
use crate::cluster::{NodeId, Topology};
use crate::units::grouped;
use crate::{Error, Result};

/// Matches names regardless of letter case, a trailing dot, or a missing domain.
#[derive(Default)]
pub(super) struct Names {
    nodes: FxHashMap<String, NodeId>,
    /// The nodes whose full names begin with each label.
    by_label: FxHashMap<String, Vec<NodeId>>,
}

impl Names {
    pub fn of(topology: &Topology) -> Self {
        let mut names = Self::default();
        for node in topology.nodes() {
            names.insert(topology.host(node), node);
        }
        names
    }

    pub fn insert(&mut self, name: &str, node: NodeId) {
        let name = canonical(name);
        if let Some(label) = first_label(&name) {
            let nodes = self.by_label.entry(label.to_owned()).or_default();
            if nodes.last() != Some(&node) {
                nodes.push(node);
            }
        }
        self.nodes.entry(name).or_insert(node);
    }

    pub fn find(&self, name: &str) -> Result<Option<NodeId>> {
        let name = canonical(name);
        if let Some(&node) = self.nodes.get(&name) {
            return Ok(Some(node));
        }
        if let Some(label) = first_label(&name) {
            // A short name stands for one full name only: `dn1.east` and `dn1.west` are two hosts.
            if self.by_label.contains_key(label) {
                return Ok(None);
            }
            return Ok(self.nodes.get(label).copied());
        }
        match self.by_label.get(&name).map(Vec::as_slice) {
            None => Ok(None),
            Some(&[node]) => Ok(Some(node)),
            Some(_) => Err(Error::input(format!(
                "{} is the short name of several hosts",
                quoted(&name)
            ))
            .remedy("write the host's full name")),
        }
    }
}

pub(super) fn canonical(name: &str) -> String {
    name.trim_end_matches('.').to_ascii_lowercase()
}

fn first_label(name: &str) -> Option<&str> {
    let (label, _) = name.split_once('.')?;
    if is_address(name) { None } else { Some(label) }
}

pub(super) fn is_address(host: &str) -> bool {
    host.parse::<IpAddr>().is_ok()
}

/// The host of `host:port` or `[address]:port`.
pub(super) fn without_port(host: &str) -> Option<&str> {
    let (host, port) = host.rsplit_once(':')?;
    port.parse::<u16>().ok()?;
    Some(host.trim_matches(['[', ']']))
}

/// The host that a cell of a table names, less any port; `None` if it cannot be one.
pub(super) fn host_in(cell: &str) -> Option<&str> {
    if is_address(cell) {
        return Some(cell);
    }
    let host = without_port(cell).unwrap_or(cell);
    let is_name = host.starts_with(char::is_alphanumeric)
        && host.contains(char::is_alphabetic)
        && host
            .chars()
            .all(|letter| letter.is_alphanumeric() || "-._".contains(letter));
    (is_name || is_address(host)).then_some(host)
}

/// A rack's name with the one slash that Hadoop starts it with.
pub(super) fn rack_path(name: &str) -> String {
    format!("/{}", name.trim_start_matches('/'))
}

/// Adds a host, within the limit on nodes.
pub(super) fn add(topology: &mut Topology, host: &str, rack: &str) -> Result<NodeId> {
    let node = topology.add(host, rack);
    if topology.node_count() > Topology::MAX_NODES {
        return Err(Error::input(format!(
            "there are more hosts than the limit of {}",
            grouped(Topology::MAX_NODES as u64)
        )));
    }
    Ok(node)
}

/// The error for two hosts that may be one, since one is known by its address and the other by its name.
pub(super) fn unlinked(one: &str, other: &str) -> Error {
    Error::input(format!("nothing says whether {} and {} are the same host", quoted(one), quoted(other)))
        .remedy("add the output of `hdfs dfsadmin -printTopology` to --cluster: it links addresses to names")
}

pub(super) fn in_two_racks(host: &str, one: &str, other: &str) -> Error {
    Error::input(format!(
        "{} is in two racks, {} and {}",
        quoted(host),
        quoted(one),
        quoted(other)
    ))
    .remedy("give each host one rack")
}
