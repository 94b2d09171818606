//! `NLineInputFormat`: so many lines to a split, each file on its own, with no hosts.

use super::{Class, FormatRules, Scan, SizeControl, SizeUnit};
use crate::cluster::Storage;
use crate::conf::{Conf, Prop, Properties};
use crate::dataset::{FileRules, Subdirectories};
use crate::finding::{Code, Finding};
use crate::split::{
    Chunk, FileId, Input, MAX_CHUNKS, RecordLayout, Splits, check_count, next_line, planning_time,
    reading,
};
use crate::units::{Bytes, Span, counted};
use crate::{Error, Result};

const CLASSES: &[Class] = &[
    Class::new("org.apache.hadoop.mapreduce.lib.input.NLineInputFormat"),
    Class::new("org.apache.hadoop.mapred.lib.NLineInputFormat"),
];

pub(super) struct NLine;

impl FormatRules for NLine {
    fn title(&self) -> &'static str {
        "MapReduce in runs of lines"
    }

    fn split(&self, scan: &Scan, input: Input) -> Result<Splits> {
        let lines_per_map = scan.conf.required(Prop::LinesPerMap)?;
        let mut expected = 0;
        for file in input.files() {
            if let Some(length) = line_length(input, file)? {
                expected += input.size(file).div_ceil(length).div_ceil(lines_per_map);
            }
        }
        let expected = check_count(expected)?;
        let mut splits = Splits::with_capacity(expected, expected);
        let mut count = 0;
        let mut lines = 0;
        for file in input.files() {
            let mut start = 0;
            lines += each_run_of_lines(input, file, lines_per_map, |length| {
                count += 1;
                if count <= MAX_CHUNKS {
                    // A split starts a byte early, since its reader skips up to the first line ending.
                    let early = u64::from(start > 0);
                    splits.push(
                        [Chunk {
                            file,
                            offset: start - early,
                            length: length + early - 1,
                        }],
                        [],
                    );
                }
                start += length;
            })?;
        }
        check_count(count)?;
        splits.explain(format!(
            "{} / linespermap {lines_per_map}, rounded up for each of {}: linespermap decides",
            counted(lines as usize, "line"),
            counted(input.files().len(), "file"),
        ));
        Ok(splits)
    }

    fn properties(&self, _: &Conf) -> &'static [Prop] {
        &[Prop::LinesPerMap]
    }

    fn size_control(&self, _: &Conf) -> &dyn SizeControl {
        self
    }

    fn classes(&self) -> &'static [Class] {
        CLASSES
    }

    fn file_rules(&self, conf: &Conf) -> FileRules {
        FileRules {
            subdirectories: Subdirectories::Refused,
            ..FileRules::of_hadoop(conf)
        }
    }

    /// The client reads every byte to find the lines.
    fn planning_time(&self, scan: &Scan, chunks: usize) -> Result<Span> {
        let Scan {
            dataset, cluster, ..
        } = *scan;
        let node = cluster.nodes[0];
        let speed = if dataset.storage.is_object_store() {
            cluster.stream
        } else {
            node.disk
        };
        let reading = Span::from_secs(dataset.total().0 as f64 / speed.0.min(node.nic.0));
        Ok(planning_time(dataset, chunks, cluster, scan.conf)?
            + reading
            + cluster.latency * dataset.len() as u64)
    }

    fn record_layout<'a>(&self, _: &'a Conf) -> Option<RecordLayout<'a>> {
        Some(RecordLayout {
            delimiter: &[],
            separator: None,
            decompresses: false,
        })
    }

    fn findings(&self, scan: &Scan, splits: &Splits) -> Vec<Finding> {
        /// The number of tasks that the fix aims for.
        const TASKS: u64 = 100;
        if scan.conf.is_typed(Prop::LinesPerMap)
            || scan.conf.is_changed(Prop::LinesPerMap)
            || splits.len() <= 1
        {
            return Vec::new();
        }
        let message = format!(
            "The job is left at one line a map, which makes {}.",
            counted(splits.len(), "task")
        );
        let fix = Properties::of(
            Prop::LinesPerMap,
            (splits.len() as u64).div_ceil(TASKS).max(2),
        );
        vec![
            Finding::warning(Code::TinyTasks, message)
                .number("tasks", splits.len() as f64)
                .fixed_by(fix),
        ]
    }
}

impl SizeControl for NLine {
    fn merges_files(&self) -> bool {
        false
    }

    fn size(&self, scan: &Scan) -> Option<u64> {
        scan.conf.usable(Prop::LinesPerMap)
    }

    fn properties_for(&self, _: &Scan, size: u64) -> Properties {
        Properties::of(Prop::LinesPerMap, size.min(i32::MAX as u64))
    }

    fn unit(&self) -> SizeUnit {
        SizeUnit::Lines
    }

    fn amount(&self, scan: &Scan) -> u64 {
        lines_of_each(scan).sum()
    }

    fn largest_file(&self, scan: &Scan) -> Option<u64> {
        lines_of_each(scan).max()
    }
}

/// Real lines are not counted here, where a guess only sets the range of sizes to try.
fn lines_of_each(scan: &Scan) -> impl Iterator<Item = u64> {
    const SHORT_LINE: Bytes = Bytes(16);
    let dataset = scan.dataset;
    dataset.files().map(|file| {
        dataset.size(file)
            / dataset
                .kind(file)
                .traits
                .line_length
                .unwrap_or(SHORT_LINE)
                .0
                .max(1)
    })
}

/// The mean length of a line, or `None` for a file whose bytes are at hand.
fn line_length(input: Input, file: FileId) -> Result<Option<u64>> {
    match input.dataset.kind(file).traits.line_length {
        Some(Bytes(length @ 1..)) => Ok(Some(length)),
        _ if input.dataset.storage == Storage::Local => Ok(None),
        _ => Err(
            Error::input(format!("`nline` needs the lines of `{}`", input.path(file))).remedy(
                "give real files with --data, or a mean `line_length` in [[files]] or [[traits]]",
            ),
        ),
    }
}

/// Hands `cut` the length of each run of `lines_per_map` lines. Gives the number of lines.
fn each_run_of_lines(
    input: Input,
    file: FileId,
    lines_per_map: u64,
    mut cut: impl FnMut(u64),
) -> Result<u64> {
    if let Some(length) = line_length(input, file)? {
        let size = input.size(file);
        let each = length.saturating_mul(lines_per_map);
        (0..size)
            .step_by(each as usize)
            .for_each(|offset| cut(each.min(size - offset)));
        return Ok(size.div_ceil(length));
    }
    reading(input.path(file), |mut reader| {
        let mut lines = 0u64;
        let mut length = 0;
        let mut line = Vec::new();
        while let consumed @ 1.. = next_line(&mut reader, &[], &mut line)? {
            lines += 1;
            length += consumed;
            if lines.is_multiple_of(lines_per_map) {
                cut(std::mem::take(&mut length));
            }
        }
        if length > 0 {
            cut(length);
        }
        Ok(lines)
    })
}
