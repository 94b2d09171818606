//! One job on one cluster, in plain values. Studies vary these: each `with_*` is pure, and shares what it leaves alone.

mod view;

use std::fmt;
use std::sync::Arc;

use enum_map::EnumMap;

use self::view::{DatasetView, Reading};
use crate::Result;
use crate::cluster::{Cluster, Hardware, Storage};
use crate::conf::{Conf, Prop, Properties};
use crate::dataset::{Dataset, FileRules, FileSource, Patterns, Placement, StorageDefaults};
use crate::engine::{Engine, EngineRules};
use crate::finding::Fix;
use crate::format::{Change, Choice, Custom, Format, FormatRules, Scan};
use crate::job::{Calibration, Costs};
use crate::random::Seed;
use crate::sim::{Job, Submission};
use crate::split::{Input, Splits};
use crate::units::Span;

/// A job apart from its files and its cluster.
#[derive(Clone)]
pub(crate) struct JobModel {
    pub choice: Choice,
    /// Cuts the files in place of the chosen format, which still says which files those are.
    pub custom: Option<Arc<Custom>>,
    /// As they were given, before the format has a say.
    pub conf: Conf,
    /// What its work would cost on each engine.
    pub costs: EnumMap<Engine, Costs>,
    pub pools: Arc<Patterns>,
    pub calibration: Option<Calibration>,
}

/// Which values were given or calibrated, where the rest are defaults.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Known {
    pub cluster_size: bool,
    pub node_size: bool,
    pub startup: bool,
    pub open: bool,
    pub rate: bool,
    pub output: bool,
}

/// All that makes a [`Case`].
#[derive(Clone)]
pub(crate) struct Parts {
    pub hardware: Arc<Hardware>,
    pub cluster: Arc<Cluster>,
    pub source: Arc<FileSource>,
    pub growth: f64,
    pub job: JobModel,
    pub known: Known,
    pub seed: Seed,
    pub runs: usize,
}

#[derive(Clone)]
pub(crate) struct Case {
    parts: Parts,
    /// The properties as the job's format sees them.
    conf: Conf,
    view: DatasetView,
}

impl Case {
    /// Takes over the files of `earlier` if nothing about them has changed.
    pub fn new(parts: Parts, earlier: Option<&Self>) -> Result<Self> {
        let Choice { format, class } = parts.job.choice;
        let mut conf = parts.job.conf.clone();
        conf.look_through(parts.job.choice.site_view());
        if let Some((prop, value)) = class.and_then(|class| class.implies) {
            conf.put(prop, value);
        }
        conf.put_all(&format.rules().forced_properties(&conf));
        if parts.job.custom.is_none() {
            format.rules().check_modelled(&conf)?;
        }

        let rules = format.rules().file_rules(&conf);
        let reading = Reading {
            source: parts.source.clone(),
            rules: class.map_or(rules, |class| class.file_rules(rules, &conf)),
            defaults: StorageDefaults::new(parts.cluster.storage, &conf)?,
        };
        let view = DatasetView::new(reading, parts.growth, earlier.map(|earlier| &earlier.view))?;
        Ok(Self { parts, conf, view })
    }

    pub fn parts(&self) -> &Parts {
        &self.parts
    }

    pub fn cluster(&self) -> &Cluster {
        &self.parts.cluster
    }

    /// The files of the first run.
    pub fn dataset(&self) -> &Dataset {
        &self.view.dataset
    }

    pub fn file_rules(&self) -> &FileRules {
        &self.view.reading.rules
    }

    pub fn conf(&self) -> &Conf {
        &self.conf
    }

    pub fn format(&self) -> Format {
        self.parts.job.choice.format
    }

    pub fn rules(&self) -> &dyn FormatRules {
        match &self.parts.job.custom {
            Some(custom) => &**custom,
            None => self.format().rules(),
        }
    }

