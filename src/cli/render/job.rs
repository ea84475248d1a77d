//! Renders one image and writes its output files.

use std::path::Path;
use std::time::Instant;

use miette::{IntoDiagnostic, Report, Result, miette};
use tidelight::formats::Loaded;
use tidelight::render::{Checkpoint, Fingerprint, FrameCompiler, Options, Rendered, Session, Shard};

use super::args::Args;
use super::checkpoint_writer::CheckpointWriter;
use super::recovery::RecoveryDirectory;
use super::signals;
use super::write_time::{estimate_denoising_time, estimate_write_time};
use crate::cli::outputs::{ImageOutputs, write_rendered};
use crate::cli::report::{self, RenderProgressBar, RenderReport};
use crate::cli::terminal;

/// The interval between intermediate writes is at least this multiple of the last write's duration.
const MIN_RENDER_TO_WRITE_TIME_RATIO: u32 = 20;

pub struct RenderJob<'a> {
    pub args: &'a Args,
    pub loaded: &'a Loaded,
    pub outputs: ImageOutputs,
    pub checkpoint_writer: CheckpointWriter,
    /// Set with `--frames`. A frame's images are written only when it is complete, so that a later run can skip it.
    pub frame_number: Option<u32>,
    /// Set with `--frames`, to reuse what earlier frames have loaded.
    pub frame_compiler: Option<&'a mut FrameCompiler>,
    pub recovery_directory: RecoveryDirectory,
}

