//! MapReduce: a container and a JVM for each attempt, under an ApplicationMaster that acts on its heartbeats.

mod allocator;
mod blacklist;
mod config;
mod master;
mod per_kind;
mod ramp;
mod shuffle;
mod sort;
mod speculator;
mod uber;

pub(crate) use config::containers;
use config::{JobConfig, checked_reduces, runs_as_uber};

use super::application::{Application, Job, Profile, Submission};
use super::limits::LongWait;
use super::run::{OutputModel, Run};
use super::tasks::Tasks;
use super::yarn::Admission;
use crate::Result;
use crate::cluster::{Cluster, Unmodelled};
use crate::conf::{Conf, Prop};
use crate::split::{Splits, longest_first};
use crate::units::Instant;

struct MapReduceJob {
    profile: Profile,
    config: JobConfig,
    slots: u64,
    hosts_kept: usize,
    is_uber: bool,
}

/// Reads a job's properties, and refuses a job that MapReduce would.
pub(crate) fn job(submission: &Submission) -> Result<Box<dyn Job>> {
    let Submission {
        conf,
        costs,
        cluster,
        splits,
        ..
    } = *submission;
    let reduces = checked_reduces(conf, splits)?;
    check_modelled(conf, reduces)?;
    let is_uber = runs_as_uber(conf, splits, reduces)?;
    let mut needed = containers(conf)?;
    if reduces == 0 {
        // A container that is never asked for is no reason to refuse the job.
        needed.reduce = needed.map;
    }
    let admission = Admission::new(conf, queue(conf), needed, cluster, is_uber)?;
    let config = JobConfig::new(submission, reduces, admission.granted)?;
    let waits = [&[Prop::MasterHeartbeat], &LongWait::OF_YARN[..]].concat();
    Ok(Box::new(MapReduceJob {
        profile: Profile {
            costs,
            master_startup: costs.am_startup,
            site: admission.site,
            request: admission.request,
            long_wait: LongWait::find(conf, &waits),
        },
        slots: if is_uber {
            1
        } else {
            admission.slots.min(config.running_limit.maps as u64)
        },
        hosts_kept: conf.positive(Prop::MaxSplitLocations)?.unwrap_or(0) as usize,
        config,
        is_uber,
    }))
}

/// Stops at settings that would change the job's containers in ways that are not modelled.
fn check_modelled(conf: &Conf, reduces: u32) -> Result<()> {
    Unmodelled::LocalMode.check(conf, &[Prop::Framework])?;
    Unmodelled::NodeLabels.check(conf, &[Prop::JobLabel, Prop::MasterLabel, Prop::MapLabel])?;
    Unmodelled::Devices.check(
        conf,
        &[
            Prop::MasterGpus,
            Prop::MasterFpgas,
            Prop::MapGpus,
            Prop::MapFpgas,
        ],
    )?;
    if reduces > 0 {
        Unmodelled::NodeLabels.check(conf, &[Prop::ReduceLabel])?;
        Unmodelled::Devices.check(conf, &[Prop::ReduceGpus, Prop::ReduceFpgas])?;
    }
    if conf.flag(Prop::OpportunisticContainers) {
        Unmodelled::OpportunisticContainers.check(conf, &[Prop::OpportunisticMaps])?;
    }
    Ok(())
}

/// The property that names the job's queue.
pub(crate) fn queue(_: &Conf) -> Prop {
    Prop::QueueName
}

impl Job for MapReduceJob {
    fn slots(&self) -> u64 {
        self.slots
    }

    fn reduces(&self) -> u32 {
        self.config.reduces
    }

    fn is_uber(&self) -> bool {
        self.is_uber
    }

    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn tasks<'a>(&self, splits: &'a Splits, cluster: &'a Cluster) -> Tasks<'a> {
        Tasks::new(splits, cluster, longest_first(splits), self.hosts_kept)
    }

    fn output_model(&self) -> Option<&dyn OutputModel> {
        Some(&self.config)
    }

    fn application<'a>(&'a self, run: &'a Run<'a>, now: Instant) -> Box<dyn Application + 'a> {
        if self.is_uber {
            Box::new(uber::UberMaster::new(&self.config, run, now))
        } else {
            Box::new(master::Master::new(&self.config, run, now))
        }
    }
}
