//! Spark's driver: gets its executors from YARN, offers their threads to the waiting tasks, and copies stragglers.
//!
//! Its heartbeat is Spark's revival of offers.

use rand::seq::SliceRandom;
use slotmap::SecondaryMap;

use super::executors::PlannedExecutor;
use super::task_set::TaskSet;
use crate::Result;
use crate::cluster::{Locality, NodeId};
use crate::conf::{Conf, Prop};
use crate::random::Stream;
use crate::sim::application::{Application, Context};
use crate::sim::heartbeat::Heartbeat;
use crate::sim::ids::{AttemptId, ContainerId, TaskId};
use crate::sim::run::Run;
use crate::sim::work::{Completion, Launch, Verdict, Work};
use crate::sim::yarn::{Container, Priority};
use crate::units::{Instant, Span};

/// After so many revivals in a row that launch nothing, those that cannot launch anything are skipped.
const PATIENT_REVIVALS: u32 = 1000;
/// Looking for stragglers each second among very long tasks would be most of the simulation's cost. So there are at most
/// so many looks in the time that makes a task a straggler.
const LOOKS_PER_STRAGGLER: f64 = 100.0;

pub(super) struct DriverConfig {
    executors: Vec<PlannedExecutor>,
    cores_per_task: u64,
    locality_wait: Span,
    revive_interval: Span,
    max_attempts: u8,
    speculation: Option<Speculation>,
}

#[derive(Clone, Copy)]
struct Speculation {
    /// The share of the tasks that must be done before any is copied.
    quantile: f64,
    /// How many times their median a task must have run to be copied.
    multiplier: f64,
}

impl DriverConfig {
    pub fn new(conf: &Conf, mut executors: Vec<PlannedExecutor>) -> Result<Self> {
        let cores_per_task = conf.required(Prop::SparkTaskCores)?;
        executors.retain(|executor| executor.cores >= cores_per_task);
        if executors.is_empty() {
            return Err(conf
                .refusal(Prop::SparkTaskCores, "is more than any executor has")
                .remedy("raise spark.executor.cores"));
        }
        let speculation = Speculation {
            quantile: conf.float(Prop::SparkSpeculationQuantile)?,
            multiplier: conf.float(Prop::SparkSpeculationMultiplier)?,
        };
        Ok(Self {
            executors,
            cores_per_task,
            locality_wait: conf.millis(Prop::SparkLocalityWait)?,
            revive_interval: Span::from_millis(conf.required(Prop::SparkReviveInterval)?),
            max_attempts: conf.required(Prop::SparkMaxAttempts)?.min(u8::MAX.into()) as u8,
            speculation: conf.flag(Prop::SparkSpeculation).then_some(speculation),
        })
    }

    /// How many tasks all the executors run at once.
    pub fn threads(&self) -> u64 {
        self.executors
            .iter()
            .map(|executor| executor.cores / self.cores_per_task)
            .sum()
    }
}

struct Executor {
    node: NodeId,
    threads: u64,
    free_threads: u64,
    /// The free threads that have never run a task.
    cold_threads: u64,
    /// From when its threads count as held.
    since: Instant,
}

/// Executors that found no room at the start, and are asked for in the size of the smallest of them.
struct Missing {
    count: usize,
    cores: u64,
}

pub(super) struct Driver<'a> {
    config: &'a DriverConfig,
    run: &'a Run<'a>,
    tasks: TaskSet<'a>,
    unfinished_tasks: usize,
    executors: SecondaryMap<ContainerId, Executor>,
    missing: Missing,
    free_threads: u64,
    /// Revivals in a row that launched nothing.
    idle_revivals: u32,
    /// How long the tasks that succeeded took, until there are enough to set `straggler_time`.
    durations: Vec<Span>,
    /// How long a task may run before it is copied.
    straggler_time: Option<Span>,
    rng: Stream,
}

