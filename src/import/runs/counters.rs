//! Hadoop's counters, by the names that a history uses or the labels that a console shows.

use crate::history::{Counters, TaskKind};
use crate::units::Span;

#[derive(Clone, Copy)]
pub(super) enum Counter {
    /// On any file system but the local disk, which holds only spills.
    StoreRead,
    StoreWritten,
    ReaderBytes,
    SplitBytes,
    MapRecords,
    MapOutput,
    ShuffleBytes,
    ReduceRecords,
    CpuMillis,
    LaunchedMaps,
    FailedMaps,
    LaunchedReduces,
    FailedReduces,
    KilledReduces,
    MapMillis,
    ReduceMillis,
    MapMibMillis,
}

const NAMES: [(Counter, &str, &str); 16] = [
    (Counter::ReaderBytes, "BYTES_READ", "Bytes Read"),
    (Counter::SplitBytes, "SPLIT_RAW_BYTES", "Input split bytes"),
    (
        Counter::MapRecords,
        "MAP_INPUT_RECORDS",
        "Map input records",
    ),
    (
        Counter::MapOutput,
        "MAP_OUTPUT_MATERIALIZED_BYTES",
        "Map output materialized bytes",
    ),
    (
        Counter::ShuffleBytes,
        "REDUCE_SHUFFLE_BYTES",
        "Reduce shuffle bytes",
    ),
    (
        Counter::ReduceRecords,
        "REDUCE_INPUT_RECORDS",
        "Reduce input records",
    ),
    (
        Counter::CpuMillis,
        "CPU_MILLISECONDS",
        "CPU time spent (ms)",
    ),
    (
        Counter::LaunchedMaps,
        "TOTAL_LAUNCHED_MAPS",
        "Launched map tasks",
    ),
    (Counter::FailedMaps, "NUM_FAILED_MAPS", "Failed map tasks"),
    (
        Counter::LaunchedReduces,
        "TOTAL_LAUNCHED_REDUCES",
        "Launched reduce tasks",
    ),
    (
        Counter::FailedReduces,
        "NUM_FAILED_REDUCES",
        "Failed reduce tasks",
    ),
    (
        Counter::KilledReduces,
        "NUM_KILLED_REDUCES",
        "Killed reduce tasks",
    ),
    (
        Counter::MapMillis,
        "MILLIS_MAPS",
        "Total time spent by all map tasks (ms)",
    ),
    (
        Counter::ReduceMillis,
        "MILLIS_REDUCES",
        "Total time spent by all reduce tasks (ms)",
    ),
    (
        Counter::MapMibMillis,
        "MB_MILLIS_MAPS",
        "Total megabyte-milliseconds taken by all map tasks",
    ),
    // Hadoop 2.6 says seconds, and counts milliseconds.
    (
        Counter::MapMibMillis,
        "MB_MILLIS_MAPS",
        "Total megabyte-seconds taken by all map tasks",
    ),
];

impl Counter {
    pub fn named(name: &str) -> Option<Self> {
        let on_store = || Self::on_store(name, "_BYTES_READ", "_BYTES_WRITTEN");
        NAMES
            .iter()
            .find(|known| known.1 == name)
            .map(|known| known.0)
            .or_else(on_store)
    }

    pub fn labelled(label: &str) -> Option<Self> {
        let on_store =
            || Self::on_store(label, ": Number of bytes read", ": Number of bytes written");
        NAMES
            .iter()
            .find(|known| known.2 == label)
            .map(|known| known.0)
            .or_else(on_store)
    }

    fn on_store(name: &str, read: &str, written: &str) -> Option<Self> {
        [(read, Self::StoreRead), (written, Self::StoreWritten)]
            .into_iter()
            .find_map(|(ending, counter)| {
                name.strip_suffix(ending)
                    .filter(|&scheme| scheme != "FILE" && scheme != "VIEWFS")
                    .map(|_| counter)
            })
    }
}

/// The value of each counter; one that is absent is zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts([u64; Counter::MapMibMillis as usize + 1]);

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
        let (plain_split_bytes, split_description_bytes) = (
            self.get(Counter::ReaderBytes),
            self.get(Counter::SplitBytes),
        );
        let (input_bytes, records) = match kind {
            TaskKind::Reduce => (self.get(Counter::ShuffleBytes), Counter::ReduceRecords),
            TaskKind::Map if plain_split_bytes > 0 => (plain_split_bytes, Counter::MapRecords),
            TaskKind::Map => (
                self.get(Counter::StoreRead)
                    .saturating_sub(split_description_bytes),
                Counter::MapRecords,
            ),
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
