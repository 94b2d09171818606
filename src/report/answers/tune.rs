//! The report of `tune`: the answer, then how sure it is, then why.

use super::certainty::{objection, of_gain, over_guesses, savings};
use super::tune_charts::{Evidence, curve, timelines};
use super::{Frame, caution, figure_table, nights, paste, size_label};
use crate::case::Case;
use crate::format::SizeUnit;
use crate::report::Report;
use crate::report::context::sentence;
use crate::report::document::{Block, Figure, Section};
use crate::report::words::{
    Voice, capitalised, change, held_seconds, listed, task_count, time, total,
};
use crate::study::{Advice, Compacted, Estimate, Objective, Step, Verdict};
use crate::units::{Bytes, counted, percent};

pub(crate) fn tuned(frame: &Frame, advice: &Advice, evidence: &Evidence) -> Report<'static> {
    let mut document = frame.document("Tuning report");
    let compaction_leads = advice
        .compacted
        .as_ref()
        .filter(|compacted| compacted.gains_most);
    document.headline = match compaction_leads {
        Some(compacted) if advice.is_a_change() => format!(
            "{} The best that settings can do is less. {}",
            compacting(compacted, advice),
            headline(frame, advice)
        ),
        Some(compacted) => format!(
            "{} No change of settings is worth making.",
            compacting(compacted, advice)
        ),
        None => headline(frame, advice),
    };
    document.figures = key_figures(frame.voice(), advice);
    document.lead = if advice.is_a_change() {
        for_a_change(frame, advice)
    } else {
        for_no_change(frame, advice)
    };
    let also_compact = advice
        .compacted
        .iter()
        .filter(|compacted| !compacted.gains_most);
    document
        .lead
        .extend(also_compact.map(|compacted| Block::Paragraph(compacting(compacted, advice))));

    let mut settings = Vec::from_iter(
        advice
            .current
            .iter()
            .map(|today| ("Today", frame.case(), today)),
    );
    settings.extend(advice.is_a_change().then_some((
        "Advised",
        &advice.proposal.case,
        &advice.estimate,
    )));
    let bars: Vec<_> = settings
        .iter()
        .map(|&(name, _, estimate)| (name, estimate))
        .collect();
    let on_nights = advice
        .verdict
        .as_ref()
        .map_or(&[][..], |verdict| &verdict.nights);
    let name = if advice.is_a_change() {
        "Advised"
    } else {
        "Passed over"
    };
    document.sections = vec![
        Section::new("In figures", [Block::Table(figure_table(&settings))]),
        nights::section(frame, ["Today", name], on_nights, advice.goal.objective),
        Section::of_pages(
            "Every size that was tried",
            curve(frame, advice, &evidence.curve),
        ),
        Section::of_pages("Where the time goes", [frame.time_by_part(&bars)]),
        Section::of_pages("One run", timelines(frame, advice, evidence)),
        frame.file_sizes(),
    ];
    frame.report(document, &evidence.curve, advice)
}

/// The steps as orders, in lower case. `largest` is the largest split that they make, if that is known.
fn orders(case: &Case, steps: &[Step], largest: Option<u64>) -> String {
    let split = case.engine().words().split;
    let order = |step: &Step| match *step {
        Step::SplitSize { size, .. } if case.scan().size_unit() == SizeUnit::Lines => {
            format!("give each task {}", size_label(case, size))
        }
        Step::SplitSize {
            size,
            combines: true,
        } => format!(
            "combine the files into {split}s of {}",
            size_label(case, size)
        ),
        Step::SplitSize { size, .. }
            if largest.is_some_and(|largest| largest < size - size / 10) =>
        {
            format!("allow {split}s of up to {}", size_label(case, size))
        }
        Step::SplitSize {
            size,
            combines: false,
        } => format!("use {split}s of {}", size_label(case, size)),
        Step::Other(ref adjustment) => adjustment.summary.clone(),
    };
    listed(&steps.iter().map(order).collect::<Vec<_>>())
}

fn headline(frame: &Frame, advice: &Advice) -> String {
    let after = &advice.estimate;
    if !advice.is_a_change() {
        return format!(
            "Today's setting is already fine, at {}: no change to it is worth making.",
            total(after)
        );
    }
    let orders = capitalised(&orders(
        frame.case(),
        &advice.proposal.steps,
        advice.largest_split,
    ));
    match &advice.current {
        Ok(today)
            if advice
                .goal
                .max_tasks
                .is_some_and(|most| today.splits > most as f64) =>
        {
            format!(
                "Today's {} are more than `--max-tasks` allows. {orders}: {} instead of {}.",
                frame.voice().tasks(today),
                total(after),
                total(today)
            )
        }
        Ok(today) if advice.goal.objective == Objective::Cost => format!(
            "{orders}: {} instead of {}. The job then takes {} instead of {}.",
            frame.voice().held(after),
            held_seconds(today),
            total(after),
            total(today)
        ),
        Ok(today) => format!(
            "{orders}: {} instead of {}, {}.",
            total(after),
            total(today),
            change(after.total() / today.total())
        ),
        Err(refusal) => format!(
            "Today's setting would be refused: {}. {orders}, which takes {}.",
            refusal.message(),
            total(after)
        ),
    }
}

