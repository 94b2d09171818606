//! Splits whose number, size or content wastes time.

use std::sync::Arc;

use super::{Check, Examined};
use crate::conf::{Prop, Properties};
use crate::dataset::{Codec, Traits};
use crate::engine::Launch;
use crate::finding::{Code, Finding};
use crate::format::SizeUnit;
use crate::split::Chunk;
use crate::study::count::{Counter, round_size};
use crate::study::runner::{Runner, Runs};
use crate::units::{Bytes, Span, counted, grouped, percent};

pub(super) const CHECKS: &[Check] = &[
    skipped_files,
    unknown_codec,
    unsplittable_straggler,
    just_past_a_wave,
    mostly_startup,
    empty_tasks,
];

impl Examined<'_> {
    fn seconds_for(&self, chunk: &Chunk) -> f64 {
        self.scan.dataset.cost_of(chunk.file, chunk.range()).decoded / self.case.costs().rate.0
    }

    /// The seconds that all tasks together spend starting.
    fn starting(&self) -> f64 {
        let tasks = self.splits.len() as u64;
        let starts = if self.case.engine().launch() == Launch::ReusedJvm {
            self.slots.unwrap_or(1).min(tasks)
        } else {
            tasks
        };
        self.case.costs().startup.secs() * starts as f64
    }

    /// The seconds that all tasks together spend opening and processing.
    fn working(&self) -> f64 {
        let costs = self.case.costs();
        self.scan.dataset.decoded() / costs.rate.0
            + costs.open.secs() * self.splits.all_chunks().len() as f64
    }
}

fn skipped_files(examined: &Examined) -> Option<Finding> {
    let selection = &examined.scan.dataset.selection;
    let message = format!(
        "{} silently skips {} for the directories that they are in, such as `{}`.",
        examined.case.rules().title(),
        counted(selection.skipped, "file"),
        selection.first_skipped.as_ref()?
    );
    let fix = Properties::of(examined.case.file_rules().recursion_switch, true);
    Some(
        Finding::warning(Code::SkippedFiles, message)
            .number("files", selection.skipped as f64)
            .fixed_by(fix),
    )
}

fn unknown_codec(examined: &Examined) -> Option<Finding> {
    let dataset = examined.scan.dataset;
    let is_garbled = |kind: &crate::dataset::Kind| {
        kind.unknown_codec.is_some() && kind.traits.splittable.is_none()
    };
    if !dataset.kinds().iter().any(is_garbled) {
        return None;
    }
    let file = dataset
        .files()
        .find(|&file| is_garbled(dataset.kind(file)))?;
    let path = dataset.path(file);
    Some(if dataset.kind(file).unknown_codec == Some(Codec::Lzo) {
        let message = format!(
            "`{path}` is cut like plain text, as a stock Hadoop would. With the LZO codec installed it is one split, \
             unless it is indexed and the job reads it with `LzoTextInputFormat`."
        );
        Finding::warning(Code::UnknownCodec, message).fixed_by(Properties::of(
            Prop::Codecs,
            "com.hadoop.compression.lzo.LzopCodec",
        ))
    } else {
        let release = examined.case.conf().release;
        Finding::warning(
            Code::UnknownCodec,
            format!(
                "Hadoop {release} does not know the suffix of `{path}`, and reads it as plain bytes."
            ),
        )
    })
}

fn unsplittable_straggler(examined: &Examined) -> Option<Finding> {
    /// The file's task must take this share of a slot's work, and cutting it must leave no more of the job's time.
    const MOST: f64 = 0.8;
    const TASKS_TO_SIMULATE: usize = 20_000;
    let Examined {
        case, scan, splits, ..
    } = examined;
    let dataset = scan.dataset;
    if dataset.kinds().iter().all(|kind| kind.is_splittable) {
        return None;
    }
    let whole = splits
        .all_chunks()
        .iter()
        .filter(|chunk| !dataset.kind(chunk.file).is_splittable);
    let longest = whole.max_by(|one, other| {
        examined
            .seconds_for(one)
            .total_cmp(&examined.seconds_for(other))
    })?;
    let size = scan.split_size().unwrap_or(dataset.largest_block());
    let for_each_slot = (examined.starting() + examined.working()) / examined.slots? as f64;
    if longest.length < size.saturating_mul(2)
        || examined.seconds_for(longest) < MOST * for_each_slot
    {
        return None;
    }

    let splittable = Traits {
        splittable: Some(true),
        ..Traits::default()
    };
    let if_cut = case
        .varied(|parts| Arc::make_mut(&mut parts.source).traits.push(splittable))
        .ok()?;
    // Later runs of a generated population have other files than the one that is named.
    let is_drawn = case.parts().source.is_drawn();
    let runs = Runs::within(if is_drawn { 1 } else { TASKS_TO_SIMULATE });
    let now = Runner::default().estimate(case, runs).ok()?.job.mean;
    let then = Runner::default().estimate(&if_cut, runs).ok()?.job.mean;
    if then >= MOST * now {
        return None;
    }
    let message = format!(
        "{}`{}` ({}) cannot be split, and its one task sets the job's time of about {}. If such files could be split, it would be about {}. \
         Store them as bzip2, in a container format or in smaller pieces.",
        if is_drawn { "In the first run, " } else { "" },
        dataset.path(longest.file),
        Bytes(longest.length),
        Span::from_secs(now),
        Span::from_secs(then)
    );
    Some(
        Finding::warning(Code::UnsplittableFile, message)
            .number("bytes", longest.length as f64)
            .number("job_s_if_split", then),
    )
}

