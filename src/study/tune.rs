//! What to set.

use std::fmt;

use serde::{Serialize, Serializer};

use super::compaction::Compacted;
use super::diagnose::{diagnose, outside_calibration, without_rivals};
use super::estimate::Estimate;
use super::figures::{Figures, Rounded, Seconds};
use super::goal::{Goal, Objective};
use super::guesses::{Guessed, over_guesses};
use super::proposals::{Levers, Proposal, Search, Step};
use super::runner::{Runner, Runs};
use super::splitting::Splitting;
use super::statistics::Interval;
use super::verdict::{Judge, NightResult, Verdict};
use crate::case::Case;
use crate::conf::Properties;
use crate::finding::{Code, Finding, Fix};
use crate::format::Format;
use crate::units::Span;
use crate::{ErrorKind, Result};

/// The answer to "what should I set?". It serialises as the keys of `tune --json`.
#[non_exhaustive]
pub struct Advice {
    /// What to change. It is empty if no change is worth making.
    pub fix: Fix,
    /// The figures with that change, or else today's.
    pub estimate: Estimate,
    /// Today's figures, or why today's setting is refused.
    pub current: Result<Estimate>,
    /// The verdict on the change or, where none is advised, on the one that came nearest.
    pub verdict: Option<Verdict>,
    /// The range of the figures, where costs are guessed.
    pub guessed: Option<Guessed>,
    /// The bytes in the largest split, with the change.
    pub largest_split: Option<u64>,
    /// What compacting the files would add to this advice, if that is worth knowing.
    pub compacted: Option<Compacted>,
    pub(crate) goal: Goal,
    /// The advised change, which has no steps if there is none.
    pub(crate) proposal: Proposal,
    /// The steps of the change that came nearest, where none is advised.
    pub(crate) passed_over: Vec<Step>,
    tried: Vec<(u64, Case)>,
}

/// One split size on a day like today. It serialises as a row of `tune --csv`.
#[derive(Serialize)]
pub(crate) struct Tried {
    pub format: Format,
    pub split_size: u64,

    #[serde(flatten, serialize_with = "super::figures::or_refusal")]
    pub estimate: Result<Estimate>,
}

pub(crate) fn tune(runner: &Runner, today: &Case, goal: Goal) -> Result<Advice> {
    let mut advice = advise(runner, today, goal, Levers::All)?;
    let current = advice.current.as_ref().ok().filter(|current| {
        advice.is_a_change()
            && goal.objective == Objective::Time
            && advice.estimate.total() < current.total()
    });
    advice.guessed = over_guesses(
        runner,
        &advice.proposal.case,
        &advice.estimate,
        current.map(|current| (today, current)),
    );
    let splits = Splitting::as_listed(&advice.proposal.case).map(|splitting| splitting.splits);
    advice.largest_split = splits
        .ok()
        .and_then(|splits| (0..splits.len()).map(|split| splits.length(split)).max());
    if goal.objective == Objective::Time {
        advice.compacted = Compacted::beyond(runner, today, &advice.current, &advice.estimate);
    }
    Ok(advice)
}

/// Takes the first proposal that fresh runs show to be worth making.
pub(super) fn advise(runner: &Runner, today: &Case, goal: Goal, levers: Levers) -> Result<Advice> {
    let mut judge = Judge::new(runner, today, goal.objective, 0)?;
    let current = judge.current.clone();
    let allowed = current.clone().ok().filter(|current| {
        goal.max_tasks
            .is_none_or(|most| current.splits <= most as f64)
    });
    let mut search = Search::new(runner, today, goal, allowed.is_some());
    let proposals = match search.proposals(today, levers) {
        Err(error) if error.kind() == ErrorKind::Refused && allowed.is_some() => Vec::new(),
        proposals => proposals?,
    };

    let mut refusal = current.clone().err();
    let mut nearest = None;
    let advice = |proposal: Proposal, estimate, verdict, passed_over| Advice {
        fix: fix_of(&proposal),
        estimate,
        current: current.clone(),
        verdict,
        guessed: None,
        largest_split: None,
        compacted: None,
        goal,
        proposal,
        passed_over,
        tried: search.tried.clone(),
    };
    for proposal in proposals {
        match if allowed.is_some() {
            judge.judge(&proposal.case)
        } else {
            judge.measure(&proposal.case)
        } {
            Ok(verdict) if verdict.objection.is_none() => {
                return Ok(advice(
                    proposal,
                    verdict.estimate.clone(),
                    Some(verdict),
                    Vec::new(),
                ));
            }
            Ok(verdict) => nearest = nearest.or(Some((verdict, proposal.steps))),
            Err(error) => refusal = Some(error),
        }
    }
    let estimate = allowed.ok_or_else(|| {
        refusal.expect("a setting that is not allowed is refused, or has a proposal")
    })?;
    let (verdict, passed_over) = nearest.unzip();
    Ok(advice(
        Proposal::none(today),
        estimate,
        verdict,
        passed_over.unwrap_or_default(),
    ))
}

