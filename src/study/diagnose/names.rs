//! Settings that do nothing, or not what was meant.

use indexmap::IndexSet;

use super::{Check, Examined};
use crate::case::Case;
use crate::cluster::Storage;
use crate::conf::{Prop, Properties, Setting, Topic, suggests_secret};
use crate::dataset::Sizes;
use crate::engine::Launch;
use crate::finding::{Code, Finding};
use crate::format::SizeUnit;
use crate::split::exactly;
use crate::units::{Bytes, counted};

pub(super) const CHECKS: &[Check] = &[
    jvm_reuse,
    unused_pools,
    block_size_of_existing_files,
    decimal_size,
];

/// The sizes that people take for the size of a split, whatever the format.
const SPLIT_SIZES: [Prop; 4] = [
    Prop::MaxSize,
    Prop::MinSize,
    Prop::SparkMaxPartitionBytes,
    Prop::TezMaxSize,
];

/// Misspelt properties, and others that were typed and that splitsim does not know.
pub(super) fn unknown_properties(case: &Case) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut names = IndexSet::new();
    let mut secrets = 0;
    for unknown in case.conf().unknown() {
        if let Some(meant) = Prop::nearest_name(&unknown.name) {
            let message = format!(
                "`{}` ({}) is no property, so it does nothing. Did you mean `{meant}`?",
                unknown.name, unknown.origin.place
            );
            findings.push(Finding::warning(Code::MisspeltProperty, message));
        } else if suggests_secret(&unknown.name) {
            secrets += 1;
        } else {
            names.insert(format!("`{}`", unknown.name));
        }
    }
    if secrets > 0 {
        names.insert(format!(
            "{} that may be secret",
            counted(secrets, "setting")
        ));
    }
    // A custom format may read any of them.
    if !names.is_empty() && case.parts().job.custom.is_none() {
        let names = Vec::from_iter(names).join(", ");
        findings.push(Finding::note(
            Code::UnknownProperty,
            format!("splitsim does not model, and so ignores, {names}."),
        ));
    }
    findings
}

/// Known properties that were typed for a job that does not read them.
pub(super) fn ignored_settings(examined: &Examined) -> Vec<Finding> {
    let Examined { case, scan, .. } = examined;
    let conf = case.conf();
    let is_ignored = |setting: &&Setting| {
        let prop = setting.prop;
        let is_neutral = prop.is_size() && setting.whole.is_some() && scan.meant(prop).is_none();
        let is_read =
            case.reads(prop) || prop == Prop::JvmReuse || prop.topic() == Topic::Unmodelled;
        setting.origin.is_typed() && !is_read && conf.is_changed(prop) && !is_neutral
    };
    let finding = |setting: &Setting| {
        let message = format!(
            "`{}`, set to {}, is ignored by {}, which makes {}.",
            setting.name,
            setting.text,
            case.rules().title(),
            counted(examined.splits.len(), case.engine().words().split)
        );
        Finding::warning(Code::IgnoredSetting, message).fixed_by(meant_instead(examined, setting))
    };
    conf.settings()
        .map(|(_, setting)| setting)
        .filter(is_ignored)
        .map(finding)
        .collect()
}

/// What this job obeys for what `setting` was meant to do.
fn meant_instead(examined: &Examined, setting: &Setting) -> Properties {
    let scan = &examined.scan;
    let renamed = Prop::named(&setting.name.replace(".am.grouping.", ".grouping."))
        .filter(|&prop| prop != setting.prop);
    let number = setting
        .text
        .parse::<Bytes>()
        .ok()
        .map(|size| size.0)
        .filter(|&number| number > 0);
    match (renamed, number) {
        (Some(renamed), _) => Properties::of(renamed, setting.text.as_str()),
        (None, Some(maps)) if setting.prop == Prop::JobMaps => {
            scan.properties_for(scan.amount().div_ceil(maps))
        }
        (None, Some(size))
            if SPLIT_SIZES.contains(&setting.prop) && scan.size_unit() == SizeUnit::Bytes =>
        {
            scan.properties_for(scan.conf.usable(setting.prop).unwrap_or(size))
        }
        (None, _) => Properties::default(),
    }
}

