//! A job as a console shows it, whether Hadoop's client or Hive printed the lines.

use super::clock::Clock;
use super::counters::{Counter, Counts};
use super::run::Run;
use crate::attempt::{Ending, TaskKind};
use crate::history::History;
use crate::units::{Instant, Span, counted};

/// What a log has said of a job so far, with times in milliseconds.
#[derive(Default)]
pub(super) struct LoggedJob {
    pub history: History,
    pub submitted: Option<i64>,
    pub master_ready: Option<i64>,
    pub maps_done: Option<i64>,
    pub last_seen: Option<i64>,
    pub ending: Option<Ending>,
    pub counts: Counts,
}

impl LoggedJob {
    pub fn new(job_id: &str) -> Self {
        Self {
            history: History {
                job_id: job_id.to_owned(),
                ..History::default()
            },
            ..Self::default()
        }
    }

    /// Records how far the maps were at `time`, which falls back when one is run again.
    pub fn map_progress(&mut self, percent: u8, time: i64) {
        if percent == 100 {
            self.maps_done.get_or_insert(time);
        } else {
            self.maps_done = None;
        }
    }

    /// The job's run, or `None` if the log has no time of submission for it.
    fn into_run(self) -> Option<Run> {
        let clock = Clock(self.submitted?);
        let counts = self.counts;
        let instant = |time: Option<i64>| clock.instant(time?);
        let count = |counter| u32::try_from(counts.get(counter)).unwrap_or(u32::MAX);
        let lost_reduces =
            count(Counter::FailedReduces).saturating_add(count(Counter::KilledReduces));
        let reduces = self
            .history
            .reduces
            .max(count(Counter::LaunchedReduces).saturating_sub(lost_reduces));
        let finish = instant(self.last_seen);
        let was_stopped = matches!(self.ending, Some(Ending::Failed | Ending::Killed));
        let has_reduces = reduces > 0 || count(Counter::LaunchedReduces) > 0;
        let history = History {
            master_ready: instant(self.master_ready),
            maps_done: if was_stopped {
                None
            } else {
                instant(self.maps_done)
            },
            finish: finish.unwrap_or(Instant::START),
            reduces,
            launched_maps: count(Counter::LaunchedMaps),
            failed_maps: count(Counter::FailedMaps),
            map_time: Span::from_millis(counts.get(Counter::MapMillis)),
            reduce_time: Span::from_millis(counts.get(Counter::ReduceMillis)),
            map_memory_mib: counts.map_memory_mib(),
            counters: counts.counters(TaskKind::Map, has_reduces),
            ..self.history
        };
        let mut run = Run {
            history,
            notes: Vec::new(),
            is_log: true,
        };
        run.end(finish.and(self.ending));
        if run.history.ending == Ending::Succeeded
            && (run.history.map_time == Span::ZERO || run.history.counters.input_bytes == 0)
        {
            run.notes.push(
                "the log lacks the maps' time or their input; the job's .jhist file has both"
                    .into(),
            );
        }
        Some(run)
    }
}

/// The runs of the jobs that have times, with a note on any that do not.
pub(super) fn runs_of(jobs: Vec<LoggedJob>) -> Vec<Run> {
    let logged = jobs.len();
    let mut runs: Vec<Run> = jobs.into_iter().filter_map(LoggedJob::into_run).collect();
    let untimed = logged - runs.len();
    if untimed > 0
        && let Some(first) = runs.first_mut()
    {
        first.notes.push(format!(
            "left out {} of this log with no time of submission",
            counted(untimed, "job")
        ));
    }
    runs
}

/// The first `job_1700000000000_0001` in `line`.
pub(super) fn job_id(line: &str) -> Option<&str> {
    let mut words = line.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.find(|word| word.starts_with("job_"))
}

/// The number that follows `label` in `line`.
pub(super) fn number_after<T: std::str::FromStr>(line: &str, label: &str) -> Option<T> {
    let (_, rest) = line.split_once(label)?;
    rest.trim_start_matches([' ', ':'])
        .split([' ', ';', '%'])
        .next()?
        .parse()
        .ok()
}
