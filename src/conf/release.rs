//! Releases of Hadoop and Hive, and the defaults that changed between them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Prop;
use crate::{Error, Result};

/// A major and a minor version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "toml::Value", into = "String")]
pub(crate) struct Release(pub u8, pub u8);

impl Release {
    pub const HADOOP: Self = Self(3, 5);
    pub const HIVE: Self = Self(4, 1);

    /// The default of `prop` in this Hadoop release, where it is not today's.
    pub(super) fn old_default(self, prop: Prop) -> Option<&'static str> {
        let (changed_in, before) = match prop {
            Prop::ScheduleAsynchronously => (Self(3, 5), "false"),
            Prop::MaxSplitLocations => (Self(3, 1), "10"),
            Prop::MaxAssignments if self != Self(2, 10) => (Self(3, 1), "-1"),
            Prop::CommitterVersion => (Self(3, 0), "1"),
            // Before 3.0 a container's size was never inferred from its heap.
            Prop::MapMemory | Prop::ReduceMemory => (Self(3, 0), "1024"),
            Prop::ChildHeap => (Self(3, 0), "-Xmx200m"),
            Prop::MaxAllocationCores => (Self(2, 8), "32"),
            Prop::ProgressInterval => (Self(2, 8), "3000"),
            Prop::FairDynamicMaxAssign => (Self(2, 8), "false"),
            _ => return None,
        };
        (self < changed_in).then_some(before)
    }
}

impl FromStr for Release {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parts = text.trim().split(['.', '-']).map(str::parse::<u8>);
        match (parts.next(), parts.next()) {
            (Some(Ok(major)), Some(Ok(minor))) => Ok(Self(major, minor)),
            _ => Err(Error::input(format!(
                "`{text}` is not a release such as \"3.3\" or \"2.10.2\""
            ))),
        }
    }
}

impl TryFrom<toml::Value> for Release {
    type Error = Error;

    fn try_from(value: toml::Value) -> Result<Self> {
        match value {
            toml::Value::String(text) => text.parse(),
            toml::Value::Float(2.1) => Err(Error::input(
                "unquoted, 2.1 and 2.10 are one number: write \"2.10\"",
            )),
            other => other.to_string().parse(),
        }
    }
}

impl From<Release> for String {
    fn from(release: Release) -> Self {
        release.to_string()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}
