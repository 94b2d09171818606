//! Hadoop's counters, by the names that a history uses or the labels that a console shows.

use strum::{EnumCount, EnumString};

use crate::attempt::TaskKind;
use crate::history::Counters;
use crate::units::Span;

/// The counters that are read, each of which parses from its name in a history and from its label on a console.
#[derive(Clone, Copy, EnumCount, EnumString)]
pub(super) enum Counter {
    /// Bytes read from any file system but the local disk, which holds only spills.
    #[strum(serialize = "*_BYTES_READ")]
    StoreRead,
    /// Bytes written to any file system but the local disk.
    #[strum(serialize = "*_BYTES_WRITTEN")]
    StoreWritten,
    #[strum(serialize = "BYTES_READ", serialize = "Bytes Read")]
    ReaderBytes,
    #[strum(serialize = "SPLIT_RAW_BYTES", serialize = "Input split bytes")]
    SplitBytes,
    #[strum(serialize = "MAP_INPUT_RECORDS", serialize = "Map input records")]
    MapRecords,
    #[strum(
        serialize = "MAP_OUTPUT_MATERIALIZED_BYTES",
        serialize = "Map output materialized bytes"
    )]
    MapOutput,
    #[strum(serialize = "REDUCE_SHUFFLE_BYTES", serialize = "Reduce shuffle bytes")]
    ShuffleBytes,
    #[strum(serialize = "REDUCE_INPUT_RECORDS", serialize = "Reduce input records")]
    ReduceRecords,
    #[strum(serialize = "CPU_MILLISECONDS", serialize = "CPU time spent (ms)")]
    CpuMillis,
    #[strum(serialize = "TOTAL_LAUNCHED_MAPS", serialize = "Launched map tasks")]
    LaunchedMaps,
    #[strum(serialize = "NUM_FAILED_MAPS", serialize = "Failed map tasks")]
    FailedMaps,
    #[strum(
        serialize = "TOTAL_LAUNCHED_REDUCES",
        serialize = "Launched reduce tasks"
    )]
    LaunchedReduces,
    #[strum(serialize = "NUM_FAILED_REDUCES", serialize = "Failed reduce tasks")]
    FailedReduces,
    #[strum(serialize = "NUM_KILLED_REDUCES", serialize = "Killed reduce tasks")]
    KilledReduces,
    #[strum(
        serialize = "MILLIS_MAPS",
        serialize = "Total time spent by all map tasks (ms)"
    )]
    MapMillis,
    #[strum(
        serialize = "MILLIS_REDUCES",
        serialize = "Total time spent by all reduce tasks (ms)"
    )]
    ReduceMillis,
    // Hadoop 2.6 says seconds, and counts milliseconds.
    #[strum(
        serialize = "MB_MILLIS_MAPS",
        serialize = "Total megabyte-milliseconds taken by all map tasks",
        serialize = "Total megabyte-seconds taken by all map tasks"
    )]
    MapMibMillis,
}

impl Counter {
    /// The counter that a history calls `name`.
    pub fn named(name: &str) -> Option<Self> {
        // Names are in capitals and labels are not.
        if !name.contains(char::is_lowercase)
            && let Ok(counter) = name.parse()
        {
            return Some(counter);
        }
        Self::on_store(name, "_BYTES_READ", "_BYTES_WRITTEN")
    }

    /// The counter that a console shows as `label`.
    pub fn labelled(label: &str) -> Option<Self> {
        if label.contains(char::is_lowercase)
            && let Ok(counter) = label.parse()
        {
            return Some(counter);
        }
        Self::on_store(label, ": Number of bytes read", ": Number of bytes written")
    }

    /// The counter of a file system, whose name is its scheme and then one of these endings.
    fn on_store(name: &str, read: &str, written: &str) -> Option<Self> {
        let (scheme, counter) = match name.strip_suffix(read) {
            Some(scheme) => (scheme, Self::StoreRead),
            None => (name.strip_suffix(written)?, Self::StoreWritten),
        };
        match scheme {
            "FILE" | "VIEWFS" => None,
            _ => Some(counter),
        }
    }
}

/// The value of each counter; one that is absent is zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts([u64; Counter::COUNT]);

impl Counts {
    pub fn add(&mut self, counter: Counter, value: u64) {
        self.0[counter as usize] = self.get(counter).saturating_add(value);
    }

    pub fn get(&self, counter: Counter) -> u64 {
        self.0[counter as usize]
    }

    pub fn map_memory_mib(&self) -> Option<u64> {
        self.get(Counter::MapMibMillis)
            .checked_div(self.get(Counter::MapMillis))
            .filter(|&memory| memory > 0)
    }

    /// What tasks of this kind read and wrote. The input of a reduce is what it fetched.
    pub fn counters(&self, kind: TaskKind, has_reduces: bool) -> Counters {
        let plain_split_bytes = self.get(Counter::ReaderBytes);
        let split_description_bytes = self.get(Counter::SplitBytes);
        let input_bytes = match kind {
            TaskKind::Reduce => self.get(Counter::ShuffleBytes),
            TaskKind::Map if plain_split_bytes > 0 => plain_split_bytes,
            TaskKind::Map => self
                .get(Counter::StoreRead)
                .saturating_sub(split_description_bytes),
        };
        let records = match kind {
            TaskKind::Map => Counter::MapRecords,
            TaskKind::Reduce => Counter::ReduceRecords,
        };
        let output = if kind == TaskKind::Map && has_reduces {
            Counter::MapOutput
        } else {
            Counter::StoreWritten
        };
        Counters {
            input_bytes,
            plain_split_bytes,
            split_description_bytes,
            input_records: self.get(records),
            output_bytes: self.get(output),
            cpu: Span::from_millis(self.get(Counter::CpuMillis)),
        }
    }
}
