//! Uber mode: a small job's tasks run one after another inside the ApplicationMaster.

use super::config::JobConfig;
use super::shuffle::Shuffle;
use crate::attempt::TaskKind;
use crate::cluster::Locality;
use crate::sim::application::{Application, Context};
use crate::sim::ids::{AttemptId, TaskId};
use crate::sim::run::Run;
use crate::sim::work::{Completion, Verdict};
use crate::sim::yarn::Assignment;
use crate::units::{Instant, Span};

/// Uber mode retries nothing.
const MAX_ATTEMPTS: u8 = 1;

pub(super) struct UberMaster<'a> {
    config: &'a JobConfig,
    run: &'a Run<'a>,
    shuffle: Shuffle<'a>,
    failed_maps: usize,
    maps_done: Instant,
}

impl Application for UberMaster<'_> {
    fn started(&mut self, cx: &mut Context) {
        self.launch_or_finish(cx, 0);
    }

    fn attempt_finished(&mut self, cx: &mut Context, attempt: AttemptId) {
        let kind = cx.work.attempt(attempt).kind;
        if kind == TaskKind::Reduce && !self.shuffle.has_reduced(attempt) {
            return self.shuffle.carry_on(&mut cx.work, attempt);
        }
        let ended = cx.work.conclude(attempt, MAX_ATTEMPTS);
        if ended.verdict == Verdict::Failed {
            self.failed_maps += 1;
        }
        if kind == TaskKind::Map {
            self.maps_done = cx.now();
            self.shuffle.map_done(&mut cx.work, ended.launch.task);
        }
        self.launch_or_finish(cx, ended.launch.task + 1);
    }
}

impl<'a> UberMaster<'a> {
    pub fn new(config: &'a JobConfig, run: &'a Run<'a>, now: Instant) -> Self {
        Self {
            config,
            run,
            shuffle: Shuffle::new(config, run, 1),
            failed_maps: 0,
            maps_done: now,
        }
    }

    /// Launches `task`, unless the job has failed or has no such task.
    fn launch_or_finish(&self, cx: &mut Context, task: TaskId) {
        let failed = self.failed_maps > self.config.tolerated_failures;
        if failed || task == self.run.tasks.len() as TaskId + self.run.reduces {
            let commit = self.config.job_commit;
            return cx.finish(Completion {
                maps_done: self.maps_done,
                commit,
                failed,
                container_seconds: Some((cx.now() + commit - self.run.submitted).secs()),
            });
        }
        let assignment = Assignment {
            task,
            container: cx
                .yarn
                .master()
                .expect("an ApplicationMaster runs in a container"),
            locality: Locality::OffRack,
        };
        cx.work.launch(assignment.launch(Span::ZERO));
    }
}
