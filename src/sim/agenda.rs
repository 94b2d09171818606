//! Two small priority queues over time. Neither knows any model.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::units::Instant;

/// A clock, and the events to come in order of time, and of insertion where times tie.
pub(crate) struct Agenda<E> {
    /// Most events are added in order, and those need no heap.
    in_order: VecDeque<Entry<E>>,
    others: BinaryHeap<Reverse<Entry<E>>>,
    added: u64,
    now: Instant,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry<E> {
    at: Instant,
    sequence: u64,
    event: E,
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

    pub fn now(&self) -> Instant {
        self.now
    }

    /// Moves the clock on, for an event that is not on the agenda.
    pub fn advance_to(&mut self, moment: Instant) {
        assert!(moment >= self.now, "time never runs backwards");
        self.now = moment;
    }

    pub fn add(&mut self, at: Instant, event: E) {
        assert!(at >= self.now, "time never runs backwards");
        self.added += 1;
        let entry = Entry {
            at,
            sequence: self.added,
            event,
        };
        if self.in_order.back().is_none_or(|last| last.at <= at) {
            self.in_order.push_back(entry);
        } else {
            self.others.push(Reverse(entry));
        }
    }

    #[inline]
    pub fn next_time(&self) -> Instant {
        let in_order = self
            .in_order
            .front()
            .map_or(Instant::NEVER, |first| first.at);
        self.others
            .peek()
            .map_or(in_order, |Reverse(first)| first.at.min(in_order))
    }

    /// Takes the next event, and moves the clock to it.
    pub fn pop(&mut self) -> Option<E> {
        let Entry { at, event, .. } = match (self.in_order.front(), self.others.peek()) {
            (Some(first), Some(Reverse(other))) if other < first => self.others.pop()?.0,
            (None, _) => self.others.pop()?.0,
            (Some(_), _) => self.in_order.pop_front()?,
        };
        self.now = at;
        Some(event)
    }
}

/// A fixed set of timers that are reset far more often than they fire: a tournament tree.
pub(crate) struct Timers {
    /// The earliest timer below each node of the tree. The leaves are the second half.
    tree: Vec<Timer>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Timer {
    pub at: Instant,
    pub index: u32,
}

impl Timer {
    pub const UNSET: Self = Self {
        at: Instant::NEVER,
        index: 0,
    };
}

impl Timers {
    pub fn new(count: usize) -> Self {
        Self {
            tree: vec![Timer::UNSET; 2 * count.next_power_of_two()],
        }
    }

    #[inline]
    pub fn set(&mut self, index: usize, at: Instant) {
        let mut node = self.tree.len() / 2 + index;
        let mut winner = Timer {
            at,
            index: index as u32,
        };
        while node > 1 {
            self.tree[node] = winner;
            let rival = self.tree[node ^ 1];
            winner = std::hint::select_unpredictable(rival.at < winner.at, rival, winner);
            node /= 2;
        }
        self.tree[1] = winner;
    }

    pub fn first(&self) -> Timer {
        self.tree[1]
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
        assert_eq!(
            timers.first(),
            Timer {
                at: at(3),
                index: 1
            }
        );
        timers.set(1, Instant::NEVER);
        assert_eq!(
            timers.first(),
            Timer {
                at: at(7),
                index: 4
            }
        );
    }
}
