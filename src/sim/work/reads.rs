//! A map's steps: its split as a few flows, and then its output.

use rand::RngExt;

use super::{Attempt, Step};
use crate::cluster::{NodeId, Storage, Topology};
use crate::random::Stream;
use crate::sim::Run;
use crate::sim::sharing::{Flow, Source};
use crate::units::Span;

/// A flow takes in further pieces until it has this share of its split, so that a thousand files are still a few flows.
/// Larger ones would stay on one disk for longer than a real task does, and spread the tasks' times too far.
const SLIVER: f64 = 0.05;

/// What one attempt set out to read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    /// Paid before the first byte; the other opens are folded into the flows.
    pub first_open: Span,
    pub opening: f64,
    pub processing: f64,
    pub bytes: f64,
    pub local_bytes: f64,
}

/// A split's part of one block. One with no replicas is a chunk with nothing to read.
struct Piece<'a> {
    replicas: &'a [NodeId],
    /// A copy of the first replica, fetched while the other pieces' are, since each is a likely cache miss.
    first: NodeId,
    bytes: f64,
    compression: f64,
    opens_a_file: bool,
}

/// Scratch space to turn a split into flows in.
#[derive(Default)]
pub(super) struct Reads<'a> {
    pieces: Vec<Piece<'a>>,
    flows: Vec<Flow>,
}

impl<'a> Reads<'a> {
    /// Fills in the steps of `attempt`, which gets through `share` of its split.
    pub fn plan(
        &mut self,
        run: &'a Run<'a>,
        attempt: &mut Attempt,
        share: f64,
        rng: &mut Stream,
    ) -> Reading {
        let (cluster, costs, reader) = (run.cluster, &run.job.costs, attempt.launch.node);
        let open = if cluster.storage.is_object_store() {
            costs.open + cluster.latency
        } else {
            costs.open
        };
        let (opens, per_byte) = (self.gather(run, attempt), attempt.slowness / costs.rate.0);
        let first_open = if opens == 0 { Span::ZERO } else { open };
        let each_open = open.secs() * share;
        let mut reading = Reading {
            first_open,
            opening: each_open * opens as f64,
            ..Reading::default()
        };

        reading.bytes = self.pieces.iter().map(|piece| piece.bytes).sum::<f64>() * share;
        let sliver = if run.reads_block_by_block() {
            -1.0
        } else {
            reading.bytes * SLIVER
        };

        let (mut unpaid, mut uncompressed) = (if opens == 0 { 0.0 } else { -each_open }, 0.0);
        // The latest flow from other nodes, and the latest from this one.
        let mut latest = [None::<usize>; 2];
        for piece in &self.pieces {
            unpaid += if piece.opens_a_file { each_open } else { 0.0 };
            let source = match cluster.storage {
                _ if piece.replicas.is_empty() => continue,
                Storage::Hdfs if piece.first != reader => {
                    Source::Disk(nearest(&cluster.topology, reader, piece.replicas, rng))
                }
                Storage::Hdfs | Storage::Local => Source::Disk(reader),
                _ => Source::ObjectStore,
            };
            let (is_local, bytes) = (source == Source::Disk(reader), piece.bytes * share);
            let joins = |&at: &usize| {
                let continues =
                    at + 1 == self.flows.len() && self.flows[at].source == source && sliver >= 0.0;
                continues || self.flows[at].bytes.max(bytes) < sliver
            };
            let at = latest[usize::from(is_local)]
                .filter(joins)
                .unwrap_or(self.flows.len());
            if at == self.flows.len() {
                self.flows.push(Flow::of_bytes(source, 0.0));
                latest[usize::from(is_local)] = Some(at);
            }
            let flow = &mut self.flows[at];
            flow.bytes += bytes;
            flow.opening += std::mem::take(&mut unpaid);
            flow.processing += bytes * piece.compression * per_byte;
            // A flow of several sources takes one, with a chance in proportion to their bytes, so that every disk and link
            // carries its true load on average.
            if flow.source != source && rng.random::<f64>() * flow.bytes < bytes {
                flow.source = source;
            }
            reading.local_bytes += if is_local { bytes } else { 0.0 };
            uncompressed += bytes * piece.compression;
        }
        reading.processing = uncompressed * per_byte;

        // Steps are stacked, so the last comes first.
        let output = run.job.map_output(uncompressed);
        let read_ends_at = share as f32 * output.read_ends_at;
        let in_background = output.written_meanwhile;
        if !attempt.doomed {
            let unwritten = if reading.local_bytes > 0.0 {
                0.0
            } else {
                in_background
            };
            if output.commit > Span::ZERO {
                attempt.steps.push((Step::Wait(output.commit), 1.0));
            }
            if let bytes @ 1.0.. = output.moved_afterwards + unwritten {
                attempt
                    .steps
                    .push((Step::Move(Flow::of_bytes(Source::Disk(reader), bytes)), 1.0));
            }
        }
        if unpaid > 1e-9 {
            attempt
                .steps
                .push((Step::Wait(Span::from_secs(unpaid)), read_ends_at));
        }
        let mut bytes_so_far = reading.bytes;
        while let Some(mut flow) = self.flows.pop() {
            let progress = (bytes_so_far / reading.bytes.max(1.0)) as f32 * read_ends_at;
            bytes_so_far -= flow.bytes;
            if flow.source == Source::Disk(reader) {
                flow.bytes += in_background * flow.bytes / reading.local_bytes.max(1.0);
            }
            let apart = if run.reads_block_by_block() {
                std::mem::take(&mut flow.opening)
            } else {
                0.0
            };
            attempt.steps.push((Step::Move(flow), progress));
            if apart > 0.0 {
                attempt
                    .steps
                    .push((Step::Wait(Span::from_secs(apart)), progress));
            }
        }
        reading
    }

    /// Lists the pieces of the attempt's split, and gives how many files it opens.
    #[inline]
    fn gather(&mut self, run: &'a Run<'a>, attempt: &Attempt) -> usize {
        let (chunks, dataset) = (run.tasks.chunks(attempt.launch.task), run.input.dataset);
        self.pieces.clear();
        for chunk in chunks {
            let (compression, mut opens_a_file) = (dataset.kind(chunk.file).compression, true);
            for (replicas, bytes) in run
                .input
                .replicas_within(chunk.file, dataset.read_for(chunk.file, chunk.range()))
            {
                let (first, bytes) = (replicas[0], bytes as i64 as f64);
                self.pieces.push(Piece {
                    replicas,
                    first,
                    bytes,
                    compression,
                    opens_a_file,
                });
                opens_a_file = false;
            }
            if opens_a_file {
                self.pieces.push(Piece {
                    replicas: &[],
                    first: NodeId(0),
                    bytes: 0.0,
                    compression,
                    opens_a_file,
                });
            }
        }
        chunks.len()
    }
}

/// The replica that HDFS gives `reader`: its own, else one in its rack, else any.
#[inline]
fn nearest(topology: &Topology, reader: NodeId, replicas: &[NodeId], rng: &mut Stream) -> NodeId {
    if replicas
        .iter()
        .fold(false, |found, &replica| found | (replica == reader))
    {
        return reader;
    }
    let mut in_rack = replicas
        .iter()
        .filter(|&&replica| topology.rack_of(replica) == topology.rack_of(reader));
    match in_rack.clone().count() as u32 {
        0 => replicas[rng.random_range(0..replicas.len() as u32) as usize],
        count => *in_rack
            .nth(rng.random_range(0..count) as usize)
            .unwrap_or(&reader),
    }
}
