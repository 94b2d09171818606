//! Which files of a listing a job reads, by its format's rules for hidden names and subdirectories.

use rustc_hash::FxHashMap;

use super::input_paths::{Found, parent_of};
use super::{FileRules, Inventory, Partitioning, Splittable, Subdirectories};
use crate::{Error, Result};

/// The ending of the index that makes an LZO file splittable.
pub(super) const INDEX_SUFFIX: &str = ".index";

/// What became of the listed files that a job does not simply read.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Selection {
    /// False if the input paths are only inferred from the listing.
    pub paths_are_given: bool,
    pub outside: usize,
    pub hidden: usize,
    /// Left out by the format for their suffix.
    pub other_suffix: usize,
    /// Left out for where they lie, with the path of the first.
    pub skipped: usize,
    pub first_skipped: Option<String>,
    /// How many more times files are read because input paths overlap.
    pub repeats: usize,
    /// Whether some files lie deeper than the input paths' own.
    pub descends: bool,
    /// Whether the job is taken to turn recursion on, since nothing else explains its input.
    pub implies_recursion: bool,
}

/// Where a file lies, as its format sees it.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    /// In an input directory.
    Top,
    /// In a partition's directory.
    Partition,
    /// In a plain subdirectory of a partition.
    BelowPartition,
    /// In a plain subdirectory of an input directory.
    Subdirectory,
}

/// Picks from `found`, which are the files at or below the input paths. `paths_are_given` is false if those are only
/// inferred from the listing.
pub(super) fn select(
    listed: &Inventory,
    mut found: Vec<Found>,
    paths_are_given: bool,
    rules: &FileRules,
) -> Result<(Vec<Found>, Selection)> {
    let mut selection = Selection {
        paths_are_given,
        outside: listed.len() - distinct(&found, listed),
        ..Selection::default()
    };
    let mut depths = drop_hidden(listed, &mut found, paths_are_given, rules, &mut selection);

    let layout = Layout::of(listed, &found, &depths, rules);
    let is_left_out = |depth: Depth| layout.leaves_out(depth, rules);
    let first_left_out = depths.iter().position(|&depth| is_left_out(depth));
    let descends_anyway =
        rules.recursion == Some(true) || rules.subdirectories == Subdirectories::Read;
    if !descends_anyway && (first_left_out.is_some() || layout.conflicts) {
        let would_fail = rules.subdirectories == Subdirectories::Refused || layout.conflicts;
        let would_read_nothing = depths.iter().all(|&depth| is_left_out(depth));
        // A metastore's partitions are known to be the input, so what lies below them is no sign of recursion.
        let is_in_doubt =
            rules.partitioning != Partitioning::Registered || depths.contains(&Depth::Subdirectory);
        let is_only_reading = would_read_nothing || is_in_doubt && (would_fail || !paths_are_given);
        if rules.recursion.is_none() && is_only_reading {
            selection.implies_recursion = true;
        } else if would_fail {
            return Err(refusal(
                listed.path(found[first_left_out.unwrap_or(0)].file as usize),
                rules,
            ));
        } else {
            selection.first_skipped =
                first_left_out.map(|first| listed.path(found[first].file as usize).to_owned());
            let mut depth_of_each = depths.iter();
            found.retain(|_| {
                depth_of_each
                    .next()
                    .is_some_and(|&depth| !is_left_out(depth))
            });
            selection.skipped = depths.len() - found.len();
            depths.retain(|&depth| !is_left_out(depth));
        }
    }
    selection.descends = depths.iter().any(|&depth| depth != Depth::Top);

    let is_recursive = rules.recursion == Some(true) || selection.implies_recursion;
    if rules.partitioning == Partitioning::Discovered && (layout.is_partitioned || is_recursive) {
        // These are gathered into a set, where plain input paths are read one after another.
        let mut is_taken = vec![false; listed.len()];
        found.retain(|one| !std::mem::replace(&mut is_taken[one.file as usize], true));
    }
    selection.repeats = found.len() - distinct(&found, listed);
    Ok((found, selection))
}

fn distinct(found: &[Found], listed: &Inventory) -> usize {
    let mut is_found = vec![false; listed.len()];
    for one in found {
        is_found[one.file as usize] = true;
    }
    is_found.into_iter().filter(|&is_found| is_found).count()
}

