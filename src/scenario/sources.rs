//! What was read from listings of files and hosts. Every variation of a scenario shares it.

use std::sync::Arc;

use super::draft::Draft;
use crate::cluster::{ListedHosts, Storage, Topology};
use crate::dataset::Inventory;
use crate::units::counted;
use crate::{Error, Result, import};

#[derive(Debug, Default)]
pub(crate) struct Sources {
    /// Every file that was listed, whether or not the job reads it.
    pub inventory: Option<Arc<Inventory>>,
    /// What kind of listing that was.
    pub form: &'static str,
    /// The hosts of a topology listing.
    pub topology: Option<Topology>,
    /// What was skipped, and what is approximate.
    pub notes: Vec<String>,
}

impl Sources {
    pub fn read(draft: &Draft) -> Result<Self> {
        draft.check()?;
        let input = &draft.spec.input;
        let ways = [
            !draft.spec.files.is_empty(),
            input.listing.is_some(),
            !input.data.0.is_empty(),
        ];
        if ways.into_iter().filter(|&is_given| is_given).count() > 1 {
            return Err(Error::input("the input is given in more than one way")
                .at(draft.place("input"))
                .remedy("keep one of [[files]], `listing` and `data`"));
        }

        let mut sources = Self::default();
        if !input.topology.0.is_empty() {
            let hosts = import::read_topology(&input.topology.0)?;
            let nodes = counted(hosts.topology.node_count(), "host");
            let racks = counted(hosts.topology.rack_count(), "rack");
            sources
                .notes
                .push(format!("Read {nodes} in {racks} from {}.", hosts.form));
            sources.notes.extend(hosts.notes);
            sources.topology = Some(hosts.topology);
        }
        if let Some(file) = &input.listing {
            let listing = import::read_listing(file, sources.topology.as_ref())?;
            sources.notes.extend(listing.notes);
            sources.set_files(listing.inventory, listing.form);
        } else if !input.data.0.is_empty() {
            sources.set_files(import::read_local(&input.data.0)?.inventory, "local files");
        }
        Ok(sources)
    }

    pub fn set_files(&mut self, mut inventory: Inventory, form: &'static str) {
        let is_nowhere = |&host| inventory.topology.host(host) == Topology::NOWHERE;
        if inventory.is_located() && inventory.replicas().items().iter().all(is_nowhere) {
            inventory.storage = inventory
                .storage
                .filter(|&storage| storage != Storage::Hdfs)
                .or(Some(Storage::S3));
        }
        self.inventory = Some(Arc::new(inventory));
        self.form = form;
    }

    /// The storage, where the listing shows it.
    pub fn storage(&self) -> Option<Storage> {
        self.inventory.as_ref()?.storage
    }

    /// Hosts that only the listing of files names just store data, unless there is no other listing.
    pub fn hosts(&self) -> Option<ListedHosts<'_>> {
        let is_on_hdfs = self
            .storage()
            .is_none_or(|storage| storage == Storage::Hdfs);
        let located = self
            .inventory
            .as_ref()
            .filter(|listed| listed.is_located() && is_on_hdfs);
        let topology = located
            .map(|listed| &listed.topology)
            .or(self.topology.as_ref())?;
        Some(ListedHosts {
            topology,
            workers: self.topology.as_ref().unwrap_or(topology).node_count(),
        })
    }
}
