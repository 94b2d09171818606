//! The disks, links and cores that the attempts of all applications share.

use super::reads::{MergedReads, ReadModel};
use crate::cluster::{Cluster, NodeId};
use crate::job::Crowding;
use crate::sim::ids::AttemptRef;
use crate::sim::sharing::{Fabric, Flow, FlowId, MaxMinSolver, Sharing, Stall};
use crate::units::Instant;

pub(crate) struct Machines<'a> {
    pub(super) sharing: Box<dyn Sharing + 'a>,
    pub(super) reads: Box<dyn ReadModel<'a> + 'a>,
    crowding: Crowding,
    /// For each node, the attempts that are starting or working there.
    busy_on: Vec<u32>,
    /// The attempt behind each flow, by its id.
    owners: Vec<AttemptRef>,
    unused_ids: Vec<FlowId>,
}

/// A flow that has moved all its bytes.
pub(crate) struct EndedFlow {
    pub owner: AttemptRef,
    pub stall: Stall,
}

impl<'a> Machines<'a> {
    pub fn new(cluster: &'a Cluster, crowding: Crowding) -> Self {
        Self {
            sharing: Box::new(MaxMinSolver::new(Fabric::new(cluster, crowding))),
            reads: Box::new(MergedReads::default()),
            crowding,
            busy_on: vec![0; cluster.nodes.len()],
            owners: Vec::new(),
            unused_ids: Vec::new(),
        }
    }

    /// The same machines under the slow, obvious models that tests hold the fast ones against.
    #[cfg(test)]
    pub fn exact(cluster: &'a Cluster, crowding: Crowding) -> Self {
        use crate::sim::sharing::exact::ExactSolver;
        Self {
            sharing: Box::new(ExactSolver::new(Fabric::new(cluster, crowding))),
            reads: Box::new(super::block_reads::BlockReads),
            ..Self::new(cluster, crowding)
        }
    }

    /// Shares the disks and links out afresh if flows have come or gone, and gives when the first will end.
    pub fn next_flow_end(&mut self) -> Instant {
        self.sharing.next_finish()
    }

    /// Ends the flow whose time [`Machines::next_flow_end`] gave.
    pub fn end_next_flow(&mut self) -> EndedFlow {
        let (id, stall) = self.sharing.finish();
        self.unused_ids.push(id);
        EndedFlow {
            owner: self.owners[id.index()],
            stall,
        }
    }

    #[inline]
    pub(super) fn start_flow(
        &mut self,
        now: Instant,
        owner: AttemptRef,
        reader: NodeId,
        flow: Flow,
    ) -> FlowId {
        let id = self
            .unused_ids
            .pop()
            .unwrap_or(FlowId(self.owners.len() as u32));
        match self.owners.get_mut(id.index()) {
            Some(earlier) => *earlier = owner,
            None => self.owners.push(owner),
        }
        self.sharing.start(now, id, reader, flow);
        id
    }

    pub(super) fn cancel_flow(&mut self, now: Instant, id: FlowId) -> Stall {
        self.unused_ids.push(id);
        self.sharing.cancel(now, id)
    }

    pub(super) fn busy_on(&self, node: NodeId) -> u32 {
        self.busy_on[node.index()]
    }

    /// Adds `change` to the attempts that are busy on `node`.
    #[inline]
    pub(super) fn count_busy(&mut self, now: Instant, node: NodeId, change: i32) {
        let busy = &mut self.busy_on[node.index()];
        *busy = busy.wrapping_add_signed(change);
        if self.crowding.processing > 0.0 {
            self.sharing
                .set_crowd(now, node, self.crowding.degree((*busy).into()));
        }
    }
}
