//! Tez: an ApplicationMaster that plans the splits itself, and reuses each container for task after task.

mod master;

use master::{Master, MasterConfig};

use super::application::{Application, Job, Profile, Submission};
use super::limits::LongWait;
use super::run::Run;
use super::yarn::Admission;
use crate::Result;
use crate::cluster::{Allotment, Cluster, Containers, Resources, Unmodelled, Yarn, check_queue};
use crate::conf::{Conf, Prop};
use crate::units::Instant;

/// The properties that make the ApplicationMaster or its containers wait.
const WAITS: [Prop; 3] = [
    Prop::TezHeartbeat,
    Prop::TezLocalityDelay,
    Prop::TezPollInterval,
];

struct TezJob {
    profile: Profile,
    config: MasterConfig,
    slots: u64,
}

/// Reads a job's properties, and refuses a job that Tez would.
pub(crate) fn job(submission: &Submission) -> Result<Box<dyn Job>> {
    let Submission {
        conf,
        costs,
        cluster,
        planning,
        ..
    } = *submission;
    check_modelled(conf)?;
    let admission = Admission::new(conf, queue(conf), containers(conf)?, cluster, false)?;
    let config = MasterConfig::new(conf, admission.granted.map)?;
    Ok(Box::new(TezJob {
        profile: Profile {
            costs,
            master_startup: costs.am_startup + planning,
            site: admission.site,
            request: admission.request,
            long_wait: LongWait::find(conf, &[&WAITS[..], &LongWait::OF_YARN].concat()),
        },
        slots: admission.slots.min(config.max_concurrency as u64),
        config,
    }))
}

impl Job for TezJob {
    fn slots(&self) -> u64 {
        self.slots
    }

    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn application<'a>(&'a self, run: &'a Run<'a>, _now: Instant) -> Box<dyn Application + 'a> {
        Box::new(Master::new(&self.config, run))
    }
}

/// Stops at settings under which the job's tasks would not run in containers of its own.
fn check_modelled(conf: &Conf) -> Result<()> {
    Unmodelled::Llap.check(conf, &[Prop::HiveExecutionMode])?;
    Unmodelled::LocalMode.check(conf, &[Prop::TezLocalMode])
}

/// The property that names the job's queue.
pub(crate) fn queue(conf: &Conf) -> Prop {
    if conf.setting(Prop::TezQueueName).is_some() {
        Prop::TezQueueName
    } else {
        Prop::QueueName
    }
}

/// The containers that the job asks for, before YARN rounds them.
pub(crate) fn containers(conf: &Conf) -> Result<Containers> {
    let task = Resources::asked(
        conf,
        &[Prop::TezContainerMemory, Prop::MapMemory],
        None,
        &[Prop::TezContainerCores, Prop::MapCores],
    )?;
    let master = Resources::asked(
        conf,
        &[Prop::TezMasterMemory, Prop::MasterMemory],
        None,
        &[Prop::TezMasterCores, Prop::MasterCores],
    )?;
    Ok(Containers {
        master,
        map: task,
        reduce: task,
    })
}

/// The room that the ApplicationMaster sees when it groups splits, in MiB.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Headroom {
    /// What the job may still take beside its ApplicationMaster.
    pub memory: u64,
    /// What each task asks for, before YARN rounds it.
    pub task_memory: u64,
}

/// The room that a job has on `cluster` before its first task.
pub(crate) fn headroom(conf: &Conf, cluster: &Cluster) -> Result<Headroom> {
    check_modelled(conf)?;
    check_queue(conf, queue(conf))?;
    let asked = containers(conf)?;
    let yarn = Yarn::new(conf)?;
    let master = yarn.rounded(asked.master);
    let allotment = Allotment::new(cluster, conf, queue(conf), master, yarn.rounded(asked.map))?;
    Ok(Headroom {
        memory: allotment.memory().saturating_sub(master.memory),
        task_memory: asked.map.memory,
    })
}
