//! CapacityScheduler: delay scheduling by counting missed offers, and reservations. Applications are served oldest first.

use std::ops::Range;

use enum_map::EnumMap;
use rand::RngExt;
use rustc_hash::FxHashMap;

use super::container::Priority;
use super::policy::{Offer, Policy};
use super::state::ClusterState;
use crate::Result;
use crate::cluster::{Locality, NodeId};
use crate::conf::{Conf, Prop};
use crate::random::Stream;
use crate::sim::ids::AppId;
use crate::units::{Instant, Span};

#[derive(Clone)]
pub(super) struct Capacity {
    /// Set in asynchronous mode, where heartbeats only free resources.
    sweep_interval: Option<Span>,
    nodes: i64,
    node_delay: i64,
    additional_rack_delay: i64,
    full_reset: bool,
    most_per_heartbeat: u64,
    most_off_switch_per_heartbeat: u64,
    /// For each application and priority, the offers since its count was last reset.
    missed: Vec<EnumMap<Priority, i64>>,
    reserved: FxHashMap<NodeId, Reservation>,
}

#[derive(Clone, Copy)]
struct Reservation {
    app: AppId,
    priority: Priority,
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
            missed: Vec::new(),
            reserved: FxHashMap::default(),
        })
    }

    /// Offers `node` to one application after another, until one gets a container there or reserves it.
    #[inline]
    fn offer(&mut self, state: &mut ClusterState, node: NodeId) -> Offer {
        if !self.reserved.is_empty()
            && let Some(offer) = self.serve_reservation(state, node)
        {
            return offer;
        }
        let mut outcome = Offer::Futile;
        for position in 0..state.active.len() {
            let app = state.active[position];
            let Some(priority) = state.next_candidate(app, node, None) else {
                continue;
            };
            self.missed[app.index()][priority] += 1;
            let Some(level) = self.allowed_level(state, app, priority, node) else {
                outcome = Offer::Declined;
                continue;
            };
            if state.fits(app, priority, node) {
                self.reset_missed(app, priority, level);
                state.grant(app, priority, node, level);
                return Offer::Granted(level);
            }
            let asker = state.app_mut(app);
            if asker.reservations[priority] < asker.asks.anywhere(priority).count {
                asker.reservations[priority] += 1;
                self.reset_missed(app, priority, level);
                self.reserved.insert(node, Reservation { app, priority });
                return Offer::Futile;
            }
            // No delay is longer than a round of the nodes, so further misses would change nothing.
            if self.missed[app.index()][priority] <= self.nodes {
                outcome = Offer::Declined;
            }
        }
        outcome
    }

    /// A reserved node serves only its ask, with no wait for locality, until that fits or is withdrawn.
    fn serve_reservation(&mut self, state: &mut ClusterState, node: NodeId) -> Option<Offer> {
        let Reservation { app, priority } = *self.reserved.get(&node)?;
        let is_wanted = state.wants(app, priority);
        if is_wanted && !state.fits(app, priority, node) {
            return Some(Offer::Futile);
        }
        self.reserved.remove(&node);
        state.app_mut(app).reservations[priority] -= 1;
        if !is_wanted {
            return None;
        }
        let level = self
            .allowed_level(state, app, priority, node)
            .unwrap_or(Locality::OffRack);
        state.grant(app, priority, node, level);
        Some(Offer::Granted(level))
    }

    /// The level at which the application may have `node`, given how many offers it has missed.
    #[inline]
    fn allowed_level(
        &self,
        state: &ClusterState,
        app: AppId,
        priority: Priority,
        node: NodeId,
    ) -> Option<Locality> {
        let missed = self.missed[app.index()][priority];
        match state.asked_level(app, priority, node) {
            Locality::Node => Some(Locality::Node),
            Locality::Rack if missed > self.node_delay.min(self.nodes) => Some(Locality::Rack),
            _ => {
                (missed > self.off_switch_delay(state, app, priority)).then_some(Locality::OffRack)
            }
        }
    }

    /// The offers that must be missed before a container may go to any node.
    fn off_switch_delay(&self, state: &ClusterState, app: AppId, priority: Priority) -> i64 {
        let asks = &state.app(app).asks;
        let delay = match asks.entries(priority) {
            0 => -1,
            _ if self.additional_rack_delay >= 0 => self.node_delay + self.additional_rack_delay,
            entries => {
                let wait_factor = (entries as f32 / self.nodes as f32).min(1.0);
                (asks.anywhere(priority).count as f32 * wait_factor) as i64
            }
        };
        delay.min(self.nodes)
    }

    fn reset_missed(&mut self, app: AppId, priority: Priority, level: Locality) {
        if level == Locality::Node || level == Locality::Rack && self.full_reset {
            self.missed[app.index()][priority] = 0;
        }
    }
}

impl Policy for Capacity {
    fn for_run(&self, apps: usize) -> Box<dyn Policy> {
        Box::new(Self {
            missed: vec![EnumMap::default(); apps],
            ..self.clone()
        })
    }

    fn sweep_interval(&self) -> Option<Span> {
        self.sweep_interval
    }

    fn acts_on_heartbeats(&self) -> bool {
        self.sweep_interval.is_none()
    }

    fn keeps_priority_order(&self) -> bool {
        true
    }

    /// Offers `node` again and again, until an offer grants nothing or a cap is reached.
    fn heartbeat(&mut self, state: &mut ClusterState, node: NodeId, _now: Instant) -> Offer {
        let mut granted = 0;
        let mut off_switch = 0;
        loop {
            let offer = self.offer(state, node);
            let Offer::Granted(level) = offer else {
                return offer;
            };
            granted += 1;
            off_switch += u64::from(level == Locality::OffRack);
            let is_capped = granted >= self.most_per_heartbeat
                || off_switch >= self.most_off_switch_per_heartbeat;
            if is_capped || !state.is_worth_offering(node) || !state.is_wanting() {
                return offer;
            }
        }
    }

    /// A sweep goes from a random node round to the same one again.
    fn begin_sweep(&mut self, nodes: usize, rng: &mut Stream) -> [Range<usize>; 2] {
        let start = rng.random_range(0..nodes as u32) as usize;
        [start..nodes, 0..start + 1]
    }

    fn visit(&mut self, state: &mut ClusterState, node: NodeId, _now: Instant) -> Offer {
        self.offer(state, node)
    }
}
