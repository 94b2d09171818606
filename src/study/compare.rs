//! Scenarios, strategies or engines side by side, on paired runs.

use serde::{Serialize, Serializer};

use super::compaction::{Compaction, best_compaction};
use super::estimate::Estimate;
use super::figures::{Figures, Rounded, Share};
use super::goal::{Goal, Objective};
use super::proposals::{Levers, Proposal};
use super::runner::{FRESH_RUNS, Runner};
use super::statistics::Interval;
use super::tune::advise;
use super::verdict::{Judge, Verdict};
use crate::case::Case;
use crate::conf::{Prop, Properties};
use crate::finding::Fix;
use crate::format::{Format, SizeUnit};
use crate::{Error, ErrorKind, Result};

/// Every entry gets at least so many runs, so that each has an interval.
const FEWEST_RUNS: usize = 5;
/// Entries that splitsim made itself get more, up to `runs`, within this much work each.
const BUDGET: usize = 1_500_000;

/// Several ways to run a job. It serialises as the keys of `compare --json`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// In the order given.
    pub entries: Vec<Entry>,
    /// The entry that ratios are taken to: the first that is not refused.
    pub baseline: usize,
    /// The entry that takes least time, planning included.
    pub fastest: usize,
    /// Whether it is worth changing from the baseline to the fastest, on fresh runs. `None` if they are one.
    pub verdict: Option<Verdict>,
    /// What compacting the files costs, where that is one of the entries.
    pub compaction: Option<Compaction>,
    pub(crate) of: Compared,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Compared {
    Scenarios,
    Engines,
    /// Leave, combine and compact, in that order.
    Strategies,
}

/// One way to run the job.
#[derive(Debug)]
#[non_exhaustive]
pub struct Entry {
    /// What it is called in tables.
    pub name: String,
    /// What was set to tune it.
    pub fix: Fix,
    /// Its figures, or why it is refused.
    pub estimate: Result<Estimate>,
    /// Its total time over the baseline's.
    pub time_ratio: Option<Interval>,
    pub(crate) case: Case,
}

/// An entry before it is run.
struct Entrant {
    name: String,
    fix: Fix,
    case: Case,
}

impl Entrant {
    fn as_it_is(name: &str, case: Case) -> Self {
        Self {
            name: name.to_owned(),
            fix: Fix::default(),
            case,
        }
    }

    /// `base` with the split size that `tune` would advise for it.
    fn tuned(runner: &Runner, name: &str, base: &Proposal) -> Result<Self> {
        let (fix, case) = match advise(runner, &base.case, Goal::default(), Levers::Splits) {
            Ok(advice) => (advice.fix, advice.proposal.case),
            Err(error) if error.kind() == ErrorKind::Refused => (Fix::default(), base.case.clone()),
            Err(error) => return Err(error),
        };
        let Fix { code, properties } = base.change.fix.clone();
        Ok(Self {
            name: name.to_owned(),
            fix: Fix {
                code: fix.code.or(code),
                properties: properties.with(&fix.properties),
            },
            case,
        })
    }
}

/// Each case comes with its name.
pub(crate) fn compare(runner: &Runner, cases: &[(&str, &Case)]) -> Result<Comparison> {
    let mut entrants = Vec::new();
    for (index, &(name, case)) in cases.iter().enumerate() {
        let name = match cases[..index]
            .iter()
            .filter(|(earlier, _)| *earlier == name)
            .count()
        {
            0 => name.to_owned(),
            earlier => format!("{name} ({})", earlier + 1),
        };
        entrants.push(Entrant::as_it_is(&name, case.clone()));
    }
    side_by_side(runner, entrants, Compared::Scenarios)
}

/// A plain job and each query engine on the same files, each tuned.
pub(crate) fn compare_engines(runner: &Runner, case: &Case) -> Result<Comparison> {
    // Only MapReduce's reduces are modelled, so every engine is timed on its scan.
    let scan = case.without_properties(&[Prop::Reduces])?;
    let plain = if scan.rules().is_query_engine() {
        scan.with_format(Format::default())?
    } else {
        scan.clone()
    };
    let name = plain.format().engine().to_string().to_lowercase();
    let mut entrants = vec![Entrant::tuned(runner, &name, &Proposal::none(&plain))?];
    for &format in Format::ALL
        .iter()
        .filter(|format| format.rules().is_query_engine())
    {
        let own = if format == scan.format() {
            scan.clone()
        } else {
            scan.with_format(format)?
        };
        entrants.push(Entrant::tuned(
            runner,
            format.name(),
            &Proposal::none(&own),
        )?);
    }
    side_by_side(runner, entrants, Compared::Engines)
}

