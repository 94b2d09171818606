//! Hive on MapReduce, which combines a table's partitions unless `hive.input.format` says otherwise.

use super::combine::{Combining, max_taken_for_a_ceiling};
use super::mapred::MapredText;
use super::rules::{stop_on, unmodelled};
use super::{
    Change, Claim, Class, Clues, Dialect, Format, FormatRules, Scan, SizeControl, Strength, quoted,
};
use crate::Result;
use crate::conf::{Conf, Prop, Properties, Release, SiteFile, SiteView, Source};
use crate::dataset::{Dataset, Encoding, FileRules, Partitioning, Splittable, Subdirectories};
use crate::finding::Finding;
use crate::split::{Input, Limits, Partitions, Splits};
use crate::units::counted;

const DEFAULT_MAX: u64 = 256_000_000;

const COMBINING: Class = Class::new("org.apache.hadoop.hive.ql.io.CombineHiveInputFormat")
    .named_by(Prop::HiveInputFormat);
pub(super) const PLAIN: Class =
    Class::new("org.apache.hadoop.hive.ql.io.HiveInputFormat").named_by(Prop::HiveInputFormat);

const DIALECT: Dialect = Dialect {
    caption: "Run before the query. HiveServer2 may allow only what `hive.security.authorization.sqlstd.confwhitelist` lists:",
    line: |name, value| format!("set {name}={};", quoted(&value.to_string())),
};

pub(super) struct Hive;

fn combines(conf: &Conf) -> bool {
    !PLAIN.is_called(conf.text(Prop::HiveInputFormat))
}

