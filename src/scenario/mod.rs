//! The file and the flags into one validated value.

mod assumptions;
mod draft;
mod knob;
mod machines;
mod range;
mod request;
mod saved;
mod spec;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use assumptions::Concern;
pub(crate) use draft::{Draft, key_of, property_of};
pub(crate) use knob::SPLIT_SIZE;
pub(crate) use range::{Dimension, Level};
pub(crate) use request::Given;
pub use request::Request;
pub(crate) use spec::{Calibration, Count, Spec, Within};

use crate::cluster::{Allotment, Cluster, Containers, Storage, Yarn, executors};
use crate::conf::{Conf, Engine, Format, Prop, Release};
use crate::dataset::{
    Dataset, Group, Inventory, Patterns, Placement, Sizes, Unmatched, generate, unmatched,
};
use crate::error::Place;
use crate::job::Costs;
use crate::random::Seed;
use crate::split::{
    Combine, Hive, Input, InputFormat, MapredText, NLine, Spark, Splits, Text, Tez,
};
use crate::{Error, Result};

/// A commented scenario that shows every key.
pub(crate) const TEMPLATE: &str = include_str!("template.toml");
const RUNS: usize = 20;

/// A job, its input and its cluster, checked and with every default filled in.
///
/// Clones and variations share their files, so they are cheap.
#[derive(Clone)]
pub struct Scenario {
    name: String,
    draft: Draft,
    given: Arc<Given>,
    /// The files before any growth.
    inventory: Arc<Inventory>,
    pub(crate) dataset: Arc<Dataset>,
    pub(crate) cluster: Arc<Cluster>,
    format: Format,
    custom: Option<Arc<dyn InputFormat>>,
    pub(crate) progress: Arc<Progress>,
}

/// How many runs the studies of a scenario have planned, and how many are done.
#[derive(Debug, Default)]
pub(crate) struct Progress {
    planned: AtomicU64,
    done: AtomicU64,
}

impl Progress {
    pub fn add(&self, planned: u64, done: u64) {
        self.planned.fetch_add(planned, Ordering::Relaxed);
        self.done.fetch_add(done, Ordering::Relaxed);
    }

    pub fn planned_and_done(&self) -> (u64, u64) {
        (
            self.planned.load(Ordering::Relaxed),
            self.done.load(Ordering::Relaxed),
        )
    }
}

impl std::str::FromStr for Scenario {
    type Err = Error;

    /// Reads a scenario's TOML. Its paths are relative to the working directory.
    fn from_str(text: &str) -> Result<Self> {
        let draft = Draft::parse(text, "scenario", Path::new(""))?;
        let given = Given::read(&draft)?;
        Self::new("scenario".into(), draft, given)
    }
}

impl Scenario {
    pub(crate) fn new(name: String, draft: Draft, given: Given) -> Result<Self> {
        let scenario = Self::resolve(name, draft, Arc::new(given), None)?;
        scenario.check_patterns()?;
        Ok(scenario)
    }

    /// Refuses a pattern that matches no file where that is surely a slip. A scenario may be meant for other input too.
    fn check_patterns(&self) -> Result<()> {
        for (place, unmatched) in self.unmatched_patterns()? {
            let error = Error::input(format!(
                "the pattern `{}` matches no file",
                unmatched.pattern
            ));
            if let Some(wider) = unmatched.wider {
                return Err(error.at(place).remedy(format!(
                    "write `{wider}`: a pattern is of the whole path, and only ** crosses a /"
                )));
            }
            if !place.is_line() {
                let example = self.inventory.path(0);
                return Err(error
                    .at(place)
                    .remedy(format!("write it for whole paths, such as `{example}`")));
            }
        }
        Ok(())
    }

    /// The patterns of `[[traits]]` and of pools that match no file, each with where it was written.
    fn unmatched_patterns(&self) -> Result<Vec<(Place, Unmatched)>> {
        let spec = self.spec();
        let mut patterns = Vec::new();
        let mut places = Vec::new();
        for (index, traits) in spec.traits.iter().enumerate() {
            if let Some(pattern) = &traits.pattern {
                patterns.push(pattern.as_str());
                places.push(self.draft.place(&format!("traits.{index}.match")));
            }
        }
        for pool in &spec.job.pools.0 {
            patterns.push(pool);
            places.push(self.draft.place("job.pools"));
        }
        let unmatched = unmatched(&patterns, &self.inventory)?;
        Ok(unmatched
            .into_iter()
            .map(|unmatched| (places[unmatched.index].clone(), unmatched))
            .collect())
    }

