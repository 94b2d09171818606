//! The library's front door: each question that the program answers, asked of a [`Scenario`].

use std::path::PathBuf;

use serde::Serialize;

use crate::Result;
use crate::calibrate::Calibrated;
use crate::conf::Properties;
use crate::finding::Finding;
use crate::scenario::{Request, Scenario};
use crate::study::{
    self, Advice, Comparison, Estimate, Goal, Plan, Runner, Runs, Splitting, Sweep,
};
use crate::units::Span;

/// The splits that the engine would make, from the listed locations as they are.
///
/// # Errors
/// If the engine would refuse the settings.
pub fn splits(scenario: &Scenario) -> Result<Splitting<'_>> {
    Splitting::as_listed(&scenario.case)
}

/// Simulates the scenario's one setting, `runs` times.
///
/// # Errors
/// If the engine would refuse the job, or it fails in every run.
pub fn simulate(scenario: &Scenario) -> Result<Estimate> {
    Runner::default().estimate(&scenario.case, Runs::AsGiven)
}

/// Simulates every setting of the scenario's `[sweep]`. With none, sweeps the split size over a useful range.
///
/// # Errors
/// If the sweep cannot be understood, is too large, or has no setting that the engine would take.
pub fn sweep(scenario: &Scenario) -> Result<Sweep> {
    study::sweep(&Runner::default(), &scenario.case, scenario.grid()?)
}

/// The advice for one job. It serialises as the keys of `tune --json`.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Tuning {
    /// The properties to set, by name. Empty if no change is worth making.
    #[serde(skip)]
    pub properties: Properties,
    /// The scenario with the advice applied, its format included.
    #[serde(skip)]
    pub scenario: Scenario,
    /// Its figures.
    #[serde(skip)]
    pub estimate: Estimate,
    /// Today's figures, or why today's setting is refused.
    #[serde(skip)]
    pub current: Result<Estimate>,
    /// The whole answer: any change to the job's code, the verdict, and the range over guessed costs.
    #[serde(flatten)]
    pub advice: Advice,
}

/// Finds the change that is most worth making, if any is: to the split size, to combining, or to the engine's own levers.
///
/// # Errors
/// If the engine would refuse every setting.
pub fn tune(scenario: &Scenario, goal: Goal) -> Result<Tuning> {
    let advice = study::tune(&Runner::default(), &scenario.case, goal)?;
    Ok(Tuning {
        properties: advice.fix.properties.clone(),
        scenario: scenario.with_change(&advice.proposal.change)?,
        estimate: advice.estimate.clone(),
        current: advice.current.clone(),
        advice,
    })
}

/// Runs `scenarios` side by side, on paired runs.
///
/// # Errors
/// If there are none, or the engine would refuse them all.
pub fn compare(scenarios: &[Scenario]) -> Result<Comparison> {
    let cases: Vec<_> = scenarios
        .iter()
        .map(|scenario| (scenario.name(), &scenario.case))
        .collect();
    study::compare(&Runner::default(), &cases)
}

/// Compares leaving the files as they are, combining them as they are read, and compacting them once.
///
/// # Errors
/// If the job counts lines, or the engine would refuse all three.
pub fn compare_strategies(scenario: &Scenario) -> Result<Comparison> {
    study::compare_strategies(&Runner::default(), &scenario.case)
}

/// Compares the scan of each engine on the same files, each tuned.
///
/// # Errors
/// If every engine would refuse the job.
pub fn compare_engines(scenario: &Scenario) -> Result<Comparison> {
    study::compare_engines(&Runner::default(), &scenario.case)
}

/// Finds the fewest nodes, and the smallest queue, on which 19 runs in 20 meet `deadline`.
///
/// # Errors
/// If the engine would refuse the job on every cluster. A deadline that cannot be met is an answer, not an error.
pub fn plan(scenario: &Scenario, deadline: Span) -> Result<Plan> {
    study::plan(&Runner::default(), &scenario.case, deadline)
}

/// Fits a job's costs to the records of its past `runs`. `request` says whatever is known of its files and cluster.
///
/// # Errors
/// If no record can be read, or none is of a run that read files and succeeded.
pub fn calibrate(request: &Request, runs: &[PathBuf]) -> Result<Calibrated> {
    crate::calibrate::calibrate(request, runs)
}

/// The mistakes in the scenario's own setting, each with what mends it.
pub fn findings(scenario: &Scenario) -> Vec<Finding> {
    study::diagnose(&scenario.case, None, None)
}
