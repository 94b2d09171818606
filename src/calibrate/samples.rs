//! A past run's maps as samples to fit: how long each took, what it read, and how crowded its node was.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::attempt::{Ending, TaskKind};
use crate::engine::Launch;
use crate::history::{History, PastAttempt};
use crate::scenario::Scenario;
use crate::split::{Splits, longest_first};
use crate::units::{Instant, Span};

/// The first part of an attempt's life, in which it is taken to be starting.
pub(super) const STARTING: Span = Span::from_millis(2000);
/// The ApplicationMaster's usual heartbeat, for records that do not give their own.
const HEARTBEAT: Span = Span::from_millis(1000);

/// One map, or the mean of a log's maps.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sample {
    pub seconds: f64,
    pub chunks: f64,
    /// Uncompressed.
    pub megabytes: f64,
    /// The mean number of maps on its node as it started, and over its life; itself included.
    pub at_start: f64,
    pub company: f64,
    /// Whether it was the first on its executor's thread.
    pub is_cold: bool,
    pub cpu_seconds: f64,
    /// Its run and its host in that.
    pub host: Option<(usize, u32)>,
    /// A killed attempt shows only that it would have taken longer than this.
    pub was_killed: bool,
}

/// How many attempts run at each moment.
pub(super) struct Occupancy {
    changes: Vec<Change>,
}

/// A moment at which an attempt starts or ends.
#[derive(Clone, Copy)]
struct Change {
    at: Instant,
    /// The attempts that run from then on.
    running: u32,
    /// The time that all attempts have run until then.
    attempt_seconds: f64,
}

impl Change {
    fn attempt_seconds_at(self, later: Instant) -> f64 {
        self.attempt_seconds + f64::from(self.running) * (later - self.at).secs()
    }
}

impl Occupancy {
    pub fn of<'a>(attempts: impl Iterator<Item = &'a PastAttempt>) -> Self {
        let lasting = attempts.filter(|attempt| attempt.finish > attempt.start);
        let mut edges: Vec<_> = lasting
            .flat_map(|attempt| [(attempt.start, 1), (attempt.finish, -1)])
            .collect();
        edges.sort_unstable();
        let mut changes = Vec::with_capacity(edges.len());
        let mut last = Change {
            at: Instant::START,
            running: 0,
            attempt_seconds: 0.0,
        };
        for (at, step) in edges {
            last = Change {
                at,
                running: last.running.wrapping_add_signed(step),
                attempt_seconds: last.attempt_seconds_at(at),
            };
            changes.push(last);
        }
        Self { changes }
    }

    /// The maps of each host.
    pub fn of_hosts(history: &History) -> Vec<Self> {
        let mut by_host = vec![Vec::new(); history.hosts.len()];
        for attempt in maps_of(history) {
            by_host[attempt.host as usize].push(attempt);
        }
        by_host
            .into_iter()
            .map(|attempts| Self::of(attempts.into_iter()))
            .collect()
    }

    pub fn peak(&self) -> u32 {
        self.changes
            .iter()
            .map(|change| change.running)
            .max()
            .unwrap_or(0)
    }

    fn attempt_seconds_at(&self, moment: Instant) -> f64 {
        let earlier = self.changes.partition_point(|change| change.at <= moment);
        self.changes[..earlier]
            .last()
            .map_or(0.0, |change| change.attempt_seconds_at(moment))
    }

    fn mean(&self, from: Instant, to: Instant) -> f64 {
        if to > from {
            (self.attempt_seconds_at(to) - self.attempt_seconds_at(from)) / (to - from).secs()
        } else {
            1.0
        }
    }
}

pub(super) fn maps_of(history: &History) -> impl Iterator<Item = &PastAttempt> + Clone {
    history
        .attempts
        .iter()
        .filter(|attempt| attempt.kind == TaskKind::Map)
}

pub(super) fn finished_maps(history: &History) -> impl Iterator<Item = &PastAttempt> + Clone {
    maps_of(history).filter(|attempt| attempt.ending == Ending::Succeeded)
}

/// Spark's driver notes a task's finish a little after its thread has taken the next. Ends each by then.
pub(super) fn trim_overlaps(history: &mut History) {
    let attempts = &mut history.attempts;
    attempts.sort_by_key(|attempt| attempt.start);
    let mut running =
        vec![BinaryHeap::<Reverse<(Instant, usize)>>::new(); history.executor_cores.len()];
    for index in 0..attempts.len() {
        let Some(executor) = attempts[index].executor.map(|executor| executor as usize) else {
            continue;
        };
        let is_full = running[executor].len() >= history.executor_cores[executor].max(1) as usize;
        if is_full && let Some(Reverse((finish, earlier))) = running[executor].pop() {
            attempts[earlier].finish = finish.min(attempts[index].start);
        }
        running[executor].push(Reverse((attempts[index].finish, index)));
    }
}

