//! The changes that may be worth making to a job, best first.
//!
//! Each lever is raced on its own: the split size, the split size with the files combined, and whatever else the engine
//! has. The one that gains most leads. The others are then raced again on top of it, and stay if they add enough.

use super::goal::{Goal, Objective};
use super::night::Night;
use super::race::Race;
use super::runner::Runner;
use super::sizes::{at_each, fewest_tasks, fine_sizes, fitting_sizes, sizes_for_counts};
use super::splitting::Splitting;
use super::verdict::LEAST_SAVING;
use crate::case::Case;
use crate::conf::Properties;
use crate::engine::{Adjustment, Room};
use crate::finding::Fix;
use crate::format::Change;
use crate::units::counted;
use crate::{Error, ErrorKind, Result};

/// One part of a change.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    SplitSize { size: u64, combines: bool },
    Other(Adjustment),
}

/// A change to today's job, and the job with it.
#[derive(Clone)]
pub(crate) struct Proposal {
    /// The one that gains most first.
    pub steps: Vec<Step>,
    pub change: Change,
    pub case: Case,
}

#[derive(Clone, Copy, PartialEq)]
enum Lever {
    SplitSize,
    Combining,
    /// One of the engine's, by its position among them.
    OfEngine(usize),
}

/// The best settings of one lever.
struct Finalists {
    lever: Lever,
    proposals: Vec<Proposal>,
    /// That of the first, raised by what a change to the job's code must gain over a change of settings.
    score: f64,
}

/// Which levers a search may use.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Levers {
    All,
    /// The split size, and combining.
    Splits,
}

pub(super) struct Search<'a> {
    race: Race<'a>,
    goal: Goal,
    /// Every split size that was tried on today's job, with the job at that size.
    pub tried: Vec<(u64, Case)>,
    /// Why the settings of some lever were all refused.
    refusal: Option<Error>,
}

impl Proposal {
    /// No change at all.
    pub fn none(today: &Case) -> Self {
        let change = Change {
            choice: today.parts().job.choice,
            fix: Fix::default(),
        };
        Self {
            steps: Vec::new(),
            change,
            case: today.clone(),
        }
    }

    /// With the files combined, if the job can be changed to do that.
    pub fn combining(&self) -> Result<Option<Self>> {
        let change = self
            .case
            .rules()
            .combining(&self.case.scan())
            .filter(|_| self.case.dataset().len() > 1);
        let Some(change) = change else {
            return Ok(None);
        };
        let case = self.case.with_change(&change)?;
        let properties = self
            .change
            .fix
            .properties
            .clone()
            .with(&change.fix.properties);
        Ok(Some(Self {
            steps: self.steps.clone(),
            change: Change {
                fix: Fix {
                    properties,
                    ..change.fix
                },
                ..change
            },
            case,
        }))
    }

    /// With one more step, which sets `properties` and so gives `case`.
    pub fn then(&self, step: Step, properties: &Properties, case: Case) -> Self {
        let mut longer = Self {
            case,
            ..self.clone()
        };
        longer.steps.push(step);
        longer.change.fix.properties = longer.change.fix.properties.with(properties);
        longer
    }

    pub fn split_size(&self) -> Option<u64> {
        self.steps.iter().find_map(|step| match step {
            Step::SplitSize { size, .. } => Some(*size),
            Step::Other(_) => None,
        })
    }
}

impl<'a> Search<'a> {
    pub fn new(runner: &'a Runner, today: &Case, goal: Goal, must_beat_today: bool) -> Self {
        Self {
            race: Race::over_nights(runner, today, goal.objective, must_beat_today),
            goal,
            tried: Vec::new(),
            refusal: None,
        }
    }

    /// It is an error if every setting is refused.
    pub fn proposals(&mut self, today: &Case, levers: Levers) -> Result<Vec<Proposal>> {
        let none = Proposal::none(today);
        let of_engine = if levers == Levers::All {
            engine_levers(today).len()
        } else {
            0
        };
        let mut levers = vec![Lever::Combining, Lever::SplitSize];
        levers.extend((0..of_engine).map(Lever::OfEngine));

        let mut ranked = self.race_each(&none, &levers)?;
        if ranked.is_empty() {
            return self.refusal.take().map_or(Ok(Vec::new()), Err);
        }
        let leader = ranked.remove(0);
        let mut proposals = Vec::from_iter(self.built_on(&leader, &levers)?);
        proposals.extend(leader.proposals);
        proposals.extend(
            ranked
                .into_iter()
                .map(|mut other| other.proposals.swap_remove(0)),
        );
        Ok(proposals)
    }

    /// The leader's best with each further lever that adds enough, if any does.
    fn built_on(&mut self, leader: &Finalists, levers: &[Lever]) -> Result<Option<Proposal>> {
        let are_alike = |one: Lever, other: Lever| {
            one == other
                || !matches!(one, Lever::OfEngine(_)) && !matches!(other, Lever::OfEngine(_))
        };
        let mut best = leader.proposals[0].clone();
        let mut score = leader.score;
        let mut left: Vec<_> = levers
            .iter()
            .copied()
            .filter(|&lever| !are_alike(lever, leader.lever))
            .collect();
        while let Some(mut next) = self.race_each(&best, &left)?.into_iter().next() {
            if next.score > (1.0 - LEAST_SAVING) * score {
                break;
            }
            best = next.proposals.swap_remove(0);
            score = next.score;
            left.retain(|&lever| !are_alike(lever, next.lever));
        }
        Ok((best.steps.len() > 1).then_some(best))
    }

