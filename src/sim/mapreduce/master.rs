//! The ApplicationMaster: asks for containers, matches them to tasks, and acts on how attempts end.

use std::collections::VecDeque;

use super::Settings;
use super::blacklist::Blacklist;
use super::ramp::{Census, Plan, Ramp};
use super::shuffle::Shuffle;
use super::speculator::Speculator;
use crate::Result;
use crate::cluster::{Locality, NodeId};
use crate::history::TaskKind;
use crate::sim::work::{Launch, Milestones, Slot, TaskId, Verdict, Work};
use crate::sim::yarn::{Ask, Grant, MapRequests, Priority, ResourceManager};
use crate::sim::{Run, check_clock};
use crate::units::{Instant, Span};

/// After so many rounds of preemption with no map finished, reduces will always take the room back first.
const ENDLESS: u32 = 1000;

/// Tasks that wait for a container anywhere, oldest first.
struct Line {
    tasks: VecDeque<TaskId>,
    ask: Ask,
}

impl Line {
    fn new(priority: Priority) -> Self {
        Self {
            tasks: VecDeque::new(),
            ask: Ask::new(priority),
        }
    }

    fn edit(&mut self) -> &mut VecDeque<TaskId> {
        self.ask.touch();
        &mut self.tasks
    }

    fn remove(&mut self, task: TaskId) {
        if self.tasks.contains(&task) {
            self.edit().retain(|&other| other != task);
        }
    }
}

/// Counts for the maps, or for the reduces.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// Attempts that hold a container as far as the master has heard.
    assigned: usize,
    /// Containers that have ended since the last heartbeat.
    unreported: usize,
    done: usize,
}

pub(super) struct Master<'a, 'w> {
    settings: &'a Settings,
    run: &'a Run<'a>,
    work: &'w mut Work<'a>,
    manager: ResourceManager<'a>,
    maps: MapRequests<'a>,
    retries: Line,
    reduces: Line,
    /// Reduces that are not asked for yet.
    pending_reduces: VecDeque<TaskId>,
    tally: [Tally; 2],
    failed_maps: usize,
    /// Rounds of preemption since a map last finished.
    preemptions: u32,
    /// Containers that got no task. They go back on the next heartbeat.
    surplus: Vec<Grant>,
    grants: Vec<Grant>,
    /// Containers whose attempts have ended, and when their JVMs will have.
    exiting: VecDeque<(Instant, Launch)>,
    blacklist: Blacklist,
    ramp: Ramp,
    speculator: Speculator<'a>,
    shuffle: Shuffle<'a>,
    maps_done: Instant,
}

impl<'a, 'w> Master<'a, 'w> {
    pub fn new(
        settings: &'a Settings,
        run: &'a Run<'a>,
        work: &'w mut Work<'a>,
        manager: ResourceManager<'a>,
    ) -> Self {
        let first_reduce = run.tasks.len() as TaskId;
        Self {
            settings,
            run,
            manager,
            maps: MapRequests::new(&run.tasks),
            retries: Line::new(Priority::RetriedMap),
            reduces: Line::new(Priority::Reduce),
            pending_reduces: (first_reduce..first_reduce + settings.reduces).collect(),
            tally: [Tally::default(); 2],
            failed_maps: 0,
            preemptions: 0,
            surplus: Vec::new(),
            grants: Vec::new(),
            exiting: VecDeque::new(),
            blacklist: settings.blacklist.clone(),
            ramp: settings.ramp.clone(),
            speculator: Speculator::new(
                &settings.speculation,
                [run.tasks.len(), settings.reduces as usize],
                work.now(),
            ),
            shuffle: Shuffle::new(settings, run),
            maps_done: work.now(),
            work,
        }
    }

    pub fn run(mut self) -> Result<Milestones> {
        let (ready, interval) = (self.work.now(), self.settings.heartbeat);
        // The master sleeps before each call, the first included. Calls that can bring nothing are skipped.
        let mut next_heartbeat = ready + interval;
        let mut quiet_until = ready;
        while !self.is_over() {
            let heartbeat = next_heartbeat.next_beat(interval, quiet_until);
            let scan = self.speculator.next_scan(self.waiting(), self.work.now());
            let exit = self.exiting.front().map_or(Instant::NEVER, |&(at, _)| at);
            let finished = self.work.advance(heartbeat.min(scan).min(exit));
            let now = self.work.now();
            check_clock(if self.preemptions < ENDLESS {
                now
            } else {
                Instant::NEVER
            })?;
            if let Some(slot) = finished {
                self.out_of_steps(slot);
            } else if let Some((_, launch)) = self.exiting.pop_front_if(|(at, _)| *at == now) {
                self.free(launch);
            } else if now == heartbeat {
                quiet_until = self.heartbeat();
                next_heartbeat = now + interval;
                continue;
            } else {
                self.speculate();
            }
            next_heartbeat = next_heartbeat.next_beat(interval, now);
            quiet_until = now;
        }
        let (now, failed) = (
            self.work.now(),
            self.settings
                .is_fatal(self.failed_maps, self.run.tasks.len()),
        );
        Ok(Milestones {
            ready,
            maps_done: self.maps_done,
            finish: now + self.settings.job_commit,
            failed,
            container_seconds: None,
        })
    }

