//! A job's time across a grid of settings.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::diagnose::{diagnose, without_rivals};
use super::estimate::Estimate;
use super::figures::{Figures, or_refusal};
use super::goal::Objective;
use super::guesses::{Guessed, over_guesses};
use super::runner::{FRESH_RUNS, Runner, Runs};
use super::sizes::doublings;
use super::splitting::Splitting;
use super::verdict::{Judge, Verdict};
use crate::case::Case;
use crate::conf::Prop;
use crate::finding::{Code, Finding};
use crate::{ErrorKind, Result};

/// What a swept key's values measure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Measure {
    Size,
    Speed,
    Time,
    Number,
}

impl Measure {
    /// What a plain value needs after it not to be taken for one whose unit was forgotten.
    pub fn base_unit(self) -> &'static str {
        if self == Self::Speed { "B/s" } else { "" }
    }
}

/// One value of a swept key.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Level {
    /// In plain bytes or numbers.
    pub plain: String,
    /// For people.
    pub label: String,
    pub number: Option<f64>,
}

/// A swept key and its values.
#[derive(Clone, Debug)]
pub(crate) struct Dimension {
    pub key: String,
    /// For people.
    pub name: String,
    pub measure: Measure,
    /// The property that it is, if it is one.
    pub prop: Option<Prop>,
    pub is_split_size: bool,
    /// Its value before the sweep, if that is a number.
    pub today: Option<f64>,
    pub levels: Vec<Level>,
}

/// The cases to sweep, with the last dimension changing fastest.
pub(crate) struct Grid {
    pub dimensions: Vec<Dimension>,
    pub points: Vec<Point>,
}

pub(crate) struct Point {
    pub values: Vec<(String, String)>,
    pub levels: Vec<Level>,
    /// The case there, or why it is refused.
    pub case: Result<Case>,
}

/// Every setting of a sweep.
#[derive(Debug)]
#[non_exhaustive]
pub struct Sweep {
    /// In the grid's order, with the last key changing fastest.
    pub settings: Vec<Setting>,
    /// The one that takes least time, planning included.
    pub best: usize,
    /// The scenario as it stands, or why that is refused.
    pub current: Result<Estimate>,
    /// Whether it is worth changing to the best setting, on fresh runs. `None` if that is today's.
    pub verdict: Option<Verdict>,
    /// The range of the best setting's figures, where costs are guessed.
    pub guessed: Option<Guessed>,
    pub(crate) dimensions: Vec<Dimension>,
    /// The setting that is the scenario as it stands, if one is.
    pub(crate) current_setting: Option<usize>,
}

/// One point of the grid. It serialises as a row of `sweep --csv`.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Setting {
    /// Each varied key with its value, in plain bytes or numbers.
    #[serde(flatten, serialize_with = "as_columns")]
    pub values: Vec<(String, String)>,
    /// Its figures, or why it would be refused.
    #[serde(flatten, serialize_with = "or_refusal")]
    pub estimate: Result<Estimate>,
    #[serde(skip)]
    pub(crate) levels: Vec<Level>,
    #[serde(skip)]
    pub(crate) case: Option<Case>,
}

/// A value is written as a number where that loses nothing, as it would for the release `2.10`.
fn as_columns<S: Serializer>(
    values: &[(String, String)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut columns = serializer.serialize_map(Some(values.len()))?;
    for (key, text) in values {
        match text
            .parse::<serde_json::Number>()
            .ok()
            .filter(|number| number.to_string() == *text)
        {
            Some(number) => columns.serialize_entry(key, &number)?,
            None => columns.serialize_entry(key, text)?,
        }
    }
    columns.end()
}

impl Serialize for Sweep {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Keys<'a> {
            best: &'a Setting,
            current: Option<Figures>,
            verdict: &'a Option<Verdict>,
            guessed: &'a Option<Guessed>,
            settings: &'a [Setting],
        }
        let current = self.current.as_ref().ok().map(Figures::from);
        Keys {
            best: &self.settings[self.best],
            current,
            verdict: &self.verdict,
            guessed: &self.guessed,
            settings: &self.settings,
        }
        .serialize(serializer)
    }
}

pub(crate) fn sweep(runner: &Runner, today: &Case, grid: Grid) -> Result<Sweep> {
    /// Today's setting may be far costlier than any that is swept, and only marks the chart.
    const TASKS_FOR_TODAY: usize = 500_000;
    let Grid { dimensions, points } = grid;
    let runnable: Vec<_> = (0..points.len())
        .filter(|&index| points[index].case.is_ok())
        .collect();
    let mut cases: Vec<_> = points
        .iter()
        .filter_map(|point| point.case.clone().ok())
        .collect();
    if Splitting::of_first_run(today)
        .is_ok_and(|first| first.splits.len() * today.runs() < TASKS_FOR_TODAY)
    {
        cases.push(today.clone());
    }
    let mut estimates = runner.estimate_all(&cases, Runs::AsGiven);
    for estimate in estimates.iter_mut().flatten() {
        estimate.same_as = estimate.same_as.map(|twin| runnable[twin]);
    }

    let mut estimates = estimates.into_iter();
    let mut settings = Vec::new();
    for Point {
        values,
        levels,
        case,
    } in points
    {
        let estimate = match &case {
            Ok(_) => estimates.next().expect("each case has an estimate"),
            Err(refusal) => Err(refusal.clone()),
        };
        if estimate
            .as_ref()
            .is_err_and(|error| error.kind() != ErrorKind::Refused)
        {
            return Err(estimate.expect_err("it is an error"));
        }
        settings.push(Setting {
            values,
            estimate,
            levels,
            case: case.ok(),
        });
    }

    let is_today = |setting: &Setting| {
        dimensions
            .iter()
            .zip(&setting.levels)
            .all(|(dimension, level)| level.number.is_some() && level.number == dimension.today)
    };
    let exact = settings.iter().position(is_today);
    let current = match (estimates.next(), exact) {
        (Some(current), _) => current,
        (None, Some(exact)) => settings[exact].estimate.clone(),
        (None, None) => runner.estimate(today, Runs::within(TASKS_FOR_TODAY)),
    };
    let current_setting = exact.or(current.as_ref().ok().and_then(|current| current.same_as));
    let best = best_of(&settings, current_setting)?;
    let mut sweep = Sweep {
        settings,
        best,
        current,
        verdict: None,
        guessed: None,
        dimensions,
        current_setting,
    };
    sweep.confirm(runner, today)?;
    Ok(sweep)
}

