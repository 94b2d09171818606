//! Each mistake is noted when it is made, with the line to write, and a sound setting draws no warning.

mod common;

use common::run;

const SMALL: &str = "--set files.count=5000 --set files.size=1MiB";
const LOCATED: &str = "--files tests/data/listings/inventory.csv";

#[test]
fn each_mistake_is_noted_with_its_remedy() {
    let (max, min) = ("-D mapred.max.split.size", "-D mapred.min.split.size");
    let cases = [
        (
            format!("--sizes 1GiB --format mapred-text {max}=67108864"),
            "maxsize`, set to 67108864, is ignored",
            "mapreduce.job.maps=16",
        ),
        (
            "--sizes 1GiB -D mapreduce.job.maps=32".into(),
            "maps`, set to 32, is ignored",
            "maxsize=33554432",
        ),
        (
            "--sizes 1GiB --format mapred-text -D mapred.map.tasks=4".into(),
            "only a hint, and gives 8 splits",
            "minsize=268435456",
        ),
        (
            format!("{LOCATED} -D dfs.blocksize=8m"),
            "keep their blocks of 2 MiB",
            "minsize=8388608",
        ),
        (
            format!("--sizes 4GiB {max}=536870912"),
            "it can only shrink splits",
            "minsize=536870912",
        ),
        (
            format!("--sizes 4GiB {max}=67108864 {min}=268435456"),
            "and wins",
            "minsize=67108864",
        ),
        (
            format!("{SMALL} {min}=268435456"),
            "never merges files: 5,000 files",
            "CombineTextInputFormat",
        ),
        (
            format!("{SMALL} --format combine {min}=268435456"),
            "minsize`, set to 268435456, is ignored",
            "maxsize=268435456",
        ),
        (
            format!("{SMALL} --format combine"),
            "has no maxsize",
            "maxsize=",
        ),
        (
            format!(
                "--set files.count=90 --set files.size=100MiB --format combine {max}=134217728"
            ),
            "is no ceiling",
            "maxsize=67108864",
        ),
        (
            "--set files.size=20GiB --set files.suffix=.gz".into(),
            "`/input/part-00000.gz` (20 GiB) cannot be split",
            "it would be about",
        ),
        (
            format!("--sizes 4GiB {min}=256000000"),
            "just misses 268435456",
            "minsize=268435456",
        ),
        (
            "--sizes 1GiB -D mapreduce.input.fileinputformat.split.maxsiez=5".into(),
            "is no property",
            "split.maxsize`?",
        ),
        (
            "--sizes 1GiB -D mapreduce.max.split.size=5".into(),
            "is no property",
            "split.maxsize`?",
        ),
        (
            format!("--sizes 1GiB --format spark {max}=67108864"),
            "maxsize`, set to 67108864, is ignored",
            "--conf spark.sql.files.maxPartitionBytes=67108864",
        ),
        (
            "--sizes 1GiB --format tez -D tez.am.grouping.max-size=99999999".into(),
            "max-size`, set to 99999999, is ignored",
            "set tez.grouping.max-size=99999999;",
        ),
        (
            "--sizes 1GiB -D mapred.job.reuse.jvm.num.tasks=-1".into(),
            "YARN starts a new JVM for every task",
            "ubertask.enable=true",
        ),
        (
            "--sizes 10GiB --set cluster.nodes=10".into(),
            "80 tasks are 2 more than 1 full wave of 78 slots",
            "minsize=",
        ),
        (SMALL.into(), "Start-up is 98%", "CombineTextInputFormat"),
        (
            "--sizes 50kB --set traits.line_length=100 --format nline".into(),
            "one line a map, which makes 500 tasks",
            "linespermap=5",
        ),
        (
            format!("{SMALL} -D mapreduce.job.split.metainfo.maxsize=100000"),
            "Make fewer splits",
            "CombineTextInputFormat",
        ),
        (
            format!("{SMALL} --set cluster.nodes=60 --format combine {max}=1073741824"),
            "Hadoop keeps the first 15",
            "maxsize=16777216",
        ),
        (
            format!("{SMALL} --set files.partitions=2000 --set cluster.storage=object"),
            "will plan 5,000 files",
            "num-threads=16",
        ),
        (
            "configs/spark.toml".into(),
            "would read nothing",
            "maxPartitionBytes=134217728",
        ),
        (
            "--files tests/data/splits/inputs/hive-odd-files.csv --format hive".into(),
            "silently skips 1 file",
            "recursive=true;",
        ),
    ];
    for (flags, note, remedy) in cases {
        run(&format!("splits {flags}")).ok().says(note).says(remedy);
    }
}

#[test]
fn every_command_gives_the_notes() {
    for command in [
        "simulate",
        "sweep",
        "tune",
        "compare",
        "plan --deadline 1min",
    ] {
        run(&format!(
            "{command} --sizes 1GiB -D mapreduce.job.maps=32 --set runs=2"
        ))
        .ok()
        .says("maps`, set to 32, is ignored");
    }
    run("sweep --sizes 1GiB --format mapred-text --vary maxsize=16MiB..64MiB")
        .ok()
        .says("sweeping it changes nothing");
}

#[test]
fn sound_settings_draw_no_warning() {
    for flags in [
        "--sizes 300MiB,10MiB".into(),
        "--sizes 100GiB --set cluster.nodes=40 --set minsize=512MiB --conf tests/data/site".into(),
        "--sizes 1GiB --set maxsize=64MiB -D mapred.min.split.size=1".into(),
        "--sizes 1GiB --format mapred-text -D mapreduce.job.maps=16".into(),
        "--sizes 1GiB -D dfs.blocksize=256m".into(),
        format!("{SMALL} --format combine --set maxsize=128MiB"),
        "--set files.count=600 --set files.size=200MiB --set files.suffix=.gz".into(),
        "configs/hive.toml".into(),
        "configs/tez.toml".to_owned(),
    ] {
        let text = run(&format!("simulate {flags} --set runs=1")).ok().text();
        assert!(!text.contains("Warning"), "{flags}: {text}");
    }
}
