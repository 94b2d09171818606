//! Clusters with no room, values at the ends of their ranges, and damaged records: an answer or a refusal, promptly.

mod common;

use std::io::Read;

use common::{ROOT, Ran, assert_near, number, rows, rows_of, run, run_in};
use tempfile::{TempDir, tempdir};

const FAIR: &str = "-D yarn.resourcemanager.scheduler.class=FairScheduler";
const DAY: f64 = 86_400.0;

#[test]
fn nodes_below_the_minimum_allocation_are_refused_under_every_engine() {
    for format in ["text", "hive", "tez", "spark"] {
        let job = format!("simulate --sizes 1GiB --format {format}");
        run(&format!(
            "{job} -D yarn.scheduler.minimum-allocation-mb=4096 --set cluster.memory=3GiB"
        ))
        .refuses("minimum allocation of 4,096 MiB")
        .says("`cluster.memory`");
        run(&format!(
            "{job} {FAIR} -D yarn.scheduler.minimum-allocation-vcores=4 --set cluster.cores=2"
        ))
        .refuses("and 4 vcores")
        .says("`cluster.cores`");
    }
}

#[test]
fn a_minimum_allocation_above_the_maximum_is_refused() {
    run("simulate --sizes 1GiB -D yarn.scheduler.minimum-allocation-mb=16384 --set cluster.memory=64GiB")
        .refuses("raise yarn.scheduler.maximum-allocation-mb");
}

#[test]
fn a_cluster_with_no_room_is_one_row_of_a_sweep() {
    let rows = rows(
        "sweep --sizes 1GiB -D yarn.scheduler.minimum-allocation-mb=4096 --vary cluster.memory=2GiB,8GiB",
    );
    assert!(rows[0]["refused"].contains("minimum allocation"));
    assert_eq!(rows[1]["refused"], "");
}

#[test]
fn a_master_that_would_displace_either_the_maps_or_the_reduces_is_refused() {
    let kinds =
        r#"[{ count = 1, memory = "4GiB", cores = 1 }, { count = 1, memory = "2GiB", cores = 2 }]"#;
    let tasks = "-D mapreduce.job.reduces=1 -D mapreduce.reduce.memory.mb=4096 -D mapreduce.map.cpu.vcores=2";
    run(&format!(
        "simulate --sizes 1GiB {FAIR} {tasks} --set 'cluster.kinds={kinds}'"
    ))
    .refuses("wait for ever");
}

#[test]
fn a_queue_of_nothing_does_not_even_run_an_uber_job() {
    run(
        "simulate --sizes 1MiB -D mapreduce.job.ubertask.enable=true \
         -D yarn.scheduler.capacity.root.default.maximum-capacity=0",
    )
    .refuses("use a larger queue");
}

#[test]
fn diagnoses_survive_sizes_of_nothing_and_of_exabytes() {
    let answer = run("splits --sizes 0B,1MiB --format mapred-text --set traits.row_group=0B").ok();
    assert!(!answer.text().contains("row group"));
    run("splits --sizes 1GiB --format combine -D dfs.blocksize=2e")
        .ok()
        .says("has no maxsize");
}

#[test]
fn advice_stands_when_the_check_with_higher_costs_cannot_run() {
    run("tune --sizes 1GiB --set runs=2 --set files.suffix=.gz --set cluster.disk=1PB/s --set job.am_startup=2000d")
        .ok();
}

/// Simulates a job whose only file is on a node that runs nothing, in a rack with no worker.
fn far_from_its_data(flags: &str) -> Ran {
    let directory = tempdir().unwrap();
    let listing = "path,size,block_size,locations\n/in/a,1000000,134217728,/far/store\n";
    std::fs::write(directory.path().join("files.csv"), listing).unwrap();
    std::fs::write(directory.path().join("hosts.txt"), "one /near\ntwo /near\n").unwrap();
    run_in(
        &directory,
        &format!("simulate --files files.csv --cluster hosts.txt {flags} --csv -"),
    )
}

fn seconds(ran: Ran) -> f64 {
    number(&rows_of(&ran.ok().out)[0], "job_s")
}

#[test]
fn fair_scheduler_s_delays_are_waited_out_in_full() {
    for format in ["text", "tez"] {
        let waiting = |node_millis: u64, rack_millis: u64| {
            far_from_its_data(&format!(
                "--format {format} {FAIR} -D yarn.scheduler.fair.continuous-scheduling-enabled=true \
                 -D yarn.scheduler.fair.locality-delay-node-ms={node_millis} \
                 -D yarn.scheduler.fair.locality-delay-rack-ms={rack_millis}"
            ))
        };
        let extra = seconds(waiting(300 * 86_400_000, 65 * 86_400_000)) - seconds(waiting(0, 0));
        assert!((extra - 365.0 * DAY).abs() < 2.0, "{extra}");
        waiting(i64::MAX as u64, 0).refuses("lower yarn.scheduler.fair.locality-delay-node-ms");
    }
}

