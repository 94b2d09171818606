//! The least capacity, in nodes or in a queue's containers, on which a job meets a deadline.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::Result;

/// Capacities closer than one in so many are too alike for runs to tell apart.
const RESOLUTION: usize = 50;
/// More capacity has stopped helping when so many steps in a row each gain less than this share.
const STALLS: usize = 2;
const LEAST_GAIN: f64 = 0.03;
/// While the deadline is missed, each step multiplies the capacity by a factor in this range.
const GROWTH: RangeInclusive<f64> = 2.0..=4.0;

/// How carefully to measure.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Care {
    /// A few runs, to steer the search.
    Rough,
    /// Enough fresh runs for a percentile.
    Full,
}

/// `time_on` gives the time that a capacity promises, which is infinite if the job cannot run there.
///
/// Rough measures find where the deadline is crossed. Full ones then walk from there to the least capacity that meets it.
pub(super) fn smallest(
    range: RangeInclusive<usize>,
    start: usize,
    deadline: f64,
    mut time_on: impl FnMut(usize, Care) -> Result<f64>,
) -> Result<Option<usize>> {
    let Some(mut capacity) = crossing(range.clone(), start, deadline, |capacity| {
        time_on(capacity, Care::Rough)
    })?
    else {
        return Ok(None);
    };
    let step = |capacity: usize| (capacity / RESOLUTION).max(1);
    if time_on(capacity, Care::Full)? <= deadline {
        while range.contains(&(capacity - step(capacity)))
            && time_on(capacity - step(capacity), Care::Full)? <= deadline
        {
            capacity -= step(capacity);
        }
        return Ok(Some(capacity));
    }
    // The steps double, since a deadline near the least possible time may need far more.
    let mut missing = capacity;
    let mut stride = step(capacity);
    while missing < *range.end() && stride <= 2 * capacity {
        let mut meeting = (missing + stride).min(*range.end());
        if time_on(meeting, Care::Full)? <= deadline {
            while meeting - missing > step(meeting) {
                let middle = missing.midpoint(meeting);
                if time_on(middle, Care::Full)? <= deadline {
                    meeting = middle;
                } else {
                    missing = middle;
                }
            }
            return Ok(Some(meeting));
        }
        missing = meeting;
        stride *= 2;
    }
    Ok(None)
}

/// The least capacity that seems to meet the deadline.
fn crossing(
    range: RangeInclusive<usize>,
    start: usize,
    deadline: f64,
    mut time_on: impl FnMut(usize) -> Result<f64>,
) -> Result<Option<usize>> {
    let mut times = BTreeMap::new();
    let mut missing = range.start() - 1;
    let mut meeting = None;
    let mut capacity = start;
    let mut least = f64::INFINITY;
    let mut stalls = 0;
    loop {
        let time = time_on(capacity)?;
        times.insert(capacity, time);
        if time <= deadline {
            meeting = Some(capacity);
        } else {
            missing = capacity;
        }
        stalls = if time < (1.0 - LEAST_GAIN) * least {
            0
        } else {
            stalls + 1
        };
        least = least.min(time);
        capacity = match meeting {
            Some(meeting) if meeting - missing <= (meeting / RESOLUTION).max(1) => {
                return Ok(Some(meeting));
            }
            Some(meeting) => between(missing, meeting, &times, deadline),
            None if stalls >= STALLS || capacity >= *range.end() => return Ok(None),
            None => ((capacity as f64 * (time / deadline).clamp(*GROWTH.start(), *GROWTH.end()))
                as usize)
                .min(*range.end()),
        };
    }
}

/// A capacity strictly between one that misses and one that meets. Time falls about as its reciprocal.
fn between(missing: usize, meeting: usize, times: &BTreeMap<usize, f64>, deadline: f64) -> usize {
    /// A guess keeps this share of the gap from either end, so that the gap always shrinks.
    const MARGIN: f64 = 0.2;
    let low = missing as f64;
    let high = meeting as f64;
    let met = times[&meeting];
    let guess = match times.get(&missing).filter(|time| time.is_finite()) {
        Some(missed) => (high.recip()
            + (low.recip() - high.recip()) * (deadline - met) / (missed - met))
            .recip(),
        None => high * met / deadline,
    };
    let margin = MARGIN * (high - low);
    (guess.clamp(low + margin, high - margin).round() as usize).clamp(missing + 1, meeting - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(deadline: f64, rough_bias: f64) -> Option<usize> {
        let time_on = |nodes: usize, care| {
            Ok((10.0 + 1000.0 / nodes as f64) * if care == Care::Rough { rough_bias } else { 1.0 })
        };
        smallest(3..=10_000, 10, deadline, time_on).unwrap()
    }

    #[test]
    fn full_measures_decide_however_the_rough_ones_err() {
        for bias in [0.8, 1.0, 1.2] {
            assert_eq!(found(50.0, bias), Some(25));
        }
    }

    #[test]
    fn it_keeps_to_its_range_and_gives_up_when_more_does_not_help() {
        assert_eq!(found(1e6, 1.0), Some(3));
        assert_eq!(found(9.0, 1.0), None);
    }
}
