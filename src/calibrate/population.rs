//! A past run's format and files, as far as its record shows them.

use std::cmp::Reverse;

use super::samples::finished_maps;
use crate::Result;
use crate::cluster::Storage;
use crate::conf::{Conf, Prop};
use crate::dataset::{Group, Sizes};
use crate::engine::Launch;
use crate::format::{Choice, Format, class_in};
use crate::history::History;
use crate::scenario::Scenario;
use crate::split::longest_first;
use crate::splits;
use crate::study::statistics::median;
use crate::units::Bytes;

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

/// The size that most plain splits had, less what each read past its end, if some file was cut.
pub(super) fn common_split_size(history: &History) -> Option<u64> {
    let sizes = || finished_maps(history).map(|attempt| attempt.counters.input_bytes);
    let mut sorted: Vec<_> = sizes().collect();
    sorted.sort_unstable();
    let run = sorted
        .chunk_by(|&one, &other| other - one <= one / 200)
        .max_by_key(|run| (run.len() > 1, run.iter().sum::<u64>()))?;
    let was_cut = history
        .input_files
        .map_or(run.len() > 1, |files| files < u64::from(history.maps));
    let size =
        median(run.iter().map(|&size| size as f64)).filter(|&size| was_cut && size > 0.0)? as u64;
    let whole_mib = size >> 20 << 20;
    Some(if size - whole_mib <= size / 50 {
        whole_mib
    } else {
        run[0].max(1)
    })
}

/// Files that would give the run's tasks. Combined splits and logs show only the total, which is shared out evenly.
pub(super) fn files_of(history: &History, choice: Choice) -> Group {
    let mut sizes: Vec<_> = finished_maps(history)
        .map(|attempt| attempt.counters.input_bytes)
        .collect();
    let control = choice
        .format
        .rules()
        .size_control(&conf_of(history, choice));
    let is_plain = !control.merges_files() && control.unit() == crate::format::SizeUnit::Bytes;
    if !is_plain || sizes.is_empty() {
        let count = history
            .input_files
            .unwrap_or(history.maps.into())
            .clamp(1, 20_000_000);
        return Group::new(
            count as usize,
            Sizes::Fixed(Bytes(history.counters.input_bytes / count)),
        );
    }
    if let Some(size) = common_split_size(history) {
        // Every other split is the end of a file, and the full ones are dealt out among the files.
        let tasks = sizes.len();
        sizes.retain(|&bytes| bytes.abs_diff(size) > size / 50);
        let full = tasks - sizes.len();
        sizes.resize(
            history
                .input_files
                .map_or(1, |files| files as usize)
                .clamp(sizes.len().max(1), tasks),
            0,
        );
        sizes.sort_unstable();
        let files = sizes.len();
        for (index, bytes) in sizes.iter_mut().enumerate() {
            *bytes += size * (full / files + usize::from(index < full % files)) as u64;
        }
    }
    match sizes.iter().all(|&size| size == sizes[0]) {
        true => Group::new(sizes.len(), Sizes::Fixed(Bytes(sizes[0]))),
        false => Group::new(
            sizes.len(),
            Sizes::List(sizes.into_iter().map(Bytes).collect()),
        ),
    }
}

/// Where the number of combined files is unknown, the number whose splits are most like the run's tasks.
pub(super) fn refined(scenario: &Scenario, history: &History) -> Result<Scenario> {
    let mut real: Vec<_> = finished_maps(history)
        .map(|attempt| attempt.counters.input_bytes)
        .collect();
    if history.input_files.is_some()
        || history.conf.is_none()
        || real.is_empty()
        || !scenario.case.scan().merges_files()
    {
        return Ok(scenario.clone());
    }
    real.sort_unstable_by_key(|&bytes| Reverse(bytes));
    let mut best = (u64::MAX, scenario.clone());
    for per_task in [1.0, 0.25, 0.5, 0.75, 1.5, 2.0, 3.0, 4.0, 8.0] {
        let count = ((real.len() as f64 * per_task) as usize).max(1);
        let size = Sizes::Fixed(Bytes(history.counters.input_bytes / count as u64));
        let trial = with_files(scenario, Group::new(count, size))?;
        let ours = splits(&trial)?.splits;
        let lengths = longest_first(&ours)
            .into_iter()
            .map(|split| ours.length(split as usize))
            .chain(std::iter::repeat(0));
        let misfit = real
            .iter()
            .zip(lengths)
            .map(|(&real, ours)| real.abs_diff(ours))
            .sum::<u64>();
        let misfit =
            misfit.saturating_add(real[0].saturating_mul(ours.len().abs_diff(real.len()) as u64));
        if misfit < best.0 {
            best = (misfit, trial);
        }
    }
    Ok(best.1)
}
