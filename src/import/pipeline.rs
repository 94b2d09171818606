//! Reading on one thread and understanding on another, in batches whose buffers go round.

use std::sync::mpsc::{channel, sync_channel};

use crate::Result;

const BATCH: usize = 1024;

/// Hands `take` each item that `fill` makes, until that gives `false`. The error that comes first in the input wins.
pub(super) fn pipelined<T: Default + Send>(
    mut fill: impl FnMut(&mut T) -> Result<bool>,
    mut take: impl FnMut(&T) -> Result<()> + Send,
) -> Result<()> {
    let ((send_full, full), (send_empty, empty)) = (sync_channel::<(Vec<T>, usize)>(2), channel());
    std::thread::scope(|scope| {
        let taker = scope.spawn(move || {
            full.into_iter().try_for_each(|(batch, count)| {
                batch[..count].iter().try_for_each(&mut take)?;
                // Once the filler is done, it wants no buffers back.
                let _ = send_empty.send(batch);
                Ok(())
            })
        });
        let mut has_more = Ok(true);
        while has_more == Ok(true) {
            let mut batch = empty
                .try_recv()
                .unwrap_or_else(|_| std::iter::repeat_with(T::default).take(BATCH).collect());
            let filled = batch.iter_mut().position(|item| {
                has_more = fill(item);
                has_more != Ok(true)
            });
            if send_full.send((batch, filled.unwrap_or(BATCH))).is_err() {
                break;
            }
        }
        drop(send_full);
        taker
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            .and(has_more.map(drop))
    })
}
