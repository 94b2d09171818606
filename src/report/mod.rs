//! Answers into tables, CSV, charts and HTML. Everything here is a pure function.

pub(crate) mod answers;
mod chart;
mod context;
mod document;
mod export;
mod html;
mod markdown;
mod plots;
#[cfg(test)]
mod rendering_tests;
mod terminal;
mod text;
mod words;

use std::io::Write;

pub(crate) use context::{Context, Topic};
pub(crate) use document::{Document, printable};
pub(crate) use export::{Reader, attempts_csv};

use crate::Result;
use crate::finding::Severity;

/// Writes one form of the results. Splits and records can run to gigabytes, so they are never held as text.
pub(crate) type Export<'a> = Box<dyn Fn(&mut dyn Write, Reader) -> Result<()> + Sync + 'a>;

/// One command's answer, for people and for programs.
pub(crate) struct Report<'a> {
    pub document: Document,
    pub csv: Export<'a>,
    pub json: Export<'a>,
    /// The severity of its worst finding.
    pub worst: Option<Severity>,
}
