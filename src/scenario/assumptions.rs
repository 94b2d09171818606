//! What splitsim had to take for granted, so that a default never makes a confident wrong answer.

use super::Scenario;
use crate::cluster::Storage;
use crate::conf::{Engine, Format, Prop};
use crate::dataset::{Placement, Traits};
use crate::units::{Bytes, counted, percent, significant};

/// What an assumption bears on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Concern {
    Splits,
    Time,
}

impl Scenario {
    /// Whether the costs that matter most were given or calibrated.
    pub(crate) fn knows_costs(&self) -> bool {
        self.spec().calibration.is_some() || self.spec().job.rate.is_some()
    }

    pub(crate) fn knows_cluster_size(&self) -> bool {
        let cluster = &self.spec().cluster;
        cluster.nodes.is_some() || !cluster.kinds.is_empty() || self.given.topology().is_some()
    }

    /// What was assumed of the cluster's size and release, with the flags that say them.
    pub(crate) fn assumed_cluster(&self) -> Option<String> {
        let (spec, node) = (&self.spec().cluster, self.cluster.nodes[0].size);
        if self.format == Format::Spark && !self.conf().text(Prop::SparkMaster).is_empty() {
            return None;
        }
        let unknown = [
            (
                !self.knows_cluster_size(),
                counted(self.cluster.workers(), "node"),
                "nodes",
            ),
            (
                spec.memory.is_none() && spec.kinds.is_empty(),
                format!("{} a node", Bytes::mib(node.memory)),
                "memory",
            ),
            (
                spec.cores.is_none() && spec.kinds.is_empty(),
                format!("{} cores a node", node.cores),
                "cores",
            ),
            (
                spec.hadoop.is_none() && self.format != Format::Spark,
                format!("Hadoop {}", self.conf().release),
                "hadoop",
            ),
            (
                spec.hive.is_none() && self.format == Format::Tez,
                format!("Hive {}", crate::conf::Release::HIVE),
                "hive",
            ),
        ];
        let (taken, keys): (Vec<_>, Vec<_>) = unknown
            .into_iter()
            .filter(|item| item.0)
            .map(|(_, taken, key)| (taken, format!("`--set cluster.{key}=…`")))
            .unzip();
        (!taken.is_empty()).then(|| {
            format!(
                "Assumed {}; say otherwise with {}.",
                taken.join(", "),
                keys.join(", ")
            )
        })
    }

    /// What an answer about a Hive table must open with.
    pub(crate) fn hive_caveat(&self) -> Option<String> {
        let dataset = self.format.is_hive().then_some(&self.dataset)?;
        let stored_as = |traits: &Traits| traits.stored_as.as_deref().map(str::to_ascii_lowercase);
        let is_orc = dataset
            .kinds()
            .iter()
            .any(|kind| stored_as(&kind.traits).is_some_and(|stored| stored == "orc"))
            || dataset
                .files()
                .any(|file| dataset.path(file).ends_with(".orc"));
        let marks = ["/delta_", "/base_", "/delete_delta_"].map(memchr::memmem::Finder::new);
        let is_transactional = dataset.files().map(|file| dataset.path(file)).any(|path| {
            marks.iter().any(|mark| {
                mark.find(path.as_bytes()).is_some_and(|at| {
                    path[at + mark.needle().len()..].starts_with(|c: char| c.is_ascii_digit())
                })
            })
        });
        let not_modelled = |what| {
            format!(
                "splitsim does not model {what}, so the real count will differ: these figures are for the same files as a text table."
            )
        };
        match dataset.kinds().iter().map(|kind| stored_as(&kind.traits)).collect::<Option<Vec<_>>>() {
            _ if is_transactional => Some(not_modelled("transactional tables (`delta_*`, `base_*`)")),
            _ if is_orc => Some(not_modelled("Hive's ORC split strategies")),
            None => Some("This holds for a text table. If it is not one, set `stored_as` in `[[traits]]`.".into()),
            Some(kinds) if kinds.iter().all(|stored| stored.starts_with("text")) => None,
            Some(_) => {
                Some("Hive's counts were checked on text tables only; these files are cut as text would be.".into())
            }
        }
    }

    /// Whether the number of splits depends on the cluster's size.
    pub(crate) fn splits_by_cluster(&self) -> bool {
        let fixed = [Prop::SparkMinPartitions, Prop::SparkParallelism]
            .iter()
            .any(|&prop| self.conf().setting(prop).is_some());
        self.format == Format::Tez || self.format == Format::Spark && !fixed
    }

