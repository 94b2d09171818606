//! The report of `sweep`.

use indexmap::IndexSet;
use serde::Serialize;

use super::certainty::{objection, of_gain, over_guesses};
use super::sweep_charts::charts;
use super::{Frame, figure_cells, figure_headings, nights, paste, planning_matters};
use crate::conf::Properties;
use crate::format::Format;
use crate::report::Report;
use crate::report::context::sentence;
use crate::report::document::{Block, Figure, Row, Section, Table};
use crate::report::words::{change, task_count, total};
use crate::study::{Estimate, Objective, Setting, Sweep};
use crate::units::counted;

/// The most rows that a table shows. Past that it shows the best of them.
const MOST_ROWS: usize = 100;

#[derive(Serialize)]
struct Keys<'a> {
    format: Format,
    #[serde(flatten)]
    sweep: &'a Sweep,
}

pub(crate) fn swept(frame: &Frame, sweep: &Sweep) -> Report<'static> {
    let best = sweep.settings[sweep.best]
        .estimate
        .as_ref()
        .expect("the best setting is not refused");
    let voice = frame.voice();
    let mut document = frame.document("Sweep");
    document.headline = headline(sweep, best);
    document.figures = vec![
        Figure::new("Best time", total(best), ""),
        Figure::new(&voice.tasks_heading(), task_count(best), ""),
    ];
    document.figures.extend(
        sweep
            .current
            .iter()
            .map(|today| Figure::new("Today", total(today), voice.tasks(today))),
    );

    let mut charts = charts(frame, sweep).into_iter();
    document.lead.extend(charts.next());
    document.lead.extend(table(frame, sweep));
    document.lead.extend(advice(frame, sweep));
    let refusals: IndexSet<_> = sweep
        .settings
        .iter()
        .filter_map(|setting| Some(sentence(setting.estimate.as_ref().err()?.message())))
        .collect();
    let on_nights = sweep
        .verdict
        .as_ref()
        .map_or(&[][..], |verdict| &verdict.nights);
    document.sections = vec![
        Section::new(
            "Refused",
            (!refusals.is_empty()).then(|| Block::List(refusals.into_iter().take(3).collect())),
        ),
        nights::section(frame, ["Today", "Best"], on_nights, Objective::Time),
        Section::of_pages("Other figures", charts),
        frame.file_sizes(),
    ];
    frame.report(
        document,
        &sweep.settings,
        Keys {
            format: frame.case().format(),
            sweep,
        },
    )
}

/// `split size 1 GiB with nodes 20`.
pub(super) fn described(sweep: &Sweep, setting: &Setting) -> String {
    let parts = sweep
        .dimensions
        .iter()
        .zip(&setting.levels)
        .map(|(dimension, level)| format!("{} {}", dimension.name, level.label));
    parts.collect::<Vec<_>>().join(" with ")
}

/// The earlier setting that makes the same splits on the same cluster, if there is one.
fn twin(setting: &Setting) -> Option<usize> {
    setting.estimate.as_ref().ok()?.same_as
}

fn headline(sweep: &Sweep, best: &Estimate) -> String {
    let against_today = match &sweep.current {
        _ if sweep.current_setting == Some(sweep.best) => ". That is today's setting".into(),
        Ok(today) => format!(
            " against {} today, {}",
            total(today),
            change(best.total() / today.total())
        ),
        Err(refusal) => format!(". Today's would be refused: {}", refusal.message()),
    };
    if sweep.settings.len() > 1
        && sweep.settings[1..]
            .iter()
            .all(|setting| twin(setting) == Some(0))
    {
        format!(
            "All these settings give the same splits: {}{against_today}.",
            total(best)
        )
    } else {
        format!(
            "The best setting is {}: {}{against_today}.",
            described(sweep, &sweep.settings[sweep.best]),
            total(best)
        )
    }
}

/// Whether to change to the best setting, and how.
fn advice(frame: &Frame, sweep: &Sweep) -> Vec<Block> {
    let verdict = sweep.verdict.as_ref();
    if let Some(objection) =
        verdict.and_then(|verdict| objection(verdict, frame.voice().words.held))
    {
        return vec![Block::Paragraph(format!(
            "A change to the best of these is not advised: {objection}."
        ))];
    }
    let certainty = match verdict {
        Some(verdict) => of_gain(
            sweep.guessed.as_ref(),
            verdict.time_ratio,
            &verdict.estimate,
        ),
        None => sweep.guessed.as_ref().map(over_guesses),
    };
    let best = &sweep.settings[sweep.best];
    let properties = properties_of(frame, sweep, best);
    let mut blocks = Vec::new();
    if !properties.is_empty() && sweep.current_setting != Some(sweep.best) {
        blocks.extend(paste(
            "",
            best.case.as_ref().unwrap_or(frame.case()),
            &properties.into(),
        ));
    }
    let on_nights = verdict.and_then(|verdict| nights::summary(&verdict.nights, Objective::Time));
    blocks.extend(on_nights.into_iter().chain(certainty).map(Block::Paragraph));
    blocks
}

