//! The running totals of one run, from which its outcome is made.

use super::Attempt;
use crate::history::{Ending, TaskKind};
use crate::sim::Run;
use crate::sim::outcome::{AttemptRecord, Breakdown, Outcome};
use crate::sim::sharing::Held;
use crate::units::{Instant, Span};

/// What only the scheduler knows of a run.
pub(in crate::sim) struct Milestones {
    /// When the job could first ask for containers or cores.
    pub ready: Instant,
    pub maps_done: Instant,
    pub finish: Instant,
    pub failed: bool,
    /// Container-seconds, where containers outlive their attempts.
    pub container_seconds: Option<f64>,
}

/// Seconds are summed over map attempts.
#[derive(Default)]
pub(super) struct Ledger {
    records: Option<Vec<AttemptRecord>>,
    by_locality: [u64; 3],
    by_ending: [u64; 3],
    running_maps: u32,
    most_maps: u32,
    /// The time that maps have run, up to `counted_until`.
    running: f64,
    counted_until: Instant,
    /// When the last map was first launched, and `running` then.
    tail_begins: (Instant, f64),
    first_launch: Option<Instant>,
    starting: f64,
    opening: f64,
    unshared_processing: f64,
    reducing: f64,
    bytes: f64,
    local_bytes: f64,
    needed: Needed,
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
    pub fn new(records_attempts: bool) -> Self {
        Self {
            records: records_attempts.then(Vec::new),
            ..Self::default()
        }
    }

    fn count_maps(&mut self, now: Instant, change: i32) {
        self.running += f64::from(self.running_maps) * (now - self.counted_until).secs();
        self.counted_until = now;
        self.running_maps = self.running_maps.wrapping_add_signed(change);
        self.most_maps = self.most_maps.max(self.running_maps);
    }

    pub fn launched(&mut self, attempt: &Attempt) {
        if attempt.kind == TaskKind::Map {
            self.count_maps(attempt.launched, 1);
            self.by_locality[attempt.launch.locality as usize] += 1;
            self.first_launch.get_or_insert(attempt.launched);
            if attempt.number == 0 {
                self.tail_begins = (attempt.launched, self.running);
            }
        }
    }

    /// `done` is the share of its work that the attempt got through.
    pub fn ended(&mut self, run: &Run, attempt: &Attempt, now: Instant, ending: Ending, done: f64) {
        let (reading, launch) = (attempt.reading, attempt.launch);
        self.by_ending[ending as usize] += 1;
        if attempt.kind == TaskKind::Reduce {
            self.reducing += (now - attempt.launched).secs();
        } else {
            self.count_maps(now, -1);
            let starting = (attempt.ready.min(now) - attempt.launched).secs();
            self.starting += starting;
            self.opening += reading.opening * done;
            self.unshared_processing += reading.processing * done;
            self.bytes += reading.bytes * done;
            self.local_bytes += reading.local_bytes * done;
            if ending == Ending::Succeeded {
                let processing =
                    reading.processing / run.cluster.nodes[launch.node.index()].slowdown;
                let seconds = starting + reading.opening + processing;
                self.needed.seconds += seconds;
                self.needed.longest = self.needed.longest.max(seconds);
                self.needed.processing += processing;
                self.needed.bytes += reading.bytes;
            }
        }
        if let Some(records) = &mut self.records {
            let first_of_kind = if attempt.kind == TaskKind::Map {
                0
            } else {
                run.tasks.len() as u32
            };
            records.push(AttemptRecord {
                kind: attempt.kind,
                task: launch.task - first_of_kind,
                number: attempt.number,
                node: launch.node,
                locality: launch.locality,
                ending,
                start: attempt.launched,
                end: now,
                bytes: (reading.bytes * done) as u64,
            });
        }
    }

    pub fn outcome(
        self,
        run: &Run,
        milestones: Milestones,
        held: Held,
        speeds_solved: usize,
    ) -> Outcome {
        let Milestones {
            ready,
            maps_done,
            finish,
            failed,
            container_seconds,
        } = milestones;
        // Slot-seconds become seconds of the job when they are spread over the most maps that ran at once.
        let spread = |seconds: f64| seconds.max(0.0) / f64::from(self.most_maps.max(1));
        let (tail_begins, running_before) = (self.tail_begins.0.max(ready), self.tail_begins.1);
        let processing =
            self.running - self.starting - self.opening - held.by_disks - held.by_links;
        let breakdown = Breakdown {
            master: ready.secs(),
            waiting: ((tail_begins - ready).secs() - spread(running_before)).max(0.0),
            startup: spread(self.starting),
            opening: spread(self.opening),
            disks: spread(held.by_disks),
            network: spread(held.by_links),
            processing: spread(processing.min(self.unshared_processing)),
            sharing_cores: spread(processing - self.unshared_processing),
            tail: ((maps_done - tail_begins).secs() - spread(self.running - running_before))
                .max(0.0),
            after_maps: (finish - maps_done).secs(),
        };
        let maps = self.by_locality.iter().sum::<u64>().max(1) as f64;
        Outcome {
            failed,
            job: finish - Instant::START,
            maps_done: maps_done - Instant::START,
            container_seconds: container_seconds
                .unwrap_or(self.running + self.reducing + finish.secs()),
            map_seconds: self.running,
            locality: self.by_locality.map(|count| count as f64 / maps),
            local_bytes: self.local_bytes / self.bytes.max(1.0),
            failed_attempts: self.by_ending[Ending::Failed as usize],
            killed_attempts: self.by_ending[Ending::Killed as usize],
            breakdown,
            lower_bound: self.lower_bound(run, ready),
            effort: self.by_ending.iter().sum::<u64>() as usize
                + run.tasks.splits.all_chunks().len() / 5
                + speeds_solved / 25,
            attempts: self.records.unwrap_or_default(),
        }
    }

    /// No schedule of these maps beats the longest of them, or their total over the slots, the cores or the disks.
    fn lower_bound(&self, run: &Run, ready: Instant) -> Span {
        let (cluster, needed) = (run.cluster, &self.needed);
        let intake = |node: &crate::cluster::Node| {
            if cluster.storage.is_object_store() {
                node.nic.0
            } else {
                node.disk.0
            }
        };
        let limits = [
            needed.longest,
            needed.seconds / run.job.slots as f64,
            needed.processing / cluster.total().cores.max(1) as f64,
            needed.bytes / cluster.nodes.iter().map(intake).sum::<f64>(),
        ];
        (self.first_launch.unwrap_or(ready) - Instant::START)
            + Span::from_secs(limits.into_iter().fold(0.0, f64::max))
    }
}
