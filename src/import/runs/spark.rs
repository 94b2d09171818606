//! A Spark application's event log, as the history of its scan: the stage that read the most input.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::attempts::add_up;
use super::clock::Clock;
use super::spark_events::{self, Event, Metrics, Plan, Properties, StageInfo, TaskInfo};
use super::{Damage, HostTable, Run};
use crate::conf::{Conf, Engine, Origin};
use crate::history::{Counters, Ending, History, PastAttempt};
use crate::import::local::files_under;
use crate::import::source::Source;
use crate::units::{Span, counted};
use crate::uri::without_secrets;
use crate::{Error, Place, Result};

pub(super) fn recognises(head: &str) -> bool {
    spark_events::name(head.trim_start()).is_some()
}

pub(super) fn check_codec(head: &[u8]) -> Result<()> {
    if [&b"LZ4Block"[..], b"\x82SNAPPY\0", b"ZV\x01"]
        .iter()
        .any(|magic| head.starts_with(magic))
    {
        return Err(Error::input(
            "this is packed with Spark's lz4, snappy or lzf codec, which splitsim does not read",
        )
        .remedy(
            "run with spark.eventLog.compression.codec=zstd, or spark.eventLog.compress=false",
        ));
    }
    Ok(())
}

pub(super) fn is_rolling(directory: &Path) -> bool {
    directory
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with("eventlog_v2_"))
}

/// The `events_N_...` files of a rolling log, in order.
pub(super) fn rolled_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut files = BTreeMap::new();
    for file in files_under(directory) {
        let file = file?;
        let name = file.file_name().to_string_lossy();
        if let Some(number) = name
            .strip_prefix("events_")
            .and_then(|rest| rest.split('_').next()?.parse::<u32>().ok())
        {
            files.insert(number, file.into_path());
        }
    }
    Ok(files.into_values().collect())
}

struct Executor {
    host: String,
    cores: u32,
    added: i64,
    removed: i64,
}

#[derive(Default)]
struct Job {
    start: i64,
    stages: Vec<u32>,
    end: Option<(i64, Ending)>,
    conf: Conf,
}

#[derive(Default)]
struct Stage {
    /// The job that first ran it; later ones may list it and skip it.
    job: Option<u32>,
    tasks: u32,
    completed: StageInfo,
    attempts: Vec<(TaskInfo, Ending, Metrics)>,
    input_bytes: u64,
}

#[derive(Default)]
struct Application {
    id: String,
    conf: Conf,
    executors: IndexMap<String, Executor>,
    jobs: BTreeMap<u32, Job>,
    stages: BTreeMap<u32, Stage>,
    /// For each metric of a scan, that scan's metric of files.
    file_metric_of: BTreeMap<u64, u64>,
    driver_metrics: BTreeMap<u64, i64>,
}

pub(super) fn read(files: &[PathBuf]) -> Result<Run> {
    let (mut application, mut notes) = (Application::default(), Vec::new());
    for file in files {
        let mut source = Source::open_bytes(file)?;
        check_codec(source.head_bytes()?)?;
        let (mut damage, place) = (Damage::default(), Place::new(file.display()));
        let outcome = source.into_text().each_line(|line, number| {
            if application.line(line, &place).is_none() {
                damage.at_line(number);
            }
            Ok(())
        });
        notes.extend(damage.note(outcome));
    }
    application.into_run(notes)
}

fn conf_of(properties: Option<Properties>, place: &Place) -> Conf {
    let mut conf = Conf::default();
    for (name, text) in properties.iter().flatten() {
        conf.set(
            name,
            &without_secrets(text),
            Origin {
                place: place.clone(),
                typed: false,
            },
        );
    }
    conf
}

impl Application {
    /// `None` if the line is damaged.
    fn line(&mut self, line: &str, place: &Place) -> Option<()> {
        let event = || serde_json::from_str::<Event>(line).ok();
        match spark_events::name(line).filter(|_| line.ends_with('}'))? {
            "ApplicationStart" => self.id = event()?.app,
            "EnvironmentUpdate" => self.conf = conf_of(event()?.properties, place),
            "ExecutorAdded" => {
                let Event {
                    executor,
                    executor_info: info,
                    time,
                    ..
                } = event()?;
                self.executors.insert(
                    executor,
                    Executor {
                        host: info.host,
                        cores: info.cores,
                        added: time,
                        removed: i64::MAX,
                    },
                );
            }
            "ExecutorRemoved" => {
                let Event { executor, time, .. } = event()?;
                self.executors
                    .entry(executor)
                    .and_modify(|executor| executor.removed = time);
            }
            "JobStart" => {
                let Event {
                    job,
                    time,
                    stages,
                    properties,
                    ..
                } = event()?;
                self.jobs.insert(
                    job,
                    Job {
                        start: time,
                        stages,
                        end: None,
                        conf: conf_of(properties, place),
                    },
                );
            }
            "JobEnd" => {
                let Event {
                    job, time, outcome, ..
                } = event()?;
                let ending = if outcome.word == "JobSucceeded" {
                    Ending::Succeeded
                } else {
                    Ending::Failed
                };
                self.jobs
                    .entry(job)
                    .and_modify(|job| job.end = Some((time, ending)));
            }
            "StageSubmitted" => {
                let info = event()?.stage_info;
                let job = self
                    .jobs
                    .iter()
                    .rfind(|(_, job)| job.stages.contains(&info.id))
                    .map(|(&id, _)| id);
                self.stages.entry(info.id).or_insert(Stage {
                    job,
                    tasks: info.tasks,
                    ..Stage::default()
                });
            }
            "StageCompleted" => {
                let info = event()?.stage_info;
                self.stages
                    .entry(info.id)
                    .and_modify(|stage| stage.completed = info);
            }
            "TaskEnd" => {
                let Event {
                    stage,
                    task,
                    outcome,
                    metrics,
                    ..
                } = event()?;
                let ending = match outcome.word.as_str() {
                    "Success" => Ending::Succeeded,
                    "TaskKilled" | "TaskCommitDenied" => Ending::Killed,
                    // This only says that an earlier success was lost with its executor.
                    "Resubmitted" => return Some(()),
                    _ => Ending::Failed,
                };
                let stage = self.stages.entry(stage).or_default();
                stage.input_bytes = stage.input_bytes.saturating_add(metrics.input.bytes);
                stage.attempts.push((task, ending, metrics));
            }
            // A plan may nest deeper than the parser goes, which costs only the count of files.
            "SQLExecutionStart" | "SQLAdaptiveExecutionUpdate" => {
                self.find_scans(&event().unwrap_or_default().plan)
            }
            "DriverAccumUpdates" => self.driver_metrics.extend(event()?.driver_metrics),
            _ => {}
        }
        Some(())
    }

