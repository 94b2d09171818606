//! A MapReduce job's history, put together from its events.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::attempts::add_up;
use super::clock::Clock;
use super::counters::Counts;
use super::events::{EachEvent, Fields, Kind};
use super::{HostTable, Run};
use crate::history::{Ending, History, PastAttempt, TaskKind};
use crate::import::source::Source;
use crate::{Error, Result};

/// The host of an attempt that never had a container.
const NO_HOST: [&str; 2] = ["", "UNKNOWN"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct AttemptId {
    is_map: bool,
    task: u32,
    attempt: u32,
}

impl AttemptId {
    /// `attempt_1700000000000_0001_m_000007_0`
    fn of(id: &str) -> Option<Self> {
        let mut parts = id.rsplit('_');
        let (attempt, task) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Self {
            is_map: parts.next()? == "m",
            task,
            attempt,
        })
    }
}

#[derive(Default)]
struct Attempt {
    /// The time and the host.
    start: Option<(i64, u32)>,
    end: Option<(i64, Ending)>,
    shuffled: i64,
    counts: Counts,
}

#[derive(Default)]
struct Job {
    history: History,
    hosts: HostTable,
    submitted: Option<i64>,
    master_starts: Vec<i64>,
    launched: i64,
    end: Option<(i64, Ending)>,
    split_hosts: FxHashMap<u32, u32>,
    attempts: IndexMap<AttemptId, Attempt, FxBuildHasher>,
}

pub(super) fn read(mut source: Source, each_event: EachEvent) -> Result<Run> {
    let mut job = Job::default();
    let damage = each_event(&mut source, &mut |kind, event| job.take(kind, event))?;
    job.into_run(damage)
}

impl Job {
    fn take(&mut self, kind: Kind, event: Fields) {
        if self.history.job_id.is_empty() {
            self.history.job_id.clone_from(&event.jobid);
        }
        match kind {
            Kind::AmStarted => {
                self.master_starts.push(event.time);
                self.history.master_host = Some(self.hosts.index(&event.hostname));
            }
            Kind::JobSubmitted => self.submitted = Some(event.time),
            Kind::JobInited => {
                self.launched = event.launch_time;
                self.history.maps = event.total_maps.max(0) as u32;
                self.history.reduces = event.total_reduces.max(0) as u32;
                self.history.uber = event.uberized;
            }
            Kind::JobFinished => {
                self.end = Some((event.time, Ending::Succeeded));
                self.history.map_memory_mib = event.counters.map_memory_mib();
            }
            Kind::JobFailed => self.end = Some((event.time, Ending::Failed)),
            Kind::JobKilled => self.end = Some((event.time, Ending::Killed)),
            Kind::TaskStarted => {
                if let Some(Ok(task)) = event
                    .taskid
                    .rsplit_once("_m_")
                    .map(|(_, task)| task.parse())
                {
                    let hosts = event
                        .split_locations
                        .split(',')
                        .filter(|host| !host.is_empty());
                    self.split_hosts.insert(task, hosts.count() as u32);
                }
            }
            Kind::AttemptStarted => self.take_attempt(None, event),
            Kind::AttemptFinished => self.take_attempt(Some(Ending::Succeeded), event),
            Kind::AttemptFailed => self.take_attempt(Some(Ending::Failed), event),
            Kind::AttemptKilled => self.take_attempt(Some(Ending::Killed), event),
            Kind::Other => {}
        }
    }

    /// An attempt's start, or its `ending`. An event with no container behind it says nothing of any work.
    fn take_attempt(&mut self, ending: Option<Ending>, event: Fields) {
        let Some(id) = AttemptId::of(&event.attempt_id).filter(|_| event.time > 0) else {
            return;
        };
        let has_host = !NO_HOST.contains(&event.hostname.as_str());
        let attempt = self.attempts.entry(id).or_default();
        match ending {
            None if has_host => {
                attempt.start = Some((event.time, self.hosts.index(&event.hostname)))
            }
            Some(ending) if has_host || attempt.end.is_none() => {
                attempt.end = Some((event.time, ending));
                attempt.shuffled = event.shuffle_finish_time;
                attempt.counts = event.counters;
                if let Some((_, host)) = attempt.start.filter(|_| event.rackname.starts_with('/')) {
                    self.hosts.0[host as usize] = Some(event.rackname);
                }
            }
            _ => {}
        }
    }

    fn into_run(self, damage: Option<String>) -> Result<Run> {
        let mut run = Run {
            history: self.history,
            notes: Vec::from_iter(damage),
            is_log: false,
        };
        let no_times = || {
            Error::input("the history does not say when its job ran")
                .remedy("copy the whole file again")
        };
        // The submission is on the ResourceManager's clock, and all else on the ApplicationMaster's.
        let master_start = self
            .master_starts
            .iter()
            .copied()
            .chain([self.launched])
            .find(|&time| time > 0);
        let submitted = self
            .submitted
            .filter(|&time| time > 0 && (self.launched == 0 || time <= self.launched));
        let clock = Clock(submitted.or(master_start).ok_or_else(no_times)?);
        if submitted.is_none() || master_start.is_some_and(|start| start < clock.0) {
            run.notes
                .push("its submission is missing or its hosts' clocks disagree, so its start-up looks short".into());
        }
        if self.master_starts.len() > 1 {
            run.notes
                .push("its ApplicationMaster was restarted, which its time includes".into());
        }
        let end = self
            .end
            .and_then(|(time, ending)| Some((clock.instant(time)?, ending)));
        run.end(end.map(|(_, ending)| ending));

        let history = &mut run.history;
        history.master_ready = clock.instant(self.launched);
        let times = self
            .attempts
            .values()
            .flat_map(|attempt| [attempt.start.map(|it| it.0), attempt.end.map(|it| it.0)]);
        let last_seen = times
            .flatten()
            .chain([self.launched, clock.0])
            .filter_map(|time| clock.instant(time))
            .max();
        history.finish = end
            .map(|(finish, _)| finish)
            .or(last_seen)
            .ok_or_else(no_times)?;
        let has_reduces = history.reduces > 0 || self.attempts.keys().any(|id| !id.is_map);
        let mut untimed = 0;
        for (id, attempt) in &self.attempts {
            let start = attempt
                .start
                .and_then(|(time, host)| Some((clock.instant(time)?, host)));
            let ending = attempt.end.map_or(Ending::Killed, |(_, ending)| ending);
            let finish = attempt
                .end
                .map_or(Some(history.finish), |(time, _)| clock.instant(time));
            let Some(((start, host), finish)) = start
                .zip(finish)
                .filter(|((start, _), finish)| start <= finish)
            else {
                untimed += usize::from(attempt.start.is_some() || ending == Ending::Succeeded);
                continue;
            };
            let kind = if id.is_map {
                TaskKind::Map
            } else {
                TaskKind::Reduce
            };
            history.attempts.push(PastAttempt {
                kind,
                task: id.task,
                host,
                executor: None,
                start,
                finish,
                shuffled: clock
                    .instant(attempt.shuffled)
                    .map(|shuffled| shuffled.clamp(start, finish)),
                ending,
                split_hosts: self
                    .split_hosts
                    .get(&id.task)
                    .copied()
                    .filter(|_| id.is_map),
                counters: attempt.counts.counters(kind, has_reduces),
            });
        }
        history.hosts = self.hosts.0.into_iter().collect();
        add_up(&mut run, untimed);
        Ok(run)
    }
}
