//! A scenario built in code, from a cluster and files in memory.

use std::fmt;
use std::sync::Arc;

use super::spec::{ClusterSpec, Count, Within};
use super::{Draft, Scenario, Sources};
use crate::cluster::{Storage, Topology};
use crate::dataset::{Inventory, Layout};
use crate::error::Place;
use crate::format::Format;
use crate::units::{Bytes, Rate, Span};
use crate::uri::without_secrets;
use crate::{Error, Result};

/// The nodes that a job runs on. Whatever is not said takes the default of its `[cluster]` key.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Cluster(ClusterSpec);

impl Cluster {
    /// So many nodes.
    pub fn new(nodes: usize) -> Self {
        Self(ClusterSpec {
            nodes: Some(Count(nodes)),
            ..ClusterSpec::default()
        })
    }

    /// The number of racks, to which the nodes are dealt evenly.
    pub fn racks(mut self, racks: usize) -> Self {
        self.0.racks = Some(Count(racks));
        self
    }

    /// What each node offers containers.
    pub fn node_size(mut self, memory: Bytes, cores: usize) -> Self {
        self.0.memory = Some(memory);
        self.0.cores = Some(Count(cores));
        self
    }

    /// The speed of a node's disks together.
    pub fn disk(mut self, speed: Rate) -> Self {
        self.0.disk = Some(speed);
        self
    }

    /// The speeds of a node's link and of each rack's.
    pub fn network(mut self, nic: Rate, uplink: Rate) -> Self {
        self.0.nic = Some(nic);
        self.0.uplink = Some(uplink);
        self
    }

    /// The share of the memory that other jobs hold.
    pub fn busy(mut self, share: f64) -> Self {
        self.0.busy = Some(Within(share));
        self
    }
}

/// One file of a job's input. A path's scheme, such as `s3a://`, says what storage it is on.
#[derive(Clone, Debug)]
#[must_use]
pub struct File {
    path: String,
    size: Bytes,
    block_size: Option<Bytes>,
    blocks: Vec<Vec<String>>,
}

impl File {
    /// A file whose blocks have the storage's usual size, and are placed by its rule.
    pub fn new(path: &str, size: Bytes) -> Self {
        Self {
            path: without_secrets(path).into_owned(),
            size,
            block_size: None,
            blocks: Vec::new(),
        }
    }

    /// The size of its blocks.
    pub fn block_size(mut self, size: Bytes) -> Self {
        self.block_size = Some(size);
        self
    }

    /// Adds the hosts of its next block, each as `/rack/host` or `host`. It needs a block size, and all its blocks.
    pub fn block_on(mut self, hosts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.blocks
            .push(hosts.into_iter().map(Into::into).collect());
        self
    }

    fn add_to(&self, inventory: &mut Inventory) -> Result<()> {
        let blocks = self
            .block_size
            .filter(|size| size.0 > 0)
            .map(|size| self.size.0.div_ceil(size.0));
        if self.block_size == Some(Bytes(0))
            || !self.blocks.is_empty() && blocks != Some(self.blocks.len() as u64)
        {
            return Err(
                Error::input(format!("the blocks of `{}` do not fit its size", self.path)).remedy(
                    "give a block size above zero, and the hosts of all its blocks or of none",
                ),
            );
        }
        inventory.storage = inventory.storage.or(Storage::of_path(&self.path));
        inventory.push(
            &self.path,
            self.size.0,
            Layout {
                block_size: self.block_size.map(|size| size.0),
                replication: None,
            },
        )?;
        for hosts in &self.blocks {
            let mut replicas = Vec::new();
            for name in hosts {
                let (rack, host) = name
                    .rsplit_once('/')
                    .unwrap_or((Topology::DEFAULT_RACK, name));
                replicas.push(inventory.topology.add(host, rack));
            }
            inventory.push_block(replicas)?;
        }
        Ok(())
    }
}

/// Gathers a scenario. [`Scenario::with`] can then set any key that has no method here.
#[derive(Clone, Default)]
#[must_use]
pub struct ScenarioBuilder {
    draft: Draft,
    files: Vec<File>,
    properties: Vec<(String, String)>,
}

/// A property's value may be a password, so only the names are shown.
impl fmt::Debug for ScenarioBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.properties.iter().map(|(name, _)| name).collect();
        f.debug_struct("ScenarioBuilder")
            .field("spec", &self.draft.spec)
            .field("files", &self.files)
            .field("properties", &names)
            .finish()
    }
}

impl ScenarioBuilder {
    /// The nodes that the job runs on.
    pub fn cluster(mut self, cluster: Cluster) -> Self {
        self.draft.spec.cluster = cluster.0;
        self
    }

    /// Adds files to the input, in the order in which the job would list them.
    pub fn files(mut self, files: impl IntoIterator<Item = File>) -> Self {
        self.files.extend(files);
        self
    }

    /// The format that cuts the input.
    pub fn format(mut self, format: Format) -> Self {
        self.draft.spec.job.format = Some(format.into());
        self
    }

    /// Sets a property, as `-D` does.
    pub fn property(mut self, name: &str, value: impl ToString) -> Self {
        self.properties.push((name.to_owned(), value.to_string()));
        self
    }

    /// What a task takes to start and to open a file, and how fast it then processes.
    pub fn costs(mut self, startup: Span, open: Span, rate: Rate) -> Self {
        let job = &mut self.draft.spec.job;
        job.startup = Some(startup);
        job.open = Some(open);
        job.rate = Some(rate);
        self
    }

    /// How many runs each setting gets.
    pub fn runs(mut self, runs: usize) -> Self {
        self.draft.spec.runs = Some(Count(runs));
        self
    }

    /// Checks the whole.
    ///
    /// # Errors
    /// If a value is out of its range, or the job would have no input.
    pub fn build(mut self) -> Result<Scenario> {
        if self.files.is_empty() {
            return Err(Error::input("there is no input to study").remedy("add some with `files`"));
        }
        self.draft.check_ranges()?;
        for (name, value) in &self.properties {
            self.draft.define(name, value, Place::new(name))?;
        }
        let mut inventory = Inventory::default();
        for file in &self.files {
            file.add_to(&mut inventory)?;
        }
        let mut sources = Sources::default();
        sources.set_files(inventory, "memory");
        Scenario::new("scenario".into(), self.draft, Arc::new(sources))
    }
}
