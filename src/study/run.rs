//! One run of one setting. It is decided by its own files alone.

use crate::case::Case;
use crate::cluster::Unmodelled;
use crate::conf::Prop;
use crate::dataset::Placement;
use crate::sim::{AttemptRecord, Job, Outcome, check_clock, run_alone};
use crate::split::{Input, Metadata, Splits};
use crate::units::{Instant, Span, grouped};
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(super) struct Run {
    pub splits: usize,
    pub chunks: usize,
    /// The bytes that its tasks process.
    pub decoded: f64,
    /// Before submission.
    pub planning: Span,
    pub reduces: u32,
    pub slots: u64,
    pub is_uber: bool,
    pub outcome: Outcome,
}

/// Simulating so many chunks costs about as much as one more task.
pub(super) const CHUNKS_AS_A_TASK: usize = 8;

impl Run {
    /// What budgets count. It is in tasks, so that a faster simulator changes no answer.
    pub fn work(&self) -> usize {
        self.splits + self.reduces as usize + self.chunks / CHUNKS_AS_A_TASK
    }
}

/// A run whose job has passed every limit that would stop it before its first task.
pub(super) struct Submitted<'a> {
    case: &'a Case,
    input: Input<'a>,
    splits: &'a Splits,
    pub job: Box<dyn Job>,
    /// Before submission.
    pub planning: Span,
}

impl<'a> Submitted<'a> {
    pub fn new(case: &'a Case, placement: &'a Placement, splits: &'a Splits) -> Result<Self> {
        let input = case.input(placement);
        if !case.known().node_size {
            Unmodelled::HardwareDetection.check(case.conf(), &[Prop::DetectHardware])?;
        }
        if case.reads(Prop::MaxMetainfoSize) {
            check_metadata(input, splits, case.cluster().holds_listed_blocks)?;
        }
        let planning = case
            .rules()
            .planning_time(&case.scan_of(placement.dataset), splits.all_chunks().len())?;
        check_clock(Instant::START + planning)?;
        Ok(if case.engine().plans_in_master() {
            Self {
                case,
                input,
                splits,
                job: case.job(splits, planning)?,
                planning: Span::ZERO,
            }
        } else {
            Self {
                case,
                input,
                splits,
                job: case.job(splits, Span::ZERO)?,
                planning,
            }
        })
    }

    pub fn run(&self, run: usize) -> Result<Run> {
        Ok(Run {
            splits: self.splits.len(),
            chunks: self.splits.all_chunks().len(),
            decoded: self.input.dataset.decoded(),
            planning: self.planning,
            reduces: self.job.reduces(),
            slots: self.job.slots(),
            is_uber: self.job.is_uber(),
            outcome: self.simulate(run, false)?,
        })
    }

    pub fn attempts(&self, run: usize) -> Result<Vec<AttemptRecord>> {
        Ok(self.simulate(run, true)?.attempts)
    }

    pub fn simulate(&self, run: usize, records_attempts: bool) -> Result<Outcome> {
        run_alone(
            &*self.job,
            self.case.cluster(),
            self.input,
            self.splits,
            self.case.seed_of_run(run),
            records_attempts,
        )
    }
}

fn check_metadata(input: Input, splits: &Splits, has_named_hosts: bool) -> Result<()> {
    match Metadata::of(input, splits, has_named_hosts)? {
        Some(Metadata { least, limit, .. }) if least > limit => Err(Error::refused(format!(
            "the ApplicationMaster would fail the job: {} splits need at least {} bytes of metadata, over the limit of {}",
            grouped(splits.len() as u64),
            grouped(least),
            grouped(limit)
        ))
        .remedy("make fewer splits, with `--format combine` or larger ones; or set mapreduce.job.split.metainfo.maxsize=-1")),
        _ => Ok(()),
    }
}
