//! Hive on Tez: Hive cuts small pieces, and Tez groups them to fill the slots that it sees.

use super::hive::{Hive, PLAIN};
use super::rules::{stop_on, unmodelled};
use super::{Claim, Class, Clues, Dialect, Format, FormatRules, Scan, SizeControl, Strength};
use crate::conf::{Conf, Prop, Properties, Release, SiteView};
use crate::dataset::{FileRules, Partitioning, Subdirectories};
use crate::split::{Grouping, Input, Partitions, Splits};
use crate::units::{counted, grouped};
use crate::{Result, sim};

const CLASSES: &[Class] = &[
    Class::new("org.apache.hadoop.mapred.split.TezGroupedSplitsInputFormat"),
    Class::new("org.apache.hadoop.mapreduce.split.TezGroupedSplitsInputFormat"),
];

pub(super) struct Tez;

impl FormatRules for Tez {
    fn title(&self) -> &'static str {
        "Hive on Tez"
    }

    fn split(&self, scan: &Scan, input: Input) -> Result<Splits> {
        let headroom = sim::tez::headroom(scan.conf, scan.cluster)?;
        let slots = headroom.memory / headroom.task_memory;
        let grouping = Grouping::new(scan.conf, slots)?;
        let pieces = cut_pieces(scan.conf, input, slots)?;

        let mut splits = Splits::with_capacity(0, pieces.len());
        splits.explain(format!(
            "slots = {} MiB free beside the AM / {} MiB a task = {slots}",
            grouped(headroom.memory),
            grouped(headroom.task_memory)
        ));
        splits.explain(format!(
            "Hive cuts {}: {}",
            counted(pieces.len(), "piece"),
            pieces.steps()[0]
        ));
        grouping.group(input, &pieces, &mut splits)?;
        Ok(splits)
    }

    fn properties(&self, _: &Conf) -> &'static [Prop] {
        use Prop::*;
        &[
            HiveEngine,
            HiveTezInputFormat,
            MinSize,
            TezWaves,
            TezMinSize,
            TezMaxSize,
            TezSplitCount,
            TezByLength,
            TezByCount,
            TezNodeLocalOnly,
            TezRackReduction,
        ]
    }

    fn size_control(&self, _: &Conf) -> &dyn SizeControl {
        self
    }

    fn classes(&self) -> &'static [Class] {
        CLASSES
    }

    /// Hive's compiler for Tez turns recursion on, whatever the user set.
    fn file_rules(&self, conf: &Conf) -> FileRules {
        FileRules {
            subdirectories: Subdirectories::Read,
            partitioning: Partitioning::Registered,
            ..FileRules::of_hadoop(conf)
        }
    }

    fn site_view(&self, of_engine: SiteView) -> SiteView {
        Hive.site_view(of_engine)
    }

    fn check_modelled(&self, conf: &Conf) -> Result<()> {
        if !PLAIN.is_called(conf.text(Prop::HiveTezInputFormat)) {
            return Err(unmodelled(conf, Prop::HiveTezInputFormat));
        }
        stop_on(conf, &[Prop::PathFilter, Prop::HiveSplitsInMaster])
    }

    fn splits_by_cluster(&self, _: &Conf) -> bool {
        true
    }

    fn caveat(&self, scan: &Scan) -> Option<String> {
        Hive.caveat(scan)
    }

    fn dialect(&self) -> &'static Dialect {
        Hive.dialect()
    }

    fn claim(&self, clues: &Clues) -> Option<Claim> {
        let is_tez = clues.has_own("tez.") || clues.has_own("hive.tez.");
        is_tez.then_some(Claim {
            strength: Strength::OwnProperties,
            because: "the job sets Tez's properties",
        })
    }

    /// A site's default does not undo an outright choice of Tez.
    fn redirect(&self, conf: &Conf) -> Option<Format> {
        let wants_mapreduce = conf.is_typed(Prop::HiveEngine)
            && conf.text(Prop::HiveEngine).eq_ignore_ascii_case("mr");
        wants_mapreduce.then_some(Format::Hive)
    }

    fn is_query_engine(&self) -> bool {
        true
    }
}

fn cut_pieces(conf: &Conf, input: Input, slots: u64) -> Result<Splits> {
    let waves = conf.float(Prop::TezWaves)? as f32;
    let maps = if conf.hive < Release(4, 0) {
        (slots as f32 * waves) as u64
    } else {
        slots.saturating_mul(waves as u64)
    };
    let min = match conf.positive(Prop::MinSize)? {
        Some(given @ 2..) => given,
        _ => (conf.required(Prop::BlockSize)? / 2).min(conf.whole(Prop::TezMinSize)?.max(1) as u64),
    };
    Partitions::of(input.dataset).cut(input, min, maps)
}

impl SizeControl for Tez {
    fn merges_files(&self) -> bool {
        true
    }

    fn size(&self, scan: &Scan) -> Option<u64> {
        scan.conf
            .usable(Prop::TezMinSize)
            .filter(|&min| Some(min) == scan.conf.usable(Prop::TezMaxSize))
    }

    fn properties_for(&self, scan: &Scan, size: u64) -> Properties {
        let mut properties = Properties::of(Prop::TezMinSize, size).and(Prop::TezMaxSize, size);
        if scan.conf.usable(Prop::TezSplitCount).is_some() {
            properties.set(Prop::TezSplitCount, 0u64);
        }
        properties
    }
}
