//! A progress bar on standard error, for work that turns out to take a while.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::study::Runner;

/// Does `work` with a runner, whose count of runs it shows.
pub(super) fn with_progress<T>(work: impl FnOnce(&Runner) -> T) -> T {
    let runner = &Runner::default();
    if !std::io::stderr().is_terminal() {
        return work(runner);
    }
    std::thread::scope(|scope| {
        let (_working, stopped) = channel::<()>();
        scope.spawn(move || {
            let style =
                ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs  {elapsed}")
                    .expect("the template is valid");
            let (mut bar, mut pause) = (None, Duration::from_millis(400));
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let bar =
                    bar.get_or_insert_with(|| ProgressBar::no_length().with_style(style.clone()));
                bar.set_length(runner.planned() as u64);
                bar.set_position(runner.done() as u64);
                pause = Duration::from_millis(100);
            }
            bar.inspect(ProgressBar::finish_and_clear);
        });
        work(runner)
    })
}
