//! Attempts at work. A scheduler says when and where each starts; this says when it is done, and keeps the score.

mod ledger;
mod reads;

use std::num::NonZeroU32;

use rand::RngExt;
use rand_distr::StandardNormal;
use smallvec::SmallVec;

use ledger::Ledger;
pub(super) use ledger::Milestones;
use reads::Reads;

use super::Run;
use super::agenda::Agenda;
use super::outcome::Outcome;
use super::sharing::{Flow, Sharing};
use crate::cluster::{Locality, NodeId};
use crate::history::{Ending, TaskKind};
use crate::random::{Seed, Stream};
use crate::units::{Instant, Span};

/// A task's number. The maps come first, and then the reduces.
pub(super) type TaskId = u32;

/// Names an attempt while it runs, and is reused afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot(NonZeroU32);

impl Slot {
    fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Wait(Span),
    /// A wait that counts in full only if the node is crowded when it begins.
    WaitInCrowd(Span),
    Move(Flow),
}

/// When and where an attempt is to run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Launch {
    pub task: TaskId,
    pub node: NodeId,
    pub locality: Locality,
    /// The scheduler's own number for the container or executor.
    pub holder: u32,
    pub startup: Span,
}

pub(super) struct Attempt {
    pub launch: Launch,
    pub kind: TaskKind,
    pub launched: Instant,
    /// When its start-up ends.
    pub ready: Instant,
    /// Its noise factor, times its node's slowdown.
    pub slowness: f64,
    /// Which of its task's attempts this is, from 0.
    number: u16,
    /// What is left to do, last first, each with the attempt's progress once it is done.
    steps: SmallVec<[(Step, f32); 1]>,
    /// The progress so far, and the flow under way with its bytes and the progress at its end.
    progress: f32,
    moving: Option<(f64, f32)>,
    state: State,
    doomed: bool,
    reading: reads::Reading,
    /// Tells this attempt's waits from those of an earlier one in its slot.
    generation: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Busy,
    OutOfSteps,
    Ended,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Task {
    running: [Option<Slot>; 2],
    launches: u16,
    pub failures: u8,
    pub done: bool,
}

impl Task {
    pub fn running(&self) -> impl Iterator<Item = Slot> + use<> {
        self.running.into_iter().flatten()
    }
}

/// What became of a task when one of its attempts finished.
#[derive(Clone, Copy, Debug)]
pub(super) enum Verdict {
    /// With the rival attempt that this killed, if there was one.
    Succeeded(Option<Launch>),
    /// The attempt failed, and the task needs another.
    Retry,
    /// The attempt failed, but a rival still runs.
    Continues,
    /// The task has failed too often, and any rival is killed.
    Failed(Option<Launch>),
}

pub(super) struct Work<'a> {
    run: &'a Run<'a>,
    now: Instant,
    sharing: Box<dyn Sharing + 'a>,
    waits: Agenda<(Slot, u32)>,
    attempts: Vec<Attempt>,
    vacant: Vec<Slot>,
    tasks: Vec<Task>,
    /// For each node, the attempts that are starting or working there.
    busy_on: Vec<u32>,
    reads: Reads<'a>,
    seed: Seed,
    ledger: Ledger,
}

impl<'a> Work<'a> {
    pub fn new(run: &'a Run<'a>, sharing: Box<dyn Sharing + 'a>) -> Self {
        Self {
            run,
            now: Instant::START,
            sharing,
            waits: Agenda::new(),
            attempts: Vec::new(),
            vacant: Vec::new(),
            tasks: vec![Task::default(); run.tasks.len() + run.job.reduces() as usize],
            busy_on: vec![0; run.cluster.nodes.len()],
            reads: Reads::default(),
            seed: run.seed.named("attempts"),
            ledger: Ledger::new(run.records_attempts),
        }
    }

    pub fn now(&self) -> Instant {
        self.now
    }

    pub fn attempt(&self, slot: Slot) -> &Attempt {
        &self.attempts[slot.index()]
    }

    pub fn task(&self, task: TaskId) -> &Task {
        &self.tasks[task as usize]
    }

    /// Every attempt that is running.
    pub fn running(&self) -> impl Iterator<Item = (Slot, &Attempt)> {
        (0..)
            .map(Slot::at)
            .zip(&self.attempts)
            .filter(|(_, attempt)| attempt.state != State::Ended)
    }

