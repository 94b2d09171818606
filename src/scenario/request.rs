//! What to study, as the flags say it, and the reading of every file that they name.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::draft::is_format_key;
use super::spec::{InputSpec, List, Spec};
use super::{Draft, Scenario, Sources};
use crate::conf::{Conf, Topic};
use crate::dataset::{Group, Sizes};
use crate::error::Place;
use crate::format::{Choice, Format};
use crate::units::Bytes;
use crate::uri::without_secrets;
use crate::{Error, Result, import};

/// What to study. Each field is the flag of the same name, and overrides the scenario file.
#[derive(Clone, Default)]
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

/// A value or a URI may hold a password, so only names and cleaned paths are shown.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn names(pairs: &[(String, String)]) -> Vec<&String> {
            pairs.iter().map(|(name, _)| name).collect()
        }
        let input: Vec<_> = self
            .input
            .iter()
            .map(|path| without_secrets(path))
            .collect();
        f.debug_struct("Request")
            .field("scenario", &self.scenario)
            .field("sizes", &self.sizes)
            .field("input", &input)
            .field("format", &self.format)
            .field("set", &names(&self.set))
            .field("define", &names(&self.define))
            .field("vary", &names(&self.vary))
            .finish_non_exhaustive()
    }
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

    /// Loads as `load` does, but takes over the listings of `earlier` if it names the same ones: a pipe can be read only once.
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
        for (key, value) in &self.set {
            scenario
                .check_unit(key, value)
                .map_err(|error| error.at(place_of_set(key)))?;
        }
        Ok(scenario)
    }

    /// The format that a flag names, which wins over what a past run's record shows.
    pub(crate) fn named_format(&self) -> Result<Option<Choice>> {
        match self.set.iter().rfind(|(key, _)| is_format_key(key)) {
            Some((_, text)) => text.trim_matches('"').parse().map(Some),
            None => Ok(self.format.map(Choice::from)),
        }
    }

    pub(crate) fn name(&self) -> String {
        let mut file = self.scenario.as_deref().or(self.files.as_deref());
        // Every output directory calls its scenario the same.
        if file.is_some_and(|file| file.ends_with(Scenario::FILE)) {
            file = file.and_then(Path::parent);
        }
        file.filter(|&file| file != Path::new("-"))
            .and_then(Path::file_stem)
            .map_or("input".into(), |stem| stem.to_string_lossy().into_owned())
    }

    /// Later wins: the scenario, `--conf`, a past job's own properties, and then the other flags.
    pub(crate) fn draft(&self, of_job: &Conf) -> Result<Draft> {
        let mut draft = match &self.scenario {
            Some(file) => {
                let text = import::read_text(file)?;
                let directory = file.parent().unwrap_or(Path::new(""));
                Draft::parse(&text, &file.display().to_string(), directory)?
            }
            None => Draft::default(),
        };
        // A job's record repeats the client's idea of the cluster, which the site files know better.
        let mut own = of_job.clone();
        own.retain(|prop| !matches!(prop.topic(), Topic::Yarn | Topic::Queues));
        draft.lay_over(of_job)?;
        draft.lay_over(&import::read_conf(&self.conf)?)?;
        draft.lay_over(&own)?;

        self.replace_files(&mut draft.spec)?;
        self.replace_keys(&mut draft);
        // A group of files cannot exist without its size, so that goes first whatever the order of the flags.
        let (sizes, others): (Vec<_>, Vec<_>) =
            self.set.iter().partition(|(key, _)| key == "files.size");
        for (key, value) in sizes.into_iter().chain(others) {
            draft.set(key, value, place_of_set(key))?;
        }
        for (name, value) in &self.define {
            draft.define(name, value, Place::new("-D"))?;
        }
        draft.spec.remove_secrets();
        Ok(draft)
    }

    /// Puts the files of `--files`, `--sizes` or `--data` in place of the scenario's.
    fn replace_files(&self, spec: &mut Spec) -> Result<()> {
        let ways = [
            self.files.is_some(),
            !self.sizes.is_empty(),
            !self.data.is_empty(),
        ];
        let given = ways.into_iter().filter(|&is_given| is_given).count();
        if given == 0 {
            return Ok(());
        }
        if given > 1 {
            return Err(Error::input("the input is given in more than one way")
                .remedy("keep one of --files, --sizes and --data"));
        }
        spec.files.clear();
        if !self.sizes.is_empty() {
            let sizes = Sizes::List(self.sizes.clone());
            spec.files.push(Group::new(self.sizes.len(), sizes));
        }
        spec.input = InputSpec {
            listing: self.files.clone(),
            data: List(self.data.clone()),
            topology: std::mem::take(&mut spec.input.topology),
            ..InputSpec::default()
        };
        Ok(())
    }

    /// Applies the flags that each stand for one key of a scenario.
    fn replace_keys(&self, draft: &mut Draft) {
        let spec = &mut draft.spec;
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
            spec.sweep = self.sweep();
        }
        if !self.pools.is_empty() {
            draft.set_pools(&self.pools);
        }
    }

    /// The `[sweep]` that `--vary` gives. A key that is given twice takes the values of both.
    fn sweep(&self) -> toml::Table {
        let mut ranges = IndexMap::<&String, Vec<&str>>::new();
        for (key, range) in &self.vary {
            ranges.entry(key).or_default().push(range);
        }
        ranges
            .into_iter()
            .map(|(key, ranges)| (key.clone(), ranges.join(",").into()))
            .collect()
    }
}

fn place_of_set(key: &str) -> Place {
    Place::new(format!("--set {key}"))
}
