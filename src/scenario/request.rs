//! What to study, as the flags say it, and the reading of every file that they name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::spec::{InputSpec, List};
use super::{Draft, Scenario, Sources};
use crate::conf::{Conf, Topic};
use crate::dataset::{Group, Sizes};
use crate::error::Place;
use crate::format::{Choice, Format};
use crate::units::Bytes;
use crate::{Error, Result, import};

/// What to study. Each field is the flag of the same name, and overrides the scenario file.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A scenario file.
    pub scenario: Option<PathBuf>,
    /// A listing of the input; `-` is standard input.
    pub files: Option<PathBuf>,
    /// The input as bare file sizes.
    pub sizes: Vec<Bytes>,
    /// The job's part of a larger listing, as paths or patterns.
    pub input: Vec<String>,
    /// Real local files and directories.
    pub data: Vec<PathBuf>,
    /// Topology listings.
    pub cluster: Vec<PathBuf>,
    /// Site files, their directories, or Hive `set` lines.
    pub conf: Vec<PathBuf>,
    /// The input format.
    pub format: Option<Format>,
    /// Pools for `combine`.
    pub pools: Vec<String>,
    /// Scenario keys and their values.
    pub set: Vec<(String, String)>,
    /// Properties and their values, as `-D` gives them.
    pub define: Vec<(String, String)>,
    /// Swept keys and their ranges, which replace the scenario's.
    pub vary: Vec<(String, String)>,
}

impl Request {
    /// Reads every file, and checks the whole.
    ///
    /// # Errors
    /// Whatever cannot be read or understood, with its file, line and remedy.
    pub fn load(&self) -> Result<Scenario> {
        let draft = self.draft(&Conf::default())?;
        let sources = Arc::new(Sources::read(&draft)?);
        self.scenario_of(draft, sources)
    }

    /// The same, but takes over the listings of `earlier` if it names the same ones: a pipe can be read only once.
    pub(crate) fn load_beside(&self, earlier: &Scenario) -> Result<Scenario> {
        let draft = self.draft(&Conf::default())?;
        let is_same = draft.names_the_listings_of(&earlier.draft);
        let sources = if is_same {
            earlier.sources.clone()
        } else {
            Arc::new(Sources::read(&draft)?)
        };
        self.scenario_of(draft, sources)
    }

    fn scenario_of(&self, draft: Draft, sources: Arc<Sources>) -> Result<Scenario> {
        let scenario = Scenario::new(self.name(), draft, sources)?;
        self.check_units(&scenario)?;
        Ok(scenario)
    }

    /// Beside large input, a split size of a few bytes is one whose unit was left out.
    fn check_units(&self, scenario: &Scenario) -> Result<()> {
        const LARGE_INPUT: Bytes = Bytes::mib(64);
        for (key, value) in &self.set {
            if ["maxsize", "minsize"].contains(&key.as_str())
                && value != "1"
                && scenario.case.dataset().total() > LARGE_INPUT
            {
                Bytes::of_large_thing(value)
                    .map_err(|error| error.at(Place::new(format!("--set {key}"))))?;
            }
        }
        Ok(())
    }

    /// The format that a flag names, which wins over what a past run's record shows.
    pub(crate) fn named_format(&self) -> Result<Option<Choice>> {
        match self
            .set
            .iter()
            .rfind(|(key, _)| key == "job.format" || key == "format")
        {
            Some((_, text)) => text.trim_matches('"').parse().map(Some),
            None => Ok(self.format.map(Choice::from)),
        }
    }

    pub(crate) fn name(&self) -> String {
        let file = self
            .scenario
            .as_deref()
            .or(self.files.as_deref())
            .filter(|&path| path != Path::new("-"));
        // Every output directory calls its scenario the same.
        let named = file.map(|file| {
            file.parent()
                .filter(|_| file.ends_with("scenario.toml"))
                .unwrap_or(file)
        });
        named
            .and_then(Path::file_stem)
            .map_or("input".into(), |stem| stem.to_string_lossy().into_owned())
    }

    /// Later wins: the scenario, `--conf`, a past job's own properties, and then the other flags.
    pub(crate) fn draft(&self, of_job: &Conf) -> Result<Draft> {
        let mut draft = match &self.scenario {
            Some(file) => {
                let directory = file.parent().unwrap_or(Path::new(""));
                Draft::parse(
                    &import::read_text(file)?,
                    &file.display().to_string(),
                    directory,
                )?
            }
            None => Draft::default(),
        };
        // A job's record repeats the client's idea of the cluster, which the site files know better.
        let mut own = of_job.clone();
        own.retain(|prop| !matches!(prop.topic(), Topic::Yarn | Topic::Queues));
        draft.lay_over(of_job)?;
        draft.lay_over(&import::read_conf(&self.conf)?)?;
        draft.lay_over(&own)?;

        let spec = &mut draft.spec;
        match [
            self.files.is_some(),
            !self.sizes.is_empty(),
            !self.data.is_empty(),
        ]
        .iter()
        .filter(|&&given| given)
        .count()
        {
            0 => {}
            1 => {
                spec.files = Vec::from_iter(
                    (!self.sizes.is_empty())
                        .then(|| Group::new(self.sizes.len(), Sizes::List(self.sizes.clone()))),
                );
                let topology = std::mem::take(&mut spec.input.topology);
                spec.input = InputSpec {
                    listing: self.files.clone(),
                    data: List(self.data.clone()),
                    topology,
                    ..InputSpec::default()
                };
            }
            _ => {
                return Err(Error::input("the input is given in more than one way")
                    .remedy("keep one of --files, --sizes and --data"));
            }
        }
        if !self.input.is_empty() {
            spec.input.paths = List(self.input.clone());
        }
        if !self.cluster.is_empty() {
            spec.input.topology = List(self.cluster.clone());
            spec.cluster.nodes = None;
            spec.cluster.racks = None;
        }
        if let Some(format) = self.format {
            spec.job.set_format(format.into());
        }
        if !self.vary.is_empty() {
            // A key that is given twice takes the values of both.
            let mut ranges = IndexMap::<&String, Vec<&str>>::new();
            for (key, range) in &self.vary {
                ranges.entry(key).or_default().push(range);
            }
            spec.sweep = ranges
                .into_iter()
                .map(|(key, ranges)| (key.clone(), ranges.join(",").into()))
                .collect();
        }
        if !self.pools.is_empty() {
            draft.set_pools(&self.pools);
        }
        // A group of files cannot exist without its size, so that goes first whatever the order of the flags.
        let (sizes, others): (Vec<_>, Vec<_>) =
            self.set.iter().partition(|(key, _)| key == "files.size");
        for (key, value) in sizes.into_iter().chain(others) {
            draft.set(key, value, Place::new(format!("--set {key}")))?;
        }
        for (name, value) in &self.define {
            draft.define(name, value, Place::new("-D"))?;
        }
        draft.spec.remove_secrets();
        Ok(draft)
    }
}
