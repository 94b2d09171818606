use crate::Engine;
use serde_json::{Value, json};

use super::*;
use crate::attempt::Ending;
use crate::import::testing::*;
use crate::units::{Instant, Span};

const SUBMITTED: i64 = 1_700_000_000_000;

fn text(name: &str) -> String {
    String::from_utf8(fixture_bytes(&format!("history/{name}"))).unwrap()
}

fn sample(name: &str) -> History {
    let Runs {
        mut histories,
        notes,
    } = read_runs(&[fixture(&format!("history/{name}"))]).unwrap();
    assert_eq!((histories.len(), notes), (1, Vec::new()));
    histories.remove(0)
}

fn typed(bytes: impl AsRef<[u8]>) -> Result<Runs> {
    with_files(&[("run", bytes)], read_runs)
}

fn at(millis: u64) -> Instant {
    Instant::START + Span::from_millis(millis)
}

fn event(kind: &str, fields: Value) -> String {
    format!(
        "{}\n",
        json!({"type": kind, "event": {"org.apache.hadoop.mapreduce.jobhistory.Record": fields}})
    )
}

fn attempt(step: &str, id: &str, host: &str, time: i64) -> String {
    let (time_key, host_key) = if step == "STARTED" {
        ("startTime", "trackerName")
    } else {
        ("finishTime", "hostname")
    };
    let counts = json!([{"name": "HDFS_BYTES_READ", "value": 1100}, {"name": "SPLIT_RAW_BYTES", "value": 100}]);
    let counters =
        json!({"groups": [{"name": "org.apache.hadoop.mapreduce.TaskCounter", "counts": counts}]});
    let counters = match step {
        "FINISHED" => counters,
        "FAILED" => json!({"org.apache.hadoop.mapreduce.jobhistory.JhCounters": counters}),
        _ => Value::Null,
    };
    let id = format!("attempt_1_0001_m_{id}");
    event(
        &format!("MAP_ATTEMPT_{step}"),
        json!({"attemptId": id, time_key: time, host_key: host, "counters": counters}),
    )
}

fn failed_job() -> String {
    [
        "<!-- a licence -->\nAvro-Json\n{\"type\":\"record\"}\n".into(),
        event(
            "JOB_SUBMITTED",
            json!({"jobid": "job_1_0001", "submitTime": SUBMITTED}),
        ),
        event(
            "JOB_INITED",
            json!({"launchTime": SUBMITTED + 2000, "totalMaps": 4}),
        ),
        event(
            "TASK_STARTED",
            json!({"taskid": "task_1_0001_m_000000", "splitLocations": "a,b"}),
        ),
        attempt("STARTED", "000000_0", "a", SUBMITTED + 3000),
        attempt("FINISHED", "000000_0", "a", SUBMITTED + 5000),
        attempt("KILLED", "000000_0", "UNKNOWN", SUBMITTED + 6000),
        attempt("STARTED", "000001_0", "b", SUBMITTED + 3000),
        attempt("FINISHED", "000001_0", "b", SUBMITTED + 5000),
        attempt("KILLED", "000001_0", "b", SUBMITTED + 7000),
        attempt("STARTED", "000002_0", "b", SUBMITTED + 3000),
        attempt("FAILED", "000002_0", "b", SUBMITTED + 8000),
        attempt("KILLED", "000003_0", "UNKNOWN", 0),
        "{\"type\":\"TASK_FAI\n".into(),
        event("JOB_FAILED", json!({"finishTime": SUBMITTED + 9000})),
    ]
    .concat()
}

#[test]
fn a_binary_history_agrees_with_its_clients_log() {
    for job in ["words-4", "small-2"] {
        let facts = |it: History| {
            let bytes = (
                it.counters.input_bytes,
                it.counters.plain_split_bytes,
                it.counters.output_bytes,
            );
            (
                it.job_id,
                it.ending,
                it.maps,
                it.reduces,
                it.map_time,
                it.reduce_time,
                it.map_memory_mib,
                bytes,
            )
        };
        assert_eq!(
            facts(sample(&format!("{job}.jhist"))),
            facts(sample(&format!("{job}.log")))
        );
    }
    let history = sample("words-4.jhist");
    assert_eq!(
        (history.attempts.len(), history.master_ready),
        (5, Some(at(2969)))
    );
    assert!(history.attempts[4].shuffled.is_some());
    assert_eq!(sample("small-2.jhist").counters.input_bytes, 105_736_960);
}

#[test]
fn a_failed_and_damaged_history_keeps_what_was_measured() {
    let Runs { histories, notes } = typed(failed_job()).unwrap();
    let history = &histories[0];
    let endings = Vec::from_iter(
        history
            .attempts
            .iter()
            .map(|attempt| (attempt.ending, attempt.finish)),
    );
    assert_eq!(
        endings,
        [
            (Ending::Succeeded, at(5000)),
            (Ending::Killed, at(7000)),
            (Ending::Failed, at(8000))
        ]
    );
    assert_eq!(
        (history.ending, history.finish, history.maps_done),
        (Ending::Failed, at(9000), None)
    );
    assert_eq!(
        (
            history.counters.input_bytes,
            history.attempts[0].split_hosts
        ),
        (1000, Some(2))
    );
    assert_eq!(
        notes,
        [
            "run: skipped 1 damaged line, from line 16",
            "run: the job failed"
        ]
    );
}

#[test]
fn truncated_records_are_noted() {
    for (name, length) in [("words-4.jhist", 20_000), ("words-4.log", 1400)] {
        let runs = typed(&fixture_bytes(&format!("history/{name}"))[..length]).unwrap();
        assert_eq!(runs.histories[0].ending, Ending::Killed);
        assert_noted(&runs.notes, "ends before the job does");
    }
}

