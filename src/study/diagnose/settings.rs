//! Settings that do nothing, or not what was meant.

use super::{Case, Check, Finding, power_of_two_from};
use crate::cluster::Storage;
use crate::conf::{Engine, Format, Prop};
use crate::scenario::Scenario;
use crate::split::exactly;
use crate::units::{Bytes, counted, grouped};

pub(super) const CHECKS: &[Check] = &[
    maxsize_under_the_old_api,
    maps_under_the_new_api,
    maps_taken_as_an_order,
    block_size_of_existing_files,
    maxsize_above_the_block,
    minsize_above_maxsize,
    minsize_to_merge_files,
    combine_without_a_max,
    max_taken_for_a_ceiling,
    decimal_size,
];

/// The properties whose being ignored has a check of its own under MapReduce.
const EXPLAINED: [Prop; 3] = [Prop::MaxSize, Prop::MinSize, Prop::JobMaps];

/// The value of `prop`, if someone set it to have an effect.
fn meant(scenario: &Scenario, prop: Prop) -> Option<u64> {
    let value = scenario
        .conf()
        .setting(prop)
        .and_then(|_| scenario.conf().positive(prop).ok()?)?;
    let is_typed = scenario.conf().setting(prop)?.origin.typed;
    let is_neutral = match prop {
        Prop::MinSize | Prop::MinSizePerNode | Prop::MinSizePerRack => value == 1,
        Prop::MaxSize => value == i64::MAX as u64,
        _ => !is_typed && !scenario.conf().is_changed(prop),
    };
    (!is_neutral).then_some(value)
}

/// Misspelt properties, and those that this engine does not read.
pub(super) fn of_names(scenario: &Scenario) -> Vec<Finding> {
    let (conf, format) = (scenario.conf(), scenario.format());
    let misspelt = conf.unknown().iter().filter_map(|(name, place)| {
        let text = format!(
            "`{name}` ({place}) is no property, so it does nothing. Did you mean `{}`?",
            Prop::nearest_name(name)?
        );
        Some(Finding::new(text))
    });
    let mut findings: Vec<_> = misspelt.collect();
    if conf.is_changed(Prop::JvmReuse) && format.engine() == Engine::MapReduce {
        let text = format!(
            "`{}={}` does nothing: YARN starts a new JVM for every task. Use fewer, larger splits, or for a tiny job uber mode.",
            Prop::JvmReuse.name(),
            conf.text(Prop::JvmReuse)
        );
        findings.push(
            Finding::new(text).set(
                [(Prop::Uber, true)]
                    .into_iter()
                    .filter(|_| scenario.dataset.len() <= 9),
            ),
        );
    }
    if format != Format::Combine && !scenario.spec().job.pools.0.is_empty() {
        findings.push(Finding::new(format!(
            "Pools apply only to `combine`, so `{format}` ignores them."
        )));
    }
    let has_own_check = |prop| match format {
        Format::NLine => prop == Prop::JobMaps || prop == Prop::JvmReuse,
        _ => {
            format.engine() == Engine::MapReduce
                && (EXPLAINED.contains(&prop) || prop == Prop::JvmReuse)
        }
    };
    let unread = conf.settings().filter(|(_, setting)| {
        setting.origin.typed && !setting.prop.is_read_by(format) && !has_own_check(setting.prop)
    });
    let unread = unread.filter(|(_, setting)| {
        conf.is_changed(setting.prop)
            && !(setting.prop.is_size()
                && conf.optional(setting.prop).is_ok()
                && meant(scenario, setting.prop).is_none())
    });
    let unread: Vec<_> = unread.map(|(_, setting)| setting.prop).collect();
    if !unread.is_empty() {
        let names = unread
            .iter()
            .map(|prop| format!("`{}`", prop.name()))
            .collect::<Vec<_>>()
            .join(", ");
        let reads = if format.engine() == Engine::MapReduce {
            "does not read"
        } else {
            "as modelled here does not read"
        };
        let mut finding = Finding::new(format!("`{format}` {reads} {names}."));
        for prop in unread {
            let renamed = Prop::named(&prop.name().replace("tez.am.grouping", "tez.grouping"))
                .filter(|&renamed| renamed != prop);
            finding = match (renamed, conf.positive(prop)) {
                (Some(renamed), _) => finding.set([(renamed, conf.text(prop))]),
                (None, Ok(Some(size)))
                    if matches!(
                        prop,
                        Prop::MaxSize | Prop::SparkMaxPartitionBytes | Prop::TezMaxSize
                    ) && format != Format::NLine =>
                {
                    finding.set(scenario.settings_for(size))
                }
                _ => finding,
            };
        }
        findings.push(finding);
    }
    findings
}

