//! A MapReduce job's history, put together from its events.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::attempts::add_up;
use super::clock::{Clock, End};
use super::counters::Counts;
use super::events::{EachEvent, Fields, Kind};
use super::run::{HostTable, Run};
use crate::attempt::{Ending, TaskKind};
use crate::history::{History, PastAttempt};
use crate::import::source::Source;
use crate::units::Instant;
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
        let attempt = parts.next()?.parse().ok()?;
        let task = parts.next()?.parse().ok()?;
        Some(Self {
            is_map: parts.next()? == "m",
            task,
            attempt,
        })
    }
}

#[derive(Clone, Copy)]
struct Start {
    time: i64,
    host: u32,
}

#[derive(Default)]
struct Attempt {
    start: Option<Start>,
    end: Option<End>,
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
    end: Option<End>,
    /// For each map, how many hosts its split names.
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
        let end = |ending| {
            Some(End {
                time: event.time,
                ending,
            })
        };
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
                self.end = end(Ending::Succeeded);
                self.history.map_memory_mib = event.counters.map_memory_mib();
            }
            Kind::JobFailed => self.end = end(Ending::Failed),
            Kind::JobKilled => self.end = end(Ending::Killed),
            Kind::TaskStarted => {
                if let Some((_, task)) = event.taskid.rsplit_once("_m_")
                    && let Ok(task) = task.parse()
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

    /// Records an attempt's `ending`, or its start if there is none.
    fn take_attempt(&mut self, ending: Option<Ending>, event: Fields) {
        let Some(id) = AttemptId::of(&event.attempt_id) else {
            return;
        };
        let time = event.time;
        if time <= 0 {
            return;
        }
        // An event with no container behind it says nothing of any work.
        let has_host = !NO_HOST.contains(&event.hostname.as_str());
        let attempt = self.attempts.entry(id).or_default();
        match ending {
            None if has_host => {
                let host = self.hosts.index(&event.hostname);
                attempt.start = Some(Start { time, host });
            }
            Some(ending) if has_host || attempt.end.is_none() => {
                attempt.end = Some(End { time, ending });
                attempt.shuffled = event.shuffle_finish_time;
                attempt.counts = event.counters;
                if let Some(start) = attempt.start
                    && event.rackname.starts_with('/')
                {
                    self.hosts.set_rack(start.host, event.rackname);
                }
            }
            _ => {}
        }
    }

    /// The clock that starts at the job's submission, or else at its ApplicationMaster's start.
    fn clock(&self, notes: &mut Vec<String>) -> Option<Clock> {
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
        let clock = Clock(submitted.or(master_start)?);
        if submitted.is_none() || master_start.is_some_and(|start| start < clock.0) {
            notes.push("its submission is missing or its hosts' clocks disagree, so its start-up looks short".into());
        }
        Some(clock)
    }

    /// The last instant that any event shows.
    fn last_seen(&self, clock: Clock) -> Option<Instant> {
        let starts = self
            .attempts
            .values()
            .filter_map(|attempt| Some(attempt.start?.time));
        let ends = self
            .attempts
            .values()
            .filter_map(|attempt| Some(attempt.end?.time));
        starts
            .chain(ends)
            .chain([self.launched, clock.0])
            .filter_map(|time| clock.instant(time))
            .max()
    }

    /// An attempt as a history keeps it, or `None` if its times are missing or impossible.
    fn past_attempt(
        &self,
        id: AttemptId,
        attempt: &Attempt,
        clock: Clock,
        has_reduces: bool,
    ) -> Option<PastAttempt> {
        let Start { time, host } = attempt.start?;
        let start = clock.instant(time)?;
        let finish = match attempt.end {
            Some(end) => clock.instant(end.time)?,
            None => self.history.finish,
        };
        if finish < start {
            return None;
        }
        let kind = if id.is_map {
            TaskKind::Map
        } else {
            TaskKind::Reduce
        };
        Some(PastAttempt {
            kind,
            task: id.task,
            host,
            executor: None,
            start,
            finish,
            shuffled: clock
                .instant(attempt.shuffled)
                .map(|shuffled| shuffled.clamp(start, finish)),
            ending: attempt.end.map_or(Ending::Killed, |end| end.ending),
            split_hosts: if id.is_map {
                self.split_hosts.get(&id.task).copied()
            } else {
                None
            },
            counters: attempt.counts.counters(kind, has_reduces),
        })
    }

    fn into_run(mut self, damage: Option<String>) -> Result<Run> {
        let no_times = || {
            Error::input("the history does not say when its job ran")
                .remedy("copy the whole file again")
        };
        let mut notes = Vec::from_iter(damage);
        let clock = self.clock(&mut notes).ok_or_else(no_times)?;
        if self.master_starts.len() > 1 {
            notes.push("its ApplicationMaster was restarted, which its time includes".into());
        }
        let finish = self.end.and_then(|end| clock.instant(end.time));
        self.history.finish = finish.or(self.last_seen(clock)).ok_or_else(no_times)?;
        self.history.master_ready = clock.instant(self.launched);

        let has_reduces = self.history.reduces > 0 || self.attempts.keys().any(|id| !id.is_map);
        let mut untimed = 0;
        for (&id, attempt) in &self.attempts {
            let succeeded = attempt
                .end
                .is_some_and(|end| end.ending == Ending::Succeeded);
            if let Some(past) = self.past_attempt(id, attempt, clock, has_reduces) {
                self.history.attempts.push(past);
            } else if attempt.start.is_some() || succeeded {
                untimed += 1;
            }
        }
        self.history.hosts = self.hosts.into_hosts();
        let mut run = Run {
            history: self.history,
            notes,
            is_log: false,
        };
        run.end(finish.and(self.end).map(|end| end.ending));
        add_up(&mut run, untimed);
        Ok(run)
    }
}
