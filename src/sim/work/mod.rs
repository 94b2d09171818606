//! Attempts at work. An application says when and where each starts; this takes it through its steps, and keeps the score.

mod attempt;
#[cfg(test)]
mod block_reads;
mod ledger;
mod machines;
mod reads;

use rand::RngExt;
use rand_distr::StandardNormal;
use slotmap::SlotMap;
use smallvec::SmallVec;

use attempt::Transfer;
pub(crate) use attempt::{Action, Attempt, Launch, Step};
pub(crate) use ledger::Completion;
use ledger::Ledger;
pub(crate) use machines::Machines;
use reads::{Read, Reading};

use super::agenda::Agenda;
use super::event::Event;
use super::ids::{AppId, AttemptId, AttemptRef, TaskId};
use super::outcome::Outcome;
use super::run::{MapOutput, Run};
use super::sharing::{Flow, Stall};
use crate::attempt::{Ending, TaskKind};
use crate::random::{Seed, Stream};
use crate::units::{Instant, Span};

/// What has been tried of one task.
#[derive(Clone, Copy, Default)]
pub(crate) struct Task {
    running: [Option<AttemptId>; 2],
    launches: u16,
    pub failures: u8,
}

impl Task {
    /// Whether two of its attempts are running.
    pub fn has_rivals(&self) -> bool {
        self.running.iter().all(Option::is_some)
    }
}

/// What became of a task when one of its attempts finished.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Succeeded,
    /// The attempt failed, and the task needs another.
    Retry,
    /// The attempt failed, but a rival still runs.
    Continues,
    /// The task has failed too often.
    Failed,
}

/// An attempt that has come to its own end.
pub(crate) struct Conclusion {
    pub launch: Launch,
    pub took: Span,
    pub verdict: Verdict,
    /// The task's other attempt, if it was killed because the task is over.
    pub killed_rival: Option<Launch>,
}

/// One application's attempts, and the score that they have run up.
pub(crate) struct Attempts<'a> {
    app: AppId,
    run: &'a Run<'a>,
    running: SlotMap<AttemptId, Attempt>,
    tasks: Vec<Task>,
    seed: Seed,
    ledger: Ledger,
    /// Kept between launches for its allocation.
    flows: Vec<Flow>,
}

impl<'a> Attempts<'a> {
    /// No attempts yet, for a master that became ready at `now`.
    pub fn new(app: AppId, run: &'a Run<'a>, now: Instant) -> Self {
        Self {
            app,
            run,
            running: SlotMap::with_key(),
            tasks: vec![Task::default(); run.tasks.len() + run.reduces as usize],
            seed: run.seed.named("attempts"),
            ledger: Ledger::new(now, run.records_attempts),
            flows: Vec::new(),
        }
    }

    /// Takes note that an attempt's flow has moved all its bytes.
    #[inline]
    pub fn flow_ended(&mut self, id: AttemptId, stall: Stall) {
        let attempt = &mut self.running[id];
        if let Some(transfer) = attempt.transfer.take() {
            attempt.progress = transfer.progress_at_end;
        }
        self.ledger.stalled(attempt.kind, stall);
    }

    /// Sums up a job whose last attempt ended at `now`.
    pub fn into_outcome(
        self,
        completion: Completion,
        now: Instant,
        machines: &mut Machines,
    ) -> Outcome {
        // What its last flows left behind is shared out before the next job starts.
        machines.next_flow_end();
        self.ledger.outcome(self.run, completion, now)
    }
}

/// One application's attempts, together with the clock and the machines that they run on.
pub(crate) struct Work<'k, 'a> {
    agenda: &'k mut Agenda<Event>,
    machines: &'k mut Machines<'a>,
    attempts: &'k mut Attempts<'a>,
}

impl<'k, 'a> Work<'k, 'a> {
    pub fn new(
        agenda: &'k mut Agenda<Event>,
        machines: &'k mut Machines<'a>,
        attempts: &'k mut Attempts<'a>,
    ) -> Self {
        Self {
            agenda,
            machines,
            attempts,
        }
    }