fn maxsize_under_the_old_api(case: &Case) -> Option<Finding> {
    let scenario = case.scenario;
    let is_typed = scenario.conf().setting(Prop::MaxSize)?.origin.typed;
    let max = meant(scenario, Prop::MaxSize).or_else(|| {
        scenario
            .conf()
            .text(Prop::MaxSize)
            .parse::<Bytes>()
            .ok()
            .map(|size| size.0)
    });
    let max = max.filter(|&max| {
        scenario.splitter() == Format::MapredText
            && max > 0
            && max < i64::MAX as u64
            && (is_typed || !scenario.format().is_hive())
    })?;
    let text = format!(
        "maxsize {} is ignored by the old `mapred` API, which Streaming uses too: there are still {}. It obeys minsize and `{}`.",
        exactly(max),
        counted(case.splits.len(), "split"),
        Prop::JobMaps.name()
    );
    Some(Finding::new(text).set(scenario.settings_for(max)))
}

fn maps_under_the_new_api(case: &Case) -> Option<Finding> {
    let scenario = case.scenario;
    let is_new = scenario.format().engine() == Engine::MapReduce
        && scenario.splitter() != Format::MapredText;
    // A job's own record holds the count that it got.
    let is_typed = scenario.conf().setting(Prop::JobMaps)?.origin.typed;
    let maps = meant(scenario, Prop::JobMaps)
        .filter(|&maps| is_new && (is_typed || maps != case.splits.len() as u64))?;
    let text = format!(
        "`{}={maps}` is ignored by `{}`, which makes {}. Set the split size instead; `splits --want {maps}` finds it.",
        Prop::JobMaps.name(),
        scenario.format(),
        counted(case.splits.len(), "split")
    );
    Some(Finding::new(text).set(scenario.settings_for(scenario.amount().div_ceil(maps).max(1))))
}

fn maps_taken_as_an_order(case: &Case) -> Option<Finding> {
    let (scenario, count) = (case.scenario, case.splits.len() as u64);
    let maps = meant(scenario, Prop::JobMaps).filter(|&maps| {
        scenario.splitter() == Format::MapredText && count.abs_diff(maps) > maps / 10
    })?;
    let finding = |why| {
        Finding::new(format!(
            "`{}={maps}` is only a hint, and gives {}: {why}.",
            Prop::JobMaps.name(),
            counted(count as usize, "split")
        ))
    };
    let size = scenario.dataset.total().0.div_ceil(maps).max(1);
    Some(match () {
        () if count < maps => finding("minsize or unsplittable files hold the count down").set(
            [(Prop::MinSize, 1)]
                .into_iter()
                .filter(|_| meant(scenario, Prop::MinSize).is_some()),
        ),
        () if maps < scenario.dataset.len() as u64 => {
            case.with_larger_splits(finding("every file is at least one"), size)
        }
        () => finding("it cannot make a split larger than a block or span files")
            .set([(Prop::MinSize, size)]),
    })
}

fn block_size_of_existing_files(case: &Case) -> Option<Finding> {
    let (scenario, dataset) = (case.scenario, &case.scenario.dataset);
    let is_typed = scenario.conf().setting(Prop::BlockSize)?.origin.typed;
    let size = meant(scenario, Prop::BlockSize).filter(|_| {
        is_typed && scenario.spec().files.is_empty() && scenario.format() != Format::Spark
    })?;
    let is_unknown = dataset.storage == Storage::Hdfs && dataset.block_sizes() == (size, size);
    let text = match dataset.block_sizes().1 {
        _ if is_unknown && dataset.inventory().layout(0).block_size.is_some() => return None,
        _ if is_unknown => format!(
            "`dfs.blocksize` {} is taken here as the size that these files were written with. Set on a job, it changes no file that exists.",
            exactly(size)
        ),
        actual => format!(
            "`dfs.blocksize` {} applies only to files that are written: these keep their blocks of {}.",
            exactly(size),
            Bytes(actual)
        ),
    };
    let by_size = [(Prop::MinSize, size), (Prop::MaxSize, size)];
    Some(if is_unknown && scenario.splitter() == Format::Text {
        Finding::new(text).set(by_size)
    } else {
        Finding::new(text).set(scenario.settings_for(size))
    })
}

fn maxsize_above_the_block(case: &Case) -> Option<Finding> {
    let (scenario, block) = (case.scenario, case.scenario.dataset.block_sizes().1);
    let is_typed = scenario.conf().setting(Prop::MaxSize)?.origin.typed;
    let min = meant(scenario, Prop::MinSize).unwrap_or(1);
    let max = meant(scenario, Prop::MaxSize).filter(|&max| {
        is_typed && scenario.splitter() == Format::Text && max > block && min <= block
    })?;
    let text = format!(
        "maxsize {} does nothing above the block size of {}: it can only shrink splits. minsize enlarges them.",
        exactly(max),
        Bytes(block)
    );
    Some(
        match case.splits.len() > scenario.dataset.len() || scenario.dataset.len() == 1 {
            true => Finding::new(text).set([(Prop::MinSize, max)]),
            false => Finding {
                format: Some(Format::Combine),
                ..Finding::new(text + " No file here is cut, so only `combine` makes fewer.")
            },
        },
    )
}

