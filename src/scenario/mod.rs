//! The file and the flags into one validated value.
//!
//! A [`Draft`] gathers the keys, [`Sources`] holds what they name, and [`lowering`] makes a [`Case`] of the two.
//! Nothing below this module knows TOML or reads a listing.

mod assumptions;
mod builder;
mod draft;
mod grid;
mod lowering;
mod migration;
mod patterns;
mod range;
mod request;
mod saved;
mod sources;
mod spec;
mod toml_text;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub(crate) use assumptions::Concern;
pub use builder::{Cluster, File, ScenarioBuilder};
pub(crate) use draft::Draft;
pub use request::Request;
pub(crate) use sources::Sources;
pub(crate) use spec::{Count, Spec, Within};

use self::draft::SPLIT_SIZE;
use self::lowering::{Earlier, Lowered, lower};
use crate::case::Case;
use crate::conf::Properties;
use crate::error::Place;
use crate::format::{Change, Custom, Format, InputFormat, SizeUnit};
use crate::units::Bytes;
use crate::{Error, Result};

/// A commented scenario that shows every key.
pub(crate) const TEMPLATE: &str = include_str!("template.toml");

/// A job, its input and its cluster, checked and with every default filled in.
///
/// Clones and variations share their files, so they are cheap.
#[derive(Clone)]
pub struct Scenario {
    name: String,
    draft: Draft,
    sources: Arc<Sources>,
    pub(crate) case: Case,
    inferred_because: Option<&'static str>,
}

impl std::str::FromStr for Scenario {
    type Err = Error;

    /// Reads a scenario's TOML. Its paths are relative to the working directory.
    fn from_str(text: &str) -> Result<Self> {
        let draft = Draft::parse(text, "scenario", Path::new(""))?;
        let sources = Sources::read(&draft)?;
        Self::new("scenario".into(), draft, Arc::new(sources))
    }
}

impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scenario")
            .field("name", &self.name)
            .field("case", &self.case)
            .finish_non_exhaustive()
    }
}

impl Scenario {
    /// Starts a scenario that is built in code, with no TOML and no files on disk.
    pub fn builder() -> ScenarioBuilder {
        ScenarioBuilder::default()
    }

    /// The same scenario with one key or property changed, as by `--set`.
    ///
    /// # Errors
    /// If there is no such key, or it cannot take that value.
    pub fn with(&self, key: &str, value: impl ToString) -> Result<Self> {
        let text = value.to_string();
        let scenario = self.try_edited(|draft| draft.set(key, &text, Place::new(key)))?;
        scenario
            .check_unit(key, &text)
            .map_err(|error| error.at(Place::new(key)))?;
        Ok(scenario)
    }

    /// Refuses a split size of a few bytes beside large input, since its unit was left out.
    fn check_unit(&self, key: &str, text: &str) -> Result<()> {
        const LARGE_INPUT: Bytes = Bytes::mib(64);
        let is_suspect = match key {
            // 1 is how these two are turned off or all the way down.
            "maxsize" | "minsize" => text != "1",
            SPLIT_SIZE => self.case.scan().size_unit() == SizeUnit::Bytes,
            _ => false,
        };
        if is_suspect && self.case.dataset().total() > LARGE_INPUT {
            Bytes::of_large_thing(text)?;
        }
        Ok(())
    }

    /// The same scenario, cut by an input format of your own.
    ///
    /// [`Scenario::format`] still says which files the job reads, and which engine runs its tasks.
    #[must_use]
    pub fn with_input_format(&self, format: impl InputFormat + 'static) -> Self {
        Self {
            case: self
                .case
                .with_custom_format(Arc::new(Custom(Box::new(format)))),
            ..self.clone()
        }
    }

    /// The name of its file, for reports.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The format that cuts the input.
    pub fn format(&self) -> Format {
        self.case.format()
    }

    pub(crate) fn new(name: String, draft: Draft, sources: Arc<Sources>) -> Result<Self> {
        let scenario = Self::lowered(name, draft, sources, None)?;
        scenario.check_patterns()?;
        Ok(scenario)
    }

    fn lowered(
        name: String,
        mut draft: Draft,
        sources: Arc<Sources>,
        earlier: Option<Earlier>,
    ) -> Result<Self> {
        // Which properties give a split size depends on everything else, so that is set last.
        let split_size = draft.split_size.take();
        let Lowered {
            case,
            inferred_because,
        } = lower(&draft, &sources, earlier)?;
        let scenario = Self {
            name,
            draft,
            sources,
            case,
            inferred_because,
        };
        match split_size {
            Some(size) => scenario.with_split_size(size),
            None => Ok(scenario),
        }
    }

    /// A variation, made by editing the draft.
    pub(crate) fn edited(&self, edit: impl FnOnce(&mut Draft)) -> Result<Self> {
        self.try_edited(|draft| {
            edit(draft);
            Ok(())
        })
    }

    pub(crate) fn try_edited(&self, edit: impl FnOnce(&mut Draft) -> Result<()>) -> Result<Self> {
        let mut draft = self.draft.clone();
        edit(&mut draft)?;
        if draft.names_the_listings_of(&self.draft) {
            let earlier = Earlier {
                draft: &self.draft,
                case: &self.case,
            };
            return Self::lowered(
                self.name.clone(),
                draft,
                self.sources.clone(),
                Some(earlier),
            );
        }
        let sources = Arc::new(Sources::read(&draft)?);
        let mut scenario = Self::new(self.name.clone(), draft, sources)?;
        if let Some(custom) = &self.case.parts().job.custom {
            scenario.case = scenario.case.with_custom_format(custom.clone());
        }
        Ok(scenario)
    }

    pub(crate) fn with_properties(&self, properties: &Properties) -> Result<Self> {
        self.edited(|draft| draft.conf.put_all(properties))
    }

    pub(crate) fn with_split_size(&self, size: u64) -> Result<Self> {
        self.with_properties(&self.case.scan().properties_for(size))
    }

    pub(crate) fn with_change(&self, change: &Change) -> Result<Self> {
        self.edited(|draft| {
            draft.spec.job.format = Some(change.choice);
            draft.conf.put_all(&change.fix.properties);
        })
    }

    pub(crate) fn spec(&self) -> &Spec {
        &self.draft.spec
    }
}
