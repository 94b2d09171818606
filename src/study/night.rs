//! An ordinary night: the input is a little smaller or larger than today's, and some of the cluster may not be there.

use std::sync::Arc;

use serde::Serialize;

use crate::Result;
use crate::case::{Case, Parts};
use crate::cluster::{Cluster, Resources};
use crate::conf::{Conf, Prop};

const LEAST_GROWTH: f64 = 0.9;
const MOST_GROWTH: f64 = 1.2;
/// The share of the cluster that may be away.
const AWAY: f64 = 0.05;

/// How one night differs from the scenario as it stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Night {
    /// The size of the input, where today's is 1.
    pub growth: f64,
    /// Whether a twentieth of the cluster is away.
    pub nodes_away: bool,
    /// Whether the job's queue gets no more than it is guaranteed.
    pub queue_held: bool,
}

impl Night {
    pub(super) const TODAY: Self = Self {
        growth: 1.0,
        nodes_away: false,
        queue_held: false,
    };
    pub(super) const HARDEST: Self = Self {
        growth: MOST_GROWTH,
        nodes_away: true,
        queue_held: false,
    };

    /// Night `index` of a sequence of which any start is spread evenly over the ordinary ones. The first is the hardest.
    pub(super) fn nth(index: usize, queue_can_be_held: bool) -> Self {
        // Reversing the bits of a counter gives fractions that keep halving the gaps between them.
        let fraction = f64::from((index as u32).reverse_bits()) / 2f64.powi(32);
        Self {
            growth: MOST_GROWTH - fraction * (MOST_GROWTH - LEAST_GROWTH),
            nodes_away: index.count_ones().is_multiple_of(2),
            queue_held: queue_can_be_held && index % 5 == 3,
        }
    }

    /// The nights that advice must hold on. Those with nodes away fall between the others, so that they test other loads.
    pub(super) fn to_hold_on(queue_can_be_held: bool) -> Vec<Self> {
        let whole = [LEAST_GROWTH, 0.95, 1.025, 1.05, 1.1, 1.15, MOST_GROWTH].map(|growth| Self {
            growth,
            ..Self::TODAY
        });
        let away =
            [0.925, 0.975, 1.0, 1.025, 1.075, 1.125, 1.175, MOST_GROWTH].map(|growth| Self {
                growth,
                ..Self::HARDEST
            });
        let held = [LEAST_GROWTH, 1.0, 1.1, MOST_GROWTH].map(|growth| Self {
            growth,
            queue_held: true,
            ..Self::TODAY
        });
        whole
            .into_iter()
            .chain(away)
            .chain(held.into_iter().filter(|_| queue_can_be_held))
            .collect()
    }

    /// Whether the job's queue lets it take more than it is guaranteed.
    pub(super) fn queue_can_be_held(case: &Case) -> bool {
        let held = Self {
            queue_held: true,
            ..Self::TODAY
        }
        .applied_to(case, None)
        .and_then(|held| held.slots());
        held.is_ok_and(|held| case.slots().is_ok_and(|slots| held < slots))
    }

    /// Each case on this night. Cases that share their files and cluster still do.
    pub(super) fn applied_to_all(self, cases: &[Case]) -> Vec<Result<Case>> {
        let mut applied: Vec<Result<Case>> = Vec::new();
        for case in cases {
            let is_sibling = |other: &Case| {
                other.shares_placements_with(case) && std::ptr::eq(other.cluster(), case.cluster())
            };
            let sibling = cases
                .iter()
                .zip(&applied)
                .find(|(other, _)| is_sibling(other));
            applied.push(
                self.applied_to(case, sibling.and_then(|(_, applied)| applied.as_ref().ok())),
            );
        }
        applied
    }

    /// `sibling` is a case with the same files and cluster, on this night.
    pub(super) fn applied_to(self, case: &Case, sibling: Option<&Case>) -> Result<Case> {
        let mut parts: Parts = case.parts().clone();
        parts.growth *= self.growth;
        if self.nodes_away {
            parts.cluster = sibling.map_or_else(
                || Arc::new(with_nodes_away(case.cluster())),
                |it| it.parts().cluster.clone(),
            );
        }
        if self.queue_held {
            hold_queues(&mut parts.job.conf);
        }
        Case::new(parts, Some(sibling.unwrap_or(case)))
    }
}

/// Whole nodes run nothing where there are enough. A smaller cluster loses the same share to other jobs.
fn with_nodes_away(cluster: &Cluster) -> Cluster {
    let mut smaller = cluster.clone();
    let away = cluster.workers() as f64 * AWAY;
    if away < 1.0 {
        smaller.busy += AWAY * (1.0 - cluster.busy);
    } else {
        let workers = smaller
            .nodes
            .iter_mut()
            .rev()
            .filter(|node| node.size != Resources::NONE);
        for node in workers.take(away.ceil() as usize) {
            node.size = Resources::NONE;
        }
    }
    smaller
}

/// A user goes past a queue's capacity only by a user limit factor above one, or by none.
fn hold_queues(conf: &mut Conf) {
    let is_generous = |text: &str| {
        text.parse()
            .is_ok_and(|factor: f64| !(0.0..=1.0).contains(&factor))
    };
    let generous = conf
        .of_each(Prop::QueueUserLimitFactor)
        .filter(|(_, setting)| is_generous(&setting.text));
    let names: Vec<_> = generous.map(|(_, setting)| setting.name.clone()).collect();
    for name in names {
        conf.put_named(&name, 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scenario;

    #[test]
    fn a_night_changes_the_input_the_cluster_and_the_queue() {
        let scenario: Scenario = r#"
            cluster.nodes = 40
            files = [{ count = 100, size = "1GiB" }]
            [conf]
            "yarn.scheduler.capacity.root.default.capacity" = 25
            "yarn.scheduler.capacity.root.default.user-limit-factor" = 4
        "#
        .parse()
        .unwrap();
        let hardest = Night::HARDEST.applied_to(&scenario.case, None).unwrap();
        assert_eq!(hardest.dataset().len(), 120);
        assert_eq!(hardest.slots(), Ok(38 * 8 - 2));
        let held = Night {
            queue_held: true,
            ..Night::TODAY
        }
        .applied_to(&scenario.case, None)
        .unwrap();
        assert_eq!(held.slots(), Ok(10 * 8 - 2));
        assert!(Night::queue_can_be_held(&scenario.case) && !Night::queue_can_be_held(&held));
    }

    #[test]
    fn any_start_of_the_sequence_covers_the_range() {
        let mut growths: Vec<_> = (0..8)
            .map(|index| Night::nth(index, false).growth)
            .collect();
        growths.sort_by(f64::total_cmp);
        assert!(
            growths
                .windows(2)
                .all(|pair| (pair[1] - pair[0] - 0.3 / 8.0).abs() < 1e-9)
        );
        assert_eq!(
            (0..8)
                .filter(|&index| Night::nth(index, false).nodes_away)
                .count(),
            4
        );
    }
}