    /// Starts an attempt now. A map goes on to read its split; a reduce runs out of steps after its start-up.
    pub fn launch(&mut self, launch: Launch) -> Slot {
        let (costs, task) = (&self.run.job.costs, &mut self.tasks[launch.task as usize]);
        let number = task.launches;
        task.launches = number.saturating_add(1);
        let mut rng = self
            .seed
            .nth(u64::from(launch.task) << 16 | u64::from(number))
            .stream();
        let noise = lognormal(costs.noise, &mut rng);
        let startup =
            Span::from_secs(launch.startup.secs() * lognormal(costs.startup_noise, &mut rng));
        let slot = self.vacant.pop().unwrap_or(Slot::at(self.attempts.len()));
        *task
            .running
            .iter_mut()
            .find(|place| place.is_none())
            .expect("a task has at most two attempts") = Some(slot);
        let mut attempt = Attempt {
            launch,
            kind: if (launch.task as usize) < self.run.tasks.len() {
                TaskKind::Map
            } else {
                TaskKind::Reduce
            },
            launched: self.now,
            ready: self.now + startup,
            slowness: noise * self.run.cluster.nodes[launch.node.index()].slowdown,
            number,
            steps: SmallVec::new(),
            progress: 0.0,
            moving: None,
            state: State::Busy,
            doomed: false,
            reading: reads::Reading::default(),
            generation: self
                .attempts
                .get(slot.index())
                .map_or(0, |earlier| earlier.generation.wrapping_add(1)),
        };
        let mut first_wait = startup;
        if attempt.kind == TaskKind::Map {
            attempt.doomed = costs.failure_rate > 0.0 && rng.random::<f64>() < costs.failure_rate;
            let share = if attempt.doomed { rng.random() } else { 1.0 };
            attempt.reading = self.reads.plan(self.run, &mut attempt, share, &mut rng);
            first_wait = first_wait + attempt.reading.first_open;
        }
        if costs.crowding.startup > 0.0 {
            attempt.steps.push((
                Step::WaitInCrowd(Span::from_secs(startup.secs() * costs.crowding.startup)),
                0.0,
            ));
        }
        self.waits
            .add(self.now + first_wait, (slot, attempt.generation));
        self.count_busy(launch.node, 1);
        self.ledger.launched(&attempt);
        match self.attempts.get_mut(slot.index()) {
            Some(place) => *place = attempt,
            None => self.attempts.push(attempt),
        }
        slot
    }

    /// Gives more steps, each with the progress at its end, to an attempt that ran out of them.
    pub fn resume(
        &mut self,
        slot: Slot,
        after: Span,
        steps: impl DoubleEndedIterator<Item = (Step, f32)>,
    ) {
        let attempt = &mut self.attempts[slot.index()];
        attempt.steps.extend(steps.rev());
        attempt.state = State::Busy;
        self.waits.add(self.now + after, (slot, attempt.generation));
        self.count_busy(self.attempt(slot).launch.node, 1);
    }

    /// Moves time on until an attempt runs out of steps, and gives it; or else until `deadline`.
    pub fn advance(&mut self, deadline: Instant) -> Option<Slot> {
        loop {
            // Shares are settled once for all the starts of one instant.
            let wait_ends = self.waits.next_time();
            let flow_ends = if wait_ends == self.now {
                Instant::NEVER
            } else {
                self.sharing.next_finish()
            };
            let next = wait_ends.min(flow_ends);
            self.now = next.min(deadline);
            if next > deadline || next == Instant::NEVER {
                return None;
            }
            let slot = if wait_ends <= flow_ends {
                let (slot, generation) = self.waits.pop()?;
                let attempt = self.attempt(slot);
                if attempt.generation != generation || attempt.state == State::Ended {
                    continue;
                }
                slot
            } else {
                self.sharing.finish()
            };
            if !self.take_step(slot) {
                return Some(slot);
            }
        }
    }

