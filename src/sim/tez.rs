//! Tez: an ApplicationMaster that plans the splits itself, and reuses each container for task after task.

use rand::RngExt;

use super::agenda::Agenda;
use super::work::{Launch, Milestones, Slot, TaskId, Verdict, Work};
use super::yarn::{self, Grant, MapRequests, Priority, ResourceManager};
use super::{Run, check_clock};
use crate::Result;
use crate::cluster::{Cluster, Locality, NodeId};
use crate::conf::{Conf, Engine, Prop};
use crate::random::Stream;
use crate::units::{Instant, Span};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Settings {
    yarn: yarn::Settings,
    planning: Span,
    heartbeat: Span,
    reuse: bool,
    locality_delay: Span,
    /// The least local task that a reused container takes.
    loosest: Locality,
    idle: (Span, Span),
    poll: Span,
    max_attempts: u8,
}

impl Settings {
    pub fn new(conf: &Conf, cluster: &Cluster, planning: Span) -> Result<Self> {
        Ok(Self {
            yarn: yarn::Settings::new(conf, Engine::Tez, cluster, false, false)?,
            planning,
            heartbeat: Span::from_millis(conf.required(Prop::TezHeartbeat)?),
            reuse: conf.flag(Prop::TezReuse),
            locality_delay: conf.millis(Prop::TezLocalityDelay)?,
            loosest: match (
                conf.flag(Prop::TezRackFallback),
                conf.flag(Prop::TezAnyFallback),
            ) {
                (true, true) => Locality::OffRack,
                (true, false) => Locality::Rack,
                (false, _) => Locality::Node,
            },
            idle: (
                conf.millis(Prop::TezIdleMin)?,
                conf.millis(Prop::TezIdleMax)?,
            ),
            poll: conf.millis(Prop::TezPollInterval)?,
            max_attempts: conf.required(Prop::TezMaxAttempts)?.min(u8::MAX.into()) as u8,
        })
    }

    pub fn slots(&self) -> u64 {
        self.yarn.slots()
    }
}

struct Container {
    node: NodeId,
    started: Instant,
    /// Set while it is held with no task waiting.
    idle_until: Option<Instant>,
}

/// What a container with no task does next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Seek(Locality),
    Expire,
}

struct Master<'a, 'w> {
    settings: &'a Settings,
    run: &'a Run<'a>,
    work: &'w mut Work<'a>,
    manager: ResourceManager<'a>,
    requests: MapRequests<'a>,
    containers: Vec<Container>,
    turns: Agenda<(u32, Turn)>,
    idle: Vec<u32>,
    /// Containers that are held, and the sum of when they started.
    held: (f64, f64),
    released_seconds: f64,
    rng: Stream,
}

pub(super) fn run<'a>(
    settings: &'a Settings,
    run: &'a Run<'a>,
    work: &mut Work<'a>,
) -> Result<Milestones> {
    let mut manager = ResourceManager::new(&settings.yarn, run.cluster, run.seed);
    let ready = manager.start_master()?.0 + run.job.costs.am_startup + settings.planning;
    work.advance(ready);
    let mut master = Master {
        settings,
        run,
        work,
        manager,
        requests: MapRequests::new(&run.tasks),
        containers: Vec::new(),
        turns: Agenda::new(),
        idle: Vec::new(),
        held: (0.0, 0.0),
        released_seconds: 0.0,
        rng: run.seed.named("tez").stream(),
    };
    let mut next_heartbeat = ready + master.some_of(Span::ZERO, settings.heartbeat);
    let mut left = run.tasks.len();
    let mut failed = false;
    let mut quiet_until = ready;
    let mut grants = Vec::new();
    while left > 0 && !failed {
        let heartbeat = next_heartbeat.next_beat(settings.heartbeat, quiet_until);
        let finished = master.work.advance(heartbeat.min(master.turns.next_time()));
        let now = master.work.now();
        check_clock(now)?;
        if let Some(slot) = finished {
            let verdict = master.finished(slot);
            left -= usize::from(matches!(verdict, Verdict::Succeeded(_)));
            failed = matches!(verdict, Verdict::Failed(_));
        } else if now == heartbeat {
            quiet_until = master.heartbeat(&mut grants);
            next_heartbeat = now + settings.heartbeat;
            continue;
        } else if let Some((container, turn)) = master.turns.pop() {
            master.take_turn(container, turn);
        }
        next_heartbeat = next_heartbeat.next_beat(settings.heartbeat, now);
        quiet_until = now;
    }
    let (finish, (held, started)) = (master.work.now(), master.held);
    let container_seconds = Some(master.released_seconds + (held + 1.0) * finish.secs() - started);
    Ok(Milestones {
        ready,
        maps_done: finish,
        finish,
        failed,
        container_seconds,
    })
}

