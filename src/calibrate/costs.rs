//! A fit, and what runs show of the master and the reduces, into a scenario's costs.

use std::fmt::Display;
use std::ops::Range;

use statrs::statistics::Statistics;

use super::Cost;
use super::fit::{CROWDED_MEGABYTE, CROWDED_STARTUP, Fit, MEGABYTE, OPEN, STARTUP, WARMUP};
use super::machines::FASTEST_RATE;
use super::samples::{Occupancy, STARTING, maps_of};
use crate::attempt::{Ending, TaskKind};
use crate::conf::Prop;
use crate::engine::Launch;
use crate::history::{History, PastAttempt};
use crate::scenario::{Count, Scenario, Spec, Within};
use crate::study::statistics::{Z, median, quantile};
use crate::units::{Instant, Rate, Span, percent, significant};

/// The most that a scenario's ratios and factors may be.
const LARGEST_RATIO: f64 = 1000.0;
const LARGEST_SIGMA: f64 = 1.0;
/// An uncertainty is shown as no more than this share of its cost.
const LARGEST_SHOWN_ERROR: f64 = 9.99;
/// The least time for a megabyte, in seconds, which keeps the rate finite.
const QUICKEST_MEGABYTE: f64 = 1e-6;
/// Reduces get a start-up of their own if it is below this share of a map's.
const QUICKER_STARTUP: f64 = 0.9;
/// A job that ends within this many seconds of its reduces' start-up shows nothing of their rate.
const SHORTEST_REDUCE: f64 = 1.0;

/// Three significant digits: more would only look exact.
fn rounded(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}

fn span(seconds: f64) -> Span {
    Span::from_secs(rounded(seconds))
}

fn ratio(number: f64) -> f64 {
    rounded(number).min(LARGEST_RATIO)
}

fn plus_or_minus(half: impl Display) -> String {
    format!("± {half}")
}

/// The middle of some measurements.
struct Middle {
    median: f64,
    /// Half the 95% interval of their mean, where there are several.
    half: Option<f64>,
}

impl Middle {
    fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<_> = values
            .into_iter()
            .filter(|value| value.is_finite())
            .collect();
        let count = values.len();
        let half = (count > 1).then(|| Z * values.iter().std_dev() / (count as f64).sqrt());
        Some(Self {
            median: median(values)?,
            half,
        })
    }

    /// Its uncertainty as `show` writes it, or `alone` if it rests on one measurement.
    fn uncertainty<T: Display>(&self, alone: &str, show: impl Fn(f64) -> T) -> String {
        self.half
            .map_or(alone.into(), |half| plus_or_minus(show(half)))
    }
}

/// Writes the costs into `spec`, and lists them for the report.
pub(super) fn apply(
    spec: &mut Spec,
    scenario: &Scenario,
    fit: &Fit,
    histories: &[History],
) -> Vec<Cost> {
    let mut writer = CostWriter {
        spec,
        scenario,
        fit,
        histories,
        listed: Vec::new(),
    };
    writer.master_startup();
    writer.startup();
    writer.open();
    writer.rate();
    writer.warmup();
    writer.exit();
    writer.crowding();
    writer.noise();
    writer.failure_rate();
    writer.output();
    writer.reduce_startup();
    writer.reduce_rate();
    writer.slow_nodes();
    writer.listed
}

/// Each of its steps sets and lists the scenario key of the same name, if the runs show it.
struct CostWriter<'a> {
    spec: &'a mut Spec,
    scenario: &'a Scenario,
    fit: &'a Fit,
    histories: &'a [History],
    listed: Vec<Cost>,
}

