//! The nodes that are worth an offer, and when each of them next heartbeats.

use crate::cluster::NodeId;
use crate::sim::agenda::{Timer, Timers};
use crate::units::{Instant, Span};

const WORD_BITS: usize = u64::BITS as usize;

pub(super) struct OpenNodes {
    /// A bit for each node. A sweep resumes its search from any bit while it changes others, which no iterator allows.
    bits: Vec<u64>,
    count: usize,
    heartbeat_interval: Span,
    last_heartbeat: Vec<Instant>,
    /// The next heartbeat of each open node, if the scheduler acts on those.
    heartbeats: Option<Timers>,
}

impl OpenNodes {
    /// No node is open yet. Each will heartbeat in step with its `last_heartbeat`.
    pub fn new(
        last_heartbeat: Vec<Instant>,
        heartbeat_interval: Span,
        tracks_heartbeats: bool,
    ) -> Self {
        let nodes = last_heartbeat.len();
        Self {
            bits: vec![0; nodes.div_ceil(WORD_BITS)],
            count: 0,
            heartbeat_interval,
            last_heartbeat,
            heartbeats: tracks_heartbeats.then(|| Timers::new(nodes)),
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn tracks_heartbeats(&self) -> bool {
        self.heartbeats.is_some()
    }

    /// Opens or closes `node`. If it is open, its next heartbeat is its first after `now`.
    #[inline]
    pub fn set(&mut self, node: NodeId, is_open: bool, now: Instant) {
        let word = &mut self.bits[node.index() / WORD_BITS];
        let bit = 1 << (node.index() % WORD_BITS);
        let was_open = *word & bit != 0;
        *word = if is_open { *word | bit } else { *word & !bit };
        self.count = self.count + usize::from(is_open) - usize::from(was_open);
        let Some(heartbeats) = &mut self.heartbeats else {
            return;
        };
        if is_open {
            let last = self.last_heartbeat[node.index()];
            heartbeats.set(
                node.index(),
                last.next_beat(self.heartbeat_interval, now + Span::TICK),
            );
        } else if was_open {
            heartbeats.set(node.index(), Instant::NEVER);
        }
    }

    /// Records a heartbeat of `node`, from which its later ones are counted.
    pub fn record_heartbeat(&mut self, node: NodeId, now: Instant) {
        self.last_heartbeat[node.index()] = now;
    }

    /// The first heartbeat of `node` that is not before `now`.
    pub fn heartbeat_of(&self, node: NodeId, now: Instant) -> Instant {
        self.last_heartbeat[node.index()].next_beat(self.heartbeat_interval, now)
    }

    /// The earliest heartbeat of any open node.
    pub fn first_heartbeat(&self) -> Timer {
        self.heartbeats.as_ref().map_or(Timer::UNSET, Timers::first)
    }

    /// The first open node whose index is at least `from`.
    #[inline]
    pub fn first_from(&self, from: usize) -> Option<NodeId> {
        let word = from / WORD_BITS;
        let rest = self.bits.get(word)? >> (from % WORD_BITS);
        if rest != 0 {
            return Some(NodeId(from as u32 + rest.trailing_zeros()));
        }
        let word = word + 1 + self.bits[word + 1..].iter().position(|&bits| bits != 0)?;
        Some(NodeId(
            (word * WORD_BITS) as u32 + self.bits[word].trailing_zeros(),
        ))
    }

    pub fn iter(&self) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.first_from(0), |node| self.first_from(node.index() + 1))
    }
}
