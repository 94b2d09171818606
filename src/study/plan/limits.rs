//! Why a cluster cannot be smaller, and why none is fast enough.

use serde::Serialize;

use crate::case::Case;
use crate::cluster::{Storage, Topology};
use crate::study::Estimate;
use crate::units::{Bytes, Span, counted};

/// What keeps the answer from being smaller.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Floor {
    /// Fewer nodes miss the deadline.
    Deadline,
    /// Fewer nodes have no room for the job's containers.
    Containers,
    /// Fewer nodes could not store the data and its replicas.
    Storage,
    /// Each replica of a block needs a node of its own.
    Replication,
    /// It is one node.
    OneNode,
}

/// The fewest nodes that hold the data, and why.
pub(super) fn fewest_nodes(case: &Case) -> (usize, Floor) {
    let dataset = case.dataset();
    if dataset.storage != Storage::Hdfs {
        return (1, Floor::OneNode);
    }
    let stored: f64 = dataset
        .files()
        .map(|file| dataset.size(file) as f64 * f64::from(dataset.kind(file).replication))
        .sum();
    let to_store = (stored / case.parts().hardware.capacity.0.max(1) as f64).ceil() as usize;
    let replicas = dataset
        .kinds()
        .iter()
        .map(|kind| usize::from(kind.replication))
        .max()
        .unwrap_or(1);
    if to_store > replicas {
        (to_store.min(Topology::MAX_NODES), Floor::Storage)
    } else if replicas > 1 {
        (replicas, Floor::Replication)
    } else {
        (1, Floor::OneNode)
    }
}

/// What more nodes cannot shorten, given the fastest cluster that was tried.
pub(super) fn obstacle(case: &Case, estimate: &Estimate) -> String {
    /// One cause is named if it takes this share of the time.
    const MAIN: f64 = 0.4;
    let dataset = case.dataset();
    let main = MAIN * estimate.total();
    let seconds_for =
        |file| dataset.cost_of(file, 0..dataset.size(file)).decoded / case.costs().rate.0;
    let unsplittable = dataset
        .files()
        .filter(|&file| !dataset.kind(file).is_splittable);
    let longest =
        unsplittable.max_by(|&one, &other| seconds_for(one).total_cmp(&seconds_for(other)));
    let Estimate {
        breakdown,
        planning,
        ..
    } = *estimate;

    if estimate.failed_runs * 20 > estimate.runs {
        "the job fails in more than one run in twenty".into()
    } else if let Some(file) = longest.filter(|&file| seconds_for(file) > main) {
        let time = Span::from_secs(seconds_for(file));
        format!(
            "`{}` ({}) cannot be split, and takes {time} on its own",
            dataset.path(file),
            Bytes(dataset.size(file))
        )
    } else if breakdown.after_maps > main {
        format!(
            "the reduces take {} after the last map, however many nodes there are",
            Span::from_secs(breakdown.after_maps)
        )
    } else if planning > main {
        let planner = case.engine().words().planner;
        format!(
            "the {planner} needs {} to list and plan {}",
            Span::from_secs(planning),
            counted(dataset.len(), "file")
        )
    } else if estimate.slots * 2 < case.cluster().workers() as u64 {
        format!(
            "the job's own limits let only {} run at once",
            counted(estimate.slots as usize, "task")
        )
    } else {
        let fixed =
            Span::from_secs(planning + breakdown.master + breakdown.waiting + breakdown.startup);
        format!(
            "planning, scheduling and starting tasks take {fixed} on any cluster, and the slowest task comes on top"
        )
    }
}
