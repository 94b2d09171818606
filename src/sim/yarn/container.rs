//! A container, and the priorities at which containers are asked for.

use crate::cluster::{NodeId, Resources};
use crate::sim::ids::{AppId, ContainerId};

/// What a container is for. An application's asks are served in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, enum_map::Enum)]
pub(crate) enum Priority {
    Master,
    RetriedMap,
    Reduce,
    /// Maps, and Tez's containers and Spark's executors too. Only this priority asks for hosts and racks.
    Map,
}

impl Priority {
    pub const ALL: [Self; 4] = [Self::Master, Self::RetriedMap, Self::Reduce, Self::Map];
}

/// A part of one node that one application holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Container {
    pub id: ContainerId,
    pub app: AppId,
    pub node: NodeId,
    pub size: Resources,
    pub priority: Priority,
}
