//! `--frames`: renders one image per animation frame.

use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use miette::{Result, WrapErr, miette};
use tidelight::formats::{self, Loaded, ProtectedFiles};
use tidelight::imaging::{Format, read_fingerprint};

use super::args::Args;
use super::checkpoint_writer::CheckpointWriter;
use super::frame_cache::FrameCache;
use super::frame_fingerprint::compute_frame_fingerprint;
use super::frame_range::FrameRange;
use super::job::RenderJob;
use super::signals;
use crate::cli::outputs::ImageOutputs;
use crate::cli::{report, terminal};

/// Renders the frames whose images lack the expected fingerprint. All frames use the same seed, so that the noise of static
/// regions does not flicker.
pub fn render_frames(
    frames: &FrameRange,
    args: &Args,
    mut loaded: Loaded,
    protected_files: &ProtectedFiles,
    mut start_time: Instant,
) -> Result<()> {
    // The name of a mesh sequence, which is not that of a file, has its own run of `#`.
    let patterns = args.resolve_image_paths(if args.scene.path.exists() { "-####.png" } else { ".png" });
    let objects = loaded.scene.objects.clone();
    let time_offset = loaded.scene.render.time;
    let mut printed_warnings = Vec::new();
    let mut skipped_count = 0;
    let mut cache = FrameCache::default();
    for frame in frames.numbers().take_while(|_| !signals::get_cancel_token().is_cancelled()) {
        let paths = patterns.iter().map(|pattern| format_frame_path(pattern, frame)).collect::<Result<Vec<_>>>()?;
        loaded.scene.objects.clone_from(&objects);
        if loaded.set_time(time_offset + f64::from(frame) / args.fps)? {
            cache = FrameCache::default();
        }
        formats::select_sequence_frame(&mut loaded.scene, frame);
        let scene_hash = cache.refresh_scene_hash(&mut loaded.scene)?;
        let compute_fingerprint = |format| compute_frame_fingerprint(scene_hash, &loaded.scene, args, format);
        let is_up_to_date = |path: &Path| {
            Format::of_path(path).is_some_and(|format| read_fingerprint(path) == Some(compute_fingerprint(format)))
        };
        let outdated_paths: Vec<_> = paths.iter().filter(|path| !is_up_to_date(path)).collect();
        if outdated_paths.is_empty() {
            skipped_count += 1;
            continue;
        }
        let checkpoint = paths[0].with_extension("checkpoint");
        protected_files.check_output(&checkpoint)?;
        let outputs =
            ImageOutputs::create(&paths, &args.image, protected_files)?.with_fingerprints(compute_fingerprint);
        for path in outdated_paths.into_iter().filter(|path| path.exists()) {
            let warning = format!("{} does not match this scene and these settings, so it is replaced", path.display());
            terminal::print_warnings(&[warning]);
        }
        let checkpoint_writer = CheckpointWriter::new(checkpoint.clone(), SystemTime::now());
        let job = RenderJob {
            args,
            loaded: &loaded,
            outputs,
            checkpoint_writer,
            frame_number: Some(frame),
            frame_compiler: Some(&mut cache.compiler),
            recovery_directory: Default::default(),
        };
        job.run(checkpoint.exists().then_some(&checkpoint), start_time, &mut printed_warnings)
            .wrap_err_with(|| format!("in frame {frame}"))?;
        start_time = Instant::now();
    }
    report::print_skipped_frame_count(skipped_count, &args.verbosity);
    Ok(())
}

fn format_frame_path(pattern: &Path, frame: u32) -> Result<PathBuf> {
    formats::format_frame_path(pattern, frame).ok_or_else(|| {
        miette!("{}: with --frames, a name needs # for the frame's digits, as in pool-####.png", pattern.display())
    })
}
