//! Stops at settings that change containers or locality in ways that are not modelled, where an answer would be wrong.

use crate::conf::{Conf, Prop, Setting};
use crate::{Error, Result};

/// Something that YARN or an engine can do, and the simulator cannot.
#[derive(Clone, Copy)]
pub(crate) enum Unmodelled {
    NodeLabels,
    /// Resources other than memory and cores.
    Devices,
    OpportunisticContainers,
    LocalMode,
    Llap,
    HardwareDetection,
}

impl Unmodelled {
    /// Stops if any of `props` asks for this.
    pub fn check(self, conf: &Conf, props: &[Prop]) -> Result<()> {
        for &prop in props {
            if let Some(setting) = conf.setting(prop) {
                self.check_setting(prop.name(), setting)?;
            }
        }
        Ok(())
    }

    /// Stops if `setting`, whose full name is `name`, asks for this.
    pub(super) fn check_setting(self, name: &str, setting: &Setting) -> Result<()> {
        if !self.is_asked_for(&setting.text.to_ascii_lowercase()) {
            return Ok(());
        }
        let message = format!(
            "{name}={} {}, which is not modelled",
            setting.text,
            self.effect()
        );
        let remedy = format!("{}, and clear it with `-D {name}=`", self.substitute());
        Err(Error::input(message)
            .at(setting.origin.place.clone())
            .remedy(remedy))
    }

    fn is_asked_for(self, value: &str) -> bool {
        match self {
            Self::NodeLabels => !value.is_empty(),
            Self::Devices | Self::OpportunisticContainers => {
                !value.is_empty() && value.parse() != Ok(0.0)
            }
            Self::LocalMode => value == "local" || value == "true",
            Self::Llap => value == "llap",
            Self::HardwareDetection => value == "true",
        }
    }

    fn effect(self) -> &'static str {
        match self {
            Self::NodeLabels => "keeps containers to the nodes with that label",
            Self::Devices => "makes devices limit how many tasks fit on a node",
            Self::OpportunisticContainers => "lets maps queue on the nodes",
            Self::LocalMode => "runs the job in one process, with no containers",
            Self::Llap => "runs tasks in LLAP's daemons, not in containers",
            Self::HardwareDetection => "sizes each node by its hardware",
        }
    }

    /// What to do for an answer all the same.
    fn substitute(self) -> &'static str {
        match self {
            Self::NodeLabels => "describe just those nodes as the cluster",
            Self::Devices => {
                "size the containers so that as many fit on a node as its devices allow"
            }
            Self::OpportunisticContainers | Self::LocalMode | Self::Llap => {
                "take the answer as that for ordinary containers"
            }
            Self::HardwareDetection => {
                "set `cluster.memory` and `cluster.cores`; or take 8 GiB and 8 cores"
            }
        }
    }
}
