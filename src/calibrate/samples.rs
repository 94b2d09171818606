//! A past run's maps as samples to fit: how long each took, what it read, and how crowded its node was.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::attempt::{Ending, TaskKind};
use crate::engine::Launch;
use crate::history::{History, PastAttempt};
use crate::scenario::Scenario;
use crate::split::{Splits, longest_first};
use crate::units::{Instant, Span};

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
    /// At each change: when, the count from then on, and the attempt-seconds until then.
    changes: Vec<(Instant, u32, f64)>,
}

impl Occupancy {
    pub fn of<'a>(attempts: impl Iterator<Item = &'a PastAttempt>) -> Self {
        let lasting = attempts.filter(|attempt| attempt.finish > attempt.start);
        let mut edges: Vec<_> = lasting
            .flat_map(|attempt| [(attempt.start, 1), (attempt.finish, -1)])
            .collect();
        edges.sort_unstable();
        let mut last = (Instant::START, 0u32, 0.0);
        let changes = edges.into_iter().map(|(at, change)| {
            last = (
                at,
                last.1.wrapping_add_signed(change),
                last.2 + f64::from(last.1) * (at - last.0).secs(),
            );
            last
        });
        Self {
            changes: changes.collect(),
        }
    }

    /// The maps of each host.
    pub fn of_hosts(history: &History) -> Vec<Self> {
        let mut by_host = vec![Vec::new(); history.hosts.len()];
        maps_of(history).for_each(|attempt| by_host[attempt.host as usize].push(attempt));
        by_host
            .into_iter()
            .map(|attempts| Self::of(attempts.into_iter()))
            .collect()
    }

    pub fn peak(&self) -> u32 {
        self.changes
            .iter()
            .map(|&(_, count, _)| count)
            .max()
            .unwrap_or(0)
    }

    fn mean(&self, from: Instant, to: Instant) -> f64 {
        let until = |moment: Instant| match self.changes
            [..self.changes.partition_point(|change| change.0 <= moment)]
            .last()
        {
            Some(&(at, count, seconds)) => seconds + f64::from(count) * (moment - at).secs(),
            None => 0.0,
        };
        if to > from {
            (until(to) - until(from)) / (to - from).secs()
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
    let span = (history.maps_done? - (history.master_ready? + Span::from_millis(2000))).secs();
    let held = history.map_time.secs() + 0.5 * f64::from(history.maps);
    (span > 0.0).then(|| (held / span).clamp(1.0, f64::from(history.maps.max(1))))
}

/// `splits` are ours for the run's setting. They tell what a record does not: how many files each task opened.
pub(super) fn samples(
    run: usize,
    history: &History,
    scenario: &Scenario,
    splits: &Splits,
) -> Vec<Sample> {
    let dataset = scenario.case.dataset();
    let per_byte = dataset.compression() / 1e6;
    let (maps, total_bytes) = (
        f64::from(history.maps.max(1)),
        history.counters.input_bytes as f64,
    );
    let chunks_per_byte = splits.all_chunks().len() as f64 / dataset.total().0.max(1) as f64;
    let chunks_in = |bytes: f64| {
        if scenario.case.scan().merges_files() {
            (bytes * chunks_per_byte).max(1.0)
        } else {
            1.0
        }
    };
    if history.attempts.is_empty() {
        // An attempt beyond the first of each map ran for about half a task's time.
        let attempts = maps + f64::from(history.launched_maps.saturating_sub(history.maps)) / 2.0;
        let company = mean_concurrency(history).map_or(1.0, |maps| {
            (maps / scenario.case.cluster().workers() as f64).max(1.0)
        });
        return vec![Sample {
            seconds: history.map_time.secs() / attempts,
            chunks: chunks_in(total_bytes / maps),
            megabytes: total_bytes / maps * per_byte,
            at_start: company,
            company,
            cpu_seconds: if history.reduces == 0 {
                history.counters.cpu.secs() / maps
            } else {
                0.0
            },
            ..Sample::default()
        }];
    }
    let order = if splits.len() != history.maps as usize {
        Vec::new()
    } else if history.engine.rules().launch() == Launch::Jvm {
        longest_first(splits)
    } else {
        (0..history.maps).collect()
    };
    let bytes_of: rustc_hash::FxHashMap<_, _> = finished_maps(history)
        .map(|attempt| (attempt.task, attempt.counters.input_bytes as f64))
        .collect();
    let (hosts, mut warm) = (
        Occupancy::of_hosts(history),
        vec![0; history.executor_cores.len()],
    );
    let mut attempts: Vec<_> = maps_of(history)
        .filter(|attempt| attempt.ending != Ending::Failed)
        .collect();
    attempts.sort_by_key(|attempt| attempt.start);
    let sampled = attempts.into_iter().filter_map(|attempt| {
        let is_cold = attempt.executor.is_some_and(|executor| {
            warm[executor as usize] += 1;
            warm[executor as usize] <= history.executor_cores[executor as usize]
        });
        let (bytes, host) = (
            *bytes_of.get(&attempt.task).filter(|&&bytes| bytes > 0.0)?,
            &hosts[attempt.host as usize],
        );
        Some(Sample {
            seconds: (attempt.finish - attempt.start).secs(),
            chunks: order.get(attempt.task as usize).map_or_else(
                || chunks_in(bytes),
                |&split| splits.chunks(split as usize).len() as f64,
            ),
            megabytes: bytes * per_byte,
            at_start: host.mean(
                attempt.start,
                attempt.finish.min(attempt.start + Span::from_millis(2000)),
            ),
            company: host.mean(attempt.start, attempt.finish),
            is_cold,
            cpu_seconds: attempt.counters.cpu.secs(),
            host: Some((run, attempt.host)),
            was_killed: attempt.ending == Ending::Killed,
        })
    });
    sampled.collect()
}
