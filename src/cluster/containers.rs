//! The size of each container as YARN rounds it, and how many of them a job can have.

use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use super::{Cluster, queue_limit};
use crate::conf::{Conf, Engine, Prop};
use crate::units::grouped;
use crate::{Error, Result};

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
        // The nudge keeps 0.7 of 10 from rounding down to 6.
        let of = |amount: u64| (amount as f64 * share + 1e-6) as u64;
        Self {
            memory: of(self.memory),
            cores: of(self.cores),
        }
    }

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

/// Stops at zero.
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

/// How the ResourceManager sizes containers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Yarn {
    pub fair: bool,
    /// By default CapacityScheduler counts memory alone. Its containers then have no cores here.
    pub counts_cores: bool,
    pub minimum: Resources,
    step: Resources,
    maximum: Resources,
}

impl Yarn {
    pub fn new(conf: &Conf) -> Result<Self> {
        let fair = conf
            .text(Prop::Scheduler)
            .to_ascii_lowercase()
            .contains("fair");
        let counts_cores = fair
            || conf
                .text(Prop::ResourceCalculator)
                .to_ascii_lowercase()
                .contains("dominant");
        let pair = |memory, cores| -> Result<_> {
            Ok(Resources {
                memory: conf.positive(memory)?.unwrap_or(0),
                cores: conf.positive(cores)?.unwrap_or(0),
            })
        };
        let minimum = pair(Prop::MinAllocationMemory, Prop::MinAllocationCores)?;
        let either = |newer, older| {
            if conf.setting(newer).is_some() {
                newer
            } else {
                older
            }
        };
        let step = if fair {
            let memory = either(Prop::TypedIncrementMemory, Prop::IncrementMemory);
            pair(
                memory,
                either(Prop::TypedIncrementCores, Prop::IncrementCores),
            )?
        } else {
            minimum
        };
        Ok(Self {
            fair,
            counts_cores,
            minimum,
            step,
            maximum: pair(Prop::MaxAllocationMemory, Prop::MaxAllocationCores)?,
        })
    }

    /// What a node must have free to be given any container.
    pub fn smallest_container(&self) -> Resources {
        Resources {
            memory: self.minimum.memory.max(1),
            cores: if self.counts_cores {
                self.minimum.cores
            } else {
                0
            },
        }
    }

    /// Refuses a cluster on which YARN could start no container at all, whatever a job asks for.
    pub fn check_minimum(&self, cluster: &Cluster) -> Result<()> {
        let smallest = self.smallest_container();
        if !cluster.nodes.iter().any(|node| node.size.holds(smallest)) {
            let error = if cluster
                .nodes
                .iter()
                .all(|node| node.size.memory < smallest.memory)
            {
                Error::refused(format!(
                    "no node has YARN's minimum allocation of {} MiB",
                    grouped(smallest.memory)
                ))
                .remedy(format!(
                    "raise `cluster.memory`, or lower {}",
                    Prop::MinAllocationMemory.name()
                ))
            } else {
                Error::refused(format!(
                    "no node has YARN's minimum allocation of {smallest}"
                ))
                .remedy(format!(
                    "raise `cluster.cores`, or lower {}",
                    Prop::MinAllocationCores.name()
                ))
            };
            return Err(error);
        }
        if !self.maximum.holds(self.minimum) {
            let is_memory = self.maximum.memory < self.minimum.memory;
            let maximum = if is_memory {
                Prop::MaxAllocationMemory
            } else {
                Prop::MaxAllocationCores
            };
            return Err(Error::refused(format!(
                "the ResourceManager would not start: its minimum allocation of {} is above its maximum of {}",
                self.minimum, self.maximum
            ))
            .remedy(format!("raise {}, or lower the minimum", maximum.name())));
        }
        Ok(())
    }

    /// The container that `request` gets.
    pub fn rounded(&self, request: Resources) -> Resources {
        let round = |amount: u64, least: u64, step: u64| {
            amount
                .max(least)
                .checked_next_multiple_of(step.max(1))
                .unwrap_or(u64::MAX)
        };
        let cores = round(request.cores, self.minimum.cores, self.step.cores);
        Resources {
            memory: round(request.memory, self.minimum.memory, self.step.memory)
                .min(self.maximum.memory.max(request.memory)),
            cores: if self.counts_cores {
                cores.min(self.maximum.cores.max(request.cores))
            } else {
                0
            },
        }
    }

