//! A fit, and what runs show of the master and the reduces, into a scenario's costs.

use statrs::statistics::Statistics;

use super::Cost;
use super::fit::{CROWDED_MEGABYTE, CROWDED_STARTUP, Fit, MEGABYTE, OPEN, STARTUP, WARMUP};
use super::samples::{Occupancy, maps_of};
use crate::attempt::{Ending, TaskKind};
use crate::conf::Prop;
use crate::engine::Launch;
use crate::history::{History, PastAttempt};
use crate::scenario::{Count, Scenario, Spec, Within};
use crate::study::statistics::{Z, median, quantile};
use crate::units::{Instant, Rate, Span, percent, significant};

/// Three significant digits: more would only look exact.
fn rounded(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}

fn span(seconds: f64) -> Span {
    Span::from_secs(rounded(seconds))
}

/// A median, and half the 95% interval of the values' mean where there are several.
fn middle(values: impl Iterator<Item = f64>) -> Option<(f64, Option<f64>)> {
    let values: Vec<_> = values.filter(|value| value.is_finite()).collect();
    let half =
        (values.len() > 1).then(|| Z * values.iter().std_dev() / (values.len() as f64).sqrt());
    Some((median(values)?, half))
}

/// Writes the costs into `spec`, and lists them for the report.
pub(super) fn apply(
    spec: &mut Spec,
    scenario: &Scenario,
    fit: &Fit,
    histories: &[History],
) -> Vec<Cost> {
    let (values, mut costs) = (fit.solution.values, Vec::new());
    let mut list = |key, value: String, error: Option<String>| {
        costs.push(Cost {
            key,
            value,
            uncertainty: error,
        })
    };
    let of_span = |half: f64| format!("± {}", span(half));
    let half = |term| Z * fit.solution.deviation(term);
    let job = &mut spec.job;

    if let Some((seconds, half)) = middle(
        histories
            .iter()
            .filter_map(|history| master_startup(history, scenario)),
    ) {
        list(
            "am_startup",
            job.am_startup.insert(span(seconds)).to_string(),
            Some(half.map_or("one run".into(), of_span)),
        );
    }
    list(
        "startup",
        job.startup.insert(span(values[STARTUP])).to_string(),
        fit.settles(STARTUP).then(|| of_span(half(STARTUP))),
    );
    // A request to an object store is added to each open by the simulation.
    let request = if scenario.case.cluster().storage.is_object_store() {
        scenario.case.cluster().latency.secs().min(values[OPEN])
    } else {
        0.0
    };
    if scenario.case.cluster().storage.is_object_store() {
        spec.cluster.latency = Some(span(request));
    }
    list(
        "open",
        job.open.insert(span(values[OPEN] - request)).to_string(),
        fit.settles(OPEN).then(|| of_span(half(OPEN))),
    );
    let per_megabyte = values[MEGABYTE].max(1e-6);
    let error = fit
        .settles(STARTUP)
        .then(|| format!("± {}", percent((half(MEGABYTE) / per_megabyte).min(9.99))));
    list(
        "rate",
        job.rate
            .insert(Rate(rounded(1e6 / per_megabyte).max(1.0)))
            .to_string(),
        error,
    );

    if values[WARMUP] > 0.0 {
        list(
            "warmup",
            job.warmup.insert(span(values[WARMUP])).to_string(),
            Some(of_span(half(WARMUP))),
        );
    }
    if let Some(seconds) = exit_delay(histories, scenario) {
        list(
            "exit",
            job.exit.insert(span(seconds)).to_string(),
            Some("at most".into()),
        );
    }
    let optional = [
        ("crowding", CROWDED_MEGABYTE, MEGABYTE, &mut job.crowding),
        (
            "startup_crowding",
            CROWDED_STARTUP,
            STARTUP,
            &mut job.startup_crowding,
        ),
    ];
    for (key, term, base, cost) in optional
        .into_iter()
        .filter(|&(_, term, base, _)| values[term] > 0.0 && values[base] > 0.0)
    {
        let share = cost
            .insert(Within(rounded(values[term] / values[base]).min(1000.0)))
            .0;
        job.crowd = Some(Count(fit.crowd as usize));
        list(
            key,
            format!("{} with {} on a node", percent(share), fit.crowd),
            Some(format!("± {}", percent(half(term) / values[base]))),
        );
    }
    if let Some((on_startup, on_processing)) = fit.noise {
        let tasks = histories
            .iter()
            .map(|history| maps_of(history).count())
            .sum::<usize>() as f64;
        let error = |sigma: f64| {
            Some(format!(
                "± {}",
                significant(rounded(Z * sigma / (2.0 * tasks).sqrt()))
            ))
        };
        list(
            "noise",
            significant(job.noise.insert(Within(rounded(on_processing).min(1.0))).0),
            error(on_processing),
        );
        if on_startup > 0.0 {
            list(
                "startup_noise",
                significant(
                    job.startup_noise
                        .insert(Within(rounded(on_startup).min(1.0)))
                        .0,
                ),
                error(on_startup),
            );
        }
    }
    let total = |count: fn(&History) -> f64| histories.iter().map(count).sum::<f64>();
    let (failed, launched) = (
        total(|run| run.failed_maps.into()),
        total(|run| run.launched_maps.into()),
    );
    if failed > 0.0 && launched > failed {
        let rate = job
            .failure_rate
            .insert(Within(rounded(failed / launched)))
            .0;
        list(
            "failure_rate",
            significant(rate),
            Some(format!(
                "± {}",
                significant(rounded(Z * failed.sqrt() / launched))
            )),
        );
    }

    let expansion = scenario.case.dataset().compression();
    let output_of = |history: &History| {
        history.counters.output_bytes as f64 / (history.counters.input_bytes as f64 * expansion)
    };
    if let Some((ratio, half)) =
        middle(histories.iter().map(output_of)).filter(|&(ratio, _)| ratio > 0.0)
    {
        let ratio = job.output.insert(Within(rounded(ratio).min(1000.0))).0;
        list(
            "output",
            significant(ratio),
            Some(half.map_or("one run".into(), |half| {
                format!("± {}", significant(rounded(half)))
            })),
        );
    }
    let reduces = || {
        histories.iter().flat_map(|history| {
            history
                .attempts
                .iter()
                .map(move |attempt| (history, attempt))
        })
    };
    let reduces = || {
        reduces().filter(|(_, attempt)| {
            attempt.kind == TaskKind::Reduce && attempt.ending == Ending::Succeeded
        })
    };
    let late = reduces().filter(|(history, attempt)| {
        history
            .maps_done
            .is_some_and(|done| attempt.start + Span::from_millis(2000) > done)
    });
    // The quickest to have fetched everything after a late start spent nearly all of that time starting.
    if let Some(seconds) = late
        .filter_map(|(_, attempt)| Some((attempt.shuffled? - attempt.start).secs()))
        .reduce(f64::min)
    {
        let usual = values[STARTUP] + values[CROWDED_STARTUP];
        if seconds < 0.9 * usual {
            let alone = seconds * values[STARTUP] / usual.max(1e-9);
            list(
                "reduce_startup",
                job.reduce_startup
                    .insert(span(alone.max(seconds.min(values[STARTUP]))))
                    .to_string(),
                Some("at most".into()),
            );
        }
    }
    let reducing = |(history, attempt): (&History, &PastAttempt)| {
        Some((history.reduces, (attempt.finish - attempt.shuffled?).secs()))
    };
    let mut seconds: Vec<_> = reduces()
        .filter_map(reducing)
        .map(|(count, seconds)| f64::from(count) * seconds)
        .collect();
    if seconds.is_empty() {
        // A log shows only how long the job went on after its maps.
        let tail = |history: &History| {
            Some((history.finish - history.maps_done?).secs() - values[STARTUP])
                .filter(|&tail| tail > 1.0 && history.reduces > 0)
        };
        seconds = histories
            .iter()
            .filter_map(|history| Some(tail(history)? * f64::from(history.reduces)))
            .collect();
    }
    if let Some((seconds, half)) = middle(seconds.into_iter()).filter(|&(seconds, _)| seconds > 0.0)
    {
        let (input, typical) = (
            scenario.case.dataset().decoded(),
            scenario.case.costs().reduce_rate,
        );
        // With no counter of the output, only its time is known, and the typical rate stands for the rest.
        let output = job
            .output
            .get_or_insert(Within(rounded(seconds * typical.0 / input).min(1000.0)))
            .0;
        let error = Some(half.map_or("one task".into(), |half| {
            format!("± {}", percent(half / seconds))
        }));
        list(
            "reduce_rate",
            job.reduce_rate
                .insert(Rate(rounded(input * output / seconds).clamp(1.0, 1e15)))
                .to_string(),
            error,
        );
    }
    if let Some((count, slowdown)) = fit.slow.filter(|_| spec.cluster.slow_nodes.is_none()) {
        (spec.cluster.slow_nodes, spec.cluster.slowdown) = (
            Some(Count(count)),
            Some(Within(rounded(slowdown).min(1000.0))),
        );
        list(
            "slow_nodes",
            format!("{count}, {} times slower", significant(slowdown)),
            Some("at least".into()),
        );
    }
    costs
}

