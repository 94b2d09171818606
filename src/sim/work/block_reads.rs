//! The slow, obvious way to read that tests hold the fast one against: a step for each open and each block.

use super::reads::{Piece, Read, ReadModel, Reading, open_time};
use crate::random::Stream;
use crate::sim::run::Run;
use crate::sim::sharing::{Flow, Source};

pub(super) struct BlockReads;

impl<'a> ReadModel<'a> for BlockReads {
    fn plan(
        &mut self,
        run: &'a Run<'a>,
        read: Read,
        rng: &mut Stream,
        flows: &mut Vec<Flow>,
    ) -> Reading {
        let mut pieces = Vec::new();
        Piece::gather(run, read.task, &mut pieces);
        let own_disk = Source::Disk(read.reader);
        let opening = open_time(run).secs() * read.share;
        let mut reading = Reading::default();
        for piece in pieces {
            if piece.opens_a_file {
                flows.push(Flow {
                    opening,
                    ..Flow::of_bytes(own_disk, 0.0)
                });
                reading.opening += opening;
            }
            if piece.replicas.is_empty() {
                continue;
            }
            let source = piece.source(run.cluster, read.reader, rng);
            let bytes = piece.bytes * read.share;
            let processing = bytes * piece.expansion * read.seconds_per_byte;
            flows.push(Flow {
                processing,
                ..Flow::of_bytes(source, bytes)
            });
            reading.bytes += bytes;
            reading.decoded_bytes += bytes * piece.expansion;
            reading.processing += processing;
            if source == own_disk {
                reading.local_bytes += bytes;
            }
        }
        reading
    }
}