    pub fn now(&self) -> Instant {
        self.agenda.now()
    }

    pub fn is_running(&self, id: AttemptId) -> bool {
        self.attempts.running.contains_key(id)
    }

    pub fn attempt(&self, id: AttemptId) -> &Attempt {
        &self.attempts.running[id]
    }

    pub fn task(&self, task: TaskId) -> &Task {
        &self.attempts.tasks[task as usize]
    }

    pub fn running(&self) -> impl Iterator<Item = (AttemptId, &Attempt)> {
        self.attempts.running.iter()
    }

    /// Starts an attempt now. A map goes on to read its split; a reduce runs out of steps after its start-up.
    pub fn launch(&mut self, launch: Launch) -> AttemptId {
        let now = self.now();
        let run = self.attempts.run;
        let number = self.task(launch.task).launches;
        let identity = u64::from(launch.task) << u16::BITS | u64::from(number);
        let mut rng = self.attempts.seed.nth(identity).stream();
        let noise = lognormal(run.costs.noise, &mut rng);
        let startup_noise = lognormal(run.costs.startup_noise, &mut rng);
        let startup = Span::from_secs(launch.startup.secs() * startup_noise);
        let mut attempt = Attempt {
            launch,
            kind: run.kind_of(launch.task),
            launched: now,
            ready: now + startup,
            slowness: noise * run.cluster.nodes[launch.node.index()].slowdown,
            number,
            steps: SmallVec::new(),
            progress: 0.0,
            transfer: None,
            is_busy: true,
            will_fail: false,
            reading: Reading::default(),
        };
        if attempt.kind == TaskKind::Map {
            self.plan_map(&mut attempt, &mut rng);
        }
        if run.costs.crowding.startup > 0.0 {
            let longest = Span::from_secs(startup.secs() * run.costs.crowding.startup);
            attempt
                .steps
                .push(Action::WaitInCrowd(longest).reaching(0.0));
        }
        let first_wait = startup + attempt.reading.first_open;
        self.attempts.ledger.launched(&attempt);
        let id = self.attempts.running.insert(attempt);

        let task = &mut self.attempts.tasks[launch.task as usize];
        task.launches = number.saturating_add(1);
        let vacancy = task.running.iter_mut().find(|other| other.is_none());
        *vacancy.expect("a task has at most two attempts") = Some(id);
        self.wait(id, first_wait);
        self.machines.count_busy(now, launch.node, 1);
        id
    }

    /// Decides whether a map will fail and how far it gets, and gives it its steps.
    #[inline]
    fn plan_map(&mut self, attempt: &mut Attempt, rng: &mut Stream) {
        let run = self.attempts.run;
        let costs = &run.costs;
        attempt.will_fail = costs.failure_rate > 0.0 && rng.random::<f64>() < costs.failure_rate;
        let read = Read {
            task: attempt.launch.task,
            reader: attempt.launch.node,
            share: if attempt.will_fail { rng.random() } else { 1.0 },
            seconds_per_byte: attempt.slowness / costs.rate.0,
        };
        let flows = &mut self.attempts.flows;
        attempt.reading = self.machines.reads.plan(run, read, rng, flows);
        let output = match run.output {
            Some(model) => model.of_map(attempt.reading.decoded_bytes * costs.output),
            None => MapOutput::NONE,
        };
        attempt.plan_map(flows, read.share, output);
    }

    /// Gives more steps to an attempt that ran out of them. It begins them `after` a wait.
    pub fn resume(
        &mut self,
        id: AttemptId,
        after: Span,
        steps: impl DoubleEndedIterator<Item = Step>,
    ) {
        let attempt = &mut self.attempts.running[id];
        attempt.steps.extend(steps.rev());
        attempt.is_busy = true;
        self.machines
            .count_busy(self.agenda.now(), attempt.launch.node, 1);
        self.wait(id, after);
    }

