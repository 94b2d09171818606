//! `hdfs fsck -files`, with `-blocks` and `-locations` or `-racks`, of Hadoop 2 and 3.

use std::collections::BTreeSet;

use super::collector::{Collector, Form};
use super::lines::read_lines;
use super::size::Size;
use crate::cluster::{NodeId, Storage};
use crate::dataset::{Inventory, Layout};
use crate::import::console::{Tally, check_count, quoted, word};
use crate::import::hosts::without_port;
use crate::import::source::Source;
use crate::import::table::Spelling;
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

/// A block, or an erasure-coded group of blocks.
struct Block {
    length: u64,
    replicas: Vec<NodeId>,
}

struct File {
    path: String,
    size: u64,
    replication: Option<u16>,
    /// How many blocks of data one erasure-coded group spans; 1 for a replicated file.
    width: u64,
    /// The number of blocks that the file's own line states.
    announced: u64,
    blocks: Vec<Block>,
}

impl File {
    /// `PATH 730 bytes, replicated: replication=3, 1 block(s):  OK`, read from the right since a path may hold anything.
    fn of(line: &str) -> Option<Self> {
        let (rest, status) = line.rsplit_once(" block(s)")?;
        let (rest, announced) = rest.rsplit_once(' ')?;
        let (rest, storage) = rest.rsplit_once(" bytes,")?;
        let (path, size) = rest.rsplit_once(' ')?;
        if !status.contains(':') || !path.starts_with('/') {
            return None;
        }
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

    /// The block size, which only a file of several blocks shows.
    fn block_size(&self) -> Option<u64> {
        let longest = self.lengths_of_full_blocks().max()?;
        Some(longest / self.width).filter(|&size| size > 0)
    }

    /// The length of each block but the last.
    fn lengths_of_full_blocks(&self) -> impl Iterator<Item = u64> {
        self.blocks.iter().rev().skip(1).map(|block| block.length)
    }

    /// Lists blocks of even length, each with the replicas of the real block or group in which it starts.
    fn push_blocks(&self, block_size: u64, inventory: &mut Inventory) -> Result<()> {
        if self.blocks.iter().all(|block| block.replicas.is_empty()) {
            return Ok(());
        }
        let mut real = 0;
        let mut real_end = self.blocks[0].length;
        for offset in (0..self.size).step_by(block_size.max(1) as usize) {
            while offset >= real_end && real + 1 < self.blocks.len() {
                real += 1;
                real_end = real_end.saturating_add(self.blocks[real].length);
            }
            inventory.push_block(self.blocks[real].replicas.iter().copied())?;
        }
        Ok(())
    }
}

/// A file of one block or group, whose block size fsck does not show.
struct UnsizedFile {
    /// Its place in the inventory.
    index: u32,
    /// How many blocks of data its group spans.
    width: u8,
}

#[derive(Default)]
struct Fsck {
    file: Option<File>,
    in_summary: bool,
    /// The files that the summaries count.
    announced: u64,
    block_sizes: BTreeSet<u64>,
    unsized_files: Vec<UnsizedFile>,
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
        } else if is_numbered(line) {
            return self.block(line, files);
        } else if self.is_remark_on_file(line) || line.ends_with(" <dir>") {
            return Ok(true);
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

    fn is_remark_on_file(&self, line: &str) -> bool {
        self.file
            .as_ref()
            .and_then(|file| line.strip_prefix(&file.path))
            .is_some_and(|rest| rest.starts_with(": "))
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
        file.blocks.push(Block {
            length,
            replicas: nodes,
        });
        Ok(true)
    }

    fn close_file(&mut self, files: &mut Collector) -> Result<()> {
        let Some(file) = self.file.take() else {
            return Ok(());
        };
        if !file.blocks.is_empty() && file.blocks.len() as u64 != file.announced {
            let path = quoted(&file.path);
            let listed = file.blocks.len();
            return Err(Error::input(format!(
                "{path} has {} blocks, but {listed} are listed",
                file.announced
            ))
            .remedy(COMMAND));
        }
        let block_size = file.block_size();
        let index = files.inventory.len() as u32;
        let layout = Layout {
            block_size,
            replication: file.replication,
        };
        if !files.file(&file.path, Size::exact(file.size), layout)? {
            return Ok(());
        }
        if let Some(size) = block_size {
            if file
                .lengths_of_full_blocks()
                .all(|length| length == size * file.width)
            {
                self.block_sizes.insert(size);
            } else {
                self.uneven.add(&file.path);
            }
        } else if file.announced <= 1 {
            let width = file.width as u8;
            self.unsized_files.push(UnsizedFile { index, width });
        }
        file.push_blocks(block_size.unwrap_or(file.size), &mut files.inventory)
    }

    /// Gives the files of one block the block size that all the others have, where they fit it.
    fn share_block_size(&self, block_size: u64, listed: &Inventory) -> Result<Inventory> {
        let mut filled = Inventory::default();
        let mut unsized_files = self.unsized_files.iter().peekable();
        for file in 0..listed.len() {
            let size = listed.size(file);
            let spanned = size.div_ceil(block_size);
            let mut layout = listed.layout(file);
            let mut repeats = 1;
            if let Some(unsized_file) = unsized_files.next_if(|next| next.index as usize == file)
                && spanned <= unsized_file.width.into()
            {
                layout.block_size = Some(block_size);
                repeats = spanned;
            }
            filled.push(listed.path(file), size, layout)?;
            for nodes in listed.blocks(file) {
                for _ in 0..repeats {
                    filled.push_block(nodes.iter().copied())?;
                }
            }
        }
        Ok(filled)
    }
}

/// Whether a line starts with a number and a dot, as that of a block does.
fn is_numbered(line: &str) -> bool {
    let (first, _) = word(line);
    first
        .strip_suffix('.')
        .is_some_and(|index| index.parse::<u32>().is_ok())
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
    if !fsck.unsized_files.is_empty() {
        if let [&size] = Vec::from_iter(&fsck.block_sizes)[..] {
            files.inventory = fsck.share_block_size(size, &files.inventory)?;
            files.note(format!(
                "files of one block are taken to have the block size of all the others, {}",
                Bytes(size)
            ));
        } else {
            files
                .notes
                .push("fsck does not show the block size of a file of one block".into());
        }
    }
    if !fsck.located {
        files
            .notes
            .push("fsck shows where blocks are only with `-blocks -racks`".into());
    }
    if !fsck.saw_open_files {
        files
            .notes
            .push("fsck omits files that are being written, unless given `-openforwrite`".into());
    }
    files.note(
        fsck.missing
            .note("a real job would fail on the missing blocks of"),
    );
    files.note(
        fsck.uneven
            .note("blocks of uneven length are taken as even, so splits are approximate"),
    );
    files.inventory.storage = Some(Storage::Hdfs);
    Ok(())
}
