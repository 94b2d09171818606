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

const DOMINANT: (&str, &str) = (
    "yarn.scheduler.capacity.resource-calculator",
    "DominantResourceCalculator",
);
const TEZ: (&str, &str) = ("job.format", "tez");
const SPARK: (&str, &str) = ("job.format", "spark");

fn slots(settings: &[(&str, &str)]) -> u64 {
    simulate(settings).slots
}

/// Checks that the job is stopped with an error of `kind`, whose message has `reason`.
#[track_caller]
fn assert_stops(settings: &[(&str, &str)], kind: ErrorKind, reason: &str) -> splitsim::Error {
    let error = splitsim::simulate(&scenario(settings)).unwrap_err();
    assert!(
        error.kind() == kind && error.message().contains(reason),
        "{error}"
    );
    error
}

#[test]
fn a_resource_s_vcores_beat_the_older_properties() {
    let older = ("mapreduce.map.cpu.vcores", "2");
    assert_eq!(slots(&[DOMINANT, older]), 3);
    assert_eq!(
        slots(&[DOMINANT, older, ("mapreduce.map.resource.vcores", "3")]),
        2
    );
    assert_eq!(
        slots(&[DOMINANT, ("yarn.app.mapreduce.am.resource.vcores", "3")]),
        5
    );
    let reduces = [
        ("mapreduce.job.reduces", "1"),
        ("mapreduce.reduce.resource.vcores", "5"),
    ];
    assert_stops(&reduces, ErrorKind::Refused, "each reduce");
}

#[test]
fn tez_s_master_has_its_own_vcores_or_else_mapreduce_s() {
    let inherited = ("yarn.app.mapreduce.am.resource.cpu-vcores", "2");
    assert_eq!(slots(&[TEZ, DOMINANT, inherited]), 6);
    assert_eq!(
        slots(&[
            TEZ,
            DOMINANT,
            inherited,
            ("tez.am.resource.cpu.vcores", "4")
        ]),
        4
    );
}

#[test]
fn tez_runs_no_more_tasks_at_once_than_its_limit() {
    for reuse in ["true", "false"] {
        let estimate = simulate(&[
            TEZ,
            ("tez.grouping.split-count", "8"),
            ("tez.am.vertex.max-task-concurrency", "2"),
            ("tez.am.container.reuse.enabled", reuse),
        ]);
        assert_eq!(estimate.slots, 2);
        // Four waves of 10 s, with up to 4 s before each for a container and its JVM.
        assert!(
            (40.0..56.0).contains(&estimate.job.mean),
            "{}",
            estimate.job.mean
        );
    }
}

#[test]
fn an_executor_s_container_holds_all_its_kinds_of_memory() {
    let with =
        |more: &[(&str, &str)]| slots(&[&[SPARK, ("spark.executor.memory", "1g")], more].concat());
    let off_heap = ("spark.memory.offHeap.size", "3g");
    let factor = ("spark.executor.memoryOverheadFactor", "1.5");
    assert_eq!(with(&[]), 5);
    assert_eq!(with(&[factor]), 3);
    assert_eq!(with(&[factor, ("spark.executor.memoryOverhead", "1g")]), 5);
    assert_eq!(with(&[("spark.executor.minMemoryOverhead", "3g")]), 2);
    assert_eq!(with(&[("spark.executor.pyspark.memory", "1g")]), 3);
    assert_eq!(with(&[off_heap]), 5);
    assert_eq!(
        with(&[off_heap, ("spark.memory.offHeap.enabled", "true")]),
        2
    );
}

#[test]
fn hadoop_2_7_allows_32_vcores() {
    let large = ("mapreduce.map.cpu.vcores", "8");
    assert_eq!(slots(&[large, ("cluster.hadoop", "2.7")]), 8);
    assert_stops(
        &[large, ("cluster.hadoop", "2.8")],
        ErrorKind::Refused,
        "maximum allocation",
    );
}

#[test]
fn hadoop_2_s_reduces_merge_within_a_heap_of_200_mb() {
    let with = |more: &[(&str, &str)]| {
        let job = [
            ("cluster.hadoop", "2.9"),
            ("cluster.disk", "100MB/s"),
            ("job.output", "3"),
            ("mapreduce.job.reduces", "1"),
        ];
        simulate(&[&job, more].concat()).job.mean
    };
    assert_eq!(with(&[]), with(&[("mapred.child.java.opts", "-Xmx200m")]));
    assert!(with(&[]) > with(&[("mapred.child.java.opts", "-Xmx819m")]) + 10.0);
}

