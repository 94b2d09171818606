//! The simulator against jobs recorded on Hadoop's own schedulers, and the manual's chart of that.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use plotters::element::DashedPathElement;
use plotters::prelude::*;
use splitsim::{Estimate, Request, simulate};
use statrs::statistics::Statistics;

use common::{ROOT, Row, number, rows_of};

const LOCALITY_COUNTERS: [&str; 3] = ["data_local_maps", "rack_local_maps", "other_local_maps"];
/// How far a figure may be off, as a share of the recorded one, or of all maps for locality.
const TOLERANCE: f64 = 0.03;
/// What the real daemons' own work adds to a job.
const DAEMON_SECONDS: f64 = 0.5;
/// How many standard errors of the recorded mean are put down to chance.
const STANDARD_ERRORS: f64 = 2.5;
const MOST_MEAN_ERROR: f64 = 0.025;

/// A scenario's recorded runs beside its simulation.
struct Case {
    name: String,
    recorded: Vec<Row>,
    simulated: Estimate,
}

impl Case {
    fn all() -> Vec<Self> {
        let entries = fs::read_dir(Path::new(ROOT).join("tests/data/yarn")).unwrap();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.retain(|file| file.extension().unwrap() == "toml");
        files.sort();
        assert!(!files.is_empty());
        files.into_iter().map(Self::load).collect()
    }

    fn load(file: PathBuf) -> Self {
        let name = file.file_stem().unwrap().to_string_lossy().into();
        let recorded = rows_of(&fs::read_to_string(file.with_extension("csv")).unwrap());
        let request = Request {
            scenario: Some(file),
            ..Request::default()
        };
        let scenario = request.load().unwrap().with("runs", 100).unwrap();
        Self {
            name,
            recorded,
            simulated: simulate(&scenario).unwrap(),
        }
    }

    fn column(&self, name: &str) -> Vec<f64> {
        self.recorded.iter().map(|run| number(run, name)).collect()
    }

    /// Simulated over recorded job time, less one.
    fn error(&self) -> f64 {
        self.simulated.job.mean / self.column("job_s").mean() - 1.0
    }

    /// The share of the maps that `counter` counted in each recorded run.
    fn shares(&self, counter: &str) -> Vec<f64> {
        let maps = |run: &Row| {
            LOCALITY_COUNTERS
                .iter()
                .map(|it| number(run, it))
                .sum::<f64>()
        };
        self.recorded
            .iter()
            .map(|run| number(run, counter) / maps(run))
            .collect()
    }

    /// A line for each simulated figure that is further from the recordings than chance and the tolerance allow.
    fn misses(&self) -> Vec<String> {
        let mut misses = Vec::new();
        let mut check =
            |figure: &str, ours: f64, real: &[f64], tolerance: f64, least_spread: f64| {
                let standard_error = real.std_dev().max(least_spread) / (real.len() as f64).sqrt();
                if (ours - real.mean()).abs() > tolerance + STANDARD_ERRORS * standard_error {
                    misses.push(format!(
                        "{}: {figure} {ours:.3} for {:.3}",
                        self.name,
                        real.mean()
                    ));
                }
            };
        let ours = &self.simulated;
        for (figure, value) in [
            ("splits", ours.splits),
            ("job_s", ours.job.mean),
            ("maps_done_s", ours.maps_done),
        ] {
            let real = self.column(figure);
            let tolerance = TOLERANCE * real.iter().mean() + DAEMON_SECONDS;
            check(figure, value, &real, tolerance, 0.0);
        }
        for (counter, share) in LOCALITY_COUNTERS.into_iter().zip(ours.locality) {
            // A few runs can agree by luck, so the spread is at least that of a binomial share.
            let least_spread = (share * (1.0 - share) / ours.splits).sqrt();
            check(
                counter,
                share,
                &self.shares(counter),
                TOLERANCE,
                least_spread,
            );
        }
        misses
    }

    /// The row of the manual's table that the scenario belongs to.
    fn group(&self) -> &'static str {
        match self.name.split('-').next() {
            Some("async") => GROUPS[0],
            Some("sync") => GROUPS[1],
            Some("fair") => GROUPS[2],
            _ => GROUPS[3],
        }
    }
}

