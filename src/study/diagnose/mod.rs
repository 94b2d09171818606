//! The mistakes that people make most, each noted with the user's numbers and what to write instead.

mod limits;
mod settings;
mod shape;

use super::estimate::Estimate;
use super::splitting::{Splitting, splits};
use super::sweep::Sweep;
use crate::conf::{Format, Prop};
use crate::scenario::{Scenario, property_of};
use crate::split::Splits;

/// Something that the user should know, and what mends it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Finding {
    pub text: String,
    /// A format to change to.
    pub format: Option<Format>,
    pub settings: Vec<(&'static str, String)>,
}

impl Finding {
    pub fn new(text: String) -> Self {
        Self {
            text,
            format: None,
            settings: Vec::new(),
        }
    }

    pub(super) fn set(mut self, settings: impl IntoIterator<Item = (Prop, impl ToString)>) -> Self {
        self.settings.extend(
            settings
                .into_iter()
                .map(|(prop, value)| (prop.name(), value.to_string())),
        );
        self
    }
}

/// What a check may look at.
struct Case<'a> {
    scenario: &'a Scenario,
    splitting: &'a Splitting<'a>,
    splits: &'a Splits,
    /// The most maps that can run at once, if the job can run.
    slots: Option<u64>,
}

impl Case<'_> {
    /// The finding, mended by splits of about `size`: combined, if the format cannot put files together.
    fn with_larger_splits(&self, finding: Finding, size: u64) -> Finding {
        let scenario = self.scenario;
        let by_files = !scenario.merges_files()
            && scenario.format() != Format::NLine
            && self.splits.len() < 2 * scenario.dataset.len();
        let size = power_of_two_from(size);
        match by_files
            && scenario.dataset.total().0 / scenario.dataset.len().max(1) as u64 <= size / 2
        {
            true if scenario.format().is_hive() => finding
                .set([(
                    Prop::HiveInputFormat,
                    "org.apache.hadoop.hive.ql.io.CombineHiveInputFormat",
                )])
                .set([(Prop::MaxSize, size)]),
            true => Finding {
                format: Some(Format::Combine),
                ..finding
            }
            .set([(Prop::MaxSize, size)]),
            false => finding.set(scenario.settings_for(size)),
        }
    }

    /// A split size that makes about two waves, or a few hundred tasks where the slots are unknown.
    fn roomy_size(&self) -> u64 {
        (self.scenario.amount() / (2 * self.slots.unwrap_or(128))).max(1)
    }
}

/// The first power of two that is at least `size`, or else the largest that a property can hold.
fn power_of_two_from(size: u64) -> u64 {
    size.min(1 << 62).next_power_of_two()
}

/// Everything that is worth saying about the scenario's own setting. `splitting` spares making its splits again.
pub(crate) fn diagnose(
    scenario: &Scenario,
    splitting: Option<&Splitting>,
    estimate: Option<&Estimate>,
) -> Vec<Finding> {
    let mut findings = settings::of_names(scenario);
    let made = if splitting.is_none() {
        splits(scenario).ok()
    } else {
        None
    };
    if let Some(splitting) = splitting
        .or(made.as_ref())
        .filter(|_| !scenario.is_custom())
    {
        let slots = estimate
            .map(|estimate| estimate.slots)
            .or_else(|| super::search::slots_of(scenario).ok());
        let case = Case {
            scenario,
            splitting,
            splits: &splitting.splits,
            slots,
        };
        let checks = settings::CHECKS
            .iter()
            .chain(shape::CHECKS)
            .chain(limits::CHECKS);
        findings.extend(checks.filter_map(|check| check(&case)));
    }
    findings.extend(estimate.and_then(limits::failed_runs));
    findings
}

/// The same for a sweep, which may turn a dial that its format ignores, and may set what the scenario leaves unset.
pub(crate) fn diagnose_sweep(scenario: &Scenario, sweep: &Sweep) -> Vec<Finding> {
    let swept = |prop| {
        sweep
            .dimensions
            .iter()
            .any(|dimension| property_of(&dimension.key) == Some(prop))
    };
    let best = &sweep.settings[sweep.best];
    let mut findings = match &best.scenario {
        Some(at_best) if swept(Prop::MaxSize) && scenario.split_size().is_none() => {
            diagnose(at_best, None, best.estimate.as_ref().ok())
        }
        _ => diagnose(scenario, None, sweep.current.as_ref().ok()),
    };
    let props = sweep
        .dimensions
        .iter()
        .filter_map(|dimension| property_of(&dimension.key));
    let formats = || {
        sweep
            .settings
            .iter()
            .filter_map(|setting| Some(setting.scenario.as_ref()?.splitter()))
    };
    let unread = props.filter(|prop| formats().all(|format| !prop.is_read_by(format)));
    findings.extend(unread.map(|prop| {
        Finding::new(format!(
            "`{}` does not read `{}`, so sweeping it changes nothing. `--vary split_size=…` sets what it obeys.",
            scenario.format(),
            prop.name()
        ))
    }));
    findings
}

type Check = fn(&Case) -> Option<Finding>;
