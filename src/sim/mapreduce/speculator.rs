//! Speculation: a second attempt for the task that is expected to end last, judged by its progress reports.

use rustc_hash::FxHashSet;
use slotmap::SecondaryMap;

use super::per_kind::PerKind;
use crate::Result;
use crate::attempt::TaskKind;
use crate::conf::{Conf, Prop};
use crate::sim::ids::{AttemptId, TaskId};
use crate::sim::work::Work;
use crate::units::{Instant, Span};

/// After so long with no change in an attempt, its estimate is made again from its old progress.
const SILENCE: Span = Span::from_millis(9000);
/// After so many scans in a row with no task copied or finished, scans grow rarer.
const PATIENT_SCANS: u32 = 20_000;
/// Scans that have grown rarer are this share of the lull apart, which is the most by which a copy can be late.
const SHARE_OF_LULL: f64 = 1e-3;
/// Among very long tasks a scan each second finds nothing new, and would be most of the simulation's cost. So there are
/// at most so many fruitless scans in the mean time of a task.
const IDLE_SCANS_PER_TASK: f64 = 100.0;
/// There are at most so many scans that copy something in the mean time of a task.
const COPIES_PER_TASK: f64 = 1000.0;
/// A kind of task is looked at once one in so many has succeeded.
const SUCCESSES_ONE_IN: usize = 20;
/// Hadoop's floor under an attempt's progress, which it divides by.
const LEAST_PROGRESS: f64 = 1e-4;
/// The milliseconds between progress reports when tasks have no timeout.
const UNTIMED_REPORT_INTERVAL: u64 = 60_000;

/// The properties of speculation.
pub(super) struct Speculation {
    enabled: PerKind<bool>,
    after_nothing: Span,
    after_a_copy: Span,
    minimum_allowed: f64,
    share_of_all: f64,
    share_of_running: f64,
    report_interval: Span,
}

impl Speculation {
    pub fn new(conf: &Conf) -> Result<Self> {
        let by_timeout = conf
            .positive(Prop::TaskTimeout)?
            .map_or(UNTIMED_REPORT_INTERVAL, |timeout| timeout / 100);
        Ok(Self {
            enabled: PerKind {
                maps: conf.flag(Prop::MapSpeculation),
                reduces: conf.flag(Prop::ReduceSpeculation),
            },
            after_nothing: Span::from_millis(conf.required(Prop::RetryAfterNoSpeculate)?),
            after_a_copy: Span::from_millis(conf.required(Prop::RetryAfterSpeculate)?),
            minimum_allowed: conf.whole(Prop::SpeculativeMinimum)? as f64,
            share_of_all: conf.float(Prop::SpeculativeCapTotal)?,
            share_of_running: conf.float(Prop::SpeculativeCapRunning)?,
            report_interval: Span::from_millis(
                conf.positive(Prop::ProgressInterval)?
                    .unwrap_or(by_timeout)
                    .max(1),
            ),
        })
    }
}

/// What scans remember of one attempt.
#[derive(Clone, Copy, Default)]
struct Estimate {
    reports: u64,
    progress: f64,
    unchanged_since: Instant,
    expected_end: Option<f64>,
}

/// The tasks of one kind, and the time that those which succeeded took.
#[derive(Clone, Copy, Default)]
struct Statistics {
    tasks: usize,
    succeeded: usize,
    seconds: f64,
}

pub(super) struct Speculator<'a> {
    config: &'a Speculation,
    statistics: PerKind<Statistics>,
    next_scan: Instant,
    /// The scans since a task was last copied or finished, and when the first of them was.
    idle_scans: u32,
    idle_since: Instant,
    estimates: SecondaryMap<AttemptId, Estimate>,
    copied: FxHashSet<TaskId>,
}

impl<'a> Speculator<'a> {
    pub fn new(config: &'a Speculation, tasks: PerKind<usize>, now: Instant) -> Self {
        let of = |tasks| Statistics {
            tasks,
            ..Statistics::default()
        };
        Self {
            config,
            statistics: PerKind {
                maps: of(tasks.maps),
                reduces: of(tasks.reduces),
            },
            next_scan: now,
            idle_scans: 0,
            idle_since: now,
            estimates: SecondaryMap::new(),
            copied: FxHashSet::default(),
        }
    }

    pub fn succeeded(&mut self, kind: TaskKind, took: Span) {
        self.statistics[kind].succeeded += 1;
        self.statistics[kind].seconds += took.secs();
        self.idle_scans = 0;
    }

    /// Whether a copy of `task` was ever asked for.
    #[inline]
    pub fn has_copy(&self, task: TaskId) -> bool {
        !self.copied.is_empty() && self.copied.contains(&task)
    }

