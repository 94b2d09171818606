//! Whole answers, word for word. After a deliberate change, `INSTA_UPDATE=always cargo test --test answers` records them.

mod common;

use std::fmt::Write;
use std::fs;

use common::{run, run_in};

const CLUSTER: &str = "--set cluster.nodes=6 --set cluster.memory=8GiB --set cluster.cores=8 --set cluster.hadoop=3.4";
const COSTS: &str = "--set job.rate=30MB/s --set job.startup=2s --set job.open=20ms";
const SMALL: &str = "--set files.count=1500 --set files.size=3MiB";

#[test]
fn each_kind_of_answer_reads_as_recorded() {
    let questions = [
        ("tune_combines", format!("tune {SMALL} {COSTS}")),
        (
            "tune_with_guessed_costs",
            "tune --sizes 40GiB -D dfs.blocksize=16m".into(),
        ),
        (
            "tune_leads_with_reduces",
            format!("tune --sizes 20GiB {COSTS} --set job.output=1 -D mapreduce.job.reduces=1"),
        ),
        (
            "tune_leaves_gzip_alone",
            format!("tune --set files.size=2GiB --set files.suffix=.gz {COSTS}"),
        ),
        (
            "tune_for_hive",
            format!("tune --sizes 5GiB --format hive {COSTS}"),
        ),
        ("tune_for_tez", format!("tune {SMALL} --format tez {COSTS}")),
        ("simulate", format!("simulate --sizes 10GiB {COSTS}")),
        (
            "simulate_with_unknown_output",
            "simulate --sizes 10GiB -D mapreduce.job.reduces=2".into(),
        ),
        (
            "sweep_folds_rows",
            format!("sweep --sizes 4GiB {COSTS} --vary maxsize=32MiB..1GiB"),
        ),
        ("compare", format!("compare {SMALL} {COSTS}")),
        (
            "plan",
            format!("plan --sizes 60GiB {COSTS} --deadline 1min"),
        ),
    ];
    for (name, question) in questions {
        insta::assert_snapshot!(name, run(&format!("{question} {CLUSTER}")).ok().out);
    }
}

#[test]
fn spark_on_an_object_store_is_answered_in_its_own_words() {
    let directory = tempfile::tempdir().unwrap();
    let mut listing = String::from("path,size\n");
    for part in 0..3 {
        writeln!(listing, "s3a://lake/events/part-{part}.json,{}", 4u64 << 30).unwrap();
    }
    fs::write(directory.path().join("events.csv"), listing).unwrap();
    let job = format!(
        "--files events.csv --format spark {CLUSTER} {COSTS} -D spark.sql.files.maxPartitionBytes=4m"
    );
    for command in [
        "simulate",
        "tune",
        "sweep",
        "compare",
        "plan --deadline 1min",
    ] {
        run_in(&directory, &format!("{command} {job} --out out")).ok();
        let report = fs::read_to_string(directory.path().join("out/report.md")).unwrap();
        let words: Vec<_> = report
            .split(|letter: char| !letter.is_alphabetic())
            .map(str::to_lowercase)
            .collect();
        for foreign in [
            "map",
            "maps",
            "rack",
            "racks",
            "namenode",
            "applicationmaster",
        ] {
            assert!(
                !words.iter().any(|word| word == foreign),
                "`{foreign}` in:\n{report}"
            );
        }
        if command == "tune" {
            insta::assert_snapshot!("tune_report_for_spark", report);
        }
    }
}
