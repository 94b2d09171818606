//! Timing whole processes.

use std::process::Command;
use std::time::Instant;

pub const SPLITSIM: &str = env!("CARGO_BIN_EXE_splitsim");

/// The number of threads that tells rayon to use every core.
pub const ALL_CORES: usize = 0;

#[derive(Clone)]
pub struct Measured {
    pub seconds: f64,
    pub mebibytes: f64,
    pub output: String,
}

/// Runs a command line under GNU time, which reports its peak memory.
pub fn once(line: &str, threads: usize) -> Measured {
    let words = shlex::split(line).expect("the command line is well quoted");
    let began = Instant::now();
    let ran = Command::new("time")
        .args(["-f", "%M"])
        .args(words)
        .env("RAYON_NUM_THREADS", threads.to_string())
        .output()
        .expect("GNU time is needed: apt-get install time");
    let seconds = began.elapsed().as_secs_f64();
    let notes = String::from_utf8_lossy(&ran.stderr);
    assert!(ran.status.success(), "{line}\n{notes}");
    let kibibytes: f64 = notes
        .lines()
        .last()
        .and_then(|line| line.parse().ok())
        .expect("GNU time prints the memory last");
    Measured {
        seconds,
        mebibytes: kibibytes / 1024.0,
        output: String::from_utf8_lossy(&ran.stdout).into_owned(),
    }
}

/// The fastest of `rounds` runs of each command. They take turns, so that a busy moment hits them alike.
pub fn in_turn<const N: usize>(rounds: usize, commands: [(&str, usize); N]) -> [Measured; N] {
    let all: Vec<_> = (0..rounds)
        .map(|_| commands.map(|(line, threads)| once(line, threads)))
        .collect();
    let fastest = |index: usize| {
        all.iter()
            .map(|round| &round[index])
            .min_by(|a, b| a.seconds.total_cmp(&b.seconds))
            .cloned()
    };
    std::array::from_fn(|index| fastest(index).expect("there is a round"))
}

/// Whether a command that builds a peer succeeds.
pub fn builds(line: &str) -> bool {
    Command::new("sh")
        .args(["-c", line])
        .output()
        .is_ok_and(|ran| ran.status.success())
}

pub fn time(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{:.0} ms", seconds * 1e3)
    } else {
        format!("{seconds:.1} s")
    }
}

impl Measured {
    pub fn time(&self) -> String {
        time(self.seconds)
    }

    pub fn time_and_memory(&self) -> String {
        format!("{}, {:.0} MiB", self.time(), self.mebibytes)
    }
}
