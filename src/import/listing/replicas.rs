//! Turns the replicas that a listing names into nodes, of the given cluster if there is one.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cluster::{NodeId, Topology};
use crate::import::console::{Tally, quoted};
use crate::import::hosts::{self, Names, canonical, is_address};
use crate::import::table::Spelling;
use crate::{Error, Result};

pub(super) struct Replicas {
    topology: Topology,
    /// Each replica as it was written, so that all but its first mention cost one lookup.
    seen: FxHashMap<Box<str>, NodeId>,
    /// The number of nodes in the given cluster, which come first in `topology`.
    given: usize,
    names: Names,
    /// Whether a host was found by an address although the cluster has its name, or the reverse.
    linked: bool,
    /// The replicas whose rack is not the one that the cluster has.
    moved: Tally,
}

impl Replicas {
    pub fn new(cluster: Option<&Topology>) -> Self {
        let topology = cluster.cloned().unwrap_or_default();
        Self {
            given: topology.node_count(),
            names: Names::of(&topology),
            topology,
            seen: FxHashMap::default(),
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
        let host = &*spelling.decoded(host);
        let rack = if rack.is_empty() {
            None
        } else {
            Some(hosts::rack_path(&spelling.decoded(rack)))
        };
        let node = match self.in_cluster(host)? {
            Some(node) => node,
            None => hosts::add(
                &mut self.topology,
                host,
                rack.as_deref().unwrap_or(Topology::DEFAULT_RACK),
            )?,
        };
        let known = self.topology.rack_name(self.topology.rack_of(node));
        if let Some(rack) = rack
            && rack != known
        {
            if node.index() >= self.given {
                return Err(hosts::in_two_racks(host, known, &rack));
            }
            self.moved.add(replica);
        }
        self.seen.insert(replica.into(), node);
        Ok(node)
    }

    fn in_cluster(&mut self, host: &str) -> Result<Option<NodeId>> {
        let exact = self
            .topology
            .find(host)
            .or_else(|| self.topology.find(&canonical(host)));
        let found = match exact {
            Some(node) if node.index() < self.given => Some(node),
            _ => self.names.find(host)?,
        };
        if let Some(node) = found {
            self.names.insert(host, node);
            self.linked |= is_address(host) != is_address(self.topology.host(node));
        }
        Ok(found)
    }

    /// The hosts that the listing names and the given cluster lacks.
    fn added_hosts(&self) -> impl Iterator<Item = &str> {
        self.topology
            .nodes()
            .skip(self.given)
            .map(|node| self.topology.host(node))
            .filter(|&host| host != Topology::NOWHERE)
    }

    /// An error if an added host may be one of the cluster's, known by address in one place and by name in the other.
    fn check_added_hosts_are_new(&self) -> Result<()> {
        let listed: FxHashSet<NodeId> = self.seen.values().copied().collect();
        let without_replicas: Vec<&str> = self
            .topology
            .nodes()
            .take(self.given)
            .filter(|node| !listed.contains(node))
            .map(|node| self.topology.host(node))
            .collect();
        for by_address in [true, false] {
            if let Some(added) = self
                .added_hosts()
                .find(|host| is_address(host) == by_address)
                && let Some(given) = without_replicas
                    .iter()
                    .find(|host| is_address(host) != by_address)
            {
                return Err(hosts::unlinked(added, given));
            }
        }
        Ok(())
    }

    pub fn finish(self, notes: &mut Vec<String>) -> Result<Topology> {
        if self.given == 0 {
            if self.added_hosts().next().is_some() && self.added_hosts().all(is_address) {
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
        if !self.linked {
            self.check_added_hosts_are_new()?;
        }
        let added: Tally = self.added_hosts().collect();
        notes.extend(
            added.note("hosts that hold replicas but are not in the cluster are added to it"),
        );
        notes.extend(
            self.moved
                .note("the cluster's racks are used where the listing gives others"),
        );
        Ok(self.topology)
    }
}
