//! What the columns of a table of files mean, by the names that each tool gives them.

use std::borrow::Cow;

use crate::Result;
use crate::cluster::Storage;
use crate::import::console::has_shape;
use crate::import::table::{DELIMITERS, Header, Row, URL_ENCODED, cells_of, url_decoded};

/// The names of the column of paths, the most telling first.
const PATH: [&str; 13] = [
    "path",
    "file_path",
    "add.path",
    "full_path",
    "full_name",
    "key",
    "object_key",
    "file",
    "file_name",
    "object_name",
    "name",
    "uri",
    "url",
];
const SIZE: [&str; 10] = [
    "file_size_in_bytes",
    "size_in_bytes",
    "size_bytes",
    "file_size_bytes",
    "size",
    "add.size",
    "file_size",
    "content_length",
    "bytes",
    "length",
];
const BUCKET: [&str; 2] = ["bucket", "bucket_name"];

/// The tool that wrote a table.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Writer {
    /// `hdfs oiv -p Delimited`, which lists directories too.
    Oiv,
    S3,
    Gcs,
    Azure,
    Iceberg,
    Delta,
    Other,
}

impl Writer {
    fn of(header: &Header) -> Self {
        let has_whole_paths = header.has(&["path", "file_path"]);
        if header.has(&["PreferredBlockSize"]) {
            Self::Oiv
        } else if header.has(&["file_size_in_bytes"]) {
            Self::Iceberg
        } else if header.has(&["add.path", "dataChange", "partitionValues"]) {
            Self::Delta
        } else if has_whole_paths {
            Self::Other
        } else if header.has(&["Key"])
            && (header.has(&BUCKET) || header.has(&["IsLatest", "ETag", "StorageClass"]))
        {
            Self::S3
        } else if header.has(&["Content-Length", "hdi_isfolder", "BlobType"]) {
            Self::Azure
        } else if header.has(&["timeCreated", "metageneration", "crc32c"])
            || header.has(&["name"]) && header.has(&["bucket", "storageClass"])
        {
            Self::Gcs
        } else {
            Self::Other
        }
    }

    pub fn storage(self) -> Option<Storage> {
        match self {
            Self::Oiv => Some(Storage::Hdfs),
            Self::S3 => Some(Storage::S3),
            Self::Gcs => Some(Storage::Gcs),
            Self::Azure => Some(Storage::Azure),
            Self::Iceberg | Self::Delta | Self::Other => None,
        }
    }

    pub fn form(self) -> &'static str {
        match self {
            Self::Oiv => "hdfs oiv -p Delimited",
            Self::S3 => "an S3 inventory",
            Self::Gcs => "a GCS inventory report",
            Self::Azure => "an Azure blob inventory",
            Self::Iceberg | Self::Delta => "a table's list of files",
            Self::Other => "an inventory",
        }
    }

    /// A path without this tool's escapes.
    pub fn decoded(self, path: &str) -> Cow<'_, str> {
        match self {
            Self::Oiv if path.contains("%x0") => path
                .replace("%x0D%x0A", "\r\n")
                .replace("%x0A", "\n")
                .into(),
            // S3 encodes a key as a web form would, with `+` for a space.
            Self::S3 if path.contains('+') => {
                url_decoded(&path.replace('+', " ")).into_owned().into()
            }
            Self::S3 | Self::Delta => url_decoded(path),
            _ => path.into(),
        }
    }
}

/// What a row stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    File,
    Directory,
    /// An older version, a snapshot, a deleted object or a delete marker.
    NotCurrent,
    /// Iceberg's list of rows that are deleted from other files.
    DeleteFile,
}

pub(super) struct Columns {
    pub writer: Writer,
    pub path: usize,
    pub size: usize,
    pub bucket: Option<usize>,
    pub block_size: Option<usize>,
    pub replication: Option<usize>,
    pub locations: Option<usize>,
    pub url_encoded: Option<usize>,
    is_directory: Option<usize>,
    file_type: Option<usize>,
    is_latest: Option<usize>,
    version: Option<usize>,
    is_deleted: Option<usize>,
    /// Filled in only for a snapshot or a deleted object.
    superseded_at: Option<usize>,
    content: Option<usize>,
}

impl Columns {
    /// The table that `line` is the header of, or the first row of if its tool writes no header.
    pub fn starting_at(line: &str) -> Option<(Header, Self)> {
        let delimiters = DELIMITERS
            .into_iter()
            .filter(|&delimiter| line.contains(delimiter));
        let written = delimiters
            .clone()
            .map(|delimiter| Header::written(line, delimiter));
        let of_s3 = delimiters.filter_map(|delimiter| implied_by_s3(line, delimiter));
        let mut headers = implied_by_oiv(line).into_iter().chain(written).chain(of_s3);
        headers.find_map(|header| Self::under(&header).map(|columns| (header, columns)))
    }

