//! The ApplicationMaster: launches attempts in the containers that it gets, and acts on how they end.

use std::collections::VecDeque;

use super::allocator::Allocator;
use super::config::JobConfig;
use super::per_kind::PerKind;
use super::ramp::{Plan, Ramp};
use super::shuffle::Shuffle;
use super::speculator::Speculator;
use crate::Result;
use crate::attempt::TaskKind;
use crate::sim::application::{Application, Context};
use crate::sim::heartbeat::Heartbeat;
use crate::sim::ids::{AttemptId, TaskId};
use crate::sim::limits::endless_wait;
use crate::sim::run::Run;
use crate::sim::work::{Completion, Launch, Verdict};
use crate::sim::yarn::Assignment;
use crate::units::{Instant, Span};

/// After so many rounds of preemption with no map finished, reduces will always take the room back first.
const ENDLESS_PREEMPTIONS: u32 = 1000;

/// A container whose attempt has ended, and when its JVM will have.
struct Exit {
    at: Instant,
    launch: Launch,
}

pub(super) struct Master<'a> {
    config: &'a JobConfig,
    run: &'a Run<'a>,
    allocator: Allocator<'a>,
    ramp: Ramp,
    speculator: Speculator<'a>,
    shuffle: Shuffle<'a>,
    exits: VecDeque<Exit>,
    /// Tasks that have succeeded, or failed for good.
    done: PerKind<usize>,
    failed_maps: usize,
    /// When a map was last done.
    maps_done: Instant,
    /// Rounds of preemption since a map was last done.
    preemptions: u32,
}

impl Application for Master<'_> {
    fn started(&mut self, cx: &mut Context) {
        // The master sleeps before each call, the first included.
        let interval = self.config.heartbeat;
        *cx.heartbeat = Heartbeat::new(cx.now() + interval, interval);
        self.finish_if_over(cx);
    }

    fn heartbeat(&mut self, cx: &mut Context) -> Result<()> {
        self.free_exited(cx);
        let response = self.allocator.heartbeat(&mut cx.yarn);
        for assignment in &response.assignments {
            self.launch(cx, assignment);
        }
        let next_plan = self.plan_reduces(cx)?;
        if !response.had_news && next_plan > cx.now() {
            cx.heartbeat.skip_until(next_plan.min(cx.yarn.next_grant()));
        }
        Ok(())
    }

    fn attempt_finished(&mut self, cx: &mut Context, attempt: AttemptId) {
        let kind = cx.work.attempt(attempt).kind;
        if kind == TaskKind::Reduce && !self.shuffle.has_reduced(attempt) {
            return self.shuffle.carry_on(&mut cx.work, attempt);
        }
        let ended = cx.work.conclude(attempt, self.config.max_attempts);
        let task = ended.launch.task;
        self.release(cx, ended.launch);
        if let Some(rival) = ended.killed_rival {
            self.release(cx, rival);
        }
        if ended.verdict != Verdict::Succeeded {
            self.allocator.blacklist.count_failure(ended.launch.node);
        }
        match ended.verdict {
            Verdict::Succeeded => {
                self.speculator.succeeded(kind, ended.took);
                self.task_done(cx, task, kind);
            }
            Verdict::Failed => {
                self.failed_maps += 1;
                self.task_done(cx, task, kind);
            }
            // A copy that still waits for its container serves as the retry.
            Verdict::Retry if self.allocator.is_map_waiting(task) => {}
            Verdict::Retry => self.allocator.add_map(task, true),
            Verdict::Continues => {}
        }
    }

    fn next_timer(&mut self, now: Instant) -> Instant {
        let scan = self.speculator.next_scan(self.allocator.waiting(), now);
        self.exits.front().map_or(scan, |exit| exit.at.min(scan))
    }

    fn timer(&mut self, cx: &mut Context) {
        if self.exits.front().is_some_and(|exit| exit.at == cx.now()) {
            self.free_exited(cx);
        } else {
            self.speculate(cx);
        }
    }
}

impl<'a> Master<'a> {
    pub fn new(config: &'a JobConfig, run: &'a Run<'a>, now: Instant) -> Self {
        let tasks = PerKind {
            maps: run.tasks.len(),
            reduces: run.reduces as usize,
        };
        Self {
            config,
            run,
            allocator: Allocator::new(config, run),
            ramp: config.ramp.clone(),
            speculator: Speculator::new(&config.speculation, tasks, now),
            shuffle: Shuffle::new(config, run, run.cluster.nodes.len()),
            exits: VecDeque::new(),
            done: PerKind::default(),
            failed_maps: 0,
            maps_done: now,
            preemptions: 0,
        }
    }

