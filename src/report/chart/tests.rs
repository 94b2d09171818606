//! Whole charts, above all on data that nobody would choose.

use resvg::usvg;
use strum::VariantArray;

use super::scale::{Fit, Scale};
use super::*;

const UNITS: [Unit; 4] = [Unit::Bytes, Unit::Seconds, Unit::Number, Unit::Share];
const ON_HDFS: TimelineWords = TimelineWords {
    task: "Map",
    has_locality: true,
};

pub(super) fn chart(words: &str, plot: Plot) -> Chart {
    Chart {
        name: "chart".to_owned(),
        title: words.to_owned(),
        subtitle: words.to_owned(),
        plot,
    }
}

fn curves(axis: &Axis, values: &[f64], words: &str, marked: f64) -> Plot {
    let point = |&value: &f64| Point {
        x: value,
        y: value,
        band: Some((value * 0.9, value * 1.1)),
        tip: words.into(),
    };
    let series = |joined| Series {
        name: words.into(),
        joined,
        colour: 0,
        dashed: joined,
        points: values.iter().map(point).collect(),
    };
    let mark = |role| Mark {
        x: marked,
        y: marked,
        label: format!("{role:?} {words}"),
        role,
    };
    let guides = |&value: &f64| {
        [
            Guide::Vertical(value, words.into()),
            Guide::Horizontal(value, words.into()),
        ]
    };
    Plot::Curves(Curves {
        x: axis.clone(),
        y: axis.clone(),
        series: vec![series(true), series(false)],
        refused: values.to_vec(),
        marks: vec![mark(Role::Best), mark(Role::Current)],
        guides: values
            .iter()
            .flat_map(guides)
            .chain([Guide::Diagonal(words.into())])
            .collect(),
    })
}

/// One chart of each kind, with `values` for all its numbers and `words` for all its text.
fn every_kind(values: &[f64], words: &str, unit: Unit, log: bool) -> [Chart; 5] {
    let axis = Axis {
        log,
        ..Axis::linear(words, unit)
    };
    let names = vec![words.to_owned(); values.len()];
    let cell = |&value: &f64| Cell {
        value: Some(value),
        is_best: true,
        is_today: value > 1.0,
        tip: words.into(),
    };
    let stretch = |&value: &f64| Stretch {
        node: value as u32,
        start: 0.0,
        end: value as f32,
        shade: Shade::OffRack,
    };
    let bar = |&value: &f64| Bar {
        label: words.into(),
        values: values.to_vec(),
        interval: Some((value, value)),
    };
    let bin = |&value: &f64| Bin {
        from: 0,
        to: value as u64,
        files: value as u64,
        bytes: value as u64,
    };
    let first = values.first().copied().unwrap_or(0.0);
    [
        curves(&axis, values, words, first),
        Plot::HeatMap(HeatMap {
            x_label: words.into(),
            y_label: words.into(),
            columns: names.clone(),
            rows: names.clone(),
            unit,
            today: Some(words.into()),
            cells: values.iter().map(cell).collect(),
        }),
        Plot::Timeline(Timeline {
            until: first,
            words: ON_HDFS,
            attempts: values.iter().map(stretch).collect(),
        }),
        Plot::Bars(Bars {
            axis,
            parts: names
                .into_iter()
                .map(|name| BarPart { name, colour: 3 })
                .collect(),
            bars: values.iter().map(bar).collect(),
        }),
        Plot::Histogram(Histogram {
            bins: values.iter().map(bin).collect(),
        }),
    ]
    .map(|plot| chart(words, plot))
}

/// Every shape and text of `group`, however deeply nested.
pub(super) fn leaves(group: &usvg::Group) -> Vec<&usvg::Node> {
    let mut found = Vec::new();
    for node in group.children() {
        match node {
            usvg::Node::Group(inner) => found.extend(leaves(inner)),
            leaf => found.push(leaf),
        }
    }
    found
}

/// Parses the chart as the renderer does, so that text counts with its real extent.
pub(super) fn assert_in_frame(chart: &Chart, case: &str) {
    let svg = chart.svg().unwrap();
    assert!(!svg.contains("NaN"), "{case}");
    let tree = raster::parse(&svg).unwrap();
    let leaves = leaves(tree.root());
    assert!(leaves.len() > 2, "{case}");
    for leaf in leaves {
        let bounds = leaf.abs_bounding_box().unwrap();
        let fits_across = bounds.left() >= 0.0 && bounds.right() <= tree.size().width();
        let fits_down = bounds.top() >= 0.0 && bounds.bottom() <= tree.size().height();
        assert!(fits_across && fits_down, "{case}: {bounds:?}");
    }
}

