//! FairScheduler: a locality level that loosens as offers or time go by. Applications are served oldest first.

use std::ops::Range;

use enum_map::EnumMap;

use super::container::Priority;
use super::open_nodes::OpenNodes;
use super::policy::{Offer, Policy};
use super::state::ClusterState;
use crate::Result;
use crate::cluster::{Locality, NodeId, Resources};
use crate::conf::{Conf, Prop};
use crate::random::Stream;
use crate::sim::ids::AppId;
use crate::units::{Instant, Span};

/// Skipping stops this far short of the end of a wait, so that rounding cannot hide the offer that ends it.
const MARGIN_SECONDS: f64 = 1e-3;

#[derive(Clone)]
pub(super) struct Fair {
    /// Set under continuous scheduling, which sweeps besides acting on heartbeats.
    sweep_interval: Option<Span>,
    /// What must pass at the node and at the rack level: offers, or under continuous scheduling seconds.
    delays: Option<[f64; 2]>,
    per_heartbeat: PerHeartbeat,
    /// For each application, the wait of each priority that has had an offer.
    waits: Vec<EnumMap<Priority, Option<Wait>>>,
    /// The free room of each node that the present sweep has visited.
    rooms_visited: Vec<Resources>,
}

#[derive(Clone, Copy)]
enum PerHeartbeat {
    AtMost(u64),
    HalfOfWhatIsFree,
}

/// The level that a priority may have, and how long it has been at that level.
#[derive(Clone, Copy)]
struct Wait {
    level: Locality,
    offers: u64,
    since: Instant,
}

impl Fair {
    pub fn new(conf: &Conf, nodes: u64) -> Result<Self> {
        let continuous = conf.flag(Prop::FairContinuous);
        let delays = if continuous {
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
            delays: delays.iter().all(|&limit| limit >= 0.0).then_some(delays),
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
            waits: Vec::new(),
            rooms_visited: Vec::new(),
        })
    }

    /// Offers `node` to one application after another, until one gets a container there.
    fn offer(&mut self, state: &mut ClusterState, node: NodeId, now: Instant) -> Offer {
        let mut outcome = Offer::Futile;
        for position in 0..state.active.len() {
            match self.offer_to(state, state.active[position], node, now) {
                Offer::Granted(level) => return Offer::Granted(level),
                Offer::Declined => outcome = Offer::Declined,
                Offer::Futile => {}
            }
        }
        outcome
    }

    /// A container that may go to the node but does not fit there keeps it from the priorities after its own.
    fn offer_to(
        &mut self,
        state: &mut ClusterState,
        app: AppId,
        node: NodeId,
        now: Instant,
    ) -> Offer {
        let mut declined = None;
        while let Some(priority) = state.next_candidate(app, node, declined) {
            let allowed = self.count_offer(app, priority, now);
            let level = state.asked_level(app, priority, node);
            if level > allowed && state.app(app).asks.entries(priority) > 0 {
                declined = Some(priority);
                continue;
            }
            if !state.fits(app, priority, node) {
                return Offer::Futile;
            }
            if let Some(wait) = &mut self.waits[app.index()][priority] {
                wait.level = wait.level.min(level);
            }
            state.grant(app, priority, node, level);
            return Offer::Granted(level);
        }
        if declined.is_some() {
            Offer::Declined
        } else {
            Offer::Futile
        }
    }

    /// Counts an offer, and gives the level allowed for it. That loosens by a step once its delay has passed.
    fn count_offer(&mut self, app: AppId, priority: Priority, now: Instant) -> Locality {
        let Some(delays) = self.delays else {
            return Locality::OffRack;
        };
        let entry = &mut self.waits[app.index()][priority];
        let Some(wait) = entry else {
            // The first offer never loosens it.
            *entry = Some(Wait {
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
        if wait.level < Locality::OffRack && waited > delays[wait.level as usize] {
            *wait = Wait {
                level: wait.level.looser(),
                offers: 0,
                since: now,
            };
        }
        wait.level
    }

    /// Until when offers of `node` will be declined and change nothing, if that is a matter of time alone.
    fn end_of_waits(
        &self,
        state: &ClusterState,
        node: NodeId,
        delays: [f64; 2],
    ) -> Option<Instant> {
        let mut until = None;
        for &app in &state.active {
            let mut declined = None;
            while let Some(priority) = state.next_candidate(app, node, declined) {
                let wait = self.waits[app.index()][priority]?;
                if state.asked_level(app, priority, node) <= wait.level
                    || state.app(app).asks.entries(priority) == 0
                {
                    return None;
                }
                let end =
                    wait.since + Span::from_secs(delays[wait.level as usize] - MARGIN_SECONDS);
                until = Some(end.min(until.unwrap_or(Instant::NEVER)));
                declined = Some(priority);
            }
        }
        until
    }
}

impl Policy for Fair {
    fn for_run(&self, apps: usize) -> Box<dyn Policy> {
        Box::new(Self {
            waits: vec![EnumMap::default(); apps],
            ..self.clone()
        })
    }

    fn sweep_interval(&self) -> Option<Span> {
        self.sweep_interval
    }

    fn acts_on_heartbeats(&self) -> bool {
        true
    }

    fn keeps_priority_order(&self) -> bool {
        false
    }

    fn heartbeat(&mut self, state: &mut ClusterState, node: NodeId, now: Instant) -> Offer {
        let free_before = state.free_on(node);
        let mut granted = 0;
        loop {
            let offer = self.offer(state, node, now);
            let Offer::Granted(_) = offer else {
                return offer;
            };
            granted += 1;
            let taken = free_before - state.free_on(node);
            let goes_on = match self.per_heartbeat {
                PerHeartbeat::AtMost(most) => granted < most,
                PerHeartbeat::HalfOfWhatIsFree => free_before.holds(taken.times(2)),
            };
            if !goes_on || !state.is_worth_offering(node) || !state.is_wanting() {
                return offer;
            }
        }
    }

    fn begin_sweep(&mut self, nodes: usize, _rng: &mut Stream) -> [Range<usize>; 2] {
        self.rooms_visited.clear();
        [0..nodes, 0..0]
    }

    /// FairScheduler sorts the nodes into a set by their free room, which keeps only one of those with the same.
    fn visit(&mut self, state: &mut ClusterState, node: NodeId, now: Instant) -> Offer {
        if self.rooms_visited.contains(&state.free_on(node)) {
            return Offer::Declined;
        }
        self.rooms_visited.push(state.free_on(node));
        self.offer(state, node, now)
    }

    /// Only continuous scheduling waits by the clock. A wait that counts offers ends within a round or two of them.
    fn declines_until(&self, state: &ClusterState, open: &OpenNodes, now: Instant) -> Instant {
        let mut until = Instant::NEVER;
        let mut rooms_visited = Vec::new();
        let delays = self.delays.filter(|_| self.sweep_interval.is_some());
        for node in open.iter() {
            let is_swept = !rooms_visited.contains(&state.free_on(node));
            if is_swept {
                rooms_visited.push(state.free_on(node));
            }
            until = until.min(
                match delays.and_then(|delays| self.end_of_waits(state, node, delays)) {
                    Some(end) => end,
                    None if is_swept => return now,
                    None => open.heartbeat_of(node, now),
                },
            );
        }
        until
    }
}
