//! The library, as another crate uses it.

use std::path::Path;

use serde_json::{json, to_value};
use splitsim::{
    Bytes, Chunk, Cluster, Code, ErrorKind, File, Format, Goal, Input, InputFormat, Rate, Request,
    Result, Scenario, Span, Splits,
};

const MAXSIZE: &str = "mapreduce.input.fileinputformat.split.maxsize";
const BATCH_SIZE: &str = "test.batch.size";

/// Puts as many of its equal files into a split as fit the size in its property, and one where that is unset.
struct Batches;

impl InputFormat for Batches {
    fn split(&self, input: Input<'_>) -> Result<Splits> {
        let size: u64 = input
            .property(BATCH_SIZE)
            .map_or(0, |text| text.parse().unwrap());
        let whole = |file| Chunk {
            file,
            offset: 0,
            length: input.size(file),
        };
        let chunks: Vec<_> = input.files().map(whole).collect();
        let mut splits = Splits::default();
        for batch in chunks.chunks((size / chunks[0].length).max(1) as usize) {
            splits.push(batch.iter().copied(), []);
        }
        Ok(splits)
    }

    fn size_property(&self) -> Option<&'static str> {
        Some(BATCH_SIZE)
    }
}

fn files(count: usize, size: Bytes) -> impl Iterator<Item = File> {
    (0..count).map(move |number| File::new(&format!("/in/{number:04}"), size))
}

fn one_gib() -> Scenario {
    Scenario::builder()
        .files(files(1, Bytes::gib(1)))
        .runs(2)
        .build()
        .unwrap()
}

fn batched() -> Scenario {
    let builder = Scenario::builder().files(files(512, Bytes::mib(2)));
    let scenario = builder.cluster(Cluster::new(2)).runs(2).build().unwrap();
    scenario.with_input_format(Batches)
}

fn split_count(scenario: &Scenario) -> usize {
    splitsim::splits(scenario).unwrap().splits.len()
}

#[test]
fn a_built_scenario_is_the_same_as_its_toml() {
    let built = Scenario::builder()
        .cluster(Cluster::new(4).racks(2).node_size(Bytes::gib(16), 16))
        .files(files(40, Bytes::mib(64)))
        .format(Format::Combine)
        .property(MAXSIZE, 128 << 20)
        .costs(Span::from_secs(3.0), Span::from_millis(50), Rate(20e6))
        .runs(3)
        .build()
        .unwrap();
    let parsed: Scenario = r#"
        runs = 3
        cluster = { nodes = 4, racks = 2, memory = "16GiB", cores = 16 }
        files = [{ count = 40, size = "64MiB" }]
        job = { format = "combine", startup = "3s", open = "50ms", rate = "20MB/s" }
        conf = { "mapred.max.split.size" = 134217728 }
    "#
    .parse()
    .unwrap();
    let [built, parsed] = [built, parsed].map(|scenario| splitsim::simulate(&scenario).unwrap());
    assert_eq!(built.splits, 20.0);
    assert_eq!(built.slots, 4 * 16 - 2);
    assert_eq!(to_value(built).unwrap(), to_value(parsed).unwrap());
}

#[test]
fn a_file_in_memory_keeps_its_blocks_and_their_hosts() {
    let file = File::new("/in/a", Bytes::mib(96))
        .block_size(Bytes::mib(64))
        .block_on(["/r1/a", "/r2/b"])
        .block_on(["/r2/b"]);
    let scenario = Scenario::builder().files([file]).build().unwrap();
    let splits = splitsim::splits(&scenario).unwrap().splits;
    assert_eq!(splits.len(), 2);
    assert_eq!([splits.length(0), splits.length(1)], [64 << 20, 32 << 20]);
    assert_eq!(splits.hosts(0).len(), 2);
    assert_eq!(splits.hosts(1), &splits.hosts(0)[1..]);
}

