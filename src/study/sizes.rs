//! The split sizes that are worth trying.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::count::{Counter, round_size};
use super::race::ROUND_BUDGET;
use super::run::CHUNKS_AS_A_TASK;
use crate::Result;
use crate::case::Case;
use crate::format::SizeUnit;

/// Up to so many waves, job time is a sawtooth in the split size, and each tooth counts.
const FEW_WAVES: u64 = 4;
/// The range runs from so many waves to the reciprocal of [`FEW_WAVES`], and takes in the block size.
const MANY_WAVES: u64 = 32;
/// Sizes for each doubling where the waves are few, and where they are many.
const FINE_STEPS: u64 = 8;
const COARSE_STEPS: u64 = 2;
/// Placement moves the count a little from run to run, so a size that fits exactly is also tried with this much to spare.
const SPARE: f64 = 1.025;
/// How closely a size must fit its count.
const PRECISION: f64 = 0.02;
/// A budget never thins the sizes below so many.
const FEWEST: usize = 3;

fn range(case: &Case, slots: u64) -> RangeInclusive<u64> {
    let scan = case.scan();
    let limits = scan.size_limits();
    let one_wave = (scan.amount() / slots.max(1)).max(1);
    let block = if scan.size_unit() == SizeUnit::Bytes {
        case.dataset().largest_block()
    } else {
        1
    };
    let high = one_wave
        .saturating_mul(FEW_WAVES)
        .max(block.saturating_mul(2))
        .min(*limits.end());
    // However many waves a block makes, the range spans no more than nine doublings.
    let low = (one_wave.min(high) / MANY_WAVES)
        .min(block.max(high >> 9))
        .max(*limits.start());
    low..=high.max(low)
}

/// Round sizes over the range, so many `steps` to each doubling that starts at the size given to it.
fn round_sizes(case: &Case, slots: u64, steps: impl Fn(u64) -> u64) -> Vec<u64> {
    let range = range(case, slots);
    let least = *case.scan().size_limits().start();
    let mut sizes = Vec::new();
    for power in range.start().ilog2()..=range.end().min(&(1 << 61)).next_power_of_two().ilog2() {
        let size = 1 << power;
        let steps = if size < *range.end() { steps(size) } else { 1 };
        sizes.extend((0..steps).map(|step| (size + size / steps * step).max(least)));
    }
    sizes.dedup();
    sizes
}

/// Powers of two, from many waves of tasks to too few to fill the `slots`.
pub(super) fn doublings(case: &Case, slots: u64) -> Vec<u64> {
    round_sizes(case, slots, |_| 1)
}

/// Close steps where the waves are few and wide ones elsewhere, thinned if the job is too large to try them all.
pub(super) fn fine_sizes(case: &Case, slots: u64) -> Vec<u64> {
    let scan = case.scan();
    let few_waves = scan.amount() / slots.max(1) / FEW_WAVES;
    let mut sizes = round_sizes(case, slots, |size| {
        if 2 * size > few_waves {
            FINE_STEPS
        } else {
            COARSE_STEPS
        }
    });
    let files = case.dataset().len();
    let work = |&size: &u64| {
        ((scan.amount() / size) as usize).max(fewest_tasks(case)) + files / CHUNKS_AS_A_TASK
    };
    while sizes.len() >= 2 * FEWEST && 2 * sizes.iter().map(work).sum::<usize>() > ROUND_BUDGET {
        sizes = sizes.into_iter().rev().step_by(2).rev().collect();
    }
    sizes
}

/// A format that cannot put files together makes a task of each.
pub(super) fn fewest_tasks(case: &Case) -> usize {
    if case.scan().merges_files() {
        1
    } else {
        case.dataset().len()
    }
}

/// The sizes that just fit the tasks into one wave, two and so on, and those that cut the largest file evenly.
pub(super) fn fitting_sizes(case: &Case) -> Result<Vec<u64>> {
    let slots = case.slots()? as usize;
    let counts: Vec<_> = (1..=FEW_WAVES as usize)
        .map(|waves| waves * slots)
        .collect();
    let mut sizes = sizes_for_counts(case, &counts);
    if !case.scan().merges_files() && case.dataset().len() <= FEW_WAVES as usize * slots {
        let largest = *case.scan().size_limits().end();
        sizes.extend((1..=FEW_WAVES).map(|parts| round_size(largest as f64 / parts as f64)));
    }
    Ok(sizes)
}

/// For each of `counts`, the smallest size that gives no more splits, and that size with a little to spare.
pub(super) fn sizes_for_counts(case: &Case, counts: &[usize]) -> Vec<u64> {
    let counter = Counter::new(case);
    let least = *case.scan().size_limits().start();
    let amount = case.scan().amount();
    let is_in_reach =
        |&&count: &&usize| count >= fewest_tasks(case) && amount / count.max(1) as u64 >= least / 2;
    let fitting = counts
        .par_iter()
        .filter(is_in_reach)
        .filter_map(|&count| counter.bracket(count, PRECISION).ok());
    let sizes = fitting.flat_map_iter(|bracket| {
        [1.0, SPARE].map(|spare| round_size(bracket.large.size as f64 * spare))
    });
    sizes.map(|size| size.max(least)).collect()
}

/// `case` at each of `sizes`, roundest first so that those win a tie.
pub(super) fn at_each(case: &Case, mut sizes: Vec<u64>) -> Result<Vec<(u64, Case)>> {
    sizes.sort_by_key(|&size| (size.count_ones(), size));
    sizes.dedup();
    sizes
        .into_iter()
        .map(|size| Ok((size, case.with_split_size(size)?)))
        .collect()
}
