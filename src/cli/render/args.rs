//! The arguments of `tidelight render`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tidelight::render::Shard;

use super::frame_range::FrameRange;
use crate::cli::args::{DeviceArgs, ImageArgs, SampleArgs, SceneArgs, ThreadArgs};
use crate::cli::report::VerbosityArgs;
use crate::cli::units;

const LONG_RENDERS_HEADING: &str = "Long renders";
const ANIMATION_HEADING: &str = "Animation";

#[derive(clap::Args)]
#[command(after_help = "Ctrl-C or SIGTERM writes the image so far, and a checkpoint to resume from.

Examples:
  tidelight render scenes/pool.ron
  tidelight render scene.xml --time 5m --size 1920x1080 -o pool.exr -o pool.png
  tidelight render scenes/pool.ron --set photons.caustic.count=1e6 --json
  tidelight render scenes/pool.ron --noise 1% --resume pool.checkpoint
  tidelight render scenes/pool.ron --frames 0..48 --fps 24 -o pool-####.png")]
pub struct Args {
    #[command(flatten)]
    pub(super) scene: SceneArgs,
    /// An image to write: .exr, .png, .jpg, .hdr, .pfm or .ppm [default: the scene's name with .png, or with
    /// -render.png if the scene refers to that file]
    #[arg(short, long = "output", value_name = "FILE")]
    pub(super) outputs: Vec<PathBuf>,
    /// Render for this long from the program's start, instead of to a sample count: 0.15s, 90s, 5m, 1h
    #[arg(long, value_parser = units::parse_time, conflicts_with = "spp")]
    pub(super) time: Option<Duration>,
    #[command(flatten)]
    pub(super) samples: SampleArgs,
    /// Render until the estimated error is this low, such as 1%; --time or --spp may end it sooner
    #[arg(long, value_name = "ERROR", value_parser = units::parse_noise)]
    pub(super) noise: Option<f64>,
    /// The image's width and height in pixels
    #[arg(long, value_name = "WxH", value_parser = units::parse_size)]
    pub(super) size: Option<[u32; 2]>,
    #[command(flatten)]
    pub(super) threads: ThreadArgs,
    #[command(flatten)]
    pub(super) device: DeviceArgs,
    #[command(flatten)]
    pub(super) image: ImageArgs,
    #[command(flatten)]
    pub(super) verbosity: VerbosityArgs,

    /// Always write a checkpoint, to this file [default: NAME.checkpoint beside the first image, if one is needed]
    #[arg(long, value_name = "FILE", help_heading = LONG_RENDERS_HEADING)]
    pub(super) checkpoint: Option<PathBuf>,
    /// Resume from this checkpoint, and update it unless --checkpoint names another
    #[arg(long, value_name = "FILE", help_heading = LONG_RENDERS_HEADING)]
    pub(super) resume: Option<PathBuf>,
    /// The interval between writes of the images and the checkpoint
    #[arg(long, value_name = "TIME", value_parser = units::parse_time, default_value = "1m", help_heading = LONG_RENDERS_HEADING)]
    pub(super) refresh: Duration,
    /// The memory limit for the photons of one batch, such as 512M or 4G [default: about 572M]
    #[arg(long, value_name = "SIZE", value_parser = units::parse_memory, help_heading = LONG_RENDERS_HEADING)]
    pub(super) memory: Option<u64>,
    /// Render shard I of N, counted from 1, to a checkpoint for `tidelight merge`
    #[arg(long, value_name = "I/N", help_heading = LONG_RENDERS_HEADING)]
    pub(super) shard: Option<Shard>,

    /// Render these frames to names such as pool-####.png: 0..48 (without 48), 1..=48 or 12
    #[arg(long, value_name = "RANGE", conflicts_with_all = ["checkpoint", "resume", "shard"], help_heading = ANIMATION_HEADING)]
    pub(super) frames: Option<FrameRange>,
    /// Frames per second of scene time
    #[arg(long, value_name = "N", value_parser = units::parse_frame_rate, default_value = "24", requires = "frames")]
    #[arg(help_heading = ANIMATION_HEADING)]
    pub(super) fps: f64,
}

impl Args {
    /// Returns the `--output` paths, or else the scene's file stem plus `suffix`, in the current directory.
    pub(super) fn resolve_image_paths(&self, suffix: &str) -> Vec<PathBuf> {
        if self.outputs.is_empty() {
            vec![append_suffix_to_stem(&self.scene.path, suffix).into()]
        } else {
            self.outputs.clone()
        }
    }
}

/// Returns the file stem of `path` followed by `suffix`.
pub(super) fn append_suffix_to_stem(path: &Path, suffix: &str) -> std::ffi::OsString {
    [path.file_stem().unwrap_or_default(), suffix.as_ref()].into_iter().collect()
}
