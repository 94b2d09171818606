//! Costs scaled to one run that the user only remembers.

use std::str::FromStr;

use super::fit::Fit;
use super::machines::make_room;
use super::samples::Sample;
use super::{Calibrated, Cost, Replay};
use crate::dataset::{Group, Sizes};
use crate::finding::{Code, Finding};
use crate::job::Calibration;
use crate::scenario::{Request, Scenario, Sources};
use crate::study::{Runner, Runs, nearest_to};
use crate::units::{Bytes, Span, counted, significant};
use crate::{Error, Result, splits};

/// `maps=N,time=T`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Observed {
    maps: Option<usize>,
    time: Span,
}

impl FromStr for Observed {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || Error::input("write it as maps=120,time=14min");
        let (mut maps, mut time) = (None, None);
        for part in text.split(',') {
            match part
                .split_once('=')
                .map(|(key, value)| (key.trim(), value.trim()))
                .ok_or_else(wrong)?
            {
                ("maps" | "tasks", count) => {
                    maps = Some(
                        count
                            .replace('_', "")
                            .parse()
                            .ok()
                            .filter(|&count| count > 0)
                            .ok_or_else(wrong)?,
                    )
                }
                ("time", span) => time = Some(span.parse()?),
                _ => return Err(wrong()),
            }
        }
        Ok(Self {
            maps,
            time: time.filter(|&time| time > Span::ZERO).ok_or_else(wrong)?,
        })
    }
}

/// One run cannot tell the costs apart, so all are scaled alike.
pub(crate) fn scale_to_observed(request: &Request, observed: Observed) -> Result<Calibrated> {
    let (mut draft, mut notes, mut warnings) =
        (request.draft(&Default::default())?, Vec::new(), Vec::new());
    let given = Sources::read(&draft)?;
    let is_unseen = given.inventory.is_none() && draft.spec.files.is_empty();
    if let Some(maps) = observed.maps.filter(|_| is_unseen) {
        draft.spec.files = vec![Group::new(maps, Sizes::Fixed(Bytes::mib(128)))];
        notes.push(format!(
            "With no input given, it is taken to be {} of 128 MiB. Add --files for the real ones.",
            counted(maps, "file")
        ));
    }
    let mut base = Scenario::new(request.name(), draft, given.into())?;
    let ours = splits(&base)?.splits.len();
    if let Some(maps) = observed.maps.filter(|maps| maps.abs_diff(ours) > maps / 20) {
        let nearest = nearest_to(&base.case, maps)?;
        let outcome = if nearest.obstacle.is_none() {
            "The split size was changed to match"
        } else {
            "No split size matches"
        };
        if !is_unseen {
            warnings.push(Finding::warning(Code::RunDiffers, format!(
                "The run had {}, but this input and setting give {ours}. {outcome}; check the format and its properties, since it may be one that splitsim does not model.",
                counted(maps, "map")
            )));
        }
        base = if nearest.obstacle.is_none() {
            base.with_properties(&nearest.properties)?
        } else {
            base
        };
    }

    let scaled = |factor: f64| -> Result<Scenario> {
        let costs = base.case.costs().scaled(factor, factor);
        let company = estimate_company(&base);
        base.edited(|draft| {
            let job = &mut draft.spec.job;
            job.am_startup = Some(costs.am_startup);
            job.startup = Some(costs.startup);
            job.open = Some(costs.open);
            job.rate = Some(costs.rate);
            if factor < 1.0 {
                make_room(&mut draft.spec, &base, &[company], costs.rate)
            }
        })
    };
    let (mut low, mut high, target) = (1e-3f64, 1e4f64, observed.time.secs());
    let mut factor = 1.0;
    for _ in 0..24 {
        let time = match Runner::default().estimate(&scaled(factor)?.case, Runs::within(100_000)) {
            Ok(estimate) => estimate.job.mean,
            Err(_) => {
                // Lower costs may mend a job that takes too long. One that is refused even at the lowest is hopeless.
                Runner::default().estimate(&scaled(low)?.case, Runs::within(1))?;
                f64::MAX
            }
        };
        *if time > target { &mut high } else { &mut low } = factor;
        if (time / target - 1.0).abs() < 0.002 || high / low < 1.002 {
            break;
        }
        // Time is nearly proportional to the factor, but falls back on halving where heartbeats make it step.
        factor = Some(factor * target / time)
            .filter(|guess| *guess > low * 1.001 && *guess < high / 1.001)
            .unwrap_or((low * high).sqrt());
    }
    let scenario = scaled(factor)?;
    let (replay, costs) = (
        Runner::default().estimate(&scenario.case, Runs::within(400_000))?,
        scenario.case.costs(),
    );
    let error = (replay.job.mean / target - 1.0).abs();
    if error > 0.25 {
        return Err(Error::input(format!(
            "no costs make this job take {}: the nearest is {}",
            observed.time,
            Span::from_secs(replay.job.mean)
        ))
        .remedy("check the cluster's size and the input"));
    }
    let chunks = splits(&scenario)?.splits.all_chunks().len() as f64 / replay.splits.max(1.0);
    let (seconds, megabytes) = (
        replay.map_seconds / replay.splits.max(1.0),
        scenario.case.dataset().decoded() / 1e6 / replay.splits.max(1.0),
    );
    let fit = Fit::of(
        &[Sample {
            seconds,
            chunks,
            megabytes: megabytes.max(1e-6),
            company: 1.0,
            ..Sample::default()
        }],
        &costs,
        1.0,
    );
    let size = Bytes((scenario.case.dataset().total().0 as f64 / replay.splits.max(1.0)) as u64);
    let calibration = Calibration {
        runs: 1,
        split_sizes: [size; 2],
        covariance: fit.covariance(),
        replay_error: error,
    };
    notes.push(format!(
        "Every cost is {} times its typical value.",
        significant(factor)
    ));
    warnings.push(super::one_size_only(&scenario, size));
    let unsettled = |key, value: String| Cost {
        key,
        value,
        uncertainty: None,
    };
    Ok(Calibrated {
        costs: vec![
            unsettled("am_startup", costs.am_startup.to_string()),
            unsettled("startup", costs.startup.to_string()),
            unsettled("open", costs.open.to_string()),
            unsettled("rate", costs.rate.to_string()),
        ],
        replays: vec![Replay {
            name: "observed".into(),
            maps: observed.maps.unwrap_or(ours),
            seconds: target,
            estimate: replay,
        }],
        scenario: scenario.edited(|draft| draft.spec.calibration = Some(calibration))?,
        notes,
        findings: warnings,
    })
}

/// A node as full of maps as it can be.
fn estimate_company(scenario: &Scenario) -> Sample {
    let slots = scenario.case.slots().unwrap_or(1) as f64;
    Sample {
        company: (slots / scenario.case.cluster().workers() as f64)
            .ceil()
            .min(scenario.case.cluster().nodes[0].size.cores as f64),
        ..Sample::default()
    }
}
