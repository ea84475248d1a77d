//! The contents of a checkpoint, independent of the format version.

use std::borrow::Cow;

use super::error::Refusal;
use super::fingerprint::Fingerprint;
use crate::render::session::shard::Shard;
use crate::render::session::state::SessionState;

#[derive(Debug)]
pub(in crate::render) struct CheckpointContents<'a> {
    pub fingerprint: Cow<'a, Fingerprint>,
    pub shard: Shard,
    pub light_names: Cow<'a, [String]>,
    pub state: Cow<'a, SessionState>,
}

impl CheckpointContents<'_> {
    /// Returns whether the film has samples without AOVs, which cannot be added later.
    pub fn is_missing_aovs(&self) -> bool {
        self.state.film.aovs.len() < self.state.film.pixels.len()
    }

    pub(super) fn validate(self) -> Result<Self, Refusal> {
        let SessionState { film, sample_densities, rel_mse_weights, .. } = &*self.state;
        let lengths = [sample_densities.len(), rel_mse_weights.len()];
        let is_valid = film.is_valid() && lengths.iter().all(|&length| length == 0 || length == film.pixel_count());
        if is_valid { Ok(self) } else { Err(Refusal::from_corruption("its pixel count does not match its resolution")) }
    }
}
