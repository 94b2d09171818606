//! Answers into tables, CSV, charts and HTML. Everything here is a pure function.

mod chart;
mod document;
mod html;
mod markdown;
#[cfg(test)]
mod rendering_tests;
mod terminal;