    /// The finalists of each of `levers` on top of `base`, the best lever first.
    fn race_each(&mut self, base: &Proposal, levers: &[Lever]) -> Result<Vec<Finalists>> {
        let mut all: Vec<Finalists> = Vec::new();
        for &lever in levers {
            let best = all
                .iter()
                .map(|finalists| finalists.score)
                .fold(f64::INFINITY, f64::min);
            if lever == Lever::SplitSize && self.cannot_beat(&base.case, best) {
                continue;
            }
            match self.finalists(base, lever) {
                Ok(finalists) => all.extend(finalists),
                Err(error) if error.kind() == ErrorKind::Refused => self.refusal = Some(error),
                Err(error) => return Err(error),
            }
        }
        all.sort_by(|one, other| one.score.total_cmp(&other.score));
        Ok(all)
    }

    /// Whether merely starting a task for each file takes longer than `score`, so that no size can help.
    fn cannot_beat(&self, case: &Case, score: f64) -> bool {
        let starting = fewest_tasks(case) as f64 * case.costs().startup.secs();
        match self.goal.objective {
            Objective::Time => case
                .slots()
                .is_ok_and(|slots| starting / slots as f64 > score),
            Objective::Cost => starting > score,
        }
    }

    fn finalists(&mut self, base: &Proposal, lever: Lever) -> Result<Option<Finalists>> {
        let options = match lever {
            Lever::SplitSize => self.sizes(base, false)?,
            Lever::Combining => match base.combining()? {
                Some(combining) => self.sizes(&combining, true)?,
                None => Vec::new(),
            },
            Lever::OfEngine(index) => adjustments(base, index)?,
        };
        let settings = self.within_max_tasks(options)?.into_iter().map(|proposal| {
            let case = proposal.case.clone();
            (proposal, case)
        });
        let finalists = self.race.run(settings.collect())?;
        let Some(first) = finalists.first() else {
            return Ok(None);
        };
        let handicap = if first.what.change.fix.code == base.change.fix.code {
            1.0
        } else {
            1.0 + LEAST_SAVING
        };
        // A lever with nothing fit to advise comes last, where its best still shows why today's setting stays.
        let score = if first.is_fit {
            self.race.score(&first.case) * handicap
        } else {
            f64::MAX
        };
        Ok(Some(Finalists {
            lever,
            proposals: finalists.into_iter().map(|one| one.what).collect(),
            score,
        }))
    }

    fn sizes(&mut self, base: &Proposal, combines: bool) -> Result<Vec<Proposal>> {
        let case = &base.case;
        let mut sizes = fine_sizes(case, case.slots()?);
        // A size that fits whole waves on the hardest night fits them on every other.
        if let Ok(fitting) = Night::HARDEST
            .applied_to(case, None)
            .and_then(|hardest| fitting_sizes(&hardest))
        {
            sizes.extend(fitting);
        }
        sizes.extend(sizes_for_counts(case, self.goal.max_tasks.as_slice()));
        if self.goal.objective == Objective::Cost {
            sizes.extend(sizes_for_counts(case, &[fewest_tasks(case)]));
        }
        let cases = at_each(case, sizes)?;
        if base.steps.is_empty() {
            self.tried.extend(cases.iter().cloned());
        }
        let propose = |(size, sized)| {
            base.then(
                Step::SplitSize { size, combines },
                &case.scan().properties_for(size),
                sized,
            )
        };
        Ok(cases.into_iter().map(propose).collect())
    }

    fn within_max_tasks(&self, mut options: Vec<Proposal>) -> Result<Vec<Proposal>> {
        let Some(most) = self.goal.max_tasks.filter(|_| !options.is_empty()) else {
            return Ok(options);
        };
        let mut fewest = usize::MAX;
        options.retain(|option| {
            let count = Splitting::of_first_run(&option.case)
                .map_or(usize::MAX, |first| first.splits.len());
            fewest = fewest.min(count);
            count <= most
        });
        if options.is_empty() {
            return Err(Error::refused(format!(
                "no setting makes so few tasks: the fewest is {}",
                counted(fewest, "task")
            ))
            .remedy("raise --max-tasks"));
        }
        Ok(options)
    }
}

fn engine_levers(case: &Case) -> Vec<Vec<Adjustment>> {
    let Ok(slots) = case.slots() else {
        return Vec::new();
    };
    let node = case.parts().hardware.usual.size;
    case.engine().levers(&Room {
        conf: case.conf(),
        slots,
        memory_per_core: case
            .known()
            .node_size
            .then(|| node.memory / node.cores.max(1)),
        knows_output: case.known().output,
    })
}

fn adjustments(base: &Proposal, lever: usize) -> Result<Vec<Proposal>> {
    let options = engine_levers(&base.case)
        .into_iter()
        .nth(lever)
        .unwrap_or_default();
    let propose = |adjustment: Adjustment| {
        let properties = adjustment.properties.clone();
        Ok(base.then(
            Step::Other(adjustment),
            &properties,
            base.case.with_properties(&properties)?,
        ))
    };
    options.into_iter().map(propose).collect()
}
