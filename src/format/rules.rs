//! What a format must say of itself. Whatever has a default here is right for a plain class of Hadoop's.

use super::{Change, Claim, Class, Clues, Dialect, Format, Scan};
use crate::Result;
use crate::conf::{Conf, Prop, Properties, SiteView};
use crate::dataset::FileRules;
use crate::finding::Finding;
use crate::split::{Input, RecordLayout, Splits, planning_time};
use crate::units::{Bytes, Span, counted};

pub(crate) trait FormatRules: Send + Sync {
    /// What reads the files, in its users' words.
    fn title(&self) -> &'static str;

    fn split(&self, scan: &Scan, input: Input) -> Result<Splits>;

    /// The properties that it reads, beside its engine's.
    fn properties(&self, conf: &Conf) -> &'static [Prop];

    fn size_control(&self, conf: &Conf) -> &dyn SizeControl;

    /// The Java classes that split as it does.
    fn classes(&self) -> &'static [Class] {
        &[]
    }

    /// Which files it reads, and which of them it can cut.
    fn file_rules(&self, conf: &Conf) -> FileRules {
        FileRules::of_hadoop(conf)
    }

    /// The site files that it loads, given those that its engine does.
    fn site_view(&self, of_engine: SiteView) -> SiteView {
        of_engine
    }

    /// The properties that it sets on the job, whatever the user did.
    fn forced_properties(&self, _conf: &Conf) -> Properties {
        Properties::default()
    }

    /// Stops on a setting that changes its splits in a way that splitsim does not model.
    fn check_modelled(&self, conf: &Conf) -> Result<()> {
        stop_on(
            conf,
            &[
                Prop::PathFilter,
                Prop::MultipleInputs,
                Prop::ParquetTaskSideMetadata,
            ],
        )
    }

    /// How long listing the input and cutting it into so many `chunks` takes.
    fn planning_time(&self, scan: &Scan, chunks: usize) -> Result<Span> {
        planning_time(scan.dataset, chunks, scan.cluster, scan.conf)
    }

    /// Whether the number of splits depends on the cluster's size.
    fn splits_by_cluster(&self, _conf: &Conf) -> bool {
        false
    }

    /// Whether it keeps the files of each of the job's pools apart.
    fn has_pools(&self) -> bool {
        false
    }

    /// `None` if its tasks read rows, not keys and values.
    fn record_layout<'a>(&self, _conf: &'a Conf) -> Option<RecordLayout<'a>> {
        None
    }

    /// The change that lets the job put several files in a split, if it cannot now and there is one.
    fn combining(&self, _scan: &Scan) -> Option<Change> {
        None
    }

    /// The format that reads the same files one by one, if this one is only a remedy for small files.
    fn uncombined(&self) -> Option<Format> {
        None
    }

    /// The mistakes that people make with this format in particular.
    fn findings(&self, _scan: &Scan, _splits: &Splits) -> Vec<Finding> {
        Vec::new()
    }

    /// What an answer must open with, since it may not hold for these files.
    fn caveat(&self, _scan: &Scan) -> Option<String> {
        None
    }

    /// How its users set a property.
    fn dialect(&self) -> &'static Dialect {
        &Dialect::HADOOP
    }

    /// Why a job whose format is not given would be of this one.
    fn claim(&self, _clues: &Clues) -> Option<Claim> {
        None
    }

    /// The format that a job asking for this one really gets, if its properties say another.
    fn redirect(&self, _conf: &Conf) -> Option<Format> {
        None
    }

    /// Whether it is a product that people query with, and so one that `compare --engines` tries.
    fn is_query_engine(&self) -> bool {
        false
    }
}

/// One size of split to aim for, and the properties that a format really obeys for it.
pub(crate) trait SizeControl: Sync {
    /// Whether one split can hold several files.
    fn merges_files(&self) -> bool;

    /// The size that is set now, if the properties alone say.
    fn size(&self, scan: &Scan) -> Option<u64>;

    /// What to set for splits of `size`, including whatever is set now and would stand in the way.
    fn properties_for(&self, scan: &Scan, size: u64) -> Properties;

    fn unit(&self) -> SizeUnit {
        SizeUnit::Bytes
    }

    /// How much input there is, in the unit of the size.
    fn amount(&self, scan: &Scan) -> u64 {
        scan.dataset.total().0
    }

    /// The largest file that can be cut, in the unit of the size.
    fn largest_file(&self, scan: &Scan) -> Option<u64> {
        let dataset = scan.dataset;
        dataset
            .files()
            .filter(|&file| dataset.kind(file).is_splittable)
            .map(|file| dataset.size(file))
            .max()
    }

    /// What else must be set to get as few as `count` splits.
    fn allowing_few(&self, _count: u64) -> Properties {
        Properties::default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SizeUnit {
    Bytes,
    Lines,
}

impl SizeUnit {
    pub fn label(self, size: u64) -> String {
        match self {
            Self::Bytes => Bytes(size).to_string(),
            Self::Lines => counted(size as usize, "line"),
        }
    }
}

/// Stops if any of `props` is not at its default.
pub(super) fn stop_on(conf: &Conf, props: &[Prop]) -> Result<()> {
    match props.iter().find(|&&prop| conf.is_changed(prop)) {
        Some(&prop) => Err(unmodelled(conf, prop)),
        None => Ok(()),
    }
}

pub(super) fn unmodelled(conf: &Conf, prop: Prop) -> crate::Error {
    let name = prop.name();
    let error = crate::Error::input(format!(
        "{name}={} changes the splits in a way that splitsim does not model",
        conf.text(prop)
    ))
    .remedy(format!(
        "if it makes no difference to these files, add -D {name}={}",
        conf.default_text(prop)
    ));
    match conf.setting(prop) {
        Some(setting) => error.at(setting.origin.place.clone()),
        None => error,
    }
}
