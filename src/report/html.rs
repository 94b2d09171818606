//! A document as one self-contained web page.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::document::{Block, Document, Table};
use super::text::{Inline, inlines, printable};
use crate::Result;

const STYLE: &str = include_str!("page.css");

impl Document {
    /// The page, with its styles and charts inline. It needs no network and no script.
    pub fn html(&self) -> Result<String> {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { (printable(&self.title)) ": " (printable(&self.subject.replace('`', ""))) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    main {
                        (header(self))
                        @for each in &self.lead { (block(each)?) }
                        @for section in self.all_sections() {
                            section {
                                h2 { (printable(&section.heading)) }
                                @for each in &section.blocks { (block(each)?) }
                            }
                        }
                    }
                }
            }
        };
        Ok(page.into_string())
    }
}

fn header(document: &Document) -> Markup {
    html! {
        header {
            h1 { (printable(&document.title)) }
            p.subject { (prose(&document.subject)) }
            @for caveat in &document.caveats { p.caveat { (prose(caveat)) } }
            p.headline { (prose(&document.headline)) }
            div.figures {
                @for figure in &document.figures {
                    div {
                        span { (printable(&figure.label)) } " "
                        strong { (printable(&figure.value)) } " "
                        small { (printable(&figure.detail)) }
                    }
                }
            }
        }
    }
}

fn block(block: &Block) -> Result<Markup> {
    Ok(html! {
        @match block {
            Block::Paragraph(text) => p { (prose(text)) },
            Block::List(items) => ul { @for item in items { li { (prose(item)) } } },
            Block::Warning { label, text, fix } => aside class=(label.to_lowercase()) {
                p { strong { (label) ":" } " " (prose(text)) }
                @if !fix.is_empty() { (listing(&fix.join("\n"))) }
            },
            Block::Code { caption, text } => {
                @if !caption.is_empty() { p.caption { (prose(caption)) } }
                (listing(text))
            },
            Block::Table(rows) => (table(rows)),
            Block::Chart(chart) => figure { (PreEscaped(chart.svg()?)) },
        }
        "\n"
    })
}

fn prose(text: &str) -> Markup {
    html! {
        @for inline in inlines(text) {
            @match inline {
                Inline::Plain(text) => (printable(text)),
                Inline::Code(text) => code { (printable(text)) },
            }
        }
    }
}

fn listing(text: &str) -> Markup {
    let lines: Vec<_> = text.lines().map(printable).collect();
    html! { pre { code { (lines.join("\n")) } } }
}

fn table(table: &Table) -> Markup {
    html! {
        div.scrolls {
            table {
                thead {
                    tr {
                        @for column in &table.columns {
                            th class=[column.numeric.then_some("number")] { (printable(&column.heading)) }
                        }
                    }
                }
                tbody {
                    @for row in &table.rows {
                        tr class=[row.highlighted.then_some("best")] {
                            @for (column, text) in table.cells(row) {
                                td class=[column.numeric.then_some("number")] { (printable(text)) }
                            }
                        }
                    }
                }
            }
        }
    }
}
