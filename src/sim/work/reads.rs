//! A map's steps: its split as a flow from each source, and then its output.

use rand::RngExt;

use super::{Attempt, Step};
use crate::cluster::{Cluster, NodeId, Storage, Topology};
use crate::random::Stream;
use crate::sim::Run;
use crate::sim::sharing::{Flow, Source};
use crate::units::Span;

/// What one attempt set out to read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    /// Paid before the first byte; the other opens are folded into the flows.
    pub first_open: Span,
    pub opening: f64,
    pub processing: f64,
    pub bytes: f64,
    pub local_bytes: f64,
    pub uncompressed: f64,
}

/// Scratch space to merge a split's blocks by source in.
pub(super) struct Reads {
    /// For each node, one more than the position of its flow, or 0 if it has none.
    flow_from: Vec<u32>,
    flows: Vec<(NodeId, Flow)>,
}

impl Reads {
    pub fn new(cluster: &Cluster) -> Self {
        Self { flow_from: vec![0; cluster.nodes.len()], flows: Vec::new() }
    }

    /// Fills in the steps of `attempt`, which gets through `share` of its split.
    pub fn plan(&mut self, run: &Run, attempt: &mut Attempt, share: f64, rng: &mut Stream) -> Reading {
        let (cluster, costs, reader) = (run.cluster, &run.job.costs, attempt.launch.node);
        let remote_store = cluster.storage.is_object_store();
        let open = if remote_store { costs.open + cluster.latency } else { costs.open };
        let chunks = run.tasks.chunks(attempt.launch.task);
        let first_open = if chunks.is_empty() { Span::ZERO } else { open };
        let mut reading =
            Reading { first_open, opening: open.secs() * chunks.len() as f64 * share, ..Reading::default() };
        let per_byte = attempt.slowness / costs.rate.0;

        let mut unpaid = -first_open.secs() * share;
        for chunk in chunks {
            unpaid += open.secs() * share;
            let compression = run.input.dataset.kind(chunk.file).compression;
            for (replicas, bytes) in
                run.input.replicas_within(chunk.file, run.input.dataset.read_for(chunk.file, chunk.range()))
            {
                let holder = if cluster.storage == Storage::Hdfs {
                    nearest(&cluster.topology, reader, replicas, rng)
                } else {
                    reader
                };
                if self.flow_from[holder.index()] == 0 {
                    let source = if remote_store { Source::ObjectStore } else { Source::Disk(holder) };
                    self.flows.push((holder, Flow { source, bytes: 0.0, opening: 0.0, processing: 0.0 }));
                    self.flow_from[holder.index()] = self.flows.len() as u32;
                }
                let (flow, bytes) =
                    (&mut self.flows[self.flow_from[holder.index()] as usize - 1].1, bytes as i64 as f64 * share);
                flow.bytes += bytes;
                flow.opening += std::mem::take(&mut unpaid);
                flow.processing += bytes * compression * per_byte;
                reading.bytes += bytes;
                reading.uncompressed += bytes * compression;
            }
        }
        reading.processing = reading.uncompressed * per_byte;

        // Steps are stacked, so the last comes first.
        let output = run.job.map_output(reading.uncompressed);
        let read_ends_at = share as f32 * output.read_ends_at;
        let mut in_background = output.written_meanwhile;
        let local = self.flows.iter().position(|(_, flow)| flow.source == Source::Disk(reader));
        if !attempt.doomed {
            let bytes = output.moved_afterwards + if local.is_none() { in_background } else { 0.0 };
            if output.commit > Span::ZERO {
                attempt.steps.push((Step::Wait(output.commit), 1.0));
            }
            if bytes > 0.0 {
                attempt.steps.push((
                    Step::Move(Flow { source: Source::Disk(reader), bytes, opening: 0.0, processing: 0.0 }),
                    1.0,
                ));
            }
        }
        if unpaid > 1e-9 {
            attempt.steps.push((Step::Wait(Span::from_secs(unpaid)), read_ends_at));
        }
        let mut bytes_so_far = reading.bytes;
        while let Some((holder, mut flow)) = self.flows.pop() {
            self.flow_from[holder.index()] = 0;
            let progress = (bytes_so_far / reading.bytes.max(1.0)) as f32 * read_ends_at;
            bytes_so_far -= flow.bytes;
            if local == Some(self.flows.len()) {
                reading.local_bytes = flow.bytes;
                flow.bytes += std::mem::take(&mut in_background);
            }
            attempt.steps.push((Step::Move(flow), progress));
        }
        reading
    }
}

/// The replica that HDFS gives `reader`: its own, else one in its rack, else any.
#[inline]
fn nearest(topology: &Topology, reader: NodeId, replicas: &[NodeId], rng: &mut Stream) -> NodeId {
    if replicas.iter().fold(false, |found, &replica| found | (replica == reader)) {
        return reader;
    }
    let mut in_rack = replicas.iter().filter(|&&replica| topology.rack_of(replica) == topology.rack_of(reader));
    match in_rack.clone().count() as u32 {
        0 => replicas[rng.random_range(0..replicas.len() as u32) as usize],
        count => *in_rack.nth(rng.random_range(0..count) as usize).unwrap_or(&reader),
    }
}
