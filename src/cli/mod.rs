//! The command-line interface, with one file per command.

mod args;
mod check;
mod compare;
mod completions;
mod convert;
mod exit_code;
mod inferred;
mod merge;
mod new;
mod outputs;
mod render;
mod report;
mod shell;
mod terminal;
mod tune;
#[cfg(feature = "viewer")]
mod view;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use clap::{CommandFactory, Parser};
pub(crate) use tidelight::units;

use self::exit_code::EXIT_ERROR;

const GETTING_STARTED_HELP: &str = concat!(
    "To begin:\n  tidelight new pool\n  tidelight render pool/scene.ron -o pool.png",
    cfg_select! {
        feature = "viewer" => "\n  tidelight view pool/scene.ron",
        _ => "",
    }
);

/// A physically based renderer for caustics and water.
#[derive(Parser)]
#[command(version, after_help = GETTING_STARTED_HELP)]
enum Command {
    /// Write a starter scene: a sunlit pool
    New(new::Args),
    /// Render a scene to one or more images
    Render(Box<render::Args>),
    /// Merge the checkpoints of a render's shards into an image
    Merge(merge::Args),
    /// Show a scene in the browser as it renders, and change it live
    #[cfg(feature = "viewer")]
    View(view::Args),
    /// Validate a scene, and list its contents, bounds and memory needs
    Check(check::Args),
    /// Measure an image, or a scene's render, against a reference
    Compare(compare::Args),
    /// Find the photon counts and radii that minimize the error
    Tune(tune::Args),
    /// Write a scene of any format as readable RON
    Convert(convert::Args),
    /// Print the completion script for a shell
    Completions(completions::Args),
}

/// Runs the `tidelight` program. `arguments` starts with the program's name. Call it once per process: it configures
/// rayon's global pool and the signal handlers, and exits the process after `--help` or a usage error.
pub fn run_program(arguments: Vec<OsString>) -> ExitCode {
    let start_time = Instant::now();
    terminal::disable_error_line_wrapping();
    shell::store_arguments(&arguments);
    let result = match Command::parse_from(arguments) {
        Command::New(args) => new::run_command(args),
        Command::Render(args) => render::run_command(*args, start_time),
        Command::Merge(args) => merge::run_command(args),
        #[cfg(feature = "viewer")]
        Command::View(args) => view::run_command(args),
        Command::Check(args) => check::run_command(args),
        Command::Compare(args) => compare::run_command(args),
        Command::Tune(args) => tune::run_command(args, start_time),
        Command::Convert(args) => convert::run_command(args),
        Command::Completions(args) => completions::run_command(args, Command::command()),
    };
    result.unwrap_or_else(|error| {
        writeln!(io::stderr(), "{error:?}").ok();
        ExitCode::from(EXIT_ERROR)
    })
}
