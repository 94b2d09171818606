//! Outside formats into the nouns, a file a format.

mod conf;
mod console;
mod hosts;
mod listing;
mod local;
mod runs;
mod source;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod topology;
mod xml;

pub(crate) use conf::read_conf;
pub(crate) use listing::{Listing, read_listing};
pub(crate) use local::{LocalFiles, read_local};
pub(crate) use runs::{Runs, read_runs};
pub(crate) use topology::{Hosts, read_topology};
