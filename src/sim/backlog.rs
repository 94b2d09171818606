//! Maps that wait for a place to run: a queue for each host and rack, oldest first.

use std::collections::VecDeque;

use super::tasks::Tasks;
use super::work::TaskId;
use crate::cluster::{Locality, NodeId};
use crate::ragged::Ragged;

pub(super) struct Backlog<'a> {
    tasks: &'a Tasks<'a>,
    /// Under each place the tasks that ask for it, then those that ask for none, then all of them.
    queued: Ragged<TaskId>,
    /// For each queue, how many at its front are known to be taken.
    skipped: Vec<u32>,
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

impl<'a> Backlog<'a> {
    /// With every task waiting.
    pub fn new(tasks: &'a Tasks<'a>) -> Self {
        let places = Tasks::place_count(tasks.topology);
        let queued = Ragged::grouped(places + 2, |queues| {
            for task in tasks.ids() {
                let mut has_place = false;
                tasks.each_place(task, |place| {
                    queues.add(place, task);
                    has_place = true;
                });
                if !has_place {
                    queues.add(places, task);
                }
                queues.add(places + 1, task);
            }
        });
        Self {
            tasks,
            skipped: vec![0; queued.len()],
            returned: VecDeque::new(),
            state: vec![State::Queued; tasks.len()],
            count: tasks.len(),
            placeless: queued.row(places).len(),
            queued,
        }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn contains(&self, task: TaskId) -> bool {
        self.state[task as usize] != State::Taken
    }

    /// How many tasks asked for `place` at the start.
    pub fn first_count(&self, place: usize) -> usize {
        self.queued.row(place).len()
    }

    /// Whether any waiting task asks for a host or a rack.
    pub fn has_preferences(&self) -> bool {
        self.count > self.placeless
    }

    pub fn add(&mut self, task: TaskId) {
        self.state[task as usize] = State::Returned;
        self.returned.push_back(task);
        self.count += 1;
        self.placeless += usize::from(self.is_in(self.placeless_queue(), task));
    }

    /// Gives whether it was waiting.
    pub fn remove(&mut self, task: TaskId) -> bool {
        match std::mem::replace(&mut self.state[task as usize], State::Taken) {
            State::Taken => return false,
            State::Returned => self.returned.retain(|&other| other != task),
            State::Queued => {}
        }
        self.count -= 1;
        if self.placeless > 0 {
            self.placeless -= usize::from(self.is_in(self.placeless_queue(), task));
        }
        true
    }

    /// Takes the oldest task that asks for `node`, for its rack, or for anything at all.
    #[inline]
    pub fn take(&mut self, node: NodeId, locality: Locality) -> Option<TaskId> {
        let topology = self.tasks.topology;
        self.take_from(match locality {
            Locality::Node => Tasks::place_of_node(node),
            Locality::Rack => Tasks::place_of_rack(topology, topology.rack_of(node)),
            Locality::OffRack => self.placeless_queue() + 1,
        })
    }

    /// Takes the oldest task that asks for no place.
    pub fn take_placeless(&mut self) -> Option<TaskId> {
        if self.placeless == 0 { None } else { self.take_from(self.placeless_queue()) }
    }

    fn placeless_queue(&self) -> usize {
        self.queued.len() - 2
    }

    fn is_in(&self, queue: usize, task: TaskId) -> bool {
        let (mut listed, mut has_place) = (false, false);
        self.tasks.each_place(task, |place| (listed, has_place) = (listed || place == queue, true));
        listed || queue > self.placeless_queue() || queue == self.placeless_queue() && !has_place
    }

    #[inline]
    fn take_from(&mut self, queue: usize) -> Option<TaskId> {
        let rest = &self.queued.row(queue)[self.skipped[queue] as usize..];
        let position = rest.iter().position(|&task| self.state[task as usize] == State::Queued);
        self.skipped[queue] += position.unwrap_or(rest.len()) as u32;
        let task = match position {
            Some(position) => rest[position],
            None => *self.returned.iter().find(|&&task| self.is_in(queue, task))?,
        };
        self.remove(task);
        Some(task)
    }
}
