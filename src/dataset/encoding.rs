//! How a file's bytes hold its records, as far as its name shows.

use strum::{EnumIter, IntoEnumIterator};

use crate::conf::{Conf, Prop, Release};

/// A compression codec that Hadoop picks by a file's last suffix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter)]
pub(crate) enum Codec {
    Gzip,
    Deflate,
    Bzip2,
    Snappy,
    Lz4,
    Zstd,
    Lzo,
}

impl Codec {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Gzip => ".gz",
            Self::Deflate => ".deflate",
            Self::Bzip2 => ".bz2",
            Self::Snappy => ".snappy",
            Self::Lz4 => ".lz4",
            Self::Zstd => ".zst",
            Self::Lzo => ".lzo",
        }
    }

    /// The codec that `suffix` stands for, in any letter case.
    fn of_suffix(suffix: &str) -> Option<Self> {
        Self::iter().find(|codec| suffix.eq_ignore_ascii_case(codec.suffix()))
    }

    pub fn is_splittable(self) -> bool {
        self == Self::Bzip2
    }

    /// A round figure for text.
    pub fn typical_ratio(self) -> f64 {
        match self {
            Self::Gzip | Self::Deflate | Self::Zstd => 4.0,
            Self::Bzip2 => 5.0,
            Self::Snappy | Self::Lz4 | Self::Lzo => 2.0,
        }
    }
}

/// The suffixes that a job takes for a codec's. It reads a file with any other as plain bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct KnownCodecs {
    pub lzo: bool,
    zstd: bool,
    in_any_case: bool,
}

impl KnownCodecs {
    pub fn of(conf: &Conf) -> Self {
        Self {
            lzo: conf.text(Prop::Codecs).contains("Lzop"),
            zstd: conf.release >= Release(2, 9),
            in_any_case: conf.release >= Release(3, 4),
        }
    }

    fn codec(self, suffix: &str) -> Option<Codec> {
        let codec = Codec::of_suffix(suffix)?;
        let is_installed = (codec != Codec::Lzo || self.lzo) && (codec != Codec::Zstd || self.zstd);
        (is_installed && (self.in_any_case || suffix == codec.suffix())).then_some(codec)
    }
}

/// How a file lays out its records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::Display)]
pub(crate) enum Encoding {
    /// Lines, as in CSV or JSON, and whatever is not known to be anything else.
    #[default]
    #[strum(serialize = "text")]
    Text,
    #[strum(serialize = "XML")]
    Xml,
    SequenceFile,
    #[strum(serialize = "RCFile")]
    RcFile,
    Avro,
    Parquet,
    #[strum(serialize = "ORC")]
    Orc,
}

impl Encoding {
    /// By a suffix without its dot, or by the word after Hive's `STORED AS`.
    pub fn named(word: &str) -> Option<Self> {
        let names = [
            ("parquet", Self::Parquet),
            ("parq", Self::Parquet),
            ("orc", Self::Orc),
            ("avro", Self::Avro),
            ("seq", Self::SequenceFile),
            ("sequencefile", Self::SequenceFile),
            ("rc", Self::RcFile),
            ("rcfile", Self::RcFile),
            ("xml", Self::Xml),
            ("text", Self::Text),
            ("textfile", Self::Text),
        ];
        names
            .into_iter()
            .find(|(name, _)| word.eq_ignore_ascii_case(name))
            .map(|(_, encoding)| encoding)
    }

    /// Whether it compresses its own blocks, so that a reader can start at any of them whatever the codec.
    pub fn is_container(self) -> bool {
        !matches!(self, Self::Text | Self::Xml)
    }
}

/// What a file's suffixes say of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Suffixes {
    pub encoding: Option<Encoding>,
    pub codec: Option<Codec>,
    /// A codec's suffix that the job does not know.
    pub unknown_codec: Option<Codec>,
}

impl Suffixes {
    pub fn of(path: &str, known: KnownCodecs) -> Self {
        let Some(last) = last_suffix(path) else {
            return Self::default();
        };
        let named = Codec::of_suffix(last);
        let of_encoding = if named.is_some() {
            last_suffix(&path[..path.len() - last.len()])
        } else {
            Some(last)
        };
        let codec = known.codec(last);
        Self {
            encoding: of_encoding.and_then(|suffix| Encoding::named(&suffix[1..])),
            codec,
            unknown_codec: named.filter(|_| codec.is_none()),
        }
    }
}

/// With its dot. Only the end of the path is searched, since no suffix that matters is long.
fn last_suffix(path: &str) -> Option<&str> {
    const LONGEST: usize = ".sequencefile".len();
    let from_the_end = path
        .bytes()
        .rev()
        .take(LONGEST)
        .position(|byte| byte == b'.')?;
    Some(&path[path.len() - from_the_end - 1..])
}

/// The encoding that holds most of the bytes of those files that are `chosen`, by their names.
pub(crate) fn main_encoding(files: &super::Inventory, chosen: &[usize]) -> Encoding {
    let known = KnownCodecs::of(&Conf::default());
    let mut bytes = indexmap::IndexMap::<_, u64, rustc_hash::FxBuildHasher>::default();
    for &file in chosen {
        *bytes
            .entry(
                Suffixes::of(files.path(file), known)
                    .encoding
                    .unwrap_or_default(),
            )
            .or_default() += files.size(file);
    }
    let total: u64 = bytes.values().sum();
    let most = bytes.into_iter().find(|&(_, bytes)| bytes > total / 2);
    most.map(|(encoding, _)| encoding).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on(release: Release, path: &str) -> Suffixes {
        let mut conf = Conf::default();
        conf.release = release;
        Suffixes::of(path, KnownCodecs::of(&conf))
    }

    #[test]
    fn the_encoding_shows_on_either_side_of_a_codec() {
        for path in ["/t/a.snappy.parquet", "/t/a.parquet.snappy", "/t/a.PARQUET"] {
            assert_eq!(
                on(Release::HADOOP, path).encoding,
                Some(Encoding::Parquet),
                "{path}"
            );
        }
        for path in ["/t.parquet/a", "/t/orc.csv.gz", "/t/é"] {
            assert_eq!(on(Release::HADOOP, path).encoding, None, "{path}");
        }
    }

    #[test]
    fn older_releases_know_fewer_suffixes() {
        assert_eq!(on(Release(3, 4), "/A.GZ").codec, Some(Codec::Gzip));
        assert_eq!(on(Release(3, 3), "/A.GZ").unknown_codec, Some(Codec::Gzip));
        assert_eq!(on(Release(2, 7), "/a.zst").codec, None);
    }
}