    fn under(header: &Header) -> Option<Self> {
        let path = header.column(&PATH)?;
        let size = header.column(&SIZE)?;
        let writer = Writer::of(header);
        let only_of = |owner: Writer, names: &[&str]| {
            if writer == owner {
                header.column(names)
            } else {
                None
            }
        };
        let block_size = header.column(&["block_size", "block_size_bytes", "PreferredBlockSize"]);
        // With no blocks in sight, a `location` is a region or a directory.
        let location = block_size.and(only_of(Writer::Other, &["location"]));
        Some(Self {
            writer,
            path,
            size,
            bucket: only_of(Writer::S3, &BUCKET).or(only_of(Writer::Gcs, &BUCKET)),
            block_size,
            replication: header.column(&["replication"]),
            locations: header.column(&["locations", "hosts"]).or(location),
            url_encoded: header.column(&[URL_ENCODED]),
            is_directory: header.column(&["hdi_isfolder", "is_dir", "is_directory", "is_folder"]),
            file_type: header.column(&["ResourceType", "type"]),
            is_latest: header.column(&["IsLatest", "IsCurrentVersion"]),
            version: header.column(&["VersionId"]),
            is_deleted: header
                .column(&["IsDeleteMarker"])
                .or(only_of(Writer::Azure, &["Deleted"])),
            superseded_at: only_of(Writer::Azure, &["Snapshot"])
                .or(only_of(Writer::Gcs, &["timeDeleted"])),
            content: only_of(Writer::Iceberg, &["content"]),
        })
    }

    pub fn kind(&self, row: &Row) -> Result<Kind> {
        let filled = |column: Option<usize>| {
            row.cell(column)
                .filter(|cell| !cell.eq_ignore_ascii_case("null"))
        };
        let says = |column: Option<usize>, words: &[&str]| {
            filled(column).map(|cell| words.iter().any(|word| cell.eq_ignore_ascii_case(word)))
        };
        let is_old = match row.flag(self.is_latest)? {
            Some(is_latest) => !is_latest,
            // Azure leaves the cell blank for an older version, and for a blob that has no versions.
            None => self.is_latest.is_some() && filled(self.version).is_some(),
        };
        let is_directory = row.flag(self.is_directory)? == Some(true)
            || says(self.file_type, &["directory", "dir", "folder", "d"]) == Some(true);
        if is_old
            || row.flag(self.is_deleted)? == Some(true)
            || filled(self.superseded_at).is_some()
        {
            Ok(Kind::NotCurrent)
        } else if is_directory {
            Ok(Kind::Directory)
        } else if says(self.content, &["0", "0.0", "data"]) == Some(false) {
            Ok(Kind::DeleteFile)
        } else {
            Ok(Kind::File)
        }
    }
}

/// Whether S3 or GCS would allow a bucket this name.
pub(super) fn is_bucket(name: &str) -> bool {
    name.ends_with(|last: char| last.is_ascii_alphanumeric())
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b'_'))
}

/// The header that older releases of oiv leave out, if `line` is the root directory that they start with.
fn implied_by_oiv(line: &str) -> Option<Header> {
    const NAMES: [&str; 7] = [
        "Path",
        "Replication",
        "ModificationTime",
        "AccessTime",
        "PreferredBlockSize",
        "BlocksCount",
        "FileSize",
    ];
    if !line.starts_with("/\t0\t") {
        return None;
    }
    Some(Header::implied(&NAMES, line.split('\t').count(), '\t'))
}

/// The header of an S3 inventory, which has none but keeps the columns up to the size in a fixed order.
fn implied_by_s3(line: &str, delimiter: char) -> Option<Header> {
    const CURRENT: [&str; 3] = ["Bucket", "Key", "Size"];
    const VERSIONED: [&str; 6] = [
        "Bucket",
        "Key",
        "VersionId",
        "IsLatest",
        "IsDeleteMarker",
        "Size",
    ];
    let is_flag =
        |cell: &str| cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false");
    let is_time = |cell: &String| {
        cell.get(..11)
            .is_some_and(|day| has_shape(day, "9999-99-99T"))
    };
    let cells = cells_of(line, delimiter);
    let names: &[&str] = match cells.as_slice() {
        [bucket, ..] if !is_bucket(bucket) => return None,
        [_, _, _, latest, marker, _, ..] if is_flag(latest) && is_flag(marker) => &VERSIONED,
        // S3 quotes every cell. Once a spreadsheet has dropped the quotes, the time is the only sign left.
        [_, _, size, rest @ ..]
            if size.parse::<u64>().is_ok()
                && (line.starts_with('"') || rest.first().is_some_and(is_time)) =>
        {
            &CURRENT
        }
        _ => return None,
    };
    Some(Header::implied(names, cells.len(), delimiter))
}
