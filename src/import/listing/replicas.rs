//! Turns the replicas that a listing names into nodes, of the given cluster if there is one.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cluster::{NodeId, Topology};
use crate::import::console::{Tally, quoted};
use crate::import::hosts::{self, Names, canonical, is_address};
use crate::import::table::url_decoded;
use crate::{Error, Result};

/// How the names of racks and hosts are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spelling {
    Plain,
    UrlEncoded,
}

pub(super) struct Replicas {
    topology: Topology,
    /// Each replica as it was written, so that all but its first mention cost one lookup.
    seen: FxHashMap<Box<str>, NodeId>,
    /// The given cluster is the first so many nodes.
    given: usize,
    names: Names,
    /// Whether a host was found by an address although the cluster has its name, or the reverse.
    linked: bool,
    moved: Tally,
}

impl Replicas {
    pub fn new(cluster: Option<&Topology>) -> Self {
        let topology = cluster.cloned().unwrap_or_default();
        let (given, names) = (topology.node_count(), Names::of(&topology));
        Self {
            topology,
            seen: FxHashMap::default(),
            given,
            names,
            linked: false,
            moved: Tally::default(),
        }
    }

    /// Adds the node of `host` or `/rack/host` to `block`, unless it is there.
    pub fn add_to(
        &mut self,
        block: &mut Vec<NodeId>,
        replica: &str,
        spelling: Spelling,
    ) -> Result<()> {
        let node = match self.seen.get(replica) {
            Some(&node) => node,
            None => self.first_mention(replica, spelling)?,
        };
        if !block.contains(&node) {
            block.push(node);
        }
        Ok(())
    }

    fn first_mention(&mut self, replica: &str, spelling: Spelling) -> Result<NodeId> {
        let (rack, host) = replica.rsplit_once('/').unwrap_or(("", replica));
        if host.is_empty() || host.contains([',', ';', '"']) {
            return Err(
                Error::input(format!("{} is not a replica", quoted(replica))).remedy(
                    "write each as /rack/host, with a space between replicas and | between blocks",
                ),
            );
        }
        let decoded = |name| {
            if spelling == Spelling::UrlEncoded {
                url_decoded(name)
            } else {
                name.into()
            }
        };
        let host = &*decoded(host);
        let rack = (!rack.is_empty()).then(|| hosts::rack_path(&decoded(rack)));
        let node = match self.in_cluster(host)? {
            Some(node) => node,
            None => hosts::add(
                &mut self.topology,
                host,
                rack.as_deref().unwrap_or(Topology::DEFAULT_RACK),
            )?,
        };
        let known = self.topology.rack_name(self.topology.rack_of(node));
        match rack.filter(|rack| rack != known) {
            Some(_) if node.index() < self.given => self.moved.add(replica),
            Some(rack) => return Err(hosts::in_two_racks(host, known, &rack)),
            None => {}
        }
        self.seen.insert(replica.into(), node);
        Ok(node)
    }

    fn in_cluster(&mut self, host: &str) -> Result<Option<NodeId>> {
        let exact = self
            .topology
            .find(host)
            .or_else(|| self.topology.find(&canonical(host)));
        let found = exact
            .filter(|node| node.index() < self.given)
            .map_or_else(|| self.names.find(host), |node| Ok(Some(node)))?;
        if let Some(node) = found {
            self.names.insert(host, node);
            self.linked |= is_address(host) != is_address(self.topology.host(node));
        }
        Ok(found)
    }

    pub fn finish(self, notes: &mut Vec<String>) -> Result<Topology> {
        let host = |node| self.topology.host(node);
        let added = || {
            self.topology
                .nodes()
                .skip(self.given)
                .map(host)
                .filter(|&host| host != Topology::NOWHERE)
        };
        if self.given == 0 {
            if added().next().is_some() && added().all(is_address) {
                let racks = if self.topology.rack_count() == 1 {
                    " and racks"
                } else {
                    ""
                };
                notes.push(format!(
                    "hosts are known only by address; for their names{racks}, give the output of \
                     `hdfs dfsadmin -printTopology` to --cluster"
                ));
            }
            return Ok(self.topology);
        }
        let listed: FxHashSet<NodeId> = self.seen.values().copied().collect();
        let unlisted = || {
            self.topology
                .nodes()
                .take(self.given)
                .filter(|node| !listed.contains(node))
                .map(host)
        };
        for address in [true, false] {
            let stranger = added()
                .find(|host| is_address(host) == address)
                .filter(|_| !self.linked);
            if let (Some(one), Some(other)) = (
                stranger,
                unlisted().find(|host| is_address(host) != address),
            ) {
                return Err(hosts::unlinked(one, other));
            }
        }
        let mut strangers = Tally::default();
        added().for_each(|host| strangers.add(host));
        notes.extend(
            strangers.note("hosts that hold replicas but are not in the cluster are added to it"),
        );
        notes.extend(
            self.moved
                .note("the cluster's racks are used where the listing gives others"),
        );
        Ok(self.topology)
    }
}
