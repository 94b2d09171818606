//! Jobs small enough to work out by hand.

mod common;

use common::assert_near;
use splitsim::{ErrorKind, Estimate, Scenario};

/// With no noise and no limits. The first maps launch at 2 s, two heartbeats after the master's start.
const BARE: &str = r#"
    runs = 3
    [cluster]
    nodes = 1
    memory = "10GiB"
    cores = 8
    disk = "1PB/s"
    nic = "1PB/s"
    uplink = "1PB/s"
    [[files]]
    count = 8
    size = "100MB"
    [job]
    am_startup = "0s"
    startup = "1s"
    open = "0s"
    rate = "10MB/s"
    noise = 0.0
    [conf]
    "mapreduce.map.speculative" = false
"#;

fn scenario(settings: &[(&str, &str)]) -> Scenario {
    settings
        .iter()
        .fold(BARE.parse().unwrap(), |base: Scenario, (key, value)| {
            base.with(key, value).unwrap()
        })
}

fn simulate(settings: &[(&str, &str)]) -> Estimate {
    splitsim::simulate(&scenario(settings)).unwrap()
}

#[track_caller]
fn assert_takes(settings: &[(&str, &str)], seconds: f64) {
    assert_near(simulate(settings).job.mean, seconds, 0.002);
}

/// Eight files whose only replica is on a node that runs nothing, in the worker's rack or in another.
fn remote(rack: &str, settings: &[(&str, &str)]) -> Estimate {
    let directory = tempfile::tempdir().unwrap();
    let files: String = (0..8)
        .map(|file| format!("/in/{file},100000000,134217728,{rack}/store\n"))
        .collect();
    std::fs::write(
        directory.path().join("files.csv"),
        format!("path,size,block_size,locations\n{files}"),
    )
    .unwrap();
    std::fs::write(directory.path().join("hosts.txt"), "worker /near\n").unwrap();
    std::fs::write(directory.path().join("job.toml"), BARE).unwrap();
    let request = splitsim::Request {
        scenario: Some(directory.path().join("job.toml")),
        files: Some(directory.path().join("files.csv")),
        cluster: vec![directory.path().join("hosts.txt")],
        set: settings
            .iter()
            .map(|&(key, value)| (key.into(), value.into()))
            .collect(),
        ..Default::default()
    };
    splitsim::simulate(&request.load().unwrap()).unwrap()
}

#[test]
fn a_job_that_nothing_holds_back_takes_its_own_time() {
    assert_takes(&[], 2.0 + 1.0 + 10.0);
    assert_takes(
        &[("job.open", "500ms"), ("files.compression", "3")],
        2.0 + 1.0 + 0.5 + 30.0,
    );
}

#[test]
fn a_disk_is_shared_by_all_that_read_it() {
    let estimate = simulate(&[("cluster.disk", "20MB/s")]);
    assert_near(estimate.job.mean, 3.0 + 800.0 / 20.0, 0.002);
    assert_near(estimate.breakdown.disks, 30.0, 0.002);
}

#[test]
fn cores_are_shared_evenly() {
    let estimate = simulate(&[("cluster.cores", "2")]);
    assert_near(estimate.job.mean, 3.0 + 10.0 * 8.0 / 2.0, 0.002);
    assert_near(estimate.breakdown.sharing_cores, 30.0, 0.002);
}

#[test]
fn a_read_from_another_node_crosses_nics_but_no_uplink() {
    let estimate = remote(
        "/near",
        &[("cluster.nic", "16MB/s"), ("cluster.uplink", "1MB/s")],
    );
    assert_near(estimate.job.mean, 3.0 + 800.0 / 16.0, 0.002);
    assert_eq!(
        (estimate.locality, estimate.local_bytes),
        ([0.0, 1.0, 0.0], 0.0)
    );
}

#[test]
fn a_read_from_another_rack_crosses_uplinks() {
    let estimate = remote(
        "/far",
        &[("cluster.nic", "16MB/s"), ("cluster.uplink", "10MB/s")],
    );
    assert_near(estimate.job.mean, 3.0 + 800.0 / 10.0, 0.002);
    assert_near(estimate.breakdown.network, 70.0, 0.002);
}

#[test]
fn an_object_store_has_a_latency_and_a_speed_for_each_stream() {
    let store = [
        ("cluster.storage", "object"),
        ("cluster.latency", "1s"),
        ("cluster.stream", "5MB/s"),
        ("fs.s3a.block.size", "128m"),
    ];
    // The job's commit is four more requests.
    assert_takes(&store, 3.0 + 1.0 + 20.0 + 4.0);
}

#[test]
fn a_second_wave_waits_for_a_heartbeat() {
    let longer = ("job.startup", "1.5s");
    for halved in [
        ("cluster.busy", "0.4"),
        ("yarn.scheduler.capacity.root.default.capacity", "60"),
        ("mapreduce.map.memory.mb", "1500"),
    ] {
        assert_takes(&[longer, halved], 2.0 + 12.0 + 11.5);
    }
    // Under a running limit one heartbeat hears of the finish, the next asks, and the third collects.
    assert_takes(
        &[longer, ("mapreduce.job.running.map.limit", "4")],
        2.0 + 14.0 + 11.5,
    );
}

