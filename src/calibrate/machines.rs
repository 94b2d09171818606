//! The cluster that past runs had: its nodes, their room, and how many tasks really ran at once.

use std::collections::BTreeSet;

use super::counts::LARGEST_CONTAINER_MIB;
use super::samples::{Occupancy, Sample, finished_maps, mean_concurrency};
use crate::cluster::{Topology, Yarn};
use crate::conf::{Prop, Release};
use crate::engine::Launch;
use crate::history::History;
use crate::scenario::{Count, Draft, Scenario, Spec, Within};
use crate::sim::mapreduce::containers;
use crate::units::{Bytes, Rate, counted, grouped};
use crate::{Error, Result};

/// The most bytes a second that a calibration writes into a scenario.
pub(super) const FASTEST_RATE: f64 = 1e15;
/// Two counts of tasks differ if they are apart by more than one part in this many.
const TOLERANCE: u64 = 10;

/// How many tasks the runs had at once.
struct Load<'a> {
    /// The run that used the most hosts.
    widest: &'a History,
    most_at_once: u64,
    most_on_a_host: u64,
    /// Whether maps had to wait for their turn in some run.
    was_full: bool,
}

impl<'a> Load<'a> {
    fn of(histories: &'a [History]) -> Self {
        let widest = histories.iter().max_by_key(|history| history.hosts.len());
        let hosts = histories.iter().flat_map(Occupancy::of_hosts);
        Self {
            widest: widest.expect("there is a run"),
            most_at_once: histories.iter().map(most_at_once).max().unwrap_or(1),
            most_on_a_host: hosts.map(|host| host.peak().into()).max().unwrap_or(0),
            was_full: histories.iter().any(had_maps_waiting),
        }
    }
}

fn most_at_once(history: &History) -> u64 {
    /// A mean that is less than this above a whole number is taken for that number.
    const ROUNDING_SLACK: f64 = 0.2;

    let peak = Occupancy::of(history.attempts.iter()).peak();
    if peak > 0 {
        return peak.into();
    }
    // A log gives only a mean, which is a little below the peak since the last wave is not full.
    let with_reduces = history.master_ready.map_or(0.0, |ready| {
        (history.map_time + history.reduce_time).secs() / (history.finish - ready).secs().max(1.0)
    });
    let mean = mean_concurrency(history).unwrap_or(1.0).max(with_reduces);
    (mean - ROUNDING_SLACK).ceil() as u64
}

fn had_maps_waiting(history: &History) -> bool {
    let maps = u64::from(history.maps);
    let most = most_at_once(history);
    let Some(first_end) = finished_maps(history).map(|map| map.finish).min() else {
        // A log shows no starts, so only a job of more than two waves is sure to have waited.
        return maps > 2 * most;
    };
    let late = finished_maps(history).filter(|map| map.start > first_end);
    late.count() as u64 * TOLERANCE > most && most < maps
}

/// The memory of the job's containers and of a node, in MiB.
struct Memory {
    /// As YARN rounds it.
    master: u64,
    /// As YARN rounds it.
    map: u64,
    largest_request: u64,
    node: u64,
}

impl Memory {
    fn of(scenario: &Scenario) -> Result<Self> {
        let conf = scenario.case.conf();
        let yarn = Yarn::new(conf)?;
        let asked = containers(conf)?;
        let master = yarn.rounded(asked.master).memory;
        let map = yarn.rounded(asked.map).memory;
        if master.max(map) > LARGEST_CONTAINER_MIB {
            let size = grouped(master.max(map));
            return Err(Error::refused(format!(
                "no machine has room for the run's containers of {size} MiB"
            ))
            .remedy("check the sizes of containers in its settings"));
        }
        Ok(Self {
            master,
            map,
            largest_request: asked
                .map
                .memory
                .max(asked.reduce.memory)
                .max(asked.master.memory),
            node: scenario.case.cluster().nodes[0].size.memory,
        })
    }

    /// What the master and so many maps hold.
    fn with_maps(&self, maps: u64) -> u64 {
        self.master + maps * self.map
    }

    /// The hosts that ran tasks, or where no record names them, enough nodes for the tasks that ran at once.
    fn node_count(&self, load: &Load) -> usize {
        if !load.widest.hosts.is_empty() {
            return load.widest.hosts.len();
        }
        let needed = self.with_maps(load.most_at_once);
        // A node that is too small for one map is enlarged later.
        let for_maps = (self.node / self.map).max(1) * self.map;
        let nodes = needed.div_ceil(for_maps + 1) as usize;
        if nodes == 2 && needed <= self.node {
            1
        } else {
            nodes.clamp(1, Topology::MAX_NODES)
        }
    }

    /// The assumed size of a node, unless the runs show that it holds more maps or fewer.
    fn node_size(&self, load: &Load) -> Bytes {
        let mut needed = load.most_on_a_host * self.map;
        if load.widest.hosts.len() == 1 {
            needed += self.master;
        }
        let is_too_large =
            load.was_full && load.most_on_a_host > 0 && needed + self.map <= self.node;
        let size = if needed > self.node || is_too_large {
            needed
        } else {
            self.node
        };
        Bytes::mib(size.max(self.with_maps(1)))
    }
}

