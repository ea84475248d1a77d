//! `tidelight compare`: measures images against references.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use miette::{Context, IntoDiagnostic, Result, bail, ensure};
use serde_json::{Value, json};
use tidelight::formats::ProtectedFiles;
use tidelight::imaging::compare::{Comparison, Metric, Range, Report, Threshold, image_names};
use tidelight::imaging::{Encoding, Fault, Format, Image, Look, Output};
use tidelight::render::{Options, Session};

use super::args::{OverrideArgs, SampleArgs, ThreadArgs};
use super::exit_code::{EXIT_ERROR, EXIT_THRESHOLD_EXCEEDED};
use super::outputs::{ensure_not_input, validate_report_path};
use super::report::RenderProgressBar;
use super::{terminal, units};

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 on success, 1 beyond the threshold or for NaN or infinite pixels, 2 on an error.

Examples:
  tidelight compare pool.exr reference.exr --report report.html
  tidelight compare scenes/pool.ron reference.exr --time 10s --diff error.png
  tidelight compare renders references --metric flip --threshold 0.05")]
pub struct Args {
    /// An image (EXR, HDR, PFM, PNG, JPEG, PPM), a scene to render at the reference's size, or a directory of images
    test: PathBuf,
    /// The image to measure it against, or a directory of images with the same names
    reference: PathBuf,
    /// Write a heat map of the FLIP error; for directories, a directory of heat maps
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// Write a self-contained page with a wipe, flicker, zoom and exposure
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The metric that determines the exit code
    #[arg(long, value_name = "NAME", requires = "threshold", ignore_case = true)]
    metric: Option<Metric>,
    /// The worst value of that metric that passes
    #[arg(long, value_name = "X", requires = "metric", value_parser = parse_threshold, allow_negative_numbers = true)]
    threshold: Option<f64>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    rendering: SceneRenderArgs,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "When TEST is a scene")]
struct SceneRenderArgs {
    /// Render for this long, instead of to a sample count: 0.15s, 90s, 5m, 1h
    #[arg(long, value_parser = units::parse_time, conflicts_with = "spp")]
    time: Option<Duration>,
    #[command(flatten)]
    samples: SampleArgs,
    #[command(flatten)]
    overrides: OverrideArgs,
}

impl SceneRenderArgs {
    fn ensure_unset(&self, test: &Path) -> Result<()> {
        ensure!(*self == Self::default(), "--time, --spp, --seed, --set and -D need a scene, not {}", test.display());
        Ok(())
    }
}

fn parse_threshold(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|limit: &f64| limit.is_finite() && *limit >= 0.0).ok_or("expected a number, 0 or more")
}

impl Args {
    fn get_threshold(&self) -> Option<Threshold> {
        Some(Threshold { metric: self.metric?, limit: self.threshold? })
    }

    /// Fails if `--diff` or `--report` names one of the `inputs`.
    fn ensure_outputs_not_inputs<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf> + Copy) -> Result<()> {
        self.diff.iter().chain(&self.report).try_for_each(|output| ensure_not_input(inputs, output))
    }

    /// Renders the test scene at `size`, and tone maps it if `range` is low.
    fn render_test_scene(&self, size: [u32; 2], range: Range) -> Result<Image> {
        let mut loaded = self.rendering.overrides.load_scene(&self.test)?;
        self.ensure_outputs_not_inputs(&loaded.list_referenced_files())?;
        self.rendering.samples.apply_to_scene(&mut loaded.scene);
        let film = &mut loaded.scene.film;
        let crop_size @ [width, height] = film.window().1;
        if crop_size != size {
            let [reference_width, reference_height] = size;
            ensure!(
                crop_size == film.size,
                "the scene is cropped to {width}x{height} and the reference is {reference_width}x{reference_height}"
            );
            film.size = size;
        }

        let options = Options { time: self.rendering.time, ..Options::default() };
        let mut session =
            Session::new(&loaded.scene, &options).map_err(|error| terminal::attach_source_span(&loaded, error))?;
        terminal::print_warnings(session.warnings());
        let progress_bar = RenderProgressBar::new(self.json);
        session.run(|session| progress_bar.update_progress(session.progress()));
        let mut image = session.rendered().image;
        if range == Range::Low {
            image.apply(&loaded.scene.film.look());
        }
        Ok(image)
    }

    fn create_report(&self) -> Result<Option<Report>> {
        let Some(path) = &self.report else { return Ok(None) };
        validate_report_path(path)?;
        let title = format!("{} against {}", self.test.display(), self.reference.display());
        Ok(Some(Report::new(&title, self.get_threshold())))
    }
}

/// The result of a comparison in both output formats, and its exit code.
struct ComparisonSummary {
    text: String,
    json: Value,
    exit_code: u8,
}

pub fn run_command(args: Args) -> Result<ExitCode> {
    args.threads.init_thread_pool()?;
    args.ensure_outputs_not_inputs([&args.test, &args.reference])?;
    let mut report = args.create_report()?;
    for path in [&args.test, &args.reference] {
        path.metadata().into_diagnostic().wrap_err_with(|| format!("cannot read {}", path.display()))?;
    }
    let summary = match (args.test.is_dir(), args.reference.is_dir()) {
        (false, false) => compare_files(&args, &mut report)?,
        (true, true) => compare_directories(&args, &mut report)?,
        _ => {
            bail!("{} and {} must be two files or two directories", args.test.display(), args.reference.display());
        }
    };
    if let Some((report, path)) = report.zip(args.report) {
        report.into_page().write(path)?;
    }
    terminal::print_line(if args.json { format!("{:#}", summary.json) } else { summary.text })?;
    Ok(summary.exit_code.into())
}

