//! The library's front door: each question that the program answers, asked of a [`Scenario`].

use std::path::PathBuf;

use crate::Result;
use crate::calibrate::Calibrated;
use crate::conf::Properties;
use crate::finding::Finding;
use crate::scenario::{Request, Scenario};
use crate::study::{self, Estimate, Goal, Runner, Runs, Splitting, Sweep};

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

/// The advice for one job.
#[non_exhaustive]
pub struct Tuning {
    /// The properties to set, by name. Empty if today's setting is already fine.
    pub properties: Properties,
    /// The scenario with the advice applied, its format included.
    pub scenario: Scenario,
    /// Its figures.
    pub estimate: Estimate,
    /// Today's figures, or why today's setting is refused.
    pub current: Result<Estimate>,
}

/// Searches the settings that the scenario's format obeys, and combining where that could help.
///
/// # Errors
/// If the engine would refuse every setting.
pub fn tune(scenario: &Scenario, goal: Goal) -> Result<Tuning> {
    let tuning = study::tune(&Runner::default(), &scenario.case, goal)?;
    let change = crate::format::Change {
        choice: tuning.scenario.parts().job.choice,
        fix: tuning.properties.clone().into(),
    };
    Ok(Tuning {
        scenario: scenario.with_change(&change)?,
        properties: tuning.properties,
        estimate: tuning.estimate,
        current: tuning.current,
    })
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