    /// Takes over from `earlier` whatever the draft has not changed.
    fn resolve(
        name: String,
        mut draft: Draft,
        given: Arc<Given>,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        draft.check()?;
        draft.conf.release = draft.spec.cluster.hadoop.unwrap_or(Release::HADOOP);
        let spec = &draft.spec;
        let cluster = match earlier.filter(|earlier| earlier.spec().cluster == spec.cluster) {
            Some(earlier) => earlier.cluster.clone(),
            None => Arc::new(spec.cluster.build(&given)),
        };
        let same_files = earlier.filter(|earlier| {
            earlier.spec().files == spec.files
                && (spec.files.is_empty() || earlier.spec().seed == spec.seed)
        });
        let inventory = match (same_files, &given.inventory) {
            (Some(earlier), _) => earlier.inventory.clone(),
            (None, Some(listed)) if spec.files.is_empty() => listed.clone(),
            (None, _) if spec.files.iter().all(|group| group.count == 0) => {
                return Err(Error::input("there is no input to study").remedy(
                    "give --files LISTING, --sizes 300MiB,10MiB or a scenario file; `splitsim init` writes one",
                ));
            }
            (None, _) => Arc::new(
                generate(&spec.files, Seed(spec.seed.unwrap_or(1)))
                    .map_err(|error| error.at(draft.place("files")))?,
            ),
        };
        let same_dataset = same_files.filter(|earlier| {
            let props = [
                cluster.storage.block_size(),
                Prop::Replication,
                Prop::Codecs,
            ];
            (
                &earlier.spec().traits,
                earlier.spec().input.growth,
                earlier.cluster.storage,
            ) == (&spec.traits, spec.input.growth, cluster.storage)
                && props
                    .iter()
                    .all(|&prop| earlier.conf().text(prop) == draft.conf.text(prop))
        });
        let dataset = match same_dataset {
            Some(earlier) => earlier.dataset.clone(),
            None => dataset_of(&inventory, &draft, cluster.storage)?,
        };
        let (custom, progress) = earlier
            .map(|earlier| (earlier.custom.clone(), earlier.progress.clone()))
            .unwrap_or_default();
        Ok(Self {
            name,
            format: format_of(&draft),
            draft,
            given,
            inventory,
            dataset,
            cluster,
            custom,
            progress,
        })
    }

    /// A variation, made by editing the draft.
    pub(crate) fn edited(&self, edit: impl FnOnce(&mut Draft)) -> Result<Self> {
        self.try_edited(|draft| {
            edit(draft);
            Ok(())
        })
    }

    pub(crate) fn try_edited(&self, edit: impl FnOnce(&mut Draft) -> Result<()>) -> Result<Self> {
        let mut draft = self.draft.clone();
        edit(&mut draft)?;
        if (
            &draft.spec.input.listing,
            &draft.spec.input.paths,
            &draft.spec.input.data,
            &draft.spec.input.topology,
        ) != (
            &self.spec().input.listing,
            &self.spec().input.paths,
            &self.spec().input.data,
            &self.spec().input.topology,
        ) {
            let given = Given::read(&draft)?;
            return Ok(Self {
                progress: self.progress.clone(),
                ..Self::new(self.name.clone(), draft, given)?
            });
        }
        Self::resolve(self.name.clone(), draft, self.given.clone(), Some(self))
    }

    /// The same scenario with one key or property changed, as by `--set`.
    ///
    /// # Errors
    /// If there is no such key, or it cannot take that value.
    pub fn with(&self, key: &str, value: impl ToString) -> Result<Self> {
        let value = value.to_string();
        match key {
            SPLIT_SIZE => self.with_split_size(value.parse::<crate::units::Bytes>()?.0),
            _ => self.try_edited(|draft| draft.set(key, &value, Place::new(key))),
        }
    }

    /// The same scenario, cut by an input format of your own. Its tasks run on the engine of [`Scenario::format`].
    #[must_use]
    pub fn with_input_format(&self, format: impl InputFormat + 'static) -> Self {
        Self {
            custom: Some(Arc::new(format)),
            ..self.clone()
        }
    }

    /// The same scenario under another format, whatever `hive.execution.engine` says.
    pub(crate) fn with_format(&self, format: Format) -> Result<Self> {
        self.edited(|draft| {
            draft.spec.job.format = Some(self.format);
            draft.spec.job.set_format(format);
            draft.conf.retain(|prop| prop != Prop::HiveEngine);
        })
    }

    /// The same job and cluster with other files.
    pub(crate) fn with_files(&self, group: Group) -> Result<Self> {
        self.edited(|draft| {
            draft.spec.cluster.storage =
                Some(self.cluster.storage).filter(|&storage| storage != Storage::Hdfs);
            draft.spec.input.growth = None;
            draft.spec.files = vec![group];
        })
    }

    /// What an output directory may hold of a scenario.
    pub(crate) const FILES: [&str; 3] = [Self::FILE, "inventory.csv", "topology.csv"];

    /// Whether `file` is a saved scenario that holds a calibration.
    pub(crate) fn is_calibration(file: &Path) -> bool {
        let table = std::fs::read_to_string(file)
            .ok()
            .and_then(|text| text.parse::<toml::Table>().ok());
        table.is_some_and(|table| table.contains_key("calibration"))
    }

    /// The name of its file, for reports.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The format that cuts the input.
    pub fn format(&self) -> Format {
        self.format
    }

    pub(crate) fn is_custom(&self) -> bool {
        self.custom.is_some()
    }

    pub(crate) fn spec(&self) -> &Spec {
        &self.draft.spec
    }

    pub(crate) fn conf(&self) -> &Conf {
        &self.draft.conf
    }

    pub(crate) fn given(&self) -> &Given {
        &self.given
    }

