//! The charts of `tune`.

use super::{Frame, size_label};
use crate::format::SizeUnit;
use crate::report::chart::{Mark, Plot, Point, Role, Series, Unit};
use crate::report::document::Block;
use crate::report::plots::{axis, curves, is_wide, wave_guides};
use crate::report::words::{capitalised, total};
use crate::sim::AttemptRecord;
use crate::study::{Advice, Estimate, Objective, Tried};

/// What only tables and pages show. Each is empty if nothing will show it.
pub(crate) struct Evidence {
    pub curve: Vec<Tried>,
    /// The attempts of one run today, and of one after the change.
    pub before: Vec<AttemptRecord>,
    pub after: Vec<AttemptRecord>,
}

pub(super) fn timelines(frame: &Frame, advice: &Advice, evidence: &Evidence) -> Vec<Block> {
    // One scale shows the gain best, unless it would squeeze the shorter run flat.
    let today = advice.current.as_ref().map_or(0.0, |today| today.job.mean);
    let until = if today < 3.0 * advice.estimate.job.mean {
        today
    } else {
        0.0
    };
    let runs = [
        ("timeline-today", "Today", &evidence.before),
        ("timeline-advised", "With the advice", &evidence.after),
    ];
    let made = runs
        .into_iter()
        .filter(|(.., attempts)| !attempts.is_empty());
    made.map(|(name, title, attempts)| frame.timeline(name, title, attempts, until))
        .collect()
}

pub(super) fn curve(frame: &Frame, advice: &Advice, tried: &[Tried]) -> Option<Block> {
    let (case, objective) = (frame.case(), advice.goal.objective);
    let voice = frame.voice();
    let text = |estimate: &Estimate| match objective {
        Objective::Time => total(estimate),
        Objective::Cost => voice.held(estimate),
    };
    let by_format: Vec<_> = tried
        .chunk_by(|one, other| one.format == other.format)
        .collect();
    let series = |(colour, tried): (usize, &&[Tried])| {
        let point = |(size, estimate): (f64, &Estimate)| Point {
            x: size,
            y: objective.figure(estimate),
            band: None,
            tip: format!(
                "{}: {}, {}",
                size_label(case, size as u64),
                text(estimate),
                voice.tasks(estimate)
            ),
        };
        Series {
            name: if tried[0].format == case.format() {
                "Files read as today"
            } else {
                "Files combined"
            }
            .into(),
            joined: true,
            colour,
            dashed: false,
            points: runnable(tried).into_iter().map(point).collect(),
        }
    };
    let size = format!("{} size", voice.words.split);
    let x_axis = match case.scan().size_unit() {
        SizeUnit::Lines => axis("Lines a task", Unit::Number, true),
        _ => axis(&capitalised(&size), Unit::Bytes, true),
    };
    let (label, unit) = frame.measure(objective);
    let mut plot = curves(
        x_axis,
        &label,
        unit,
        by_format.iter().enumerate().map(series).collect(),
    );
    plot.guides = wave_guides(&runnable(by_format.first()?));
    plot.refused = tried
        .iter()
        .filter(|tried| tried.estimate.is_err())
        .map(|tried| tried.split_size as f64)
        .collect();

    let mark = |role, name: &str, size: u64, estimate: &Estimate| Mark {
        x: size as f64,
        y: objective.figure(estimate),
        label: format!("{name}: {}", text(estimate)),
        role,
    };
    let size_today = |estimate: &Estimate| {
        case.scan()
            .split_size()
            .unwrap_or((case.scan().amount() as f64 / estimate.splits.max(1.0)) as u64)
    };
    if advice.is_a_change() {
        let size = advice
            .proposal
            .split_size()
            .unwrap_or_else(|| size_today(&advice.estimate));
        plot.marks
            .push(mark(Role::Best, "Advised", size, &advice.estimate));
    }
    plot.marks.extend(
        advice
            .current
            .iter()
            .map(|today| mark(Role::Current, "Today", size_today(today), today)),
    );
    plot.y.log |= is_wide(plot.marks.iter().map(|mark| mark.y));
    let remark = "The curve is for today's input and cluster. The advice is the best over all nights, which may not be its lowest point";
    let title = format!("{} by {size}", label.trim_end_matches(", with planning"));
    Some(frame.chart("job-time", &title, remark, Plot::Curves(plot)))
}

fn runnable(tried: &[Tried]) -> Vec<(f64, &Estimate)> {
    tried
        .iter()
        .filter_map(|tried| Some((tried.split_size as f64, tried.estimate.as_ref().ok()?)))
        .collect()
}
