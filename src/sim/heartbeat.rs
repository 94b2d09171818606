//! An application's heartbeats, which keep their phase while those that can bring nothing are skipped.

use crate::units::{Instant, Span};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Heartbeat {
    interval: Span,
    /// The next beat, if none were skipped.
    next: Instant,
    /// The next beat that is not skipped.
    due: Instant,
}

impl Heartbeat {
    /// The heartbeat of an application that has none.
    pub const NONE: Self = Self::new(Instant::NEVER, Span::TICK);

    pub const fn new(first: Instant, interval: Span) -> Self {
        Self {
            interval,
            next: first,
            due: first,
        }
    }

    /// Skips the beats before `moment`, unless something happens first that could matter to the application.
    pub fn skip_until(&mut self, moment: Instant) {
        self.due = self.next.next_beat(self.interval, moment);
    }

    /// Moves the next beat, and with it the phase of all later ones, to `moment` if that is later.
    pub fn postpone_to(&mut self, moment: Instant) {
        self.next = self.next.max(moment);
        self.due = self.next;
    }

    pub fn due(&self) -> Instant {
        self.due
    }

    pub fn is_skipping(&self) -> bool {
        self.due > self.next
    }

    /// Counts the beat that was due.
    pub fn beat(&mut self) {
        self.postpone_to(self.due + self.interval);
    }

    /// Stops skipping beats from `now` on.
    pub fn resume(&mut self, now: Instant) {
        self.postpone_to(self.next.next_beat(self.interval, now));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipping_and_resuming_keep_the_phase() {
        let at = |millis| Instant::START + Span::from_millis(millis);
        let mut heartbeat = Heartbeat::new(at(300), Span::from_millis(1000));
        heartbeat.beat();
        heartbeat.skip_until(at(60_000));
        assert_eq!(heartbeat.due(), at(60_300));
        heartbeat.resume(at(4500));
        assert_eq!(heartbeat.due(), at(5300));
        assert!(!heartbeat.is_skipping());
    }
}
