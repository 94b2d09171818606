//! The smallest cluster, and the smallest queue, that meets a deadline.

mod limits;
mod sizing;
mod smallest;

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

pub use self::limits::Floor;
use self::limits::{fewest_nodes, obstacle};
pub use self::sizing::Sizing;
use self::sizing::{is_worth_combining, measure, tuned};
use self::smallest::{Care, smallest};
use super::diagnose::{diagnose, outside_calibration, without_rivals};
use super::figures::{Figures, Rounded, Seconds, Share, seconds};
use super::guesses::{Guessed, over_guesses};
use super::night::Night;
use super::proposals::Proposal;
use super::runner::Runner;
use crate::case::Case;
use crate::cluster::{Resources, Yarn, limit_queue};
use crate::conf::Properties;
use crate::finding::{Code, Finding};
use crate::format::Format;
use crate::units::Span;
use crate::{Error, ErrorKind, Result};

/// The largest cluster that is tried.
const MOST_NODES: usize = 10_000;

/// How much capacity a deadline needs. It serialises as the keys of `plan --json`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The time within which 19 runs in 20 must finish.
    pub deadline: Span,
    /// Every size that was tried, smallest first.
    pub sizings: Vec<Sizing>,
    /// The smallest that meets the deadline, or else the fastest.
    pub chosen: usize,
    /// Why no size meets the deadline, if none does.
    pub obstacle: Option<String>,
    /// What keeps the chosen size from being smaller.
    pub floor: Option<Floor>,
    /// The smallest queue that meets the deadline, with the same settings.
    pub queue: Option<Queue>,
    /// What the chosen size promises with a fifth more input and a twentieth of it away.
    pub hardest_night: Option<f64>,
    /// The range of its time, where costs are guessed.
    pub guessed: Option<Guessed>,
}

/// A queue's limit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Queue {
    /// Its memory, in MiB.
    pub memory_mb: u64,
    /// Its virtual cores, in the same proportion as the cluster's.
    pub vcores: u64,
    /// Its share of today's cluster, which is above 1 if that is too small.
    #[serde(serialize_with = "share")]
    pub share: f64,
    /// The nodes of the cluster that it was tried on: today's if they are enough, and otherwise the planned ones.
    pub on_nodes: usize,
    /// The time within which 19 runs in 20 finish there.
    #[serde(serialize_with = "seconds")]
    pub total_s_p95: f64,
}

fn share<S: Serializer>(share: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    let rounded: Share = Rounded(*share);
    rounded.serialize(serializer)
}

/// Tunes and measures one cluster size after another.
struct Planner<'a> {
    runner: &'a Runner,
    today: &'a Case,
    combines: bool,
    proposals: BTreeMap<usize, Proposal>,
    sizings: BTreeMap<usize, Sizing>,
    /// Why the job could not run, by the number of nodes.
    refusals: BTreeMap<usize, Error>,
}

pub(crate) fn plan(runner: &Runner, today: &Case, deadline: Span) -> Result<Plan> {
    let (fewest, data_floor) = fewest_nodes(today);
    let most = MOST_NODES.max(fewest);
    let start = today.cluster().workers().clamp(fewest, most);
    let combines = is_worth_combining(runner, &Proposal::none(&today.with_nodes(start)?))?;
    let mut planner = Planner {
        runner,
        today,
        combines,
        proposals: BTreeMap::new(),
        sizings: BTreeMap::new(),
        refusals: BTreeMap::new(),
    };

    let Some(nodes) = smallest(fewest..=most, start, deadline.secs(), |nodes, care| {
        planner.time_on(nodes, care)
    })?
    else {
        return planner.into_miss(deadline);
    };
    planner.prefer_no_change(nodes, deadline)?;
    // A size on either side shows what more or fewer nodes would do.
    for other in [(nodes / 2).max(fewest), (nodes * 2).min(most)] {
        if !planner.sizings.contains_key(&other) {
            planner.time_on(other, Care::Rough)?;
        }
    }
    let floor = if nodes == fewest {
        data_floor
    } else if planner.refusals.contains_key(&(nodes - 1)) {
        Floor::Containers
    } else {
        Floor::Deadline
    };

    let chosen = &planner.sizings[&nodes];
    let hardest = Night::HARDEST
        .applied_to(&chosen.case, None)
        .and_then(|hardest| measure(runner, &hardest, Care::Rough));
    Ok(Plan {
        deadline,
        chosen: planner.sizings.range(..nodes).count(),
        obstacle: None,
        floor: Some(floor),
        queue: smallest_queue(runner, today, chosen, deadline)?,
        hardest_night: hardest.ok().map(|(_, bound)| bound),
        guessed: over_guesses(runner, &chosen.case, &chosen.estimate, None),
        sizings: planner.sizings.into_values().collect(),
    })
}

