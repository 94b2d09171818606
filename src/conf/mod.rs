//! Engine properties. Only those in [`table`] are ever shown or saved, so a password in a site file goes no further.
//!
//! As in Hadoop, a malformed value is refused when it is read, not when it is set.

mod names;
mod properties;
mod release;
mod setting;
mod site;
mod syntax;
mod table;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use names::{SPARK_PREFIX, suggests_secret};
pub use properties::{Properties, Value};
pub(crate) use release::Release;
pub(crate) use setting::{Origin, Setting, Source, Unknown};
pub(crate) use site::{SiteFile, SiteView};
use syntax::Syntax;
pub(crate) use table::{Prop, Topic};

use crate::error::Place;
use crate::units::Span;
use crate::{Error, Result};

/// The properties of one job.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Conf {
    /// Every setting in the order given, whether or not this job sees it.
    given: Vec<Arc<Setting>>,
    /// By name, the setting that wins among those that it sees.
    seen: BTreeMap<String, Arc<Setting>>,
    view: SiteView,
    unknown: Vec<Unknown>,
    /// The Hadoop release whose defaults apply.
    pub release: Release,
    pub hive: Release,
}

impl Default for Conf {
    fn default() -> Self {
        Self {
            given: Vec::new(),
            seen: BTreeMap::new(),
            view: SiteView::default(),
            unknown: Vec::new(),
            release: Release::HADOOP,
            hive: Release::HIVE,
        }
    }
}

/// Setting properties.
impl Conf {
    /// Sets a property by any of its names. An unknown one is remembered if it was typed or looks like a slip.
    pub fn set(&mut self, name: &str, text: &str, origin: Origin) {
        let Some(prop) = Prop::named(name) else {
            let may_be_slip =
                name.contains("split") || origin.source == Source::Site(SiteFile::SparkDefaults);
            if origin.is_typed() || may_be_slip && Prop::nearest_name(name).is_some() {
                self.unknown.push(Unknown {
                    name: name.to_owned(),
                    origin,
                    text: text.to_owned(),
                });
            }
            return;
        };
        let text = prop.definition().syntax.kept(text);
        self.add(Arc::new(Setting {
            name: if prop.name().contains('*') {
                name.trim_start_matches(SPARK_PREFIX)
            } else {
                prop.name()
            }
            .to_owned(),
            prop,
            text: text.to_owned(),
            whole: prop.read(text),
            origin,
        }));
    }

    /// Sets a property on splitsim's own account.
    pub fn put(&mut self, prop: Prop, value: impl Into<Value>) {
        self.put_named(prop.name(), value.into());
    }

    pub fn put_named(&mut self, name: &str, value: impl ToString) {
        let source = if Prop::named(name).is_some() {
            Source::Inherited
        } else {
            Source::Typed
        };
        self.set(
            name,
            &value.to_string(),
            Origin {
                place: Place::new("splitsim"),
                source,
            },
        );
    }

    pub fn put_all(&mut self, properties: &Properties) {
        for (name, value) in properties {
            self.put_named(name, value);
        }
    }

    /// Lays `later` over these.
    pub fn extend(&mut self, later: &Self) {
        for setting in &later.given {
            self.add(setting.clone());
        }
        self.unknown.extend(later.unknown.iter().cloned());
    }

    pub fn retain(&mut self, keep: impl Fn(Prop) -> bool) {
        self.given.retain(|setting| keep(setting.prop));
        self.seen.retain(|_, setting| keep(setting.prop));
    }

    /// What the job sees, as if it had inherited it all.
    pub fn inherited(&self) -> Self {
        let mut conf = Self::default();
        for setting in self.seen.values() {
            let origin = Origin {
                source: Source::Inherited,
                ..setting.origin.clone()
            };
            conf.add(Arc::new(Setting {
                origin,
                ..Setting::clone(setting)
            }));
        }
        conf
    }

    /// Makes these the properties of a job that loads the site files of `view`.
    pub fn look_through(&mut self, view: SiteView) {
        self.view = view;
        self.seen.clear();
        for setting in std::mem::take(&mut self.given) {
            self.add(setting);
        }
    }

    /// The later setting wins, except that between two site files the engine's own order decides.
    fn add(&mut self, setting: Arc<Setting>) {
        self.given.push(setting.clone());
        if let Source::Site(file) = setting.origin.source {
            let Some(rank) = self.view.rank(file, setting.prop) else {
                return;
            };
            let earlier = self
                .seen
                .get(&setting.name)
                .map(|earlier| earlier.origin.source);
            if matches!(earlier, Some(Source::Site(other)) if self.view.rank(other, setting.prop) > Some(rank))
            {
                return;
            }
        }
        self.seen.insert(setting.name.clone(), setting);
    }
}

/// Reading properties.
impl Conf {
    /// Everything that the job sees, by today's names.
    pub fn settings(&self) -> impl Iterator<Item = (&str, &Setting)> {
        self.seen
            .iter()
            .map(|(name, setting)| (name.as_str(), &**setting))
    }

    /// Everything that was set, even in files that the job does not load.
    pub fn given(&self) -> impl DoubleEndedIterator<Item = &Setting> {
        self.given.iter().map(|setting| &**setting)
    }

    pub fn view(&self) -> SiteView {
        self.view
    }

    pub fn unknown(&self) -> &[Unknown] {
        &self.unknown
    }