    /// Every assumption up to `concern`, but for the cluster's size and the Hive caveat.
    pub(crate) fn assumptions(&self, concern: Concern) -> Vec<String> {
        let mut all = self.assumed_of_input(concern);
        for (place, unmatched) in self.unmatched_patterns().unwrap_or_default() {
            all.push(format!(
                "The pattern `{}` ({place}) matches no file, and so does nothing.",
                unmatched.pattern
            ));
        }
        let ignored = self
            .conf()
            .unknown()
            .iter()
            .filter(|(name, _)| Prop::nearest_name(name).is_none())
            .count();
        if ignored > 0 {
            all.push(format!(
                "Ignored {} that splitsim does not model.",
                counted(ignored, "setting")
            ));
        }
        if concern == Concern::Time {
            all.splice(0..0, self.assumed_of_job());
        }
        all
    }

    fn assumed_of_job(&self) -> Vec<String> {
        let (costs, engine, mut all) = (self.costs(), self.format.engine(), Vec::new());
        if self.spec().calibration.is_none() {
            all.push(format!(
                "Times are uncalibrated: {} costs of {} start-up, {} an open and {}. `splitsim calibrate` fits your job's.",
                if self.knows_costs() { "they use the given" } else { "they use typical" },
                costs.startup,
                costs.open,
                costs.rate
            ));
        }
        all.extend(match engine {
            Engine::MapReduce if self.value_is_zero(Prop::Reduces) => {
                Some("No reduces: times are for the map phase only.".into())
            }
            Engine::MapReduce if self.spec().job.output.is_none() => {
                Some("The reduces get no data, since `job.output` is not set.".into())
            }
            Engine::MapReduce => None,
            Engine::Tez if costs.am_startup.secs() > 0.0 => {
                Some("Times are for the scan's map phase only.".into())
            }
            Engine::Tez => Some(
                "Times are for the scan's map phase only, in a session that is already open."
                    .into(),
            ),
            Engine::Spark => Some(
                "Times are for the scan stage only, in an application that is already running."
                    .into(),
            ),
        });
        if self.cluster.storage.is_object_store() {
            let cluster = &self.cluster;
            all.push(format!(
                "Read as {}: no locality, {} a request, {} a stream.",
                cluster.storage, cluster.latency, cluster.stream
            ));
        }
        let mut guessed: Vec<_> = self.dataset.kinds().iter().filter_map(|kind| Some((kind.codec?, kind))).filter_map(|(codec, kind)| {
            let (suffix, typical) = (codec.suffix(), significant(codec.typical_ratio()));
            match kind.traits.compression {
                None => Some(format!("Took `{suffix}` files to hold {typical} times their size, as is typical for text; `compression` in `[[traits]]` says otherwise.")),
                Some(1.0) => Some(format!("The `{suffix}` files count at their stored size; set `compression` (about {typical} for text) to say what they hold.")),
                Some(_) => None,
            }
        }).collect();
        guessed.sort();
        guessed.dedup();
        all.extend(guessed);
        let listed_racks = self
            .cluster
            .holds_listed_blocks
            .then(|| self.cluster.topology.rack_count());
        if let (Some(racks), Some(listed)) = (self.spec().cluster.racks, listed_racks)
            && racks.0 != listed
        {
            all.push(format!(
                "`cluster.racks` gives way to the {} of the listed hosts.",
                counted(listed, "rack")
            ));
        }
        all
    }

    fn value_is_zero(&self, prop: Prop) -> bool {
        self.conf().positive(prop) == Ok(None)
    }

    fn assumed_of_input(&self, concern: Concern) -> Vec<String> {
        let (dataset, inventory, mut all) = (&self.dataset, self.dataset.inventory(), Vec::new());
        let block_size = dataset.storage.block_size();
        let is_listed = self.given.inventory.is_some() && self.spec().files.is_empty();
        let unsized_files = (0..inventory.len())
            .filter(|&file| inventory.layout(file).block_size.is_none())
            .count();
        if unsized_files > 0
            && self.format != Format::NLine
            && (is_listed || self.conf().setting(block_size).is_none())
        {
            let size = Bytes(self.conf().required(block_size).unwrap_or(0));
            let which = if unsized_files < inventory.len() {
                format!(" for {}", counted(unsized_files, "file"))
            } else {
                String::new()
            };
            all.push(format!(
                "Assumed a block size of {size}{which} (`{}`).",
                block_size.name()
            ));
        }
        let kept = self.cluster.holds_listed_blocks || concern == Concern::Splits;
        if is_listed && dataset.storage == Storage::Hdfs && !Placement::is_fixed(dataset, kept) {
            let unlisted = 1.0
                - inventory
                    .replicas()
                    .rows()
                    .filter(|row| kept && !row.is_empty())
                    .count() as f64
                    / dataset.block_count() as f64;
            let which = if unlisted < 1.0 {
                format!("{} of the blocks", percent(unlisted.max(0.01)))
            } else {
                "blocks".into()
            };
            let effect = if concern == Concern::Splits
                && self.merges_files()
                && self.format != Format::Spark
            {
                ", which can move the count a little"
            } else {
                ""
            };
            all.push(format!(
                "Assumed locations: {which} are placed by HDFS's rule on {}{effect}.",
                counted(self.cluster.nodes.len(), "node")
            ));
        }
        all
    }
}
