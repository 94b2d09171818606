//! The running totals of one job, from which its outcome is made.

use enum_map::EnumMap;

use super::attempt::Attempt;
use crate::attempt::{Ending, TaskKind};
use crate::cluster::{Locality, Node};
use crate::sim::outcome::{AttemptRecord, Breakdown, Outcome};
use crate::sim::run::Run;
use crate::sim::sharing::Stall;
use crate::units::{Instant, Span};

/// What only a job's master knows of how it ended.
#[derive(Clone, Copy)]
pub(crate) struct Completion {
    pub maps_done: Instant,
    /// What the master still spends on committing the job.
    pub commit: Span,
    pub failed: bool,
    /// The job's container-seconds, unless they are just those of its attempts and its master.
    pub container_seconds: Option<f64>,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// When the job could first ask for containers or cores.
    ready: Instant,
    records: Option<Vec<AttemptRecord>>,
    maps_by_locality: EnumMap<Locality, u64>,
    attempts: usize,
    failed_attempts: u64,
    killed_attempts: u64,
    running_maps: u32,
    most_running_maps: u32,
    /// When `maps.running` was last brought up to date.
    counted_until: Instant,
    maps: MapSeconds,
    first_launch: Option<Instant>,
    /// When the last map was first launched.
    tail_begins: Instant,
    reduce_seconds: f64,
    bytes: f64,
    local_bytes: f64,
    needed: Needed,
}

/// Seconds, summed over map attempts.
#[derive(Default)]
struct MapSeconds {
    running: f64,
    running_before_tail: f64,
    starting: f64,
    opening: f64,
    stalled: Stall,
    unshared_processing: f64,
}

/// What the successful maps would have needed on healthy nodes of their own.
#[derive(Default)]
struct Needed {
    seconds: f64,
    longest: f64,
    processing: f64,
    bytes: f64,
}

impl Ledger {
    pub fn new(ready: Instant, records_attempts: bool) -> Self {
        Self {
            ready,
            tail_begins: ready,
            records: records_attempts.then(Vec::new),
            ..Self::default()
        }
    }

    fn count_maps(&mut self, now: Instant, change: i32) {
        self.maps.running += f64::from(self.running_maps) * (now - self.counted_until).secs();
        self.counted_until = now;
        self.running_maps = self.running_maps.wrapping_add_signed(change);
        self.most_running_maps = self.most_running_maps.max(self.running_maps);
    }

    pub fn launched(&mut self, attempt: &Attempt) {
        self.attempts += 1;
        if attempt.kind == TaskKind::Map {
            self.count_maps(attempt.launched, 1);
            self.maps_by_locality[attempt.launch.locality] += 1;
            self.first_launch.get_or_insert(attempt.launched);
            if attempt.number == 0 {
                self.tail_begins = attempt.launched;
                self.maps.running_before_tail = self.maps.running;
            }
        }
    }

    /// Counts the time by which disks and links held back one flow of an attempt.
    pub fn stalled(&mut self, kind: TaskKind, stall: Stall) {
        if kind == TaskKind::Map {
            self.maps.stalled.add(stall, 1.0);
        }
    }

    /// Counts an attempt that got through the share `done` of its work.
    pub fn ended(&mut self, run: &Run, attempt: &Attempt, now: Instant, ending: Ending, done: f64) {
        match ending {
            Ending::Succeeded => {}
            Ending::Failed => self.failed_attempts += 1,
            Ending::Killed => self.killed_attempts += 1,
        }
        let mut task = attempt.launch.task;
        match attempt.kind {
            TaskKind::Map => self.map_ended(run, attempt, now, ending, done),
            TaskKind::Reduce => {
                self.reduce_seconds += (now - attempt.launched).secs();
                task -= run.tasks.len() as u32;
            }
        }
        if let Some(records) = &mut self.records {
            records.push(AttemptRecord {
                kind: attempt.kind,
                task,
                number: attempt.number,
                node: attempt.launch.node,
                locality: attempt.launch.locality,
                ending,
                start: attempt.launched,
                end: now,
                bytes: (attempt.reading.bytes * done) as u64,
            });
        }
    }

