//! What any scheduler looks at: the room on each node and in each queue, and each application's asks and containers.

use enum_map::EnumMap;
use slotmap::SlotMap;

use super::asks::Asks;
use super::container::{Container, Priority};
use crate::cluster::{Locality, NodeId, Resources, Topology};
use crate::sim::ids::{AppId, ContainerId};

/// The ResourceManager's record of one application.
#[derive(Default)]
pub(super) struct AppState {
    /// Its queue's position in [`ClusterState::queues`].
    pub queue: usize,
    /// The most that may be held in its queue.
    pub queue_limit: Resources,
    pub asks: Asks,
    /// For each priority, how many nodes are reserved.
    pub reservations: EnumMap<Priority, u32>,
    /// For each node, whether the application refuses it.
    pub blacklisted: Vec<bool>,
    pub unfit_for_master: Vec<NodeId>,
    pub master: Option<Container>,
    pub containers: SlotMap<ContainerId, Container>,
    /// Grants that its master has not collected yet.
    pub uncollected: Vec<Container>,
}

pub(super) struct Queue {
    pub path: String,
    pub used: Resources,
}

/// For each priority, whether an application could be granted a container, and whether it could reserve a node.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Demand {
    wants: [bool; Priority::ALL.len()],
    may_reserve: [bool; Priority::ALL.len()],
}

pub(super) struct ClusterState<'a> {
    topology: &'a Topology,
    /// What each node has for containers when it is empty.
    capacity: &'a [Resources],
    /// What a node must have free to be offered at all.
    minimum: Resources,
    /// Whether a priority that its queue has no room for also stops those after it.
    keeps_priority_order: bool,
    free: Vec<Resources>,
    free_in_all: Resources,
    pub queues: Vec<Queue>,
    pub apps: Vec<AppState>,
    /// The applications that are submitted and not finished, oldest first.
    pub active: Vec<AppId>,
    /// Applications whose masters have containers, and are yet to be launched.
    pub granted_masters: Vec<AppId>,
    /// Whether a container or an ask has come or gone since the kernel last looked.
    pub changed: bool,
}

impl<'a> ClusterState<'a> {
    pub fn new(
        topology: &'a Topology,
        capacity: &'a [Resources],
        minimum: Resources,
        keeps_priority_order: bool,
        apps: usize,
    ) -> Self {
        Self {
            topology,
            capacity,
            minimum,
            keeps_priority_order,
            free: capacity.to_vec(),
            free_in_all: capacity
                .iter()
                .fold(Resources::NONE, |all, &node| all + node),
            queues: Vec::new(),
            apps: (0..apps).map(|_| AppState::default()).collect(),
            active: Vec::new(),
            granted_masters: Vec::new(),
            changed: false,
        }
    }

