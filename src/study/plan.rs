//! The smallest cluster, or queue, that meets a deadline.

use statrs::statistics::Statistics;

use super::count::round_size;
use super::estimate::Estimate;
use super::runner::{Runner, Runs};
use super::search::{Candidate, Effort, Goal, best, search};
use super::sensitivity::{Sensitivity, sensitivity};
use super::statistics::quantile;
use super::tune::{combined, is_worth_coding};
use crate::case::Case;
use crate::cluster::{Allotment, Resources, Storage, Topology, limit_queue};
use crate::units::{Bytes, Span, counted};
use crate::{Error, ErrorKind, Result};

/// The largest cluster that is tried.
const MOST_NODES: usize = 10_000;
/// A setting is steady if its 95th percentile is within this many times its mean.
const STEADY: f64 = 1.06;

pub(crate) struct Plan {
    pub deadline: Span,
    /// Every size that was tried, smallest first.
    pub sizings: Vec<Sizing>,
    /// The smallest that meets the deadline, or else the fastest.
    pub chosen: usize,
    /// Why no size meets the deadline.
    pub obstacle: Option<String>,
    /// The fewest nodes that hold the data.
    pub floor: usize,
    /// What a queue would need, and the time in such a queue of today's cluster if that is large enough.
    pub queue: (Resources, Option<f64>),
    pub sensitivity: Option<Sensitivity>,
}

/// A cluster size with its own best splits.
pub(crate) struct Sizing {
    pub nodes: usize,
    pub tuned: Candidate,
    pub properties: crate::conf::Properties,
    /// The 95th percentile of planning and job time together, erring on the high side.
    pub bound: f64,
}

struct Planner<'a> {
    runner: &'a Runner,
    base: Case,
    effort: Effort,
    sizings: Vec<Sizing>,
    refusal: Option<Error>,
}

pub(crate) fn plan(runner: &Runner, scenario: &Case, deadline: Span) -> Result<Plan> {
    let floor = nodes_to_hold(scenario);
    let start = scenario
        .cluster()
        .workers()
        .clamp(floor, MOST_NODES.max(floor));
    let base = best_format(runner, &scenario.with_nodes(start)?, scenario)?;
    let mut planner = Planner {
        runner,
        base,
        effort: Effort::Quick,
        sizings: Vec::new(),
        refusal: None,
    };
    let (mut missing, mut meeting) = (floor - 1, None);
    let (mut nodes, mut stalls, mut least) = (start, 0, f64::MAX);
    loop {
        let bound = planner.bound_at(nodes)?;
        if bound <= deadline.secs() {
            meeting = Some(nodes);
        } else {
            missing = nodes;
        }
        stalls = if bound < 0.97 * least { 0 } else { stalls + 1 };
        least = least.min(bound);
        nodes = match meeting {
            // A fiftieth of the nodes is below what the runs can tell apart.
            Some(meeting) if meeting - missing <= (meeting / 50).max(1) => break,
            Some(meeting) => planner.guess(deadline.secs(), missing, meeting),
            None if stalls == 2 || nodes >= MOST_NODES => break,
            None => ((nodes as f64 * (bound / deadline.secs()).clamp(2.0, 4.0)) as usize)
                .min(MOST_NODES),
        };
    }
    // A closer search may bring a size that just missed within the deadline.
    planner.effort = Effort::Thorough;
    while let Some(fewer) = meeting
        .map(|nodes| nodes - (nodes / 16).max(1))
        .filter(|&nodes| nodes >= floor)
    {
        let is_far =
            |sizing: &Sizing| sizing.nodes >= fewer && sizing.bound > 1.12 * deadline.secs();
        if planner.sizings.iter().any(is_far) || planner.bound_at(fewer)? > deadline.secs() {
            break;
        }
        meeting = Some(fewer);
    }
    planner.effort = Effort::Quick;
    // Points on either side show what more or fewer nodes would do.
    for nodes in meeting
        .into_iter()
        .flat_map(|nodes| [(nodes / 2).max(floor), nodes * 9 / 10, nodes * 2])
    {
        if nodes >= floor
            && planner
                .sizings
                .iter()
                .all(|sizing| sizing.nodes.abs_diff(nodes) > nodes / 12)
        {
            planner.bound_at(nodes)?;
        }
    }
    let Planner {
        mut sizings,
        refusal,
        ..
    } = planner;
    sizings.sort_by_key(|sizing| sizing.nodes);
    let fastest = (0..sizings.len())
        .min_by(|&one, &other| sizings[one].bound.total_cmp(&sizings[other].bound));
    let met = sizings
        .iter()
        .position(|sizing| sizing.bound <= deadline.secs());
    let chosen = met
        .or(fastest)
        .ok_or_else(|| refusal.expect("every size was refused for some reason"))?;
    let tuned = &sizings[chosen].tuned;
    Ok(Plan {
        deadline,
        obstacle: met.is_none().then(|| obstacle(&sizings[chosen])),
        floor,
        queue: as_queue(runner, scenario, tuned)?,
        sensitivity: sensitivity(
            runner,
            &tuned.scenario,
            Some(tuned.size),
            &[],
            Goal::default(),
        ),
        chosen,
        sizings,
    })
}

