//! `tidelight completions`: prints a shell's completion script.

use std::process::ExitCode;

use clap_complete::Shell;
use miette::Result;

use super::terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(tidelight completions bash)
  tidelight completions zsh > ~/.zfunc/_tidelight
  tidelight completions fish > ~/.config/fish/completions/tidelight.fish")]
pub struct Args {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run_command(args: Args, mut command: clap::Command) -> Result<ExitCode> {
    // `generate` panics on a write error, so it writes to a buffer.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "tidelight", &mut script);
    terminal::print_line(String::from_utf8_lossy(&script).trim_end())?;
    Ok(ExitCode::SUCCESS)
}
