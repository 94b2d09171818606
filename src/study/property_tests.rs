//! What must hold for any scenario.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::runs::{first_splits, prepare};
use crate::cluster::{Containers, Yarn};
use crate::conf::{Engine, Format};
use crate::history::{Ending, TaskKind};
use crate::sim::AttemptRecord;
use crate::split::Input;
use crate::{ErrorKind, Scenario};

type Settings = Vec<(&'static str, &'static str)>;

/// One of each key's values.
fn any_of(choices: &'static [(&'static str, &'static [&'static str])]) -> impl Strategy<Value = Settings> {
    choices.iter().map(|&(key, values)| select(values).prop_map(move |value| (key, value))).collect::<Vec<_>>()
}

const INPUTS: &[(&str, &[&str])] = &[
    ("job.format", &["text", "combine", "mapred-text", "hive", "tez", "spark"]),
    ("cluster.nodes", &["1", "2", "5", "12"]),
    ("cluster.racks", &["1", "2", "4"]),
    ("cluster.storage", &["hdfs", "hdfs", "hdfs", "object"]),
    ("files.count", &["1", "7", "40"]),
    (
        "files.size",
        &["{ uniform = { min = 0, max = 3 } }", "128MiB", r#"{ lognormal = { median = "30MiB", sigma = 1.5 } }"#],
    ),
    ("files.suffix", &["", "", ".gz"]),
    ("files.writer", &["outside", "one-node"]),
    ("dfs.replication", &["1", "3", "5"]),
    ("dfs.blocksize", &["128m", "50000000"]),
    ("split_size", &["20MB", "128MiB", "1GiB"]),
    ("minsize_per_node", &["0", "1"]),
];

const JOBS: &[(&str, &[&str])] = &[
    ("cluster.memory", &["4GiB", "7GiB", "16GiB"]),
    ("cluster.cores", &["2", "8"]),
    ("cluster.disk", &["30MB/s", "1GB/s"]),
    ("cluster.uplink", &["20MB/s", "5GB/s"]),
    ("cluster.busy", &["0", "0", "0.3"]),
    ("cluster.slow_nodes", &["0", "1"]),
    ("cluster.hadoop", &["2.7", "3.3", "3.5"]),
    ("job.noise", &["0", "0.6"]),
    ("job.failure_rate", &["0", "0", "0.3"]),
    ("job.output", &["0", "1"]),
    ("job.exit", &["0s", "700ms"]),
    ("job.crowding", &["0", "0.5"]),
    ("mapreduce.map.maxattempts", &["3", "30"]),
    ("mapreduce.map.memory.mb", &["1024", "1500"]),
    ("mapreduce.reduce.memory.mb", &["1024", "3000"]),
    ("mapreduce.job.reduces", &["0", "1", "25"]),
    ("mapreduce.job.running.map.limit", &["0", "0", "3"]),
    ("mapreduce.job.running.reduce.limit", &["0", "2"]),
    ("mapreduce.job.ubertask.enable", &["false", "true"]),
    ("yarn.resourcemanager.scheduler.class", &["CapacityScheduler", "CapacityScheduler", "FairScheduler"]),
    ("yarn.scheduler.capacity.resource-calculator", &["Default", "Dominant"]),
    ("yarn.scheduler.capacity.root.default.capacity", &["100", "100", "60"]),
    ("yarn.scheduler.fair.locality.threshold.node", &["-1", "0.5"]),
    ("yarn.scheduler.fair.locality.threshold.rack", &["1"]),
    ("yarn.scheduler.fair.continuous-scheduling-enabled", &["false", "true"]),
    ("spark.speculation", &["false", "true"]),
    ("spark.speculation.quantile", &["0.5"]),
];

fn scenario(seed: u32, settings: impl Iterator<Item = (&'static str, &'static str)>) -> Scenario {
    let base: Scenario = format!("seed = {seed}\n[[files]]\nsize = 1").parse().unwrap();
    settings.fold(base, |scenario, (key, value)| scenario.with(key, value).unwrap())
}

/// The most that `weight` adds up to at any moment, over attempts that run together.
fn peak<'a>(attempts: impl Iterator<Item = &'a AttemptRecord>, weight: impl Fn(TaskKind) -> u64) -> u64 {
    let edges = attempts
        .filter(|one| one.end > one.start)
        .flat_map(|one| [(one.start, weight(one.kind) as i64), (one.end, -(weight(one.kind) as i64))]);
    let mut edges: Vec<_> = edges.collect();
    edges.sort_unstable();
    edges.iter().fold((0, 0), |(held, most), (_, change)| (held + change, most.max(held + change))).1 as u64
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_byte_lies_in_exactly_one_split(seed: u32, input in any_of(INPUTS)) {
        let scenario = scenario(seed, input.into_iter());
        let mut chunks = first_splits(&scenario).unwrap().splits.all_chunks().to_vec();
        chunks.sort_by_key(|chunk| (chunk.file, chunk.offset, chunk.length));
        let mut covered = vec![0; scenario.dataset.len()];
        for chunk in chunks {
            prop_assert_eq!(chunk.offset, covered[chunk.file.0 as usize]);
            covered[chunk.file.0 as usize] += chunk.length;
        }
        prop_assert_eq!(covered, scenario.dataset.files().map(|file| scenario.dataset.size(file)).collect::<Vec<_>>());
    }

    #[test]
    fn a_run_ends_within_its_resources_with_each_task_done_once(seed: u32, input in any_of(INPUTS), job in any_of(JOBS)) {
        let scenario = scenario(seed, input.into_iter().chain(job));
        let (first, cluster) = (first_splits(&scenario).unwrap(), &scenario.cluster);
        let job = match prepare(&scenario, &first.placement, &first.splits) {
            Ok((job, _)) => job,
            Err(error) => {
                prop_assert_eq!(error.kind(), ErrorKind::Refused);
                return Ok(());
            }
        };
        let outcome = job.run(cluster, Input::of(&first.placement), &first.splits, scenario.seed_of_run(0), true);
 prop_assert!(outcome.is_ok(), "{outcome:?}");
 let outcome = outcome.unwrap();

        let engine = scenario.format().engine();
        let (yarn, asked) = (Yarn::new(scenario.conf()).unwrap(), Containers::new(scenario.conf(), engine).unwrap());
        let size = |kind| yarn.rounded(if kind == TaskKind::Map { asked.map } else { asked.reduce });
        for (node, machine) in cluster.topology.nodes().zip(&cluster.nodes).filter(|_| !job.is_uber()) {
            let there = || outcome.attempts.iter().filter(move |attempt| attempt.node == node);
            if engine == Engine::Spark {
                prop_assert!(peak(there(), |_| 1) <= machine.size.cores);
            } else {
                prop_assert!(peak(there(), |kind| size(kind).memory) <= machine.size.memory);
                prop_assert!(peak(there(), |kind| size(kind).cores) <= machine.size.cores);
            }
        }
        prop_assert!(peak(outcome.attempts.iter(), |kind| u64::from(kind == TaskKind::Map)) <= job.slots);
        if outcome.failed {
            return Ok(());
        }
        let succeeded = outcome.attempts.iter().filter(|attempt| attempt.ending == Ending::Succeeded);
        let mut succeeded: Vec<_> = succeeded.map(|attempt| (attempt.kind as u8, attempt.task)).collect();
        succeeded.sort_unstable();
        let tasks = (0..first.splits.len() as u32).map(|task| (0, task)).chain((0..job.reduces()).map(|task| (1, task)));
        prop_assert_eq!(succeeded, tasks.collect::<Vec<_>>());
        prop_assert!(outcome.maps_done.secs() + 1e-3 >= outcome.lower_bound.secs());
        let parts: f64 = outcome.breakdown.parts().iter().map(|(_, seconds)| seconds).sum();
        prop_assert!((parts - outcome.job.secs()).abs() <= 0.02 * parts + 1e-3, "{:?} for {}", outcome.breakdown, outcome.job);
        prop_assert!(scenario.format() == Format::Spark || outcome.container_seconds + 1e-3 >= outcome.map_seconds);
    }
}
