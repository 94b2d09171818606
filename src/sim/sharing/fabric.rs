//! A cluster's devices and links, numbered, and the route that each flow takes over them.
//!
//! Every flow has one *device*: a node's disk, or its intake from the object store. It may cross links as well.

use smallvec::SmallVec;

use super::flow::{Flow, Source};
use crate::cluster::{Cluster, NodeId};
use crate::job::Crowding;

pub(crate) struct Fabric<'a> {
    pub(super) cluster: &'a Cluster,
    crowding: Crowding,
}

/// What a flow crosses.
pub(super) struct Route {
    pub device: u32,
    pub links: SmallVec<[u32; 4]>,
    /// The speed of the narrowest part.
    pub narrowest: f64,
}

impl<'a> Fabric<'a> {
    pub fn new(cluster: &'a Cluster, crowding: Crowding) -> Self {
        Self { cluster, crowding }
    }

    /// Each node's disk, and then each node's intake if the storage is an object store.
    pub(super) fn device_capacities(&self) -> impl Iterator<Item = f64> {
        let disks = self.cluster.nodes.iter().map(|node| node.disk.0);
        let intakes = self.cluster.nodes.iter().map(|node| node.nic.0);
        disks.chain(intakes.filter(|_| self.cluster.storage.is_object_store()))
    }

    /// Each node's way in and way out, then each rack's.
    pub(super) fn link_capacities(&self) -> impl Iterator<Item = f64> {
        let uplinks = std::iter::repeat_n(
            self.cluster.uplink.0,
            2 * self.cluster.topology.rack_count(),
        );
        self.cluster
            .nodes
            .iter()
            .flat_map(|node| [node.nic.0; 2])
            .chain(uplinks)
    }

    /// The link into `node`. The next one leads out of it.
    pub(super) fn way_in(node: NodeId) -> u32 {
        2 * node.0
    }

    #[inline]
    pub(super) fn route(&self, reader: NodeId, source: Source) -> Route {
        let Cluster {
            nodes,
            topology,
            uplink,
            stream,
            ..
        } = self.cluster;
        let rack_in = |node| 2 * (nodes.len() as u32 + topology.rack_of(node).0);
        let holder = if let Source::Disk(holder) = source {
            holder
        } else {
            reader
        };
        let mut route = Route {
            device: holder.0,
            links: SmallVec::new(),
            narrowest: nodes[holder.index()].disk.0,
        };
        let mut cross = |link: u32, capacity: f64| {
            route.links.push(link);
            route.narrowest = route.narrowest.min(capacity);
        };
        match source {
            Source::Disk(holder) if holder == reader => {}
            Source::Disk(holder) => {
                cross(Self::way_in(reader), nodes[reader.index()].nic.0);
                cross(Self::way_in(holder) + 1, nodes[holder.index()].nic.0);
                if rack_in(holder) != rack_in(reader) {
                    cross(rack_in(reader), uplink.0);
                    cross(rack_in(holder) + 1, uplink.0);
                }
            }
            Source::Shuffle { off_rack } => {
                cross(Self::way_in(reader), nodes[reader.index()].nic.0);
                if off_rack {
                    cross(rack_in(reader), uplink.0);
                }
            }
            Source::ObjectStore => {
                cross(rack_in(reader), uplink.0);
                route.device += nodes.len() as u32;
                route.narrowest = stream.0.min(uplink.0).min(nodes[reader.index()].nic.0);
            }
        }
        route
    }

    /// How many times longer processing takes on `node` while `working` attempts share its cores. An attempt needs no
    /// core while it opens a file, so `processing` is the sum of the shares of their time in which they do.
    #[inline]
    pub(super) fn stretch(&self, node: NodeId, working: u32, processing: f64, crowd: f64) -> f64 {
        let cores = self.cluster.nodes[node.index()].size.cores.max(1) as u32;
        let attempts = f64::from(working);
        // The stretch at which the attempts, each opening for as long as before, just fill the cores.
        let shared = if working > cores {
            (attempts / f64::from(cores) + 1.0 - attempts / processing).max(1.0)
        } else {
            1.0
        };

        shared * (1.0 + self.crowding.processing * crowd)
    }
}

/// The seconds that one byte of a flow takes, in the parts that sharing does not change.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ByteCost {
    pub opening: f64,
    pub processing: f64,
    /// On the narrowest part of its route.
    pub transfer: f64,
}

impl ByteCost {
    pub(super) fn new(flow: Flow, route: &Route) -> Self {
        let each = flow.bytes.recip();
        Self {
            opening: flow.opening * each,
            processing: flow.processing * each,
            transfer: route.narrowest.recip(),
        }
    }

    /// The share of its time that the flow would spend processing, if nothing were shared.
    pub(super) fn processing_share(self) -> f64 {
        self.processing / (self.processing + self.opening)
    }

    /// The flow's speed if it has its route to itself. Reading overlaps processing, but not opening.
    #[inline]
    pub(super) fn top_speed(self, stretch: f64) -> f64 {
        let processing = self.processing * stretch;
        let slower = if processing > self.transfer {
            processing
        } else {
            self.transfer
        };
        (self.opening + slower).recip()
    }
}
