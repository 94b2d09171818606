//! Splits and records against the answers of the real engines.

mod common;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use common::{ROOT, Ran, Row, json, rows, rows_of, run, splitsim};

/// What must match in each row. The old API and Spark break ties between hosts differently from run to run.
fn essentials(rows: &[Row], with_hosts: bool) -> Vec<(Vec<&str>, BTreeSet<&str>)> {
    fn essence(row: &Row, with_hosts: bool) -> (Vec<&str>, BTreeSet<&str>) {
        let columns: &[&str] = if row.contains_key("key") {
            &["split", "key", "value"]
        } else {
            &["split", "path", "offset", "length"]
        };
        let cells = columns
            .iter()
            .map(|&column| row[column].trim_start_matches("inputs/"));
        (
            cells.collect(),
            row.get("hosts")
                .filter(|_| with_hosts)
                .into_iter()
                .flat_map(|hosts| hosts.split_whitespace())
                .collect(),
        )
    }
    rows.iter().map(|row| essence(row, with_hosts)).collect()
}

#[test]
fn every_recorded_case_matches() {
    let folder = Path::new(ROOT).join("tests/data/splits");
    let cases = fs::read_to_string(folder.join("cases.tsv")).unwrap();
    for case in cases.lines() {
        let (name, arguments) = case.split_once('\t').unwrap();
        let ran = Ran::of(
            splitsim(&folder)
                .args(arguments.split('\t'))
                .args(["--csv", "-"]),
        );
        match fs::read_to_string(folder.join(format!("expected/{name}.csv"))) {
            Ok(expected) => {
                let with_hosts =
                    !arguments.contains("mapred-text") && !arguments.contains("\tspark");
                assert_eq!(
                    essentials(&rows_of(&ran.ok().out), with_hosts),
                    essentials(&rows_of(&expected), with_hosts),
                    "{name}"
                );
            }
            Err(_) => {
                let thrown =
                    fs::read_to_string(folder.join(format!("expected/{name}.error"))).unwrap();
                let cause = if thrown.contains("Not a file") {
                    "subdirectories"
                } else {
                    "refuses"
                };
                ran.refuses(cause);
            }
        }
    }
    assert!(cases.lines().count() > 100);
}

#[test]
fn each_form_of_listing_gives_the_true_splits_as_far_as_it_can() {
    let truth = |format| {
        rows_of(
            &fs::read_to_string(format!("{ROOT}/tests/data/listings/splits-{format}.csv")).unwrap(),
        )
    };
    let of =
        |file: &str, more: &str| rows(&format!("splits --files tests/data/listings/{file} {more}"));
    let combine = "--format combine -D mapred.max.split.size=4194304";
    assert_eq!(
        essentials(&of("inventory.csv", ""), true),
        essentials(&truth("text"), true)
    );
    assert_eq!(
        essentials(&of("inventory.csv", combine), true),
        essentials(&truth("combine"), true)
    );
    for image in ["oiv.tsv", "oiv.xml"] {
        assert_eq!(
            essentials(&of(image, "--input /data/logs"), false),
            essentials(&truth("text"), false)
        );
    }
    let cluster = "--cluster tests/data/listings/topology.txt";
    assert_eq!(
        essentials(&of("fsck-open.txt", cluster), true),
        essentials(&truth("text"), true)
    );
    assert_eq!(
        essentials(&of("fsck-open.txt", &format!("{cluster} {combine}")), true),
        essentials(&truth("combine"), true)
    );
}

#[test]
fn a_wanted_count_comes_with_the_setting_that_gives_it() {
    for (input, wanted) in [
        ("--sizes 10GiB", 200),
        ("--sizes 10GiB", 7),
        ("configs/hive.toml", 150),
        ("configs/spark.toml", 500),
        ("configs/tez.toml", 90),
    ] {
        let answer = json(&format!("splits {input} --want {wanted}"));
        let flags: Vec<_> = answer["properties"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, value)| format!("-D {name}={value}"))
            .collect();
        assert_eq!(
            json(&format!("splits {input} {}", flags.join(" ")))["splits"],
            answer["splits"]
        );
        assert!(
            answer["splits"].as_u64().unwrap().abs_diff(wanted) <= wanted / 20,
            "{input}: {}",
            answer["splits"]
        );
    }
    run("splits configs/hive.toml --format text --want 100")
        .ok()
        .says("at least one split of each of the 24,000 files")
        .says("CombineTextInputFormat");
}

#[test]
fn the_engine_property_picks_between_hive_and_tez() {
    run("splits configs/hive.toml -D hive.execution.engine=tez")
        .ok()
        .says("Hive on Tez");
    run("splits configs/tez.toml -D hive.execution.engine=mr")
        .ok()
        .says("Hive on MapReduce");
    let answer = run("splits --sizes 1GiB --format hive").ok().out;
    let (opening, _) = answer.split_once("5 splits").unwrap();
    assert!(opening.contains("holds for a text table"), "{answer}");
    run("splits configs/hive.toml --set traits.stored_as=orc")
        .ok()
        .says("does not model Hive's ORC");
    run("splits configs/tez.toml --set files.path=/t/delta_0000001_0000001")
        .ok()
        .says("transactional");
}

#[test]
fn older_hive_cuts_for_fractional_waves() {
    // 78 slots: Hive 4 cuts for 78 x 1 maps, and Hive 3 for 78 x 1.7.
    let line = "splits --sizes 9GiB --format tez --set cluster.nodes=10 --set cluster.memory=8GiB";
    run(line).ok().says("Hive cuts 78 pieces");
    run(&format!("{line} --set cluster.hive=3.1"))
        .ok()
        .says("Hive cuts 132 pieces");
}
