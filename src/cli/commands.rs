//! Each command: load, study, report, deliver.

use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::arguments::{Arguments, Command, Flags, Study};
use super::delivery::{Delivery, Status};
use super::progress::with_progress;
use super::staging::create;
use super::stdout::print;
use crate::calibrate::scale_to_observed;
use crate::finding::Finding;
use crate::report::answers::{self, Evidence, Frame, Simulated};
use crate::report::{Context, Report, Topic, attempts_csv};
use crate::scenario::{Request, Scenario, TEMPLATE};
use crate::study::{self, Goal, Objective, Runner, Splitting, diagnose};
use crate::units::Span;
use crate::{Error, Result};

pub(super) fn run(command: Command) -> Result<Status> {
    match command {
        Command::Splits { study, want } => splits(Session::open("splits", &study)?, want),
        Command::Records { study } => records(Session::open("records", &study)?),
        Command::Simulate {
            study,
            vary,
            attempts,
        } if vary.vary.is_empty() => simulate(Session::new(
            "simulate",
            &study.request(),
            &study.flags,
            attempts.as_deref(),
        )?),
        Command::Simulate { study, vary, .. } | Command::Sweep { study, vary } => {
            sweep(Session::new(
                "sweep",
                &Request {
                    vary: vary.vary,
                    ..study.request()
                },
                &study.flags,
                None,
            )?)
        }
        Command::Compare {
            scenarios,
            flags,
            engines,
        } => match scenarios.as_slice() {
            [] | [_] => compare_on_one_input(
                Session::new("compare", &flags.request(scenarios.first()), &flags, None)?,
                engines,
            ),
            _ if engines => Err(Error::input("--engines compares engines on one input")
                .remedy("give at most one scenario")),
            [first, others @ ..] => compare_scenarios(first, others, &flags),
        },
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
        } => plan(Session::open("plan", &study)?, deadline, price, growth),
        Command::Calibrate { runs, flags } => calibrate(&runs, &flags),
        Command::Init { file, out } => {
            match file.or(out.map(|directory| directory.join(Scenario::FILE))) {
                Some(file) => create(&file, TEMPLATE).map(|()| Status::Done),
                None => print(TEMPLATE).map(|_| Status::Done),
            }
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "splitsim", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|_| Status::Done)
        }
    }
}

/// A loaded scenario, and where its results go.
struct Session {
    scenario: Scenario,
    /// The command that makes the answer again from the saved scenario.
    command: &'static str,
    /// Its options that the saved scenario does not hold.
    options: Vec<String>,
    notes: Vec<String>,
    /// Those that came of loading it.
    findings: Vec<Finding>,
    delivery: Delivery,
}

impl Session {
    fn open(command: &'static str, study: &Study) -> Result<Self> {
        Self::new(command, &study.request(), &study.flags, None)
    }

    fn new(
        command: &'static str,
        request: &Request,
        flags: &Flags,
        attempts: Option<&Path>,
    ) -> Result<Self> {
        let (scenario, notes, findings) = match flags.observed {
            Some(observed) => scale_to_observed(request, observed)
                .map(|scaled| (scaled.scenario, scaled.notes, scaled.findings))?,
            None => (request.load()?, Vec::new(), Vec::new()),
        };
        let delivery = Delivery::new(command, &flags.output, attempts)?;
        Ok(Self {
            scenario,
            command,
            options: Vec::new(),
            notes,
            findings,
            delivery,
        })
    }

    fn frame(&self, topic: Topic, findings: Vec<Finding>) -> Frame<'_> {
        let findings = self.findings.iter().cloned().chain(findings).collect();
        let saved = self.delivery.saved_names(&[&self.scenario]);
        Frame {
            scenario: &self.scenario,
            context: Context::new(&self.scenario, topic, findings, &self.notes),
            command: [self.command.to_owned()]
                .into_iter()
                .chain(saved)
                .chain(self.options.clone())
                .collect(),
            has_pages: self.delivery.has_pages(),
        }
    }

    fn send(&self, report: &Report) -> Result<Status> {
        self.delivery.send(report, &[&self.scenario], None)
    }
}

