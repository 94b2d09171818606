//! Tez's ApplicationMaster: asks for containers, and finds each one another task when it has finished the last.

use rand::RngExt;
use slotmap::SecondaryMap;

use crate::Result;
use crate::cluster::{Locality, Resources};
use crate::conf::{Conf, Prop};
use crate::random::Stream;
use crate::sim::agenda::Agenda;
use crate::sim::application::{Application, Context};
use crate::sim::heartbeat::Heartbeat;
use crate::sim::ids::{AttemptId, ContainerId};
use crate::sim::run::Run;
use crate::sim::work::{Completion, Verdict};
use crate::sim::yarn::{Assignment, Container, MapRequests};
use crate::units::{Instant, Span};

pub(super) struct MasterConfig {
    /// A task's container, as YARN rounds it.
    container: Resources,
    /// The most tasks that may run at once.
    pub max_concurrency: usize,
    heartbeat: Span,
    reuses_containers: bool,
    locality_delay: Span,
    /// The least local task that a reused container takes.
    loosest: Locality,
    shortest_idle: Span,
    longest_idle: Span,
    poll_interval: Span,
    max_attempts: u8,
}

impl MasterConfig {
    pub fn new(conf: &Conf, container: Resources) -> Result<Self> {
        let loosest = if !conf.flag(Prop::TezRackFallback) {
            Locality::Node
        } else if conf.flag(Prop::TezAnyFallback) {
            Locality::OffRack
        } else {
            Locality::Rack
        };
        Ok(Self {
            container,
            max_concurrency: conf
                .positive(Prop::TezMaxConcurrency)?
                .map_or(usize::MAX, |most| most as usize),
            heartbeat: Span::from_millis(conf.required(Prop::TezHeartbeat)?),
            reuses_containers: conf.flag(Prop::TezReuse),
            locality_delay: conf.millis(Prop::TezLocalityDelay)?,
            loosest,
            shortest_idle: conf.millis(Prop::TezIdleMin)?,
            longest_idle: conf.millis(Prop::TezIdleMax)?,
            poll_interval: conf.millis(Prop::TezPollInterval)?,
            max_attempts: conf.required(Prop::TezMaxAttempts)?.min(u8::MAX.into()) as u8,
        })
    }
}

/// A container whose JVM has been started.
struct Worker {
    container: Container,
    started: Instant,
    /// When it is to be released, if it is kept with no task waiting.
    idle_until: Option<Instant>,
}

/// What a container with no task does later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Delayed {
    /// Looks again for a task, down to this level.
    Seek(ContainerId, Locality),
    /// Is released, unless it has been given a task meanwhile.
    Expire(ContainerId),
}

pub(super) struct Master<'a> {
    config: &'a MasterConfig,
    run: &'a Run<'a>,
    requests: MapRequests<'a>,
    workers: SecondaryMap<ContainerId, Worker>,
    delayed: Agenda<Delayed>,
    /// Containers that went idle, some of which may have expired since.
    idle: Vec<ContainerId>,
    /// Containers that got no task. They go back on the next heartbeat.
    surplus: Vec<Container>,
    /// The seconds for which the containers that are released were held.
    released_seconds: f64,
    unfinished_tasks: usize,
    rng: Stream,
}

