//! Settings as lines to paste, in each engine's own syntax.

use std::fmt::Display;

use super::document::{Block, markup_safe};
use crate::conf::{Engine, Format};

/// One word for a POSIX shell.
pub(super) fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.=/:,+".contains(&byte));
    if is_plain {
        word.to_owned()
    } else {
        shlex::try_quote(&super::printable(word))
            .unwrap_or_default()
            .into_owned()
    }
}

/// As they are given to one job.
pub(super) fn lines(format: Format, settings: &[(&str, impl Display)]) -> Vec<String> {
    let line = |(name, value): &(&str, _)| match format {
        Format::Spark => format!("--conf {}", quoted(&format!("{name}={value}"))),
        _ if format.is_hive() => format!("set {name}={};", quoted(&format!("{value}"))),
        _ => format!("-D {}", quoted(&format!("{name}={value}"))),
    };
    settings.iter().map(line).collect()
}

/// The change to a job's code that makes it combine.
pub(super) fn combining(from: Format) -> String {
    match from {
        Format::MapredText => "-inputformat org.apache.hadoop.mapred.lib.CombineTextInputFormat".into(),
        Format::KeyValue => {
            "job.setInputFormatClass(/* a CombineFileInputFormat around KeyValueLineRecordReader */);".into()
        }
        _ => "job.setInputFormatClass(CombineTextInputFormat.class);".into(),
    }
}

pub(super) const CAST_WARNING: &str = "A mapper that casts its split to `FileSplit` will throw under `combine`. \
    Have it read `mapreduce.map.input.file` from its configuration instead.";

pub(super) fn for_one_job(format: Format, settings: &[(&str, u64)]) -> Block {
    let caption = match format {
        Format::Spark => "Add to `spark-submit`:",
        _ if format.is_hive() => "Run before the query:",
        _ => "Add to the job's command line:",
    };
    Block::Code {
        caption: caption.into(),
        text: lines(format, settings).join("\n"),
    }
}

/// The same settings for every job of a site, and for Hive where it shares them.
pub(super) fn for_a_site(format: Format, settings: &[(&str, u64)]) -> Vec<Block> {
    let listed = |line: &dyn Fn(&str, u64) -> String| {
        settings
            .iter()
            .map(|&(name, value)| line(name, value))
            .collect::<Vec<_>>()
            .join("\n")
    };
    if format.engine() == Engine::Spark {
        return vec![Block::Code {
            caption: "In `spark-defaults.conf`:".into(),
            text: listed(&|name, value| format!("{name} {value}")),
        }];
    }
    let property = |name: &str, value| {
        format!(
            "<property>\n  <name>{}</name>\n  <value>{value}</value>\n</property>",
            markup_safe(name)
        )
    };
    let in_hive = Block::Code {
        caption: "In Hive on MapReduce:".into(),
        text: lines(Format::Hive, settings).join("\n"),
    };
    [Block::Code {
        caption: "In a site file:".into(),
        text: listed(&property),
    }]
    .into_iter()
    .chain((format == Format::Combine).then_some(in_hive))
    .collect()
}

/// The lines that take a job from its `own` format to the `advised` setting, and a warning if its code must change.
pub(super) fn advice(
    caption: String,
    own: Format,
    advised: Format,
    settings: &[(&str, u64)],
) -> Vec<Block> {
    let code = (advised == Format::Combine && own != advised).then(|| combining(own));
    let warning = code.is_some().then(|| Block::Warning {
        text: CAST_WARNING.into(),
        fix: Vec::new(),
    });
    let text = code
        .into_iter()
        .chain(lines(advised, settings))
        .collect::<Vec<_>>()
        .join("\n");
    [Block::Code { caption, text }]
        .into_iter()
        .chain(warning)
        .collect()
}
