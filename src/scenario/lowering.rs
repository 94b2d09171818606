//! A scenario's keys and what was read for it into a [`Case`], with every default filled in.

use std::sync::Arc;

use enum_map::EnumMap;

use super::draft::Draft;
use super::sources::Sources;
use super::spec::{ClusterSpec, JobSpec, NodeKind};
use crate::case::{Case, JobModel, Known, Parts};
use crate::cluster::{Hardware, Node, NodeGroup, Resources, Topology};
use crate::conf::Release;
use crate::dataset::{Encoding, FileSource, Patterns, main_encoding};
use crate::engine::Engine;
use crate::format::{Choice, Clues};
use crate::job::{Costs, Crowding};
use crate::random::Seed;
use crate::units::{Bytes, Rate, Span};
use crate::{Error, Result};

const SEED: u64 = 1;
const RUNS: usize = 20;
const NODES: usize = 10;
/// A NodeManager's own defaults for memory and cores.
const NODE: Node = Node {
    size: Resources {
        memory: 8192,
        cores: 8,
    },
    disk: Rate(400e6),
    nic: Rate(1.25e9),
    slowdown: 1.0,
};
const UPLINK: Rate = Rate(5e9);
const SLOWDOWN: f64 = 4.0;
const CAPACITY: Bytes = Bytes::gib(24 << 10);
const NAMENODE_LATENCY: Span = Span::from_millis(1);
const OBJECT_LATENCY: Span = Span::from_millis(40);
const OBJECT_STREAM: Rate = Rate(80e6);

pub(super) struct Lowered {
    pub case: Case,
    /// Why the format is what it is, if nobody named it and it is not the default.
    pub inferred_because: Option<&'static str>,
}

/// A scenario that was lowered before, from the same sources. What is unchanged is taken over from it.
#[derive(Clone, Copy)]
pub(super) struct Earlier<'a> {
    pub draft: &'a Draft,
    pub case: &'a Case,
}

pub(super) fn lower(draft: &Draft, sources: &Sources, earlier: Option<Earlier>) -> Result<Lowered> {
    draft.check()?;
    let spec = &draft.spec;
    let before = earlier.map(|earlier| earlier.case.parts());

    let hardware = hardware(&spec.cluster, sources);
    let cluster = match before.filter(|before| *before.hardware == hardware) {
        Some(before) => before.cluster.clone(),
        None => Arc::new(hardware.build(sources.hosts())),
    };
    let source = match earlier.filter(|earlier| earlier.draft.has_the_files_of(draft)) {
        Some(earlier) => earlier.case.parts().source.clone(),
        None => Arc::new(file_source(draft, sources)?),
    };

    let mut conf = draft.conf.clone();
    conf.release = spec.cluster.hadoop.unwrap_or(Release::HADOOP);
    conf.hive = spec.cluster.hive.unwrap_or(Release::HIVE);
    let (choice, inferred_because) = format_of(draft, &source)?;
    let job = JobModel {
        choice: choice.redirected(&conf),
        custom: before.and_then(|before| before.job.custom.clone()),
        conf,
        costs: EnumMap::from_fn(|engine| spec.job.costs_on(engine, choice.format.engine())),
        pools: Arc::new(Patterns::new(&spec.job.pools.0)?),
        calibration: spec.calibration.clone(),
    };

    let is_calibrated = spec.calibration.is_some();
    let known = Known {
        cluster_size: spec.cluster.nodes.is_some()
            || !spec.cluster.kinds.is_empty()
            || sources.hosts().is_some(),
        node_size: !spec.cluster.kinds.is_empty()
            || spec.cluster.memory.is_some() && spec.cluster.cores.is_some(),
        startup: is_calibrated || spec.job.startup.is_some(),
        open: is_calibrated || spec.job.open.is_some(),
        rate: is_calibrated || spec.job.rate.is_some(),
        output: is_calibrated || spec.job.output.is_some(),
    };
    let parts = Parts {
        hardware: Arc::new(hardware),
        cluster,
        source,
        growth: spec.input.growth.map_or(1.0, |factor| factor.0),
        job,
        known,
        seed: Seed(spec.seed.unwrap_or(SEED)),
        runs: spec.runs.map_or(RUNS, |runs| runs.0),
    };
    Ok(Lowered {
        case: Case::new(parts, earlier.map(|earlier| earlier.case))?,
        inferred_because,
    })
}

/// The format that was named, or that a job's own settings name, or else the likeliest, with the reason for that.
fn format_of(draft: &Draft, source: &FileSource) -> Result<(Choice, Option<&'static str>)> {
    if let Some(choice) = draft.spec.job.format {
        return Ok((choice, None));
    }
    if let Some(choice) = Choice::named_in(&draft.conf)? {
        return Ok((choice, None));
    }
    let stored_as = source
        .traits
        .iter()
        .rev()
        .filter(|traits| traits.pattern.is_none())
        .find_map(|traits| traits.stored_as.as_deref());
    let encoding = match stored_as.and_then(Encoding::named) {
        Some(encoding) => encoding,
        None => main_encoding(&source.inventory, &source.below_input_paths()?),
    };
    Ok(
        match (Clues {
            conf: &draft.conf,
            encoding,
        })
        .likeliest()
        {
            Some((format, claim)) => (format.into(), Some(claim.because)),
            None => (Choice::default(), None),
        },
    )
}

