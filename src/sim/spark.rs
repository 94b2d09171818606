//! Spark: a driver that hands tasks to threads in running executors, and makes them wait a while for locality.

use rand::seq::SliceRandom;

use super::backlog::Backlog;
use super::tasks::Tasks;
use super::work::{Launch, Milestones, Slot, TaskId, Verdict, Work};
use super::{Run, check_clock};
use crate::Result;
use crate::cluster::{Cluster, Executor, Locality, executors};
use crate::conf::{Conf, Prop};
use crate::random::Stream;
use crate::units::{Instant, Span};

const LEVELS: [Locality; 3] = [Locality::Node, Locality::Rack, Locality::OffRack];
/// After so many revivals in a row that launch nothing, those that cannot launch anything are skipped.
const PATIENT_REVIVALS: u32 = 1000;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Settings {
    /// Each with the number of tasks that it runs at once as its `cores`.
    executors: Vec<Executor>,
    locality_wait: Span,
    revive_interval: Span,
    max_attempts: u8,
    /// The share of tasks that must be done, and how many times their median a task must have run.
    speculation: Option<(f64, f64)>,
}

impl Settings {
    pub fn new(conf: &Conf, cluster: &Cluster) -> Result<Self> {
        let (mut executors, per_task) = (
            executors(conf, cluster)?,
            conf.required(Prop::SparkTaskCores)?,
        );
        executors
            .iter_mut()
            .for_each(|executor| executor.cores /= per_task);
        executors.retain(|executor| executor.cores > 0);
        if executors.is_empty() {
            return Err(conf
                .refusal(Prop::SparkTaskCores, "is more than any executor has")
                .remedy("raise spark.executor.cores"));
        }
        let speculation = (
            conf.float(Prop::SparkSpeculationQuantile)?,
            conf.float(Prop::SparkSpeculationMultiplier)?,
        );
        Ok(Self {
            executors,
            locality_wait: conf.millis(Prop::SparkLocalityWait)?,
            revive_interval: Span::from_millis(conf.required(Prop::SparkReviveInterval)?),
            max_attempts: conf.required(Prop::SparkMaxAttempts)?.min(u8::MAX.into()) as u8,
            speculation: conf.flag(Prop::SparkSpeculation).then_some(speculation),
        })
    }

    pub fn slots(&self) -> u64 {
        self.executors.iter().map(|executor| executor.cores).sum()
    }
}

/// An executor's idle threads, and how many of those have never run a task.
#[derive(Clone, Copy)]
struct Threads {
    free: u64,
    cold: u64,
}

struct Driver<'a, 'w> {
    settings: &'a Settings,
    run: &'a Run<'a>,
    work: &'w mut Work<'a>,
    backlog: Backlog<'a>,
    threads: Vec<Threads>,
    free: u64,
    /// For each task the best level that any executor can give it, and how many wait with each.
    best_level: Vec<Locality>,
    waiting_for: [usize; 3],
    /// The stage's clock: the level that it allows, and since when.
    clock: (Locality, Instant),
    refused_since_revival: bool,
    durations: Vec<Span>,
    /// How long a task may run before it is copied, once enough are done to say.
    patience: Option<Span>,
    rng: Stream,
}

