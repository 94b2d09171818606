//! A small sample of `benches/advice.rs`: the advice holds on seeds and nights that `tune` has not seen.

#[expect(dead_code, reason = "only the benchmark reads every figure")]
#[path = "../benches/trial/mod.rs"]
mod trial;

use trial::{FURTHEST_FROM_BEST, Job, SLOWEST_NIGHT};

#[test]
fn the_advice_holds_for_a_job_of_each_format() {
    let mut changes = 0;
    for seed in 1..=5 {
        let outcome = trial::trial(&Job::random(seed));
        let context = format!("seed {seed}: {outcome:.3?}");
        assert!(outcome.over_best_allowed <= FURTHEST_FROM_BEST, "{context}");
        if let Some(change) = outcome.change {
            assert!(change.worst_night <= SLOWEST_NIGHT, "{context}");
            assert!(change.keeps_its_promise(), "{context}");
            changes += 1;
        }
    }
    assert!(changes > 0, "the sample must include advice to change");
}

#[test]
fn nothing_is_advised_where_nothing_can_help() {
    for seed in 1..=10 {
        let job = Job::beyond_help(seed);
        assert!(!trial::is_advised_to_change(&job), "seed {seed}");
    }
}
