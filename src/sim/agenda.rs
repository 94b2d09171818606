//! Two small priority queues over time. Neither knows any model.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::units::Instant;

/// Events in order of time, and of insertion where times tie.
pub(super) struct Agenda<E> {
    /// Most events are added in order, and those need no heap.
    in_order: VecDeque<(Instant, u64, E)>,
    others: BinaryHeap<Reverse<(Instant, u64, E)>>,
    added: u64,
    now: Instant,
}

impl<E: Ord> Agenda<E> {
    pub fn new() -> Self {
        Self {
            in_order: VecDeque::new(),
            others: BinaryHeap::new(),
            added: 0,
            now: Instant::START,
        }
    }

    pub fn add(&mut self, at: Instant, event: E) {
        assert!(at >= self.now, "time never runs backwards");
        self.added += 1;
        if self.in_order.back().is_none_or(|last| last.0 <= at) {
            self.in_order.push_back((at, self.added, event));
        } else {
            self.others.push(Reverse((at, self.added, event)));
        }
    }

    pub fn next_time(&self) -> Instant {
        let in_order = self
            .in_order
            .front()
            .map_or(Instant::NEVER, |first| first.0);
        self.others
            .peek()
            .map_or(in_order, |Reverse(first)| first.0.min(in_order))
    }

    pub fn pop(&mut self) -> Option<E> {
        let (at, _, event) = match (self.in_order.front(), self.others.peek()) {
            (Some(first), Some(Reverse(other))) if other < first => self.others.pop()?.0,
            (None, _) => self.others.pop()?.0,
            (Some(_), _) => self.in_order.pop_front()?,
        };
        self.now = at;
        Some(event)
    }
}

/// A fixed set of timers that are reset far more often than they fire: a tournament tree.
pub(super) struct Timers {
    /// The earliest time below each node of the tree, and whose it is. The leaves are the second half.
    tree: Vec<(Instant, u32)>,
}

impl Timers {
    pub fn new(count: usize) -> Self {
        Self {
            tree: vec![(Instant::NEVER, 0); 2 * count.next_power_of_two()],
        }
    }

    #[inline]
    pub fn set(&mut self, timer: usize, at: Instant) {
        let (mut node, mut winner) = (self.tree.len() / 2 + timer, (at, timer as u32));
        while node > 1 {
            self.tree[node] = winner;
            let rival = self.tree[node ^ 1];
            winner = std::hint::select_unpredictable(rival.0 < winner.0, rival, winner);
            node /= 2;
        }
        self.tree[1] = winner;
    }

    pub fn first(&self) -> (Instant, usize) {
        (self.tree[1].0, self.tree[1].1 as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::Span;

    fn at(millis: u64) -> Instant {
        Instant::START + Span::from_millis(millis)
    }

    #[test]
    fn ties_keep_their_order_of_insertion() {
        let mut agenda = Agenda::new();
        for (millis, event) in [(5, 'c'), (9, 'e'), (5, 'b'), (1, 'd'), (5, 'a')] {
            agenda.add(at(millis), event);
        }
        assert_eq!(
            std::iter::from_fn(|| agenda.pop()).collect::<String>(),
            "dcbae"
        );
    }

    #[test]
    fn the_earliest_timer_wins_after_every_reset() {
        let mut timers = Timers::new(5);
        timers.set(4, at(7));
        timers.set(1, at(3));
        assert_eq!(timers.first(), (at(3), 1));
        timers.set(1, Instant::NEVER);
        assert_eq!(timers.first(), (at(7), 4));
    }
}