#[test]
fn the_builder_refuses_what_a_scenario_file_would() {
    let file = File::new("/in/a", Bytes::mib(96));
    let half_located = file.clone().block_size(Bytes::mib(64)).block_on(["a"]);
    for (builder, cause) in [
        (Scenario::builder(), "no input"),
        (Scenario::builder().files([half_located]), "blocks"),
        (
            Scenario::builder().files([file]).cluster(Cluster::new(0)),
            "0 is not from 1",
        ),
    ] {
        let error = builder.build().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_split_size_that_has_lost_its_unit_is_refused() {
    for key in ["split_size", "maxsize", "minsize"] {
        let request = Request {
            sizes: vec![Bytes::gib(1)],
            set: vec![(key.into(), "128".into())],
            ..Request::default()
        };
        for outcome in [one_gib().with(key, 128), request.load()] {
            let error = outcome.unwrap_err().to_string();
            assert!(error.contains(key) && error.contains("128MiB"), "{error}");
        }
    }
    assert_eq!(
        split_count(&one_gib().with("split_size", "64MiB").unwrap()),
        16
    );

    let lines: Scenario =
        "files = [{ size = '100MiB', line_length = '1KiB' }]\njob.format = 'nline'"
            .parse()
            .unwrap();
    assert_eq!(split_count(&lines.with("split_size", 128).unwrap()), 800);
}

#[test]
fn a_custom_format_is_tuned_by_its_own_property() {
    let advice = splitsim::tune(&batched(), Goal::default()).unwrap();
    let today = advice.current.unwrap();
    assert_eq!(today.splits, 512.0);
    assert!(advice.estimate.job.mean < today.job.mean / 3.0);

    let [(name, size)] = Vec::from_iter(&advice.properties)[..] else {
        panic!("{:?}", advice.properties);
    };
    assert_eq!(*name, BATCH_SIZE);
    let by_hand = batched().with(&format!("conf.{name}"), size).unwrap();
    assert_eq!(split_count(&by_hand) as f64, advice.estimate.splits);
    assert_eq!(split_count(&advice.scenario), split_count(&by_hand));
}

#[test]
fn a_custom_format_is_swept_by_split_size() {
    let scenario = batched().with("sweep.split_size", "8MiB..32MiB").unwrap();
    let settings = splitsim::sweep(&scenario).unwrap().settings.into_iter();
    let counts = settings.map(|setting| setting.estimate.unwrap().splits);
    assert_eq!(Vec::from_iter(counts), [128.0, 64.0, 32.0]);
}

#[test]
fn a_calibration_replays_its_runs_and_serialises() {
    let jobs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/jobs");
    let runs = ["async-text-128m.jhist.gz", "async-text-512m.jhist.gz"].map(|run| jobs.join(run));
    let calibrated = splitsim::calibrate(&Request::default(), &runs).unwrap();
    assert_eq!(calibrated.replays.len(), 2);
    for replay in &calibrated.replays {
        assert_eq!(replay.estimate.splits, replay.maps as f64);
        assert!(replay.error().abs() < 0.1, "{replay:?}");
    }
    assert_eq!(
        split_count(&calibrated.scenario),
        calibrated.replays[1].maps
    );

    let value = to_value(&calibrated).unwrap();
    assert_eq!(value["format"], "text");
    assert_eq!(value["runs"][0]["real_splits"], calibrated.replays[0].maps);
    assert!(value["costs"]["rate"]["uncertainty"].is_string(), "{value}");
}

#[test]
fn a_finding_has_a_code_and_a_fix_that_works() {
    assert_eq!(splitsim::findings(&one_gib()), []);

    let scenario = one_gib().with("mapreduce.job.maps", 32).unwrap();
    let findings = splitsim::findings(&scenario);
    let finding = findings
        .iter()
        .find(|finding| finding.code == Code::IgnoredSetting)
        .unwrap();
    let value = to_value(finding).unwrap();
    assert_eq!(value["code"], "ignored_setting");
    assert_eq!(value["fix"]["properties"], json!({ MAXSIZE: 32 << 20 }));

    let mut mended = scenario;
    for (name, value) in &finding.fix.as_ref().unwrap().properties {
        mended = mended.with(name, value).unwrap();
    }
    assert_eq!(split_count(&mended), 32);
}

#[test]
fn an_estimate_serialises_as_the_program_s_columns() {
    let estimate = splitsim::simulate(&one_gib()).unwrap();
    let value = to_value(&estimate).unwrap();
    assert_eq!(value["splits"].as_f64(), Some(8.0));
    assert!((value["job_s"].as_f64().unwrap() - estimate.job.mean).abs() < 0.01);
}

#[test]
fn debug_output_holds_no_secret() {
    let builder = Scenario::builder()
        .files([File::new("s3a://key:hunter2@bucket/in/a", Bytes::mib(1))])
        .property("fs.s3a.secret.key", "hunter2")
        .property("mapreduce.map.java.opts", "-Xmx800m -Dpassword=hunter2");
    let scenario = builder.clone().build().unwrap();
    let request = Request {
        input: vec!["s3a://key:hunter2@bucket/in".into()],
        define: vec![("fs.s3a.secret.key".into(), "hunter2".into())],
        ..Request::default()
    };
    let shown = [
        format!("{builder:?}"),
        format!("{request:?}"),
        format!("{scenario:?}"),
        format!("{:?}", splitsim::splits(&scenario).unwrap()),
        format!("{:?}", splitsim::findings(&scenario)),
        format!("{:?}", splitsim::sweep(&scenario).unwrap()),
    ];
    assert!(shown[0].contains("bucket/in/a"), "{}", shown[0]);
    for text in shown {
        assert!(!text.contains("hunter2"), "{text}");
    }
}
