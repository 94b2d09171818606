//! The program's manners: its errors, its files, and what it never lets out.

mod common;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use common::{ROOT, Ran, number, rows, rows_of, run, run_in, splitsim};
use tempfile::{TempDir, tempdir};

fn directory_with(files: &[(&str, &str)]) -> TempDir {
    let directory = tempdir().unwrap();
    files
        .iter()
        .for_each(|(name, text)| fs::write(directory.path().join(name), text).unwrap());
    directory
}

fn contents(directory: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(directory).unwrap().map(Result::unwrap);
    entries
        .map(|entry| {
            (
                entry.file_name().to_string_lossy().into(),
                fs::read(entry.path()).unwrap(),
            )
        })
        .collect()
}

#[test]
fn a_bad_scenario_is_refused_at_its_line_with_the_remedy() {
    for (text, line, remedy) in [
        ("runs = 2\n[cluster]\nnodse = 4", 3, "did you mean `nodes`?"),
        ("[cluster]\n\nnodes = 0", 3, "not from 1 to 100000"),
        ("[cluster]\nmemory = 64", 2, "give it a unit"),
        ("[job]\nrate = \"fast\"", 2, "50MB/s"),
        ("[job]\nformat = \"combin\"", 2, "did you mean `combine`?"),
        (
            "[[files]]\nsize = { uniform = { min = 9, max = 1 } }",
            2,
            "keep min at or below max",
        ),
        (
            "[[files]]\nsize = 1\n[conf]\nmapred.max.split.size = \"128m\"",
            4,
            "maxsize=134217728",
        ),
        (
            "[[files]]\nsize = 1\n[sweep]\nmaxsize = \"4GiB..1GiB\"",
            4,
            "lower value first",
        ),
        ("version = 3\nnovelty = true", 1, "newer splitsim"),
    ] {
        let directory = directory_with(&[("job.toml", text)]);
        run_in(&directory, "sweep job.toml")
            .refuses(&format!("job.toml, line {line}"))
            .says(remedy);
    }
    run("simulate --sizes 1GiB --set nodes=4").refuses("did you mean `cluster.nodes`?");
    run("splits --sizes 1,5GiB").refuses("could be one size or two");
    run("simulate").refuses("there is no input");
    run("sweep --sizes 1GiB -D mapred.max.split.size=128m --vary maxsize=64MiB")
        .ok()
        .says("Today's would be refused");
    run("simulate --files missing.txt").refuses("missing.txt");
}

#[test]
fn what_could_never_finish_is_refused_with_its_count() {
    run("splits --sizes 1TB -D mapred.max.split.size=1").refuses("1,000,000,000,000 pieces");
    run("splits --set files.size=1MiB --set files.count=9000000000").refuses("9,000,000,000 files");
    run("sweep --sizes 1GiB --vary maxsize=1..1GiB+1").refuses("settings, past the limit");
    let swept = rows("sweep --sizes 1TB --set runs=1 --vary maxsize=1,128MiB");
    assert!(swept[0]["refused"].contains("1,000,000,000,000") && swept[0]["job_s"].is_empty());
    assert!(swept[1]["refused"].is_empty() && number(&swept[1], "job_s") > 0.0);
}

#[test]
fn a_pasted_scenario_reads_like_a_clean_one() {
    let clean = "[cluster]\nnodes = 3\n[[files]]\nsize = \"1GiB\"\n";
    let pasted = format!("\u{feff}$ cat job.toml\n```toml\n{clean}```\n")
        .replace('\n', "\r")
        .replace("nodes =", "nodes\u{a0}=");
    let directory = directory_with(&[("clean.toml", clean), ("pasted.toml", &pasted)]);
    let [clean, pasted] = ["clean", "pasted"].map(|name| {
        run_in(&directory, &format!("simulate {name}.toml"))
            .ok()
            .out
    });
    assert_eq!(clean, pasted);
}