impl RenderJob<'_> {
    /// Renders until a stopping criterion is met or a signal arrives. Prints the warnings that are not yet in
    /// `printed_warnings`, and appends them to it.
    pub fn run(
        mut self,
        resume_path: Option<&Path>,
        start_time: Instant,
        printed_warnings: &mut Vec<String>,
    ) -> Result<()> {
        let mut session = self.start_session(resume_path, start_time)?;
        let new_warnings: Vec<_> =
            session.warnings().iter().filter(|warning| !printed_warnings.contains(warning)).cloned().collect();
        terminal::print_warnings(&new_warnings);
        printed_warnings.extend(new_warnings);

        signals::install_handlers().into_diagnostic()?;
        let progress_bar = RenderProgressBar::new(self.args.verbosity.quiet);
        let mut last_write_time = start_time;
        let mut write_interval = self.args.refresh;
        while !session.is_done() {
            session.step();
            progress_bar.update_progress(session.progress());
            if last_write_time.elapsed() >= write_interval && !session.is_done() {
                let write_start = Instant::now();
                // A failed intermediate write is only a warning: the next one may succeed.
                self.write_intermediate_outputs(&mut session)
                    .unwrap_or_else(|error| progress_bar.print_warning(&format!("{error}; rendering goes on")));
                last_write_time = Instant::now();
                write_interval = self.args.refresh.max(MIN_RENDER_TO_WRITE_TIME_RATIO * write_start.elapsed());
            }
        }
        drop(progress_bar);
        match session.fault().cloned() {
            Some(fault) => Err(self.save_after_error(&mut session, Report::from_err(fault))),
            None => self.write_final_outputs(&mut session),
        }
    }

    fn start_session(&mut self, resume_path: Option<&Path>, start_time: Instant) -> Result<Session> {
        let scene = &self.loaded.scene;
        let options = self.build_options(start_time);
        let checkpoint = resume_path.map(Checkpoint::read).transpose().into_diagnostic()?;
        if let Some(checkpoint) = &checkpoint {
            // Checked before the scene is compiled, which can be slow.
            checkpoint
                .check(self.checkpoint_writer.get_or_compute_fingerprint(scene)?, options.shard)
                .into_diagnostic()?;
        }
        let session = match &mut self.frame_compiler {
            Some(compiler) => compiler
                .compile_frame(scene)
                .map_err(Into::into)
                .and_then(|compiled| Session::from_compiled(scene, compiled, &options)),
            None => Session::new(scene, &options),
        };
        let mut session = session.map_err(|error| terminal::attach_source_span(self.loaded, error))?;
        if let Some((checkpoint, path)) = checkpoint.zip(resume_path) {
            session.resume(checkpoint, self.checkpoint_writer.get_or_compute_fingerprint(scene)?).into_diagnostic()?;
            self.checkpoint_writer.record_resume_path(path);
        }
        Ok(session)
    }

    fn build_options(&self, start_time: Instant) -> Options {
        let args = self.args;
        let defaults = Options::default();
        let pixel_count: f64 = self.loaded.scene.film.window().1.map(f64::from).iter().product();
        let write_time = estimate_write_time(self.outputs.paths(), pixel_count, args.image.layers)
            + estimate_denoising_time(
                self.loaded.scene.film.denoise.filter(|_| self.outputs.paths().next().is_some()),
                pixel_count,
            );
        Options {
            time: args.time.map(|time| time.saturating_sub(write_time).max(time / 2)),
            noise: args.noise,
            samples: args.samples.spp,
            shard: args.shard.unwrap_or(Shard::WHOLE),
            started: Some(start_time),
            layers: args.image.layers,
            memory: args.memory.unwrap_or(defaults.memory),
            device: args.device.device,
            cancel: signals::get_cancel_token(),
        }
    }

    fn write_intermediate_outputs(&mut self, session: &mut Session) -> Result<()> {
        let save_result = self.save_checkpoint(session);
        let writes_images = self.frame_number.is_none() && self.outputs.paths().next().is_some();
        save_result.and(if writes_images { self.write_images(&self.resolve_output(session)) } else { Ok(()) })
    }

    /// With layers, this also hashes the scene's files for the EXR header.
    fn resolve_output(&self, session: &Session) -> Rendered {
        let mut rendered = session.rendered();
        if let Some(fingerprint) = self.args.image.layers.then(|| Fingerprint::of(&self.loaded.scene).ok()).flatten() {
            fingerprint.add_to_metadata(&mut rendered.metadata);
        }
        rendered
    }

    fn write_images(&self, rendered: &Rendered) -> Result<()> {
        self.outputs.write_images(rendered, &self.loaded.scene.film.look())
    }

    /// Saves the checkpoint. If that fails, saves it in the recovery directory and returns an error that says so.
    fn save_checkpoint(&mut self, session: &mut Session) -> Result<()> {
        let scene = &self.loaded.scene;
        let writer = &mut self.checkpoint_writer;
        writer.save_checkpoint(session, scene).map_err(|error| {
            let failed_path = writer.path().to_owned();
            self.recovery_directory.recover_file(&failed_path, error, |path| writer.write_copy(session, scene, path))
        })
    }

    /// Writes each image, in the recovery directory if its own path fails. Returns an error for each such failure.
    fn write_final_images(&mut self, rendered: &Rendered) -> Vec<Report> {
        let look = self.loaded.scene.film.look();
        let errors = self.outputs.iter().filter_map(|output| {
            let write_image = |path: &Path| write_rendered(output.with_path(path), rendered, &look);
            let error = write_image(output.path()).err()?;
            Some(self.recovery_directory.recover_file(output.path(), error, write_image))
        });
        errors.collect()
    }

    /// Saves a checkpoint of any batches completed before `fault`, and returns `fault` with the result as context.
    fn save_after_error(mut self, session: &mut Session, fault: Report) -> Report {
        if session.progress().samples == 0 {
            return fault;
        }
        let save_result = self.save_checkpoint(session);
        fault.wrap_err(match save_result {
            Ok(()) => format!(
                "the render so far is in {}, and any device can resume it",
                self.checkpoint_writer.path().display()
            ),
            Err(error) => format!("the render so far could not be saved as requested: {error}"),
        })
    }

    /// Writes the checkpoint and the images, attempting each even if another fails, and prints the summary.
    fn write_final_outputs(mut self, session: &mut Session) -> Result<()> {
        let interrupted = session.progress().fraction < 1.0;
        let writes_checkpoint = interrupted || (self.frame_number.is_none() && self.checkpoint_writer.is_in_use());
        let writes_images = !interrupted || self.frame_number.is_none();
        // The checkpoint is written first, because SIGTERM is often followed by SIGKILL.
        let save_error = if writes_checkpoint { self.save_checkpoint(session).err() } else { None };
        let rendered = self.resolve_output(session);
        // The session's own warnings have been printed, and the report prints that of the summary.
        let is_new = |warning: &&String| {
            !session.warnings().contains(warning)
                && rendered.summary.format_non_finite_warning().as_ref() != Some(warning)
        };
        terminal::print_warnings(&rendered.warnings.iter().filter(is_new).cloned().collect::<Vec<_>>());
        let image_errors = if writes_images { self.write_final_images(&rendered) } else { Vec::new() };
        let mut messages: Vec<_> = image_errors.iter().chain(&save_error).map(Report::to_string).collect();
        if !messages.is_empty() {
            if writes_checkpoint && save_error.is_none() {
                messages.push(format!("the render's checkpoint is {}", self.checkpoint_writer.path().display()));
            }
            return Err(miette!("{}", messages.join("\n")));
        }
        if !writes_checkpoint {
            // Only a frame has a checkpoint to remove. Its images have fingerprints, so they have been synced.
            self.checkpoint_writer.remove_checkpoint();
        }
        let render_report = RenderReport {
            summary: &rendered.summary,
            frame: self.frame_number,
            interrupted,
            image_paths: self.outputs.paths().filter(|_| writes_images).collect(),
            checkpoint_path: writes_checkpoint.then(|| self.checkpoint_writer.path()),
        };
        report::print_report(&render_report, &self.args.verbosity)
    }
}