impl Planner<'_> {
    fn time_on(&mut self, nodes: usize, care: Care) -> Result<f64> {
        match self
            .proposal_for(nodes)
            .and_then(|proposal| Sizing::new(self.runner, &proposal, care))
        {
            Ok(sizing) => Ok(self.sizings.entry(nodes).insert_entry(sizing).get().bound),
            Err(error) if error.kind() == ErrorKind::Refused => {
                self.refusals.insert(nodes, error);
                Ok(f64::INFINITY)
            }
            Err(error) => Err(error),
        }
    }

    fn proposal_for(&mut self, nodes: usize) -> Result<Proposal> {
        if let Some(known) = self.proposals.get(&nodes) {
            return Ok(known.clone());
        }
        let plain = Proposal::none(&self.today.with_nodes(nodes)?);
        let combining = if self.combines {
            plain.combining()?
        } else {
            None
        };
        let proposal = tuned(self.runner, &combining.unwrap_or(plain), self.combines)?;
        self.proposals.insert(nodes, proposal.clone());
        Ok(proposal)
    }

    /// A change that saves no node is not worth making.
    fn prefer_no_change(&mut self, nodes: usize, deadline: Span) -> Result<()> {
        let unchanged = Proposal::none(&self.today.with_nodes(nodes)?);
        let meeting = |care| {
            Sizing::new(self.runner, &unchanged, care)
                .ok()
                .filter(|sizing| sizing.bound <= deadline.secs())
        };
        if let Some(sizing) = meeting(Care::Rough).and_then(|_| meeting(Care::Full)) {
            self.sizings.insert(nodes, sizing);
        }
        Ok(())
    }

    fn into_miss(mut self, deadline: Span) -> Result<Plan> {
        let sizings: Vec<_> = self.sizings.into_values().collect();
        let total = |&index: &usize| sizings[index].estimate.total();
        let Some(chosen) =
            (0..sizings.len()).min_by(|one, other| total(one).total_cmp(&total(other)))
        else {
            return Err(self
                .refusals
                .pop_last()
                .expect("a size that has no figures was refused")
                .1);
        };
        let fastest = &sizings[chosen];
        Ok(Plan {
            deadline,
            chosen,
            obstacle: Some(obstacle(&fastest.case, &fastest.estimate)),
            floor: None,
            queue: None,
            hardest_night: None,
            guessed: over_guesses(self.runner, &fastest.case, &fastest.estimate, None),
            sizings,
        })
    }
}

/// It is sought on today's cluster if that is larger than the chosen one, and else within the chosen one.
fn smallest_queue(
    runner: &Runner,
    today: &Case,
    chosen: &Sizing,
    deadline: Span,
) -> Result<Option<Queue>> {
    if today.engine().queue(today.conf()).is_none() {
        return Ok(None);
    }
    let is_enough = today.known().cluster_size && today.cluster().workers() > chosen.nodes;
    let host = if is_enough {
        today.varied(|parts| parts.job = chosen.case.parts().job.clone())?
    } else {
        chosen.case.clone()
    };
    let total = host.cluster().total();
    let unit = Yarn::new(host.conf())?.smallest_container().memory;
    let limit_of = |units: usize| {
        let memory = units as u64 * unit;
        let cores =
            (u128::from(total.cores) * u128::from(memory)).div_ceil(total.memory.max(1).into());
        Resources {
            memory,
            cores: cores as u64,
        }
    };

    let mut bounds = BTreeMap::new();
    let most = ((total.memory / unit) as usize).max(1);
    let start = ((chosen.case.cluster().total().memory / unit) as usize).clamp(1, most);
    let found = smallest(1..=most, start, deadline.secs(), |units, care| {
        let mut job = host.parts().job.clone();
        limit_queue(&mut job.conf, Some(limit_of(units)))?;
        let measured = host
            .varied(|parts| parts.job = job)
            .and_then(|queued| measure(runner, &queued, care));
        Ok(*bounds
            .entry(units)
            .insert_entry(measured.map_or(f64::INFINITY, |(_, bound)| bound))
            .get())
    })?;
    Ok(found.map(|units| Queue {
        memory_mb: limit_of(units).memory,
        vcores: limit_of(units).cores,
        share: limit_of(units).memory as f64 / today.cluster().total().memory as f64,
        on_nodes: host.cluster().workers(),
        total_s_p95: bounds[&units],
    }))
}

impl Plan {
    /// What is wrong with today's setting, and whether the deadline is out of reach.
    pub(crate) fn findings(&self, today: &Case) -> Vec<Finding> {
        let chosen = &self.sizings[self.chosen];
        let mut findings = without_rivals(diagnose(today, None, None));
        findings.retain(|finding| finding.code != Code::BeyondCalibration);
        findings.extend(outside_calibration(&chosen.case, chosen.estimate.splits));
        let missed = |why| {
            Finding::error(
                Code::DeadlineMissed,
                format!("No cluster meets the deadline of {}: {why}.", self.deadline),
            )
        };
        findings.extend(self.obstacle.as_ref().map(missed));
        findings
    }

    /// The size that meets the deadline, if one does.
    pub fn answer(&self) -> Option<&Sizing> {
        self.obstacle.is_none().then(|| &self.sizings[self.chosen])
    }
}

impl Serialize for Plan {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Keys<'a> {
            nodes: Option<usize>,
            racks: Option<usize>,
            format: Format,
            properties: &'a Properties,
            code: &'a Option<String>,
            split_size: Option<u64>,
            #[serde(flatten)]
            figures: Figures,
            total_s_p95: Seconds,
            node_hours: Seconds,
            deadline_s: Seconds,
            meets_deadline: bool,
            obstacle: &'a Option<String>,
            floor: Option<Floor>,
            queue: &'a Option<Queue>,
            hardest_night_s: Option<Seconds>,
            guessed: &'a Option<Guessed>,
        }
        let chosen = &self.sizings[self.chosen];
        let keys = Keys {
            nodes: self.answer().map(|answer| answer.nodes),
            racks: self.answer().map(|answer| answer.racks),
            format: chosen.case.format(),
            properties: &chosen.fix.properties,
            code: &chosen.fix.code,
            split_size: chosen.split_size,
            figures: (&chosen.estimate).into(),
            total_s_p95: Rounded(chosen.bound),
            node_hours: Rounded(chosen.node_hours()),
            deadline_s: Rounded(self.deadline.secs()),
            meets_deadline: self.obstacle.is_none(),
            obstacle: &self.obstacle,
            floor: self.floor,
            queue: &self.queue,
            hardest_night_s: self.hardest_night.map(Rounded),
            guessed: &self.guessed,
        };
        keys.serialize(serializer)
    }
}
