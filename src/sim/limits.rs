//! Refusals of a run that would never end, or not within any time that is of use.

use crate::conf::{Conf, Engine, Prop};
use crate::units::{Instant, Span};
use crate::{Error, Result};

const DAY: Span = Span::from_millis(86_400_000);
const TEN_YEARS: Span = Span::from_millis(10 * 365 * 86_400_000);

/// Refuses a run whose clock has passed any that is of use: it is stuck, or would take years.
pub(crate) fn check_clock(now: Instant) -> Result<()> {
    if now == Instant::NEVER {
        return Err(endless_wait());
    }
    if now > Instant::START + TEN_YEARS {
        return Err(
            Error::refused("the job would run for more than ten years").remedy(
                "check the units of `job.rate`, the job's other costs and the cluster's speeds",
            ),
        );
    }
    Ok(())
}

pub(super) fn endless_wait() -> Error {
    Error::refused(
        "the job would wait for ever: no node that it may use is offered with room for a task",
    )
    .remedy("use smaller containers or larger nodes")
}

/// A scheduler's delay or interval that is set to days, and so is the likely cause if a run does not end.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct LongWait {
    prop: Prop,
    length: Span,
}

impl LongWait {
    const OF_YARN: [Prop; 4] = [
        Prop::NodeHeartbeat,
        Prop::SweepInterval,
        Prop::FairNodeDelay,
        Prop::FairRackDelay,
    ];

    /// The longest that `engine` heeds.
    pub fn find(conf: &Conf, engine: Engine) -> Option<Self> {
        let of_engine: &[Prop] = match engine {
            Engine::MapReduce => &[Prop::MasterHeartbeat],
            Engine::Tez => &[
                Prop::TezHeartbeat,
                Prop::TezLocalityDelay,
                Prop::TezPollInterval,
            ],
            Engine::Spark => &[Prop::SparkLocalityWait, Prop::SparkReviveInterval],
        };
        let of_yarn: &[Prop] = if engine == Engine::Spark {
            &[]
        } else {
            &Self::OF_YARN
        };
        let waits = of_engine.iter().chain(of_yarn).filter_map(|&prop| {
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
