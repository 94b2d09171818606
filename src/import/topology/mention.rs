//! What the listings of a cluster say of one host.

use crate::Result;
use crate::cluster::Topology;
use crate::import::hosts::{in_two_racks, is_address};

/// The remedy for a file that is no listing of hosts.
pub(super) const COMMANDS: &str = "give the output of `hdfs dfsadmin -printTopology`, `hdfs dfsadmin -report` or \
                                   `yarn node -list`, a `host /rack` line for each host, or a table under the \
                                   header `host,rack`";

/// What one listing, or all of them, say of one host.
#[derive(Default)]
pub(super) struct Mention {
    /// Its names and addresses, first the one that tasks know it by.
    pub names: Vec<String>,
    pub rack: Option<String>,
    pub in_service: Option<bool>,
    /// Whether it is from a table that we saved, whose hosts are all distinct however alike their names are.
    pub is_saved: bool,
}

impl Mention {
    /// Its first name, or else its first address.
    pub fn name(&self) -> &str {
        self.names
            .iter()
            .find(|name| !is_address(name))
            .unwrap_or(&self.names[0])
    }

    /// Adds what another mention says of the same host.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        self.names.extend(other.names);
        self.is_saved |= other.is_saved;
        // A host that was restarted is listed both as gone and as running.
        self.in_service = self.in_service.max(other.in_service);
        if let Some(rack) = other.rack
            && rack != Topology::DEFAULT_RACK
        {
            if let Some(known) = &self.rack
                && *known != rack
            {
                return Err(in_two_racks(self.name(), known, &rack));
            }
            self.rack = Some(rack);
        }
        Ok(())
    }
}