#[test]
fn degenerate_numbers_stay_in_the_frame() {
    let cases: [&[f64]; 9] = [
        &[],
        &[7.0],
        &[0.0, 0.0],
        &[3.0, 3.0, 3.0],
        &[0.0, 1.0, 1e6],
        &[-5.0, -1.0],
        &[1e-300, 1e-9, 9e18, f64::MAX],
        &[f64::NAN, 2.0, f64::NEG_INFINITY],
        &[f64::INFINITY],
    ];
    for (values, log) in cases
        .into_iter()
        .flat_map(|values| [(values, false), (values, true)])
    {
        for chart in UNITS
            .into_iter()
            .flat_map(|unit| every_kind(values, "words", unit, log))
        {
            assert_in_frame(&chart, &format!("{values:?}, log {log}"));
        }
        for chart in every_kind(values, "words", Unit::Seconds, log) {
            assert!(chart.png().unwrap().starts_with(b"\x89PNG"));
        }
    }
}

#[test]
fn hostile_and_long_labels_stay_text() {
    let words = "</text></title><script>\"&\u{1b}\0\u{ffff} 日本語 שלום e\u{301} ".repeat(30);
    for chart in every_kind(&[1.0, 2.0], &words, Unit::Number, false) {
        assert_in_frame(&chart, "long labels");
        let svg = chart.svg().unwrap();
        assert!(
            svg.contains("&lt;script&gt;")
                && !svg.contains("<script")
                && !svg.contains(['\u{1b}', '\0', '\u{ffff}'])
        );
        let mut reader = quick_xml::Reader::from_str(&svg);
        while reader.read_event().expect("well-formed XML") != quick_xml::events::Event::Eof {}
        assert_eq!(chart.png().unwrap(), chart.png().unwrap());
    }
}

#[test]
fn marks_on_one_point_get_separate_labels_even_in_a_corner() {
    for marked in [0.0, 50.0, 100.0] {
        let plot = curves(
            &Axis::linear("", Unit::Number),
            &[0.0, 100.0],
            "at 512 MiB, 3 min 20 s",
            marked,
        );
        let chart = chart("", plot);
        assert_in_frame(&chart, "marks");
        let tree = raster::parse(&chart.svg().unwrap()).unwrap();
        let label = |role: &str| {
            let has_role = |node: &&usvg::Node| matches!(node, usvg::Node::Text(text) if text.chunks()[0].text().starts_with(role));
            let node = leaves(tree.root()).into_iter().find(has_role);
            node.expect("each mark has a label")
                .abs_bounding_box()
                .unwrap()
        };
        assert_eq!(label("Best").intersect(&label("Current")), None);
    }
}

#[test]
fn the_png_is_twice_the_size_of_the_svg_and_has_its_text() {
    let titled = |title| chart(title, Plot::Histogram(Histogram { bins: Vec::new() }));
    let png = titled("One").png().unwrap();
    let picture = resvg::tiny_skia::Pixmap::decode_png(&png).unwrap();
    let size = raster::parse(&titled("One").svg().unwrap()).unwrap().size();
    assert_eq!(picture.width() as f32, 2.0 * size.width());
    assert_eq!(picture.height() as f32, 2.0 * size.height());
    assert!(picture.pixels().iter().all(|pixel| pixel.is_opaque()));
    assert_ne!(png, titled("Two").png().unwrap());
}

#[test]
fn crowded_labels_are_thinned_from_the_first() {
    let names = ["a", "b", "c", "d", "e"].map(String::from);
    for mut scale in [
        Scale::of_names("", &names),
        Scale::of_names("", &names).reversed(),
    ] {
        scale.thin_labels(0.3);
        assert_eq!(scale.labels().collect::<Vec<_>>(), ["a", "c", "e"]);
    }
}

#[test]
fn ticks_are_round_in_their_unit() {
    let ticks = |unit, log, values: [f64; 2]| {
        let axis = Axis {
            log,
            ..Axis::linear("", unit)
        };
        let scale = Scale::fitted(&axis, values, Fit::FromZero, 6);
        scale.labels().cloned().collect::<Vec<_>>().join("; ")
    };
    assert_eq!(
        ticks(Unit::Bytes, true, [2.5e8, 2.2e9]),
        "256 MiB; 512 MiB; 1 GiB; 2 GiB"
    );
    assert_eq!(
        ticks(Unit::Seconds, false, [100.0, 400.0]),
        "0; 2 min; 4 min; 6 min"
    );
    assert_eq!(
        ticks(Unit::Seconds, true, [20.0, 400.0]),
        "20 s; 30 s; 1 min; 2 min; 5 min"
    );
    assert_eq!(
        ticks(Unit::Share, false, [0.2, 1.0]),
        "0%; 20%; 40%; 60%; 80%; 100%"
    );
    assert_eq!(ticks(Unit::Number, false, [1.0, 2.0]), "0; 1; 2");
    assert_eq!(
        ticks(Unit::Number, true, [8.0, 20_000.0]),
        "10; 100; 1,000; 10,000"
    );
}

