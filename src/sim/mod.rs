//! Jobs and a cluster into the outcomes of one run.
//!
//! The [`kernel`] owns time. Each engine's [`application`] decides when and where its attempts start, in containers that
//! [`yarn`] grants. [`work`] takes the attempts through their steps, and [`sharing`] says how fast their bytes flow.

mod agenda;
mod application;
mod backlog;
mod event;
mod heartbeat;
mod ids;
mod kernel;
mod limits;
mod location;
pub(crate) mod mapreduce;
mod outcome;
mod run;
mod sharing;
pub(crate) mod spark;
mod tasks;
pub(crate) mod tez;
mod work;
#[cfg(test)]
mod workload_tests;
mod yarn;

pub(crate) use application::{Job, Submission};
use kernel::{Entry, Kernel};
pub(crate) use limits::check_clock;
pub(crate) use outcome::{AttemptRecord, Outcome};
pub use outcome::{Breakdown, Part};
use work::Machines;

use crate::Result;
use crate::cluster::Cluster;
use crate::random::Seed;
use crate::split::{Input, Splits};

/// Simulates one run of a job that has the cluster to itself.
pub(crate) fn run_alone(
    job: &dyn Job,
    cluster: &Cluster,
    input: Input,
    splits: &Splits,
    seed: Seed,
    records_attempts: bool,
) -> Result<Outcome> {
    let mut entry = Entry::new(job, cluster, input, splits, seed);
    entry.run.records_attempts = records_attempts;
    run_one(&entry, Machines::new(cluster, job.profile().costs.crowding))
}

/// [`run_alone`], block by block, and with every share solved exactly after every change.
#[cfg(test)]
pub(crate) fn run_alone_exactly(
    job: &dyn Job,
    cluster: &Cluster,
    input: Input,
    splits: &Splits,
    seed: Seed,
) -> Result<Outcome> {
    let entry = Entry::new(job, cluster, input, splits, seed);
    run_one(
        &entry,
        Machines::exact(cluster, job.profile().costs.crowding),
    )
}

fn run_one<'a>(entry: &'a Entry<'a>, machines: Machines<'a>) -> Result<Outcome> {
    let profile = entry.job.profile();
    let workload = std::slice::from_ref(entry);
    let kernel = Kernel::new(
        workload,
        entry.run.cluster,
        &profile.site,
        machines,
        entry.run.seed,
    );
    match (kernel.run(), &profile.long_wait) {
        (Ok(mut outcomes), _) => Ok(outcomes.swap_remove(0)),
        (Err(error), Some(wait)) => Err(wait.blame(error)),
        (Err(error), None) => Err(error),
    }
}
