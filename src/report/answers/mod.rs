//! What each command's report says, and the frame that they share.

mod calibrate;
mod certainty;
mod compare;
mod nights;
mod plan;
mod simulate;
mod splits;
mod sweep;
mod sweep_charts;
mod tune;
mod tune_charts;

use serde::Serialize;

pub(crate) use self::calibrate::calibrated;
pub(crate) use self::compare::compared;
pub(crate) use self::plan::planned;
pub(crate) use self::simulate::{Simulated, simulated};
pub(crate) use self::splits::{read, split};
pub(crate) use self::sweep::swept;
pub(crate) use self::tune::tuned;
pub(crate) use self::tune_charts::Evidence;
use super::chart::{Chart, Plot, Unit};
use super::context::Context;
use super::document::{Block, Document, Row, Section, Table};
use super::export::{Values, csv_of, json_of, values_of};
use super::words::{Voice, held_seconds, task_count, time, total};
use super::{Export, Report, plots};
use crate::case::Case;
use crate::finding::{Finding, Fix, Severity};
use crate::format::quoted;
use crate::scenario::Scenario;
use crate::sim::AttemptRecord;
use crate::study::{Estimate, Objective};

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
    fn case(&self) -> &Case {
        &self.scenario.case
    }

    fn voice(&self) -> Voice {
        Voice::of(self.case())
    }

    /// A document with all but the answer. An error comes before that.
    fn document(&self, title: &str) -> Document {
        let Context {
            subject,
            caveats,
            findings,
            assumptions,
        } = &self.context;
        let findings = || {
            findings
                .iter()
                .filter(|finding| !finding.code.is_the_answer())
        };
        let errors = findings().filter(|finding| finding.severity == Severity::Error);
        let below = findings()
            .filter(|finding| finding.severity != Severity::Error || finding.fix.is_some());
        Document {
            title: title.into(),
            subject: subject.line(),
            caveats: errors
                .map(|error| format!("Error: {}", error.message))
                .chain(caveats.clone())
                .collect(),
            notes: vec![
                Section::new("Findings", below.map(|finding| self.finding(finding))),
                Section::new(
                    "Assumptions",
                    (!assumptions.is_empty()).then(|| Block::List(assumptions.clone())),
                ),
                Section::of_pages("About this report", self.about()),
            ],
            ..Document::default()
        }
    }

    fn finding(&self, finding: &Finding) -> Block {
        let dialect = self.case().rules().dialect();
        Block::Warning {
            label: match finding.severity {
                Severity::Note => "Note",
                Severity::Warning => "Warning",
                Severity::Error => "Error",
            },
            text: finding.message.clone(),
            fix: finding
                .fix
                .as_ref()
                .map(|fix| dialect.lines(fix))
                .unwrap_or_default(),
        }
    }

    fn about(&self) -> Vec<Block> {
        let subject = &self.context.subject;
        let mut blocks = vec![Block::Paragraph(format!(
            "Made by splitsim {}.",
            subject.version
        ))];
        if subject.path.is_some() {
            let warning = "This directory lists the path of every input file, in `inventory.csv`. To keep them private, \
                           forward `report.html` alone: it names only the files that it speaks of.";
            blocks.push(Block::Paragraph(warning.into()));
        }
        let words: Vec<_> = self.command.iter().map(|word| quoted(word)).collect();
        blocks.push(Block::Code {
            caption: "To make it again, from this directory:".into(),
            text: format!("splitsim {}", words.join(" ")),
        });
        blocks
    }

    /// The keys of `answer`, and then those that every answer has.
    fn keys(&self, answer: impl Serialize) -> Values {
        let mut keys = values_of(answer);
        keys.extend(values_of(&self.context));
        keys
    }

    fn report(
        &self,
        document: Document,
        rows: impl IntoIterator<Item = impl Serialize>,
        answer: impl Serialize,
    ) -> Report<'static> {
        let rows = rows.into_iter().map(values_of).collect();
        self.report_with(document, csv_of(rows), json_of(self.keys(answer)))
    }

    fn report_with<'e>(&self, document: Document, csv: Export<'e>, json: Export<'e>) -> Report<'e> {
        let worst = self
            .context
            .findings
            .iter()
            .map(|finding| finding.severity)
            .max();
        Report {
            document,
            csv,
            json,
            worst,
        }
    }

    /// A chart is often passed on alone, so it names its workload. `remark` may be empty.
    fn chart(&self, name: &str, title: &str, remark: &str, plot: Plot) -> Block {
        let workload = self.context.subject.line().replace('`', "");
        Block::Chart(Chart {
            name: name.into(),
            title: title.into(),
            subtitle: if remark.is_empty() {
                workload
            } else {
                format!("{workload}. {remark}.")
            },
            plot,
        })
    }

    /// The label and the unit of an axis of what is to be made small.
    fn measure(&self, objective: Objective) -> (String, Unit) {
        match objective {
            Objective::Time => ("Time, with planning".into(), Unit::Seconds),
            Objective::Cost => (self.voice().held_heading(), Unit::Number),
        }
    }

    fn file_sizes(&self) -> Section {
        let chart = || {
            self.chart(
                "file-sizes",
                "File sizes",
                "",
                plots::file_sizes(self.case().dataset()),
            )
        };
        Section::of_pages("The input", self.has_pages.then(chart))
    }

    fn time_by_part(&self, settings: &[(&str, &Estimate)]) -> Block {
        let plot = plots::time_by_part(self.voice(), settings);
        self.chart(
            "time-spent",
            "Time by part",
            "What tasks spend is averaged over those that can run at once",
            plot,
        )
    }

    /// `until` is the least that the time axis shows.
    fn timeline(&self, name: &str, title: &str, attempts: &[AttemptRecord], until: f64) -> Block {
        self.chart(
            name,
            title,
            "Every attempt of one run, after planning",
            plots::timeline(self.voice(), attempts, until),
        )
    }
}