impl CostWriter<'_> {
    fn list(&mut self, key: &'static str, value: impl Display, uncertainty: Option<String>) {
        self.listed.push(Cost {
            key,
            value: value.to_string(),
            uncertainty,
        });
    }

    fn value(&self, term: usize) -> f64 {
        self.fit.solution.values[term]
    }

    /// Half the 95% interval of a fitted term.
    fn half(&self, term: usize) -> f64 {
        Z * self.fit.solution.deviation(term)
    }

    /// The uncertainty of a term that is a time, if the runs settle it.
    fn settled(&self, term: usize) -> Option<String> {
        self.fit
            .settles(term)
            .then(|| plus_or_minus(span(self.half(term))))
    }

    fn master_startup(&mut self) {
        let times = self
            .histories
            .iter()
            .filter_map(|history| master_startup(history, self.scenario));
        if let Some(seconds) = Middle::of(times) {
            let startup = span(seconds.median);
            self.spec.job.am_startup = Some(startup);
            self.list(
                "am_startup",
                startup,
                Some(seconds.uncertainty("one run", span)),
            );
        }
    }

    fn startup(&mut self) {
        let startup = span(self.value(STARTUP));
        self.spec.job.startup = Some(startup);
        self.list("startup", startup, self.settled(STARTUP));
    }

    fn open(&mut self) {
        let cluster = self.scenario.case.cluster();
        let mut seconds = self.value(OPEN);
        // The simulation adds a request to an object store to each open.
        if cluster.storage.is_object_store() {
            let request = cluster.latency.secs().min(seconds);
            self.spec.cluster.latency = Some(span(request));
            seconds -= request;
        }
        self.spec.job.open = Some(span(seconds));
        self.list("open", span(seconds), self.settled(OPEN));
    }

    fn rate(&mut self) {
        let per_megabyte = self.value(MEGABYTE).max(QUICKEST_MEGABYTE);
        let rate = Rate(rounded(1e6 / per_megabyte).max(1.0));
        let error = (self.half(MEGABYTE) / per_megabyte).min(LARGEST_SHOWN_ERROR);
        // The rate is known only as far as start-up can be told from it.
        let uncertainty = self
            .fit
            .settles(STARTUP)
            .then(|| plus_or_minus(percent(error)));
        self.spec.job.rate = Some(rate);
        self.list("rate", rate, uncertainty);
    }

    fn warmup(&mut self) {
        if self.value(WARMUP) > 0.0 {
            let warmup = span(self.value(WARMUP));
            self.spec.job.warmup = Some(warmup);
            self.list(
                "warmup",
                warmup,
                Some(plus_or_minus(span(self.half(WARMUP)))),
            );
        }
    }

    fn exit(&mut self) {
        if let Some(seconds) = exit_delay(self.histories, self.scenario) {
            self.spec.job.exit = Some(span(seconds));
            self.list("exit", span(seconds), Some("at most".into()));
        }
    }

    fn crowding(&mut self) {
        if let Some(share) = self.crowded_share("crowding", CROWDED_MEGABYTE, MEGABYTE) {
            self.spec.job.crowding = Some(Within(share));
        }
        if let Some(share) = self.crowded_share("startup_crowding", CROWDED_STARTUP, STARTUP) {
            self.spec.job.startup_crowding = Some(Within(share));
        }
    }

    /// Lists what a crowd adds to a cost, as a share of that cost alone, if it adds anything.
    fn crowded_share(&mut self, key: &'static str, crowded: usize, alone: usize) -> Option<f64> {
        let is_crowded = self.value(crowded) > 0.0 && self.value(alone) > 0.0;
        if !is_crowded {
            return None;
        }
        let share = ratio(self.value(crowded) / self.value(alone));
        let error = percent(self.half(crowded) / self.value(alone));
        let text = format!("{} with {} on a node", percent(share), self.fit.crowd);
        self.spec.job.crowd = Some(Count(self.fit.crowd as usize));
        self.list(key, text, Some(plus_or_minus(error)));
        Some(share)
    }

    fn noise(&mut self) {
        let Some((on_startup, on_processing)) = self.fit.noise else {
            return;
        };
        self.spec.job.noise = Some(Within(self.sigma("noise", on_processing)));
        if on_startup > 0.0 {
            self.spec.job.startup_noise = Some(Within(self.sigma("startup_noise", on_startup)));
        }
    }

    /// Lists a fitted sigma, and gives it as a scenario holds it.
    fn sigma(&mut self, key: &'static str, fitted: f64) -> f64 {
        let tasks = self.histories.iter().flat_map(maps_of).count() as f64;
        let error = rounded(Z * fitted / (2.0 * tasks).sqrt());
        let sigma = rounded(fitted).min(LARGEST_SIGMA);
        self.list(
            key,
            significant(sigma),
            Some(plus_or_minus(significant(error))),
        );
        sigma
    }

    fn failure_rate(&mut self) {
        let runs = self.histories.iter();
        let failed: f64 = runs.clone().map(|run| f64::from(run.failed_maps)).sum();
        let launched: f64 = runs.map(|run| f64::from(run.launched_maps)).sum();
        if failed > 0.0 && launched > failed {
            let rate = rounded(failed / launched);
            let error = significant(rounded(Z * failed.sqrt() / launched));
            self.spec.job.failure_rate = Some(Within(rate));
            self.list(
                "failure_rate",
                significant(rate),
                Some(plus_or_minus(error)),
            );
        }
    }

    fn output(&mut self) {
        let expansion = self.scenario.case.dataset().compression();
        let ratios = self.histories.iter().map(|run| {
            run.counters.output_bytes as f64 / (run.counters.input_bytes as f64 * expansion)
        });
        if let Some(middle) = Middle::of(ratios).filter(|middle| middle.median > 0.0) {
            let output = ratio(middle.median);
            let uncertainty = middle.uncertainty("one run", |half| significant(rounded(half)));
            self.spec.job.output = Some(Within(output));
            self.list("output", significant(output), Some(uncertainty));
        }
    }

    fn reduce_startup(&mut self) {
        // The quickest to have fetched everything after a late start spent nearly all of that time starting.
        let shuffles = self.histories.iter().flat_map(late_shuffles);
        let Some(seconds) = shuffles.reduce(f64::min) else {
            return;
        };
        let of_a_map = self.value(STARTUP);
        let usual = of_a_map + self.value(CROWDED_STARTUP);
        if seconds < QUICKER_STARTUP * usual {
            let alone = seconds * of_a_map / usual.max(f64::EPSILON);
            let startup = span(alone.max(seconds.min(of_a_map)));
            self.spec.job.reduce_startup = Some(startup);
            self.list("reduce_startup", startup, Some("at most".into()));
        }
    }

    fn reduce_rate(&mut self) {
        let times = reducing_seconds(self.histories, self.value(STARTUP));
        let Some(middle) = Middle::of(times).filter(|middle| middle.median > 0.0) else {
            return;
        };
        let seconds = middle.median;
        let input = self.scenario.case.dataset().decoded();
        let typical = self.scenario.case.costs().reduce_rate;
        // With no counter of the output, only its time is known, and the typical rate stands for the rest.
        let implied = Within(ratio(seconds * typical.0 / input));
        let output = self.spec.job.output.get_or_insert(implied).0;
        let rate = Rate(rounded(input * output / seconds).clamp(1.0, FASTEST_RATE));
        let uncertainty = middle.uncertainty("one task", |half| percent(half / seconds));
        self.spec.job.reduce_rate = Some(rate);
        self.list("reduce_rate", rate, Some(uncertainty));
    }

    fn slow_nodes(&mut self) {
        if let Some((count, slowdown)) = self.fit.slow
            && self.spec.cluster.slow_nodes.is_none()
        {
            self.spec.cluster.slow_nodes = Some(Count(count));
            self.spec.cluster.slowdown = Some(Within(ratio(slowdown)));
            let text = format!("{count}, {} times slower", significant(slowdown));
            self.list("slow_nodes", text, Some("at least".into()));
        }
    }
}

