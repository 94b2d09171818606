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
use crate::conf::{Conf, Prop};
use crate::finding::{Code, Finding};
use crate::format::{Choice, SizeUnit, class_in};
use crate::history::History;
use crate::import::read_runs;
use crate::job::Calibration;
use crate::scenario::{Request, Scenario, Sources, Spec};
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
    fn of(history: &History, scenario: &Scenario) -> Result<Self> {
        const SHORTEST_RUN: f64 = 1e-3;
        Ok(Self {
            name: history.name.clone(),
            maps: history.maps as usize,
            seconds: history.finish.secs().max(SHORTEST_RUN),
            estimate: Runner::default().estimate(&scenario.case, Runs::within(REPLAY_BUDGET))?,
        })
    }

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

/// A replay simulates about this many tasks, over all its runs.
const REPLAY_BUDGET: usize = 300_000;
/// Replays that are further off than this show that something unseen shaped the runs.
const TRUSTED_REPLAY_ERROR: f64 = 0.15;
const LARGEST_REPLAY_ERROR: f64 = 10.0;
/// A run's bytes or maps differ from ours if they are off by more than one part in this many.
const TOLERANCE: u64 = 10;
/// Two runs tell start-up from rate if their splits differ in size by this factor.
const TELLING_FACTOR: u64 = 4;

/// The job that all the runs were of, before its costs are known.
struct Base {
    scenario: Scenario,
    /// The format that a flag names, which wins over what the records show.
    named_format: Option<Choice>,
    /// Whether its files are made up from the last run's tasks.
    has_inferred_files: bool,
}

pub(crate) fn calibrate(request: &Request, paths: &[PathBuf]) -> Result<Calibrated> {
    let runs = read_runs(paths)?;
    let mut notes = runs.notes;
    let mut findings = Vec::new();
    let histories = usable(runs.histories, &mut notes)?;
    let base = Base::new(request, &histories, &mut notes)?;

    let mut scenarios = Vec::new();
    let mut samples = Vec::new();
    for (run, history) in histories.iter().enumerate() {
        let scenario = base.as_run(history, &mut findings)?;
        let ours = splits(&scenario)?.splits;
        samples.extend(samples::samples(run, history, &scenario, &ours));
        scenarios.push(scenario);
    }
    if samples.iter().all(|sample| sample.was_killed) {
        return Err(
            Error::input("no finished map of these runs says how much it read")
                .remedy("give a job's whole .jhist file or client log"),
        );
    }

    let reference = scenarios.last().expect("there is a usable run");
    let engine = reference.format().engine();
    let cores = reference.case.cluster().nodes[0].size.cores as f64;
    let fit = Fit::of(
        &samples,
        &reference.case.costs(),
        cores,
        engine.rules().launch(),
    );
    let mut spec = reference.spec().clone();
    let costs = costs::apply(&mut spec, reference, &fit, &histories);
    let rate = spec.job.costs_on(engine, engine).rate;
    machines::make_room(&mut spec, reference, &samples, rate);

    let mut replays = Vec::new();
    for (history, scenario) in histories.iter().zip(&scenarios) {
        replays.push(Replay::of(history, &with_costs(scenario, &spec)?)?);
    }
    let split_sizes = split_sizes(&histories);
    let replay_error = replay_error(&replays);
    if !fit.settles(STARTUP) {
        findings.push(one_size_only(reference, split_sizes[1]));
    } else if !fit.settles(OPEN) {
        notes.push(
            "The runs do not tell the cost of an open from the other costs, so it stays near a typical value. \
             A run that combines files of another size would settle it."
                .into(),
        );
    }
    if replay_error > TRUSTED_REPLAY_ERROR {
        let message = format!(
            "The runs replay {} off, so something that splitsim cannot see, such as other jobs, \
             shaped their times. Predictions are widened to match.",
            percent(replay_error)
        );
        findings.push(Finding::warning(Code::WeakCalibration, message));
    }
    let calibration = Calibration {
        runs: histories.len(),
        split_sizes,
        covariance: fit.covariance(),
        replay_error,
        records: histories
            .iter()
            .map(|history| history.name.clone())
            .collect(),
        input: Some(reference.case.dataset().total()),
        nodes: Some(reference.case.cluster().workers()),
        inferred_files: base.has_inferred_files,
    };
    let scenario =
        with_costs(reference, &spec)?.edited(|draft| draft.spec.calibration = Some(calibration))?;
    Ok(Calibrated {
        scenario,
        costs,
        replays,
        notes,
        findings,
    })
}