    /// Whether scans look at tasks of `kind`: none may wait for a container, and enough must have succeeded.
    #[inline]
    fn considers(&self, kind: TaskKind, waiting: PerKind<usize>) -> bool {
        let Statistics {
            tasks, succeeded, ..
        } = self.statistics[kind];
        waiting[kind] == 0
            && self.config.enabled[kind]
            && succeeded * SUCCESSES_ONE_IN >= tasks.max(1)
            && succeeded < tasks
    }

    /// The next scan that could find anything.
    #[inline]
    pub fn next_scan(&mut self, waiting: PerKind<usize>, now: Instant) -> Instant {
        if !self.considers(TaskKind::Map, waiting) && !self.considers(TaskKind::Reduce, waiting) {
            return Instant::NEVER;
        }
        self.next_scan = self.next_scan.next_beat(self.config.after_nothing, now);
        self.next_scan
    }

    /// The map and the reduce to copy, if any.
    pub fn scan(&mut self, work: &Work, waiting: PerKind<usize>) -> PerKind<Option<TaskId>> {
        let mut copies = PerKind::default();
        let mut shortest_mean = f64::INFINITY;
        for kind in [TaskKind::Map, TaskKind::Reduce] {
            if self.considers(kind, waiting) {
                let mean = self.statistics[kind].seconds / self.statistics[kind].succeeded as f64;
                shortest_mean = shortest_mean.min(mean);
                copies[kind] = self.choose(work, kind, mean);
                self.copied.extend(copies[kind]);
            }
        }
        let pause = if copies.maps.is_some() || copies.reduces.is_some() {
            self.idle_scans = 0;
            self.config
                .after_a_copy
                .max(Span::from_secs(shortest_mean / COPIES_PER_TASK))
        } else {
            self.count_idle_scan(work.now(), shortest_mean)
        };
        self.next_scan = work.now() + pause;
        copies
    }

    /// Counts a scan that found nothing among tasks of `mean` seconds, and gives the pause until the next.
    fn count_idle_scan(&mut self, now: Instant, mean: f64) -> Span {
        if self.idle_scans == 0 {
            self.idle_since = now;
        }
        self.idle_scans += 1;
        let mut seconds = mean / IDLE_SCANS_PER_TASK;
        if self.idle_scans > PATIENT_SCANS {
            seconds = seconds.max((now - self.idle_since).secs() * SHARE_OF_LULL);
        }
        self.config.after_nothing.max(Span::from_secs(seconds))
    }

    /// The task of `kind` that is expected to end last, if a copy of `mean` seconds would beat it and the cap allows one.
    fn choose(&mut self, work: &Work, kind: TaskKind, mean: f64) -> Option<TaskId> {
        let mut lone_attempts = 0;
        let mut rival_attempts = 0;
        let mut latest_end = work.now().secs() + mean;
        let mut straggler = None;
        for (id, attempt) in work.running().filter(|(_, attempt)| attempt.kind == kind) {
            let task = attempt.launch.task;
            if self.has_copy(task) && work.task(task).has_rivals() {
                rival_attempts += 1;
                continue;
            }
            lone_attempts += 1;
            if let Some(end) = self.expected_end(work, id)
                && end > latest_end
            {
                latest_end = end;
                straggler = Some(task);
            }
        }
        let of_all = self.config.share_of_all * self.statistics[kind].tasks as f64;
        let of_running = self.config.share_of_running * f64::from(lone_attempts);
        let cap = self
            .config
            .minimum_allowed
            .max(of_all)
            .max(of_running)
            .floor();
        straggler.filter(|_| f64::from(rival_attempts / 2) < cap)
    }

    /// When an attempt will end, in seconds, going by its progress at its last report. Its first tick reports nothing.
    fn expected_end(&mut self, work: &Work, id: AttemptId) -> Option<f64> {
        let now = work.now();
        let attempt = work.attempt(id);
        let estimate = self.estimates.entry(id)?.or_insert(Estimate {
            unchanged_since: now,
            ..Estimate::default()
        });
        let working = (now - attempt.ready).secs();
        let interval = self.config.report_interval;
        let ticks = (working / interval.secs()) as u64;
        let as_of = if ticks >= 2 && ticks > estimate.reports {
            estimate.reports = ticks;
            estimate.progress = work.progress(id) * (interval * ticks).secs() / working;
            attempt.ready + interval * ticks
        } else if now - estimate.unchanged_since > SILENCE {
            now
        } else {
            return estimate.expected_end;
        };
        let duration = (as_of - attempt.launched).secs() / estimate.progress.max(LEAST_PROGRESS);
        estimate.unchanged_since = now;
        estimate.expected_end = Some(attempt.launched.secs() + duration);
        estimate.expected_end
    }
}
