//! When reduces are asked for, and when they must make room for maps.

use crate::Result;
use crate::cluster::{Containers, Resources, Yarn};
use crate::conf::{Conf, Prop};
use crate::units::{Instant, Span};

/// What the ApplicationMaster knows on one heartbeat.
pub(super) struct Census {
    pub maps: usize,
    pub done_maps: usize,
    pub waiting_maps: usize,
    pub assigned_maps: usize,
    pub pending_reduces: usize,
    pub asked_reduces: usize,
    pub assigned_reduces: usize,
    pub headroom: Resources,
}

impl Census {
    /// Whether maps wait while only reduces hold containers.
    fn maps_starve(&self) -> bool {
        self.waiting_maps > 0 && self.assigned_maps == 0 && self.assigned_reduces > 0
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum Plan {
    Keep,
    Ask(usize),
    Withdraw(usize),
    /// Withdraw every ask, and kill so many.
    Preempt(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Ramp {
    /// As asked for, before YARN rounds them, and with no cores unless it counts those.
    map: Resources,
    reduce: Resources,
    slowstart: f32,
    ramp_up_limit: f64,
    preemption_limit: f64,
    preempt_delay: Span,
    unconditional_delay: Option<Span>,
    maps_wait_since: Option<Instant>,
}

impl Ramp {
    pub fn new(conf: &Conf, asked: Containers) -> Result<Self> {
        let counts_cores = Yarn::new(conf)?.counts_cores;
        let counted = |size: Resources| Resources {
            cores: size.cores * u64::from(counts_cores),
            ..size
        };
        let seconds = |prop| -> Result<_> {
            Ok(u64::try_from(conf.whole(prop)?)
                .ok()
                .map(|secs| Span::from_millis(secs * 1000)))
        };
        Ok(Self {
            map: counted(asked.map),
            reduce: counted(asked.reduce),
            slowstart: conf.float(Prop::Slowstart)?.min(1.0) as f32,
            ramp_up_limit: conf.float(Prop::RampUpLimit)?,
            preemption_limit: conf.float(Prop::PreemptionLimit)?,
            preempt_delay: seconds(Prop::PreemptDelay)?.unwrap_or_default(),
            unconditional_delay: seconds(Prop::UnconditionalPreemptDelay)?,
            maps_wait_since: None,
        })
    }

    /// When reduces must give way to starving maps, if nothing changes until then.
    pub fn preemption_due(&self, census: &Census) -> Instant {
        let Some(since) = self.maps_wait_since.filter(|_| census.maps_starve()) else {
            return Instant::NEVER;
        };
        // Free memory that is scattered over nodes may never fit a map, so only the delay ends such a wait.
        let unconditional = self
            .unconditional_delay
            .unwrap_or(Span::from_millis(3_600_000));
        since
            + if census.headroom.holds(self.map) {
                unconditional
            } else {
                unconditional.min(self.preempt_delay)
            }
    }

    pub fn plan(&mut self, census: &Census, now: Instant) -> Plan {
        self.maps_wait_since =
            (census.waiting_maps > 0).then(|| self.maps_wait_since.unwrap_or(now));
        let (map, reduce) = (self.map, self.reduce);
        let limit = census.headroom
            + reduce.times(census.assigned_reduces as u64)
            + map.times(census.assigned_maps as u64);
        if now >= self.preemption_due(census) {
            let reduces_for = |room: Resources| {
                let for_cores = if reduce.cores > 0 {
                    room.cores.div_ceil(reduce.cores)
                } else {
                    0
                };
                room.memory.div_ceil(reduce.memory).max(for_cores) as usize
            };
            let allowed = reduces_for(map).max(reduces_for(
                limit.share(self.preemption_limit.clamp(0.0, 1.0)),
            ));
            return Plan::Preempt(allowed.min(reduces_for(map.times(census.waiting_maps as u64))));
        }
        if census.pending_reduces == 0
            || (census.done_maps as f32) < (self.slowstart * census.maps as f32).ceil()
        {
            return Plan::Keep;
        }
        if census.waiting_maps == 0 {
            return Plan::Ask(census.pending_reduces);
        }
        let share = (census.done_maps as f64 / census.maps as f64).min(self.ramp_up_limit);
        let (ideal, for_maps) = (
            limit.share(share.max(0.0)),
            map.times((census.waiting_maps + census.assigned_maps) as u64),
        );
        let budget = if (limit - ideal).holds(for_maps) {
            limit - for_maps
        } else {
            ideal
        };
        // An excess is withdrawn only in whole reduces.
        let held = reduce.times((census.asked_reduces + census.assigned_reduces) as u64);
        let excess = ((held - budget).memory / reduce.memory)
            .max((held - budget).cores / reduce.cores.max(1));
        match (budget - held).count_of(reduce) as i64 - excess as i64 {
            more @ 1.. => Plan::Ask(census.pending_reduces.min(more as usize)),
            fewer @ ..=-1 if census.asked_reduces > 0 => {
                Plan::Withdraw(census.asked_reduces.min(fewer.unsigned_abs() as usize))
            }
            _ => Plan::Keep,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conf::Engine;

    fn plan(census: &Census) -> Plan {
        let conf = Conf::default();
        Ramp::new(&conf, Containers::new(&conf, Engine::MapReduce).unwrap())
            .unwrap()
            .plan(census, Instant::START)
    }

    #[test]
    fn reduces_take_the_finished_share_of_the_cluster_and_give_way_to_starving_maps() {
        let full = Census {
            maps: 1000,
            done_maps: 49,
            waiting_maps: 500,
            assigned_maps: 100,
            pending_reduces: 80,
            asked_reduces: 0,
            assigned_reduces: 0,
            headroom: Resources::NONE,
        };
        assert_eq!(plan(&full), Plan::Keep);
        assert_eq!(
            plan(&Census {
                done_maps: 250,
                ..full
            }),
            Plan::Ask(25)
        );
        assert_eq!(
            plan(&Census {
                done_maps: 800,
                ..full
            }),
            Plan::Ask(50)
        );
        assert_eq!(
            plan(&Census {
                done_maps: 900,
                waiting_maps: 0,
                ..full
            }),
            Plan::Ask(80)
        );
        assert_eq!(
            plan(&Census {
                waiting_maps: 3,
                assigned_maps: 0,
                assigned_reduces: 100,
                ..full
            }),
            Plan::Preempt(3)
        );
    }
}
