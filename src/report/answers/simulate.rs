//! The report of `simulate`.

use indexmap::IndexMap;
use serde::Serialize;

use super::Frame;
use super::certainty::{margin, over_guesses};
use crate::format::Format;
use crate::report::Report;
use crate::report::document::{Block, Figure, Row, Section, Table};
use crate::report::words::{Voice, held_seconds, task_count, time, total};
use crate::sim::{AttemptRecord, Part};
use crate::study::{Estimate, Guessed, Rounded, Seconds};
use crate::units::{counted, percent, significant};

pub(crate) struct Simulated<'a> {
    pub estimate: &'a Estimate,
    pub guessed: Option<Guessed>,
    /// The time if the maps put out as much as they read, where nobody said how much they do.
    pub with_full_output: Option<f64>,
    /// Those of the first run, if there are to be pages.
    pub attempts: &'a [AttemptRecord],
}

#[derive(Serialize)]
struct Keys<'a> {
    #[serde(flatten)]
    estimate: &'a Estimate,
    format: Format,
    bottleneck: Part,
    breakdown_s: IndexMap<&'static str, Seconds>,
}

pub(crate) fn simulated(frame: &Frame, simulated: &Simulated) -> Report<'static> {
    let estimate = simulated.estimate;
    let voice = frame.voice();
    let mut document = frame.document("Simulation");
    document.headline = headline(frame, simulated);
    document.figures = vec![
        Figure::new(
            "Time, with planning",
            total(estimate),
            margin(frame.case(), estimate),
        ),
        Figure::new(
            &voice.tasks_heading(),
            task_count(estimate),
            voice.waves(estimate),
        ),
        Figure::new(&voice.held_heading(), held_seconds(estimate), ""),
    ];
    document.figures.extend(
        voice
            .has_locality
            .then(|| Figure::new("Bytes read locally", voice.local_bytes(estimate), "")),
    );
    if let Some(mut guessed) = simulated.guessed.clone() {
        guessed.total_s.high = guessed
            .total_s
            .high
            .max(simulated.with_full_output.unwrap_or(0.0));
        document.lead.push(Block::Paragraph(over_guesses(&guessed)));
    }
    document.lead.push(Block::List(facts(voice, estimate)));

    let timeline = || frame.timeline("timeline", "Timeline", simulated.attempts, 0.0);
    document.sections = vec![
        Section::new(
            "Where the time goes",
            [
                parts(voice, estimate),
                frame.time_by_part(&[("This setting", estimate)]),
            ],
        ),
        Section::of_pages("One run", frame.has_pages.then(timeline)),
        frame.file_sizes(),
    ];
    let keys = Keys {
        estimate,
        format: frame.case().format(),
        bottleneck: estimate.bottleneck(),
        breakdown_s: estimate
            .parts()
            .into_iter()
            .map(|(part, seconds)| (part.into(), Rounded(seconds)))
            .collect(),
    };
    frame.report(document, [estimate], keys)
}

fn share_of(estimate: &Estimate, seconds: f64) -> String {
    percent(seconds / estimate.total().max(f64::MIN_POSITIVE))
}

fn headline(frame: &Frame, simulated: &Simulated) -> String {
    let estimate = simulated.estimate;
    if let Some(slowest) = simulated
        .with_full_output
        .filter(|&slowest| slowest > 1.05 * estimate.total())
    {
        return format!(
            "The job takes {} if its maps put out nothing, and {} if they put out as much as they read. Set `job.output` to narrow that.",
            total(estimate),
            time(slowest)
        );
    }
    let part = estimate.bottleneck();
    let with_margin = format!("{} {}", total(estimate), margin(frame.case(), estimate));
    format!(
        "The job takes {}. The largest part, {}, is {}.",
        with_margin.trim_end(),
        share_of(estimate, estimate.parts()[&part]),
        frame.voice().part(part)
    )
}

fn facts(voice: Voice, estimate: &Estimate) -> Vec<String> {
    /// A percentile means nothing after fewer runs.
    const RUNS_FOR_A_PERCENTILE: usize = 20;
    let mut facts = vec![format!(
        "It runs {} in {}, for {}.",
        voice.tasks(estimate),
        voice.waves(estimate),
        voice.held(estimate)
    )];
    if voice.has_locality {
        let [node, rack, off_rack] = estimate.locality.map(percent);
        facts.push(format!(
            "{} of the bytes are read locally. Of the tasks, {node} are node-local, {rack} rack-local and {off_rack} off-rack.",
            voice.local_bytes(estimate)
        ));
    }
    if estimate.runs >= RUNS_FOR_A_PERCENTILE {
        let bound = time(estimate.planning + estimate.job_p95);
        facts.push(format!(
            "Of {}, 95% finish within {bound}.",
            counted(estimate.runs, "run")
        ));
    }
    facts.push(format!(
        "No schedule of these tasks could take less than {}.",
        time(estimate.planning + estimate.lower_bound)
    ));
    if estimate.failed_attempts + estimate.killed_attempts >= 0.05 {
        let [failed, killed] = [estimate.failed_attempts, estimate.killed_attempts]
            .map(|count| significant((count * 10.0).round() / 10.0));
        facts.push(format!(
            "Attempts lost in an average run: {failed} failed and {killed} killed."
        ));
    }
    facts
}

fn parts(voice: Voice, estimate: &Estimate) -> Block {
    const WORTH_A_ROW: f64 = 0.0005;
    let row = |(part, seconds)| Row {
        cells: vec![
            voice.part(part),
            time(seconds).to_string(),
            share_of(estimate, seconds),
        ],
        highlighted: part == estimate.bottleneck(),
    };
    let parts = estimate
        .parts()
        .into_iter()
        .filter(|(_, seconds)| *seconds >= WORTH_A_ROW * estimate.total());
    Block::Table(Table::new(
        &["Part", "Time>", "Share>"],
        parts.map(row).collect(),
    ))
}
