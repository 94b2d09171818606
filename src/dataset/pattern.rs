//! Patterns over paths, in which `*` stops at `/` and `**` does not. `/p` also matches `hdfs://host/p`.

use aho_corasick::AhoCorasick;
use globset::{GlobBuilder, GlobMatcher};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Inventory;
use crate::{Error, Result};

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// A list of patterns. Each is tried only on paths that hold its rarest plain text, so that a path meets few of them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Patterns {
    globs: Vec<Glob>,
    /// Finds those texts in a path.
    texts: Option<AhoCorasick>,
    /// For each text, the globs that need it.
    needed_by: Vec<Vec<usize>>,
    count: usize,
}

/// One spelling of a pattern.
#[derive(Clone, Debug)]
struct Glob {
    matcher: GlobMatcher,
    /// The pattern's position in the list.
    index: usize,
}

impl Patterns {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let patterns: Vec<_> = patterns.into_iter().collect();
        let mut globs = Vec::new();
        let mut spellings = Vec::new();
        for (index, pattern) in patterns.iter().map(AsRef::as_ref).enumerate() {
            // An object store's own tools list keys without their bucket.
            let as_key = pattern
                .contains("://")
                .then(|| without_authority(pattern).trim_start_matches('/'));
            for spelling in [pattern]
                .into_iter()
                .chain(as_key.filter(|key| !key.starts_with(WILDCARDS)))
            {
                globs.push(Glob {
                    matcher: matcher(spelling)?,
                    index,
                });
                spellings.push(spelling);
            }
        }