fn splits(mut session: Session, want: Option<u32>) -> Result<Status> {
    let nearest = want
        .map(|count| study::nearest_to(&session.scenario.case, count as usize))
        .transpose()?;
    if let Some(nearest) = &nearest {
        session.scenario = session.scenario.with_properties(&nearest.properties)?;
    }
    let splitting = crate::splits(&session.scenario)?;
    let frame = session.frame(
        Topic::Splits,
        diagnose(splitting.case, Some(&splitting), None),
    );
    session.send(&answers::split(&frame, &splitting, nearest.as_ref()))
}

fn records(session: Session) -> Result<Status> {
    let splitting = crate::splits(&session.scenario)?;
    let frame = session.frame(
        Topic::Splits,
        diagnose(splitting.case, Some(&splitting), None),
    );
    session.send(&answers::read(&frame, &splitting)?)
}

fn simulate(session: Session) -> Result<Status> {
    const RUNS_WORTH_GUESSES: usize = 10;
    let case = &session.scenario.case;
    let first = Splitting::of_first_run(case)?;
    let estimate = with_progress(|runner| runner.estimate_from(&first))?;
    let frame = session.frame(Topic::Time, diagnose(case, Some(&first), Some(&estimate)));
    let attempts = if frame.has_pages || session.delivery.wants_attempts() {
        first.attempts()?
    } else {
        Vec::new()
    };
    // The guesses take runs of their own, which are not worth making for a program, or for someone who asked for few.
    let runner = Runner::default();
    let is_read = session.delivery.shows_answer();
    let simulated = Simulated {
        estimate: &estimate,
        guessed: (is_read && case.runs() >= RUNS_WORTH_GUESSES)
            .then(|| study::over_guesses(&runner, case, &estimate, None))
            .flatten(),
        with_full_output: is_read
            .then(|| study::with_full_output(&runner, case))
            .flatten(),
        attempts: &attempts,
    };
    let report = answers::simulated(&frame, &simulated);
    session.delivery.send(
        &report,
        &[&session.scenario],
        Some(&attempts_csv(&attempts, &case.cluster().topology)),
    )
}

fn sweep(session: Session) -> Result<Status> {
    let case = &session.scenario.case;
    let grid = session.scenario.grid()?;
    let sweep = with_progress(|runner| study::sweep(runner, case, grid))?;
    session.send(&answers::swept(
        &session.frame(Topic::Time, sweep.findings(case)),
        &sweep,
    ))
}

fn tune(mut session: Session, goal: Goal) -> Result<Status> {
    if goal.objective == Objective::Cost {
        session
            .options
            .extend(["--objective".into(), "cost".into()]);
    }
    if let Some(most) = goal.max_tasks {
        session
            .options
            .extend(["--max-tasks".into(), most.to_string()]);
    }
    let case = &session.scenario.case;
    let advice = with_progress(|runner| study::tune(runner, case, goal))?;
    let frame = session.frame(Topic::Advice, advice.findings(case));
    let run_of = |case, wanted: bool| {
        if wanted && frame.has_pages {
            Splitting::of_first_run(case)?.attempts()
        } else {
            Ok(Vec::new())
        }
    };
    let evidence = Evidence {
        curve: if session.delivery.wants_csv() {
            with_progress(|runner| advice.curve(runner))
        } else {
            Vec::new()
        },
        before: run_of(case, advice.current.is_ok())?,
        after: run_of(&advice.proposal.case, advice.is_a_change())?,
    };
    session.send(&answers::tuned(&frame, &advice, &evidence))
}