    fn is_over(&self) -> bool {
        let [maps, reduces] = self.tally.map(|tally| tally.done);
        maps == self.run.tasks.len() && reduces == self.settings.reduces as usize
            || self
                .settings
                .is_fatal(self.failed_maps, self.run.tasks.len())
    }

    /// How many maps and how many reduces wait for a container.
    fn waiting(&self) -> [usize; 2] {
        [
            self.maps.len() + self.retries.tasks.len(),
            self.reduces.tasks.len() + self.pending_reduces.len(),
        ]
    }

    /// One call to the ResourceManager. Gives when another could matter without an attempt ending first.
    fn heartbeat(&mut self) -> Instant {
        self.manager.call(self.work.now(), &mut self.grants);
        let mut eventful = self.send_asks() | !self.surplus.is_empty() | !self.grants.is_empty();
        self.surplus
            .drain(..)
            .for_each(|grant| self.manager.give_back(grant));
        self.blacklist.send(&mut self.manager);
        for tally in &mut self.tally {
            eventful |= tally.unreported > 0;
            tally.assigned -= std::mem::take(&mut tally.unreported);
        }
        self.assign();
        let next_plan = if self.settings.reduces > 0 {
            self.plan_reduces()
        } else {
            Instant::NEVER
        };
        if eventful || next_plan <= self.work.now() {
            self.work.now()
        } else {
            next_plan.min(self.manager.next_news())
        }
    }

    /// How many more maps and reduces the running limits allow.
    fn allowed(&self) -> [usize; 2] {
        let [maps, reduces] = self.tally.map(|tally| tally.assigned);
        [
            self.settings.map_limit.saturating_sub(maps),
            self.settings.reduce_limit.saturating_sub(reduces),
        ]
    }

    fn send_asks(&mut self) -> bool {
        let ([maps, reduces], retries) = (self.allowed(), self.retries.tasks.len());
        self.retries.ask.send(&mut self.manager, retries, maps)
            | self
                .reduces
                .ask
                .send(&mut self.manager, self.reduces.tasks.len(), reduces)
            | self
                .maps
                .send(&mut self.manager, maps.saturating_sub(retries))
    }

    fn assign(&mut self) {
        let mut grants = std::mem::take(&mut self.grants);
        self.surplus
            .extend(grants.extract_if(.., |grant| self.blacklist.bars(grant.node)));
        grants.retain(|grant| {
            let (line, allowed) = match (grant.priority, self.allowed()) {
                (Priority::RetriedMap, [maps, _]) => (&mut self.retries, maps),
                (Priority::Reduce, [_, reduces]) => (&mut self.reduces, reduces),
                _ => return true,
            };
            let task = if allowed > 0 {
                line.edit().pop_front()
            } else {
                None
            };
            task.map(|task| self.launch(task, grant.node, Locality::OffRack))
                .is_none()
        });
        let (allowed, startup) = (
            self.allowed()[0],
            self.run.job.costs.startup + self.run.job.costs.warmup,
        );
        self.maps
            .assign(&mut grants, allowed, |task, node, locality| {
                self.work.launch(Launch {
                    task,
                    node,
                    locality,
                    holder: 0,
                    startup,
                });
                self.tally[TaskKind::Map as usize].assigned += 1;
            });
        self.surplus.append(&mut grants);
        self.grants = grants;
        // An unused container may have used up an ask that still stands.
        for grant in &self.surplus {
            match grant.priority {
                Priority::RetriedMap => self.retries.ask.touch(),
                Priority::Reduce => self.reduces.ask.touch(),
                _ => self.maps.anywhere.touch(),
            }
        }
    }

    fn launch(&mut self, task: TaskId, node: NodeId, locality: Locality) {
        let (costs, kind) = (&self.run.job.costs, self.kind_of(task));
        let startup = costs.warmup
            + if kind == TaskKind::Map {
                costs.startup
            } else {
                costs.reduce_startup
            };
        let slot = self.work.launch(Launch {
            task,
            node,
            locality,
            holder: 0,
            startup,
        });
        self.tally[kind as usize].assigned += 1;
        if kind == TaskKind::Reduce {
            self.shuffle.enrol(slot);
        }
    }