fn file_source(draft: &Draft, sources: &Sources) -> Result<FileSource> {
    let spec = &draft.spec;
    match &sources.inventory {
        Some(inventory) if spec.files.is_empty() => Ok(FileSource {
            inventory: inventory.clone(),
            groups: Vec::new(),
            input_paths: spec.input.paths.0.clone(),
            local_roots: spec.input.data.0.iter().map(|root| root.display().to_string()).collect(),
            traits: spec.traits.clone(),
        }),
        None if !spec.input.paths.0.is_empty() => Err(Error::input("--input picks from a listing, and there is none").remedy("add --files")),
        _ if spec.files.iter().all(|group| group.count == 0) => Err(Error::input("there is no input to study")
            .remedy("give --files LISTING, --sizes 300MiB,10MiB or a scenario file; `splitsim init` writes one")),
        _ => FileSource::generated(spec.files.clone(), spec.traits.clone(), Seed(spec.seed.unwrap_or(SEED)))
            .map_err(|error| error.at(draft.place("files"))),
    }
}

fn hardware(spec: &ClusterSpec, sources: &Sources) -> Hardware {
    let own = NodeKind {
        count: super::Count(0),
        memory: spec.memory,
        cores: spec.cores,
        disk: spec.disk,
        nic: spec.nic,
        slowdown: None,
    };
    let usual = own.over(NODE);
    let kinds: Vec<_> = spec
        .kinds
        .iter()
        .map(|kind| NodeGroup {
            count: kind.count.0,
            node: kind.over(usual),
        })
        .collect();
    let in_kinds: usize = kinds.iter().map(|kind| kind.count).sum();
    let nodes = match (spec.nodes, sources.hosts()) {
        (Some(nodes), _) => nodes.0,
        (None, Some(listed)) => listed.workers,
        (None, None) if in_kinds > 0 => in_kinds.min(Topology::MAX_NODES),
        (None, None) => NODES,
    };
    let storage = spec.storage.or(sources.storage()).unwrap_or_default();
    Hardware {
        nodes,
        racks: spec.racks.map(|racks| racks.0),
        usual,
        kinds,
        slow_nodes: spec.slow_nodes.map_or(0, |slow| slow.0),
        slowdown: spec.slowdown.map_or(SLOWDOWN, |factor| factor.0),
        capacity: spec.capacity.unwrap_or(CAPACITY),
        uplink: spec.uplink.unwrap_or(UPLINK),
        busy: spec.busy.map_or(0.0, |share| share.0),
        storage,
        latency: spec.latency.unwrap_or(if storage.is_object_store() {
            OBJECT_LATENCY
        } else {
            NAMENODE_LATENCY
        }),
        stream: spec.stream.unwrap_or(OBJECT_STREAM),
        keeps_locations: spec.keep_locations != Some(false),
    }
}

impl NodeKind {
    fn over(&self, usual: Node) -> Node {
        Node {
            size: Resources {
                memory: self
                    .memory
                    .map_or(usual.size.memory, |memory| memory.0 >> 20),
                cores: self.cores.map_or(usual.size.cores, |cores| cores.0 as u64),
            },
            disk: self.disk.unwrap_or(usual.disk),
            nic: self.nic.unwrap_or(usual.nic),
            slowdown: self.slowdown.map_or(usual.slowdown, |factor| factor.0),
        }
    }
}

impl JobSpec {
    /// The costs on `engine` of a job whose given costs are those on `own`.
    pub fn costs_on(&self, engine: Engine, own: Engine) -> Costs {
        let mut job = self.clone();
        job.move_between(own, engine);
        let typical = engine.rules().typical_costs();
        let startup = job.startup.unwrap_or(typical.startup);
        Costs {
            am_startup: job.am_startup.unwrap_or(typical.am_startup),
            startup,
            reduce_startup: job.reduce_startup.unwrap_or(startup),
            warmup: job.warmup.unwrap_or(typical.warmup),
            exit: job.exit.unwrap_or(typical.exit),
            open: job.open.unwrap_or(typical.open),
            rate: job.rate.unwrap_or(typical.rate),
            noise: job.noise.map_or(typical.noise, |sigma| sigma.0),
            startup_noise: job
                .startup_noise
                .map_or(typical.startup_noise, |sigma| sigma.0),
            failure_rate: job
                .failure_rate
                .map_or(typical.failure_rate, |share| share.0),
            output: job.output.map_or(typical.output, |ratio| ratio.0),
            reduce_rate: job.reduce_rate.unwrap_or(typical.reduce_rate),
            fetch: job.fetch.unwrap_or(typical.fetch),
            crowding: Crowding {
                crowd: job
                    .crowd
                    .map_or(typical.crowding.crowd, |count| count.0 as u32),
                processing: job
                    .crowding
                    .map_or(typical.crowding.processing, |share| share.0),
                startup: job
                    .startup_crowding
                    .map_or(typical.crowding.startup, |share| share.0),
            },
        }
    }
}
