//! An ApplicationMaster's asks, and how it matches the containers that come back to its waiting maps.

use super::{Grant, Priority, ResourceManager};
use crate::cluster::{Locality, NodeId};
use crate::sim::backlog::Backlog;
use crate::sim::tasks::Tasks;
use crate::sim::work::TaskId;

/// The ask for containers anywhere, at one priority. It is sent only when it has changed.
pub(in crate::sim) struct Ask {
    priority: Priority,
    changed: bool,
    last_cap: usize,
}

impl Ask {
    pub fn new(priority: Priority) -> Self {
        Self {
            priority,
            changed: false,
            last_cap: 0,
        }
    }

    pub fn touch(&mut self) {
        self.changed = true;
    }

    /// Asks for `count`, but no more than `cap`. Gives whether anything was sent.
    pub fn send(&mut self, manager: &mut ResourceManager, count: usize, cap: usize) -> bool {
        let capped = count.min(cap);
        let is_due = std::mem::take(&mut self.changed)
            | (capped > std::mem::replace(&mut self.last_cap, capped));
        if is_due {
            manager.board.set_anywhere(self.priority, capped as u32);
        }
        is_due
    }
}

/// The waiting maps, and the asks that they add up to.
pub(in crate::sim) struct MapRequests<'a> {
    tasks: &'a Tasks<'a>,
    backlog: Backlog<'a>,
    /// For each host and rack, how many waiting maps ask for it and whether that is yet to be sent.
    counts: Vec<(u32, bool)>,
    changed: Vec<u32>,
    pub anywhere: Ask,
}

impl<'a> MapRequests<'a> {
    /// With every map waiting.
    pub fn new(tasks: &'a Tasks<'a>) -> Self {
        let mut requests = Self {
            tasks,
            backlog: Backlog::new(tasks),
            counts: vec![(0, false); Tasks::place_count(tasks.topology)],
            changed: Vec::new(),
            anywhere: Ask::new(Priority::Map),
        };
        tasks.ids().for_each(|task| requests.count(task, 1));
        requests
    }

    pub fn len(&self) -> usize {
        self.backlog.len()
    }

    pub fn contains(&self, task: TaskId) -> bool {
        self.backlog.contains(task)
    }

    pub fn has_preferences(&self) -> bool {
        self.backlog.has_preferences()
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

    #[inline]
    pub fn take(&mut self, node: NodeId, locality: Locality) -> Option<TaskId> {
        self.backlog
            .take(node, locality)
            .inspect(|&task| self.count(task, -1))
    }

    /// Matches up to `most` of `grants` by host, then by rack, then anywhere, each pass over the whole batch. Those
    /// that get no map stay in `grants`.
    pub fn assign(
        &mut self,
        grants: &mut Vec<Grant>,
        mut most: usize,
        mut launch: impl FnMut(TaskId, NodeId, Locality),
    ) {
        for locality in [Locality::Node, Locality::Rack, Locality::OffRack] {
            grants.retain(|grant| {
                let task = if most > 0 && grant.priority == Priority::Map {
                    self.take(grant.node, locality)
                } else {
                    None
                };
                most -= usize::from(task.is_some());
                task.map(|task| launch(task, grant.node, locality))
                    .is_none()
            });
        }
    }

    /// Sends the entries that changed, which overwrite the ResourceManager's. Gives whether there were any.
    pub fn send(&mut self, manager: &mut ResourceManager, cap: usize) -> bool {
        for place in self.changed.drain(..) {
            let (count, changed) = &mut self.counts[place as usize];
            manager.board.set_place(place as usize, *count);
            *changed = false;
        }
        self.anywhere.send(manager, self.backlog.len(), cap)
    }

    #[inline]
    fn count(&mut self, task: TaskId, change: i32) {
        self.anywhere.touch();
        self.tasks.each_place(task, |place| {
            let (count, changed) = &mut self.counts[place];
            *count = count.wrapping_add_signed(change);
            if !std::mem::replace(changed, true) {
                self.changed.push(place as u32);
            }
        });
    }
}