    pub fn topology(&self) -> &'a Topology {
        self.topology
    }

    #[inline]
    pub fn app(&self, app: AppId) -> &AppState {
        &self.apps[app.index()]
    }

    #[inline]
    pub fn app_mut(&mut self, app: AppId) -> &mut AppState {
        &mut self.apps[app.index()]
    }

    #[inline]
    pub fn queue_room(&self, app: AppId) -> Resources {
        let app = self.app(app);
        app.queue_limit - self.queues[app.queue].used
    }

    /// What the application could still get.
    pub fn headroom(&self, app: AppId) -> Resources {
        self.free_in_all.least(self.queue_room(app))
    }

    /// The first priority that `accepts` passes, among those that ask for a container which the queue has room for.
    #[inline]
    fn first_wanted(&self, app: AppId, accepts: impl Fn(Priority) -> bool) -> Option<Priority> {
        let asks = &self.app(app).asks;
        for priority in Priority::ALL {
            let ask = asks.anywhere(priority);
            if ask.count == 0 {
                continue;
            }
            if self.queue_room(app).holds(ask.size) {
                if accepts(priority) {
                    return Some(priority);
                }
            } else if self.keeps_priority_order {
                break;
            }
        }
        None
    }

    /// Whether the application asks at `priority` for a container that its queue has room for.
    pub fn wants(&self, app: AppId, priority: Priority) -> bool {
        self.first_wanted(app, |wanted| wanted == priority)
            .is_some()
    }

    /// Whether any application wants any container.
    #[inline]
    pub fn is_wanting(&self) -> bool {
        self.active
            .iter()
            .any(|&app| self.first_wanted(app, |_| true).is_some())
    }

    /// The application's first priority, or its first `after` another, that wants a container which `node` could ever hold.
    #[inline]
    pub fn next_candidate(
        &self,
        app: AppId,
        node: NodeId,
        after: Option<Priority>,
    ) -> Option<Priority> {
        let state = self.app(app);
        if state.blacklisted[node.index()] {
            return None;
        }
        self.first_wanted(app, |priority| {
            Some(priority) > after
                && self.capacity[node.index()].holds(state.asks.anywhere(priority).size)
                && (priority != Priority::Master || !state.unfit_for_master.contains(&node))
        })
    }

    /// Each active application's demand. While these stay the same, so does a node's lack of takers.
    pub fn demands(&self) -> impl Iterator<Item = Demand> {
        self.active.iter().map(|&app| {
            let state = self.app(app);
            let mut demand = Demand::default();
            for (index, priority) in Priority::ALL.into_iter().enumerate() {
                let count = state.asks.anywhere(priority).count;
                demand.wants[index] = count > 0 && self.wants(app, priority);
                demand.may_reserve[index] = count > state.reservations[priority];
            }
            demand
        })
    }

    /// The most local level at which the application asks for `node` at `priority`.
    #[inline]
    pub fn asked_level(&self, app: AppId, priority: Priority, node: NodeId) -> Locality {
        self.app(app).asks.level(priority, node, self.topology)
    }

    /// Whether `node` has room for the smallest container, and some application would take one there.
    #[inline]
    pub fn is_worth_offering(&self, node: NodeId) -> bool {
        self.free_on(node).holds(self.minimum)
            && self
                .active
                .iter()
                .any(|&app| !self.app(app).blacklisted[node.index()])
    }

    #[inline]
    pub fn free_on(&self, node: NodeId) -> Resources {
        self.free[node.index()]
    }

    #[inline]
    pub fn fits(&self, app: AppId, priority: Priority, node: NodeId) -> bool {
        self.free_on(node)
            .holds(self.app(app).asks.anywhere(priority).size)
    }

    /// Answers one of the application's asks with a container on `node`.
    #[inline]
    pub fn grant(&mut self, app: AppId, priority: Priority, node: NodeId, level: Locality) {
        let size = self.app(app).asks.anywhere(priority).size;
        let container = self.allocate(app, priority, node, size);
        let state = &mut self.apps[app.index()];
        state.asks.count_down(priority, node, level, self.topology);
        if priority == Priority::Master {
            state.master = Some(container);
            self.granted_masters.push(app);
        } else {
            state.uncollected.push(container);
        }
    }

    /// Makes a container, for which `node` must have room.
    #[inline]
    pub fn allocate(
        &mut self,
        app: AppId,
        priority: Priority,
        node: NodeId,
        size: Resources,
    ) -> Container {
        assert!(self.free_on(node).holds(size), "no node is overcommitted");
        let state = &mut self.apps[app.index()];
        self.free[node.index()] -= size;
        self.free_in_all -= size;
        self.queues[state.queue].used += size;
        self.changed = true;
        let id = state.containers.insert_with_key(|id| Container {
            id,
            app,
            node,
            size,
            priority,
        });
        state.containers[id]
    }

    /// Frees a container, and gives its node.
    #[inline]
    pub fn release(&mut self, app: AppId, id: ContainerId) -> NodeId {
        let state = &mut self.apps[app.index()];
        let container = state
            .containers
            .remove(id)
            .expect("a container is freed once");
        self.free[container.node.index()] += container.size;
        self.free_in_all += container.size;
        self.queues[state.queue].used -= container.size;
        self.changed = true;
        container.node
    }
}
