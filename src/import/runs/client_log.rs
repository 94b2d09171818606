//! What `hadoop jar` prints. The client polls, so it sees each step up to a second or so late.

use super::clock::stamp;
use super::counters::Counter;
use super::logged_job::{LoggedJob, job_id, number_after, runs_of};
use super::run::Run;
use crate::Result;
use crate::attempt::Ending;
use crate::import::source::Source;

#[derive(Default)]
struct Log {
    jobs: Vec<LoggedJob>,
    /// The job that lines with no id are about.
    current: usize,
    next: NextJob,
}

/// What has been said of the next job, before its id.
#[derive(Default)]
struct NextJob {
    input_files: Option<u64>,
    splits: Option<u32>,
    submitted: Option<i64>,
}

impl Log {
    fn line(&mut self, line: &str) {
        if let Some(files) = number_after::<u64>(line, "to process") {
            // A job with several inputs prints a count for each.
            self.next.input_files = Some(files.saturating_add(self.next.input_files.unwrap_or(0)));
        } else if line.contains("number of splits:") {
            self.next.splits = number_after(line, "number of splits");
        } else if line.contains("Submitted application ") {
            self.next.submitted = stamp(line);
        } else if (line.contains("Running job: ") || line.contains(" Job job_"))
            && let Some(id) = job_id(line)
        {
            self.current = match self.jobs.iter().rposition(|job| job.history.job_id == id) {
                Some(known) => known,
                None => self.add_job(id, line),
            };
            progress(&mut self.jobs[self.current], line);
        } else if let Some(job) = self.jobs.get_mut(self.current) {
            counter_or_progress(job, line);
        }
    }

    /// Adds the job that `line` is the first to name, and gives its index.
    fn add_job(&mut self, id: &str, line: &str) -> usize {
        let next = std::mem::take(&mut self.next);
        let mut job = LoggedJob::new(id);
        job.history.maps = next.splits.unwrap_or(0);
        job.history.input_files = next.input_files;
        job.submitted = next.submitted;
        if job.submitted.is_none() && line.contains("Running job: ") {
            job.submitted = stamp(line);
        }
        self.jobs.push(job);
        self.jobs.len() - 1
    }
}

fn counter_or_progress(job: &mut LoggedJob, line: &str) {
    let (label, value) = line.rsplit_once('=').unwrap_or_default();
    // A scheduler that relays the log puts its own words before the indentation.
    let unindented = label.rsplit('\t').next().unwrap_or(label);
    let is_of_a_file_system = label.contains(": ");
    if let Some(counter) = Counter::labelled(unindented)
        && let Ok(value) = value.parse()
        && (job.counts.get(counter) == 0 || is_of_a_file_system)
    {
        job.counts.add(counter, value);
    } else if line.contains(" map ") && line.ends_with('%') {
        progress(job, line);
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
    } else if let Some(percent) = number_after(line, " map ") {
        job.map_progress(percent, time);
    }
}

pub(super) fn read(source: &mut Source) -> Result<Vec<Run>> {
    let mut log = Log::default();
    source.each_line(|line, _| {
        log.line(line);
        Ok(())
    })?;
    for job in log.jobs.iter_mut().filter(|job| job.history.maps == 0) {
        let launched = job.counts.get(Counter::LaunchedMaps);
        job.history.maps = launched.try_into().unwrap_or(0);
    }
    Ok(runs_of(log.jobs))
}
