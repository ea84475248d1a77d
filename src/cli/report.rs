//! Prints a render's progress and summary.

use std::cell::OnceCell;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressStyle};
use miette::{IntoDiagnostic, Result};
use serde::Serialize;
use tidelight::render::{Progress, Summary};

use super::terminal;

/// The redraw interval of progress bars and spinners.
pub const PROGRESS_TICK_INTERVAL: Duration = Duration::from_millis(250);
const PROGRESS_BAR_STEP_COUNT: u64 = 1000;
/// A scene may have thousands of lights; the JSON lists them all.
const MAX_PHOTON_LINES: usize = 12;

#[derive(clap::Args)]
pub struct VerbosityArgs {
    /// Print no progress and no summary
    #[arg(short, long)]
    pub quiet: bool,
    /// Print the summary as JSON, on standard output
    #[arg(long)]
    pub json: bool,
}

/// A progress bar on standard error, if that is a terminal.
pub struct RenderProgressBar {
    bar: ProgressBar,
    /// The baseline for the remaining time estimate, because a resumed render does not start at zero.
    initial_progress: OnceCell<Progress>,
}

impl RenderProgressBar {
    pub fn new(quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(PROGRESS_BAR_STEP_COUNT) };
        bar.set_style(
            ProgressStyle::with_template("{wide_bar} {percent:>3}% {elapsed} {msg}").expect("the template is valid"),
        );
        if !bar.is_hidden() {
            bar.enable_steady_tick(PROGRESS_TICK_INTERVAL);
        }
        Self { bar, initial_progress: OnceCell::new() }
    }

    pub fn update_progress(&self, progress: Progress) {
        let initial = self.initial_progress.get_or_init(|| progress);
        let Progress { fraction, samples, elapsed } = progress;
        let estimated_total_seconds = (elapsed - initial.elapsed).as_secs_f64() / (fraction - initial.fraction);
        self.bar.set_message(match Duration::try_from_secs_f64(estimated_total_seconds * (1.0 - fraction)) {
            Ok(remaining) => format!("{samples} samples, {} left", HumanDuration(remaining)),
            Err(_) => format!("{samples} samples"),
        });
        self.bar.set_position((fraction * PROGRESS_BAR_STEP_COUNT as f64) as u64);
    }

    /// Prints a warning above the bar.
    pub fn print_warning(&self, warning: &str) {
        self.bar.suspend(|| terminal::print_warnings(&[warning.to_owned()]));
    }
}

impl Drop for RenderProgressBar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// A render's summary and output paths.
#[derive(Serialize)]
pub struct RenderReport<'a> {
    #[serde(flatten)]
    pub summary: &'a Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<u32>,
    pub interrupted: bool,
    #[serde(skip)]
    pub image_paths: Vec<&'a Path>,
    #[serde(skip)]
    pub checkpoint_path: Option<&'a Path>,
}

impl RenderReport<'_> {
    fn written_paths(&self) -> impl Iterator<Item = &Path> {
        self.image_paths.iter().copied().chain(self.checkpoint_path)
    }
}

pub fn print_report(report: &RenderReport, verbosity: &VerbosityArgs) -> Result<()> {
    let stderr = &mut io::stderr().lock();
    match (verbosity.json || verbosity.quiet, report.frame) {
        (true, _) => Ok(()),
        (false, Some(frame)) => write_frame_summary(stderr, frame, report),
        (false, None) => write_text_summary(stderr, report),
    }
    .ok();
    if let Some(path) = report.checkpoint_path.filter(|_| report.interrupted).map(Path::display) {
        let resume_hint = if report.frame.is_some() { "again".to_owned() } else { format!("with --resume {path}") };
        writeln!(stderr, "Stopped  early; to go on, run the same command {resume_hint}").ok();
    }
    if !verbosity.json {
        return Ok(());
    }
    // One line for each frame.
    let json = if report.frame.is_some() { serde_json::to_string } else { serde_json::to_string_pretty }(report);
    terminal::print_line(json.into_diagnostic()?)
}

pub fn print_skipped_frame_count(count: u64, verbosity: &VerbosityArgs) {
    if count > 0 && !verbosity.quiet {
        writeln!(io::stderr(), "Skipped  frames that are up to date: {count}").ok();
    }
}

fn write_frame_summary(writer: &mut impl Write, frame: u32, report: &RenderReport) -> io::Result<()> {
    let Summary { samples, seconds, noise, .. } = report.summary;
    let noise = noise.map_or_else(String::new, |noise| format!(", noise about {:.1}%", 100.0 * noise));
    write!(writer, "Frame    {frame}: {samples:.1} samples in {:.2} s{noise}; wrote", seconds.total)?;
    report.written_paths().try_for_each(|path| write!(writer, " {}", path.display()))?;
    writeln!(writer)
}

fn write_text_summary(writer: &mut impl Write, report: &RenderReport) -> io::Result<()> {
    let Summary { size: [width, height], samples, batches, photons, seconds, noise, .. } = report.summary;
    writeln!(writer, "Samples  {samples:.1} per pixel at {width}x{height}, in {batches} batches")?;
    report.summary.device.iter().try_for_each(|device| writeln!(writer, "Device   {device}"))?;
    for count in photons.iter().take(MAX_PHOTON_LINES) {
        let emitted = HumanCount(count.emitted);
        let stored = HumanCount(count.stored);
        writeln!(writer, "Photons  {} to the {} map: {emitted} emitted, {stored} stored", count.light, count.map)?;
    }
    if photons.len() > MAX_PHOTON_LINES {
        writeln!(writer, "Photons  and {} more lines, which --json lists", photons.len() - MAX_PHOTON_LINES)?;
    }
    let [loading, aiming, photons, maps, camera] =
        [seconds.loading, seconds.aiming, seconds.photons, seconds.maps, seconds.camera];
    write!(writer, "Time     {:.2} s: loading {loading:.3}, aiming {aiming:.3}, ", seconds.total)?;
    writeln!(writer, "photons {photons:.2}, maps {maps:.2}, camera {camera:.2}")?;
    match noise {
        Some(noise) => writeln!(writer, "Noise    about {:.1}%", 100.0 * noise)?,
        None => writeln!(writer, "Noise    unknown until there are two batches")?,
    }
    report.written_paths().try_for_each(|path| writeln!(writer, "Wrote    {}", path.display()))
}
