//! MapReduce: a container and a JVM for each attempt, under an ApplicationMaster that acts on its heartbeats.

mod blacklist;
mod master;
mod ramp;
mod shuffle;
mod sort;
mod speculator;
mod uber;

use self::blacklist::Blacklist;
use self::ramp::Ramp;
use self::sort::Sort;
use self::speculator::Speculation;
use super::work::{Milestones, Work};
use super::{MapOutput, Run, yarn};
use crate::Result;
use crate::cluster::{Cluster, Containers};
use crate::conf::{Conf, Engine, Prop};
use crate::job::Costs;
use crate::split::Splits;
use crate::units::{Span, grouped};

/// The most reduces that a job may have.
const MAX_REDUCES: u64 = 1_000_000;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Settings {
    yarn: yarn::Settings,
    pub reduces: u32,
    pub hosts_kept: usize,
    pub uber: bool,
    heartbeat: Span,
    map_limit: usize,
    reduce_limit: usize,
    max_attempts: u8,
    failures_percent: u64,
    blacklist: Blacklist,
    speculation: Speculation,
    ramp: Ramp,
    sort: Sort,
    task_commit: Span,
    job_commit: Span,
}

impl Settings {
    pub fn new(conf: &Conf, costs: &Costs, cluster: &Cluster, splits: &Splits) -> Result<Self> {
        let maps = splits.len() as u64;
        if (0..maps as i64).contains(&conf.whole(Prop::MaxMaps)?) {
            let why = format!(
                "makes the client refuse this job's {} splits",
                grouped(maps)
            );
            return Err(conf
                .refusal(Prop::MaxMaps, &why)
                .remedy("use larger splits or `combine`, or raise the limit"));
        }
        let reduces = conf.positive(Prop::Reduces)?.unwrap_or(0);
        if reduces > MAX_REDUCES {
            let why = format!("is past the limit of {}", grouped(MAX_REDUCES));
            return Err(conf
                .refusal(Prop::Reduces, &why)
                .remedy("use fewer reduces"));
        }
        let uber = uber::applies(conf, splits, reduces)?;
        let asked = Containers::new(conf, Engine::MapReduce)?;
        let limit = |prop| -> Result<_> {
            Ok(conf
                .positive(prop)?
                .map_or(usize::MAX, |limit| limit as usize))
        };

        // Calls to the file system, for one output file from each task that writes any.
        let committing = if reduces > 0 {
            reduces
        } else {
            maps * u64::from(costs.output > 0.0)
        };
        let (for_task, for_job) = if conf.whole(Prop::CommitterVersion)? == 1 {
            (4, 5 + 4 * committing)
        } else {
            (6, 4)
        };
        Ok(Self {
            yarn: yarn::Settings::new(conf, Engine::MapReduce, cluster, reduces > 0, uber)?,
            reduces: reduces as u32,
            hosts_kept: conf.positive(Prop::MaxSplitLocations)?.unwrap_or(0) as usize,
            uber,
            heartbeat: Span::from_millis(conf.required(Prop::MasterHeartbeat)?),
            map_limit: limit(Prop::RunningMapLimit)?,
            reduce_limit: limit(Prop::RunningReduceLimit)?,
            max_attempts: conf.required(Prop::MapMaxAttempts)?.min(u8::MAX.into()) as u8,
            failures_percent: conf.positive(Prop::MapFailuresPercent)?.unwrap_or(0),
            blacklist: Blacklist::new(conf, cluster.workers())?,
            speculation: Speculation::new(conf)?,
            ramp: Ramp::new(conf, asked)?,
            sort: Sort::new(conf, asked)?,
            task_commit: cluster.latency * for_task,
            job_commit: cluster.latency * for_job,
        })
    }

    pub fn slots(&self) -> u64 {
        if self.uber {
            1
        } else {
            self.yarn.slots().min(self.map_limit as u64)
        }
    }

    #[inline]
    pub fn map_output(&self, bytes: f64) -> MapOutput {
        match self.reduces {
            0 if bytes > 0.0 => MapOutput {
                commit: self.task_commit,
                ..MapOutput::NONE
            },
            0 => MapOutput::NONE,
            _ => self.sort.of_map(bytes),
        }
    }

    /// Whether so many failed maps fail the job.
    fn is_fatal(&self, failed: usize, maps: usize) -> bool {
        failed as u64 * 100 > self.failures_percent * maps as u64
    }
}

pub(super) fn run<'a>(
    settings: &'a Settings,
    run: &'a Run<'a>,
    work: &mut Work<'a>,
) -> Result<Milestones> {
    let mut manager = yarn::ResourceManager::new(&settings.yarn, run.cluster, run.seed);
    let (granted, node) = manager.start_master()?;
    work.advance(granted + run.job.costs.am_startup);
    if settings.uber {
        uber::run(settings, run, work, node)
    } else {
        master::Master::new(settings, run, work, manager).run()
    }
}
