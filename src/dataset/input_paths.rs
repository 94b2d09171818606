//! A job's input paths, and the listed files at or below them.

use rustc_hash::FxHashMap;

use super::pattern::without_authority;
use super::{Inventory, Patterns};
use crate::{Error, Result};

/// A listed file, and how many bytes at the start of its path are its input path.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub file: u32,
    pub root: u32,
}

pub(crate) fn parent_of(path: &str) -> &str {
    &path[..memchr::memrchr(b'/', path.as_bytes()).unwrap_or(0)]
}

pub(super) fn is_pattern(input: &str) -> bool {
    input.contains(['*', '?', '[', '{'])
}

/// The files at or below `inputs`, path by path in the order given. One that is below two is there twice.
pub(super) fn below(listed: &Inventory, inputs: &[String]) -> Result<Vec<Found>> {
    let by_input = InputPaths::new(inputs)?.files_in(listed);
    if let Some(unused) = by_input.iter().position(Vec::is_empty) {
        let example = if listed.len() > 0 { listed.path(0) } else { "" };
        return Err(Error::input(format!(
            "no listed file is at or below `{}`",
            inputs[unused]
        ))
        .remedy(format!(
            "write the path as the listing does, which has `{example}`"
        )));
    }
    Ok(by_input.concat())
}

/// Every file of an inventory that was made by walking `roots`, in their order.
pub(super) fn below_local_roots(listed: &Inventory, roots: &[String]) -> Vec<Found> {
    let mut roots = roots
        .iter()
        .map(|root| root.trim_end_matches('/'))
        .peekable();
    let mut found = Vec::with_capacity(listed.len());
    for file in 0..listed.len() {
        let is_below = |root: &&str| {
            listed
                .path(file)
                .strip_prefix(root)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        while roots.next_if(|root| !is_below(root)).is_some() {}
        found.push(Found {
            file: file as u32,
            root: roots.peek().map_or(0, |root| root.len() as u32),
        });
    }
    found
}

/// Every file, below the deepest directory that holds them all.
pub(super) fn whole_listing(listed: &Inventory) -> Vec<Found> {
    let mut common = if listed.len() > 0 {
        parent_of(listed.path(0))
    } else {
        ""
    };
    for file in 1..listed.len() {
        let holds = |directory: &str| {
            listed
                .path(file)
                .strip_prefix(directory)
                .is_some_and(|rest| rest.starts_with('/'))
        };
        while !common.is_empty() && !holds(common) {
            common = parent_of(common);
        }
    }
    (0..listed.len() as u32)
        .map(|file| Found {
            file,
            root: common.len() as u32,
        })
        .collect()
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
            .filter(|&index| is_pattern(inputs[index]))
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
        for pattern in self.patterns.matches(path) {
            fits.push(Fit {
                input: self.pattern_inputs[pattern],
                root: path.len(),
            });
        }
    }
}