#[test]
fn a_stopped_queue_takes_no_job() {
    let state = "yarn.scheduler.capacity.root.default.state";
    for format in [("job.format", "text"), TEZ, SPARK] {
        assert_eq!(slots(&[format, (state, "RUNNING")]), 8);
        assert_stops(&[format, (state, "STOPPED")], ErrorKind::Refused, state);
    }
    assert_stops(
        &[("yarn.scheduler.capacity.root.state", "STOPPED")],
        ErrorKind::Refused,
        "root.state",
    );
    assert_eq!(
        slots(&[("yarn.scheduler.capacity.root.other.state", "STOPPED")]),
        8
    );
}

#[test]
fn a_queue_has_its_own_maximum_allocation_or_else_its_parent_s() {
    let large = [
        ("mapreduce.map.memory.mb", "4096"),
        ("mapreduce.map.cpu.vcores", "2"),
    ];
    let of_root = ("yarn.scheduler.capacity.root.maximum-allocation-mb", "2048");
    for limit in [
        of_root,
        (
            "yarn.scheduler.capacity.root.default.maximum-allocation-vcores",
            "1",
        ),
        (
            "yarn.scheduler.capacity.root.default.maximum-allocation",
            "memory-mb=3072,vcores=4",
        ),
    ] {
        assert_stops(
            &[large[0], large[1], limit],
            ErrorKind::Refused,
            "queue's maximum allocation",
        );
    }
    let own = (
        "yarn.scheduler.capacity.root.default.maximum-allocation-mb",
        "4096",
    );
    assert_eq!(slots(&[large[0], of_root, own]), 2);
}

#[test]
fn fair_queues_alone_mean_the_fair_scheduler() {
    let half = (
        "yarn.scheduler.fair.root.default.maxResources",
        "5120 mb, 8 vcores",
    );
    assert_eq!(slots(&[half]), 3);
    assert_eq!(
        slots(&[
            half,
            ("yarn.scheduler.capacity.root.default.capacity", "100")
        ]),
        8
    );
    assert_eq!(
        slots(&[
            half,
            ("yarn.resourcemanager.scheduler.class", "CapacityScheduler")
        ]),
        8
    );
}

#[test]
fn what_changes_containers_and_is_not_modelled_stops_the_answer_until_it_is_cleared() {
    let text = ("job.format", "text");
    let reduces = ("mapreduce.job.reduces", "1");
    let opportunistic = (
        "yarn.resourcemanager.opportunistic-container-allocation.enabled",
        "true",
    );
    let queue_label = "yarn.scheduler.capacity.root.default.default-node-label-expression";
    for (job, name, value) in [
        (text, "mapreduce.job.node-label-expression", "ssd"),
        (reduces, "mapreduce.reduce.node-label-expression", "ssd"),
        (
            text,
            "yarn.scheduler.capacity.root.default-node-label-expression",
            "ssd",
        ),
        (TEZ, queue_label, "ssd"),
        (SPARK, queue_label, "ssd"),
        (SPARK, "spark.yarn.executor.nodeLabelExpression", "ssd"),
        (text, "mapreduce.map.resource.yarn.io/gpu", "1"),
        (SPARK, "spark.task.resource.gpu.amount", "0.25"),
        (
            opportunistic,
            "mapreduce.job.num-opportunistic-maps-percent",
            "40",
        ),
        (text, "mapreduce.framework.name", "local"),
        (TEZ, "hive.execution.mode", "llap"),
        (TEZ, "tez.local.mode", "true"),
    ] {
        let error = assert_stops(&[job, (name, value)], ErrorKind::Input, name);
        assert!(error.help().unwrap().contains(&format!("-D {name}=")));
        assert_eq!(slots(&[job, (name, value), (name, "")]), 8);
    }
}

#[test]
fn a_setting_that_changes_nothing_for_the_job_does_not_stop_it() {
    for setting in [
        ("mapreduce.framework.name", "yarn"),
        ("mapreduce.map.resource.yarn.io/gpu", "0"),
        ("mapreduce.reduce.node-label-expression", "ssd"),
        ("mapreduce.job.num-opportunistic-maps-percent", "40"),
        (
            "yarn.scheduler.capacity.root.other.default-node-label-expression",
            "ssd",
        ),
        ("hive.execution.mode", "llap"),
    ] {
        assert_eq!(slots(&[setting]), 8);
    }
}

#[test]
fn hardware_detection_stops_the_answer_unless_the_nodes_have_a_size() {
    let name = "yarn.nodemanager.resource.detect-hardware-capabilities";
    assert_eq!(slots(&[(name, "true")]), 8);
    let unsized_nodes: Scenario = BARE.replace(r#"memory = "10GiB""#, "").parse().unwrap();
    let error = splitsim::simulate(&unsized_nodes.with(name, "true").unwrap()).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Input && error.message().contains(name),
        "{error}"
    );
}
