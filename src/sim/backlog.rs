//! Maps that wait for a place to run: a queue for each host and rack, oldest first.

use std::collections::VecDeque;

use super::tasks::Tasks;
use super::work::TaskId;
use crate::cluster::{Locality, NodeId};
use crate::ragged::Ragged;

pub(super) struct Backlog<'a> {
    tasks: &'a Tasks<'a>,
    by_node: Queues,
    /// Under each rack's place, and last those that ask for no place. Most tasks run on one of their hosts, so these are
    /// made when first needed, of whatever is left by then.
    by_rack: Option<Queues>,
    /// No task before this one is queued.
    oldest: usize,
    /// Tasks that were added again, which are few.
    returned: VecDeque<TaskId>,
    state: Vec<State>,
    count: usize,
    /// How many of the waiting tasks ask for no place.
    placeless: usize,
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
    /// With every task waiting.
    pub fn new(tasks: &'a Tasks<'a>) -> Self {
        let by_node = Ragged::grouped(tasks.topology.node_count(), |queues| {
            for task in tasks.ids() {
                tasks
                    .wishes(task)
                    .0
                    .iter()
                    .for_each(|host| queues.add(host.index(), task));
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
            placeless: tasks.ids().filter(|&task| tasks.is_placeless(task)).count(),
        }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn contains(&self, task: TaskId) -> bool {
        self.state[task as usize] != State::Taken
    }

    /// Whether any waiting task asks for a host or a rack.
    pub fn has_preferences(&self) -> bool {
        self.count > self.placeless
    }

    pub fn add(&mut self, task: TaskId) {
        self.state[task as usize] = State::Returned;
        self.returned.push_back(task);
        self.count += 1;
        self.placeless += usize::from(self.tasks.is_placeless(task));
    }

    /// Gives whether it was waiting.
    #[inline]
    pub fn remove(&mut self, task: TaskId) -> bool {
        match std::mem::replace(&mut self.state[task as usize], State::Taken) {
            State::Taken => return false,
            State::Returned => self.returned.retain(|&other| other != task),
            State::Queued => {}
        }
        self.count -= 1;
        self.placeless -= usize::from(self.placeless > 0 && self.tasks.is_placeless(task));
        true
    }

    /// Takes the oldest task that asks for `node`, for its rack, or for anything at all.
    #[inline]
    pub fn take(&mut self, node: NodeId, locality: Locality) -> Option<TaskId> {
        let (tasks, topology) = (self.tasks, self.tasks.topology);
        match locality {
            Locality::Node => {
                let queued = self.by_node.front(node.index(), &self.state);
                self.take_either(queued, |task| tasks.wishes(task).0.contains(&node))
            }
            Locality::Rack if self.has_preferences() => {
                let rack = Tasks::place_of_rack(topology, topology.rack_of(node));
                let queued = self.front_by_rack(rack);
                self.take_either(queued, |task| {
                    let mut asks = false;
                    tasks.each_place(task, |place| asks |= place == rack);
                    asks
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

    /// Takes the oldest task that asks for no place.
    pub fn take_placeless(&mut self) -> Option<TaskId> {
        if self.placeless == 0 {
            return None;
        }
        let (tasks, queued) = (
            self.tasks,
            self.front_by_rack(Tasks::place_count(self.tasks.topology)),
        );
        self.take_either(queued, |task| tasks.is_placeless(task))
    }

    fn front_by_rack(&mut self, queue: usize) -> Option<TaskId> {
        let (tasks, state, topology) = (self.tasks, &self.state, self.tasks.topology);
        let by_rack = self.by_rack.get_or_insert_with(|| {
            Queues::new(Ragged::grouped(
                Tasks::place_count(topology) + 1,
                |queues| {
                    for task in tasks
                        .ids()
                        .filter(|&task| state[task as usize] == State::Queued)
                    {
                        if tasks.is_placeless(task) {
                            queues.add(Tasks::place_count(topology), task);
                        }
                        tasks.each_place(task, |place| {
                            if place >= topology.node_count() {
                                queues.add(place, task);
                            }
                        });
                    }
                },
            ))
        });
        by_rack.front(queue, state)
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