    /// The text of any property that is set, by any of its names.
    pub fn text_named(&self, name: &str) -> Option<&str> {
        match Prop::named(name) {
            Some(prop) => self
                .setting(prop)
                .or(self.setting_named(name))
                .map(|setting| setting.text.as_str()),
            None => self
                .unknown
                .iter()
                .rfind(|unknown| unknown.name == name)
                .map(|unknown| unknown.text.as_str()),
        }
    }

    pub fn setting(&self, prop: Prop) -> Option<&Setting> {
        self.setting_named(prop.name())
    }

    fn setting_named(&self, name: &str) -> Option<&Setting> {
        self.seen.get(name).map(|setting| &**setting)
    }

    pub fn is_typed(&self, prop: Prop) -> bool {
        self.setting(prop)
            .is_some_and(|setting| setting.origin.is_typed())
    }

    /// Whether it is set to anything but its default.
    pub fn is_changed(&self, prop: Prop) -> bool {
        !self
            .text(prop)
            .eq_ignore_ascii_case(self.default_text(prop))
    }

    pub fn default_text(&self, prop: Prop) -> &'static str {
        self.release
            .old_default(prop)
            .unwrap_or(prop.definition().default)
    }

    /// The value or the default; empty if there is neither.
    pub fn text(&self, prop: Prop) -> &str {
        self.setting(prop)
            .map_or_else(|| self.default_text(prop), |setting| &setting.text)
    }

    /// Anything but `true` or `false` silently gives the default, as in Hadoop.
    pub fn flag(&self, prop: Prop) -> bool {
        self.stated_flag(prop)
            .unwrap_or_else(|| self.default_text(prop) == "true")
    }

    /// `None` unless it is set to `true` or `false`.
    pub fn stated_flag(&self, prop: Prop) -> Option<bool> {
        self.setting(prop)?.text.to_ascii_lowercase().parse().ok()
    }

    /// A whole number, or `None` if it is unset and has no default.
    pub fn optional(&self, prop: Prop) -> Result<Option<i64>> {
        match self.setting(prop) {
            None => Ok(prop.read(self.default_text(prop))),
            Some(setting)
                if setting.text.is_empty() && prop.definition().syntax == Syntax::Heap =>
            {
                Ok(None)
            }
            Some(setting) => setting.whole.map(Some).ok_or_else(|| setting.malformed()),
        }
    }

    /// A whole number; 0 if it is unset and has no default.
    pub fn whole(&self, prop: Prop) -> Result<i64> {
        Ok(self.optional(prop)?.unwrap_or(0))
    }

    /// A whole number, or `None` if it is unset, zero or negative, which is how engines write "no limit".
    pub fn positive(&self, prop: Prop) -> Result<Option<u64>> {
        Ok(self
            .optional(prop)?
            .filter(|&value| value > 0)
            .map(|value| value as u64))
    }

    /// The same, and `None` too if it is malformed.
    pub fn usable(&self, prop: Prop) -> Option<u64> {
        self.positive(prop).ok().flatten()
    }

    /// A whole number that is refused unless it is above zero.
    pub fn required(&self, prop: Prop) -> Result<u64> {
        self.positive(prop)?.ok_or_else(|| {
            self.refusal(prop, "must be above zero")
                .remedy("set it to 1 or more")
        })
    }

    /// A number of milliseconds; a negative one counts as zero.
    pub fn millis(&self, prop: Prop) -> Result<Span> {
        Ok(Span::from_millis(self.positive(prop)?.unwrap_or(0)))
    }

    pub fn float(&self, prop: Prop) -> Result<f64> {
        match self.setting(prop) {
            Some(setting) => syntax::float(&setting.text).ok_or_else(|| setting.malformed()),
            None => Ok(syntax::float(self.default_text(prop)).unwrap_or_default()),
        }
    }

    /// Each queue or bucket that has a setting of `prop`, with that setting.
    pub fn of_each(&self, prop: Prop) -> impl Iterator<Item = (&str, &Setting)> {
        self.settings()
            .filter_map(move |(name, setting)| Some((prop.subject_in(name)?, setting)))
    }

    /// A refusal of the value of `prop`, pointing at where it was set.
    pub fn refusal(&self, prop: Prop, why: &str) -> Error {
        match self.setting(prop) {
            Some(setting) => setting.refusal(why),
            None => Error::refused(format!("{}={} {why}", prop.name(), self.text(prop))),
        }
    }
}

impl Setting {
    pub fn refusal(&self, why: &str) -> Error {
        Error::refused(format!("{}={} {why}", self.name, self.text)).at(self.origin.place.clone())
    }

    pub fn malformed(&self) -> Error {
        let expected = self.prop.definition().syntax.expectation();
        let error = self.refusal(&format!("would make the job throw: it takes {expected}"));
        let in_mib = self.name.ends_with("mb") || self.prop == Prop::TezContainerMemory;
        match syntax::intended_bytes(&self.text) {
            Some(bytes) if in_mib && bytes >= 1 << 20 => {
                error.remedy(format!("write {}={}", self.name, bytes >> 20))
            }
            Some(bytes) if !in_mib && bytes > 0 => {
                error.remedy(format!("write {}={bytes}", self.name))
            }
            _ => error.remedy(format!("give it {expected}")),
        }
    }
}

#[cfg(test)]
mod tests;
