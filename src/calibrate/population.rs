//! A past run's format and files, as far as its record shows them.

use std::cmp::Reverse;
use std::iter;

use super::samples::finished_maps;
use crate::Result;
use crate::cluster::Storage;
use crate::conf::{Conf, Prop};
use crate::dataset::{Group, Sizes};
use crate::engine::Launch;
use crate::format::{Choice, Format, SizeUnit, class_in};
use crate::history::History;
use crate::scenario::Scenario;
use crate::split::{Splits, longest_first};
use crate::splits;
use crate::study::statistics::median;
use crate::units::Bytes;

/// A task may read past its split's end by up to one part in this many of its size.
const OVERREAD: u64 = 50;
/// Two tasks read the same amount if they differ by no more than one part in this many.
const ALIKE: u64 = 200;
const MOST_INFERRED_FILES: u64 = 20_000_000;
/// The numbers of files for each combined task that are tried. Of those that fit alike, the first wins.
const FILES_PER_TASK: [f64; 9] = [1.0, 0.25, 0.5, 0.75, 1.5, 2.0, 3.0, 4.0, 8.0];

/// What a record says of its own job, and would mislead in a scenario for others.
const OF_THE_RECORD: [Prop; 5] = [
    Prop::InputFormatClass,
    Prop::OldInputFormatClass,
    Prop::NewApiMapper,
    Prop::InputFileCount,
    Prop::HiveEngine,
];

/// The format that the run's settings name, or else the one that its tasks look like.
pub(super) fn format_of(history: &History) -> Choice {
    let conf = history.conf.clone().unwrap_or_default();
    let class = class_in(&conf).map(|prop| conf.text(prop));
    if let Some(choice) = class.and_then(Choice::of_class) {
        return choice;
    }
    let mut of_engine = Format::ALL
        .iter()
        .copied()
        .filter(|format| format.engine() == history.engine);
    let format = if history.engine.rules().launch() != Launch::Jvm {
        of_engine.next().unwrap_or_default()
    } else if looks_combined(history) {
        Format::Combine
    } else if class.is_some() && !conf.flag(Prop::NewApiMapper) {
        Format::MapredText
    } else {
        Format::Text
    };
    format.into()
}

/// Only plain splits count their bytes in the record reader. Combined ones mostly name one host, and plain ones several.
fn looks_combined(history: &History) -> bool {
    if history
        .input_files
        .is_some_and(|files| files > u64::from(history.maps))
    {
        return true;
    }
    if history.counters.split_description_bytes > 0 {
        return history.counters.plain_split_bytes == 0;
    }
    let with_one_host = finished_maps(history)
        .filter(|attempt| attempt.split_hosts == Some(1))
        .count();
    history.hosts.len() > 1 && 2 * with_one_host > history.maps as usize
}

/// The run's own properties that its format reads and that are not defaults, and what its counters show of others.
pub(super) fn conf_of(history: &History, choice: Choice) -> Conf {
    let recorded = history.conf.clone().unwrap_or_default();
    let own = choice.format.rules().properties(&recorded);
    let engine = choice.format.engine().rules();
    let mut conf = recorded.inherited();
    conf.retain(|prop| {
        (engine.reads(prop) || own.contains(&prop))
            && recorded.is_changed(prop)
            && !OF_THE_RECORD.contains(&prop)
    });
    // The run's splits show what it did, whatever class it named.
    conf.retain(|prop| {
        prop != Prop::HiveInputFormat || Choice::of_class(recorded.text(prop)).is_some()
    });
    if history.engine.rules().reads(Prop::Reduces) {
        conf.put(Prop::Reduces, u64::from(history.reduces));
        if let Some(memory) = history.map_memory_mib.filter(|_| history.conf.is_none()) {
            conf.put(Prop::MapMemory, memory);
        }
        if history.uber {
            conf.put(Prop::Uber, true);
        }
    }
    conf
}

/// The same job and cluster with other files.
pub(super) fn with_files(scenario: &Scenario, group: Group) -> Result<Scenario> {
    scenario.edited(|draft| {
        draft.spec.cluster.storage =
            Some(scenario.case.cluster().storage).filter(|&storage| storage != Storage::Hdfs);
        draft.spec.input.growth = None;
        draft.spec.files = vec![group];
    })
}

/// The bytes that each finished map read.
fn task_sizes(history: &History) -> Vec<u64> {
    finished_maps(history)
        .map(|attempt| attempt.counters.input_bytes)
        .collect()
}

