//! Synthetic files, drawn from a distribution of sizes.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand_distr::{Distribution, LogNormal, Pareto};
use serde::{Deserialize, Serialize};

use super::{Inventory, Layout, Traits, Writer};
use crate::random::{Seed, Stream};
use crate::units::{Bytes, grouped};
use crate::{Error, Result};

const DEFAULT_DIRECTORY: &str = "/input";
/// The least number of digits in a file's name, as in Hadoop's `part-00000`.
const MIN_DIGITS: usize = 5;

/// Files of one directory whose sizes follow one distribution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Group {
    pub path: Option<String>,
    #[serde(default = "one")]
    pub count: usize,
    #[serde(with = "size_or_table")]
    pub size: Sizes,
    pub suffix: Option<String>,
    /// Spreads the files evenly over this many `p=N` directories.
    pub partitions: Option<usize>,
    #[serde(default, deserialize_with = "crate::units::large_size")]
    pub block_size: Option<Bytes>,
    pub replication: Option<u16>,
    pub writer: Option<Writer>,
    pub compression: Option<f64>,
    pub line_length: Option<Bytes>,
}

fn one() -> usize {
    1
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum Sizes {
    Fixed(Bytes),
    /// These sizes in turn.
    List(Vec<Bytes>),
    Uniform {
        min: Bytes,
        max: Bytes,
    },
    Lognormal {
        median: Bytes,
        sigma: f64,
        max: Option<Bytes>,
    },
    Pareto {
        min: Bytes,
        #[serde(alias = "alpha")]
        shape: f64,
        max: Option<Bytes>,
    },
    Histogram(Vec<Bin>),
}

/// Sizes are uniform from `min`, or else the end of the bin before, to `max`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Bin {
    min: Option<Bytes>,
    max: Bytes,
    weight: f64,
}

/// A fixed size stands bare in a scenario, and any other distribution as a table.
mod size_or_table {
    use serde::de::{
        Deserialize, Deserializer, Error, IntoDeserializer, MapAccess, Visitor, value,
    };
    use serde::{Serialize, Serializer};

    use super::{Bytes, Sizes};

    pub fn serialize<S: Serializer>(sizes: &Sizes, serializer: S) -> Result<S::Ok, S::Error> {
        match sizes {
            Sizes::Fixed(size) => size.serialize(serializer),
            other => other.serialize(serializer),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Sizes, D::Error> {
        deserializer.deserialize_any(SizesVisitor)
    }

    /// Hands a table straight to its own deserializer, so that an error inside it keeps its line and its wording.
    struct SizesVisitor;

    impl<'de> Visitor<'de> for SizesVisitor {
        type Value = Sizes;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str(
                r#"a size such as "10MiB", or { lognormal = { median = "2MiB", sigma = 1.5 } }"#,
            )
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<Sizes, E> {
            Bytes::deserialize(text.into_deserializer()).map(Sizes::Fixed)
        }

        fn visit_i64<E: Error>(self, bytes: i64) -> Result<Sizes, E> {
            self.visit_str(&bytes.to_string())
        }

        fn visit_map<M: MapAccess<'de>>(self, table: M) -> Result<Sizes, M::Error> {
            Sizes::deserialize(value::MapAccessDeserializer::new(table))
        }
    }
}

/// Draws the size of one file after another.
type Sampler<'a> = Box<dyn FnMut(&mut Stream) -> u64 + 'a>;

impl Sizes {
    /// The sampler of this distribution, or `None` if its parameters are impossible.
    fn sampler(&self) -> Option<Sampler<'_>> {
        let capped = |size: f64, max: Option<Bytes>| {
            (size.round() as u64).clamp(1, max.map_or(u64::MAX, |max| max.0.max(1)))
        };
        Some(match *self {
            Self::Fixed(size) => Box::new(move |_| size.0),
            Self::List(ref sizes) if !sizes.is_empty() => {
                let mut sizes = sizes.iter().cycle();
                Box::new(move |_| sizes.next().map_or(0, |size| size.0))
            }
            Self::Uniform { min, max } if min <= max => {
                Box::new(move |rng| rng.random_range(min.0..=max.0))
            }
            Self::Lognormal { median, sigma, max } if median.0 > 0 && sigma >= 0.0 => {
                let sizes = LogNormal::new((median.0 as f64).ln(), sigma).ok()?;
                Box::new(move |rng| capped(sizes.sample(rng), max))
            }
            Self::Pareto { min, shape, max } => {
                let sizes = Pareto::new(min.0 as f64, shape).ok()?;
                Box::new(move |rng| capped(sizes.sample(rng), max))
            }
            Self::Histogram(ref bins) => histogram_sampler(bins)?,
            _ => return None,
        })
    }
}

fn histogram_sampler(bins: &[Bin]) -> Option<Sampler<'static>> {
    let mut ranges = Vec::new();
    let mut previous_max = Bytes(0);
    for bin in bins {
        let min = bin.min.unwrap_or(previous_max);
        if min > bin.max {
            return None;
        }
        ranges.push(min.0..=bin.max.0);
        previous_max = bin.max;
    }
    let weights = WeightedIndex::new(bins.iter().map(|bin| bin.weight)).ok()?;
    Some(Box::new(move |rng| {
        let bin = weights.sample(rng);
        rng.random_range(ranges[bin].clone())
    }))
}

impl Group {
    /// `count` files in `/input`, with nothing else said of them.
    pub fn new(count: usize, size: Sizes) -> Self {
        Self {
            path: None,
            count,
            size,
            suffix: None,
            partitions: None,
            block_size: None,
            replication: None,
            writer: None,
            compression: None,
            line_length: None,
        }
    }

