//! One property as it was set, and where.

use std::fmt;

use super::{Prop, SiteFile};
use crate::error::Place;

/// How a property reached the job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    /// Typed for this job, after `-D` or in a scenario.
    Typed,
    /// A `set` statement in a script.
    Script,
    /// One of a site's own files, which only some engines load.
    Site(SiteFile),
    /// Any other file, a past run's record, or splitsim itself.
    Inherited,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Origin {
    pub place: Place,
    pub source: Source,
}

impl Origin {
    /// Whether someone wrote it for this job, and so expects it to have an effect.
    pub fn is_typed(&self) -> bool {
        matches!(self.source, Source::Typed | Source::Script)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setting {
    /// Today's name, with its queue or bucket filled in.
    pub name: String,
    pub prop: Prop,
    pub text: String,
    /// What the engine reads in `text`, if that is a whole number.
    pub whole: Option<i64>,
    pub origin: Origin,
}

/// A property that is not in the table. Its value may be a password, so only a custom format can ask for it.
#[derive(Clone, PartialEq)]
pub(crate) struct Unknown {
    pub name: String,
    pub origin: Origin,
    pub(super) text: String,
}

impl fmt::Debug for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unknown")
            .field("origin", &self.origin)
            .finish_non_exhaustive()
    }
}
