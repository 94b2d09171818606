//! The files that a site keeps its properties in. No engine loads them all.

use strum::{EnumIter, EnumString, IntoStaticStr};

use super::Prop;

/// In the order in which a directory of them is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, EnumString, IntoStaticStr)]
pub(crate) enum SiteFile {
    #[strum(serialize = "core-site.xml")]
    Core,
    #[strum(serialize = "hdfs-site.xml")]
    Hdfs,
    #[strum(serialize = "mapred-site.xml")]
    Mapred,
    #[strum(serialize = "yarn-site.xml")]
    Yarn,
    #[strum(serialize = "capacity-scheduler.xml")]
    CapacityScheduler,
    #[strum(serialize = "fair-scheduler.xml")]
    FairScheduler,
    #[strum(serialize = "tez-site.xml")]
    Tez,
    #[strum(serialize = "hive-site.xml")]
    Hive,
    #[strum(serialize = "hiveserver2-site.xml")]
    HiveServer,
    #[strum(serialize = "spark-defaults.conf")]
    SparkDefaults,
}

impl SiteFile {
    /// What every job on YARN is subject to.
    pub const HADOOP: [Self; 6] = [
        Self::Core,
        Self::Hdfs,
        Self::Mapred,
        Self::Yarn,
        Self::CapacityScheduler,
        Self::FairScheduler,
    ];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The site files that a job sees beside Hadoop's, and which wins.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SiteView {
    /// Files that Hadoop's win over.
    pub before_hadoop: &'static [SiteFile],
    /// Properties whose values in the files so far give way to the engine's own defaults.
    pub own_defaults: &'static [Prop],
    /// Files that win over all of that, the later the more.
    pub after_hadoop: &'static [SiteFile],
}

impl SiteView {
    /// The higher rank wins. `None` if the job never sees this file's value of `prop`.
    pub fn rank(&self, file: SiteFile, prop: Prop) -> Option<usize> {
        if self.own_defaults.contains(&prop) && !self.after_hadoop.contains(&file) {
            return None;
        }
        self.files().position(|loaded| loaded == file)
    }

    pub fn files(&self) -> impl Iterator<Item = SiteFile> {
        let before = self.before_hadoop.iter().copied();
        before
            .chain(SiteFile::HADOOP)
            .chain(self.after_hadoop.iter().copied())
    }
}
