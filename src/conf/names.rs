//! Finding a property in the table by what someone wrote.

use super::syntax::Syntax;
use super::table::{Definition, Prop, TABLE, Topic};
use crate::error::nearest;

/// Spark passes on Hadoop's and Hive's properties that have this before their names.
pub(crate) const SPARK_PREFIX: &str = "spark.hadoop.";

impl Prop {
    pub(super) fn definition(self) -> &'static Definition {
        &TABLE[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.definition().name
    }

    pub fn topic(self) -> Topic {
        self.definition().topic
    }

    /// Whether its value is a count of bytes.
    pub fn is_size(self) -> bool {
        matches!(
            self.definition().syntax,
            Syntax::PlainBytes | Syntax::HadoopBytes | Syntax::SparkBytes
        )
    }

    /// The whole number that its engine would read in `text`.
    pub fn read(self, text: &str) -> Option<i64> {
        self.definition().syntax.whole(text)
    }

    /// The property with this name or old name.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix(SPARK_PREFIX).unwrap_or(name);
        let exact = TABLE
            .iter()
            .find(|known| known.name == name || known.old_names.contains(&name));
        let found = exact.or_else(|| {
            TABLE
                .iter()
                .find(|known| known.prop.subject_in(name).is_some())
        });
        found.map(|known| known.prop)
    }

    /// The known name that an unknown one looks like a slip for.
    pub fn nearest_name(name: &str) -> Option<&'static str> {
        const SLIPS: usize = 2;
        let names = || {
            TABLE
                .iter()
                .flat_map(|known| known.old_names.iter().copied().chain([known.name]))
        };
        let is_reordered = |known: &&str| {
            known.len() == name.len() && sorted_letters(known) == sorted_letters(name)
        };
        blended_size(name)
            .map(Self::name)
            .or_else(|| nearest(name, names(), SLIPS))
            .or_else(|| names().find(is_reordered))
    }

    /// The queue or the bucket that `name` has in place of this property's `*`.
    pub(super) fn subject_in(self, name: &str) -> Option<&str> {
        let (prefix, suffix) = self.name().split_once('*')?;
        let subject = name.strip_prefix(prefix)?.strip_suffix(suffix)?;
        let is_queue = (subject == "root" || subject.starts_with("root."))
            && !subject.contains("accessible-node-labels");
        (is_queue || self.topic() != Topic::Queues).then_some(subject)
    }
}

impl From<Prop> for &'static str {
    fn from(prop: Prop) -> Self {
        prop.name()
    }
}

/// People blend the old and the new name of a split size in many ways.
fn blended_size(name: &str) -> Option<Prop> {
    let ends_like = |bound: &str| {
        let endings = [
            format!("{bound}.split.size"),
            format!("split.{bound}size"),
            format!("split.{bound}.size"),
        ];
        name.starts_with("mapred") && endings.iter().any(|ending| name.ends_with(ending))
    };
    if ends_like("max") {
        Some(Prop::MaxSize)
    } else {
        ends_like("min").then_some(Prop::MinSize)
    }
}

fn sorted_letters(name: &str) -> Vec<u8> {
    let mut letters: Vec<u8> = name.bytes().filter(u8::is_ascii_alphabetic).collect();
    letters.sort_unstable();
    letters
}

/// Whether a property of this name may hold a password, a key or a token.
pub(crate) fn suggests_secret(name: &str) -> bool {
    const SIGNS: [&str; 9] = [
        "pass",
        "pwd",
        "secret",
        "key",
        "token",
        "credential",
        "auth",
        ".sas",
        "connection",
    ];
    let name = name.to_ascii_lowercase();
    SIGNS.iter().any(|sign| name.contains(sign))
}
