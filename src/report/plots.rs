//! The charts that several reports share.

use super::chart::{
    Axis, Bar, Bars, Bin, Chart, Curves, Guide, Histogram, Plot, Point, Shade, Stretch, Timeline,
    Unit,
};
use super::document::Block;
use crate::attempt::{Ending, TaskKind};
use crate::cluster::Locality;
use crate::dataset::Dataset;
use crate::sim::AttemptRecord;
use crate::study::Estimate;
use crate::units::{Span, counted, grouped};

pub(super) fn chart(name: &str, title: &str, subtitle: impl ToString, plot: Plot) -> Block {
    Block::Chart(Chart {
        name: name.into(),
        title: title.into(),
        subtitle: subtitle.to_string(),
        plot,
    })
}

pub(super) fn axis(label: &str, unit: Unit, log: bool) -> Axis {
    Axis {
        label: label.into(),
        unit,
        log,
        names: Vec::new(),
    }
}

/// Curves whose y axis is logarithmic if a linear one would flatten most of them.
pub(super) fn curves(
    x: Axis,
    y_label: &str,
    unit: Unit,
    series: Vec<super::chart::Series>,
) -> Curves {
    let values = || {
        series
            .iter()
            .flat_map(|series| &series.points)
            .map(|point| point.y)
    };
    let is_wide = unit != Unit::Share
        && values().fold(0.0, f64::max) > 12.0 * values().fold(f64::MAX, f64::min);
    Curves {
        x,
        y: axis(y_label, unit, is_wide),
        series,
        marks: Vec::new(),
        guides: Vec::new(),
    }
}

/// A setting's time with its band, with `offset` seconds added.
pub(super) fn time_point(x: f64, label: &str, estimate: &Estimate, offset: f64) -> Point {
    let y = estimate.job.mean + offset;
    let tip = format!(
        "{label}: {}, {}",
        Span::from_secs(y),
        counted(estimate.splits.round() as usize, "task")
    );
    Point {
        x,
        y,
        band: Some((estimate.job.low + offset, estimate.job.high + offset)),
        tip,
    }
}

/// Where the tasks just fill a whole number of waves, between settings in rising order.
pub(super) fn wave_guides(settings: &[(f64, &Estimate)]) -> Vec<Guide> {
    let crossing = |waves: f64| {
        let pair = settings
            .windows(2)
            .rfind(|pair| pair[0].1.waves() > waves && pair[1].1.waves() <= waves)?;
        let share = (pair[0].1.waves() / waves).ln() / (pair[0].1.waves() / pair[1].1.waves()).ln();
        Some(Guide::Vertical(
            pair[0].0 * (pair[1].0 / pair[0].0).powf(share),
            counted(waves as usize, "wave"),
        ))
    };
    [1.0, 2.0, 4.0, 8.0]
        .into_iter()
        .filter_map(crossing)
        .collect()
}

pub(super) fn file_sizes(dataset: &Dataset) -> Block {
    let bin = |power: u32| Bin {
        from: (1 << power) & !1023,
        to: 2 << power,
        files: 0,
        bytes: 0,
    };
    // The first bin takes everything under 1 KiB.
    let mut bins: Vec<_> = (9..61).map(bin).collect();
    for size in dataset.files().map(|file| dataset.size(file)) {
        let bin = &mut bins[size.max(512).ilog2() as usize - 9];
        (bin.files, bin.bytes) = (bin.files + 1, bin.bytes + size);
    }
    bins.truncate(
        bins.iter()
            .rposition(|bin| bin.files > 0)
            .map_or(0, |last| last + 1),
    );
    bins.drain(..bins.iter().position(|bin| bin.files > 0).unwrap_or(0));
    let subtitle = format!(
        "{}, {} in all",
        counted(dataset.len(), "file"),
        dataset.total()
    );
    chart(
        "file-sizes",
        "File sizes",
        subtitle,
        Plot::Histogram(Histogram { bins }),
    )
}

/// `until` is the least that the time axis shows.
pub(super) fn timeline(name: &str, title: &str, attempts: &[AttemptRecord], until: f64) -> Block {
    let stretches = attempts.iter().map(|attempt| Stretch {
        node: attempt.node.0,
        start: attempt.start.secs() as f32,
        end: attempt.end.secs() as f32,
        shade: match (attempt.ending, attempt.kind, attempt.locality) {
            (Ending::Failed | Ending::Killed, ..) => Shade::Wasted,
            (_, TaskKind::Reduce, _) => Shade::Reduce,
            (_, _, Locality::Node) => Shade::NodeLocal,
            (_, _, Locality::Rack) => Shade::RackLocal,
            (_, _, Locality::OffRack) => Shade::OffRack,
        },
    });
    let subtitle = format!(
        "The {} attempts of the first run",
        grouped(attempts.len() as u64)
    );
    chart(
        name,
        title,
        subtitle,
        Plot::Timeline(Timeline {
            until,
            attempts: stretches.collect(),
        }),
    )
}

/// A bar for each setting, of the parts that any of them spends time in.
pub(super) fn where_time_goes(settings: &[(&str, &Estimate)]) -> Block {
    let parts: Vec<_> = settings
        .iter()
        .map(|(_, estimate)| {
            estimate
                .parts()
                .into_iter()
                .map(|(part, seconds)| (part.label(), seconds))
                .collect::<Vec<_>>()
        })
        .collect();
    let matters = |part: &usize| {
        settings
            .iter()
            .zip(&parts)
            .any(|((_, estimate), parts)| parts[*part].1 > 0.002 * estimate.total())
    };
    let shown: Vec<_> = (0..parts.first().map_or(0, Vec::len))
        .filter(matters)
        .collect();
    let bar = |((label, _), parts): (&(&str, _), &Vec<(&str, f64)>)| Bar {
        label: (*label).to_owned(),
        values: shown.iter().map(|&part| parts[part].1).collect(),
        interval: None,
    };
    let bars = Bars {
        axis: axis("Time", Unit::Seconds, false),
        parts: shown
            .iter()
            .map(|&part| parts[0][part].0.to_owned())
            .collect(),
        bars: settings.iter().zip(&parts).map(bar).collect(),
    };
    chart(
        "time-spent",
        "Time by part",
        "What tasks spend is averaged over the slots",
        Plot::Bars(bars),
    )
}
