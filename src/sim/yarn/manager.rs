//! The ResourceManager: takes applications in, and offers nodes to its scheduler as time passes.
//!
//! No master sees a grant before its next call. So the nodes' heartbeats and the scheduler's sweeps are not events: the
//! ResourceManager catches up on them whenever it is told something, and only on those that can matter.

use rand::RngExt;

use super::asks::{Ask, Asks};
use super::container::Priority;
use super::open_nodes::OpenNodes;
use super::policy::{Offer, Policy};
use super::site::Site;
use super::state::{AppState, ClusterState, Demand, Queue};
use super::submission::Request;
use crate::cluster::{NodeId, Resources, Topology};
use crate::random::{Seed, Stream};
use crate::sim::ids::{AppId, ContainerId};
use crate::units::{Instant, Span};

pub(crate) struct ResourceManager<'a> {
    pub(super) state: ClusterState<'a>,
    policy: Box<dyn Policy>,
    /// How far it has caught up.
    now: Instant,
    open: OpenNodes,
    /// Nodes with room that nobody can use, which are not offered until they or the demands change.
    parked: Vec<NodeId>,
    demands_when_parked: Vec<Demand>,
    sweep_interval: Option<Span>,
    next_sweep: Instant,
    /// How many applications' masters are yet to be launched.
    waiting_masters: usize,
    rng: Stream,
}

impl<'a> ResourceManager<'a> {
    /// An empty cluster, to which so many `apps` will be submitted.
    pub fn new(site: &'a Site, topology: &'a Topology, apps: usize, seed: Seed) -> Self {
        let policy = site.policy.for_run(apps);
        let mut rng = seed.named("heartbeats").stream();
        let mut phase =
            |period: Span| Instant::START + Span::from_secs(period.secs() * rng.random::<f64>());
        let next_sweep = policy.sweep_interval().map_or(Instant::NEVER, &mut phase);
        let heartbeats = topology
            .nodes()
            .map(|_| phase(site.node_heartbeat))
            .collect();
        Self {
            state: ClusterState::new(
                topology,
                &site.capacity,
                site.minimum,
                policy.keeps_priority_order(),
                apps,
            ),
            now: Instant::START,
            open: OpenNodes::new(heartbeats, site.node_heartbeat, policy.acts_on_heartbeats()),
            parked: Vec::new(),
            demands_when_parked: Vec::new(),
            sweep_interval: policy.sweep_interval(),
            next_sweep,
            waiting_masters: 0,
            policy,
            rng,
        }
    }

    /// Takes an application in, and asks for its master's container.
    pub fn submit(&mut self, app: AppId, request: &Request, now: Instant) {
        self.advance(now);
        let topology = self.state.topology();
        let queues = &mut self.state.queues;
        let known = queues.iter().position(|queue| queue.path == request.queue);
        let queue = known.unwrap_or(queues.len());
        if known.is_none() {
            queues.push(Queue {
                path: request.queue.clone(),
                used: Resources::NONE,
            });
        }
        let mut asks = Asks::new(topology);
        if let Some(size) = request.master {
            asks.set_anywhere(Priority::Master, Ask { count: 1, size });
            self.waiting_masters += 1;
        }
        *self.state.app_mut(app) = AppState {
            queue,
            queue_limit: request.queue_limit,
            asks,
            blacklisted: vec![false; topology.node_count()],
            unfit_for_master: request.unfit_for_master.clone(),
            ..AppState::default()
        };
        self.state.active.push(app);
        self.state.changed = true;
        for node in topology.nodes() {
            self.review(node);
        }
    }

    /// The earliest that a waiting master could have its container. Nobody calls for those, so the kernel must.
    #[inline]
    pub fn next_offer_to_masters(&mut self, now: Instant) -> Instant {
        if self.waiting_masters == 0 {
            Instant::NEVER
        } else if self.state.granted_masters.is_empty() {
            self.next_offer().max(now)
        } else {
            now
        }
    }

    /// The applications whose masters have got their containers by `now`.
    pub fn take_granted_masters(&mut self, now: Instant) -> Vec<AppId> {
        self.advance(now);
        self.waiting_masters -= self.state.granted_masters.len();
        std::mem::take(&mut self.state.granted_masters)
    }

    /// Withdraws a finished application's asks, and frees all its containers but its master's.
    pub fn unregister(&mut self, app: AppId, now: Instant) {
        self.advance(now);
        self.state.active.retain(|&other| other != app);
        self.state.changed = true;
        let state = self.state.app_mut(app);
        state.asks = Asks::default();
        state.blacklisted = Vec::new();
        let containers = state.containers.values();
        let of_tasks: Vec<_> = containers
            .filter(|container| container.priority != Priority::Master)
            .copied()
            .collect();
        for container in of_tasks {
            self.container_ended(container.app, container.id, now);
        }
    }

