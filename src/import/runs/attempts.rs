//! A job's totals from its attempts.

use rustc_hash::FxHashSet;

use super::run::Run;
use crate::attempt::{Ending, TaskKind};
use crate::history::Counters;
use crate::units::counted;

/// Fills in all that follows from a history's attempts, and notes how many were left out for want of times.
pub(super) fn add_up(Run { history, notes, .. }: &mut Run, untimed: usize) {
    if untimed > 0 {
        notes.push(format!(
            "left out {} whose times are missing or impossible",
            counted(untimed, "attempt")
        ));
    }
    let mut done = FxHashSet::default();
    let mut last_finish = None;
    for attempt in &history.attempts {
        let time = attempt.finish - attempt.start;
        if attempt.kind == TaskKind::Reduce {
            history.reduce_time = history.reduce_time + time;
            continue;
        }
        history.map_time = history.map_time + time;
        history.launched_maps += 1;
        history.failed_maps += u32::from(attempt.ending == Ending::Failed);
        // A task that succeeded twice has still read its split once.
        if attempt.ending == Ending::Succeeded && done.insert(attempt.task) {
            add_counters(&mut history.counters, &attempt.counters);
            last_finish = last_finish.max(Some(attempt.finish));
        }
    }
    history.maps = history.maps.max(done.len() as u32);
    if history.ending == Ending::Succeeded || done.len() == history.maps as usize {
        history.maps_done = last_finish;
    }
}

fn add_counters(sum: &mut Counters, part: &Counters) {
    let add = |sum: &mut u64, part: u64| *sum = sum.saturating_add(part);
    add(&mut sum.input_bytes, part.input_bytes);
    add(&mut sum.plain_split_bytes, part.plain_split_bytes);
    add(
        &mut sum.split_description_bytes,
        part.split_description_bytes,
    );
    add(&mut sum.input_records, part.input_records);
    add(&mut sum.output_bytes, part.output_bytes);
    sum.cpu = sum.cpu + part.cpu;
}