fn mean_error<'a>(cases: impl IntoIterator<Item = &'a Case>) -> f64 {
    cases.into_iter().map(|case| case.error().abs()).mean()
}

#[test]
fn job_time_and_locality_match_the_recordings() {
    let cases = Case::all();
    let misses: Vec<_> = cases.iter().flat_map(Case::misses).collect();
    assert!(misses.is_empty(), "{misses:#?}");
    assert!(mean_error(&cases) <= MOST_MEAN_ERROR);
}

const GROUPS: [&str; 4] = [
    "Capacity, asynchronous",
    "Capacity, on heartbeats",
    "FairScheduler",
    "Reduces, failures, speculation, queues",
];
const GROUP_COLOURS: [RGBColor; 4] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(136, 34, 85),
    RGBColor(136, 204, 238),
];
const INK: RGBColor = RGBColor(31, 41, 51);
const MUTED: RGBColor = RGBColor(95, 107, 122);
const FONT: &str = "Helvetica, Arial, sans-serif";

#[test]
#[ignore = "writes docs/accuracy.svg and prints its table; reports/remake runs it"]
fn draws_the_chart_for_the_manual() -> Result<(), Box<dyn std::error::Error>> {
    let cases = Case::all();
    let file = Path::new(ROOT).join("docs/accuracy.svg");
    let sheet = SVGBackend::new(&file, (840, 440)).into_drawing_area();
    sheet.fill(&WHITE)?;
    let title = (FONT, 21, FontStyle::Bold, &INK).into_text_style(&sheet);
    sheet.draw_text("Simulated against recorded time", &title, (16, 18))?;
    let percent = 100.0 * mean_error(&cases);
    let subtitle = format!("{} scenarios; mean error {percent:.1}%", cases.len());
    sheet.draw_text(
        &subtitle,
        &(FONT, 16, &MUTED).into_text_style(&sheet),
        (16, 42),
    )?;

    let point = |case: &Case| (case.column("job_s").mean(), case.simulated.job.mean);
    let end = 1.08 * cases.iter().map(point).map(|(x, y)| x.max(y)).abs_max();
    let mut chart = ChartBuilder::on(&sheet)
        .margin(16)
        .margin_top(72)
        .x_label_area_size(44)
        .y_label_area_size(64)
        .build_cartesian_2d(0.0..end, 0.0..end)?;
    let seconds = |value: &f64| format!("{value} s");
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(MUTED.mix(0.12))
        .axis_style(MUTED.mix(0.5))
        .label_style((FONT, 15, &MUTED))
        .axis_desc_style((FONT, 15, &INK))
        .x_label_formatter(&seconds)
        .y_label_formatter(&seconds)
        .x_desc("Recorded job time")
        .y_desc("Simulated job time")
        .draw()?;
    chart
        .draw_series([DashedPathElement::new(
            [(0.0, 0.0), (end, end)],
            6,
            6,
            MUTED,
        )])?
        .label("Exact")
        .legend(|(x, y)| DashedPathElement::new([(x - 7, y), (x + 8, y)], 6, 3, MUTED));
    for (group, colour) in GROUPS.into_iter().zip(GROUP_COLOURS) {
        let members: Vec<_> = cases.iter().filter(|case| case.group() == group).collect();
        assert!(!members.is_empty(), "no scenario of {group}");
        let mean = 100.0 * mean_error(members.clone());
        let worst = 100.0 * members.iter().map(|case| case.error()).abs_max();
        println!(
            "{group}: {} cases, mean {mean:.1}%, worst {worst:.1}%",
            members.len()
        );
        chart
            .draw_series(
                members
                    .iter()
                    .map(|case| Circle::new(point(case), 4, colour.filled())),
            )?
            .label(group)
            .legend(move |at| Circle::new(at, 4, colour.filled()));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .margin(16)
        .legend_area_size(14)
        .label_font((FONT, 15, &INK))
        .draw()?;
    Ok(sheet.present()?)
}
