//! How flows of bytes share disks, links and cores.

#[cfg(test)]
pub(super) mod exact;
mod fabric;
mod flow;
mod max_min;

pub(crate) use fabric::Fabric;
pub(crate) use flow::{Flow, FlowId, Sharing, Source, Stall};
pub(crate) use max_min::MaxMinSolver;