    /// Frees the container of a finished application's master, if it had one.
    pub fn release_master(&mut self, app: AppId, now: Instant) {
        if let Some(master) = self.state.app_mut(app).master.take() {
            self.container_ended(app, master.id, now);
        }
    }

    /// Whether a container or an ask has come or gone since this was last called.
    #[inline]
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.state.changed)
    }

    /// Frees a container whose process has ended, which makes its node heartbeat at once.
    pub(super) fn container_ended(&mut self, app: AppId, id: ContainerId, now: Instant) {
        self.advance(now);
        let node = self.state.release(app, id);
        self.open.record_heartbeat(node, now);
        if self.open.tracks_heartbeats()
            && self.state.is_wanting()
            && self.state.is_worth_offering(node)
        {
            self.heartbeat(node);
        } else {
            self.review(node);
        }
    }

    /// The earliest that an offer could grant anything, if no container ends and no ask changes first.
    pub(super) fn next_offer(&mut self) -> Instant {
        self.unpark_if_demands_changed();
        if self.is_idle() {
            return Instant::NEVER;
        }
        let next = self.open.first_heartbeat().at.min(self.next_sweep);
        next.max(
            self.policy
                .declines_until(&self.state, &self.open, self.now),
        )
    }

    #[inline]
    fn is_idle(&self) -> bool {
        self.open.count() == 0 || !self.state.is_wanting()
    }

    /// Makes every offer up to `until` that could grant anything.
    pub(super) fn advance(&mut self, until: Instant) {
        let mut offers = 0;
        loop {
            self.unpark_if_demands_changed();
            if self.is_idle() {
                break;
            }
            if let Some(interval) = self.sweep_interval {
                self.next_sweep = self.next_sweep.next_beat(interval, self.now);
            }
            let heartbeat = self.open.first_heartbeat();
            let node = NodeId(heartbeat.index);
            let next_offer = heartbeat.at.min(self.next_sweep);
            if heartbeat.at < self.now {
                // It passed while nothing was wanted.
                self.review(node);
            } else if next_offer > until {
                break;
            } else if offers >= self.open.count() {
                // Looking ahead costs as much as a round of offers, so it is done once a round.
                offers = 0;
                let skipped_to = self
                    .policy
                    .declines_until(&self.state, &self.open, self.now)
                    .min(until);
                if skipped_to > next_offer {
                    self.now = skipped_to;
                }
            } else if heartbeat.at < self.next_sweep {
                offers += 1;
                self.now = heartbeat.at;
                self.open.record_heartbeat(node, heartbeat.at);
                self.heartbeat(node);
            } else {
                offers += self.open.count();
                self.now = self.next_sweep;
                self.next_sweep += self.sweep_interval.unwrap_or(Span::TICK);
                self.sweep();
            }
        }
        self.now = until;
    }

    fn heartbeat(&mut self, node: NodeId) {
        let offer = self.policy.heartbeat(&mut self.state, node, self.now);
        self.settle(node, offer);
    }

    /// One offer of each open node.
    fn sweep(&mut self) {
        let nodes = self.state.topology().node_count();
        for mut left in self.policy.begin_sweep(nodes, &mut self.rng) {
            while let Some(node) = self.open.first_from(left.start)
                && node.index() < left.end
            {
                let offer = self.policy.visit(&mut self.state, node, self.now);
                if offer != Offer::Declined {
                    self.settle(node, offer);
                    if self.is_idle() {
                        return;
                    }
                }
                left.start = node.index() + 1;
            }
        }
    }

    /// Parks `node` after a futile offer, and otherwise sees whether it is still open.
    #[inline]
    fn settle(&mut self, node: NodeId, offer: Offer) {
        if offer != Offer::Futile {
            return self.review(node);
        }
        self.unpark_if_demands_changed();
        if self.parked.is_empty() {
            self.demands_when_parked = self.state.demands().collect();
        }
        self.parked.push(node);
        self.open.set(node, false, self.now);
    }

    #[inline]
    fn unpark_if_demands_changed(&mut self) {
        if self.parked.is_empty()
            || self
                .state
                .demands()
                .eq(self.demands_when_parked.iter().copied())
        {
            return;
        }
        for node in std::mem::take(&mut self.parked) {
            self.review(node);
        }
    }

    /// Opens `node` if it is worth an offer, and closes it if not.
    #[inline]
    pub(super) fn review(&mut self, node: NodeId) {
        self.open
            .set(node, self.state.is_worth_offering(node), self.now);
    }
}
