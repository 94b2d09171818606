//! When reduces are asked for, and when they must make room for maps.

use crate::Result;
use crate::cluster::{Containers, Resources, Yarn};
use crate::conf::{Conf, Prop};
use crate::units::{Instant, Span};

/// How long maps may starve when the unconditional delay is turned off, so that the run still ends.
const LONGEST_STARVATION: Span = Span::from_millis(3_600_000);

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

/// What to do about the reduces, and with how many.
#[derive(Debug, PartialEq)]
pub(super) enum Plan {
    Keep,
    Ask(usize),
    Withdraw(usize),
    /// Withdraw every ask, and kill so many.
    Preempt(usize),
}

#[derive(Clone)]
pub(super) struct Ramp {
    /// The containers as they are asked for, before YARN rounds them, and with no cores unless it counts those.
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
        let yarn = Yarn::new(conf)?;
        let seconds = |prop| -> Result<_> {
            Ok(u64::try_from(conf.whole(prop)?)
                .ok()
                .map(|secs| Span::from_millis(secs * 1000)))
        };
        Ok(Self {
            map: yarn.counted(asked.map),
            reduce: yarn.counted(asked.reduce),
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
        let unconditional = self.unconditional_delay.unwrap_or(LONGEST_STARVATION);
        if census.headroom.holds(self.map) {
            since + unconditional
        } else {
            since + unconditional.min(self.preempt_delay)
        }
    }

    pub fn plan(&mut self, census: &Census, now: Instant) -> Plan {
        if census.waiting_maps == 0 {
            self.maps_wait_since = None;
        } else {
            self.maps_wait_since.get_or_insert(now);
        }
        let slowstart_maps = (self.slowstart * census.maps as f32).ceil();
        if now >= self.preemption_due(census) {
            Plan::Preempt(self.reduces_to_preempt(census))
        } else if census.pending_reduces == 0 || (census.done_maps as f32) < slowstart_maps {
            Plan::Keep
        } else if census.waiting_maps == 0 {
            Plan::Ask(census.pending_reduces)
        } else {
            self.share_with_maps(census)
        }
    }

    /// All that the job's tasks could hold: what they have, and the headroom.
    fn limit(&self, census: &Census) -> Resources {
        census.headroom
            + self.reduce.times(census.assigned_reduces as u64)
            + self.map.times(census.assigned_maps as u64)
    }

    /// Enough reduces to make room for the waiting maps, up to the preemption limit but at least for one.
    fn reduces_to_preempt(&self, census: &Census) -> usize {
        let reduces_for = |room: Resources| {
            let for_memory = room.memory.div_ceil(self.reduce.memory);
            match self.reduce.cores {
                0 => for_memory,
                cores => for_memory.max(room.cores.div_ceil(cores)),
            }
        };
        let preemptible = self
            .limit(census)
            .share(self.preemption_limit.clamp(0.0, 1.0));
        let allowed = reduces_for(self.map).max(reduces_for(preemptible));
        allowed.min(reduces_for(self.map.times(census.waiting_maps as u64))) as usize
    }

    /// Gives the reduces the finished maps' share of the limit, or all that the other maps do not need.
    fn share_with_maps(&self, census: &Census) -> Plan {
        let limit = self.limit(census);
        let share = (census.done_maps as f64 / census.maps as f64).min(self.ramp_up_limit);
        let ideal = limit.share(share.max(0.0));
        let for_maps = self
            .map
            .times((census.waiting_maps + census.assigned_maps) as u64);
        let budget = if (limit - ideal).holds(for_maps) {
            limit - for_maps
        } else {
            ideal
        };
        let taken = self
            .reduce
            .times((census.asked_reduces + census.assigned_reduces) as u64);
        let room = (budget - taken).count_of(self.reduce);
        // An excess is withdrawn only in whole reduces.
        let over = taken - budget;
        let excess = (over.memory / self.reduce.memory).max(over.cores / self.reduce.cores.max(1));
        if room > excess {
            Plan::Ask(census.pending_reduces.min((room - excess) as usize))
        } else if excess > room && census.asked_reduces > 0 {
            Plan::Withdraw(census.asked_reduces.min((excess - room) as usize))
        } else {
            Plan::Keep
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(census: &Census) -> Plan {
        let conf = Conf::default();
        Ramp::new(&conf, crate::sim::mapreduce::containers(&conf).unwrap())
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
