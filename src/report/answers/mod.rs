//! What each command's report says, and the frame that they share.

mod calibrate;
mod compare;
mod plan;
mod simulate;
mod splits;
mod sweep;
mod tune;

use serde_json::json;

pub(crate) use self::calibrate::calibrated;
pub(crate) use self::compare::compared;
pub(crate) use self::plan::planned;
pub(crate) use self::simulate::simulated;
pub(crate) use self::splits::{read, split};
pub(crate) use self::sweep::swept;
pub(crate) use self::tune::tuned;
use super::document::{Block, Document, Section};
use super::export::{Values, csv_of, json_of};
use super::{Report, paste};
use crate::conf::Format;
use crate::scenario::{Concern, Scenario};
use crate::study::{Estimate, Finding, Sensitivity};
use crate::units::{Bytes, Span, counted, grouped, percent, significant};

/// What every report has around its answer.
pub(crate) struct Frame<'a> {
    pub scenario: &'a Scenario,
    pub findings: Vec<Finding>,
    /// What else was read or done.
    pub notes: Vec<String>,
    /// The words after `splitsim` that make the report again from its directory.
    pub command: Vec<String>,
    /// Whether pages will be made, and so charts are worth their cost.
    pub has_pages: bool,
}

/// What an answer is about, which decides the assumptions that it lists.
#[derive(Clone, Copy, PartialEq)]
enum Topic {
    /// These mostly do not depend on the cluster's size.
    Splits,
    Time,
    /// An assumed size of the cluster is the first thing that advice says.
    Advice,
}

impl Frame<'_> {
    /// A document with all but the answer.
    fn document(&self, title: &str, topic: Topic) -> Document {
        let (scenario, dataset) = (self.scenario, &self.scenario.dataset);
        let uses_cluster = topic != Topic::Splits || scenario.splits_by_cluster();
        let cluster = scenario.assumed_cluster().filter(|_| uses_cluster);
        let is_first = topic == Topic::Advice || scenario.format() == Format::Tez;
        let (first, later) = if is_first {
            (cluster, None)
        } else {
            (None, cluster)
        };
        let concern = if topic == Topic::Splits {
            Concern::Splits
        } else {
            Concern::Time
        };
        let read = scenario
            .given()
            .notes
            .iter()
            .chain(&self.notes)
            .map(|note| sentence(note));
        let assumptions: Vec<_> = read
            .chain(later)
            .chain(scenario.assumptions(concern))
            .collect();

        let mut subject = format!(
            "{}, {}, read by {}",
            counted(dataset.len(), "file"),
            dataset.total(),
            reader(scenario)
        );
        if uses_cluster {
            subject += &format!(", on {}", counted(scenario.cluster.workers(), "node"));
        }
        let words = self.command.iter().map(|word| paste::quoted(word));
        let again = Block::Code {
            caption: "From this directory:".into(),
            text: format!("splitsim {}", words.collect::<Vec<_>>().join(" ")),
        };
        Document {
            title: title.into(),
            subject,
            caveats: scenario.hive_caveat().into_iter().chain(first).collect(),
            notes: vec![
                Section::new(
                    "Diagnoses",
                    self.findings
                        .iter()
                        .map(|finding| warning(finding, scenario.format())),
                ),
                Section::new(
                    "Assumptions",
                    (!assumptions.is_empty()).then_some(Block::List(assumptions)),
                ),
                Section::of_pages("To reproduce", [again]),
            ],
            ..Document::default()
        }
    }

    /// `answer`, with the notes that programs should see too.
    fn with_notes(&self, document: &Document, mut answer: Values) -> Values {
        let listed = document
            .notes
            .iter()
            .flat_map(|section| &section.blocks)
            .filter_map(|block| match block {
                Block::List(items) => Some(items),
                _ => None,
            });
        let assumptions: Vec<_> = document.caveats.iter().chain(listed.flatten()).collect();
        let diagnoses = self.findings.iter().map(
            |finding| json!({"text": finding.text, "fix": fix(finding, self.scenario.format())}),
        );
        answer.insert("diagnoses".into(), diagnoses.collect());
        answer.insert("assumptions".into(), json!(assumptions));
        answer
    }

    fn report(&self, document: Document, rows: Vec<Values>, answer: Values) -> Report<'static> {
        Report {
            csv: csv_of(rows),
            json: json_of(self.with_notes(&document, answer)),
            document,
        }
    }

    fn file_sizes(&self) -> Section {
        Section::of_pages(
            "The input",
            self.has_pages
                .then(|| super::plots::file_sizes(&self.scenario.dataset)),
        )
    }
}

