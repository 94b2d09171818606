//! Splits and a cluster into one run's outcome.
//!
//! A scheduler for each engine decides when and where attempts start. [`work`] takes them through their steps, and
//! [`sharing`] says how fast their bytes flow.

mod agenda;
mod backlog;
mod limits;
mod mapreduce;
mod outcome;
mod sharing;
mod spark;
mod tasks;
mod tez;
mod work;
mod yarn;

pub(crate) use limits::check_clock;
use limits::{LongWait, endless_wait};
pub use outcome::Breakdown;
pub(crate) use outcome::{AttemptRecord, Outcome};
use sharing::{Fabric, Levels, Sharing};
use tasks::Tasks;
use work::Work;

use crate::Result;
use crate::cluster::{Cluster, Storage};
use crate::conf::{Conf, Engine};
use crate::job::Costs;
use crate::random::Seed;
use crate::split::{Input, Splits, longest_first};
use crate::units::Span;

/// Everything about a job that its runs share, read from its properties once.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Job {
    costs: Costs,
    engine: Settings,
    /// The most maps that can run at once.
    pub slots: u64,
    long_wait: Option<LongWait>,
}

#[derive(Clone, Debug, PartialEq)]
enum Settings {
    MapReduce(Box<mapreduce::Settings>),
    Tez(Box<tez::Settings>),
    Spark(spark::Settings),
}

/// One run: a job on a cluster, with one placement of its blocks.
struct Run<'a> {
    job: &'a Job,
    cluster: &'a Cluster,
    input: Input<'a>,
    tasks: Tasks<'a>,
    seed: Seed,
    records_attempts: bool,
    #[cfg(test)]
    block_by_block: bool,
}

impl Run<'_> {
    /// Whether each open and each block is a step of its own, which only the tests' slow model asks for.
    fn reads_block_by_block(&self) -> bool {
        std::cfg_select! {
            test => self.block_by_block,
            _ => false,
        }
    }
}

/// What a map does beyond reading and processing.
#[derive(Clone, Copy)]
struct MapOutput {
    /// Bytes that it writes to its own disk while it still reads.
    written_meanwhile: f64,
    /// Bytes that it writes and reads there afterwards.
    moved_afterwards: f64,
    commit: Span,
    /// The progress that it reports when it has read everything.
    read_ends_at: f32,
}

impl MapOutput {
    const NONE: Self = Self {
        written_meanwhile: 0.0,
        moved_afterwards: 0.0,
        commit: Span::ZERO,
        read_ends_at: 1.0,
    };
}

impl Job {
    /// Refuses a job that its engine would. Tez spends `planning` after submission.
    pub fn new(
        conf: &Conf,
        engine: Engine,
        costs: Costs,
        cluster: &Cluster,
        splits: &Splits,
        planning: Span,
    ) -> Result<Self> {
        let long_wait = LongWait::find(conf, engine);
        let engine = match engine {
            Engine::MapReduce => {
                Settings::MapReduce(mapreduce::Settings::new(conf, &costs, cluster, splits)?.into())
            }
            Engine::Tez => Settings::Tez(tez::Settings::new(conf, cluster, planning)?.into()),
            Engine::Spark => Settings::Spark(spark::Settings::new(conf, cluster)?),
        };
        let slots = match &engine {
            Settings::MapReduce(settings) => settings.slots(),
            Settings::Tez(settings) => settings.slots(),
            Settings::Spark(settings) => settings.slots(),
        };
        Ok(Self {
            costs,
            engine,
            slots,
            long_wait,
        })
    }

    pub fn reduces(&self) -> u32 {
        if let Settings::MapReduce(settings) = &self.engine {
            settings.reduces
        } else {
            0
        }
    }

    pub fn is_uber(&self) -> bool {
        matches!(&self.engine, Settings::MapReduce(settings) if settings.uber)
    }

    fn map_output(&self, uncompressed_input: f64) -> MapOutput {
        match &self.engine {
            Settings::MapReduce(settings) => {
                settings.map_output(uncompressed_input * self.costs.output)
            }
            _ => MapOutput::NONE,
        }
    }

    /// Simulates one run.
    pub fn run(
        &self,
        cluster: &Cluster,
        input: Input,
        splits: &Splits,
        seed: Seed,
        records_attempts: bool,
    ) -> Result<Outcome> {
        let sharing = Box::new(Levels::new(Fabric::new(cluster, self.costs.crowding)));
        self.run_on(
            sharing,
            &self.prepare(cluster, input, splits, seed, records_attempts),
        )
    }

    /// The same, block by block, and with every share solved exactly after every change.
    #[cfg(test)]
    pub fn run_exactly(
        &self,
        cluster: &Cluster,
        input: Input,
        splits: &Splits,
        seed: Seed,
    ) -> Result<Outcome> {
        let sharing = Box::new(sharing::exact::Exact::new(Fabric::new(
            cluster,
            self.costs.crowding,
        )));
        self.run_on(
            sharing,
            &Run {
                block_by_block: true,
                ..self.prepare(cluster, input, splits, seed, false)
            },
        )
    }

    fn prepare<'a>(
        &'a self,
        cluster: &'a Cluster,
        input: Input<'a>,
        splits: &'a Splits,
        seed: Seed,
        records_attempts: bool,
    ) -> Run<'a> {
        let (order, hosts_kept) = match &self.engine {
            Settings::MapReduce(settings) => (longest_first(splits), settings.hosts_kept),
            Settings::Tez(_) | Settings::Spark(_) => {
                ((0..splits.len() as u32).collect(), usize::MAX)
            }
        };
        let hosts_kept = if cluster.storage == Storage::Hdfs {
            hosts_kept
        } else {
            0
        };
        let tasks = Tasks {
            splits,
            topology: &cluster.topology,
            order,
            hosts_kept,
        };
        Run {
            job: self,
            cluster,
            input,
            tasks,
            seed,
            records_attempts,
            #[cfg(test)]
            block_by_block: false,
        }
    }

    fn run_on<'a>(&'a self, sharing: Box<dyn Sharing + 'a>, run: &'a Run<'a>) -> Result<Outcome> {
        let mut work = Work::new(run, sharing);
        let milestones = match &self.engine {
            Settings::MapReduce(settings) => mapreduce::run(settings, run, &mut work),
            Settings::Tez(settings) => tez::run(settings, run, &mut work),
            Settings::Spark(settings) => spark::run(settings, run, &mut work),
        };
        let milestones = milestones.map_err(|error| match &self.long_wait {
            Some(wait) => wait.blame(error),
            None => error,
        })?;
        check_clock(milestones.finish)?;
        Ok(work.outcome(milestones))
    }
}
