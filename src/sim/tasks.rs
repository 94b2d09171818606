//! A job's maps as its master sees them: in the order that they are queued, with the locations that they prefer.

use super::ids::TaskId;
use super::location::Location;
use crate::cluster::{Cluster, NodeId, RackId, Storage, Topology};
use crate::split::{Chunk, Splits};

pub(crate) struct Tasks<'a> {
    pub splits: &'a Splits,
    pub topology: &'a Topology,
    /// Each task's split.
    order: Vec<u32>,
    /// How many of a split's hosts the master gets to see.
    hosts_kept: usize,
}

/// Where a task would like to run: on some hosts, or else in one rack.
pub(crate) struct Preference<'a> {
    pub hosts: &'a [NodeId],
    rack: Option<RackId>,
}

impl<'a> Tasks<'a> {
    /// A task for each split in `order`, which prefers the split's first `hosts_kept` hosts if the storage has locality.
    pub fn new(
        splits: &'a Splits,
        cluster: &'a Cluster,
        order: Vec<u32>,
        hosts_kept: usize,
    ) -> Self {
        let has_locality = cluster.storage == Storage::Hdfs;
        Self {
            splits,
            topology: &cluster.topology,
            order,
            hosts_kept: if has_locality { hosts_kept } else { 0 },
        }
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn ids(&self) -> std::ops::Range<TaskId> {
        0..self.len() as TaskId
    }

    #[inline]
    pub fn chunks(&self, task: TaskId) -> &'a [Chunk] {
        self.splits.chunks(self.order[task as usize] as usize)
    }

    #[inline(always)]
    pub fn preference(&self, task: TaskId) -> Preference<'a> {
        let split = self.order[task as usize] as usize;
        let hosts = self.splits.hosts(split);
        let rack = self.splits.rack_asked_for(split);
        let kept = if rack.is_some() { 0 } else { self.hosts_kept };
        Preference {
            hosts: &hosts[..hosts.len().min(kept)],
            rack,
        }
    }

    pub fn runs_anywhere(&self, task: TaskId) -> bool {
        let Preference { hosts, rack } = self.preference(task);
        hosts.is_empty() && rack.is_none()
    }

    /// Calls `visit` once with each host and each rack that `task` prefers.
    #[inline]
    pub fn each_location(&self, task: TaskId, mut visit: impl FnMut(Location)) {
        let Preference { hosts, rack } = self.preference(task);
        let topology = self.topology;
        let mut last_rack = None;
        for (index, &host) in hosts.iter().enumerate() {
            visit(Location::host(host));
            let rack = topology.rack_of(host);
            let is_elsewhere = |&other: &NodeId| topology.rack_of(other) != rack;
            if last_rack != Some(rack) && hosts[..index].iter().all(is_elsewhere) {
                visit(Location::rack(topology, rack));
            }
            last_rack = Some(rack);
        }
        if let Some(rack) = rack {
            visit(Location::rack(topology, rack));
        }
    }
}
