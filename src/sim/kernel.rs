//! The one main loop. It owns the clock, the ResourceManager and the machines, and hands each event to its application.

use std::collections::BTreeSet;

use super::agenda::{Agenda, Timers};
use super::application::{Application, Context, Job};
use super::event::Event;
use super::heartbeat::Heartbeat;
use super::ids::{AppId, AttemptRef};
use super::limits::check_clock;
use super::outcome::Outcome;
use super::run::Run;
use super::work::{Attempts, Completion, Machines, Work};
use super::yarn::{Client, ResourceManager, Site};
use crate::Result;
use crate::cluster::Cluster;
use crate::random::Seed;
use crate::split::{Input, Splits};
use crate::units::Instant;

/// One job of a workload.
pub(super) struct Entry<'a> {
    pub job: &'a dyn Job,
    pub run: Run<'a>,
}

impl<'a> Entry<'a> {
    /// A job that is submitted when the clock starts, and keeps no record of its attempts.
    pub fn new(
        job: &'a dyn Job,
        cluster: &'a Cluster,
        input: Input<'a>,
        splits: &'a Splits,
        seed: Seed,
    ) -> Self {
        let run = Run {
            cluster,
            input,
            tasks: job.tasks(splits, cluster),
            reduces: job.reduces(),
            slots: job.slots(),
            costs: job.profile().costs,
            output: job.output_model(),
            submitted: Instant::START,
            seed,
            records_attempts: false,
        };
        Self { job, run }
    }
}

/// An application from its master's start until its job's end.
struct Running<'a> {
    application: Box<dyn Application + 'a>,
    attempts: Attempts<'a>,
    heartbeat: Heartbeat,
    timer: Instant,
}

impl Running<'_> {
    fn next_alarm(&self) -> Instant {
        self.heartbeat.due().min(self.timer)
    }
}

/// Where the next event comes from. At one instant they are served in this order.
enum Source {
    Agenda,
    /// A flow of bytes ends.
    Flow,
    /// The ResourceManager makes an offer that could start a waiting master.
    Manager,
    /// An application's heartbeat or timer is due.
    Alarm(AppId),
}

pub(super) struct Kernel<'a> {
    workload: &'a [Entry<'a>],
    agenda: Agenda<Event>,
    /// Each application's next heartbeat or timer. These move too often to go on the agenda.
    alarms: Timers,
    manager: ResourceManager<'a>,
    machines: Machines<'a>,
    running: Vec<Option<Box<Running<'a>>>>,
    /// Applications that may be skipping heartbeats.
    skipping: BTreeSet<AppId>,
    outcomes: Vec<Option<Outcome>>,
    unfinished: usize,
}

