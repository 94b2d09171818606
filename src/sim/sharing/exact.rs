//! The slow, obvious model that tests hold the fast one against: progressive filling after every change.
//!
//! It is compared on time alone, so it keeps no account of stalls.

use super::fabric::{ByteCost, Fabric};
use super::flow::{Flow, FlowId, Sharing, Stall};
use crate::cluster::NodeId;
use crate::units::{Instant, Span};

pub(crate) struct ExactSolver<'a> {
    fabric: Fabric<'a>,
    now: Instant,
    flows: Vec<ActiveFlow>,
    crowds: Vec<f64>,
    solved: bool,
}

struct ActiveFlow {
    id: FlowId,
    reader: NodeId,
    /// Its device, and its links numbered after all devices.
    crosses: Vec<usize>,
    cost: ByteCost,
    bytes_left: f64,
    speed: f64,
}

impl<'a> ExactSolver<'a> {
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
        for flow in &mut self.flows {
            flow.bytes_left -= flow.speed * (now - self.now).secs();
        }
        self.now = now;
        self.solved = false;
    }

    /// Raises every speed together, and fixes each flow as its own limit or a resource stops it.
    fn solve(&mut self) {
        let mut room: Vec<_> = self
            .fabric
            .device_capacities()
            .chain(self.fabric.link_capacities())
            .collect();
        let mut working = vec![0; self.fabric.cluster.nodes.len()];
        for flow in &self.flows {
            working[flow.reader.index()] += u32::from(flow.cost.processing > 0.0);
        }
        let top_speed = |flow: &ActiveFlow| {
            let working = working[flow.reader.index()];
            let crowd = self.crowds[flow.reader.index()];
            flow.cost.top_speed(
                self.fabric
                    .stretch(flow.reader, working, working.into(), crowd),
            )
        };
        let mut rising: Vec<_> = self.flows.iter_mut().collect();
        while !rising.is_empty() {
            let mut users = vec![0.0; room.len()];
            for &resource in rising.iter().flat_map(|flow| &flow.crosses) {
                users[resource] += 1.0;
            }
            let mut lowest = f64::INFINITY;
            for flow in &mut rising {
                let shares = flow
                    .crosses
                    .iter()
                    .map(|&resource| room[resource] / users[resource]);
                flow.speed = shares.fold(top_speed(flow), f64::min);
                lowest = lowest.min(flow.speed);
            }
            for fixed in rising.extract_if(.., |flow| flow.speed <= lowest) {
                for &resource in &fixed.crosses {
                    room[resource] -= lowest;
                }
            }
        }
    }

    /// When the first flow ends, and its position.
    fn first_to_end(&self) -> (Instant, usize) {
        let ends = self
            .flows
            .iter()
            .map(|flow| self.now + Span::from_secs(flow.bytes_left / flow.speed));
        ends.zip(0..).min().unwrap_or((Instant::NEVER, 0))
    }
}

impl Sharing for ExactSolver<'_> {
    fn start(&mut self, now: Instant, id: FlowId, reader: NodeId, flow: Flow) {
        self.change_at(now);
        let route = self.fabric.route(reader, flow.source);
        let devices = self.fabric.device_capacities().count();
        let crosses = route
            .links
            .iter()
            .map(|&link| devices + link as usize)
            .chain([route.device as usize])
            .collect();
        self.flows.push(ActiveFlow {
            id,
            reader,
            crosses,
            cost: ByteCost::new(flow, &route),
            bytes_left: flow.bytes,
            speed: 0.0,
        });
    }

    fn cancel(&mut self, now: Instant, id: FlowId) -> Stall {
        self.change_at(now);
        self.flows.retain(|flow| flow.id != id);
        Stall::default()
    }

    fn set_crowd(&mut self, now: Instant, node: NodeId, degree: f64) {
        self.change_at(now);
        self.crowds[node.index()] = degree;
    }

    fn next_finish(&mut self) -> Instant {
        if !self.solved {
            self.solved = true;
            self.solve();
        }
        self.first_to_end().0
    }

    fn finish(&mut self) -> (FlowId, Stall) {
        let (at, position) = self.first_to_end();
        self.change_at(at);
        (self.flows.remove(position).id, Stall::default())
    }

    fn bytes_left(&self, now: Instant, id: FlowId) -> f64 {
        let flow = self.flows.iter().find(|flow| flow.id == id).unwrap();
        flow.bytes_left - flow.speed * (now - self.now).secs()
    }
}
