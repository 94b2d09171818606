//! A Spark application's event log, as the history of its scan: the stage that read the most input.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::attempts::add_up;
use super::clock::{Clock, End};
use super::run::{Damage, HostTable, Run};
use super::spark_events::{self, Event, Metrics, Plan, Properties, StageInfo, TaskInfo};
use crate::attempt::Ending;
use crate::conf::{self, Conf, Origin};
use crate::engine::Engine;
use crate::history::{Counters, History, PastAttempt};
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
    end: Option<End>,
    conf: Conf,
}

struct Attempt {
    task: TaskInfo,
    ending: Ending,
    metrics: Metrics,
}

impl Attempt {
    /// The attempt as a history keeps it, or `None` if its times are missing or impossible.
    fn to_past(
        &self,
        clock: Clock,
        hosts: &mut HostTable,
        executor: Option<usize>,
    ) -> Option<PastAttempt> {
        let Self { task, metrics, .. } = self;
        let start = clock.instant(task.start)?;
        let finish = clock.instant(task.finish)?;
        if finish < start {
            return None;
        }
        Some(PastAttempt {
            task: task
                .partition
                .and_then(|partition| partition.try_into().ok())
                .unwrap_or(task.index),
            start,
            finish,
            host: hosts.index(&task.host),
            executor: executor.map(|index| index as u32),
            ending: self.ending,
            counters: Counters {
                input_bytes: metrics.input.bytes,
                input_records: metrics.input.records,
                output_bytes: metrics.output.bytes.saturating_add(metrics.shuffle.bytes),
                cpu: Span::from_secs(metrics.cpu_nanos as f64 * 1e-9),
                ..Counters::default()
            },
            ..PastAttempt::default()
        })
    }
}

#[derive(Default)]
struct Stage {
    /// The job that first ran it; later ones may list it and skip it.
    job: Option<u32>,
    tasks: u32,
    completed: StageInfo,
    attempts: Vec<Attempt>,
    input_bytes: u64,
}

/// A stage that read input, with the job that ran it.
struct Scan<'a> {
    id: u32,
    stage: &'a Stage,
    job: &'a Job,
}

impl Scan<'_> {
    /// The end of the job if this is its last stage, and otherwise the end of the stage.
    fn end(&self) -> Option<End> {
        let is_last = self.job.stages.iter().max() == Some(&self.id);
        if is_last && self.job.end.is_some() {
            return self.job.end;
        }
        let info = &self.stage.completed;
        let ending = if info.failure.is_some() {
            Ending::Failed
        } else {
            Ending::Succeeded
        };
        Some(End {
            time: info.completed?,
            ending,
        })
    }

    /// Whether `executor` was there at any time from the job's start to the stage's end.
    fn overlaps(&self, executor: &Executor) -> bool {
        let until = self.stage.completed.completed.unwrap_or(i64::MAX);
        executor.added <= until && executor.removed > self.job.start
    }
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
    let mut application = Application::default();
    let mut notes = Vec::new();
    for file in files {
        let mut source = Source::open_bytes(file)?;
        check_codec(source.head_bytes()?)?;
        let mut damage = Damage::default();
        let place = Place::new(file.display());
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
                source: conf::Source::Inherited,
            },
        );
    }
    conf
}

impl Application {
    /// Takes in the event on a line, or gives `None` if the line is damaged.
    fn line(&mut self, line: &str, place: &Place) -> Option<()> {
        let event = || serde_json::from_str::<Event>(line).ok();
        if !line.ends_with('}') {
            return None;
        }
        match spark_events::name(line)? {
            "ApplicationStart" => self.id = event()?.app,
            "EnvironmentUpdate" => self.conf = conf_of(event()?.properties, place),
            "ExecutorAdded" => self.add_executor(event()?),
            "ExecutorRemoved" => self.remove_executor(event()?),
            "JobStart" => self.start_job(event()?, place),
            "JobEnd" => self.end_job(event()?),
            "StageSubmitted" => self.submit_stage(event()?.stage_info),
            "StageCompleted" => self.complete_stage(event()?.stage_info),
            "TaskEnd" => self.end_task(event()?),
            // A plan may nest deeper than the parser goes, which costs only the count of files.
            "SQLExecutionStart" | "SQLAdaptiveExecutionUpdate" => {
                self.find_scans(&event().unwrap_or_default().plan)
            }
            "DriverAccumUpdates" => self.driver_metrics.extend(event()?.driver_metrics),
            _ => {}
        }
        Some(())
    }

