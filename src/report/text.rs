//! Plain text that may have come from the user, made ready for any renderer.

use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

/// `text` with the characters that could move a cursor, reorder a line or break XML spelt out, as in `\n`.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let steers = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || steers || matches!(c, '\u{fffe}' | '\u{ffff}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// A stretch of prose.
pub(super) enum Inline<'a> {
    Plain(&'a str),
    /// What stood between backticks.
    Code(&'a str),
}

/// Splits prose at its backticks. If they do not pair up, all of it is plain.
pub(super) fn inlines(prose: &str) -> Vec<Inline<'_>> {
    if prose.matches('`').count() % 2 == 1 || prose.contains("``") {
        return vec![Inline::Plain(prose)];
    }
    let inline = |(index, piece)| match index % 2 {
        0 => Inline::Plain(piece),
        _ => Inline::Code(piece),
    };
    prose.split('`').enumerate().map(inline).collect()
}

/// Wrapping at spaces alone, so that paths, flags and the names of properties stay whole.
pub(super) fn wrap_options<'a>(width: usize) -> Options<'a> {
    Options::new(width)
        .wrap_algorithm(WrapAlgorithm::FirstFit)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .break_words(false)
}
