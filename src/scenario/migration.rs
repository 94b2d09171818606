//! Scenarios of earlier format versions into today's, with their meaning kept.

use super::draft::Draft;
use crate::conf::Prop;
use crate::dataset::Partitioning;
use crate::format::{Choice, class_in};

/// The version of the format that this release writes, and takes a scenario with no `version` for.
pub(super) const VERSION: u32 = 2;

pub(super) fn upgrade(draft: &mut Draft) {
    if draft.spec.version == Some(1) {
        from_version_1(draft);
    }
}

fn from_version_1(draft: &mut Draft) {
    // Generated files held their stored size, whatever their suffix.
    for group in draft
        .spec
        .files
        .iter_mut()
        .filter(|group| group.suffix.is_some())
    {
        group.compression.get_or_insert(1.0);
    }

    // Only a class or Hive's engine property stood in for a format.
    let conf = &mut draft.conf;
    if class_in(conf).is_none() && !conf.is_typed(Prop::HiveEngine) {
        draft.spec.job.format.get_or_insert(Choice::default());
    }

    // Input paths were read to any depth, except below Hive's partitions.
    let rules = draft
        .spec
        .job
        .format
        .unwrap_or_default()
        .format
        .rules()
        .file_rules(conf);
    if !draft.spec.input.paths.0.is_empty() && rules.partitioning != Partitioning::Registered {
        conf.put(rules.recursion_switch, true);
    }
    draft.spec.version = Some(2);
}
