//! Running the program as a user would.
#![allow(dead_code, reason = "each test file uses its own part")]

use std::collections::BTreeMap;
use std::path::Path;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub type Row = BTreeMap<String, String>;

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut assert_cmd::Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self {
            status: output.status.code().unwrap(),
            out,
            err,
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{}", self.err);
        self
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.out, self.err)
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.text().contains(words),
            "no `{words}` in:\n{}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn refuses(self, words: &str) -> Self {
        assert_eq!(self.status, 2, "{}", self.text());
        self.says(words)
    }
}

pub fn splitsim(directory: impl AsRef<Path>) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_splitsim"));
    command.current_dir(directory);
    command
}

/// Runs a command line, split as a shell would, in `directory`. `$ROOT` stands for the repository.
pub fn run_in(directory: impl AsRef<Path>, line: &str) -> Ran {
    Ran::of(
        splitsim(directory).args(
            shlex::split(line)
                .unwrap()
                .iter()
                .map(|word| word.replace("$ROOT", ROOT)),
        ),
    )
}

pub fn run(line: &str) -> Ran {
    run_in(ROOT, line)
}

/// Runs a shell command in `directory`, with the program on its path.
pub fn shell(directory: impl AsRef<Path>, command: &str) -> Ran {
    let program = Path::new(env!("CARGO_BIN_EXE_splitsim")).parent().unwrap();
    let path = format!("{}:{}", program.display(), std::env::var("PATH").unwrap());
    Ran::of(
        assert_cmd::Command::new("sh")
            .current_dir(directory)
            .env("PATH", path)
            .args(["-c", command]),
    )
}

pub fn rows_of(csv: &str) -> Vec<Row> {
    csv::Reader::from_reader(csv.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

#[track_caller]
pub fn rows(line: &str) -> Vec<Row> {
    rows_of(&run(&format!("{line} --csv -")).ok().out)
}

#[track_caller]
pub fn json(line: &str) -> serde_json::Value {
    serde_json::from_str(&run(&format!("{line} --json -")).ok().out).unwrap()
}

pub fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual / expected - 1.0).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}
