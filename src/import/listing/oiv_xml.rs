//! `hdfs oiv -p XML`: a NameNode's inodes, and then the tree that they form. What only snapshots hold is not in it.

use std::borrow::Cow;
use std::ops::Range;

use super::collector::{Collector, Form, LIST_FILES, hdfs_order};
use super::size::Size;
use crate::cluster::Storage;
use crate::dataset::{Inventory, Layout};
use crate::import::console::quoted;
use crate::import::source::Source;
use crate::import::xml::{Tag, each_tag};
use crate::{Error, Result};

pub(super) const FORM: Form = Form {
    name: "hdfs oiv -p XML",
    recognises: |line| line.contains("<fsimage>"),
    read,
};

/// The id of the root directory's inode.
const ROOT: u64 = 16385;
/// Room for as many directories as files.
const MAX_INODES: usize = 2 * Inventory::MAX_FILES;
/// HDFS's own limit on the components of a path.
const MAX_PATH_DEPTH: usize = 1000;

#[derive(Default)]
struct Inode {
    id: u64,
    /// Its place in [`Image::names`].
    name: Range<u32>,
    size: u64,
    block_size: u64,
    replication: u16,
    is_file: bool,
    is_reached: bool,
}

/// An entry of a directory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    parent: u64,
    child: u64,
}

#[derive(Default)]
struct Image {
    inodes: Vec<Inode>,
    names: String,
    /// The inode behind each reference, which a rename under a snapshot leaves.
    references: Vec<u64>,
    /// The links whose child is the id of an inode.
    links: Vec<Link>,
    /// The links whose child is an index into `references`.
    referring_links: Vec<Link>,
}

fn damaged(how: &str) -> Error {
    Error::input(format!("the image is damaged: {how}")).remedy("run `hdfs oiv -p XML` again")
}

/// A name without oiv's escapes, such as `\005c;`, which stand for a backslash or a letter that XML forbids.
fn unescaped(name: &str) -> Cow<'_, str> {
    let Some((start, rest)) = name.split_once('\\') else {
        return name.into();
    };
    let mut plain = start.to_owned();
    for piece in rest.split('\\') {
        if let Some((digits, after)) = piece.split_once(';')
            && digits.len() == 4
            && let Ok(code) = u32::from_str_radix(digits, 16)
        {
            plain.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
            plain.push_str(after);
        } else {
            plain.extend(["\\", piece]);
        }
    }
    plain.into()
}

impl Image {
    fn parse(source: &mut Source) -> Result<Self> {
        let mut image = Self::default();
        let mut section = String::new();
        let mut inode = Inode::default();
        let mut parent = 0;
        each_tag(source, |tag, depth, _| {
            let (name, text) = match tag {
                Tag::Open(element) => {
                    if depth == 2 {
                        element.local_name().into_inner().clone_into(&mut section);
                    }
                    return Ok(());
                }
                Tag::Close { name, text } => (name, text),
            };
            let number = || {
                text.trim()
                    .parse::<u64>()
                    .map_err(|_| damaged(&format!("{} is no number", quoted(text))))
            };
            match (section.as_str(), depth, name) {
                ("INodeSection", 3, "inode") => image.inodes.push(std::mem::take(&mut inode)),
                ("INodeSection", 4, "id") => inode.id = number()?,
                ("INodeSection", 4, "type") => inode.is_file = text == "FILE",
                ("INodeSection", 4, "name") => inode.name = image.keep_name(&unescaped(text))?,
                ("INodeSection", 4, "replication") => {
                    inode.replication = number()?.try_into().unwrap_or(0)
                }
                // Hadoop 2.6 spells it so.
                ("INodeSection", 4, "preferredBlockSize" | "perferredBlockSize") => {
                    inode.block_size = number()?
                }
                ("INodeSection", 4, "blockType") if text == "STRIPED" => inode.replication = 0,
                ("INodeSection", 6, "numBytes") => {
                    inode.size = inode.size.saturating_add(number()?)
                }
                ("INodeReferenceSection", 4, "referredId") => image.references.push(number()?),
                ("INodeDirectorySection", 4, "parent") => parent = number()?,
                ("INodeDirectorySection", 4, "child" | "inode") => {
                    image.links.push(Link {
                        parent,
                        child: number()?,
                    });
                }
                ("INodeDirectorySection", 4, "refChild" | "inodereference-index") => {
                    image.referring_links.push(Link {
                        parent,
                        child: number()?,
                    });
                }
                _ => {}
            }
            Ok(())
        })?;
        for &Link {
            parent,
            child: reference,
        } in &image.referring_links
        {
            let &child = image
                .references
                .get(reference as usize)
                .ok_or_else(|| damaged("a reference is missing"))?;
            image.links.push(Link { parent, child });
        }
        image.inodes.sort_unstable_by_key(|inode| inode.id);
        image.links.sort_unstable();
        Ok(image)
    }

    fn keep_name(&mut self, name: &str) -> Result<Range<u32>> {
        let start = self.names.len() as u32;
        self.names.push_str(name);
        match u32::try_from(self.names.len()) {
            Ok(end) if self.inodes.len() < MAX_INODES => Ok(start..end),
            _ => Err(Error::input("the image is too large").remedy(LIST_FILES)),
        }
    }

    fn name(&self, inode: usize) -> &str {
        let Range { start, end } = self.inodes[inode].name;
        &self.names[start as usize..end as usize]
    }

    /// The positions of a directory's inodes, by name.
    fn children(&self, directory: u64) -> Result<Vec<usize>> {
        let first = self.links.partition_point(|link| link.parent < directory);
        let mut children = self.links[first..]
            .iter()
            .take_while(|link| link.parent == directory)
            .map(|link| {
                self.inodes
                    .binary_search_by_key(&link.child, |inode| inode.id)
            })
            .collect::<Result<Vec<_>, _>>()
            .map_err(|_| damaged("a directory holds an inode that is missing"))?;
        children.sort_by(|&one, &other| hdfs_order(self.name(one), self.name(other)));
        Ok(children)
    }

    fn list(
        &mut self,
        directory: u64,
        path: &mut String,
        depth: usize,
        files: &mut Collector,
    ) -> Result<()> {
        let length = path.len();
        for child in self.children(directory)? {
            if self.inodes[child].is_reached || depth > MAX_PATH_DEPTH {
                return Err(damaged("its directories do not form a tree"));
            }
            self.inodes[child].is_reached = true;
            path.truncate(length);
            path.extend(["/", self.name(child)]);
            let inode = &self.inodes[child];
            if inode.is_file {
                let layout = Layout {
                    block_size: (inode.block_size > 0).then_some(inode.block_size),
                    replication: (inode.replication > 0).then_some(inode.replication),
                };
                files.file(path, Size::exact(inode.size), layout)?;
            } else {
                self.list(inode.id, path, depth + 1, files)?;
            }
        }
        Ok(())
    }
}

fn read(source: &mut Source, files: &mut Collector) -> Result<()> {
    files.inventory.storage = Some(Storage::Hdfs);
    Image::parse(source)?.list(ROOT, &mut String::new(), 0, files)
}
