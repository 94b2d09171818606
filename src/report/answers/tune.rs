//! The report of `tune`.

use serde_json::json;

use super::paste;
use super::{
    Frame, change, container_time, margin, sentence, size_label, tasks, time, unknown_costs,
};
use crate::format::{Format, SizeUnit};
use crate::report::Report;
use crate::report::chart::{Mark, Plot, Point, Role, Series, Unit};
use crate::report::document::{Block, Figure, Row, Section, Table};
use crate::report::export::{Values, figures, number, properties, values};
use crate::report::plots::{
    axis, chart, curves, time_point, timeline, wave_guides, where_time_goes,
};
use crate::sim::AttemptRecord;
use crate::study::{Candidate, Estimate, Objective, Tuning};
use crate::units::{counted, percent};

const CAST_WARNING: &str = "A mapper that casts its split to `FileSplit` will throw under `combine`. \
    Have it read `mapreduce.map.input.file` from its configuration instead.";

/// `attempts` are those of one run today and of one after the change, if there are to be pages.
pub(crate) fn tuned(
    frame: &Frame,
    tuning: &Tuning,
    attempts: [&[AttemptRecord]; 2],
) -> Report<'static> {
    let (scenario, advised, format) = (
        &frame.scenario.case,
        &tuning.estimate,
        tuning.scenario.format(),
    );
    let mut document = frame.document("Tuning report");
    document
        .caveats
        .extend(tuning.sensitivity.as_ref().map(unknown_costs));
    document.headline = headline(frame, tuning);
    let today = tuning.current.as_ref().ok();
    document.figures = key_figures(tuning);

    let (low, high) = tuning.nearly_as_good;
    let range = match low < high {
        true => format!(
            "Any size from {} to {} is within 5% of the best.",
            size_label(scenario, low),
            size_label(scenario, high)
        ),
        false => format!(
            "The best size is {}, and the sizes next to it are over 5% worse.",
            size_label(scenario, low)
        ),
    };
    let reason = reason(tuning);
    document.lead.push(Block::Paragraph(
        format!("{reason} {range}").trim_start().into(),
    ));
    let plain = tuning
        .without_code
        .as_ref()
        .and_then(|(_, pick)| pick.as_ref());
    let settings_of = |pick: &Candidate| scenario.scan().properties_for(pick.size);
    document.lead.extend(tuning.size.map(|_| {
        paste(
            "",
            scenario,
            super::changed(scenario, &tuning.scenario, &tuning.properties),
        )
    }));
    if tuning.without_code.is_some() {
        if format == Format::Combine {
            document.lead.push(Block::Warning {
                text: CAST_WARNING.into(),
                fix: Vec::new(),
            });
        }
        document.lead.push(match plain {
            Some(pick) => Block::Code {
                caption: format!(
                    "With no change to the code, the best is {}, at {}:",
                    size_label(scenario, pick.size),
                    time(pick.estimate.total())
                ),
                text: scenario
                    .rules()
                    .dialect()
                    .lines(&settings_of(pick).into())
                    .join("\n"),
            },
            None => Block::Paragraph(format!(
                "With no change to the code, no setting helps: `{}` makes a task of every file.",
                scenario.format()
            )),
        });
    }

    let compared = [
        ("Today", today),
        ("No code change", plain.map(|pick| &pick.estimate)),
        ("Advised", tuning.size.map(|_| advised)),
    ];
    let compared: Vec<_> = compared
        .into_iter()
        .filter_map(|(name, estimate)| Some((name, estimate?)))
        .collect();
    // One scale shows the gain best, unless it would squeeze the shorter run flat.
    let until = today
        .map(|today| today.job.mean)
        .filter(|&before| before < 3.0 * advised.job.mean)
        .unwrap_or(0.0);
    let runs = [
        ("timeline-today", "Today", attempts[0]),
        ("timeline-advised", "With the advice", attempts[1]),
    ];
    let timelines = runs
        .into_iter()
        .filter(|run| !run.2.is_empty())
        .map(|(name, title, attempts)| timeline(name, title, attempts, until));
    document.sections = vec![
        Section::new("In figures", [Block::Table(table(&compared))]),
        frame.file_sizes(),
        Section::of_pages("Every size that was tried", [curve(frame, tuning)]),
        Section::of_pages("Before and after", timelines),
        Section::of_pages("Where the time goes", [where_time_goes(&compared)]),
    ];

    let tried = tuning
        .curve
        .iter()
        .chain(tuning.without_code.iter().flat_map(|(curve, _)| curve));
    let row = |candidate: &Candidate| -> Values {
        let setting = values([
            ("format", json!(candidate.scenario.format().name())),
            ("split_size", json!(candidate.size)),
        ]);
        setting
            .into_iter()
            .chain(figures(Ok(&candidate.estimate)))
            .collect()
    };
    let without_code = tuning.without_code.as_ref().map(|_| {
        let best = plain.map(|pick| &pick.estimate).or(today);
        json!({"format": scenario.format().name(), "properties": properties(&plain.map(settings_of).unwrap_or_default()), "job_s": best.map(|best| number(best.job.mean, 3))})
    });
    let mut answer = values([
        ("properties", properties(&tuning.properties)),
        ("format", json!(format.name())),
        ("current_job_s", json!(today.map(|today| number(today.job.mean, 3)))),
        ("current", figures(tuning.current.as_ref()).into()),
        ("time_ratio", json!(tuning.ratio.map(|ratio| json!({"mean": number(ratio.mean, 4), "low": number(ratio.low, 4), "high": number(ratio.high, 4)})))),
        ("split_size", json!(tuning.size)),
        ("nearly_as_good", json!([low, high])),
        ("reason", json!(reason)),
        ("without_code", json!(without_code)),
        ("survives_unknown_costs", json!(tuning.sensitivity.as_ref().map(crate::study::Sensitivity::survives))),
    ]);
    answer.extend(figures(Ok(advised)));
    frame.report(document, tried.map(row).collect(), answer)
}

