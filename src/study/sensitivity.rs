//! Whether advice survives costs that are a few times off, for a job whose own are unknown.

use super::count::round_size;
use super::runner::{Runner, Runs};
use super::search::Goal;
use crate::Result;
use crate::case::Case;

/// Advice survives if it stays within this many times the best that was tried.
const TOLERANCE: f64 = 1.1;

pub(crate) struct Sensitivity {
    /// The advised setting's total time with every cost lower, and with every cost higher.
    pub range: (f64, f64),
    /// The most that it loses to another setting under any of the costs, as a ratio.
    pub regret: f64,
}

impl Sensitivity {
    /// How far off each cost is tried.
    pub const FACTOR: f64 = 3.0;

    pub fn survives(&self) -> bool {
        self.regret <= TOLERANCE
    }
}

/// Tries `advised` against `others` and against sizes around its own. `None` if the costs are known, or if the job
/// could not run with other costs: the advice stands without this check.
pub(super) fn sensitivity(
    runner: &Runner,
    advised: &Case,
    size: Option<u64>,
    others: &[&Case],
    goal: Goal,
) -> Option<Sensitivity> {
    if advised.known().rate {
        return None;
    }
    let smallest = *advised.scan().size_limits().start();
    let around = size.into_iter().flat_map(|size| {
        [0.25, 0.5, 2.0].map(|factor| round_size(size as f64 * factor).max(smallest))
    });
    let mut rivals = around
        .map(|size| advised.with_split_size(size))
        .collect::<Result<Vec<_>>>()
        .ok()?;
    rivals.extend(others.iter().map(|&other| other.clone()));

    // Costs that are all lower or all higher set the range. Costs that lean one way are what can move the best size.
    let (low, high) = (Sensitivity::FACTOR.recip(), Sensitivity::FACTOR);
    let mut scenarios = vec![
        advised.with_costs(|costs| costs.scaled(low, low)),
        advised.with_costs(|costs| costs.scaled(high, high)),
    ];
    for (fixed, processing) in [(low, high), (high, low)] {
        for scenario in [advised].into_iter().chain(&rivals) {
            scenarios.push(scenario.with_costs(|costs| costs.scaled(fixed, processing)));
        }
    }
    let estimates = runner.estimate_all(&scenarios, Runs::within(100_000));
    let mut regret = 1f64;
    for batch in estimates[2..].chunks(rivals.len() + 1) {
        let own = goal.score(batch[0].as_ref().ok()?);
        let allowed = batch
            .iter()
            .flatten()
            .filter(|estimate| goal.allows(estimate));
        regret = allowed
            .map(|estimate| own / goal.score(estimate))
            .fold(regret, f64::max);
    }
    let total = |index: usize| estimates[index].as_ref().ok().map(super::Estimate::total);
    Some(Sensitivity {
        range: (total(0)?, total(1)?),
        regret,
    })
}