/// So many files of one size, which together hold what the run read.
fn equal_files(history: &History, count: u64) -> Group {
    let size = Bytes(history.counters.input_bytes / count);
    Group::new(count as usize, Sizes::Fixed(size))
}

/// The size that most plain splits had, less what each read past its end, if some file was cut.
pub(super) fn common_split_size(history: &History) -> Option<u64> {
    let mut sizes = task_sizes(history);
    sizes.sort_unstable();
    let commonest = sizes
        .chunk_by(|&one, &other| other - one <= one / ALIKE)
        .max_by_key(|alike| (alike.len() > 1, alike.iter().sum::<u64>()))?;
    let was_cut = match history.input_files {
        Some(files) => files < u64::from(history.maps),
        None => commonest.len() > 1,
    };
    let size = median(commonest.iter().map(|&size| size as f64))?;
    if !was_cut || size == 0.0 {
        return None;
    }
    let size = size as u64;
    let past_whole_mib = size % Bytes::mib(1).0;
    if past_whole_mib <= size / OVERREAD {
        Some(size - past_whole_mib)
    } else {
        Some(commonest[0].max(1))
    }
}

/// Files that would give the run's tasks. Combined splits and logs show only the total, which is shared out evenly.
pub(super) fn files_of(history: &History, choice: Choice) -> Group {
    let mut sizes = task_sizes(history);
    let control = choice
        .format
        .rules()
        .size_control(&conf_of(history, choice));
    let is_plain = !control.merges_files() && control.unit() == SizeUnit::Bytes;
    if !is_plain || sizes.is_empty() {
        let count = history.input_files.unwrap_or(history.maps.into());
        return equal_files(history, count.clamp(1, MOST_INFERRED_FILES));
    }
    if let Some(split_size) = common_split_size(history) {
        sizes = joined(sizes, split_size, history.input_files.unwrap_or(1) as usize);
    }
    if sizes.iter().all(|&size| size == sizes[0]) {
        Group::new(sizes.len(), Sizes::Fixed(Bytes(sizes[0])))
    } else {
        Group::new(
            sizes.len(),
            Sizes::List(sizes.into_iter().map(Bytes).collect()),
        )
    }
}

/// The sizes of about so many `files` that would be cut into these splits.
///
/// Each split that is not full is the end of a file, and the full ones are dealt out among the files.
fn joined(mut sizes: Vec<u64>, split_size: u64, files: usize) -> Vec<u64> {
    let tasks = sizes.len();
    sizes.retain(|&bytes| bytes.abs_diff(split_size) > split_size / OVERREAD);
    let full = tasks - sizes.len();
    let files = files.clamp(sizes.len().max(1), tasks);
    sizes.resize(files, 0);
    sizes.sort_unstable();
    for (index, bytes) in sizes.iter_mut().enumerate() {
        let dealt = full / files + usize::from(index < full % files);
        *bytes += split_size * dealt as u64;
    }
    sizes
}

/// Where the number of combined files is unknown, the number whose splits are most like the run's tasks.
pub(super) fn refined(scenario: &Scenario, history: &History) -> Result<Scenario> {
    let mut real = task_sizes(history);
    if history.input_files.is_some()
        || history.conf.is_none()
        || real.is_empty()
        || !scenario.case.scan().merges_files()
    {
        return Ok(scenario.clone());
    }
    real.sort_unstable_by_key(|&bytes| Reverse(bytes));
    let mut best = scenario.clone();
    let mut least_misfit = u64::MAX;
    for per_task in FILES_PER_TASK {
        let count = ((real.len() as f64 * per_task) as u64).max(1);
        let trial = with_files(scenario, equal_files(history, count))?;
        let misfit = misfit(&real, &splits(&trial)?.splits);
        if misfit < least_misfit {
            least_misfit = misfit;
            best = trial;
        }
    }
    Ok(best)
}

/// The bytes by which `ours` differ from the `real` sizes, longest first. A split too many or too few counts as the longest.
fn misfit(real: &[u64], ours: &Splits) -> u64 {
    let lengths = longest_first(ours)
        .into_iter()
        .map(|split| ours.length(split as usize))
        .chain(iter::repeat(0));
    let in_lengths: u64 = real
        .iter()
        .zip(lengths)
        .map(|(&real, ours)| real.abs_diff(ours))
        .sum();
    let in_count = real[0].saturating_mul(ours.len().abs_diff(real.len()) as u64);
    in_lengths.saturating_add(in_count)
}
