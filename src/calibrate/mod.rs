//! Past runs into a scenario: its files, its cluster, and its costs with their uncertainty.

mod costs;
mod counts;
mod fit;
mod machines;
mod observed;
mod population;
mod regression;
mod samples;

use std::path::PathBuf;

use serde::{Serialize, Serializer};
use statrs::statistics::Statistics;

use self::fit::{Fit, OPEN, STARTUP};
pub(crate) use self::observed::{Observed, scale_to_observed};
use crate::attempt::Ending;
use crate::conf::Prop;
use crate::finding::{Code, Finding};
use crate::format::{Choice, SizeUnit, class_in};
use crate::history::History;
use crate::import::read_runs;
use crate::job::Calibration;
use crate::scenario::{Request, Scenario, Sources};
use crate::study::{Estimate, Rounded, Runner, Runs, Seconds, Share, nearest_to};
use crate::units::{Bytes, Span, counted, percent};
use crate::{Error, Result, splits};

/// A job's costs, as past runs show them.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Calibrated {
    /// The job with those costs, at the setting of the last run.
    #[serde(rename = "format", serialize_with = "format_of")]
    pub scenario: Scenario,
    /// Each cost that was fitted.
    #[serde(serialize_with = "by_key")]
    pub costs: Vec<Cost>,
    /// Each run beside its simulation.
    #[serde(rename = "runs")]
    pub replays: Vec<Replay>,
    /// What was inferred, and what was left out.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// Reasons to doubt the costs.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

fn format_of<S: Serializer>(scenario: &Scenario, serializer: S) -> Result<S::Ok, S::Error> {
    scenario.format().serialize(serializer)
}

fn by_key<S: Serializer>(costs: &[Cost], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(costs.iter().map(|cost| (cost.key, cost)))
}

/// One fitted cost, for people. The calibrated scenario holds its exact value.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// Its key in a scenario.
    #[serde(skip)]
    pub key: &'static str,
    /// With its unit.
    pub value: String,
    /// Half of its 95% interval, or `None` where the runs do not settle it.
    pub uncertainty: Option<String>,
}

/// A past run beside its simulation. It serialises as a row of `calibrate --csv`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Replay {
    /// Its record's name.
    pub name: String,
    /// How many maps it really had.
    pub maps: usize,
    /// How long it really took.
    pub seconds: f64,
    /// Its simulation with the fitted costs.
    pub estimate: Estimate,
}

impl Replay {
    /// Simulated over real time, less one.
    pub fn error(&self) -> f64 {
        self.estimate.job.mean / self.seconds - 1.0
    }
}

impl Serialize for Replay {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Row<'a> {
            name: &'a str,
            real_splits: usize,
            splits: Rounded<2>,
            real_job_s: Seconds,
            job_s: Seconds,
            error: Share,
        }
        let row = Row {
            name: &self.name,
            real_splits: self.maps,
            splits: Rounded(self.estimate.splits),
            real_job_s: Rounded(self.seconds),
            job_s: Rounded(self.estimate.job.mean),
            error: Rounded(self.error()),
        };
        row.serialize(serializer)
    }
}

/// The properties that may differ from run to run of one job.
fn is_of_a_run(prop: Prop) -> bool {
    prop.is_size() && prop != Prop::BlockSize
        || matches!(
            prop,
            Prop::JobMaps
                | Prop::LinesPerMap
                | Prop::Reduces
                | Prop::Slowstart
                | Prop::SparkMinPartitions
                | Prop::Uber
        )
}

