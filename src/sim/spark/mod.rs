//! Spark: a driver that hands tasks to threads in running executors, and makes them wait a while for locality.

mod driver;
mod executors;
mod task_set;

use driver::{Driver, DriverConfig};
use executors::Deployment;

use super::application::{Application, Job, Profile, Submission};
use super::limits::LongWait;
use super::run::Run;
use super::yarn::{Request, Site};
use crate::Result;
use crate::cluster::{Cluster, queue_name};
use crate::conf::{Conf, Prop};
use crate::units::Instant;

/// The properties that make the driver wait.
const WAITS: [Prop; 2] = [Prop::SparkLocalityWait, Prop::SparkReviveInterval];

struct SparkJob {
    profile: Profile,
    config: DriverConfig,
}

/// Reads a job's properties, and refuses a job that Spark would.
pub(crate) fn job(submission: &Submission) -> Result<Box<dyn Job>> {
    let Submission {
        conf,
        costs,
        cluster,
        ..
    } = *submission;
    let deployment = Deployment::new(conf, cluster, queue(conf))?;
    // A local master heeds none of YARN's properties.
    let defaults = Conf::default();
    let site_conf = if deployment.is_local { &defaults } else { conf };
    Ok(Box::new(SparkJob {
        config: DriverConfig::new(conf, deployment.executors)?,
        profile: Profile {
            costs,
            master_startup: costs.am_startup,
            site: Site::new(site_conf, cluster, deployment.allotment.free)?,
            request: Request {
                queue: queue_name(site_conf, queue(conf))?,
                queue_limit: deployment.allotment.limit,
                master: None,
                unfit_for_master: Vec::new(),
            },
            long_wait: LongWait::find(conf, &WAITS),
        },
    }))
}

impl Job for SparkJob {
    fn slots(&self) -> u64 {
        self.config.threads()
    }

    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn application<'a>(&'a self, run: &'a Run<'a>, now: Instant) -> Box<dyn Application + 'a> {
        Box::new(Driver::new(&self.config, run, now))
    }
}

/// The property that names the job's queue.
pub(crate) fn queue(_: &Conf) -> Prop {
    Prop::SparkQueueName
}

/// The cores of all the application's executors together.
pub(crate) fn cores(conf: &Conf, cluster: &Cluster) -> Result<u64> {
    let executors = Deployment::new(conf, cluster, queue(conf))?.executors;
    Ok(executors.iter().map(|executor| executor.cores).sum())
}
