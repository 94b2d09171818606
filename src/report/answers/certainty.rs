//! How sure an answer is, in sentences.

use crate::case::Case;
use crate::report::words::{capitalised, listed, time};
use crate::study::{
    Estimate, GUESS_FACTOR, Guessed, Interval, LEAST_SAVING, LEAST_SECONDS, Objection, Verdict,
    guessed_costs,
};
use crate::units::{counted, percent};

/// The time's 95% interval. It is empty after too few runs, and beside guessed costs, which are far less sure.
pub(super) fn margin(case: &Case, estimate: &Estimate) -> String {
    match estimate.job.high - estimate.job.mean {
        _ if !estimate.has_interval() || !guessed_costs(case).is_empty() => String::new(),
        // A wide interval leans upwards, and as a margin it would reach below zero.
        half if half > 0.2 * estimate.job.mean => format!(
            "({} to {})",
            time(estimate.planning + estimate.job.low),
            time(estimate.planning + estimate.job.high)
        ),
        half @ ..0.1 if estimate.total() < 10.0 => format!("± {}", time(half)),
        ..0.1 => "± 0.1 s".into(),
        half @ ..1.0 => format!("± {half:.1} s"),
        half => format!("± {}", time(half)),
    }
}

/// `the cost of starting a task and the processing rate are guesses`.
pub(super) fn what_is_guessed(costs: &[&str]) -> String {
    let name = |&cost: &&str| match cost {
        "startup" => "the time to start a task",
        "open" => "the time to open a file",
        "rate" => "the processing rate",
        _ => "the size of the map output",
    };
    let names: Vec<_> = costs.iter().map(name).collect();
    format!(
        "{} {}",
        listed(&names),
        if names.len() == 1 {
            "is a guess"
        } else {
            "are guesses"
        }
    )
}

/// The range of the time, and of the gain if there is one, over the guessed costs.
pub(super) fn over_guesses(guessed: &Guessed) -> String {
    let mut text = format!(
        "{}. If the guesses are off by a factor of {GUESS_FACTOR}, either way, the job takes {} to {}",
        capitalised(&what_is_guessed(&guessed.costs)),
        time(guessed.total_s.low),
        time(guessed.total_s.high)
    );
    match guessed.time_ratio {
        Some(ratio) if ratio.high < 1.0 => {
            text += &format!(", and the change saves {}.", savings(ratio.low, ratio.high))
        }
        Some(_) => {
            text += ". The change may then save no time at all, so calibrate before you rely on it."
        }
        None => text += ".",
    }
    text
}

/// The shares saved between two ratios, rounded outwards so that the range has a width and claims no more than is known.
pub(super) fn savings(low: f64, high: f64) -> String {
    let least = (100.0 * (1.0 - high)).floor();
    let most = (100.0 * (1.0 - low)).ceil().max(least + 1.0);
    if most >= 100.0 {
        format!("over {least:.0}%")
    } else {
        format!("{least:.0}% to {most:.0}%")
    }
}

/// How sure a change's gain is: over the guesses if there are any, and else over the runs.
pub(super) fn of_gain(
    guessed: Option<&Guessed>,
    ratio: Option<Interval>,
    estimate: &Estimate,
) -> Option<String> {
    match (guessed, ratio) {
        (Some(guessed), _) => Some(over_guesses(guessed)),
        (None, Some(ratio)) if ratio.high < 1.0 => Some(format!(
            "On {}, the change saves {} of the time, with 95% confidence.",
            counted(estimate.runs, "fresh run"),
            savings(ratio.low, ratio.high)
        )),
        _ => None,
    }
}

/// Why a change is not worth making, as a clause. `held` is what a task holds.
pub(super) fn objection(verdict: &Verdict, held: &str) -> Option<String> {
    Some(match verdict.objection? {
        Objection::SavesTooLittle => format!(
            "a change must save at least {} and at least {LEAST_SECONDS} s",
            percent(LEAST_SAVING)
        ),
        Objection::WithinNoise => "its gain cannot be told from noise".into(),
        Objection::Unfair => {
            format!("it takes more in {held} time from other jobs than it gains in speed")
        }
        Objection::FailsMoreOften => "it fails more often".into(),
        Objection::SlowerOnSomeNight => {
            let lost = verdict.nights.iter().find(|night| !night.holds)?;
            format!(
                "it may be slower on a night {}",
                super::nights::described(lost.night)
            )
        }
    })
}
