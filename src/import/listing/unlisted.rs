//! Directories that a listing names but does not enter. An answer without their files would look exact and be wrong.

use indexmap::IndexSet;

use crate::import::console::Tally;
use crate::{Error, Result};

/// Hidden directories that change which of the other files are read.
const TABLE_METADATA: [&str; 3] = ["_delta_log", ".hoodie", "_spark_metadata"];

#[derive(Default)]
pub(super) struct Unlisted(IndexSet<String>);

impl Unlisted {
    /// Records a directory whose files should follow, unless no job would read them.
    pub fn add(&mut self, directory: &str) {
        let directory = directory.trim_end_matches('/');
        let name = directory.rsplit('/').next().unwrap_or(directory);
        let is_hidden = name.starts_with('.') || name.starts_with('_') && !name.contains('=');
        if !is_hidden || TABLE_METADATA.contains(&name) {
            self.0.insert(directory.to_owned());
        }
    }

    pub fn enter(&mut self, directory: &str) {
        self.0.swap_remove(directory.trim_end_matches('/'));
    }

    pub fn enter_parent_of(&mut self, path: &str) {
        if let Some((parent, _)) = path.rsplit_once('/') {
            self.enter(parent);
        }
    }

    /// Puts `prefix` before every directory so far.
    pub fn prefix_paths(&mut self, prefix: &str) {
        self.0 = self
            .0
            .iter()
            .map(|directory| format!("{prefix}{directory}"))
            .collect();
    }

    /// An error if any directory was not entered.
    pub fn check(&self) -> Result<()> {
        let directories: Tally = self.0.iter().map(String::as_str).collect();
        match directories
            .note("the listing is not recursive, so it lacks the files in these directories")
        {
            Some(message) => Err(Error::input(message)),
            None => Ok(()),
        }
    }
}
