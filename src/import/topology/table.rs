//! A table of hosts under a header, which names its columns in any order.

use super::mention::Mention;
use crate::import::console::LineTally;
use crate::import::hosts::{host_in, rack_path};
use crate::import::source::Source;
use crate::import::table::{
    DELIMITERS, Header, Row, Spelling, URL_ENCODED, each_row, find_header, is_remark,
};
use crate::{Error, Result};

/// The names of the column of hosts, the most telling first.
pub(super) const HOST: [&str; 13] = [
    "hostname",
    "host",
    "fqdn",
    "node_name",
    "server_name",
    "node",
    "datanode",
    "server",
    "machine",
    "worker",
    "hosts",
    "nodes",
    "name",
];
pub(super) const ADDRESS: [&str; 5] = ["ip", "ip_address", "ip_addr", "private_ip", "address"];
const RACK: [&str; 10] = [
    "rack",
    "rack_name",
    "rack_path",
    "rack_id",
    "rack_info",
    "rack_location",
    "racks",
    "network_location",
    "topology",
    "location",
];
const STATE: [&str; 5] = [
    "commission_state",
    "decommission_status",
    "node_state",
    "state",
    "status",
];
const OUT_OF_SERVICE: [&str; 9] = [
    "dead",
    "lost",
    "down",
    "offline",
    "shutdown",
    "unhealthy",
    "retired",
    "decommissioned",
    "decommissioning",
];

struct Columns {
    host: Option<usize>,
    address: Option<usize>,
    rack: Option<usize>,
    state: Option<usize>,
    url_encoded: Option<usize>,
}

impl Columns {
    /// The table that `line` is the header of.
    fn starting_at(line: &str) -> Option<(Header, Self)> {
        // A comment above bare lines, such as `# host rack`, binds them to nothing. `#` alone numbers the rows.
        let is_comment = line
            .trim_start()
            .strip_prefix('#')
            .is_some_and(|rest| !rest.starts_with(DELIMITERS));
        if is_comment {
            return None;
        }
        let mut delimiters = DELIMITERS
            .into_iter()
            .chain([' '])
            .filter(|&delimiter| line.contains(delimiter));
        delimiters.find_map(|delimiter| {
            let header = Header::written(line, delimiter);
            let columns = Self {
                host: header.column(&HOST),
                address: header.column(&ADDRESS),
                rack: header.column(&RACK),
                state: header.column(&STATE),
                url_encoded: header.column(&[URL_ENCODED]),
            };
            columns.names_hosts(&header).then_some((header, columns))
        })
    }

    /// Whether these columns are enough to take `header` for that of a table of hosts.
    fn names_hosts(&self, header: &Header) -> bool {
        if self.host.is_none() && self.address.is_none() {
            return false;
        }
        if header.delimiter == ' ' {
            // A title such as `Hosts by rack` has these words too.
            let known = [self.host, self.address, self.rack, self.state];
            known.iter().flatten().count() > 1
                && !header.has(&["by", "and", "to", "per", "of", "in", "with", "for"])
        } else {
            // Anything has a `name`.
            self.rack.is_some() || self.address.is_some() || self.host != header.column(&["name"])
        }
    }

    /// How sure it is that a line is the header, rather than a title with some of its words.
    fn certainty(&self, header: &Header) -> u8 {
        u8::from(self.rack.is_some()) + u8::from(header.delimiter != ' ')
    }

    fn mention(&self, row: &Row, spelling: Spelling) -> Result<Mention> {
        row.check_width()?;
        let is_saved = self.url_encoded.is_some();
        let mut names = Vec::new();
        for cell in [self.host, self.address]
            .into_iter()
            .filter_map(|column| row.cell(column))
        {
            let name = if is_saved {
                spelling.decoded(cell)
            } else {
                host_in(cell).ok_or_else(no_host)?.into()
            };
            names.push(name.into_owned());
        }
        if names.is_empty() {
            return Err(no_host());
        }
        if self.rack.is_none() && row.cells_from(0).any(|cell| cell.starts_with('/')) {
            return Err(
                Error::input("the row seems to have a rack, but the header names none")
                    .remedy("name that column `rack`"),
            );
        }
        let rack = row.cell(self.rack).map(|rack| spelling.decoded(rack));
        let state = row.cell(self.state).unwrap_or("");
        let is_out = OUT_OF_SERVICE
            .iter()
            .any(|word| state.eq_ignore_ascii_case(word));
        Ok(Mention {
            names,
            rack: rack.as_deref().map(rack_path),
            in_service: is_out.then_some(false),
            is_saved,
        })
    }
}

fn no_host() -> Error {
    Error::input("the row has no host's name or address where the header puts one")
        .remedy("fill it in, or delete the row")
}

/// The certainty of the likeliest header.
fn best_certainty(head: &str) -> Option<u8> {
    let headers = head.split(['\n', '\r']).filter_map(Columns::starting_at);
    headers
        .map(|(header, columns)| columns.certainty(&header))
        .max()
}

pub(super) fn recognises(head: &str) -> bool {
    best_certainty(head).is_some()
}

pub(super) fn read(source: &mut Source, notes: &mut Vec<String>) -> Result<Vec<Mention>> {
    let best = best_certainty(&source.head()?);
    let likeliest = |line: &str| {
        Columns::starting_at(line).filter(|(header, it)| Some(it.certainty(header)) == best)
    };
    let (header, columns) = find_header(source, notes, likeliest)?
        .ok_or_else(|| Error::input("the table has no header"))?;
    for column in [columns.host, columns.rack].into_iter().flatten() {
        header.check_unique(column)?;
    }
    let mut mentions = Vec::new();
    let mut remarks = LineTally::default();
    each_row(source, &header, |row| {
        let spelling = row.spelling(columns.url_encoded)?;
        if spelling == Spelling::UrlEncoded {
            mentions.push(columns.mention(row, spelling)?);
        } else if row.cells_from(0).next().is_some_and(is_remark) {
            remarks.add(row.line);
        } else if !row.repeats_header() {
            // Where spaces part the cells, a blank one would shift the rest.
            if header.delimiter == ' ' && row.cell(header.width() - 1).is_none() {
                return Err(Error::input("the row has fewer cells than the header")
                    .remedy("fill in every cell, or part the cells with commas"));
            }
            mentions.push(columns.mention(row, spelling)?);
        }
        Ok(())
    })?;
    notes.extend(remarks.note("totals and comments are skipped"));
    Ok(mentions)
}
