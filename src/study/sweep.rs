//! A job's time across a grid of settings.

use super::estimate::Estimate;
use super::runs::{Runs, estimate, estimate_all};
use super::search::{coarse_sizes, slots_of};
use crate::scenario::{Dimension, Level, SPLIT_SIZE, Scenario, key_of};
use crate::{Error, ErrorKind, Result};

/// Every setting of a sweep.
pub struct Sweep {
    /// In the grid's order, with the last key changing fastest.
    pub settings: Vec<Setting>,
    /// The one that takes least time, planning included.
    pub best: usize,
    /// The scenario as it stands, or why that is refused.
    pub current: Result<Estimate>,
    pub(crate) dimensions: Vec<Dimension>,
    /// The setting that is the scenario as it stands, if one is.
    pub(crate) current_setting: Option<usize>,
}

/// One point of the grid.
pub struct Setting {
    /// Each varied key with its value, in plain bytes or numbers.
    pub values: Vec<(String, String)>,
    /// Its figures, or why it would be refused.
    pub estimate: Result<Estimate>,
    pub(crate) levels: Vec<Level>,
    pub(crate) scenario: Option<Scenario>,
}

/// Simulates every setting of the scenario's `[sweep]`. With none, sweeps the split size over a useful range.
///
/// # Errors
/// If the sweep cannot be understood, is too large, or has no setting that the engine would take.
pub fn sweep(scenario: &Scenario) -> Result<Sweep> {
    let mut dimensions = scenario.dimensions()?;
    if dimensions.is_empty() {
        dimensions.push(useful_sizes(scenario)?);
    }
    // The dial sets properties that depend on every other key, so it turns last.
    let mut order: Vec<_> = (0..dimensions.len()).collect();
    order.sort_by_key(|&index| dimensions[index].key == SPLIT_SIZE);
    let mut grid = vec![(vec![0; dimensions.len()], Ok(scenario.clone()))];
    for index in order {
        let mut finer = Vec::new();
        for (position, base) in &grid {
            for (step, level) in dimensions[index].levels.iter().enumerate() {
                let varied = base
                    .as_ref()
                    .map_err(Error::clone)
                    .and_then(|base| base.at(&dimensions[index], level));
                if let Some(error) = varied
                    .as_ref()
                    .err()
                    .filter(|error| error.kind() != ErrorKind::Refused)
                {
                    return Err(error.clone());
                }
                let mut position = position.clone();
                position[index] = step;
                finer.push((position, varied));
            }
        }
        grid = finer;
    }
    grid.sort_by(|one, other| one.0.cmp(&other.0));

    let runnable: Vec<_> = (0..grid.len())
        .filter(|&index| grid[index].1.is_ok())
        .collect();
    let mut scenarios: Vec<_> = grid
        .iter()
        .filter_map(|(_, scenario)| scenario.clone().ok())
        .collect();
    // Today's setting may be far costlier than any that is swept, and only marks the chart.
    let is_cheap = scenario
        .split(&scenario.placement(0))
        .is_ok_and(|splits| splits.len() * scenario.runs() < 500_000);
    scenarios.extend(is_cheap.then(|| scenario.clone()));
    let mut estimates = estimate_all(&scenarios, Runs::AsGiven)
        .into_iter()
        .map(|estimate| {
            estimate.map(|estimate| Estimate {
                same_as: estimate.same_as.map(|twin| runnable[twin]),
                ..estimate
            })
        });
    let mut settings = Vec::new();
    for (position, varied) in grid {
        let levels: Vec<_> = dimensions
            .iter()
            .zip(position)
            .map(|(dimension, step)| dimension.levels[step].clone())
            .collect();
        let estimate = varied
            .as_ref()
            .map_err(Error::clone)
            .and_then(|_| estimates.next().expect("one for each scenario"));
        if let Some(error) = estimate
            .as_ref()
            .err()
            .filter(|error| error.kind() != ErrorKind::Refused)
        {
            return Err(error.clone());
        }
        settings.push(Setting {
            values: values_of(scenario, &dimensions, &levels),
            estimate,
            levels,
            scenario: varied.ok(),
        });
    }
    let totals = settings
        .iter()
        .enumerate()
        .filter_map(|(index, setting)| Some((index, setting.estimate.as_ref().ok()?)));
    let ranked = |estimate: &Estimate| (estimate.failed_runs * 2 > estimate.runs, estimate.total());
    let Some((best, _)) = totals.min_by(|one, other| {
        ranked(one.1)
            .partial_cmp(&ranked(other.1))
            .expect("times are numbers")
    }) else {
        return Err(settings
            .swap_remove(0)
            .estimate
            .expect_err("every setting is refused"));
    };
    let stands = |setting: &Setting| {
        dimensions
            .iter()
            .zip(&setting.levels)
            .all(|(dimension, level)| scenario.stands_at(dimension, level))
    };
    let exact = settings.iter().position(stands);
    let current = match (estimates.next(), exact) {
        (Some(current), _) => current,
        (None, Some(exact)) => settings[exact].estimate.clone(),
        (None, None) => estimate(scenario, Runs::within(400_000)),
    };
    let current_setting = exact.or(current.as_ref().ok().and_then(|current| current.same_as));
    // Of settings that are one and the same, today's needs no change, and one with minsize over maxsize misleads.
    let is_twin_of_best = |&index: &usize| {
        settings[index]
            .estimate
            .as_ref()
            .is_ok_and(|estimate| estimate.same_as == Some(best))
    };
    let is_plain = |&index: &usize| {
        settings[index]
            .scenario
            .as_ref()
            .is_some_and(|it| !it.has_minsize_over_maxsize())
    };
    let plain = [best]
        .into_iter()
        .chain((0..settings.len()).filter(is_twin_of_best))
        .find(is_plain);
    let best = current_setting
        .filter(|index| *index == best || is_twin_of_best(index))
        .or(plain)
        .unwrap_or(best);
    Ok(Sweep {
        settings,
        best,
        current,
        dimensions,
        current_setting,
    })
}

