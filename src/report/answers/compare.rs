//! The report of `compare`.

use serde_json::json;

use super::paste;
use super::{Frame, change, container_time, margin, sentence, tasks, time};
use crate::report::Report;
use crate::report::chart::{Bar, Bars, Plot, Unit};
use crate::report::document::{Block, Figure, Row, Section, Table};
use crate::report::export::{Values, figures, number, properties, values};
use crate::report::plots::{axis, chart, where_time_goes};
use crate::study::{Compaction, Comparison, Entry, Estimate, Interval};
use crate::units::{counted, grouped};

/// A bar's length and its interval.
type Length = (f64, Option<(f64, f64)>);

/// Whether a ratio differs from 1 by more than chance, and by enough to notice.
fn is_real(ratio: Interval, estimate: &Estimate) -> bool {
    !ratio.contains(1.0) && (ratio.mean - 1.0).abs() > if estimate.runs > 1 { 0.005 } else { 0.1 }
}

pub(crate) fn compared(frame: &Frame, comparison: &Comparison) -> Report<'static> {
    let entries = &comparison.entries;
    let ran: Vec<_> = entries
        .iter()
        .filter_map(|entry| Some((entry.name.as_str(), entry.estimate.as_ref().ok()?)))
        .collect();
    let mut document = frame.document(if comparison.compaction.is_some() {
        "Small files"
    } else {
        "Comparison"
    });
    if frame
        .command
        .iter()
        .filter(|word| word.ends_with(".toml"))
        .count()
        > 1
    {
        document.subject = format!("{}, on paired runs", counted(entries.len(), "scenario"));
    }
    document.headline = headline(comparison);
    document.figures = ran
        .iter()
        .take(4)
        .map(|(name, estimate)| {
            Figure::new(
                name,
                time(estimate.total()),
                format!("{} tasks", tasks(estimate)),
            )
        })
        .collect();
    document.lead.push(Block::Table(table(comparison)));
    let refused = entries.iter().filter_map(|entry| {
        Some(format!(
            "`{}` would be refused: {}.",
            entry.name,
            entry.estimate.as_ref().err()?.message()
        ))
    });
    document.lead.extend(refused.map(Block::Paragraph));
    document.lead.extend(
        comparison
            .compaction
            .iter()
            .map(|compaction| Block::Paragraph(payback(compaction, entries))),
    );

    let mut settings = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.properties.is_empty()) {
        settings.push(paste(
            &format!("`{}`:", entry.name),
            &entry.scenario,
            super::changed(&frame.scenario.case, &entry.scenario, &entry.properties),
        ));
    }
    let bars = |name, title: &str, unit, bar: &dyn Fn(&Estimate) -> Length| {
        let bars = ran.iter().map(|&(label, estimate)| Bar {
            label: label.into(),
            values: vec![bar(estimate).0],
            interval: bar(estimate).1,
        });
        chart(
            name,
            title,
            "",
            Plot::Bars(Bars {
                axis: axis(title, unit, false),
                parts: vec![title.into()],
                bars: bars.collect(),
            }),
        )
    };
    document.sections = vec![
        Section::new("Tuned settings", settings),
        Section::of_pages(
            "Time and cost",
            [
                bars("job-time", "Planning and job time", Unit::Seconds, &|it| {
                    (
                        it.total(),
                        Some((it.job.low + it.planning, it.job.high + it.planning)),
                    )
                }),
                bars(
                    "container-seconds",
                    "Container-seconds",
                    Unit::Number,
                    &|it| (it.container_seconds, None),
                ),
            ],
        ),
        Section::of_pages("Where the time goes", [where_time_goes(&ran)]),
        frame.file_sizes(),
    ];

    let rows: Vec<_> = entries.iter().map(row).collect();
    let detailed = entries.iter().zip(rows.clone()).map(|(entry, mut row)| {
        row.insert("properties".into(), properties(&entry.properties));
        row
    });
    let compaction = comparison.compaction.as_ref().map(|compaction| {
        let repaid = |before: &Entry| {
            Some(compaction.repaid_after(
                before.estimate.as_ref().ok()?,
                entries[2].estimate.as_ref().ok()?,
            ))
        };
        json!({
            "file_size": compaction.file_size.0,
            "seconds": number(compaction.seconds, 1),
            "container_s": number(compaction.container_seconds, 0),
            "runs_to_repay": repaid(&entries[0]).and_then(|[runs, _]| runs),
            "runs_to_repay_against_combine": repaid(&entries[1]).and_then(|[runs, _]| runs),
        })
    });
    let answer = values([
        ("fastest", json!(entries[comparison.fastest].name)),
        ("scenarios", json!(detailed.collect::<Vec<_>>())),
        ("compaction", json!(compaction)),
    ]);
    frame.report(document, rows, answer)
}

