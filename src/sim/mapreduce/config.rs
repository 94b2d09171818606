//! A MapReduce job's properties as plain values.

use super::blacklist::Blacklist;
use super::per_kind::PerKind;
use super::ramp::Ramp;
use super::sort::Sort;
use super::speculator::Speculation;
use crate::Result;
use crate::cluster::{Containers, Resources};
use crate::conf::{Conf, Prop};
use crate::sim::application::Submission;
use crate::sim::run::{MapOutput, OutputModel};
use crate::split::Splits;
use crate::units::{Span, grouped};

/// The most reduces that a job may have.
const MAX_REDUCES: u64 = 1_000_000;

/// What the ApplicationMaster goes by.
pub(super) struct JobConfig {
    pub reduces: u32,
    /// The containers as YARN rounds them.
    pub granted: Containers,
    pub heartbeat: Span,
    pub running_limit: PerKind<usize>,
    pub max_attempts: u8,
    /// The most maps that may fail without failing the job.
    pub tolerated_failures: usize,
    pub blacklist: Blacklist,
    pub speculation: Speculation,
    pub ramp: Ramp,
    pub sort: Sort,
    pub task_commit: Span,
    pub job_commit: Span,
}

impl JobConfig {
    pub fn new(submission: &Submission, reduces: u32, granted: Containers) -> Result<Self> {
        let Submission {
            conf,
            costs,
            cluster,
            splits,
            ..
        } = *submission;
        let maps = splits.len() as u64;
        let asked = containers(conf)?;
        let limit = |prop| -> Result<_> {
            Ok(conf
                .positive(prop)?
                .map_or(usize::MAX, |limit| limit as usize))
        };
        let writing_tasks = match reduces {
            0 if costs.output > 0.0 => maps,
            reduces => reduces.into(),
        };
        let commit = CommitCalls::new(conf.whole(Prop::CommitterVersion)?, writing_tasks);
        let failures_percent = conf.positive(Prop::MapFailuresPercent)?.unwrap_or(0);
        Ok(Self {
            reduces,
            granted,
            heartbeat: Span::from_millis(conf.required(Prop::MasterHeartbeat)?),
            running_limit: PerKind {
                maps: limit(Prop::RunningMapLimit)?,
                reduces: limit(Prop::RunningReduceLimit)?,
            },
            max_attempts: conf.required(Prop::MapMaxAttempts)?.min(u8::MAX.into()) as u8,
            tolerated_failures: (failures_percent * maps / 100) as usize,
            blacklist: Blacklist::new(conf, cluster.workers())?,
            speculation: Speculation::new(conf)?,
            ramp: Ramp::new(conf, asked)?,
            sort: Sort::new(conf, asked)?,
            task_commit: cluster.latency * commit.for_task,
            job_commit: cluster.latency * commit.for_job,
        })
    }
}

impl OutputModel for JobConfig {
    fn of_map(&self, bytes: f64) -> MapOutput {
        match self.reduces {
            0 if bytes > 0.0 => MapOutput {
                commit: self.task_commit,
                ..MapOutput::NONE
            },
            0 => MapOutput::NONE,
            _ => self.sort.of_map(bytes),
        }
    }
}

/// FileOutputCommitter's calls to the file system, with one output file from each task that writes any.
struct CommitCalls {
    for_task: u64,
    for_job: u64,
}

impl CommitCalls {
    fn new(version: i64, writing_tasks: u64) -> Self {
        if version == 1 {
            // The job lists and renames each task's output.
            Self {
                for_task: 4,
                for_job: 5 + 4 * writing_tasks,
            }
        } else {
            Self {
                for_task: 6,
                for_job: 4,
            }
        }
    }
}

/// The job's reduces. Refuses a job with more maps or reduces than it may have.
pub(super) fn checked_reduces(conf: &Conf, splits: &Splits) -> Result<u32> {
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
    Ok(reduces as u32)
}

/// Whether the job is small enough for uber mode. Sizes are compared as they are configured, neither rounded nor inferred.
pub(super) fn runs_as_uber(conf: &Conf, splits: &Splits, reduces: u32) -> Result<bool> {
    if !conf.flag(Prop::Uber) || splits.len() as i64 > conf.whole(Prop::UberMaxMaps)? {
        return Ok(false);
    }
    let fit = |map, reduce, master| -> Result<_> {
        let room = conf.whole(master)?;
        Ok(conf.whole(map)? <= room && (reduces == 0 || conf.whole(reduce)? <= room))
    };
    let bytes: u64 = splits.all_chunks().iter().map(|chunk| chunk.length).sum();
    let max_bytes = conf
        .optional(Prop::UberMaxBytes)?
        .unwrap_or(conf.whole(Prop::BlockSize)?);
    let has_any_memory = conf.whole(Prop::MasterMemory)? == -1;
    Ok(i64::from(reduces) <= conf.whole(Prop::UberMaxReduces)?
        && bytes as i64 <= max_bytes
        && (has_any_memory || fit(Prop::MapMemory, Prop::ReduceMemory, Prop::MasterMemory)?)
        && fit(Prop::MapCores, Prop::ReduceCores, Prop::MasterCores)?)
}

/// The containers that the job asks for, before YARN rounds them.
pub(crate) fn containers(conf: &Conf) -> Result<Containers> {
    let heap_ratio = conf.float(Prop::HeapRatio)?.clamp(0.01, 1.0) as f32;
    let task = |memory: &[Prop], heap: Prop, cores: &[Prop]| -> Result<_> {
        let heap = conf.positive(heap)?.or(conf.positive(Prop::ChildHeap)?);
        let around_heap = heap.map(|heap| (heap as f32 / heap_ratio).ceil() as u64);
        Resources::asked(conf, memory, around_heap, cores)
    };
    Ok(Containers {
        master: Resources::asked(
            conf,
            &[Prop::MasterResourceMemory, Prop::MasterMemory],
            None,
            &[Prop::MasterResourceCores, Prop::MasterCores],
        )?,
        map: task(
            &[Prop::MapResourceMemory, Prop::MapMemory],
            Prop::MapHeap,
            &[Prop::MapResourceCores, Prop::MapCores],
        )?,
        reduce: task(
            &[Prop::ReduceResourceMemory, Prop::ReduceMemory],
            Prop::ReduceHeap,
            &[Prop::ReduceResourceCores, Prop::ReduceCores],
        )?,
    })
}
