//! A reduce's steps. It fetches in a few pooled rounds as the maps finish, so the cost here does not grow with them.

use super::Settings;
use crate::sim::Run;
use crate::sim::sharing::{Flow, Source};
use crate::sim::work::{Slot, Step, TaskId, Work};
use crate::units::Span;

/// How often a reduce asks which maps have finished.
const POLL: Span = Span::from_millis(1000);

/// Map output: how many maps, and their bytes for one reduce.
#[derive(Clone, Copy, Default)]
struct Output {
    maps: usize,
    bytes: f64,
}

#[derive(Clone, Copy, Default)]
struct Fetcher {
    fetched: Output,
    is_reducing: bool,
}

pub(super) struct Shuffle<'a> {
    settings: &'a Settings,
    run: &'a Run<'a>,
    offered: Output,
    /// The counts of finished maps at the last round and at the next.
    rounds: (usize, usize),
    by_slot: Vec<Fetcher>,
    idle: Vec<Slot>,
}

impl<'a> Shuffle<'a> {
    pub fn new(settings: &'a Settings, run: &'a Run<'a>) -> Self {
        Self {
            settings,
            run,
            offered: Output::default(),
            rounds: (0, 1),
            by_slot: Vec::new(),
            idle: Vec::new(),
        }
    }

    pub fn enrol(&mut self, slot: Slot) {
        self.by_slot
            .resize(self.by_slot.len().max(slot.index() + 1), Fetcher::default());
        self.by_slot[slot.index()] = Fetcher::default();
    }

    pub fn dismiss(&mut self, slot: Slot) {
        self.idle.retain(|&other| other != slot);
    }

    pub fn map_done(&mut self, work: &mut Work, task: TaskId) {
        if self.settings.reduces == 0 {
            return;
        }
        let (dataset, maps) = (self.run.input.dataset, self.run.tasks.len());
        let chunks = self.run.tasks.chunks(task).iter();
        let input: f64 = chunks
            .map(|chunk| chunk.length as f64 * dataset.kind(chunk.file).compression)
            .sum();
        self.offered.maps += 1;
        self.offered.bytes += input * self.run.job.costs.output / f64::from(self.settings.reduces);
        if self.offered.maps == self.rounds.1 {
            // Rounds get closer toward the end, since only the last one delays the job.
            let left = maps - self.offered.maps;
            let step = (left / 2).clamp(maps / 64, maps / 6).max(1);
            self.rounds = (self.offered.maps, maps.min(self.offered.maps + step));
            for slot in std::mem::take(&mut self.idle) {
                let ready = work.attempt(slot).ready;
                self.fetch(work, slot, ready.next_beat(POLL, work.now()) - work.now());
            }
        }
    }

    /// Finds more to do for a reduce that has run out of steps. Gives `false` once it has done everything.
    pub fn carry_on(&mut self, work: &mut Work, slot: Slot) -> bool {
        let fetcher = self.by_slot[slot.index()];
        if fetcher.is_reducing {
            return false;
        }
        if fetcher.fetched.maps == self.run.tasks.len() {
            self.reduce(work, slot);
        } else if fetcher.fetched.maps < self.rounds.0 {
            self.fetch(work, slot, Span::ZERO);
        } else {
            self.idle.push(slot);
        }
        true
    }

    /// Fetches all that is on offer, and writes it to the reduce's own disk.
    fn fetch(&mut self, work: &mut Work, slot: Slot, after: Span) {
        let earlier = std::mem::replace(&mut self.by_slot[slot.index()].fetched, self.offered);
        let (bytes, outputs) = (
            self.offered.bytes - earlier.bytes,
            (self.offered.maps - earlier.maps) as f64,
        );
        let (cluster, own_disk) = (
            self.run.cluster,
            Source::Disk(work.attempt(slot).launch.node),
        );
        let nodes = if self.settings.uber {
            1.0
        } else {
            cluster.nodes.len() as f64
        };
        let (local, in_rack) = (
            1.0 / nodes,
            (1.0 / cluster.topology.rack_count() as f64).max(1.0 / nodes),
        );
        let parts = [
            (Source::Shuffle { off_rack: true }, 1.0 - in_rack),
            (Source::Shuffle { off_rack: false }, in_rack - local),
            (own_disk, local + 1.0),
        ];
        let progress = self.offered.maps as f32 / self.run.tasks.len() as f32 / 3.0;
        let flows = parts.map(|(source, share)| Flow::of_bytes(source, bytes * share));
        let requests = self.run.job.costs.fetch.secs() * outputs
            / self.settings.sort.parallel_copies.min(nodes);
        let steps = flows
            .into_iter()
            .filter(|flow| flow.bytes >= 1.0)
            .map(|flow| (Step::Move(flow), progress));
        work.resume(slot, after + Span::from_secs(requests), steps);
    }

    fn reduce(&mut self, work: &mut Work, slot: Slot) {
        self.by_slot[slot.index()].is_reducing = true;
        let (attempt, bytes) = (work.attempt(slot), self.offered.bytes);
        let merging = Flow::of_bytes(
            Source::Disk(attempt.launch.node),
            self.settings.sort.of_reduce(bytes),
        );
        let reducing = Flow {
            bytes,
            processing: bytes / self.run.job.costs.reduce_rate.0 * attempt.slowness,
            ..merging
        };
        let steps = [
            (Step::Move(merging), 2.0 / 3.0),
            (Step::Move(reducing), 1.0),
            (Step::Wait(self.settings.task_commit), 1.0),
        ];
        work.resume(slot, Span::ZERO, steps.into_iter());
    }
}