/// Leave the files, combine them as they are read, or compact them once.
pub(crate) fn compare_strategies(runner: &Runner, case: &Case) -> Result<Comparison> {
    if case.scan().size_unit() == SizeUnit::Lines {
        return Err(Error::input(
            "this job counts lines, so neither combining nor compacting applies",
        )
        .remedy("use `splitsim tune`"));
    }
    // For a job that combines already, leaving the files alone means a task for each.
    let leave = match case.rules().uncombined() {
        Some(format) => case
            .with_format(format)?
            .without_properties(case.rules().properties(case.conf()))?,
        None => case.clone(),
    };
    let unchanged = Proposal::none(case);
    let combining = unchanged.combining()?.unwrap_or(unchanged);
    let (file_size, compacted) = best_compaction(runner, &leave)?;
    let entrants = vec![
        Entrant::as_it_is("leave", leave),
        Entrant::tuned(runner, "combine", &combining)?,
        Entrant::as_it_is("compact", compacted),
    ];

    let mut comparison = side_by_side(runner, entrants, Compared::Strategies)?;
    if let ([leave, combine, compact], Ok(mut compaction)) = (
        &comparison.entries[..],
        Compaction::of(runner, case, file_size),
    ) {
        compaction.runs_to_repay = compaction.repaid_after(&leave.estimate, &compact.estimate);
        compaction.runs_to_repay_against_combine =
            compaction.repaid_after(&combine.estimate, &compact.estimate);
        comparison.compaction = Some(compaction);
    }
    Ok(comparison)
}

fn side_by_side(runner: &Runner, entrants: Vec<Entrant>, of: Compared) -> Result<Comparison> {
    let cases: Vec<_> = entrants
        .iter()
        .map(|entrant| entrant.case.clone())
        .collect();
    let mut runs = runner.as_today(&cases, 0, FEWEST_RUNS);
    let wanted = cases.iter().map(Case::runs).max().unwrap_or(0);
    let work = runs
        .iter()
        .flatten()
        .flatten()
        .map(|run| run.work())
        .max()
        .unwrap_or(1);
    let count = if of == Compared::Scenarios {
        wanted
    } else {
        wanted.min(BUDGET / work.max(1))
    };
    for (runs, more) in
        runs.iter_mut()
            .zip(runner.as_today(&cases, FEWEST_RUNS, count.saturating_sub(FEWEST_RUNS)))
    {
        runs.extend(more);
    }
    let estimates: Vec<_> = cases
        .iter()
        .zip(runs)
        .map(|(case, runs)| Estimate::of(case, &runs))
        .collect();

    let errors = || {
        estimates
            .iter()
            .filter_map(|estimate| estimate.as_ref().err())
    };
    if let Some(error) = errors().find(|error| error.kind() != ErrorKind::Refused) {
        return Err(error.clone());
    }
    let ran = || {
        estimates
            .iter()
            .enumerate()
            .filter_map(|(index, estimate)| Some((index, estimate.as_ref().ok()?)))
    };
    let Some((baseline, base)) = ran().next() else {
        return Err(errors()
            .next()
            .cloned()
            .unwrap_or_else(|| Error::input("there is nothing to compare")));
    };
    let score = |estimate| Objective::Time.score(estimate);
    let fastest = ran()
        .min_by(|(_, one), (_, other)| score(one).total_cmp(&score(other)))
        .map_or(baseline, |(index, _)| index);
    let verdict = if fastest == baseline {
        None
    } else {
        Judge::new(runner, &cases[baseline], Objective::Time, FRESH_RUNS)?
            .judge(&cases[fastest])
            .ok()
    };

    let entry = |(Entrant { name, fix, case }, estimate): (Entrant, &Result<Estimate>)| Entry {
        name,
        fix: if fix.is_empty() {
            fix
        } else {
            case.completed(fix)
        },
        time_ratio: estimate
            .as_ref()
            .ok()
            .map(|estimate| estimate.over(base, &case, Objective::Time)),
        estimate: estimate.clone(),
        case,
    };
    let entries = entrants.into_iter().zip(&estimates).map(entry).collect();
    Ok(Comparison {
        entries,
        baseline,
        fastest,
        verdict,
        compaction: None,
        of,
    })
}

/// An entry as a row of `compare --csv`.
#[derive(Serialize)]
pub(crate) struct EntryRow<'a> {
    name: &'a str,
    #[serde(flatten)]
    figures: Figures,
    format: Format,
    time_ratio: Option<Share>,
    time_ratio_low: Option<Share>,
    time_ratio_high: Option<Share>,
    namenode_objects: usize,
    files: usize,
}

impl Entry {
    /// The files and blocks that a NameNode would hold for it.
    pub(crate) fn namenode_objects(&self) -> usize {
        self.case.dataset().len() + self.case.dataset().block_count()
    }

    pub(crate) fn row(&self) -> EntryRow<'_> {
        EntryRow {
            name: &self.name,
            figures: (&self.estimate).into(),
            format: self.case.format(),
            time_ratio: self.time_ratio.map(|ratio| Rounded(ratio.mean)),
            time_ratio_low: self.time_ratio.map(|ratio| Rounded(ratio.low)),
            time_ratio_high: self.time_ratio.map(|ratio| Rounded(ratio.high)),
            namenode_objects: self.namenode_objects(),
            files: self.case.dataset().len(),
        }
    }
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Keys<'a> {
            #[serde(flatten)]
            row: EntryRow<'a>,
            properties: &'a Properties,
            code: &'a Option<String>,
        }
        Keys {
            row: self.row(),
            properties: &self.fix.properties,
            code: &self.fix.code,
        }
        .serialize(serializer)
    }
}

impl Serialize for Comparison {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Keys<'a> {
            fastest: &'a str,
            verdict: &'a Option<Verdict>,
            scenarios: &'a [Entry],
            compaction: &'a Option<Compaction>,
        }
        let fastest = &self.entries[self.fastest].name;
        Keys {
            fastest,
            verdict: &self.verdict,
            scenarios: &self.entries,
            compaction: &self.compaction,
        }
        .serialize(serializer)
    }
}