    fn kind_of(&self, task: TaskId) -> TaskKind {
        if (task as usize) < self.run.tasks.len() {
            TaskKind::Map
        } else {
            TaskKind::Reduce
        }
    }

    fn release(&mut self, launch: Launch) {
        match self.run.job.costs.exit {
            Span::ZERO => self.free(launch),
            exit => self.exiting.push_back((self.work.now() + exit, launch)),
        }
    }

    fn free(&mut self, launch: Launch) {
        let kind = self.kind_of(launch.task);
        let priority = if kind == TaskKind::Map {
            Priority::Map
        } else {
            Priority::Reduce
        };
        self.manager.container_ended(
            self.work.now(),
            Grant {
                node: launch.node,
                priority,
            },
        );
        self.tally[kind as usize].unreported += 1;
    }

    fn out_of_steps(&mut self, slot: Slot) {
        let attempt = self.work.attempt(slot);
        let (launch, kind, took) = (
            attempt.launch,
            attempt.kind,
            self.work.now() - attempt.launched,
        );
        if kind == TaskKind::Reduce && self.shuffle.carry_on(self.work, slot) {
            return;
        }
        let verdict = self.work.conclude(slot, self.settings.max_attempts);
        self.release(launch);
        match verdict {
            Verdict::Succeeded(_) => self.speculator.succeeded(kind, took),
            _ => self.blacklist.count_failure(launch.node),
        }
        match verdict {
            Verdict::Succeeded(rival) | Verdict::Failed(rival) => {
                self.failed_maps += usize::from(matches!(verdict, Verdict::Failed(_)));
                rival.into_iter().for_each(|rival| self.release(rival));
                self.task_done(launch.task, kind);
            }
            // A copy that still waits for its container serves as the retry.
            Verdict::Retry
                if self.speculator.has_copy(launch.task) && self.is_waiting(launch.task) => {}
            Verdict::Retry => self.retries.edit().push_back(launch.task),
            Verdict::Continues => {}
        }
    }

    fn is_waiting(&self, task: TaskId) -> bool {
        self.maps.contains(task) || self.retries.tasks.contains(&task)
    }

    fn task_done(&mut self, task: TaskId, kind: TaskKind) {
        self.tally[kind as usize].done += 1;
        if self.speculator.has_copy(task) {
            self.retries.remove(task);
            self.reduces.remove(task);
            self.pending_reduces.retain(|&other| other != task);
            if kind == TaskKind::Map {
                self.maps.remove(task);
            }
        }
        if kind == TaskKind::Map {
            (self.maps_done, self.preemptions) = (self.work.now(), 0);
            self.shuffle.map_done(self.work, task);
        }
    }

    fn speculate(&mut self) {
        for task in self
            .speculator
            .scan(self.work, self.waiting())
            .into_iter()
            .flatten()
        {
            match self.kind_of(task) {
                TaskKind::Reduce => self.pending_reduces.push_back(task),
                TaskKind::Map if self.work.task(task).failures > 0 => {
                    self.retries.edit().push_back(task)
                }
                TaskKind::Map => self.maps.add(task),
            }
        }
    }

    /// Asks for, withdraws or preempts reduces. Gives when to plan again if nothing else happens.
    fn plan_reduces(&mut self) -> Instant {
        let [maps, reduces] = self.tally;
        let census = Census {
            maps: self.run.tasks.len(),
            done_maps: maps.done,
            waiting_maps: self.waiting()[0],
            assigned_maps: maps.assigned,
            pending_reduces: self.pending_reduces.len(),
            asked_reduces: self.reduces.tasks.len(),
            assigned_reduces: reduces.assigned,
            headroom: self.manager.headroom(),
        };
        let (withdrawn, killed) = match self.ramp.plan(&census, self.work.now()) {
            Plan::Keep => return self.ramp.preemption_due(&census),
            Plan::Ask(count) => {
                self.reduces
                    .edit()
                    .extend(self.pending_reduces.drain(..count));
                return self.work.now();
            }
            Plan::Withdraw(count) => (count, 0),
            Plan::Preempt(count) => {
                self.preemptions += 1;
                (census.asked_reduces, count)
            }
        };
        self.pending_reduces.extend(
            self.reduces
                .edit()
                .drain(census.asked_reduces - withdrawn..),
        );
        let running = self
            .work
            .running()
            .filter(|(_, attempt)| killed > 0 && attempt.kind == TaskKind::Reduce);
        let mut running: Vec<_> = running
            .map(|(slot, _)| (self.work.progress(slot), slot))
            .collect();
        running.sort_by(|a, b| a.0.total_cmp(&b.0));
        for &(_, slot) in running.iter().take(killed) {
            let launch = self.work.kill(slot);
            self.shuffle.dismiss(slot);
            self.release(launch);
            self.pending_reduces.push_front(launch.task);
        }
        self.work.now()
    }
}
