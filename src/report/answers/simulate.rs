//! The report of `simulate`.

use serde_json::json;

use super::{Frame, container_time, margin, tasks, time, waves};
use crate::report::document::{Block, Figure, Row, Section, Table};
use crate::report::export::{Values, figures, number};
use crate::report::{Report, plots};
use crate::sim::AttemptRecord;
use crate::study::Estimate;
use crate::units::{counted, percent, significant};

/// `attempts` are those of the first run, if there are to be pages.
pub(crate) fn simulated(
    frame: &Frame,
    estimate: &Estimate,
    attempts: &[AttemptRecord],
) -> Report<'static> {
    let mut document = frame.document("Simulation");
    let part = estimate.bottleneck();
    let bottleneck = part.label();
    let seconds = estimate.parts()[&part];
    let with_margin = format!("{} {}", time(estimate.job.mean), margin(estimate));
    document.headline = format!(
        "The job takes {}. The bottleneck is {bottleneck}, at {} of the time.",
        with_margin.trim_end(),
        percent(seconds / estimate.total().max(1e-9))
    );
    let waves = waves(estimate);
    document.figures = vec![
        Figure::new("Job time", time(estimate.job.mean), margin(estimate)),
        Figure::new("Map tasks", tasks(estimate), &waves),
        Figure::new(
            "Node-local",
            percent(estimate.locality[0]),
            format!("{} of bytes", percent(estimate.local_bytes)),
        ),
        Figure::new("Container time", container_time(estimate), ""),
    ];
    let [node, rack, off_rack] = estimate.locality.map(percent);
    let mut facts = vec![
        format!(
            "{} in {waves}. Container time is {}.",
            counted(estimate.splits.round() as usize, "map task"),
            container_time(estimate)
        ),
        format!(
            "{node} node-local, {rack} rack-local, {off_rack} off-rack; {} of bytes are read locally.",
            percent(estimate.local_bytes)
        ),
        format!(
            "The 95th percentile of {} is {}. The lower bound, for any schedule of these maps, is {}.",
            counted(estimate.runs, "run"),
            time(estimate.job_p95),
            time(estimate.lower_bound)
        ),
    ];
    if estimate.failed_attempts + estimate.killed_attempts >= 0.05 {
        let [failed, killed] = [estimate.failed_attempts, estimate.killed_attempts]
            .map(|count| significant((count * 10.0).round() / 10.0));
        facts.push(format!(
            "In a run, {failed} attempts fail and {killed} are killed, as losing copies or preempted reduces."
        ));
    }
    document.lead.push(Block::List(facts));

    let parts = estimate
        .parts()
        .into_iter()
        .map(|(part, seconds)| (part.label(), seconds))
        .filter(|(_, seconds)| *seconds >= 0.0005 * estimate.total());
    let row = |(name, seconds): (&str, f64)| Row {
        cells: vec![
            name.into(),
            time(seconds).to_string(),
            percent(seconds / estimate.total().max(1e-9)),
        ],
        highlighted: name == bottleneck,
    };
    let table = Block::Table(Table::new(
        &["Part", "Time>", "Share>"],
        parts.map(row).collect(),
    ));
    document.sections = vec![
        Section::new(
            "Where the time goes, with planning before the job",
            [table, plots::where_time_goes(&[("This setting", estimate)])],
        ),
        Section::of_pages(
            "One run",
            frame
                .has_pages
                .then(|| plots::timeline("timeline", "Timeline", attempts, 0.0)),
        ),
        frame.file_sizes(),
    ];
    let mut answer = figures(Ok(estimate));
    let parts: Values = estimate
        .parts()
        .into_iter()
        .map(|(name, seconds)| (<&str>::from(name).to_owned(), number(seconds, 3)))
        .collect();
    answer.extend([
        ("format".into(), json!(frame.scenario.case.format().name())),
        ("bottleneck".into(), json!(part)),
        ("breakdown_s".into(), parts.into()),
    ]);
    frame.report(document, vec![figures(Ok(estimate))], answer)
}
