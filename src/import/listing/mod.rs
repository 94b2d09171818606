//! Listings of files. The form is recognised from the first line that belongs to one.

mod collector;
mod du;
mod fsck;
mod gsutil;
mod lines;
mod ls;
mod oiv_xml;
mod replicas;
mod s3;
mod size;
mod table;
#[cfg(test)]
mod tests;

use std::path::Path;

use collector::Collector;

use super::console::{is_chatter, quoted};
use super::source::Source;
use crate::cluster::Topology;
use crate::dataset::Inventory;
use crate::{Error, Place, Result};

/// Every file that a listing names, hidden ones included.
#[derive(Debug)]
pub(crate) struct Listing {
    pub inventory: Inventory,
    pub form: &'static str,
    /// What was skipped and why, and what is approximate.
    pub notes: Vec<String>,
}

struct Form {
    name: &'static str,
    recognises: fn(&str) -> bool,
    read: fn(&mut Source, &mut Collector) -> Result<()>,
}

const FORMS: [Form; 8] =
    [ls::FORM, fsck::FORM, oiv_xml::FORM, table::OIV, table::INVENTORY, s3::FORM, gsutil::FORM, du::FORM];

const LIST_FILES: &str = "list every file with its size: `hdfs dfs -ls -R DIR`";

/// Reads a listing; `-` is standard input. Its hosts are matched to those of `cluster`, whose ids they keep.
pub(crate) fn read_listing(path: &Path, cluster: Option<&Topology>) -> Result<Listing> {
    let mut source = Source::open(path)?;
    read(&mut source, cluster).map_err(|error| error.at(Place::new(&source.name)))
}

fn read(source: &mut Source, cluster: Option<&Topology>) -> Result<Listing> {
    let head = source.head()?;
    let lines = || head.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let form = lines().find_map(|line| FORMS.iter().find(|form| (form.recognises)(line)));
    let form = form.ok_or_else(|| unrecognised(lines().find(|line| !is_chatter(line))))?;
    let mut files = Collector::new(cluster);
    (form.read)(source, &mut files)?;
    files.finish(form.name)
}

fn unrecognised(first_line: Option<&str>) -> Error {
    let Some(line) = first_line else { return Error::input("the listing is empty").remedy(LIST_FILES) };
    if du::is_count(line) {
        Error::input("this is the output of `hdfs dfs -count`, which has only totals").remedy(LIST_FILES)
    } else if (line.starts_with('/') || line.contains("://")) && !line.contains([',', ';', '\t']) {
        Error::input("this listing has paths but no sizes")
            .remedy(format!("{LIST_FILES}, `aws s3 ls --recursive URI` or `gsutil ls -l -r URI`"))
    } else {
        Error::input(format!("no known form of listing starts with {}", quoted(line))).remedy(
            "give the output of `hdfs dfs -ls -R`, `hdfs fsck -files -blocks -racks`, `hdfs oiv`, `aws s3 ls` or \
             `gsutil ls -l`, or a CSV file whose header names the columns `path` and `size`, in bytes",
        )
    }
}
