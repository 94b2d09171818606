//! Containers that cannot hold what runs in them, or that stand idle.

use super::{Check, Examined};
use crate::conf::{Prop, Properties};
use crate::finding::{Code, Finding};
use crate::sim::mapreduce::containers;
use crate::study::runner::{Runner, Runs};
use crate::study::verdict::{LEAST_SAVING, LEAST_SECONDS};
use crate::units::{Bytes, Span};

pub(super) const CHECKS: &[Check] = &[map_heap, reduce_heap, sort_buffer, early_reduces];

/// The heap that a task's options give it, in MiB.
fn stated_heap(examined: &Examined, own: Prop) -> Option<u64> {
    let conf = examined.case.conf();
    conf.usable(own)
        .or(conf.usable(Prop::ChildHeap))
        .filter(|_| examined.case.reads(own))
}

fn map_heap(examined: &Examined) -> Option<Finding> {
    let container = containers(examined.case.conf()).ok()?.map.memory;
    heap_in_container(
        examined,
        "map",
        stated_heap(examined, Prop::MapHeap)?,
        container,
        Prop::MapMemory,
    )
}

fn reduce_heap(examined: &Examined) -> Option<Finding> {
    let container = containers(examined.case.conf())
        .ok()
        .filter(|_| examined.case.has_reduces())?
        .reduce
        .memory;
    heap_in_container(
        examined,
        "reduce",
        stated_heap(examined, Prop::ReduceHeap)?,
        container,
        Prop::ReduceMemory,
    )
}

/// A JVM needs memory beside its heap, so a heap as large as its container does not fit either.
fn heap_in_container(
    examined: &Examined,
    task: &str,
    heap: u64,
    container: u64,
    size: Prop,
) -> Option<Finding> {
    if heap < container {
        return None;
    }
    let message = format!(
        "A {task}'s heap of {} does not fit its container of {}, so YARN will kill any that fills it. Enlarge the container, or lower `-Xmx`.",
        Bytes::mib(heap),
        Bytes::mib(container)
    );
    let needed = (heap as f64 / heap_ratio(examined)).ceil() as u64;
    let finding = Finding::error(Code::HeapTooLarge, message)
        .number("heap_mb", heap as f64)
        .number("container_mb", container as f64);
    Some(finding.fixed_by(Properties::of(size, needed)))
}

fn heap_ratio(examined: &Examined) -> f64 {
    const USUAL: f64 = 0.8;
    examined
        .case
        .conf()
        .float(Prop::HeapRatio)
        .ok()
        .filter(|ratio| (0.1..1.0).contains(ratio))
        .unwrap_or(USUAL)
}

/// A map sorts only if the job has reduces, and then takes the whole buffer from its heap as it starts.
fn sort_buffer(examined: &Examined) -> Option<Finding> {
    let conf = examined.case.conf();
    let buffer = conf
        .usable(Prop::SortBuffer)
        .filter(|_| examined.case.has_reduces())?;
    let of_container = (containers(conf).ok()?.map.memory as f64 * heap_ratio(examined)) as u64;
    let heap = stated_heap(examined, Prop::MapHeap).unwrap_or(of_container);
    if buffer < heap {
        return None;
    }
    let message = format!(
        "The sort buffer of {} does not fit a map's heap of {}, so every map will run out of memory as it starts.",
        Bytes::mib(buffer),
        Bytes::mib(heap)
    );
    let finding = Finding::error(Code::SortBufferTooLarge, message)
        .number("buffer_mb", buffer as f64)
        .number("heap_mb", heap as f64);
    Some(finding.fixed_by(Properties::of(Prop::SortBuffer, (heap / 2).max(1))))
}

fn early_reduces(examined: &Examined) -> Option<Finding> {
    /// A job of more tasks is left to `tune`, since checking it would double the time of the answer.
    const MOST_TASKS: usize = 20_000;
    let case = examined.case;
    // Reduces that stand idle show as maps that wait.
    let waits = examined
        .estimate
        .is_some_and(|estimate| estimate.breakdown.waiting > LEAST_SAVING * estimate.total());
    if !case.has_reduces() || !waits || examined.splits.len() > MOST_TASKS {
        return None;
    }
    let fix = Properties::of(Prop::Slowstart, 1.0);
    let cases = [case.clone(), case.with_properties(&fix).ok()?];
    let estimates = Runner::default().estimate_all(&cases, Runs::within(MOST_TASKS));
    let now = estimates[0].as_ref().ok()?.total();
    let then = estimates[1].as_ref().ok()?.total();
    if now - then < (LEAST_SAVING * now).max(LEAST_SECONDS) {
        return None;
    }
    let message = format!(
        "Reduces start early, and hold containers that maps are waiting for. With a later slowstart the job would take about {}, not {}.",
        Span::from_secs(then),
        Span::from_secs(now)
    );
    Some(
        Finding::warning(Code::EarlyReduces, message)
            .number("total_s_if_later", then)
            .fixed_by(fix),
    )
}