    pub(super) fn directory(&self) -> &str {
        self.path
            .as_deref()
            .unwrap_or("/input")
            .trim_end_matches('/')
    }

    pub(super) fn is_partitioned(&self) -> bool {
        self.partitions.is_some() && self.count > 0
    }

    /// Whether the sizes are random.
    pub(super) fn is_drawn(&self) -> bool {
        !matches!(self.size, Sizes::Fixed(_) | Sizes::List(_))
    }

    pub(super) fn traits(&self) -> Traits {
        Traits {
            compression: self.compression,
            line_length: self.line_length,
            writer: self.writer,
            ..Traits::default()
        }
    }

    /// Checks the distribution without drawing from it.
    pub fn check(&self) -> Result<Sampler<'_>> {
        self.size.sampler().ok_or_else(|| {
            Error::input("these file sizes are no distribution")
                .remedy("keep min at or below max, bins in rising order, and median, shape and weights above zero")
        })
    }

    /// Adds this group's files to `inventory`, numbered from `first_number`.
    fn draw_into(
        &self,
        inventory: &mut Inventory,
        first_number: usize,
        mut rng: Stream,
    ) -> Result<()> {
        let mut draw_size = self.check()?;
        let layout = Layout {
            block_size: self.block_size.map(|size| size.0),
            replication: self.replication,
        };
        let root = self
            .path
            .as_deref()
            .unwrap_or(DEFAULT_DIRECTORY)
            .trim_end_matches('/');
        let suffix = self.suffix.as_deref().unwrap_or("");
        let digits = (first_number + self.count)
            .to_string()
            .len()
            .max(MIN_DIGITS);
        let partitions = self.partitions.unwrap_or(1).clamp(1, self.count.max(1));
        let partition_digits = partitions.to_string().len();
        for partition in 0..partitions {
            let directory = if self.partitions.is_some() {
                format!("{root}/p={partition:0partition_digits$}")
            } else {
                root.to_owned()
            };
            let start = first_number + self.count * partition / partitions;
            let end = first_number + self.count * (partition + 1) / partitions;
            let mut path = format!("{directory}/part-{start:0digits$}{suffix}").into_bytes();
            let number_end = path.len() - suffix.len();
            inventory.reserve(end - start, path.len());
            for _ in start..end {
                let text = str::from_utf8(&path).expect("only digits change");
                inventory.push(text, draw_size(&mut rng), layout)?;
                count_up(&mut path[..number_end]);
            }
        }
        Ok(())
    }
}

/// Draws every group's files. Each group has its own stream, so adding one leaves the others as they are.
pub(crate) fn generate(groups: &[Group], seed: Seed) -> Result<Inventory> {
    let count = groups
        .iter()
        .fold(0usize, |count, group| count.saturating_add(group.count));
    if count > Inventory::MAX_FILES {
        let count = grouped(count as u64);
        let limit = grouped(Inventory::MAX_FILES as u64);
        return Err(Error::refused(format!(
            "the scenario has {count} files, past the limit of {limit}"
        ))
        .remedy("lower `count`, and the cluster's size with it"));
    }
    let mut inventory = Inventory::default();
    for (index, group) in groups.iter().enumerate() {
        // Numbering goes on from earlier groups in the same directory, so that no path repeats.
        let first_number = groups[..index]
            .iter()
            .filter(|other| other.path == group.path)
            .map(|other| other.count)
            .sum();
        let rng = seed.named("files").nth(index as u64).stream();
        group.draw_into(&mut inventory, first_number, rng)?;
    }
    Ok(inventory)
}

/// Adds one to the number that `text` ends in. Formatting it afresh would be most of the cost of generating a file.
fn count_up(text: &mut [u8]) {
    for digit in text.iter_mut().rev() {
        if *digit != b'9' {
            *digit += 1;
            return;
        }
        *digit = b'0';
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted_sizes(size: &str) -> Vec<u64> {
        let group: Group = toml::from_str(&format!("count = 20_000\nsize = {size}")).unwrap();
        let inventory = generate(&[group], Seed(1)).unwrap();
        let mut sizes: Vec<_> = (0..inventory.len())
            .map(|file| inventory.size(file))
            .collect();
        sizes.sort_unstable();
        sizes
    }

    #[test]
    fn each_distribution_has_its_quantiles() {
        for (size, lower_quartile, median) in [
            ("1000", 1000.0, 1000.0),
            ("{ uniform = { min = 1000, max = 5000 } }", 2000.0, 3000.0),
            (
                "{ lognormal = { median = 1000, sigma = 1.0 } }",
                509.4,
                1000.0,
            ),
            ("{ pareto = { min = 1000, shape = 2.0 } }", 1154.7, 1414.2),
            (
                "{ histogram = [{ max = 1000, weight = 3 }, { max = 9000, weight = 1 }] }",
                333.3,
                666.7,
            ),
        ] {
            let sizes = sorted_sizes(size);
            assert!(
                (sizes[5_000] as f64 / lower_quartile - 1.0).abs() < 0.04,
                "{size}"
            );
            assert!((sizes[10_000] as f64 / median - 1.0).abs() < 0.04, "{size}");
        }
    }

    #[test]
    fn a_new_group_leaves_the_others_alone() {
        let group = Group::new(
            50,
            Sizes::Uniform {
                min: Bytes(1),
                max: Bytes(1 << 30),
            },
        );
        let alone = generate(std::slice::from_ref(&group), Seed(3)).unwrap();
        let both = generate(&[group.clone(), group], Seed(3)).unwrap();
        for file in 0..alone.len() {
            assert_eq!(both.path(file), alone.path(file));
            assert_eq!(both.size(file), alone.size(file));
        }
        assert_eq!(both.path(50), "/input/part-00050");
    }
}
