//! Engine properties. Only those in [`table`] are ever stored, so a password in a site file goes no further.
//!
//! As in Hadoop, a value is kept as text and a malformed one is refused when it is read, not when it is set.

mod format;
mod release;
mod syntax;
mod table;

use std::collections::BTreeMap;

pub use format::{Engine, Format};
pub(crate) use release::Release;
use syntax::Syntax;
pub(crate) use table::Prop;
use table::{Definition, TABLE};

use crate::error::{Place, nearest};
use crate::units::Span;
use crate::{Error, Result};

impl Prop {
    fn definition(self) -> &'static Definition {
        &TABLE[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.definition().name
    }

    pub fn is_read_by(self, format: Format) -> bool {
        self.definition().readers & (1 << format as u8) != 0
    }

    /// Whether its value is a count of bytes.
    pub fn is_size(self) -> bool {
        use Prop::{
            MaxSize, MinSize, MinSizePerNode, MinSizePerRack, TezMaxSize, TezMinSize, UberMaxBytes,
        };
        matches!(
            self.definition().syntax,
            Syntax::HadoopBytes | Syntax::SparkBytes
        ) || matches!(
            self,
            MinSize
                | MaxSize
                | MinSizePerNode
                | MinSizePerRack
                | TezMinSize
                | TezMaxSize
                | UberMaxBytes
        )
    }

    /// The whole number that its engine would read in `text`.
    pub fn read(self, text: &str) -> Option<i64> {
        self.definition().syntax.whole(text)
    }

    /// The property with this name or old name, with or without Spark's prefix for Hadoop's properties.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix("spark.hadoop.").unwrap_or(name);
        let found = TABLE
            .iter()
            .find(|known| known.name == name || known.old_names.contains(&name));
        found
            .or_else(|| {
                TABLE
                    .iter()
                    .find(|known| known.prop.queue_in(name).is_some())
            })
            .map(|known| known.prop)
    }

    /// The known name that an unknown one looks like a slip for.
    pub fn nearest_name(name: &str) -> Option<&'static str> {
        let names = || {
            TABLE
                .iter()
                .flat_map(|known| known.old_names.iter().copied().chain([known.name]))
        };
        let words = |name: &str| {
            let mut letters: Vec<u8> = name.bytes().filter(u8::is_ascii_alphabetic).collect();
            letters.sort_unstable();
            letters
        };
        // People blend the old and the new name of a split size in many ways.
        let blended = [("max", Self::MaxSize), ("min", Self::MinSize)]
            .into_iter()
            .find(|(bound, _)| {
                name.starts_with("mapred")
                    && [
                        format!("{bound}.split.size"),
                        format!("split.{bound}size"),
                        format!("split.{bound}.size"),
                    ]
                    .iter()
                    .any(|ending| name.ends_with(ending))
            });
        blended
            .map(|(_, prop)| prop.name())
            .or_else(|| nearest(name, names(), 2))
            .or_else(|| {
                names().find(|known| known.len() == name.len() && words(known) == words(name))
            })
    }

    /// The queue's path in `name`, if this is a property of queues and `name` is it for one of them.
    fn queue_in(self, name: &str) -> Option<&str> {
        let (prefix, suffix) = self.name().split_once('*')?;
        let queue = name.strip_prefix(prefix)?.strip_suffix(suffix)?;
        ((queue == "root" || queue.starts_with("root."))
            && !queue.contains("accessible-node-labels"))
        .then_some(queue)
    }
}

/// Where a property was set.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Origin {
    pub place: Place,
    /// Written for this job (`-D`, a scenario, a `set` line), rather than inherited from a site or job file.
    pub typed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setting {
    pub prop: Prop,
    pub text: String,
    pub origin: Origin,
}

/// The properties of one job.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Conf {
    settings: BTreeMap<String, Setting>,
    /// Typed names that we do not know. Their values are never kept.
    unknown: Vec<(String, Place)>,
    /// The Hadoop release whose defaults apply.
    pub release: Release,
}

impl Default for Conf {
    fn default() -> Self {
        Self {
            settings: BTreeMap::new(),
            unknown: Vec::new(),
            release: Release::HADOOP,
        }
    }
}

impl Conf {
    /// Sets a property by any of its names. Of an unknown one, at most the name is remembered.
    pub fn set(&mut self, name: &str, text: &str, origin: Origin) {
        let Some(prop) = Prop::named(name) else {
            if origin.typed || name.contains("split") && Prop::nearest_name(name).is_some() {
                self.unknown.push((name.to_owned(), origin.place));
            }
            return;
        };
        let key = if prop.name().contains('*') {
            name.trim_start_matches("spark.hadoop.")
        } else {
            prop.name()
        };
        self.settings.insert(
            key.to_owned(),
            Setting {
                prop,
                text: prop.definition().syntax.kept(text).into(),
                origin,
            },
        );
    }

    /// Sets a property on splitsim's own account.
    pub fn put(&mut self, prop: Prop, value: impl ToString) {
        self.put_named(prop.name(), value);
    }

    pub fn put_named(&mut self, name: &str, value: impl ToString) {
        self.set(
            name,
            &value.to_string(),
            Origin {
                place: Place::new("splitsim"),
                typed: false,
            },
        );
    }

    pub fn retain(&mut self, keep: impl Fn(Prop) -> bool) {
        self.settings.retain(|_, setting| keep(setting.prop));
    }

    /// The same settings, as if they had come from a site file.
    pub fn inherited(mut self) -> Self {
        self.settings
            .values_mut()
            .for_each(|setting| setting.origin.typed = false);
        self.unknown.clear();
        self
    }

