//! Builds the majorant grid of a heterogeneous medium: density bounds per cell.

use glam::{UVec3, Vec3};
use rayon::prelude::*;

use crate::kernel::medium::{DensityBounds, DensityField, Media, Volume};
use crate::scene::Invalid;
use crate::scene::limits::MAX_OPTICAL_DEPTH;

/// Finer grids cost more to build and traverse than their tighter bounds save.
const MAX_GRID_MAJORANT_RESOLUTION: u32 = 48;
const MAX_NOISE_MAJORANT_RESOLUTION: u32 = 24;

/// Returns `volume` with cells about one mean free path wide at its maximum density, and each cell's density bounds.
pub(super) fn build_majorant_grid(
    media: &Media,
    volume: Volume,
    extinction: f32,
) -> Result<(Volume, Vec<DensityBounds>), Invalid> {
    let max_density = media.compute_density_bounds(&volume, Vec3::ZERO, Vec3::ONE).max;
    let max_resolution = match volume.density {
        DensityField::Constant | DensityField::Box => UVec3::ONE,
        DensityField::Grid(grid) => (grid.resolution / 2).clamp(UVec3::ONE, UVec3::splat(MAX_GRID_MAJORANT_RESOLUTION)),
        DensityField::Noise(_) => UVec3::splat(MAX_NOISE_MAJORANT_RESOLUTION),
    };
    let edges = volume.cube_from_world.matrix3.inverse();
    let lengths = Vec3::new(edges.x_axis.length(), edges.y_axis.length(), edges.z_axis.length());
    let optical_depths = lengths * extinction * max_density;
    if volume.density.is_heterogeneous() && !optical_depths.cmple(Vec3::splat(MAX_OPTICAL_DEPTH)).all() {
        let depth = optical_depths.max_element();
        let message =
            format!("a density is {depth:e} mean free paths across, over {MAX_OPTICAL_DEPTH:e}; lower its `scale`");
        return Err(Invalid::new("media", message));
    }
    let resolution = optical_depths.ceil().as_uvec3().clamp(UVec3::ONE, max_resolution);
    let density_bounds = (0..resolution.element_product())
        .into_par_iter()
        .map(|index| {
            let cell = UVec3::new(
                index % resolution.x,
                index / resolution.x % resolution.y,
                index / (resolution.x * resolution.y),
            );
            media.compute_density_bounds(
                &volume,
                cell.as_vec3() / resolution.as_vec3(),
                (cell + 1).as_vec3() / resolution.as_vec3(),
            )
        })
        .collect();
    Ok((Volume { majorant_resolution: resolution, max_density, ..volume }, density_bounds))
}
