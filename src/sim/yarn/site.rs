//! The ResourceManager as a site's properties describe it.

use super::capacity::Capacity;
use super::fair::Fair;
use super::policy::Policy;
use crate::Result;
use crate::cluster::{Cluster, Resources, Yarn};
use crate::conf::{Conf, Prop};
use crate::units::Span;

pub(crate) struct Site {
    pub(super) policy: Box<dyn Policy>,
    pub(super) node_heartbeat: Span,
    /// What a node must have free to be offered at all.
    pub(super) minimum: Resources,
    /// What each node has for the jobs that are simulated.
    pub(super) capacity: Vec<Resources>,
}

impl Site {
    pub fn new(conf: &Conf, cluster: &Cluster, capacity: Vec<Resources>) -> Result<Self> {
        let yarn = Yarn::new(conf)?;
        let nodes = cluster.workers() as u64;
        Ok(Self {
            policy: if yarn.fair {
                Box::new(Fair::new(conf, nodes)?)
            } else {
                Box::new(Capacity::new(conf, nodes)?)
            },
            node_heartbeat: Span::from_millis(conf.required(Prop::NodeHeartbeat)?),
            minimum: yarn.smallest_container(),
            capacity,
        })
    }
}