/// The varied keys, and after the dial the properties that it sets.
fn values_of(
    scenario: &Scenario,
    dimensions: &[Dimension],
    levels: &[Level],
) -> Vec<(String, String)> {
    let mut values = Vec::new();
    for (dimension, level) in dimensions.iter().zip(levels) {
        values.push((dimension.key.clone(), level.plain.clone()));
        if let (SPLIT_SIZE, Some(size)) = (dimension.key.as_str(), level.number) {
            let settings = scenario.settings_for((size as u64).max(1));
            values.extend(
                settings
                    .into_iter()
                    .map(|(prop, value)| (key_of(prop).to_owned(), value.to_string())),
            );
        }
    }
    values
}

/// Powers of two, from many waves of tasks to too few to fill the cluster, and today's size.
fn useful_sizes(scenario: &Scenario) -> Result<Dimension> {
    const MOST: usize = 12;
    // The range is built around today's setting, so that must be one that the engine can read.
    scenario.input_format()?;
    let mut sizes = coarse_sizes(scenario, slots_of(scenario)?, 1);
    let today = scenario
        .split_size()
        .filter(|size| scenario.split_size_limits().start() <= size);
    while let (Some(today), Some(&first), Some(&last)) = (today, sizes.first(), sizes.last())
        && sizes.len() < MOST
        && (today < first || today > last)
    {
        if today < first {
            sizes.insert(0, (first / 2).max(today))
        } else {
            sizes.push(last.saturating_mul(2).min(today))
        }
    }
    sizes.extend(today.filter(|today| (sizes[0]..sizes[sizes.len() - 1]).contains(today)));
    sizes.sort_unstable();
    Dimension::parse(
        SPLIT_SIZE,
        &sizes
            .iter()
            .map(u64::to_string)
            .collect::<Vec<_>>()
            .join(","),
        scenario.format(),
    )
}