    /// Lays `later` over these.
    pub fn extend(&mut self, later: &Self) {
        self.settings.extend(later.settings.clone());
        self.unknown.extend(later.unknown.clone());
    }

    /// Everything that is set, by today's names.
    pub fn settings(&self) -> impl Iterator<Item = (&str, &Setting)> {
        self.settings
            .iter()
            .map(|(name, setting)| (name.as_str(), setting))
    }

    pub fn unknown(&self) -> &[(String, Place)] {
        &self.unknown
    }

    pub fn setting(&self, prop: Prop) -> Option<&Setting> {
        self.settings.get(prop.name())
    }

    /// Whether it is set to anything but its default.
    pub fn is_changed(&self, prop: Prop) -> bool {
        self.text(prop) != self.default_text(prop)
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
        self.text(prop)
            .to_ascii_lowercase()
            .parse()
            .unwrap_or_else(|_| self.default_text(prop) == "true")
    }

    /// A whole number, or `None` if it is unset and has no default.
    pub fn optional(&self, prop: Prop) -> Result<Option<i64>> {
        let (text, syntax) = (self.text(prop), prop.definition().syntax);
        if text.is_empty() && (self.setting(prop).is_none() || syntax == Syntax::Heap) {
            return Ok(None);
        }
        syntax
            .whole(text)
            .map(Some)
            .ok_or_else(|| self.malformed(prop))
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
        syntax::float(self.text(prop)).ok_or_else(|| self.malformed(prop))
    }

    /// Each queue's path with its setting of `prop`.
    pub fn of_queues(&self, prop: Prop) -> impl Iterator<Item = (&str, &Setting)> {
        self.settings()
            .filter_map(move |(name, setting)| Some((prop.queue_in(name)?, setting)))
    }

    /// A refusal of the value of `prop`, pointing at where it was set.
    pub fn refusal(&self, prop: Prop, why: &str) -> Error {
        let error = Error::refused(format!("{}={} {why}", prop.name(), self.text(prop)));
        match self.setting(prop) {
            Some(setting) => error.at(setting.origin.place.clone()),
            None => error,
        }
    }

    fn malformed(&self, prop: Prop) -> Error {
        let expected = prop.definition().syntax.expectation();
        let error = self.refusal(
            prop,
            &format!("would make the job throw: it takes {expected}"),
        );
        let in_mib = prop.name().ends_with("mb") || prop == Prop::TezContainerMemory;
        match syntax::intended_bytes(self.text(prop)) {
            Some(bytes) if in_mib && bytes >= 1 << 20 => {
                error.remedy(format!("write {}={}", prop.name(), bytes >> 20))
            }
            Some(bytes) if !in_mib && bytes > 0 => {
                error.remedy(format!("write {}={bytes}", prop.name()))
            }
            _ => error.remedy(format!("give it {expected}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Conf {
        pub(crate) fn of(settings: &[(&str, &str)]) -> Self {
            let mut conf = Self::default();
            for (name, text) in settings {
                conf.set(
                    name,
                    text,
                    Origin {
                        place: Place::new("-D"),
                        typed: true,
                    },
                );
            }
            conf
        }
    }

    #[test]
    fn every_default_is_readable() {
        let conf = Conf::default();
        for known in TABLE {
            match known.syntax {
                Syntax::Raw | Syntax::Text | Syntax::LocalMaster => {}
                Syntax::Bool => assert!(known.default.parse::<bool>().is_ok(), "{}", known.name),
                Syntax::Float => assert!(conf.float(known.prop).is_ok(), "{}", known.name),
                _ => assert!(conf.optional(known.prop).is_ok(), "{}", known.name),
            }
        }
    }

    #[test]
    fn the_later_of_an_old_and_a_new_name_wins() {
        let conf = Conf::of(&[
            (Prop::MaxSize.name(), "1"),
            ("mapred.max.split.size", " 0x10 "),
        ]);
        assert_eq!(conf.whole(Prop::MaxSize), Ok(16));
    }

    #[test]
    fn a_suffix_is_refused_with_the_number_to_write() {
        let conf = Conf::of(&[
            ("mapred.max.split.size", "128MB"),
            ("dfs.blocksize", "256m"),
        ]);
        let help = format!("write {}=134217728", Prop::MaxSize.name());
        assert_eq!(
            conf.whole(Prop::MaxSize).unwrap_err().help(),
            Some(help.as_str())
        );
        assert_eq!(conf.whole(Prop::BlockSize), Ok(256 << 20));
    }

    #[test]
    fn each_engine_has_its_own_units() {
        assert_eq!(Syntax::SparkBytes.whole("256MB"), Some(256 << 20));
        assert_eq!(Syntax::HadoopBytes.whole("256MB"), None);
        assert_eq!(Syntax::YarnMemory.whole("4Gi"), Some(4096));
        assert_eq!(Syntax::YarnMemory.whole("4G"), Some(3814));
        assert_eq!(Syntax::SparkTime.whole("3s"), Some(3000));
    }

    #[test]
    fn secrets_are_never_stored() {
        let conf = Conf::of(&[
            ("mapreduce.map.java.opts", "-Dkey=hunter2 -Xmx2g"),
            ("fs.s3a.secret.key", "hunter2"),
        ]);
        assert!(!format!("{conf:?}").contains("hunter2"));
        assert_eq!(conf.whole(Prop::MapHeap), Ok(2048));
    }

    #[test]
    fn a_release_picks_its_defaults() {
        let old = Conf {
            release: Release(3, 3),
            ..Conf::default()
        };
        assert!(
            Conf::default().flag(Prop::ScheduleAsynchronously)
                && !old.flag(Prop::ScheduleAsynchronously)
        );
    }
}