/// The lines that make `fix` to the job of `case`, under captions that say where they go.
fn paste(introduction: &str, case: &Case, fix: &Fix) -> Vec<Block> {
    let Fix { code, properties } = case.completed(fix.clone());
    let dialect = case.rules().dialect();
    let settings = dialect.lines(&properties.into()).join("\n");
    let parts = [
        ("Change the job's input format:", code.unwrap_or_default()),
        (dialect.caption, settings),
    ];
    let mut introduction = Some(introduction);
    let block = |(caption, text): (&str, String)| Block::Code {
        caption: format!("{} {caption}", introduction.take().unwrap_or_default())
            .trim_start()
            .into(),
        text,
    };
    parts
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(block)
        .collect()
}

/// What the user must check before making `fix`. Streaming's input format is an option, and its mapper sees no split.
fn caution(fix: &Fix) -> Option<&'static str> {
    let changes_java = fix.code.as_ref().is_some_and(|code| !code.starts_with('-'));
    changes_java.then_some(
        "A mapper that casts its split to `FileSplit` will throw once the files are combined. \
         Have it read `mapreduce.map.input.file` from its configuration instead.",
    )
}

/// A setting of the split-size dial.
fn size_label(case: &Case, size: u64) -> String {
    case.scan().size_unit().label(size)
}

/// The headings over [`figure_cells`].
fn figure_headings(voice: Voice) -> Vec<String> {
    let headings = [
        &voice.tasks_heading(),
        "Time",
        "95% interval",
        "Of which planning",
        "Bytes read locally",
        &voice.held_heading(),
    ];
    headings.map(|heading| format!("{heading}>")).into()
}

/// A setting's main figures, as every table shows them. Planning is shown where `shows_planning`.
fn figure_cells(case: &Case, estimate: &Estimate, shows_planning: bool) -> Vec<String> {
    vec![
        task_count(estimate),
        total(estimate),
        certainty::margin(case, estimate),
        if shows_planning {
            time(estimate.planning).to_string()
        } else {
            String::new()
        },
        Voice::of(case).local_bytes(estimate),
        held_seconds(estimate),
    ]
}

/// Whether planning is worth a column beside any of these.
fn planning_matters<'a>(estimates: impl IntoIterator<Item = &'a Estimate>) -> bool {
    const NOTICEABLE: f64 = 0.02;
    estimates
        .into_iter()
        .any(|estimate| estimate.planning > NOTICEABLE * estimate.total())
}

/// A table with a name and the main figures in each row, of which the last is the best.
fn figure_table(settings: &[(&str, &Case, &Estimate)]) -> Table {
    let shows_planning = planning_matters(settings.iter().map(|setting| setting.2));
    let row = |(index, &(name, case, estimate)): (usize, &(&str, &Case, &Estimate))| Row {
        cells: [
            vec![name.to_owned()],
            figure_cells(case, estimate, shows_planning),
        ]
        .concat(),
        highlighted: index + 1 == settings.len(),
    };
    let headings = [
        vec![String::new()],
        figure_headings(Voice::of(settings[0].1)),
    ]
    .concat();
    Table::new(&headings, settings.iter().enumerate().map(row).collect())
}
