//! YARN's ResourceManager, and an ApplicationMaster's side of the talk with it.
//!
//! Nobody sees a grant before the next call from the ApplicationMaster. So heartbeats and sweeps are not events: the
//! ResourceManager catches up on them whenever it is told something, and only on those that can matter.

mod board;
mod capacity;
mod fair;
mod requests;

use rand::RngExt;

use board::{Board, Offer};
pub(super) use board::{Grant, Priority};
use capacity::Capacity;
use fair::Fair;
pub(super) use requests::{Ask, MapRequests};

use super::agenda::Timers;
use super::{check_clock, endless_wait};
use crate::Error;
use crate::Result;
use crate::cluster::{Allotment, Cluster, Containers, NodeId, Resources, Yarn};
use crate::conf::{Conf, Engine, Prop};
use crate::random::{Seed, Stream};
use crate::units::{Instant, Span};

#[derive(Clone, Debug, PartialEq)]
enum Scheduler {
    Capacity(Capacity),
    Fair(Fair),
}

/// All that is fixed about the ResourceManager and one job's containers.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Settings {
    scheduler: Scheduler,
    node_heartbeat: Span,
    minimum: Resources,
    allotment: Allotment,
    /// Nodes on which the master would take the only room that there is for a task. A user would resubmit such a job.
    needed_by_tasks: Vec<NodeId>,
    /// As YARN rounds them.
    pub granted: Containers,
}

impl Settings {
    /// Refuses a job that could never have a container for its master, and one beside that for each kind of task.
    pub fn new(
        conf: &Conf,
        engine: Engine,
        cluster: &Cluster,
        has_reduces: bool,
        uber: bool,
    ) -> Result<Self> {
        let (yarn, asked) = (Yarn::new(conf)?, Containers::new(conf, engine)?);
        yarn.check_minimum(cluster)?;
        let master = yarn.grant(asked.master, "the ApplicationMaster", cluster)?;
        let map = yarn.grant(asked.map, "each map", cluster)?;
        let reduce = if has_reduces {
            yarn.grant(asked.reduce, "each reduce", cluster)?
        } else {
            map
        };
        let largest = if reduce.memory > map.memory {
            reduce
        } else {
            map
        };
        let allotment = Allotment::new(cluster, conf, engine, master, largest)?;
        let only_room = |task| {
            let mut fitting = cluster
                .topology
                .nodes()
                .zip(&allotment.free)
                .filter(|(_, free)| free.holds(task));
            fitting
                .next()
                .filter(|&(_, free)| {
                    !uber && fitting.next().is_none() && !free.holds(master + task)
                })
                .map(|(node, _)| node)
        };
        let needed_by_tasks: Vec<_> = [map, reduce].into_iter().filter_map(only_room).collect();
        let can_host_master = |node| {
            allotment.free[NodeId::index(node)].holds(master) && !needed_by_tasks.contains(&node)
        };
        // CapacityScheduler starts a queue's first ApplicationMaster even if the queue is too small for it.
        let queue_admits = if yarn.fair {
            allotment.limit.holds(master)
        } else {
            allotment.limit.memory > 0
        };
        if !queue_admits {
            return Err(Error::refused(format!(
                "the job would wait for ever: its queue may hold {}, and its ApplicationMaster needs {master}",
                allotment.limit
            ))
            .remedy("use a larger queue"));
        }
        let fits = |task| uber || allotment.slots(master, task) > 0;
        if !cluster.topology.nodes().any(can_host_master) || !fits(map) || !fits(reduce) {
            return Err(Error::refused(format!(
                "the job would wait for ever: of the {} MiB that it may use, no {} MiB container fits beside its {} MiB ApplicationMaster",
                allotment.memory(),
                largest.memory,
                master.memory
            ))
            .remedy("use smaller containers, more `cluster.memory` or `cluster.cores`, a larger queue or a lower `cluster.busy`"));
        }
        let nodes = cluster.workers() as u64;
        Ok(Self {
            scheduler: if yarn.fair {
                Scheduler::Fair(Fair::new(conf, nodes)?)
            } else {
                Scheduler::Capacity(Capacity::new(conf, nodes)?)
            },
            node_heartbeat: Span::from_millis(conf.required(Prop::NodeHeartbeat)?),
            minimum: yarn.smallest_container(),
            allotment,
            needed_by_tasks,
            granted: Containers {
                master,
                map,
                reduce,
            },
        })
    }

    /// The most maps that can run at once.
    pub fn slots(&self) -> u64 {
        self.allotment.slots(self.granted.master, self.granted.map)
    }
}

pub(super) struct ResourceManager<'a> {
    settings: &'a Settings,
    scheduler: Scheduler,
    board: Board<'a>,
    now: Instant,
    rng: Stream,
    /// A bit for each node that is worth an offer.
    open: Vec<u64>,
    open_count: usize,
    /// Nodes with room that can get nothing until they or the asks change, and the asks that they were parked under.
    parked: (Vec<NodeId>, u16),
    next_sweep: Instant,
    last_heartbeat: Vec<Instant>,
    /// The next heartbeat of each open node, where the scheduler acts on those.
    heartbeats: Option<Timers>,
}