pub(crate) fn calibrate(request: &Request, paths: &[PathBuf]) -> Result<Calibrated> {
    let runs = read_runs(paths)?;
    let (mut notes, mut warnings) = (runs.notes, Vec::new());
    let mut histories = usable(runs.histories, &mut notes)?;
    for history in &mut histories {
        counts::drop_impossible(history, &mut notes);
        samples::trim_overlaps(history);
        // The name of a history's file tells the whole story of its job.
        if history.name.starts_with(&format!("{}-", history.job_id)) {
            history.name = history.job_id.clone();
        }
    }
    let last = histories.last().expect("there is a usable run");
    let told = request.draft(&Default::default())?.spec;
    let named = request.named_format()?;

    let format = named.unwrap_or_else(|| population::format_of(last));
    let mut draft = request.draft(&population::conf_of(last, format))?;
    draft.spec.job.set_format(format);
    let given = Sources::read(&draft)?;
    let is_inferred = given.inventory.is_none() && draft.spec.files.is_empty();
    if is_inferred {
        draft.spec.files = vec![population::files_of(last, format)];
    }
    let base = Scenario::new("calibrated".into(), draft, given.into())?;
    let base = machines::infer_cluster(&base, &told, &histories, &mut notes)?;

    let base = if is_inferred {
        population::refined(&base, last)?
    } else {
        base
    };
    if is_inferred {
        let known = if last.input_files.is_some() {
            ""
        } else {
            ", whose number the record does not give"
        };
        let files = counted(base.case.dataset().len(), "file");
        notes.push(format!(
            "The input is inferred from the tasks as {files}{known}. Add --files for the real ones."
        ));
    }

    let (mut scenarios, mut samples) = (Vec::new(), Vec::new());
    for (run, history) in histories.iter().enumerate() {
        let scenario = as_run(&base, history, named, is_inferred, &mut warnings)?;
        samples.extend(samples::samples(
            run,
            history,
            &scenario,
            &splits(&scenario)?.splits,
        ));
        scenarios.push(scenario);
    }
    if samples.iter().all(|sample| sample.was_killed) {
        return Err(
            Error::input("no finished map of these runs says how much it read")
                .remedy("give a job's whole .jhist file or client log"),
        );
    }
    let reference = scenarios.last().expect("there is a usable run");
    let fit = Fit::of(
        &samples,
        &reference.case.costs(),
        reference.case.cluster().nodes[0].size.cores as f64,
    );
    let mut spec = reference.spec().clone();
    let costs = costs::apply(&mut spec, reference, &fit, &histories);
    let rate = spec
        .job
        .costs_on(format.format.engine(), format.format.engine())
        .rate;
    machines::make_room(&mut spec, reference, &samples, rate);

    let fitted = |scenario: &Scenario| {
        scenario.edited(|draft| {
            (draft.spec.cluster, draft.spec.job, draft.spec.calibration) =
                (spec.cluster.clone(), spec.job.clone(), None);
            draft.spec.job.format = Some(scenario.case.parts().job.choice);
        })
    };
    let mut replays = Vec::new();
    for (history, scenario) in histories.iter().zip(&scenarios) {
        let estimate =
            Runner::default().estimate(&fitted(scenario)?.case, Runs::within(300_000))?;
        replays.push(Replay {
            name: history.name.clone(),
            maps: history.maps as usize,
            seconds: history.finish.secs().max(1e-3),
            estimate,
        });
    }
    let sizes = || {
        histories
            .iter()
            .map(|history| Bytes(history.counters.input_bytes / u64::from(history.maps)))
    };
    let split_sizes = [sizes().min(), sizes().max()].map(Option::unwrap_or_default);
    let replay_error =
        (replays.iter().map(Replay::error).quadratic_mean().min(10.0) * 1e4).round() / 1e4;
    if !fit.settles(STARTUP) {
        warnings.push(one_size_only(reference, split_sizes[1]));
    } else if !fit.settles(OPEN) {
        notes.push(
            "The runs do not tell the cost of an open from the other costs, so it stays near a typical value. \
             A run of `combine` over files of another size would settle it."
                .into(),
        );
    }
    if replay_error > 0.15 {
        warnings.push(Finding::warning(Code::WeakCalibration, format!(
            "The runs replay {} off, so something that splitsim cannot see, such as other jobs, shaped their times. Predictions are widened to match.",
            percent(replay_error)
        )));
    }
    let calibration = Calibration {
        runs: histories.len(),
        split_sizes,
        covariance: fit.covariance(),
        replay_error,
    };
    let scenario = fitted(reference)?.edited(|draft| draft.spec.calibration = Some(calibration))?;
    Ok(Calibrated {
        scenario,
        costs,
        replays,
        notes,
        findings: warnings,
    })
}

/// The runs that finished and read something. Of the jobs in one log, that is the one that read most.
fn usable(histories: Vec<History>, notes: &mut Vec<String>) -> Result<Vec<History>> {
    let file_of = |history: &History| {
        history
            .name
            .rsplit_once(", job ")
            .map(|(file, _)| file.to_owned())
    };
    let most_in = |file: &Option<String>| {
        let sound = histories
            .iter()
            .filter(|other| file_of(other) == *file && counts::contradiction(other).is_none());
        sound.map(|other| other.counters.input_bytes).max()
    };
    let (mut usable, mut reasons) = (Vec::new(), Vec::new());
    for history in &histories {
        let reason = match file_of(history) {
            _ if history.ending != Ending::Succeeded => "it did not finish",
            _ if history.maps == 0 || history.counters.input_bytes < u64::from(history.maps) => {
                "its maps read no input"
            }
            _ if history.attempts.is_empty() && history.map_time == Span::ZERO => {
                "it has no task times"
            }
            _ if let Some(contradiction) = counts::contradiction(history) => {
                &format!("its record is damaged: {contradiction}")
            }
            file @ Some(_) if most_in(&file) > Some(history.counters.input_bytes) => {
                "another job in the same log read more"
            }
            _ => {
                usable.push(history.clone());
                continue;
            }
        };
        reasons.push(format!("{} is left out: {reason}", history.name));
    }
    match usable.first() {
        None => Err(Error::input(format!(
            "no run can be calibrated on. {}.",
            notes.iter().chain(&reasons).cloned().collect::<Vec<_>>().join("; ")
        ))
        .remedy("give the record of a job that read files and succeeded, or use --observed maps=N,time=T")),
        Some(first) if usable.iter().any(|other| other.engine != first.engine) => {
            Err(Error::input("these runs are of different engines").remedy("calibrate on runs of one job"))
        }
        Some(_) => {
            notes.extend(reasons);
            Ok(usable)
        }
    }
}

