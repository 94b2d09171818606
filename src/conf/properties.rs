//! Properties that splitsim itself sets or advises, with typed values.

use std::fmt;

use indexmap::IndexMap;
use serde::Serialize;

/// The value of a property. It displays as the engine takes it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// A count, or a size in bytes or MiB.
    Whole(u64),
    /// A share.
    Real(f64),
    /// A switch.
    Flag(bool),
    /// A name, such as that of a class.
    Text(String),
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Self::Whole(number)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Real(number)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(number) => number.fmt(f),
            Self::Real(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// Properties to set, by name and in order. Each has one value.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Properties(IndexMap<&'static str, Value>);

impl Properties {
    /// Just this one. `name` may be a `Prop`.
    pub(crate) fn of(name: impl Into<&'static str>, value: impl Into<Value>) -> Self {
        Self::default().and(name, value)
    }

    #[must_use]
    pub(crate) fn and(mut self, name: impl Into<&'static str>, value: impl Into<Value>) -> Self {
        self.set(name, value);
        self
    }

    pub(crate) fn set(&mut self, name: impl Into<&'static str>, value: impl Into<Value>) {
        self.0.insert(name.into(), value.into());
    }

    /// These and `later`, which wins.
    #[must_use]
    pub(crate) fn with(mut self, later: &Self) -> Self {
        self.0.extend(later.0.clone());
        self
    }

    /// The value of the property of this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// Whether there is nothing to set.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each name with its value.
    pub fn iter(&self) -> indexmap::map::Iter<'_, &'static str, Value> {
        self.0.iter()
    }
}

impl<'a> IntoIterator for &'a Properties {
    type Item = (&'a &'static str, &'a Value);
    type IntoIter = indexmap::map::Iter<'a, &'static str, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
