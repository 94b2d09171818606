//! The slow, obvious model that tests hold the fast one against: progressive filling after every change.

use super::{Fabric, Flow, Held, Pace, Sharing};
use crate::cluster::NodeId;
use crate::sim::work::Slot;
use crate::units::{Instant, Span};

pub(in crate::sim) struct Exact<'a> {
    fabric: Fabric<'a>,
    now: Instant,
    flows: Vec<Active>,
    crowds: Vec<f64>,
    solved: bool,
}

struct Active {
    slot: Slot,
    reader: NodeId,
    /// Its home, and its links numbered after all homes.
    crosses: Vec<usize>,
    pace: Pace,
    left: f64,
    speed: f64,
}

impl<'a> Exact<'a> {
    pub fn new(fabric: Fabric<'a>) -> Self {
        Self {
            crowds: vec![0.0; fabric.cluster.nodes.len()],
            fabric,
            now: Instant::START,
            flows: Vec::new(),
            solved: true,
        }
    }

    fn change_at(&mut self, now: Instant) {
        self.flows
            .iter_mut()
            .for_each(|flow| flow.left -= flow.speed * (now - self.now).secs());
        (self.now, self.solved) = (now, false);
    }

    /// Raises every speed together, and fixes each flow as its own limit or a resource stops it.
    fn solve(&mut self) {
        let mut room: Vec<_> = self
            .fabric
            .home_capacities()
            .chain(self.fabric.link_capacities())
            .collect();
        let mut working = vec![0; self.fabric.cluster.nodes.len()];
        self.flows
            .iter()
            .for_each(|flow| working[flow.reader.index()] += u32::from(flow.pace.processing > 0.0));
        let top_speed = |flow: &Active| {
            flow.pace.top_speed(self.fabric.stretch(
                flow.reader,
                working[flow.reader.index()],
                working[flow.reader.index()].into(),
                self.crowds[flow.reader.index()],
            ))
        };
        let mut rising: Vec<_> = self.flows.iter_mut().collect();
        while !rising.is_empty() {
            let mut users = vec![0.0; room.len()];
            rising
                .iter()
                .flat_map(|flow| &flow.crosses)
                .for_each(|&resource| users[resource] += 1.0);
            let shares: Vec<f64> = room
                .iter()
                .zip(users)
                .map(|(room, users)| room / users)
                .collect();
            let limit = |flow: &Active| {
                flow.crosses
                    .iter()
                    .map(|&resource| shares[resource])
                    .fold(top_speed(flow), f64::min)
            };
            let lowest = rising
                .iter()
                .map(|flow| limit(flow))
                .fold(f64::INFINITY, f64::min);
            rising.retain_mut(|flow| {
                flow.speed = limit(flow);
                if flow.speed <= lowest {
                    flow.crosses
                        .iter()
                        .for_each(|&resource| room[resource] -= lowest);
                }
                flow.speed > lowest
            });
        }
    }

    fn first_to_end(&self) -> (Instant, usize) {
        let ends = self
            .flows
            .iter()
            .map(|flow| self.now + Span::from_secs(flow.left / flow.speed));
        ends.zip(0..).min().unwrap_or((Instant::NEVER, 0))
    }
}

impl Sharing for Exact<'_> {
    fn start(&mut self, now: Instant, slot: Slot, reader: NodeId, flow: Flow, _is_map: bool) {
        self.change_at(now);
        let (route, homes) = (
            self.fabric.route(reader, flow.source),
            self.fabric.home_capacities().count(),
        );
        let crosses = route
            .links
            .iter()
            .map(|&link| homes + link as usize)
            .chain([route.home as usize])
            .collect();
        self.flows.push(Active {
            slot,
            reader,
            crosses,
            pace: Pace::new(flow, &route),
            left: flow.bytes,
            speed: 0.0,
        });
    }

    fn cancel(&mut self, now: Instant, slot: Slot) {
        self.change_at(now);
        self.flows.retain(|flow| flow.slot != slot);
    }

    fn set_crowd(&mut self, now: Instant, node: NodeId, degree: f64) {
        self.change_at(now);
        self.crowds[node.index()] = degree;
    }

    fn next_finish(&mut self) -> Instant {
        if !std::mem::replace(&mut self.solved, true) {
            self.solve();
        }
        self.first_to_end().0
    }

    fn finish(&mut self) -> Slot {
        let (at, position) = self.first_to_end();
        self.change_at(at);
        self.flows.remove(position).slot
    }

    fn bytes_left(&self, now: Instant, slot: Slot) -> f64 {
        let flow = self.flows.iter().find(|flow| flow.slot == slot).unwrap();
        flow.left - flow.speed * (now - self.now).secs()
    }

    fn effort(&self) -> usize {
        0
    }

    fn held(&self) -> Held {
        Held::default()
    }
}
