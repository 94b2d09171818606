//! Spark SQL's file scan: pieces of a target size, packed longest first, each charged a cost for its opening.

use std::cmp::Reverse;

use super::rules::stop_on;
use super::{Claim, Clues, Dialect, FormatRules, Scan, SizeControl, Strength, quoted};
use crate::cluster::NodeId;
use crate::conf::{Conf, Prop, Properties, SPARK_PREFIX, SiteFile, Source, Value};
use crate::dataset::{Encoding, FileRules, Partitioning, Subdirectories};
use crate::split::{Chunk, Input, Splits, check_count, exactly};
use crate::units::counted;
use crate::{Result, sim};

/// How many hosts a partition prefers.
const HOSTS: usize = 3;
/// The first of these that is set gives the least number of partitions to aim for.
const PARALLELISM: [Prop; 3] = [
    Prop::SparkMinPartitions,
    Prop::SparkLeafParallelism,
    Prop::SparkParallelism,
];

const DIALECT: Dialect = Dialect {
    caption: "Add to `spark-submit`:",
    line: pasted,
};

fn pasted(name: &str, value: &Value) -> String {
    if name == Prop::SparkRecursion.name() {
        return format!("# and on the reader: .option(\"{name}\", \"{value}\")");
    }
    let prefix = if name.starts_with("spark.") {
        ""
    } else {
        SPARK_PREFIX
    };
    format!("--conf {}", quoted(&format!("{prefix}{name}={value}")))
}

pub(super) struct Spark;

impl FormatRules for Spark {
    fn title(&self) -> &'static str {
        "Spark"
    }

    fn split(&self, scan: &Scan, input: Input) -> Result<Splits> {
        let open_cost = scan.conf.positive(Prop::SparkOpenCost)?.unwrap_or(0);
        let mut splits = Splits::default();
        let target = target_size(scan, open_cost, &mut splits)?;
        let pieces = pieces_of(input, target)?;
        let mut ends = pack(&pieces, target, open_cost);
        splits.explain(format!(
            "{}, each charged the open cost, pack into {}",
            counted(pieces.len(), "piece"),
            counted(ends.len(), "partition")
        ));
        if let Some(most) = scan
            .conf
            .positive(Prop::SparkMaxPartitions)?
            .filter(|&most| ends.len() as u64 > most)
        {
            let target = charged(scan, pieces.len(), open_cost).div_ceil(most);
            ends = pack(&pieces, target, open_cost);
            splits.explain(format!(
                "that is above maxPartitionNum {most}, so they are packed again, to {}",
                exactly(target)
            ));
        }

        let has_hosts =
            !input.topology().is_nowhere() && !scan.conf.flag(Prop::SparkIgnoreLocality);
        let mut holders = Holders {
            bytes: vec![0; input.topology().node_count()],
            hosts: Vec::new(),
        };
        let mut start = 0;
        for end in ends {
            let partition = &pieces[start..end];
            splits.push(
                partition.iter().copied(),
                holders.best(input, if has_hosts { partition } else { &[] }),
            );
            start = end;
        }
        Ok(splits)
    }

    fn properties(&self, _: &Conf) -> &'static [Prop] {
        use Prop::*;
        &[
            SparkMaxPartitionBytes,
            SparkOpenCost,
            SparkMinPartitions,
            SparkMaxPartitions,
            SparkLeafParallelism,
            SparkParallelism,
            SparkIgnoreLocality,
            SparkRecursion,
        ]
    }

    fn size_control(&self, _: &Conf) -> &dyn SizeControl {
        self
    }

    fn file_rules(&self, conf: &Conf) -> FileRules {
        FileRules {
            hidden_suffix: Some("._COPYING_"),
            reads_hidden_partitions: true,
            reads_hidden_inputs: true,
            subdirectories: Subdirectories::Skipped,
            partitioning: Partitioning::Discovered,
            recursion_switch: Prop::SparkRecursion,
            recursion: conf.stated_flag(Prop::SparkRecursion),
            reads_whole: Some(Encoding::Xml),
            ..FileRules::of_hadoop(conf)
        }
    }

    fn check_modelled(&self, conf: &Conf) -> Result<()> {
        stop_on(
            conf,
            &[
                Prop::PathFilter,
                Prop::SparkIgnoredNames,
                Prop::SparkInvalidPartitions,
            ],
        )
    }

    fn splits_by_cluster(&self, conf: &Conf) -> bool {
        PARALLELISM.iter().all(|&prop| conf.setting(prop).is_none())
    }

    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn claim(&self, clues: &Clues) -> Option<Claim> {
        if clues.has_own("spark.") {
            Some(Claim {
                strength: Strength::OwnProperties,
                because: "the job sets Spark's properties",
            })
        } else if clues
            .conf
            .given()
            .any(|setting| setting.origin.source == Source::Site(SiteFile::SparkDefaults))
        {
            Some(Claim {
                strength: Strength::SiteFile,
                because: "`spark-defaults.conf` was given",
            })
        } else if clues.encoding == Encoding::Parquet {
            Some(Claim {
                strength: Strength::Files,
                because: "the files are mostly Parquet",
            })
        } else {
            None
        }
    }

    fn is_query_engine(&self) -> bool {
        true
    }
}

