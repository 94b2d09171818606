//! The cluster that past runs had: its nodes, their room, and how many tasks really ran at once.

use super::counts::LARGEST_CONTAINER_MIB;
use super::samples::{Occupancy, Sample, finished_maps, mean_concurrency};
use crate::cluster::{Topology, Yarn};
use crate::conf::{Prop, Release};
use crate::engine::Launch;
use crate::history::History;
use crate::scenario::{Count, Scenario, Spec, Within};
use crate::units::{Bytes, Rate, counted, grouped};
use crate::{Error, Result};

/// The most tasks that ran at once, and whether maps were waiting for their turn.
fn concurrency(history: &History) -> (u64, bool) {
    let with_reduces = history.master_ready.map_or(0.0, |ready| {
        (history.map_time + history.reduce_time).secs() / (history.finish - ready).secs().max(1.0)
    });
    let most = match Occupancy::of(history.attempts.iter()).peak() {
        // A mean is a little below the peak, since the last wave is not full.
        0 => (mean_concurrency(history).unwrap_or(1.0).max(with_reduces) - 0.2).ceil() as u64,
        peak => peak.into(),
    };
    let first_end = finished_maps(history).map(|attempt| attempt.finish).min();
    let waited = first_end.map_or(u64::from(history.maps) > 2 * most, |end| {
        finished_maps(history).filter(|map| map.start > end).count() * 10 > most as usize
    });
    (most, waited && most < history.maps.into())
}