/// The mean number of maps that ran at once, as far as a log's totals tell.
pub(super) fn mean_concurrency(history: &History) -> Option<f64> {
    // The first maps start two heartbeats after the master is ready, and each place idles half of one between maps.
    let span = (history.maps_done? - (history.master_ready? + HEARTBEAT * 2)).secs();
    let held = history.map_time.secs() + HEARTBEAT.secs() / 2.0 * f64::from(history.maps);
    (span > 0.0).then(|| (held / span).clamp(1.0, f64::from(history.maps.max(1))))
}

/// What a record does not say of a task, worked out from the bytes that it read.
struct PerByte {
    megabytes: f64,
    /// `None` if each task opens one file.
    chunks: Option<f64>,
}

impl PerByte {
    fn of(scenario: &Scenario, splits: &Splits) -> Self {
        let dataset = scenario.case.dataset();
        let chunks = splits.all_chunks().len() as f64 / dataset.total().0.max(1) as f64;
        Self {
            megabytes: dataset.compression() / 1e6,
            chunks: scenario.case.scan().merges_files().then_some(chunks),
        }
    }

    fn chunks_in(&self, bytes: f64) -> f64 {
        self.chunks.map_or(1.0, |chunks| (bytes * chunks).max(1.0))
    }
}

/// `splits` are ours for the run's setting. They tell what a record does not: how many files each task opened.
pub(super) fn samples(
    run: usize,
    history: &History,
    scenario: &Scenario,
    splits: &Splits,
) -> Vec<Sample> {
    let per_byte = PerByte::of(scenario, splits);
    if history.attempts.is_empty() {
        return vec![mean_map(history, scenario, &per_byte)];
    }
    let split_of_task = split_of_each_task(history, splits);
    let bytes_of_task: FxHashMap<_, _> = finished_maps(history)
        .map(|attempt| (attempt.task, attempt.counters.input_bytes as f64))
        .collect();
    let hosts = Occupancy::of_hosts(history);
    let mut attempts: Vec<_> = maps_of(history)
        .filter(|attempt| attempt.ending != Ending::Failed)
        .collect();
    attempts.sort_by_key(|attempt| attempt.start);

    let mut cold_threads = history.executor_cores.clone();
    let mut samples = Vec::new();
    for attempt in attempts {
        let mut is_cold = false;
        if let Some(executor) = attempt.executor {
            let threads = &mut cold_threads[executor as usize];
            is_cold = *threads > 0;
            *threads = threads.saturating_sub(1);
        }
        let Some(&bytes) = bytes_of_task
            .get(&attempt.task)
            .filter(|&&bytes| bytes > 0.0)
        else {
            continue;
        };
        let host = &hosts[attempt.host as usize];
        samples.push(Sample {
            seconds: (attempt.finish - attempt.start).secs(),
            chunks: match split_of_task.get(attempt.task as usize) {
                Some(&split) => splits.chunks(split as usize).len() as f64,
                None => per_byte.chunks_in(bytes),
            },
            megabytes: bytes * per_byte.megabytes,
            at_start: host.mean(attempt.start, attempt.finish.min(attempt.start + STARTING)),
            company: host.mean(attempt.start, attempt.finish),
            is_cold,
            cpu_seconds: attempt.counters.cpu.secs(),
            host: Some((run, attempt.host)),
            was_killed: attempt.ending == Ending::Killed,
        });
    }
    samples
}

/// Which of our splits each task read. Empty if they are not as many as the tasks.
fn split_of_each_task(history: &History, splits: &Splits) -> Vec<u32> {
    if splits.len() != history.maps as usize {
        Vec::new()
    } else if history.engine.rules().launch() == Launch::Jvm {
        longest_first(splits)
    } else {
        (0..history.maps).collect()
    }
}

/// The one sample that a log's totals give.
fn mean_map(history: &History, scenario: &Scenario, per_byte: &PerByte) -> Sample {
    let maps = f64::from(history.maps.max(1));
    let bytes = history.counters.input_bytes as f64 / maps;
    // An attempt beyond the first of each map ran for about half a task's time.
    let attempts = maps + f64::from(history.launched_maps.saturating_sub(history.maps)) / 2.0;
    let nodes = scenario.case.cluster().workers() as f64;
    let company = mean_concurrency(history).map_or(1.0, |at_once| (at_once / nodes).max(1.0));
    Sample {
        seconds: history.map_time.secs() / attempts,
        chunks: per_byte.chunks_in(bytes),
        megabytes: bytes * per_byte.megabytes,
        at_start: company,
        company,
        // A log's CPU time includes the reduces'.
        cpu_seconds: if history.reduces == 0 {
            history.counters.cpu.secs() / maps
        } else {
            0.0
        },
        ..Sample::default()
    }
}
