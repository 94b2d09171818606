//! A map's split as a few flows, each from the replica that HDFS would pick.

use rand::RngExt;

use crate::cluster::{Cluster, NodeId, Storage, Topology};
use crate::random::Stream;
use crate::sim::ids::TaskId;
use crate::sim::run::Run;
use crate::sim::sharing::{Flow, Source};
use crate::units::Span;

/// A flow takes in further pieces until it has this share of its split, so that a thousand files are still a few flows.
/// Larger ones would stay on one disk for longer than a real task does, and spread the tasks' times too far.
const SMALL_FLOW_SHARE: f64 = 0.05;
/// Seconds of opening that are only an error of rounding.
const NEGLIGIBLE_SECONDS: f64 = 1e-9;

/// One attempt's read of its split.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub task: TaskId,
    pub reader: NodeId,
    /// How much of the split it gets through, which is less than 1 if it fails.
    pub share: f64,
    /// The time to process one decoded byte.
    pub seconds_per_byte: f64,
}

/// The totals of a [`Read`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    /// The open that is paid before the first byte. The others are part of the flows.
    pub first_open: Span,
    /// Seconds for all opens.
    pub opening: f64,
    /// Seconds for processing on a core of its own.
    pub processing: f64,
    pub bytes: f64,
    pub local_bytes: f64,
    pub decoded_bytes: f64,
}

/// A way to turn splits into flows.
pub(super) trait ReadModel<'a> {
    /// Adds the flows of `read` to the empty `flows`, in order.
    fn plan(
        &mut self,
        run: &'a Run<'a>,
        read: Read,
        rng: &mut Stream,
        flows: &mut Vec<Flow>,
    ) -> Reading;
}

/// A split's part of one block. One with no replicas is a chunk with nothing to read.
pub(super) struct Piece<'a> {
    pub replicas: &'a [NodeId],
    /// A copy of the first replica, fetched while the other pieces' are, since each is a likely cache miss.
    first_replica: NodeId,
    pub bytes: f64,
    /// Decoded bytes for each stored one.
    pub expansion: f64,
    pub opens_a_file: bool,
}

impl<'a> Piece<'a> {
    /// Adds the pieces of a task's split to `pieces`.
    #[inline]
    pub fn gather(run: &'a Run<'a>, task: TaskId, pieces: &mut Vec<Self>) {
        for chunk in run.tasks.chunks(task) {
            let cost = run.input.dataset.cost_of(chunk.file, chunk.range());
            let expansion = cost.decoded / (cost.stored.end - cost.stored.start) as f64;
            let mut opens_a_file = true;
            for (replicas, bytes) in run.input.replicas_within(chunk.file, cost.stored) {
                pieces.push(Self {
                    replicas,
                    first_replica: replicas[0],
                    bytes: bytes as f64,
                    expansion,
                    opens_a_file,
                });
                opens_a_file = false;
            }
            if opens_a_file {
                pieces.push(Self {
                    replicas: &[],
                    first_replica: NodeId(0),
                    bytes: 0.0,
                    expansion: 0.0,
                    opens_a_file,
                });
            }
        }
    }

    /// Where `reader` gets the piece from.
    #[inline]
    pub fn source(&self, cluster: &Cluster, reader: NodeId, rng: &mut Stream) -> Source {
        if cluster.storage == Storage::Hdfs && self.first_replica != reader {
            Source::Disk(nearest(&cluster.topology, reader, self.replicas, rng))
        } else if cluster.storage.is_object_store() {
            Source::ObjectStore
        } else {
            Source::Disk(reader)
        }
    }
}

/// The time to open one file.
pub(super) fn open_time(run: &Run) -> Span {
    if run.cluster.storage.is_object_store() {
        run.costs.open + run.cluster.latency
    } else {
        run.costs.open
    }
}

/// Merges a split's pieces into a few flows, with the opens folded into their speeds.
#[derive(Default)]
pub(super) struct MergedReads<'a> {
    /// Kept between reads for its allocation.
    pieces: Vec<Piece<'a>>,
}

impl<'a> ReadModel<'a> for MergedReads<'a> {
    fn plan(
        &mut self,
        run: &'a Run<'a>,
        read: Read,
        rng: &mut Stream,
        flows: &mut Vec<Flow>,
    ) -> Reading {
        let opens = run.tasks.chunks(read.task).len();
        if opens == 0 {
            return Reading::default();
        }
        self.pieces.clear();
        Piece::gather(run, read.task, &mut self.pieces);
        let first_open = open_time(run);
        let each_open = first_open.secs() * read.share;
        let mut reading = Reading {
            first_open,
            opening: each_open * opens as f64,
            bytes: self.pieces.iter().map(|piece| piece.bytes).sum::<f64>() * read.share,
            ..Reading::default()
        };
        let small = reading.bytes * SMALL_FLOW_SHARE;
        let own_disk = Source::Disk(read.reader);
        let mut unpaid_opens = -each_open;
        let mut latest_local = None;
        let mut latest_remote = None;
        for piece in &self.pieces {
            if piece.opens_a_file {
                unpaid_opens += each_open;
            }
            if piece.replicas.is_empty() {
                continue;
            }
            let source = piece.source(run.cluster, read.reader, rng);
            let bytes = piece.bytes * read.share;
            reading.decoded_bytes += bytes * piece.expansion;
            let latest: &mut Option<usize> = if source == own_disk {
                reading.local_bytes += bytes;
                &mut latest_local
            } else {
                &mut latest_remote
            };
            let can_join = |&index: &usize| {
                let continues = index + 1 == flows.len() && flows[index].source == source;
                continues || flows[index].bytes.max(bytes) < small
            };
            let index = latest.filter(can_join).unwrap_or(flows.len());
            if index == flows.len() {
                flows.push(Flow::of_bytes(source, 0.0));
                *latest = Some(index);
            }
            let flow = &mut flows[index];
            flow.bytes += bytes;
            flow.opening += std::mem::take(&mut unpaid_opens);
            flow.processing += bytes * piece.expansion * read.seconds_per_byte;
            // A flow of several sources takes one, with a chance in proportion to their bytes, so that every disk and link
            // carries its true load on average.
            if flow.source != source && rng.random::<f64>() * flow.bytes < bytes {
                flow.source = source;
            }
        }
        if unpaid_opens > NEGLIGIBLE_SECONDS {
            flows.push(Flow {
                opening: unpaid_opens,
                ..Flow::of_bytes(own_disk, 0.0)
            });
        }
        reading.processing = reading.decoded_bytes * read.seconds_per_byte;
        reading
    }
}

/// The replica that HDFS gives `reader`: its own, else one in its rack, else any.
#[inline]
fn nearest(topology: &Topology, reader: NodeId, replicas: &[NodeId], rng: &mut Stream) -> NodeId {
    if replicas.contains(&reader) {
        return reader;
    }
    let rack = topology.rack_of(reader);
    let mut in_rack = replicas
        .iter()
        .filter(|&&replica| topology.rack_of(replica) == rack);
    match in_rack.clone().count() as u32 {
        0 => replicas[rng.random_range(0..replicas.len() as u32) as usize],
        count => *in_rack
            .nth(rng.random_range(0..count) as usize)
            .unwrap_or(&reader),
    }
}
