//! Maps that wait for somewhere to run: a queue for each host and rack, oldest first.

use std::collections::VecDeque;

use super::ids::TaskId;
use super::location::Location;
use super::tasks::Tasks;
use crate::cluster::{Locality, NodeId};
use crate::ragged::Ragged;

pub(crate) struct Backlog<'a> {
    tasks: &'a Tasks<'a>,
    by_node: Queues,
    /// A queue under each rack's [`Location`], and a last one for tasks that run anywhere. Most tasks run on one of their
    /// hosts, so these are made when first needed, of whatever is left by then.
    by_rack: Option<Queues>,
    /// No task before this one is queued.
    oldest: usize,
    /// Tasks that were added again, which are few.
    returned: VecDeque<TaskId>,
    state: Vec<State>,
    count: usize,
    /// How many of the waiting tasks prefer no host and no rack.
    without_preference: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Queued,
    Returned,
    Taken,
}

/// Queues from which a taken task is dropped only when it surfaces.
struct Queues {
    tasks: Ragged<TaskId>,
    skipped: Vec<u32>,
}

impl Queues {
    fn new(tasks: Ragged<TaskId>) -> Self {
        Self {
            skipped: vec![0; tasks.len()],
            tasks,
        }
    }

    #[inline]
    fn front(&mut self, queue: usize, state: &[State]) -> Option<TaskId> {
        let rest = &self.tasks.row(queue)[self.skipped[queue] as usize..];
        let position = rest
            .iter()
            .position(|&task| state[task as usize] == State::Queued);
        self.skipped[queue] += position.unwrap_or(rest.len()) as u32;
        Some(rest[position?])
    }
}

impl<'a> Backlog<'a> {
    /// A backlog in which every task waits.
    pub fn new(tasks: &'a Tasks<'a>) -> Self {
        let by_node = Ragged::grouped(tasks.topology.node_count(), |queues| {
            for task in tasks.ids() {
                for host in tasks.preference(task).hosts {
                    queues.add(host.index(), task);
                }
            }
        });
        Self {
            tasks,
            by_node: Queues::new(by_node),
            by_rack: None,
            oldest: 0,
            returned: VecDeque::new(),
            state: vec![State::Queued; tasks.len()],
            count: tasks.len(),
            without_preference: tasks
                .ids()
                .filter(|&task| tasks.runs_anywhere(task))
                .count(),
        }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn contains(&self, task: TaskId) -> bool {
        self.state[task as usize] != State::Taken
    }

    /// Whether any waiting task asks for a host or a rack.
    pub fn has_preferences(&self) -> bool {
        self.count > self.without_preference
    }

    pub fn add(&mut self, task: TaskId) {
        self.state[task as usize] = State::Returned;
        self.returned.push_back(task);
        self.count += 1;
        self.without_preference += usize::from(self.tasks.runs_anywhere(task));
    }

    /// Takes `task` out, and gives whether it was waiting.
    #[inline]
    pub fn remove(&mut self, task: TaskId) -> bool {
        match std::mem::replace(&mut self.state[task as usize], State::Taken) {
            State::Taken => return false,
            State::Returned => self.returned.retain(|&other| other != task),
            State::Queued => {}
        }
        self.count -= 1;
        if self.without_preference > 0 && self.tasks.runs_anywhere(task) {
            self.without_preference -= 1;
        }
        true
    }

    /// Takes the oldest task that asks for `node`, for its rack, or for anything at all.
    #[inline]
    pub fn take(&mut self, node: NodeId, locality: Locality) -> Option<TaskId> {
        let tasks = self.tasks;
        match locality {
            Locality::Node => {
                let queued = self.by_node.front(node.index(), &self.state);
                self.take_either(queued, |task| tasks.preference(task).hosts.contains(&node))
            }
            Locality::Rack if self.has_preferences() => {
                let rack = Location::rack_of(tasks.topology, node);
                let queued = self.front_by_rack(rack.index());
                self.take_either(queued, |task| {
                    let mut prefers_rack = false;
                    tasks.each_location(task, |location| prefers_rack |= location == rack);
                    prefers_rack
                })
            }
            Locality::Rack => None,
            Locality::OffRack => {
                self.oldest += self.state[self.oldest..]
                    .iter()
                    .take_while(|&&state| state != State::Queued)
                    .count();
                self.take_either(
                    (self.oldest < tasks.len()).then_some(self.oldest as TaskId),
                    |_| true,
                )
            }
        }
    }

    /// Takes the oldest task that prefers no host and no rack.
    pub fn take_without_preference(&mut self) -> Option<TaskId> {
        if self.without_preference == 0 {
            return None;
        }
        let tasks = self.tasks;
        let queued = self.front_by_rack(Location::count(tasks.topology));
        self.take_either(queued, |task| tasks.runs_anywhere(task))
    }

    fn front_by_rack(&mut self, queue: usize) -> Option<TaskId> {
        let by_rack = self
            .by_rack
            .get_or_insert_with(|| queue_by_rack(self.tasks, &self.state));
        by_rack.front(queue, &self.state)
    }

    /// Takes the queued task, or else the first returned one that suits.
    #[inline]
    fn take_either(
        &mut self,
        queued: Option<TaskId>,
        suits: impl Fn(TaskId) -> bool,
    ) -> Option<TaskId> {
        let task = queued.or_else(|| self.returned.iter().copied().find(|&task| suits(task)))?;
        self.remove(task);
        Some(task)
    }
}

fn queue_by_rack(tasks: &Tasks, state: &[State]) -> Queues {
    let anywhere = Location::count(tasks.topology);
    Queues::new(Ragged::grouped(anywhere + 1, |queues| {
        for task in tasks.ids() {
            if state[task as usize] != State::Queued {
                continue;
            }
            if tasks.runs_anywhere(task) {
                queues.add(anywhere, task);
            }
            tasks.each_location(task, |location| {
                if location.is_rack(tasks.topology) {
                    queues.add(location.index(), task);
                }
            });
        }
    }))
}
