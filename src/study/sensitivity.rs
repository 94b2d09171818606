//! Whether advice survives costs that are a few times off, for a job whose own are unknown.

use super::runs::{Runs, estimate_all};
use super::search::{Goal, tidy};
use crate::Result;
use crate::scenario::Scenario;
use crate::units::{Rate, Span};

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

/// The scenario with its fixed costs so many times longer, and its processing too.
pub(super) fn with_costs(scenario: &Scenario, fixed: f64, processing: f64) -> Result<Scenario> {
    let (costs, longer) = (scenario.costs(), |span: Span| {
        Some(Span::from_secs(span.secs() * fixed))
    });
    scenario.edited(|draft| {
        let job = &mut draft.spec.job;
        (job.am_startup, job.startup, job.open) = (
            longer(costs.am_startup),
            longer(costs.startup),
            longer(costs.open),
        );
        job.rate = Some(Rate((costs.rate.0 / processing).round().max(1.0)));
    })
}

/// Tries `advised` against `others` and against sizes around its own. `None` if the costs are known, or if the job
/// could not run with other costs: the advice stands without this check.
pub(super) fn sensitivity(
    advised: &Scenario,
    size: Option<u64>,
    others: &[&Scenario],
    goal: Goal,
) -> Option<Sensitivity> {
    if advised.knows_costs() {
        return None;
    }
    let smallest = *advised.split_size_limits().start();
    let around = size
        .into_iter()
        .flat_map(|size| [0.25, 0.5, 2.0].map(|factor| tidy(size as f64 * factor).max(smallest)));
    let mut rivals = around
        .map(|size| advised.with_split_size(size))
        .collect::<Result<Vec<_>>>()
        .ok()?;
    rivals.extend(others.iter().map(|&other| other.clone()));

    // Costs that are all lower or all higher set the range. Costs that lean one way are what can move the best size.
    let (low, high) = (Sensitivity::FACTOR.recip(), Sensitivity::FACTOR);
    let mut scenarios = vec![
        with_costs(advised, low, low).ok()?,
        with_costs(advised, high, high).ok()?,
    ];
    for (fixed, processing) in [(low, high), (high, low)] {
        for scenario in [advised].into_iter().chain(&rivals) {
            scenarios.push(with_costs(scenario, fixed, processing).ok()?);
        }
    }
    let estimates = estimate_all(&scenarios, Runs::within(100_000));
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
