//! Refusals of a run that would never end, or not within any time that is of use.

use crate::conf::{Conf, Prop};
use crate::units::{Instant, Span};
use crate::{Error, Result};

const DAY: Span = Span::from_millis(86_400_000);
const TEN_YEARS: Span = Span::from_millis(10 * 365 * 86_400_000);

/// Refuses a run whose clock has passed any that is of use: it is stuck, or would take years.
#[inline]
pub(crate) fn check_clock(now: Instant) -> Result<()> {
    if now <= Instant::START + TEN_YEARS {
        Ok(())
    } else if now == Instant::NEVER {
        Err(endless_wait())
    } else {
        Err(too_long())
    }
}

fn too_long() -> Error {
    Error::refused("the job would run for more than ten years")
        .remedy("check the units of `job.rate`, the job's other costs and the cluster's speeds")
}

pub(super) fn endless_wait() -> Error {
    Error::refused(
        "the job would wait for ever: no node that it may use is offered with room for a task",
    )
    .remedy("use smaller containers or larger nodes")
}

/// A scheduler's delay or interval that is set to days, and so is the likely cause if a run does not end.
pub(crate) struct LongWait {
    prop: Prop,
    length: Span,
}

impl LongWait {
    /// The properties that make the ResourceManager wait.
    pub const OF_YARN: [Prop; 4] = [
        Prop::NodeHeartbeat,
        Prop::SweepInterval,
        Prop::FairNodeDelay,
        Prop::FairRackDelay,
    ];

    /// The longest of the waits that `props` set.
    pub fn find(conf: &Conf, props: &[Prop]) -> Option<Self> {
        let waits = props.iter().filter_map(|&prop| {
            Some(Self {
                prop,
                length: conf.millis(prop).ok()?,
            })
        });
        waits
            .filter(|wait| wait.length >= DAY)
            .max_by_key(|wait| wait.length)
    }

    /// Makes shortening this wait the remedy for `error`.
    pub fn blame(&self, error: Error) -> Error {
        error.remedy(format!(
            "lower {}, which comes to {}",
            self.prop.name(),
            self.length
        ))
    }
}
