//! What an engine implements to run on the kernel: a [`Job`], and an [`Application`] for each run of it.

use super::heartbeat::Heartbeat;
use super::ids::AttemptId;
use super::limits::LongWait;
use super::run::{OutputModel, Run};
use super::tasks::Tasks;
use super::work::{Completion, Work};
use super::yarn::{Client, Request, Site};
use crate::Result;
use crate::cluster::Cluster;
use crate::conf::Conf;
use crate::job::Costs;
use crate::split::Splits;
use crate::units::{Instant, Span};

/// What an engine is handed to make a [`Job`] of.
#[derive(Clone, Copy)]
pub(crate) struct Submission<'a> {
    pub conf: &'a Conf,
    pub costs: Costs,
    pub cluster: &'a Cluster,
    pub splits: &'a Splits,
    /// What the ApplicationMaster spends on planning splits, after submission.
    pub planning: Span,
}

/// A job that its engine has accepted, with its properties read.
pub(crate) trait Job: Send + Sync {
    /// The most maps that can run at once.
    fn slots(&self) -> u64;

    fn reduces(&self) -> u32 {
        0
    }

    /// Whether its tasks run inside its ApplicationMaster.
    fn is_uber(&self) -> bool {
        false
    }

    fn profile(&self) -> &Profile;

    /// Its maps, in the order that they are queued.
    fn tasks<'a>(&self, splits: &'a Splits, cluster: &'a Cluster) -> Tasks<'a> {
        Tasks::new(
            splits,
            cluster,
            (0..splits.len() as u32).collect(),
            usize::MAX,
        )
    }

    /// What its maps do with their output, if that takes any time.
    fn output_model(&self) -> Option<&dyn OutputModel> {
        None
    }

    /// Its master for one run, which has finished starting up at `now`.
    fn application<'a>(&'a self, run: &'a Run<'a>, now: Instant) -> Box<dyn Application + 'a>;
}

/// What the kernel needs to know of a job of any engine.
pub(crate) struct Profile {
    pub costs: Costs,
    /// From the grant of the master's container until the master is ready.
    pub master_startup: Span,
    /// The ResourceManager as the job's properties describe it.
    pub site: Site,
    pub request: Request,
    pub long_wait: Option<LongWait>,
}

/// A job's master: decides when and where its attempts run, in answer to the kernel's events.
pub(crate) trait Application {
    /// Called once, before any other event.
    fn started(&mut self, cx: &mut Context);

    /// Called when an attempt has done all its steps. It is for the application to conclude or resume it.
    fn attempt_finished(&mut self, cx: &mut Context, attempt: AttemptId);

    /// Called at each beat of [`Context::heartbeat`] that is not skipped. An error ends the run.
    fn heartbeat(&mut self, _cx: &mut Context) -> Result<()> {
        Ok(())
    }

    /// When [`Application::timer`] is next to be called. The kernel asks again after each of the application's events.
    fn next_timer(&mut self, _now: Instant) -> Instant {
        Instant::NEVER
    }

    /// Called at the time that [`Application::next_timer`] gave, after any heartbeat of that instant.
    fn timer(&mut self, _cx: &mut Context) {}
}

/// All that an application can see and do while it handles an event.
pub(crate) struct Context<'k, 'a> {
    /// Its attempts.
    pub work: Work<'k, 'a>,
    /// Its asks and containers.
    pub yarn: Client<'k, 'a>,
    pub heartbeat: &'k mut Heartbeat,
    pub(super) completion: Option<Completion>,
}

impl Context<'_, '_> {
    pub fn now(&self) -> Instant {
        self.work.now()
    }

    /// Ends the job once this event is handled. The kernel kills its attempts and frees its containers.
    pub fn finish(&mut self, completion: Completion) {
        self.completion = Some(completion);
    }
}
