//! Saves a session to a checkpoint, and resumes from one.

use std::borrow::Cow;
use std::path::Path;

use super::Session;
use crate::render::checkpoint::{Checkpoint, CheckpointContents, CheckpointError, Fingerprint, Refusal};

impl Session {
    /// Writes the render so far to a checkpoint, atomically. `fingerprint` is that of the session's scene.
    pub fn save(&mut self, path: impl AsRef<Path>, fingerprint: &Fingerprint) -> Result<(), CheckpointError> {
        self.trace_surfaces_if_needed();
        // The file includes this run in `previous_runs_time`; the running session must not.
        let previous_runs_time = self.state.counters.previous_runs_time;
        self.state.counters.previous_runs_time += self.start_time.elapsed();
        let contents = CheckpointContents {
            fingerprint: Cow::Borrowed(fingerprint),
            shard: self.options.shard,
            light_names: Cow::Borrowed(&self.batch_runner.compiled_scene.light_names),
            state: Cow::Borrowed(&self.state),
        };
        let result = contents.write(path.as_ref());
        self.state.counters.previous_runs_time = previous_runs_time;
        result
    }

    /// Resumes a saved render in a session that has rendered no batch. `fingerprint` is that of the session's scene.
    ///
    /// The pilot passes are deterministic, so this session already has the saved one's preview. With the same options,
    /// the image is bit-identical to that of an uninterrupted render.
    pub fn resume(&mut self, checkpoint: Checkpoint, fingerprint: &Fingerprint) -> Result<(), CheckpointError> {
        checkpoint.check(fingerprint, self.options.shard)?;
        let Checkpoint { path, contents } = checkpoint;
        if self.options.layers && contents.is_missing_aovs() {
            return Err(Refusal::NoLayers.with_path(&path));
        }
        if contents.state.film.resolution != self.state.film.resolution
            || *contents.light_names != self.batch_runner.compiled_scene.light_names
        {
            return Err(Refusal::Changed("the way this release reads the scene".to_owned()).with_path(&path));
        }
        if !contents.state.adaptive_state.is_valid(contents.light_names.len()) {
            return Err(
                Refusal::Damaged("its adaptive state does not match its light count".to_owned()).with_path(&path)
            );
        }
        let initial_state = std::mem::replace(&mut self.state, contents.state.into_owned());
        if self.state.film.surfaces.get().is_none() {
            self.state.film.surfaces = initial_state.film.surfaces;
        }
        self.state.counters.merge(&initial_state.counters);
        self.batch_runner.rebuild_distributions(&self.state.adaptive_state);
        self.update_noise_estimate();
        Ok(())
    }
}
