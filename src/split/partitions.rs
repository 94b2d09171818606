//! The directories that Hive hands to a job: one for each partition, or the table's own.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{FileId, Input, Splits, cut_for_maps};
use crate::Result;
use crate::dataset::{Dataset, parent_of};

pub(crate) struct Partitions {
    /// For each file, its directory's number in listed order.
    of_file: Vec<u32>,
    count: usize,
}

impl Partitions {
    pub fn of(dataset: &Dataset) -> Self {
        let mut directories = IndexSet::<&str, FxBuildHasher>::default();
        let mut of_file = Vec::with_capacity(dataset.len());
        let mut last_parent = None;
        let mut number = 0;
        for file in dataset.files() {
            let parent = parent_of(dataset.path(file));
            if last_parent != Some(parent) {
                last_parent = Some(parent);
                let input_path = if dataset.selection.paths_are_given {
                    dataset.input_path(file)
                } else {
                    parent
                };
                number = directories.insert_full(directory_of(parent, input_path)).0 as u32;
            }
            of_file.push(number);
        }
        Self {
            of_file,
            count: directories.len(),
        }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn number_of(&self, file: FileId) -> usize {
        self.of_file[file.0 as usize] as usize
    }

    /// `HiveInputFormat` shares the wished-for maps among the directories, and loses the remainder.
    pub fn cut(&self, input: Input, min: u64, maps: u64) -> Result<Splits> {
        let count = self.count.max(1) as u64;
        cut_for_maps(input, min, maps / count * count)
    }
}

/// The deepest directory named `name=value` at or above `parent`, or else the input path.
fn directory_of<'a>(parent: &'a str, input_path: &str) -> &'a str {
    let end = match parent.rfind('=') {
        Some(sign) => parent[sign..]
            .find('/')
            .map_or(parent.len(), |slash| sign + slash),
        None => input_path.len().min(parent.len()),
    };
    &parent[..end]
}
