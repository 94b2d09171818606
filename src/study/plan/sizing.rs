//! One cluster size with its own best splits, and the time that it promises.

use serde::{Serialize, Serializer};
use statrs::statistics::Statistics;

use super::smallest::Care;
use crate::Result;
use crate::case::Case;
use crate::finding::Fix;
use crate::study::estimate::Estimate;
use crate::study::figures::{Figures, Rounded, Seconds};
use crate::study::proposals::{Proposal, Step};
use crate::study::race::Race;
use crate::study::runner::{FRESH_RUNS, Runner};
use crate::study::sizes::{at_each, doublings, fewest_tasks, fitting_sizes};
use crate::study::verdict::LEAST_SAVING;

/// A percentile is the second slowest of so many runs, which is above the true 95th four times in five.
const FULL_RUNS: usize = 60;
const ROUGH_RUNS: usize = 8;
/// The 95th percentile of a normal distribution, in deviations above its mean.
const DEVIATIONS_TO_95: f64 = 1.645;

/// A cluster size that was tried. It serialises as a row of `plan --csv`, less the price.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sizing {
    /// How many nodes.
    pub nodes: usize,
    /// In how many racks.
    pub racks: usize,
    /// What to change in the job for this size. It is empty where today's setting is as good.
    pub fix: Fix,
    /// The split size that this sets.
    pub split_size: Option<u64>,
    /// Its figures.
    pub estimate: Estimate,
    /// The time within which 19 runs in 20 finish, planning included. It errs on the high side.
    pub bound: f64,
    /// Whether that comes from enough runs for a percentile, and not from the spread of a few.
    pub is_confirmed: bool,
    pub(crate) case: Case,
}

impl Sizing {
    pub(super) fn new(runner: &Runner, proposal: &Proposal, care: Care) -> Result<Self> {
        let case = &proposal.case;
        let (estimate, bound) = measure(runner, case, care)?;
        Ok(Self {
            nodes: case.cluster().workers(),
            racks: case.cluster().topology.rack_count(),
            fix: crate::study::tune::fix_of(proposal),
            split_size: proposal.split_size(),
            estimate,
            bound,
            is_confirmed: care == Care::Full,
            case: case.clone(),
        })
    }

    /// The whole cluster for the time of one run.
    pub fn node_hours(&self) -> f64 {
        self.nodes as f64 * self.estimate.total() / 3600.0
    }
}

/// The figures of `case`, and the time within which 19 runs in 20 finish.
pub(super) fn measure(runner: &Runner, case: &Case, care: Care) -> Result<(Estimate, f64)> {
    let cases = std::slice::from_ref(case);
    let runs = match care {
        Care::Rough => runner.as_today(cases, FRESH_RUNS, ROUGH_RUNS),
        Care::Full => runner.as_today(cases, 0, FULL_RUNS),
    };
    let estimate = Estimate::of(case, &runs[0])?;
    let mut totals = estimate.totals.clone();
    totals.sort_by(f64::total_cmp);
    let bound = match care {
        Care::Rough => totals.iter().mean() + DEVIATIONS_TO_95 * totals.iter().std_dev(),
        // A job that fails finishes by no deadline.
        Care::Full if estimate.failed_runs > 1 => f64::INFINITY,
        Care::Full => totals[totals.len() - 2],
    };
    Ok((estimate, bound))
}

/// The split size that makes `base` fastest on its cluster. `combines` is whether `base` has been changed to combine.
pub(super) fn tuned(runner: &Runner, base: &Proposal, combines: bool) -> Result<Proposal> {
    /// Where every file is a task and they make so many waves, the size changes next to nothing and each run is costly.
    const MANY_WAVES: usize = 16;
    let case = &base.case;
    let slots = case.slots()?;
    let mut sizes = doublings(case, slots);
    if fewest_tasks(case) > MANY_WAVES * slots as usize {
        sizes.drain(..sizes.len().saturating_sub(2));
    }
    sizes.extend(fitting_sizes(case)?);
    let finalists = Race::as_today(runner).run(at_each(case, sizes)?)?;

    // The fastest on average may spill into another wave now and then, and it is the slow runs that count here.
    let mut best: Option<(f64, Proposal)> = None;
    for finalist in finalists {
        let slowest = finalist.slowest();
        if best.as_ref().is_none_or(|(least, _)| slowest < *least) {
            let properties = case.scan().properties_for(finalist.what);
            best = Some((
                slowest,
                base.then(
                    Step::SplitSize {
                        size: finalist.what,
                        combines,
                    },
                    &properties,
                    finalist.case,
                ),
            ));
        }
    }
    Ok(best.map_or_else(|| base.clone(), |(_, proposal)| proposal))
}

/// Whether combining the files gains enough to change the job for.
pub(super) fn is_worth_combining(runner: &Runner, plain: &Proposal) -> Result<bool> {
    let Some(combining) = plain.combining()? else {
        return Ok(false);
    };
    let time = |proposal: Result<Proposal>| {
        proposal.map_or(f64::INFINITY, |proposal| {
            Race::as_today(runner).score(&proposal.case)
        })
    };
    let combined = time(tuned(runner, &combining, true)) * (1.0 + LEAST_SAVING);
    let case = &plain.case;
    let starting = fewest_tasks(case) as f64 * case.costs().startup.secs()
        / case.slots().unwrap_or(u64::MAX) as f64;
    Ok(combined < starting || combined < time(tuned(runner, plain, false)))
}

impl Serialize for Sizing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Row {
            nodes: usize,
            racks: usize,
            split_size: Option<u64>,
            #[serde(flatten)]
            figures: Figures,
            total_s_p95: Seconds,
            node_hours: Seconds,
        }
        let row = Row {
            nodes: self.nodes,
            racks: self.racks,
            split_size: self.split_size.or(self.case.scan().split_size()),
            figures: (&self.estimate).into(),
            total_s_p95: Rounded(self.bound),
            node_hours: Rounded(self.node_hours()),
        };
        row.serialize(serializer)
    }
}
