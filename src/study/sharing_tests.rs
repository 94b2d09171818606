//! The fast model of sharing against the exact one, which reads block by block and solves every share at every change.

use rayon::prelude::*;

use super::run::Submitted;
use crate::Scenario;
use crate::sim::run_alone_exactly;

const BASE: &str = r#"
    [cluster]
    nodes = 12
    racks = 3
    disk = "1TB/s"
    nic = "1TB/s"
    uplink = "1TB/s"
    [[files]]
    count = 60
    size = "1GiB"
    [job]
    rate = "100MB/s"
    [conf]
    "mapreduce.map.speculative" = false
"#;

/// The fast model's mean job time over the exact one's.
fn ratio(settings: &[(&str, &str)]) -> f64 {
    const RUNS: usize = 16;
    let scenario = settings
        .iter()
        .fold(BASE.parse::<Scenario>().unwrap(), |base, (key, value)| {
            base.with(key, value).unwrap()
        });
    let times = (0..RUNS).into_par_iter().map(|run| {
        let case = &scenario.case;
        let placement = case.placement(case.dataset(), run);
        let splits = case.split(&placement).unwrap();
        let submitted = Submitted::new(case, &placement, &splits).unwrap();
        let input = case.input(&placement);
        let outcomes = [
            submitted.simulate(run, false),
            run_alone_exactly(
                &*submitted.job,
                case.cluster(),
                input,
                &splits,
                case.seed_of_run(run),
            ),
        ];
        outcomes.map(|outcome| outcome.unwrap().job.secs())
    });
    let times: Vec<_> = times.collect();
    times.iter().map(|pair| pair[0]).sum::<f64>() / times.iter().map(|pair| pair[1]).sum::<f64>()
}

#[test]
fn job_time_is_within_two_percent_of_the_exact_model() {
    let remote = ("minsize", "512MiB");
    let small = [
        ("files.count", "3000"),
        (
            "files.size",
            "{ uniform = { min = \"1MiB\", max = \"7MiB\" } }",
        ),
        ("job.format", "combine"),
        ("maxsize", "64MiB"),
    ];
    let cases: [(&str, &[(&str, &str)]); 14] = [
        ("disks", &[("cluster.disk", "100MB/s")]),
        (
            "disks, remote reads",
            &[("cluster.disk", "100MB/s"), remote],
        ),
        ("NICs", &[("cluster.nic", "30MB/s"), remote]),
        ("uplinks", &[("cluster.uplink", "20MB/s"), remote]),
        (
            "crowded uplinks",
            &[
                ("cluster.uplink", "50MB/s"),
                ("cluster.memory", "32GiB"),
                ("cluster.cores", "32"),
                ("dfs.replication", "1"),
                ("minsize", "256MiB"),
                ("files.count", "100"),
            ],
        ),
        (
            "all at once",
            &[
                ("cluster.disk", "150MB/s"),
                ("cluster.nic", "90MB/s"),
                ("cluster.uplink", "80MB/s"),
                ("cluster.cores", "2"),
                remote,
            ],
        ),
        (
            "an object store",
            &[
                ("cluster.storage", "object"),
                ("cluster.uplink", "300MB/s"),
                ("cluster.nic", "100MB/s"),
                remote,
            ],
        ),
        (
            "a shuffle",
            &[
                ("cluster.disk", "200MB/s"),
                ("cluster.uplink", "100MB/s"),
                ("mapreduce.job.reduces", "20"),
                ("job.output", "0.5"),
            ],
        ),
        (
            "small files on disks",
            &[
                small[0],
                small[1],
                small[2],
                small[3],
                ("cluster.disk", "50MB/s"),
            ],
        ),
        (
            "small files on cores",
            &[
                small[0],
                small[1],
                small[2],
                small[3],
                ("cluster.cores", "2"),
                ("job.open", "100ms"),
                ("job.rate", "20MB/s"),
            ],
        ),
        (
            "small remote files on disks",
            &[
                small[0],
                small[1],
                ("job.format", "spark"),
                ("cluster.disk", "60MB/s"),
            ],
        ),
        (
            "splits that span a rack",
            &[
                small[0],
                small[1],
                small[2],
                ("maxsize", "1GiB"),
                ("cluster.disk", "60MB/s"),
                ("cluster.uplink", "30MB/s"),
            ],
        ),
        (
            "one wave of remote files",
            &[
                small[0],
                small[1],
                ("job.format", "spark"),
                ("cluster.disk", "150MB/s"),
                ("cluster.nodes", "30"),
                ("spark.sql.files.maxPartitionBytes", "1g"),
            ],
        ),
        (
            "small remote files",
            &[
                small[0],
                small[1],
                ("job.format", "spark"),
                ("cluster.disk", "60MB/s"),
                ("cluster.uplink", "60MB/s"),
            ],
        ),
    ];
    let ratios = cases.map(|(name, settings)| (name, ratio(settings)));
    println!("{ratios:#.4?}");
    assert!(
        ratios.iter().all(|(_, ratio)| (ratio - 1.0).abs() < 0.02),
        "{ratios:#.4?}"
    );
}
