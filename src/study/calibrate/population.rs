//! A past run's format and files, as far as its record shows them.

use super::samples::finished_maps;
use crate::conf::{Conf, Engine, Format, Prop};
use crate::dataset::{Group, Sizes};
use crate::history::History;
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
    let with_one_host = finished_maps(history).filter(|attempt| attempt.split_hosts == Some(1)).count();
    let is_combined = match history.input_files {
        Some(files) if files > u64::from(history.maps) => true,
        _ if counters.split_description_bytes > 0 => counters.plain_split_bytes == 0,
        _ => history.hosts.len() > 1 && 2 * with_one_host > history.maps as usize,
    };
    match history.engine {
        Engine::Spark => Format::Spark,
        _ if is_combined => Format::Combine,
        _ if named.is_some() && !history.conf.as_ref().is_some_and(|conf| conf.flag(Prop::NewApiMapper)) => {
            Format::MapredText
        }
        _ => Format::Text,
    }
}

/// The run's own properties that `format` reads and that are not defaults, and what its counters show of others.
pub(super) fn conf_of(history: &History, format: Format) -> Conf {
    let recorded = history.conf.clone().unwrap_or_default();
    let mut conf = recorded.clone().inherited();
    let of_the_record =
        [Prop::InputFormatClass, Prop::OldInputFormatClass, Prop::NewApiMapper, Prop::InputFileCount, Prop::HiveEngine];
    conf.retain(|prop| {
        let is_count = prop == Prop::JobMaps && format != Format::MapredText;
        prop.is_read_by(format) && recorded.is_changed(prop) && !of_the_record.contains(&prop) && !is_count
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
    let was_cut = history.input_files.map_or(run.len() > 1, |files| files < u64::from(history.maps));
    let size = median(run.iter().map(|&size| size as f64)).filter(|&size| was_cut && size > 0.0)? as u64;
    let whole_mib = size >> 20 << 20;
    Some(if size - whole_mib <= size / 50 { whole_mib } else { run[0].max(1) })
}

/// Files that would give the run's tasks. Combined splits and logs show only the total, which is shared out evenly.
pub(super) fn files_of(history: &History, format: Format) -> Group {
    let mut sizes: Vec<_> = finished_maps(history).map(|attempt| attempt.counters.input_bytes).collect();
    let is_plain = matches!(format, Format::Text | Format::KeyValue | Format::MapredText);
    if !is_plain || sizes.is_empty() {
        let count = history.input_files.unwrap_or(history.maps.into()).clamp(1, 20_000_000);
        return Group::new(count as usize, Sizes::Fixed(Bytes(history.counters.input_bytes / count)));
    }
    if let Some(size) = common_split_size(history) {
        // Every other split is the end of a file, and the full ones are dealt out among the files.
        let tasks = sizes.len();
        sizes.retain(|&bytes| bytes.abs_diff(size) > size / 50);
        let full = tasks - sizes.len();
        sizes.resize(history.input_files.map_or(1, |files| files as usize).clamp(sizes.len().max(1), tasks), 0);
        sizes.sort_unstable();
        let files = sizes.len();
        for (index, bytes) in sizes.iter_mut().enumerate() {
            *bytes += size * (full / files + usize::from(index < full % files)) as u64;
        }
    }
    match sizes.iter().all(|&size| size == sizes[0]) {
        true => Group::new(sizes.len(), Sizes::Fixed(Bytes(sizes[0]))),
        false => Group::new(sizes.len(), Sizes::List(sizes.into_iter().map(Bytes).collect())),
    }
}
