//! A format that a user of the library wrote.

use super::{FormatRules, Scan, SizeControl};
use crate::Result;
use crate::conf::{Conf, Prop, Properties};
use crate::split::{Input, RecordLayout, Splits};

/// A way to cut files into the splits that map tasks read.
pub trait InputFormat: Send + Sync {
    /// The splits of `input`, in the format's own order.
    ///
    /// # Errors
    /// [`Error::refused`](crate::Error::refused) where the engine would refuse the job.
    fn split(&self, input: Input<'_>) -> Result<Splits>;

    /// The property that holds the size of its splits in bytes, which it reads with [`Input::property`].
    ///
    /// A format that names one can be tuned, and swept by `split_size`.
    fn size_property(&self) -> Option<&'static str> {
        None
    }
}

pub(crate) struct Custom(pub Box<dyn InputFormat>);

impl FormatRules for Custom {
    fn title(&self) -> &'static str {
        "a custom format"
    }

    fn split(&self, _: &Scan, input: Input) -> Result<Splits> {
        self.0.split(input)
    }

    fn properties(&self, _: &Conf) -> &'static [Prop] {
        &[]
    }

    fn size_control(&self, _: &Conf) -> &dyn SizeControl {
        self
    }

    fn record_layout<'a>(&self, conf: &'a Conf) -> Option<RecordLayout<'a>> {
        super::text::Text.record_layout(conf)
    }
}

impl SizeControl for Custom {
    /// It may, so sizes up to the whole input are worth trying.
    fn merges_files(&self) -> bool {
        true
    }

    fn size(&self, scan: &Scan) -> Option<u64> {
        scan.conf
            .text_named(self.0.size_property()?)?
            .trim()
            .parse()
            .ok()
    }

    fn properties_for(&self, _: &Scan, size: u64) -> Properties {
        self.0
            .size_property()
            .map(|name| Properties::of(name, size))
            .unwrap_or_default()
    }
}