    /// The same, but a request over the maximum allocation or the largest node is refused.
    pub fn grant(&self, request: Resources, what: &str, cluster: &Cluster) -> Result<Resources> {
        let largest = |of: fn(&Resources) -> u64| {
            cluster
                .nodes
                .iter()
                .map(|node| of(&node.size))
                .max()
                .unwrap_or(0)
        };
        let node = Resources {
            memory: largest(|size| size.memory),
            cores: largest(|size| size.cores),
        };
        let (limit, limit_name, remedy) = if !node.holds(request) {
            (
                node,
                "the largest node",
                "`cluster.memory` or `cluster.cores`",
            )
        } else if self.maximum.memory < request.memory {
            (
                self.maximum,
                "YARN's maximum allocation",
                Prop::MaxAllocationMemory.name(),
            )
        } else if self.maximum.cores < request.cores {
            (
                self.maximum,
                "YARN's maximum allocation",
                Prop::MaxAllocationCores.name(),
            )
        } else {
            return Ok(self.rounded(request).least(node));
        };
        Err(Error::refused(format!(
            "{what} asks for {request}, more than {limit_name} of {limit}"
        ))
        .remedy(format!("ask for less, or raise {remedy}")))
    }
}

/// What a job of MapReduce or Tez asks for, before YARN rounds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Containers {
    pub master: Resources,
    pub map: Resources,
    pub reduce: Resources,
}

impl Containers {
    pub fn new(conf: &Conf, engine: Engine) -> Result<Self> {
        let first = |props: &[Prop]| -> Result<Option<u64>> {
            props
                .iter()
                .find_map(|&prop| conf.positive(prop).transpose())
                .transpose()
        };
        let sized = |memory: Option<u64>, cores: &[Prop]| -> Result<_> {
            Ok(Resources {
                memory: memory.unwrap_or(1024),
                cores: first(cores)?.unwrap_or(1),
            })
        };
        if engine == Engine::Tez {
            let map = sized(
                first(&[Prop::TezContainerMemory, Prop::MapMemory])?,
                &[Prop::TezContainerCores, Prop::MapCores],
            )?;
            return Ok(Self {
                master: sized(first(&[Prop::TezMasterMemory, Prop::MasterMemory])?, &[])?,
                map,
                reduce: map,
            });
        }
        let task = |memory: [Prop; 2], heap: Prop, cores: Prop| {
            let ratio = conf.float(Prop::HeapRatio)?.clamp(0.01, 1.0) as f32;
            let from_heap =
                first(&[heap, Prop::ChildHeap])?.map(|heap| (heap as f32 / ratio).ceil() as u64);
            sized(first(&memory)?.or(from_heap), &[cores])
        };
        Ok(Self {
            master: sized(
                first(&[Prop::MasterResourceMemory, Prop::MasterMemory])?,
                &[Prop::MasterCores],
            )?,
            map: task(
                [Prop::MapResourceMemory, Prop::MapMemory],
                Prop::MapHeap,
                Prop::MapCores,
            )?,
            reduce: task(
                [Prop::ReduceResourceMemory, Prop::ReduceMemory],
                Prop::ReduceHeap,
                Prop::ReduceCores,
            )?,
        })
    }
}

/// The part of a cluster that one job may use.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Allotment {
    /// What other jobs leave free on each node.
    pub free: Vec<Resources>,
    /// The most that its queue lets it hold.
    pub limit: Resources,
}

impl Allotment {
    /// Other jobs hold whole containers, evenly spread, so what they leave comes in pieces of one `task`.
    pub fn new(
        cluster: &Cluster,
        conf: &Conf,
        engine: Engine,
        master: Resources,
        task: Resources,
    ) -> Result<Self> {
        let limit = queue_limit(conf, engine, cluster.total())?;
        let mut free: Vec<_> = cluster.nodes.iter().map(|node| node.size).collect();
        if cluster.busy > 0.0 {
            let (total, left) = (
                cluster.total().memory,
                cluster.total().share(1.0 - cluster.busy).memory,
            );
            let mut master = if left >= master.memory {
                master.memory
            } else {
                0
            };
            let share = left.saturating_sub(master) as f64 / total as f64;
            let mut owed = 1e-6;
            for node in &mut free {
                let for_master = if node.memory >= master {
                    std::mem::take(&mut master)
                } else {
                    0
                };
                owed += node.memory as f64 * share;
                let for_tasks =
                    (owed as u64).min(node.memory - for_master) / task.memory * task.memory;
                owed -= for_tasks as f64;
                node.memory = for_master + for_tasks;
            }
        }
        Ok(Self { free, limit })
    }

    /// The most memory that the job can hold, on whichever nodes.
    pub fn memory(&self) -> u64 {
        self.free
            .iter()
            .map(|node| node.memory)
            .sum::<u64>()
            .min(self.limit.memory)
    }

    /// How many of `task` can run at once beside `master`, if that lands where it costs least.
    pub fn slots(&self, master: Resources, task: Resources) -> u64 {
        let hosts = self.free.iter().filter(|node| node.holds(master));
        let Some(displaced) = hosts
            .map(|&node| node.count_of(task) - (node - master).count_of(task))
            .min()
        else {
            return 0;
        };
        let on_nodes = self
            .free
            .iter()
            .map(|node| node.count_of(task))
            .sum::<u64>()
            - displaced;
        on_nodes.min((self.limit - master).count_of(task))
    }
}
