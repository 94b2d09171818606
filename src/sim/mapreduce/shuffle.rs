//! A reduce's steps. It fetches in a few pooled rounds as the maps finish, so the cost here does not grow with them.

use slotmap::SecondaryMap;

use super::config::JobConfig;
use crate::sim::ids::{AttemptId, TaskId};
use crate::sim::run::Run;
use crate::sim::sharing::{Flow, Source};
use crate::sim::work::{Action, Work};
use crate::units::Span;

/// How often a reduce asks which maps have finished.
const POLL: Span = Span::from_millis(1000);
/// A round of fetches is for at most one in so many of the maps.
const FEWEST_ROUNDS: usize = 6;
/// A round of fetches is for at least one in so many of the maps.
const MOST_ROUNDS: usize = 64;
/// Copying, merging and reducing each count for an equal part of a reduce's progress.
const PHASES: f32 = 3.0;

/// Map output: how many maps, and their bytes for one reduce.
#[derive(Clone, Copy, Default)]
struct Output {
    maps: usize,
    bytes: f64,
}

/// How far one attempt at a reduce has come.
#[derive(Clone, Copy, Default)]
struct Fetcher {
    fetched: Output,
    is_reducing: bool,
}

pub(super) struct Shuffle<'a> {
    config: &'a JobConfig,
    run: &'a Run<'a>,
    /// How many nodes the maps' output is spread over.
    nodes: f64,
    offered: Output,
    /// How many maps had finished at the last round of fetches.
    last_round: usize,
    /// How many maps will have finished at the next round of fetches.
    next_round: usize,
    fetchers: SecondaryMap<AttemptId, Fetcher>,
    /// Reduces that wait for the next round, unless they have been killed since.
    idle: Vec<AttemptId>,
}

impl<'a> Shuffle<'a> {
    pub fn new(config: &'a JobConfig, run: &'a Run<'a>, nodes: usize) -> Self {
        Self {
            config,
            run,
            nodes: nodes as f64,
            offered: Output::default(),
            last_round: 0,
            next_round: 1,
            fetchers: SecondaryMap::new(),
            idle: Vec::new(),
        }
    }

    /// Puts a map's output on offer, which may begin a round of fetches.
    pub fn map_done(&mut self, work: &mut Work, task: TaskId) {
        if self.run.reduces == 0 {
            return;
        }
        let dataset = self.run.input.dataset;
        let chunks = self.run.tasks.chunks(task).iter();
        let input: f64 = chunks
            .map(|chunk| dataset.cost_of(chunk.file, chunk.range()).decoded)
            .sum();
        self.offered.maps += 1;
        self.offered.bytes += input * self.run.costs.output / f64::from(self.run.reduces);
        if self.offered.maps != self.next_round {
            return;
        }
        // Rounds get closer toward the end, since only the last one delays the job.
        let maps = self.run.tasks.len();
        let left = maps - self.offered.maps;
        let step = (left / 2).clamp(maps / MOST_ROUNDS, maps / FEWEST_ROUNDS);
        self.last_round = self.offered.maps;
        self.next_round = maps.min(self.offered.maps + step.max(1));
        for reduce in std::mem::take(&mut self.idle) {
            if work.is_running(reduce) {
                let next_poll = work.attempt(reduce).ready.next_beat(POLL, work.now());
                self.fetch(work, reduce, next_poll - work.now());
            }
        }
    }

    /// Whether a reduce that has run out of steps has done everything.
    pub fn has_reduced(&self, reduce: AttemptId) -> bool {
        self.fetcher(reduce).is_reducing
    }

    /// Finds more to do for a reduce that has run out of steps, or lets it wait for the next round.
    pub fn carry_on(&mut self, work: &mut Work, reduce: AttemptId) {
        let fetched = self.fetcher(reduce).fetched;
        if fetched.maps == self.run.tasks.len() {
            self.merge_and_reduce(work, reduce);
        } else if fetched.maps < self.last_round {
            self.fetch(work, reduce, Span::ZERO);
        } else {
            self.idle.push(reduce);
        }
    }

    fn fetcher(&self, reduce: AttemptId) -> Fetcher {
        self.fetchers.get(reduce).copied().unwrap_or_default()
    }

    /// Fetches all that is on offer, and writes it to the reduce's own disk.
    fn fetch(&mut self, work: &mut Work, reduce: AttemptId, after: Span) {
        let earlier = self.fetcher(reduce).fetched;
        self.fetchers.insert(
            reduce,
            Fetcher {
                fetched: self.offered,
                is_reducing: false,
            },
        );
        let bytes = self.offered.bytes - earlier.bytes;
        let local = 1.0 / self.nodes;
        let in_rack = (1.0 / self.run.cluster.topology.rack_count() as f64).max(local);
        let own_disk = Source::Disk(work.attempt(reduce).launch.node);
        let flows = [
            Flow::of_bytes(Source::Shuffle { off_rack: true }, bytes * (1.0 - in_rack)),
            Flow::of_bytes(
                Source::Shuffle { off_rack: false },
                bytes * (in_rack - local),
            ),
            // Its own disk gives the local share, and then takes everything.
            Flow::of_bytes(own_disk, bytes * (local + 1.0)),
        ];
        let progress = self.offered.maps as f32 / self.run.tasks.len() as f32 / PHASES;
        let steps = flows
            .into_iter()
            .filter(|flow| flow.bytes >= 1.0)
            .map(|flow| Action::Move(flow).reaching(progress));
        let outputs = (self.offered.maps - earlier.maps) as f64;
        let parallel = self.config.sort.parallel_copies.min(self.nodes);
        let requests = Span::from_secs(self.run.costs.fetch.secs() * outputs / parallel);
        work.resume(reduce, after + requests, steps);
    }

    fn merge_and_reduce(&mut self, work: &mut Work, reduce: AttemptId) {
        self.fetchers.insert(
            reduce,
            Fetcher {
                fetched: self.offered,
                is_reducing: true,
            },
        );
        let attempt = work.attempt(reduce);
        let bytes = self.offered.bytes;
        let merging = Flow::of_bytes(
            Source::Disk(attempt.launch.node),
            self.config.sort.of_reduce(bytes),
        );
        let reducing = Flow {
            bytes,
            processing: bytes / self.run.costs.reduce_rate.0 * attempt.slowness,
            ..merging
        };
        let steps = [
            Action::Move(merging).reaching(2.0 / PHASES),
            Action::Move(reducing).reaching(1.0),
            Action::Wait(self.config.task_commit).reaching(1.0),
        ];
        work.resume(reduce, Span::ZERO, steps.into_iter());
    }
}
