//! The result of sampling one layer.

use glam::Vec3;

use crate::kernel::bsdf::{BsdfSample, LobeType};

pub(super) enum LobeSample {
    /// Weighted as if the layer were alone.
    Specular(BsdfSample),
    /// Its weight depends on the lobes of `lobe_type` in every layer.
    NonSpecular { wi: Vec3, lobe_type: LobeType },
}
