//! What both of YARN's schedulers look at: the job's asks, and the room on each node and in its queue.

use super::{Scheduler, Settings};
use crate::cluster::{Cluster, Locality, NodeId, Resources};
use crate::sim::tasks::Tasks;

/// In the order that they are served. Only maps ask for hosts and racks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sim) enum Priority {
    Master,
    RetriedMap,
    Reduce,
    Map,
}

impl Priority {
    pub(super) const ALL: [Self; 4] = [Self::Master, Self::RetriedMap, Self::Reduce, Self::Map];
}

#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Grant {
    pub node: NodeId,
    pub priority: Priority,
}

/// What came of offering a node to the job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Offer {
    Granted(Locality),
    Declined,
    /// Declined, as every later offer of this node will be until it or the asks change.
    Futile,
}

pub(super) struct Board<'a> {
    cluster: &'a Cluster,
    settings: &'a Settings,
    sizes: [Resources; 4],
    free: Vec<Resources>,
    free_in_all: Resources,
    is_fair: bool,
    queue_room: Resources,
    pub blacklisted: Vec<bool>,
    /// For each priority, the containers asked for anywhere, and the nodes reserved for it.
    anywhere: [u32; 4],
    pub reservations: [u32; 4],
    /// The maps' ask for each host and rack. An entry of 0 is not the same as none.
    asked: Vec<Option<u32>>,
    entries: u32,
    pub grants: Vec<Grant>,
}

impl<'a> Board<'a> {
    pub fn new(settings: &'a Settings, cluster: &'a Cluster) -> Self {
        let (granted, free) = (settings.granted, settings.allotment.free.clone());
        // The first ApplicationMaster starts even in a queue that is too small for it.
        let (limit, master) = (settings.allotment.limit, granted.master);
        // Unlike CapacityScheduler's, a FairScheduler queue with no limit of its own does not know the cluster's.
        let is_fair = matches!(settings.scheduler, Scheduler::Fair(_));
        Self {
            cluster,
            settings,
            sizes: [master, granted.map, granted.reduce, granted.map],
            free_in_all: free.iter().fold(Resources::NONE, |all, &node| all + node),
            is_fair,
            queue_room: if is_fair && limit == cluster.total() {
                limit.times(2)
            } else {
                (limit - master) + master
            },
            blacklisted: vec![false; free.len()],
            free,
            anywhere: [0; 4],
            reservations: [0; 4],
            asked: vec![None; Tasks::place_count(&cluster.topology)],
            entries: 0,
            grants: Vec::new(),
        }
    }

    /// Overwrites an ask for a host or a rack.
    #[inline]
    pub fn set_place(&mut self, place: usize, count: u32) {
        self.entries += u32::from(self.asked[place].replace(count).is_none());
    }

    /// Overwrites an ask for anywhere. Asking for none drops the priority's hosts and racks too.
    pub fn set_anywhere(&mut self, priority: Priority, count: u32) {
        self.anywhere[priority as usize] = count;
        if priority == Priority::Map && count == 0 && self.entries > 0 {
            self.asked.fill(None);
            self.entries = 0;
        }
    }

    pub fn anywhere(&self, priority: Priority) -> u32 {
        self.anywhere[priority as usize]
    }

    /// How many hosts and racks the priority's table has, at any count.
    pub fn entries(&self, priority: Priority) -> u32 {
        if priority == Priority::Map {
            self.entries
        } else {
            0
        }
    }

    /// The most local level at which the priority asks for `node`.
    #[inline]
    pub fn asked_level(&self, priority: Priority, node: NodeId) -> Locality {
        let is_asked = |place: usize| self.asked[place].is_some_and(|count| count > 0);
        match self.places_of(node) {
            [_, rack] if priority != Priority::Map || !is_asked(rack) => Locality::OffRack,
            [host, _] if is_asked(host) => Locality::Node,
            _ => Locality::Rack,
        }
    }

    /// Whether the priority asks for a container that the queue has room for. Under CapacityScheduler, one that it has no
    /// room for also stops the priorities after it.
    #[inline]
    pub fn wants(&self, priority: Priority) -> bool {
        let has_room = |index: usize| self.queue_room.holds(self.sizes[index]);
        let is_stopped = || {
            (1..priority as usize).any(|earlier| self.anywhere[earlier] > 0 && !has_room(earlier))
        };
        self.anywhere(priority) > 0
            && has_room(priority as usize)
            && (self.is_fair || !is_stopped())
    }

    #[inline]
    pub fn is_wanting(&self) -> bool {
        Priority::ALL
            .into_iter()
            .rev()
            .any(|priority| self.wants(priority))
    }

    /// Changes whenever a node that could get nothing might get something.
    pub fn outlook(&self) -> u16 {
        Priority::ALL.into_iter().fold(0, |bits, priority| {
            let may_reserve = self.anywhere(priority) > self.reservations[priority as usize];
            bits << 2 | u16::from(self.wants(priority)) << 1 | u16::from(may_reserve)
        })
    }

    #[inline]
    pub fn has_room(&self, node: NodeId) -> bool {
        self.free[node.index()].holds(self.settings.minimum) && !self.blacklisted[node.index()]
    }

    pub fn room_on(&self, node: NodeId) -> Resources {
        self.free[node.index()]
    }

    #[inline]
    pub fn fits(&self, priority: Priority, node: NodeId) -> bool {
        self.free[node.index()].holds(self.sizes[priority as usize])
    }

    /// Whether the container would fit once all the job's tasks had left the node.
    pub fn could_fit(&self, priority: Priority, node: NodeId) -> bool {
        self.settings.allotment.free[node.index()].holds(self.sizes[priority as usize])
            && (priority != Priority::Master || !self.settings.needed_by_tasks.contains(&node))
    }

    pub fn headroom(&self) -> Resources {
        self.free_in_all.least(self.queue_room)
    }

    /// Counts down only the entries of `level` and wider: the asks for a map's other hosts go stale.
    #[inline]
    pub fn grant(&mut self, priority: Priority, node: NodeId, level: Locality) -> Offer {
        for &place in &self.places_of(node)[level as usize..] {
            self.asked[place] = self.asked[place]
                .map(|count| count - 1)
                .filter(|&left| left > 0);
            self.entries -= u32::from(self.asked[place].is_none());
        }
        let size = self.sizes[priority as usize];
        self.anywhere[priority as usize] -= 1;
        self.free[node.index()] -= size;
        self.free_in_all -= size;
        self.queue_room -= size;
        self.grants.push(Grant { node, priority });
        Offer::Granted(level)
    }

    #[inline]
    pub fn free(&mut self, grant: Grant) {
        let size = self.sizes[grant.priority as usize];
        self.free[grant.node.index()] += size;
        self.free_in_all += size;
        self.queue_room += size;
    }

    #[inline]
    fn places_of(&self, node: NodeId) -> [usize; 2] {
        let topology = &self.cluster.topology;
        [
            Tasks::place_of_node(node),
            Tasks::place_of_rack(topology, topology.rack_of(node)),
        ]
    }
}