/// `base` with the format and split settings of one run. Where its record lacks them, they are found from its map count.
fn as_run(
    base: &Scenario,
    history: &History,
    format: Option<Choice>,
    is_inferred: bool,
    warnings: &mut Vec<Finding>,
) -> Result<Scenario> {
    let format = format.unwrap_or_else(|| population::format_of(history));
    let mut own = population::conf_of(history, format);
    own.retain(is_of_a_run);
    let mut scenario = base.edited(|draft| {
        draft.spec.job.set_format(format);
        draft.conf.retain(|prop| prop != Prop::HiveEngine);
        let typed: Vec<_> = draft
            .conf
            .settings()
            .filter(|(_, setting)| setting.origin.is_typed())
            .map(|(_, setting)| setting.prop)
            .collect();
        draft.conf.retain(|prop| {
            !is_of_a_run(prop)
                || history.conf.is_none() && (prop != Prop::Reduces || typed.contains(&prop))
        });
        draft.conf.extend(&own);
    })?;
    let (read, maps) = (history.counters.input_bytes, history.maps as usize);
    let is_other_input = read.abs_diff(scenario.case.dataset().total().0) > read / 10;
    if is_inferred && is_other_input {
        scenario = population::refined(
            &population::with_files(&scenario, population::files_of(history, format))?,
            history,
        )?;
    } else if is_other_input {
        let text = format!(
            "{} read {}, but the input has {}. Its replay is of the input as given.",
            history.name,
            Bytes(read),
            scenario.case.dataset().total()
        );
        warnings.push(Finding::warning(Code::RunDiffers, text));
    }
    let count = |scenario: &Scenario| splits(scenario).map(|splitting| splitting.splits.len());
    let ours = count(&scenario)?;
    if ours == maps {
        return Ok(scenario);
    }
    if history.conf.is_none() || is_inferred && ours.abs_diff(maps) > maps / 10 {
        let seen = population::common_split_size(history)
            .map(|size| scenario.with_split_size(size))
            .transpose()?;
        scenario = match seen.filter(|seen| count(seen) == Ok(maps)) {
            Some(seen) => seen,
            None => scenario.with_properties(&nearest_to(&scenario.case, maps)?.properties)?,
        };
    }
    let ours = count(&scenario)?;
    if ours != maps {
        let class = history
            .conf
            .as_ref()
            .and_then(|conf| Some(conf.text(class_in(conf)?)))
            .filter(|class| Choice::of_class(class).is_none());
        let why = match class {
            Some(class) => format!("Its format is `{class}`, which splitsim does not model."),
            None if is_inferred => {
                "The inferred files are only approximate; --files would make the count exact.".into()
            }
            None => "Either the listing is not its input, or it uses a format that splitsim does not model.".into(),
        };
        warnings.push(Finding::warning(
            Code::RunDiffers,
            format!(
                "{} had {}, but splitsim gets {ours}. {why}",
                history.name,
                counted(maps, "map")
            ),
        ));
    }
    Ok(scenario)
}

/// Names the one further run that would tell start-up from rate.
fn one_size_only(scenario: &Scenario, size: Bytes) -> Finding {
    let target = 1 << (size.0 / 4).max(1).ilog2();
    let settings = scenario.case.scan().properties_for(
        if scenario.case.scan().size_unit() == SizeUnit::Lines {
            scenario
                .case
                .scan()
                .split_size()
                .unwrap_or(1)
                .saturating_mul(4)
        } else {
            target
        },
    );
    Finding::warning(Code::WeakCalibration, format!(
            "Splits were all about {size}, so the runs cannot tell start-up from processing rate, and predictions at other sizes are wide. \
             One more run, at about {}, would settle it.",
            Bytes(target))).fixed_by(settings)
}