    pub(crate) fn costs(&self) -> Costs {
        self.spec().job.costs(self.format.engine())
    }

    pub(crate) fn runs(&self) -> usize {
        self.spec().runs.map_or(RUNS, |runs| runs.0)
    }

    pub(crate) fn seed(&self) -> u64 {
        self.spec().seed.unwrap_or(1)
    }

    pub(crate) fn seed_of_run(&self, run: usize) -> Seed {
        Seed(self.seed()).named("runs").nth(run as u64)
    }

    /// Whether the topology holds the real names of hosts.
    pub(crate) fn has_named_hosts(&self) -> bool {
        self.cluster.holds_listed_blocks
    }

    /// Whether the sizes of the files are random, so that each run has its own.
    pub(crate) fn is_drawn(&self) -> bool {
        self.spec()
            .files
            .iter()
            .any(|group| !matches!(group.size, Sizes::Fixed(_) | Sizes::List(_)))
    }

    /// The files of one run. The scenario's own are those of the first.
    pub(crate) fn dataset_of_run(&self, run: usize) -> Result<Arc<Dataset>> {
        if run == 0 || !self.is_drawn() {
            return Ok(self.dataset.clone());
        }
        dataset_of(
            &Arc::new(generate(&self.spec().files, self.seed_of_run(run))?),
            &self.draft,
            self.cluster.storage,
        )
    }

    pub(crate) fn placement(&self, run: usize) -> Placement<'_> {
        self.placement_of(&self.dataset, run)
    }

    pub(crate) fn placement_of<'a>(&'a self, dataset: &'a Dataset, run: usize) -> Placement<'a> {
        Placement::new(
            dataset,
            &self.cluster.topology,
            self.cluster.holds_listed_blocks,
            self.seed_of_run(run),
        )
    }

    /// The first run's placement, but with listed blocks where they are whatever the cluster's size.
    pub(crate) fn listed_placement(&self) -> Placement<'_> {
        match self.given.topology() {
            Some((topology, _))
                if self.inventory.is_located() && self.cluster.storage == Storage::Hdfs =>
            {
                Placement::new(&self.dataset, topology, true, self.seed_of_run(0))
            }
            _ => self.placement(0),
        }
    }

    pub(crate) fn split(&self, placement: &Placement) -> Result<Splits> {
        self.input_format()?.split(Input::of(placement))
    }

    pub(crate) fn input_format(&self) -> Result<Arc<dyn InputFormat>> {
        let (conf, cluster) = (self.conf(), &*self.cluster);
        Ok(match (&self.custom, self.format) {
            (Some(custom), _) => custom.clone(),
            (_, Format::Text | Format::KeyValue) => Arc::new(Text::new(conf)?),
            (_, Format::NLine) => Arc::new(NLine::new(conf)?),
            (_, Format::MapredText) => Arc::new(MapredText::new(conf)?),
            (_, Format::Combine) => Arc::new(Combine::new(
                conf,
                Patterns::new(&self.spec().job.pools.0)?,
            )?),
            (_, Format::Hive) => Arc::new(Hive::new(conf)?),
            (_, Format::Tez) => {
                let (asked, yarn) = (Containers::new(conf, Engine::Tez)?, Yarn::new(conf)?);
                let master = yarn.rounded(asked.master);
                let memory =
                    Allotment::new(cluster, conf, Engine::Tez, master, yarn.rounded(asked.map))?
                        .memory();
                let hive = self.spec().cluster.hive.unwrap_or(Release::HIVE);
                Arc::new(Tez::new(
                    conf,
                    memory.saturating_sub(master.memory),
                    asked.map.memory,
                    hive,
                )?)
            }
            (_, Format::Spark) => Arc::new(Spark::new(conf, || {
                Ok(executors(conf, cluster)?
                    .iter()
                    .map(|executor| executor.cores)
                    .sum())
            })?),
        })
    }
}

fn dataset_of(
    inventory: &Arc<Inventory>,
    Draft { spec, conf, .. }: &Draft,
    storage: Storage,
) -> Result<Arc<Dataset>> {
    let growth = spec.input.growth.map_or(1.0, |factor| factor.0);
    Dataset::new(inventory, &spec.files, &spec.traits, growth, conf, storage).map(Arc::new)
}

/// The format that was asked for, or else the one that a job's own settings name. Hive's engine property then picks
/// between its two, except that a site's default does not undo an outright `tez`.
fn format_of(draft: &Draft) -> Format {
    let engine = draft
        .conf
        .setting(Prop::HiveEngine)
        .map(|setting| (setting.text.to_ascii_lowercase(), setting.origin.typed));
    let named = draft
        .spec
        .job
        .format
        .or_else(|| Format::class_in(&draft.conf).and_then(Format::of_class));
    match (
        named,
        engine.as_ref().map(|(name, typed)| (name.as_str(), *typed)),
    ) {
        (Some(Format::Hive), Some(("tez", _))) | (None, Some(("tez", true))) => Format::Tez,
        (Some(Format::Tez) | None, Some(("mr", true))) => Format::Hive,
        (named, _) => named.unwrap_or_default(),
    }
}
