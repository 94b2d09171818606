//! A job's files as its format reads them, kept so that a variation which changes nothing about them costs nothing.

use std::sync::Arc;

use crate::Result;
use crate::dataset::{Dataset, FileRules, FileSource, StorageDefaults};
use crate::random::Seed;

/// What decides a dataset, apart from growth.
#[derive(Clone)]
pub(super) struct Reading {
    pub source: Arc<FileSource>,
    pub rules: FileRules,
    pub defaults: StorageDefaults,
}

impl PartialEq for Reading {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
            && self.rules == other.rules
            && self.defaults == other.defaults
    }
}

#[derive(Clone)]
pub(super) struct DatasetView {
    pub reading: Reading,
    pub growth: f64,
    ungrown: Arc<Dataset>,
    pub dataset: Arc<Dataset>,
}

impl DatasetView {
    pub fn new(reading: Reading, growth: f64, earlier: Option<&Self>) -> Result<Self> {
        let ungrown = match earlier.filter(|earlier| earlier.reading == reading) {
            Some(earlier) if earlier.growth == growth => return Ok(earlier.clone()),
            Some(earlier) => earlier.ungrown.clone(),
            None => Arc::new(reading.source.read_by(&reading.rules, &reading.defaults)?),
        };
        let dataset = if growth == 1.0 {
            ungrown.clone()
        } else {
            Arc::new(ungrown.grown(growth)?)
        };
        Ok(Self {
            reading,
            growth,
            ungrown,
            dataset,
        })
    }

    /// The same with other random sizes.
    pub fn drawn_again(&self, seed: Seed) -> Result<Self> {
        let source = Arc::new(self.reading.source.drawn_again(seed)?);
        Self::new(
            Reading {
                source,
                ..self.reading.clone()
            },
            self.growth,
            None,
        )
    }
}