fn jvm_reuse(examined: &Examined) -> Option<Finding> {
    let case = examined.case;
    if !case.conf().is_changed(Prop::JvmReuse) || case.engine().launch() != Launch::Jvm {
        return None;
    }
    let message = format!(
        "`{}={}` does nothing: YARN starts a new JVM for every task. Use fewer, larger splits, or for a tiny job uber mode.",
        Prop::JvmReuse.name(),
        case.conf().text(Prop::JvmReuse)
    );
    let is_tiny = case.conf().usable(Prop::UberMaxMaps) >= Some(case.dataset().len() as u64);
    let fix = if is_tiny {
        Properties::of(Prop::Uber, true)
    } else {
        Properties::default()
    };
    Some(Finding::warning(Code::IgnoredSetting, message).fixed_by(fix))
}

fn unused_pools(examined: &Examined) -> Option<Finding> {
    let rules = examined.case.rules();
    let is_unused = examined.scan.pools.len() > 0 && !rules.has_pools();
    is_unused.then(|| {
        Finding::warning(
            Code::IgnoredSetting,
            format!(
                "Pools apply only to `--format combine`, so {} ignores them.",
                rules.title()
            ),
        )
    })
}

fn block_size_of_existing_files(examined: &Examined) -> Option<Finding> {
    let Examined { case, scan, .. } = examined;
    let dataset = scan.dataset;
    let size = scan.typed(Prop::BlockSize)?;
    // Files that are drawn from a distribution are written as the scenario says.
    if case
        .parts()
        .source
        .groups
        .iter()
        .any(|group| !matches!(group.size, Sizes::List(_)))
    {
        return None;
    }
    let is_assumed = dataset.storage == Storage::Hdfs
        && dataset.kinds().iter().any(|kind| !kind.knows_block_size);
    let finding = if is_assumed {
        let message = format!(
            "`dfs.blocksize` {} is taken here as the size that these files were written with. Set on a job, it changes no file that exists.",
            exactly(size)
        );
        Finding::note(Code::IneffectiveSetting, message)
    } else if dataset.smallest_block() == size && dataset.largest_block() == size {
        return None;
    } else {
        let message = format!(
            "`dfs.blocksize` {} applies only to files that are written: these keep their blocks of {}.",
            exactly(size),
            Bytes(dataset.largest_block())
        );
        Finding::warning(Code::IneffectiveSetting, message)
    };
    let mut fix = if scan.size_unit() == SizeUnit::Bytes {
        scan.properties_for(size)
    } else {
        Properties::default()
    };
    // The real block size is unknown, so the size must hold from both sides.
    if is_assumed && !scan.merges_files() && case.reads(Prop::MinSize) {
        fix.set(Prop::MinSize, size);
    }
    Some(finding.number("block_size", size as f64).fixed_by(fix))
}

fn decimal_size(examined: &Examined) -> Option<Finding> {
    const DECIMAL_AND_BINARY: [(u64, u64); 2] = [(1_000_000_000, 1 << 30), (1_000_000, 1 << 20)];
    let block = examined.scan.dataset.largest_block();
    let is_aligned = |size: u64| size.is_multiple_of(block) || block.is_multiple_of(size);
    let mut read = [Prop::MaxSize, Prop::MinSize, Prop::SparkMaxPartitionBytes]
        .into_iter()
        .filter(|&prop| examined.case.reads(prop));
    read.find_map(|prop| {
        let size = examined
            .scan
            .typed(prop)
            .filter(|&size| !is_aligned(size))?;
        let mut units = DECIMAL_AND_BINARY
            .into_iter()
            .filter(|&(decimal, _)| size.is_multiple_of(decimal));
        let binary = units.find_map(|(decimal, binary)| {
            (size / decimal)
                .checked_mul(binary)
                .filter(|&binary| is_aligned(binary))
        })?;
        let message = format!(
            "{} just misses {}, so splits do not line up with the blocks of {}.",
            exactly(size),
            exactly(binary),
            Bytes(block)
        );
        Some(
            Finding::warning(Code::MisalignedSize, message)
                .number("size", size as f64)
                .fixed_by(Properties::of(prop, binary)),
        )
    })
}