fn compare_files(args: &Args, report: &mut Option<Report>) -> Result<ComparisonSummary> {
    let diff = args.diff.as_ref().map(Output::create).transpose()?;
    let read_image = |path| Image::read_with_format(path, Encoding::Auto);
    let (test, reference) = rayon::join(|| read_image(&args.test), || read_image(&args.reference));
    let (reference, reference_format) = reference?;
    let (test, range) = match test {
        Err(error) if matches!(error.fault, Fault::UnknownFormat) && !has_image_extension(&args.test) => {
            let range = Range::of(&[reference_format]);
            (args.render_test_scene([reference.width, reference.height], range)?, range)
        }
        image => {
            let (test, test_format) = image?;
            args.rendering.ensure_unset(&args.test)?;
            (test, Range::of(&[test_format, reference_format]))
        }
    };
    let comparison = Comparison::new(test, reference, range)?;
    let name = args.test.file_name().unwrap_or_default().to_string_lossy();
    record_comparison(&name, &comparison, diff, report)?;
    Ok(summarize_comparison(&comparison, args.get_threshold()))
}

/// Includes unsupported formats, so that a TIFF file gets an image error instead of a scene error.
fn has_image_extension(path: &Path) -> bool {
    Format::of_path(path).is_some() || image::ImageFormat::from_path(path).is_ok()
}

/// Compares the images with equal names. An error in one pair does not stop the others.
fn compare_directories(args: &Args, report: &mut Option<Report>) -> Result<ComparisonSummary> {
    args.rendering.ensure_unset(&args.test)?;
    let file_names = image_names(&args.test, &args.reference)?;
    if let Some(directory) = &args.diff {
        let inputs = file_names.iter().flat_map(|name| [args.test.join(name), args.reference.join(name)]);
        let inputs = ProtectedFiles::new(inputs);
        file_names.iter().try_for_each(|name| inputs.check_output(directory.join(name).with_added_extension("png")))?;
        fs::create_dir_all(directory)
            .into_diagnostic()
            .wrap_err_with(|| format!("cannot create {}", directory.display()))?;
    }
    let mut text = String::new();
    let mut files = json!({});
    let mut exit_codes = Vec::new();
    for file_name in file_names {
        let name = file_name.to_string_lossy();
        let summary = compare_file_pair(Path::new(&file_name), args, report).unwrap_or_else(|error| {
            let message = error.to_string();
            report.iter_mut().for_each(|report| report.add_error(&name, &message));
            ComparisonSummary {
                text: format!("Error: {message}"),
                json: json!({"error": message, "pass": false}),
                exit_code: EXIT_ERROR,
            }
        });
        text += &format!("{name}\n  {}\n\n", summary.text.replace("\n\n", "\n").replace('\n', "\n  "));
        files[name.as_ref()] = summary.json;
        exit_codes.push(summary.exit_code);
    }
    let count_exit_code = |expected| exit_codes.iter().filter(|&&exit_code| exit_code == expected).count();
    let failure_count = count_exit_code(EXIT_THRESHOLD_EXCEEDED);
    let error_count = count_exit_code(EXIT_ERROR);
    text += &format!(
        "{} compared, {failure_count} failed, {error_count} could not be compared.",
        exit_codes.len() - error_count
    );
    let exit_code = exit_codes.into_iter().max().unwrap_or(EXIT_ERROR);
    Ok(ComparisonSummary { text, json: json!({"files": files, "pass": exit_code == 0}), exit_code })
}

fn compare_file_pair(file_name: &Path, args: &Args, report: &mut Option<Report>) -> Result<ComparisonSummary> {
    let comparison = Comparison::of_files(args.test.join(file_name), args.reference.join(file_name))?;
    let diff =
        args.diff.as_ref().map(|directory| Output::create(directory.join(file_name).with_added_extension("png")));
    record_comparison(&file_name.to_string_lossy(), &comparison, diff.transpose()?, report)?;
    Ok(summarize_comparison(&comparison, args.get_threshold()))
}

fn record_comparison(
    name: &str,
    comparison: &Comparison,
    diff: Option<Output>,
    report: &mut Option<Report>,
) -> Result<()> {
    if let Some(diff) = diff {
        diff.write(&comparison.heat_map(), &Look::default(), &[])?;
    }
    report.iter_mut().try_for_each(|report| report.add(name, comparison)).into_diagnostic()
}

fn summarize_comparison(comparison: &Comparison, threshold: Option<Threshold>) -> ComparisonSummary {
    let passes = comparison.passes(threshold);
    let metric_lines = comparison.figures().map(|[name, value]| format!("{name:<14}{value}"));
    let mut text = format!("{}\n\n{}", metric_lines.join("\n"), comparison.remarks().join("\n"));
    if !comparison.passes(None) {
        text += "\n\nFAIL: every pixel must be finite.";
    } else if let Some(criterion) = threshold {
        text += &format!(
            "\n\n{}: {criterion}, and is {}.",
            comparison.outcome(threshold),
            criterion.metric.show(&comparison.metrics)
        );
    }
    let mut json = json!(comparison);
    json["summary"] = comparison.remarks().join(" ").into();
    json["pass"] = passes.into();
    ComparisonSummary { text, json, exit_code: if passes { 0 } else { EXIT_THRESHOLD_EXCEEDED } }
}
