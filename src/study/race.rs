//! The search for the best of some settings, by successive halving.
//!
//! Every setting runs on the same two nights. The best third run on as many nights again, and so on until three are
//! left. Settings that would not be fit to advise rank behind all that would. Nothing here is printed: what wins is
//! run afresh for its [verdict](super::verdict).

use super::estimate::Estimate;
use super::goal::Objective;
use super::night::Night;
use super::run::Run;
use super::runner::{Runner, SEARCH_RUNS};
use super::verdict::{fails_more_often, is_fair};
use crate::Result;
use crate::case::Case;

const FIRST_NIGHTS: usize = 2;
/// One setting in so many goes on to the next round.
const SURVIVORS: usize = 3;
const FINALISTS: usize = 3;
/// The work of one round, in tasks. A small job gets more nights, up to so many times more, until it has used this.
pub(super) const ROUND_BUDGET: usize = 3_000_000;
const MOST_REPEATS: usize = 4;
/// One run is noisy, so only a night on which a setting is this much slower than today's counts against it here.
const CLEARLY_SLOWER: f64 = 1.05;
/// Once today's setting takes so many times longer than the leader, more runs of it would change nothing.
const FAR_BEHIND: f64 = 2.0;

/// A setting in a race. `T` is whatever its owner knows it by.
pub(super) struct Contestant<T> {
    pub what: T,
    pub case: Case,
    runs: Vec<Result<Run>>,
    /// Its mean over the nights that it ran on.
    pub score: f64,
    pub is_fit: bool,
}

pub(super) struct Race<'a> {
    runner: &'a Runner,
    objective: Objective,
    /// `None` if every night is like today.
    queue_can_be_held: Option<bool>,
    /// The setting to beat, and its runs so far.
    today: Option<Contestant<()>>,
}

impl<T> Contestant<T> {
    fn new(what: T, case: Case) -> Self {
        Self {
            what,
            case,
            runs: Vec::new(),
            score: f64::INFINITY,
            is_fit: false,
        }
    }

    /// The longest of its runs.
    pub fn slowest(&self) -> f64 {
        self.on_first(self.runs.len())
            .map_or(f64::INFINITY, |estimate| {
                estimate.totals.into_iter().fold(0.0, f64::max)
            })
    }

    fn on_first(&self, nights: usize) -> Result<Estimate> {
        Estimate::of(&self.case, &self.runs[..nights.min(self.runs.len())])
    }
}

impl<'a> Race<'a> {
    /// A race over ordinary nights. `must_beat_today` is false if today's setting is not allowed.
    pub fn over_nights(
        runner: &'a Runner,
        today: &Case,
        objective: Objective,
        must_beat_today: bool,
    ) -> Self {
        Self {
            runner,
            objective,
            queue_can_be_held: Some(Night::queue_can_be_held(today)),
            today: must_beat_today.then(|| Contestant::new((), today.clone())),
        }
    }

    /// A race for the least time on the input and the cluster exactly as they are.
    pub fn as_today(runner: &'a Runner) -> Self {
        Self {
            runner,
            objective: Objective::Time,
            queue_can_be_held: None,
            today: None,
        }
    }

    /// The finalists among `settings`, best first. It is an error if every one is refused.
    pub fn run<T>(&mut self, settings: Vec<(T, Case)>) -> Result<Vec<Contestant<T>>> {
        let mut field: Vec<_> = settings
            .into_iter()
            .map(|(what, case)| Contestant::new(what, case))
            .collect();
        self.run_to(&mut field, FIRST_NIGHTS);
        if let Some(first) = field
            .first()
            .filter(|_| field.iter().all(|one| one.on_first(FIRST_NIGHTS).is_err()))
        {
            first.on_first(FIRST_NIGHTS)?;
        }
        let work: usize = field
            .iter()
            .flat_map(|one| one.runs.iter().flatten())
            .map(Run::work)
            .sum();
        let mut nights = FIRST_NIGHTS * (ROUND_BUDGET / work.max(1)).clamp(1, MOST_REPEATS);
        loop {
            self.run_to(&mut field, nights);
            self.rank(&mut field, nights);
            let is_last_round = field.len() <= FINALISTS * 2;
            field.truncate(field.len().div_ceil(SURVIVORS).max(FINALISTS));
            if is_last_round {
                return Ok(field);
            }
            nights *= 2;
        }
    }

    /// The mean of `case` over the first so many nights, which compares it with the finalists of other races.
    pub fn score(&self, case: &Case) -> f64 {
        const NIGHTS: usize = 8;
        let mut alone = [Contestant::new((), case.clone())];
        self.run_to(&mut alone, NIGHTS);
        alone[0]
            .on_first(NIGHTS)
            .map_or(f64::INFINITY, |estimate| self.objective.score(&estimate))
    }

    /// Runs all of `field` on the nights that they have not had yet.
    fn run_to<T>(&self, field: &mut [Contestant<T>], nights: usize) {
        let done = field.first().map_or(nights, |one| one.runs.len());
        let night = |index| {
            self.queue_can_be_held
                .map_or(Night::TODAY, |can_be_held| Night::nth(index, can_be_held))
        };
        let new_nights: Vec<_> = (done..nights).map(night).collect();
        let cases: Vec<_> = field.iter().map(|one| one.case.clone()).collect();
        for (one, runs) in field.iter_mut().zip(self.runner.on_nights(
            &cases,
            &new_nights,
            SEARCH_RUNS + done,
        )) {
            one.runs.extend(runs);
        }
    }

    /// Sorts the field, and drops settings that are refused or that only repeat a better one.
    fn rank<T>(&mut self, field: &mut Vec<Contestant<T>>, nights: usize) {
        for one in field.iter_mut() {
            one.score = one
                .on_first(nights)
                .map_or(f64::INFINITY, |estimate| self.objective.score(&estimate));
        }
        field.retain(|one| one.score.is_finite());
        self.run_today_to(
            nights,
            field
                .iter()
                .map(|one| one.score)
                .fold(f64::INFINITY, f64::min),
        );
        for one in field.iter_mut() {
            one.is_fit = self.is_fit(one);
        }
        field.sort_by(|one, other| {
            other
                .is_fit
                .cmp(&one.is_fit)
                .then(one.score.total_cmp(&other.score))
        });
        field.dedup_by(|one, better| one.score == better.score);
    }

    fn run_today_to(&mut self, nights: usize, leader: f64) {
        let Some(mut today) = self.today.take() else {
            return;
        };
        if today.runs.is_empty() || today.score < FAR_BEHIND * leader {
            self.run_to(std::slice::from_mut(&mut today), nights);
            today.score = today
                .on_first(nights)
                .map_or(f64::INFINITY, |estimate| self.objective.score(&estimate));
        }
        self.today = Some(today);
    }

    /// Whether it looks fit to advise, on the nights that both it and today's setting have had.
    fn is_fit<T>(&self, one: &Contestant<T>) -> bool {
        let Some(today) = &self.today else {
            return true;
        };
        let nights = one.runs.len().min(today.runs.len());
        let (Ok(ours), Ok(theirs)) = (one.on_first(nights), today.on_first(nights)) else {
            return true;
        };
        let mut pairs = self
            .objective
            .samples(&ours)
            .iter()
            .zip(self.objective.samples(&theirs));
        pairs.all(|(ours, theirs)| *ours <= CLEARLY_SLOWER * theirs)
            && (self.objective == Objective::Cost || is_fair(&ours, &theirs))
            && !fails_more_often(&ours, &theirs)
    }
}
