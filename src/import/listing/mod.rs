//! Listings of files. The form is recognised from the first line that belongs to one.

mod collector;
mod columns;
mod du;
mod fsck;
mod gsutil;
mod gsutil_du;
mod inventory;
mod lines;
mod ls;
mod oiv_xml;
mod refusals;
mod replicas;
mod s3;
mod size;
#[cfg(test)]
mod tests;
mod unix_ls;
mod unlisted;

use std::path::Path;

use collector::{Collector, Form, Listing};

use super::source::Source;
use crate::cluster::Topology;
use crate::{Place, Result};

/// Where two forms take the same line, the earlier wins.
const FORMS: [Form; 9] = [
    unix_ls::FORM,
    ls::FORM,
    fsck::FORM,
    oiv_xml::FORM,
    s3::FORM,
    gsutil::FORM,
    inventory::FORM,
    gsutil_du::FORM,
    du::FORM,
];

/// Reads a listing; `-` is standard input. Its hosts are matched to those of `cluster`, whose ids they keep.
pub(crate) fn read_listing(path: &Path, cluster: Option<&Topology>) -> Result<Listing> {
    refusals::check_is_a_file(path)?;
    let mut source = Source::open(path)?;
    read(&mut source, cluster).map_err(|error| error.at(Place::new(&source.name)))
}

fn read(source: &mut Source, cluster: Option<&Topology>) -> Result<Listing> {
    let head = source.head()?;
    let mut lines = head.split(['\n', '\r']).map(str::trim);
    let form = lines.find_map(|line| FORMS.iter().find(|form| (form.recognises)(line)));
    let form = form.ok_or_else(|| refusals::unrecognised(&head))?;
    let mut files = Collector::new(form.name, cluster);
    (form.read)(source, &mut files)?;
    files.finish()
}
