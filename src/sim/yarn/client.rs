//! The calls that one application's master can make to the ResourceManager.

use super::asks::Ask;
use super::container::{Container, Priority};
use super::manager::ResourceManager;
use crate::cluster::{NodeId, Resources};
use crate::sim::ids::{AppId, ContainerId};
use crate::sim::location::Location;
use crate::units::Instant;

/// A heartbeat begins with [`Client::collect`], which brings the ResourceManager up to now. Asks, returns and blacklisting
/// follow it, so that no call is answered with containers for the asks that it carries.
pub(crate) struct Client<'k, 'a> {
    manager: &'k mut ResourceManager<'a>,
    app: AppId,
    now: Instant,
}

impl<'k, 'a> Client<'k, 'a> {
    pub fn new(manager: &'k mut ResourceManager<'a>, app: AppId, now: Instant) -> Self {
        Self { manager, app, now }
    }

    /// The container that the application's master runs in, if it has one.
    pub fn master(&self) -> Option<Container> {
        self.manager.state.app(self.app).master
    }

    /// The containers that were granted since the last call.
    pub fn collect(&mut self) -> Vec<Container> {
        self.manager.advance(self.now);
        std::mem::take(&mut self.manager.state.app_mut(self.app).uncollected)
    }

    /// Overwrites the ask of `priority` for containers on any node.
    pub fn ask_anywhere(&mut self, priority: Priority, size: Resources, count: u32) {
        let state = &mut self.manager.state;
        state
            .app_mut(self.app)
            .asks
            .set_anywhere(priority, Ask { count, size });
        state.changed = true;
    }

    /// Overwrites how many of the maps' containers are wanted on a host or in a rack.
    #[inline]
    pub fn ask_at(&mut self, location: Location, count: u32) {
        self.manager
            .state
            .app_mut(self.app)
            .asks
            .set_at(location, count);
    }

    /// Frees a container that never ran.
    pub fn give_back(&mut self, container: ContainerId) {
        let node = self.manager.state.release(self.app, container);
        self.manager.review(node);
    }

    pub fn set_blacklisted(&mut self, node: NodeId, is_blacklisted: bool) {
        self.manager.state.app_mut(self.app).blacklisted[node.index()] = is_blacklisted;
        self.manager.review(node);
    }

    /// Takes a container on `node` with no wait for an offer, if the node and the queue have room for it now.
    pub fn claim(&mut self, node: NodeId, size: Resources) -> Option<Container> {
        self.manager.advance(self.now);
        let state = &mut self.manager.state;
        if !state.free_on(node).holds(size) || !state.queue_room(self.app).holds(size) {
            return None;
        }
        let container = state.allocate(self.app, Priority::Map, node, size);
        self.manager.review(node);
        Some(container)
    }

    /// Frees a container whose process has ended, at any time.
    pub fn container_ended(&mut self, container: ContainerId) {
        self.manager.container_ended(self.app, container, self.now);
    }

    /// What the application could still get.
    pub fn headroom(&self) -> Resources {
        self.manager.state.headroom(self.app)
    }

    /// The earliest that another call could bring a container, if nothing else changes at the ResourceManager first.
    pub fn next_grant(&mut self) -> Instant {
        self.manager.next_offer()
    }
}