    fn map_ended(&mut self, run: &Run, attempt: &Attempt, now: Instant, ending: Ending, done: f64) {
        self.count_maps(now, -1);
        let reading = &attempt.reading;
        let starting = (attempt.ready.min(now) - attempt.launched).secs();
        self.maps.starting += starting;
        self.maps.opening += reading.opening * done;
        self.maps.unshared_processing += reading.processing * done;
        self.bytes += reading.bytes * done;
        self.local_bytes += reading.local_bytes * done;
        if ending == Ending::Succeeded {
            let node = &run.cluster.nodes[attempt.launch.node.index()];
            let processing = reading.processing / node.slowdown;
            let seconds = starting + reading.opening + processing;
            self.needed.seconds += seconds;
            self.needed.longest = self.needed.longest.max(seconds);
            self.needed.processing += processing;
            self.needed.bytes += reading.bytes;
        }
    }

    /// Sums up a job whose last attempt ended at `now`.
    pub fn outcome(self, run: &Run, completion: Completion, now: Instant) -> Outcome {
        let finish = now + completion.commit;
        let job = finish - run.submitted;
        let maps = self.maps_by_locality.values().sum::<u64>().max(1) as f64;
        let attempts_and_master = self.maps.running + self.reduce_seconds + job.secs();
        Outcome {
            failed: completion.failed,
            job,
            maps_done: completion.maps_done - run.submitted,
            container_seconds: completion.container_seconds.unwrap_or(attempts_and_master),
            map_seconds: self.maps.running,
            locality: Locality::ALL.map(|level| self.maps_by_locality[level] as f64 / maps),
            local_bytes: self.local_bytes / self.bytes.max(1.0),
            failed_attempts: self.failed_attempts,
            killed_attempts: self.killed_attempts,
            breakdown: self.breakdown(run, completion.maps_done, finish),
            lower_bound: self.lower_bound(run),
            attempts: self.records.unwrap_or_default(),
        }
    }

    fn breakdown(&self, run: &Run, maps_done: Instant, finish: Instant) -> Breakdown {
        // Slot-seconds become seconds of the job when they are spread over the most maps that ran at once.
        let spread = |seconds: f64| seconds.max(0.0) / f64::from(self.most_running_maps.max(1));
        let idle = |span: Span, running: f64| (span.secs() - spread(running)).max(0.0);
        let maps = &self.maps;
        let processing = maps.running
            - maps.starting
            - maps.opening
            - maps.stalled.on_disks
            - maps.stalled.on_links;
        Breakdown {
            master: (self.ready - run.submitted).secs(),
            waiting: idle(self.tail_begins - self.ready, maps.running_before_tail),
            startup: spread(maps.starting),
            opening: spread(maps.opening),
            disks: spread(maps.stalled.on_disks),
            network: spread(maps.stalled.on_links),
            processing: spread(processing.min(maps.unshared_processing)),
            sharing_cores: spread(processing - maps.unshared_processing),
            tail: idle(
                maps_done - self.tail_begins,
                maps.running - maps.running_before_tail,
            ),
            after_maps: (finish - maps_done).secs(),
        }
    }

    /// No schedule of these maps beats the longest of them, or their total over the slots, the cores or the disks.
    fn lower_bound(&self, run: &Run) -> Span {
        let cluster = run.cluster;
        let intake = |node: &Node| {
            if cluster.storage.is_object_store() {
                node.nic.0
            } else {
                node.disk.0
            }
        };
        let limits = [
            self.needed.longest,
            self.needed.seconds / run.slots as f64,
            self.needed.processing / cluster.total().cores.max(1) as f64,
            self.needed.bytes / cluster.nodes.iter().map(intake).sum::<f64>(),
        ];
        let before_maps = self.first_launch.unwrap_or(self.ready) - run.submitted;
        before_maps + Span::from_secs(limits.into_iter().fold(0.0, f64::max))
    }
}