impl Master<'_, '_> {
    fn some_of(&mut self, from: Span, to: Span) -> Span {
        Span::from_secs(from.secs() + (to.secs() - from.secs()).max(0.0) * self.rng.random::<f64>())
    }

    /// `surplus` holds the containers that the last call found no task for. Gives when a call could next matter.
    fn heartbeat(&mut self, surplus: &mut Vec<Grant>) -> Instant {
        let (now, costs, mut grants) = (self.work.now(), &self.run.job.costs, Vec::new());
        self.manager.call(now, &mut grants);
        let eventful = self.requests.send(&mut self.manager, usize::MAX) | !grants.is_empty();
        surplus
            .drain(..)
            .for_each(|grant| self.manager.give_back(grant));
        self.requests
            .assign(&mut grants, usize::MAX, |task, node, locality| {
                let holder = self.containers.len() as u32;
                self.containers.push(Container {
                    node,
                    started: now,
                    idle_until: None,
                });
                self.held = (self.held.0 + 1.0, self.held.1 + now.secs());
                self.work.launch(Launch {
                    task,
                    node,
                    locality,
                    holder,
                    startup: costs.startup + costs.warmup,
                });
            });
        *surplus = grants;
        if eventful {
            now
        } else {
            self.manager.next_news()
        }
    }

    fn finished(&mut self, slot: Slot) -> Verdict {
        let launch = self.work.attempt(slot).launch;
        let verdict = self.work.conclude(slot, self.settings.max_attempts);
        match verdict {
            Verdict::Succeeded(_) if self.settings.reuse => {
                self.take_turn(launch.holder, Turn::Seek(Locality::Node))
            }
            _ => self.release(launch.holder),
        }
        if let Verdict::Retry = verdict {
            self.requests.add(launch.task);
            for container in std::mem::take(&mut self.idle) {
                if self.containers[container as usize]
                    .idle_until
                    .take()
                    .is_some()
                {
                    self.turns
                        .add(self.work.now(), (container, Turn::Seek(Locality::Node)));
                }
            }
        }
        verdict
    }

    fn take_turn(&mut self, container: u32, turn: Turn) {
        let (now, node) = (self.work.now(), self.containers[container as usize].node);
        let Turn::Seek(level) = turn else {
            if self.containers[container as usize]
                .idle_until
                .take_if(|until| *until == now)
                .is_some()
            {
                self.release(container);
            }
            return;
        };
        if self.requests.len() == 0 {
            let until = now + self.some_of(self.settings.idle.0, self.settings.idle.1);
            self.containers[container as usize].idle_until = Some(until);
            self.idle.push(container);
            return self.turns.add(until, (container, Turn::Expire));
        }
        let loosest = if self.requests.has_preferences() {
            level
        } else {
            Locality::OffRack
        };
        let mut levels = [Locality::Node, Locality::Rack, Locality::OffRack]
            .into_iter()
            .filter(|&tried| tried <= loosest);
        match levels.find_map(|tried| Some((self.requests.take(node, tried)?, tried))) {
            Some((task, locality)) => self.reuse(container, task, locality),
            None if level < self.settings.loosest => {
                let looser = if level == Locality::Node {
                    Locality::Rack
                } else {
                    Locality::OffRack
                };
                self.turns.add(
                    now + self.settings.locality_delay,
                    (container, Turn::Seek(looser)),
                );
            }
            None => self.release(container),
        }
    }

    /// The JVM is running, and finds its task the next time that it polls.
    fn reuse(&mut self, holder: u32, task: TaskId, locality: Locality) {
        let startup = self.some_of(Span::ZERO, self.settings.poll);
        self.work.launch(Launch {
            task,
            node: self.containers[holder as usize].node,
            locality,
            holder,
            startup,
        });
    }

    fn release(&mut self, container: u32) {
        let (Container { node, started, .. }, now) =
            (&self.containers[container as usize], self.work.now());
        self.released_seconds += (now - *started).secs();
        self.held = (self.held.0 - 1.0, self.held.1 - started.secs());
        self.manager.container_ended(
            now,
            Grant {
                node: *node,
                priority: Priority::Map,
            },
        );
    }
}
