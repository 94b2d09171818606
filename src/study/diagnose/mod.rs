//! The mistakes that people make with any format, each noted with the user's numbers and what to write instead.
//!
//! Those that go with one format are in its own file.

mod limits;
mod names;
mod shape;

use super::estimate::Estimate;
use super::splitting::Splitting;
use crate::case::Case;
use crate::finding::Finding;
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
        };
        findings.extend(names::ignored_settings(&examined));
        findings.extend(case.rules().findings(&examined.scan, examined.splits));
        let checks = names::CHECKS
            .iter()
            .chain(shape::CHECKS)
            .chain(limits::CHECKS);
        findings.extend(checks.filter_map(|check| check(&examined)));
    }
    for finding in &mut findings {
        finding.fix = finding.fix.take().map(|fix| case.completed(fix));
    }
    findings
}
