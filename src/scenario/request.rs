//! What to study, as the flags say it, and the reading of every file that they name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Scenario;
use super::draft::Draft;
use super::spec::{InputSpec, List};
use crate::cluster::{Storage, Topology};
use crate::conf::{Conf, Format};
use crate::dataset::{Group, Inventory, Sizes, select};
use crate::error::Place;
use crate::units::{Bytes, counted};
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

/// What was read from listings. Every variation of a scenario shares it.
#[derive(Debug, Default)]
pub(crate) struct Given {
    pub inventory: Option<Arc<Inventory>>,
    /// The hosts of a topology listing.
    pub hosts: Option<Topology>,
    /// What was read, and what was skipped.
    pub notes: Vec<String>,
}

impl Request {
    /// Reads every file, and checks the whole.
    ///
    /// # Errors
    /// Whatever cannot be read or understood, with its file, line and remedy.
    pub fn load(&self) -> Result<Scenario> {
        let draft = self.draft(&Conf::default())?;
        let given = Given::read(&draft)?;
        let scenario = Scenario::new(self.name(), draft, given)?;
        self.check_units(&scenario)?;
        Ok(scenario)
    }

    /// Beside large input, a split size of a few bytes is one whose unit was left out.
    fn check_units(&self, scenario: &Scenario) -> Result<()> {
        const LARGE_INPUT: Bytes = Bytes::mib(64);
        for (key, value) in &self.set {
            if ["maxsize", "minsize"].contains(&key.as_str())
                && value != "1"
                && scenario.dataset.total() > LARGE_INPUT
            {
                Bytes::of_large_thing(value)
                    .map_err(|error| error.at(Place::new(format!("--set {key}"))))?;
            }
        }
        Ok(())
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
        own.retain(|prop| {
            !prop.name().starts_with("yarn.") || prop.name().starts_with("yarn.app.")
        });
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
            (spec.cluster.nodes, spec.cluster.racks) = (None, None);
        }
        if let Some(format) = self.format {
            spec.job.set_format(format);
        }
        if !self.vary.is_empty() {
            spec.sweep = self
                .vary
                .iter()
                .map(|(key, range)| (key.clone(), range.as_str().into()))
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

impl Given {
    pub fn read(draft: &Draft) -> Result<Self> {
        draft.check()?;
        let (input, mut given) = (&draft.spec.input, Self::default());
        if u8::from(!draft.spec.files.is_empty())
            + u8::from(input.listing.is_some())
            + u8::from(!input.data.0.is_empty())
            > 1
        {
            return Err(Error::input("the input is given in more than one way")
                .at(draft.place("input"))
                .remedy("keep one of [[files]], `listing` and `data`"));
        }
        if !input.topology.0.is_empty() {
            let hosts = import::read_topology(&input.topology.0)?;
            let (nodes, racks) = (
                counted(hosts.topology.node_count(), "host"),
                counted(hosts.topology.rack_count(), "rack"),
            );
            given
                .notes
                .push(format!("Read {nodes} in {racks} from {}.", hosts.form));
            given.notes.extend(hosts.notes);
            given.hosts = Some(hosts.topology);
        }
        let (listed, form, notes) = match &input.listing {
            Some(file) => {
                let listing = import::read_listing(file, given.hosts.as_ref())?;
                (listing.inventory, listing.form, listing.notes)
            }
            None if !input.data.0.is_empty() => (
                import::read_local(&input.data.0)?.inventory,
                "local files",
                Vec::new(),
            ),
            None if input.paths.0.is_empty() => return Ok(given),
            None => {
                return Err(
                    Error::input("--input picks from a listing, and there is none")
                        .remedy("add --files"),
                );
            }
        };
        // A local file that is named outright is read even from a hidden directory.
        let named: Vec<_> = input
            .data
            .0
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        let roots = if input.paths.0.is_empty() {
            &named
        } else {
            &input.paths.0
        };
        let selection = select(listed, roots, draft.spec.job.format == Some(Format::Spark))?;
        let mut inventory = selection.inventory;
        let mut read = format!(
            "Read {} ({}) from {form}",
            counted(inventory.len(), "file"),
            Bytes(inventory.total_bytes())
        );
        for (count, why) in [
            (selection.outside, "outside the input paths"),
            (selection.hidden, "hidden by a name that starts with _ or ."),
        ] {
            if count > 0 {
                read += &format!("; skipped {} {why}", counted(count, "file"));
            }
        }
        if inventory.len() == 0 {
            return Err(
                Error::input(format!("the job would have no input. {read}."))
                    .remedy("list the files recursively, or name a hidden directory with --input"),
            );
        }
        if inventory.is_located()
            && inventory
                .replicas()
                .items()
                .iter()
                .all(|&host| inventory.topology.host(host) == Topology::NOWHERE)
        {
            inventory.storage = inventory
                .storage
                .filter(|&storage| storage != Storage::Hdfs)
                .or(Some(Storage::S3));
        }
        given.notes.push(read + ".");
        given.notes.extend(notes);
        given.inventory = Some(Arc::new(inventory));
        Ok(given)
    }
}
