//! The report of `sweep`.

use serde_json::json;

use super::{Frame, change, container_time, margin, tasks, time};
use crate::report::Report;
use crate::report::chart::{Axis, Cell, Curves, HeatMap, Mark, Plot, Point, Role, Series, Unit};
use crate::report::document::{Block, Figure, Row, Section, Table};
use crate::report::export::{values, values_of};
use crate::report::plots::{axis, chart, curves, time_point, wave_guides};

use crate::study::{Dimension, Measure};
use crate::study::{Estimate, Setting, Sweep};
use crate::units::percent;

/// The most settings that a table shows. Past that it shows the best of them.
const MOST_ROWS: usize = 100;

pub(crate) fn swept(frame: &Frame, sweep: &Sweep) -> Report<'static> {
    let mut document = frame.document("Sweep");
    let (setting, scenario) = (&sweep.settings[sweep.best], &frame.scenario.case);
    let best = setting
        .estimate
        .as_ref()
        .expect("the best setting is not refused");
    let against_today = match &sweep.current {
        _ if sweep.current_setting == Some(sweep.best) => ", which is today's".into(),
        Ok(today) => format!(
            " against {} today: {}",
            time(today.job.mean),
            change(best.total() / today.total())
        ),
        Err(refusal) => format!(". Today's would be refused: {}", refusal.message()),
    };
    let is_twin = |other: &Setting| {
        other
            .estimate
            .as_ref()
            .is_ok_and(|other| other.same_as == Some(0))
    };
    document.headline = if sweep.settings.len() > 1 && sweep.settings[1..].iter().all(is_twin) {
        format!(
            "All these settings give the same splits, at {}{against_today}.",
            time(best.job.mean)
        )
    } else {
        format!(
            "The best setting is {}, at {}{against_today}.",
            described(sweep, setting),
            time(best.job.mean)
        )
    };
    document.figures = vec![
        Figure::new("Best job time", time(best.job.mean), margin(best)),
        Figure::new("Map tasks", tasks(best), ""),
    ];
    document.figures.extend(sweep.current.iter().map(|today| {
        Figure::new(
            "Today",
            time(today.job.mean),
            format!("{} tasks", tasks(today)),
        )
    }));

    let charts = match sweep
        .dimensions
        .iter()
        .enumerate()
        .filter(|(_, dimension)| dimension.levels.len() > 1)
        .collect::<Vec<_>>()[..]
    {
        [] => Vec::new(),
        [(index, dimension)] => against_one(frame, sweep, index, dimension),
        [(row, _), (column, _), ..] => vec![heat_map(sweep, row, column)],
    };
    let mut charts = charts.into_iter();
    document.lead.extend(charts.next());
    document.lead.push(Block::Table(table(sweep)));
    if sweep.settings.len() > MOST_ROWS {
        document.lead.push(Block::Paragraph(format!(
            "These are the best {MOST_ROWS} settings. The CSV has them all."
        )));
    }
    let refusals: indexmap::IndexSet<_> = sweep
        .settings
        .iter()
        .filter_map(|setting| Some(super::sentence(setting.estimate.as_ref().err()?.message())))
        .collect();
    let mut properties = crate::conf::Properties::default();
    for (dimension, level) in sweep.dimensions.iter().zip(&setting.levels) {
        if let Some(prop) = dimension.prop {
            properties.set(prop, level.plain.as_str());
        }
        if dimension.is_split_size {
            properties = properties.with(
                &scenario
                    .scan()
                    .properties_for(level.number.unwrap_or(1.0) as u64),
            );
        }
    }
    let lines = setting
        .case
        .as_ref()
        .unwrap_or(scenario)
        .rules()
        .dialect()
        .lines(&properties.into());
    document.lead.extend(
        (!lines.is_empty() && sweep.current_setting != Some(sweep.best)).then(|| Block::Code {
            caption: "The best setting:".into(),
            text: lines.join("\n"),
        }),
    );
    document.sections = vec![
        Section::new(
            "Refused",
            (!refusals.is_empty()).then(|| Block::List(refusals.into_iter().take(3).collect())),
        ),
        Section::of_pages("Tasks, locality and cost", charts),
        frame.file_sizes(),
    ];

    let mut answer = values([("format", json!(scenario.format()))]);
    answer.extend(values_of(sweep));
    frame.report(
        document,
        sweep.settings.iter().map(values_of).collect(),
        answer,
    )
}

fn name_of(dimension: &Dimension) -> &str {
    &dimension.name
}

fn described(sweep: &Sweep, setting: &Setting) -> String {
    let parts = sweep
        .dimensions
        .iter()
        .zip(&setting.levels)
        .map(|(dimension, level)| format!("{} {}", name_of(dimension), level.label));
    parts.collect::<Vec<_>>().join(" with ")
}