impl Application for Driver<'_> {
    /// The application is taken to be running, so it has at once each executor for which there is room.
    fn started(&mut self, cx: &mut Context) {
        let mut without_room = Vec::new();
        for planned in &self.config.executors {
            match cx.yarn.claim(planned.node, planned.container) {
                Some(container) => self.add_executor(container, planned.cores, self.run.submitted),
                None => without_room.push(planned),
            }
        }
        if let Some(smallest) = without_room
            .iter()
            .min_by_key(|planned| planned.container.memory)
        {
            self.missing = Missing {
                count: without_room.len(),
                cores: smallest.cores,
            };
            cx.yarn
                .ask_anywhere(Priority::Map, smallest.container, without_room.len() as u32);
        }
        self.tasks
            .set_executors(self.executors.values().map(|executor| executor.node));
        *cx.heartbeat = Heartbeat::new(cx.now(), self.config.revive_interval);
        if self.unfinished_tasks == 0 {
            self.finish(cx, false);
        }
    }

    fn heartbeat(&mut self, cx: &mut Context) -> Result<()> {
        let next_executor = self.collect_executors(cx);
        let has_work = !self.tasks.is_empty() || self.straggler_time.is_some();
        if self.free_threads == 0 || !has_work {
            cx.heartbeat.skip_until(next_executor);
            return Ok(());
        }
        let free_before = self.free_threads;
        self.revive(&mut cx.work);
        if self.free_threads == free_before {
            self.idle_revivals += 1;
        } else {
            self.idle_revivals = 0;
        }
        if let Some(time) = self.straggler_time
            && self.tasks.is_empty()
        {
            cx.heartbeat
                .postpone_to(cx.now() + Span::from_secs(time.secs() / LOOKS_PER_STRAGGLER));
        }
        if self.idle_revivals > PATIENT_REVIVALS {
            let next_change = self.tasks.end_of_wait().min(self.next_straggler(&cx.work));
            cx.heartbeat.skip_until(next_change.min(next_executor));
        }
        Ok(())
    }

    fn attempt_finished(&mut self, cx: &mut Context, attempt: AttemptId) {
        let ended = cx.work.conclude(attempt, self.config.max_attempts);
        match ended.verdict {
            Verdict::Succeeded => {
                self.unfinished_tasks -= 1;
                self.record_duration(ended.took);
            }
            Verdict::Retry => self.tasks.add(ended.launch.task),
            Verdict::Continues | Verdict::Failed => {}
        }
        self.free_thread(&mut cx.work, ended.launch.container);
        if ended.verdict == Verdict::Failed {
            return self.finish(cx, true);
        }
        if let Some(rival) = ended.killed_rival {
            self.free_thread(&mut cx.work, rival.container);
        }
        if self.unfinished_tasks == 0 {
            self.finish(cx, false);
        }
    }
}

impl<'a> Driver<'a> {
    pub fn new(config: &'a DriverConfig, run: &'a Run<'a>, now: Instant) -> Self {
        Self {
            config,
            run,
            tasks: TaskSet::new(&run.tasks, config.locality_wait, now),
            unfinished_tasks: run.tasks.len(),
            executors: SecondaryMap::new(),
            missing: Missing { count: 0, cores: 0 },
            free_threads: 0,
            idle_revivals: 0,
            durations: Vec::new(),
            straggler_time: None,
            rng: run.seed.named("spark").stream(),
        }
    }

    fn add_executor(&mut self, container: Container, cores: u64, since: Instant) {
        let threads = cores / self.config.cores_per_task;
        self.free_threads += threads;
        self.executors.insert(
            container.id,
            Executor {
                node: container.node,
                threads,
                free_threads: threads,
                cold_threads: threads,
                since,
            },
        );
    }

    /// Starts an executor in each container that YARN has granted. Gives the earliest that another could come.
    fn collect_executors(&mut self, cx: &mut Context) -> Instant {
        if self.missing.count == 0 {
            return Instant::NEVER;
        }
        let granted = cx.yarn.collect();
        for &container in &granted {
            self.missing.count -= 1;
            self.add_executor(container, self.missing.cores, cx.now());
        }
        if !granted.is_empty() {
            self.tasks
                .set_executors(self.executors.values().map(|executor| executor.node));
        }
        cx.yarn.next_grant()
    }

