//! Splits whose number or size wastes time.

use super::{Case, Check, Finding};
use crate::conf::{Engine, Format, Prop};
use crate::dataset::Traits;
use crate::split::{Chunk, Partitions};
use crate::study::runs::{Runs, estimate};
use crate::study::search::tidy;
use crate::study::splitting::Dial;
use crate::units::{Bytes, Span, counted, grouped, percent};

pub(super) const CHECKS: &[Check] = &[
    unsplittable_straggler,
    just_past_a_wave,
    one_line_a_map,
    mostly_startup,
    empty_tasks,
    dropped_nested_files,
    unknown_lzo,
];

impl Case<'_> {
    fn seconds_for(&self, chunk: Chunk) -> f64 {
        chunk.length as f64 * self.scenario.dataset.kind(chunk.file).compression
            / self.scenario.costs().rate.0
    }

    /// The seconds that all tasks spend starting, and the rest of their time.
    fn starting_and_working(&self) -> (f64, f64) {
        let costs = self.scenario.costs();
        let starts = if self.scenario.format().engine() == Engine::Tez {
            self.slots.unwrap_or(1).min(self.splits.len() as u64)
        } else {
            self.splits.len() as u64
        };
        let working = self.scenario.dataset.uncompressed() / costs.rate.0
            + costs.open.secs() * self.splits.all_chunks().len() as f64;
        (costs.startup.secs() * starts as f64, working)
    }
}

fn unsplittable_straggler(case: &Case) -> Option<Finding> {
    let (scenario, dataset) = (case.scenario, &case.scenario.dataset);
    if dataset
        .kinds()
        .iter()
        .all(crate::dataset::Kind::is_splittable)
    {
        return None;
    }
    let whole = case
        .splits
        .all_chunks()
        .iter()
        .filter(|chunk| !dataset.kind(chunk.file).is_splittable());
    let longest = *whole.max_by(|one, other| {
        case.seconds_for(**one)
            .total_cmp(&case.seconds_for(**other))
    })?;
    let (starting, working) = case.starting_and_working();
    let size = scenario.split_size().unwrap_or(dataset.block_sizes().1);
    if longest.length < size.saturating_mul(2)
        || case.seconds_for(longest) < 0.8 * (starting + working) / case.slots? as f64
    {
        return None;
    }
    let splittable = scenario
        .edited(|draft| {
            draft.spec.traits.push(Traits {
                splittable: Some(true),
                ..Traits::default()
            })
        })
        .ok()?;
    // Later runs of a generated population have other files than the one that is named.
    let runs = Runs::within(if scenario.is_drawn() { 1 } else { 20_000 });
    let [now, then] =
        [scenario, &splittable].map(|scenario| estimate(scenario, runs).map(|it| it.job.mean));
    let (now, then) = (now.ok()?, then.ok()?);
    (then < 0.8 * now).then(|| {
        Finding::new(format!(
            "{}`{}` ({}) cannot be split, and its one task sets the job's time of about {}. If such files could be split, it would be about {}. \
             Store them as bzip2, in a container format or in smaller pieces.",
            if scenario.is_drawn() { "In the first run, " } else { "" }, dataset.path(longest.file),
            Bytes(longest.length),
            Span::from_secs(now),
            Span::from_secs(then)
        ))
    })
}

fn just_past_a_wave(case: &Case) -> Option<Finding> {
    let (scenario, count) = (case.scenario, case.splits.len() as u64);
    let slots = case
        .slots
        .filter(|_| scenario.knows_cluster_size() && count > 0)?;
    let (waves, over) = ((count - 1) / slots, (count - 1) % slots + 1);
    if !(1..=4).contains(&waves) || over > (slots / 8).max(1) || slots < 4 {
        return None;
    }
    // Short tasks run last, and cost little in a wave of their own.
    let mut lengths: Vec<_> = (0..case.splits.len())
        .map(|split| case.splits.length(split))
        .collect();
    lengths.sort_unstable();
    if lengths[over as usize - 1].saturating_mul(3) < lengths[lengths.len() / 2] {
        return None;
    }
    let (size, fitted) = Dial::new(scenario)
        .bracket((waves * slots) as usize, 0.01)
        .ok()?[1];
    let text = format!(
        "{} are {over} more than {} of {} slots, so a further wave runs almost empty.",
        counted(count as usize, "task"),
        counted(waves as usize, "full wave"),
        grouped(slots)
    );
    Some(match fitted as u64 <= waves * slots {
        true => Finding::new(text).set(scenario.settings_for(tidy(size as f64))),
        false => case.with_larger_splits(Finding::new(text), 2 * lengths[lengths.len() / 2]),
    })
}

