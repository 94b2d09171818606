//! Patterns over paths, in which `*` stops at `/` and `**` does not. `/p` also matches `hdfs://host/p`.

use globset::{Glob, GlobBuilder, GlobSet};
use rustc_hash::FxHashMap;

use super::Inventory;
use crate::{Error, Result};

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// A list of patterns. They are filed by the text that each starts with, so that a path meets few of them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Patterns {
    by_prefix: FxHashMap<String, Shelf>,
    prefix_lengths: Vec<usize>,
    count: usize,
}

/// The patterns that share a prefix.
#[derive(Clone, Debug)]
struct Shelf {
    /// Of what follows the prefix.
    globs: GlobSet,
    /// Each one's position in the whole list.
    indices: Vec<usize>,
}

impl Patterns {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut globs = FxHashMap::<String, Vec<(usize, Glob)>>::default();
        let mut count = 0;
        for pattern in patterns {
            let pattern = pattern.as_ref();
            let prefix = &pattern[..pattern.find(WILDCARDS).unwrap_or(pattern.len())];
            globs.entry(prefix.to_owned()).or_default().push((count, glob(pattern, prefix)?));
            count += 1;
        }
        let mut prefix_lengths: Vec<_> = globs.keys().map(String::len).collect();
        prefix_lengths.sort_unstable();
        prefix_lengths.dedup();

        // Compiling is most of the cost, and lists of patterns mostly differ only in their prefixes.
        let mut compiled = FxHashMap::<Vec<Glob>, GlobSet>::default();
        let mut by_prefix = FxHashMap::default();
        for (prefix, shelved) in globs {
            let (indices, globs): (Vec<_>, Vec<_>) = shelved.into_iter().unzip();
            if !compiled.contains_key(&globs) {
                compiled.insert(globs.clone(), GlobSet::new(&globs).map_err(Error::input)?);
            }
            by_prefix.insert(prefix, Shelf { globs: compiled[&globs].clone(), indices });
        }
        Ok(Self { by_prefix, prefix_lengths, count })
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// The positions of the patterns that match `path`, in order.
    pub fn matches(&self, path: &str) -> Vec<usize> {
        let mut found = Vec::new();
        if self.count == 0 {
            return found;
        }
        self.add_matches(path, &mut found);
        if path.contains("://") {
            self.add_matches(without_authority(path), &mut found);
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn first_match(&self, path: &str) -> Option<usize> {
        self.matches(path).first().copied()
    }

    fn add_matches(&self, path: &str, found: &mut Vec<usize>) {
        for &length in &self.prefix_lengths {
            if let Some((prefix, rest)) = path.split_at_checked(length)
                && let Some(shelf) = self.by_prefix.get(prefix)
            {
                found.extend(shelf.globs.matches(rest).into_iter().map(|glob| shelf.indices[glob]));
            }
        }
    }
}

/// The part of `pattern` after its `prefix`.
fn glob(pattern: &str, prefix: &str) -> Result<Glob> {
    // globset lets `**` cross directories only where it is a whole name, and we take `**.gz` too.
    let mut spelt = String::from(prefix);
    let mut parts = pattern[prefix.len()..].split("**").peekable();
    while let Some(part) = parts.next() {
        spelt.push_str(part);
        if let Some(next) = parts.peek() {
            let whole_name = (spelt.is_empty() || spelt.ends_with('/')) && (next.is_empty() || next.starts_with('/'));
            spelt.push_str(if whole_name { "**" } else { "{*,*/**/*}" });
        }
    }
    GlobBuilder::new(&spelt[prefix.len()..]).literal_separator(true).build().map_err(|error| {
        Error::input(format!("`{pattern}` is no pattern: {}", error.kind()))
            .remedy("put a backslash before a [, {, * or ? that is part of a name")
    })
}

/// `hdfs://host:8020/p` as `/p`.
pub(super) fn without_authority(path: &str) -> &str {
    path.split_once("://").map_or(path, |(_, rest)| rest.find('/').map_or("/", |start| &rest[start..]))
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
    let indices: Vec<_> = (0..patterns.len()).filter(|&index| !is_matched[index]).collect();
    let guesses: Vec<_> = indices.iter().flat_map(|&index| widened(patterns[index])).collect();
    let is_good = matched(&guesses, files)?;
    let guesses = guesses.chunks(WIDENINGS).zip(is_good.chunks(WIDENINGS));
    let unmatched = indices.into_iter().zip(guesses).map(|(index, (guesses, is_good))| Unmatched {
        index,
        pattern: patterns[index].to_owned(),
        wider: is_good.iter().position(|&good| good).map(|first| guesses[first].clone()),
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
    [crossing, format!("{directory}/**"), format!("**/{}/**", directory.trim_start_matches(['*', '/'])), anywhere]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::Layout;

    #[test]
    fn one_star_stops_at_a_slash_and_two_do_not() {
        let matches = |pattern, path| Patterns::new([pattern]).unwrap().first_match(path).is_some();
        assert!(matches("/t/*", "/t/a") && !matches("/t/*", "/t/a/b") && matches("/t/**", "/t/a/b"));
        assert!(matches("**.gz", "/t/a/b.gz") && matches("**.gz", "b.gz") && !matches("**.gz", "/t/b.gzip"));
        assert!(matches("/t/d**1", "/t/d=2/x/p1") && matches("/t/d={2,3}/**", "s3://b/t/d=3/p"));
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
        let found = unmatched(&["*.parquet", "**.parquet", "/db/t", "t/*", "t", "**.orc"], &files).unwrap();
        let wider: Vec<_> = found.iter().map(|unmatched| unmatched.wider.as_deref()).collect();
        assert_eq!(wider, [Some("**.parquet"), Some("/db/t/**"), Some("**t/**"), Some("**/t/**"), None]);
    }
}
