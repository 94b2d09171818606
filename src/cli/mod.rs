//! The `splitsim` program: arguments, progress and exit status.

mod arguments;
mod commands;
mod delivery;
mod destination;
mod directory;
mod progress;
mod staging;
mod stdout;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use self::delivery::Status;
use crate::ErrorKind;
use crate::report::printable;

/// Runs the program. It exits with 2 for bad input or a setting that would be refused, 3 for `--fail-on`, and 1 for any other failure.
pub fn main() -> ExitCode {
    // Work stays on this thread where it can, so a small job never waits for a hand-over. A pool that exists will do.
    let _ = rayon::ThreadPoolBuilder::new()
        .use_current_thread()
        .build_global();
    let arguments = arguments::Arguments::parse_from(std::env::args_os().map(without_uri_secrets));
    let error = match commands::run(arguments.command) {
        Ok(Status::Done) => return ExitCode::SUCCESS,
        Ok(Status::Flagged) => return ExitCode::from(3),
        Err(error) => error,
    };
    let style = anstyle::AnsiColor::Red.on_default().bold();
    let text = error
        .to_string()
        .split("\n  help: ")
        .map(printable)
        .collect::<Vec<_>>()
        .join("\n  help: ");
    // If standard error is gone too, the status is all that is left to give.
    let _ = writeln!(anstream::stderr(), "{style}error:{style:#} {text}");
    ExitCode::from(if error.kind() == ErrorKind::Other {
        1
    } else {
        2
    })
}

/// Any argument may be quoted in an error, so none keeps the password or signature of a URI.
fn without_uri_secrets(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(text) if text.contains("://") => crate::uri::without_secrets(text).into_owned().into(),
        _ => argument,
    }
}
