//! The report of `calibrate`.

use super::Frame;
use crate::calibrate::Calibrated;
use crate::report::Report;
use crate::report::chart::{Guide, Plot, Point, Series, Unit};
use crate::report::document::{Block, Figure, Row, Section, Table};
use crate::report::words::{task_count, time};

use crate::report::plots::{axis, curves};
use crate::units::{counted, grouped, percent};

pub(crate) fn calibrated(frame: &Frame, calibrated: &Calibrated) -> Report<'static> {
    let (replays, costs) = (&calibrated.replays, frame.scenario.case.costs());
    let worst = percent(
        replays
            .iter()
            .map(|replay| (replay.error().abs() * 100.0).ceil() / 100.0)
            .fold(0.01, f64::max),
    );
    let mut document = frame.document("Calibration");
    document.headline = format!(
        "A task takes {} to start and processes {}. With those costs, {} within {worst} of the real time.",
        costs.startup,
        costs.rate,
        if replays.len() == 1 {
            "the run replays".into()
        } else {
            format!("the {} replay", counted(replays.len(), "run"))
        }
    );
    document.figures = vec![
        Figure::new("Task start-up", costs.startup, ""),
        Figure::new("Processing rate", costs.rate, ""),
        Figure::new("Worst replay", worst, "off its real time"),
    ];
    let fitted = calibrated.costs.iter().map(|cost| {
        Row::plain([
            cost.key.into(),
            cost.value.clone(),
            cost.uncertainty
                .clone()
                .unwrap_or("not settled by these runs".into()),
        ])
    });
    document.lead.push(Block::Table(Table::new(
        &["Scenario key", "Value>", "Uncertainty (95%)"],
        fitted.collect(),
    )));

    let replayed = replays.iter().map(|replay| {
        let times =
            [replay.seconds, replay.estimate.job.mean].map(|seconds| time(seconds).to_string());
        let counts = [
            replay.name.clone(),
            grouped(replay.maps as u64),
            task_count(&replay.estimate),
        ];
        Row::plain(
            counts
                .into_iter()
                .chain(times)
                .chain([format!("{:+.1}%", 100.0 * replay.error())]),
        )
    });
    let table = Table::new(
        &[
            "Run",
            "Real tasks>",
            "Replayed tasks>",
            "Real time>",
            "Replayed time>",
            "Error>",
        ],
        replayed.collect(),
    );
    let points = replays.iter().map(|replay| Point {
        x: replay.seconds,
        y: replay.estimate.job.mean,
        band: None,
        tip: format!(
            "{}: {} replayed as {}",
            replay.name,
            time(replay.seconds),
            time(replay.estimate.job.mean)
        ),
    });
    let series = Series {
        joined: false,
        ..Series::line("Runs", points.collect())
    };
    let mut plot = curves(
        axis("Real time", Unit::Seconds, false),
        "Replayed time",
        Unit::Seconds,
        vec![series],
    );
    plot.x.log = plot.y.log;
    plot.guides.push(Guide::Diagonal("Exact".into()));
    document.sections = vec![
        Section::new(
            "Each run, replayed",
            [
                Block::Table(table),
                frame.chart(
                    "replay",
                    "Replayed against real time",
                    "",
                    Plot::Curves(plot),
                ),
            ],
        ),
        frame.file_sizes(),
    ];

    frame.report(document, replays, calibrated)
}
