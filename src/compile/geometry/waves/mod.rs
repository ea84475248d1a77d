//! Water surfaces whose detail follows the camera: an `Ocean`, and a `Water` too large for a uniform grid.
//!
//! The waves are a list of bands that depends on the shape and the time alone. The mesh is displaced by the bands that
//! its edges resolve, and the kernel applies the others at each hit.

mod buffers;
mod field;
mod mesh;
mod ocean;
mod spectrum;
mod tessellation;
#[cfg(test)]
mod tests;
mod tile;
mod view;
mod water;

pub(super) use buffers::WaveBuffers;
pub(super) use field::WaveField;
pub(super) use view::WaveView;

use super::mesh::TriangleMesh;
use crate::scene::Shape;

/// Returns the mesh and the waves of `shape`, both relative to `view.origin`, or `None` if it is no water surface.
pub(super) fn build_wave_surface(
    shape: &Shape,
    view: &WaveView,
    shutter_interval: [f32; 2],
) -> Option<(TriangleMesh, WaveField)> {
    let mut field = match shape {
        Shape::Ocean(ocean) => ocean::build_ocean_field(ocean, view.origin, shutter_interval),
        Shape::Water(water) => water::build_water_field(water, view.origin, shutter_interval),
        _ => return None,
    };
    let mesh = mesh::build_wave_mesh(&mut field, view);
    Some((mesh, field))
}