fn table(sweep: &Sweep) -> Table {
    let mut shown: Vec<_> = (0..sweep.settings.len()).collect();
    let total = |index: usize| {
        sweep.settings[index]
            .estimate
            .as_ref()
            .map_or(f64::MAX, Estimate::total)
    };
    shown.sort_by(|&one, &other| total(one).total_cmp(&total(other)));
    shown.truncate(MOST_ROWS);
    shown.sort_unstable();
    let estimates = || {
        sweep
            .settings
            .iter()
            .filter_map(|setting| setting.estimate.as_ref().ok())
    };
    let shows_planning = estimates().any(|estimate| estimate.planning > 0.02 * estimate.job.mean);
    let rows =
        shown.into_iter().map(|index| {
            let setting = &sweep.settings[index];
            let mut cells: Vec<_> = setting
                .levels
                .iter()
                .map(|level| level.label.clone())
                .collect();
            let mut remarks = Vec::from_iter((index == sweep.best).then(|| "best".to_owned()));
            remarks.extend((Some(index) == sweep.current_setting).then(|| "today".into()));
            match &setting.estimate {
                Ok(estimate) => {
                    let planning = if shows_planning {
                        time(estimate.planning).to_string()
                    } else {
                        String::new()
                    };
                    cells.extend([
                        tasks(estimate),
                        time(estimate.job.mean).to_string(),
                        margin(estimate),
                        planning,
                    ]);
                    cells.extend([percent(estimate.locality[0]), container_time(estimate)]);
                    let twin = estimate.same_as.map(|twin| {
                        sweep.settings[twin]
                            .levels
                            .iter()
                            .map(|level| level.label.as_str())
                    });
                    remarks.extend(twin.map(|labels| {
                        format!("same splits as {}", labels.collect::<Vec<_>>().join(", "))
                    }));
                    remarks.extend((estimate.failed_runs > 0).then(|| {
                        format!("{} of {} runs failed", estimate.failed_runs, estimate.runs)
                    }));
                }
                Err(_) => {
                    cells.extend(vec![String::new(); 6]);
                    remarks.push("refused".into());
                }
            }
            cells.push(remarks.join(", "));
            Row {
                cells,
                highlighted: index == sweep.best,
            }
        });
    let keys = sweep
        .dimensions
        .iter()
        .map(|dimension| format!("{}>", name_of(dimension)));
    let rest = [
        "Tasks>",
        "Job time>",
        "95%>",
        "Planning>",
        "Local>",
        "Containers>",
        "",
    ]
    .map(String::from);
    Table::new(&keys.chain(rest).collect::<Vec<_>>(), rows.collect())
}

