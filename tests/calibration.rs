//! Calibration on real runs, judged on settings that it has not seen.

mod common;

use common::{ROOT, assert_near, json, number, rows, rows_of, run};
use tempfile::{TempDir, tempdir};

/// The directory, and the scenario in it.
fn calibrated(runs: &[&str], flags: &str) -> (TempDir, String) {
    let directory = tempdir().unwrap();
    let files: Vec<_> = runs
        .iter()
        .map(|name| format!("tests/data/jobs/{name}"))
        .collect();
    run(&format!(
        "calibrate {} {flags} --out '{}'",
        files.join(" "),
        directory.path().display()
    ))
    .ok();
    let scenario = format!("'{}/scenario.toml'", directory.path().display());
    (directory, scenario)
}

fn saved(directory: &TempDir) -> toml::Table {
    std::fs::read_to_string(directory.path().join("scenario.toml"))
        .unwrap()
        .parse()
        .unwrap()
}

fn amount(value: &toml::Value, unit: &str) -> f64 {
    value
        .as_str()
        .unwrap()
        .strip_suffix(unit)
        .unwrap()
        .parse()
        .unwrap()
}

const SCAN: &str = "--files tests/data/jobs/scan.csv --conf tests/data/site";

#[test]
fn two_runs_predict_the_other_settings_of_a_real_job() {
    let recorded =
        rows_of(&std::fs::read_to_string(format!("{ROOT}/tests/data/jobs/scan-runs.csv")).unwrap());
    for (runs, tolerance) in [
        (["scan-4.jhist.gz", "scan-24.jhist.gz"], 0.08),
        (["scan-4.log.gz", "scan-24.log.gz"], 0.15),
    ] {
        let (_directory, scenario) = calibrated(&runs, SCAN);
        let errors = recorded.iter().map(|real| {
            let ours = &rows(&format!(
                "simulate {scenario} --format {} -D {}",
                real["format"],
                real["properties"].replace(' ', " -D ")
            ))[0];
            assert_eq!(ours["splits"], real["splits"]);
            (number(ours, "job_s") / number(real, "job_s") - 1.0).abs()
        });
        assert!(
            errors.sum::<f64>() / recorded.len() as f64 <= tolerance,
            "{runs:?}"
        );
        // Two tasks on the two slots really were fastest.
        assert_eq!(json(&format!("tune {scenario}"))["splits"], 2);
    }
}

#[test]
fn known_costs_and_the_cluster_come_back_from_histories_alone() {
    let (directory, _) = calibrated(
        &["async-text-128m.jhist.gz", "async-text-512m.jhist.gz"],
        "",
    );
    let scenario = saved(&directory);
    assert_near(amount(&scenario["job"]["rate"], "MB/s"), 20.0, 0.1);
    assert_near(amount(&scenario["job"]["startup"], "s"), 1.5, 0.1);
    assert_near(scenario["job"]["noise"].as_float().unwrap(), 0.1, 0.15);
    assert_eq!(
        ["nodes", "racks", "memory"].map(|key| scenario["cluster"][key].to_string()),
        ["20", "4", "\"8GiB\""]
    );
}

#[test]
fn a_slow_node_is_found_and_does_not_move_the_rate() {
    let scenario = saved(&calibrated(&["slow-node-speculation.jhist.gz"], "").0);
    assert_eq!(scenario["cluster"]["slow_nodes"].as_integer(), Some(1));
    assert_near(amount(&scenario["job"]["rate"], "MB/s"), 20.0, 0.15);
}

#[test]
fn one_size_of_split_is_said_to_be_too_little_and_widens_other_sizes() {
    run("calibrate tests/data/jobs/async-text-128m.jhist.gz")
        .ok()
        .says("cannot tell start-up from processing rate")
        .says("One more run, at about 32 MiB");
    let (_directory, scenario) = calibrated(&["async-text-128m.jhist.gz"], "");
    let width = |size| {
        let row = &rows(&format!("simulate {scenario} --vary split_size={size}"))[0];
        (number(row, "job_s_high") - number(row, "job_s_low")) / number(row, "job_s")
    };
    assert!(width("8MiB") > 4.0 * width("128MiB"));
    run(&format!("simulate {scenario} --set maxsize=8MiB"))
        .ok()
        .says("far from that");
}

#[test]
fn a_count_that_no_known_setting_gives_is_pointed_out() {
    run("calibrate tests/data/jobs/scan-24.jhist.gz --sizes 288MiB --set files.suffix=.gz")
        .ok()
        .says("had 24 maps, but splitsim gets 1");
}

#[test]
fn spark_s_event_logs_predict_another_partition_size() {
    let (_directory, scenario) = calibrated(&["many-1024m.zstd", "many-16m.zstd"], "");
    let ours = &rows(&format!(
        "simulate {scenario} -D spark.sql.files.maxPartitionBytes=128m"
    ))[0];
    assert_near(number(ours, "splits"), 126.0, 0.02);
    assert_near(number(ours, "job_s"), 20.5, 0.2);
}

#[test]
fn one_remembered_run_scales_the_costs_on_any_engine() {
    for (format, time, seconds) in [
        ("text", "14min", 840.0),
        ("tez", "3min", 180.0),
        ("spark", "20s", 20.0),
    ] {
        let (_directory, scenario) = calibrated(
            &[],
            &format!("--observed maps=400,time={time} --sizes 50GiB --format {format}"),
        );
        assert_near(
            number(&rows(&format!("simulate {scenario}"))[0], "job_s"),
            seconds,
            0.04,
        );
    }
}

#[test]
fn a_calibration_keeps_given_cores_and_leaves_assumed_ones_unsaid() {
    let (directory, scenario) = calibrated(&["scan-24.jhist.gz"], "");
    assert_eq!(saved(&directory)["cluster"].get("cores"), None);
    run(&format!("simulate {scenario}"))
        .ok()
        .says("cluster.cores");

    let site = "--set cluster.memory=8GiB -D yarn.nodemanager.resource.cpu-vcores=6";
    let (directory, _) = calibrated(&["scan-24.jhist.gz"], site);
    assert_eq!(saved(&directory)["cluster"]["cores"], 6.into());
}
