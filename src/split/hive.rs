//! Hive on MapReduce, which combines a table's partitions; and how Hive finds those in a listing.

use super::combine::Limits;
use super::{FileId, Input, InputFormat, MapredText, Splits};
use crate::conf::{Conf, Prop};
use crate::dataset::{Dataset, parent_of};
use crate::units::counted;
use crate::{Error, Result};

/// The directories that Hive reads: the deepest named `name=value` above each file, or else its parent.
pub(crate) struct Partitions {
    /// For each file, its directory's number in listed order, and whether it lies further down.
    of_file: Vec<(u32, bool)>,
    count: u64,
}

impl Partitions {
    pub fn of(dataset: &Dataset) -> Self {
        let mut directories = indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::default();
        let mut last = None;
        let of_file = dataset.files().map(|file| {
            let parent = parent_of(dataset.path(file));
            let place = last.filter(|&(known, _)| known == parent).map_or_else(
                || {
                    let end = parent
                        .rfind('=')
                        .and_then(|sign| Some(sign + parent[sign..].find('/')?));
                    (
                        directories
                            .insert_full(&parent[..end.unwrap_or(parent.len())])
                            .0 as u32,
                        end.is_some(),
                    )
                },
                |(_, place)| place,
            );
            last = Some((parent, place));
            place
        });
        Self {
            of_file: of_file.collect(),
            count: directories.len() as u64,
        }
    }

    pub fn nested(&self) -> impl Iterator<Item = FileId> {
        (0..)
            .map(FileId)
            .zip(&self.of_file)
            .filter(|(_, (_, nested))| *nested)
            .map(|(file, _)| file)
    }

    /// `HiveInputFormat` shares the wished-for maps among the directories, and loses the remainder.
    pub(super) fn cut(&self, input: Input, min: u64, maps: u64) -> Result<Splits> {
        MapredText {
            min,
            maps: maps / self.count.max(1) * self.count,
        }
        .split(input)
    }
}

/// The format `hive`.
pub(crate) struct Hive {
    way: Way,
    recursive: bool,
}

enum Way {
    Combined { limits: Limits, apart: bool },
    Cut(MapredText),
}

impl Hive {
    pub const DEFAULT_MAX: u64 = 256_000_000;

    pub fn new(conf: &Conf) -> Result<Self> {
        let way = if Self::combines(conf) {
            let limits = Limits::new(|prop| match conf.optional(prop)? {
                None => Ok(Some(if prop == Prop::MaxSize {
                    Self::DEFAULT_MAX
                } else {
                    1
                })),
                Some(0) if conf.setting(Prop::MinSize).is_none() => Ok(Some(1)),
                Some(0) => conf.positive(Prop::MinSize),
                Some(_) => conf.positive(prop),
            })?;
            Way::Combined {
                limits,
                apart: conf.flag(Prop::HiveKeepPartitionsApart),
            }
        } else {
            Way::Cut(MapredText::new(conf)?)
        };
        Ok(Self {
            way,
            recursive: conf.flag(Prop::Recursive),
        })
    }

    pub fn combines(conf: &Conf) -> bool {
        let class = conf.text(Prop::HiveInputFormat);
        class.is_empty() || class.contains("Combine")
    }
}

impl InputFormat for Hive {
    fn split(&self, input: Input) -> Result<Splits> {
        let partitions = Partitions::of(input.dataset);
        let (limits, apart) = match (&self.way, partitions.nested().next()) {
            (&Way::Combined { limits, apart }, _) => (limits, apart),
            (Way::Cut(_), Some(file)) if !self.recursive => {
                return Err(Error::refused(format!(
                    "Hive refuses `{}`, which is below its partition",
                    input.path(file)
                ))
                .remedy(format!("set {}=true", Prop::Recursive.name())));
            }
            (Way::Cut(old), _) => return partitions.cut(input, old.min, old.maps),
        };
        let mut pools = vec![Vec::new(); if apart { partitions.count as usize } else { 1 }];
        for (file, &(directory, nested)) in input.files().zip(&partitions.of_file) {
            if input.size(file) > 0 && (self.recursive || !nested) {
                pools[if apart { directory as usize } else { 0 }].push(file);
            }
        }
        let mut splits = limits.combine(input, &pools, false)?;
        match input.files().len() - pools.iter().map(Vec::len).sum::<usize>() {
            0 => {}
            dropped => splits.explain(format!(
                "Hive dropped {}, empty or below a partition",
                counted(dropped, "file")
            )),
        }
        Ok(splits)
    }
}
