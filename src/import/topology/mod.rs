//! A cluster's hosts and racks, from `dfsadmin -printTopology`, `dfsadmin -report`, `yarn node -list` or a table.

use std::path::PathBuf;

use self::mention::{COMMANDS, Mention};
use super::console::Tally;
use super::hosts::{self, Names, canonical, is_address};
use super::source::Source;
use crate::cluster::{NodeId, Topology};
use crate::{Error, Place, Result};

mod bare;
mod forms;
mod mention;
mod table;
#[cfg(test)]
mod tests;

/// A cluster as its listings give it. A host's addresses and other names are its aliases.
#[derive(Debug)]
pub(crate) struct Hosts {
    pub topology: Topology,
    pub form: &'static str,
    pub notes: Vec<String>,
}

/// Merges the listings of one cluster.
pub(crate) fn read_topology(paths: &[PathBuf]) -> Result<Hosts> {
    let mut mentions = Vec::new();
    let mut notes = Vec::new();
    let mut form = None;
    for path in paths {
        let mut source = Source::open(path)?;
        let this = forms::read(&mut source, &mut mentions, &mut notes)
            .map_err(|error| error.at(Place::new(&source.name)))?;
        form = Some(if form.is_none_or(|form| form == this) {
            this
        } else {
            "several host listings"
        });
    }
    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    let everywhere = Place::new(names.join(", "));
    let topology = merged(mentions)
        .and_then(|hosts| build(hosts, &mut notes))
        .map_err(|error| error.at(everywhere))?;
    Ok(Hosts {
        topology,
        form: form.unwrap_or_default(),
        notes,
    })
}

/// One mention for each host.
fn merged(mut mentions: Vec<Mention>) -> Result<Vec<Mention>> {
    // Those that link names go first, so that the others find their host under any of them.
    mentions.sort_by_key(|mention| (!mention.is_saved, mention.names.len() == 1));
    let mut names = Names::default();
    let mut hosts = Vec::<Mention>::new();
    for mention in mentions {
        // Of several names, one that is ambiguous is settled by the others.
        let found = match mention.names.as_slice() {
            _ if mention.is_saved => None,
            [name] => names.find(name)?,
            several => several.iter().find_map(|name| names.find(name).ok()?),
        };
        let node = found.unwrap_or(NodeId(hosts.len() as u32));
        if found.is_none() {
            hosts.push(Mention::default());
        }
        for name in &mention.names {
            names.insert(name, node);
        }
        hosts[node.index()].merge(mention)?;
    }
    Ok(hosts)
}

fn build(mut hosts: Vec<Mention>, notes: &mut Vec<String>) -> Result<Topology> {
    let mut topology = Topology::default();
    let mut absent = Tally::default();
    let mut rackless = Tally::default();
    for host in hosts.extract_if(.., |host| host.in_service == Some(false)) {
        absent.add(host.name());
    }
    let known_only_by = |address| {
        hosts
            .iter()
            .find(|host| host.names.iter().all(|name| is_address(name) == address))
    };
    if let (Some(one), Some(other)) = (known_only_by(true), known_only_by(false))
        && !hosts.iter().all(|host| host.is_saved)
    {
        return Err(hosts::unlinked(one.name(), other.name()));
    }
    for host in &hosts {
        let rack = host.rack.as_deref().unwrap_or(Topology::DEFAULT_RACK);
        let node = hosts::add(&mut topology, host.name(), rack)?;
        for name in &host.names {
            topology.alias(node, name);
            if !host.is_saved {
                topology.alias(node, &canonical(name));
            }
        }
        if host.rack.is_none() {
            rackless.add(host.name());
        }
    }
    if hosts.is_empty() {
        return Err(Error::input("no host is in service").remedy(COMMANDS));
    }
    notes.extend(absent.note("hosts that are not in service are left out"));
    notes.extend(rackless.note(&format!(
        "hosts with no rack are taken to share {}",
        Topology::DEFAULT_RACK
    )));
    Ok(topology)
}
