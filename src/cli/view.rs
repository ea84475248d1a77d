//! `tidelight view`: serves the interactive viewer.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use miette::Result;
use tidelight::formats::{self, LoadOptions};
use tidelight::viewer::Viewer;

use super::args::{DeviceArgs, OverrideArgs};
use super::terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tidelight view scenes/pool.ron
  tidelight view scenes/pool.ron --set photons.caustic.count=1e6
  tidelight view scenes --port 8080 --no-open")]
pub struct Args {
    /// A scene to open, or a directory to choose one from
    #[arg(value_name = "SCENE or DIR", default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    overrides: OverrideArgs,
    /// The loopback port to listen on [default: any free port]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the address without opening a browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run_command(args: Args) -> Result<ExitCode> {
    let device = args.device.validate_device()?;
    let load_options = args.overrides.to_load_options();
    // The page reports errors in the scene, which an edit can fix. Errors in the overrides need a new command.
    if args.overrides != OverrideArgs::default()
        && let Err(error) = formats::load(&args.path, &load_options)
        && formats::load(&args.path, &LoadOptions::default()).is_ok()
    {
        return Err(error.into());
    }
    let mut viewer = Viewer::new(&args.path, args.port.unwrap_or(0))?.on(device).with_load_options(load_options);
    terminal::print_line(viewer.address())?;
    writeln!(io::stderr(), "The viewer is at this address until you press Ctrl-C.").ok();
    if !args.no_open
        && let Err(error) = viewer.open_browser()
    {
        terminal::print_warnings(&[format!("cannot open a browser: {error}")]);
    }
    viewer.serve()?;
    Ok(ExitCode::SUCCESS)
}
