//! No result takes the place of something that the user would miss.

#![cfg(unix)]

mod common;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use common::{ROOT, shell};
use tempfile::{TempDir, tempdir};

/// A directory with two histories in `runs`, after `setup` has run there.
fn prepared(setup: &str) -> TempDir {
    let directory = tempdir().unwrap();
    shell(
        &directory,
        &format!("mkdir runs; cp {ROOT}/tests/data/jobs/scan-4[._]* {ROOT}/tests/data/jobs/scan-24[._]* runs"),
    )
    .ok();
    shell(&directory, setup).ok();
    directory
}

fn text(directory: impl AsRef<Path>, name: &str) -> String {
    String::from_utf8_lossy(&fs::read(directory.as_ref().join(name)).unwrap()).into_owned()
}

#[test]
fn no_result_replaces_what_was_read_however_it_was_reached() {
    let include = r#"<configuration xmlns:xi="x"><xi:include href="more.xml"/></configuration>"#;
    let directory = prepared(&format!(
        "mkdir d conf; echo a > d/words.txt; printf 'path,size\\n/a,5\\n' > in.csv; ln -s in.csv link.csv
         echo '{include}' > conf/yarn-site.xml; echo '<configuration/>' | tee conf/more.xml > runs/scan-4_conf.xml
         printf '[input]\\nlisting = \"in.csv\"' > job.toml"
    ));
    for (input, command) in [
        ("d/words.txt", "splits --data d --csv d/words.txt"),
        (
            "conf/yarn-site.xml",
            "splits --sizes 1GiB --conf conf --json conf/yarn-site.xml",
        ),
        (
            "conf/more.xml",
            "splits --sizes 1GiB --conf conf --json conf/more.xml",
        ),
        (
            "runs/scan-4.jhist.gz",
            "calibrate runs --json runs/scan-4.jhist.gz",
        ),
        (
            "runs/scan-4_conf.xml",
            "calibrate runs/scan-4.jhist.gz --csv runs/scan-4_conf.xml",
        ),
        ("in.csv", "splits --files - --csv in.csv < in.csv"),
        ("in.csv", "simulate job.toml --attempts link.csv"),
        ("in.csv", "compare job.toml job.toml --csv in.csv"),
    ] {
        let before = text(&directory, input);
        shell(&directory, &format!("splitsim {command}")).refuses("would replace this input");
        assert_eq!(text(&directory, input), before, "{command}");
    }
}

#[test]
fn only_calibrate_replaces_a_calibration() {
    let directory = prepared("splitsim calibrate . --out job");
    let calibration = text(&directory, "job/scenario.toml");
    shell(&directory, "splitsim simulate --sizes 1GiB --out job").refuses("this is a calibration");
    shell(&directory, "splitsim calibrate . --out job").ok();

    shell(
        &directory,
        "splitsim simulate job/scenario.toml --set job.rate=5MB/s --out job",
    )
    .ok();
    assert_eq!(text(&directory, "job/scenario.toml"), calibration);
    assert!(text(&directory, "job/simulate/scenario.toml").contains("5MB/s"));
    assert!(text(&directory, "job/report.md").contains("splitsim simulate simulate/scenario.toml"));

    for rate in ["5MB/s", "6MB/s"] {
        shell(
            &directory,
            &format!("splitsim simulate job/scenario.toml --set job.rate={rate} --out copy"),
        )
        .ok();
    }
}

#[test]
fn a_file_that_the_shell_holds_open_is_added_to() {
    let directory = prepared("ln -s /dev/stdout out");
    for redirection in ["out >> log", "/dev/stderr 2>> log", "/dev/fd/3 3>> log"] {
        shell(
            &directory,
            &format!("echo earlier > log; splitsim splits --sizes 1GiB --csv {redirection}"),
        )
        .ok();
        assert!(
            text(&directory, "log").starts_with("earlier\nsplit,path"),
            "{redirection}"
        );
    }
}

#[test]
fn two_results_cannot_share_a_path() {
    let directory = prepared("ln -s . here");
    for flags in [
        "--csv a --json ./here/a",
        "--csv - --json /dev/stdout",
        "--csv o/report.md --out o",
    ] {
        shell(&directory, &format!("splitsim splits --sizes 1GiB {flags}")).refuses("two results");
    }
    shell(
        &directory,
        "splitsim splits --sizes 1GiB --csv /dev/null --json /dev/null",
    )
    .ok();
}

#[test]
fn a_closed_pipe_does_not_hide_a_failed_save() {
    let directory = prepared("mkdir mine; echo mine > mine/report.md");
    let line = "(splitsim splits --sizes 10TiB --csv - --out mine; echo $? > status) | head -1";
    shell(&directory, line).says("nothing was saved");
    assert_eq!(text(&directory, "status"), "2\n");
}

#[test]
fn a_replaced_file_keeps_its_mode() {
    let directory =
        prepared("splitsim splits --sizes 1GiB --csv x.csv --out o; chmod 600 x.csv o/splits.csv");
    shell(
        &directory,
        "splitsim splits --sizes 2GiB --csv x.csv --out o",
    )
    .ok();
    for name in ["x.csv", "o/splits.csv"] {
        assert_eq!(
            fs::metadata(directory.path().join(name))
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o600
        );
    }
}

#[test]
fn out_clears_what_an_interrupted_run_left_and_nothing_else() {
    let directory = prepared("mkdir o; touch o/.splitsim-a1B2c3.tmp o/.splitsim-backup");
    shell(&directory, "splitsim splits --sizes 1GiB --out o").ok();
    assert_eq!(
        shell(&directory, "ls -d o/.splitsim-*").out,
        "o/.splitsim-backup\n"
    );
}
