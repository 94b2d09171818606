//! What to set.

use super::estimate::Estimate;
use super::runner::{Runner, Runs};
use super::search::{Candidate, Effort, Goal, Objective, best, search};
use super::sensitivity::{Sensitivity, sensitivity};
use super::statistics::Interval;
use crate::case::Case;
use crate::{ErrorKind, Result};

/// Settings within this many times the best are as good as it.
const AS_GOOD: f64 = 1.02;
/// Settings within this many times the best are nearly as good.
const NEARLY_AS_GOOD: f64 = 1.05;
/// A change to the job's code must gain this much over the best change to its settings.
const WORTH_CODING: f64 = 1.05;
const GROWTH: f64 = 1.2;

/// The advice for one job.
pub(crate) struct Tuning {
    /// The properties to set, by name. Empty if today's setting is already fine.
    pub properties: crate::conf::Properties,
    /// The scenario with the advice applied, its format included.
    pub scenario: Case,
    /// Its figures.
    pub estimate: Estimate,
    /// Today's figures, or why today's setting is refused.
    pub current: Result<Estimate>,
    pub(crate) goal: Goal,
    /// The advised split size, unless the advice is to change nothing.
    pub(crate) size: Option<u64>,
    /// The advised total time over today's.
    pub(crate) ratio: Option<Interval>,
    pub(crate) nearly_as_good: (u64, u64),
    /// Every size that was tried in the advised format.
    pub(crate) curve: Vec<Candidate>,
    /// Where the advice needs another format: the curve of today's, and its best if that beats today's setting.
    pub(crate) without_code: Option<(Vec<Candidate>, Option<Candidate>)>,
    pub(crate) sensitivity: Option<Sensitivity>,
}

/// Searches the settings that the scenario's format obeys, and `combine` where that could help.
///
/// # Errors
/// If the engine would refuse every setting.
pub(crate) fn tune(runner: &Runner, scenario: &Case, goal: Goal) -> Result<Tuning> {
    let mut tuning = advise(runner, scenario, goal, true)?;
    let today = tuning
        .current
        .as_ref()
        .is_ok_and(|today| tuning.size.is_some() && today.total() < 2.0 * tuning.estimate.total());
    let size = tuning.size.or(scenario.scan().split_size());
    tuning.sensitivity = sensitivity(
        runner,
        &tuning.scenario,
        size,
        today.then_some(scenario).as_slice(),
        goal,
    );
    Ok(tuning)
}

/// The same job under `combine`, if a change of format is open to it.
pub(super) fn combined(scenario: &Case) -> Result<Option<Case>> {
    let change = scenario
        .rules()
        .combining(&scenario.scan())
        .filter(|_| scenario.dataset().len() > 1);
    change
        .map(|change| scenario.with_change(&change))
        .transpose()
}

/// Whether `combining` beats `plain` by enough to change the job for.
pub(super) fn is_worth_coding(
    combining: &[Candidate],
    plain: &Result<Vec<Candidate>>,
    goal: Goal,
) -> bool {
    let score = |curve| goal.score(&best(curve, goal).estimate);
    plain
        .as_ref()
        .map_or(true, |plain| score(combining) * WORTH_CODING < score(plain))
}

pub(super) fn advise(
    runner: &Runner,
    scenario: &Case,
    goal: Goal,
    may_combine: bool,
) -> Result<Tuning> {
    let current = runner.estimate(
        scenario,
        Runs::Within {
            tasks: 600_000,
            times: 3,
        },
    );
    if let Some(error) = current
        .as_ref()
        .err()
        .filter(|error| error.kind() != ErrorKind::Refused)
    {
        return Err(error.clone());
    }
    let today = current
        .as_ref()
        .ok()
        .filter(|today| goal.allows(today))
        .map(|today| goal.score(today));
    let combining = combined(scenario)?.filter(|_| may_combine);
    let combining = combining
        .and_then(|base| Some((search(runner, &base, goal, Effort::Thorough).ok()?, base)));
    let far_ahead = |(curve, _): &(Vec<_>, _)| {
        goal.score(&best(curve, goal).estimate) * 2.0 < today.unwrap_or(f64::MAX)
    };
    let is_hopeless =
        combining.as_ref().is_some_and(far_ahead) && scenario.dataset().len() > 10_000;
    let plain = search(
        runner,
        scenario,
        goal,
        if is_hopeless {
            Effort::Quick
        } else {
            Effort::Thorough
        },
    );
    let beats_today = |candidate: &Candidate| {
        today.is_none_or(|today| goal.score(&candidate.estimate) * AS_GOOD < today)
    };

    let (curve, base, without_code) = match combining {
        Some((curve, base))
            if is_worth_coding(&curve, &plain, goal) && beats_today(best(&curve, goal)) =>
        {
            let plain = plain.unwrap_or_default();
            let pick = (!plain.is_empty())
                .then(|| best(&plain, goal).clone())
                .filter(beats_today);
            (curve, base, Some((plain, pick)))
        }
        _ => (plain?, scenario.clone(), None),
    };
    let pick = steadiest(runner, &curve, goal)?.clone();
    let ratio = current
        .as_ref()
        .ok()
        .map(|today| pick.estimate.over(today, scenario));
    let is_real = |today: &Estimate| {
        goal.objective == Objective::Cost
            || today.runs < 3
            || !Interval::of_ratio(&pick.estimate.totals, &today.totals, 0.0).contains(1.0)
    };
    let stays = current.as_ref().ok().filter(|&estimate| {
        today.is_some() && !(beats_today(best(&curve, goal)) && is_real(estimate))
    });
    Ok(Tuning {
        properties: if stays.is_some() {
            Default::default()
        } else {
            without_code
                .as_ref()
                .and_then(|_| scenario.rules().combining(&scenario.scan()))
                .map(|change| change.fix.properties)
                .unwrap_or_default()
                .with(&base.scan().properties_for(pick.size))
        },
        nearly_as_good: nearly_as_good(&curve, pick.size, goal),
        size: stays.is_none().then_some(pick.size),
        ratio: ratio.filter(|_| stays.is_none()),
        without_code: without_code.filter(|_| stays.is_none()),
        scenario: if stays.is_some() {
            scenario.clone()
        } else {
            pick.scenario
        },
        estimate: stays.cloned().unwrap_or(pick.estimate),
        current,
        goal,
        curve,
        sensitivity: None,
    })
}

