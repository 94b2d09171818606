//! One document through every renderer, with friendly text and with hostile text.

use anstream::adapter::strip_str;

use super::chart::{Chart, Histogram, Plot};
use super::document::{Block, Column, Document, Figure, Row, Section, Table, printable};

/// Uses every kind of block, with each of its texts passed through `say`.
fn document(say: fn(&str) -> String) -> Document {
    let row = |cells: [&str; 3], highlighted| Row {
        cells: cells.map(say).into(),
        highlighted,
    };
    let columns = [("Split size", true), ("Job time", true), ("Note", false)];
    let table = Table {
        columns: columns
            .map(|(heading, numeric)| Column {
                heading: say(heading),
                numeric,
            })
            .into(),
        rows: vec![
            row(
                [
                    "128 MiB",
                    "4 min 10 s",
                    "today's setting, which takes three waves",
                ],
                false,
            ),
            row(["1 GiB", "95.0 s", ""], true),
        ],
    };
    let plot = Plot::Histogram(Histogram { bins: Vec::new() });
    let chart = Chart {
        name: say("sizes"),
        title: say("File sizes"),
        subtitle: say(""),
        plot,
    };
    let assumptions = Block::List(vec![say(
        "The cluster has 40 nodes; change that with `--set cluster.nodes=80`.",
    )]);
    Document {
        title: say("Tuning report"),
        subject: say("2,000 files on 40 nodes"),
        headline: say("Raise `minsize` to 1 GiB."),
        figures: vec![Figure {
            value: say("2.6×"),
            label: say("Faster"),
            detail: say("2.5 to 2.7"),
        }],
        lead: vec![
            Block::Code {
                caption: say("As a flag:"),
                text: say("-D mapreduce.input.fileinputformat.split.minsize=1073741824"),
            },
            Block::Warning {
                label: "Warning",
                text: say("Times are uncalibrated."),
                fix: vec![say("splitsim calibrate job.jhist")],
            },
        ],
        caveats: Vec::new(),
        notes: Vec::new(),
        sections: vec![
            Section {
                heading: say("Evidence"),
                blocks: vec![Block::Table(table), Block::Chart(chart), assumptions],
                in_terminal: true,
            },
            Section {
                heading: say("Method"),
                blocks: vec![Block::Paragraph(say("20 runs each."))],
                in_terminal: false,
            },
        ],
    }
}

fn hostile() -> Document {
    document(|_| "1. <script>\"&|[a](http://b)*```\u{1b}[2J\u{202e}\n# c".to_owned())
}

#[test]
fn markdown_shows_every_block() {
    insta::assert_snapshot!(document(str::to_owned).markdown());
}

#[test]
fn the_terminal_wraps_prose_and_tables_but_not_lines_to_paste() {
    insta::assert_snapshot!(strip_str(&document(str::to_owned).terminal(50)));
}

#[test]
fn the_page_holds_its_charts_and_marks_up_code() {
    let document = document(str::to_owned);
    let page = document.html().unwrap();
    assert!(page.contains("Raise <code>minsize</code> to 1 GiB."));
    let charts: Vec<_> = document.charts().collect();
    assert_eq!(charts.len(), 1);
    assert!(page.contains(&charts[0].svg().unwrap()));
}

#[test]
fn every_renderer_prints_a_warnings_own_label() {
    for (label, class, ansi) in [
        ("Note", "note", "\u{1b}[1m"),
        ("Warning", "warning", "\u{1b}[33m"),
        ("Error", "error", "\u{1b}[31m"),
    ] {
        let warning = Block::Warning {
            label,
            text: "Mind this.".into(),
            fix: Vec::new(),
        };
        let document = Document {
            lead: vec![warning],
            ..Document::default()
        };
        let aside = format!("<aside class=\"{class}\"><p><strong>{label}:</strong> Mind this.");
        assert!(document.html().unwrap().contains(&aside));
        assert!(
            document
                .markdown()
                .contains(&format!("> **{label}:** Mind this."))
        );
        assert!(document.terminal(80).contains(&format!("{ansi}{label}:")));
    }
}

#[test]
fn control_characters_are_spelt_out() {
    assert_eq!(
        printable("a\tb\n\u{1b}\u{9b}\u{202e}é日'\\"),
        r"a\tb\n\u{1b}\u{9b}\u{202e}é日'\"
    );
}

#[test]
fn hostile_text_adds_no_markup_to_the_page() {
    let markup = |document: Document| {
        document
            .html()
            .unwrap()
            .replace(|c| !"<>\"\u{1b}\u{202e}".contains(c), "")
    };
    assert_eq!(markup(hostile()), markup(document(|_| "plain".to_owned())));
    assert!(
        document(|_| "`<b>`".to_owned())
            .html()
            .unwrap()
            .contains("<code>&lt;b&gt;</code>")
    );
}

#[test]
fn hostile_text_stays_text_in_markdown() {
    insta::assert_snapshot!(hostile().markdown());
}

#[test]
fn hostile_text_cannot_steer_the_terminal() {
    for width in [0, 1, 20, 80, usize::MAX] {
        let text = hostile().terminal(width);
        assert!(
            !text.contains("\u{1b}[2J") && !text.contains('\u{202e}'),
            "{text}"
        );
        assert!(text.contains(r"\u{1b}[2J\u{202e}\n#"), "{text}");
    }
}

#[test]
fn ragged_and_empty_tables_keep_to_their_columns() {
    let row = |cells: &[&str]| Row {
        cells: cells.iter().map(|&cell| cell.to_owned()).collect(),
        highlighted: false,
    };
    let columns = ["A", "B"]
        .map(|heading| Column {
            heading: heading.to_owned(),
            numeric: false,
        })
        .into();
    let ragged = Table {
        columns,
        rows: vec![row(&["short"]), row(&["1", "2", "surplus"])],
    };
    let empty = Table {
        columns: Vec::new(),
        rows: vec![row(&[])],
    };
    let document = Document {
        lead: vec![Block::Table(ragged), Block::Table(empty)],
        ..document(|_| String::new())
    };
    for text in [
        document.terminal(80),
        document.markdown(),
        document.html().unwrap(),
    ] {
        assert!(
            text.contains("short") && !text.contains("surplus"),
            "{text}"
        );
    }
}

#[test]
fn a_table_leaves_out_its_empty_columns() {
    let row = |cells: &[&str]| Row {
        cells: cells.iter().map(|&cell| cell.to_owned()).collect(),
        highlighted: false,
    };
    let rows = vec![row(&["", "b", "", "4"]), row(&[""])];
    let table = Table::new(&["A", "B", "C", "D>", "E"], rows);
    let document = Document {
        lead: vec![Block::Table(table)],
        ..Document::default()
    };
    let expected = "| B | D |\n| --- | --: |\n| b | 4 |\n|  |  |\n";
    assert!(document.markdown().ends_with(expected));
}
