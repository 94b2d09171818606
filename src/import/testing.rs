//! What the tests of every reader share.

use std::path::{Path, PathBuf};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tempfile::TempDir;

use crate::{ErrorKind, Result};

pub(super) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/data")
        .join(name)
}

pub(super) fn fixture_bytes(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

/// Writes the files to a fresh directory, and hands their paths to `read`.
pub(super) fn with_files<T>(
    files: &[(&str, impl AsRef<[u8]>)],
    read: impl FnOnce(&[PathBuf]) -> T,
) -> T {
    let directory = TempDir::new().unwrap();
    let write = |(name, bytes): &(&str, _)| {
        let path = directory.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    };
    read(&files.iter().map(write).collect::<Vec<_>>())
}

#[track_caller]
pub(super) fn assert_noted(notes: &[String], words: &str) {
    assert!(
        notes.iter().any(|note| note.contains(words)),
        "no `{words}` in {notes:?}"
    );
}

#[track_caller]
pub(super) fn assert_refused<T>(result: Result<T>, words: &str) {
    let Err(error) = result else {
        panic!("accepted, instead of `{words}`")
    };
    assert!(
        error.to_string().contains(words),
        "no `{words}` in: {error}"
    );
}

/// Feeds `read` damaged copies of `sound`. It may refuse them, but only as bad input and naming the file.
pub(super) fn assert_survives_damage(sound: &[u8], read: impl Fn(&[PathBuf]) -> Result<()>) {
    const SPLINTERS: [&str; 14] = [
        "\n",
        "\r",
        " ",
        "\"",
        "<",
        "&",
        "|",
        "/",
        ":",
        "-",
        "0",
        "é",
        "${",
        "9223372036854775807",
    ];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..120 {
        let mut bytes = sound.to_vec();
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..=bytes.len());
            let end = bytes.len().min(at + random.random_range(0..40));
            match random.random_range(0..5) {
                0 => bytes.truncate(at),
                1 => drop(bytes.drain(at..end)),
                2 => bytes[at..end.min(at + 2)].fill(random.random()),
                3 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
                _ => drop(bytes.splice(
                    at..at,
                    SPLINTERS[random.random_range(0..SPLINTERS.len())].bytes(),
                )),
            }
        }
        if let Err(error) = with_files(&[("damaged", bytes)], &read) {
            assert!(
                error.kind() == ErrorKind::Input && error.to_string().contains("damaged"),
                "{error}"
            );
        }
    }
}
