//! Prints the table of `docs/performance.md`: splitsim beside SimGrid, beside Hadoop, and beside itself.
//!
//! It installs nothing. A peer that is missing is left out, with the command that gets it.
//! `cargo bench --bench peers -- NAME...` runs only those parts.

mod inputs;
mod measure;
mod table;

use std::time::Instant;

use inputs::Form;
use measure::{ALL_CORES, SPLITSIM, builds, in_turn, once, time};
use strum::IntoEnumIterator;
use table::{Row, SPEEDUP};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const MAXSIZE: u64 = 256 << 20;

fn main() {
    let parts: [(&str, fn()); 6] = [
        ("simgrid", simgrid),
        ("hard", hard_cases),
        ("hadoop", hadoop),
        ("cores", cores),
        ("huge", huge),
        ("growth", growth),
    ];
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))
        .expect("the target directory is writable");
    std::env::set_current_dir(&directory).expect("it was just made");
    println!("{}", table::HEADER);
    for (name, part) in parts {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            part();
        }
    }
}

fn simgrid() {
    if !builds(&format!(
        "g++ -std=c++17 -O2 -DNDEBUG '{ROOT}/benches/peers/simgrid_maps.cpp' -o simgrid_maps -lsimgrid"
    )) {
        return eprintln!("SimGrid is left out. To get it: apt-get install g++ libsimgrid-dev");
    }
    for (nodes, tasks) in [(200, 20_000), (1000, 100_000)] {
        let simulate = format!(
            "'{SPLITSIM}' simulate {} --csv -",
            inputs::peer_scenario(nodes, tasks)
        );
        let peer = format!("./simgrid_maps {nodes} {tasks} 1");
        let [ours, theirs] = in_turn(5, [(&simulate, 1), (&peer, 1)]);
        let work = format!("`simulate`, {nodes} nodes, {tasks} tasks");
        Row::beside_peer(&work, &ours, "SimGrid", &theirs, 4.0).print();
    }
}

fn hard_cases() {
    let plain = format!(
        "'{SPLITSIM}' simulate {} --csv -",
        inputs::peer_scenario(1000, 100_000)
    );
    for (work, flags) in [
        (
            "The same, slow NICs and uplinks",
            "--set cluster.nic=20MB/s --set cluster.uplink=50MB/s",
        ),
        (
            "The same, all bytes from an object store through full uplinks",
            "--set cluster.storage=object --set cluster.uplink=1GB/s -D fs.s3a.block.size=128m",
        ),
        (
            "The same, 4 blocks a task, 3 of them through full uplinks",
            "-D dfs.blocksize=32m --set minsize=128MiB --set cluster.uplink=200MB/s",
        ),
        (
            "The same, FairScheduler",
            "-D yarn.resourcemanager.scheduler.class=FairScheduler",
        ),
        ("The same, hour-long tasks", "--set job.rate=37kB/s"),
        (
            "The same, 20,000 reduces",
            "-D mapreduce.job.reduces=20000 --set job.output=1",
        ),
    ] {
        let [ours, base] = in_turn(3, [(&format!("{plain} {flags}"), 1), (&plain, 1)]);
        let ratio = ours.seconds / base.seconds;
        Row {
            work: work.into(),
            ours: ours.time(),
            beside: format!("above, {}", base.time()),
            ratio: format!("{ratio:.1}x the time"),
            target: "3x".into(),
            is_met: ratio <= 3.0,
        }
        .print();
    }
}

fn hadoop() {
    let jars = format!("{ROOT}/target/hadoop");
    if !builds(&format!(
        "javac -cp '{jars}/*' -d classes '{ROOT}'/benches/peers/hadoop/*.java"
    )) {
        let fetch = "mvn -q -f benches/peers/hadoop/pom.xml dependency:copy-dependencies -DoutputDirectory=\"$PWD/target/hadoop\"";
        return eprintln!("Hadoop is left out. With Java 17 and Maven, to get it: {fetch}");
    }
    for files in [100_000, 1_000_000] {
        let inventory = inputs::listing(Form::Inventory, files, 1000);
        for format in ["text", "combine"] {
            let java =
                format!("java -cp 'classes:{jars}/*' TimeSplits {inventory} {format} {MAXSIZE}");
            let (count, theirs) = fastest_get_splits(&java);
            let ours = fastest_splits(&inventory, format, count);
            Row {
                work: format!("`{format}` splits of {files} files, in memory"),
                ours: time(ours),
                beside: format!("`getSplits` {}", time(theirs)),
                ratio: format!("{:.0}x", theirs / ours),
                target: format!("{SPEEDUP}x"),
                is_met: theirs / ours >= SPEEDUP,
            }
            .print();
            if files == 1_000_000 {
                let whole = format!(
                    "'{SPLITSIM}' splits --files {inventory} --format {format} --set maxsize={MAXSIZE}"
                );
                let peer = format!("{java} 1");
                let [ours, theirs] = in_turn(3, [(&whole, ALL_CORES), (&peer, ALL_CORES)]);
                Row::beside_peer("The same, whole process", &ours, "Hadoop", &theirs, 10.0).print();
            }
        }
    }
}

/// The number of splits that Hadoop makes, and the seconds of the fastest of five calls.
fn fastest_get_splits(java: &str) -> (usize, f64) {
    let output = once(&format!("{java} 5"), ALL_CORES).output;
    let mut splits = 0;
    let mut fastest = f64::MAX;
    for (count, seconds) in output.lines().filter_map(|line| line.split_once(' ')) {
        splits = count.parse().expect("a count");
        fastest = fastest.min(seconds.parse().expect("seconds"));
    }
    (splits, fastest)
}