/// Drops the files that the format passes over by name, and gives the depth of each of the rest.
fn drop_hidden(
    listed: &Inventory,
    found: &mut Vec<Found>,
    paths_are_given: bool,
    rules: &FileRules,
    selection: &mut Selection,
) -> Vec<Depth> {
    let mut depths = Vec::with_capacity(found.len());
    // Neighbours in a listing share their directory, so that is judged once for them all.
    let mut judged = None;
    let mut depth = None;
    found.retain(|one| {
        let path = listed.path(one.file as usize);
        let directory = parent_of(path);
        let root = (one.root as usize).min(directory.len());
        if judged != Some((directory, root)) {
            judged = Some((directory, root));
            let root_is_input = paths_are_given && one.root as usize <= directory.len();
            depth = depth_of(directory, root, root_is_input, rules);
        }
        let name = path[directory.len()..].trim_start_matches('/');
        let is_index = rules.splittable == Splittable::ByIndex && name.ends_with(INDEX_SUFFIX);
        match depth.filter(|_| !rules.hides(name)) {
            None => selection.hidden += 1,
            Some(_)
                if is_index
                    || rules
                        .only_suffix
                        .is_some_and(|suffix| !name.ends_with(suffix)) =>
            {
                selection.other_suffix += 1;
            }
            Some(depth) => {
                depths.push(depth);
                return true;
            }
        }
        false
    });
    depths
}

/// The depth of the files in `directory`, whose first `root` bytes are their input path. `None` if they are hidden.
fn depth_of(directory: &str, root: usize, root_is_input: bool, rules: &FileRules) -> Option<Depth> {
    let (input, below) = directory.split_at(root);
    let input_name = input.rsplit('/').next().unwrap_or(input);
    let hides_input = root_is_input && !rules.reads_hidden_inputs && rules.hides(input_name);
    if hides_input || below.split('/').any(|name| rules.hides(name)) {
        return None;
    }
    let searched = match rules.partitioning {
        Partitioning::Ignored => "",
        Partitioning::Registered => directory,
        Partitioning::Discovered => below,
    };
    Some(match searched.rfind('=') {
        _ if below.is_empty() => Depth::Top,
        None => Depth::Subdirectory,
        Some(sign) if searched[sign..].contains('/') => Depth::BelowPartition,
        Some(_) => Depth::Partition,
    })
}

/// What a format that discovers partitions would find.
#[derive(Default)]
struct Layout {
    is_partitioned: bool,
    /// Whether the directories fit no one table, which fails the job.
    conflicts: bool,
}

impl Layout {
    fn of(listed: &Inventory, found: &[Found], depths: &[Depth], rules: &FileRules) -> Self {
        if rules.partitioning != Partitioning::Discovered {
            return Self::default();
        }
        let mut layout = Self::default();
        let mut table_in = FxHashMap::default();
        for (one, _) in found
            .iter()
            .zip(depths)
            .filter(|(_, depth)| !matches!(depth, Depth::Top | Depth::Subdirectory))
        {
            let (input, below) = listed.path(one.file as usize).split_at(one.root as usize);
            let table = parent_of(&below[..below.find('=').unwrap_or(0)]);
            layout.is_partitioned = true;
            layout.conflicts |= *table_in.entry(input).or_insert(table) != table;
        }
        layout.conflicts |= layout.is_partitioned && depths.contains(&Depth::Subdirectory);
        layout
    }

    /// Whether the format would not read a file at `depth` without recursion.
    fn leaves_out(&self, depth: Depth, rules: &FileRules) -> bool {
        match depth {
            Depth::Top => self.is_partitioned,
            Depth::Partition => false,
            Depth::BelowPartition => rules.partitioning != Partitioning::Discovered,
            Depth::Subdirectory => true,
        }
    }
}

pub(super) fn refusal(example: &str, rules: &FileRules) -> Error {
    Error::refused(format!(
        "the job would fail on `{example}`: it does not descend into subdirectories"
    ))
    .remedy(format!(
        "set {}=true, or give the job's own input paths with --input",
        rules.recursion_switch.name()
    ))
}
