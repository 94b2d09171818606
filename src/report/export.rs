//! Results for programs: CSV and JSON, from the same named values.

use std::borrow::Cow;
use std::io::Write;
use std::ops::ControlFlow;

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::Export;
use crate::cluster::Topology;
use crate::sim::AttemptRecord;
use crate::study::{Splitting, records};
use crate::{Error, Result};

/// Who will open an export.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reader {
    /// It goes down a pipe.
    Program,
    /// It is a file, which a spreadsheet may open.
    Anyone,
}

/// A row of named values, in order.
pub(super) type Values = Map<String, Value>;

/// Text that a spreadsheet would run as a formula gets a leading quote.
fn inert(text: &[u8]) -> Cow<'_, [u8]> {
    let is_number = || str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok());
    match text.first() {
        Some(b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r') if !is_number() => {
            [b"'", text].concat().into()
        }
        _ => text.into(),
    }
}

/// The named values that `row` serialises to.
pub(super) fn values_of(row: impl serde::Serialize) -> Values {
    match serde_json::to_value(row) {
        Ok(Value::Object(values)) => values,
        _ => Values::new(),
    }
}

fn failed(error: impl Into<std::io::Error>) -> Error {
    Error::other(error.into())
}

/// A table of `rows`. A column that only some have stands where the first of them has it.
pub(super) fn csv_of(rows: Vec<Values>) -> Export<'static> {
    Box::new(move |out, _| {
        let mut names = IndexSet::new();
        for (position, name) in rows.iter().flat_map(|row| row.keys().enumerate()) {
            if !names.contains(name) {
                names.shift_insert(position.min(names.len()), name);
            }
        }
        let mut table = csv::Writer::from_writer(out);
        table
            .write_record(names.iter().map(|name| inert(name.as_bytes())))
            .map_err(failed)?;
        for row in &rows {
            let cells = names.iter().map(|&name| match row.get(name) {
                Some(Value::String(text)) => inert(text.as_bytes()).into_owned(),
                None | Some(Value::Null) => Vec::new(),
                Some(other) => other.to_string().into_bytes(),
            });
            table.write_record(cells).map_err(failed)?;
        }
        table.flush().map_err(failed)
    })
}

pub(super) fn json_of(answer: Values) -> Export<'static> {
    Box::new(move |out, _| {
        serde_json::to_writer_pretty(&mut *out, &answer).map_err(failed)?;
        writeln!(out).map_err(failed)
    })
}

/// `answer`, and then a list under `name`, of whatever `items` hands over.
fn json_with_list(
    out: &mut dyn Write,
    answer: &Values,
    name: &str,
    items: impl FnOnce(&mut dyn FnMut(Value) -> std::io::Result<()>) -> Result<()>,
) -> Result<()> {
    let head = serde_json::to_string_pretty(answer).map_err(failed)?;
    write!(
        out,
        "{},\n  \"{name}\": [",
        head.trim_end_matches('}').trim_end()
    )
    .map_err(failed)?;
    let mut separator = "";
    items(&mut |item| {
        write!(
            out,
            "{}\n    {item}",
            std::mem::replace(&mut separator, ",")
        )
    })?;
    writeln!(out, "\n  ]\n}}").map_err(failed)
}

pub(super) fn splits_csv<'a>(splitting: &'a Splitting) -> Export<'a> {
    Box::new(move |out, _| {
        let mut table = csv::WriterBuilder::new()
            .buffer_capacity(1 << 16)
            .from_writer(out);
        let (mut row, mut hosts, mut digits) =
            (csv::ByteRecord::new(), String::new(), itoa::Buffer::new());
        table
            .write_record(["split", "path", "offset", "length", "hosts"])
            .map_err(failed)?;
        for split in 0..splitting.splits.len() {
            splitting
                .hosts(split)
                .for_each(|host| hosts.extend([" ", host]));
            for chunk in splitting.splits.chunks(split) {
                row.clear();
                row.push_field(digits.format(split).as_bytes());
                row.push_field(&inert(splitting.path(chunk.file).as_bytes()));
                row.push_field(digits.format(chunk.offset).as_bytes());
                row.push_field(digits.format(chunk.length).as_bytes());
                row.push_field(&inert(hosts.trim_start().as_bytes()));
                table.write_byte_record(&row).map_err(failed)?;
                hosts.clear();
            }
        }
        table.flush().map_err(failed)
    })
}