#[test]
fn capacity_scheduler_s_delays_end_after_a_round_of_the_nodes() {
    let delayed = |offers: i32| {
        seconds(far_from_its_data(&format!(
            "-D yarn.scheduler.capacity.node-locality-delay={offers} \
             -D yarn.scheduler.capacity.rack-locality-additional-delay={offers}"
        )))
    };
    assert_eq!(delayed(i32::MAX), delayed(2));
}

#[test]
fn nodes_that_never_heartbeat_are_refused() {
    run("simulate --sizes 1GiB --set cluster.hadoop=3.3 \
         -D yarn.resourcemanager.nodemanagers.heartbeat-interval-ms=9223372036854775807")
    .refuses("lower yarn.resourcemanager.nodemanagers.heartbeat-interval-ms");
}

#[test]
fn a_task_that_takes_years_is_not_watched_every_second() {
    let job = "simulate --sizes 1B,1B,1B,100MB --set job.rate=1B/s --set job.noise=0 --set runs=2";
    let spark = "--format spark -D spark.speculation=true -D spark.speculation.quantile=0.5 \
                 -D spark.sql.files.openCostInBytes=128m -D spark.scheduler.revive.interval=1ms";
    for engine in ["", spark] {
        assert_near(
            number(&rows(&format!("{job} {engine}"))[0], "job_s"),
            1e8,
            1e-4,
        );
    }
}

/// A directory that holds a real job's log as `job.log`, with each `(from, to)` replaced.
fn mangled_log(changes: &[(&str, &str)]) -> TempDir {
    let packed = std::fs::File::open(format!("{ROOT}/tests/data/jobs/scan-4.log.gz")).unwrap();
    let mut log = String::new();
    flate2::read::GzDecoder::new(packed)
        .read_to_string(&mut log)
        .unwrap();
    for (from, to) in changes {
        assert!(log.contains(from), "{from}");
        log = log.replace(from, to);
    }
    let directory = tempdir().unwrap();
    std::fs::write(directory.path().join("job.log"), log).unwrap();
    directory
}

#[test]
fn an_impossible_count_of_files_or_memory_is_noted_and_not_used() {
    for files in ["2147483647", "5000000", "18446744073709551615"] {
        let log = mangled_log(&[("to process : 3", &format!("to process : {files}"))]);
        run_in(&log, "calibrate job.log")
            .ok()
            .says("does not fit")
            .says("as 4 files");
    }
    let log = mangled_log(&[("all map tasks=67933184", "all map tasks=67933184000000")]);
    run_in(&log, "calibrate job.log").ok().says("does not fit");
}

#[test]
fn a_log_that_contradicts_itself_is_refused() {
    let splits = ("number of splits:4", "number of splits:20000000");
    let launched = ("Launched map tasks=4", "Launched map tasks=20000000");
    let reduces = ("Killed map tasks=1", "Launched reduce tasks=900000");
    let bytes = ("bytes read=302177964", "bytes read=3021779640000000");
    let time = ("all map tasks (ms)=66341", "all map tasks (ms)=66341000000");
    for changes in [
        &[splits][..],
        &[launched],
        &[splits, launched],
        &[reduces],
        &[bytes],
        &[time],
    ] {
        let log = mangled_log(changes);
        run_in(&log, "calibrate job.log").refuses("damaged");
    }
}

#[test]
fn maps_larger_than_the_usual_node_do_not_multiply_the_nodes() {
    let log = mangled_log(&[("all map tasks=67933184", "all map tasks=1086930944")]);
    run_in(&log, "calibrate job.log --out out").ok();
    let scenario: toml::Table = std::fs::read_to_string(log.path().join("out/scenario.toml"))
        .unwrap()
        .parse()
        .unwrap();
    assert!(scenario["cluster"]["nodes"].as_integer().unwrap() <= 3);
}

#[test]
fn an_event_log_s_counts_are_checked_too() {
    let log =
        std::fs::read_to_string(format!("{ROOT}/tests/data/history/many-6000m.json")).unwrap();
    let directory = tempdir().unwrap();
    for field in ["\"Number of Tasks\":", "\"Total Cores\":"] {
        assert!(log.contains(field));
        std::fs::write(
            directory.path().join("events"),
            log.replace(field, &format!("{field}2000000")),
        )
        .unwrap();
        run_in(&directory, "calibrate events").refuses("damaged");
    }
}