fn minsize_above_maxsize(case: &Case) -> Option<Finding> {
    let (min, max) = (
        meant(case.scenario, Prop::MinSize)?,
        meant(case.scenario, Prop::MaxSize)?,
    );
    let text = format!(
        "minsize {} is above maxsize {}, and wins: maxsize does nothing.",
        exactly(min),
        exactly(max)
    );
    (min > max && case.scenario.splitter() == Format::Text)
        .then(|| Finding::new(text).set([(Prop::MinSize, max)]))
}

fn minsize_to_merge_files(case: &Case) -> Option<Finding> {
    let (scenario, dataset) = (case.scenario, &case.scenario.dataset);
    let min = meant(scenario, Prop::MinSize)?;
    if scenario.format() == Format::Combine {
        let text = format!(
            "`combine` ignores minsize {}: maxsize sets the size of its splits.",
            exactly(min)
        );
        return Some(Finding::new(text).set([(Prop::MaxSize, min)]));
    }
    let small = dataset
        .files()
        .filter(|&file| dataset.size(file) <= min / 2)
        .count();
    let applies = matches!(scenario.splitter(), Format::Text | Format::MapredText)
        && small > 1
        && 2 * small > case.splits.len();
    let text = format!(
        "minsize {} never merges files: {} under half of it are still a task each.",
        exactly(min),
        counted(small, "file")
    );
    applies.then(|| case.with_larger_splits(Finding::new(text), min))
}

fn combine_without_a_max(case: &Case) -> Option<Finding> {
    let (scenario, block) = (case.scenario, case.scenario.dataset.block_sizes().1);
    let text = format!(
        "`combine` has no maxsize, so all {} go into {}.",
        scenario.dataset.total(),
        counted(case.splits.len(), "split")
    );
    let applies = scenario.format() == Format::Combine
        && meant(scenario, Prop::MaxSize).is_none()
        && scenario.conf().positive(Prop::MaxSize) == Ok(None);
    let smallest = block.min(Bytes::mib(16).0);
    let largest = block.max(Bytes::mib(128).0).saturating_mul(8);
    let size = power_of_two_from(case.roomy_size()).clamp(smallest, largest);
    applies.then(|| Finding::new(text).set([(Prop::MaxSize, size)]))
}

fn max_taken_for_a_ceiling(case: &Case) -> Option<Finding> {
    let (scenario, splits) = (case.scenario, case.splits);
    let is_typed = scenario.conf().setting(Prop::MaxSize)?.origin.typed;
    let max = meant(scenario, Prop::MaxSize)
        .filter(|_| is_typed && matches!(scenario.splitter(), Format::Combine | Format::Hive))?;
    let largest = (0..splits.len()).map(|split| splits.length(split)).max()?;
    let over = (0..splits.len())
        .filter(|&split| splits.length(split) > max + max / 4)
        .count();
    let text = format!(
        "maxsize {} is no ceiling: a split ends once it reaches it. {} of {} are over a quarter larger, up to {}. For a ceiling, halve it.",
        exactly(max),
        grouped(over as u64),
        counted(splits.len(), "split"),
        Bytes(largest)
    );
    (over * 5 >= splits.len()).then(|| Finding::new(text).set([(Prop::MaxSize, (max / 2).max(1))]))
}

fn decimal_size(case: &Case) -> Option<Finding> {
    let (scenario, block) = (case.scenario, case.scenario.dataset.block_sizes().1);
    let is_aligned = |size: u64| size.is_multiple_of(block) || block.is_multiple_of(size);
    [Prop::MaxSize, Prop::MinSize, Prop::SparkMaxPartitionBytes]
        .into_iter()
        .find_map(|prop| {
            let is_typed = scenario.conf().setting(prop)?.origin.typed;
            let size = meant(scenario, prop).filter(|&size| {
                is_typed && prop.is_read_by(scenario.splitter()) && !is_aligned(size)
            })?;
            let mut readings = [(1_000_000_000, 1 << 30), (1_000_000, 1 << 20)]
                .into_iter()
                .filter(|&(decimal, _)| size.is_multiple_of(decimal));
            let binary = readings.find_map(|(decimal, binary)| {
                (size / decimal)
                    .checked_mul(binary)
                    .filter(|&binary| is_aligned(binary))
            })?;
            let text = format!(
                "{} just misses {}, so splits do not line up with the blocks of {}.",
                exactly(size),
                exactly(binary),
                Bytes(block)
            );
            Some(Finding::new(text).set([(prop, binary)]))
        })
}