/// `scenario` with the cluster and the costs of `fitted`, and its own format.
fn with_costs(scenario: &Scenario, fitted: &Spec) -> Result<Scenario> {
    scenario.edited(|draft| {
        draft.spec.cluster = fitted.cluster.clone();
        draft.spec.job = fitted.job.clone();
        draft.spec.job.format = Some(scenario.case.parts().job.choice);
        draft.spec.calibration = None;
    })
}

/// The least and the greatest of the runs' mean split sizes.
fn split_sizes(histories: &[History]) -> [Bytes; 2] {
    let sizes = histories
        .iter()
        .map(|history| Bytes(history.counters.input_bytes / u64::from(history.maps)));
    [sizes.clone().min(), sizes.max()].map(Option::unwrap_or_default)
}

/// The root mean square of the replays' errors, to four decimals.
fn replay_error(replays: &[Replay]) -> f64 {
    let error = replays.iter().map(Replay::error).quadratic_mean();
    (error.min(LARGEST_REPLAY_ERROR) * 1e4).round() / 1e4
}

/// The runs that can be calibrated on, cleared of impossible figures. Notes why each other one is left out.
fn usable(histories: Vec<History>, notes: &mut Vec<String>) -> Result<Vec<History>> {
    let mut usable = Vec::new();
    for history in &histories {
        match why_unusable(history, &histories) {
            Some(reason) => notes.push(format!("{} is left out: {reason}", history.name)),
            None => usable.push(history.clone()),
        }
    }
    let Some(first) = usable.first() else {
        let message = format!("no run can be calibrated on. {}.", notes.join("; "));
        return Err(Error::input(message).remedy(
            "give the record of a job that read files and succeeded, or use --observed maps=N,time=T",
        ));
    };
    if usable.iter().any(|other| other.engine != first.engine) {
        return Err(Error::input("these runs are of different engines")
            .remedy("calibrate on runs of one job"));
    }
    for history in &mut usable {
        counts::drop_impossible(history, notes);
        samples::trim_overlaps(history);
        // The name of a history's file goes on to give its user, times and counts.
        if history.name.starts_with(&format!("{}-", history.job_id)) {
            history.name = history.job_id.clone();
        }
    }
    Ok(usable)
}

fn why_unusable(history: &History, all: &[History]) -> Option<String> {
    let reads_more_in_its_log = |other: &History| {
        log_of(other) == log_of(history)
            && other.counters.input_bytes > history.counters.input_bytes
            && counts::contradiction(other).is_none()
    };
    if history.ending != Ending::Succeeded {
        Some("it did not finish".into())
    } else if history.maps == 0 || history.counters.input_bytes < u64::from(history.maps) {
        Some("its maps read no input".into())
    } else if history.attempts.is_empty() && history.map_time == Span::ZERO {
        Some("it has no task times".into())
    } else if let Some(contradiction) = counts::contradiction(history) {
        Some(format!("its record is damaged: {contradiction}"))
    } else if log_of(history).is_some() && all.iter().any(reads_more_in_its_log) {
        Some("another job in the same log read more".into())
    } else {
        None
    }
}

/// The log that a run is in, if that holds several jobs.
fn log_of(history: &History) -> Option<&str> {
    Some(history.name.rsplit_once(", job ")?.0)
}

fn split_count(scenario: &Scenario) -> Result<usize> {
    Ok(splits(scenario)?.splits.len())
}

impl Base {
    /// What the request says, with the rest taken from the runs.
    fn new(request: &Request, histories: &[History], notes: &mut Vec<String>) -> Result<Self> {
        let last = histories.last().expect("there is a usable run");
        let told = request.draft(&Conf::default())?.spec;
        let named_format = request.named_format()?;
        let format = named_format.unwrap_or_else(|| population::format_of(last));

        let mut draft = request.draft(&population::conf_of(last, format))?;
        draft.spec.job.set_format(format);
        let given = Sources::read(&draft)?;
        let has_inferred_files = given.inventory.is_none() && draft.spec.files.is_empty();
        if has_inferred_files {
            draft.spec.files = vec![population::files_of(last, format)];
        }
        let scenario = Scenario::new("calibrated".into(), draft, given.into())?;
        let mut scenario = machines::infer_cluster(&scenario, &told, histories, notes)?;
        if has_inferred_files {
            scenario = population::refined(&scenario, last)?;
            let files = counted(scenario.case.dataset().len(), "file");
            let doubt = match last.input_files {
                Some(_) => "",
                None => ", whose number the record does not give",
            };
            notes.push(format!(
                "The input is inferred from the tasks as {files}{doubt}. Add --files for the real ones."
            ));
        }
        Ok(Self {
            scenario,
            named_format,
            has_inferred_files,
        })
    }

