//! What Hive on MapReduce prints: for each job its tasks, its progress and a line of totals.

use super::clock::stamp;
use super::counters::Counter;
use super::logged_job::{LoggedJob, job_id, number_after, runs_of};
use super::run::Run;
use crate::Result;
use crate::attempt::Ending;
use crate::import::source::Source;

const OPENING: &str = "Starting Job = job_";

pub(super) fn recognises(head: &str) -> bool {
    head.contains(OPENING)
}

/// The number of the stage that `line` is about.
fn stage(line: &str) -> Option<u32> {
    let (_, rest) = line.rsplit_once("Stage-")?;
    rest.split([' ', ':']).next()?.parse().ok()
}

/// A job, with the stage of the query that it runs once the log has said so.
struct StageJob {
    stage: Option<u32>,
    job: LoggedJob,
}

pub(super) fn read(source: &mut Source) -> Result<Vec<Run>> {
    let mut jobs: Vec<StageJob> = Vec::new();
    source.each_line(|line, _| {
        if line.contains(OPENING) {
            if let Some(id) = job_id(line) {
                jobs.push(StageJob {
                    stage: None,
                    job: LoggedJob::new(id),
                });
            }
        } else if line.contains("Ended Job = ") {
            let id = job_id(line);
            if let Some(ended) = jobs
                .iter_mut()
                .rfind(|it| id == Some(&it.job.history.job_id))
            {
                ended.job.ending = Some(if line.contains("with errors") {
                    Ending::Failed
                } else {
                    Ending::Succeeded
                });
            }
        } else if let Some(maps) = number_after(line, "number of mappers") {
            if let Some(last) = jobs.last_mut()
                && last.stage.is_none()
            {
                last.stage = stage(line);
                last.job.history.maps = maps;
                last.job.history.reduces = number_after(line, "number of reducers").unwrap_or(0);
            }
        } else if let Some(stage) = stage(line)
            && let Some(running) = jobs.iter_mut().rfind(|it| it.stage == Some(stage))
        {
            stage_line(&mut running.job, line);
        }
        Ok(())
    })?;
    let mut runs = runs_of(jobs.into_iter().map(|it| it.job).collect());
    if let Some(first) = runs.first_mut() {
        first
            .notes
            .push("Hive prints no time of submission, so this log's jobs are timed without their AM's start".into());
    }
    Ok(runs)
}

fn stage_line(job: &mut LoggedJob, line: &str) {
    if let Some(percent) = number_after(line, "map =")
        && let Some(time) = stamp(line)
    {
        job.submitted.get_or_insert(time);
        job.last_seen = Some(time);
        job.map_progress(percent, time);
    } else if let Some(read) = number_after(line, "HDFS Read") {
        let written = number_after(line, "HDFS Write").unwrap_or(0);
        let cpu_seconds = number_after(line, "Cumulative CPU").unwrap_or(0.0);
        job.counts.add(Counter::StoreRead, read);
        job.counts.add(Counter::StoreWritten, written);
        job.counts
            .add(Counter::CpuMillis, (cpu_seconds * 1e3) as u64);
    }
}