#[test]
fn later_settings_win() {
    let site = "<configuration><property><name>mapred.max.split.size</name><value>200</value></property>\
        <property><name>yarn.nodemanager.resource.memory-mb</name><value>4096</value></property></configuration>";
    let scenario = "[cluster]\nnodes = 1\nmemory = \"9GiB\"\n[[files]]\nsize = 1000\n[conf]\nmapred.max.split.size = 100";
    let directory = directory_with(&[("job.toml", scenario), ("site.xml", site)]);
    run_in(&directory, "simulate job.toml")
        .ok()
        .says("10 map tasks")
        .says("7 slots");
    run_in(&directory, "simulate job.toml --conf site.xml")
        .ok()
        .says("5 map tasks")
        .says("2 slots");
    run_in(
        &directory,
        "simulate job.toml --conf site.xml --set maxsize=500 --set cluster.memory=5GiB",
    )
    .ok()
    .says("2 map tasks")
    .says("3 slots");
    run_in(&directory, "simulate job.toml --sizes 300")
        .ok()
        .says("3 map tasks");
}

#[test]
fn a_sweep_of_text_obeys_maxsize_below_the_block_and_minsize_above_it() {
    let swept = rows("sweep --sizes 40GiB --set runs=2");
    for row in &swept {
        let is_above = number(row, "split_size") > 134_217_728.0;
        assert_eq!(
            row[if is_above { "minsize" } else { "maxsize" }],
            row["split_size"]
        );
        assert_eq!(
            number(row, "splits") * number(row, "split_size"),
            (40u64 << 30) as f64
        );
    }
    assert!(swept.len() >= 6);
    run("sweep --sizes 4GiB --vary maxsize=128MiB,1GiB")
        .ok()
        .says("128 MiB or 1 GiB");
}

#[test]
fn any_number_of_threads_writes_the_same_bytes() {
    let directory = tempdir().unwrap();
    for command in [
        "sweep $ROOT/configs/hive.toml --set runs=5 --set files.count=2000",
        "tune --sizes 3GiB,20MiB,700MiB --set runs=4",
    ] {
        let [one, many] = ["1", "5"].map(|threads| {
            let words = command.split(' ').map(|word| word.replace("$ROOT", ROOT));
            let ran = Ran::of(
                splitsim(&directory)
                    .env("RAYON_NUM_THREADS", threads)
                    .args(words)
                    .args(["--out", threads]),
            )
            .ok();
            (ran.out, contents(&directory.path().join(threads)))
        });
        assert!(one == many, "{command}");
    }
}

#[test]
fn a_saved_scenario_runs_again_from_its_own_directory() {
    let listings = "$ROOT/tests/data/listings";
    for flags in [
        format!(
            "--files {listings}/ls-R.txt --input /data/logs/clicks --format combine -D mapred.max.split.size=9000000"
        ),
        format!(
            "--files {listings}/fsck-racks.txt --cluster {listings}/topology.txt --conf $ROOT/tests/data/site"
        ),
        "$ROOT/configs/spark.toml --set runs=2".into(),
        "--data $ROOT/tests/data/splits/inputs/lines01.txt --format nline".into(),
    ] {
        let directory = tempdir().unwrap();
        run_in(&directory, &format!("simulate {flags} --out out")).ok();
        let out = directory.path().join("out");
        let again = run_in(&out, "simulate scenario.toml --csv - --out .")
            .ok()
            .out;
        assert_eq!(
            again,
            fs::read_to_string(out.join("simulate.csv")).unwrap(),
            "{flags}"
        );
        assert_eq!(
            rows_of(&again),
            rows(&format!("simulate {flags}")),
            "{flags}"
        );
    }
}

#[test]
fn out_never_replaces_a_file_that_splitsim_did_not_write() {
    let directory = directory_with(&[("report.md", "mine"), ("notes.txt", "mine too")]);
    let before = contents(directory.path());
    run_in(&directory, "simulate --sizes 1GiB --out .")
        .refuses("report.md")
        .says("The job takes");
    assert_eq!(contents(directory.path()), before);

    fs::remove_file(directory.path().join("report.md")).unwrap();
    run_in(&directory, "simulate --sizes 1GiB --out .").ok();
    run_in(&directory, "simulate --sizes 2GiB --out .").ok();
    fs::write(directory.path().join("scenario.toml"), "# edited").unwrap();
    let edited = contents(directory.path());
    run_in(&directory, "simulate --sizes 3GiB --out .").refuses("scenario.toml");
    run_in(
        &directory,
        "simulate --sizes 3GiB -D mapred.max.split.size=1g --out .",
    )
    .refuses("would make the job throw");
    assert!(contents(directory.path()) == edited && edited["notes.txt"] == b"mine too");
}

