//! What is read stays private, and what is saved reads back as it was.

mod common;

use std::fs;
use std::path::Path;

use common::{rows_of, run_in};

fn saved_text(directory: &Path) -> String {
    let files = fs::read_dir(directory).into_iter().flatten();
    files
        .map(|file| String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).into_owned())
        .collect()
}

#[test]
fn no_secret_reaches_an_output() {
    const LS: &str = "-rw-r--r--   3 etl data 9000000000 2026-05-01 10:00";
    const SETTINGS: &str = "spark.hadoop.fs.s3a.secret.key SEKRET\nspark.executor.cores 2\n";
    for (command, text, status) in [
        (
            "splits --files in",
            format!("{LS} s3a://KEY:a/SEKRET@b/a.gz\n"),
            0,
        ),
        (
            "splits --files in",
            "path,size\nwasbs://c@a/a.gz?sv=1&sig=SEKRET,9000000000\n".into(),
            0,
        ),
        (
            "splits --files in",
            format!("export KEY=SEKRET\n{LS} /a\nls: SEKRET: denied\n"),
            0,
        ),
        ("splits --files in", "path,size\n# SEKRET\n/a,5\n".into(), 0),
        (
            "splits --files in",
            format!("{LS} /a\nexport KEY=SEKRET\n"),
            2,
        ),
        (
            "splits --files in",
            "path,size\n/a,5\nlogin,SEKRET\n".into(),
            2,
        ),
        ("splits --files in", SETTINGS.into(), 2),
        ("simulate --sizes 1GiB --cluster in", SETTINGS.into(), 2),
        (
            "simulate --sizes 1GiB --cluster in",
            "s3.secret SEKRET\n".into(),
            2,
        ),
        (
            "simulate --sizes 1GiB --cluster in",
            "DB1_LOGIN=SEKRET\n".into(),
            2,
        ),
        ("calibrate in", SETTINGS.into(), 2),
        ("calibrate s3a://KEY:SEKRET@b/a.jhist", String::new(), 2),
        (
            "splits --sizes 1GiB --conf https://host/a.xml?sig=SEKRET",
            String::new(),
            2,
        ),
    ] {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("in"), &text).unwrap();
        let ran = run_in(&directory, &format!("{command} --out saved"));
        assert_eq!(ran.status, status, "{command} of {text}: {}", ran.text());
        let everything = ran.text() + &saved_text(&directory.path().join("saved"));
        assert!(
            !everything.contains("SEKRET"),
            "{command} of {text}: {everything}"
        );
    }
}

/// Saves a run, and then saves the run of what was saved. Gives `file`, which must be the same both times.
fn saved_twice(directory: &Path, command: &str, input: &str, file: &str) -> String {
    let first = run_in(directory, &format!("{command} {input} --out first --csv -")).ok();
    let second = run_in(
        directory,
        &format!("{command} first/scenario.toml --out second --csv -"),
    )
    .ok();
    assert_eq!(first.out, second.out);
    let saved = fs::read_to_string(directory.join("first").join(file)).unwrap();
    assert_eq!(
        saved,
        fs::read_to_string(directory.join("second").join(file)).unwrap()
    );
    assert!(
        !saved
            .split(['\n', ',', ';'])
            .any(|cell| cell.starts_with(['=', '+', '-', '@'])),
        "{saved}"
    );
    saved
}

#[test]
fn saved_files_keep_their_names() {
    let keys = [
        "%23a", "total", "-b", "%3Dx", "+a", "a+", "a%2520b", "a%2C%3Db", "a%0Ab", "%22a", "plain",
    ];
    let directory = tempfile::tempdir().unwrap();
    fs::write(
        directory.path().join("in"),
        keys.map(|key| format!("\"b\",\"{key}\",\"5\"\n")).concat(),
    )
    .unwrap();
    let saved = saved_twice(directory.path(), "splits", "--files in", "inventory.csv");
    assert_eq!(rows_of(&saved).len(), keys.len());
    assert!(
        saved.contains("\na%20b,5,,,,\n") && saved.contains("\n%23a,5,,,,true\n"),
        "{saved}"
    );
}

#[test]
fn saved_hosts_keep_their_names_and_racks() {
    let names = ["=one", "@two", "total", "a b|c/d", "host", "100%"];
    let lines = names
        .iter()
        .zip(1..)
        .map(|(name, number)| format!("  10.0.0.{number}:9866 ({name})\n"));
    let directory = tempfile::tempdir().unwrap();
    let hosts = format!(
        "Rack: /row 1,=a\n{}Rack: /r2\n  10.0.0.9:9866\n",
        String::from_iter(lines)
    );
    fs::write(directory.path().join("hosts"), hosts).unwrap();
    fs::write(
        directory.path().join("in"),
        "path,size,locations\n/a%20,5,10.0.0.1 10.0.0.4 10.0.0.9\n",
    )
    .unwrap();
    let saved = saved_twice(
        directory.path(),
        "splits",
        "--files in --cluster hosts",
        "topology.csv",
    );
    assert_eq!(rows_of(&saved).len(), names.len() + 1);
}

#[test]
fn a_table_that_is_not_marked_as_encoded_is_taken_literally() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(
        directory.path().join("in"),
        "path,size,block_size,locations,replication\n/a%20b+c,5,,,\n",
    )
    .unwrap();
    let splits = rows_of(&run_in(&directory, "splits --files in --csv -").ok().out);
    assert_eq!(splits[0]["path"], "/a%20b+c");
}
