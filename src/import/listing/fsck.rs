//! `hdfs fsck -files`, with `-blocks` and `-locations` or `-racks`, of Hadoop 2 and 3.

use std::collections::BTreeSet;

use super::lines::read_lines;
use super::replicas::Spelling;
use super::size::Size;
use super::{Collector, Form};
use crate::cluster::{NodeId, Storage};
use crate::dataset::{Inventory, Layout};
use crate::import::console::{Tally, check_count, quoted, word};
use crate::import::hosts::without_port;
use crate::import::source::Source;
use crate::units::Bytes;
use crate::{Error, Result};

pub(super) const FORM: Form = Form {
    name: "hdfs fsck",
    recognises: |line| line.starts_with(OPENING) || File::of(line).is_some(),
    read,
};

const OPENING: &str = "FSCK started by";
const COMMAND: &str = "save the whole output of `hdfs fsck DIR -files -blocks -racks`";
/// Remarks on a file's health, which the lines of its blocks repeat.
const REMARKS: [&str; 7] = [
    "Under replicated",
    "CORRUPT",
    "MISSING",
    "Replica placement",
    "Under Construction",
    "<symlink>",
    "OPENFORWRITE",
];

struct File {
    path: String,
    size: u64,
    replication: Option<u16>,
    /// How many blocks of data one erasure-coded group spans; 1 for a replicated file.
    width: u64,
    announced: u64,
    /// The length and the replicas of each block or group.
    blocks: Vec<(u64, Vec<NodeId>)>,
}

impl File {
    /// `PATH 730 bytes, replicated: replication=3, 1 block(s):  OK`, read from the right since a path may hold anything.
    fn of(line: &str) -> Option<Self> {
        let (rest, announced) = line
            .rsplit_once(" block(s)")
            .filter(|(_, status)| status.contains(':'))?
            .0
            .rsplit_once(' ')?;
        let (rest, storage) = rest.rsplit_once(" bytes,")?;
        let (path, size) = rest
            .rsplit_once(' ')
            .filter(|(path, _)| path.starts_with('/'))?;
        let after = |key| {
            storage
                .split_once(key)
                .map(|(_, value)| value.trim_end_matches(','))
        };
        let width = after("policy=")
            .and_then(|policy| policy.split('-').find_map(|part| part.parse::<u8>().ok()));
        Some(Self {
            path: path.to_owned(),
            size: size.parse().ok()?,
            replication: after("replication=")
                .and_then(|count| count.parse().ok())
                .filter(|&count| count > 0),
            width: width.map_or(1, |width| width.max(1).into()),
            announced: announced.parse().ok()?,
            blocks: Vec::new(),
        })
    }

    /// Only a file of several blocks shows it.
    fn block_size(&self) -> Option<u64> {
        let longest = self
            .blocks
            .split_last()?
            .1
            .iter()
            .map(|block| block.0)
            .max()?;
        Some(longest / self.width).filter(|&size| size > 0)
    }
}

#[derive(Default)]
struct Fsck {
    file: Option<File>,
    in_summary: bool,
    /// The files that the summaries count.
    announced: u64,
    block_sizes: BTreeSet<u64>,
    /// The files of one block or group, whose block size is unknown, with their `width`.
    unsized_files: Vec<(u32, u8)>,
    located: bool,
    saw_open_files: bool,
    missing: Tally,
    uneven: Tally,
}

impl Fsck {
    fn line(&mut self, line: &str, files: &mut Collector) -> Result<bool> {
        if line.starts_with(OPENING) {
            self.in_summary = false;
        } else if self.in_summary {
            let count = line
                .strip_prefix("Total files:")
                .and_then(|count| word(count.trim()).0.parse::<u32>().ok());
            self.announced += count.map_or(0, u64::from);
        } else if word(line)
            .0
            .strip_suffix('.')
            .is_some_and(|index| index.parse::<u32>().is_ok())
        {
            return self.block(line, files);
        } else if self
            .file
            .as_ref()
            .is_some_and(|file| is_remark_on(&file.path, line))
            || line.ends_with(" <dir>")
        {
        } else if let Some(file) = File::of(line) {
            self.saw_open_files |= line.contains("OPENFORWRITE");
            self.close_file(files)?;
            self.file = Some(file);
        } else if line.trim_start_matches('.').starts_with("Status: ") {
            self.in_summary = true;
            self.close_file(files)?;
        } else {
            return Ok(line.bytes().all(|dot| dot == b'.')
                || line == "OK"
                || REMARKS.iter().any(|it| line.contains(it)));
        }
        Ok(true)
    }

    /// `0. BP-1:blk_2_3 len=730 Live_repl=3  [/rack1/10.0.0.1:9866, ...]`
    fn block(&mut self, line: &str, files: &mut Collector) -> Result<bool> {
        let (Some(file), Some((_, rest))) = (&mut self.file, line.split_once(" len=")) else {
            return Ok(false);
        };
        let (length, rest) = word(rest);
        let Ok(length) = length.parse() else {
            return Ok(false);
        };
        let mut nodes = Vec::new();
        if rest.contains("MISSING") {
            self.missing.add(&file.path);
        } else if let Some((_, list)) = rest.split_once('[') {
            let Some(list) = list.strip_suffix(']') else {
                return Ok(false);
            };
            for replica in list.split(", ").filter(|replica| !replica.is_empty()) {
                let Some(replica) = location(replica) else {
                    return Ok(false);
                };
                files
                    .replicas
                    .add_to(&mut nodes, replica, Spelling::Plain)?;
            }
            self.located = true;
        }
        file.blocks.push((length, nodes));
        Ok(true)
    }

