//! Max-min fair sharing by water levels, kept up to date locally.
//!
//! Each disk and link has a level: the most that it gives one flow, or infinity while it has room. A flow runs at the
//! lowest of its own top speed and the levels that it crosses. A change re-solves its home exactly. It re-solves a link
//! only once that is off its capacity by more than a tolerance, so a link with room costs nothing.

use smallvec::SmallVec;

use super::{Fabric, Flow, Held, Pace, Sharing};
use crate::cluster::NodeId;
use crate::sim::agenda::Timers;
use crate::sim::work::Slot;
use crate::units::{Instant, Span};

/// How far a full link's load may be from its capacity.
const LINK_TOLERANCE: f64 = 0.01;
/// A flow whose speed should change by less than this waits for its home's next event.
const SPEED_TOLERANCE: f64 = 0.03;
/// Levels settle in a few rounds. Whatever is left over is taken up at the next event.
const MOST_ROUNDS: usize = 8;

pub(in crate::sim) struct Levels<'a> {
    fabric: Fabric<'a>,
    now: Instant,
    homes: Vec<Home>,
    /// When each home's first flow ends.
    timers: Timers,
    links: Vec<Link>,
    /// For each slot, its flow's home.
    home_of: Vec<u32>,
    /// For each slot whose flow crosses links, what they know of it.
    crossings: Vec<Crossing>,
    cores: Vec<Cores>,
    stale_homes: Vec<u32>,
    stale_links: Vec<u32>,
    held: Held,
    effort: usize,
    demands: Vec<f64>,
}

#[derive(Default)]
struct Home {
    capacity: f64,
    level: f64,
    flows: Vec<Active>,
    /// When each flow's `left` was true.
    solved: Instant,
    first_to_end: usize,
    /// What `held` grows by each second.
    holding: Held,
    stale: bool,
}

struct Active {
    left: f64,
    speed: f64,
    pace: Pace,
    reader: NodeId,
    slot: Slot,
    crosses_links: bool,
    is_map: bool,
}

#[derive(Default)]
struct Link {
    capacity: f64,
    level: f64,
    /// The sum of what its flows have booked.
    load: f64,
    slots: Vec<Slot>,
    stale: bool,
}

#[derive(Clone, Default)]
struct Crossing {
    /// Each link, and the speed that it counts on.
    booked: SmallVec<[(u32, f64); 4]>,
    top_speed: f64,
    speed: f64,
}

#[derive(Clone, Copy)]
struct Cores {
    working: u32,
    processing: f64,
    crowd: f64,
    stretch: f64,
    /// The stretch that the node's remote flows were last told of.
    announced: f64,
}

/// The level at which `demands` just fill `capacity`, or infinity if they do not.
#[inline]
fn water_level(demands: &[f64], capacity: f64) -> f64 {
    if demands.iter().sum::<f64>() <= capacity {
        return f64::INFINITY;
    }
    let (mut level, mut limited) = (capacity / demands.len() as f64, demands.len() as u32);
    loop {
        let (mut met, mut above) = (0.0, 0);
        for &demand in demands {
            met += std::hint::select_unpredictable(demand < level, demand, 0.0);
            above += u32::from(demand >= level);
        }
        if above >= limited || above == 0 {
            return level;
        }
        (level, limited) = ((capacity - met) / f64::from(above), above);
    }
}

