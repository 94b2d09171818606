//! Amounts of memory and cores.

use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use crate::Result;
use crate::conf::{Conf, Prop};
use crate::units::grouped;

/// The memory of a container that nothing sizes, in MiB.
const DEFAULT_MEMORY: u64 = 1024;
/// Keeps a share such as 0.7 of 10 from rounding down to 6.
pub(super) const ROUNDING_NUDGE: f64 = 1e-6;

/// Memory in MiB, and virtual cores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Resources {
    pub memory: u64,
    pub cores: u64,
}

impl Resources {
    pub const NONE: Self = Self {
        memory: 0,
        cores: 0,
    };

    pub const UNLIMITED: Self = Self {
        memory: u64::MAX,
        cores: u64::MAX,
    };

    /// The container that a job asks for. Each amount is that of the first of its properties that is positive. With none,
    /// it is `inferred_memory` or the default memory, and one vcore.
    pub fn asked(
        conf: &Conf,
        memory: &[Prop],
        inferred_memory: Option<u64>,
        cores: &[Prop],
    ) -> Result<Self> {
        let first = |props: &[Prop]| {
            props
                .iter()
                .find_map(|&prop| conf.positive(prop).transpose())
                .transpose()
        };
        Ok(Self {
            memory: first(memory)?.or(inferred_memory).unwrap_or(DEFAULT_MEMORY),
            cores: first(cores)?.unwrap_or(1),
        })
    }

    /// Whether `other` fits in it.
    pub fn holds(self, other: Self) -> bool {
        self.memory >= other.memory && self.cores >= other.cores
    }

    /// How many of `each` fit.
    pub fn count_of(self, each: Self) -> u64 {
        (self.memory / each.memory.max(1))
            .min(self.cores.checked_div(each.cores).unwrap_or(u64::MAX))
    }

    pub fn times(self, count: u64) -> Self {
        Self {
            memory: self.memory.saturating_mul(count),
            cores: self.cores.saturating_mul(count),
        }
    }

    pub fn share(self, share: f64) -> Self {
        let of = |amount: u64| (amount as f64 * share + ROUNDING_NUDGE) as u64;
        Self {
            memory: of(self.memory),
            cores: of(self.cores),
        }
    }

    /// The larger of each amount.
    pub fn most(self, other: Self) -> Self {
        Self {
            memory: self.memory.max(other.memory),
            cores: self.cores.max(other.cores),
        }
    }

    /// The smaller of each amount.
    pub fn least(self, other: Self) -> Self {
        Self {
            memory: self.memory.min(other.memory),
            cores: self.cores.min(other.cores),
        }
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} MiB and {} vcores", grouped(self.memory), self.cores)
    }
}

impl Add for Resources {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            memory: self.memory.saturating_add(other.memory),
            cores: self.cores.saturating_add(other.cores),
        }
    }
}

/// Subtraction stops at zero.
impl Sub for Resources {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self {
            memory: self.memory.saturating_sub(other.memory),
            cores: self.cores.saturating_sub(other.cores),
        }
    }
}

impl AddAssign for Resources {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Resources {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// The size of each kind of container of a job that has an ApplicationMaster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Containers {
    pub master: Resources,
    pub map: Resources,
    pub reduce: Resources,
}