    /// Offers all free threads, in a random order and a round at a time, the most local level first.
    fn revive(&mut self, work: &mut Work) {
        let free = self
            .executors
            .iter()
            .filter(|(_, executor)| executor.free_threads > 0);
        let mut order: Vec<_> = free.map(|(id, _)| id).collect();
        order.shuffle(&mut self.rng);
        self.tasks.begin_round();
        for level in Locality::ALL {
            let mut taking = order.clone();
            while !taking.is_empty() {
                for executor in std::mem::take(&mut taking) {
                    if self.offer(work, executor, level) {
                        taking.push(executor);
                    }
                }
            }
        }
        if let Some(time) = self.straggler_time {
            self.copy_stragglers(work, time, &order);
        }
    }

    /// Copies each task that has run alone for longer than `time` to the first of `executors` with room on another node.
    fn copy_stragglers(&mut self, work: &mut Work, time: Span, executors: &[ContainerId]) {
        let stragglers: Vec<_> = work
            .running()
            .filter(|(_, attempt)| work.now() - attempt.launched > time)
            .map(|(_, attempt)| attempt.launch)
            .filter(|launch| !work.task(launch.task).has_rivals())
            .collect();
        for original in stragglers {
            let suits = |&id: &ContainerId| {
                let executor = &self.executors[id];
                executor.free_threads > 0 && executor.node != original.node
            };
            if let Some(executor) = executors.iter().copied().find(suits) {
                self.launch(work, executor, original.task, Locality::OffRack);
            }
        }
    }

    /// When the next running task becomes a straggler.
    fn next_straggler(&self, work: &Work) -> Instant {
        let Some(time) = self.straggler_time else {
            return Instant::NEVER;
        };
        let moments = work.running().map(|(_, attempt)| attempt.launched + time);
        moments
            .filter(|&moment| moment >= work.now())
            .fold(Instant::NEVER, Instant::min)
    }

    fn record_duration(&mut self, took: Span) {
        let Some(speculation) = self.config.speculation else {
            return;
        };
        if self.straggler_time.is_some() {
            return;
        }
        self.durations.push(took);
        let needed = (speculation.quantile * self.run.tasks.len() as f64).floor();
        if self.durations.len() as f64 >= needed {
            let middle = self.durations.len() / 2;
            let (_, median, _) = self.durations.select_nth_unstable(middle);
            self.straggler_time = Some(Span::from_secs(median.secs() * speculation.multiplier));
        }
    }

    /// Frees a thread, and offers its executor until that takes no more.
    fn free_thread(&mut self, work: &mut Work, executor: ContainerId) {
        self.executors[executor].free_threads += 1;
        self.free_threads += 1;
        while self.offer(work, executor, Locality::OffRack) {}
    }

    /// Launches a task no less local than `loosest` on an executor, and gives whether there was one to launch.
    fn offer(&mut self, work: &mut Work, id: ContainerId, loosest: Locality) -> bool {
        let executor = &self.executors[id];
        if executor.free_threads == 0 || self.tasks.is_empty() {
            return false;
        }
        let Some((task, locality)) = self.tasks.take(executor.node, loosest, work.now()) else {
            return false;
        };
        self.launch(work, id, task, locality);
        true
    }

    fn launch(
        &mut self,
        work: &mut Work,
        container: ContainerId,
        task: TaskId,
        locality: Locality,
    ) {
        let executor = &mut self.executors[container];
        let mut startup = self.run.costs.startup;
        if executor.cold_threads == executor.free_threads {
            executor.cold_threads -= 1;
            startup = startup + self.run.costs.warmup;
        }
        executor.free_threads -= 1;
        self.free_threads -= 1;
        work.launch(Launch {
            task,
            container,
            node: executor.node,
            locality,
            startup,
        });
    }

    fn finish(&self, cx: &mut Context, failed: bool) {
        let now = cx.now();
        let thread_seconds =
            |executor: &Executor| executor.threads as f64 * (now - executor.since).secs();
        cx.finish(Completion {
            maps_done: now,
            commit: Span::ZERO,
            failed,
            container_seconds: Some(self.executors.values().map(thread_seconds).sum()),
        });
    }
}
