//! Which files of a listing a job reads: those below its input paths, less the hidden ones.

use rustc_hash::FxHashMap;

use super::pattern::without_authority;
use super::{Inventory, Patterns};
use crate::{Error, Result};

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
        (below.starts_with(['.', '_'])
            || suspect
                .iter()
                .any(|mark| mark.find(below.as_bytes()).is_some()))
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
    for (input, files) in inputs
        .iter()
        .zip(InputPaths::new(inputs)?.files_in(&listed))
    {
        if files.is_empty() {
            let example = if listed.len() > 0 { listed.path(0) } else { "" };
            return Err(
                Error::input(format!("no listed file is at or below `{input}`")).remedy(format!(
                    "write the path as the listing does, which has `{example}`"
                )),
            );
        }
        files
            .into_iter()
            .for_each(|found| take(found.file as usize, found.root as usize));
    }
    let outside = seen.iter().filter(|&&seen| !seen).count();
    let hidden = listed.len() - outside - picked.len();
    let unchanged = picked.len() == listed.len() && picked.is_sorted();
    let inventory = if unchanged {
        listed
    } else {
        listed.into_picked(&picked)?
    };
    Ok(Selection {
        inventory,
        outside,
        hidden,
    })
}

/// The length of the deepest directory that holds every file, with its slash.
fn common_directory(listed: &Inventory) -> usize {
    let mut common = if listed.len() > 0 { listed.path(0) } else { "" };
    common = &common[..common.rfind('/').map_or(0, |slash| slash + 1)];
    for file in 1..listed.len() {
        while !listed.path(file).starts_with(common) {
            common = &common[..common[..common.len() - 1]
                .rfind('/')
                .map_or(0, |slash| slash + 1)];
        }
    }
    common.len()
}

/// A file at or below an input path, which is the first `root` bytes of its own.
#[derive(Clone, Copy)]
struct Found {
    file: u32,
    root: u32,
}

/// An input path that fits the first `root` bytes of a path.
#[derive(Clone, Copy)]
struct Fit {
    input: usize,
    root: usize,
}

/// A job's input paths, indexed so that their number does not slow the search.
///
/// Each may be a pattern. A name that only looks like one, such as `copy [1].txt`, matches too.
struct InputPaths<'a> {
    inputs: Vec<&'a str>,
    by_bare_path: FxHashMap<&'a str, Vec<usize>>,
    patterns: Patterns,
    /// The input that each pattern is.
    pattern_inputs: Vec<usize>,
}

/// A path without its scheme, host and leading slash, any of which a listing or a user may leave out.
fn bare(path: &str) -> &str {
    without_authority(path).trim_start_matches('/')
}

impl<'a> InputPaths<'a> {
    fn new(inputs: &'a [String]) -> Result<Self> {
        let inputs: Vec<_> = inputs
            .iter()
            .map(|input| input.trim_end_matches('/'))
            .collect();
        let mut by_bare_path = FxHashMap::<_, Vec<_>>::default();
        for (index, input) in inputs.iter().enumerate() {
            by_bare_path.entry(bare(input)).or_default().push(index);
        }
        let pattern_inputs: Vec<_> = (0..inputs.len())
            .filter(|&index| inputs[index].contains(['*', '?', '[', '{']))
            .collect();
        let patterns = Patterns::new(pattern_inputs.iter().map(|&index| inputs[index]))?;
        Ok(Self {
            inputs,
            by_bare_path,
            patterns,
            pattern_inputs,
        })
    }

    /// For each input path, the files at or below it.
    fn files_in(&self, listed: &Inventory) -> Vec<Vec<Found>> {
        let mut found = vec![Vec::new(); self.inputs.len()];
        if self.inputs.is_empty() {
            return found;
        }
        // Neighbours in a listing share their directory, and so the input paths above it.
        let mut directory = None;
        let mut fits = Vec::new();
        let mut above = 0;
        for file in 0..listed.len() {
            let path = listed.path(file);
            if directory != Some(parent_of(path)) {
                directory = Some(parent_of(path));
                fits.clear();
                let start = path.len() - bare(path).len();
                let slashes = path[start..]
                    .match_indices('/')
                    .map(|(offset, _)| start + offset);
                for end in [start.saturating_sub(1)].into_iter().chain(slashes) {
                    self.add_fits(&path[..end], &mut fits);
                }
                above = fits.len();
            }
            fits.truncate(above);
            self.add_fits(path, &mut fits);
            for fit in &fits {
                if found[fit.input]
                    .last()
                    .is_none_or(|last: &Found| last.file != file as u32)
                {
                    found[fit.input].push(Found {
                        file: file as u32,
                        root: fit.root as u32,
                    });
                }
            }
        }
        found
    }

    /// Adds the input paths that name `path` itself.
    fn add_fits(&self, path: &str, fits: &mut Vec<Fit>) {
        for &input in self.by_bare_path.get(bare(path)).into_iter().flatten() {
            let both_name_a_host = path.contains("://") && self.inputs[input].contains("://");
            if !both_name_a_host || path == self.inputs[input] {
                fits.push(Fit {
                    input,
                    root: path.len(),
                });
            }
        }
        // Hadoop hides what a pattern matches too, so only the directory above counts as given.
        for pattern in self.patterns.matches(path) {
            fits.push(Fit {
                input: self.pattern_inputs[pattern],
                root: parent_of(path).len(),
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::Layout;

    fn selected(paths: &[&str], inputs: &[&str], for_spark: bool) -> Vec<String> {
        let mut listed = Inventory::default();
        paths
            .iter()
            .for_each(|path| listed.push(path, 1, Layout::default()).unwrap());
        let inputs: Vec<_> = inputs.iter().map(|&input| input.to_owned()).collect();
        let inventory = select(listed, &inputs, for_spark).unwrap().inventory;
        (0..inventory.len())
            .map(|file| inventory.path(file).to_owned())
            .collect()
    }

    #[test]
    fn only_names_below_the_input_can_hide_a_file() {
        let paths = [
            "/_raw/t/a",
            "/_raw/t/_SUCCESS",
            "/_raw/t/.tmp/b",
            "/_raw/t/_day=1/c",
        ];
        assert_eq!(selected(&paths, &[], false), ["/_raw/t/a"]);
        assert_eq!(selected(&paths, &["/_raw/t/*"], false), ["/_raw/t/a"]);
        assert_eq!(
            selected(&paths, &[], true),
            ["/_raw/t/a", "/_raw/t/_day=1/c"]
        );
        assert_eq!(
            selected(&paths, &["/_raw/t/.tmp/"], false),
            ["/_raw/t/.tmp/b"]
        );
    }

    #[test]
    fn inputs_match_whole_names_with_or_without_a_host() {
        let paths = [
            "hdfs://nn:8020/logs/a",
            "hdfs://nn:8020/logs2/b",
            "hdfs://nn:8020/t/d=1/c",
        ];
        assert_eq!(
            selected(&paths, &["/t/d=*", "/logs"], false),
            [paths[2], paths[0]]
        );
        assert_eq!(
            selected(&["logs/a", "other/b"], &["s3://bucket/logs"], false),
            ["logs/a"]
        );
    }
}
