//! What is given in place of a listing, each answered with the command that makes one.

use std::path::Path;

use super::collector::LIST_FILES;
use super::du;
use crate::cluster::Storage;
use crate::import::console::is_chatter;
use crate::import::settings::{holds_settings, misplaced_settings};
use crate::uri::without_secrets;
use crate::{Error, Place, Result};

const PRINT_AN_INVENTORY: &str = "give a CSV file whose header names the columns `path` and `size`, in bytes. For local \
     files: `(echo path,size; find DIR -type f -printf '\"%p\",%s\\n')`. For most stores: `(echo path,size; rclone lsf \
     -R --files-only --csv --format ps REMOTE:DIR)`. The output of `hdfs dfs -ls -R`, `aws s3 ls --recursive`, `gsutil \
     ls -l -r` and `ls -lR` is read as it is";

/// An error if `path` is the data itself: a directory, or a URI.
pub(super) fn check_is_a_file(path: &Path) -> Result<()> {
    let given = path.to_string_lossy();
    let given = without_secrets(&given);
    let command = if path.is_dir() {
        format!("ls -lRL {}", shell_word(&given))
    } else if let Some((before, rest)) = given.split_once("://")
        && !path.exists()
    {
        // A scenario's directory may have been put before the scheme.
        let scheme = before.rsplit('/').next().unwrap_or(before);
        let uri = format!("{scheme}://{rest}");
        match Storage::of_path(&uri) {
            Some(Storage::S3) => format!(
                "aws s3 ls --recursive {}",
                shell_word(&format!("s3://{rest}"))
            ),
            Some(Storage::Gcs) => format!("gsutil ls -l -r {}", shell_word(&uri)),
            _ if scheme.starts_with("http") => {
                return Err(Error::input("splitsim fetches nothing from the web")
                    .at(Place::new(given))
                    .remedy("download the listing, and give its file"));
            }
            _ => format!("hdfs dfs -ls -R {}", shell_word(&uri)),
        }
    } else {
        return Ok(());
    };
    let local = if path.is_dir() {
        ", or give the directory to --data"
    } else {
        ""
    };
    Err(
        Error::input("--files takes a listing of the files, not the place where they are")
            .at(Place::new(given))
            .remedy(format!(
                "run `{command} > files.txt` and give `--files files.txt`{local}"
            )),
    )
}

fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| text.to_owned(), String::from)
}

/// The error for a file that starts with `head`. It quotes nothing, since the file could be anything.
pub(super) fn unrecognised(head: &str) -> Error {
    let mut lines = head.split(['\n', '\r']).map(str::trim);
    let Some(line) = lines.find(|line| !line.is_empty() && !is_chatter(line)) else {
        return Error::input("the listing is empty").remedy(LIST_FILES);
    };
    if holds_settings(head) {
        misplaced_settings("a listing of files")
    } else if du::is_count(line) {
        Error::input("this is the output of `hdfs dfs -count`, which has only totals")
            .remedy(LIST_FILES)
    } else if is_path(line) {
        Error::input("this listing has paths but no sizes").remedy(PRINT_AN_INVENTORY)
    } else {
        Error::input("this is no known form of listing").remedy(PRINT_AN_INVENTORY)
    }
}

fn is_path(line: &str) -> bool {
    (line.starts_with('/') || Storage::of_path(line).is_some()) && !line.contains([',', ';', '\t'])
}