const OLD_LOG: &str =
    "16/10/01 23:59:50 INFO input.FileInputFormat: Total input paths to process : 7
16/10/01 23:59:50 INFO mapreduce.JobSubmitter: number of splits:9
16/10/01 23:59:51 INFO mapreduce.Job: Running job: job_1_0002
16/10/01 23:59:55 INFO mapreduce.Job: Job job_1_0002 running in uber mode : false
16/10/02 00:00:11 INFO mapreduce.Job: Job job_1_0002 failed with state KILLED due to: Kill job
";

#[test]
fn a_log_gives_each_of_its_jobs() {
    let Runs { histories, notes } = typed(text("words-4.log") + OLD_LOG).unwrap();
    let second = &histories[1];
    assert_eq!(
        (histories[0].maps, second.maps, second.input_files),
        (4, 9, Some(7))
    );
    assert_eq!(
        (second.master_ready, second.finish, second.ending),
        (Some(at(4000)), at(20_000), Ending::Killed)
    );
    assert_eq!(notes, ["run, job 2: the job was killed"]);
}

const HIVE_LOG: &str = "Starting Job = job_1_0003, Tracking URL = http://rm:8088/
Hadoop job information for Stage-1: number of mappers: 3; number of reducers: 1
2026-01-01 10:00:00,000 Stage-1 map = 0%,  reduce = 0%
2026-01-01 10:00:08,500 Stage-1 map = 100%,  reduce = 0%, Cumulative CPU 9.0 sec
2026-01-01 10:00:12,000 Stage-1 map = 100%,  reduce = 100%, Cumulative CPU 9.5 sec
Ended Job = job_1_0003
Stage-Stage-1: Map: 3  Reduce: 1   Cumulative CPU: 9.5 sec   HDFS Read: 6000 HDFS Write: 10 SUCCESS
";

#[test]
fn hives_console_gives_totals() {
    let job = typed(HIVE_LOG).unwrap().histories.remove(0);
    assert_eq!(
        (job.maps, job.reduces, job.counters.input_bytes),
        (3, 1, 6000)
    );
    assert_eq!(
        (job.maps_done, job.finish, job.ending),
        (Some(at(8500)), at(12_000), Ending::Succeeded)
    );
}

#[test]
fn a_directory_gives_each_job_once_with_its_settings() {
    let conf =
        br#"<configuration><property name="mapred.max.split.size" value="5"/></configuration>"#;
    let files = [
        ("a.log", fixture_bytes("history/small-2.log")),
        ("a_conf.xml", conf.to_vec()),
        ("b.jhist", fixture_bytes("history/small-2.jhist")),
        ("notes.txt", b"not a run".to_vec()),
    ];
    with_files(&files, |paths| {
        let Runs { histories, notes } = read_runs(&[paths[0].parent().unwrap().into()]).unwrap();
        let [job] = histories.as_slice() else {
            panic!("{} jobs", histories.len())
        };
        assert_eq!(
            (job.name.as_str(), job.input_files, notes.len()),
            ("b.jhist", Some(2000), 0)
        );
        assert_eq!(job.conf.as_ref().unwrap().text(Prop::MaxSize), "5");
        assert_refused(read_runs(&paths[3..]), "no run");
    });
}

#[test]
fn a_spark_log_gives_its_scan() {
    let scan = sample("many-6000m.zstd");
    assert_eq!(
        (scan.engine, scan.maps, scan.finish),
        (Engine::Spark, 3, at(21_188))
    );
    assert_eq!(
        (scan.input_files, scan.counters.input_bytes),
        (Some(4000), 256_317_822)
    );
    assert_eq!(
        (scan.executor_cores.as_slice(), scan.attempts[2].executor),
        ([2].as_slice(), Some(0))
    );
    assert_eq!(
        scan.conf.unwrap().text(Prop::SparkMaxPartitionBytes),
        "6000m"
    );
    assert_refused(typed("LZ4Block"), "codec=zstd");
}

#[test]
fn a_rolling_spark_log_is_one_run() {
    let log = text("many-6000m.json");
    let (early, late) = log.split_at(log.find(r#"{"Event":"SparkListenerTaskEnd""#).unwrap());
    let files = [
        ("eventlog_v2_a/events_9_a", early),
        ("eventlog_v2_a/events_10_a", late),
        ("eventlog_v2_a/appstatus_a", ""),
    ];
    let runs = with_files(&files, |paths| {
        read_runs(&[paths[0].parent().unwrap().into()])
    })
    .unwrap();
    assert_eq!(
        runs.histories[0].attempts,
        sample("many-6000m.zstd").attempts
    );
    assert_eq!((runs.histories.len(), runs.notes.len()), (1, 0));
}

#[test]
fn damaged_records_never_panic_or_give_impossible_times() {
    let samples = [
        "words-4.jhist",
        "words-4.log",
        "many-6000m.zstd",
        "many-6000m.json",
    ];
    let samples = samples.map(|name| fixture_bytes(&format!("history/{name}")));
    for sound in samples
        .into_iter()
        .chain([failed_job().into(), OLD_LOG.into(), HIVE_LOG.into()])
    {
        assert_survives_damage(&sound, |paths| {
            for history in read_runs(paths)?.histories {
                assert!(
                    history.finish.secs() < 4e7
                        && history.attempts.iter().all(|it| it.start <= it.finish)
                );
            }
            Ok(())
        });
    }
}
