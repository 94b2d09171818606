//! What `hadoop jar` prints. The client polls, so it sees each step up to a second or so late.

use super::Run;
use super::clock::{Clock, stamp};
use super::counters::{Counter, Counts};
use crate::Result;
use crate::history::{Ending, History, TaskKind};
use crate::import::source::Source;
use crate::units::{Instant, Span};

/// A job as any console shows it. Times are in milliseconds.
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

    /// `None` if the log has no times for it.
    pub fn into_run(self) -> Option<Run> {
        let (clock, counts) = (Clock(self.submitted?), self.counts);
        let instant = |time: Option<i64>| clock.instant(time?);
        let count = |counter| u32::try_from(counts.get(counter)).unwrap_or(u32::MAX);
        let lost_reduces =
            count(Counter::FailedReduces).saturating_add(count(Counter::KilledReduces));
        let reduces = self
            .history
            .reduces
            .max(count(Counter::LaunchedReduces).saturating_sub(lost_reduces));
        let finish = instant(self.last_seen);
        let history = History {
            master_ready: instant(self.master_ready),
            maps_done: instant(self.maps_done)
                .filter(|_| self.ending.is_none_or(|it| it == Ending::Succeeded)),
            finish: finish.unwrap_or(Instant::START),
            reduces,
            launched_maps: count(Counter::LaunchedMaps),
            failed_maps: count(Counter::FailedMaps),
            map_time: Span::from_millis(counts.get(Counter::MapMillis)),
            reduce_time: Span::from_millis(counts.get(Counter::ReduceMillis)),
            map_memory_mib: counts.map_memory_mib(),
            counters: counts.counters(
                TaskKind::Map,
                count(Counter::LaunchedReduces).max(reduces) > 0,
            ),
            ..self.history
        };
        let mut run = Run {
            history,
            notes: Vec::new(),
            is_log: true,
        };
        run.end(self.ending.filter(|_| finish.is_some()));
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

/// The first `job_1700000000000_0001` in `line`.
pub(super) fn job_id(line: &str) -> Option<&str> {
    let mut words = line.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.find(|word| word.starts_with("job_"))
}

/// The number that follows `label` in `line`.
pub(super) fn number_after<T: std::str::FromStr>(line: &str, label: &str) -> Option<T> {
    line.split_once(label)?
        .1
        .trim_start_matches([' ', ':'])
        .split([' ', ';', '%'])
        .next()?
        .parse()
        .ok()
}

#[derive(Default)]
struct Log {
    jobs: Vec<LoggedJob>,
    /// The job that lines with no id are about.
    current: usize,
    /// What has been said of the next job, before its id.
    input_files: Option<u64>,
    splits: Option<u32>,
    submitted: Option<i64>,
}

impl Log {
    fn line(&mut self, line: &str) {
        if let Some(files) = number_after::<u64>(line, "to process") {
            // A job with several inputs prints a count for each.
            self.input_files = Some(files.saturating_add(self.input_files.unwrap_or(0)));
        } else if line.contains("number of splits:") {
            self.splits = number_after(line, "number of splits");
        } else if line.contains("Submitted application ") {
            self.submitted = stamp(line);
        } else if let Some(id) =
            job_id(line).filter(|_| line.contains("Running job: ") || line.contains(" Job job_"))
        {
            self.current = self
                .jobs
                .iter()
                .rposition(|job| job.history.job_id == id)
                .unwrap_or_else(|| {
                    let mut job = LoggedJob::new(id);
                    job.submitted = self
                        .submitted
                        .take()
                        .or(stamp(line).filter(|_| line.contains("Running job: ")));
                    job.history.maps = self.splits.take().unwrap_or(0);
                    job.history.input_files = self.input_files.take();
                    self.jobs.push(job);
                    self.jobs.len() - 1
                });
            progress(&mut self.jobs[self.current], line);
        } else if let Some(job) = self.jobs.get_mut(self.current) {
            let (label, value) = line.rsplit_once('=').unwrap_or_default();
            // A scheduler that relays the log puts its own words before the indentation.
            match Counter::labelled(label.rsplit('\t').next().unwrap_or(label))
                .zip(value.parse().ok())
            {
                Some((counter, value)) if job.counts.get(counter) == 0 || label.contains(": ") => {
                    job.counts.add(counter, value)
                }
                _ if line.contains(" map ") && line.ends_with('%') => progress(job, line),
                _ => {}
            }
        }
    }
}

fn progress(job: &mut LoggedJob, line: &str) {
    let (None, Some(time)) = (job.ending, stamp(line)) else {
        return;
    };
    job.last_seen = Some(time);
    if line.contains("running in uber mode") {
        job.master_ready = Some(time);
        job.history.uber = line.ends_with("true");
    } else if line.ends_with("completed successfully") {
        job.ending = Some(Ending::Succeeded);
    } else if line.contains("failed with state") {
        job.ending = Some(if line.contains("state KILLED") {
            Ending::Killed
        } else {
            Ending::Failed
        });
    } else if let Some(percent) = number_after::<u8>(line, " map ") {
        // Progress falls back when a map is run again.
        job.maps_done = job.maps_done.or(Some(time)).filter(|_| percent == 100);
    }
}

pub(super) fn read(source: &mut Source) -> Result<Vec<Run>> {
    let mut log = Log::default();
    source.each_line(|line, _| {
        log.line(line);
        Ok(())
    })?;
    for job in log.jobs.iter_mut().filter(|job| job.history.maps == 0) {
        job.history.maps = job
            .counts
            .get(Counter::LaunchedMaps)
            .try_into()
            .unwrap_or(0);
    }
    Ok(runs_of(log.jobs))
}

pub(super) fn runs_of(jobs: Vec<LoggedJob>) -> Vec<Run> {
    let logged = jobs.len();
    let mut runs: Vec<Run> = jobs.into_iter().filter_map(LoggedJob::into_run).collect();
    let untimed = logged - runs.len();
    if let Some(first) = runs.first_mut().filter(|_| untimed > 0) {
        first.notes.push(format!(
            "left out {} of this log with no time of submission",
            crate::units::counted(untimed, "job")
        ));
    }
    runs
}