#[test]
fn no_result_replaces_an_input_and_init_replaces_nothing() {
    let directory = directory_with(&[("files.csv", "path,size\n/a,1\n")]);
    run_in(&directory, "splits --files files.csv --csv ./files.csv")
        .refuses("would replace this input");
    run_in(&directory, "init files.csv").refuses("files.csv");
    assert_eq!(
        contents(directory.path())["files.csv"],
        b"path,size\n/a,1\n"
    );
}

#[test]
fn no_secret_reaches_any_output() {
    let property =
        |name, value| format!("<property><name>{name}</name><value>{value}</value></property>");
    let properties = property("ssl.keystore.password", "hunter2")
        + &property("mapreduce.map.java.opts", "-Dkey=hunter2 -Xmx800m");
    let scenario = "[conf]\n\"fs.s3a.secret.key\" = \"hunter2\"";
    let directory = directory_with(&[
        (
            "site.xml",
            &format!("<configuration>{properties}</configuration>"),
        ),
        ("job.toml", scenario),
    ]);
    let ran = run_in(&directory, "tune job.toml --sizes 1GiB --conf site.xml -D db.password=hunter2 -D spark.master=spark://me:hunter2@host --out out").ok();
    let written = contents(&directory.path().join("out"));
    for text in written
        .values()
        .map(|bytes| String::from_utf8_lossy(bytes).into_owned())
        .chain([ran.text()])
    {
        assert!(!text.contains("hunter2") && !text.contains("password"));
    }
    assert!(String::from_utf8_lossy(&written["scenario.toml"]).contains("-Xmx800m"));
}

#[test]
fn no_password_in_a_typed_uri_reaches_any_output() {
    let uri = "s3a://key:hunter2@bucket/t";
    let scenario = format!(
        "[[files]]\npath = '{uri}'\nsize = '9GiB'\n[[traits]]\nmatch = '{uri}/*'\nsplittable = false"
    );
    let directory = directory_with(&[
        ("job.toml", &scenario),
        ("files.csv", "path,size\ns3a://bucket/t/a,5\n"),
    ]);
    for flags in [
        "job.toml".to_owned(),
        format!("--files files.csv --input {uri} --format combine --pool {uri}/**"),
        format!("--files files.csv --input {uri}/missing"),
        format!("--data {uri}"),
        format!("--sizes {uri}"),
    ] {
        let ran = run_in(&directory, &format!("splits {flags} --out out"));
        let written = contents(&directory.path().join("out"));
        assert!(
            ran.text().contains("s3a://bucket/t") && !ran.text().contains("hunter2"),
            "{}",
            ran.text()
        );
        assert!(
            written
                .values()
                .all(|bytes| !String::from_utf8_lossy(bytes).contains("hunter2")),
            "{flags}"
        );
    }
}

#[test]
fn the_user_s_text_stays_text() {
    let listing = "path,size\n=cmd()<script>x</script>\u{1b}[31m.gz,90000000000\n/b,5\n";
    let directory = directory_with(&[
        ("files.csv", listing),
        ("=1+1.toml", "[[files]]\nsize = 5"),
        ("b.toml", "[[files]]\nsize = 9"),
    ]);
    let ran = run_in(&directory, "splits --files files.csv --out out")
        .ok()
        .says("cannot be split");
    let written = contents(&directory.path().join("out"));
    let text = |name: &str| String::from_utf8_lossy(&written[name]).into_owned();
    assert!(!ran.text().contains('\u{1b}') && !text("report.html").contains("<script"));
    assert!(text("splits.csv").contains(",'=cmd()") && !text("inventory.csv").contains("\n="));
    assert_eq!(
        rows_of(
            &run_in(&directory, "compare =1+1.toml b.toml --csv -")
                .ok()
                .out
        )[0]["name"],
        "'=1+1"
    );
}