fn finished_reduces(history: &History) -> impl Iterator<Item = &PastAttempt> {
    history
        .attempts
        .iter()
        .filter(|attempt| attempt.kind == TaskKind::Reduce && attempt.ending == Ending::Succeeded)
}

/// How long each reduce that had no map to wait for took to fetch everything, in seconds.
fn late_shuffles(history: &History) -> impl Iterator<Item = f64> {
    finished_reduces(history)
        .filter(|reduce| {
            history
                .maps_done
                .is_some_and(|done| reduce.start + STARTING > done)
        })
        .filter_map(|reduce| Some((reduce.shuffled? - reduce.start).secs()))
}

/// Estimates of the time that all of a job's reduces spend processing: one from each reduce, or else from each log.
fn reducing_seconds(histories: &[History], startup: f64) -> Vec<f64> {
    let mut seconds = Vec::new();
    for history in histories {
        let times = finished_reduces(history)
            .filter_map(|reduce| Some((reduce.finish - reduce.shuffled?).secs()));
        seconds.extend(times.map(|time| f64::from(history.reduces) * time));
    }
    if !seconds.is_empty() {
        return seconds;
    }
    // A log shows only how long the job went on after its maps.
    let of_log = |history: &History| {
        let tail = (history.finish - history.maps_done?).secs() - startup;
        (tail > SHORTEST_REDUCE && history.reduces > 0).then(|| tail * f64::from(history.reduces))
    };
    histories.iter().filter_map(of_log).collect()
}

