//! The same run of several settings.
//!
//! Run `i` of every setting has the same files, placement and random streams, so differences between settings are not
//! lost in noise. Settings that come to the very same splits and job in a run share its simulation, which changes no
//! figure.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::run::{Run, Submitted};
use crate::Result;
use crate::case::Case;
use crate::dataset::Placement;

/// A run, with what tells whether another setting's is the same.
#[derive(Clone)]
pub(super) struct Trial {
    /// Of the splits. It is zero in a batch of one setting.
    pub fingerprint: u64,
    pub run: Result<Run>,
}

pub(super) struct Batch<'a> {
    cases: &'a [Case],
    /// The positions of the cases, in groups that share their placements.
    groups: Vec<Vec<usize>>,
}

/// One simulation, made by whichever setting gets to it first.
struct Shared {
    case: usize,
    run: Arc<OnceLock<Result<Run>>>,
}

/// The simulations of one run on one placement, by the fingerprint of their splits.
type Simulations = Mutex<FxHashMap<u64, Vec<Shared>>>;

impl<'a> Batch<'a> {
    pub fn new(cases: &'a [Case]) -> Self {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for (index, case) in cases.iter().enumerate() {
            match groups
                .iter_mut()
                .rfind(|group| cases[group[0]].shares_placements_with(case))
            {
                Some(group) => group.push(index),
                None => groups.push(vec![index]),
            }
        }
        Self { cases, groups }
    }

    /// That run of each case that `is_due`, with the case's position.
    pub fn run(&self, run: usize, is_due: impl Fn(usize) -> bool + Sync) -> Vec<(usize, Trial)> {
        let of_group = |group: &Vec<usize>| {
            let due: Vec<_> = group
                .iter()
                .copied()
                .filter(|&index| is_due(index))
                .collect();
            let trials = self.run_on_one_placement(run, &due);
            due.into_iter().zip(trials)
        };
        self.groups
            .par_iter()
            .with_max_len(1)
            .flat_map_iter(of_group)
            .collect()
    }

    fn run_on_one_placement(&self, run: usize, due: &[usize]) -> Vec<Trial> {
        let Some(first) = due.first().map(|&index| &self.cases[index]) else {
            return Vec::new();
        };
        let dataset = match first.dataset_of_run(run) {
            Ok(dataset) => dataset,
            Err(error) => {
                return vec![
                    Trial {
                        fingerprint: 0,
                        run: Err(error)
                    };
                    due.len()
                ];
            }
        };
        let placement = first.placement(&dataset, run);
        let simulations = Simulations::default();
        due.par_iter()
            .with_max_len(1)
            .map(|&index| self.trial(index, run, &placement, &simulations))
            .collect()
    }

    fn trial(
        &self,
        index: usize,
        run: usize,
        placement: &Placement,
        simulations: &Simulations,
    ) -> Trial {
        let case = &self.cases[index];
        let splits = match case.split(placement) {
            Ok(splits) => splits,
            Err(error) => {
                return Trial {
                    fingerprint: 0,
                    run: Err(error),
                };
            }
        };
        let fingerprint = if self.cases.len() > 1 {
            splits.fingerprint()
        } else {
            0
        };
        let simulate = |submitted: Submitted| {
            let shared = self.shared_simulation(index, fingerprint, simulations);
            let run = shared.get_or_init(|| submitted.run(run)).clone()?;
            // Formats that give the same splits may still take different times to plan them.
            Ok(Run {
                planning: submitted.planning,
                ..run
            })
        };
        Trial {
            fingerprint,
            run: Submitted::new(case, placement, &splits).and_then(simulate),
        }
    }

    fn shared_simulation(
        &self,
        index: usize,
        fingerprint: u64,
        simulations: &Simulations,
    ) -> Arc<OnceLock<Result<Run>>> {
        let mut simulations = simulations.lock().unwrap_or_else(PoisonError::into_inner);
        let alike = simulations.entry(fingerprint).or_default();
        if let Some(shared) = alike
            .iter()
            .find(|shared| self.cases[shared.case].runs_like(&self.cases[index]))
        {
            return shared.run.clone();
        }
        alike
            .push_mut(Shared {
                case: index,
                run: Arc::default(),
            })
            .run
            .clone()
    }
}
