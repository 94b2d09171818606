//! The scenario file's keys. Whatever is `None` was not given, and takes a default later.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::cluster::{Storage, Topology};
use crate::conf::{Format, Release};
use crate::dataset::{Group, Traits};
use crate::job::{Costs, Crowding};
use crate::units::{Bytes, Rate, Span};
use crate::uri::without_secrets;
use crate::{Engine, Error};

/// The version of the format that this release writes.
pub(super) const VERSION: u32 = 1;

/// A number that is refused, on its own line, unless it is from `MIN` to `MAX` thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Within<const MIN: u64, const MAX: u64>(pub f64);

impl<const MIN: u64, const MAX: u64> TryFrom<f64> for Within<MIN, MAX> {
    type Error = Error;

    fn try_from(number: f64) -> Result<Self, Error> {
        let (min, max) = (MIN as f64 / 1e3, MAX as f64 / 1e3);
        (min..=max)
            .contains(&number)
            .then_some(Self(number))
            .ok_or_else(|| Error::input(format!("{number} is not from {min} to {max}")))
    }
}

/// The same for a whole number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub(crate) struct Count<const MIN: usize, const MAX: usize>(pub usize);

impl<const MIN: usize, const MAX: usize> TryFrom<i64> for Count<MIN, MAX> {
    type Error = Error;

    fn try_from(number: i64) -> Result<Self, Error> {
        let count = usize::try_from(number)
            .ok()
            .filter(|count| (MIN..=MAX).contains(count));
        count
            .map(Self)
            .ok_or_else(|| Error::input(format!("{number} is not from {MIN} to {MAX}")))
    }
}

