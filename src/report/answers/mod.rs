//! What each command's report says, and the frame that they share.

mod calibrate;
mod compare;
mod plan;
mod simulate;
mod splits;
mod sweep;
mod tune;

pub(crate) use self::calibrate::calibrated;
pub(crate) use self::compare::compared;
pub(crate) use self::plan::planned;
pub(crate) use self::simulate::simulated;
pub(crate) use self::splits::{read, split};
pub(crate) use self::sweep::swept;
pub(crate) use self::tune::tuned;
use super::Report;
use super::context::{Context, sentence};
use super::document::{Block, Document, Section};
use super::export::{Values, csv_of, json_of, values_of};
use crate::case::Case;
use crate::finding::{Finding, Fix, Severity};
use crate::format::quoted;
use crate::scenario::Scenario;
use crate::study::{Estimate, Sensitivity};
use crate::units::{Span, counted, grouped, percent, significant};

/// What every report has around its answer.
pub(crate) struct Frame<'a> {
    pub scenario: &'a Scenario,
    pub context: Context,
    /// The words after `splitsim` that make the report again from its directory.
    pub command: Vec<String>,
    /// Whether pages will be made, and so charts are worth their cost.
    pub has_pages: bool,
}

impl Frame<'_> {
    /// A document with all but the answer.
    fn document(&self, title: &str) -> Document {
        let Context {
            subject,
            caveats,
            findings,
            assumptions,
        } = &self.context;
        let words: Vec<_> = self.command.iter().map(|word| quoted(word)).collect();
        let again = Block::Code {
            caption: "From this directory:".into(),
            text: format!("splitsim {}", words.join(" ")),
        };
        Document {
            title: title.into(),
            subject: subject.line(),
            caveats: caveats.clone(),
            notes: vec![
                Section::new(
                    "Findings",
                    findings.iter().map(|finding| self.finding(finding)),
                ),
                Section::new(
                    "Assumptions",
                    (!assumptions.is_empty()).then(|| Block::List(assumptions.clone())),
                ),
                Section::of_pages("To reproduce", [again]),
            ],
            ..Document::default()
        }
    }

    fn finding(&self, finding: &Finding) -> Block {
        let fix = finding
            .fix
            .as_ref()
            .map(|fix| self.scenario.case.rules().dialect().lines(fix))
            .unwrap_or_default();
        match finding.severity {
            Severity::Note => Block::Code {
                caption: format!("Note: {}", finding.message),
                text: fix.join("\n"),
            },
            Severity::Warning | Severity::Error => Block::Warning {
                text: finding.message.clone(),
                fix,
            },
        }
    }

    fn with_notes(&self, _: &Document, mut answer: Values) -> Values {
        answer.extend(values_of(&self.context));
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
                .then(|| super::plots::file_sizes(self.scenario.case.dataset())),
        )
    }
}

/// The lines that make `fix` to the job of `case`.
fn paste(caption: &str, case: &Case, fix: impl Into<Fix>) -> Block {
    let dialect = case.rules().dialect();
    let caption = if caption.is_empty() {
        dialect.caption
    } else {
        caption
    };
    Block::Code {
        caption: caption.into(),
        text: dialect.lines(&case.completed(fix.into())).join("\n"),
    }
}

fn changed(today: &Case, advised: &Case, properties: &crate::conf::Properties) -> Fix {
    let combining = today
        .rules()
        .combining(&today.scan())
        .filter(|change| change.choice.format == advised.format());
    let fix = combining.map(|change| change.fix).unwrap_or_default();
    Fix {
        properties: fix.properties.with(properties),
        ..fix
    }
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
        _ if estimate.uber == 1.0 => "uber mode".into(),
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
fn size_label(case: &Case, size: u64) -> String {
    case.scan().size_unit().label(size)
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