impl SizeControl for Spark {
    fn merges_files(&self) -> bool {
        true
    }

    fn size(&self, scan: &Scan) -> Option<u64> {
        scan.conf.usable(Prop::SparkMaxPartitionBytes)
    }

    fn properties_for(&self, _: &Scan, size: u64) -> Properties {
        Properties::of(Prop::SparkMaxPartitionBytes, size)
    }

    fn amount(&self, scan: &Scan) -> u64 {
        charged(
            scan,
            scan.dataset.len(),
            scan.conf.usable(Prop::SparkOpenCost).unwrap_or(0),
        )
    }

    /// It makes a partition for each core unless it is told that fewer will do.
    fn allowing_few(&self, count: u64) -> Properties {
        Properties::of(Prop::SparkMinPartitions, count)
    }
}

/// The input's bytes, and the cost of so many opens.
fn charged(scan: &Scan, opens: usize, open_cost: u64) -> u64 {
    open_cost
        .saturating_mul(opens as u64)
        .saturating_add(scan.dataset.total().0)
}

/// The size to cut and pack to, whose working goes into the account of `splits`.
fn target_size(scan: &Scan, open_cost: u64, splits: &mut Splits) -> Result<u64> {
    let Scan { conf, dataset, .. } = *scan;
    let max = conf.required(Prop::SparkMaxPartitionBytes)?;
    let set_by = PARALLELISM
        .into_iter()
        .find(|&prop| conf.setting(prop).is_some());
    let parallelism = match set_by {
        Some(prop) => conf.required(prop)?,
        None => sim::spark::cores(conf, scan.cluster)?.max(1),
    };
    let files = dataset
        .files()
        .filter(|&file| dataset.size(file) > 0)
        .count();
    let per_core = charged(scan, files, open_cost) / parallelism;
    let target = max.min(open_cost.max(per_core)).max(1);

    splits.explain(format!(
        "bytes a core = ({} + {} x open cost {open_cost}) / parallelism {parallelism} ({}) = {}",
        dataset.total().0,
        counted(files, "file"),
        set_by.map_or("the executors' cores", Prop::name),
        exactly(per_core),
    ));
    let decider = if target == max {
        "maxPartitionBytes"
    } else if target == per_core {
        "the parallelism"
    } else {
        "the open cost"
    };
    splits.explain(format!(
        "target = min(maxPartitionBytes {max}, max(open cost, bytes a core)) = {}: {decider} decides",
        exactly(target)
    ));
    Ok(target)
}

/// Every file that is not empty in pieces of `target`, longest first.
fn pieces_of(input: Input, target: u64) -> Result<Vec<Chunk>> {
    let files = input.files().filter(|&file| input.size(file) > 0);
    let step_of = |file| {
        if input.is_splittable(file) {
            target
        } else {
            input.size(file)
        }
    };
    let count = check_count(
        files
            .clone()
            .map(|file| input.size(file).div_ceil(step_of(file)))
            .sum(),
    )?;
    let mut pieces = Vec::with_capacity(count);
    for file in files {
        let size = input.size(file);
        let step = step_of(file);
        pieces.extend((0..size).step_by(step as usize).map(|offset| Chunk {
            file,
            offset,
            length: step.min(size - offset),
        }));
    }
    pieces.sort_unstable_by_key(|piece| (Reverse(piece.length), piece.file, piece.offset));
    Ok(pieces)
}

/// Where each partition of `pieces` ends.
fn pack(pieces: &[Chunk], target: u64, open_cost: u64) -> Vec<usize> {
    let mut ends = Vec::new();
    let mut sum = 0u64;
    for (index, piece) in pieces.iter().enumerate() {
        if index > 0 && sum.saturating_add(piece.length) > target {
            ends.push(index);
            sum = 0;
        }
        sum = sum.saturating_add(piece.length + open_cost);
    }
    if !pieces.is_empty() {
        ends.push(pieces.len());
    }
    ends
}

/// Scratch space to count each host's bytes in.
struct Holders {
    bytes: Vec<u64>,
    hosts: Vec<NodeId>,
}

impl Holders {
    /// The hosts that hold most of `pieces`.
    fn best(&mut self, input: Input, pieces: &[Chunk]) -> impl Iterator<Item = NodeId> {
        for host in self.hosts.drain(..) {
            self.bytes[host.index()] = 0;
        }
        for (replicas, bytes) in pieces
            .iter()
            .flat_map(|piece| input.replicas_within(piece.file, piece.range()))
        {
            for &host in replicas {
                if self.bytes[host.index()] == 0 {
                    self.hosts.push(host);
                }
                self.bytes[host.index()] += bytes;
            }
        }
        self.hosts
            .sort_by_key(|host| Reverse(self.bytes[host.index()]));
        self.hosts.iter().copied().take(HOSTS)
    }
}
