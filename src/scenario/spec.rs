//! The scenario file's keys. Whatever is `None` was not given, and takes a default later.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::cluster::{Storage, Topology};
use crate::conf::Release;
use crate::dataset::{Group, Traits};
use crate::engine::{Engine, Launch};
use crate::format::Choice;
use crate::job::Calibration;
use crate::units::{Bytes, Rate, Span, large_size};
use crate::uri::without_secrets;

/// A number that is refused, on its own line, unless it is from `MIN` to `MAX` thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Within<const MIN: u64, const MAX: u64>(pub f64);

impl<const MIN: u64, const MAX: u64> TryFrom<f64> for Within<MIN, MAX> {
    type Error = Error;

    fn try_from(number: f64) -> Result<Self, Error> {
        let min = MIN as f64 / 1e3;
        let max = MAX as f64 / 1e3;
        if (min..=max).contains(&number) {
            Ok(Self(number))
        } else {
            Err(Error::input(format!("{number} is not from {min} to {max}")))
        }
    }
}

/// A whole number that is refused, on its own line, unless it is from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub(crate) struct Count<const MIN: usize, const MAX: usize>(pub usize);

impl<const MIN: usize, const MAX: usize> TryFrom<i64> for Count<MIN, MAX> {
    type Error = Error;

    fn try_from(number: i64) -> Result<Self, Error> {
        match usize::try_from(number) {
            Ok(count) if (MIN..=MAX).contains(&count) => Ok(Self(count)),
            _ => Err(Error::input(format!("{number} is not from {MIN} to {MAX}"))),
        }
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
    #[serde(default, deserialize_with = "large_size")]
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

impl InputSpec {
    /// The files and directories of this machine that it names.
    pub fn local_paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.listing
            .iter_mut()
            .chain(&mut self.data.0)
            .chain(&mut self.topology.0)
    }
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
    pub format: Option<Choice>,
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
        for path in self.input.local_paths() {
            if let Some(text) = path.to_str() {
                *path = without_secrets(text).into_owned().into();
            }
        }
    }
}

impl JobSpec {
    pub fn set_format(&mut self, choice: Choice) {
        if let Some(earlier) = self.format.replace(choice) {
            self.move_between(earlier.format.engine(), choice.format.engine());
        }
    }

    /// Starting a thread is nothing like starting a JVM, so those costs do not carry over from one to the other.
    pub(super) fn move_between(&mut self, from: Engine, to: Engine) {
        let starts_threads = |engine: Engine| engine.rules().launch() == Launch::Thread;
        if starts_threads(from) != starts_threads(to) {
            self.am_startup = None;
            self.startup = None;
            self.reduce_startup = None;
            self.warmup = None;
            self.startup_noise = None;
            self.startup_crowding = None;
        }
    }
}