    fn close_file(&mut self, files: &mut Collector) -> Result<()> {
        let Some(file) = self.file.take() else {
            return Ok(());
        };
        if !file.blocks.is_empty() && file.blocks.len() as u64 != file.announced {
            let (path, listed) = (quoted(&file.path), file.blocks.len());
            return Err(Error::input(format!(
                "{path} has {} blocks, but {listed} are listed",
                file.announced
            ))
            .remedy(COMMAND));
        }
        let block_size = file.block_size();
        let index = files.inventory.len() as u32;
        if !files.file(
            &file.path,
            Size::exact(file.size),
            Layout {
                block_size,
                replication: file.replication,
            },
        )? {
            return Ok(());
        }
        match block_size {
            Some(size)
                if file
                    .blocks
                    .iter()
                    .rev()
                    .skip(1)
                    .all(|block| block.0 == size * file.width) =>
            {
                self.block_sizes.insert(size);
            }
            Some(_) => self.uneven.add(&file.path),
            None if file.announced <= 1 => self.unsized_files.push((index, file.width as u8)),
            None => {}
        }
        if file.blocks.iter().all(|(_, nodes)| nodes.is_empty()) {
            return Ok(());
        }
        // Each of our even blocks takes the replicas of the real block, or group, in which it starts.
        let (mut real, mut real_end) = (0, file.blocks[0].0);
        for offset in (0..file.size).step_by(block_size.unwrap_or(file.size).max(1) as usize) {
            while offset >= real_end && real + 1 < file.blocks.len() {
                real += 1;
                real_end = real_end.saturating_add(file.blocks[real].0);
            }
            files
                .inventory
                .push_block(file.blocks[real].1.iter().copied())?;
        }
        Ok(())
    }

    /// Gives the files of one block the block size that all the others have, where they fit it.
    fn share_block_size(&self, block_size: u64, listed: &Inventory) -> Result<Inventory> {
        let (mut filled, mut unsized_files) =
            (Inventory::default(), self.unsized_files.iter().peekable());
        for file in 0..listed.len() {
            let (size, mut layout, mut repeats) = (listed.size(file), listed.layout(file), 1);
            let spanned = size.div_ceil(block_size);
            if unsized_files
                .next_if(|next| next.0 as usize == file)
                .is_some_and(|&(_, width)| spanned <= width.into())
            {
                (layout.block_size, repeats) = (Some(block_size), spanned);
            }
            filled.push(listed.path(file), size, layout)?;
            for nodes in listed.blocks(file) {
                (0..repeats).try_for_each(|_| filled.push_block(nodes.iter().copied()))?;
            }
        }
        Ok(filled)
    }
}

fn is_remark_on(path: &str, line: &str) -> bool {
    line.strip_prefix(path)
        .is_some_and(|rest| rest.starts_with(": "))
}

/// The `/rack/address` or `address` in one entry of a block's list.
fn location(replica: &str) -> Option<&str> {
    let replica = if replica.starts_with("blk_") {
        replica.split_once(':')?.1
    } else {
        replica
    };
    let replica = replica
        .strip_prefix("DatanodeInfoWithStorage[")
        .unwrap_or(replica);
    without_port(replica.split([',', '(']).next()?)
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    let mut fsck = Fsck::default();
    files.full_listing = COMMAND;
    read_lines(source, files, |line, files| fsck.line(line, files))?;
    if !fsck.in_summary {
        return Err(
            Error::input("it is cut short: fsck's closing summary is missing").remedy(COMMAND),
        );
    }
    if files.inventory.len() > 0 {
        check_count(fsck.announced, files.inventory.len() as u64, "files")?;
    }
    let block_size_note = match Vec::from_iter(&fsck.block_sizes).as_slice() {
        _ if fsck.unsized_files.is_empty() => None,
        &[&size] => {
            files.inventory = fsck.share_block_size(size, &files.inventory)?;
            Some(format!(
                "files of one block are taken to have the block size of all the others, {}",
                Bytes(size)
            ))
        }
        _ => Some("fsck does not show the block size of a file of one block".into()),
    };
    let notes = [
        block_size_note,
        (!fsck.located).then(|| "fsck shows where blocks are only with `-blocks -racks`".into()),
        (!fsck.saw_open_files).then(|| {
            "fsck omits files that are being written, unless given `-openforwrite`".into()
        }),
        fsck.missing
            .note("a real job would fail on the missing blocks of"),
        fsck.uneven
            .note("blocks of uneven length are taken as even, so splits are approximate"),
    ];
    files.notes.extend(notes.into_iter().flatten());
    files.inventory.storage = Some(Storage::Hdfs);
    Ok(())
}
