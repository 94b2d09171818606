//! What splitsim had to take for granted, so that a default never makes a confident wrong answer.

use indexmap::IndexSet;

use super::Scenario;
use crate::cluster::Storage;
use crate::conf::{Prop, Source};
use crate::engine::Launch;
use crate::format::SizeUnit;
use crate::units::{Bytes, counted, percent, significant};

/// What an answer is about, which decides the assumptions that bear on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Concern {
    Splits,
    Time,
}

impl Scenario {
    /// What an answer must open with: how the job was understood, where that changes which bytes it reads.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let case = &self.case;
        let selection = &case.dataset().selection;
        let mut caveats = Vec::new();
        if let Some(because) = self.inferred_because {
            caveats.push(format!(
                "This is taken to be {} because {because}. `--format` says otherwise.",
                case.rules().title()
            ));
        }
        if selection.skipped > 0 {
            caveats.push(format!(
                "The job leaves out {}, because it does not read every subdirectory.",
                counted(selection.skipped, "file")
            ));
        }
        if selection.implies_recursion {
            caveats.push(format!(
                "Files in subdirectories are counted, so the job is taken to set `{}=true`, or to name each directory.",
                case.file_rules().recursion_switch.name()
            ));
        }
        if selection.repeats > 0 {
            caveats.push(format!(
                "The input paths overlap, so the job reads {} again.",
                counted(selection.repeats, "file")
            ));
        }
        caveats.extend(case.rules().caveat(&case.scan()));
        caveats
    }

    /// What was assumed of the cluster's size and releases, with the flags that say them.
    pub(crate) fn assumed_cluster(&self) -> Option<String> {
        let case = &self.case;
        case.engine().queue(case.conf())?;
        let spec = &self.spec().cluster;
        let node = case.parts().hardware.usual.size;
        let mut assumed = Vec::new();
        if !case.known().cluster_size {
            assumed.push(("nodes", counted(case.cluster().workers(), "node")));
        }
        if spec.memory.is_none() && spec.kinds.is_empty() {
            assumed.push(("memory", format!("{} a node", Bytes::mib(node.memory))));
        }
        if spec.cores.is_none() && spec.kinds.is_empty() {
            assumed.push(("cores", format!("{} cores a node", node.cores)));
        }
        if spec.hadoop.is_none() && case.engine().launch() != Launch::Thread {
            assumed.push(("hadoop", format!("Hadoop {}", case.conf().release)));
        }
        if spec.hive.is_none() && case.reads(Prop::HiveEngine) {
            assumed.push(("hive", format!("Hive {}", case.conf().hive)));
        }
        let values: Vec<_> = assumed.iter().map(|(_, value)| value.as_str()).collect();
        let flags: Vec<_> = assumed
            .iter()
            .map(|(key, _)| format!("`--set cluster.{key}=…`"))
            .collect();
        (!assumed.is_empty()).then(|| {
            format!(
                "Assumed {}; say otherwise with {}.",
                values.join(", "),
                flags.join(", ")
            )
        })
    }

    /// What was read, and what of it was passed over.
    pub(crate) fn notes_on_reading(&self) -> Vec<String> {
        let dataset = self.case.dataset();
        let mut notes = Vec::new();
        if let Some(listed) = self
            .sources
            .inventory
            .as_ref()
            .filter(|_| self.spec().files.is_empty())
        {
            let selection = &dataset.selection;
            let mut note = format!(
                "Read {} from {}",
                counted(listed.len(), "file"),
                self.sources.form
            );
            for (count, why) in [
                (selection.outside, "outside the input paths"),
                (selection.hidden, "hidden by a name that starts with _ or ."),
                (
                    selection.other_suffix,
                    "with a suffix that the job's class passes over",
                ),
            ] {
                if count > 0 {
                    note += &format!("; skipped {} {why}", counted(count, "file"));
                }
            }
            notes.push(note + ".");
        }
        notes.extend(self.sources.notes.iter().cloned());

        let conf = self.case.conf();
        let mut unseen = IndexSet::new();
        for setting in conf.given() {
            if let Source::Site(file) = setting.origin.source
                && conf.view().files().all(|loaded| loaded != file)
            {
                unseen.insert(format!("`{}`", file.name()));
            }
        }
        if !unseen.is_empty() {
            notes.push(format!(
                "{} does not load {}.",
                self.case.rules().title(),
                Vec::from_iter(unseen).join(" or ")
            ));
        }
        notes
    }

    /// Every other assumption that bears on `concern`.
    pub(crate) fn assumptions(&self, concern: Concern) -> Vec<String> {
        let mut all = Vec::new();
        if concern == Concern::Time {
            all.extend(self.assumed_costs());
            all.extend(self.assumed_storage());
            all.extend(self.assumed_compression());
        }
        all.extend(self.assumed_block_size());
        all.extend(self.assumed_locations(concern));
        for (place, unmatched) in self.unmatched_patterns().unwrap_or_default() {
            all.push(format!(
                "The pattern `{}` ({place}) matches no file, and so does nothing.",
                unmatched.pattern
            ));
        }
        all
    }

    /// Whether the files come from a listing or from disk, and are not made up.
    pub(crate) fn has_real_files(&self) -> bool {
        let input = &self.spec().input;
        input.listing.is_some() || !input.data.0.is_empty()
    }

    fn assumed_costs(&self) -> Vec<String> {
        let case = &self.case;
        let costs = case.costs();
        let mut all = Vec::new();
        if let Some(calibration) = case.calibration() {
            let mut runs = counted(calibration.runs, "past run");
            if !calibration.records.is_empty() {
                runs += &format!(" (`{}`)", calibration.records.join("`, `"));
            }
            let replays = if calibration.runs > 1 {
                format!(
                    ", which replay with a typical error of {:.1}%",
                    100.0 * calibration.replay_error
                )
            } else {
                String::new()
            };
            all.push(format!("Costs are calibrated on {runs}{replays}."));
            if calibration.inferred_files && !self.has_real_files() {
                all.push("The files were inferred from the runs' tasks, not listed. `--files` gives the real ones.".into());
            }
        } else {
            let known = case.known();
            all.push(format!(
"Times are uncalibrated: they use {} costs of {} start-up, {} an open and {}. `splitsim calibrate` fits your job's.",
                match [known.startup, known.open, known.rate] {
                    [true, true, true] => "the given",
                    [false, false, false] => "typical",
                    _ => "partly given, partly typical",
                },
                costs.startup,
                costs.open,
                costs.rate
            ));
        }
        all.extend(case.engine().scope(case.conf(), &costs).map(String::from));
        if case.has_reduces() && !case.known().output {
            all.push("The reduces get no data, since `job.output` is not set.".into());
        }
        all
    }

    fn assumed_storage(&self) -> Vec<String> {
        let cluster = self.case.cluster();
        let mut all = Vec::new();
        if cluster.storage.is_object_store() {
            all.push(format!(
                "Read as {}: no locality, {} a request, {} a stream.",
                cluster.storage, cluster.latency, cluster.stream
            ));
        }
        let racks = cluster.topology.rack_count();
        if cluster.holds_listed_blocks
            && self
                .spec()
                .cluster
                .racks
                .is_some_and(|given| given.0 != racks)
        {
            all.push(format!(
                "`cluster.racks` gives way to the {} of the listed hosts.",
                counted(racks, "rack")
            ));
        }
        all
    }

    fn assumed_compression(&self) -> IndexSet<String> {
        let guessed = self
            .case
            .dataset()
            .kinds()
            .iter()
            .filter(|kind| kind.traits.compression.is_none());
        let note = |codec: crate::dataset::Codec| {
            format!(
                "Took `{}` files to hold {} times their size, as is typical for text; `compression` in `[[traits]]` says otherwise.",
                codec.suffix(),
                significant(codec.typical_ratio())
            )
        };
        guessed.filter_map(|kind| kind.codec).map(note).collect()
    }

    fn assumed_block_size(&self) -> Option<String> {
        let case = &self.case;
        let dataset = case.dataset();
        let prop = dataset.storage.block_size();
        let assumed = dataset.kinds().iter().find(|kind| !kind.knows_block_size)?;
        let is_as_told = !self.spec().files.is_empty() && case.conf().setting(prop).is_some();
        if is_as_told || case.scan().size_unit() != SizeUnit::Bytes {
            return None;
        }
        let files = dataset
            .files()
            .filter(|&file| !dataset.kind(file).knows_block_size)
            .count();
        let which = if files < dataset.len() {
            format!(" for {}", counted(files, "file"))
        } else {
            String::new()
        };
        Some(format!(
            "Assumed a block size of {}{which} (`{}`).",
            Bytes(assumed.block_size),
            prop.name()
        ))
    }

    fn assumed_locations(&self, concern: Concern) -> Option<String> {
        let case = &self.case;
        let dataset = case.dataset();
        let are_kept = case.cluster().holds_listed_blocks || concern == Concern::Splits;
        let located = if are_kept {
            dataset.located_blocks()
        } else {
            0
        };
        if !self.spec().files.is_empty()
            || dataset.storage != Storage::Hdfs
            || located >= dataset.block_count()
        {
            return None;
        }
        let share = 1.0 - located as f64 / dataset.block_count() as f64;
        let which = if located > 0 {
            format!("{} of the blocks", percent(share.max(0.01)))
        } else {
            "blocks".into()
        };
        let moves_the_count = concern == Concern::Splits
            && case.scan().merges_files()
            && case.engine().launch() != Launch::Thread;
        Some(format!(
            "Assumed locations: {which} are placed by HDFS's rule on {}{}.",
            counted(case.cluster().nodes.len(), "node"),
            if moves_the_count {
                ", which can move the count a little"
            } else {
                ""
            }
        ))
    }
}
