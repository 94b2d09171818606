//! The ResourceManager's table of what one application asks for. It knows counts, and nothing of tasks.

use enum_map::EnumMap;

use super::container::Priority;
use crate::cluster::{Locality, NodeId, Resources, Topology};
use crate::sim::location::Location;

/// The containers that one priority asks for, on any node.
#[derive(Clone, Copy, Default)]
pub(super) struct Ask {
    pub count: u32,
    pub size: Resources,
}

#[derive(Default)]
pub(super) struct Asks {
    anywhere: EnumMap<Priority, Ask>,
    /// The maps' ask for each [`Location`]. An entry of 0 is not the same as none.
    by_location: Vec<Option<u32>>,
    entries: u32,
}

impl Asks {
    pub fn new(topology: &Topology) -> Self {
        Self {
            by_location: vec![None; Location::count(topology)],
            ..Self::default()
        }
    }

    /// Overwrites the ask for a host or a rack.
    #[inline]
    pub fn set_at(&mut self, location: Location, count: u32) {
        let entry = &mut self.by_location[location.index()];
        self.entries += u32::from(entry.is_none());
        *entry = Some(count);
    }

    /// Overwrites the ask for anywhere. Asking for none drops the priority's hosts and racks too.
    pub fn set_anywhere(&mut self, priority: Priority, ask: Ask) {
        self.anywhere[priority] = ask;
        if ask.count == 0 && self.entries(priority) > 0 {
            self.by_location.fill(None);
            self.entries = 0;
        }
    }

    #[inline]
    pub fn anywhere(&self, priority: Priority) -> Ask {
        self.anywhere[priority]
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
    pub fn level(&self, priority: Priority, node: NodeId, topology: &Topology) -> Locality {
        let is_asked = |location: Location| matches!(self.by_location[location.index()], Some(1..));
        if priority != Priority::Map || !is_asked(Location::rack_of(topology, node)) {
            Locality::OffRack
        } else if is_asked(Location::host(node)) {
            Locality::Node
        } else {
            Locality::Rack
        }
    }

    /// Counts down the entries of `level` and wider for a grant on `node`. The asks for a map's other hosts go stale.
    #[inline]
    pub fn count_down(
        &mut self,
        priority: Priority,
        node: NodeId,
        level: Locality,
        topology: &Topology,
    ) {
        if level == Locality::Node {
            self.count_down_at(Location::host(node));
        }
        if level <= Locality::Rack {
            self.count_down_at(Location::rack_of(topology, node));
        }
        self.anywhere[priority].count -= 1;
    }

    #[inline]
    fn count_down_at(&mut self, location: Location) {
        let entry = &mut self.by_location[location.index()];
        if let Some(count @ 2..) = entry {
            *count -= 1;
        } else {
            *entry = None;
            self.entries -= 1;
        }
    }
}
