//! Settings as lines to paste.

use crate::conf::Value;
use crate::finding::Fix;

/// How the users of a format set a property for one job.
pub(crate) struct Dialect {
    /// Where the lines go.
    pub caption: &'static str,
    pub line: fn(&str, &Value) -> String,
}

impl Dialect {
    pub const HADOOP: Self = Self {
        caption: "Add to the job's command line, before its own arguments:",
        line: |name, value| format!("-D {}", quoted(&format!("{name}={value}"))),
    };

    pub fn lines(&self, fix: &Fix) -> Vec<String> {
        let settings = fix
            .properties
            .iter()
            .map(|(name, value)| (self.line)(name, value));
        fix.code.iter().cloned().chain(settings).collect()
    }
}

/// One word for a POSIX shell.
pub(crate) fn quoted(word: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.=/:,+".contains(&byte);
    if !word.is_empty() && word.bytes().all(is_plain) {
        return word.to_owned();
    }
    shlex::try_quote(&word.replace(char::is_control, " "))
        .unwrap_or_default()
        .into_owned()
}