#[test]
fn an_uber_job_runs_its_tasks_in_turn_with_no_start_up() {
    let uber = [
        ("files.size", "10MB"),
        ("mapreduce.job.ubertask.enable", "true"),
    ];
    assert_takes(&uber, 8.0);
    assert_takes(
        &[uber[0], uber[1], ("mapreduce.job.ubertask.maxmaps", "7")],
        2.0 + 1.0 + 1.0,
    );
}

#[test]
fn output_is_spilled_merged_fetched_and_reduced() {
    let one = [
        ("files.count", "1"),
        ("cluster.disk", "100MB/s"),
        ("job.output", "1"),
        ("job.reduce_rate", "20MB/s"),
        ("mapreduce.job.reduces", "1"),
    ];
    // Two spills: the second, of 27.7 MB, and the merge's 200 MB follow the map function.
    let estimate = simulate(&one);
    assert_near(estimate.maps_done, 13.0 + 0.277 + 2.0, 0.002);
    // The reduce is planned at 16 s, asked for at 17 s and launched at 18 s. It reads and writes 100 MB, and then reduces them.
    assert_near(estimate.job.mean, 18.0 + 1.0 + 2.0 + 5.0, 0.002);
}

#[test]
fn the_first_committer_renames_every_task_s_output_at_the_end() {
    let writing = [("job.output", "0.001"), ("cluster.latency", "100ms")];
    assert_takes(&writing, 13.0 + 0.6 + 0.4);
    assert_takes(
        &[
            writing[0],
            writing[1],
            ("mapreduce.fileoutputcommitter.algorithm.version", "1"),
        ],
        13.0 + 0.4 + 0.5 + 8.0 * 0.4,
    );
}

#[test]
fn tez_starts_a_jvm_once_for_each_container() {
    let tez = [
        ("job.format", "tez"),
        ("files.count", "32"),
        ("job.startup", "20s"),
        ("tez.grouping.split-count", "32"),
    ];
    let seconds = simulate(&tez).job.mean;
    assert!((61.0..63.0).contains(&seconds), "{seconds}");
    assert!(
        simulate(&[
            tez[0],
            tez[1],
            tez[2],
            tez[3],
            ("tez.am.container.reuse.enabled", "false")
        ])
        .job
        .mean
            > 120.0
    );
}

#[test]
fn spark_launches_at_once_on_the_executors_that_it_is_given() {
    let spark = [
        ("job.format", "spark"),
        ("spark.sql.files.minPartitionNum", "8"),
    ];
    assert_takes(&spark, 11.0);
    assert_takes(
        &[
            spark[0],
            spark[1],
            ("spark.master", "local[2]"),
            ("job.warmup", "3s"),
        ],
        3.0 + 4.0 * 11.0,
    );
    assert_takes(
        &[
            spark[0],
            spark[1],
            ("spark.executor.instances", "2"),
            ("spark.executor.cores", "2"),
        ],
        2.0 * 11.0,
    );
}

#[test]
fn spark_waits_for_a_busy_node_before_it_settles_for_the_rack() {
    let skewed = [
        ("job.format", "spark"),
        ("cluster.nodes", "2"),
        ("cluster.cores", "4"),
        ("files.writer", "one-node"),
        ("dfs.replication", "1"),
    ];
    assert_takes(&skewed, 3.0 + 11.0);
    assert_takes(
        &[
            skewed[0],
            skewed[1],
            skewed[2],
            skewed[3],
            skewed[4],
            ("spark.locality.wait", "0s"),
        ],
        11.0,
    );
}

#[test]
fn failed_runs_are_counted_and_left_out_of_the_mean() {
    let estimate = simulate(&[
        ("runs", "200"),
        ("job.failure_rate", "0.1"),
        ("mapreduce.map.maxattempts", "1"),
    ]);
    assert_near(
        estimate.failed_runs as f64,
        200.0 * (1.0 - 0.9f64.powi(8)),
        0.15,
    );
    assert_near(estimate.job.mean, 13.0, 0.002);
}

#[test]
fn a_job_that_hadoop_would_stop_is_refused_with_the_reason() {
    for (setting, reason) in [
        (("mapreduce.job.max.map", "7"), "client refuse"),
        (("mapreduce.job.split.metainfo.maxsize", "100"), "metadata"),
        (("mapreduce.map.memory.mb", "9000"), "maximum allocation"),
        (("mapreduce.map.cpu.vcores", "5"), "maximum allocation"),
        (("cluster.memory", "2GiB"), "wait for ever"),
        (("cluster.busy", "1"), "wait for ever"),
        (("job.failure_rate", "1"), "failed in all"),
    ] {
        let error = splitsim::simulate(&scenario(&[setting])).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Refused && error.message().contains(reason),
            "{error}"
        );
    }
}