pub(super) fn run<'a>(
    settings: &'a Settings,
    run: &'a Run<'a>,
    work: &mut Work<'a>,
) -> Result<Milestones> {
    let ready = Instant::START + run.job.costs.am_startup;
    work.advance(ready);
    let mut driver = Driver::new(settings, run, work);
    let (mut left, mut failed, mut next_revival) = (run.tasks.len(), false, ready);
    let mut idle_revivals = 0;
    let mut quiet_until = ready;
    while left > 0 && !failed {
        let could_launch =
            driver.free > 0 && (driver.backlog.len() > 0 || driver.patience.is_some());
        next_revival = next_revival.next_beat(settings.revive_interval, driver.work.now());
        let revival = next_revival.next_beat(settings.revive_interval, quiet_until);
        let finished = driver.work.advance(if could_launch {
            revival
        } else {
            Instant::NEVER
        });
        check_clock(driver.work.now())?;
        if let Some(slot) = finished {
            let verdict = driver.finished(slot);
            left -= usize::from(matches!(verdict, Verdict::Succeeded(_)));
            failed = matches!(verdict, Verdict::Failed(_));
            quiet_until = driver.work.now();
        } else {
            let free_before = driver.free;
            driver.revive();
            idle_revivals = if driver.free == free_before {
                idle_revivals + 1
            } else {
                0
            };
            if idle_revivals > PATIENT_REVIVALS {
                quiet_until = driver.next_deadline();
            }
            // Looking for stragglers each second among very long tasks would be most of the simulation's cost.
            let pause = driver
                .patience
                .filter(|_| driver.backlog.len() == 0)
                .map_or(0.0, |patience| patience.secs() / 100.0);
            next_revival = revival + settings.revive_interval.max(Span::from_secs(pause));
        }
    }
    let finish = driver.work.now();
    Ok(Milestones {
        ready,
        maps_done: finish,
        finish,
        failed,
        container_seconds: Some(settings.slots() as f64 * finish.secs()),
    })
}

impl<'a, 'w> Driver<'a, 'w> {
    fn new(settings: &'a Settings, run: &'a Run<'a>, work: &'w mut Work<'a>) -> Self {
        let topology = run.tasks.topology;
        let mut level_of = vec![Locality::OffRack; Tasks::place_count(topology)];
        for executor in &settings.executors {
            level_of[Tasks::place_of_node(executor.node)] = Locality::Node;
            level_of[Tasks::place_of_rack(topology, topology.rack_of(executor.node))] =
                Locality::Rack;
        }
        let mut waiting_for = [0; 3];
        let best_level = run.tasks.ids().map(|task| {
            let mut best = Locality::OffRack;
            run.tasks
                .each_place(task, |place| best = best.min(level_of[place]));
            waiting_for[best as usize] += 1;
            best
        });
        Self {
            settings,
            run,
            backlog: Backlog::new(&run.tasks),
            threads: settings
                .executors
                .iter()
                .map(|executor| Threads {
                    free: executor.cores,
                    cold: executor.cores,
                })
                .collect(),
            free: settings.slots(),
            best_level: best_level.collect(),
            waiting_for,
            clock: (Locality::Node, work.now()),
            refused_since_revival: false,
            durations: Vec::new(),
            patience: None,
            rng: run.seed.named("spark").stream(),
            work,
        }
    }

    fn finished(&mut self, slot: Slot) -> Verdict {
        let attempt = self.work.attempt(slot);
        let (launch, took) = (attempt.launch, self.work.now() - attempt.launched);
        let verdict = self.work.conclude(slot, self.settings.max_attempts);
        let mut freed = [Some(launch), None];
        match verdict {
            Verdict::Succeeded(rival) => {
                freed[1] = rival;
                self.record(took);
            }
            Verdict::Retry => {
                self.backlog.add(launch.task);
                self.waiting_for[self.best_level[launch.task as usize] as usize] += 1;
            }
            Verdict::Continues | Verdict::Failed(_) => {}
        }
        for Launch { holder, .. } in freed.into_iter().flatten() {
            self.threads[holder as usize].free += 1;
            self.free += 1;
            while self.offer(holder, Locality::OffRack) {}
        }
        verdict
    }

    fn record(&mut self, took: Span) {
        if let (Some((quantile, multiplier)), None) = (self.settings.speculation, self.patience) {
            self.durations.push(took);
            if self.durations.len() as f64 >= (quantile * self.run.tasks.len() as f64).floor() {
                let middle = self.durations.len() / 2;
                self.patience = Some(Span::from_secs(
                    self.durations.select_nth_unstable(middle).1.secs() * multiplier,
                ));
            }
        }
    }

