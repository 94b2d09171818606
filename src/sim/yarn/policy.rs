//! What the ResourceManager needs of a scheduler. The manager decides when nodes are offered; the policy, who gets them.

use std::ops::Range;

use super::open_nodes::OpenNodes;
use super::state::ClusterState;
use crate::cluster::{Locality, NodeId};
use crate::random::Stream;
use crate::units::{Instant, Span};

/// What came of offering a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Offer {
    Granted(Locality),
    Declined,
    /// Declined, as every later offer of this node will be until it or the asks change.
    Futile,
}

pub(super) trait Policy: Send + Sync {
    /// A scheduler with the same settings, for one run of so many applications.
    fn for_run(&self, apps: usize) -> Box<dyn Policy>;

    /// The time between sweeps over all nodes, if it makes any.
    fn sweep_interval(&self) -> Option<Span>;

    fn acts_on_heartbeats(&self) -> bool;

    /// Whether a priority that its queue has no room for also stops the application's later ones.
    fn keeps_priority_order(&self) -> bool;

    /// Makes the offers of one heartbeat of `node`, and gives the last.
    fn heartbeat(&mut self, state: &mut ClusterState, node: NodeId, now: Instant) -> Offer;

    /// Begins a sweep, and gives the indices of the nodes that it visits, in order.
    fn begin_sweep(&mut self, nodes: usize, rng: &mut Stream) -> [Range<usize>; 2];

    /// Makes a sweep's one offer of `node`.
    fn visit(&mut self, state: &mut ClusterState, node: NodeId, now: Instant) -> Offer;

    /// Until when every offer is sure to be declined, if the asks stay as they are. Saying `now` is always safe.
    fn declines_until(&self, _state: &ClusterState, _open: &OpenNodes, now: Instant) -> Instant {
        now
    }
}
