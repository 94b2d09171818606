//! FairScheduler: a locality level that loosens as offers or time go by.

use super::board::{Board, Offer, Priority};
use crate::Result;
use crate::cluster::{Locality, NodeId};
use crate::conf::{Conf, Prop};
use crate::units::{Instant, Span};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Fair {
    /// Set under continuous scheduling, which sweeps besides acting on heartbeats.
    pub sweep_interval: Option<Span>,
    /// What must pass at the node and at the rack level: offers, or under continuous scheduling seconds.
    patience: Option<[f64; 2]>,
    per_heartbeat: PerHeartbeat,
    /// For each priority that has had an offer.
    waits: [Option<Wait>; 4],
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum PerHeartbeat {
    AtMost(u64),
    HalfOfWhatIsFree,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Wait {
    level: Locality,
    offers: u64,
    since: Instant,
}

impl Fair {
    pub fn new(conf: &Conf, nodes: u64) -> Result<Self> {
        let continuous = conf.flag(Prop::FairContinuous);
        let patience = if continuous {
            [
                conf.whole(Prop::FairNodeDelay)?,
                conf.whole(Prop::FairRackDelay)?,
            ]
            .map(|millis| millis as f64 / 1e3)
        } else {
            [
                conf.float(Prop::FairNodeThreshold)?,
                conf.float(Prop::FairRackThreshold)?,
            ]
            .map(|share| share.min(1.0) * nodes as f64)
        };
        Ok(Self {
            sweep_interval: continuous.then_some(
                conf.millis(Prop::FairContinuousInterval)?
                    .max(Span::from_millis(1)),
            ),
            patience: patience
                .iter()
                .all(|&limit| limit >= 0.0)
                .then_some(patience),
            per_heartbeat: match (
                conf.flag(Prop::FairAssignMultiple),
                conf.flag(Prop::FairDynamicMaxAssign),
            ) {
                (false, _) => PerHeartbeat::AtMost(1),
                (true, true) => PerHeartbeat::HalfOfWhatIsFree,
                (true, false) => {
                    PerHeartbeat::AtMost(conf.positive(Prop::FairMaxAssign)?.unwrap_or(u64::MAX))
                }
            },
            waits: [None; 4],
        })
    }

    pub fn heartbeat(&mut self, board: &mut Board, node: NodeId, now: Instant) -> Offer {
        let (free, mut granted) = (board.room_on(node), 0);
        loop {
            let offer = self.offer(board, node, now);
            granted += 1;
            let goes_on = match self.per_heartbeat {
                PerHeartbeat::AtMost(most) => granted < most,
                PerHeartbeat::HalfOfWhatIsFree => free.holds((free - board.room_on(node)).times(2)),
            };
            if !matches!(offer, Offer::Granted(_))
                || !goes_on
                || !board.has_room(node)
                || !board.is_wanting()
            {
                return offer;
            }
        }
    }

    /// A container that may go to the node but does not fit there keeps it from the priorities after its own.
    pub fn offer(&mut self, board: &mut Board, node: NodeId, now: Instant) -> Offer {
        let mut outcome = Offer::Futile;
        for priority in Priority::ALL {
            if !board.wants(priority) || !board.could_fit(priority, node) {
                continue;
            }
            outcome = Offer::Declined;
            let (allowed, level) = (
                self.allowed_level(priority, now),
                board.asked_level(priority, node),
            );
            if level <= allowed || board.entries(priority) == 0 {
                if !board.fits(priority, node) {
                    return Offer::Futile;
                }
                if let Some(wait) = &mut self.waits[priority as usize] {
                    wait.level = wait.level.min(level);
                }
                return board.grant(priority, node, level);
            }
        }
        outcome
    }

    /// Until when offers of `node` will be declined and change nothing, if that is a matter of time alone.
    pub fn declines_until(&self, board: &Board, node: NodeId) -> Option<Instant> {
        /// Stops short of the end of a wait, so that rounding cannot hide the offer that ends it.
        const MARGIN_SECONDS: f64 = 1e-3;
        let patience = self.patience.filter(|_| self.sweep_interval.is_some())?;
        let mut until = None;
        for priority in Priority::ALL {
            if !board.wants(priority) || !board.could_fit(priority, node) {
                continue;
            }
            let wait = self.waits[priority as usize]?;
            if board.asked_level(priority, node) <= wait.level || board.entries(priority) == 0 {
                return None;
            }
            let end = wait.since + Span::from_secs(patience[wait.level as usize] - MARGIN_SECONDS);
            until = Some(end.min(until.unwrap_or(Instant::NEVER)));
        }
        until
    }

    /// Counts the offer, and loosens the level by a step if patience has run out. The first offer never does.
    fn allowed_level(&mut self, priority: Priority, now: Instant) -> Locality {
        let Some(patience) = self.patience else {
            return Locality::OffRack;
        };
        let Some(wait) = &mut self.waits[priority as usize] else {
            self.waits[priority as usize] = Some(Wait {
                level: Locality::Node,
                offers: 1,
                since: now,
            });
            return Locality::Node;
        };
        wait.offers += 1;
        let waited = if self.sweep_interval.is_some() {
            (now - wait.since).secs()
        } else {
            wait.offers as f64
        };
        if patience
            .get(wait.level as usize)
            .is_some_and(|&limit| waited > limit)
        {
            let level = if wait.level == Locality::Node {
                Locality::Rack
            } else {
                Locality::OffRack
            };
            *wait = Wait {
                level,
                offers: 0,
                since: now,
            };
        }
        wait.level
    }
}