impl<'a> Kernel<'a> {
    /// Jobs that are submitted at one instant come to the ResourceManager in the order of `workload`.
    pub fn new(
        workload: &'a [Entry<'a>],
        cluster: &'a Cluster,
        site: &'a Site,
        machines: Machines<'a>,
        seed: Seed,
    ) -> Self {
        let mut agenda = Agenda::new();
        for (index, entry) in (0..).zip(workload) {
            agenda.add(entry.run.submitted, Event::Submitted(AppId(index)));
        }
        Self {
            workload,
            agenda,
            alarms: Timers::new(workload.len()),
            manager: ResourceManager::new(site, &cluster.topology, workload.len(), seed),
            machines,
            running: workload.iter().map(|_| None).collect(),
            skipping: BTreeSet::new(),
            outcomes: vec![None; workload.len()],
            unfinished: workload.len(),
        }
    }

    /// Runs every job to its end, and gives their outcomes in the order of the workload.
    pub fn run(mut self) -> Result<Vec<Outcome>> {
        while self.unfinished > 0 {
            match self.advance()? {
                Source::Agenda => self.handle_planned_event()?,
                Source::Flow => self.end_flow()?,
                Source::Manager => self.launch_masters(),
                Source::Alarm(app) => self.ring_alarm(app)?,
            }
        }
        Ok(self.outcomes.into_iter().flatten().collect())
    }

    /// Moves the clock to the next event.
    #[inline]
    fn advance(&mut self) -> Result<Source> {
        let now = self.agenda.now();
        let planned = self.agenda.next_time();
        if planned == now {
            // Returning early lets the disks and links be shared out once for all the flows that start at one instant.
            return Ok(Source::Agenda);
        }
        let flow = self.machines.next_flow_end();
        let offer = self.manager.next_offer_to_masters(now);
        let alarm = self.alarms.first();
        let next = planned.min(flow).min(offer).min(alarm.at);
        check_clock(next)?;
        self.agenda.advance_to(next);
        Ok(if next == planned {
            Source::Agenda
        } else if next == flow {
            Source::Flow
        } else if next == offer {
            Source::Manager
        } else {
            Source::Alarm(AppId(alarm.index))
        })
    }

    fn handle_planned_event(&mut self) -> Result<()> {
        match self.agenda.pop().expect("an event is due") {
            Event::Submitted(app) => self.submit(app),
            Event::MasterReady(app) => self.start(app)?,
            Event::WaitEnded(attempt) => self.take_step(attempt)?,
            Event::MasterExited(app) => {
                self.manager.release_master(app, self.agenda.now());
                self.spread_news();
            }
        }
        Ok(())
    }

    fn submit(&mut self, app: AppId) {
        let request = &self.workload[app.index()].job.profile().request;
        self.manager.submit(app, request, self.agenda.now());
        if request.master.is_none() {
            self.launch_master(app);
        }
        self.spread_news();
    }

    fn launch_masters(&mut self) {
        for app in self.manager.take_granted_masters(self.agenda.now()) {
            self.launch_master(app);
        }
        self.spread_news();
    }

    fn launch_master(&mut self, app: AppId) {
        let startup = self.workload[app.index()].job.profile().master_startup;
        self.agenda
            .add(self.agenda.now() + startup, Event::MasterReady(app));
    }

    fn start(&mut self, app: AppId) -> Result<()> {
        let Entry { job, run } = &self.workload[app.index()];
        let now = self.agenda.now();
        self.running[app.index()] = Some(Box::new(Running {
            application: job.application(run, now),
            attempts: Attempts::new(app, run, now),
            heartbeat: Heartbeat::NONE,
            timer: Instant::NEVER,
        }));
        self.dispatch(app, |application, cx| {
            application.started(cx);
            Ok(())
        })
    }

    fn end_flow(&mut self) -> Result<()> {
        let ended = self.machines.end_next_flow();
        if let Some(running) = &mut self.running[ended.owner.app.index()] {
            running
                .attempts
                .flow_ended(ended.owner.attempt, ended.stall);
        }
        self.take_step(ended.owner)
    }

    /// Begins an attempt's next step. Its application hears of it only when there is none.
    #[inline]
    fn take_step(&mut self, AttemptRef { app, attempt }: AttemptRef) -> Result<()> {
        let Some(running) = &mut self.running[app.index()] else {
            return Ok(());
        };
        let mut work = Work::new(&mut self.agenda, &mut self.machines, &mut running.attempts);
        if !work.is_running(attempt) {
            return Ok(());
        }
        let had_a_step = work.take_step(attempt);
        if had_a_step {
            return Ok(());
        }
        self.dispatch(app, |application, cx| {
            cx.heartbeat.resume(cx.now());
            application.attempt_finished(cx, attempt);
            Ok(())
        })
    }

    fn ring_alarm(&mut self, app: AppId) -> Result<()> {
        self.dispatch(app, |application, cx| {
            if cx.heartbeat.due() == cx.now() {
                cx.heartbeat.beat();
                return application.heartbeat(cx);
            }
            cx.heartbeat.resume(cx.now());
            application.timer(cx);
            Ok(())
        })
    }

    /// Lets a running application handle an event, and then sets its next alarm or ends it.
    #[inline]
    fn dispatch(
        &mut self,
        app: AppId,
        handle: impl FnOnce(&mut dyn Application, &mut Context) -> Result<()>,
    ) -> Result<()> {
        let now = self.agenda.now();
        let mut running = self.running[app.index()]
            .take()
            .expect("only a running application has events");
        let mut cx = Context {
            work: Work::new(&mut self.agenda, &mut self.machines, &mut running.attempts),
            yarn: Client::new(&mut self.manager, app, now),
            heartbeat: &mut running.heartbeat,
            completion: None,
        };
        handle(&mut *running.application, &mut cx)?;
        if let Some(completion) = cx.completion {
            return self.finish(app, running.attempts, completion);
        }
        // The application is out of `self.running` meanwhile, since its own doings are no news to it.
        self.spread_news();
        if running.heartbeat.is_skipping() {
            self.skipping.insert(app);
        }
        running.timer = running.application.next_timer(now);
        self.alarms.set(app.index(), running.next_alarm());
        self.running[app.index()] = Some(running);
        Ok(())
    }

    /// Resumes all skipped heartbeats if anything has changed at the ResourceManager.
    #[inline]
    fn spread_news(&mut self) {
        let has_changed = self.manager.take_changed();
        if !has_changed || self.skipping.is_empty() {
            return;
        }
        while let Some(app) = self.skipping.pop_first() {
            if let Some(running) = &mut self.running[app.index()] {
                running.heartbeat.resume(self.agenda.now());
                self.alarms.set(app.index(), running.next_alarm());
            }
        }
    }

    fn finish(
        &mut self,
        app: AppId,
        mut attempts: Attempts<'a>,
        completion: Completion,
    ) -> Result<()> {
        let now = self.agenda.now();
        let exit = now + completion.commit;
        check_clock(exit)?;
        Work::new(&mut self.agenda, &mut self.machines, &mut attempts).kill_all();
        self.outcomes[app.index()] =
            Some(attempts.into_outcome(completion, now, &mut self.machines));
        self.unfinished -= 1;
        self.alarms.set(app.index(), Instant::NEVER);
        self.manager.unregister(app, now);
        self.agenda.add(exit, Event::MasterExited(app));
        self.spread_news();
        Ok(())
    }
}
