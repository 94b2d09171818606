//! The `splitsim` program.

// A study builds and drops the same large buffers run after run. mimalloc keeps them, where glibc hands them back.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    splitsim::cli::main()
}