fn headline(comparison: &Comparison) -> String {
    let fastest = &comparison.entries[comparison.fastest];
    let Ok(estimate) = &fastest.estimate else {
        return String::new();
    };
    let name = |entry: &Entry| match &comparison.compaction {
        Some(compaction) if entry.name == "compact" => {
            format!("`compact` (to files of {})", compaction.file_size)
        }
        _ => format!("`{}`", entry.name),
    };
    let (winner, total) = (name(fastest), time(estimate.total()));
    match comparison
        .lead
        .map(|(next, ratio)| (name(&comparison.entries[next]), ratio))
    {
        None => format!("Only {winner} can run, in {total}."),
        Some((next, ratio)) if is_real(ratio, estimate) => {
            format!(
                "{winner} is fastest, at {total}: against {next}, {}.",
                change(ratio.mean)
            )
        }
        Some((next, _)) => format!(
            "{winner} and {next} both take about {total}. The difference between them is not real: it is within the noise."
        ),
    }
}

fn table(comparison: &Comparison) -> Table {
    let rows = comparison.entries.iter().enumerate().map(|(index, entry)| {
        let mut cells = vec![entry.name.clone()];
        match (&entry.estimate, entry.ratio) {
            (Ok(estimate), Some(ratio)) => {
                cells.extend([
                    tasks(estimate),
                    time(estimate.total()).to_string(),
                    margin(estimate),
                    container_time(estimate),
                ]);
                cells.push(
                    comparison
                        .compaction
                        .as_ref()
                        .map_or(String::new(), |_| grouped(entry.namenode_objects() as u64)),
                );
                let verdict = if is_real(ratio, estimate) {
                    ""
                } else {
                    ", no real difference"
                };
                let decimals = if ratio.mean < 0.2 { 3 } else { 2 };
                let against = format!(
                    "{:.decimals$} ({:.decimals$} to {:.decimals$}){verdict}",
                    ratio.mean, ratio.low, ratio.high
                );
                cells.push(if index == comparison.baseline {
                    "1".into()
                } else {
                    against
                });
            }
            _ => cells.extend(["", "refused"].map(String::from)),
        }
        Row {
            cells,
            highlighted: index == comparison.fastest,
        }
    });
    Table::new(
        &[
            "",
            "Tasks>",
            "With planning>",
            "95%>",
            "Containers>",
            "NameNode objects>",
            "Time ratio",
        ],
        rows.collect(),
    )
}

/// What compacting costs, and how many runs repay that against each other way.
fn payback(compaction: &Compaction, entries: &[Entry]) -> String {
    let cost = format!(
        "Compacting to files of {} takes about {} and {} container-seconds, once.",
        compaction.file_size,
        time(compaction.seconds),
        grouped(compaction.container_seconds as u64)
    );
    let against = entries[..2].iter().filter_map(|before| {
        let runs = |runs: u64| counted(runs as usize, "run");
        let repaid = match compaction.repaid_after(
            before.estimate.as_ref().ok()?,
            entries[2].estimate.as_ref().ok()?,
        ) {
            [Some(time), Some(cost)] => {
                format!(
                    "is repaid in time after {} and in container-seconds after {}",
                    runs(time),
                    runs(cost)
                )
            }
            [Some(time), None] => format!(
                "is repaid in time after {}, but never in container-seconds",
                runs(time)
            ),
            [None, Some(cost)] => format!(
                "is repaid in container-seconds after {}, but never in time",
                runs(cost)
            ),
            [None, None] => "is never repaid".into(),
        };
        Some(sentence(&format!(
            "against `{}` that {repaid}",
            before.name
        )))
    });
    [cost]
        .into_iter()
        .chain(against)
        .collect::<Vec<_>>()
        .join(" ")
}

fn row(entry: &Entry) -> Values {
    let ratio = |end: fn(Interval) -> f64| json!(entry.ratio.map(|ratio| number(end(ratio), 4)));
    let more = values([
        ("format", json!(entry.scenario.format().name())),
        ("time_ratio", ratio(|it| it.mean)),
        ("time_ratio_low", ratio(|it| it.low)),
        ("time_ratio_high", ratio(|it| it.high)),
        ("namenode_objects", json!(entry.namenode_objects())),
    ]);
    values([("name", json!(entry.name))])
        .into_iter()
        .chain(figures(entry.estimate.as_ref()))
        .chain(more)
        .collect()
}