fn headline(frame: &Frame, tuning: &Tuning) -> String {
    let (advised, after) = (&tuning.estimate, time(tuning.estimate.total()));
    let Some(size) = tuning.size else {
        return format!("Today's setting is already fine, at {after}: no other is clearly better.");
    };
    let size = size_label(&frame.scenario.case, size);
    let advice = match () {
        _ if tuning.without_code.is_some() => format!("Combine the files into splits of {size}"),
        _ => format!("Use splits of {size}"),
    };
    match (&tuning.current, tuning.ratio) {
        (Ok(today), _) if tuning.goal.objective == Objective::Cost => format!(
            "{advice}: container time goes from {} to {}, and the job from {} to {after}.",
            container_time(today),
            container_time(advised),
            time(today.total())
        ),
        (Ok(today), Some(ratio)) => {
            format!(
                "{advice}: {after} instead of {}, {}.",
                time(today.total()),
                change(ratio.mean)
            )
        }
        (today, _) => {
            let why = today.as_ref().err().map_or("", crate::Error::message);
            format!("Today's setting would be refused: {why}. {advice}, which takes {after}.")
        }
    }
}

fn key_figures(tuning: &Tuning) -> Vec<Figure> {
    let (advised, today) = (
        &tuning.estimate,
        tuning
            .current
            .as_ref()
            .ok()
            .filter(|_| tuning.size.is_some()),
    );
    let from = |figure: &dyn Fn(&Estimate) -> String| {
        today.map_or(String::new(), |today| format!("from {}", figure(today)))
    };
    let mut all = vec![Figure::new(
        "Time, with planning",
        time(advised.total()),
        from(&|today| time(today.total()).to_string()),
    )];
    all.extend(
        tuning
            .ratio
            .map(|ratio| Figure::new("Time saved", percent(1.0 - ratio.mean), saving_range(ratio))),
    );
    all.push(Figure::new("Map tasks", tasks(advised), from(&tasks)));
    all.push(Figure::new(
        "Container time",
        container_time(advised),
        from(&container_time),
    ));
    all
}

fn saving_range(ratio: crate::study::Interval) -> String {
    format!(
        "{:.1}% to {:.1}%",
        100.0 * (1.0 - ratio.high),
        100.0 * (1.0 - ratio.low)
    )
}