type Share = Within<0, 1000>;
type Sigma = Within<0, 3000>;
type Ratio = Within<0, 1_000_000>;
type Factor = Within<1, 1_000_000>;
type Nodes<const MIN: usize> = Count<MIN, { Topology::MAX_NODES }>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Spec {
    pub version: Option<u32>,
    pub seed: Option<u64>,
    pub runs: Option<Count<1, 100_000>>,
    pub cluster: ClusterSpec,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Group>,
    pub input: InputSpec,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub traits: Vec<Traits>,
    pub job: JobSpec,
    /// Properties that the job inherits, and those that it sets. Both are moved into a `Conf` on loading.
    pub site: toml::Table,
    pub conf: toml::Table,
    pub sweep: toml::Table,
    pub calibration: Option<Calibration>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ClusterSpec {
    pub nodes: Option<Nodes<1>>,
    pub racks: Option<Nodes<1>>,
    pub memory: Option<Bytes>,
    pub cores: Option<Count<1, 65_536>>,
    pub disk: Option<Rate>,
    pub nic: Option<Rate>,
    pub uplink: Option<Rate>,
    #[serde(default, deserialize_with = "crate::units::large_size")]
    pub capacity: Option<Bytes>,
    pub hadoop: Option<Release>,
    pub hive: Option<Release>,
    pub busy: Option<Share>,
    pub slow_nodes: Option<Nodes<0>>,
    pub slowdown: Option<Factor>,
    pub storage: Option<Storage>,
    pub latency: Option<Span>,
    pub stream: Option<Rate>,
    pub keep_locations: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<NodeKind>,
}

/// Nodes that differ from the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NodeKind {
    pub count: Nodes<0>,
    pub memory: Option<Bytes>,
    pub cores: Option<Count<1, 65_536>>,
    pub disk: Option<Rate>,
    pub nic: Option<Rate>,
    pub slowdown: Option<Factor>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct InputSpec {
    pub listing: Option<PathBuf>,
    pub paths: List<String>,
    pub data: List<PathBuf>,
    pub topology: List<PathBuf>,
    pub growth: Option<Factor>,
}

/// A list, which may be written as its only item.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct List<T>(pub Vec<T>);

impl<'de, T: From<String>> Deserialize<'de> for List<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(items) => items,
            only => vec![only],
        };
        let texts = items
            .into_iter()
            .map(|item| Some(item.as_str()?.to_owned().into()))
            .collect::<Option<_>>();
        texts
            .map(Self)
            .ok_or_else(|| serde::de::Error::custom("expected text in quotes, or a list of such"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct JobSpec {
    pub format: Option<Format>,
    pub pools: List<String>,
    pub am_startup: Option<Span>,
    pub startup: Option<Span>,
    pub reduce_startup: Option<Span>,
    pub warmup: Option<Span>,
    pub exit: Option<Span>,
    pub open: Option<Span>,
    pub rate: Option<Rate>,
    pub noise: Option<Sigma>,
    pub startup_noise: Option<Sigma>,
    pub failure_rate: Option<Share>,
    pub output: Option<Ratio>,
    pub reduce_rate: Option<Rate>,
    pub fetch: Option<Span>,
    pub crowd: Option<Count<2, 65_536>>,
    pub crowding: Option<Ratio>,
    pub startup_crowding: Option<Ratio>,
}

impl Spec {
    /// Takes the passwords and signatures out of every key that may hold a URI.
    pub fn remove_secrets(&mut self) {
        let directories = self
            .files
            .iter_mut()
            .filter_map(|group| group.path.as_mut());
        let patterns = self
            .traits
            .iter_mut()
            .filter_map(|traits| traits.pattern.as_mut());
        for text in directories
            .chain(patterns)
            .chain(&mut self.input.paths.0)
            .chain(&mut self.job.pools.0)
        {
            *text = without_secrets(text).into_owned();
        }
        for path in self
            .input
            .listing
            .iter_mut()
            .chain(&mut self.input.data.0)
            .chain(&mut self.input.topology.0)
        {
            if let Some(text) = path.to_str() {
                *path = without_secrets(text).into_owned().into();
            }
        }
    }
}

impl JobSpec {
    pub fn costs(&self, engine: Engine) -> Costs {
        let typical = Costs::typical(engine);
        let startup = self.startup.unwrap_or(typical.startup);
        Costs {
            am_startup: self.am_startup.unwrap_or(typical.am_startup),
            startup,
            reduce_startup: self.reduce_startup.unwrap_or(startup),
            warmup: self.warmup.unwrap_or(typical.warmup),
            exit: self.exit.unwrap_or(typical.exit),
            open: self.open.unwrap_or(typical.open),
            rate: self.rate.unwrap_or(typical.rate),
            noise: self.noise.map_or(typical.noise, |sigma| sigma.0),
            startup_noise: self
                .startup_noise
                .map_or(typical.startup_noise, |sigma| sigma.0),
            failure_rate: self
                .failure_rate
                .map_or(typical.failure_rate, |share| share.0),
            output: self.output.map_or(typical.output, |ratio| ratio.0),
            reduce_rate: self.reduce_rate.unwrap_or(typical.reduce_rate),
            fetch: self.fetch.unwrap_or(typical.fetch),
            crowding: Crowding {
                crowd: self
                    .crowd
                    .map_or(typical.crowding.crowd, |count| count.0 as u32),
                processing: self
                    .crowding
                    .map_or(typical.crowding.processing, |share| share.0),
                startup: self
                    .startup_crowding
                    .map_or(typical.crowding.startup, |share| share.0),
            },
        }
    }

    /// Starting a thread is nothing like starting a JVM, so those costs do not carry over to or from Spark.
    pub fn set_format(&mut self, format: Format) {
        let is_spark = |format| format == Format::Spark;
        if self
            .format
            .replace(format)
            .is_some_and(|earlier| is_spark(earlier) != is_spark(format))
        {
            (
                self.am_startup,
                self.startup,
                self.reduce_startup,
                self.warmup,
            ) = (None, None, None, None);
            (self.startup_noise, self.startup_crowding) = (None, None);
        }
    }
}

/// How well past runs fixed the costs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Calibration {
    pub runs: usize,
    /// The smallest and the largest mean split that was observed.
    pub split_sizes: [Bytes; 2],
    /// Of a task's start-up, its time for each open and its time for each uncompressed MB, all in seconds.
    pub covariance: [[f64; 3]; 3],
    /// The root mean square of the relative errors in replaying the runs.
    pub replay_error: Ratio,
}