#[test]
fn a_listing_can_come_down_a_pipe() {
    let listing = fs::read(format!("{ROOT}/tests/data/listings/ls-R.txt")).unwrap();
    let ran = Ran::of(
        splitsim(ROOT)
            .args(["sweep", "--files", "-", "--set", "runs=2"])
            .write_stdin(listing),
    );
    ran.ok()
        .says("141 files")
        .says("Read 151 files")
        .says("skipped 10 files hidden")
        .says("Assumed a block size")
        .says("Assumed 10 nodes");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_splitsim"));
    let mut child = command
        .args(["splits", "--sizes", "9TiB", "--csv", "-"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn colour_is_off_in_a_pipe_and_under_no_color() {
    let has_colour = |variables: &[(&str, &str)]| {
        let mut command = splitsim(ROOT);
        Ran::of(
            command
                .env_remove("NO_COLOR")
                .envs(variables.iter().copied())
                .args(["splits", "--sizes", "1GiB"]),
        )
        .text()
        .contains('\u{1b}')
    };
    assert!(
        !has_colour(&[])
            && has_colour(&[("CLICOLOR_FORCE", "1")])
            && !has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")])
    );
}

#[test]
fn every_command_has_examples_and_completions() {
    let script = run("completions bash").ok().out;
    for command in [
        "splits",
        "records",
        "simulate",
        "sweep",
        "compare",
        "tune",
        "plan",
        "calibrate",
        "init",
        "completions",
    ] {
        run(&format!("{command} --help"))
            .ok()
            .says("Examples:")
            .says(&format!("splitsim {command} "));
        assert!(script.contains(command));
    }
}

#[test]
fn what_could_be_meant_two_ways_is_refused_with_the_cause() {
    for setting in [
        "job.rate=50",
        "cluster.nic=10",
        "cluster.capacity=24",
        "files.block_size=128",
        "maxsize=128",
    ] {
        run(&format!("simulate --sizes 1GiB --set {setting}")).refuses("has no unit");
    }
    run("sweep --sizes 1GiB --vary job.rate=10,20").refuses("has no unit");
    run("sweep --sizes 1MiB --vary job.rate=10kB/s,20kB/s").ok();
    for deadline in ["06:00", "06:00:00"] {
        run(&format!("plan --sizes 1GiB --deadline {deadline}")).refuses("time of day");
    }
    run("simulate --sizes 1GiB --observed time=12:30").refuses("minutes, hours or a time of day");
}

#[test]
fn a_pattern_that_matches_nothing_is_never_passed_over() {
    run("splits --sizes 1GiB --set traits.match=part-* --set traits.splittable=false")
        .refuses("`**part-**`");
    run("splits --sizes 1GiB --format combine --pool /other/**").refuses("/input/part-00000");
    let directory = directory_with(&[(
        "job.toml",
        "[[traits]]\nmatch = '**.orc'\nsplittable = false",
    )]);
    run_in(&directory, "splits job.toml --sizes 1GiB")
        .ok()
        .says("(job.toml, line 2) matches no file");
}

#[test]
fn conf_takes_a_property_as_spark_submit_does() {
    let line = "splits --sizes 1GiB --format spark --conf spark.master=local[2] --conf spark.sql.files.maxPartitionBytes=64m";
    assert_eq!(rows(line).len(), 16);
}

#[test]
fn zstd_is_checked_and_may_start_with_a_skippable_frame() {
    run("splits --files tests/data/listings/bad-checksum.csv.zst").refuses("checksum");
    assert!(!rows("splits --files tests/data/listings/pzstd.csv.zst").is_empty());
}

#[test]
fn the_figures_include_the_total_time_and_the_slots() {
    let row = &rows("simulate --sizes 10GiB --set cluster.nodes=2")[0];
    assert!(
        (number(row, "total_s") - number(row, "planning_s") - number(row, "job_s")).abs() < 0.002
    );
    assert_eq!(row["slots"], "14");
}
