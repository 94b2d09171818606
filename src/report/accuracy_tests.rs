//! The simulator against jobs recorded on Hadoop's own schedulers, and the manual's chart of that.

use std::collections::BTreeMap;
use std::path::Path;

use statrs::statistics::Statistics;

use super::chart::{Guide, Plot, Point, Series, Unit};
use super::document::Block;
use super::plots::{axis, chart, curves};
use crate::{Estimate, Request, simulate};

const COUNTERS: [&str; 3] = ["data_local_maps", "rack_local_maps", "other_local_maps"];

struct Case {
    name: String,
    recorded: Vec<BTreeMap<String, String>>,
    simulated: Estimate,
}

impl Case {
    fn all() -> Vec<Self> {
        let folder =
            std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/yarn"))
                .unwrap();
        let mut files: Vec<_> = folder
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension().unwrap() == "toml")
            .collect();
        files.sort();
        let case = |file: std::path::PathBuf| Self {
            name: file.file_stem().unwrap().to_string_lossy().into(),
            recorded: csv::Reader::from_path(file.with_extension("csv"))
                .unwrap()
                .deserialize()
                .map(Result::unwrap)
                .collect(),
            simulated: simulate(
                &Request {
                    scenario: Some(file),
                    ..Request::default()
                }
                .load()
                .unwrap()
                .with("runs", 100)
                .unwrap(),
            )
            .unwrap(),
        };
        files.into_iter().map(case).collect()
    }

    fn column(&self, name: &str) -> Vec<f64> {
        self.recorded
            .iter()
            .map(|run| run[name].parse().unwrap())
            .collect()
    }

    fn error(&self) -> f64 {
        self.simulated.job.mean / self.column("job_s").mean() - 1.0
    }

    /// The recorded share of each locality in each run.
    fn shares(&self, level: usize) -> Vec<f64> {
        let counts = COUNTERS.map(|counter| self.column(counter));
        (0..self.recorded.len())
            .map(|run| counts[level][run] / counts.iter().map(|count| count[run]).sum::<f64>())
            .collect()
    }
}

#[test]
fn job_time_and_locality_match_the_recordings() {
    /// What the real daemons' own work adds to a job.
    const DAEMON_SECONDS: f64 = 0.5;
    let (cases, mut misses) = (Case::all(), Vec::new());
    for case in &cases {
        let ours = &case.simulated;
        let mut check =
            |figure: &str, ours: f64, real: Vec<f64>, tolerance: f64, least_spread: f64| {
                let chance =
                    2.5 * real.iter().std_dev().max(least_spread) / (real.len() as f64).sqrt();
                if (ours - real.iter().mean()).abs() > tolerance + chance {
                    misses.push(format!(
                        "{}: {figure} {ours:.3} for {:.3}",
                        case.name,
                        real.mean()
                    ));
                }
            };
        for (figure, value) in [
            ("splits", ours.splits),
            ("job_s", ours.job.mean),
            ("maps_done_s", ours.maps_done),
        ] {
            check(
                figure,
                value,
                case.column(figure),
                0.03 * case.column(figure).mean() + DAEMON_SECONDS,
                0.0,
            );
        }
        for (level, share) in ours.locality.into_iter().enumerate() {
            check(
                COUNTERS[level],
                share,
                case.shares(level),
                0.03,
                (share * (1.0 - share) / ours.splits).sqrt(),
            );
        }
    }
    assert_eq!(misses, Vec::<String>::new());
    assert!(mean_error(cases.iter()) <= 0.025);
}

fn mean_error<'a>(cases: impl Iterator<Item = &'a Case>) -> f64 {
    cases.map(|case| case.error().abs()).mean()
}

#[test]
#[ignore = "writes docs/accuracy.svg; reports/remake runs it"]
fn draws_the_chart_for_the_manual() {
    let cases = Case::all();
    let family = |case: &Case| match case.name.split('-').next() {
        Some("fair") => 2,
        Some("sync") => 1,
        Some("async") => 0,
        _ => 3,
    };
    let names = [
        "Capacity, asynchronous",
        "Capacity, on heartbeats",
        "FairScheduler",
        "Reduces, failures, speculation, queues",
    ];
    let series = names.into_iter().enumerate().map(|(index, name)| {
        let members = || cases.iter().filter(|case| family(case) == index);
        let worst = members().map(Case::error).abs_max();
        println!(
            "{name}: {} cases, mean {:.1}%, worst {:.1}%",
            members().count(),
            100.0 * mean_error(members()),
            100.0 * worst
        );
        let point = |case: &Case| Point {
            x: case.column("job_s").mean(),
            y: case.simulated.job.mean,
            band: None,
            tip: format!("{}: {:+.1}%", case.name, 100.0 * case.error()),
        };
        Series {
            name: name.into(),
            joined: false,
            points: members().map(point).collect(),
        }
    });
    let mut plot = curves(
        axis("Recorded job time", Unit::Seconds, false),
        "Simulated job time",
        Unit::Seconds,
        series.collect(),
    );
    plot.guides.push(Guide::Diagonal("Exact".into()));
    let subtitle = format!(
        "{} scenarios; mean error {:.1}%",
        cases.len(),
        100.0 * mean_error(cases.iter())
    );
    let Block::Chart(chart) = chart(
        "accuracy",
        "Simulated against recorded time",
        subtitle,
        Plot::Curves(plot),
    ) else {
        unreachable!()
    };
    let svg = chart.svg().unwrap();
    assert!(cases.iter().all(|case| svg.contains(&case.name)));
    std::fs::write(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/accuracy.svg"),
        svg,
    )
    .unwrap();
}
