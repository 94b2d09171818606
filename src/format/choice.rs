//! Which format a job has: the one that was named, or else the one that the evidence points to.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Class, Format};
use crate::conf::{Conf, Prop, SiteView};
use crate::dataset::Encoding;
use crate::error::nearest;
use crate::finding::Fix;
use crate::{Error, Result};

/// A format, and the class that it was named by if it was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Choice {
    pub format: Format,
    #[serde(skip)]
    pub class: Option<&'static Class>,
}

/// A change to a job, which may give it another format.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Change {
    pub choice: Choice,
    pub fix: Fix,
}

/// What may show the format of a job that does not name one.
pub(crate) struct Clues<'a> {
    pub conf: &'a Conf,
    /// What most of the bytes are in.
    pub encoding: Encoding,
}

/// A format's reason to be taken for a job's.
pub(crate) struct Claim {
    pub strength: Strength,
    /// The end of a sentence that starts "because".
    pub because: &'static str,
}

/// What a claim rests on, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    Files,
    SiteFile,
    Script,
    OwnProperties,
}

impl Clues<'_> {
    /// Whether a property whose name starts with `prefix` was set for this job, as opposed to for its site.
    pub(super) fn has_own(&self, prefix: &str) -> bool {
        let known = self
            .conf
            .given()
            .map(|setting| (&setting.name, &setting.origin));
        let unknown = self
            .conf
            .unknown()
            .iter()
            .map(|unknown| (&unknown.name, &unknown.origin));
        known
            .chain(unknown)
            .any(|(name, origin)| origin.is_typed() && name.starts_with(prefix))
    }

    /// The format with the strongest claim, and that claim. Of equals, the later in the registry is the more specific.
    pub fn likeliest(&self) -> Option<(Format, Claim)> {
        let claims = Format::ALL
            .iter()
            .filter_map(|&format| Some((format, format.rules().claim(self)?)));
        claims.max_by_key(|(_, claim)| claim.strength)
    }
}

/// The property by which a job's own settings name its input format class, if they do.
pub(crate) fn class_in(conf: &Conf) -> Option<Prop> {
    let is_new_api =
        conf.flag(Prop::NewApiMapper) || conf.text(Prop::OldInputFormatClass).is_empty();
    let prop = if is_new_api {
        Prop::InputFormatClass
    } else {
        Prop::OldInputFormatClass
    };
    (!conf.text(prop).is_empty()).then_some(prop)
}

impl Choice {
    /// The format that splits as this Java class does.
    pub fn of_class(name: &str) -> Option<Self> {
        Format::ALL.iter().find_map(|&format| {
            let class = format
                .rules()
                .classes()
                .iter()
                .find(|class| class.is_called(name))?;
            Some(Self {
                format,
                class: Some(class),
            })
        })
    }

    /// The format that a job's own settings name, if they do. A class that splitsim does not know stops the answer.
    pub fn named_in(conf: &Conf) -> Result<Option<Self>> {
        let Some(setting) = class_in(conf).and_then(|prop| conf.setting(prop)) else {
            return Ok(None);
        };
        match Self::of_class(&setting.text) {
            Some(choice) => Ok(Some(choice)),
            None => Err(Error::input(format!("splitsim does not know how `{}` splits its input", setting.text))
                .at(setting.origin.place.clone())
                .remedy("say which format it acts like with --format, and add `--set traits.splittable=false` if it reads files whole")),
        }
    }

    pub fn site_view(self) -> SiteView {
        self.format
            .rules()
            .site_view(self.format.engine().rules().site_view())
    }

    /// What a job that asks for this really gets.
    pub fn redirected(self, conf: &Conf) -> Self {
        let mut conf = conf.clone();
        conf.look_through(self.site_view());
        self.format.rules().redirect(&conf).map_or(self, Self::from)
    }
}

impl From<Format> for Choice {
    fn from(format: Format) -> Self {
        Self {
            format,
            class: None,
        }
    }
}

impl FromStr for Choice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const SLIPS: usize = 2;
        let letters = |name: &str| name.trim().to_ascii_lowercase().replace(['-', '_'], "");
        let named = Format::ALL
            .iter()
            .find(|format| letters(format.name()) == letters(text));
        if let Some(choice) = named
            .map(|&format| format.into())
            .or_else(|| Self::of_class(text.trim()))
        {
            return Ok(choice);
        }
        let names: Vec<_> = Format::ALL.iter().map(|format| format.name()).collect();
        let remedy = match nearest(text, names.iter().copied(), SLIPS) {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("use the one that it acts like, of {}", names.join(", ")),
        };
        Err(Error::input(format!("`{text}` is not a format that splitsim models")).remedy(remedy))
    }
}

impl TryFrom<String> for Choice {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Choice> for String {
    fn from(choice: Choice) -> Self {
        choice
            .class
            .map_or(choice.format.name(), |class| class.name)
            .to_owned()
    }
}