impl Application for Master<'_> {
    fn started(&mut self, cx: &mut Context) {
        let phase = self.random_span(Span::ZERO, self.config.heartbeat);
        *cx.heartbeat = Heartbeat::new(cx.now() + phase, self.config.heartbeat);
        if self.unfinished_tasks == 0 {
            self.finish(cx, false);
        }
    }

    fn heartbeat(&mut self, cx: &mut Context) -> Result<()> {
        let mut granted = cx.yarn.collect();
        let allowed = self.config.max_concurrency - self.workers.len();
        let sent_asks = self.requests.send(&mut cx.yarn, allowed);
        for container in self.surplus.drain(..) {
            cx.yarn.give_back(container.id);
        }
        if !sent_asks && granted.is_empty() {
            cx.heartbeat.skip_until(cx.yarn.next_grant());
        }
        let startup = self.run.costs.startup + self.run.costs.warmup;
        for assignment in self.requests.assign(&mut granted, allowed) {
            let container = assignment.container;
            self.workers.insert(
                container.id,
                Worker {
                    container,
                    started: cx.now(),
                    idle_until: None,
                },
            );
            cx.work.launch(assignment.launch(startup));
        }
        self.surplus = granted;
        Ok(())
    }

    fn attempt_finished(&mut self, cx: &mut Context, attempt: AttemptId) {
        let ended = cx.work.conclude(attempt, self.config.max_attempts);
        let container = ended.launch.container;
        if ended.verdict == Verdict::Succeeded && self.config.reuses_containers {
            self.seek_task(cx, container, Locality::Node);
        } else {
            self.release(cx, container);
        }
        match ended.verdict {
            Verdict::Succeeded => {
                self.unfinished_tasks -= 1;
                if self.unfinished_tasks == 0 {
                    self.finish(cx, false);
                }
            }
            Verdict::Retry => {
                self.requests.add(ended.launch.task);
                self.wake_idle(cx.now());
            }
            Verdict::Failed => self.finish(cx, true),
            Verdict::Continues => {}
        }
    }

    fn next_timer(&mut self, _now: Instant) -> Instant {
        self.delayed.next_time()
    }

    fn timer(&mut self, cx: &mut Context) {
        match self.delayed.pop().expect("a delay has ended") {
            Delayed::Seek(container, level) => self.seek_task(cx, container, level),
            Delayed::Expire(container) => {
                let worker = self.workers.get(container);
                if worker.is_some_and(|worker| worker.idle_until == Some(cx.now())) {
                    self.release(cx, container);
                }
            }
        }
    }
}

impl<'a> Master<'a> {
    pub fn new(config: &'a MasterConfig, run: &'a Run<'a>) -> Self {
        Self {
            config,
            run,
            requests: MapRequests::new(&run.tasks, config.container),
            workers: SecondaryMap::new(),
            delayed: Agenda::new(),
            idle: Vec::new(),
            surplus: Vec::new(),
            released_seconds: 0.0,
            unfinished_tasks: run.tasks.len(),
            rng: run.seed.named("tez").stream(),
        }
    }

    fn random_span(&mut self, shortest: Span, longest: Span) -> Span {
        let range = (longest.secs() - shortest.secs()).max(0.0);
        Span::from_secs(shortest.secs() + range * self.rng.random::<f64>())
    }

    /// Gives a free container a task no less local than `level`. With none, it waits to look further, or is released.
    fn seek_task(&mut self, cx: &mut Context, id: ContainerId, level: Locality) {
        let waiting = self.requests.waiting();
        if waiting.is_empty() {
            return self.keep_idle(id, cx.now());
        }
        let loosest = if waiting.has_preferences() {
            level
        } else {
            Locality::OffRack
        };
        let container = self.workers[id].container;
        for locality in Locality::ALL {
            if locality <= loosest
                && let Some(task) = self.requests.take(container.node, locality)
            {
                // The JVM is running, and finds its task the next time that it polls.
                let startup = self.random_span(Span::ZERO, self.config.poll_interval);
                cx.work.launch(
                    Assignment {
                        task,
                        container,
                        locality,
                    }
                    .launch(startup),
                );
                return;
            }
        }
        if level < self.config.loosest {
            self.delayed.add(
                cx.now() + self.config.locality_delay,
                Delayed::Seek(id, level.looser()),
            );
        } else {
            self.release(cx, id);
        }
    }

    fn keep_idle(&mut self, id: ContainerId, now: Instant) {
        let until = now + self.random_span(self.config.shortest_idle, self.config.longest_idle);
        self.workers[id].idle_until = Some(until);
        self.idle.push(id);
        self.delayed.add(until, Delayed::Expire(id));
    }

    /// Lets every idle container look for a task again.
    fn wake_idle(&mut self, now: Instant) {
        for id in self.idle.drain(..) {
            if let Some(worker) = self.workers.get_mut(id) {
                worker.idle_until = None;
                self.delayed.add(now, Delayed::Seek(id, Locality::Node));
            }
        }
    }

    fn release(&mut self, cx: &mut Context, id: ContainerId) {
        let worker = self
            .workers
            .remove(id)
            .expect("a container is released once");
        self.released_seconds += (cx.now() - worker.started).secs();
        cx.yarn.container_ended(id);
    }

    fn finish(&self, cx: &mut Context, failed: bool) {
        let now = cx.now();
        let held: f64 = self
            .workers
            .values()
            .map(|worker| (now - worker.started).secs())
            .sum();
        let master = now - self.run.submitted;
        cx.finish(Completion {
            maps_done: now,
            commit: Span::ZERO,
            failed,
            container_seconds: Some(self.released_seconds + held + master.secs()),
        });
    }
}
