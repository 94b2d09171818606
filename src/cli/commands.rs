//! Each command: load, study, report, deliver.

use std::path::{Path, PathBuf};

use clap::{CommandFactory, ValueEnum};

use super::arguments::{Arguments, Command, Flags, Study};
use super::delivery::Delivery;
use super::progress::with_progress;
use super::staging::create;
use super::stdout::print;
use crate::report::answers::{self, Frame};
use crate::report::attempts_csv;
use crate::scenario::{Request, Scenario, TEMPLATE};
use crate::study::{self, Finding, Goal, diagnose, sample_attempts};
use crate::{Error, Result};

pub(super) fn run(command: Command) -> Result<()> {
    match command {
        Command::Splits { study, want } => splits(Session::open("splits", &study)?, want),
        Command::Records { study } => records(Session::open("records", &study)?),
        Command::Simulate {
            study,
            vary,
            attempts,
        } if vary.vary.is_empty() => {
            let request = study.flags.request(study.scenario.as_ref());
            simulate(Session::of(
                "simulate",
                &request,
                &study.flags,
                attempts.as_deref(),
            )?)
        }
        Command::Simulate { study, vary, .. } | Command::Sweep { study, vary } => {
            let request = Request {
                vary: vary.vary,
                ..study.flags.request(study.scenario.as_ref())
            };
            sweep(Session::of("sweep", &request, &study.flags, None)?)
        }
        Command::Compare {
            scenarios,
            flags,
            engines,
        } => compare(&scenarios, &flags, engines),
        Command::Tune {
            study,
            objective,
            max_tasks,
        } => tune(
            Session::open("tune", &study)?,
            Goal {
                objective,
                max_tasks: max_tasks.map(|most| most as usize),
            },
        ),
        Command::Plan {
            study,
            deadline,
            price,
            growth,
        } => {
            let mut session = Session::open("plan", &study)?;
            if let Some(growth) = growth {
                session.scenario = session.scenario.with("input.growth", growth)?;
                session
                    .notes
                    .push(format!("The input is grown to {growth} times its size."));
            }
            plan(session, deadline, price)
        }
        Command::Calibrate { runs, flags } => calibrate(&runs, &flags),
        Command::Init { file, out } => {
            match file.or(out.map(|directory| directory.join(Scenario::FILE))) {
                Some(file) => create(&file, TEMPLATE),
                None => print(TEMPLATE).map(drop),
            }
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "splitsim", &mut script);
            print(&String::from_utf8_lossy(&script)).map(drop)
        }
    }
}

/// A loaded scenario, and where its results go.
struct Session {
    scenario: Scenario,
    notes: Vec<String>,
    warnings: Vec<Finding>,
    delivery: Delivery,
}

impl Session {
    fn open(command: &'static str, study: &Study) -> Result<Self> {
        Self::of(
            command,
            &study.flags.request(study.scenario.as_ref()),
            &study.flags,
            None,
        )
    }

    fn of(
        command: &'static str,
        request: &Request,
        flags: &Flags,
        attempts: Option<&Path>,
    ) -> Result<Self> {
        let (scenario, notes, warnings) = match flags.observed {
            Some(observed) => study::scale_to_observed(request, observed)
                .map(|scaled| (scaled.scenario, scaled.notes, scaled.warnings))?,
            None => (request.load()?, Vec::new(), Vec::new()),
        };
        Ok(Self {
            delivery: Delivery::new(command, &flags.output, attempts)?,
            scenario,
            notes,
            warnings,
        })
    }

    fn working<T>(&self, work: impl FnOnce(&Scenario) -> T) -> T {
        with_progress(std::slice::from_ref(&self.scenario), || {
            work(&self.scenario)
        })
    }

    /// `options` are those of the command that the saved scenario does not hold.
    fn frame(
        &self,
        command: &str,
        options: &[(&str, Option<String>)],
        findings: Vec<Finding>,
    ) -> Frame<'_> {
        let options = options
            .iter()
            .filter_map(|(flag, value)| Some([(*flag).to_owned(), value.clone()?]))
            .flatten();
        let saved = self.delivery.saved_names(&[&self.scenario]);
        Frame {
            scenario: &self.scenario,
            findings: self.warnings.iter().cloned().chain(findings).collect(),
            notes: self.notes.clone(),
            command: [command.to_owned()]
                .into_iter()
                .chain(saved)
                .chain(options)
                .collect(),
            has_pages: self.delivery.has_pages(),
        }
    }
}

fn splits(mut session: Session, want: Option<u32>) -> Result<()> {
    let wish = want
        .map(|count| study::want(&session.scenario, count as usize))
        .transpose()?;
    if let Some(wish) = &wish {
        session.scenario = wish.scenario.clone();
    }
    let splitting = study::splits(&session.scenario)?;
    let frame = session.frame(
        "splits",
        &[],
        diagnose(&session.scenario, Some(&splitting), None),
    );
    session.delivery.send(
        &answers::split(&frame, &splitting, wish.as_ref()),
        &[&session.scenario],
        None,
    )
}

fn records(session: Session) -> Result<()> {
    let splitting = study::splits(&session.scenario)?;
    let frame = session.frame(
        "records",
        &[],
        diagnose(&session.scenario, Some(&splitting), None),
    );
    session.delivery.send(
        &answers::read(&frame, &splitting)?,
        &[&session.scenario],
        None,
    )
}

