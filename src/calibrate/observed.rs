//! Costs scaled to one run that the user only remembers.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::fit::Fit;
use super::machines::make_room;
use super::samples::Sample;
use super::{Calibrated, Cost, Replay, one_size_only};
use crate::conf::Conf;
use crate::dataset::{Group, Sizes};
use crate::finding::{Code, Finding};
use crate::job::Calibration;
use crate::scenario::{Request, Scenario, Sources};
use crate::study::{Runner, Runs, nearest_to};
use crate::units::{Bytes, Span, counted, significant};
use crate::{Error, Result, splits};

/// The size of the file that each map is taken to read where no input is given.
const UNSEEN_FILE: Bytes = Bytes::mib(128);
/// The observed maps differ from ours if they are off by more than one part in this many.
const MAPS_TOLERANCE: usize = 20;
/// The factors on the typical costs that are searched.
const FACTORS: RangeInclusive<f64> = 1e-3..=1e4;
/// A step of the search simulates about this many tasks, over all its runs.
const STEP_BUDGET: usize = 100_000;
/// The final replay simulates about this many tasks, over all its runs.
const REPLAY_BUDGET: usize = 400_000;
/// Costs whose replay is further off than this are refused.
const LARGEST_ERROR: f64 = 0.25;

/// A run as the user remembers it, written `maps=N,time=T`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Observed {
    maps: Option<usize>,
    time: Span,
}

impl FromStr for Observed {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || Error::input("write it as maps=120,time=14min");
        let mut maps = None;
        let mut time = Span::ZERO;
        for part in text.split(',') {
            let (key, value) = part.split_once('=').ok_or_else(wrong)?;
            let value = value.trim();
            match key.trim() {
                "maps" | "tasks" => {
                    let count = value.replace('_', "").parse().ok();
                    maps = Some(count.filter(|&count| count > 0).ok_or_else(wrong)?);
                }
                "time" => time = value.parse()?,
                _ => return Err(wrong()),
            }
        }
        if time == Span::ZERO {
            return Err(wrong());
        }
        Ok(Self { maps, time })
    }
}

/// One run cannot tell the costs apart, so all are scaled alike.
pub(crate) fn scale_to_observed(request: &Request, observed: Observed) -> Result<Calibrated> {
    let mut notes = Vec::new();
    let mut findings = Vec::new();
    let (base, is_unseen) = as_observed(request, observed, &mut notes, &mut findings)?;
    let target = observed.time.secs();
    let factor = factor_for(&base, target)?;
    let scenario = scaled(&base, factor)?;

    let replay = Runner::default().estimate(&scenario.case, Runs::within(REPLAY_BUDGET))?;
    let error = (replay.job.mean / target - 1.0).abs();
    if error > LARGEST_ERROR {
        let nearest = Span::from_secs(replay.job.mean);
        let message = format!(
            "no costs make this job take {}: the nearest is {nearest}",
            observed.time
        );
        return Err(Error::input(message).remedy("check the cluster's size and the input"));
    }

    let costs = scenario.case.costs();
    let dataset = scenario.case.dataset();
    let ours = splits(&scenario)?.splits;
    let maps = replay.splits.max(1.0);
    let mean_task = Sample {
        seconds: replay.map_seconds / maps,
        chunks: ours.all_chunks().len() as f64 / maps,
        megabytes: (dataset.decoded() / 1e6 / maps).max(1e-6),
        company: 1.0,
        ..Sample::default()
    };
    let fit = Fit::of(&[mean_task], &costs, 1.0, scenario.case.engine().launch());
    let size = Bytes((dataset.total().0 as f64 / maps) as u64);
    let calibration = Calibration {
        runs: 1,
        split_sizes: [size; 2],
        covariance: fit.covariance(),
        replay_error: error,
        records: Vec::new(),
        input: Some(scenario.case.dataset().total()),
        nodes: Some(scenario.case.cluster().workers()),
        inferred_files: is_unseen,
    };
    notes.push(format!(
        "Every cost is {} times its typical value.",
        significant(factor)
    ));
    findings.push(one_size_only(&scenario, size));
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
            maps: observed.maps.unwrap_or(ours.len()),
            seconds: target,
            estimate: replay,
        }],
        scenario: scenario.edited(|draft| draft.spec.calibration = Some(calibration))?,
        notes,
        findings,
    })
}