    pub fn engine(&self) -> &'static dyn EngineRules {
        self.format().engine().rules()
    }

    pub fn costs(&self) -> Costs {
        self.parts.job.costs[self.format().engine()]
    }

    pub fn calibration(&self) -> Option<&Calibration> {
        self.parts.job.calibration.as_ref()
    }

    pub fn known(&self) -> Known {
        self.parts.known
    }

    pub fn runs(&self) -> usize {
        self.parts.runs
    }

    /// Whether the job's format or its engine reads `prop`.
    pub fn reads(&self, prop: Prop) -> bool {
        self.engine().reads(prop) || self.rules().properties(&self.conf).contains(&prop)
    }

    /// How many doublings a setting of so many `splits` lies outside the sizes, the input and the cluster of the
    /// calibration. One doubling of each is free.
    pub fn extrapolation(&self, splits: f64) -> f64 {
        let Some(calibration) = self.calibration() else {
            return 0.0;
        };
        let beyond =
            |value: f64, seen: f64| ((value.max(1.0) / seen.max(1.0)).log2().abs() - 1.0).max(0.0);
        let total = self.dataset().total().0 as f64;
        let [smallest, largest] = calibration.split_sizes.map(|size| size.0 as f64);
        let size = total / splits.max(1.0);
        beyond(size, size.max(smallest).min(largest))
            + calibration
                .input
                .map_or(0.0, |seen| beyond(total, seen.0 as f64))
            + calibration.nodes.map_or(0.0, |seen| {
                beyond(self.cluster().workers() as f64, seen as f64)
            })
    }

    pub fn has_reduces(&self) -> bool {
        self.reads(Prop::Reduces) && self.conf.usable(Prop::Reduces).is_some()
    }

    /// The format at work on the files of the first run.
    pub fn scan(&self) -> Scan<'_> {
        self.scan_of(self.dataset())
    }

    pub fn scan_of<'a>(&'a self, dataset: &'a Dataset) -> Scan<'a> {
        let job = &self.parts.job;
        Scan {
            rules: self.rules(),
            class: job.choice.class,
            dataset,
            cluster: self.cluster(),
            conf: &self.conf,
            pools: &job.pools,
        }
    }

    /// `fix`, and the recursion that the job is only taken to have, so that pasting it keeps the job's input.
    pub fn completed(&self, mut fix: Fix) -> Fix {
        if self.dataset().selection.implies_recursion {
            fix.properties.set(self.file_rules().recursion_switch, true);
        }
        fix
    }
}

/// One run.
impl Case {
    pub fn seed_of_run(&self, run: usize) -> Seed {
        self.parts.seed.named("runs").nth(run as u64)
    }

    /// Files of random sizes are drawn again for each run.
    pub fn dataset_of_run(&self, run: usize) -> Result<Arc<Dataset>> {
        if run == 0 || !self.parts.source.is_drawn() {
            return Ok(self.view.dataset.clone());
        }
        Ok(self.view.drawn_again(self.seed_of_run(run))?.dataset)
    }

    pub fn placement<'a>(&'a self, dataset: &'a Dataset, run: usize) -> Placement<'a> {
        let cluster = self.cluster();
        Placement::new(
            dataset,
            &cluster.topology,
            cluster.holds_listed_blocks,
            self.seed_of_run(run),
        )
    }