    /// Begins the attempt's next step, and gives whether it had one.
    pub fn take_step(&mut self, id: AttemptId) -> bool {
        let now = self.now();
        let attempt = &mut self.attempts.running[id];
        let node = attempt.launch.node;
        let Some(Step { action, progress }) = attempt.steps.pop() else {
            attempt.is_busy = false;
            self.machines.count_busy(now, node, -1);
            return false;
        };
        let wait = match action {
            Action::Move(flow) if flow.bytes >= 1.0 => {
                let owner = AttemptRef {
                    app: self.attempts.app,
                    attempt: id,
                };
                attempt.transfer = Some(Transfer {
                    flow: self.machines.start_flow(now, owner, node, flow),
                    bytes: flow.bytes,
                    progress_at_end: progress,
                });
                return true;
            }
            Action::Move(flow) => Span::from_secs(flow.opening + flow.processing),
            Action::Wait(span) => span,
            Action::WaitInCrowd(longest) => {
                let crowding = self.attempts.run.costs.crowding;
                let degree = crowding.degree(self.machines.busy_on(node).into());
                let wait = Span::from_secs(longest.secs() * degree);
                attempt.ready += wait;
                wait
            }
        };
        attempt.progress = progress;
        self.wait(id, wait);
        true
    }

    fn wait(&mut self, attempt: AttemptId, span: Span) {
        let app = self.attempts.app;
        self.agenda.add(
            self.now() + span,
            Event::WaitEnded(AttemptRef { app, attempt }),
        );
    }

    /// How far an attempt has come, from 0 to 1.
    pub fn progress(&self, id: AttemptId) -> f64 {
        let attempt = self.attempt(id);
        let before = f64::from(attempt.progress);
        let Some(transfer) = attempt.transfer else {
            return before;
        };
        let left = self.machines.sharing.bytes_left(self.now(), transfer.flow);
        before + (f64::from(transfer.progress_at_end) - before) * (1.0 - left / transfer.bytes)
    }

    /// Ends an attempt that has done all its steps. Its task fails once `max_failures` attempts have.
    pub fn conclude(&mut self, id: AttemptId, max_failures: u8) -> Conclusion {
        let Attempt {
            launch,
            launched,
            will_fail,
            ..
        } = *self.attempt(id);
        let ending = if will_fail {
            Ending::Failed
        } else {
            Ending::Succeeded
        };
        self.end(id, ending, 1.0);
        let task = &mut self.attempts.tasks[launch.task as usize];
        task.failures += u8::from(will_fail);
        let rival = task.running[0].or(task.running[1]);
        let verdict = if !will_fail {
            Verdict::Succeeded
        } else if task.failures >= max_failures {
            Verdict::Failed
        } else if rival.is_some() {
            Verdict::Continues
        } else {
            Verdict::Retry
        };
        let killed_rival = match rival {
            Some(rival) if verdict != Verdict::Continues => Some(self.kill(rival)),
            _ => None,
        };
        Conclusion {
            launch,
            took: self.now() - launched,
            verdict,
            killed_rival,
        }
    }

    pub fn kill(&mut self, id: AttemptId) -> Launch {
        let launch = self.attempt(id).launch;
        self.end(id, Ending::Killed, self.progress(id));
        launch
    }

    pub fn kill_all(&mut self) {
        let running: Vec<_> = self.attempts.running.keys().collect();
        for id in running {
            self.kill(id);
        }
    }

    /// Removes an attempt that got through the share `done` of its work.
    fn end(&mut self, id: AttemptId, ending: Ending, done: f64) {
        let now = self.now();
        let Attempts {
            run,
            running,
            tasks,
            ledger,
            ..
        } = self.attempts;
        let attempt = &running[id];
        if let Some(transfer) = attempt.transfer {
            let stall = self.machines.cancel_flow(now, transfer.flow);
            ledger.stalled(attempt.kind, stall);
        }
        if attempt.is_busy {
            self.machines.count_busy(now, attempt.launch.node, -1);
        }
        for other in &mut tasks[attempt.launch.task as usize].running {
            if *other == Some(id) {
                *other = None;
            }
        }
        ledger.ended(run, attempt, now, ending, done);
        running.remove(id);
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
