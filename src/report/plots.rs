//! The charts that several reports share.

use super::chart::{
    Axis, Bar, BarPart, Bars, Bin, Curves, Guide, Histogram, Plot, Series, Shade, Stretch,
    Timeline, TimelineWords, Unit,
};
use super::words::Voice;
use crate::attempt::{Ending, TaskKind};
use crate::cluster::Locality;
use crate::dataset::Dataset;
use crate::sim::{AttemptRecord, Part};
use crate::study::Estimate;
use crate::units::counted;

pub(super) fn axis(label: &str, unit: Unit, log: bool) -> Axis {
    Axis {
        label: label.into(),
        unit,
        log,
        names: Vec::new(),
    }
}

/// Whether a linear axis would flatten most of these values.
pub(super) fn is_wide(values: impl Iterator<Item = f64> + Clone) -> bool {
    const MOST_ON_A_LINEAR_AXIS: f64 = 12.0;
    values.clone().fold(0.0, f64::max) > MOST_ON_A_LINEAR_AXIS * values.fold(f64::MAX, f64::min)
}

/// Curves whose y axis is logarithmic if a linear one would flatten most of them.
pub(super) fn curves(x: Axis, y_label: &str, unit: Unit, series: Vec<Series>) -> Curves {
    let points = series.iter().flat_map(|series| &series.points);
    let is_wide = unit != Unit::Share && is_wide(points.map(|point| point.y));
    Curves {
        x,
        y: axis(y_label, unit, is_wide),
        series,
        marks: Vec::new(),
        guides: Vec::new(),
        refused: Vec::new(),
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

pub(super) fn file_sizes(dataset: &Dataset) -> Plot {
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
    Plot::Histogram(Histogram { bins })
}

/// `until` is the least that the time axis shows.
pub(super) fn timeline(voice: Voice, attempts: &[AttemptRecord], until: f64) -> Plot {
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
    Plot::Timeline(Timeline {
        until,
        words: TimelineWords {
            task: "Task",
            has_locality: voice.has_locality,
        },
        attempts: stretches.collect(),
    })
}

/// A bar for each setting, of the parts that any of them spends time in. A part has one colour in every report.
pub(super) fn time_by_part(voice: Voice, settings: &[(&str, &Estimate)]) -> Plot {
    const VISIBLE: f64 = 0.002;
    let matters = |(_, part): &(usize, Part)| {
        settings
            .iter()
            .any(|(_, estimate)| estimate.parts()[part] > VISIBLE * estimate.total())
    };
    let all = settings
        .iter()
        .take(1)
        .flat_map(|(_, estimate)| estimate.parts().into_keys());
    let shown: Vec<_> = all.enumerate().filter(matters).collect();
    let bar = |&(label, estimate): &(&str, &Estimate)| Bar {
        label: label.to_owned(),
        values: shown
            .iter()
            .map(|(_, part)| estimate.parts()[part])
            .collect(),
        interval: None,
    };
    Plot::Bars(Bars {
        axis: axis("Time", Unit::Seconds, false),
        parts: shown
            .iter()
            .map(|&(colour, part)| BarPart {
                name: voice.part(part),
                colour,
            })
            .collect(),
        bars: settings.iter().map(bar).collect(),
    })
}
