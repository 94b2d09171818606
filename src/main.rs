//! The `splitsim` program.

fn main() -> std::process::ExitCode {
    splitsim::cli::main()
}
