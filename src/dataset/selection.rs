//! Which files of a listing a job reads: those below its input paths, less the hidden ones.

use globset::{GlobBuilder, GlobMatcher};

use super::Inventory;
use crate::{Error, Result};

/// A pattern over paths, in which `*` stops at `/` and `**` does not. `/p` also matches `hdfs://host/p`.
#[derive(Clone, Debug)]
pub(crate) struct Glob(GlobMatcher);

pub(crate) fn glob(pattern: &str) -> Result<Glob> {
    // globset lets `**` cross directories only where it is a whole name, and we take `**.gz` too.
    let mut spelt = String::new();
    let mut parts = pattern.split("**").peekable();
    while let Some(part) = parts.next() {
        spelt.push_str(part);
        if let Some(next) = parts.peek() {
            let whole_name = (spelt.is_empty() || spelt.ends_with('/')) && (next.is_empty() || next.starts_with('/'));
            spelt.push_str(if whole_name { "**" } else { "{*,*/**/*}" });
        }
    }
    let built = GlobBuilder::new(&spelt).literal_separator(true).build().map_err(|error| {
        Error::input(format!("`{pattern}` is no pattern: {}", error.kind()))
            .remedy("put a backslash before a [, {, * or ? that is part of a name")
    })?;
    Ok(Glob(built.compile_matcher()))
}

impl Glob {
    pub fn is_match(&self, path: &str) -> bool {
        self.0.is_match(path) || path.contains("://") && self.0.is_match(without_authority(path))
    }
}

/// `hdfs://host:8020/p` as `/p`.
fn without_authority(path: &str) -> &str {
    path.split_once("://").map_or(path, |(_, rest)| rest.find('/').map_or("/", |start| &rest[start..]))
}

pub(crate) fn parent_of(path: &str) -> &str {
    &path[..memchr::memrchr(b'/', path.as_bytes()).unwrap_or(0)]
}

/// The files that a job reads, and how many of the listing's it does not.
pub(crate) struct Selection {
    pub inventory: Inventory,
    pub outside: usize,
    pub hidden: usize,
}

/// Picks the files below `inputs`, path by path in the order given. With none, the input is the deepest directory
/// that holds the whole listing.
pub(crate) fn select(listed: Inventory, inputs: &[String], for_spark: bool) -> Result<Selection> {
    let hides = |name: &str| match name.as_bytes().first() {
        Some(b'.') => true,
        Some(b'_') => !(for_spark && name.contains('=')),
        _ => for_spark && name.ends_with("._COPYING_"),
    };
    let suspect = [b"/.", b"/_", b"._"].map(memchr::memmem::Finder::new);
    let is_hidden = |below: &str| {
        (below.starts_with(['.', '_']) || suspect.iter().any(|mark| mark.find(below.as_bytes()).is_some()))
            && below.split('/').any(hides)
    };
    let (mut picked, mut seen) = (Vec::with_capacity(listed.len()), vec![false; listed.len()]);
    let mut take = |file: usize, root: usize| {
        if !std::mem::replace(&mut seen[file], true) && !is_hidden(&listed.path(file)[root..]) {
            picked.push(file as u32);
        }
    };
    if inputs.is_empty() {
        let root = common_directory(&listed);
        (0..listed.len()).for_each(|file| take(file, root));
    }
    for input in inputs {
        let mut root = Root::new(input)?;
        let found = (0..listed.len()).filter_map(|file| root.length_in(listed.path(file)).map(|root| take(file, root)));
        if found.count() == 0 {
            let example = if listed.len() > 0 { listed.path(0) } else { "" };
            return Err(Error::input(format!("no listed file is at or below `{input}`"))
                .remedy(format!("write the path as the listing does, which has `{example}`")));
        }
    }
    let outside = seen.iter().filter(|&&seen| !seen).count();
    let hidden = listed.len() - outside - picked.len();
    let unchanged = picked.len() == listed.len() && picked.is_sorted();
    let inventory = if unchanged { listed } else { listed.into_picked(&picked)? };
    Ok(Selection { inventory, outside, hidden })
}