impl<'a> ResourceManager<'a> {
    pub fn new(settings: &'a Settings, cluster: &'a Cluster, seed: Seed) -> Self {
        let (mut rng, nodes) = (seed.named("heartbeats").stream(), cluster.nodes.len());
        let mut phase =
            |period: Span| Instant::START + Span::from_secs(period.secs() * rng.random::<f64>());
        let (sweeps, on_heartbeats) = match &settings.scheduler {
            Scheduler::Capacity(capacity) => {
                (capacity.sweep_interval, capacity.sweep_interval.is_none())
            }
            Scheduler::Fair(fair) => (fair.sweep_interval, true),
        };
        let mut manager = Self {
            settings,
            scheduler: settings.scheduler.clone(),
            board: Board::new(settings, cluster),
            now: Instant::START,
            open: vec![0; nodes.div_ceil(64)],
            open_count: 0,
            parked: (Vec::new(), 0),
            next_sweep: sweeps.map_or(Instant::NEVER, &mut phase),
            last_heartbeat: (0..nodes).map(|_| phase(settings.node_heartbeat)).collect(),
            heartbeats: on_heartbeats.then(|| Timers::new(nodes)),
            rng,
        };
        cluster
            .topology
            .nodes()
            .for_each(|node| manager.review(node));
        manager
    }

    /// Finds the ApplicationMaster its container, and gives when and where.
    pub fn start_master(&mut self) -> Result<(Instant, NodeId)> {
        self.board.set_anywhere(Priority::Master, 1);
        self.catch_up(Instant::NEVER);
        let grant = self.board.grants.pop().ok_or_else(endless_wait)?;
        check_clock(self.now)?;
        Ok((self.now, grant.node))
    }

    /// The grants since the last call. Asks sent after this are answered by a later one.
    pub fn call(&mut self, now: Instant, grants: &mut Vec<Grant>) {
        self.advance(now);
        grants.clear();
        std::mem::swap(grants, &mut self.board.grants);
    }

    /// Frees a container whose process has ended, which makes its node heartbeat at once.
    pub fn container_ended(&mut self, now: Instant, grant: Grant) {
        self.advance(now);
        self.board.free(grant);
        self.last_heartbeat[grant.node.index()] = now;
        if self.heartbeats.is_some() && self.board.is_wanting() && self.board.has_room(grant.node) {
            self.heartbeat(grant.node);
        } else {
            self.review(grant.node);
        }
    }

    /// Frees a container that never ran, as part of a call.
    pub fn give_back(&mut self, grant: Grant) {
        self.board.free(grant);
        self.review(grant.node);
    }

    pub fn set_blacklisted(&mut self, node: NodeId, blacklisted: bool) {
        self.board.blacklisted[node.index()] = blacklisted;
        self.review(node);
    }

    /// What the job could still get.
    pub fn headroom(&self) -> Resources {
        self.board.headroom()
    }

    /// The earliest that a call could bring anything, without a container ending first.
    pub fn next_news(&mut self) -> Instant {
        self.unpark();
        if !self.board.grants.is_empty() {
            return self.now;
        }
        if self.open_count == 0 || !self.board.is_wanting() {
            return Instant::NEVER;
        }
        let heartbeat = self
            .heartbeats
            .as_ref()
            .map_or(Instant::NEVER, |heartbeats| heartbeats.first().0);
        heartbeat.min(self.next_sweep).max(self.declined_until())
    }

    /// Until when every offer is sure to be declined, if the asks stay as they are. Only FairScheduler's continuous
    /// mode waits by the clock; every other wait for locality ends within a round or two of offers.
    fn declined_until(&self) -> Instant {
        let Scheduler::Fair(fair) = &self.scheduler else {
            return self.now;
        };
        let mut until = Instant::NEVER;
        let mut rooms_met = Vec::new();
        let mut from = 0;
        while let Some(index) = self.next_open(from) {
            let node = NodeId(index as u32);
            let is_swept = !rooms_met.contains(&self.board.room_on(node));
            if is_swept {
                rooms_met.push(self.board.room_on(node));
            }
            until = until.min(match fair.declines_until(&self.board, node) {
                Some(end_of_wait) => end_of_wait,
                None if is_swept => return self.now,
                None => {
                    self.last_heartbeat[index].next_beat(self.settings.node_heartbeat, self.now)
                }
            });
            from = index + 1;
        }
        until
    }

    #[inline]
    fn advance(&mut self, now: Instant) {
        self.catch_up(now);
        self.now = now;
    }

