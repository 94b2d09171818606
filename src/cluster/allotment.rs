//! The part of a cluster that one job may use, and how many containers fit in it.

use super::resources::ROUNDING_NUDGE;
use super::{Cluster, NodeId, Resources, queue_limit};
use crate::Result;
use crate::conf::{Conf, Prop};

/// The part of a cluster that one job may use.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Allotment {
    /// What other jobs leave free on each node.
    pub free: Vec<Resources>,
    /// The most that its queue lets it hold.
    pub limit: Resources,
}

impl Allotment {
    /// All of `cluster`.
    pub fn whole(cluster: &Cluster) -> Self {
        Self {
            free: cluster.nodes.iter().map(|node| node.size).collect(),
            limit: cluster.total(),
        }
    }

    /// What other jobs leave of `cluster` to a job with this `master` and `task`, whose queue `queue` names.
    pub fn new(
        cluster: &Cluster,
        conf: &Conf,
        queue: Prop,
        master: Resources,
        task: Resources,
    ) -> Result<Self> {
        let mut allotment = Self::whole(cluster);
        allotment.limit = queue_limit(conf, queue, cluster.total())?;
        if cluster.busy > 0.0 {
            allotment.take_away_busy(cluster, master.memory, task.memory);
        }
        Ok(allotment)
    }

    /// Other jobs hold whole containers, evenly spread, so they leave room for one `master` and pieces of one `task`.
    fn take_away_busy(&mut self, cluster: &Cluster, master: u64, task: u64) {
        let total = cluster.total();
        let left = total.share(1.0 - cluster.busy).memory;
        let mut unplaced_master = if left >= master { master } else { 0 };
        let share = (left - unplaced_master) as f64 / total.memory as f64;
        // What one node cannot give in whole tasks is carried on to the next.
        let mut owed = ROUNDING_NUDGE;
        for node in &mut self.free {
            let for_master = if node.memory >= unplaced_master {
                unplaced_master
            } else {
                0
            };
            unplaced_master -= for_master;
            owed += node.memory as f64 * share;
            let for_tasks = (owed as u64).min(node.memory - for_master) / task * task;
            owed -= for_tasks as f64;
            node.memory = for_master + for_tasks;
        }
    }

    /// The memory that other jobs leave on all nodes together.
    pub fn free_memory(&self) -> u64 {
        self.free.iter().map(|node| node.memory).sum()
    }

    /// The most memory that the job can hold, on whichever nodes.
    pub fn memory(&self) -> u64 {
        self.free_memory().min(self.limit.memory)
    }

    /// The nodes on which other jobs leave room for `size`.
    pub fn nodes_with_room(&self, size: Resources) -> impl Iterator<Item = NodeId> {
        let nodes = (0..self.free.len() as u32).map(NodeId);
        nodes.filter(move |node| self.free[node.index()].holds(size))
    }

    /// How many of `task` can run at once beside `master`, if that lands where it costs least.
    pub fn slots(&self, master: Resources, task: Resources) -> u64 {
        let hosts = self.free.iter().filter(|node| node.holds(master));
        let Some(displaced) = hosts
            .map(|&node| node.count_of(task) - (node - master).count_of(task))
            .min()
        else {
            return 0;
        };
        let on_nodes = self
            .free
            .iter()
            .map(|node| node.count_of(task))
            .sum::<u64>()
            - displaced;
        on_nodes.min((self.limit - master).count_of(task))
    }
}