/// The fastest setting, with failed runs counted against each.
fn best_of(settings: &[Setting], current: Option<usize>) -> Result<usize> {
    let ranks = settings.iter().enumerate().filter_map(|(index, setting)| {
        Some((
            index,
            Objective::Time.score(setting.estimate.as_ref().ok()?),
        ))
    });
    let Some((fastest, _)) = ranks.min_by(|(_, one), (_, other)| one.total_cmp(other)) else {
        return Err(settings[0]
            .estimate
            .clone()
            .expect_err("every setting is refused"));
    };
    // Of settings that are one and the same, today's needs no change, and one with minsize over maxsize misleads.
    let is_twin = |&index: &usize| {
        index == fastest
            || settings[index]
                .estimate
                .as_ref()
                .is_ok_and(|it| it.same_as == Some(fastest))
    };
    let is_plain = |&index: &usize| {
        settings[index].case.as_ref().is_some_and(|case| {
            case.conf()
                .usable(Prop::MaxSize)
                .is_none_or(|max| case.conf().usable(Prop::MinSize) <= Some(max))
        })
    };
    Ok(current
        .filter(is_twin)
        .or((0..settings.len()).filter(is_twin).find(is_plain))
        .unwrap_or(fastest))
}

impl Sweep {
    /// The best of many settings is partly the luckiest, so it is set against today's on fresh runs.
    fn confirm(&mut self, runner: &Runner, today: &Case) -> Result<()> {
        let Setting {
            case: Some(case),
            estimate: Ok(estimate),
            ..
        } = &self.settings[self.best]
        else {
            return Ok(());
        };
        let current = self
            .current
            .as_ref()
            .ok()
            .filter(|_| self.current_setting != Some(self.best));
        if current.is_some() {
            self.verdict = Judge::new(runner, today, Objective::Time, FRESH_RUNS)?
                .judge(case)
                .ok();
        }
        self.guessed = over_guesses(
            runner,
            case,
            estimate,
            current.map(|current| (today, current)),
        );
        Ok(())
    }

    /// A sweep may vary what its format ignores, and may set what the scenario leaves unset.
    pub(crate) fn findings(&self, today: &Case) -> Vec<Finding> {
        let swept: Vec<_> = self
            .dimensions
            .iter()
            .filter_map(|dimension| dimension.prop)
            .collect();
        let best = &self.settings[self.best];
        let mut findings = match &best.case {
            Some(case) if swept.contains(&Prop::MaxSize) && today.scan().split_size().is_none() => {
                diagnose(case, None, best.estimate.as_ref().ok())
            }
            _ => diagnose(today, None, self.current.as_ref().ok()),
        };
        for prop in swept {
            if !self
                .settings
                .iter()
                .filter_map(|setting| setting.case.as_ref())
                .any(|case| case.reads(prop))
            {
                let message = format!(
                    "{} does not read `{}`, so sweeping it changes nothing. `--vary split_size=…` sets what it obeys.",
                    today.rules().title(),
                    prop.name()
                );
                findings.push(Finding::warning(Code::IgnoredSetting, message));
            }
        }
        without_rivals(findings)
    }
}

/// Powers of two, from many waves of tasks to too few to fill the cluster, and today's size.
pub(crate) fn useful_sizes(case: &Case) -> Result<Vec<u64>> {
    /// The range grows toward today's size until it has so many.
    const MOST: usize = 12;
    // The range is built around today's setting, so that must be one that the engine can read.
    for &prop in case
        .rules()
        .properties(case.conf())
        .iter()
        .filter(|prop| prop.is_size())
    {
        case.conf().optional(prop)?;
    }
    let scan = case.scan();
    let mut sizes = doublings(case, case.slots()?);
    let Some(today) = scan
        .split_size()
        .filter(|size| scan.size_limits().start() <= size)
    else {
        return Ok(sizes);
    };
    while sizes.len() < MOST && today < sizes[0] {
        sizes.insert(0, (sizes[0] / 2).max(today));
    }
    while sizes.len() < MOST && today > sizes[sizes.len() - 1] {
        sizes.push(sizes[sizes.len() - 1].saturating_mul(2).min(today));
    }
    if (sizes[0]..sizes[sizes.len() - 1]).contains(&today) {
        sizes.push(today);
    }
    sizes.sort_unstable();
    sizes.dedup();
    Ok(sizes)
}