/// Fills in whatever `told`, which is what the user said, leaves open. Notes what it found.
pub(super) fn infer_cluster(
    scenario: &Scenario,
    told: &Spec,
    histories: &[History],
    notes: &mut Vec<String>,
) -> Result<Scenario> {
    let load = Load::of(histories);
    let memory = Memory::of(scenario)?;
    let runs_in_threads = scenario.format().engine().rules().launch() == Launch::Thread;
    let sized = scenario.try_edited(|draft| {
        if !scenario.case.known().cluster_size {
            let hosts = load.widest.hosts.iter();
            let racks: BTreeSet<_> = hosts.filter_map(|(_, rack)| rack.as_ref()).collect();
            draft.spec.cluster.nodes = Some(Count(memory.node_count(&load)));
            draft.spec.cluster.racks = (!racks.is_empty()).then_some(Count(racks.len()));
        }
        if runs_in_threads {
            size_for_executors(draft, scenario, &load);
            Ok(())
        } else {
            size_for_containers(draft, scenario, told, &load, &memory)
        }
    })?;

    let slots = sized.case.slots()?;
    let most = load.most_at_once;
    let at_once = format!("At most {} ran at once", counted(most as usize, "task"));
    let was_held_back = load.was_full && most * TOLERANCE < slots * (TOLERANCE - 1);
    if was_held_back && told.cluster.busy.is_none() && !runs_in_threads {
        notes.push(format!(
            "{at_once}, of {slots} that would fit. \
             The rest of the memory is taken to be held by other jobs or a queue's limit."
        ));
        // Half a map more keeps rounding from taking a slot away.
        let used = memory.with_maps(most) + memory.map / 2;
        let busy = 1.0 - used as f64 / sized.case.cluster().total().memory as f64;
        let busy = Within((busy.max(0.0) * 1e5).round() / 1e5);
        return sized.edited(|draft| draft.spec.cluster.busy = Some(busy));
    }
    let nodes = counted(sized.case.cluster().workers(), "node");
    notes.push(if most > slots + slots / TOLERANCE {
        format!("{at_once}, but only {slots} fit in the cluster as it is given. Check its nodes and memory.")
    } else if load.was_full {
        format!("{at_once}, on {nodes}.")
    } else {
        format!("{at_once}, and none had to wait, so the cluster may be larger than the {nodes} taken here.")
    });
    Ok(sized)
}

/// Where the cluster is not known, the executors that ran stand for it, so that `plan` can grow it.
fn size_for_executors(draft: &mut Draft, scenario: &Scenario, load: &Load) {
    /// A host's cores are believed up to this many times the tasks that it ran at once.
    const MOST_CORES_A_TASK: u64 = 4;
    const EXECUTORS: [Prop; 4] = [
        Prop::SparkExecutors,
        Prop::SparkExecutorCores,
        Prop::SparkExecutorMemory,
        Prop::SparkMaxExecutors,
    ];

    let master = scenario.case.conf().text(Prop::SparkMaster);
    let tasks = load.most_on_a_host;
    if !scenario.case.known().cluster_size && master.is_empty() || master.contains('*') {
        let total: u64 = load
            .widest
            .executor_cores
            .iter()
            .copied()
            .map(u64::from)
            .sum();
        let of_a_host = total / load.widest.hosts.len().max(1) as u64;
        let cores = of_a_host.clamp(tasks, tasks * MOST_CORES_A_TASK).max(1);
        draft.spec.cluster.cores = Some(Count(cores as usize));
        draft.conf.retain(|prop| !EXECUTORS.contains(&prop));
    } else if draft.spec.cluster.cores.is_none() {
        let assumed = scenario.case.cluster().nodes[0].size.cores;
        draft.spec.cluster.cores = Some(Count(assumed.max(tasks) as usize));
    }
}

/// Makes the nodes and YARN's limit large enough for the containers that ran.
fn size_for_containers(
    draft: &mut Draft,
    scenario: &Scenario,
    told: &Spec,
    load: &Load,
    memory: &Memory,
) -> Result<()> {
    let conf = scenario.case.conf();
    let cluster = &mut draft.spec.cluster;
    if told.cluster.memory.is_none() {
        cluster.memory = Some(memory.node_size(load));
    }
    // Whatever sharing the cores cost is part of the fitted costs, so each task that ran must have one.
    // Otherwise their number is left unsaid, and later answers still call it assumed.
    let assumed_cores = scenario.case.cluster().nodes[0].size.cores;
    if told.cluster.cores.is_none() && load.most_on_a_host > assumed_cores {
        cluster.cores = Some(Count(load.most_on_a_host as usize));
    }
    // Ten was the default number of split locations until Hadoop 3.1.
    if cluster.hadoop.is_none() && conf.text(Prop::MaxSplitLocations) == "10" {
        cluster.hadoop = Some(Release(2, 10));
    }
    if conf.positive(Prop::MaxAllocationMemory)? < Some(memory.largest_request) {
        draft
            .conf
            .put(Prop::MaxAllocationMemory, memory.largest_request);
    }
    Ok(())
}

/// The fitted rate already holds whatever the disks and links cost, so unknown ones must not hold it back again.
pub(super) fn make_room(spec: &mut Spec, scenario: &Scenario, samples: &[Sample], rate: Rate) {
    const MARGIN: f64 = 1.5;
    let assumed = scenario.case.cluster();
    let stored = scenario.case.dataset().compression().recip();
    let most = samples
        .iter()
        .map(|sample| sample.company)
        .fold(1.0, f64::max);
    let megabytes = (most * rate.0 * stored * MARGIN / 1e6).ceil();
    let needed = (megabytes * 1e6).min(FASTEST_RATE);
    let raised = |given: Option<Rate>, assumed: Rate, needed: f64| {
        given.or((needed > assumed.0).then_some(Rate(needed)))
    };
    let cluster = &mut spec.cluster;
    cluster.disk = raised(cluster.disk, assumed.nodes[0].disk, needed);
    cluster.nic = raised(cluster.nic, assumed.nodes[0].nic, needed);
    if assumed.storage.is_object_store() {
        cluster.stream = raised(cluster.stream, assumed.stream, needed / most);
    }
}
