//! How flows of bytes share disks, links and cores.

#[cfg(test)]
pub(super) mod exact;
mod levels;

pub(super) use levels::Levels;
use smallvec::SmallVec;

use super::work::Slot;
use crate::cluster::{Cluster, NodeId};
use crate::job::Crowding;
use crate::units::Instant;

/// Where a flow's bytes come from or go to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Source {
    Disk(NodeId),
    ObjectStore,
    /// Map output from many nodes. Every disk serves about as much as each reduce fetches, so the reduce's own disk
    /// stands for them.
    Shuffle {
        off_rack: bool,
    },
}

/// Bytes to move, and the seconds that the attempt would need for them if nothing were shared.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flow {
    pub source: Source,
    pub bytes: f64,
    pub opening: f64,
    pub processing: f64,
}

impl Flow {
    /// Bytes that only have to be moved.
    pub fn of_bytes(source: Source, bytes: f64) -> Self {
        Self {
            source,
            bytes,
            opening: 0.0,
            processing: 0.0,
        }
    }
}

/// Seconds, summed over maps, by which disks and links made their flows longer.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Held {
    pub by_disks: f64,
    pub by_links: f64,
}

/// A model of sharing. Every change must be followed by `next_finish` before time moves on.
pub(super) trait Sharing {
    fn start(&mut self, now: Instant, slot: Slot, reader: NodeId, flow: Flow, is_map: bool);
    fn cancel(&mut self, now: Instant, slot: Slot);
    /// Says how much of a crowd `node` has now, from 0 to 1.
    fn set_crowd(&mut self, now: Instant, node: NodeId, degree: f64);
    fn next_finish(&mut self) -> Instant;
    /// Ends the flow that `next_finish` was for.
    fn finish(&mut self) -> Slot;
    fn bytes_left(&self, now: Instant, slot: Slot) -> f64;
    fn held(&self) -> Held;
    /// How many times it has worked out a flow's speed.
    fn effort(&self) -> usize;
}

/// A cluster's disks and links, numbered. Every flow has one *home*, a disk or an intake from the object store.
pub(super) struct Fabric<'a> {
    cluster: &'a Cluster,
    crowding: Crowding,
}

/// What a flow crosses.
pub(super) struct Route {
    pub home: u32,
    pub links: SmallVec<[u32; 4]>,
    /// The speed of the narrowest part.
    pub narrowest: f64,
}

impl<'a> Fabric<'a> {
    pub fn new(cluster: &'a Cluster, crowding: Crowding) -> Self {
        Self { cluster, crowding }
    }

    fn home_capacities(&self) -> impl Iterator<Item = f64> {
        let nodes = self.cluster.nodes.iter();
        let intakes = nodes
            .clone()
            .filter(|_| self.cluster.storage.is_object_store())
            .map(|node| node.nic.0);
        nodes.map(|node| node.disk.0).chain(intakes)
    }

    /// Each node's way in and way out, then each rack's.
    fn link_capacities(&self) -> impl Iterator<Item = f64> {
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

    fn way_in(node: NodeId) -> u32 {
        2 * node.0
    }

    #[inline]
    fn route(&self, reader: NodeId, source: Source) -> Route {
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
            home: holder.0,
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
                route.home += nodes.len() as u32;
                route.narrowest = stream.0.min(uplink.0).min(nodes[reader.index()].nic.0);
            }
        }
        route
    }

    /// How many times longer processing takes on `node` while `working` attempts share its cores. An attempt needs no
    /// core while it opens a file, so `processing` is the sum of the shares of their time in which they do.
    #[inline]
    fn stretch(&self, node: NodeId, working: u32, processing: f64, crowd: f64) -> f64 {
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
struct Pace {
    opening: f64,
    processing: f64,
    crossing: f64,
}

impl Pace {
    fn new(flow: Flow, route: &Route) -> Self {
        let each = flow.bytes.recip();
        Self {
            opening: flow.opening * each,
            processing: flow.processing * each,
            crossing: route.narrowest.recip(),
        }
    }

    /// The share of its time that it would spend processing, if nothing were shared.
    fn processing_share(self) -> f64 {
        self.processing / (self.processing + self.opening)
    }

    /// The flow's speed if it has its route to itself. Reading overlaps processing, but not opening.
    #[inline]
    fn top_speed(self, stretch: f64) -> f64 {
        let processing = self.processing * stretch;
        (self.opening
            + if processing > self.crossing {
                processing
            } else {
                self.crossing
            })
        .recip()
    }
}