        let mut uses = FxHashMap::<&str, usize>::default();
        for text in spellings.iter().flat_map(|spelling| plain_texts(spelling)) {
            *uses.entry(text).or_default() += 1;
        }
        let mut needed_by = IndexMap::<&str, Vec<usize>>::new();
        for (glob, spelling) in spellings.iter().enumerate() {
            let rarest = plain_texts(spelling).min_by_key(|text| uses[text]);
            needed_by
                .entry(rarest.unwrap_or(""))
                .or_default()
                .push(glob);
        }
        let texts = (!globs.is_empty())
            .then(|| AhoCorasick::new(needed_by.keys()))
            .transpose()
            .map_err(Error::input)?;
        Ok(Self {
            globs,
            texts,
            needed_by: needed_by.into_values().collect(),
            count: patterns.len(),
        })
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// The positions of the patterns that match `path`, in order.
    pub fn matches(&self, path: &str) -> Vec<usize> {
        let Some(texts) = &self.texts else {
            return Vec::new();
        };
        let mut held: Vec<_> = texts
            .find_overlapping_iter(path)
            .map(|found| found.pattern().as_usize())
            .collect();
        held.sort_unstable();
        held.dedup();
        let globs = held
            .into_iter()
            .flat_map(|text| &self.needed_by[text])
            .map(|&glob| &self.globs[glob]);
        let fits = |glob: &&Glob| {
            glob.matcher.is_match(path)
                || path.contains("://") && glob.matcher.is_match(without_authority(path))
        };
        let mut found: Vec<_> = globs.filter(fits).map(|glob| glob.index).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn first_match(&self, path: &str) -> Option<usize> {
        self.matches(path).first().copied()
    }
}

/// Texts that any path must hold to match `pattern`. Whatever lies between its first and last bracket is passed over.
fn plain_texts(pattern: &str) -> impl Iterator<Item = &str> {
    let before = &pattern[..pattern.find(['[', '{', '\\']).unwrap_or(pattern.len())];
    let after = pattern
        .rfind([']', '}'])
        .filter(|_| !pattern.contains('\\'))
        .map_or("", |last| &pattern[last + 1..]);
    // `**/` may match nothing at all, its slash included.
    let texts = [before, after]
        .into_iter()
        .flat_map(|part| part.split("**/"))
        .flat_map(|part| part.split(['*', '?']));
    texts.filter(|text| !text.is_empty())
}

fn matcher(pattern: &str) -> Result<GlobMatcher> {
    // globset lets `**` cross directories only where it is a whole name, and we take `**.gz` too.
    let mut spelt = String::new();
    let mut parts = pattern.split("**").peekable();
    while let Some(part) = parts.next() {
        spelt.push_str(part);
        if let Some(next) = parts.peek() {
            let whole_name = (spelt.is_empty() || spelt.ends_with('/'))
                && (next.is_empty() || next.starts_with('/'));
            spelt.push_str(if whole_name { "**" } else { "{*,*/**/*}" });
        }
    }
    let glob = GlobBuilder::new(&spelt)
        .literal_separator(true)
        .build()
        .map_err(|error| {
            Error::input(format!("`{pattern}` is no pattern: {}", error.kind()))
                .remedy("put a backslash before a [, {, * or ? that is part of a name")
        })?;
    Ok(glob.compile_matcher())
}

/// `hdfs://host:8020/p` as `/p`.
pub(super) fn without_authority(path: &str) -> &str {
    path.split_once("://").map_or(path, |(_, rest)| {
        rest.find('/').map_or("/", |start| &rest[start..])
    })
}

/// A pattern that matches no file.
pub(crate) struct Unmatched {
    pub index: usize,
    pub pattern: String,
    /// A pattern much like it that does match.
    pub wider: Option<String>,
}

pub(crate) fn unmatched(patterns: &[&str], files: &Inventory) -> Result<Vec<Unmatched>> {
    let is_matched = matched(patterns, files)?;
    let indices: Vec<_> = (0..patterns.len())
        .filter(|&index| !is_matched[index])
        .collect();
    let guesses: Vec<_> = indices
        .iter()
        .flat_map(|&index| widened(patterns[index]))
        .collect();
    let is_good = matched(&guesses, files)?;
    let guesses = guesses.chunks(WIDENINGS).zip(is_good.chunks(WIDENINGS));
    let unmatched = indices
        .into_iter()
        .zip(guesses)
        .map(|(index, (guesses, is_good))| Unmatched {
            index,
            pattern: patterns[index].to_owned(),
            wider: is_good
                .iter()
                .position(|&good| good)
                .map(|first| guesses[first].clone()),
        });
    Ok(unmatched.collect())
}

/// For each pattern, whether any file matches it.
fn matched(patterns: &[impl AsRef<str>], files: &Inventory) -> Result<Vec<bool>> {
    let patterns = Patterns::new(patterns)?;
    let mut is_matched = vec![false; patterns.len()];
    let mut left = patterns.len();
    for file in 0..files.len() {
        if left == 0 {
            break;
        }
        for index in patterns.matches(files.path(file)) {
            left -= usize::from(!is_matched[index]);
            is_matched[index] = true;
        }
    }
    Ok(is_matched)
}

const WIDENINGS: usize = 4;

/// What may have been meant: stars that cross directories, all that is below a directory, or either at any depth.
fn widened(pattern: &str) -> [String; WIDENINGS] {
    let crossing = pattern.replace("**", "*").replace('*', "**");
    let directory = pattern.trim_end_matches('/');
    let anywhere = format!("**{}", crossing.trim_start_matches('*'));
    [
        crossing,
        format!("{directory}/**"),
        format!("**/{}/**", directory.trim_start_matches(['*', '/'])),
        anywhere,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::Layout;

    #[test]
    fn one_star_stops_at_a_slash_and_two_do_not() {
        let matches = |pattern, path| {
            Patterns::new([pattern])
                .unwrap()
                .first_match(path)
                .is_some()
        };
        assert!(
            matches("/t/*", "/t/a") && !matches("/t/*", "/t/a/b") && matches("/t/**", "/t/a/b")
        );
        assert!(
            matches("**.gz", "/t/a/b.gz")
                && matches("**.gz", "b.gz")
                && !matches("**.gz", "/t/b.gzip")
        );
        assert!(matches("/t/d**1", "/t/d=2/x/p1") && matches("/t/d={2,3}/**", "s3://b/t/d=3/p"));
        assert!(matches("s3://b/t/*", "t/a") && !matches("s3://b/t/*", "s3://c/t/a"));
        assert!(matches("/t/a", "/t/a") && !matches("/t/a", "/t/ab") && matches("/t/**/a", "/t/a"));
    }

    #[test]
    fn matches_come_in_the_order_of_the_patterns() {
        let patterns = Patterns::new(["/t/b/*", "**.gz", "/t/a/*", "/t/**"]).unwrap();
        assert_eq!(patterns.matches("hdfs://nn/t/a/1.gz"), [1, 2, 3]);
    }

    #[test]
    fn a_pattern_that_matches_nothing_comes_with_one_that_would() {
        let mut files = Inventory::default();
        files.push("/db/t/a.parquet", 1, Layout::default()).unwrap();
        let found = unmatched(
            &["*.parquet", "**.parquet", "/db/t", "t/*", "t", "**.orc"],
            &files,
        )
        .unwrap();
        let wider: Vec<_> = found
            .iter()
            .map(|unmatched| unmatched.wider.as_deref())
            .collect();
        assert_eq!(
            wider,
            [
                Some("**.parquet"),
                Some("/db/t/**"),
                Some("**t/**"),
                Some("**/t/**"),
                None
            ]
        );
    }
}