fn plan(
    mut session: Session,
    deadline: Span,
    price: Option<f64>,
    growth: Option<f64>,
) -> Result<Status> {
    if let Some(growth) = growth {
        session.scenario = session.scenario.with("input.growth", growth)?;
        session
            .notes
            .push(format!("The input is grown to {growth} times its size."));
    }
    session
        .options
        .extend(["--deadline".into(), deadline.exact()]);
    if let Some(price) = price {
        session
            .options
            .extend(["--price".into(), price.to_string()]);
    }
    let case = &session.scenario.case;
    let plan = with_progress(|runner| study::plan(runner, case, deadline))?;
    session.send(&answers::planned(
        &session.frame(Topic::Advice, plan.findings(case)),
        &plan,
        price,
    ))
}

fn compare_on_one_input(mut session: Session, engines: bool) -> Result<Status> {
    if engines {
        session.options.push("--engines".into());
    }
    let case = &session.scenario.case;
    let compare = if engines {
        study::compare_engines
    } else {
        study::compare_strategies
    };
    let comparison = with_progress(|runner| compare(runner, case))?;
    session.send(&answers::compared(
        &session.frame(
            Topic::Time,
            study::without_rivals(diagnose(case, None, None)),
        ),
        &comparison,
    ))
}

fn compare_scenarios(first: &PathBuf, others: &[PathBuf], flags: &Flags) -> Result<Status> {
    let mut session = Session::new("compare", &flags.request(Some(first)), flags, None)?;
    let mut scenarios = vec![session.scenario.clone()];
    for file in others {
        let request = flags.request(Some(file));
        scenarios.push(match flags.observed {
            Some(observed) => scale_to_observed(&request, observed)?.scenario,
            None => request.load_beside(&session.scenario)?,
        });
    }
    // More has been read by now that no result may replace.
    session.delivery = Delivery::new("compare", &flags.output, None)?;

    let cases: Vec<_> = scenarios
        .iter()
        .map(|scenario| (scenario.name(), &scenario.case))
        .collect();
    let comparison = with_progress(|runner| study::compare(runner, &cases))?;
    let mut findings = Vec::new();
    for entry in &comparison.entries {
        for finding in diagnose(&entry.case, None, entry.estimate.as_ref().ok()) {
            findings.push(Finding {
                message: format!("In `{}`: {}", entry.name, finding.message),
                ..finding
            });
        }
    }
    let scenarios: Vec<_> = scenarios.iter().collect();
    let mut frame = session.frame(Topic::Time, findings);
    frame
        .command
        .splice(1.., session.delivery.saved_names(&scenarios));
    session
        .delivery
        .send(&answers::compared(&frame, &comparison), &scenarios, None)
}

fn calibrate(files: &[PathBuf], flags: &Flags) -> Result<Status> {
    let is_scenario = |file: &PathBuf| file.extension().is_some_and(|suffix| suffix == "toml");
    let (scenarios, runs): (Vec<_>, Vec<_>) = files.iter().cloned().partition(is_scenario);
    let request = flags.request(scenarios.last());
    let calibrated = match flags.observed {
        Some(observed) if runs.is_empty() => scale_to_observed(&request, observed)?,
        None if !runs.is_empty() => crate::calibrate(&request, &runs)?,
        _ => {
            return Err(Error::input("give either records of runs or --observed")
                .remedy("a record says more than a remembered time"));
        }
    };
    let mut notes = calibrated.notes.clone();
    if flags.output.out.is_none() {
        notes.push("Nothing was saved: add `--out DIR` to write DIR/scenario.toml.".into());
    }
    let session = Session {
        scenario: calibrated.scenario.clone(),
        command: "simulate",
        options: Vec::new(),
        notes,
        findings: calibrated.findings.clone(),
        delivery: Delivery::new("calibrate", &flags.output, None)?,
    };
    let frame = session.frame(Topic::Time, crate::findings(&session.scenario));
    session.send(&answers::calibrated(&frame, &calibrated))
}