pub(super) fn splits_json<'a>(answer: Values, splitting: &'a Splitting) -> Export<'a> {
    Box::new(move |out, _| {
        json_with_list(out, &answer, "list", |add| {
            (0..splitting.splits.len()).try_for_each(|split| {
                let chunks = splitting.splits.chunks(split).iter();
                let chunks = chunks.map(
                    |chunk| json!({"path": splitting.path(chunk.file), "offset": chunk.offset, "length": chunk.length}),
                );
                add(json!({"chunks": chunks.collect::<Value>(), "hosts": splitting.hosts(split).collect::<Value>()}))
                    .map_err(failed)
            })
        })
    })
}

/// Hands each record to `write`, and stops at its first error.
fn each_record<E: Into<std::io::Error>>(
    splitting: &Splitting,
    mut write: impl FnMut(crate::split::Record) -> Result<(), E>,
) -> Result<()> {
    let mut written = Ok(());
    records(splitting, |record| {
        written = write(record).map_err(failed);
        if written.is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })?;
    written
}

/// A program gets each key and value byte for byte.
pub(super) fn records_csv<'a>(splitting: &'a Splitting) -> Export<'a> {
    Box::new(move |out, reader| {
        let (mut table, mut digits) = (csv::Writer::from_writer(out), itoa::Buffer::new());
        table
            .write_record(["split", "key", "value", "path"])
            .map_err(failed)?;
        each_record(splitting, |record| {
            let [key, value] = [record.key, record.value].map(|text| {
                if reader == Reader::Program {
                    text.into()
                } else {
                    inert(text)
                }
            });
            table.write_record([
                digits.format(record.split).as_bytes(),
                &key,
                &value,
                &inert(record.path.as_bytes()),
            ])
        })?;
        table.flush().map_err(failed)
    })
}

pub(super) fn records_json<'a>(answer: Values, splitting: &'a Splitting) -> Export<'a> {
    Box::new(move |out, _| {
        json_with_list(out, &answer, "records", |add| {
            each_record(splitting, |record| {
                let [key, value] = [record.key, record.value].map(String::from_utf8_lossy);
                add(json!({"split": record.split, "key": key, "value": value, "path": record.path}))
            })
        })
    })
}

pub(crate) fn attempts_csv<'a>(
    attempts: &'a [AttemptRecord],
    topology: &'a Topology,
) -> Export<'a> {
    Box::new(move |out, _| {
        let mut table = csv::Writer::from_writer(out);
        table
            .write_record([
                "kind", "task", "attempt", "host", "locality", "outcome", "start_s", "end_s",
                "bytes",
            ])
            .map_err(failed)?;
        for attempt in attempts {
            let kind = ["map", "reduce"][attempt.kind as usize];
            let locality = ["node_local", "rack_local", "off_rack"][attempt.locality as usize];
            let ending = ["succeeded", "failed", "killed"][attempt.ending as usize];
            let host = inert(topology.host(attempt.node).as_bytes());
            let [start, end] =
                [attempt.start, attempt.end].map(|at| (at.secs() * 1e3).round() / 1e3);
            let row = (
                kind,
                attempt.task,
                attempt.number,
                String::from_utf8_lossy(&host),
                locality,
                ending,
                start,
                end,
                attempt.bytes,
            );
            table.serialize(row).map_err(failed)?;
        }
        table.flush().map_err(failed)
    })
}
