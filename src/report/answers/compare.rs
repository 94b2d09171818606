//! The report of `compare`.

use super::certainty::{objection, what_is_guessed};
use super::{Frame, caution, figure_cells, figure_headings, nights, paste, planning_matters};
use crate::report::Report;
use crate::report::chart::{Bar, BarPart, Bars, Plot};
use crate::report::context::sentence;
use crate::report::document::{Block, Figure, Row, Section, Table};
use crate::report::plots::axis;
use crate::report::words::{Voice, capitalised, change, time, total};
use crate::study::{Compaction, Compared, Comparison, Entry, Estimate, Objective, guessed_costs};
use crate::units::{Bytes, counted, grouped};

pub(crate) fn compared(frame: &Frame, comparison: &Comparison) -> Report<'static> {
    let entries = &comparison.entries;
    let names: Vec<_> = (0..entries.len())
        .map(|index| capitalised_name(comparison, index))
        .collect();
    let ran: Vec<_> = names
        .iter()
        .zip(entries)
        .filter_map(|(name, entry)| Some((name.as_str(), entry.estimate.as_ref().ok()?)))
        .collect();
    let mut document = frame.document(if comparison.of == Compared::Strategies {
        "Small files"
    } else {
        "Comparison"
    });
    if comparison.of == Compared::Scenarios {
        document.subject = format!(
            "{}, on paired runs. The first has {}",
            counted(entries.len(), "scenario"),
            document.subject
        );
    }
    document.headline = headline(comparison);
    let figure = |&(name, estimate): &(&str, &Estimate)| {
        Figure::new(
            name,
            total(estimate),
            counted(estimate.splits.round() as usize, "task"),
        )
    };
    document.figures = ran.iter().take(4).map(figure).collect();
    document
        .lead
        .push(Block::Table(table(frame, comparison, &names)));
    document
        .lead
        .extend(remarks(frame, comparison).into_iter().map(Block::Paragraph));

    let mut settings = Vec::new();
    for (name, entry) in names
        .iter()
        .zip(entries)
        .filter(|(_, entry)| !entry.fix.is_empty())
    {
        settings.extend(paste(&format!("{name}."), &entry.case, &entry.fix));
        settings.extend(caution(&entry.fix).map(|caution| Block::Paragraph(caution.into())));
    }
    let on_nights = comparison
        .verdict
        .as_ref()
        .map_or(&[][..], |verdict| &verdict.nights);
    document.sections = vec![
        Section::new("Tuned settings", settings),
        Section::of_pages(
            "Time and cost",
            [
                bars(frame, "job-time", Objective::Time, &ran),
                bars(frame, "container-seconds", Objective::Cost, &ran),
            ],
        ),
        nights::section(
            frame,
            [&names[comparison.baseline], &names[comparison.fastest]],
            on_nights,
            Objective::Time,
        ),
        Section::of_pages("Where the time goes", [frame.time_by_part(&ran)]),
        frame.file_sizes(),
    ];
    frame.report(document, entries.iter().map(Entry::row), comparison)
}

/// An engine that packs files together anyway can only have its split size tuned.
fn combines(comparison: &Comparison) -> bool {
    comparison.entries[1].case.format() != comparison.entries[0].case.format()
}

/// What an entry is called within a sentence.
fn name(comparison: &Comparison, index: usize) -> String {
    let entry = &comparison.entries[index];
    match comparison.of {
        Compared::Scenarios => format!("`{}`", entry.name),
        Compared::Engines => entry.case.rules().title().into(),
        Compared::Strategies => match index {
            0 => "leaving the files",
            1 if combines(comparison) => "combining the files",
            1 => "tuning the split size",
            _ => "compacting the files",
        }
        .into(),
    }
}

/// What it is called in a table or a chart.
fn capitalised_name(comparison: &Comparison, index: usize) -> String {
    match comparison.of {
        Compared::Scenarios => comparison.entries[index].name.clone(),
        Compared::Engines => name(comparison, index),
        Compared::Strategies if index == 1 && !combines(comparison) => "Tune".into(),
        Compared::Strategies => capitalised(&comparison.entries[index].name),
    }
}

fn headline(comparison: &Comparison) -> String {
    let ran = || {
        comparison
            .entries
            .iter()
            .enumerate()
            .filter_map(|(index, entry)| Some((index, entry.estimate.as_ref().ok()?)))
    };
    let Some((_, best)) = ran().find(|&(index, _)| index == comparison.fastest) else {
        return String::new();
    };
    let winner = match &comparison.compaction {
        Some(compaction) if comparison.fastest == 2 => {
            format!("compacting to files of {}", Bytes(compaction.file_size))
        }

        _ => name(comparison, comparison.fastest),
    };
    let others = ran().filter(|&(index, _)| index != comparison.fastest);
    let Some((index, next)) = others.min_by(|one, other| one.1.total().total_cmp(&other.1.total()))
    else {
        return format!("Only {winner} can run, in {}.", total(best));
    };
    let second = name(comparison, index);
    sentence(&if best
        .over(
            next,
            &comparison.entries[comparison.fastest].case,
            Objective::Time,
        )
        .high
        < 1.0
    {
        format!(
            "{winner} is fastest: {}, where {second} takes {}. That is {}",
            total(best),
            total(next),
            change(best.total() / next.total())
        )
    } else {
        format!(
            "{winner} takes {} and {second} {}. The difference is within the noise",
            total(best),
            total(next)
        )
    })
}

