//! Uber mode: a small job's tasks run one after another inside the ApplicationMaster.

use super::Settings;
use super::shuffle::Shuffle;
use crate::Result;
use crate::cluster::{Locality, NodeId};
use crate::conf::{Conf, Prop};
use crate::sim::work::{Launch, Milestones, TaskId, Verdict, Work};
use crate::sim::{Run, check_clock};
use crate::split::Splits;
use crate::units::{Instant, Span};

/// Sizes are compared as they are configured, neither rounded nor inferred.
pub(super) fn applies(conf: &Conf, splits: &Splits, reduces: u64) -> Result<bool> {
    if !conf.flag(Prop::Uber) || splits.len() as i64 > conf.whole(Prop::UberMaxMaps)? {
        return Ok(false);
    }
    let largest = |map, reduce| -> Result<_> {
        Ok(conf.whole(map)?.max(if reduces > 0 {
            conf.whole(reduce)?
        } else {
            i64::MIN
        }))
    };
    let bytes: u64 = splits.all_chunks().iter().map(|chunk| chunk.length).sum();
    let master_memory = conf.whole(Prop::MasterMemory)?;
    Ok(reduces as i64 <= conf.whole(Prop::UberMaxReduces)?
        && bytes as i64
            <= conf
                .optional(Prop::UberMaxBytes)?
                .unwrap_or(conf.whole(Prop::BlockSize)?)
        && (master_memory == -1 || largest(Prop::MapMemory, Prop::ReduceMemory)? <= master_memory)
        && largest(Prop::MapCores, Prop::ReduceCores)? <= conf.whole(Prop::MasterCores)?)
}

pub(super) fn run<'a>(
    settings: &'a Settings,
    run: &'a Run<'a>,
    work: &mut Work<'a>,
    node: NodeId,
) -> Result<Milestones> {
    let (maps, ready) = (run.tasks.len() as TaskId, work.now());
    let (mut shuffle, mut maps_done, mut failed) = (Shuffle::new(settings, run), ready, 0);
    for task in 0..maps + settings.reduces {
        let slot = work.launch(Launch {
            task,
            node,
            locality: Locality::OffRack,
            holder: 0,
            startup: Span::ZERO,
        });
        shuffle.enrol(slot);
        while work.advance(Instant::NEVER).is_some() && task >= maps && shuffle.carry_on(work, slot)
        {
        }
        check_clock(work.now())?;
        failed += usize::from(matches!(work.conclude(slot, 1), Verdict::Failed(_)));
        if task < maps {
            maps_done = work.now();
            shuffle.map_done(work, task);
        }
        if settings.is_fatal(failed, maps as usize) {
            break;
        }
    }
    let (finish, failed) = (
        work.now() + settings.job_commit,
        settings.is_fatal(failed, maps as usize),
    );
    Ok(Milestones {
        ready,
        maps_done,
        finish,
        failed,
        container_seconds: Some(finish.secs()),
    })
}