/// All that the user must set, with whatever the job is only taken to set today.
pub(super) fn fix_of(proposal: &Proposal) -> Fix {
    if proposal.steps.is_empty() {
        return Fix::default();
    }
    let mut fix = proposal.change.fix.clone();
    if let Some((prop, value)) = proposal.change.choice.class.and_then(|class| class.implies) {
        fix.properties.set(prop, value);
    }
    proposal.case.completed(fix)
}

impl Advice {
    pub(crate) fn is_a_change(&self) -> bool {
        !self.proposal.steps.is_empty()
    }

    /// What is wrong with today's setting. None of it offers a rival to the advice.
    pub(crate) fn findings(&self, today: &Case) -> Vec<Finding> {
        let mut findings = without_rivals(diagnose(today, None, self.current.as_ref().ok()));
        if self.is_a_change() {
            findings.retain(|finding| finding.code != Code::BeyondCalibration);
            findings.extend(outside_calibration(
                &self.proposal.case,
                self.estimate.splits,
            ));
            let after = self.estimate.total();
            findings.push(match &self.current {
                Ok(current) => {
                    let message = format!(
                        "A change is worth making: the job takes {} with it, and {} without.",
                        Span::from_secs(after),
                        Span::from_secs(current.total())
                    );
                    Finding::warning(Code::BetterSetting, message).fixed_by(self.fix.clone())
                }
                Err(refusal) => Finding::error(
                    Code::JobRefused,
                    format!("Today's setting would be refused: {}.", refusal.message()),
                )
                .fixed_by(self.fix.clone()),
            });
        }
        findings
    }

    /// Every split size that was tried, smallest first. The search ran them on other nights, so they are run again.
    pub(crate) fn curve(&self, runner: &Runner) -> Vec<Tried> {
        const BUDGET: usize = 30_000;
        let cases: Vec<_> = self.tried.iter().map(|(_, case)| case.clone()).collect();
        let estimates = self
            .tried
            .iter()
            .zip(runner.estimate_all(&cases, Runs::within(BUDGET)));
        let tried = |((size, case), estimate): (&(u64, Case), _)| Tried {
            format: case.format(),
            split_size: *size,

            estimate,
        };
        let mut curve: Vec<_> = estimates.map(tried).collect();
        curve.sort_by_key(|tried| {
            (
                tried.format != self.proposal.case.format(),
                tried.split_size,
            )
        });
        curve
    }
}

impl fmt::Debug for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Advice")
            .field("fix", &self.fix)
            .field("estimate", &self.estimate)
            .field("current", &self.current)
            .field("verdict", &self.verdict)
            .finish_non_exhaustive()
    }
}

impl Serialize for Advice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Keys<'a> {
            properties: &'a Properties,
            format: Format,
            code: &'a Option<String>,
            split_size: Option<u64>,
            #[serde(flatten)]
            figures: Figures,
            current_job_s: Option<Seconds>,
            current: Figures,
            time_ratio: Option<Interval>,
            nights: &'a [NightResult],
            passed_over: Option<&'a Verdict>,
            guessed: &'a Option<Guessed>,
            largest_split: Option<u64>,
            compacted: &'a Option<Compacted>,
        }
        let advised = self.verdict.as_ref().filter(|_| self.is_a_change());
        let keys = Keys {
            properties: &self.fix.properties,
            format: self.proposal.case.format(),
            code: &self.fix.code,
            split_size: self.proposal.split_size(),
            figures: (&self.estimate).into(),
            current_job_s: self
                .current
                .as_ref()
                .ok()
                .map(|current| Rounded(current.job.mean)),
            current: (&self.current).into(),
            time_ratio: advised.and_then(|verdict| verdict.time_ratio),
            nights: advised.map_or(&[], |verdict| &verdict.nights),
            passed_over: self.verdict.as_ref().filter(|_| !self.is_a_change()),
            guessed: &self.guessed,
            largest_split: self.largest_split,
            compacted: &self.compacted,
        };
        keys.serialize(serializer)
    }
}