fn remarks(frame: &Frame, comparison: &Comparison) -> Vec<String> {
    let mut remarks = Vec::new();
    for (index, entry) in comparison.entries.iter().enumerate() {
        let refusal = entry.estimate.as_ref().err();
        remarks.extend(refusal.map(|refusal| {
            sentence(&format!(
                "{} would be refused: {}",
                name(comparison, index),
                refusal.message()
            ))
        }));
    }
    if let Some(verdict) = &comparison.verdict {
        let move_to = format!(
            "Changing from {} to {}",
            name(comparison, comparison.baseline),
            name(comparison, comparison.fastest)
        );
        remarks.push(match objection(verdict, frame.voice().words.held) {
            Some(objection) => format!("{move_to} is not advised: {objection}."),
            None => format!(
                "{move_to} is worth it. {}",
                nights::summary(&verdict.nights, Objective::Time).unwrap_or_default()
            ),
        });
    }
    remarks.extend(
        comparison
            .compaction
            .iter()
            .map(|compaction| payback(frame.voice(), compaction, &name(comparison, 1))),
    );
    let guessed = guessed_costs(frame.case());
    if !guessed.is_empty() {
        remarks.push(sentence(&format!(
            "{}, so trust a large difference more than any one time",
            what_is_guessed(&guessed)
        )));
    }
    remarks
}

/// What compacting costs, and how many runs repay that against each other way.
fn payback(voice: Voice, compaction: &Compaction, second_way: &str) -> String {
    let repaid = |runs: Option<u64>| {
        runs.map_or("never pays".into(), |runs| {
            format!("pays after {}", counted(runs as usize, "run"))
        })
    };
    format!(
        "Compacting to files of {} takes about {} and {} {}-seconds, once. Against leaving the files it {}, and against {second_way} it {}.",
        Bytes(compaction.file_size),
        time(compaction.seconds),
        grouped(compaction.container_seconds as u64),
        voice.words.held,
        repaid(compaction.runs_to_repay),
        repaid(compaction.runs_to_repay_against_combine)
    )
}

fn table(frame: &Frame, comparison: &Comparison, names: &[String]) -> Table {
    let voice = frame.voice();
    let shows_planning =
        planning_matters(comparison.entries.iter().flat_map(|entry| &entry.estimate));
    let row = |(index, entry): (usize, &Entry)| {
        let mut cells = vec![names[index].clone()];
        match (&entry.estimate, entry.time_ratio) {
            (Ok(estimate), Some(ratio)) => {
                cells.extend(figure_cells(&entry.case, estimate, shows_planning));
                cells.push(match comparison.of {
                    Compared::Strategies if voice.has_locality => {
                        grouped(entry.namenode_objects() as u64)
                    }
                    _ => String::new(),
                });
                cells.push(match () {
                    () if index == comparison.baseline => String::new(),
                    () if (ratio.low..=ratio.high).contains(&1.0) => "no real difference".into(),
                    () => change(ratio.mean),
                });
            }
            _ => cells.extend(["", "refused"].map(String::from)),
        }
        Row {
            cells,
            highlighted: index == comparison.fastest,
        }
    };
    let last = vec!["NameNode objects>".to_owned(), "Against the first".into()];
    let mut headings = [vec![String::new()], figure_headings(voice), last].concat();
    if comparison
        .entries
        .iter()
        .any(|entry| entry.case.format().engine() != frame.case().format().engine())
    {
        headings[1] = "Tasks>".into();
        headings[6] = "Slot-seconds>".into();
    }
    Table::new(
        &headings,
        comparison.entries.iter().enumerate().map(row).collect(),
    )
}

fn bars(frame: &Frame, name: &str, objective: Objective, ran: &[(&str, &Estimate)]) -> Block {
    let (title, unit) = frame.measure(objective);
    let bar = |&(label, estimate): &(&str, &Estimate)| Bar {
        label: label.into(),
        values: vec![objective.figure(estimate)],
        interval: None,
    };
    let bars = Bars {
        axis: axis(&title, unit, false),
        parts: vec![BarPart {
            name: title.clone(),
            colour: 0,
        }],
        bars: ran.iter().map(bar).collect(),
    };
    frame.chart(name, &title, "", Plot::Bars(bars))
}