/// Enough nodes for every replica's bytes, and for each block's replicas to be apart.
fn nodes_to_hold(scenario: &Case) -> usize {
    let dataset = scenario.dataset();
    if dataset.storage != Storage::Hdfs {
        return 1;
    }
    let stored: f64 = dataset
        .files()
        .map(|file| dataset.size(file) as f64 * f64::from(dataset.kind(file).replication))
        .sum();
    let apart = dataset
        .kinds()
        .iter()
        .map(|kind| usize::from(kind.replication))
        .max()
        .unwrap_or(1);
    ((stored / scenario.parts().hardware.capacity.0.max(1) as f64).ceil() as usize)
        .clamp(apart, Topology::MAX_NODES)
}

/// `scenario`, under `combine` if at the size of `sized` that is worth the change.
fn best_format(runner: &Runner, sized: &Case, scenario: &Case) -> Result<Case> {
    let goal = Goal::default();
    let Some(Ok(combining)) =
        combined(sized)?.map(|base| search(runner, &base, goal, Effort::Quick))
    else {
        return Ok(scenario.clone());
    };
    let is_worth = is_worth_coding(
        &combining,
        &search(runner, sized, goal, Effort::Quick),
        goal,
    );
    Ok(combined(scenario)?
        .filter(|_| is_worth)
        .unwrap_or_else(|| scenario.clone()))
}

impl Planner<'_> {
    /// Tunes the splits for `nodes` and gives the time that they promise; infinity if the job cannot run there.
    fn bound_at(&mut self, nodes: usize) -> Result<f64> {
        self.sizings.retain(|sizing| sizing.nodes != nodes);
        match self.size_up(nodes) {
            Ok(sizing) => Ok(self.sizings.push_mut(sizing).bound),
            Err(error) if error.kind() == ErrorKind::Refused => {
                self.refusal = Some(error);
                Ok(f64::INFINITY)
            }
            Err(error) => Err(error),
        }
    }

    fn size_up(&self, nodes: usize) -> Result<Sizing> {
        let runner = self.runner;
        let (base, goal) = (self.base.with_nodes(nodes)?, Goal::default());
        let sized = |size: u64, times| -> Result<Sizing> {
            let scenario = base.with_split_size(size)?;
            let estimate = runner.estimate(
                &scenario,
                Runs::Within {
                    tasks: 800_000,
                    times,
                },
            )?;
            let properties = base.scan().properties_for(size);
            Ok(Sizing {
                nodes,
                bound: bound_of(&estimate),
                tuned: Candidate {
                    size,
                    scenario,
                    estimate,
                },
                properties,
            })
        };
        let mut curve = search(runner, &base, goal, self.effort)?;
        let fastest = sized(best(&curve, goal).size, 3)?;
        if fastest.bound <= STEADY * fastest.tuned.estimate.total() {
            return Ok(fastest);
        }
        // A size that is slower on average may have the shorter tail, as may one that never spills into another wave.
        let size = fastest.tuned.size;
        curve.retain(|other| other.size != size && other.estimate.runs >= 5);
        curve.sort_by(|one, other| bound_of(&one.estimate).total_cmp(&bound_of(&other.estimate)));
        let rivals = curve
            .iter()
            .take(2)
            .map(|rival| rival.size)
            .chain([round_size(size as f64 * 1.04)]);
        let shorter =
            |one: Sizing, other: Sizing| if other.bound < one.bound { other } else { one };
        Ok(rivals
            .filter_map(|size| sized(size, 10).ok())
            .fold(sized(size, 10)?, shorter))
    }

    /// A size strictly between one that misses and one that meets. Time falls about as 1 / nodes.
    fn guess(&self, deadline: f64, missing: usize, meeting: usize) -> usize {
        let bound = |nodes| {
            self.sizings
                .iter()
                .find(|sizing| sizing.nodes == nodes)
                .map(|sizing| sizing.bound)
                .filter(|bound| bound.is_finite())
        };
        let (low, high, met) = (
            missing as f64,
            meeting as f64,
            bound(meeting).unwrap_or(deadline),
        );
        let estimate = match bound(missing) {
            Some(missed) => (high.recip()
                + (low.recip() - high.recip()) * (deadline - met) / (missed - met))
                .recip(),
            None => high * (met / deadline).min(0.7),
        };
        let margin = if bound(missing).is_some() {
            (high - low) / 5.0
        } else {
            0.0
        };
        (estimate.clamp(low + margin, high - margin).round() as usize)
            .clamp(missing + 1, meeting - 1)
    }
}

