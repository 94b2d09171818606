//! The Markdown table of results.

use crate::measure::Measured;

pub const HEADER: &str =
    "| Work | splitsim | Beside | Ratio | Target | |\n|---|--:|--:|--:|---|---|";
/// The target for speed beside a peer, in times as fast.
pub const SPEEDUP: f64 = 20.0;

#[derive(Default)]
pub struct Row {
    pub work: String,
    pub ours: String,
    pub beside: String,
    pub ratio: String,
    pub target: String,
    pub is_met: bool,
}

impl Row {
    /// Compares two whole processes, of which ours should take `memory_target` times less memory.
    pub fn beside_peer(
        work: &str,
        ours: &Measured,
        peer: &str,
        theirs: &Measured,
        memory_target: f64,
    ) -> Self {
        let speed = theirs.seconds / ours.seconds;
        let memory = theirs.mebibytes / ours.mebibytes;
        Self {
            work: work.into(),
            ours: ours.time_and_memory(),
            beside: format!("{peer} {}", theirs.time_and_memory()),
            ratio: format!("{speed:.1}x, 1/{memory:.1}"),
            target: format!("{SPEEDUP}x, 1/{memory_target}"),
            is_met: speed >= SPEEDUP && memory >= memory_target,
        }
    }

    pub fn print(&self) {
        let verdict = if self.is_met { "met" } else { "**missed**" };
        println!(
            "| {} | {} | {} | {} | {} | {verdict} |",
            self.work, self.ours, self.beside, self.ratio, self.target
        );
    }
}