impl FormatRules for Hive {
    fn title(&self) -> &'static str {
        "Hive on MapReduce"
    }

    fn split(&self, scan: &Scan, input: Input) -> Result<Splits> {
        let conf = scan.conf;
        let partitions = Partitions::of(input.dataset);
        if !combines(conf) {
            let min = conf.positive(Prop::MinSize)?.unwrap_or(1);
            return partitions.cut(input, min, conf.positive(Prop::JobMaps)?.unwrap_or(0));
        }
        let limits = Limits::new(|prop| match conf.optional(prop)? {
            None if prop == Prop::MaxSize => Ok(Some(DEFAULT_MAX)),
            None => Ok(Some(1)),
            Some(0) if conf.setting(Prop::MinSize).is_none() => Ok(Some(1)),
            Some(0) => conf.positive(Prop::MinSize),
            Some(_) => conf.positive(prop),
        })?;
        let keeps_apart = conf.flag(Prop::HiveKeepPartitionsApart);
        let mut pools = vec![Vec::new(); if keeps_apart { partitions.len() } else { 1 }];
        let mut empty = 0;
        for file in input.files() {
            if input.size(file) == 0 {
                empty += 1;
            } else {
                pools[if keeps_apart {
                    partitions.number_of(file)
                } else {
                    0
                }]
                .push(file);
            }
        }
        let mut splits = limits.combine(input, &pools, false)?;
        if empty > 0 {
            splits.explain(format!("Hive dropped {}", counted(empty, "empty file")));
        }
        Ok(splits)
    }

    fn properties(&self, conf: &Conf) -> &'static [Prop] {
        use Prop::*;
        if combines(conf) {
            &[
                HiveEngine,
                HiveInputFormat,
                HiveUnionRemove,
                HiveKeepPartitionsApart,
                MaxSize,
                MinSize,
                MinSizePerNode,
                MinSizePerRack,
            ]
        } else {
            &[
                HiveEngine,
                HiveInputFormat,
                HiveUnionRemove,
                MinSize,
                JobMaps,
            ]
        }
    }

    fn size_control(&self, conf: &Conf) -> &dyn SizeControl {
        if combines(conf) {
            &Combining {
                default_max: Some(DEFAULT_MAX),
                default_per_rack: Some(1),
            }
        } else {
            &MapredText
        }
    }

    fn classes(&self) -> &'static [Class] {
        &[COMBINING, PLAIN]
    }

    fn file_rules(&self, conf: &Conf) -> FileRules {
        let plain = FileRules {
            partitioning: Partitioning::Registered,
            ..FileRules::of_hadoop(conf)
        };
        if combines(conf) {
            FileRules {
                subdirectories: Subdirectories::Skipped,
                splittable: Splittable::BySuffix,
                ..plain
            }
        } else {
            plain
        }
    }

    fn site_view(&self, of_engine: SiteView) -> SiteView {
        SiteView {
            own_defaults: &[
                Prop::MaxSize,
                Prop::MinSize,
                Prop::MinSizePerNode,
                Prop::MinSizePerRack,
                Prop::Reduces,
            ],
            after_hadoop: &[SiteFile::Hive, SiteFile::HiveServer],
            ..of_engine
        }
    }

    fn forced_properties(&self, conf: &Conf) -> Properties {
        if conf.hive < Release(4, 0) {
            return Properties::default();
        }
        let mut forced =
            Properties::of(Prop::MapSpeculation, false).and(Prop::ReduceSpeculation, false);
        if conf.flag(Prop::HiveUnionRemove) {
            forced.set(Prop::Recursive, true);
        }
        forced
    }

    fn check_modelled(&self, conf: &Conf) -> Result<()> {
        let class = conf.text(Prop::HiveInputFormat);
        if !class.is_empty() && !COMBINING.is_called(class) && !PLAIN.is_called(class) {
            return Err(unmodelled(conf, Prop::HiveInputFormat));
        }
        if conf.text(Prop::HiveEngine).eq_ignore_ascii_case("spark") {
            return Err(unmodelled(conf, Prop::HiveEngine)
                .remedy("add -D hive.execution.engine=mr or =tez"));
        }
        stop_on(conf, &[Prop::PathFilter])
    }

    fn combining(&self, scan: &Scan) -> Option<Change> {
        let fix = Properties::of(Prop::HiveInputFormat, COMBINING.name).into();
        (!combines(scan.conf)).then(|| Change {
            choice: Format::Hive.into(),
            fix,
        })
    }

    fn findings(&self, scan: &Scan, splits: &Splits) -> Vec<Finding> {
        if combines(scan.conf) {
            Vec::from_iter(max_taken_for_a_ceiling(scan, splits))
        } else {
            MapredText.findings(scan, splits)
        }
    }

    fn caveat(&self, scan: &Scan) -> Option<String> {
        let kinds = scan.dataset.kinds();
        let not_modelled = |what| {
            format!(
                "splitsim does not model {what}, so the real count will differ: these figures are for the same files as a text table."
            )
        };
        if is_transactional(scan.dataset) {
            Some(not_modelled("transactional tables (`delta_*`, `base_*`)"))
        } else if kinds.iter().any(|kind| kind.encoding == Encoding::Orc) {
            Some(not_modelled("Hive's ORC split strategies"))
        } else if kinds.iter().any(|kind| kind.encoding.is_container()) {
            Some("Hive's counts were checked on text tables only.".into())
        } else if kinds.iter().any(|kind| kind.traits.stored_as.is_none()) {
            Some(
                "This holds for a text table. If it is not one, set `stored_as` in `[[traits]]`."
                    .into(),
            )
        } else {
            None
        }
    }

    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn claim(&self, clues: &Clues) -> Option<Claim> {
        let known = clues.conf.given().map(|setting| &setting.origin);
        let mut origins = known.chain(clues.conf.unknown().iter().map(|unknown| &unknown.origin));
        if clues.has_own("hive.") {
            Some(Claim {
                strength: Strength::OwnProperties,
                because: "the job sets Hive's properties",
            })
        } else if origins.any(|origin| origin.source == Source::Script) {
            Some(Claim {
                strength: Strength::Script,
                because: "the settings are a script's",
            })
        } else if clues.encoding == Encoding::Orc {
            Some(Claim {
                strength: Strength::Files,
                because: "the files are mostly ORC",
            })
        } else {
            None
        }
    }

    fn redirect(&self, conf: &Conf) -> Option<Format> {
        conf.text(Prop::HiveEngine)
            .eq_ignore_ascii_case("tez")
            .then_some(Format::Tez)
    }

    fn is_query_engine(&self) -> bool {
        true
    }
}

fn is_transactional(dataset: &Dataset) -> bool {
    let marks = ["/delta_", "/base_", "/delete_delta_"].map(memchr::memmem::Finder::new);
    let has_number_after = |path: &str, mark: &memchr::memmem::Finder| {
        let end = mark
            .find(path.as_bytes())
            .map(|start| start + mark.needle().len());
        end.is_some_and(|end| path[end..].starts_with(|next: char| next.is_ascii_digit()))
    };
    dataset.files().any(|file| {
        marks
            .iter()
            .any(|mark| has_number_after(dataset.path(file), mark))
    })
}