    /// Begins the attempt's next step, if it has one.
    fn take_step(&mut self, slot: Slot) -> bool {
        let attempt = &mut self.attempts[slot.index()];
        let node = attempt.launch.node;
        if let Some((_, reached)) = attempt.moving.take() {
            attempt.progress = reached;
        }
        let Some((step, progress)) = attempt.steps.pop() else {
            attempt.state = State::OutOfSteps;
            self.count_busy(node, -1);
            return false;
        };
        let wait = match step {
            Step::Move(flow) if flow.bytes >= 1.0 => {
                attempt.moving = Some((flow.bytes, progress));
                self.sharing
                    .start(self.now, slot, node, flow, attempt.kind == TaskKind::Map);
                return true;
            }
            Step::Move(flow) => Span::from_secs(flow.opening + flow.processing),
            Step::Wait(span) => span,
            Step::WaitInCrowd(span) => {
                let degree = self
                    .run
                    .job
                    .costs
                    .crowding
                    .degree(self.busy_on[node.index()].into());
                let wait = Span::from_secs(span.secs() * degree);
                attempt.ready += wait;
                wait
            }
        };
        attempt.progress = progress;
        self.waits.add(self.now + wait, (slot, attempt.generation));
        true
    }

    /// How far an attempt has come, from 0 to 1.
    pub fn progress(&self, slot: Slot) -> f64 {
        let attempt = self.attempt(slot);
        let so_far = f64::from(attempt.progress);
        attempt.moving.map_or(so_far, |(bytes, at_end)| {
            so_far
                + (f64::from(at_end) - so_far)
                    * (1.0 - self.sharing.bytes_left(self.now, slot) / bytes)
        })
    }

    /// Ends an attempt that has done all its steps. Its task may fail `max_failures` times.
    pub fn conclude(&mut self, slot: Slot, max_failures: u8) -> Verdict {
        let doomed = self.attempt(slot).doomed;
        let launch = self.end(
            slot,
            if doomed {
                Ending::Failed
            } else {
                Ending::Succeeded
            },
        );
        let task = &mut self.tasks[launch.task as usize];
        task.failures += u8::from(doomed);
        task.done = !doomed || task.failures >= max_failures;
        match (task.done, task.running().next()) {
            (true, rival) => {
                let rival = rival.map(|rival| self.kill(rival));
                if doomed {
                    Verdict::Failed(rival)
                } else {
                    Verdict::Succeeded(rival)
                }
            }
            (false, Some(_)) => Verdict::Continues,
            (false, None) => Verdict::Retry,
        }
    }

    pub fn kill(&mut self, slot: Slot) -> Launch {
        self.end(slot, Ending::Killed)
    }

    fn end(&mut self, slot: Slot, ending: Ending) -> Launch {
        let done = if ending == Ending::Killed {
            self.progress(slot)
        } else {
            1.0
        };
        let attempt = &mut self.attempts[slot.index()];
        if attempt.moving.take().is_some() {
            self.sharing.cancel(self.now, slot);
        }
        let (was, launch) = (
            std::mem::replace(&mut attempt.state, State::Ended),
            attempt.launch,
        );
        for place in &mut self.tasks[launch.task as usize].running {
            place.take_if(|running| *running == slot);
        }
        self.vacant.push(slot);
        self.ledger.ended(self.run, attempt, self.now, ending, done);
        if was == State::Busy {
            self.count_busy(launch.node, -1);
        }
        launch
    }

    #[inline]
    fn count_busy(&mut self, node: NodeId, change: i32) {
        let (busy, crowding) = (&mut self.busy_on[node.index()], self.run.job.costs.crowding);
        *busy = busy.wrapping_add_signed(change);
        if crowding.processing > 0.0 {
            self.sharing
                .set_crowd(self.now, node, crowding.degree((*busy).into()));
        }
    }

    /// Kills whatever still runs, and sums up.
    pub fn outcome(mut self, milestones: Milestones) -> Outcome {
        for slot in self.running().map(|(slot, _)| slot).collect::<Vec<_>>() {
            self.kill(slot);
        }
        self.sharing.next_finish();
        self.ledger.outcome(
            self.run,
            milestones,
            self.sharing.held(),
            self.sharing.effort(),
        )
    }
}

/// A factor whose median is 1.
fn lognormal(sigma: f64, rng: &mut Stream) -> f64 {
    if sigma == 0.0 {
        1.0
    } else {
        (sigma * rng.sample::<f64, _>(StandardNormal)).exp()
    }
}