/// The format and its engine.
fn reader(scenario: &Scenario) -> String {
    match scenario.format() {
        Format::Hive => "Hive on MapReduce (hive)".into(),
        Format::Tez => "Hive on Tez (tez)".into(),
        Format::Spark => "Spark".into(),
        format => format!("MapReduce ({format})"),
    }
}

fn fix(finding: &Finding, format: Format) -> Vec<String> {
    let code = finding.format.map(|_| paste::combining(format));
    code.into_iter()
        .chain(paste::lines(format, &finding.settings))
        .collect()
}

fn warning(finding: &Finding, format: Format) -> Block {
    let hint = finding
        .format
        .map_or(String::new(), |format| format!(" Try `--format {format}`."));
    Block::Warning {
        text: finding.text.clone() + &hint,
        fix: fix(finding, format),
    }
}

/// With a capital, unless it starts with a name, and a full stop.
fn sentence(text: &str) -> String {
    let is_word = text.split(' ').next().is_some_and(|word| {
        word.bytes().all(|byte| byte.is_ascii_lowercase()) && word != "fsck" && word != "splitsim"
    });
    let (first, rest) = text.split_at(usize::from(is_word).min(text.len()));
    format!(
        "{}{}.",
        first.to_ascii_uppercase(),
        rest.trim_end_matches('.')
    )
}

fn time(seconds: f64) -> Span {
    Span::from_secs(seconds)
}

/// Half of the job time's interval; empty after a single run.
fn margin(estimate: &Estimate) -> String {
    match estimate.job.high - estimate.job.mean {
        half if half < 0.0005 => String::new(),
        half if half < 0.05 => "± 0.1 s".into(),
        half if half < 1.0 => format!("± {half:.1} s"),
        half => format!("± {}", time(half)),
    }
}

fn tasks(estimate: &Estimate) -> String {
    grouped(estimate.splits.round() as u64)
}

/// How the tasks fill the slots.
fn waves(estimate: &Estimate) -> String {
    match estimate.waves() {
        _ if estimate.uber => "uber mode".into(),
        ..=1.0 => format!("one wave of {}", counted(estimate.slots as usize, "slot")),
        waves => format!(
            "{} waves of {}",
            significant(waves),
            counted(estimate.slots as usize, "slot")
        ),
    }
}

fn container_time(estimate: &Estimate) -> String {
    format!("{} s", grouped(estimate.container_seconds.round() as u64))
}

/// A setting of the split-size dial.
fn size_label(scenario: &Scenario, size: u64) -> String {
    if scenario.format() == Format::NLine {
        counted(size as usize, "line")
    } else {
        Bytes(size).to_string()
    }
}

/// A ratio of times as a change: `40% faster`, or from twice `3.2 times faster`.
fn change(ratio: f64) -> String {
    let times = |ratio: f64| significant((ratio * 10.0).round() / 10.0);
    match ratio {
        ..=0.5 => format!("{} times faster", times(ratio.recip())),
        ..0.995 => format!("{} less time", percent(1.0 - ratio)),
        ..1.005 => "about the same time".into(),
        ..2.0 => format!("{} more time", percent(ratio - 1.0)),
        _ => format!("{} times slower", times(ratio)),
    }
}

/// The range of times under costs that are a few times off, and whether the split size holds.
fn unknown_costs(sensitivity: &Sensitivity) -> String {
    let (low, high) = (time(sensitivity.range.0), time(sensitivity.range.1));
    let verdict = match sensitivity.survives() {
        true => "The advice survives that.".into(),
        false => format!(
            "The advice may not survive that: another size can be {} better, so calibrate first.",
            percent(1.0 - sensitivity.regret.recip())
        ),
    };
    format!(
        "The job's costs are unknown. With costs {} times lower or higher, the advised setting takes {low} to {high}. {verdict}",
        Sensitivity::FACTOR
    )
}
