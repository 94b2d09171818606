//! An ApplicationMaster's asks, and how it matches the containers that come back to its waiting maps.

use super::client::Client;
use super::container::{Container, Priority};
use crate::cluster::{Locality, NodeId, Resources};
use crate::sim::backlog::Backlog;
use crate::sim::ids::TaskId;
use crate::sim::location::Location;
use crate::sim::tasks::Tasks;
use crate::sim::work::Launch;
use crate::units::Span;

/// A container, and the task that is to run in it.
pub(crate) struct Assignment {
    pub task: TaskId,
    pub container: Container,
    pub locality: Locality,
}

impl Assignment {
    pub fn launch(&self, startup: Span) -> Launch {
        Launch {
            task: self.task,
            container: self.container.id,
            node: self.container.node,
            locality: self.locality,
            startup,
        }
    }
}

/// The ask for containers anywhere, at one priority. It is sent only when it has changed.
pub(crate) struct AnywhereAsk {
    priority: Priority,
    size: Resources,
    has_changed: bool,
    last_count: usize,
}

impl AnywhereAsk {
    pub fn new(priority: Priority, size: Resources) -> Self {
        Self {
            priority,
            size,
            has_changed: false,
            last_count: 0,
        }
    }

    pub fn mark_changed(&mut self) {
        self.has_changed = true;
    }

    /// Asks for `count` containers if the ask has changed or a running limit lets it grow. Gives whether it was sent.
    pub fn send(&mut self, yarn: &mut Client, count: usize) -> bool {
        let is_due = self.has_changed || count > self.last_count;
        self.has_changed = false;
        self.last_count = count;
        if is_due {
            yarn.ask_anywhere(self.priority, self.size, count as u32);
        }
        is_due
    }
}

/// How many waiting maps prefer one host or rack.
#[derive(Clone, Copy, Default)]
struct LocationAsk {
    count: u32,
    has_changed: bool,
}

/// The waiting maps, and the asks that they add up to.
pub(crate) struct MapRequests<'a> {
    tasks: &'a Tasks<'a>,
    backlog: Backlog<'a>,
    by_location: Vec<LocationAsk>,
    changed: Vec<Location>,
    pub anywhere: AnywhereAsk,
}

impl<'a> MapRequests<'a> {
    /// Every map waits, for a container of `size`.
    pub fn new(tasks: &'a Tasks<'a>, size: Resources) -> Self {
        let mut requests = Self {
            tasks,
            backlog: Backlog::new(tasks),
            by_location: vec![LocationAsk::default(); Location::count(tasks.topology)],
            changed: Vec::new(),
            anywhere: AnywhereAsk::new(Priority::Map, size),
        };
        for task in tasks.ids() {
            requests.count(task, 1);
        }
        requests
    }

    pub fn waiting(&self) -> &Backlog<'a> {
        &self.backlog
    }

    pub fn add(&mut self, task: TaskId) {
        self.backlog.add(task);
        self.count(task, 1);
    }

    pub fn remove(&mut self, task: TaskId) {
        if self.backlog.remove(task) {
            self.count(task, -1);
        }
    }

    /// Takes the oldest map that would have `locality` on `node`.
    #[inline]
    pub fn take(&mut self, node: NodeId, locality: Locality) -> Option<TaskId> {
        let task = self.backlog.take(node, locality)?;
        self.count(task, -1);
        Some(task)
    }

    /// Matches up to `most` of `containers` to maps: by host, then by rack, then anywhere, each pass over the whole batch.
    /// Those that get no map stay in `containers`.
    pub fn assign(&mut self, containers: &mut Vec<Container>, most: usize) -> Vec<Assignment> {
        let mut assignments = Vec::with_capacity(containers.len());
        for locality in Locality::ALL {
            for container in std::mem::take(containers) {
                if assignments.len() < most
                    && container.priority == Priority::Map
                    && let Some(task) = self.take(container.node, locality)
                {
                    assignments.push(Assignment {
                        task,
                        container,
                        locality,
                    });
                } else {
                    containers.push(container);
                }
            }
        }
        assignments
    }

    /// Sends the asks that changed, for at most `most` containers. Gives whether there were any.
    pub fn send(&mut self, yarn: &mut Client, most: usize) -> bool {
        for location in self.changed.drain(..) {
            let ask = &mut self.by_location[location.index()];
            yarn.ask_at(location, ask.count);
            ask.has_changed = false;
        }
        self.anywhere.send(yarn, self.backlog.len().min(most))
    }

    /// Adds `change` to the ask for each location that `task` prefers.
    #[inline]
    fn count(&mut self, task: TaskId, change: i32) {
        self.anywhere.mark_changed();
        self.tasks.each_location(task, |location| {
            let ask = &mut self.by_location[location.index()];
            ask.count = ask.count.wrapping_add_signed(change);
            if !ask.has_changed {
                ask.has_changed = true;
                self.changed.push(location);
            }
        });
    }
}
