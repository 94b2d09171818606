//! Nodes, racks, and the containers that fit on them.

mod storage;
mod topology;

pub(crate) use storage::Storage;
pub use topology::{Locality, NodeId, RackId, Topology};
