//! Seeded random jobs, and the nights that they run on.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use splitsim::Scenario;

const MIB: f64 = 1024.0 * 1024.0;
const FORMATS: [&str; 5] = ["text", "combine", "hive", "tez", "spark"];
const NIGHTS: u64 = 8;
/// `tune` sees a job's own seed. Its other days and nights have seeds from here on.
const FRESH_SEEDS: u64 = 1_000_000;

/// A job as it is set today.
pub struct Job {
    seed: u64,
    pub format: &'static str,
    pub today: Scenario,
    /// About how large its input is.
    pub bytes: f64,
    nodes: u32,
}

/// One occasion on which a job runs, which `tune` has not seen.
pub struct Night {
    seed: u64,
    growth: f64,
    nodes: u32,
    busy: f64,
}

impl Job {
    /// A job of any shape, whose split size may be the default, a good one or a poor one.
    pub fn random(seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(seed);
        let count = log_uniform(random, 5.0, 1500.0).round();
        let bytes = log_uniform(random, 2048.0, 65536.0) * MIB;
        let size = size_distribution(random, bytes / count);
        let is_gzip = random.random_bool(0.25);
        let suffix = if is_gzip { ".gz" } else { ".txt" };
        let files = format!("count = {count}, size = {size}, suffix = '{suffix}'");

        let mut job = Self::reading(&files, bytes, seed, random);
        if random.random_bool(0.6) {
            let size = [32, 64, 128, 256, 512, 1024].choose(random).unwrap();
            job.today = with(&job.today, "split_size", format!("{size}MiB"));
        }
        if matches!(job.format, "text" | "combine") && random.random_bool(0.25) {
            let reduces = random.random_range(2..=job.nodes);
            job.today = with(&job.today, "mapreduce.job.reduces", reduces);
            job.today = with(&job.today, "job.output", random.random_range(0.01..0.2));
        }
        job
    }

    /// A job that no setting can help: one large gzip file for an even seed, and one tiny file for an odd one.
    pub fn beyond_help(seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(seed);
        let (bytes, suffix) = if seed.is_multiple_of(2) {
            (log_uniform(random, 1024.0, 20480.0) * MIB, ".gz")
        } else {
            (log_uniform(random, 1.0, 8.0) * MIB, ".txt")
        };
        let files = format!("count = 1, size = {bytes:.0}, suffix = '{suffix}'");
        Self::reading(&files, bytes, seed, random)
    }

    /// A job on these `files`, with a random cluster and random costs. The formats take turns.
    fn reading(files: &str, bytes: f64, seed: u64, random: &mut Random) -> Self {
        let format = FORMATS[seed as usize % FORMATS.len()];
        let nodes = random.random_range(3..=24);
        let cores = *[4, 8].choose(random).unwrap();
        let (startup, executors) = if format == "spark" {
            let executors = "'spark.executor.cores' = 4, 'spark.executor.memory' = '2g', \
                             'spark.dynamicAllocation.enabled' = true";
            (log_uniform(random, 0.005, 0.05), executors)
        } else {
            (log_uniform(random, 1.0, 5.0), "")
        };
        let open = log_uniform(random, 0.005, 0.05);
        let rate = log_uniform(random, 5.0, 100.0);
        let noise = random.random_range(0.03..0.2);
        let text = format!(
            "seed = {seed}
             cluster = {{ nodes = {nodes}, cores = {cores}, memory = '{cores}GiB' }}
             files = [{{ {files} }}]
             traits = [{{ stored_as = 'text' }}]
             conf = {{ {executors} }}
             [job]
             format = '{format}'
             startup = '{startup:.3}s'
             open = '{open:.3}s'
             rate = '{rate:.0}MB/s'
             noise = {noise:.2}"
        );
        Self {
            seed,
            format,
            today: text.parse().expect("the scenario is valid"),
            bytes,
            nodes,
        }
    }

    /// A day like today, on a fresh seed.
    pub fn another_day(&self) -> Night {
        Night {
            seed: FRESH_SEEDS + self.seed * (NIGHTS + 1),
            growth: 1.0,
            nodes: self.nodes,
            busy: 0.0,
        }
    }

    /// Nights with a tenth less to a fifth more input. On every other one, about a twentieth of the cluster is away.
    pub fn nights(&self) -> Vec<Night> {
        let night = |index: u64| {
            let mut night = self.another_day();
            night.seed += index;
            night.growth = Random::seed_from_u64(night.seed).random_range(0.9..1.2);
            if index.is_multiple_of(2) {
                match self.nodes {
                    20.. => night.nodes -= 1,
                    _ => night.busy = 0.05,
                }
            }
            night
        };
        (1..=NIGHTS).map(night).collect()
    }
}

impl Night {
    /// `setting` on this night.
    pub fn of(&self, setting: &Scenario) -> Scenario {
        let setting = with(setting, "seed", self.seed);
        let setting = with(&setting, "input.growth", self.growth);
        let setting = with(&setting, "cluster.nodes", self.nodes);
        with(&setting, "cluster.busy", self.busy)
    }
}

pub fn with(scenario: &Scenario, key: &str, value: impl ToString) -> Scenario {
    scenario.with(key, value).expect("the value suits the key")
}

/// The TOML of a distribution whose mean is about `mean` bytes.
fn size_distribution(random: &mut Random, mean: f64) -> String {
    let [small, usual, large, largest] = [0.5, 1.0, 1.5, 20.0].map(|factor| (mean * factor) as u64);
    match random.random_range(0..4) {
        0 => usual.to_string(),
        1 => format!("{{ uniform = {{ min = {small}, max = {large} }} }}"),
        2 => format!("{{ lognormal = {{ median = {small}, sigma = 1.2, max = {largest} }} }}"),
        _ => format!("{{ pareto = {{ min = {small}, shape = 1.8, max = {largest} }} }}"),
    }
}

fn log_uniform(random: &mut Random, low: f64, high: f64) -> f64 {
    random.random_range(low.ln()..high.ln()).exp()
}