    fn add_executor(&mut self, event: Event) {
        let executor = Executor {
            host: event.executor_info.host,
            cores: event.executor_info.cores,
            added: event.time,
            removed: i64::MAX,
        };
        self.executors.insert(event.executor, executor);
    }

    fn remove_executor(&mut self, event: Event) {
        if let Some(executor) = self.executors.get_mut(&event.executor) {
            executor.removed = event.time;
        }
    }

    fn start_job(&mut self, event: Event, place: &Place) {
        let job = Job {
            start: event.time,
            stages: event.stages,
            end: None,
            conf: conf_of(event.properties, place),
        };
        self.jobs.insert(event.job, job);
    }

    fn end_job(&mut self, event: Event) {
        let ending = match event.outcome.word.as_str() {
            "JobSucceeded" => Ending::Succeeded,
            _ => Ending::Failed,
        };
        if let Some(job) = self.jobs.get_mut(&event.job) {
            job.end = Some(End {
                time: event.time,
                ending,
            });
        }
    }

    fn submit_stage(&mut self, info: StageInfo) {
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

    fn complete_stage(&mut self, info: StageInfo) {
        if let Some(stage) = self.stages.get_mut(&info.id) {
            stage.completed = info;
        }
    }

    fn end_task(&mut self, event: Event) {
        let ending = match event.outcome.word.as_str() {
            "Success" => Ending::Succeeded,
            "TaskKilled" | "TaskCommitDenied" => Ending::Killed,
            // This only says that an earlier success was lost with its executor.
            "Resubmitted" => return,
            _ => Ending::Failed,
        };
        let stage = self.stages.entry(event.stage).or_default();
        stage.input_bytes = stage.input_bytes.saturating_add(event.metrics.input.bytes);
        stage.attempts.push(Attempt {
            task: event.task,
            ending,
            metrics: event.metrics,
        });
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
        for child in &plan.children {
            self.find_scans(child);
        }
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

    fn scans(&self) -> Vec<Scan<'_>> {
        self.stages
            .iter()
            .filter(|(_, stage)| stage.input_bytes > 0)
            .filter_map(|(&id, stage)| {
                let job = self.jobs.get(&stage.job?)?;
                Some(Scan { id, stage, job })
            })
            .collect()
    }

    fn into_run(self, notes: Vec<String>) -> Result<Run> {
        let scans = self.scans();
        // Of several that read as much, this takes the first.
        let Some(scan) = scans.iter().rev().max_by_key(|scan| scan.stage.input_bytes) else {
            return Err(
                Error::input("no task in this event log finished reading any input")
                    .remedy("give the whole log of a job that scans files"),
            );
        };
        let &Scan { id, stage, job } = scan;
        let clock = Clock(job.start);
        let end = scan.end();
        let finish = end.and_then(|end| clock.instant(end.time));

        let mut hosts = HostTable::default();
        let mut executors = IndexMap::new();
        for (name, executor) in &self.executors {
            if scan.overlaps(executor) {
                hosts.index(&executor.host);
                executors.insert(name, executor);
            }
        }
        let mut attempts = Vec::new();
        for attempt in &stage.attempts {
            let executor = executors.get_index_of(&attempt.task.executor);
            attempts.extend(attempt.to_past(clock, &mut hosts, executor));
        }
        attempts.sort_by_key(|attempt| attempt.start);
        let last_seen = attempts.iter().map(|attempt| attempt.finish).max();
        let mut conf = self.conf.clone();
        conf.extend(&job.conf);
        let history = History {
            job_id: self.id.clone(),
            engine: Engine::Spark,
            conf: Some(conf),
            finish: finish.or(last_seen).unwrap_or_default(),
            maps: stage.tasks,
            input_files: self.files_read_by(stage),
            hosts: hosts.into_hosts(),
            executor_cores: executors.values().map(|executor| executor.cores).collect(),
            attempts,
            ..History::default()
        };
        let mut run = Run {
            history,
            notes,
            is_log: false,
        };
        run.end(finish.and(end).map(|end| end.ending));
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
