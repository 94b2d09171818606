//! Speculation: a second attempt for the task that is expected to end last, judged by its progress reports.

use rustc_hash::FxHashSet;

use crate::Result;
use crate::conf::{Conf, Prop};
use crate::history::TaskKind;
use crate::sim::work::{Slot, TaskId, Work};
use crate::units::{Instant, Span};

/// After so long with no change in an attempt, its estimate is made again from its old progress.
const SILENCE: Span = Span::from_millis(9000);
/// After so many scans in a row with no task copied or finished, scans grow rarer.
const PATIENT_SCANS: u32 = 20_000;
/// They are then this share of the lull apart, which is the most by which a copy can be late.
const SHARE_OF_LULL: f64 = 1e-3;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Speculation {
    /// For maps, and for reduces.
    enabled: [bool; 2],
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
            .map_or(60_000, |timeout| timeout / 100);
        Ok(Self {
            enabled: [Prop::MapSpeculation, Prop::ReduceSpeculation].map(|prop| conf.flag(prop)),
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
struct Watch {
    launched: Option<Instant>,
    reports: u64,
    progress: f64,
    unchanged_since: Instant,
    expected_end: Option<f64>,
}

#[derive(Clone, Copy, Default)]
struct Record {
    tasks: usize,
    succeeded: usize,
    seconds: f64,
}

pub(super) struct Speculator<'a> {
    settings: &'a Speculation,
    records: [Record; 2],
    next_scan: Instant,
    /// The scans since a task was last copied or finished, and when the first of them was.
    idle_scans: u32,
    idle_since: Instant,
    by_slot: Vec<Watch>,
    copied: FxHashSet<TaskId>,
}

impl<'a> Speculator<'a> {
    pub fn new(settings: &'a Speculation, tasks: [usize; 2], now: Instant) -> Self {
        Self {
            settings,
            records: tasks.map(|tasks| Record {
                tasks,
                ..Record::default()
            }),
            next_scan: now,
            idle_scans: 0,
            idle_since: now,
            by_slot: Vec::new(),
            copied: FxHashSet::default(),
        }
    }

    pub fn succeeded(&mut self, kind: TaskKind, took: Span) {
        self.records[kind as usize].succeeded += 1;
        self.records[kind as usize].seconds += took.secs();
        self.idle_scans = 0;
    }

    /// Whether a copy of `task` was ever asked for.
    #[inline]
    pub fn has_copy(&self, task: TaskId) -> bool {
        !self.copied.is_empty() && self.copied.contains(&task)
    }

    /// A kind of task is looked at once none waits for a container and a twentieth have succeeded.
    #[inline]
    fn considers(&self, kind: usize, waiting: [usize; 2]) -> bool {
        let Record {
            tasks, succeeded, ..
        } = self.records[kind];
        waiting[kind] == 0
            && self.settings.enabled[kind]
            && succeeded * 20 >= tasks.max(1)
            && succeeded < tasks
    }

    /// The next scan that could find anything.
    #[inline]
    pub fn next_scan(&mut self, waiting: [usize; 2], now: Instant) -> Instant {
        if !self.considers(0, waiting) && !self.considers(1, waiting) {
            return Instant::NEVER;
        }
        self.next_scan = self.next_scan.next_beat(self.settings.after_nothing, now);
        self.next_scan
    }

    /// The map and the reduce to copy, if any.
    pub fn scan(&mut self, work: &Work, waiting: [usize; 2]) -> [Option<TaskId>; 2] {
        let (mut shortest_mean, settings) = (f64::INFINITY, self.settings);
        let chosen = [TaskKind::Map, TaskKind::Reduce].map(|kind| {
            let record = self.records[kind as usize];
            let mean = self
                .considers(kind as usize, waiting)
                .then(|| record.seconds / record.succeeded as f64)?;
            shortest_mean = shortest_mean.min(mean);
            self.choose(work, kind, mean)
        });
        self.copied.extend(chosen.into_iter().flatten());
        let pause = if chosen == [None; 2] {
            settings.after_nothing
        } else {
            settings.after_a_copy
        };
        // Among very long tasks a scan each second finds nothing new, and would be most of the simulation's cost.
        let patience = if chosen == [None; 2] {
            shortest_mean / 100.0
        } else {
            shortest_mean / 1000.0
        };
        if self.idle_scans == 0 {
            self.idle_since = work.now();
        }
        self.idle_scans = if chosen == [None; 2] {
            self.idle_scans + 1
        } else {
            0
        };
        let lull = if self.idle_scans > PATIENT_SCANS {
            (work.now() - self.idle_since).secs()
        } else {
            0.0
        };
        self.next_scan =
            work.now() + pause.max(Span::from_secs(patience.max(lull * SHARE_OF_LULL)));
        chosen
    }

    fn choose(&mut self, work: &Work, kind: TaskKind, mean: f64) -> Option<TaskId> {
        let (mut alone, mut paired) = (0.0, 0.0);
        let mut latest = (work.now().secs() + mean, None);
        for (slot, attempt) in work.running().filter(|(_, attempt)| attempt.kind == kind) {
            if self.has_copy(attempt.launch.task)
                && work.task(attempt.launch.task).running().count() > 1
            {
                paired += 0.5;
                continue;
            }
            alone += 1.0;
            if let Some(end) = self.expected_end(work, slot).filter(|&end| end > latest.0) {
                latest = (end, Some(attempt.launch.task));
            }
        }
        let of_all = self.settings.share_of_all * self.records[kind as usize].tasks as f64;
        let cap = self
            .settings
            .minimum_allowed
            .max(of_all)
            .max(self.settings.share_of_running * alone)
            .floor();
        latest.1.filter(|_| paired < cap)
    }

    /// Its launch, plus the time to its last report over the progress in that. A task's first tick reports nothing.
    fn expected_end(&mut self, work: &Work, slot: Slot) -> Option<f64> {
        self.by_slot
            .resize(self.by_slot.len().max(slot.index() + 1), Watch::default());
        let (attempt, watch, now) = (
            work.attempt(slot),
            &mut self.by_slot[slot.index()],
            work.now(),
        );
        if watch.launched != Some(attempt.launched) {
            *watch = Watch {
                launched: Some(attempt.launched),
                unchanged_since: now,
                ..Watch::default()
            };
        }
        let (working, interval) = ((now - attempt.ready).secs(), self.settings.report_interval);
        let ticks = (working / interval.secs()) as u64;
        let as_of = if ticks >= 2 && ticks > watch.reports {
            watch.reports = ticks;
            watch.progress = work.progress(slot) * (interval * ticks).secs() / working;
            attempt.ready + interval * ticks
        } else if now - watch.unchanged_since > SILENCE {
            now
        } else {
            return watch.expected_end;
        };
        watch.unchanged_since = now;
        watch.expected_end = Some(
            attempt.launched.secs() + (as_of - attempt.launched).secs() / watch.progress.max(1e-4),
        );
        watch.expected_end
    }
}
