//! Splitting and simulation, on input that is already in memory.
#![allow(missing_docs, reason = "criterion's macros make undocumented items")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use splitsim::Scenario;

fn scenario(files: u64, size: &str, settings: &[(&str, &str)]) -> Scenario {
    let text = format!(
        "runs = 1\n[cluster]\nnodes = 200\ndisk = '200MB/s'\n[[files]]\ncount = {files}\nsize = {size}"
    );
    let base: Scenario = text.parse().expect("the scenario is valid");
    settings.iter().fold(base, |scenario, (key, value)| {
        scenario.with(key, value).expect("the key is valid")
    })
}

/// Placing the blocks is part of each figure.
fn splitting(criterion: &mut Criterion) {
    const FILES: u64 = 100_000;
    let mut group = criterion.benchmark_group("splits");
    group
        .throughput(Throughput::Elements(FILES))
        .sample_size(20);
    for format in ["text", "mapred-text", "combine", "hive", "tez", "spark"] {
        let settings = [("job.format", format), ("maxsize", "256MiB")];
        let scenario = scenario(
            FILES,
            "{ lognormal = { median = '1MiB', sigma = 1.5 } }",
            &settings,
        );
        group.bench_function(format, |bencher| {
            bencher.iter(|| splitsim::splits(&scenario).map(|made| made.splits.len()))
        });
    }
}

fn simulation(criterion: &mut Criterion) {
    const TASKS: u64 = 20_000;
    let cases: [(&str, &[(&str, &str)]); 7] = [
        ("capacity", &[]),
        ("capacity on heartbeats", &[("cluster.hadoop", "3.3")]),
        (
            "fair",
            &[("yarn.resourcemanager.scheduler.class", "FairScheduler")],
        ),
        (
            "remote reads",
            &[
                ("minsize", "512MiB"),
                ("dfs.blocksize", "32m"),
                ("cluster.uplink", "200MB/s"),
            ],
        ),
        (
            "reduces",
            &[("mapreduce.job.reduces", "2000"), ("job.output", "1")],
        ),
        ("tez", &[("job.format", "tez")]),
        ("spark", &[("job.format", "spark")]),
    ];
    let mut group = criterion.benchmark_group("simulate");
    group
        .throughput(Throughput::Elements(TASKS))
        .sample_size(20);
    for (name, settings) in cases {
        let scenario = scenario(TASKS, "'128MiB'", settings);
        group.bench_function(name, |bencher| {
            bencher.iter(|| splitsim::simulate(&scenario))
        });
    }
}

criterion_group!(benches, splitting, simulation);
criterion_main!(benches);
