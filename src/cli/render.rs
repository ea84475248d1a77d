//! `tidelight render`: renders a scene to image files.

mod args;
mod checkpoint_writer;
mod frame_cache;
mod frame_fingerprint;
mod frame_range;
mod frames;
mod job;
mod recovery;
mod signals;
mod write_time;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Instant, SystemTime};

use miette::{IntoDiagnostic, Result, ensure};
use tidelight::formats::ProtectedFiles;
use tidelight::imaging::Denoiser;

pub use self::args::Args;
use self::args::append_suffix_to_stem;
use self::checkpoint_writer::CheckpointWriter;
use self::job::RenderJob;
use super::outputs::{ImageOutputs, ensure_not_input};
use super::terminal;

pub fn run_command(mut args: Args, start_time: Instant) -> Result<ExitCode> {
    args.threads.init_thread_pool()?;
    // Opening a GPU can take minutes, which `--time` does not count.
    let device_start_time = Instant::now();
    args.device.validate_device()?;
    let start_time = start_time + device_start_time.elapsed();
    args.scene.overrides.sets.extend(args.size.map(|[width, height]| format!("film.size=({width}, {height})")));
    let loaded_at = SystemTime::now();
    let mut loaded = args.scene.load_scene()?;
    args.samples.apply_to_scene(&mut loaded.scene);
    if let Some(denoiser) = args.image.get_denoiser_override() {
        denoiser.map_or(Ok(()), Denoiser::check).into_diagnostic()?;
        loaded.scene.film.denoise = denoiser;
    }
    let protected_files = ProtectedFiles::new(loaded.list_referenced_files());

    match &args.frames {
        Some(frames) => frames::render_frames(frames, &args, loaded, &protected_files, start_time)?,
        None => {
            let OutputPaths { images, checkpoint } =
                resolve_output_paths(&args, loaded.scene.render.samples, &protected_files)?;
            let outputs = ImageOutputs::create(&images, &args.image, &protected_files)?;
            images.iter().try_for_each(|image| ensure_not_input(&args.resume, image))?;
            let mut checkpoint_writer = CheckpointWriter::new(checkpoint, loaded_at);
            if args.checkpoint.is_some() || args.resume.is_some() || args.shard.is_some() {
                checkpoint_writer.validate_path(&loaded.scene)?;
            }
            protected_files.check_output(checkpoint_writer.path())?;
            let job = RenderJob {
                args: &args,
                loaded: &loaded,
                outputs,
                checkpoint_writer,
                frame_number: None,
                frame_compiler: None,
                recovery_directory: Default::default(),
            };
            job.run(args.resume.as_deref(), start_time, &mut Vec::new())?;
        }
    }
    signals::reraise_signal();
    Ok(ExitCode::SUCCESS)
}

struct OutputPaths {
    images: Vec<PathBuf>,
    checkpoint: PathBuf,
}

/// Returns the output paths of a render without `--frames`.
fn resolve_output_paths(args: &Args, sample_count: u32, protected_files: &ProtectedFiles) -> Result<OutputPaths> {
    let mut images = args.resolve_image_paths(".png");
    if args.outputs.is_empty() && args.shard.is_none() && protected_files.contains(&images[0]) {
        let default_path = images.remove(0);
        images = args.resolve_image_paths("-render.png");
        terminal::print_warnings(&[format!(
            "the scene refers to {}, so the output is named {}",
            default_path.display(),
            images[0].display()
        )]);
    }
    let first_image = images[0].clone();
    let mut suffix = ".checkpoint".to_owned();
    if let Some(shard) = args.shard {
        let has_sample_limit = args.samples.spp.is_some() || (args.time.is_none() && args.noise.is_none());
        let shard_count = shard.count();
        ensure!(
            !has_sample_limit || shard_count <= sample_count,
            "{shard_count} shards cannot share {sample_count} samples: raise --spp"
        );
        suffix = format!("-{}-of-{shard_count}{suffix}", shard.number());
        images.clone_from(&args.outputs);
    }
    let explicit_checkpoint = args.checkpoint.clone().or_else(|| args.resume.clone());
    let checkpoint =
        explicit_checkpoint.unwrap_or_else(|| first_image.with_file_name(append_suffix_to_stem(&first_image, &suffix)));
    Ok(OutputPaths { images, checkpoint })
}
