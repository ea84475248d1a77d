//! The `tidelight` program.

fn main() -> std::process::ExitCode {
    tidelight::cli::run_program(std::env::args_os().collect())
}
