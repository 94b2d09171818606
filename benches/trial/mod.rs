//! Feeds `tune`'s advice back on seeds and nights that it has not seen.
//!
//! Only the public API is used, so none of the tuner's own code for nights or verdicts judges its advice.

mod jobs;

use rayon::prelude::*;
use splitsim::{Estimate, Goal, Interval, Scenario, Tuning};

pub use jobs::Job;
use jobs::{Night, with};

/// The advice may take so many times as long as today's setting on one night.
pub const SLOWEST_NIGHT: f64 = 1.02;
/// Its mean over the nights may be so many times that of the sweep's best.
pub const FURTHEST_FROM_BEST: f64 = 1.05;

/// The runs of a night: to rank the sweep, to measure a setting, and where noise could fake or hide a loss.
const FEW_RUNS: usize = 2;
const RUNS: usize = 12;
const MANY_RUNS: usize = 200;
/// A night gets [`MANY_RUNS`] unless the advice takes less than this share of today's time.
const CLEAR_GAIN: f64 = 0.95;

const SIZES_PER_DOUBLING: f64 = 6.0;
/// The sweep runs from so many waves of tasks to a single task.
const MOST_WAVES: f64 = 16.0;
/// So many of the sweep's fastest settings are measured again, and so many of the fastest that look allowed.
const SHORTLIST: usize = 3;

/// How the advice for one job fared.
#[derive(Debug)]
pub struct Outcome {
    /// `None` if the advice is to leave the job as it is.
    pub change: Option<Change>,
    /// Its mean time over that of the sweep's best setting.
    pub over_best: f64,
    /// The same for the best setting that the rules of advice allow.
    pub over_best_allowed: f64,
}

/// Times with the advised change, over those with today's setting.
#[derive(Debug)]
pub struct Change {
    pub promised: Interval,
    /// On a day like today.
    pub delivered: f64,
    pub worst_night: f64,
}

impl Change {
    pub fn keeps_its_promise(&self) -> bool {
        (self.promised.low..=self.promised.high).contains(&self.delivered)
    }
}

/// Whether `tune` advises any change to the job.
pub fn is_advised_to_change(job: &Job) -> bool {
    is_a_change(job, &tune(job))
}

/// Tunes the job, and measures the advice.
pub fn trial(job: &Job) -> Outcome {
    let tuning = tune(job);
    let today = Measured::new(job, &job.today, RUNS);
    let advised = Measured::new(job, &tuning.scenario, RUNS);

    let shortlist = shortlist(job);
    let allowed = shortlist.iter().filter(|it| it.is_allowed(&today));
    let best = shortlist.iter().map(Measured::mean);
    let best_allowed = allowed.map(Measured::mean);
    Outcome {
        change: is_a_change(job, &tuning).then(|| Change {
            promised: promise(&tuning),
            delivered: ratio_on(&job.another_day(), &tuning.scenario, &job.today),
            worst_night: worst_night(job, &advised, &today),
        }),
        over_best: advised.mean() / best.fold(today.mean(), f64::min),
        over_best_allowed: advised.mean() / best_allowed.fold(today.mean(), f64::min),
    }
}

fn tune(job: &Job) -> Tuning {
    splitsim::tune(&job.today, Goal::default()).expect("the job can run")
}

fn is_a_change(job: &Job, tuning: &Tuning) -> bool {
    !tuning.properties.is_empty() || tuning.scenario.format() != job.today.format()
}

fn promise(tuning: &Tuning) -> Interval {
    let verdict = tuning.advice.verdict.as_ref();
    let ratio = verdict.and_then(|verdict| verdict.time_ratio);
    ratio.expect("a change states its saving")
}

fn worst_night(job: &Job, advised: &Measured, today: &Measured) -> f64 {
    let settled = |(night, ratio): (&Night, f64)| {
        if ratio < CLEAR_GAIN {
            ratio
        } else {
            ratio_on(night, &advised.setting, &today.setting)
        }
    };
    let nights = job.nights();
    let ratios = nights.iter().zip(advised.nightly_ratios(today));
    ratios.map(settled).fold(0.0, f64::max)
}

/// The time of `changed` over that of `today`, from many paired runs.
fn ratio_on(night: &Night, changed: &Scenario, today: &Scenario) -> f64 {
    simulate(night, changed, MANY_RUNS).total() / simulate(night, today, MANY_RUNS).total()
}

fn simulate(night: &Night, setting: &Scenario, runs: usize) -> Estimate {
    splitsim::simulate(&night.of(&with(setting, "runs", runs))).expect("the job can run")
}

/// The most promising settings of the dense sweep, measured as closely as the advice is.
fn shortlist(job: &Job) -> Vec<Measured> {
    let mut swept: Vec<_> = dense_sweep(job)
        .par_iter()
        .map(|setting| Measured::new(job, setting, FEW_RUNS))
        .collect();
    swept.sort_by(|one, other| one.mean().total_cmp(&other.mean()));
    swept.dedup_by_key(|it| it.mean());

    let today = Measured::new(job, &job.today, FEW_RUNS);
    let (fastest, others) = swept.split_at(SHORTLIST.min(swept.len()));
    let allowed = others.iter().filter(|it| it.is_allowed(&today));
    fastest
        .iter()
        .chain(allowed.take(SHORTLIST))
        .map(|it| Measured::new(job, &it.setting, RUNS))
        .collect()
}

/// The job at closely spaced split sizes. A text job is also tried with its files combined.
fn dense_sweep(job: &Job) -> Vec<Scenario> {
    let slots = simulate(&job.another_day(), &job.today, 1).slots;
    let smallest = job.bytes / slots as f64 / MOST_WAVES;
    let sizes = (0..)
        .map(|step| smallest * (f64::from(step) / SIZES_PER_DOUBLING).exp2())
        .take_while(|&size| size <= job.bytes);

    let mut formats = vec![job.today.clone()];
    if job.format == "text" {
        formats.push(with(&job.today, "job.format", "combine"));
    }
    let mut settings = Vec::new();
    for size in sizes {
        for format in &formats {
            settings.push(with(format, "split_size", format!("{size:.0}B")));
        }
    }
    settings
}

/// One setting's figures on each of a job's nights, and on a day like today.
struct Measured {
    setting: Scenario,
    day: Estimate,
    nights: Vec<Estimate>,
}

impl Measured {
    fn new(job: &Job, setting: &Scenario, runs: usize) -> Self {
        let on = |night: &Night| simulate(night, setting, runs);
        Self {
            setting: setting.clone(),
            day: on(&job.another_day()),
            nights: job.nights().iter().map(on).collect(),
        }
    }

    /// The mean time over the nights.
    fn mean(&self) -> f64 {
        self.nights.iter().map(Estimate::total).sum::<f64>() / self.nights.len() as f64
    }

    fn nightly_ratios(&self, today: &Self) -> impl Iterator<Item = f64> {
        let pairs = self.nights.iter().zip(&today.nights);
        pairs.map(|(ours, theirs)| ours.total() / theirs.total())
    }

    /// Whether it saves 5% and 2 s, is fair in container time, and is slower on no night.
    fn is_allowed(&self, today: &Self) -> bool {
        let (before, after) = (today.day.total(), self.day.total());
        let saves_enough = before - after >= (0.05 * before).max(2.0);
        let is_fair = self.day.container_seconds / today.day.container_seconds <= before / after;
        saves_enough && is_fair && self.nightly_ratios(today).all(|ratio| ratio <= 1.0)
    }
}
