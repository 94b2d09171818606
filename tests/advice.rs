//! The advice of `tune`, `plan` and `compare`, checked by simulating it on other seeds.

mod common;

use common::{json, number, rows, run};
use serde_json::Value;

const CLUSTER: &str = "--set cluster.nodes=6 --set job.rate=30MB/s";
const SMALL: &str = "--set files.count=1500 --set files.size=3MiB";

/// The flags that apply an answer.
fn applied(answer: &Value) -> String {
    let properties = answer["properties"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| format!(" -D {name}={value}"));
    format!(
        "--format {}{}",
        answer["format"].as_str().unwrap(),
        properties.collect::<String>()
    )
}

fn total(row: &common::Row) -> f64 {
    number(row, "job_s") + number(row, "planning_s")
}

#[test]
fn tune_shows_the_code_change_that_combining_needs() {
    run(&format!("tune {SMALL}"))
        .ok()
        .says("CombineTextInputFormat.class")
        .says("`FileSplit` will throw")
        .says("are guesses");
}

#[test]
fn tune_leads_with_a_refusal_and_leaves_a_fine_setting_alone() {
    let refused = run(&format!(
        "tune {SMALL} {CLUSTER} --set cluster.memory=8GiB -D mapreduce.job.max.map=1000"
    ))
    .ok()
    .out;
    assert!(
        refused
            .lines()
            .any(|line| line.starts_with("Today's setting would be refused")),
        "{refused}"
    );
    let tuned = format!(
        "--sizes 9GiB {CLUSTER} {}",
        applied(&json(&format!("tune --sizes 9GiB {CLUSTER}")))
    );
    run(&format!("tune {tuned}")).ok().says("already fine");
    assert_eq!(
        json(&format!("tune {tuned}"))["properties"],
        serde_json::json!({})
    );
}

#[test]
fn tune_obeys_its_objective_its_limit_and_row_groups() {
    let figure = |flags: &str, name: &str| {
        json(&format!("tune --sizes 40GiB {CLUSTER} {flags}"))[name]
            .as_f64()
            .unwrap()
    };
    assert!(figure("--objective cost", "container_s") < figure("", "container_s"));
    assert!((18.0..=20.0).contains(&figure("--max-tasks 20", "splits")));
    run("tune --sizes 1GiB,1GiB,1GiB --format nline --set traits.line_length=100 --max-tasks 2")
        .refuses("raise --max-tasks");
    let advice = json(
        "tune --sizes 2GiB --format spark --set traits.row_group=256MiB -D spark.sql.files.maxPartitionBytes=2g -D spark.default.parallelism=1",
    );
    assert_eq!(advice["split_size"], 256 << 20);
}

#[test]
fn a_plan_meets_its_deadline_and_a_tenth_fewer_nodes_do_not() {
    let job = "--sizes 400GiB --set job.rate=20MB/s";
    let plan = json(&format!("plan {job} --deadline 2min"));
    let nodes = plan["nodes"].as_u64().unwrap();
    let on = |nodes: u64| {
        format!(
            "{job} --set seed=99 --set runs=100 --set cluster.nodes={nodes} --set cluster.racks={}",
            plan["racks"]
        )
    };
    assert!(
        number(
            &rows(&format!("simulate {} {}", on(nodes), applied(&plan)))[0],
            "job_s_p95"
        ) <= 120.0
    );
    assert!(
        json(&format!("tune {}", on(nodes * 9 / 10)))["job_s_p95"]
            .as_f64()
            .unwrap()
            > 120.0
    );
    let doubled = json(&format!("plan {job} --deadline 2min --growth 2"));
    common::assert_near(doubled["nodes"].as_f64().unwrap(), 2.0 * nodes as f64, 0.1);
}

#[test]
fn a_plan_keeps_the_nodes_that_hold_the_data_and_names_what_forbids_a_deadline() {
    assert_eq!(
        json("plan --sizes 100GiB --set cluster.capacity=20GiB --deadline 1h")["nodes"],
        15
    );
    run("plan --set files.size=20GiB --set files.suffix=.gz --deadline 1min")
        .ok()
        .says("No cluster meets")
        .says("cannot be split");
    assert!(json("plan --sizes 1GiB --deadline 3s")["nodes"].is_null());
}

#[test]
fn compare_settles_the_small_file_question() {
    let strategies = rows(&format!("compare {SMALL} {CLUSTER}"));
    assert_eq!(
        strategies
            .iter()
            .map(|row| row["name"].as_str())
            .collect::<Vec<_>>(),
        ["leave", "combine", "compact"]
    );
    assert!(
        strategies[1..]
            .iter()
            .all(|row| total(row) < total(&strategies[0]) / 3.0)
    );
    assert!(
        number(&strategies[2], "namenode_objects") < 400.0
            && strategies[0]["namenode_objects"] == "3000"
    );
    run(&format!("compare {SMALL} {CLUSTER}"))
        .ok()
        .says("it pays after 1 run");
}

#[test]
fn compare_says_when_a_difference_is_not_real() {
    run("compare configs/gzip-stragglers.toml configs/gzip-stragglers.toml")
        .ok()
        .says("is within the noise");
    run("compare configs/gzip-stragglers.toml configs/grid.toml --set runs=4")
        .ok()
        .says("`grid` is fastest");
    let engines = rows(&format!("compare {SMALL} {CLUSTER} --engines --set runs=3"));
    assert_eq!(
        engines
            .iter()
            .map(|row| row["format"].as_str())
            .collect::<Vec<_>>(),
        ["combine", "hive", "tez", "spark"]
    );
}

#[test]
fn fail_on_exits_with_three_after_the_whole_answer() {
    let flagged = run(&format!(
        "tune {SMALL} {CLUSTER} --fail-on warning --json -"
    ));
    assert_eq!(flagged.status, 3);
    let answer: Value = serde_json::from_str(&flagged.out).unwrap();
    let findings = answer["findings"].as_array().unwrap();
    assert!(
        findings
            .iter()
            .any(|finding| finding["code"] == "better_setting")
    );
    run(&format!("tune {SMALL} {CLUSTER} --fail-on error")).ok();
    assert_eq!(
        run("plan --sizes 1GiB --deadline 3s --fail-on error").status,
        3
    );
}

#[test]
fn a_heap_or_a_sort_buffer_that_cannot_fit_is_found() {
    for (settings, code) in [
        (
            "-D mapreduce.map.memory.mb=1024 -D mapreduce.map.java.opts=-Xmx4g",
            "heap_too_large",
        ),
        (
            "-D mapreduce.job.reduces=1 -D mapreduce.task.io.sort.mb=1500 -D mapreduce.map.java.opts=-Xmx800m",
            "sort_buffer_too_large",
        ),
    ] {
        let answer = json(&format!("simulate --sizes 1GiB {settings}"));
        let findings = answer["findings"].as_array().unwrap();
        assert!(
            findings.iter().any(|finding| finding["code"] == code),
            "{findings:?}"
        );
    }
}

#[test]
fn tune_leads_with_compaction_where_no_setting_gains_as_much() {
    let answer = json(
        "tune --format spark --set files.count=3000 --set files.size=100KiB --set cluster.storage=s3",
    );
    assert_eq!(answer["compacted"]["gains_most"], true);
    assert!(answer["compacted"]["total_s"].as_f64() < answer["total_s"].as_f64());
}
