//! Max-min fair sharing by water filling, kept up to date locally.
//!
//! Each disk and link has a level: the most that it gives one flow, or infinity while it has room. A flow runs at the
//! lowest of its own top speed and the levels that it crosses. A change re-solves its device exactly. It re-solves a link
//! only once that is off its capacity by more than a tolerance, so a link with room costs nothing.

use std::hint::select_unpredictable;

use smallvec::SmallVec;

use super::fabric::{ByteCost, Fabric};
use super::flow::{Flow, FlowId, Sharing, Stall};
use crate::cluster::NodeId;
use crate::sim::agenda::Timers;
use crate::units::{Instant, Span};

/// How far a full link's load may be from its capacity.
const LINK_TOLERANCE: f64 = 0.01;
/// A flow whose speed should change by less than this waits for its device's next event.
const SPEED_TOLERANCE: f64 = 0.03;
/// MaxMinSolver settle in a few rounds. Whatever is left over is taken up at the next event.
const MOST_ROUNDS: usize = 8;
/// Keeps a sum that rounding has brought to zero or below fit to divide by.
const LEAST_PROCESSING: f64 = 1e-9;

pub(crate) struct MaxMinSolver<'a> {
    fabric: Fabric<'a>,
    now: Instant,
    devices: Vec<Device>,
    /// When each device's first flow ends.
    timers: Timers,
    links: Vec<Link>,
    /// Each flow's device, by its id.
    device_of: Vec<u32>,
    /// What the links know of each flow that crosses any, by its id.
    crossings: Vec<Crossing>,
    cores: Vec<Cores>,
    stale_devices: Vec<u32>,
    stale_links: Vec<u32>,
    /// The speeds that the flows of one device or link could have elsewhere. Kept between solves for its allocation.
    demands: Vec<f64>,
}

#[derive(Default)]
struct Device {
    capacity: f64,
    level: f64,
    flows: Vec<ActiveFlow>,
    /// When each flow's `bytes_left` and `stalled` were true.
    solved: Instant,
    first_to_end: usize,
    is_stale: bool,
}

struct ActiveFlow {
    bytes_left: f64,
    speed: f64,
    cost: ByteCost,
    reader: NodeId,
    id: FlowId,
    crosses_links: bool,
    stalled: Stall,
    /// What `stalled` grows by each second.
    stalling: Stall,
}

#[derive(Default)]
struct Link {
    capacity: f64,
    level: f64,
    /// The sum of what its flows have booked.
    load: f64,
    flows: Vec<FlowId>,
    is_stale: bool,
}

#[derive(Clone, Default)]
struct Crossing {
    bookings: SmallVec<[Booking; 4]>,
    top_speed: f64,
    speed: f64,
}

/// The speed that one link counts on for one flow.
#[derive(Clone, Copy)]
struct Booking {
    link: u32,
    speed: f64,
}

/// The load on one node's cores, in the terms of [`Fabric::stretch`].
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
    let mut level = capacity / demands.len() as f64;
    let mut limited = demands.len() as u32;
    loop {
        let mut met = 0.0;
        let mut above = 0;
        for &demand in demands {
            met += select_unpredictable(demand < level, demand, 0.0);
            above += u32::from(demand >= level);
        }
        if above >= limited || above == 0 {
            return level;
        }
        level = (capacity - met) / f64::from(above);
        limited = above;
    }
}

