//! `tidelight tune`: searches for the photon settings that minimize the error.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use miette::{IntoDiagnostic, Report, Result, WrapErr, ensure};
use tidelight::imaging::{Encoding, Image, check_writable, write_atomically};
use tidelight::tune::{self, Options, Sweep, Tuning};

use super::args::{DeviceArgs, SceneArgs, ThreadArgs};
use super::outputs::{ensure_not_input, format_write_error, has_extension, validate_report_path};
use super::report::PROGRESS_TICK_INTERVAL;
use super::terminal::{self, print_line};
use super::units;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tidelight tune scenes/pool.ron --for 5m --write
  tidelight tune scenes/pool.ron --sweep photons.caustic.count=1e4,1e5,1e6 --report tune.html")]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    /// The time limit for tuning
    #[arg(long, value_parser = units::parse_time, default_value = "60s")]
    time: Duration,
    /// The length of the render to tune for [default: as long as the scene's samples take]
    #[arg(long = "for", value_name = "TIME", value_parser = units::parse_time)]
    length: Option<Duration>,
    /// A converged image of the scene, to measure blur against
    #[arg(long, value_name = "FILE")]
    reference: Option<PathBuf>,
    /// Try these values of any field instead of searching; several sweeps are combined
    #[arg(long = "sweep", value_name = "PATH=A,B,C")]
    sweeps: Vec<Sweep>,
    /// Write a page with plots, crops and photon hit locations
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write the best values to the RON file, preserving the rest of it
    #[arg(long, conflicts_with = "sets")]
    write: bool,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Args {
    /// Validates the `--write` and `--report` paths before any trial runs.
    fn validate_outputs(&self, inputs: &[PathBuf]) -> Result<()> {
        let path = &self.scene.path;
        if self.write {
            let name = path.display();
            ensure!(
                has_extension(path, "ron"),
                "--write needs a RON file: make one with `tidelight convert {name} OUT.ron`"
            );
            check_writable(path).into_diagnostic().wrap_err_with(|| format_write_error(path))?;
        }
        let Some(report) = &self.report else { return Ok(()) };
        ensure_not_input(inputs.iter().chain(&self.reference), report)?;
        validate_report_path(report)
    }
}

pub fn run_command(args: Args, start_time: Instant) -> Result<ExitCode> {
    args.threads.init_thread_pool()?;
    let device = args.device.validate_device()?;
    let loaded = args.scene.load_scene()?;
    args.validate_outputs(&loaded.list_referenced_files())?;
    let reference =
        args.reference.as_ref().map(|path| Image::read(path, Encoding::Auto)).transpose().into_diagnostic()?;
    let time = args.time.saturating_sub(start_time.elapsed());
    let options = Options { time, length: args.length, reference, sweeps: args.sweeps, device };

    let spinner = ProgressBar::new_spinner().with_message("Measuring the scene");
    spinner.enable_steady_tick(PROGRESS_TICK_INTERVAL);
    let result = tune::tune(&loaded.scene, &options, |trial| {
        spinner.set_message(format!("{} s: tried {}", start_time.elapsed().as_secs(), trial.name()));
    });
    spinner.finish_and_clear();
    let tuning = result.map_err(|error| match error {
        tune::Error::Render(error) => terminal::attach_source_span(&loaded, error),
        other => Report::from_err(other),
    })?;

    let path = &args.scene.path;
    print_line(&tuning)?;
    if let Some(report) = &args.report {
        tuning.report(&format!("Tuning {}", path.display())).into_diagnostic()?.write(report).into_diagnostic()?;
        print_line(format!("Wrote {}", report.display()))?;
    }
    let set_flags: String = tuning.changes().iter().map(|change| format!(" --set '{change}'")).collect();
    match (args.write, tuning.winner) {
        (true, Some(_)) => {
            write_tuned_scene(&tuning, path).and_then(|()| print_line(format!("Wrote {}", path.display())))?
        }
        (true, None) => print_line(format!("{} is unchanged.", path.display()))?,
        (false, Some(_)) => print_line(format!("To use it, render with{set_flags}"))?,
        (false, None) => {}
    }
    Ok(ExitCode::SUCCESS)
}

/// Rereads the file at `path`, so that edits made during tuning are preserved.
fn write_tuned_scene(tuning: &Tuning, path: &Path) -> Result<()> {
    let text = fs::read_to_string(path).into_diagnostic().wrap_err_with(|| format_write_error(path))?;
    let edited = tuning.edit(&text)?;
    write_atomically(path, |file| file.write_all(edited.as_bytes()))
        .into_diagnostic()
        .wrap_err_with(|| format_write_error(path))
}
