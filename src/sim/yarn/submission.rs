//! What a job brings to the ResourceManager, and the refusal of one that could never run.

use super::site::Site;
use crate::cluster::{
    Allotment, Cluster, Containers, NodeId, Resources, Yarn, check_queue, queue_maximum_allocation,
    queue_name,
};
use crate::conf::{Conf, Prop};
use crate::{Error, Result};

/// An application as the ResourceManager receives it.
pub(crate) struct Request {
    /// The path of its queue.
    pub queue: String,
    /// The most that may be held in that queue.
    pub queue_limit: Resources,
    /// The size of its master's container, unless its master runs outside the cluster.
    pub master: Option<Resources>,
    /// Nodes on which the master would take the only room that there is for a task. A user would resubmit such a job.
    pub unfit_for_master: Vec<NodeId>,
}

/// A job with an ApplicationMaster, which YARN is able to run.
pub(crate) struct Admission {
    pub site: Site,
    pub request: Request,
    /// The job's containers as YARN rounds them.
    pub granted: Containers,
    /// How many maps fit beside the master.
    pub slots: u64,
}

impl Admission {
    /// Refuses a job that could never have a container for its master, and one beside that for each kind of task.
    pub fn new(
        conf: &Conf,
        queue: Prop,
        asked: Containers,
        cluster: &Cluster,
        is_uber: bool,
    ) -> Result<Self> {
        let yarn = Yarn::new(conf)?;
        yarn.check_minimum(cluster)?;
        check_queue(conf, queue)?;
        let maximum = queue_maximum_allocation(conf, queue)?;
        let grant = |request: Resources, what: &str| {
            let granted = yarn.grant(request, what, cluster)?;
            if !maximum.holds(request) {
                let limit = maximum.least(cluster.largest_node());
                return Err(Error::refused(format!("{what} asks for {request}, more than its queue's maximum allocation of {limit}"))
                    .remedy("ask for less, use another queue, or raise this one's maximum-allocation-mb or -vcores"));
            }
            Ok(granted.least(maximum))
        };
        let master = grant(asked.master, "the ApplicationMaster")?;
        let map = grant(asked.map, "each map")?;
        let reduce = grant(asked.reduce, "each reduce")?;
        let largest = if reduce.memory > map.memory {
            reduce
        } else {
            map
        };
        let allotment = Allotment::new(cluster, conf, queue, master, largest)?;
        let limit = allotment.limit;
        // CapacityScheduler starts a queue's first ApplicationMaster even if the queue is too small for it.
        let queue_admits = if yarn.fair {
            limit.holds(master)
        } else {
            limit.memory > 0
        };
        if !queue_admits {
            return Err(Error::refused(format!(
                "the job would wait for ever: its queue may hold {limit}, and its ApplicationMaster needs {master}"
            ))
            .remedy("use a larger queue"));
        }

        let tasks: &[Resources] = if is_uber { &[] } else { &[map, reduce] };
        let unfit_for_master: Vec<_> = tasks
            .iter()
            .filter_map(|&task| contested_node(&allotment, master, task))
            .collect();
        let master_fits = allotment
            .nodes_with_room(master)
            .any(|node| !unfit_for_master.contains(&node));
        if !master_fits || tasks.iter().any(|&task| allotment.slots(master, task) == 0) {
            return Err(Error::refused(format!(
                "the job would wait for ever: of the {} MiB that it may use, no {} MiB container fits beside its {} MiB ApplicationMaster",
                allotment.memory(),
                largest.memory,
                master.memory
            ))
            .remedy("use smaller containers, more `cluster.memory` or `cluster.cores`, a larger queue or a lower `cluster.busy`"));
        }

        // Unlike CapacityScheduler's, a FairScheduler queue with no limit of its own does not know the cluster's.
        let queue_limit = if yarn.fair && limit == cluster.total() {
            Resources::UNLIMITED
        } else {
            limit.most(master)
        };
        Ok(Self {
            slots: allotment.slots(master, map),
            site: Site::new(conf, cluster, allotment.free)?,
            request: Request {
                queue: queue_name(conf, queue)?,
                queue_limit,
                master: Some(master),
                unfit_for_master,
            },
            granted: Containers {
                master,
                map,
                reduce,
            },
        })
    }
}

/// The only node with room for `task`, if there is just one and `master` would not fit beside the task there.
fn contested_node(allotment: &Allotment, master: Resources, task: Resources) -> Option<NodeId> {
    let mut with_room = allotment.nodes_with_room(task);
    let node = with_room.next()?;
    let is_only = with_room.next().is_none();
    (is_only && !allotment.free[node.index()].holds(master + task)).then_some(node)
}