/// The job with typical costs, and as near to the observed number of maps as a split size can bring it.
/// It comes with whether its files had to be made up.
fn as_observed(
    request: &Request,
    observed: Observed,
    notes: &mut Vec<String>,
    findings: &mut Vec<Finding>,
) -> Result<(Scenario, bool)> {
    let mut draft = request.draft(&Conf::default())?;
    let given = Sources::read(&draft)?;
    let is_unseen = given.inventory.is_none() && draft.spec.files.is_empty();
    if is_unseen && let Some(maps) = observed.maps {
        draft.spec.files = vec![Group::new(maps, Sizes::Fixed(UNSEEN_FILE))];
        notes.push(format!(
            "With no input given, it is taken to be {} of {UNSEEN_FILE}. Add --files for the real ones.",
            counted(maps, "file")
        ));
    }
    let scenario = Scenario::new(request.name(), draft, given.into())?;
    let ours = splits(&scenario)?.splits.len();
    let differs = |&maps: &usize| maps.abs_diff(ours) > maps / MAPS_TOLERANCE;
    let Some(maps) = observed.maps.filter(differs) else {
        return Ok((scenario, is_unseen));
    };
    let nearest = nearest_to(&scenario.case, maps)?;
    let is_matched = nearest.obstacle.is_none();
    if !is_unseen {
        let outcome = if is_matched {
            "The split size was changed to match"
        } else {
            "No split size matches"
        };
        let message = format!(
            "The run had {}, but this input and setting give {ours}. {outcome}; check the format \
             and its properties, since it may be one that splitsim does not model.",
            counted(maps, "map")
        );
        findings.push(Finding::warning(Code::RunDiffers, message));
    }
    let scenario = if is_matched {
        scenario.with_properties(&nearest.properties)?
    } else {
        scenario
    };
    Ok((scenario, is_unseen))
}

/// The factor on every cost with which the job takes `target` seconds, or the nearest to it.
fn factor_for(base: &Scenario, target: f64) -> Result<f64> {
    const MOST_STEPS: usize = 24;
    /// The search ends when the time, or the factor, is known to within this share.
    const PRECISION: f64 = 0.002;
    /// A guess must be this many times inside the bounds to narrow them.
    const INSIDE: f64 = 1.001;

    let time_at = |factor, budget| -> Result<f64> {
        let case = scaled(base, factor)?.case;
        Ok(Runner::default()
            .estimate(&case, Runs::within(budget))?
            .job
            .mean)
    };
    let mut low = *FACTORS.start();
    let mut high = *FACTORS.end();
    let mut factor = 1.0;
    for _ in 0..MOST_STEPS {
        // Lower costs may mend a job that takes too long. One that is refused even at the lowest is hopeless.
        let time = time_at(factor, STEP_BUDGET).or_else(|_| time_at(low, 1).and(Ok(f64::MAX)))?;
        if time > target {
            high = factor;
        } else {
            low = factor;
        }
        if (time / target - 1.0).abs() < PRECISION || high / low < 1.0 + PRECISION {
            break;
        }
        // Time is nearly proportional to the factor, but falls back on halving where heartbeats make it step.
        let guess = factor * target / time;
        factor = if guess > low * INSIDE && guess < high / INSIDE {
            guess
        } else {
            (low * high).sqrt()
        };
    }
    Ok(factor)
}

fn scaled(base: &Scenario, factor: f64) -> Result<Scenario> {
    let costs = base.case.costs().scaled(factor, factor);
    base.edited(|draft| {
        let job = &mut draft.spec.job;
        job.am_startup = Some(costs.am_startup);
        job.startup = Some(costs.startup);
        job.open = Some(costs.open);
        job.rate = Some(costs.rate);
        if factor < 1.0 {
            make_room(&mut draft.spec, base, &[on_a_full_node(base)], costs.rate);
        }
    })
}

/// A map on a node that is as full of them as it can be.
fn on_a_full_node(scenario: &Scenario) -> Sample {
    let cluster = scenario.case.cluster();
    let slots = scenario.case.slots().unwrap_or(1) as f64;
    let on_a_node = (slots / cluster.workers() as f64).ceil();
    Sample {
        company: on_a_node.min(cluster.nodes[0].size.cores as f64),
        ..Sample::default()
    }
}
