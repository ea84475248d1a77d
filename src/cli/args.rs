//! Arguments that are common to several commands.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use miette::{IntoDiagnostic, Result, bail};
use tidelight::formats::{self, LoadOptions, Loaded};
use tidelight::imaging::{Denoiser, Precision};
use tidelight::render;
use tidelight::scene::Scene;

use super::new::SCENE_FILE_NAME;
use super::terminal::print_warnings;

#[derive(clap::Args)]
pub struct SceneArgs {
    /// A RON, Mitsuba XML, glTF, GLB, OBJ, PLY or STL file
    #[arg(value_name = "SCENE")]
    pub path: PathBuf,
    #[command(flatten)]
    pub overrides: OverrideArgs,
}

impl SceneArgs {
    /// Returns the command-line arguments that name the same scene with the same overrides.
    pub fn to_arguments(&self) -> Vec<String> {
        let sets = self.overrides.sets.iter().flat_map(|set| ["--set".into(), set.clone()]);
        let defines = self.overrides.defines.iter().flat_map(|define| ["-D".into(), define.clone()]);
        let camera = self.overrides.camera.iter().flat_map(|camera| ["--camera".into(), camera.clone()]);
        [self.path.display().to_string()].into_iter().chain(camera).chain(defines).chain(sets).collect()
    }

    pub fn load_scene(&self) -> Result<Loaded> {
        self.overrides.load_scene(&self.path)
    }
}

#[derive(clap::Args, Default, PartialEq)]
pub struct OverrideArgs {
    /// Override a field of the scene, such as photons.caustic.count=1e6
    #[arg(long = "set", value_name = "PATH=VALUE")]
    pub sets: Vec<String>,
    /// Set a parameter of a Mitsuba scene
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    defines: Vec<String>,
    /// The camera of a glTF scene, by name or by index from 0 [default: the first]
    #[arg(long, value_name = "NAME")]
    camera: Option<String>,
}

impl OverrideArgs {
    pub fn to_load_options(&self) -> LoadOptions {
        LoadOptions { sets: self.sets.clone(), defines: self.defines.clone(), camera: self.camera.clone() }
    }

    /// Loads the scene at `path` with these overrides, and prints its warnings.
    pub fn load_scene(&self, path: &Path) -> Result<Loaded> {
        if path.is_dir() {
            let scene_path = path.join(SCENE_FILE_NAME);
            let suggestion =
                if scene_path.is_file() { format!("; did you mean {}?", scene_path.display()) } else { "".into() };
            bail!("{} is a directory, not a scene{suggestion}", path.display());
        }
        let loaded = formats::load(path, &self.to_load_options())?;
        print_warnings(&loaded.warnings);
        Ok(loaded)
    }
}

#[derive(clap::Args, Default, PartialEq)]
pub struct SampleArgs {
    /// Camera samples per pixel, on average [default: the scene's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub spp: Option<u32>,
    /// The random seed [default: the scene's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl SampleArgs {
    pub fn apply_to_scene(&self, Scene { render, .. }: &mut Scene) {
        render.samples = self.spp.unwrap_or(render.samples);
        render.seed = self.seed.unwrap_or(render.seed);
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DenoiserName {
    Builtin,
    Oidn,
    Off,
}

/// What the output images hold.
#[derive(clap::Args)]
pub struct ImageArgs {
    /// Add layers to the EXR: light paths, light groups, depth, position, normal, Cryptomatte and more
    #[arg(long)]
    pub layers: bool,
    /// Denoise the image; oidn adds Intel's Open Image Denoise to the built-in denoiser [default: the scene's]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "builtin")]
    denoise: Option<DenoiserName>,
    /// Write the colours of an EXR as half floats
    #[arg(long)]
    half: bool,
    /// Write a PNG with 16 bits per channel
    #[arg(long)]
    png16: bool,
}

impl ImageArgs {
    /// Returns the value that replaces `film.denoise`, if `--denoise` is given.
    pub fn get_denoiser_override(&self) -> Option<Option<Denoiser>> {
        self.denoise.map(|name| match name {
            DenoiserName::Builtin => Some(Denoiser::Builtin),
            DenoiserName::Oidn => Some(Denoiser::Oidn),
            DenoiserName::Off => None,
        })
    }

    pub fn get_precision(&self) -> Precision {
        Precision { half_exr: self.half, sixteen_bit_png: self.png16 }
    }
}

#[derive(clap::Args)]
pub struct ThreadArgs {
    /// The number of threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

impl ThreadArgs {
    /// Builds rayon's global pool, with the calling thread as one of its workers.
    pub fn init_thread_pool(&self) -> Result<()> {
        let thread_count = self.threads.map_or(0, usize::from);
        rayon::ThreadPoolBuilder::new().num_threads(thread_count).use_current_thread().build_global().into_diagnostic()
    }
}

#[derive(clap::Args)]
pub struct DeviceArgs {
    /// The render device: auto, cpu or cuda. cuda is experimental, so auto is the CPU
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub device: render::Device,
}

impl DeviceArgs {
    /// Returns the device, or an error if it is unavailable. Call this before loading the scene.
    pub fn validate_device(&self) -> Result<render::Device> {
        const NOTICE_DELAY: Duration = Duration::from_secs(3);
        let (sender, receiver) = mpsc::channel::<()>();
        let result = thread::scope(|scope| {
            scope.spawn(move || {
                if receiver.recv_timeout(NOTICE_DELAY) == Err(mpsc::RecvTimeoutError::Timeout) {
                    eprintln!("The GPU's driver is compiling the kernels. This takes minutes, on the first run only.");
                }
            });
            let _sender = sender;
            self.device.check()
        });
        result.into_diagnostic().map(|()| self.device)
    }
}
