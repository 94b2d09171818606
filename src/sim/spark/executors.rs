//! Where a Spark application's executors run when it has its part of the cluster to itself.

use crate::cluster::{Allotment, Cluster, NodeId, Resources, Unmodelled, Yarn, check_queue};
use crate::conf::{Conf, Prop};
use crate::units::{Bytes, grouped};
use crate::{Error, Result};

/// The most executors that an application may have.
const MAX_EXECUTORS: u64 = 1_000_000;
/// Keeps shares of cores that add up to a whole one from rounding down.
const ROUNDING_NUDGE: f64 = 1e-3;

#[derive(Clone, Copy, Debug)]
pub(super) struct PlannedExecutor {
    pub node: NodeId,
    pub cores: u64,
    /// What it takes of YARN's resources.
    pub container: Resources,
}

/// An application's executors, and the part of the cluster that they were fitted into.
pub(super) struct Deployment {
    pub executors: Vec<PlannedExecutor>,
    pub allotment: Allotment,
    pub is_local: bool,
}

impl Deployment {
    /// The executors that the properties fix, or else those that fill the job's part of the cluster.
    pub fn new(conf: &Conf, cluster: &Cluster, queue: Prop) -> Result<Self> {
        if let Some(threads) = conf.text(Prop::SparkMaster).strip_prefix("local") {
            return Self::local(conf, cluster, threads);
        }
        Yarn::new(conf)?.check_minimum(cluster)?;
        check_queue(conf, queue)?;
        Unmodelled::NodeLabels.check(conf, &[Prop::SparkMasterLabel, Prop::SparkExecutorLabel])?;
        Unmodelled::Devices.check(
            conf,
            &[
                Prop::SparkExecutorGpus,
                Prop::SparkExecutorFpgas,
                Prop::SparkTaskGpus,
                Prop::SparkTaskFpgas,
            ],
        )?;
        let is_dynamic = conf.flag(Prop::SparkDynamicAllocation);
        let wanted = conf.positive(if is_dynamic {
            Prop::SparkMaxExecutors
        } else {
            Prop::SparkExecutors
        })?;
        let is_sized = conf.setting(Prop::SparkExecutorCores).is_some()
            || conf.setting(Prop::SparkExecutorMemory).is_some();
        let deployment = if wanted.is_none() && !is_sized {
            Self::one_a_node(conf, cluster, queue)?
        } else {
            Self::fitted(conf, cluster, queue, wanted.unwrap_or(u64::MAX))?
        };
        if deployment.executors.is_empty() {
            return Err(Error::refused(
                "no executor fits in what the queue and other jobs leave of the cluster",
            )
            .remedy("lower spark.executor.memory or `cluster.busy`, or use a larger queue"));
        }
        Ok(deployment)
    }

    /// One executor on the first node, outside YARN. `threads` is what follows `local` in the master's name.
    fn local(conf: &Conf, cluster: &Cluster, threads: &str) -> Result<Self> {
        let cores = match threads.trim_matches(['[', ']']).split(',').next() {
            Some("*") => cluster.nodes[0].size.cores,
            Some("") | None => 1,
            Some(count) => count.trim().parse::<u16>().map(u64::from).map_err(|_| {
                conf.refusal(Prop::SparkMaster, "is no local master")
                    .remedy("write local, local[4] or local[*]")
            })?,
        };
        Ok(Self {
            executors: vec![PlannedExecutor {
                node: NodeId(0),
                cores,
                container: Resources::NONE,
            }],
            allotment: Allotment::whole(cluster),
            is_local: true,
        })
    }

    /// Every core of each node, or the share of them that the job's share of the memory comes to.
    fn one_a_node(conf: &Conf, cluster: &Cluster, queue: Prop) -> Result<Self> {
        let yarn = Yarn::new(conf)?;
        let total = cluster.total();
        let finest = Resources {
            memory: 1,
            cores: 0,
        };
        let allotment = Allotment::new(cluster, conf, queue, Resources::NONE, finest)?;
        let mut share_of_cores = allotment.memory() as f64 / total.memory as f64;
        if yarn.counts_cores {
            share_of_cores = share_of_cores.min(allotment.limit.cores as f64 / total.cores as f64);
        }
        let share_of_free = allotment.memory() as f64 / allotment.free_memory().max(1) as f64;
        let mut executors = Vec::new();
        // The part of a core that one node cannot give is carried on to the next.
        let mut owed = ROUNDING_NUDGE;
        for (node, machine) in cluster.topology.nodes().zip(&cluster.nodes) {
            if !machine.size.holds(yarn.smallest_container()) {
                continue;
            }
            owed += machine.size.cores as f64 * share_of_cores;
            let cores = owed as u64;
            owed -= cores as f64;
            if cores > 0 {
                let memory = allotment.free[node.index()].share(share_of_free).memory;
                executors.push(PlannedExecutor {
                    node,
                    cores,
                    container: yarn.counted(Resources { memory, cores }),
                });
            }
        }
        Ok(Self {
            executors,
            allotment,
            is_local: false,
        })
    }

    /// Containers of the configured size, dealt round the nodes until there are `wanted` or no more fit.
    fn fitted(conf: &Conf, cluster: &Cluster, queue: Prop, wanted: u64) -> Result<Self> {
        let asked = executor_size(conf)?;
        let container = Yarn::new(conf)?.rounded(asked);
        let allotment = Allotment::new(cluster, conf, queue, Resources::NONE, container)?;
        let count = allotment.slots(Resources::NONE, container).min(wanted);
        if count > MAX_EXECUTORS {
            let message = format!(
                "that is {} executors, past the limit of {}",
                grouped(count),
                grouped(MAX_EXECUTORS)
            );
            return Err(Error::refused(message)
                .remedy("raise spark.executor.memory, or set spark.executor.instances"));
        }
        let mut executors = Vec::new();
        let mut with_room: Vec<_> = cluster.topology.nodes().collect();
        let mut round = 0;
        while executors.len() < count as usize {
            with_room.retain(|node| allotment.free[node.index()].count_of(container) > round);
            executors.extend(with_room.iter().map(|&node| PlannedExecutor {
                node,
                cores: asked.cores,
                container,
            }));
            round += 1;
        }
        executors.truncate(count as usize);
        Ok(Self {
            executors,
            allotment,
            is_local: false,
        })
    }
}

/// The container that an executor asks for: its heap, its overhead, and any memory off the heap or for Python.
fn executor_size(conf: &Conf) -> Result<Resources> {
    let heap = conf.required(Prop::SparkExecutorMemory)?;
    let overhead = match conf.positive(Prop::SparkExecutorOverhead)? {
        Some(overhead) => overhead,
        None => {
            let in_proportion = (heap as f64 * conf.float(Prop::SparkOverheadFactor)?) as u64;
            in_proportion.max(conf.positive(Prop::SparkMinOverhead)?.unwrap_or(0))
        }
    };
    let off_heap = if conf.flag(Prop::SparkOffHeap) {
        conf.required(Prop::SparkOffHeapSize)? / Bytes::mib(1).0
    } else {
        0
    };
    let python = conf.positive(Prop::SparkPythonMemory)?.unwrap_or(0);
    Ok(Resources {
        memory: overhead.saturating_add(heap + off_heap + python),
        cores: conf.required(Prop::SparkExecutorCores)?,
    })
}