    /// The job as one run had it: its format, its split settings and, if they are inferred, its files.
    fn as_run(&self, history: &History, findings: &mut Vec<Finding>) -> Result<Scenario> {
        let format = self
            .named_format
            .unwrap_or_else(|| population::format_of(history));
        let mut scenario = self.with_settings_of(history, format)?;

        let read = history.counters.input_bytes;
        let input = scenario.case.dataset().total();
        if read.abs_diff(input.0) > read / TOLERANCE {
            if self.has_inferred_files {
                scenario =
                    population::with_files(&scenario, population::files_of(history, format))?;
                scenario = population::refined(&scenario, history)?;
            } else {
                let message = format!(
                    "{} read {}, but the input has {input}. Its replay is of the input as given.",
                    history.name,
                    Bytes(read),
                );
                findings.push(Finding::warning(Code::RunDiffers, message));
            }
        }

        let maps = history.maps as usize;
        let mut ours = split_count(&scenario)?;
        let is_far_off = ours.abs_diff(maps) > maps / TOLERANCE as usize;
        if ours != maps && (history.conf.is_none() || self.has_inferred_files && is_far_off) {
            scenario = with_map_count_of(&scenario, history)?;
            ours = split_count(&scenario)?;
        }
        if ours != maps {
            findings.push(self.count_differs(history, ours));
        }
        Ok(scenario)
    }

    fn with_settings_of(&self, history: &History, format: Choice) -> Result<Scenario> {
        let mut own = population::conf_of(history, format);
        own.retain(is_of_a_run);
        self.scenario.edited(|draft| {
            draft.spec.job.set_format(format);
            // A record with no settings leaves ours standing, but it does show its reduces.
            let has_typed_reduces = draft.conf.is_typed(Prop::Reduces);
            let stands =
                |prop| history.conf.is_none() && (prop != Prop::Reduces || has_typed_reduces);
            draft
                .conf
                .retain(|prop| prop != Prop::HiveEngine && (!is_of_a_run(prop) || stands(prop)));
            draft.conf.extend(&own);
        })
    }

    fn count_differs(&self, history: &History, ours: usize) -> Finding {
        let unknown_class = history
            .conf
            .as_ref()
            .and_then(|conf| Some(conf.text(class_in(conf)?)))
            .filter(|class| Choice::of_class(class).is_none());
        let why = if let Some(class) = unknown_class {
            format!("Its format is `{class}`, which splitsim does not model.")
        } else if self.has_inferred_files {
            "The inferred files are only approximate; --files would make the count exact.".into()
        } else {
            "Either the listing is not its input, or it uses a format that splitsim does not model."
                .into()
        };
        let maps = counted(history.maps as usize, "map");
        let message = format!(
            "{} had {maps}, but splitsim gets {ours}. {why}",
            history.name
        );
        Finding::warning(Code::RunDiffers, message)
    }
}

/// `scenario` at the split size that the run's tasks show, or else at the one that comes nearest to their number.
fn with_map_count_of(scenario: &Scenario, history: &History) -> Result<Scenario> {
    let maps = history.maps as usize;
    if let Some(size) = population::common_split_size(history) {
        let as_seen = scenario.with_split_size(size)?;
        if split_count(&as_seen) == Ok(maps) {
            return Ok(as_seen);
        }
    }
    scenario.with_properties(&nearest_to(&scenario.case, maps)?.properties)
}

/// Names the one further run that would tell start-up from rate.
fn one_size_only(scenario: &Scenario, size: Bytes) -> Finding {
    let scan = scenario.case.scan();
    let target = Bytes(1 << (size.0 / TELLING_FACTOR).max(1).ilog2());
    let next_size = match scan.size_unit() {
        SizeUnit::Bytes => target.0,
        SizeUnit::Lines => scan
            .split_size()
            .unwrap_or(1)
            .saturating_mul(TELLING_FACTOR),
    };
    let message = format!(
        "Splits were all about {size}, so the runs cannot tell start-up from processing rate, \
         and predictions at other sizes are wide. One more run, at about {target}, would settle it."
    );
    Finding::warning(Code::WeakCalibration, message).fixed_by(scan.properties_for(next_size))
}
