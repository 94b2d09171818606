//! The part of the ApplicationMaster that asks for containers and matches them to tasks: Hadoop's RMContainerAllocator.

use std::collections::VecDeque;

use super::blacklist::Blacklist;
use super::config::JobConfig;
use super::per_kind::PerKind;
use super::ramp::Census;
use crate::attempt::TaskKind;
use crate::cluster::{Locality, Resources};
use crate::sim::ids::{ContainerId, TaskId};
use crate::sim::run::Run;
use crate::sim::yarn::{AnywhereAsk, Assignment, Client, Container, MapRequests, Priority};

/// Tasks that wait for a container on any node, oldest first.
struct TaskQueue {
    tasks: VecDeque<TaskId>,
    ask: AnywhereAsk,
}

impl TaskQueue {
    fn new(priority: Priority, size: Resources) -> Self {
        Self {
            tasks: VecDeque::new(),
            ask: AnywhereAsk::new(priority, size),
        }
    }

    /// The tasks, for a change that the ResourceManager is to hear of.
    fn edit(&mut self) -> &mut VecDeque<TaskId> {
        self.ask.mark_changed();
        &mut self.tasks
    }

    fn remove(&mut self, task: TaskId) {
        if self.tasks.contains(&task) {
            self.edit().retain(|&other| other != task);
        }
    }

    fn send(&mut self, yarn: &mut Client, most: usize) -> bool {
        self.ask.send(yarn, self.tasks.len().min(most))
    }
}

/// What came of one call to the ResourceManager.
pub(super) struct Response {
    pub assignments: Vec<Assignment>,
    /// Whether anything was sent or heard, in which case the next call may matter too.
    pub had_news: bool,
}

pub(super) struct Allocator<'a> {
    running_limit: PerKind<usize>,
    maps: MapRequests<'a>,
    retried_maps: TaskQueue,
    reduces: TaskQueue,
    /// Reduces that are not asked for yet.
    pending_reduces: VecDeque<TaskId>,
    /// Attempts that hold a container as far as the master has heard.
    assigned: PerKind<usize>,
    /// Containers that have ended since the last heartbeat.
    unreported: PerKind<usize>,
    /// Containers that got no task. They go back on the next heartbeat.
    surplus: Vec<Container>,
    pub blacklist: Blacklist,
}

impl<'a> Allocator<'a> {
    /// Every map waits for a container, and no reduce is asked for yet.
    pub fn new(config: &JobConfig, run: &'a Run<'a>) -> Self {
        let first_reduce = run.tasks.len() as TaskId;
        Self {
            running_limit: config.running_limit,
            maps: MapRequests::new(&run.tasks, config.granted.map),
            retried_maps: TaskQueue::new(Priority::RetriedMap, config.granted.map),
            reduces: TaskQueue::new(Priority::Reduce, config.granted.reduce),
            pending_reduces: (first_reduce..first_reduce + run.reduces).collect(),
            assigned: PerKind::default(),
            unreported: PerKind::default(),
            surplus: Vec::new(),
            blacklist: config.blacklist.clone(),
        }
    }

    /// One call to the ResourceManager: sends what has changed, and matches the containers that come back.
    pub fn heartbeat(&mut self, yarn: &mut Client) -> Response {
        let granted = yarn.collect();
        let sent_asks = self.send_asks(yarn);
        let ended = std::mem::take(&mut self.unreported);
        let had_news = sent_asks
            || !granted.is_empty()
            || !self.surplus.is_empty()
            || ended.maps + ended.reduces > 0;
        for container in self.surplus.drain(..) {
            yarn.give_back(container.id);
        }
        self.blacklist.send(yarn);
        self.assigned.maps -= ended.maps;
        self.assigned.reduces -= ended.reduces;
        Response {
            assignments: self.assign(granted),
            had_news,
        }
    }

    /// How many more attempts of `kind` the running limit allows.
    fn allowed(&self, kind: TaskKind) -> usize {
        self.running_limit[kind].saturating_sub(self.assigned[kind])
    }

    /// Sends the asks that have changed, and gives whether there were any. Retried maps come first under the limit.
    fn send_asks(&mut self, yarn: &mut Client) -> bool {
        let maps = self.allowed(TaskKind::Map);
        let reduces = self.allowed(TaskKind::Reduce);
        let first_attempts = maps.saturating_sub(self.retried_maps.tasks.len());
        let sent_retries = self.retried_maps.send(yarn, maps);
        let sent_reduces = self.reduces.send(yarn, reduces);
        let sent_maps = self.maps.send(yarn, first_attempts);
        sent_retries || sent_reduces || sent_maps
    }

