//! A stage's waiting tasks, and the delay scheduling that decides which may go where: Spark's TaskSetManager.

use enum_map::EnumMap;

use crate::cluster::{Locality, NodeId};
use crate::sim::backlog::Backlog;
use crate::sim::ids::TaskId;
use crate::sim::location::Location;
use crate::sim::tasks::Tasks;
use crate::units::{Instant, Span};

pub(super) struct TaskSet<'a> {
    tasks: &'a Tasks<'a>,
    backlog: Backlog<'a>,
    /// For each task, the best level that any executor can give it.
    best_level: Vec<Locality>,
    /// How many waiting tasks have each best level.
    waiting_for: EnumMap<Locality, usize>,
    locality_wait: Span,
    /// The least local level at which a task may be launched.
    allowed: Locality,
    allowed_since: Instant,
    /// Whether an offer has been refused in this round, which stops launches from restarting the wait.
    has_refused: bool,
}

impl<'a> TaskSet<'a> {
    /// Every task waits. None can be taken before [`TaskSet::set_executors`].
    pub fn new(tasks: &'a Tasks<'a>, locality_wait: Span, now: Instant) -> Self {
        Self {
            tasks,
            backlog: Backlog::new(tasks),
            best_level: vec![Locality::OffRack; tasks.len()],
            waiting_for: EnumMap::default(),
            locality_wait,
            allowed: Locality::Node,
            allowed_since: now,
            has_refused: false,
        }
    }

    /// Works out how local each task could be, with executors on `nodes`.
    pub fn set_executors(&mut self, nodes: impl Iterator<Item = NodeId>) {
        let topology = self.tasks.topology;
        let mut level_at = vec![Locality::OffRack; Location::count(topology)];
        for node in nodes {
            level_at[Location::host(node).index()] = Locality::Node;
            level_at[Location::rack_of(topology, node).index()] = Locality::Rack;
        }
        self.waiting_for = EnumMap::default();
        for task in self.tasks.ids() {
            let mut best = Locality::OffRack;
            self.tasks
                .each_location(task, |location| best = best.min(level_at[location.index()]));
            self.best_level[task as usize] = best;
            if self.backlog.contains(task) {
                self.waiting_for[best] += 1;
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.backlog.is_empty()
    }

    pub fn add(&mut self, task: TaskId) {
        self.backlog.add(task);
        self.waiting_for[self.best_level[task as usize]] += 1;
    }

    /// Notes that all free threads are about to be offered.
    pub fn begin_round(&mut self) {
        self.has_refused = false;
    }

    /// When the wait for locality next allows more than it does now.
    pub fn end_of_wait(&self) -> Instant {
        if self.is_empty() || self.allowed == Locality::OffRack {
            Instant::NEVER
        } else {
            self.allowed_since + self.locality_wait
        }
    }

    /// Takes a task for `node` that is no less local than `loosest`, if the wait allows one, and gives its level too.
    #[inline]
    pub fn take(
        &mut self,
        node: NodeId,
        loosest: Locality,
        now: Instant,
    ) -> Option<(TaskId, Locality)> {
        self.loosen(now);
        for level in Locality::ALL {
            if level <= self.allowed.min(loosest)
                && let Some(task) = self.backlog.take(node, level)
            {
                if !self.has_refused {
                    self.allowed = level;
                    self.allowed_since = now;
                }
                self.waiting_for[self.best_level[task as usize]] -= 1;
                return Some((task, level));
            }
        }
        // Tasks with no hosts never wait.
        if loosest > Locality::Node
            && let Some(task) = self.backlog.take_without_preference()
        {
            self.waiting_for[Locality::OffRack] -= 1;
            return Some((task, Locality::OffRack));
        }
        if loosest == Locality::OffRack {
            self.has_refused = true;
        }
        None
    }

    /// Moves past the levels that have waited long enough, or that no waiting task could have.
    fn loosen(&mut self, now: Instant) {
        while self.allowed < Locality::OffRack {
            if self.waiting_for[Locality::Node] == 0 && self.waiting_for[self.allowed] == 0 {
                self.allowed_since = now;
            } else if now - self.allowed_since >= self.locality_wait {
                self.allowed_since += self.locality_wait;
            } else {
                break;
            }
            self.allowed = self.allowed.looser();
        }
    }
}