    fn find_scans(&mut self, plan: &Plan) {
        let counts_files = |name: &str| matches!(name, "number of files read" | "number of files");
        if let Some(files) = plan
            .metrics
            .iter()
            .find(|metric| counts_files(&metric.name))
        {
            self.file_metric_of
                .extend(plan.metrics.iter().map(|metric| (metric.id, files.id)));
        }
        plan.children
            .iter()
            .for_each(|child| self.find_scans(child));
    }

    fn files_read_by(&self, stage: &Stage) -> Option<u64> {
        let scans = BTreeSet::from_iter(
            stage
                .completed
                .metrics
                .iter()
                .filter_map(|it| self.file_metric_of.get(&it.id)),
        );
        scans
            .into_iter()
            .filter_map(|id| u64::try_from(*self.driver_metrics.get(id)?).ok())
            .reduce(u64::saturating_add)
    }

    fn into_run(self, notes: Vec<String>) -> Result<Run> {
        let scans = self
            .stages
            .iter()
            .filter(|(_, stage)| stage.input_bytes > 0);
        let scans = Vec::from_iter(
            scans.filter_map(|(id, stage)| Some((id, stage, self.jobs.get(&stage.job?)?))),
        );
        let &(id, stage, job) = scans
            .iter()
            .rev()
            .max_by_key(|(_, stage, _)| stage.input_bytes)
            .ok_or_else(|| {
                Error::input("no task in this event log finished reading any input")
                    .remedy("give the whole log of a job that scans files")
            })?;
        let clock = Clock(job.start);
        let stage_ending = if stage.completed.failure.is_some() {
            Ending::Failed
        } else {
            Ending::Succeeded
        };
        let stage_end = stage.completed.completed.map(|time| (time, stage_ending));
        let end = job
            .end
            .filter(|_| job.stages.iter().max() == Some(id))
            .or(stage_end);
        let end = end.and_then(|(time, ending)| Some((clock.instant(time)?, ending)));

        let mut hosts = HostTable::default();
        let until = stage.completed.completed.unwrap_or(i64::MAX);
        let executors = self
            .executors
            .iter()
            .filter(|(_, executor)| executor.added <= until && executor.removed > job.start);
        let executors: IndexMap<_, _> = executors
            .inspect(|(_, executor)| _ = hosts.index(&executor.host))
            .collect();
        let attempt = |(task, ending, metrics): &(TaskInfo, Ending, Metrics)| {
            let start = clock.instant(task.start)?;
            Some(PastAttempt {
                task: task
                    .partition
                    .and_then(|partition| partition.try_into().ok())
                    .unwrap_or(task.index),
                start,
                finish: clock
                    .instant(task.finish)
                    .filter(|&finish| finish >= start)?,
                host: hosts.index(&task.host),
                executor: executors
                    .get_index_of(&task.executor)
                    .map(|index| index as u32),
                ending: *ending,
                counters: Counters {
                    input_bytes: metrics.input.bytes,
                    input_records: metrics.input.records,
                    output_bytes: metrics.output.bytes.saturating_add(metrics.shuffle.bytes),
                    cpu: Span::from_secs(metrics.cpu_nanos as f64 * 1e-9),
                    ..Counters::default()
                },
                ..PastAttempt::default()
            })
        };
        let mut attempts = Vec::from_iter(stage.attempts.iter().filter_map(attempt));
        attempts.sort_by_key(|attempt| attempt.start);
        let last_seen = attempts.iter().map(|attempt| attempt.finish).max();
        let mut conf = self.conf.clone();
        conf.extend(&job.conf);
        let history = History {
            job_id: self.id.clone(),
            engine: Engine::Spark,
            conf: Some(conf),
            finish: end
                .map(|(finish, _)| finish)
                .or(last_seen)
                .unwrap_or_default(),
            maps: stage.tasks,
            input_files: self.files_read_by(stage),
            hosts: hosts.0.into_iter().collect(),
            executor_cores: executors.values().map(|executor| executor.cores).collect(),
            attempts,
            ..History::default()
        };
        let mut run = Run {
            history,
            notes,
            is_log: false,
        };
        run.end(end.map(|(_, ending)| ending));
        let untimed = stage.attempts.len() - run.history.attempts.len();
        add_up(&mut run, untimed);
        if scans.len() > 1 {
            run.notes.push(format!(
                "of the {} that read input, stage {id} read most and is used",
                counted(scans.len(), "stage")
            ));
        }
        Ok(run)
    }
}
