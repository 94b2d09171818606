//! Where a Spark application's executors run.

use super::{Allotment, Cluster, NodeId, Resources, Yarn};
use crate::conf::{Conf, Engine, Prop};
use crate::units::grouped;
use crate::{Error, Result};

/// The most executors that an application may have.
const MAX_EXECUTORS: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Executor {
    pub node: NodeId,
    pub cores: u64,
}

/// The executors that the properties fix, or else those that fill the job's part of the cluster.
pub(crate) fn executors(conf: &Conf, cluster: &Cluster) -> Result<Vec<Executor>> {
    if let Some(threads) = conf.text(Prop::SparkMaster).strip_prefix("local") {
        let cores = match threads.trim_matches(['[', ']']).split(',').next() {
            Some("*") => cluster.nodes[0].size.cores,
            Some("") | None => 1,
            Some(count) => count.trim().parse::<u16>().map(u64::from).map_err(|_| {
                conf.refusal(Prop::SparkMaster, "is no local master")
                    .remedy("write local, local[4] or local[*]")
            })?,
        };
        return Ok(vec![Executor {
            node: NodeId(0),
            cores,
        }]);
    }
    Yarn::new(conf)?.check_minimum(cluster)?;
    let dynamic = conf.flag(Prop::SparkDynamicAllocation);
    let wanted = conf.positive(if dynamic {
        Prop::SparkMaxExecutors
    } else {
        Prop::SparkExecutors
    })?;
    let shaped = [Prop::SparkExecutorCores, Prop::SparkExecutorMemory]
        .iter()
        .any(|&prop| conf.setting(prop).is_some());
    let executors = if wanted.is_none() && !shaped {
        one_a_node(conf, cluster)?
    } else {
        fitted(conf, cluster, wanted)?
    };
    if executors.is_empty() {
        return Err(Error::refused(
            "no executor fits in what the queue and other jobs leave of the cluster",
        )
        .remedy("lower spark.executor.memory or `cluster.busy`, or use a larger queue"));
    }
    Ok(executors)
}

/// Every core of each node, or the share of them that the job's share of the memory comes to.
fn one_a_node(conf: &Conf, cluster: &Cluster) -> Result<Vec<Executor>> {
    let total = cluster.total();
    let allotment = Allotment::new(
        cluster,
        conf,
        Engine::Spark,
        Resources::NONE,
        Resources {
            memory: 1,
            cores: 0,
        },
    )?;
    let mut share = allotment.memory() as f64 / total.memory as f64;
    let yarn = Yarn::new(conf)?;
    if yarn.counts_cores {
        share = share.min(allotment.limit.cores as f64 / total.cores as f64);
    }
    let mut owed = 1e-3;
    let machines = cluster.topology.nodes().zip(&cluster.nodes);
    let usable = machines.filter(|(_, machine)| machine.size.holds(yarn.smallest_container()));
    let sized = usable.map(|(node, machine)| {
        owed += machine.size.cores as f64 * share;
        let cores = owed as u64;
        owed -= cores as f64;
        Executor { node, cores }
    });
    Ok(sized.filter(|executor| executor.cores > 0).collect())
}

/// Containers of the configured size, dealt round the nodes until there are `wanted` or no more fit.
fn fitted(conf: &Conf, cluster: &Cluster, wanted: Option<u64>) -> Result<Vec<Executor>> {
    let (heap, cores) = (
        conf.required(Prop::SparkExecutorMemory)?,
        conf.required(Prop::SparkExecutorCores)?,
    );
    let memory = heap
        + conf
            .positive(Prop::SparkExecutorOverhead)?
            .unwrap_or((heap / 10).max(384));
    let size = Yarn::new(conf)?.rounded(Resources { memory, cores });
    let allotment = Allotment::new(cluster, conf, Engine::Spark, Resources::NONE, size)?;
    let room_on = |node: NodeId| allotment.free[node.index()].count_of(size);
    let on_nodes: u64 = cluster.topology.nodes().map(room_on).sum();
    let count = on_nodes
        .min(allotment.limit.count_of(size))
        .min(wanted.unwrap_or(u64::MAX));
    if count > MAX_EXECUTORS {
        let message = format!(
            "that is {} executors, past the limit of {}",
            grouped(count),
            grouped(MAX_EXECUTORS)
        );
        return Err(Error::refused(message)
            .remedy("raise spark.executor.memory, or set spark.executor.instances"));
    }
    let mut dealt = Vec::new();
    let mut with_room: Vec<_> = cluster.topology.nodes().collect();
    let mut round = 0;
    while dealt.len() < count as usize {
        with_room.retain(|&node| room_on(node) > round);
        dealt.extend(with_room.iter().map(|&node| Executor { node, cores }));
        round += 1;
    }
    dealt.truncate(count as usize);
    Ok(dealt)
}
