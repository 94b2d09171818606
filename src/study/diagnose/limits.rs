//! Limits that a job comes near, in Hadoop and in what a calibration can vouch for.

use super::{Case, Check, Finding};
use crate::cluster::Storage;
use crate::conf::{Engine, Format, Prop};
use crate::split::{Input, Metadata, client_heap, planning_time};
use crate::study::Estimate;
use crate::units::{Bytes, counted, grouped, percent};

pub(super) const CHECKS: &[Check] = &[
    split_metadata,
    hosts_cut_off,
    slow_planning,
    beyond_calibration,
];

fn split_metadata(case: &Case) -> Option<Finding> {
    let (scenario, count) = (case.scenario, case.splits.len());
    if scenario.format().engine() != Engine::MapReduce {
        return None;
    }
    let input = Input::of(&case.splitting.placement);
    let Metadata {
        least,
        likely,
        limit,
    } = Metadata::of(
        input,
        case.splits,
        scenario.conf(),
        scenario.has_named_hosts(),
    )
    .ok()??;
    if likely <= limit / 5 * 4 {
        return None;
    }
    let verdict = match () {
        () if least > limit => format!(
            "at least {} bytes, so the ApplicationMaster will fail the job",
            grouped(least)
        ),
        () if likely > limit => {
            format!(
                "about {} bytes with full host names, which would fail the job",
                grouped(likely)
            )
        }
        () => format!("about {} bytes, which is near it", grouped(likely)),
    };
    let text = format!(
        "Split metadata may take {} bytes, and {} need {verdict}. Make fewer splits; failing that, set `{}=-1`.",
        grouped(limit),
        counted(count, "split"),
        Prop::MaxMetainfoSize.name()
    );
    let fitting = (count as f64 * limit as f64 / likely as f64 / 4.0).max(1.0) as u64;
    Some(case.with_larger_splits(
        Finding::new(text),
        (scenario.amount() / fitting).max(case.roomy_size().min(1 << 30)),
    ))
}

fn hosts_cut_off(case: &Case) -> Option<Finding> {
    let (scenario, splits) = (case.scenario, case.splits);
    let kept = scenario
        .conf()
        .positive(Prop::MaxSplitLocations)
        .ok()?
        .filter(|_| scenario.format().engine() == Engine::MapReduce)? as usize;
    let cut: Vec<_> = (0..splits.len())
        .filter(|&split| splits.hosts(split).len() > kept)
        .collect();
    let bytes: u64 = cut.iter().map(|&split| splits.length(split)).sum();
    if bytes.saturating_mul(4) < scenario.dataset.total().0
        || scenario.dataset.storage != Storage::Hdfs
    {
        return None;
    }
    let input = Input::of(&case.splitting.placement);
    let on_first_host = |&split: &usize| -> u64 {
        let blocks = splits
            .chunks(split)
            .iter()
            .flat_map(|chunk| input.replicas_within(chunk.file, chunk.range()));
        blocks
            .filter(|(replicas, _)| replicas.contains(&splits.hosts(split)[0]))
            .map(|(_, length)| length)
            .sum()
    };
    let text = format!(
        "{} name more than {kept} hosts, and Hadoop keeps the first {kept}. Their tasks count as local, yet find only about {} of their bytes there. \
         Splits that one node can fill stay local.",
        counted(cut.len(), "split"),
        percent(cut.iter().map(on_first_host).sum::<u64>() as f64 / bytes.max(1) as f64)
    );
    let on_one_node =
        (scenario.dataset.total().0 / input.topology().node_count() as u64 / 4).max(1);
    (!cut.is_empty())
        .then(|| Finding::new(text).set(scenario.settings_for(1 << on_one_node.ilog2())))
}

fn slow_planning(case: &Case) -> Option<Finding> {
    /// What many installations give the client.
    const USUAL_HEAP: Bytes = Bytes::mib(1024);
    let (scenario, dataset, chunks) = (
        case.scenario,
        &case.scenario.dataset,
        case.splits.all_chunks().len(),
    );
    let (time, heap) = (
        planning_time(
            dataset,
            chunks,
            scenario.format(),
            &scenario.cluster,
            scenario.conf(),
        )
        .ok()?,
        client_heap(dataset, chunks),
    );
    if time.secs() < 60.0 && heap < USUAL_HEAP {
        return None;
    }
    let (planner, more_heap) = match scenario.format().engine() {
        Engine::MapReduce => ("client", "`HADOOP_CLIENT_OPTS=-Xmx…`"),
        Engine::Tez => ("ApplicationMaster", "`tez.am.resource.memory.mb`"),
        Engine::Spark => ("driver", "`spark.driver.memory`"),
    };
    let text = format!(
        "The {planner} will plan {} and {} for about {time}, in about {heap} of heap, before any task starts. Raise its heap with {more_heap}, and {}.",
        counted(dataset.len(), "file"),
        counted(case.splits.len(), "split"),
        if chunks > 2 * dataset.len() {
            "use larger splits"
        } else {
            "compact the files (see `splitsim compare`)"
        }
    );
    let in_parallel = dataset.directory_count() > 1
        && Prop::ListingThreads.is_read_by(scenario.format())
        && !scenario.conf().is_changed(Prop::ListingThreads);
    Some(
        Finding::new(text)
            .set(in_parallel.then(|| (Prop::ListingThreads, dataset.directory_count().min(16)))),
    )
}

fn beyond_calibration(case: &Case) -> Option<Finding> {
    const FAR: u64 = 4;
    let [smallest, largest] = case.scenario.spec().calibration.as_ref()?.split_sizes;
    let mean = Bytes(case.scenario.dataset.total().0 / case.splits.len().max(1) as u64);
    let seen = if smallest == largest {
        smallest.to_string()
    } else {
        format!("{smallest} to {largest}")
    };
    let text = format!(
        "Splits of {mean} are far outside the {seen} that the costs were calibrated on. A run near this size would check the prediction."
    );
    (case.scenario.format() != Format::NLine
        && (mean.0 < smallest.0 / FAR || mean.0 / FAR > largest.0))
        .then(|| Finding::new(text))
}

pub(super) fn failed_runs(estimate: &Estimate) -> Option<Finding> {
    let text = format!(
        "The job failed in {} of {}, when a task used up its attempts. The figures are for the other runs only.",
        estimate.failed_runs,
        counted(estimate.runs, "run")
    );
    (estimate.failed_runs > 0).then(|| Finding::new(text))
}