/// Job time, tasks, locality and container time against the one key that varies.
fn against_one(frame: &Frame, sweep: &Sweep, index: usize, dimension: &Dimension) -> Vec<Block> {
    let numbers: Option<Vec<_>> = dimension.levels.iter().map(|level| level.number).collect();
    let unit = if dimension.measure == Measure::Size {
        Unit::Bytes
    } else if dimension.measure == Measure::Time {
        Unit::Seconds
    } else {
        Unit::Number
    };
    let numbers = numbers.filter(|numbers| {
        dimension.measure != Measure::Size || numbers.iter().all(|&number| number > 0.0)
    });
    let x_axis = match &numbers {
        Some(numbers) => {
            let (least, most) = numbers
                .iter()
                .fold((f64::MAX, 0f64), |(least, most), &number| {
                    (least.min(number), most.max(number))
                });
            axis(
                name_of(dimension),
                unit,
                least > 0.0 && (dimension.measure == Measure::Size || most >= 8.0 * least),
            )
        }
        None => Axis {
            names: dimension
                .levels
                .iter()
                .map(|level| level.label.clone())
                .collect(),
            ..axis(name_of(dimension), Unit::Number, false)
        },
    };
    let x_of = |setting: usize| {
        numbers
            .as_ref()
            .map_or(setting as f64, |numbers| numbers[setting])
    };
    let placed = sweep
        .settings
        .iter()
        .enumerate()
        .filter_map(|(at, setting)| {
            Some((
                x_of(at),
                setting.levels[index].label.as_str(),
                setting.estimate.as_ref().ok()?,
            ))
        });
    let mut placed: Vec<_> = placed.collect();
    placed.sort_by(|one, other| one.0.total_cmp(&other.0));
    let today = sweep
        .current_setting
        .map(x_of)
        .or(dimension.today.filter(|_| numbers.is_some()));
    let marked = [
        (
            Role::Best,
            "Best",
            Some(x_of(sweep.best)),
            sweep.settings[sweep.best].estimate.as_ref().ok(),
        ),
        (Role::Current, "Today", today, sweep.current.as_ref().ok()),
    ];

    type Figure<'f> = &'f dyn Fn(&Estimate) -> (f64, String);
    let series = |name: &str, figure: Figure| {
        let point = |&(x, label, estimate): &(f64, &str, &Estimate)| Point {
            x,
            y: figure(estimate).0,
            band: None,
            tip: format!("{label}: {}", figure(estimate).1),
        };
        Series {
            name: name.into(),
            joined: numbers.is_some(),
            points: placed.iter().map(point).collect(),
        }
    };
    let marks = |figure: Figure| {
        let mark = |&(role, name, x, estimate): &(Role, &str, Option<f64>, Option<&Estimate>)| {
            let (y, text) = figure(estimate?);
            Some(Mark {
                x: x?,
                y,
                label: format!("{name}: {text}"),
                role,
            })
        };
        marked.iter().filter_map(mark).collect::<Vec<_>>()
    };
    let single = |label: &str, unit, figure: Figure| {
        Plot::Curves(Curves {
            marks: marks(figure),
            ..curves(x_axis.clone(), label, unit, vec![series(label, figure)])
        })
    };

    let banded = placed
        .iter()
        .map(|&(x, label, estimate)| time_point(x, label, estimate, 0.0))
        .collect();
    let mut times = curves(
        x_axis.clone(),
        "Job time",
        Unit::Seconds,
        vec![Series {
            name: "Job time".into(),
            joined: numbers.is_some(),
            points: banded,
        }],
    );
    times.marks = marks(&|estimate| (estimate.job.mean, time(estimate.job.mean).to_string()));
    if dimension.measure == Measure::Size && numbers.is_some() {
        times.guides = wave_guides(
            &placed
                .iter()
                .map(|&(x, _, estimate)| (x, estimate))
                .collect::<Vec<_>>(),
        );
    }
    let share = |name: &str, of: fn(&Estimate) -> f64| {
        series(name, &|estimate| (of(estimate), percent(of(estimate))))
    };
    let shares = vec![
        share("Node-local tasks", |it| it.locality[0]),
        share("Rack-local", |it| it.locality[1]),
        share("Off-rack", |it| it.locality[2]),
        share("Bytes read locally", |it| it.local_bytes),
    ];
    let (by, runs) = (name_of(dimension), frame.scenario.case.runs());
    vec![
        chart(
            "job-time",
            &format!("Job time by {by}"),
            format!("Mean of {runs} runs, with its 95% confidence band"),
            Plot::Curves(times),
        ),
        chart(
            "tasks",
            &format!("Map tasks by {by}"),
            "",
            single("Map tasks", Unit::Number, &|it| (it.splits, tasks(it))),
        ),
        chart(
            "locality",
            &format!("Locality by {by}"),
            "",
            Plot::Curves(curves(x_axis.clone(), "Share", Unit::Share, shares)),
        ),
        chart(
            "container-seconds",
            &format!("Container-seconds by {by}"),
            "",
            single("Container-seconds", Unit::Number, &|it| {
                (it.container_seconds, container_time(it))
            }),
        ),
    ]
}

/// Each cell shows the best setting that has its two values.
fn heat_map(sweep: &Sweep, row: usize, column: usize) -> Block {
    let [down, across] = [row, column].map(|index| &sweep.dimensions[index]);
    let step_of = |setting: usize, index: usize| {
        let later: usize = sweep.dimensions[index + 1..]
            .iter()
            .map(|dimension| dimension.levels.len())
            .product();
        setting / later % sweep.dimensions[index].levels.len()
    };
    let mut cells: Vec<_> = (0..down.levels.len() * across.levels.len())
        .map(|_| Cell {
            value: None,
            role: None,
            tip: "refused".into(),
        })
        .collect();
    for (index, setting) in sweep.settings.iter().enumerate() {
        let cell = &mut cells[step_of(index, row) * across.levels.len() + step_of(index, column)];
        if let Some(estimate) = setting
            .estimate
            .as_ref()
            .ok()
            .filter(|estimate| cell.value.is_none_or(|value| estimate.job.mean < value))
        {
            cell.value = Some(estimate.job.mean);
            cell.tip = format!(
                "{}: {}, {} tasks",
                described(sweep, setting),
                time(estimate.job.mean),
                tasks(estimate)
            );
        }
        let role = if index == sweep.best {
            Some(Role::Best)
        } else {
            (Some(index) == sweep.current_setting).then_some(Role::Current)
        };
        cell.role = if cell.role == Some(Role::Best) {
            cell.role
        } else {
            role.or(cell.role)
        };
    }
    let labels = |dimension: &Dimension| {
        dimension
            .levels
            .iter()
            .map(|level| level.label.clone())
            .collect()
    };
    let (x_label, y_label) = (name_of(across).to_owned(), name_of(down).to_owned());
    let subtitle = if sweep.settings.len() > cells.len() {
        "The best over the other keys"
    } else {
        ""
    };
    let title = format!("Job time by {y_label} and {x_label}");
    chart(
        "job-time",
        &title,
        subtitle,
        Plot::HeatMap(HeatMap {
            x_label,
            y_label,
            columns: labels(across),
            rows: labels(down),
            unit: Unit::Seconds,
            cells,
        }),
    )
}
