//! The size of each container as YARN rounds it, and the sizes that it refuses.

use super::{Cluster, Resources};
use crate::conf::{Conf, Prop};
use crate::units::grouped;
use crate::{Error, Result};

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
        let fair = uses_fair_scheduler(conf);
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

    /// The part of `size` that the scheduler counts.
    pub fn counted(&self, size: Resources) -> Resources {
        Resources {
            cores: if self.counts_cores { size.cores } else { 0 },
            ..size
        }
    }

    /// What a node must have free to be given any container.
    pub fn smallest_container(&self) -> Resources {
        self.counted(Resources {
            memory: self.minimum.memory.max(1),
            ..self.minimum
        })
    }

    /// Refuses a cluster on which YARN could start no container at all, whatever a job asks for.
    pub fn check_minimum(&self, cluster: &Cluster) -> Result<()> {
        let smallest = self.smallest_container();
        if cluster.largest_node().memory < smallest.memory {
            let message = format!(
                "no node has YARN's minimum allocation of {} MiB",
                grouped(smallest.memory)
            );
            let remedy = format!(
                "raise `cluster.memory`, or lower {}",
                Prop::MinAllocationMemory.name()
            );
            return Err(Error::refused(message).remedy(remedy));
        }
        if !cluster.nodes.iter().any(|node| node.size.holds(smallest)) {
            let message = format!("no node has YARN's minimum allocation of {smallest}");
            let remedy = format!(
                "raise `cluster.cores`, or lower {}",
                Prop::MinAllocationCores.name()
            );
            return Err(Error::refused(message).remedy(remedy));
        }
        if let Some(maximum) = self.exceeded_maximum(self.minimum) {
            return Err(Error::refused(format!(
                "the ResourceManager would not start: its minimum allocation of {} is above its maximum of {}",
                self.minimum, self.maximum
            ))
            .remedy(format!("raise {}, or lower the minimum", maximum.name())));
        }
        Ok(())
    }

    /// The property of the maximum allocation that `size` is above, if there is one.
    fn exceeded_maximum(&self, size: Resources) -> Option<Prop> {
        if size.memory > self.maximum.memory {
            Some(Prop::MaxAllocationMemory)
        } else if size.cores > self.maximum.cores {
            Some(Prop::MaxAllocationCores)
        } else {
            None
        }
    }

    /// The container that `request` gets.
    pub fn rounded(&self, request: Resources) -> Resources {
        let round = |amount: u64, least: u64, step: u64| {
            amount
                .max(least)
                .checked_next_multiple_of(step.max(1))
                .unwrap_or(u64::MAX)
        };
        let rounded = Resources {
            memory: round(request.memory, self.minimum.memory, self.step.memory),
            cores: round(request.cores, self.minimum.cores, self.step.cores),
        };
        self.counted(rounded.least(self.maximum.most(request)))
    }

    /// The container that `request` gets for `what`. One over the maximum allocation or the largest node is refused.
    pub fn grant(&self, request: Resources, what: &str, cluster: &Cluster) -> Result<Resources> {
        let refusal = |limit_name: &str, limit: Resources, key: &str| {
            Error::refused(format!(
                "{what} asks for {request}, more than {limit_name} of {limit}"
            ))
            .remedy(format!("ask for less, or raise {key}"))
        };
        let node = cluster.largest_node();
        if !node.holds(request) {
            return Err(refusal(
                "the largest node",
                node,
                "`cluster.memory` or `cluster.cores`",
            ));
        }
        if let Some(maximum) = self.exceeded_maximum(request) {
            return Err(refusal(
                "YARN's maximum allocation",
                self.maximum,
                maximum.name(),
            ));
        }
        Ok(self.rounded(request).least(node))
    }
}

/// Whether FairScheduler is named, or else is the only scheduler whose queues are described.
fn uses_fair_scheduler(conf: &Conf) -> bool {
    if let Some(class) = conf.setting(Prop::Scheduler) {
        return class.text.to_ascii_lowercase().contains("fair");
    }
    let is_given = |prop| conf.of_each(prop).next().is_some();
    let of_capacity = [
        Prop::QueueChildren,
        Prop::QueueCapacity,
        Prop::QueueMaxCapacity,
    ];
    is_given(Prop::QueueMaxResources) && !of_capacity.into_iter().any(is_given)
}