    /// Makes every offer up to `until`, stopping when nothing is wanted.
    fn catch_up(&mut self, until: Instant) {
        let mut offers = 0;
        loop {
            self.unpark();
            if self.open_count == 0 || !self.board.is_wanting() {
                return;
            }
            if let Some(interval) = self.sweep_interval() {
                self.next_sweep = self.next_sweep.next_beat(interval, self.now);
            }
            let (beat, node) = self
                .heartbeats
                .as_ref()
                .map_or((Instant::NEVER, 0), Timers::first);
            let node = NodeId(node as u32);
            let next_offer = beat.min(self.next_sweep);
            if beat < self.now {
                // It passed while nothing was wanted.
                self.review(node);
            } else if next_offer > until || next_offer == Instant::NEVER {
                return;
            } else if offers >= self.open_count {
                // Looking ahead costs as much as a round of offers, so it is done once a round.
                offers = 0;
                let skipped_to = self.declined_until().min(until);
                if skipped_to > next_offer {
                    self.now = skipped_to;
                }
            } else if beat < self.next_sweep {
                self.now = beat;
                self.last_heartbeat[node.index()] = beat;
                self.heartbeat(node);
                offers += 1;
            } else {
                offers += self.open_count;
                self.now = self.next_sweep;
                self.next_sweep += Span::TICK.max(self.sweep_interval().unwrap_or_default());
                self.sweep();
            }
        }
    }

    fn sweep_interval(&self) -> Option<Span> {
        match &self.scheduler {
            Scheduler::Capacity(capacity) => capacity.sweep_interval,
            Scheduler::Fair(fair) => fair.sweep_interval,
        }
    }

    fn heartbeat(&mut self, node: NodeId) {
        let offer = match &mut self.scheduler {
            Scheduler::Capacity(capacity) => capacity.heartbeat(&mut self.board, node),
            Scheduler::Fair(fair) => fair.heartbeat(&mut self.board, node, self.now),
        };
        self.settle(node, offer);
    }

    /// One offer to each open node. CapacityScheduler goes from a random one round to the same again.
    fn sweep(&mut self) {
        let nodes = self.last_heartbeat.len();
        let start = self.rng.random_range(0..nodes as u32) as usize;
        let is_fair = matches!(self.scheduler, Scheduler::Fair(_));
        let mut rooms_met = Vec::new();
        for (mut from, to) in if is_fair {
            [(0, nodes), (0, 0)]
        } else {
            [(start, nodes), (0, start + 1)]
        } {
            while let Some(index) = self.next_open(from).filter(|&index| index < to) {
                let node = NodeId(index as u32);
                let offer = match &mut self.scheduler {
                    Scheduler::Capacity(capacity) => capacity.offer(&mut self.board, node),
                    // It sorts the nodes into a set by their room, which keeps only one of those with the same.
                    Scheduler::Fair(_) if rooms_met.contains(&self.board.room_on(node)) => {
                        Offer::Declined
                    }
                    Scheduler::Fair(fair) => {
                        rooms_met.push(self.board.room_on(node));
                        fair.offer(&mut self.board, node, self.now)
                    }
                };
                if offer != Offer::Declined {
                    self.settle(node, offer);
                    if self.open_count == 0 || !self.board.is_wanting() {
                        return;
                    }
                }
                from = index + 1;
            }
        }
    }

    #[inline]
    fn next_open(&self, from: usize) -> Option<usize> {
        let first = self.open.get(from / 64)? >> (from % 64);
        if first != 0 {
            return Some(from + first.trailing_zeros() as usize);
        }
        let word = from / 64
            + 1
            + self.open[from / 64 + 1..]
                .iter()
                .position(|&word| word != 0)?;
        Some(word * 64 + self.open[word].trailing_zeros() as usize)
    }

    #[inline]
    fn settle(&mut self, node: NodeId, offer: Offer) {
        if offer == Offer::Futile {
            self.unpark();
            self.parked.0.push(node);
            self.parked.1 = self.board.outlook();
            self.set_open(node, false);
        } else {
            self.review(node);
        }
    }

    #[inline]
    fn unpark(&mut self) {
        if !self.parked.0.is_empty() && self.parked.1 != self.board.outlook() {
            std::mem::take(&mut self.parked.0)
                .into_iter()
                .for_each(|node| self.review(node));
        }
    }

    #[inline]
    fn review(&mut self, node: NodeId) {
        self.set_open(node, self.board.has_room(node));
    }

    #[inline]
    fn set_open(&mut self, node: NodeId, open: bool) {
        let (word, bit) = (&mut self.open[node.index() / 64], 1 << (node.index() % 64));
        let was_open = *word & bit != 0;
        self.open_count = self.open_count + usize::from(open) - usize::from(was_open);
        *word = if open { *word | bit } else { *word & !bit };
        if let (Some(heartbeats), true) = (&mut self.heartbeats, open || was_open) {
            let next = self.last_heartbeat[node.index()]
                .next_beat(self.settings.node_heartbeat, self.now + Span::TICK);
            heartbeats.set(node.index(), if open { next } else { Instant::NEVER });
        }
    }
}
