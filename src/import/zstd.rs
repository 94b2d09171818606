//! A zstd stream of many frames. Spark starts a new one at each flush, and the decoder stops at the end of each.

use std::io::{self, BufRead, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

pub(super) struct ZstdFrames {
    packed: Box<dyn BufRead>,
    frame: FrameDecoder,
}

impl ZstdFrames {
    /// Whether `head` starts a frame, or a skippable one such as `pzstd` puts first.
    pub fn recognises(head: &[u8]) -> bool {
        matches!(
            head,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..]
        )
    }

    pub fn new(packed: impl BufRead + 'static) -> Self {
        Self {
            packed: Box::new(packed),
            frame: FrameDecoder::new(),
        }
    }

    /// Checks a frame whose bytes have all been read, which the decoder leaves to its caller.
    fn verify_frame(&self) -> io::Result<()> {
        let stated = self.frame.get_checksum_from_data();
        if stated.is_some() && stated != self.frame.get_calculated_checksum() {
            return Err(io::Error::other(
                "it is damaged: its zstd checksum does not match",
            ));
        }
        Ok(())
    }

    fn start_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.packed) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => {
                let skipped =
                    io::copy(&mut (&mut self.packed).take(length.into()), &mut io::sink())?;
                if skipped < length.into() {
                    Err(io::ErrorKind::UnexpectedEof.into())
                } else {
                    Ok(())
                }
            }
            outcome => outcome.map_err(io::Error::other),
        }
    }
}

impl Read for ZstdFrames {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let block = BlockDecodingStrategy::UptoBlocks(1);
                self.frame
                    .decode_blocks(&mut self.packed, block)
                    .map_err(io::Error::other)?;
                continue;
            }
            self.verify_frame()?;
            if self.packed.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.start_frame()?;
        }
        self.frame.read(into)
    }
}