#[test]
fn a_timeline_stays_small_however_many_attempts_it_has() {
    // The largest picture is that of the most attempts that still get a bar each.
    for (count, most_bytes) in [
        (4, 40_000),
        (600, 180_000),
        (601, 80_000),
        (1_000_000, 80_000),
    ] {
        let attempt = |index: u32| {
            let start = index as f32 / count as f32 * 900.0;
            Stretch {
                node: index % 1000,
                start,
                end: start + 100.0,
                shade: Shade::VARIANTS[index as usize % 5],
            }
        };
        let chart = chart(
            "Attempts",
            Plot::Timeline(Timeline {
                until: 1000.0,
                words: ON_HDFS,
                attempts: (0..count).map(attempt).collect(),
            }),
        );
        let svg = chart.svg().unwrap();
        let png = chart.png().unwrap();
        assert!(
            svg.len() < most_bytes && png.len() < most_bytes,
            "{count}: {} and {}",
            svg.len(),
            png.len()
        );
        assert!(svg.matches("<title>").count() >= count.min(200) as usize);
    }
}

fn svg_of(plot: Plot) -> String {
    chart("", plot).svg().unwrap()
}

#[test]
fn a_long_subtitle_is_wrapped_and_loses_no_word() {
    let words: Vec<_> = (0..40).map(|index| format!("WWW{index}w")).collect();
    let chart = Chart {
        subtitle: words.join(" "),
        ..chart("", Plot::Histogram(Histogram { bins: Vec::new() }))
    };
    assert_in_frame(&chart, "a long subtitle");
    let svg = chart.svg().unwrap();
    assert!(words.iter().all(|word| svg.contains(word)));
}

#[test]
fn an_axis_of_shares_can_lie_around_the_whole() {
    let scale = Scale::fitted(&Axis::linear("", Unit::Share), [0.9, 1.2], Fit::Snug, 6);
    assert_eq!(
        scale.labels().collect::<Vec<_>>(),
        ["90%", "100%", "110%", "120%"]
    );
}

#[test]
fn a_heat_map_says_what_is_refused_and_where_today_is() {
    let svg = |is_today| {
        let cell = |value: Option<f64>| Cell {
            value,
            is_best: value.is_some(),
            is_today: value.is_some() && is_today,
            tip: String::new(),
        };
        svg_of(Plot::HeatMap(HeatMap {
            x_label: String::new(),
            y_label: String::new(),
            columns: vec!["a".into(), "b".into()],
            rows: vec!["c".into()],
            unit: Unit::Seconds,
            cells: vec![cell(Some(1.0)), cell(None)],
            today: Some("Elsewhere".into()),
        }))
    };
    let on_grid = svg(true);
    assert!(
        ["Best", "Today", "refused"]
            .iter()
            .all(|word| on_grid.contains(word))
    );
    assert!(!on_grid.contains("Elsewhere"));
    let off_grid = svg(false);
    assert!(off_grid.contains("Elsewhere") && !off_grid.contains("Today"));
}

#[test]
fn a_part_keeps_its_colour_unless_it_is_alone() {
    let shows = |colours: &[usize], wanted: plotters::style::RGBColor| {
        let part = |&colour: &usize| BarPart {
            name: String::new(),
            colour,
        };
        let svg = svg_of(Plot::Bars(Bars {
            axis: Axis::linear("", Unit::Seconds),
            parts: colours.iter().map(part).collect(),
            bars: vec![Bar {
                label: String::new(),
                values: vec![1.0; colours.len()],
                interval: None,
            }],
        }));
        svg.contains(&format!(
            "#{:02X}{:02X}{:02X}",
            wanted.0, wanted.1, wanted.2
        ))
    };
    assert!(shows(&[7, 9], palette::part(7)) && shows(&[2, 7], palette::part(7)));
    assert!(shows(&[7], palette::ACCENT) && !shows(&[7], palette::part(7)));
}

#[test]
fn a_timeline_without_locality_has_one_name_for_its_tasks() {
    // The attempts are drawn one by one, and then counted.
    for each in [1, 200] {
        let attempt = |&shade: &Shade| Stretch {
            node: 0,
            start: 0.0,
            end: 1.0,
            shade,
        };
        let svg = svg_of(Plot::Timeline(Timeline {
            until: 1.0,
            attempts: Shade::VARIANTS.repeat(each).iter().map(attempt).collect(),
            words: TimelineWords {
                task: "Scan",
                has_locality: false,
            },
        }));
        assert!(svg.contains(&format!("Scan ({})", 3 * each)) && svg.contains("Reduce"));
        assert!(!svg.contains("-local") && !svg.contains("-rack"));
    }
}
