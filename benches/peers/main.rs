//! Prints the table of `docs/performance.md`: splitsim beside SimGrid, beside Hadoop, and beside itself.
//!
//! It installs nothing. A peer that is missing is left out, with the command that gets it.
//! `cargo bench --bench peers -- NAME...` runs only those parts.

mod inputs;
mod measure;

use std::time::Instant;

use measure::{SPLITSIM, builds, in_turn, once, row, time};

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
    println!("| Work | splitsim | Beside | Ratio | Target | |\n|---|--:|--:|--:|---|---|");
    parts
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
        .for_each(|(_, part)| part());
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
        let [ours, theirs] = in_turn(
            5,
            [
                (&simulate, 1),
                (&format!("./simgrid_maps {nodes} {tasks} 1"), 1),
            ],
        );
        let (speed, memory) = (
            theirs.seconds / ours.seconds,
            theirs.mebibytes / ours.mebibytes,
        );
        let (work, ratio) = (
            format!("`simulate`, {nodes} nodes, {tasks} tasks"),
            format!("{speed:.1}x, 1/{memory:.1}"),
        );
        let beside = format!("SimGrid {}", theirs.time_and_memory());
        row(
            &work,
            &ours.time_and_memory(),
            &beside,
            &ratio,
            "20x, 1/4",
            speed >= 20.0 && memory >= 4.0,
        );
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
        row(
            work,
            &ours.time(),
            &format!("above, {}", base.time()),
            &format!("{ratio:.1}x the time"),
            "3x",
            ratio <= 3.0,
        );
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
        let inventory = inputs::listing("inventory", files, 1000);
        for format in ["text", "combine"] {
            let java =
                format!("java -cp 'classes:{jars}/*' TimeSplits {inventory} {format} {MAXSIZE}");
            let calls = once(&format!("{java} 5"), 0).output;
            let calls = calls
                .lines()
                .filter_map(|line| line.split_once(' '))
                .map(|(count, seconds)| (count.parse(), seconds.parse()));
            let (count, theirs) = calls.fold((0, f64::MAX), |(_, least), call| {
                (
                    call.0.expect("a count"),
                    least.min(call.1.expect("seconds")),
                )
            });

            let request = splitsim::Request {
                files: Some(inventory.clone().into()),
                format: format.parse().ok(),
                ..Default::default()
            };
            let scenario = request
                .load()
                .and_then(|scenario| scenario.with("maxsize", MAXSIZE))
                .expect("the inventory is sound");
            let timed = |_| {
                let began = Instant::now();
                assert_eq!(
                    splitsim::splits(&scenario).map(|made| made.splits.len()),
                    Ok(count)
                );
                began.elapsed().as_secs_f64()
            };
            let ours = (0..5).map(timed).fold(f64::MAX, f64::min);
            let (work, beside) = (
                format!("`{format}` splits of {files} files, in memory"),
                format!("`getSplits` {}", time(theirs)),
            );
            row(
                &work,
                &time(ours),
                &beside,
                &format!("{:.0}x", theirs / ours),
                "20x",
                theirs / ours >= 20.0,
            );
            if files == 1_000_000 {
                let whole = format!(
                    "'{SPLITSIM}' splits --files {inventory} --format {format} --set maxsize={MAXSIZE}"
                );
                let [ours, theirs] = in_turn(3, [(&whole, 0), (&format!("{java} 1"), 0)]);
                let (speed, memory) = (
                    theirs.seconds / ours.seconds,
                    theirs.mebibytes / ours.mebibytes,
                );
                let (beside, ratio) = (
                    format!("Hadoop {}", theirs.time_and_memory()),
                    format!("{speed:.1}x, 1/{memory:.1}"),
                );
                row(
                    "The same, whole process",
                    &ours.time_and_memory(),
                    &beside,
                    &ratio,
                    "20x, 1/10",
                    speed >= 20.0 && memory >= 10.0,
                );
            }
        }
    }
}

fn cores() {
    let example = format!("'{ROOT}/configs/small-files.toml'");
    let sweep = format!("'{SPLITSIM}' sweep {example} --out out");
    let [two, one] = in_turn(3, [(&sweep, 2), (&sweep, 1)]);
    let (gain, beside) = (
        one.seconds / two.seconds,
        format!("one core {}", one.time()),
    );
    row(
        "The README's `sweep`, two cores",
        &two.time(),
        &beside,
        &format!("{gain:.2}x"),
        "1.8x, under 3 s",
        gain >= 1.8 && two.seconds < 3.0,
    );
    for format in ["combine", "text", "tez", "spark"] {
        let tune = once(&format!("'{SPLITSIM}' tune {example} --format {format}"), 2);
        row(
            &format!("`tune` on its 200,000 files, `{format}`"),
            &tune.time(),
            "",
            "",
            "under 5 s",
            tune.seconds < 5.0,
        );
    }
}

/// One row for the same work on input of one size and of ten times that.
fn tenfold(work: &str, rounds: usize, lines: [String; 2], most_mebibytes: Option<f64>) {
    let [small, large] = in_turn(rounds, [0, 1].map(|index| (lines[index].as_str(), 0)));
    let (ratio, limit) = (
        large.seconds / small.seconds,
        most_mebibytes.map_or(String::new(), |most| format!(", {most} MiB")),
    );
    let is_met = ratio <= 15.0 && most_mebibytes.is_none_or(|most| large.mebibytes < most);
    let beside = format!("a tenth, {}", small.time());
    row(
        work,
        &large.time_and_memory(),
        &beside,
        &format!("{ratio:.1}x the time"),
        &format!("15x{limit}"),
        is_met,
    );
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
    for form in ["inventory", "ls", "fsck", "oiv", "s3"] {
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
    let calibrate = |maps| format!("'{SPLITSIM}' calibrate {} --out out", inputs::history(maps));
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
        [100, 10_000, 100_000].map(|files| inputs::listing("ls", files, 200));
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
        let [ours] = in_turn(
            3,
            [(
                &format!("'{SPLITSIM}' {command} --files {small} --out out"),
                0,
            )],
        );
        row(
            &format!("`{command} --out`, 100 files"),
            &ours.time(),
            "",
            "",
            "100 ms",
            ours.seconds < 0.1,
        );
    }
}