/// The gain with its interval, and the part of the time that falls most.
fn reason(tuning: &Tuning) -> String {
    let advised = &tuning.estimate;
    let waves = super::waves(advised);
    let (Ok(today), Some(ratio)) = (&tuning.current, tuning.ratio) else {
        return sentence(&format!(
            "that is {}, in {waves}",
            counted(advised.splits.round() as usize, "task")
        ));
    };
    let falls = today
        .parts()
        .into_iter()
        .zip(advised.parts())
        .max_by(|one, other| (one.0.1 - one.1.1).total_cmp(&(other.0.1 - other.1.1)));
    let falls = falls.map(|((part, before), after)| ((part.label(), before), after));
    let Some(((part, before), (_, after))) = falls.filter(|_| ratio.mean < 1.0) else {
        return format!(
            "{} tasks become {}, in {waves}.",
            tasks(today),
            tasks(advised)
        );
    };
    format!(
        "{} tasks become {}, in {waves}, which cuts {part} from {} to {}. The time saved is {}, with 95% confidence.",
        tasks(today),
        tasks(advised),
        time(before),
        time(after),
        saving_range(ratio)
    )
}

fn table(compared: &[(&str, &Estimate)]) -> Table {
    let row = |(index, &(name, estimate)): (usize, &(&str, &Estimate))| {
        let (job, planning) = (
            time(estimate.job.mean).to_string(),
            time(estimate.planning).to_string(),
        );
        let cells = vec![
            name.into(),
            tasks(estimate),
            job,
            margin(estimate),
            planning,
            percent(estimate.locality[0]),
            container_time(estimate),
        ];
        Row {
            cells,
            highlighted: index + 1 == compared.len(),
        }
    };
    Table::new(
        &[
            "",
            "Tasks>",
            "Job time>",
            "95%>",
            "Planning>",
            "Local>",
            "Containers>",
        ],
        compared.iter().enumerate().map(row).collect(),
    )
}

fn curve(frame: &Frame, tuning: &Tuning) -> Block {
    let (scenario, by_time) = (
        &frame.scenario.case,
        tuning.goal.objective == Objective::Time,
    );
    let series = |curve: &[Candidate]| {
        let point = |candidate: &Candidate| {
            let (estimate, label) = (&candidate.estimate, size_label(scenario, candidate.size));
            let point = time_point(candidate.size as f64, &label, estimate, estimate.planning);
            if by_time {
                point
            } else {
                Point {
                    y: estimate.container_seconds,
                    band: None,
                    tip: format!("{label}: {}", container_time(estimate)),
                    ..point
                }
            }
        };
        Some(Series {
            name: curve.first()?.scenario.format().to_string(),
            joined: true,
            points: curve.iter().map(point).collect(),
        })
    };
    let all = series(&tuning.curve).into_iter().chain(
        tuning
            .without_code
            .as_ref()
            .and_then(|(curve, _)| series(curve)),
    );
    let x_axis = if scenario.scan().size_unit() == SizeUnit::Lines {
        axis("Lines a map", Unit::Number, true)
    } else {
        axis("Split size", Unit::Bytes, true)
    };
    let (label, unit) = if by_time {
        ("Planning and job time", Unit::Seconds)
    } else {
        ("Container-seconds", Unit::Number)
    };
    let mut plot = curves(x_axis, label, unit, all.collect());
    let mark = |role, name: &str, size: u64, estimate: &Estimate| {
        let (y, text) = if by_time {
            (estimate.total(), time(estimate.total()).to_string())
        } else {
            (estimate.container_seconds, container_time(estimate))
        };
        Mark {
            x: size as f64,
            y,
            label: format!("{name}: {text}"),
            role,
        }
    };
    plot.marks.extend(
        tuning
            .size
            .map(|size| mark(Role::Best, "Advised", size, &tuning.estimate)),
    );
    plot.marks.extend(tuning.current.iter().map(|today| {
        let size = scenario
            .scan()
            .split_size()
            .unwrap_or((scenario.scan().amount() as f64 / today.splits.max(1.0)) as u64);
        mark(Role::Current, "Today", size, today)
    }));
    plot.guides = wave_guides(
        &tuning
            .curve
            .iter()
            .map(|candidate| (candidate.size as f64, &candidate.estimate))
            .collect::<Vec<_>>(),
    );
    let title = format!(
        "{} by split size",
        if by_time { "Time" } else { "Container-seconds" }
    );
    chart(
        "job-time",
        &title,
        "Sizes near the best had the most runs",
        Plot::Curves(plot),
    )
}
