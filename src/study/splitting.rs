//! The splits themselves, their records, and the way back from a number of maps to a setting.

use std::ops::ControlFlow;

use crate::cluster::{Storage, Topology};
use crate::conf::{Format, Prop};
use crate::dataset::Placement;
use crate::scenario::Scenario;
use crate::split::{FileId, Record, Splits, read_records};
use crate::units::counted;
use crate::{ErrorKind, Result};

/// A scenario's splits, with what their ids stand for.
pub struct Splitting<'a> {
    /// The splits.
    pub splits: Splits,
    pub(crate) scenario: &'a Scenario,
    pub(crate) placement: Placement<'a>,
}

impl Splitting<'_> {
    /// A file's path.
    pub fn path(&self, file: FileId) -> &str {
        self.scenario.dataset.path(file)
    }

    /// The names of a split's hosts. Local files have none.
    pub fn hosts(&self, split: usize) -> impl Iterator<Item = &str> {
        let (topology, is_local): (&Topology, _) = (
            self.placement.topology,
            self.scenario.dataset.storage == Storage::Local,
        );
        self.splits
            .hosts(split)
            .iter()
            .filter(move |_| !is_local)
            .map(|&host| topology.host(host))
    }
}

/// The splits that the engine would make, from the listed locations as they are.
///
/// # Errors
/// If the engine would refuse the settings.
pub fn splits(scenario: &Scenario) -> Result<Splitting<'_>> {
    let placement = scenario.listed_placement();
    Ok(Splitting {
        splits: scenario.split(&placement)?,
        scenario,
        placement,
    })
}

/// Hands each key and value to `visit`, in the order that the maps read them, until it breaks.
///
/// # Errors
/// If the input is not real files, or they cannot be read.
pub fn records(splitting: &Splitting, visit: impl FnMut(Record) -> ControlFlow<()>) -> Result<()> {
    let scenario = splitting.scenario;
    read_records(
        &scenario.dataset,
        &splitting.splits,
        scenario.format(),
        scenario.conf(),
        visit,
    )
}

/// The setting that comes nearest to a number of maps.
pub(crate) struct Wish {
    pub wanted: usize,
    pub scenario: Scenario,
    pub settings: Vec<(Prop, u64)>,
    /// Why no setting comes near.
    pub obstacle: Option<String>,
    /// What `combine` would need to get there instead.
    pub combined: Option<Vec<(Prop, u64)>>,
}

pub(crate) fn want(scenario: &Scenario, wanted: usize) -> Result<Wish> {
    // Spark makes a partition for each core unless it is told that fewer will do.
    let spread =
        (scenario.format() == Format::Spark).then_some((Prop::SparkMinPartitions, wanted as u64));
    let mut base = scenario.clone();
    let mut nearest = Dial::new(&base).nearest(wanted)?;
    let spread = spread.filter(|_| nearest.1 > wanted.saturating_add(wanted / 10));
    if let Some((prop, value)) = spread {
        base = base.with(prop.name(), value)?;
        nearest = Dial::new(&base).nearest(wanted)?;
    }
    let (size, count) = nearest;
    let (dataset, is_near) = (&scenario.dataset, count.abs_diff(wanted) <= wanted / 10);
    let at_floor = !is_near && count > wanted && !scenario.merges_files() && count <= dataset.len();
    let whole = dataset
        .files()
        .filter(|&file| !dataset.kind(file).is_splittable())
        .count();
    let obstacle = match () {
        () if is_near => None,
        () if at_floor => Some(format!(
            "`{}` makes at least one split of each of the {}",
            scenario.format(),
            counted(dataset.len(), "file")
        )),
        () if count < wanted && whole > 0 => Some(format!(
            "{} cannot be split",
            counted(whole, "compressed file")
        )),
        () if count < wanted && scenario.format() == Format::Tez => {
            Some("Tez only groups the pieces that Hive has cut".into())
        }
        () => {
            Some("with these files the count jumps past it from one split size to the next".into())
        }
    };
    let combined = match at_floor && scenario.format() != Format::NLine {
        true => {
            let combining = scenario.with_format(if scenario.format().is_hive() {
                Format::Hive
            } else {
                Format::Combine
            })?;
            combining
                .merges_files()
                .then(|| want(&combining, wanted))
                .transpose()?
                .map(|wish| wish.settings)
        }
        false => None,
    };
    let settings = base.settings_for(size).into_iter().chain(spread).collect();
    Ok(Wish {
        wanted,
        scenario: base.with_split_size(size)?,
        settings,
        obstacle,
        combined,
    })
}

/// Turns the split size and counts the splits.
pub(super) struct Dial<'a> {
    scenario: &'a Scenario,
    placement: Placement<'a>,
    largest: u64,
    amount: u64,
}

impl<'a> Dial<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let largest = *scenario.split_size_limits().end();
        Self {
            scenario,
            placement: scenario.listed_placement(),
            largest,
            amount: scenario.amount(),
        }
    }

    fn count(&self, size: u64) -> Result<usize> {
        Ok(self
            .scenario
            .with_split_size(size)?
            .split(&self.placement)?
            .len())
    }

    /// Two sizes, within `precision` of each other if they can be, whose counts are above `most` and at or below it.
    /// Where no size gives so few, both are the largest; where none gives more, both are the smallest tried.
    pub fn bracket(&self, most: usize, precision: f64) -> Result<[(u64, usize); 2]> {
        let probe = |size: u64| self.count(size).map(|count| (size, count));
        let first = probe((self.amount / most.max(1) as u64).clamp(1, self.largest))?;
        let (mut small, mut large) = (first, first);
        // The count falls about as the size rises, so each guess lands near.
        let guess = |(size, count): (u64, usize), by: f64| {
            (size as f64 * count as f64 / most.max(1) as f64 * by) as u64
        };
        for overshoot in (0..).map(|step| 1.0 + 0.03 * 3f64.powi(step)) {
            if large.1 > most && large.0 < self.largest {
                small = large;
                large = probe(guess(large, overshoot).clamp(large.0 + 1, self.largest))?;
            } else if small.1 <= most && small.0 > 1 && overshoot < 10.0 {
                large = small;
                match probe(guess(small, overshoot.recip()).clamp(1, small.0 - 1)) {
                    Err(error) if error.kind() == ErrorKind::Refused => break,
                    probed => small = probed?,
                }
            } else {
                break;
            }
        }
        while small.1 > most
            && large.1 <= most
            && large.0 - small.0 > ((small.0 as f64 * precision) as u64).max(1)
        {
            let middle = probe(
                ((small.0 as f64 * large.0 as f64).sqrt() as u64).clamp(small.0 + 1, large.0 - 1),
            )?;
            *if middle.1 > most {
                &mut small
            } else {
                &mut large
            } = middle;
        }
        Ok(if large.1 > most {
            [large; 2]
        } else if small.1 <= most {
            [small; 2]
        } else {
            [small, large]
        })
    }

    /// The roundest size that gives the count nearest to `wanted`, and that count.
    pub fn nearest(&self, wanted: usize) -> Result<(u64, usize)> {
        let [small, large] = self.bracket(wanted, 1e-3)?;
        let (size, count) = if small.1.abs_diff(wanted) < large.1.abs_diff(wanted) {
            small
        } else {
            large
        };
        for step in (0..7)
            .filter_map(|digits| size.ilog2().checked_sub(digits))
            .map(|power| 1 << power)
        {
            let round = if count > wanted && small != large {
                size / step * step
            } else {
                size.next_multiple_of(step)
            };
            if round == size || self.count(round) == Ok(count) {
                return Ok((round, count));
            }
        }
        Ok((size, count))
    }
}
