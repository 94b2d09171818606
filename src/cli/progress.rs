//! A progress bar on standard error, for work that turns out to take a while.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::scenario::Scenario;

/// Does `work`, which simulates `scenarios` and their variations.
pub(super) fn with_progress<T>(scenarios: &[Scenario], work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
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
                let counts = || {
                    scenarios
                        .iter()
                        .map(|scenario| scenario.progress.planned_and_done())
                };
                bar.set_length(counts().map(|(planned, _)| planned).sum());
                bar.set_position(counts().map(|(_, done)| done).sum());
                pause = Duration::from_millis(100);
            }
            bar.inspect(ProgressBar::finish_and_clear);
        });
        work()
    })
}
