//! Each engine's own rules for which files it reads, which settings it sees, and what it can cut.

mod common;

use std::collections::BTreeSet;
use std::fs;

use common::{Ran, json, number, rows, rows_of, run, run_in};
use tempfile::{TempDir, tempdir};

const MIB: u64 = 1 << 20;
const RECURSIVE: &str = "mapreduce.input.fileinputformat.input.dir.recursive";
const SPARK: &str = "--format spark -D spark.master=local[2]";

/// A directory with a listing, and perhaps site files.
struct Job(TempDir);

impl Job {
    fn of(paths: &[&str], size: u64) -> Self {
        let job = Self(tempdir().unwrap());
        let rows: String = paths
            .iter()
            .map(|path| format!("{path},{size}\n"))
            .collect();
        job.write("files.csv", &format!("path,size\n{rows}"));
        job
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn site(&self, file: &str, name: &str, value: u64) {
        self.write(file, &format!("<configuration><property><name>{name}</name><value>{value}</value></property></configuration>"));
    }

    fn run(&self, flags: &str) -> Ran {
        run_in(&self.0, &format!("splits --files files.csv {flags}"))
    }

    /// The path of each chunk, sorted and joined.
    #[track_caller]
    fn reads(&self, flags: &str) -> String {
        let mut paths: Vec<_> = rows_of(&self.run(&format!("{flags} --csv -")).ok().out)
            .into_iter()
            .map(|row| row["path"].clone())
            .collect();
        paths.sort();
        paths.join(" ")
    }

    #[track_caller]
    fn count(&self, flags: &str) -> usize {
        let chunks = rows_of(&self.run(&format!("{flags} --csv -")).ok().out);
        chunks
            .iter()
            .map(|row| &row["split"])
            .collect::<BTreeSet<_>>()
            .len()
    }
}

#[test]
fn each_format_has_its_own_way_with_a_subdirectory_of_its_input() {
    let job = Job::of(&["/t/a", "/t/old/b"], 5);
    for format in [
        "--format combine",
        "--format hive",
        SPARK,
        "--format org.apache.orc.mapreduce.OrcInputFormat",
    ] {
        assert_eq!(
            job.reads(&format!("--input /t {format}")),
            "/t/a",
            "{format}"
        );
        job.run(&format!("--input /t {format}"))
            .ok()
            .says("The job leaves out 1 file")
            .says("`/t/old/b`");
        assert_eq!(job.reads(format), "/t/a /t/old/b", "{format}");
    }
    for format in ["text", "mapred-text", "HiveInputFormat"] {
        assert_eq!(
            job.reads(&format!("--input /t --format {format}")),
            "/t/a /t/old/b"
        );
        job.run(&format!("--input /t --format {format}"))
            .ok()
            .says(&format!("taken to set `{RECURSIVE}=true`"));
        job.run(&format!(
            "--input /t --format {format} -D {RECURSIVE}=false"
        ))
        .refuses("/t/old/b");
    }
    for format in ["tez", "ParquetInputFormat"] {
        assert_eq!(
            job.reads(&format!(
                "--input /t --format {format} -D {RECURSIVE}=false"
            )),
            "/t/a /t/old/b"
        );
    }
    assert_eq!(job.reads("--input /t -D mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs=true"), "/t/a");
    assert_eq!(
        job.reads(&format!("--input /t --format combine -D {RECURSIVE}=true")),
        "/t/a /t/old/b"
    );
    assert_eq!(
        job.reads(&format!("--input /t {SPARK} -D recursiveFileLookup=true")),
        "/t/a /t/old/b"
    );
    assert_eq!(job.reads("--input /t/* --format combine"), "/t/a /t/old/b");
}

#[test]
fn lines_to_paste_keep_the_recursion_that_the_listing_implies() {
    let job = Job::of(&["/t/a", "/t/old/b"], 900 * MIB);
    job.run("--want 4")
        .ok()
        .says(&format!("-D {RECURSIVE}=true"));
    job.run(&format!("{SPARK} --want 4"))
        .ok()
        .says(".option(\"recursiveFileLookup\", \"true\")");
}

#[test]
fn spark_reads_partitions_to_any_depth_and_nothing_beside_them() {
    let job = Job::of(
        &[
            "/t/a",
            "/t/k=1/b",
            "/t/k=1/plain/c",
            "/t/_j=2/d",
            "/t/k=1/e._COPYING_",
        ],
        5,
    );
    assert_eq!(
        job.reads(&format!("--input /t {SPARK}")),
        "/t/_j=2/d /t/k=1/b /t/k=1/plain/c"
    );
    assert_eq!(
        job.reads("--format text"),
        "/t/a /t/k=1/b /t/k=1/e._COPYING_ /t/k=1/plain/c"
    );

    let conflicting = Job::of(&["/t/k=1/a", "/t/plain/b"], 5);
    conflicting
        .run(&format!("--input /t {SPARK}"))
        .ok()
        .says("taken to set `recursiveFileLookup=true`");
    conflicting
        .run(&format!("--input /t {SPARK} -D recursiveFileLookup=false"))
        .refuses("would fail");
}

#[test]
fn only_spark_reads_an_input_path_with_a_hidden_name() {
    let job = Job::of(&["/_raw/t/a", "/_raw/t/_SUCCESS", "/_raw/t/_tmp/b"], 5);
    assert_eq!(job.reads(""), "/_raw/t/a");
    assert_eq!(job.reads("--input /_raw/t/*"), "/_raw/t/a");
    job.run("--input /_raw/t/_tmp").refuses("`/_raw/t/_tmp/*`");
    assert_eq!(job.reads("--input /_raw/t/_tmp/*"), "/_raw/t/_tmp/b");
    assert_eq!(
        job.reads(&format!("--input /_raw/t/_tmp {SPARK}")),
        "/_raw/t/_tmp/b"
    );
}

#[test]
fn input_paths_match_whole_names_and_one_given_twice_is_read_twice() {
    let job = Job::of(&["hdfs://nn:8020/logs/a", "hdfs://nn:8020/logs2/b"], 5);
    assert_eq!(job.reads("--input /logs"), "hdfs://nn:8020/logs/a");
    assert_eq!(job.count("--input /logs --input /logs/a"), 2);
    assert_eq!(
        Job::of(&["logs/a", "other/b"], 5).reads("--input s3://bucket/logs"),
        "logs/a"
    );
}

#[test]
fn each_engine_sees_only_its_own_site_files() {
    let job = Job::of(&["/t/a"], 1024 * MIB);
    job.site("mapred-site.xml", "mapred.max.split.size", 64 * MIB);
    assert_eq!(job.count("--conf . --format text"), 16);
    assert_eq!(job.count("--conf . --format hive --set cluster.nodes=1"), 4);
    job.site("hive-site.xml", "mapred.max.split.size", 32 * MIB);
    assert_eq!(job.count("--conf . --format text"), 16);
    assert_eq!(job.count("--conf . --format hive"), 32);
    job.run("--conf . --format text --out saved")
        .ok()
        .says("does not load `hive-site.xml`");
    run_in(&job.0, "splits saved/scenario.toml")
        .ok()
        .says("16 splits");
    run_in(&job.0, "splits saved/scenario.toml --format hive")
        .ok()
        .says("32 splits");

    job.site("hive-site.xml", "tez.grouping.split-count", 2);
    job.site("tez-site.xml", "tez.grouping.split-count", 5);
    job.run("--conf hive-site.xml --conf tez-site.xml --format tez")
        .ok()
        .says("split-count = 2 decides");
}

#[test]
fn the_encoding_decides_whether_a_file_splits() {
    let count = |path: &str, flags: &str| Job::of(&[path], 1024 * MIB).count(flags);
    assert_eq!(count("/t/a.parquet.snappy", SPARK), 8);
    assert_eq!(count("/t/a.deflate", "--format SequenceFileInputFormat"), 8);
    assert_eq!(count("/t/a.deflate", "--format text"), 1);
    assert_eq!(count("/t/a.xml", SPARK), 1);
    assert_eq!(count("/t/a.xml", "--format text"), 8);
    // The combining classes look at nothing but the suffix.
    assert_eq!(
        count(
            "/t/a.deflate",
            "--format CombineSequenceFileInputFormat --set maxsize=128MiB"
        ),
        1
    );
    assert_eq!(count("/t/A.GZ", "--set cluster.hadoop=3.3"), 8);
    assert_eq!(
        count(
            "/t/a.parquet",
            "--format ParquetInputFormat -D parquet.split.files=false"
        ),
        1
    );

    let lzo = Job::of(
        &["/t/a.lzo", "/t/a.lzo.index", "/t/b.lzo", "/t/c.txt"],
        1024 * MIB,
    );
    assert_eq!(lzo.count("--format LzoTextInputFormat"), 8 + 1);
}

#[test]
fn each_store_has_its_own_block_size() {
    let count = |path: &str, flags: &str| Job::of(&[path], 1024 * MIB).count(flags);
    assert_eq!(
        count("s3a://logs/a", "-D fs.s3a.bucket.logs.block.size=256M"),
        4
    );
    assert_eq!(
        count("s3a://other/a", "-D fs.s3a.bucket.logs.block.size=256M"),
        32
    );
    assert_eq!(count("s3n://logs/a", ""), 16);
    assert_eq!(count("wasbs://c@account.blob.core.windows.net/a", ""), 2);
    assert_eq!(count("abfss://c@account.dfs.core.windows.net/a", ""), 4);
}

#[test]
fn what_changes_the_splits_and_is_not_modelled_stops_the_answer() {
    let class = "-D mapreduce.job.inputformat.class=com.example.WholeFileInputFormat";
    run(&format!("splits --sizes 2GiB {class}")).refuses("WholeFileInputFormat");
    run(&format!("splits --sizes 2GiB {class} --format text")).ok();
    run("splits --sizes 2GiB --format com.example.TextInputFormat").refuses("acts like");
    for flags in [
        "--format hive -D hive.input.format=org.example.Other",
        "--format tez -D hive.tez.input.format=org.example.Other",
        "--format spark -D mapreduce.input.pathFilter.class=org.example.Other",
    ] {
        run(&format!("splits --sizes 2GiB {flags}")).refuses("org.example.Other");
    }
    assert!(
        run("splits --sizes 1GiB -D my.own.setting=1")
            .ok()
            .out
            .contains("`my.own.setting`")
    );
}

#[test]
fn with_no_format_the_evidence_names_the_engine() {
    let format_of = |job: &Job, flags: &str| {
        let answer: serde_json::Value =
            serde_json::from_str(&job.run(&format!("{flags} --json -")).ok().out).unwrap();
        answer["format"].as_str().unwrap().to_owned()
    };
    let text = Job::of(&["/t/a.csv"], MIB);
    text.write("query.sql", "set mapred.max.split.size=1000000;\nselect 1;");
    text.write("spark-defaults.conf", "spark.executor.cores 2");
    assert_eq!(format_of(&text, ""), "text");
    assert_eq!(format_of(&text, "--conf query.sql"), "hive");
    assert_eq!(
        format_of(&text, "--conf query.sql -D hive.execution.engine=tez"),
        "tez"
    );
    assert_eq!(format_of(&text, "--conf spark-defaults.conf"), "spark");
    assert_eq!(
        format_of(&Job::of(&["/t/a.snappy.parquet"], MIB), ""),
        "spark"
    );
    assert_eq!(format_of(&Job::of(&["/t/a.orc"], MIB), ""), "hive");
}

#[test]
fn a_setting_s_figures_do_not_depend_on_its_neighbours() {
    let sweep = "sweep --set runs=200 --set files.count=6 --set files.size=100MiB --set cluster.nodes=6 --format combine \
                 --set maxsize=250MiB -D dfs.replication=1 --vary minsize_per_node=";
    assert_eq!(
        rows(&format!("{sweep}150MiB,250MiB"))[1],
        rows(&format!("{sweep}250MiB"))[0]
    );
}

#[test]
fn each_run_is_decided_by_its_own_files() {
    let job = "simulate --set runs=1000 --set files.count=4 --set 'files.size={ uniform = { min = \"1MiB\", max = \"63MiB\" } }'";
    let times: Vec<_> = (1..=6)
        .map(|seed| {
            number(
                &rows(&format!(
                    "{job} -D mapreduce.job.ubertask.enable=true --set seed={seed}"
                ))[0],
                "job_s",
            )
        })
        .collect();
    assert!(
        times
            .iter()
            .all(|time| (time / times[0] - 1.0).abs() < 0.05),
        "{times:?}"
    );

    let limited = json(&format!(
        "{job} --set maxsize=32MiB -D mapreduce.job.max.map=5"
    ));
    assert!((1..1000).contains(&limited["failed_runs"].as_u64().unwrap()));
    assert_eq!(limited["findings"][0]["code"], "failed_runs");
}

#[test]
fn the_first_line_names_the_engine_and_the_queue_and_the_rest_is_on_standard_output() {
    let ran = run("simulate --sizes 1GiB --set cluster.nodes=2").ok();
    assert_eq!(
        ran.out.lines().next(),
        Some("1 file, 1 GiB, read by MapReduce, on 2 nodes, in the queue `default`, with 14 slots")
    );
    assert!(ran.out.contains("uncalibrated") && ran.err.is_empty());
}

#[test]
fn flags_that_repeat_or_share_a_pipe_lose_nothing() {
    assert_eq!(
        rows("sweep --sizes 1GiB --set runs=1 --vary maxsize=32MiB --vary maxsize=64MiB").len(),
        2
    );
    assert_eq!(rows("splits --sizes 1GiB --set split_size=256MiB").len(), 4);
    let job = Job::of(&[], 0);
    job.write("a.toml", "[cluster]\nnodes = 2");
    let mut compare = common::splitsim(&job.0);
    Ran::of(
        compare
            .args(["compare", "a.toml", "a.toml", "--files", "-"])
            .write_stdin("path,size\n/a,5\n"),
    )
    .ok();
}

#[test]
fn a_file_of_fair_queues_with_no_ceilings_means_fair_scheduler() {
    let job = Job::of(&["/t/a"], MIB);
    job.write(
        "fair-scheduler.xml",
        r#"<allocations><queue name="etl"><weight>2</weight></queue></allocations>"#,
    );
    let slots = |flags: &str| {
        let line = format!("simulate --files files.csv --set cluster.cores=4 {flags} --csv -");
        number(&rows_of(&run_in(&job.0, &line).ok().out)[0], "slots")
    };
    // Only FairScheduler counts cores by default.
    assert_eq!(slots("--conf fair-scheduler.xml"), 39.0);
    assert_eq!(
        slots(
            "--conf fair-scheduler.xml -D yarn.resourcemanager.scheduler.class=CapacityScheduler"
        ),
        78.0
    );
}