/// A freed container is used again at the first heartbeat after its JVM has gone, so the shortest such gaps show that.
fn exit_delay(histories: &[History], scenario: &Scenario) -> Option<f64> {
    let mut gaps = Vec::new();
    for history in histories
        .iter()
        .filter(|history| history.engine.rules().launch() == Launch::Jvm && !history.uber)
    {
        let sorted = |moment: fn(&PastAttempt) -> Instant| {
            let mut moments: Vec<_> = history.attempts.iter().map(moment).collect();
            moments.sort_unstable();
            moments
        };
        let (starts, peak) = (
            sorted(|attempt| attempt.start),
            Occupancy::of(history.attempts.iter()).peak() as usize,
        );
        gaps.extend(
            starts
                .iter()
                .skip(peak)
                .zip(sorted(|attempt| attempt.finish))
                .map(|(&start, freed)| (start - freed).secs()),
        );
    }
    // Gaps spread evenly over a heartbeat above the delay, so each quantile lies that share of one above it.
    let share = (1.0 / (gaps.len() + 1) as f64).max(0.1);
    let heartbeat = scenario
        .case
        .conf()
        .millis(Prop::MasterHeartbeat)
        .ok()?
        .secs();
    let is_enough = gaps.len() >= 5;
    quantile(gaps, share)
        .map(|gap| gap - share * heartbeat)
        .filter(|&delay| is_enough && (0.05..5.0).contains(&delay))
}

/// The time to the first map, less the heartbeats that the simulation adds itself.
fn master_startup(history: &History, scenario: &Scenario) -> Option<f64> {
    let heartbeats = match history.engine.rules().launch() {
        Launch::Jvm if !history.uber => {
            2.0 * scenario
                .case
                .conf()
                .millis(Prop::MasterHeartbeat)
                .ok()?
                .secs()
        }
        Launch::Jvm | Launch::ReusedJvm | Launch::Thread => 0.0,
    };
    let first_map = maps_of(history)
        .map(|attempt| attempt.start.secs() - heartbeats)
        .reduce(f64::min);
    // A client learns that the master is ready at its next poll, on average half a second late.
    first_map
        .or(history.master_ready.map(|ready| ready.secs() - 0.5))
        .map(|seconds| seconds.max(0.0))
}