/// Of the settings as good as the best, the cheapest that stays good when the input grows.
fn steadiest<'a>(runner: &Runner, curve: &'a [Candidate], goal: Goal) -> Result<&'a Candidate> {
    let top = best(curve, goal);
    // Leave room for the noise in the comparison, so that what passes is really as good.
    let noise = |candidate: &Candidate| match goal.objective {
        Objective::Time => {
            Interval::of_ratio(&candidate.estimate.totals, &top.estimate.totals, 0.0)
        }
        Objective::Cost => Interval::default(),
    };
    let is_as_good = |candidate: &&Candidate| {
        let (ratio, noise) = (
            goal.score(&candidate.estimate) / goal.score(&top.estimate),
            noise(candidate),
        );
        ratio + (noise.high - noise.mean) / 2.0 <= AS_GOOD
            && candidate.estimate.runs * 2 >= top.estimate.runs
    };
    let mut near: Vec<_> = curve.iter().filter(is_as_good).collect();
    near.sort_by_key(|candidate| std::cmp::Reverse(candidate.size.trailing_zeros()));
    near.truncate(8);
    if near.len() < 2 {
        return Ok(top);
    }
    let Ok(grown) = top.scenario.with_growth(GROWTH) else {
        return Ok(top);
    };
    let grown = near
        .iter()
        .map(|candidate| grown.varied(|parts| parts.job = candidate.scenario.parts().job.clone()))
        .collect::<Result<Vec<_>>>()?;
    let later: Vec<_> = runner
        .estimate_all(&grown, Runs::within(100_000))
        .iter()
        .map(|grown| grown.as_ref().map_or(f64::MAX, |grown| goal.score(grown)))
        .collect();
    let least = later.iter().copied().fold(f64::MAX, f64::min);
    let lasting: Vec<_> = near
        .into_iter()
        .zip(later)
        .filter(|(_, later)| *later / NEARLY_AS_GOOD <= least)
        .map(|(candidate, _)| candidate)
        .collect();
    let other = Goal {
        objective: if goal.objective == Objective::Time {
            Objective::Cost
        } else {
            Objective::Time
        },
        ..goal
    };
    let cheapest = lasting
        .iter()
        .map(|candidate| other.score(&candidate.estimate))
        .fold(f64::MAX, f64::min);
    // They are in order of roundness, and half a percent is no saving.
    Ok(lasting
        .into_iter()
        .find(|candidate| other.score(&candidate.estimate) <= cheapest * 1.005)
        .unwrap_or(top))
}

/// The unbroken run of sizes around `size` that are nearly as good as the best.
fn nearly_as_good(curve: &[Candidate], size: u64, goal: Goal) -> (u64, u64) {
    let limit = goal.score(&best(curve, goal).estimate) * NEARLY_AS_GOOD;
    let is_good = |candidate: &&Candidate| goal.score(&candidate.estimate) <= limit;
    let (below, above) = curve.split_at(curve.partition_point(|candidate| candidate.size < size));
    let end = |candidate: Option<&Candidate>| candidate.map_or(size, |candidate| candidate.size);
    (
        end(below.iter().rev().take_while(is_good).last()),
        end(above.iter().take_while(is_good).last()),
    )
}
