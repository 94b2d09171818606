//! The way back from a number of splits to the size that gives it.

use crate::case::Case;
use crate::conf::Properties;
use crate::dataset::Placement;
use crate::finding::Fix;
use crate::units::counted;
use crate::{ErrorKind, Result};

/// A count is as good as the wanted one if it is off by no more than one in so many.
const NEAR: usize = 10;

/// The setting that comes nearest to a wanted number of splits.
pub(crate) struct Nearest {
    pub wanted: usize,
    pub properties: Properties,
    /// Why no setting comes near.
    pub obstacle: Option<String>,
    /// What would get there instead, by combining the files.
    pub combined: Option<Fix>,
}

pub(crate) fn nearest_to(case: &Case, wanted: usize) -> Result<Nearest> {
    let scan = case.scan();
    let mut found = Counter::new(case).nearest(wanted)?;
    let mut allowing = Properties::default();
    if found.count > wanted + wanted / NEAR {
        allowing = scan.size_control().allowing_few(wanted as u64);
    }
    if !allowing.is_empty() {
        found = Counter::new(&case.with_properties(&allowing)?).nearest(wanted)?;
    }

    let dataset = case.dataset();
    let unsplittable = dataset
        .files()
        .filter(|&file| !dataset.kind(file).is_splittable)
        .count();
    let mut combined = None;
    let obstacle = if found.count.abs_diff(wanted) <= wanted / NEAR {
        None
    } else if found.count > wanted && !scan.merges_files() && found.count <= dataset.len() {
        if let Some(change) = case.rules().combining(&scan) {
            let sizes = nearest_to(&case.with_change(&change)?, wanted)?.properties;
            combined = Some(Fix {
                properties: change.fix.properties.with(&sizes),
                ..change.fix
            });
        }
        Some(format!(
            "the job makes at least one split of each of the {}",
            counted(dataset.len(), "file")
        ))
    } else if found.count < wanted && unsplittable > 0 {
        Some(format!("{} cannot be split", counted(unsplittable, "file")))
    } else if found.count < wanted && found.size == found.smallest_tried {
        Some("no smaller size cuts these files any further".into())
    } else {
        Some("with these files the count jumps past it from one split size to the next".into())
    };
    Ok(Nearest {
        wanted,
        properties: scan.properties_for(found.size).with(&allowing),
        obstacle,
        combined,
    })
}

/// A split size, and how many splits it gives.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Probe {
    pub size: u64,
    pub count: usize,
}

/// Two sizes on either side of a count. Where every size is on one side of it, both are the nearest that was tried.
pub(super) struct Bracket {
    /// It gives more splits than the count.
    pub small: Probe,
    /// It gives no more than the count.
    pub large: Probe,
}

struct Found {
    size: u64,
    count: usize,
    smallest_tried: u64,
}

/// Counts the splits at one size after another.
pub(super) struct Counter<'a> {
    case: &'a Case,
    placement: Placement<'a>,
    largest: u64,
    amount: u64,
}

impl<'a> Counter<'a> {
    pub fn new(case: &'a Case) -> Self {
        let scan = case.scan();
        Self {
            case,
            placement: case.listed_placement(),
            largest: *scan.size_limits().end(),
            amount: scan.amount(),
        }
    }

    fn probe(&self, size: u64) -> Result<Probe> {
        Ok(Probe {
            size,
            count: self
                .case
                .with_split_size(size)?
                .split(&self.placement)?
                .len(),
        })
    }

    /// Sizes around the count `most`, whose difference is at most the share `precision` of the smaller.
    pub fn bracket(&self, most: usize, precision: f64) -> Result<Bracket> {
        let Bracket {
            mut small,
            mut large,
        } = self.widened(most)?;
        if large.count > most {
            return Ok(Bracket {
                small: large,
                large,
            });
        }
        if small.count <= most {
            return Ok(Bracket {
                small,
                large: small,
            });
        }
        while large.size - small.size > ((small.size as f64 * precision) as u64).max(1) {
            let middle = (small.size as f64 * large.size as f64).sqrt() as u64;
            let middle = self.probe(middle.clamp(small.size + 1, large.size - 1))?;
            if middle.count > most {
                small = middle;
            } else {
                large = middle;
            }
        }
        Ok(Bracket { small, large })
    }

    /// Steps out from a first guess until `most` lies between two sizes, or there is no further to go.
    fn widened(&self, most: usize) -> Result<Bracket> {
        /// The first step overshoots by this share, and each later one by three times more.
        const FIRST_OVERSHOOT: f64 = 0.03;
        const LARGEST_OVERSHOOT_DOWN: f64 = 10.0;
        let first = self.probe((self.amount / most.max(1) as u64).clamp(1, self.largest))?;
        let mut small = first;
        let mut large = first;
        // The count falls about as the size rises, so each guess lands near.
        let guess = |from: Probe, by: f64| {
            (from.size as f64 * from.count as f64 / most.max(1) as f64 * by) as u64
        };
        for overshoot in (0..).map(|step| 1.0 + FIRST_OVERSHOOT * 3f64.powi(step)) {
            if large.count > most && large.size < self.largest {
                small = large;
                large = self.probe(guess(large, overshoot).clamp(large.size + 1, self.largest))?;
            } else if small.count <= most && small.size > 1 && overshoot < LARGEST_OVERSHOOT_DOWN {
                large = small;
                match self.probe(guess(small, overshoot.recip()).clamp(1, small.size - 1)) {
                    Err(error) if error.kind() == ErrorKind::Refused => break,
                    probed => small = probed?,
                }
            } else {
                break;
            }
        }
        Ok(Bracket { small, large })
    }

    /// The roundest size that gives the count nearest to `wanted`.
    fn nearest(&self, wanted: usize) -> Result<Found> {
        const PRECISION: f64 = 1e-3;
        const MOST_BINARY_DIGITS: u32 = 7;
        let Bracket { small, large } = self.bracket(wanted, PRECISION)?;
        let Probe { size, count } = if small.count.abs_diff(wanted) < large.count.abs_diff(wanted) {
            small
        } else {
            large
        };
        let found = |round: u64| Found {
            size: round,
            count,
            smallest_tried: if small == large { round } else { small.size },
        };
        for power in (0..MOST_BINARY_DIGITS).filter_map(|digits| size.ilog2().checked_sub(digits)) {
            let step = 1 << power;
            let round = if count > wanted && small != large {
                size / step * step
            } else {
                size.next_multiple_of(step)
            };
            if round == size || self.probe(round).is_ok_and(|probe| probe.count == count) {
                return Ok(found(round));
            }
        }
        Ok(found(size))
    }
}

/// Rounded up to seven binary digits, which people can read as MiB and which is finer than any effect.
pub(super) fn round_size(size: f64) -> u64 {
    let size = (size.round() as u64).clamp(1, 1 << 61);
    size.next_multiple_of(1 << size.ilog2().saturating_sub(6))
}