/// The seconds of the fastest of five calls of `splits`, each of which must make `expected` splits.
fn fastest_splits(inventory: &str, format: &str, expected: usize) -> f64 {
    let request = splitsim::Request {
        files: Some(inventory.into()),
        format: format.parse().ok(),
        ..Default::default()
    };
    let scenario = request
        .load()
        .and_then(|scenario| scenario.with("maxsize", MAXSIZE))
        .expect("the inventory is sound");
    let mut fastest = f64::MAX;
    for _ in 0..5 {
        let began = Instant::now();
        let count = splitsim::splits(&scenario).map(|made| made.splits.len());
        fastest = fastest.min(began.elapsed().as_secs_f64());
        assert_eq!(count, Ok(expected));
    }
    fastest
}

fn cores() {
    let example = format!("'{ROOT}/configs/small-files.toml'");
    let sweep = format!("'{SPLITSIM}' sweep {example} --out out");
    let [two, one] = in_turn(3, [(&sweep, 2), (&sweep, 1)]);
    let gain = one.seconds / two.seconds;
    Row {
        work: "The README's `sweep`, two cores".into(),
        ours: two.time(),
        beside: format!("one core {}", one.time()),
        ratio: format!("{gain:.2}x"),
        target: "1.8x, under 3 s".into(),
        is_met: gain >= 1.8 && two.seconds < 3.0,
    }
    .print();
    for format in ["combine", "text", "tez", "spark"] {
        let tune = once(&format!("'{SPLITSIM}' tune {example} --format {format}"), 2);
        Row {
            work: format!("`tune` on its 200,000 files, `{format}`"),
            ours: tune.time(),
            target: "under 5 s".into(),
            is_met: tune.seconds < 5.0,
            ..Row::default()
        }
        .print();
    }
}

/// One row for the same work on input of one size and of ten times that.
fn tenfold(work: &str, rounds: usize, lines: [String; 2], most_mebibytes: Option<f64>) {
    const MAX_RATIO: f64 = 15.0;
    let [small, large] = in_turn(
        rounds,
        lines.each_ref().map(|line| (line.as_str(), ALL_CORES)),
    );
    let ratio = large.seconds / small.seconds;
    let limit = most_mebibytes.map_or(String::new(), |most| format!(", {most} MiB"));
    Row {
        work: work.into(),
        ours: large.time_and_memory(),
        beside: format!("a tenth, {}", small.time()),
        ratio: format!("{ratio:.1}x the time"),
        target: format!("{MAX_RATIO}x{limit}"),
        is_met: ratio <= MAX_RATIO && most_mebibytes.is_none_or(|most| large.mebibytes < most),
    }
    .print();
}

fn huge() {
    let population = "--set 'files.size={ lognormal = { median = \"1MiB\", sigma = 1.5 } }' --set runs=1 -D mapreduce.job.split.metainfo.maxsize=-1";
    for command in ["splits", "simulate"] {
        for format in ["text", "combine"] {
            let line = |nodes: u32| {
                let size = format!(
                    "--set files.count={} --set cluster.nodes={nodes}",
                    nodes * 1000
                );
                format!(
                    "'{SPLITSIM}' {command} {population} {size} --format {format} --set maxsize=128MiB"
                )
            };
            tenfold(
                &format!("`{command}`, `{format}`, 10 million files on 10,000 nodes"),
                1,
                [1000, 10_000].map(line),
                Some(2860.0),
            );
        }
    }
}

fn growth() {
    growth_of_readers();
    growth_of_commands();
}

fn growth_of_readers() {
    for form in Form::iter() {
        let line = |files| {
            format!(
                "'{SPLITSIM}' splits --files {}",
                inputs::listing(form, files, 200)
            )
        };
        tenfold(
            &format!("Reading {form}, 1 million files"),
            2,
            [100_000, 1_000_000].map(line),
            None,
        );
    }
    let calibrate = |maps| format!("'{SPLITSIM}' calibrate {} --out job", inputs::history(maps));
    tenfold(
        "`calibrate --out`, 100,000 tasks",
        2,
        [10_000, 100_000].map(calibrate),
        None,
    );
    let records = |lines: usize| {
        inputs::write(
            &format!("lines-{lines}.txt"),
            &"a key\tand a value of about usual length\n".repeat(lines),
        );
        format!("'{SPLITSIM}' records --data lines-{lines}.txt --csv records.csv")
    };
    tenfold(
        "`records --csv`, 5 million lines",
        2,
        [500_000, 5_000_000].map(records),
        None,
    );
}

fn growth_of_commands() {
    let commands = [
        "splits",
        "simulate",
        "sweep",
        "tune",
        "compare",
        "compare --engines",
        "plan --deadline 2min",
    ];
    let [small, medium, large] =
        [100, 10_000, 100_000].map(|files| inputs::listing(Form::Ls, files, 200));
    for command in commands {
        let line = |listing: &String| {
            format!("'{SPLITSIM}' {command} --files {listing} --set cluster.nodes=20 --out out")
        };
        tenfold(
            &format!("`{command} --out`, 100,000 files"),
            1,
            [&medium, &large].map(line),
            None,
        );
    }
    for command in commands {
        let line = format!("'{SPLITSIM}' {command} --files {small} --out out");
        let [ours] = in_turn(3, [(&line, ALL_CORES)]);
        Row {
            work: format!("`{command} --out`, 100 files"),
            ours: ours.time(),
            target: "100 ms".into(),
            is_met: ours.seconds < 0.1,
            ..Row::default()
        }
        .print();
    }
}
