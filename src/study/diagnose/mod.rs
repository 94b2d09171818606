//! The mistakes that people make with any format, each noted with the user's numbers and what to write instead.
//!
//! Those that go with one format are in its own file.

mod containers;
mod limits;
mod names;
mod shape;

pub(crate) use self::limits::outside_calibration;
use super::estimate::Estimate;
use super::splitting::Splitting;
use crate::case::Case;
use crate::conf::{Prop, Topic};
use crate::finding::{Code, Finding};
use crate::format::Scan;
use crate::split::Splits;

/// What a check may look at.
struct Examined<'a> {
    case: &'a Case,
    scan: Scan<'a>,
    splitting: &'a Splitting<'a>,
    splits: &'a Splits,
    /// The most maps that can run at once, if the job can run.
    slots: Option<u64>,
    estimate: Option<&'a Estimate>,
}

type Check = fn(&Examined) -> Option<Finding>;

impl Examined<'_> {
    /// A split size that makes about two waves, or a few hundred tasks where the slots are unknown.
    fn size_for_two_waves(&self) -> u64 {
        const USUAL_SLOTS: u64 = 128;
        (self.scan.amount() / (2 * self.slots.unwrap_or(USUAL_SLOTS)).max(1)).max(1)
    }
}

/// Everything that is worth saying about the case's own setting. `splitting` spares making its splits again.
pub(crate) fn diagnose(
    case: &Case,
    splitting: Option<&Splitting>,
    estimate: Option<&Estimate>,
) -> Vec<Finding> {
    let mut findings = Vec::from_iter(estimate.and_then(limits::failed_runs));
    findings.extend(names::unknown_properties(case));
    let made = if splitting.is_none() {
        Splitting::as_listed(case).ok()
    } else {
        None
    };
    if let Some(splitting) = splitting
        .or(made.as_ref())
        .filter(|_| case.parts().job.custom.is_none())
    {
        let slots = estimate
            .map(|estimate| estimate.slots)
            .or_else(|| case.slots().ok());
        let examined = Examined {
            case,
            scan: case.scan(),
            splitting,
            splits: &splitting.splits,
            slots,
            estimate,
        };
        findings.extend(names::ignored_settings(&examined));
        findings.extend(case.rules().findings(&examined.scan, examined.splits));
        let checks = names::CHECKS
            .iter()
            .chain(shape::CHECKS)
            .chain(limits::CHECKS)
            .chain(containers::CHECKS);
        findings.extend(checks.filter_map(|check| check(&examined)));
    }
    // One answer has one size to paste, so the first finding that offers one keeps it.
    let mut has_size = false;
    for finding in &mut findings {
        if offers_a_size(finding) && std::mem::replace(&mut has_size, true) {
            finding.fix = None;
        }
        finding.fix = finding.fix.take().map(|fix| case.completed(fix));
    }
    findings
}

fn offers_a_size(finding: &Finding) -> bool {
    let steers_splits = |name: &&str| {
        Prop::named(name)
            .is_some_and(|prop| prop.topic() == Topic::Format && prop != Prop::SparkRecursion)
    };
    finding.fix.as_ref().is_some_and(|fix| {
        fix.code.is_some()
            || fix
                .properties
                .iter()
                .map(|(name, _)| name)
                .any(steers_splits)
    })
}

/// Findings for an answer that gives advice of its own: they explain, and offer no rival to it.
pub(crate) fn without_rivals(mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        if offers_a_size(finding) || finding.code == Code::EarlyReduces {
            finding.fix = None;
        }
    }
    findings
}
