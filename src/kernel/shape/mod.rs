//! Shapes: ray intersection, surface interactions and area sampling.
//!
//! Static shapes with one instance are stored in world space. All others are stored in shape space, where the shape's
//! axis is Y. Rays are transformed without normalisation, so hit distances are equal in both spaces.

mod azimuth;
pub mod bvh;
mod coincidence;
mod cone;
mod disc;
mod geometry;
mod hit;
mod interaction;
mod mandelbulb;
mod menger;
mod mesh;
mod mesh_surface;
mod plane;
mod sampling;
mod sdf;
mod sphere;
mod transform;
pub mod triangle;
mod visibility;
mod wave_band;
mod waves;

pub use coincidence::RELATIVE_SEARCH_RANGE;
pub use cone::Cone;
pub use disc::Disc;
pub use geometry::{Geometry, Object, ShapeKind, TransformMode};
pub use hit::{Hit, Intersector, Occlusion};
pub use interaction::{SurfaceAttributes, SurfaceInteraction};
pub use mandelbulb::Mandelbulb;
pub use menger::MengerSponge;
pub use mesh::{AreaCdfEntry, MAX_UV_SETS, Mesh};
pub use sphere::Sphere;
pub use transform::{AnimatedTransform, Transform, TransformKey};
pub use visibility::{RayClass, Visibility};
pub use wave_band::{SineWave, WAVE_TILE_RESOLUTION, WaveBand, WaveSample, WaveSource, WaveTile};
pub use waves::{EdgeLengthField, Viewpoint, WaveShading, WaveSurface, Waves, eval_normal_cdf};

use super::math::INVALID_INDEX;

/// The largest relative error of one `f32` operation.
pub const UNIT_ROUNDOFF: f32 = f32::EPSILON / 2.0;

/// The material, light and medium interface of an object. Each is an index or `INVALID_INDEX`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectBindings {
    pub material: u32,
    pub light: u32,
    pub medium_interface: u32,
}

impl Default for ObjectBindings {
    fn default() -> Self {
        Self { material: INVALID_INDEX, light: INVALID_INDEX, medium_interface: INVALID_INDEX }
    }
}