/// The 95th percentile of the total time. That of a few runs is itself uncertain, so this is the higher of two
/// estimates, each raised by its standard error: one from the runs' ranks, and one from their spread.
fn bound_of(estimate: &Estimate) -> f64 {
    let (totals, count) = (&estimate.totals, estimate.totals.len() as f64);
    let spread = if totals.len() > 1 {
        totals.iter().std_dev()
    } else {
        0.0
    };
    let by_rank = quantile(
        totals.iter().copied(),
        (0.95 + (0.95 * 0.05 / count).sqrt()).min(1.0),
    )
    .unwrap_or(0.0);
    let by_spread = totals.iter().mean() + spread * (1.645 + 1.5 / count.sqrt());
    if estimate.failed_runs * 20 > estimate.runs {
        f64::INFINITY
    } else {
        by_rank.max(by_spread)
    }
}

/// What more nodes cannot shorten.
fn obstacle(fastest: &Sizing) -> String {
    let Candidate {
        scenario, estimate, ..
    } = &fastest.tuned;
    let (dataset, seconds) = (scenario.dataset(), |seconds: f64| Span::from_secs(seconds));
    let work =
        |file| dataset.cost_of(file, 0..dataset.size(file)).decoded / scenario.costs().rate.0;
    let longest = dataset
        .files()
        .filter(|&file| !dataset.kind(file).is_splittable)
        .max_by(|&one, &other| work(one).total_cmp(&work(other)));
    let Estimate {
        breakdown,
        planning,
        ..
    } = *estimate;
    match longest.filter(|&file| work(file) > 0.4 * estimate.total()) {
        _ if fastest.bound.is_infinite() => "the job fails in more than one run in twenty".into(),
        Some(file) => format!(
            "`{}` ({}) cannot be split, and takes {} on its own",
            dataset.path(file),
            Bytes(dataset.size(file)),
            seconds(work(file))
        ),
        None if breakdown.after_maps > 0.4 * estimate.total() => format!(
            "the reduces take {} after the last map, however many nodes there are",
            seconds(breakdown.after_maps)
        ),
        None if planning > 0.4 * estimate.total() => {
            format!(
                "the client needs {} to list and plan {}",
                seconds(planning),
                counted(dataset.len(), "file")
            )
        }
        None if estimate.slots * 2 < fastest.nodes as u64 => {
            format!(
                "the job's own limits let only {} run at once",
                counted(estimate.slots as usize, "task")
            )
        }
        None => {
            let fixed =
                seconds(planning + breakdown.master + breakdown.waiting + breakdown.startup);
            format!(
                "planning, the ApplicationMaster, heartbeats and task start-up take {fixed} on any cluster, and the slowest task comes on top"
            )
        }
    }
}

/// The same capacity as a queue, tried on today's cluster where that has so much.
fn as_queue(runner: &Runner, today: &Case, tuned: &Candidate) -> Result<(Resources, Option<f64>)> {
    let (planned, engine) = (
        &tuned.scenario,
        tuned
            .scenario
            .engine()
            .queue(tuned.scenario.conf())
            .unwrap_or(crate::conf::Prop::QueueName),
    );
    let total = planned.cluster().total();
    let memory = Allotment::new(
        planned.cluster(),
        planned.conf(),
        engine,
        Resources::NONE,
        Resources {
            memory: 1,
            cores: 0,
        },
    )?
    .memory();
    let cores = (u128::from(total.cores) * u128::from(memory)).div_ceil(total.memory.max(1).into());
    let needed = Resources {
        memory,
        cores: cores as u64,
    };
    if !today.known().cluster_size
        || today
            .cluster()
            .total()
            .share(1.0 - today.cluster().busy)
            .memory
            < memory
    {
        return Ok((needed, None));
    }
    let mut job = planned.parts().job.clone();
    limit_queue(&mut job.conf, Some(needed))?;
    let queued = today.varied(|parts| parts.job = job)?;
    Ok((
        needed,
        runner
            .estimate(&queued, Runs::within(400_000))
            .ok()
            .map(|estimate| estimate.planning + estimate.job_p95),
    ))
}