/// The length of the deepest directory that holds every file, with its slash.
fn common_directory(listed: &Inventory) -> usize {
    let mut common = if listed.len() > 0 { listed.path(0) } else { "" };
    common = &common[..common.rfind('/').map_or(0, |slash| slash + 1)];
    for file in 1..listed.len() {
        while !listed.path(file).starts_with(common) {
            common = &common[..common[..common.len() - 1].rfind('/').map_or(0, |slash| slash + 1)];
        }
    }
    common.len()
}

/// One input path, which may be a pattern. A name that only looks like one, such as `copy [1].txt`, matches too.
struct Root<'a> {
    literal: &'a str,
    pattern: Option<Glob>,
    /// The last directory tried and its answer, since a listing's neighbours share theirs.
    last: (String, Option<usize>),
}

impl<'a> Root<'a> {
    fn new(input: &'a str) -> Result<Self> {
        let literal = input.trim_end_matches('/');
        let pattern = literal.contains(['*', '?', '[', '{']).then(|| glob(literal)).transpose()?;
        Ok(Self { literal, pattern, last: ("\0".into(), None) })
    }

    /// How much of `path` is the input path, if it is at or below it. Hadoop hides what a pattern matches, too.
    fn length_in(&mut self, path: &str) -> Option<usize> {
        let bare = |path| without_authority(path).trim_start_matches('/');
        let (whole, wanted) = match path.contains("://") && self.literal.contains("://") {
            true => (path, self.literal),
            false => (bare(path), bare(self.literal)),
        };
        match whole.strip_prefix(wanted) {
            Some(below) if wanted.is_empty() || below.is_empty() || below.starts_with('/') => {
                Some(path.len() - below.len())
            }
            _ => {
                let (pattern, parent) = (self.pattern.as_ref()?, parent_of(path));
                let hit = |end: usize| pattern.is_match(&path[..end]).then(|| parent_of(&path[..end]).len());
                if self.last.0 != parent {
                    self.last = (parent.to_owned(), path.match_indices('/').find_map(|(end, _)| hit(end)));
                }
                self.last.1.or_else(|| hit(path.len()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::Layout;

    fn selected(paths: &[&str], inputs: &[&str], for_spark: bool) -> Vec<String> {
        let mut listed = Inventory::default();
        paths.iter().for_each(|path| listed.push(path, 1, Layout::default()).unwrap());
        let inputs: Vec<_> = inputs.iter().map(|&input| input.to_owned()).collect();
        let inventory = select(listed, &inputs, for_spark).unwrap().inventory;
        (0..inventory.len()).map(|file| inventory.path(file).to_owned()).collect()
    }

    #[test]
    fn only_names_below_the_input_can_hide_a_file() {
        let paths = ["/_raw/t/a", "/_raw/t/_SUCCESS", "/_raw/t/.tmp/b", "/_raw/t/_day=1/c"];
        assert_eq!(selected(&paths, &[], false), ["/_raw/t/a"]);
        assert_eq!(selected(&paths, &["/_raw/t/*"], false), ["/_raw/t/a"]);
        assert_eq!(selected(&paths, &[], true), ["/_raw/t/a", "/_raw/t/_day=1/c"]);
        assert_eq!(selected(&paths, &["/_raw/t/.tmp/"], false), ["/_raw/t/.tmp/b"]);
    }

    #[test]
    fn inputs_match_whole_names_with_or_without_a_host() {
        let paths = ["hdfs://nn:8020/logs/a", "hdfs://nn:8020/logs2/b", "hdfs://nn:8020/t/d=1/c"];
        assert_eq!(selected(&paths, &["/t/d=*", "/logs"], false), [paths[2], paths[0]]);
        assert_eq!(selected(&["logs/a", "other/b"], &["s3://bucket/logs"], false), ["logs/a"]);
    }

    #[test]
    fn one_star_stops_at_a_slash_and_two_do_not() {
        let matches = |pattern, path| glob(pattern).unwrap().is_match(path);
        assert!(matches("/t/*", "/t/a") && !matches("/t/*", "/t/a/b") && matches("/t/**", "/t/a/b"));
        assert!(matches("**.gz", "/t/a/b.gz") && matches("**.gz", "b.gz") && !matches("**.gz", "/t/b.gzip"));
        assert!(matches("/t/d**1", "/t/d=2/x/p1") && matches("/t/d={2,3}/**", "s3://b/t/d=3/p"));
    }
}
