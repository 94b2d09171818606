//! The reports of `splits` and `records`.

use std::ops::ControlFlow;

use serde::Serialize;

use super::{Frame, paste};
use crate::Result;
use crate::conf::Properties;
use crate::format::Format;
use crate::report::Report;
use crate::report::document::{Block, Figure, Row, Section, Table};
use crate::report::export::{records_csv, records_json, splits_csv, splits_json};
use crate::study::{Nearest, Splitting, records};
use crate::units::{Bytes, counted, grouped};

/// The most splits, and records, that are shown one by one.
const FEW: usize = 12;
const FIRST_RECORDS: usize = 40;

#[derive(Serialize)]
struct Keys<'a> {
    splits: usize,
    format: Format,
    steps: &'a [String],
    #[serde(flatten)]
    wish: Option<Wish<'a>>,
}

/// What `--want` adds.
#[derive(Serialize)]
struct Wish<'a> {
    properties: &'a Properties,
    obstacle: &'a Option<String>,
}

impl<'a> Keys<'a> {
    fn new(splitting: &'a Splitting, wish: Option<&'a Nearest>) -> Self {
        Self {
            splits: splitting.splits.len(),
            format: splitting.case.format(),
            steps: splitting.splits.steps(),
            wish: wish.map(|wish| Wish {
                properties: &wish.properties,
                obstacle: &wish.obstacle,
            }),
        }
    }
}

pub(crate) fn split<'a>(
    frame: &Frame,
    splitting: &'a Splitting,
    wish: Option<&Nearest>,
) -> Report<'a> {
    let splits = &splitting.splits;
    let mut document = frame.document("Input splits");
    document.headline = format!("{}.", counted(splits.len(), "split"));
    document.figures = vec![
        Figure::new("Splits", grouped(splits.len() as u64), ""),
        Figure::new("Input", frame.scenario.case.dataset().total(), ""),
    ];
    if let Some(wish) = wish {
        document.headline = match &wish.obstacle {
            None => format!(
                "{}, for the {} wanted.",
                counted(splits.len(), "split"),
                grouped(wish.wanted as u64)
            ),
            Some(why) => format!(
                "No setting gives {}: {why}. The nearest is {}.",
                counted(wish.wanted, "split"),
                grouped(splits.len() as u64)
            ),
        };
        let case = &frame.scenario.case;
        document.lead.extend(match &wish.combined {
            Some(fix) => paste("Combining the files can.", case, fix),
            None => paste("", case, &wish.properties.clone().into()),
        });
    }
    document.lead.push(Block::List(splits.steps().to_vec()));
    if !splits.is_empty() {
        document.lead.push(Block::Table(if splits.len() <= FEW {
            each_split(splitting)
        } else {
            spread(splitting)
        }));
    }
    document.sections.push(frame.file_sizes());
    let json = splits_json(frame.keys(Keys::new(splitting, wish)), splitting);
    frame.report_with(document, splits_csv(splitting), json)
}

fn each_split(splitting: &Splitting) -> Table {
    let rows = (0..splitting.splits.len()).map(|split| {
        let chunks = splitting.splits.chunks(split);
        let reads = match chunks {
            [] => String::new(),
            [only] if only.offset > 0 => {
                format!("{} from byte {}", splitting.path(only.file), only.offset)
            }
            [only] => splitting.path(only.file).to_owned(),
            [first, ..] => format!(
                "{}, the first of {}",
                counted(chunks.len(), "chunk"),
                splitting.path(first.file)
            ),
        };
        let length = splitting.splits.length(split);
        Row {
            cells: vec![
                split.to_string(),
                Bytes(length).to_string(),
                length.to_string(),
                reads,
            ],
            highlighted: false,
        }
    });
    Table::new(&["Split>", "Size>", "Bytes>", "Reads"], rows.collect())
}

fn spread(splitting: &Splitting) -> Table {
    let mut lengths: Vec<_> = (0..splitting.splits.len())
        .map(|split| splitting.splits.length(split))
        .collect();
    let last = lengths.len() - 1;
    let sizes = [0, last / 10, last / 2, last - last / 10, last]
        .map(|rank| Bytes(*lengths.select_nth_unstable(rank).1).to_string());
    Table::new(
        &[
            "Smallest>",
            "10th percentile>",
            "Median>",
            "90th percentile>",
            "Largest>",
        ],
        vec![Row {
            cells: sizes.into(),
            highlighted: false,
        }],
    )
}

pub(crate) fn read<'a>(frame: &Frame, splitting: &'a Splitting) -> Result<Report<'a>> {
    const LONGEST: usize = 100;
    let (mut rows, mut has_more) = (Vec::new(), false);
    records(splitting, |record| {
        has_more = rows.len() == FIRST_RECORDS;
        if has_more {
            return ControlFlow::Break(());
        }
        let shown = |text: &[u8]| {
            format!(
                "\"{}\"{}",
                String::from_utf8_lossy(&text[..text.len().min(LONGEST)]),
                if text.len() > LONGEST { "…" } else { "" }
            )
        };
        let key = if frame
            .scenario
            .case
            .rules()
            .record_layout(frame.scenario.case.conf())
            .is_some_and(|layout| layout.separator.is_some())
        {
            shown(record.key)
        } else {
            String::from_utf8_lossy(record.key).into()
        };
        let path = if frame.scenario.case.dataset().len() > 1 {
            record.path
        } else {
            ""
        };
        rows.push(Row {
            cells: vec![
                record.split.to_string(),
                key,
                shown(record.value),
                path.into(),
            ],
            highlighted: false,
        });
        ControlFlow::Continue(())
    })?;
    let mut document = frame.document("Records");
    let splits = counted(splitting.splits.len(), "split");
    document.headline = match has_more {
        true => format!("The first {FIRST_RECORDS} records of {splits}. `--csv -` gives them all."),
        false => format!("{} in {splits}.", counted(rows.len(), "record")),
    };
    document.lead.extend(
        (!rows.is_empty())
            .then(|| Block::Table(Table::new(&["Split>", "Key", "Value", "File"], rows))),
    );
    document.sections.push(Section::of_pages(
        "The splits",
        [Block::List(splitting.splits.steps().to_vec())],
    ));
    let json = records_json(frame.keys(Keys::new(splitting, None)), splitting);
    Ok(frame.report_with(document, records_csv(splitting), json))
}