fn one_line_a_map(case: &Case) -> Option<Finding> {
    let is_default = case
        .scenario
        .conf()
        .setting(Prop::LinesPerMap)
        .is_none_or(|setting| !setting.origin.typed)
        && !case.scenario.conf().is_changed(Prop::LinesPerMap);
    let text = format!(
        "`nline` is left at one line a map, which makes {}.",
        counted(case.splits.len(), "task")
    );
    let lines = (case.splits.len() as u64)
        .div_ceil(case.slots.unwrap_or(100))
        .max(2);
    (case.scenario.format() == Format::NLine && is_default && case.splits.len() > 1)
        .then(|| Finding::new(text).set([(Prop::LinesPerMap, lines)]))
}

fn mostly_startup(case: &Case) -> Option<Finding> {
    let ((starting, working), count) = (case.starting_and_working(), case.splits.len());
    // Within one wave, start-ups overlap and fewer tasks would not be faster.
    if starting <= working || count as u64 <= case.slots?.min(500) || one_line_a_map(case).is_some()
    {
        return None;
    }
    let text = format!(
        "Start-up is {} of the time of these {}: each takes {} to start and {} to work.",
        percent(starting / (starting + working)),
        counted(count, "task"),
        case.scenario.costs().startup,
        Span::from_secs(working / count as f64)
    );
    Some(case.with_larger_splits(Finding::new(text), 2 * case.roomy_size()))
}

fn empty_tasks(case: &Case) -> Option<Finding> {
    let dataset = &case.scenario.dataset;
    let group = dataset
        .kinds()
        .iter()
        .filter_map(|kind| kind.traits.row_group)
        .max()
        .filter(|group| group.0 > 0)?;
    let reads_nothing = |split: &usize| {
        case.splits
            .chunks(*split)
            .iter()
            .all(|chunk| dataset.read_for(chunk.file, chunk.range()).is_empty())
    };
    // An empty file is not the row groups' doing.
    let empty = (0..case.splits.len())
        .filter(|&split| case.splits.length(split) > 0)
        .filter(reads_nothing)
        .count();
    let text = format!(
        "{} of {} would read nothing: a row group of {group} goes whole to the task that holds its middle.",
        grouped(empty as u64),
        counted(case.splits.len(), "task")
    );
    let is_smaller = case.scenario.split_size().is_none_or(|size| size < group.0);
    (empty > 0).then(|| {
        Finding::new(text).set(
            case.scenario
                .settings_for(group.0)
                .into_iter()
                .filter(|_| is_smaller),
        )
    })
}

fn dropped_nested_files(case: &Case) -> Option<Finding> {
    let scenario = case.scenario;
    if scenario.splitter() != Format::Hive || scenario.conf().flag(Prop::Recursive) {
        return None;
    }
    let nested: Vec<_> = Partitions::of(&scenario.dataset).nested().collect();
    let text = format!(
        "Hive silently skips {} below their partitions, such as `{}`.",
        counted(nested.len(), "file"),
        scenario.dataset.path(*nested.first()?)
    );
    Some(Finding::new(text).set([(Prop::Recursive, true)]))
}

fn unknown_lzo(case: &Case) -> Option<Finding> {
    let dataset = &case.scenario.dataset;
    let cut =
        case.splits.all_chunks().iter().filter(|chunk| {
            chunk.offset > 0 && dataset.kind(chunk.file).traits.splittable.is_none()
        });
    let path = cut
        .map(|chunk| dataset.path(chunk.file))
        .find(|path| path.ends_with(".lzo"))?;
    let text = format!(
        "`{path}` is cut like plain text, as a stock Hadoop would. With the LZO codec installed it is one split unless it is indexed."
    );
    Some(Finding::new(text).set([(Prop::Codecs, "com.hadoop.compression.lzo.LzopCodec")]))
}
