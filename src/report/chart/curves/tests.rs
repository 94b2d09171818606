//! Where labels land, judged from the finished picture.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use resvg::usvg;

use crate::report::chart::canvas::ZOOM;
use crate::report::chart::palette::GRID;
use crate::report::chart::tests::{assert_in_frame, chart, leaves};
use crate::report::chart::*;

const LABELS: [&str; 7] = [
    "Best: 512 MiB, 3 min 20 s",
    "Today: 128 MiB, 4 min 10 s",
    "1 wave",
    "2 waves",
    "Deadline",
    "Exact",
    "refused",
];

fn random_series(random: &mut Xoshiro256PlusPlus, index: usize) -> Series {
    let spread = random.random_range(0.0..0.15);
    let mut y = random.random_range(10.0..100.0);
    let point = |step: u32| {
        y *= random.random_range(0.7..1.4);
        Point {
            x: 10.0 * f64::from(step),
            y,
            band: Some((y * (1.0 - spread), y * (1.0 + spread))),
            tip: String::new(),
        }
    };
    Series {
        name: format!("Series {index}"),
        points: (1..=12).map(point).collect(),
        joined: random.random_bool(0.9),
        colour: index / 2,
        dashed: index % 2 == 1,
    }
}

/// One to four series, with two marks that are often close together, and all of [`LABELS`].
fn random_curves(seed: u64) -> Curves {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let [best, today, one_wave, two_waves, deadline, exact, _] = LABELS.map(String::from);
    let series: Vec<_> = (0..=seed as usize % 4)
        .map(|index| random_series(&mut random, index))
        .collect();
    let point = &series[0].points[random.random_range(0..12)];
    let mark = |right: f64, label, role| Mark {
        x: point.x + right,
        y: point.y,
        label,
        role,
    };
    let wave = random.random_range(10.0..90.0);
    Curves {
        x: Axis::linear("Size", Unit::Number),
        y: Axis {
            log: random.random_bool(0.5),
            ..Axis::linear("Time", Unit::Seconds)
        },
        marks: vec![
            mark(0.0, best, Role::Best),
            mark(random.random_range(-4.0..4.0), today, Role::Current),
        ],
        guides: vec![
            Guide::Vertical(wave, one_wave),
            Guide::Vertical(wave + random.random_range(10.0..20.0), two_waves),
            Guide::Horizontal(random.random_range(10.0..100.0), deadline),
            Guide::Diagonal(exact),
        ],
        refused: vec![130.0, 140.0],
        series,
    }
}

/// Asserts that each of [`LABELS`] is written once, on no other text and on nothing darker than the grid.
fn assert_labels_are_clear(curves: Curves, case: &str) {
    let chart = chart("", Plot::Curves(curves));
    assert_in_frame(&chart, case);
    let svg = chart.svg().unwrap();
    let without_labels = svg
        .replace("<text ", "<text visibility=\"hidden\" ")
        .replace("opacity=\"0.85\"", "opacity=\"0\"");
    let picture = raster::render(&without_labels).unwrap();
    let tree = raster::parse(&svg).unwrap();
    let mut texts = leaves(tree.root());
    texts.retain(|node| matches!(node, usvg::Node::Text(_)));
    for label in LABELS {
        let says_it = |node: &&&usvg::Node| matches!(node, usvg::Node::Text(text) if text.chunks()[0].text().trim() == label);
        let found: Vec<_> = texts.iter().filter(says_it).collect();
        assert_eq!(found.len(), 1, "{case}: {label}");
        let bounds = found[0].abs_bounding_box().unwrap();
        let boxes = texts.iter().filter_map(|text| text.abs_bounding_box());
        let touched = boxes.filter_map(|other| other.intersect(&bounds));
        assert_eq!(touched.count(), 1, "{case}: {label} lies on other text");
        let pixel = |at: f32| (at * ZOOM as f32) as u32;
        for x in pixel(bounds.left())..=pixel(bounds.right()) {
            for y in pixel(bounds.top())..=pixel(bounds.bottom()) {
                let under = picture.pixel(x, y).unwrap();
                let darkest = under.red().min(under.green()).min(under.blue());
                assert!(darkest >= GRID.0, "{case}: {label} lies on ink at {x}, {y}");
            }
        }
    }
}

#[test]
fn labels_stay_off_random_curves() {
    for seed in 0..60 {
        assert_labels_are_clear(random_curves(seed), &format!("seed {seed}"));
    }
}

#[test]
fn labels_are_still_written_when_a_band_fills_the_panel() {
    let mut curves = random_curves(0);
    // An axis of shares ends at 100%, so the band leaves no room above it.
    curves.y = Axis::linear("", Unit::Share);
    curves.guides[2] = Guide::Horizontal(0.3, "Deadline".into());
    curves.guides[3] = Guide::Horizontal(0.7, "Exact".into());
    curves.refused = vec![55.0];
    curves.series[0].joined = true;
    for point in &mut curves.series[0].points {
        point.y = 0.5;
        point.band = Some((0.0, 1.0));
    }
    for mark in &mut curves.marks {
        mark.y = 0.5;
    }
    assert_labels_are_clear(curves, "a full panel");
}

#[test]
fn the_x_axis_reaches_the_refused_settings() {
    let frame = random_curves(0).frame(&[], &[5000.0]);
    assert!(frame.x.spans(5000.0));
}