    fn launch(&mut self, cx: &mut Context, assignment: &Assignment) {
        let costs = &self.run.costs;
        let startup = match self.run.kind_of(assignment.task) {
            TaskKind::Map => costs.startup,
            TaskKind::Reduce => costs.reduce_startup,
        };
        cx.work.launch(assignment.launch(costs.warmup + startup));
    }

    /// Frees the container of an attempt that has ended, once its JVM has exited.
    fn release(&mut self, cx: &mut Context, launch: Launch) {
        match self.run.costs.exit {
            Span::ZERO => self.free(cx, launch),
            exit => self.exits.push_back(Exit {
                at: cx.now() + exit,
                launch,
            }),
        }
    }

    fn free_exited(&mut self, cx: &mut Context) {
        while let Some(exit) = self.exits.pop_front_if(|exit| exit.at == cx.now()) {
            self.free(cx, exit.launch);
        }
    }

    fn free(&mut self, cx: &mut Context, launch: Launch) {
        let kind = self.run.kind_of(launch.task);
        self.allocator
            .container_ended(&mut cx.yarn, launch.container, kind);
    }

    fn task_done(&mut self, cx: &mut Context, task: TaskId, kind: TaskKind) {
        self.done[kind] += 1;
        if self.speculator.has_copy(task) {
            self.allocator.cancel(task, kind);
        }
        if kind == TaskKind::Map {
            self.maps_done = cx.now();
            self.preemptions = 0;
            self.shuffle.map_done(&mut cx.work, task);
        }
        self.finish_if_over(cx);
    }

    fn finish_if_over(&self, cx: &mut Context) {
        let failed = self.failed_maps > self.config.tolerated_failures;
        let all_done = self.done.maps == self.run.tasks.len()
            && self.done.reduces == self.run.reduces as usize;
        if failed || all_done {
            cx.finish(Completion {
                maps_done: self.maps_done,
                commit: self.config.job_commit,
                failed,
                container_seconds: None,
            });
        }
    }

    fn speculate(&mut self, cx: &Context) {
        let copies = self.speculator.scan(&cx.work, self.allocator.waiting());
        if let Some(map) = copies.maps {
            self.allocator.add_map(map, cx.work.task(map).failures > 0);
        }
        if let Some(reduce) = copies.reduces {
            self.allocator.add_reduce(reduce);
        }
    }

    /// Asks for, withdraws or preempts reduces. Gives when to plan again if nothing else happens.
    fn plan_reduces(&mut self, cx: &mut Context) -> Result<Instant> {
        if self.run.reduces == 0 {
            return Ok(Instant::NEVER);
        }
        let census =
            self.allocator
                .census(self.run.tasks.len(), self.done.maps, cx.yarn.headroom());
        match self.ramp.plan(&census, cx.now()) {
            Plan::Keep => return Ok(self.ramp.preemption_due(&census)),
            Plan::Ask(count) => self.allocator.ask_for_reduces(count),
            Plan::Withdraw(count) => self.allocator.withdraw_reduces(count),
            Plan::Preempt(count) => {
                self.allocator.withdraw_reduces(census.asked_reduces);
                self.preempt_reduces(cx, count)?;
            }
        }
        Ok(cx.now())
    }

    /// Kills the `count` running reduces that have come least far.
    fn preempt_reduces(&mut self, cx: &mut Context, count: usize) -> Result<()> {
        self.preemptions += 1;
        if self.preemptions >= ENDLESS_PREEMPTIONS {
            return Err(endless_wait());
        }
        let reduces = cx
            .work
            .running()
            .filter(|(_, attempt)| attempt.kind == TaskKind::Reduce);
        let mut victims: Vec<_> = reduces.map(|(id, _)| (id, cx.work.progress(id))).collect();
        victims.sort_by(|(_, one), (_, other)| one.total_cmp(other));
        for (victim, _) in victims.into_iter().take(count) {
            let launch = cx.work.kill(victim);
            self.release(cx, launch);
            self.allocator.return_reduce(launch.task);
        }
        Ok(())
    }
}
