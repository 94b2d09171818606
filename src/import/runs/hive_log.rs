//! What Hive on MapReduce prints: for each job its tasks, its progress and a line of totals.

use super::Run;
use super::client_log::{LoggedJob, job_id, number_after, runs_of};
use super::clock::stamp;
use super::counters::Counter;
use crate::Result;
use crate::history::Ending;
use crate::import::source::Source;

const OPENING: &str = "Starting Job = job_";

pub(super) fn recognises(head: &str) -> bool {
    head.contains(OPENING)
}

/// The number of the stage that `line` is about.
fn stage(line: &str) -> Option<u32> {
    line.rsplit_once("Stage-")?
        .1
        .split([' ', ':'])
        .next()?
        .parse()
        .ok()
}

pub(super) fn read(source: &mut Source) -> Result<Vec<Run>> {
    let mut jobs: Vec<(Option<u32>, LoggedJob)> = Vec::new();
    source.each_line(|line, _| {
        if line.contains(OPENING) {
            jobs.extend(job_id(line).map(|id| (None, LoggedJob::new(id))));
        } else if line.contains("Ended Job = ") {
            if let Some((_, job)) = jobs
                .iter_mut()
                .rfind(|(_, job)| job_id(line) == Some(&job.history.job_id))
            {
                job.ending = Some(if line.contains("with errors") {
                    Ending::Failed
                } else {
                    Ending::Succeeded
                });
            }
        } else if let Some(maps) = number_after(line, "number of mappers") {
            if let Some((number @ None, job)) = jobs.last_mut() {
                *number = stage(line);
                job.history.maps = maps;
                job.history.reduces = number_after(line, "number of reducers").unwrap_or(0);
            }
        } else if let Some(this) = stage(line)
            && let Some((_, job)) = jobs.iter_mut().rfind(|(number, _)| *number == Some(this))
        {
            stage_line(job, line);
        }
        Ok(())
    })?;
    let mut runs = runs_of(jobs.into_iter().map(|(_, job)| job).collect());
    if let Some(first) = runs.first_mut() {
        first
            .notes
            .push("Hive prints no time of submission, so this log's jobs are timed without their AM's start".into());
    }
    Ok(runs)
}

fn stage_line(job: &mut LoggedJob, line: &str) {
    if let Some((percent, time)) = number_after::<u8>(line, "map =").zip(stamp(line)) {
        job.submitted.get_or_insert(time);
        job.last_seen = Some(time);
        job.maps_done = job.maps_done.or(Some(time)).filter(|_| percent == 100);
    } else if let Some(read) = number_after(line, "HDFS Read") {
        job.counts.add(Counter::StoreRead, read);
        job.counts.add(
            Counter::StoreWritten,
            number_after(line, "HDFS Write").unwrap_or(0),
        );
        job.counts.add(
            Counter::CpuMillis,
            (number_after(line, "Cumulative CPU").unwrap_or(0.0) * 1e3) as u64,
        );
    }
}
