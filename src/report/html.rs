//! A document as one self-contained web page.

use super::document::{Block, Document, Figure, Table, markup_safe, render_prose};
use crate::Result;

const STYLE: &str = include_str!("page.css");

impl Document {
    /// The page, with its styles and charts inline. It needs no network and no script.
    pub fn html(&self) -> Result<String> {
        let (title, subject) = (markup_safe(&self.title), markup_safe(&self.subject));
        let headline = prose(&self.headline);
        let caveat = |text: &String| format!("<p class=\"caveat\">{}</p>\n", prose(text));
        let caveats: String = self.caveats.iter().map(caveat).collect();
        let figures: String = self.figures.iter().map(tile).collect();
        let lead = blocks(&self.lead)?;
        let mut sections = String::new();
        for section in self.all_sections() {
            let (heading, body) = (markup_safe(&section.heading), blocks(&section.blocks)?);
            sections += &format!("<section>\n<h2>{heading}</h2>\n{body}</section>\n");
        }
        Ok(format!(
            r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}: {subject}</title>
<style>
{STYLE}</style>
</head>
<body>
<main>
<header>
<h1>{title}</h1>
<p class="subject">{subject}</p>
{caveats}<p class="headline">{headline}</p>
<div class="figures">{figures}</div>
</header>
{lead}{sections}</main>
</body>
</html>
"#
        ))
    }
}

fn tile(figure: &Figure) -> String {
    let [label, value, detail] =
        [&figure.label, &figure.value, &figure.detail].map(|text| markup_safe(text));
    format!("<div><span>{label}</span> <strong>{value}</strong> <small>{detail}</small></div>")
}

fn blocks(blocks: &[Block]) -> Result<String> {
    blocks.iter().map(|each| Ok(block(each)? + "\n")).collect()
}

fn block(block: &Block) -> Result<String> {
    Ok(match block {
        Block::Paragraph(text) => format!("<p>{}</p>", prose(text)),
        Block::List(items) => {
            let items: String = items
                .iter()
                .map(|item| format!("<li>{}</li>\n", prose(item)))
                .collect();
            format!("<ul>\n{items}</ul>")
        }
        Block::Warning { text, fix } => {
            let fix = if fix.is_empty() {
                String::new()
            } else {
                listing(&fix.join("\n"))
            };
            format!(
                "<aside><p><strong>Warning:</strong> {}</p>{fix}</aside>",
                prose(text)
            )
        }
        Block::Code { caption, text } if caption.is_empty() => listing(text),
        Block::Code { caption, text } => format!(
            "<p class=\"caption\">{}</p>{}",
            prose(caption),
            listing(text)
        ),
        Block::Table(rows) => table(rows),
        Block::Chart(chart) => format!("<figure>\n{}</figure>", chart.svg()?),
    })
}

fn prose(text: &str) -> String {
    render_prose(text, markup_safe, |code| {
        format!("<code>{}</code>", markup_safe(code))
    })
}

fn listing(text: &str) -> String {
    format!(
        "<pre><code>{}</code></pre>",
        text.lines().map(markup_safe).collect::<Vec<_>>().join("\n")
    )
}

fn table(table: &Table) -> String {
    let cell = |tag: &str, numeric: bool, text: &str| {
        format!(
            "<{tag}{}>{}</{tag}>",
            if numeric { " class=\"number\"" } else { "" },
            markup_safe(text)
        )
    };
    let head: String = table
        .columns
        .iter()
        .map(|column| cell("th", column.numeric, &column.heading))
        .collect();
    let mut body = String::new();
    for row in &table.rows {
        let cells: String = table
            .cells(row)
            .map(|(column, text)| cell("td", column.numeric, text))
            .collect();
        body += &format!(
            "<tr{}>{cells}</tr>\n",
            if row.highlighted {
                " class=\"best\""
            } else {
                ""
            }
        );
    }
    format!(
        "<div class=\"scrolls\"><table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody>\n</table></div>"
    )
}