fn has_a_jvm_for_each_task(history: &History) -> bool {
    history.engine.rules().launch() == Launch::Jvm && !history.uber
}

fn heartbeat_seconds(scenario: &Scenario) -> Option<f64> {
    Some(
        scenario
            .case
            .conf()
            .millis(Prop::MasterHeartbeat)
            .ok()?
            .secs(),
    )
}

/// A freed container is used again at the first heartbeat after its JVM has gone, so the shortest such gaps show that.
fn exit_delay(histories: &[History], scenario: &Scenario) -> Option<f64> {
    const FEWEST_GAPS: usize = 5;
    const LOWEST_QUANTILE: f64 = 0.1;
    const BELIEVABLE_SECONDS: Range<f64> = 0.05..5.0;

    let mut gaps = Vec::new();
    for history in histories
        .iter()
        .filter(|history| has_a_jvm_for_each_task(history))
    {
        let sorted = |moment: fn(&PastAttempt) -> Instant| {
            let mut moments: Vec<_> = history.attempts.iter().map(moment).collect();
            moments.sort_unstable();
            moments
        };
        let first_wave = Occupancy::of(history.attempts.iter()).peak() as usize;
        let starts = sorted(|attempt| attempt.start).into_iter().skip(first_wave);
        let finishes = sorted(|attempt| attempt.finish);
        gaps.extend(
            starts
                .zip(finishes)
                .map(|(start, freed)| (start - freed).secs()),
        );
    }
    if gaps.len() < FEWEST_GAPS {
        return None;
    }
    // Gaps spread evenly over a heartbeat above the delay, so each quantile lies that share of one above it.
    let share = (1.0 / (gaps.len() + 1) as f64).max(LOWEST_QUANTILE);
    let delay = quantile(gaps, share)? - share * heartbeat_seconds(scenario)?;
    BELIEVABLE_SECONDS.contains(&delay).then_some(delay)
}

/// The time to the first map, less the heartbeats that the simulation adds itself.
fn master_startup(history: &History, scenario: &Scenario) -> Option<f64> {
    /// A client learns that the master is ready at its next poll, on average so many seconds late.
    const POLL_DELAY: f64 = 0.5;

    // One heartbeat asks for the containers, and the next collects them.
    let heartbeats = if has_a_jvm_for_each_task(history) {
        2.0 * heartbeat_seconds(scenario)?
    } else {
        0.0
    };
    let first_map = maps_of(history)
        .map(|attempt| attempt.start.secs() - heartbeats)
        .reduce(f64::min);
    let ready = history.master_ready.map(|ready| ready.secs() - POLL_DELAY);
    Some(first_map.or(ready)?.max(0.0))
}
