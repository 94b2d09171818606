//! Does `tune`'s advice hold on seeds and nights that it has not seen? `docs/accuracy.md` has the method.
//!
//! `cargo bench --bench advice` tries every job. Add `-- 7 42` for the jobs with those seeds alone.

mod trial;

use rayon::prelude::*;

use trial::{FURTHEST_FROM_BEST, Job, Outcome, SLOWEST_NIGHT};

const JOBS: u64 = 100;
const JOBS_BEYOND_HELP: u64 = 20;

/// One job's figure in one measure, as a ratio of times.
struct Score {
    seed: u64,
    ratio: f64,
    passes: bool,
}

fn main() {
    let mut seeds: Vec<u64> = std::env::args().flat_map(|arg| arg.parse()).collect();
    if seeds.is_empty() {
        seeds.extend(1..=JOBS);
    }
    let outcomes: Vec<_> = seeds
        .par_iter()
        .map(|&seed| (seed, try_job(seed)))
        .collect();
    let changes: Vec<_> = outcomes
        .iter()
        .filter_map(|(seed, outcome)| Some((*seed, outcome.change.as_ref()?)))
        .collect();
    println!("{} jobs, {} advised to change", seeds.len(), changes.len());

    report(
        "At most 2% slower than today's setting on every night",
        changes
            .iter()
            .map(|(seed, change)| Score::up_to(SLOWEST_NIGHT, *seed, change.worst_night)),
    );
    report(
        "Time on a fresh seed inside the promised interval",
        changes.iter().map(|(seed, change)| Score {
            seed: *seed,
            ratio: change.delivered / change.promised.mean,
            passes: change.keeps_its_promise(),
        }),
    );
    report(
        "Within 5% of the sweep's best allowed setting",
        outcomes
            .iter()
            .map(|(seed, it)| Score::up_to(FURTHEST_FROM_BEST, *seed, it.over_best_allowed)),
    );
    report(
        "Within 5% of the sweep's best setting, allowed or not",
        outcomes
            .iter()
            .map(|(seed, it)| Score::up_to(FURTHEST_FROM_BEST, *seed, it.over_best)),
    );

    let advised: Vec<_> = (1..=JOBS_BEYOND_HELP)
        .filter(|&seed| trial::is_advised_to_change(&Job::beyond_help(seed)))
        .collect();
    println!(
        "\nAdvised to change where nothing can help: {} of {JOBS_BEYOND_HELP}, seeds {advised:?}",
        advised.len()
    );
}

/// Shows the outcome as soon as it is known, since all the jobs take minutes.
fn try_job(seed: u64) -> Outcome {
    let job = Job::random(seed);
    let outcome = trial::trial(&job);
    eprintln!("seed {seed}, {}: {outcome:.3?}", job.format);
    outcome
}

impl Score {
    fn up_to(limit: f64, seed: u64, ratio: f64) -> Self {
        Self {
            seed,
            ratio,
            passes: ratio <= limit,
        }
    }
}

fn report(measure: &str, scores: impl Iterator<Item = Score>) {
    let scores: Vec<_> = scores.collect();
    let Some(worst) = scores.iter().map(|score| score.ratio).reduce(f64::max) else {
        return;
    };
    let mean = scores.iter().map(|score| score.ratio).sum::<f64>() / scores.len() as f64;
    let passed = scores.iter().filter(|score| score.passes).count();
    println!("\n{measure}: {passed} of {}", scores.len());
    println!("  mean {}, worst {}", percent(mean), percent(worst));
    for miss in scores.iter().filter(|score| !score.passes) {
        println!("  seed {} misses: {}", miss.seed, percent(miss.ratio));
    }
}

fn percent(ratio: f64) -> String {
    format!("{:+.1}%", (ratio - 1.0) * 100.0)
}