/// `f64::min` without its care for NaN, which costs several instructions.
#[inline]
fn least(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

impl Link {
    /// Adds to the load. Gives whether that makes the link stale.
    fn book(&mut self, change: f64) -> bool {
        self.load += change;
        let excess = self.load / self.capacity - 1.0;
        let is_off = excess > LINK_TOLERANCE || self.level.is_finite() && excess < -LINK_TOLERANCE;
        is_off && !std::mem::replace(&mut self.stale, true)
    }
}

impl<'a> Levels<'a> {
    pub fn new(fabric: Fabric<'a>) -> Self {
        let level = f64::INFINITY;
        let homes: Vec<_> = fabric
            .home_capacities()
            .map(|capacity| Home {
                capacity,
                level,
                ..Home::default()
            })
            .collect();
        Self {
            now: Instant::START,
            timers: Timers::new(homes.len()),
            homes,
            links: fabric
                .link_capacities()
                .map(|capacity| Link {
                    capacity,
                    level,
                    ..Link::default()
                })
                .collect(),
            home_of: Vec::new(),
            crossings: Vec::new(),
            cores: vec![
                Cores {
                    working: 0,
                    processing: 0.0,
                    crowd: 0.0,
                    stretch: 1.0,
                    announced: 1.0
                };
                fabric.cluster.nodes.len()
            ],
            stale_homes: Vec::new(),
            stale_links: Vec::new(),
            held: Held::default(),
            effort: 0,
            demands: Vec::new(),
            fabric,
        }
    }

    #[inline]
    fn touch(&mut self, home: u32) {
        if !std::mem::replace(&mut self.homes[home as usize].stale, true) {
            self.stale_homes.push(home);
        }
    }

    #[inline]
    fn count_working(&mut self, node: NodeId, pace: Pace, change: i32) {
        let cores = &mut self.cores[node.index()];
        cores.working = cores.working.wrapping_add_signed(change);
        cores.processing += f64::from(change) * pace.processing_share();
        self.restretch(node);
    }

    #[inline]
    fn restretch(&mut self, node: NodeId) {
        let cores = &mut self.cores[node.index()];
        let stretch =
            self.fabric
                .stretch(node, cores.working, cores.processing.max(1e-9), cores.crowd);
        if std::mem::replace(&mut cores.stretch, stretch) == stretch {
            return;
        }
        if (stretch / cores.announced - 1.0).abs() > 2.0 * SPEED_TOLERANCE {
            cores.announced = stretch;
            let way_in = Fabric::way_in(node) as usize;
            for index in 0..self.links[way_in].slots.len() {
                self.touch(self.home_of[self.links[way_in].slots[index].index()]);
            }
        }
        (node.0..self.homes.len() as u32)
            .step_by(self.cores.len())
            .for_each(|home| self.touch(home));
    }

    fn remove(&mut self, home: u32, position: usize) -> Slot {
        let flow = self.homes[home as usize].flows.swap_remove(position);
        self.touch(home);
        if flow.crosses_links {
            for &(index, booked) in &self.crossings[flow.slot.index()].booked {
                let link = &mut self.links[index as usize];
                let position = link.slots.iter().position(|&slot| slot == flow.slot);
                link.slots
                    .swap_remove(position.expect("a link lists its flows"));
                if link.book(-booked) {
                    self.stale_links.push(index);
                }
            }
        }
        if flow.pace.processing > 0.0 {
            self.count_working(flow.reader, flow.pace, -1);
        }
        flow.slot
    }

    fn position_of(&self, slot: Slot) -> (u32, usize) {
        let home = self.home_of[slot.index()];
        (
            home,
            self.homes[home as usize]
                .flows
                .iter()
                .position(|flow| flow.slot == slot)
                .expect("a home lists its flows"),
        )
    }

    fn solve_home(&mut self, index: usize) {
        let home = &mut self.homes[index];
        let elapsed = (self.now - home.solved).secs();
        self.held.by_disks += home.holding.by_disks * elapsed;
        self.held.by_links += home.holding.by_links * elapsed;
        (home.solved, home.stale) = (self.now, false);

        self.demands.clear();
        self.demands.extend(home.flows.iter_mut().map(|flow| {
            flow.left -= flow.speed * elapsed;
            let top_speed = flow.pace.top_speed(self.cores[flow.reader.index()].stretch);
            if !flow.crosses_links {
                return top_speed;
            }
            let crossing = &mut self.crossings[flow.slot.index()];
            crossing.top_speed = top_speed;
            crossing
                .booked
                .iter()
                .fold(top_speed, |demand, &(link, _)| {
                    least(demand, self.links[link as usize].level)
                })
        }));
        self.effort += self.demands.len();
        home.level = water_level(&self.demands, home.capacity);

        let is_disk = index < self.cores.len();
        let (mut soonest, mut first_to_end, mut holding) = (f64::INFINITY, 0, Held::default());
        for (position, (flow, &demand)) in home.flows.iter_mut().zip(&self.demands).enumerate() {
            flow.speed = least(demand, home.level);
            let seconds = flow.left / flow.speed;
            first_to_end =
                std::hint::select_unpredictable(seconds < soonest, position, first_to_end);
            soonest = least(seconds, soonest);

            let own_seconds =
                flow.pace.opening + flow.pace.processing * self.cores[flow.reader.index()].stretch;
            let held = if flow.is_map {
                1.0 - flow.speed * own_seconds
            } else {
                0.0
            };
            if !flow.crosses_links {
                holding.by_disks += held;
                continue;
            }
            let crossing = &mut self.crossings[flow.slot.index()];
            let disk_is_narrowest =
                demand == crossing.top_speed && flow.pace.crossing == home.capacity.recip();
            let at_disk = is_disk && (demand > home.level || disk_is_narrowest);
            *if at_disk {
                &mut holding.by_disks
            } else {
                &mut holding.by_links
            } += held;
            if std::mem::replace(&mut crossing.speed, flow.speed) != flow.speed {
                for (link, booked) in &mut crossing.booked {
                    if self.links[*link as usize]
                        .book(flow.speed - std::mem::replace(booked, flow.speed))
                    {
                        self.stale_links.push(*link);
                    }
                }
            }
        }
        (home.first_to_end, home.holding) = (first_to_end, holding);
        self.timers.set(
            index,
            if home.flows.is_empty() {
                Instant::NEVER
            } else {
                self.now + Span::from_secs(soonest)
            },
        );
    }

    fn solve_link(&mut self, index: u32) {
        let slots = std::mem::take(&mut self.links[index as usize].slots);
        self.links[index as usize].level = f64::INFINITY;
        self.demands.clear();
        self.demands.extend(slots.iter().map(|slot| {
            let crossing = &self.crossings[slot.index()];
            let at_home = least(
                crossing.top_speed,
                self.homes[self.home_of[slot.index()] as usize].level,
            );
            crossing.booked.iter().fold(at_home, |demand, &(link, _)| {
                least(demand, self.links[link as usize].level)
            })
        }));
        self.effort += slots.len();
        let (level, mut load) = (
            water_level(&self.demands, self.links[index as usize].capacity),
            0.0,
        );
        for (position, slot) in slots.iter().enumerate() {
            let (speed, crossing) = (
                least(self.demands[position], level),
                &mut self.crossings[slot.index()],
            );
            crossing
                .booked
                .iter_mut()
                .filter(|(link, _)| *link == index)
                .for_each(|(_, booked)| *booked = speed);
            load += speed;
            if (speed - crossing.speed).abs() > SPEED_TOLERANCE * speed {
                self.touch(self.home_of[slot.index()]);
            }
        }
        let link = &mut self.links[index as usize];
        *link = Link {
            capacity: link.capacity,
            level,
            load,
            slots,
            stale: false,
        };
    }
}

impl Sharing for Levels<'_> {
    fn start(&mut self, now: Instant, slot: Slot, reader: NodeId, flow: Flow, is_map: bool) {
        self.now = now;
        let route = self.fabric.route(reader, flow.source);
        let (pace, crosses_links) = (Pace::new(flow, &route), !route.links.is_empty());
        if self.home_of.len() <= slot.index() {
            self.home_of.resize(slot.index() + 1, 0);
        }
        self.home_of[slot.index()] = route.home;
        if crosses_links {
            self.crossings.resize(
                self.crossings.len().max(slot.index() + 1),
                Crossing::default(),
            );
            route
                .links
                .iter()
                .for_each(|&link| self.links[link as usize].slots.push(slot));
            let booked = route.links.iter().map(|&link| (link, 0.0)).collect();
            self.crossings[slot.index()] = Crossing {
                booked,
                top_speed: pace.top_speed(1.0),
                speed: 0.0,
            };
        }
        let active = Active {
            left: flow.bytes,
            speed: 0.0,
            pace,
            reader,
            slot,
            crosses_links,
            is_map,
        };
        self.homes[route.home as usize].flows.push(active);
        self.touch(route.home);
        if pace.processing > 0.0 {
            self.count_working(reader, pace, 1);
        }
    }

    fn cancel(&mut self, now: Instant, slot: Slot) {
        self.now = now;
        let (home, position) = self.position_of(slot);
        self.remove(home, position);
    }

    fn set_crowd(&mut self, now: Instant, node: NodeId, degree: f64) {
        (self.now, self.cores[node.index()].crowd) = (now, degree);
        self.restretch(node);
    }

    fn next_finish(&mut self) -> Instant {
        for round in 0.. {
            if self.stale_homes.is_empty() && round == 0 {
                break;
            }
            while let Some(home) = self.stale_homes.pop() {
                self.solve_home(home as usize);
            }
            if self.stale_links.is_empty() || round == MOST_ROUNDS {
                break;
            }
            while let Some(link) = self.stale_links.pop() {
                self.solve_link(link);
            }
        }
        self.timers.first().0
    }

    fn finish(&mut self) -> Slot {
        let (at, home) = self.timers.first();
        self.now = at;
        self.remove(home as u32, self.homes[home].first_to_end)
    }

    fn bytes_left(&self, now: Instant, slot: Slot) -> f64 {
        let (home, position) = self.position_of(slot);
        let home = &self.homes[home as usize];
        home.flows[position].left - home.flows[position].speed * (now - home.solved).secs()
    }

    fn effort(&self) -> usize {
        self.effort
    }

    fn held(&self) -> Held {
        self.held
    }
}