fn properties_of(frame: &Frame, sweep: &Sweep, setting: &Setting) -> Properties {
    let mut properties = Properties::default();
    for (dimension, level) in sweep.dimensions.iter().zip(&setting.levels) {
        if let Some(prop) = dimension.prop {
            properties.set(prop, level.plain.as_str());
        }
        if dimension.is_split_size {
            properties = properties.with(
                &frame
                    .case()
                    .scan()
                    .properties_for(level.number.unwrap_or(1.0) as u64),
            );
        }
    }
    properties
}

/// The settings in runs that differ in the last key alone and give the same splits.
fn folded(sweep: &Sweep) -> Vec<Vec<usize>> {
    let original = |index: usize| twin(&sweep.settings[index]).unwrap_or(index);
    let other_keys = |index: usize| {
        sweep.settings[index]
            .levels
            .split_last()
            .map(|(_, others)| others)
    };
    let all: Vec<_> = (0..sweep.settings.len()).collect();
    let runs = all.chunk_by(|&one, &next| {
        original(one) == original(next) && other_keys(one) == other_keys(next)
    });
    runs.map(<[usize]>::to_vec).collect()
}

fn table(frame: &Frame, sweep: &Sweep) -> Vec<Block> {
    let mut shown = folded(sweep);
    let is_cut = shown.len() > MOST_ROWS;
    let time = |same: &[usize]| {
        sweep.settings[same[0]]
            .estimate
            .as_ref()
            .map_or(f64::MAX, Estimate::total)
    };
    shown.sort_by(|one, other| time(one).total_cmp(&time(other)));
    shown.truncate(MOST_ROWS);
    shown.sort_unstable();

    let shows_planning =
        planning_matters(sweep.settings.iter().flat_map(|setting| &setting.estimate));
    let keys = sweep
        .dimensions
        .iter()
        .map(|dimension| format!("{}>", dimension.name));
    let headings: Vec<_> = keys
        .chain(figure_headings(frame.voice()))
        .chain([String::new()])
        .collect();
    let row = |same: &Vec<usize>| {
        let (first, last) = (
            &sweep.settings[same[0]],
            &sweep.settings[same[same.len() - 1]],
        );
        let mut cells: Vec<_> = first
            .levels
            .iter()
            .map(|level| level.label.clone())
            .collect();
        if let (2.., Some(cell), Some(level)) = (same.len(), cells.last_mut(), last.levels.last()) {
            *cell += &format!(
                " {} {}",
                if same.len() == 2 { "or" } else { "to" },
                level.label
            );
        }
        if let Ok(estimate) = &first.estimate {
            cells.extend(figure_cells(
                first.case.as_ref().unwrap_or(frame.case()),
                estimate,
                shows_planning,
            ));
        }
        cells.resize(headings.len() - 1, String::new());
        cells.push(remarks(sweep, same).join(", "));
        Row {
            cells,
            highlighted: same.contains(&sweep.best),
        }
    };
    let mut blocks = vec![Block::Table(Table::new(
        &headings,
        shown.iter().map(row).collect(),
    ))];
    blocks.extend(is_cut.then(|| {
        Block::Paragraph(format!(
            "These are the best {MOST_ROWS} rows. The CSV has every setting."
        ))
    }));
    blocks
}

fn remarks(sweep: &Sweep, same: &[usize]) -> Vec<String> {
    let setting = &sweep.settings[same[0]];
    let mut remarks = Vec::from_iter(same.contains(&sweep.best).then(|| "best".to_owned()));
    remarks.extend(
        sweep
            .current_setting
            .filter(|today| same.contains(today))
            .map(|_| "today".into()),
    );
    remarks.extend(twin(setting).map(|twin| {
        let labels: Vec<_> = sweep.settings[twin]
            .levels
            .iter()
            .map(|level| level.label.as_str())
            .collect();
        format!("same splits as {}", labels.join(", "))
    }));
    match &setting.estimate {
        Ok(estimate) if estimate.failed_runs > 0 => remarks.push(format!(
            "{} of {} failed",
            estimate.failed_runs,
            counted(estimate.runs, "run")
        )),
        Ok(_) => {}
        Err(_) => remarks.push("refused".into()),
    }
    remarks
}