fn just_past_a_wave(examined: &Examined) -> Option<Finding> {
    /// After more full waves than this, one more matters little.
    const MOST_WAVES: u64 = 4;
    const FEWEST_SLOTS: u64 = 4;
    /// A wave is almost empty if it fills no more than one slot in so many.
    const ALMOST_EMPTY: u64 = 8;
    /// Tasks that are so many times shorter than the median run last, and cost little in a wave of their own.
    const SHORT: u64 = 3;
    const PRECISION: f64 = 0.01;
    let Examined {
        case, scan, splits, ..
    } = examined;
    let count = splits.len() as u64;
    let slots = examined
        .slots
        .filter(|&slots| case.known().cluster_size && count > 0 && slots >= FEWEST_SLOTS)?;
    let waves = (count - 1) / slots;
    let over = (count - 1) % slots + 1;
    if !(1..=MOST_WAVES).contains(&waves) || over > (slots / ALMOST_EMPTY).max(1) {
        return None;
    }
    let mut lengths: Vec<_> = (0..splits.len())
        .map(|split| splits.length(split))
        .collect();
    lengths.sort_unstable();
    let median = lengths[lengths.len() / 2];
    if lengths[over as usize - 1].saturating_mul(SHORT) < median {
        return None;
    }

    let fitted = Counter::new(case)
        .bracket((waves * slots) as usize, PRECISION)
        .ok()?
        .large;
    let fix = if fitted.count as u64 <= waves * slots {
        scan.properties_for(round_size(fitted.size as f64)).into()
    } else {
        scan.larger_splits(splits, median.saturating_mul(2))
    };
    let message = format!(
        "{} are {over} more than {} of {} slots, so a further wave runs almost empty.",
        counted(splits.len(), "task"),
        counted(waves as usize, "full wave"),
        grouped(slots)
    );
    Some(
        Finding::warning(Code::NearlyEmptyWave, message)
            .number("tasks", count as f64)
            .number("slots", slots as f64)
            .fixed_by(fix),
    )
}

fn mostly_startup(examined: &Examined) -> Option<Finding> {
    /// Up to one wave, start-ups overlap and fewer tasks would be no faster. So many are a burden even then.
    const MANY_TASKS: u64 = 500;
    /// The fix aims for so many times more work than start-up in a task, and for no larger splits than this.
    const AMPLE_WORK: f64 = 10.0;
    const LARGEST: Bytes = Bytes::gib(1);
    let Examined { scan, splits, .. } = examined;
    let starting = examined.starting();
    let working = examined.working();
    // One line a map has a finding of its own.
    let is_one_line = scan.size_unit() == SizeUnit::Lines && scan.split_size() == Some(1);
    if starting <= working || splits.len() as u64 <= examined.slots?.min(MANY_TASKS) || is_one_line
    {
        return None;
    }
    let share = starting / (starting + working);
    let message = format!(
        "Start-up is {} of the time of these {}: each takes {} to start and {} to work.",
        percent(share),
        counted(splits.len(), "task"),
        examined.case.costs().startup,
        Span::from_secs(working / splits.len() as f64)
    );
    let finding = Finding::warning(Code::TinyTasks, message)
        .number("tasks", splits.len() as f64)
        .number("startup_share", share);
    // Past this size start-up is a small part of a task, however many waves there are.
    let ample = (scan.amount() as f64 / splits.len() as f64 * starting / working.max(1e-9)
        * AMPLE_WORK) as u64;
    let ample = ample.clamp(
        scan.dataset.largest_block().min(scan.amount()),
        LARGEST.0.max(scan.dataset.largest_block()),
    );
    Some(
        finding
            .fixed_by(scan.larger_splits(splits, (2 * examined.size_for_two_waves()).min(ample))),
    )
}

fn empty_tasks(examined: &Examined) -> Option<Finding> {
    let Examined { scan, splits, .. } = examined;
    let group = scan.dataset.largest_row_group()?;
    let reads_nothing = |chunk: &Chunk| {
        scan.dataset
            .cost_of(chunk.file, chunk.range())
            .stored
            .is_empty()
    };
    // An empty file is not the row groups' doing.
    let empty = (0..splits.len())
        .filter(|&split| splits.length(split) > 0 && splits.chunks(split).iter().all(reads_nothing))
        .count();
    if empty == 0 {
        return None;
    }
    let message = format!(
        "{} of {} would read nothing: a row group of {group} goes whole to the task that holds its middle.",
        grouped(empty as u64),
        counted(splits.len(), "task")
    );
    let is_smaller = scan.split_size().is_none_or(|size| size < group.0);
    let fix = if is_smaller {
        scan.properties_for(group.0)
    } else {
        Properties::default()
    };
    Some(
        Finding::warning(Code::EmptyTasks, message)
            .number("tasks", empty as f64)
            .fixed_by(fix),
    )
}