    /// When time alone next changes what a revival may launch: the wait for locality ends, or a task becomes overdue.
    fn next_deadline(&self) -> Instant {
        let (level, since) = self.clock;
        let is_waiting = self.backlog.len() > 0 && level < Locality::OffRack;
        let end_of_wait = if is_waiting {
            since + self.settings.locality_wait
        } else {
            Instant::NEVER
        };
        let Some(patience) = self.patience else {
            return end_of_wait;
        };
        let overdue_after = self
            .work
            .running()
            .map(|(_, attempt)| attempt.launched + patience);
        overdue_after
            .filter(|&moment| moment >= self.work.now())
            .fold(end_of_wait, Instant::min)
    }

    /// Offers all free threads, in a random order and a round at a time, the most local level first.
    fn revive(&mut self) {
        let mut order: Vec<_> = (0..self.threads.len() as u32)
            .filter(|&holder| self.threads[holder as usize].free > 0)
            .collect();
        order.shuffle(&mut self.rng);
        self.refused_since_revival = false;
        for level in LEVELS {
            let mut taking = order.clone();
            while !taking.is_empty() {
                taking.retain(|&holder| self.offer(holder, level));
            }
        }
        let Some(patience) = self.patience else {
            return;
        };
        let overdue = self
            .work
            .running()
            .map(|(_, attempt)| attempt)
            .filter(|attempt| {
                self.work.now() - attempt.launched > patience
                    && self.work.task(attempt.launch.task).running().count() == 1
            });
        for original in overdue.map(|attempt| attempt.launch).collect::<Vec<_>>() {
            let elsewhere = |&&holder: &&u32| {
                self.threads[holder as usize].free > 0
                    && self.settings.executors[holder as usize].node != original.node
            };
            if let Some(&holder) = order.iter().find(elsewhere) {
                self.launch(holder, original.task, Locality::OffRack);
            }
        }
    }

    /// Launches a task no less local than `loosest` on the executor, if the clock allows one.
    fn offer(&mut self, holder: u32, loosest: Locality) -> bool {
        if self.threads[holder as usize].free == 0 || self.backlog.len() == 0 {
            return false;
        }
        let (node, allowed) = (
            self.settings.executors[holder as usize].node,
            self.allowed_level(),
        );
        let mut within = |level| {
            (level <= allowed.min(loosest))
                .then(|| self.backlog.take(node, level))
                .flatten()
                .zip(Some(level))
        };
        let found = within(Locality::Node)
            .or_else(|| within(Locality::Rack))
            .or_else(|| within(Locality::OffRack));
        if let (Some((_, level)), false) = (found, self.refused_since_revival) {
            self.clock = (level, self.work.now());
        }
        // Tasks with no hosts never wait.
        let placeless = || {
            (loosest > Locality::Node)
                .then(|| self.backlog.take_placeless())
                .flatten()
                .zip(Some(Locality::OffRack))
        };
        let Some((task, locality)) = found.or_else(placeless) else {
            self.refused_since_revival |= loosest == Locality::OffRack;
            return false;
        };
        self.waiting_for[self.best_level[task as usize] as usize] -= 1;
        self.launch(holder, task, locality);
        true
    }

    /// Moves the clock past levels that have waited long enough, or that no waiting task could have.
    fn allowed_level(&mut self) -> Locality {
        let (level, since) = &mut self.clock;
        while *level < Locality::OffRack {
            if self.waiting_for[..=*level as usize]
                .iter()
                .all(|&count| count == 0)
            {
                *since = self.work.now();
            } else if self.work.now() - *since >= self.settings.locality_wait {
                *since += self.settings.locality_wait;
            } else {
                break;
            }
            *level = LEVELS[*level as usize + 1];
        }
        *level
    }

    fn launch(&mut self, holder: u32, task: TaskId, locality: Locality) {
        let (costs, threads) = (&self.run.job.costs, &mut self.threads[holder as usize]);
        let is_cold = threads.cold == threads.free;
        threads.free -= 1;
        threads.cold -= u64::from(is_cold);
        self.free -= 1;
        let startup = if is_cold {
            costs.startup + costs.warmup
        } else {
            costs.startup
        };
        self.work.launch(Launch {
            task,
            node: self.settings.executors[holder as usize].node,
            locality,
            holder,
            startup,
        });
    }
}