    /// Matches containers to retried maps and reduces, and then to the other maps. The rest are surplus.
    fn assign(&mut self, granted: Vec<Container>) -> Vec<Assignment> {
        let mut assignments = Vec::new();
        let mut unused = Vec::with_capacity(granted.len());
        for container in granted {
            if self.blacklist.bars(container.node) {
                self.surplus.push(container);
            } else if let Some(task) = self.take_without_locality(container.priority) {
                assignments.push(Assignment {
                    task,
                    container,
                    locality: Locality::OffRack,
                });
            } else {
                unused.push(container);
            }
        }
        let mut maps = self.maps.assign(&mut unused, self.allowed(TaskKind::Map));
        self.assigned.maps += maps.len();
        assignments.append(&mut maps);
        self.surplus.append(&mut unused);
        // An unused container may have used up an ask that still stands.
        for container in &self.surplus {
            match container.priority {
                Priority::RetriedMap => self.retried_maps.ask.mark_changed(),
                Priority::Reduce => self.reduces.ask.mark_changed(),
                Priority::Map | Priority::Master => self.maps.anywhere.mark_changed(),
            }
        }
        assignments
    }

    /// Takes the oldest retried map or reduce for a container of its priority, if the running limit allows one.
    fn take_without_locality(&mut self, priority: Priority) -> Option<TaskId> {
        let (queue, kind) = match priority {
            Priority::RetriedMap => (&mut self.retried_maps, TaskKind::Map),
            Priority::Reduce => (&mut self.reduces, TaskKind::Reduce),
            Priority::Map | Priority::Master => return None,
        };
        if self.assigned[kind] >= self.running_limit[kind] {
            return None;
        }
        let task = queue.edit().pop_front()?;
        self.assigned[kind] += 1;
        Some(task)
    }

    /// Frees a container whose JVM has exited. The master hears of it on its next heartbeat.
    pub fn container_ended(&mut self, yarn: &mut Client, container: ContainerId, kind: TaskKind) {
        yarn.container_ended(container);
        self.unreported[kind] += 1;
    }

    /// How many tasks wait for a container.
    pub fn waiting(&self) -> PerKind<usize> {
        PerKind {
            maps: self.maps.waiting().len() + self.retried_maps.tasks.len(),
            reduces: self.reduces.tasks.len() + self.pending_reduces.len(),
        }
    }

    pub fn is_map_waiting(&self, task: TaskId) -> bool {
        self.maps.waiting().contains(task) || self.retried_maps.tasks.contains(&task)
    }

    /// Asks for a container for another attempt at a map. One that has failed before no longer prefers any host.
    pub fn add_map(&mut self, task: TaskId, has_failed: bool) {
        if has_failed {
            self.retried_maps.edit().push_back(task);
        } else {
            self.maps.add(task);
        }
    }

    /// Puts another attempt at a reduce last among those that are not asked for yet.
    pub fn add_reduce(&mut self, task: TaskId) {
        self.pending_reduces.push_back(task);
    }

    /// Puts a preempted reduce first among those that are not asked for yet.
    pub fn return_reduce(&mut self, task: TaskId) {
        self.pending_reduces.push_front(task);
    }

    /// Forgets any attempt at `task` that still waits for a container.
    pub fn cancel(&mut self, task: TaskId, kind: TaskKind) {
        match kind {
            TaskKind::Map => {
                self.maps.remove(task);
                self.retried_maps.remove(task);
            }
            TaskKind::Reduce => {
                self.reduces.remove(task);
                self.pending_reduces.retain(|&other| other != task);
            }
        }
    }

    pub fn ask_for_reduces(&mut self, count: usize) {
        self.reduces
            .edit()
            .extend(self.pending_reduces.drain(..count));
    }

    /// Takes back the newest `count` asks for reduces.
    pub fn withdraw_reduces(&mut self, count: usize) {
        let kept = self.reduces.tasks.len() - count;
        self.pending_reduces
            .extend(self.reduces.edit().drain(kept..));
    }

    pub fn census(&self, maps: usize, done_maps: usize, headroom: Resources) -> Census {
        Census {
            maps,
            done_maps,
            waiting_maps: self.waiting().maps,
            assigned_maps: self.assigned.maps,
            pending_reduces: self.pending_reduces.len(),
            asked_reduces: self.reduces.tasks.len(),
            assigned_reduces: self.assigned.reduces,
            headroom,
        }
    }
}
