//! Answers into tables, CSV, charts and HTML. Everything here is a pure function.

mod chart;
mod document;