fn compacting(compacted: &Compacted, advice: &Advice) -> String {
    let cost = &compacted.compaction;
    let repaid = cost
        .runs_to_repay
        .map(|runs| format!(", and pays after {}", counted(runs as usize, "run")));
    format!(
        "Compacting the input to files of {} would bring the job from {} to {}. That takes about {}, once{}.",
        Bytes(cost.file_size),
        total(&advice.estimate),
        time(compacted.total_s),
        time(cost.seconds),
        repaid.unwrap_or_default()
    )
}

fn for_a_change(frame: &Frame, advice: &Advice) -> Vec<Block> {
    let verdict = advice.verdict.as_ref();
    let mut blocks = paste("", &advice.proposal.case, &advice.fix);
    let sentences = [
        verdict.and_then(|verdict| nights::summary(&verdict.nights, advice.goal.objective)),
        of_gain(
            advice.guessed.as_ref(),
            verdict.and_then(|verdict| verdict.time_ratio),
            &advice.estimate,
        ),
        Some(reason(frame.voice(), advice)),
    ];
    blocks.extend(sentences.into_iter().flatten().map(Block::Paragraph));
    blocks.push(Block::List(side_effects(frame, advice)));
    blocks
}

fn for_no_change(frame: &Frame, advice: &Advice) -> Vec<Block> {
    let held = frame.voice().words.held;
    let objective = advice.goal.objective;
    let gains = |verdict: &&Verdict| {
        objective.figure(&verdict.estimate) < objective.figure(&advice.estimate)
    };
    let nearest = advice.verdict.as_ref().filter(gains).and_then(|verdict| {
        Some(format!(
            "The best other choice is to {}, which takes {}, but {}.",
            orders(frame.case(), &advice.passed_over, None),
            total(&verdict.estimate),
            objection(verdict, held)?
        ))
    });
    let sentences = [nearest, advice.guessed.as_ref().map(over_guesses)];
    sentences
        .into_iter()
        .flatten()
        .map(Block::Paragraph)
        .collect()
}

/// What becomes of the tasks, and the part of the time that falls most.
fn reason(voice: Voice, advice: &Advice) -> String {
    let after = &advice.estimate;
    let mut text = format!(
        "the job then runs {} in {}",
        voice.tasks(after),
        voice.waves(after)
    );
    let Ok(today) = &advice.current else {
        return sentence(&text);
    };
    if task_count(today) != task_count(after) {
        text += &format!(", where today it runs {}", task_count(today));
    }
    let fall = |part| today.parts()[&part] - after.parts()[&part];
    let falls_most = after
        .parts()
        .into_keys()
        .max_by(|&one, &other| fall(one).total_cmp(&fall(other)));
    if let Some(part) = falls_most.filter(|_| after.total() < today.total()) {
        let [before, then] = [today, after].map(|estimate| time(estimate.parts()[&part]));
        text += &format!(
            ". The largest gain is in {}, which falls from {before} to {then}",
            voice.part(part)
        );
    }
    sentence(&text)
}

fn side_effects(frame: &Frame, advice: &Advice) -> Vec<String> {
    let (case, after) = (&advice.proposal.case, &advice.estimate);
    let today = advice.current.as_ref().ok();
    let instead = |figure: fn(&Estimate) -> String| {
        today.map_or(String::new(), |today| {
            format!(" instead of {}", figure(today))
        })
    };
    let mut effects = Vec::new();
    if advice.proposal.split_size().is_some() {
        effects.extend(
            advice
                .largest_split
                .map(|bytes| format!("The largest task reads {}.", Bytes(bytes))),
        );
        if !case.has_reduces() {
            let files = counted(after.splits.round() as usize, "output file");
            effects.push(format!(
                "If each task writes a file, the job makes {files}{}.",
                instead(task_count)
            ));
        }
    }
    effects.push(format!(
        "A run takes {}{}.",
        frame.voice().held(after),
        instead(held_seconds)
    ));
    let of_steps = advice.proposal.steps.iter().filter_map(|step| match step {
        Step::Other(adjustment) => adjustment.caution,
        Step::SplitSize { .. } => None,
    });
    effects.extend(of_steps.chain(caution(&advice.fix)).map(String::from));
    effects
}

fn key_figures(voice: Voice, advice: &Advice) -> Vec<Figure> {
    let today = advice
        .current
        .as_ref()
        .ok()
        .filter(|_| advice.is_a_change());
    let figure = |label: &str, of: fn(&Estimate) -> String| {
        Figure::new(
            label,
            of(&advice.estimate),
            today.map_or(String::new(), |today| format!("from {}", of(today))),
        )
    };
    let mut figures = vec![figure("Time, with planning", total)];
    let ratio = advice
        .verdict
        .as_ref()
        .and_then(|verdict| verdict.time_ratio);
    if let Some(ratio) = ratio.filter(|ratio| today.is_some() && ratio.high < 1.0) {
        let range = match advice
            .guessed
            .as_ref()
            .and_then(|guessed| guessed.time_ratio)
        {
            Some(range) if range.high >= 1.0 => "if the guessed costs are right".into(),
            Some(range) => format!("{} over the guessed costs", savings(range.low, range.high)),
            None => savings(ratio.low, ratio.high),
        };
        figures.push(Figure::new("Time saved", percent(1.0 - ratio.mean), range));
    }
    figures.push(figure(&voice.tasks_heading(), task_count));
    figures.push(figure(&voice.held_heading(), held_seconds));
    figures
}