/// `f64::min` without its care for NaN, which costs several instructions.
#[inline]
fn least(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

impl Crossing {
    /// What the levels of its links leave of `speed`.
    #[inline]
    fn limit(&self, speed: f64, links: &[Link]) -> f64 {
        self.bookings.iter().fold(speed, |speed, booking| {
            least(speed, links[booking.link as usize].level)
        })
    }
}

/// Adds `change` to the load of link `index`, and lists it in `stale` if that takes it too far from its capacity.
#[inline]
fn book(links: &mut [Link], stale: &mut Vec<u32>, index: u32, change: f64) {
    let link = &mut links[index as usize];
    link.load += change;
    let excess = link.load / link.capacity - 1.0;
    let is_off = excess > LINK_TOLERANCE || link.level.is_finite() && excess < -LINK_TOLERANCE;
    if is_off && !link.is_stale {
        link.is_stale = true;
        stale.push(index);
    }
}

impl<'a> MaxMinSolver<'a> {
    pub fn new(fabric: Fabric<'a>) -> Self {
        let level = f64::INFINITY;
        let devices: Vec<_> = fabric
            .device_capacities()
            .map(|capacity| Device {
                capacity,
                level,
                ..Device::default()
            })
            .collect();
        Self {
            now: Instant::START,
            timers: Timers::new(devices.len()),
            devices,
            links: fabric
                .link_capacities()
                .map(|capacity| Link {
                    capacity,
                    level,
                    ..Link::default()
                })
                .collect(),
            device_of: Vec::new(),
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
            stale_devices: Vec::new(),
            stale_links: Vec::new(),
            demands: Vec::new(),
            fabric,
        }
    }

    #[inline]
    fn mark_stale(&mut self, index: u32) {
        let device = &mut self.devices[index as usize];
        if !device.is_stale {
            device.is_stale = true;
            self.stale_devices.push(index);
        }
    }

    /// Adds `change` to the flows that need the cores of `node`.
    #[inline]
    fn count_working(&mut self, node: NodeId, cost: ByteCost, change: i32) {
        let cores = &mut self.cores[node.index()];
        cores.working = cores.working.wrapping_add_signed(change);
        cores.processing += f64::from(change) * cost.processing_share();
        self.update_stretch(node);
    }

    #[inline]
    fn update_stretch(&mut self, node: NodeId) {
        let cores = &mut self.cores[node.index()];
        let processing = cores.processing.max(LEAST_PROCESSING);
        let stretch = self
            .fabric
            .stretch(node, cores.working, processing, cores.crowd);
        if stretch == cores.stretch {
            return;
        }
        cores.stretch = stretch;
        if (stretch / cores.announced - 1.0).abs() > 2.0 * SPEED_TOLERANCE {
            cores.announced = stretch;
            let way_in = Fabric::way_in(node) as usize;
            for position in 0..self.links[way_in].flows.len() {
                let remote = self.links[way_in].flows[position];
                self.mark_stale(self.device_of[remote.index()]);
            }
        }
        for own_device in (node.0..self.devices.len() as u32).step_by(self.cores.len()) {
            self.mark_stale(own_device);
        }
    }

    /// Takes the flow at `position` off device `index`.
    fn remove(&mut self, index: u32, position: usize) -> (FlowId, Stall) {
        let device = &mut self.devices[index as usize];
        let mut flow = device.flows.swap_remove(position);
        flow.stalled
            .add(flow.stalling, (self.now - device.solved).secs());
        self.mark_stale(index);
        if flow.crosses_links {
            for booking in &self.crossings[flow.id.index()].bookings {
                let flows = &mut self.links[booking.link as usize].flows;
                let position = flows.iter().position(|&other| other == flow.id);
                flows.swap_remove(position.expect("a link lists its flows"));
                book(
                    &mut self.links,
                    &mut self.stale_links,
                    booking.link,
                    -booking.speed,
                );
            }
        }
        if flow.cost.processing > 0.0 {
            self.count_working(flow.reader, flow.cost, -1);
        }
        (flow.id, flow.stalled)
    }

    /// A flow's position among those of its device.
    fn position_of(&self, id: FlowId) -> usize {
        let device = &self.devices[self.device_of[id.index()] as usize];
        let position = device.flows.iter().position(|flow| flow.id == id);
        position.expect("a device lists its flows")
    }

    /// Brings the flows of device `index` up to now, and finds its level.
    #[inline]
    fn level_device(&mut self, index: usize) {
        let device = &mut self.devices[index];
        let elapsed = (self.now - device.solved).secs();
        device.solved = self.now;
        device.is_stale = false;
        self.demands.clear();
        for flow in &mut device.flows {
            flow.bytes_left -= flow.speed * elapsed;
            flow.stalled.add(flow.stalling, elapsed);
            let mut demand = flow.cost.top_speed(self.cores[flow.reader.index()].stretch);
            if flow.crosses_links {
                let crossing = &mut self.crossings[flow.id.index()];
                crossing.top_speed = demand;
                demand = crossing.limit(demand, &self.links);
            }
            self.demands.push(demand);
        }
        device.level = water_level(&self.demands, device.capacity);
    }

    /// Gives each flow of device `index` its speed, tells the links, and sets the device's timer.
    fn solve_device(&mut self, index: usize) {
        self.level_device(index);
        let device = &mut self.devices[index];
        let is_disk = index < self.cores.len();
        let mut soonest = f64::INFINITY;
        let mut first_to_end = 0;
        for (position, (flow, &demand)) in device.flows.iter_mut().zip(&self.demands).enumerate() {
            flow.speed = least(demand, device.level);
            let seconds = flow.bytes_left / flow.speed;
            first_to_end = select_unpredictable(seconds < soonest, position, first_to_end);
            soonest = least(seconds, soonest);

            let stretch = self.cores[flow.reader.index()].stretch;
            let stalled_share =
                1.0 - flow.speed * (flow.cost.opening + flow.cost.processing * stretch);
            flow.stalling = Stall {
                on_disks: stalled_share,
                on_links: 0.0,
            };
            if !flow.crosses_links {
                continue;
            }
            let crossing = &mut self.crossings[flow.id.index()];
            let disk_is_narrowest =
                demand == crossing.top_speed && flow.cost.transfer == device.capacity.recip();
            let waits_for_disk = is_disk && (demand > device.level || disk_is_narrowest);
            if !waits_for_disk {
                flow.stalling = Stall {
                    on_disks: 0.0,
                    on_links: stalled_share,
                };
            }
            if crossing.speed != flow.speed {
                crossing.speed = flow.speed;
                for booking in &mut crossing.bookings {
                    let change = flow.speed - booking.speed;
                    booking.speed = flow.speed;
                    book(&mut self.links, &mut self.stale_links, booking.link, change);
                }
            }
        }
        device.first_to_end = first_to_end;
        let end = if device.flows.is_empty() {
            Instant::NEVER
        } else {
            self.now + Span::from_secs(soonest)
        };
        self.timers.set(index, end);
    }

    /// Finds the level of link `index`, and marks the devices whose flows that moves by more than the tolerance.
    fn solve_link(&mut self, index: u32) {
        let link = &mut self.links[index as usize];
        let flows = std::mem::take(&mut link.flows);
        let capacity = link.capacity;
        link.level = f64::INFINITY;
        self.demands.clear();
        self.demands.extend(flows.iter().map(|id| {
            let crossing = &self.crossings[id.index()];
            let device = &self.devices[self.device_of[id.index()] as usize];
            crossing.limit(least(crossing.top_speed, device.level), &self.links)
        }));
        let level = water_level(&self.demands, capacity);
        let mut load = 0.0;
        for (position, id) in flows.iter().enumerate() {
            let speed = least(self.demands[position], level);
            let crossing = &mut self.crossings[id.index()];
            for booking in &mut crossing.bookings {
                if booking.link == index {
                    booking.speed = speed;
                }
            }
            load += speed;
            if (speed - crossing.speed).abs() > SPEED_TOLERANCE * speed {
                self.mark_stale(self.device_of[id.index()]);
            }
        }
        self.links[index as usize] = Link {
            capacity,
            level,
            load,
            flows,
            is_stale: false,
        };
    }

    fn solve_stale_devices(&mut self) {
        while let Some(device) = self.stale_devices.pop() {
            self.solve_device(device as usize);
        }
    }
}

impl Sharing for MaxMinSolver<'_> {
    fn start(&mut self, now: Instant, id: FlowId, reader: NodeId, flow: Flow) {
        self.now = now;
        let route = self.fabric.route(reader, flow.source);
        let cost = ByteCost::new(flow, &route);
        let crosses_links = !route.links.is_empty();
        if self.device_of.len() <= id.index() {
            self.device_of.resize(id.index() + 1, 0);
            self.crossings.resize(id.index() + 1, Crossing::default());
        }
        self.device_of[id.index()] = route.device;
        if crosses_links {
            for &link in &route.links {
                self.links[link as usize].flows.push(id);
            }
            let bookings = route.links.iter().map(|&link| Booking { link, speed: 0.0 });
            self.crossings[id.index()] = Crossing {
                bookings: bookings.collect(),
                top_speed: cost.top_speed(1.0),
                speed: 0.0,
            };
        }
        self.devices[route.device as usize].flows.push(ActiveFlow {
            id,
            reader,
            bytes_left: flow.bytes,
            speed: 0.0,
            cost,
            stalled: Stall::default(),
            stalling: Stall::default(),
            crosses_links,
        });
        self.mark_stale(route.device);
        if cost.processing > 0.0 {
            self.count_working(reader, cost, 1);
        }
    }

    fn cancel(&mut self, now: Instant, id: FlowId) -> Stall {
        self.now = now;
        let (_, stall) = self.remove(self.device_of[id.index()], self.position_of(id));
        stall
    }

    fn set_crowd(&mut self, now: Instant, node: NodeId, degree: f64) {
        self.now = now;
        self.cores[node.index()].crowd = degree;
        self.update_stretch(node);
    }

    fn next_finish(&mut self) -> Instant {
        if !self.stale_devices.is_empty() {
            self.solve_stale_devices();
            for _ in 0..MOST_ROUNDS {
                if self.stale_links.is_empty() {
                    break;
                }
                while let Some(link) = self.stale_links.pop() {
                    self.solve_link(link);
                }
                self.solve_stale_devices();
            }
        }
        self.timers.first().at
    }

    fn finish(&mut self) -> (FlowId, Stall) {
        let first = self.timers.first();
        self.now = first.at;
        self.remove(first.index, self.devices[first.index as usize].first_to_end)
    }

    fn bytes_left(&self, now: Instant, id: FlowId) -> f64 {
        let device = &self.devices[self.device_of[id.index()] as usize];
        let flow = &device.flows[self.position_of(id)];
        flow.bytes_left - flow.speed * (now - device.solved).secs()
    }
}
