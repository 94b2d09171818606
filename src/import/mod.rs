//! Readers of what other tools write: listings of files and hosts, settings, and the records of past runs.

mod conf;
mod console;
mod hosts;
mod listing;
mod local;
mod pipeline;
mod runs;
mod settings;
mod source;
mod table;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod topology;
mod xml;
mod zstd;

pub(crate) use conf::read_conf;
pub(crate) use listing::read_listing;
pub(crate) use local::read_local;
pub(crate) use runs::read_runs;
pub(crate) use source::read_text;
pub(crate) use table::{URL_ENCODED, is_remark};
pub(crate) use topology::read_topology;
