//! Holds each count in a run's record against the rest of that record, before anything is built to its size.
//!
//! The bounds are far beyond any real job. They catch damage, and keep the cost of a replay in step with the run.

use crate::attempt::TaskKind;
use crate::conf::Prop;
use crate::dataset::Inventory;
use crate::engine::Launch;
use crate::history::History;
use crate::units::{Bytes, Span, counted, grouped};

/// No container runs a task in less.
const SHORTEST_TASK: Span = Span::from_millis(10);
/// No task opens a file in less.
const SHORTEST_OPEN: Span = Span::from_micros(50);
/// No task reads or writes more bytes in a second.
const FASTEST_TASK: f64 = 20e9;
/// A split describes each of its files by a path and two 8-byte numbers.
const SHORTEST_DESCRIPTION: u64 = 16;
/// So few tasks are believed even where a log has lost the line with their time.
const FEW_TASKS: u32 = 100;
const MOST_ATTEMPTS_OF_A_TASK: u64 = 100;
const MOST_CORES: u32 = 65_536;
pub(super) const LARGEST_CONTAINER_MIB: u64 = 4 << 20;
/// A record may have lost lines, and a client's clock is coarse, so figures may disagree by this factor.
const SLACK: u64 = 2;

/// Why the run cannot have been as its record says, if that is so.
pub(super) fn contradiction(history: &History) -> Option<String> {
    let of_tasks = if history.attempts.is_empty() {
        in_log(history)
    } else {
        in_attempts(history)
    };
    of_tasks
        .or_else(|| in_bytes(history))
        .or_else(|| in_cores(history))
}

fn in_attempts(history: &History) -> Option<String> {
    let check = |kind: TaskKind, tasks: u32, noun: &str| {
        let attempts = history
            .attempts
            .iter()
            .filter(|attempt| attempt.kind == kind)
            .count();
        (u64::from(tasks) > SLACK * (attempts as u64 + 1)).then(|| {
            format!(
                "it claims {}, but records {}",
                counted(tasks as usize, noun),
                counted(attempts, "attempt")
            )
        })
    };
    check(TaskKind::Map, history.maps, "map")
        .or_else(|| check(TaskKind::Reduce, history.reduces, "reduce"))
}

fn in_log(history: &History) -> Option<String> {
    let maps = u64::from(history.maps);
    let launched = u64::from(history.launched_maps);
    if launched > 0 && (maps > SLACK * launched || launched > MOST_ATTEMPTS_OF_A_TASK * maps) {
        return Some(format!(
            "it claims {}, but launched {}",
            counted(maps as usize, "map"),
            grouped(launched)
        ));
    }
    if u64::from(history.failed_maps) > launched.max(maps) {
        return Some(format!(
            "more maps failed than the {} that it launched",
            grouped(launched.max(maps))
        ));
    }
    let check = |tasks: u32, time: Span, noun: &str| {
        // Speculation runs a task twice at once, at most.
        let longest = history.finish.secs().max(1.0) * (2 * SLACK) as f64 * f64::from(tasks.max(1));
        let is_too_short = tasks > FEW_TASKS && time < SHORTEST_TASK * tasks.into();
        (is_too_short || time.secs() > longest).then(|| {
            let job = Span::from_secs(history.finish.secs());
            format!(
                "{} cannot have taken {time} in all, in a job of {job}",
                counted(tasks as usize, noun)
            )
        })
    };
    check(history.maps, history.map_time, "map")
        .or_else(|| check(history.reduces, history.reduce_time, "reduce"))
}

fn in_bytes(history: &History) -> Option<String> {
    let maps = history
        .attempts
        .iter()
        .filter(|attempt| attempt.kind == TaskKind::Map);
    let counters = maps
        .map(|attempt| &attempt.counters)
        .chain([&history.counters]);
    let most = counters
        .map(|counters| counters.input_bytes.max(counters.output_bytes))
        .max()?;
    (most as f64 > FASTEST_TASK * history.map_time.secs().max(1.0)).then(|| {
        format!(
            "its maps cannot have moved {} in {}",
            Bytes(most),
            history.map_time
        )
    })
}

fn in_cores(history: &History) -> Option<String> {
    let cores = history
        .executor_cores
        .iter()
        .find(|&&cores| cores > MOST_CORES)?;
    Some(format!(
        "it claims an executor of {} cores",
        grouped((*cores).into())
    ))
}

/// Drops the impossible figures that a calibration can do without, and notes each.
pub(super) fn drop_impossible(history: &mut History, notes: &mut Vec<String>) {
    let mut dropped = Vec::new();
    let most_files = most_files(history);
    if let Some(files) = history
        .input_files
        .take_if(|files| *files > most_files || *files == 0)
    {
        dropped.push(format!("count of {} input files", grouped(files)));
    }
    if let Some(memory) = history
        .map_memory_mib
        .take_if(|memory| *memory > LARGEST_CONTAINER_MIB)
    {
        dropped.push(format!("{} MiB for each map", grouped(memory)));
    }
    // On submission the client overwrites this property with the number of splits.
    if let Some(conf) = history
        .conf
        .as_mut()
        .filter(|_| history.engine.rules().launch() == Launch::Jvm)
        && let Ok(Some(maps)) = conf.positive(Prop::JobMaps)
        && maps > SLACK * u64::from(history.maps)
    {
        conf.retain(|prop| prop != Prop::JobMaps);
        dropped.push(format!("{}={maps}", Prop::JobMaps.name()));
    }
    let name = &history.name;
    notes.extend(dropped.iter().map(|what| {
        format!("{name}: its {what} does not fit the rest of the record, and is not used")
    }));
}

/// The most files that the run's maps can have read.
fn most_files(history: &History) -> u64 {
    let by_time = (history.map_time.secs() / SHORTEST_OPEN.secs()) as u64;
    let described = history.counters.split_description_bytes;
    let by_description = if described > 0 {
        described / SHORTEST_DESCRIPTION
    } else {
        u64::MAX
    };
    by_time
        .min(by_description)
        .max(history.maps.into())
        .min(Inventory::MAX_FILES as u64)
}
