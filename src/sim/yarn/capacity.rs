//! CapacityScheduler: delay scheduling by counting missed offers, and reservations.

use super::board::{Board, Offer, Priority};
use crate::Result;
use crate::cluster::{Locality, NodeId};
use crate::conf::{Conf, Prop};
use crate::units::Span;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Capacity {
    /// Set in asynchronous mode, where heartbeats only free resources.
    pub sweep_interval: Option<Span>,
    nodes: i64,
    node_delay: i64,
    additional_rack_delay: i64,
    full_reset: bool,
    most_per_heartbeat: u64,
    most_off_switch_per_heartbeat: u64,
    /// For each priority, the offers since its count was last reset.
    missed: [i64; 4],
    reserved: rustc_hash::FxHashMap<NodeId, Priority>,
}

impl Capacity {
    pub fn new(conf: &Conf, nodes: u64) -> Result<Self> {
        let interval = conf.millis(Prop::SweepInterval)?.max(Span::from_millis(1));
        let multiple = conf.flag(Prop::MultipleAssignments);
        Ok(Self {
            sweep_interval: conf.flag(Prop::ScheduleAsynchronously).then_some(interval),
            nodes: nodes as i64,
            node_delay: conf.whole(Prop::NodeLocalityDelay)?,
            additional_rack_delay: conf.whole(Prop::RackLocalityDelay)?,
            full_reset: conf.flag(Prop::RackLocalityFullReset),
            most_per_heartbeat: if multiple {
                conf.positive(Prop::MaxAssignments)?.unwrap_or(u64::MAX)
            } else {
                1
            },
            most_off_switch_per_heartbeat: conf
                .positive(Prop::MaxOffSwitchAssignments)?
                .unwrap_or(1),
            missed: [0; 4],
            reserved: rustc_hash::FxHashMap::default(),
        })
    }

    /// Offers `node` again and again, until an offer grants nothing or a cap is reached.
    pub fn heartbeat(&mut self, board: &mut Board, node: NodeId) -> Offer {
        let (mut granted, mut off_switch) = (0, 0);
        loop {
            let offer = self.offer(board, node);
            let Offer::Granted(level) = offer else {
                return offer;
            };
            granted += 1;
            off_switch += u64::from(level == Locality::OffRack);
            let capped = granted >= self.most_per_heartbeat
                || off_switch >= self.most_off_switch_per_heartbeat;
            if capped || !board.has_room(node) || !board.is_wanting() {
                return offer;
            }
        }
    }

    #[inline]
    pub fn offer(&mut self, board: &mut Board, node: NodeId) -> Offer {
        if !self.reserved.is_empty()
            && let Some(offer) = self.serve_reservation(board, node)
        {
            return offer;
        }
        let reachable =
            |&priority: &Priority| board.wants(priority) && board.could_fit(priority, node);
        let Some(priority) = Priority::ALL.into_iter().find(reachable) else {
            return Offer::Futile;
        };
        self.missed[priority as usize] += 1;
        let Some(level) = self.allowed_level(board, priority, node) else {
            return Offer::Declined;
        };
        if board.fits(priority, node) {
            self.reset(priority, level);
            board.grant(priority, node, level)
        } else if board.reservations[priority as usize] < board.anywhere(priority) {
            self.reset(priority, level);
            self.reserved.insert(node, priority);
            board.reservations[priority as usize] += 1;
            Offer::Futile
        } else if self.missed[priority as usize] > self.nodes {
            Offer::Futile
        } else {
            Offer::Declined
        }
    }

    /// A reserved node serves only its ask, with no wait for locality, until that fits or is withdrawn.
    fn serve_reservation(&mut self, board: &mut Board, node: NodeId) -> Option<Offer> {
        let priority = *self.reserved.get(&node)?;
        if board.wants(priority) && !board.fits(priority, node) {
            return Some(Offer::Futile);
        }
        self.reserved.remove(&node);
        board.reservations[priority as usize] -= 1;
        let level = self
            .allowed_level(board, priority, node)
            .unwrap_or(Locality::OffRack);
        board
            .wants(priority)
            .then(|| board.grant(priority, node, level))
    }

    #[inline]
    fn allowed_level(&self, board: &Board, priority: Priority, node: NodeId) -> Option<Locality> {
        let missed = self.missed[priority as usize];
        match board.asked_level(priority, node) {
            Locality::Node => Some(Locality::Node),
            Locality::Rack if missed > self.node_delay.min(self.nodes) => Some(Locality::Rack),
            _ => (missed > self.off_switch_delay(board, priority)).then_some(Locality::OffRack),
        }
    }

    fn off_switch_delay(&self, board: &Board, priority: Priority) -> i64 {
        let delay = match board.entries(priority) {
            0 => -1,
            _ if self.additional_rack_delay >= 0 => self.node_delay + self.additional_rack_delay,
            entries => {
                (board.anywhere(priority) as f32 * (entries as f32 / self.nodes as f32).min(1.0))
                    as i64
            }
        };
        delay.min(self.nodes)
    }

    fn reset(&mut self, priority: Priority, level: Locality) {
        if level == Locality::Node || level == Locality::Rack && self.full_reset {
            self.missed[priority as usize] = 0;
        }
    }
}
