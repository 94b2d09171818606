//! A past run's format and files, as far as its record shows them.

use std::cmp::Reverse;

use super::samples::finished_maps;
use crate::Result;
use crate::conf::{Conf, Engine, Format, Prop};
use crate::dataset::{Group, Sizes};
use crate::history::History;
use crate::scenario::Scenario;
use crate::split::longest_first;
use crate::study::splits;
use crate::study::statistics::median;
use crate::units::Bytes;

/// The format that the run's settings name, or else the one that its tasks look like.
pub(super) fn format_of(history: &History) -> Format {
    let named = history.conf.as_ref().and_then(Format::class_in);
    if let Some(format) = named.and_then(Format::of_class) {
        return format;
    }
    let counters = history.counters;
    // Only plain splits count their bytes in the record reader. Combined ones mostly name one host, and plain ones several.
    let with_one_host = finished_maps(history)
        .filter(|attempt| attempt.split_hosts == Some(1))
        .count();
    let is_combined = match history.input_files {
        Some(files) if files > u64::from(history.maps) => true,
        _ if counters.split_description_bytes > 0 => counters.plain_split_bytes == 0,
        _ => history.hosts.len() > 1 && 2 * with_one_host > history.maps as usize,
    };
    match history.engine {
        Engine::Spark => Format::Spark,
        _ if is_combined => Format::Combine,
        _ if named.is_some()
            && !history
                .conf
                .as_ref()
                .is_some_and(|conf| conf.flag(Prop::NewApiMapper)) =>
        {
            Format::MapredText
        }
        _ => Format::Text,
    }
}

/// The run's own properties that `format` reads and that are not defaults, and what its counters show of others.
pub(super) fn conf_of(history: &History, format: Format) -> Conf {
    let recorded = history.conf.clone().unwrap_or_default();
    let mut conf = recorded.clone().inherited();
    let of_the_record = [
        Prop::InputFormatClass,
        Prop::OldInputFormatClass,
        Prop::NewApiMapper,
        Prop::InputFileCount,
        Prop::HiveEngine,
    ];
    conf.retain(|prop| {
        let is_count = prop == Prop::JobMaps && format != Format::MapredText;
        prop.is_read_by(format)
            && recorded.is_changed(prop)
            && !of_the_record.contains(&prop)
            && !is_count
    });
    if history.engine == Engine::MapReduce {
        conf.put(Prop::Reduces, history.reduces);
        if let Some(memory) = history.map_memory_mib.filter(|_| history.conf.is_none()) {
            conf.put(Prop::MapMemory, memory);
        }
        if history.uber {
            conf.put(Prop::Uber, true);
        }
    }
    conf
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
pub(super) fn files_of(history: &History, format: Format) -> Group {
    let mut sizes: Vec<_> = finished_maps(history)
        .map(|attempt| attempt.counters.input_bytes)
        .collect();
    let is_plain = matches!(format, Format::Text | Format::KeyValue | Format::MapredText);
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
        || !scenario.merges_files()
    {
        return Ok(scenario.clone());
    }
    real.sort_unstable_by_key(|&bytes| Reverse(bytes));
    let mut best = (u64::MAX, scenario.clone());
    for per_task in [1.0, 0.25, 0.5, 0.75, 1.5, 2.0, 3.0, 4.0, 8.0] {
        let count = ((real.len() as f64 * per_task) as usize).max(1);
        let size = Sizes::Fixed(Bytes(history.counters.input_bytes / count as u64));
        let trial = scenario.with_files(Group::new(count, size))?;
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