    /// The first run's placement, but with listed blocks where they are whatever the cluster's size.
    pub fn listed_placement(&self) -> Placement<'_> {
        let inventory = &self.parts.source.inventory;
        if inventory.is_located() && self.cluster().storage == Storage::Hdfs {
            Placement::new(
                self.dataset(),
                &inventory.topology,
                true,
                self.seed_of_run(0),
            )
        } else {
            self.placement(self.dataset(), 0)
        }
    }

    pub fn input<'a>(&'a self, placement: &'a Placement) -> Input<'a> {
        Input::new(placement, &self.conf)
    }

    pub fn split(&self, placement: &Placement) -> Result<Splits> {
        self.rules()
            .split(&self.scan_of(placement.dataset), self.input(placement))
    }

    /// The job that runs `splits`, whose master spends `planning` on making them.
    pub fn job(&self, splits: &Splits, planning: Span) -> Result<Box<dyn Job>> {
        self.engine().job(&Submission {
            conf: &self.conf,
            costs: self.costs(),
            cluster: self.cluster(),
            splits,
            planning,
        })
    }

    /// The most tasks that the cluster and the job's own limits let run at once.
    pub fn slots(&self) -> Result<u64> {
        // Uber mode is a matter of the splits, and none are given.
        let mut conf = self.conf.clone();
        conf.retain(|prop| prop != Prop::Uber);
        let splits = Splits::default();
        let submission = Submission {
            conf: &conf,
            costs: self.costs(),
            cluster: self.cluster(),
            splits: &splits,
            planning: Span::ZERO,
        };
        Ok(self.engine().job(&submission)?.slots())
    }

    /// Whether each run of both has the same files and the same placement.
    pub fn shares_placements_with(&self, other: &Self) -> bool {
        let ours = self.cluster();
        let theirs = other.cluster();
        Arc::ptr_eq(&self.view.dataset, &other.view.dataset)
            && self.parts.seed == other.parts.seed
            && ours.holds_listed_blocks == theirs.holds_listed_blocks
            && (std::ptr::eq(ours, theirs) || ours.topology == theirs.topology)
    }

    /// Whether the same splits would run the same way under both.
    pub fn runs_like(&self, other: &Self) -> bool {
        self.costs() == other.costs()
            && self.format().engine() == other.format().engine()
            && self.conf.release == other.conf.release
            && self.parts.hardware == other.parts.hardware
            && self.engine_settings().eq(other.engine_settings())
    }

    fn engine_settings(&self) -> impl Iterator<Item = (&str, &str)> {
        let read = self
            .conf
            .settings()
            .filter(|(_, setting)| self.engine().reads(setting.prop));
        read.map(|(name, setting)| (name, setting.text.as_str()))
    }
}

/// Variations.
impl Case {
    pub fn varied(&self, vary: impl FnOnce(&mut Parts)) -> Result<Self> {
        let mut parts = self.parts.clone();
        vary(&mut parts);
        Self::new(parts, Some(self))
    }

    pub fn with_properties(&self, properties: &Properties) -> Result<Self> {
        self.varied(|parts| parts.job.conf.put_all(properties))
    }

    pub fn without_properties(&self, props: &[Prop]) -> Result<Self> {
        self.varied(|parts| parts.job.conf.retain(|prop| !props.contains(&prop)))
    }

    pub fn with_split_size(&self, size: u64) -> Result<Self> {
        self.with_properties(&self.scan().properties_for(size))
    }

    pub fn with_change(&self, change: &Change) -> Result<Self> {
        self.varied(|parts| {
            parts.job.choice = change.choice;
            parts.job.conf.put_all(&change.fix.properties);
        })
    }

    /// Another format on the same files, with recursion on if it needs that to read them all.
    pub fn with_format(&self, format: Format) -> Result<Self> {
        let plain = self.varied(|parts| parts.job.choice = format.into());
        if plain.as_ref().is_ok_and(|plain| {
            plain.dataset().selection.skipped <= self.dataset().selection.skipped
        }) {
            return plain;
        }
        let recursion =
            Properties::of(format.rules().file_rules(&self.conf).recursion_switch, true);
        self.with_change(&Change {
            choice: format.into(),
            fix: recursion.into(),
        })
    }

    pub fn with_costs(&self, vary: impl Fn(Costs) -> Costs) -> Self {
        let mut varied = self.clone();
        varied.parts.job.costs = self.parts.job.costs.map(|_, costs| vary(costs));
        varied
    }

    /// On a cluster like this one but of so many `nodes`, with the blocks placed afresh.
    pub fn with_nodes(&self, nodes: usize) -> Result<Self> {
        let hardware = self
            .parts
            .hardware
            .resized(nodes, self.cluster().topology.rack_count());
        self.varied(|parts| {
            parts.cluster = Arc::new(hardware.build(None));
            parts.hardware = Arc::new(hardware);
        })
    }

    pub fn with_custom_format(&self, custom: Arc<Custom>) -> Self {
        let mut varied = self.clone();
        varied.parts.job.custom = Some(custom);
        varied
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Case")
            .field("format", &self.format())
            .field("files", &self.dataset().len())
            .field("nodes", &self.cluster().workers())
            .finish_non_exhaustive()
    }
}