fn simulate(session: Session) -> Result<()> {
    let (scenario, first) = (&session.scenario, study::first_splits(&session.scenario)?);
    let estimate = session.working(|_| study::simulate_from(&first))?;
    let frame = session.frame(
        "simulate",
        &[],
        diagnose(scenario, Some(&first), Some(&estimate)),
    );
    let attempts = if frame.has_pages || session.delivery.wants_attempts() {
        sample_attempts(&first)?
    } else {
        Vec::new()
    };
    let extra = attempts_csv(&attempts, &scenario.cluster.topology);
    session.delivery.send(
        &answers::simulated(&frame, &estimate, &attempts),
        &[scenario],
        Some(&extra),
    )
}

fn sweep(session: Session) -> Result<()> {
    let (scenario, sweep) = (&session.scenario, session.working(study::sweep)?);
    let frame = session.frame("sweep", &[], study::diagnose_sweep(scenario, &sweep));
    session
        .delivery
        .send(&answers::swept(&frame, &sweep), &[scenario], None)
}

fn tune(session: Session, goal: Goal) -> Result<()> {
    let (scenario, tuning) = (
        &session.scenario,
        session.working(|scenario| study::tune(scenario, goal))?,
    );
    let objective = goal
        .objective
        .to_possible_value()
        .map(|value| value.get_name().to_owned());
    let options = [
        (
            "--objective",
            objective.filter(|_| goal.objective != Default::default()),
        ),
        ("--max-tasks", goal.max_tasks.map(|most| most.to_string())),
    ];
    let frame = session.frame(
        "tune",
        &options,
        diagnose(scenario, None, tuning.current.as_ref().ok()),
    );
    let run_of = |scenario, wanted: bool| {
        if wanted && frame.has_pages {
            sample_attempts(&study::first_splits(scenario)?)
        } else {
            Ok(Vec::new())
        }
    };
    let (before, after) = (
        run_of(scenario, tuning.current.is_ok())?,
        run_of(&tuning.scenario, tuning.size.is_some())?,
    );
    session.delivery.send(
        &answers::tuned(&frame, &tuning, [&before, &after]),
        &[scenario],
        None,
    )
}

fn plan(session: Session, deadline: crate::units::Span, price: Option<f64>) -> Result<()> {
    let (scenario, plan) = (
        &session.scenario,
        session.working(|scenario| study::plan(scenario, deadline))?,
    );
    let options = [
        ("--deadline", Some(deadline.exact())),
        ("--price", price.map(|price| price.to_string())),
    ];
    let frame = session.frame("plan", &options, diagnose(scenario, None, None));
    session
        .delivery
        .send(&answers::planned(&frame, &plan, price), &[scenario], None)
}

fn compare(files: &[PathBuf], flags: &Flags, engines: bool) -> Result<()> {
    let session = Session::of("compare", &flags.request(files.first()), flags, None)?;
    if files.len() < 2 {
        let comparison = session.working(if engines {
            study::compare_engines
        } else {
            study::compare_strategies
        })?;
        let mut frame = session.frame("compare", &[], diagnose(&session.scenario, None, None));
        frame.command.extend(engines.then(|| "--engines".into()));
        return session.delivery.send(
            &answers::compared(&frame, &comparison),
            &[&session.scenario],
            None,
        );
    }
    if engines {
        return Err(Error::input("--engines compares engines on one input")
            .remedy("give at most one scenario"));
    }
    let others = files[1..].iter().map(|file| {
        Session::of("compare", &flags.request(Some(file)), flags, None).map(|other| other.scenario)
    });
    let scenarios: Vec<_> = [Ok(session.scenario.clone())]
        .into_iter()
        .chain(others)
        .collect::<Result<_>>()?;
    let comparison = with_progress(&scenarios, || study::compare(&scenarios))?;
    let findings = comparison.entries.iter().flat_map(|entry| {
        let findings = diagnose(&entry.scenario, None, entry.estimate.as_ref().ok()).into_iter();
        findings.map(|finding| Finding {
            text: format!("In `{}`: {}", entry.name, finding.text),
            ..finding
        })
    });
    let mut frame = session.frame("compare", &[], findings.collect());
    let scenarios: Vec<_> = scenarios.iter().collect();
    frame
        .command
        .splice(1.., session.delivery.saved_names(&scenarios));
    session
        .delivery
        .send(&answers::compared(&frame, &comparison), &scenarios, None)
}

fn calibrate(files: &[PathBuf], flags: &Flags) -> Result<()> {
    let (scenarios, runs): (Vec<_>, Vec<_>) = files
        .iter()
        .cloned()
        .partition(|file| file.extension().is_some_and(|suffix| suffix == "toml"));
    let request = flags.request(scenarios.last());
    let calibrated = match flags.observed {
        Some(observed) if runs.is_empty() => study::scale_to_observed(&request, observed)?,
        None if !runs.is_empty() => study::calibrate(&request, &runs)?,
        _ => {
            return Err(Error::input("give either records of runs or --observed")
                .remedy("a record says more than a remembered time"));
        }
    };
    let (scenario, mut notes) = (calibrated.scenario.clone(), calibrated.notes.clone());
    notes.extend(
        flags
            .output
            .out
            .is_none()
            .then(|| "Nothing was saved: add `--out DIR` to write DIR/scenario.toml.".into()),
    );
    let delivery = Delivery::new("calibrate", &flags.output, None)?;
    let session = Session {
        scenario,
        notes,
        warnings: calibrated.warnings.clone(),
        delivery,
    };
    let frame = session.frame("simulate", &[], diagnose(&session.scenario, None, None));
    session.delivery.send(
        &answers::calibrated(&frame, &calibrated),
        &[&session.scenario],
        None,
    )
}
