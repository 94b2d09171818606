//! Reading on one thread and parsing on another, in batches whose buffers are reused.

use std::sync::mpsc::{channel, sync_channel};

use crate::Result;

const BATCH_SIZE: usize = 1024;
/// How many full batches may wait for the consumer.
const QUEUE_LENGTH: usize = 2;

struct Batch<T> {
    items: Vec<T>,
    /// How many of the items hold new input.
    filled: usize,
}

impl<T: Default> Batch<T> {
    fn new() -> Self {
        let items = std::iter::repeat_with(T::default)
            .take(BATCH_SIZE)
            .collect();
        Self { items, filled: 0 }
    }

    /// Overwrites the items with new input, and says whether more may follow.
    fn refill(&mut self, mut fill: impl FnMut(&mut T) -> Result<bool>) -> Result<bool> {
        self.filled = 0;
        for item in &mut self.items {
            if !fill(item)? {
                return Ok(false);
            }
            self.filled += 1;
        }
        Ok(true)
    }
}

/// Hands `take` each item that `fill` makes, until that gives `false`. The error that comes first in the input wins.
pub(super) fn pipelined<T: Default + Send>(
    mut fill: impl FnMut(&mut T) -> Result<bool>,
    mut take: impl FnMut(&T) -> Result<()> + Send,
) -> Result<()> {
    let (send_full, full) = sync_channel::<Batch<T>>(QUEUE_LENGTH);
    let (send_empty, empty) = channel();
    std::thread::scope(|scope| {
        let consumer = scope.spawn(move || -> Result<()> {
            for batch in full {
                batch.items[..batch.filled].iter().try_for_each(&mut take)?;
                // Once the producer is done, it wants no buffers back.
                let _ = send_empty.send(batch);
            }
            Ok(())
        });
        let mut has_more = Ok(true);
        while has_more == Ok(true) {
            let mut batch = empty.try_recv().unwrap_or_else(|_| Batch::new());
            has_more = batch.refill(&mut fill);
            if send_full.send(batch).is_err() {
                break;
            }
        }
        drop(send_full);
        consumer
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        has_more.map(drop)
    })
}
