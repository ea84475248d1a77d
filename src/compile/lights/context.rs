//! The name and animation of an entry of the scene's `lights`.

use glam::Affine3A;

use super::LightSceneIndex;
use crate::compile::motion::TransformTrack;
use crate::kernel::shape::TransformKey;

/// One entry of the scene's lights.
pub(super) struct LightContext {
    pub scene_index: LightSceneIndex,
    pub field_path: String,
    pub transform_track: TransformTrack,
}

impl LightContext {
    /// Returns the animation keys and the transform to bake into the light. A static light has no keys.
    pub fn get_keys_and_static_transform(&self) -> (&[TransformKey], Affine3A) {
        if self.transform_track.as_view().is_animated() {
            (&self.transform_track.0, Affine3A::IDENTITY)
        } else {
            (&[], self.transform_track.as_view().interpolate_affine(0.0))
        }
    }

    pub fn iter_key_transforms(&self) -> impl Iterator<Item = Affine3A> {
        self.transform_track.0.iter().map(|key| self.transform_track.as_view().interpolate_affine(key.time))
    }
}
