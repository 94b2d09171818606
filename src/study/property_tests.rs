//! What must hold for any scenario.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::diagnose::diagnose;
use super::run::Submitted;
use super::splitting::Splitting;
use crate::attempt::{Ending, TaskKind};
use crate::cluster::Yarn;
use crate::conf::{Prop, Value};
use crate::sim::{AttemptRecord, Outcome};
use crate::{Engine, Format};
use crate::{ErrorKind, Result, Scenario};

type Settings = Vec<(&'static str, &'static str)>;

/// One of each key's values.
fn any_of(
    choices: &'static [(&'static str, &'static [&'static str])],
) -> impl Strategy<Value = Settings> {
    choices
        .iter()
        .map(|&(key, values)| select(values).prop_map(move |value| (key, value)))
        .collect::<Vec<_>>()
}

const INPUTS: &[(&str, &[&str])] = &[
    (
        "job.format",
        &["text", "combine", "mapred-text", "hive", "tez", "spark"],
    ),
    ("cluster.nodes", &["1", "2", "5", "12"]),
    ("cluster.racks", &["1", "2", "4"]),
    ("cluster.storage", &["hdfs", "hdfs", "hdfs", "object"]),
    ("files.count", &["1", "7", "40"]),
    (
        "files.size",
        &[
            "{ uniform = { min = 0, max = 3 } }",
            "128MiB",
            r#"{ lognormal = { median = "30MiB", sigma = 1.5 } }"#,
        ],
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
    (
        "yarn.resourcemanager.scheduler.class",
        &["CapacityScheduler", "CapacityScheduler", "FairScheduler"],
    ),
    (
        "yarn.scheduler.capacity.resource-calculator",
        &["Default", "Dominant"],
    ),
    (
        "yarn.scheduler.capacity.root.default.capacity",
        &["100", "100", "60"],
    ),
    (
        "yarn.scheduler.fair.locality.threshold.node",
        &["-1", "0.5"],
    ),
    ("yarn.scheduler.fair.locality.threshold.rack", &["1"]),
    (
        "yarn.scheduler.fair.continuous-scheduling-enabled",
        &["false", "true"],
    ),
    ("spark.speculation", &["false", "true"]),
    ("spark.speculation.quantile", &["0.5"]),
];

/// Clusters on which a job may not fit at all. Most of each key's values leave room, so that most jobs still run.
const TIGHT: &[(&str, &[&str])] = &[
    (
        "yarn.scheduler.minimum-allocation-mb",
        &["1024", "1024", "1024", "1", "512", "2048", "5000"],
    ),
    (
        "yarn.scheduler.maximum-allocation-mb",
        &["8192", "8192", "8192", "65536", "65536", "4096", "2048"],
    ),
    (
        "yarn.scheduler.minimum-allocation-vcores",
        &["1", "1", "1", "1", "1", "3"],
    ),
    (
        "yarn.scheduler.increment-allocation-mb",
        &["1024", "1", "3000"],
    ),
    (
        "yarn.scheduler.capacity.root.default.maximum-capacity",
        &["100", "100", "100", "100", "100", "100", "50", "0"],
    ),
    ("spark.executor.cores", &["1", "2"]),
    (
        "cluster.kinds",
        &[
            "[]",
            "[]",
            r#"[{ count = 1, memory = "512MiB" }]"#,
            r#"[{ count = 1, memory = "32GiB", cores = 1 }, { count = 1, memory = "2GiB", cores = 16 }]"#,
            r#"[{ count = 1, memory = "3GiB" }, { count = 2, memory = "9GiB", slowdown = 20 }]"#,
        ],
    ),
];

const MAX_INT: &str = "2147483647";
const MAX_LONG: &str = "9223372036854775807";
const A_MONTH_IN_MILLIS: &str = "2592000000";

/// Values at the ends of what can be typed. A case takes a few of them.
const EXTREMES: &[(&str, &[&str])] = &[
    ("files.size", &["0", "1"]),
    ("files.block_size", &["8000PiB"]),
    ("dfs.blocksize", &["2e", MAX_LONG]),
    ("traits.row_group", &["0B", "1B", "8000PiB"]),
    ("traits.compression", &["10000"]),
    (
        "mapreduce.input.fileinputformat.split.maxsize",
        &[MAX_LONG, "4611686018427387905"],
    ),
    ("mapreduce.input.fileinputformat.split.minsize", &[MAX_LONG]),
    ("cluster.memory", &["1MiB", "16TiB"]),
    ("cluster.cores", &["1", "65536"]),
    ("cluster.busy", &["1"]),
    ("job.rate", &["10kB/s", "1000PB/s"]),
    ("job.startup", &["0s", "1d"]),
    ("job.noise", &["3"]),
    ("mapreduce.map.sort.spill.percent", &["0", "1e308"]),
    ("mapreduce.job.reducer.preempt.delay.sec", &[MAX_INT]),
    (
        "mapreduce.job.reducer.unconditional-preempt.delay.sec",
        &[MAX_INT],
    ),
    (
        "mapreduce.job.speculative.retry-after-no-speculate",
        &["1", MAX_LONG],
    ),
    (
        "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms",
        &["1", MAX_INT],
    ),
    (
        "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms",
        &["1", A_MONTH_IN_MILLIS, MAX_LONG],
    ),
    (
        "yarn.scheduler.capacity.schedule-asynchronously.scheduling-interval-ms",
        &["0", MAX_LONG],
    ),
    ("yarn.scheduler.capacity.node-locality-delay", &[MAX_INT]),
    (
        "yarn.scheduler.capacity.rack-locality-additional-delay",
        &[MAX_INT],
    ),
    (
        "yarn.scheduler.capacity.root.default.user-limit-factor",
        &["0", "1e308"],
    ),
    (
        "yarn.scheduler.fair.continuous-scheduling-sleep-ms",
        &["0", MAX_INT],
    ),
    ("tez.grouping.split-waves", &["0", "1e30"]),
    ("tez.am.am-rm.heartbeat.interval-ms.max", &["1"]),
    (
        "tez.am.container.reuse.locality.delay-allocation-millis",
        &[MAX_LONG],
    ),
    ("spark.sql.files.openCostInBytes", &["0", MAX_LONG]),
    ("spark.executor.memoryOverhead", &[MAX_LONG]),
    ("spark.scheduler.revive.interval", &["1ms", "30d"]),
];

const LONG_WAITS: &[(&str, &[&str])] = &[
    (
        "yarn.scheduler.fair.locality-delay-node-ms",
        &["0", A_MONTH_IN_MILLIS, MAX_LONG],
    ),
    (
        "yarn.scheduler.fair.locality-delay-rack-ms",
        &["-1", "3000", A_MONTH_IN_MILLIS],
    ),
    ("spark.locality.wait", &["0", "30d"]),
];

fn a_few_extremes() -> impl Strategy<Value = Settings> {
    let one = select(EXTREMES)
        .prop_flat_map(|(key, values)| select(values).prop_map(move |value| (key, value)));
    proptest::collection::vec(one, 1..5)
}

/// `None` if a setting is refused as it is made.
fn scenario(seed: u32, settings: &[Settings]) -> Option<Scenario> {
    let mut scenario: Scenario = format!("seed = {seed}\nruns = 1\n[[files]]\nsize = 1")
        .parse()
        .unwrap();
    for (key, value) in settings.iter().flatten() {
        scenario = unless_refused(scenario.with(key, value))?;
    }
    Some(scenario)
}

/// A refusal with a remedy is an answer. Any other error fails the test.
fn unless_refused<T>(result: Result<T>) -> Option<T> {
    result
        .inspect_err(|error| {
            assert!(
                error.kind() == ErrorKind::Refused && error.help().is_some(),
                "{error}"
            )
        })
        .ok()
}

/// Runs `check` on seeded random cases. It gives `None` for a case that is refused, which proves little, so at least
/// `least_answered` of the cases must not be.
fn for_all<S: Strategy>(
    cases: u32,
    least_answered: f64,
    strategy: S,
    check: impl Fn(S::Value) -> Option<()>,
) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let answered = Cell::new(0);
    let outcome = TestRunner::new(config).run(&strategy, |case| {
        answered.set(answered.get() + u32::from(check(case).is_some()));
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
    let answered = answered.get();
    assert!(
        f64::from(answered) >= least_answered * f64::from(cases),
        "only {answered} of {cases} were answered"
    );
}

/// The most that `weight` adds up to at any moment, over attempts that run together.
fn peak<'a>(
    attempts: impl Iterator<Item = &'a AttemptRecord>,
    weight: impl Fn(TaskKind) -> u64,
) -> u64 {
    let edges = attempts.filter(|one| one.end > one.start).flat_map(|one| {
        [
            (one.start, weight(one.kind) as i64),
            (one.end, -(weight(one.kind) as i64)),
        ]
    });
    let mut edges: Vec<_> = edges.collect();
    edges.sort_unstable();
    edges
        .iter()
        .fold((0, 0), |(held, most), (_, change)| {
            (held + change, most.max(held + change))
        })
        .1 as u64
}

#[test]
fn every_byte_lies_in_exactly_one_split() {
    for_all(
        1500,
        1.0,
        (any::<u32>(), any_of(INPUTS)),
        |(seed, input)| check_splits(&scenario(seed, &[input])?),
    );
}

#[test]
fn a_run_ends_within_its_resources_with_each_task_done_once() {
    let cases = (any::<u32>(), any_of(INPUTS), any_of(JOBS));
    for_all(1500, 0.8, cases, |(seed, input, job)| {
        let scenario = scenario(seed, &[input, job])?;
        let first = Splitting::of_first_run(&scenario.case).unwrap();
        unless_refused(Submitted::new(
            &scenario.case,
            &first.placement,
            &first.splits,
        ))?;
        assert!(
            check_run(&scenario).is_some(),
            "a job that was accepted did not end"
        );
        Some(())
    });
}

#[test]
fn a_job_on_a_tight_cluster_runs_or_is_refused() {
    let cases = (any::<u32>(), any_of(INPUTS), any_of(JOBS), any_of(TIGHT));
    for_all(1000, 0.5, cases, |(seed, input, job, tight)| {
        check_run(&scenario(seed, &[input, job, tight])?)
    });
}

#[test]
fn extreme_values_are_split_diagnosed_and_run_or_refused() {
    let cases = (
        any::<u32>(),
        any_of(INPUTS),
        any_of(JOBS),
        any_of(LONG_WAITS),
        a_few_extremes(),
    );
    for_all(
        1000,
        0.6,
        cases,
        |(seed, mut input, job, waits, extremes)| {
            // Several diagnoses speak only where no split size is set.
            input.retain(|&(key, _)| key != "split_size" || seed % 2 == 0);
            let scenario = scenario(seed, &[input, job, waits, extremes])?;
            check_diagnoses(&scenario);
            check_splits(&scenario)?;
            check_run(&scenario)
        },
    );
}

#[test]
fn data_on_nodes_that_run_nothing_is_read_whatever_the_waits() {
    let directory = tempfile::tempdir().unwrap();
    let files: String = (0..12)
        .map(|file| {
            let holder = ["/near/store1", "/far/store2", "/near/worker1"][file % 3];
            format!(
                "/in/{file},{},134217728,{holder}\n",
                10_000_000 * (file + 1)
            )
        })
        .collect();
    let listing = directory.path().join("files.csv");
    let hosts = directory.path().join("hosts.txt");
    std::fs::write(&listing, format!("path,size,block_size,locations\n{files}")).unwrap();
    std::fs::write(&hosts, "worker1 /near\nworker2 /near\nworker3 /other\n").unwrap();
    let base: Scenario = format!("[input]\nlisting = {listing:?}\ntopology = {hosts:?}")
        .parse()
        .unwrap();
    assert_eq!(
        base.case.cluster().nodes.len() - base.case.cluster().workers(),
        2
    );

    let cases = (any_of(&INPUTS[..1]), any_of(JOBS), any_of(LONG_WAITS));
    for_all(400, 0.8, cases, |(format, job, waits)| {
        let settings = format.iter().chain(&job).chain(&waits);
        check_run(&settings.fold(base.clone(), |scenario, (key, value)| {
            scenario.with(key, value).unwrap()
        }))
    });
}

fn check_splits(scenario: &Scenario) -> Option<()> {
    let mut chunks = unless_refused(Splitting::of_first_run(&scenario.case))?
        .splits
        .all_chunks()
        .to_vec();
    chunks.sort_by_key(|chunk| (chunk.file, chunk.offset, chunk.length));
    let mut covered = vec![0; scenario.case.dataset().len()];
    for chunk in chunks {
        assert_eq!(chunk.offset, covered[chunk.file.0 as usize]);
        covered[chunk.file.0 as usize] += chunk.length;
    }
    assert_eq!(
        covered,
        scenario
            .case
            .dataset()
            .files()
            .map(|file| scenario.case.dataset().size(file))
            .collect::<Vec<_>>()
    );
    Some(())
}

/// Every size that a diagnosis advises is one that a property can hold.
fn check_diagnoses(scenario: &Scenario) {
    for finding in diagnose(&scenario.case, None, None) {
        assert!(!finding.message.contains("NaN"), "{}", finding.message);
        for (name, value) in finding
            .fix
            .iter()
            .flat_map(|fix| &fix.properties)
            .filter(|(name, _)| name.ends_with("size"))
        {
            assert!(
                matches!(value, Value::Whole(size) if (1..=i64::MAX as u64).contains(size)),
                "{name}={value}: {}",
                finding.message
            );
        }
    }
}

fn check_run(scenario: &Scenario) -> Option<()> {
    let first = unless_refused(Splitting::of_first_run(&scenario.case))?;
    let submitted = unless_refused(Submitted::new(
        &scenario.case,
        &first.placement,
        &first.splits,
    ))?;
    let job = &submitted.job;
    let outcome = unless_refused(submitted.simulate(0, true))?;
    if !job.is_uber() {
        check_room_on_nodes(scenario, &outcome);
    }
    assert!(
        peak(outcome.attempts.iter(), |kind| u64::from(
            kind == TaskKind::Map
        )) <= job.slots()
    );
    if outcome.failed {
        return Some(());
    }
    let succeeded = outcome
        .attempts
        .iter()
        .filter(|attempt| attempt.ending == Ending::Succeeded);
    let mut succeeded: Vec<_> = succeeded
        .map(|attempt| (attempt.kind as u8, attempt.task))
        .collect();
    succeeded.sort_unstable();
    let tasks = (0..first.splits.len() as u32)
        .map(|task| (0, task))
        .chain((0..job.reduces()).map(|task| (1, task)));
    assert_eq!(succeeded, tasks.collect::<Vec<_>>());
    assert!(outcome.maps_done.secs() + 1e-3 >= outcome.lower_bound.secs());
    let parts: f64 = outcome
        .breakdown
        .parts()
        .iter()
        .map(|(_, seconds)| seconds)
        .sum();
    assert!(
        (parts - outcome.job.secs()).abs() <= 0.02 * parts + 1e-3,
        "{:?} for {}",
        outcome.breakdown,
        outcome.job
    );
    assert!(
        scenario.format() == Format::Spark
            || outcome.container_seconds + 1e-3 >= outcome.map_seconds
    );
    Some(())
}

fn check_room_on_nodes(scenario: &Scenario, outcome: &Outcome) {
    let engine = scenario.format().engine();
    let yarn = Yarn::new(scenario.case.conf()).unwrap();
    let asked = (if engine == Engine::Tez {
        crate::sim::tez::containers
    } else {
        crate::sim::mapreduce::containers
    })(scenario.case.conf())
    .unwrap();
    let cluster = scenario.case.cluster();
    // YARN caps a rounded container at the largest node.
    let largest = cluster
        .nodes
        .iter()
        .map(|node| node.size.memory)
        .max()
        .unwrap();
    let size = |kind| {
        yarn.rounded(if kind == TaskKind::Map {
            asked.map
        } else {
            asked.reduce
        })
    };
    for (node, machine) in cluster.topology.nodes().zip(&cluster.nodes) {
        let there = || {
            outcome
                .attempts
                .iter()
                .filter(move |attempt| attempt.node == node)
        };
        assert!(machine.size.holds(yarn.smallest_container()) || there().next().is_none());
        if engine != Engine::Spark {
            assert!(peak(there(), |kind| size(kind).memory.min(largest)) <= machine.size.memory);
            assert!(peak(there(), |kind| size(kind).cores) <= machine.size.cores);
        } else if yarn.counts_cores
            || scenario
                .case
                .conf()
                .setting(Prop::SparkExecutorCores)
                .is_none()
        {
            assert!(peak(there(), |_| 1) <= machine.size.cores);
        }
    }
}