/// Fills in whatever `told`, which is what the user said, leaves open. Notes what it found.
pub(super) fn infer_cluster(
    scenario: &Scenario,
    told: &Spec,
    histories: &[History],
    notes: &mut Vec<String>,
) -> Result<Scenario> {
    let widest = histories
        .iter()
        .max_by_key(|history| history.hosts.len())
        .expect("there is a run");
    let on_a_host = histories
        .iter()
        .flat_map(Occupancy::of_hosts)
        .map(|host| u64::from(host.peak()))
        .max()
        .unwrap_or(0);
    let most = histories
        .iter()
        .map(|history| concurrency(history).0)
        .max()
        .unwrap_or(1);
    let was_full = histories.iter().any(|history| concurrency(history).1);
    let (engine, conf) = (scenario.format().engine(), scenario.case.conf());
    let (yarn, asked) = (Yarn::new(conf)?, crate::sim::mapreduce::containers(conf)?);
    let (master, map) = (
        yarn.rounded(asked.master).memory,
        yarn.rounded(asked.map).memory,
    );
    if master.max(map) > LARGEST_CONTAINER_MIB {
        let size = grouped(master.max(map));
        return Err(Error::refused(format!(
            "no machine has room for the run's containers of {size} MiB"
        ))
        .remedy("check the sizes of containers in its settings"));
    }
    let memory = scenario.case.cluster().nodes[0].size.memory;

    let mut sized = scenario.try_edited(|draft| {
        let cluster = &mut draft.spec.cluster;
        if !scenario.case.known().cluster_size {
            let racks: std::collections::BTreeSet<_> = widest
                .hosts
                .iter()
                .filter_map(|(_, rack)| rack.as_ref())
                .collect();
            let nodes = if widest.hosts.is_empty() {
                // A node that is too small for one map is enlarged below.
                let for_maps = (memory / map).max(1) * map;
                ((master + most * map).div_ceil(for_maps + 1) as usize).min(Topology::MAX_NODES)
            } else {
                widest.hosts.len()
            };
            let nodes = if nodes == 2 && widest.hosts.is_empty() && master + most * map <= memory {
                1
            } else {
                nodes.max(1)
            };
            (cluster.nodes, cluster.racks) = (
                Some(Count(nodes)),
                (!racks.is_empty()).then_some(Count(racks.len())),
            );
        }
        if engine.rules().launch() == Launch::Thread {
            if !scenario.case.known().cluster_size && conf.text(Prop::SparkMaster).is_empty()
                || conf.text(Prop::SparkMaster).contains('*')
            {
                // The executors that ran stand for the cluster, so that `plan` can grow it.
                let cores = widest
                    .executor_cores
                    .iter()
                    .map(|&cores| cores as usize)
                    .sum::<usize>()
                    / widest.hosts.len().max(1);
                cluster.cores = Some(Count(
                    cores
                        .min(on_a_host as usize * 4)
                        .max(on_a_host as usize)
                        .max(1),
                ));
                let shape = [
                    Prop::SparkExecutors,
                    Prop::SparkExecutorCores,
                    Prop::SparkExecutorMemory,
                    Prop::SparkMaxExecutors,
                ];
                draft.conf.retain(|prop| !shape.contains(&prop));
            }
        } else {
            let needed = on_a_host * map + if widest.hosts.len() == 1 { master } else { 0 };
            let is_wrong = needed > memory || was_full && on_a_host > 0 && needed + map <= memory;
            if told.cluster.memory.is_none() {
                cluster.memory = Some(Bytes::mib(if is_wrong {
                    needed.max(master + map)
                } else {
                    memory.max(master + map)
                }));
            }
            if conf.positive(Prop::MaxAllocationMemory)?
                < Some(
                    asked
                        .map
                        .memory
                        .max(asked.reduce.memory)
                        .max(asked.master.memory),
                )
            {
                draft.conf.put(
                    Prop::MaxAllocationMemory,
                    asked
                        .map
                        .memory
                        .max(asked.reduce.memory)
                        .max(asked.master.memory),
                );
            }
            // Ten was the default number of split locations until Hadoop 3.1.
            cluster.hadoop = cluster
                .hadoop
                .or((conf.text(Prop::MaxSplitLocations) == "10").then_some(Release(2, 10)));
        }
        if told.cluster.cores.is_none() && engine.rules().launch() != Launch::Thread
            || cluster.cores.is_none()
        {
            // Where cores are not known, whatever sharing them cost is part of the fitted costs.
            cluster.cores = Some(Count(
                scenario.case.cluster().nodes[0].size.cores.max(on_a_host) as usize,
            ));
        }
        Ok(())
    })?;
    let slots = sized.case.slots()?;
    let at_once = format!("At most {} ran at once", counted(most as usize, "task"));
    if was_full
        && most * 10 < slots * 9
        && told.cluster.busy.is_none()
        && engine.rules().launch() != Launch::Thread
    {
        let busy = 1.0
            - (master + most * map + map / 2) as f64 / sized.case.cluster().total().memory as f64;
        sized = sized.edited(|draft| {
            draft.spec.cluster.busy = Some(Within((busy.max(0.0) * 1e5).round() / 1e5))
        })?;
        notes.push(format!("{at_once}, of {slots} that would fit. The rest of the memory is taken to be held by other jobs or a queue's limit."));
    } else if most > slots + slots / 10 {
        notes.push(format!(
            "{at_once}, but only {slots} fit in the cluster as it is given. Check its nodes and memory."
        ));
    } else if was_full {
        notes.push(format!(
            "{at_once}, on {}.",
            counted(sized.case.cluster().workers(), "node")
        ));
    } else {
        notes.push(format!(
            "{at_once}, and none had to wait, so the cluster may be larger than the {} taken here.",
            counted(sized.case.cluster().workers(), "node")
        ));
    }
    Ok(sized)
}

/// The fitted rate already holds whatever the disks and links cost, so unknown ones must not hold it back again.
pub(super) fn make_room(spec: &mut Spec, scenario: &Scenario, samples: &[Sample], rate: Rate) {
    const MARGIN: f64 = 1.5;
    let stored = scenario.case.dataset().compression().recip();
    let most = samples
        .iter()
        .map(|sample| sample.company)
        .fold(1.0, f64::max);
    let (needed, node) = (
        ((most * rate.0 * stored * MARGIN / 1e6).ceil() * 1e6).min(1e15),
        scenario.case.cluster().nodes[0],
    );
    let raised = |given: Option<Rate>, assumed: Rate, needed: f64| {
        given.or((needed > assumed.0).then_some(Rate(needed)))
    };
    let cluster = &mut spec.cluster;
    cluster.disk = raised(cluster.disk, node.disk, needed);
    cluster.nic = raised(cluster.nic, node.nic, needed);
    if scenario.case.cluster().storage.is_object_store() {
        cluster.stream = raised(
            cluster.stream,
            scenario.case.cluster().stream,
            needed / most,
        );
    }
}
