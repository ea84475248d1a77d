//! `tidelight merge`: merges checkpoints and writes the resulting images.

use std::path::PathBuf;
use std::process::ExitCode;

use miette::{IntoDiagnostic, Result};
use tidelight::formats::{ProtectedFiles, expand_file_references};
use tidelight::imaging::{Look, ToneMap};
use tidelight::render::{Checkpoint, Merged};

use super::args::ImageArgs;
use super::outputs::ImageOutputs;
use super::report::{self, RenderReport, VerbosityArgs};
use super::terminal;

#[derive(clap::Args)]
#[command(
    after_help = "A missing shard only increases the noise. A duplicate shard, or one of another render, is an error.

Example:
  tidelight render scenes/pool.ron --spp 4096 --shard 1/2
  tidelight render scenes/pool.ron --spp 4096 --shard 2/2
  tidelight merge pool-*-of-2.checkpoint -o pool.exr"
)]
pub struct Args {
    /// The checkpoints of a render's shards, finished or not, or any one checkpoint
    #[arg(value_name = "FILE", required = true)]
    checkpoints: Vec<PathBuf>,
    /// An image to write: .exr, .png, .jpg, .hdr, .pfm or .ppm
    #[arg(short, long = "output", value_name = "FILE", required = true)]
    outputs: Vec<PathBuf>,
    #[command(flatten)]
    image: ImageArgs,
    /// In stops, for PNG, JPEG and PPM [default: the scene's]
    #[arg(long, value_name = "STOPS", value_parser = parse_exposure, allow_negative_numbers = true)]
    exposure: Option<f32>,
    /// For PNG, JPEG and PPM [default: the scene's]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    tone_map: Option<ToneMap>,
    #[command(flatten)]
    verbosity: VerbosityArgs,
}

fn parse_exposure(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|stops: &f32| stops.is_finite()).ok_or("expected a number")
}

pub fn run_command(args: Args) -> Result<ExitCode> {
    let first_checkpoint = Checkpoint::read(&args.checkpoints[0]).into_diagnostic()?;
    let asset_files = expand_file_references(first_checkpoint.list_asset_files());
    let protected_files = ProtectedFiles::new(args.checkpoints.iter().chain(&asset_files));
    let outputs = ImageOutputs::create(&args.outputs, &args.image, &protected_files)?;
    let others = &args.checkpoints[1..];
    let merged = match args.image.get_denoiser_override() {
        Some(denoiser) => first_checkpoint.merge_with_denoiser(others, args.image.layers, denoiser),
        None => first_checkpoint.merge(others, args.image.layers),
    };
    let Merged { rendered, look } = merged.into_diagnostic()?;
    terminal::print_warnings(&rendered.warnings);
    let exposure = args.exposure.unwrap_or(look.exposure);
    let tone_map = args.tone_map.unwrap_or(look.tone_map);
    outputs.write_images(&rendered, &Look { exposure, tone_map, ..look })?;
    let image_paths = outputs.paths().collect();
    let render_report = RenderReport {
        summary: &rendered.summary,
        frame: None,
        interrupted: false,
        image_paths,
        checkpoint_path: None,
    };
    report::print_report(&render_report, &args.verbosity)?;
    Ok(ExitCode::SUCCESS)
}
