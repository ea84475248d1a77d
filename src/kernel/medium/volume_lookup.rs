//! Evaluates a volume's fields against the scene's voxel and color stop tables.

use glam::Vec3;

use super::volume::VolumeProperties;
use super::{AlbedoField, ColorMap, ColorStop, DensityBounds, DensityField, Media, Volume};
use crate::kernel::math::{Rgb, channel_mean};

impl Media<'_> {
    /// Returns the density and albedo at the world-space `point`, which must be inside `volume`.
    #[inline]
    pub(super) fn eval_density_and_albedo(&self, volume: &Volume, point: Vec3) -> VolumeProperties {
        let cube_point = volume.cube_from_world.transform_point3(point);
        let value = match &volume.density {
            DensityField::Constant | DensityField::Box => Rgb::ONE,
            DensityField::Grid(grid) => grid.eval(self.voxels, cube_point),
            DensityField::Noise(noise) => Rgb::splat(noise.eval(cube_point)),
        };
        let albedo = match &volume.albedo {
            AlbedoField::Constant(albedo) => *albedo,
            AlbedoField::Grid { grid, cube_from_world } => {
                grid.eval(self.voxels, cube_from_world.transform_point3(point)).clamp(Rgb::ZERO, Rgb::ONE)
            }
            &AlbedoField::ColorMapped { first_stop, stop_count } => {
                let ColorStop { density, albedo, .. } =
                    self.get_color_map(first_stop, stop_count).eval(channel_mean(value));
                return VolumeProperties { density: Rgb::splat(density), albedo };
            }
        };
        VolumeProperties { density: value.max(Rgb::ZERO), albedo }
    }

    /// Returns bounds on the density in the box from `low` to `high`, in the volume's unit cube.
    pub fn compute_density_bounds(&self, volume: &Volume, low: Vec3, high: Vec3) -> DensityBounds {
        let value_bounds = match &volume.density {
            DensityField::Constant | DensityField::Box => (1.0, 1.0),
            DensityField::Grid(grid) => grid.compute_value_bounds(self.voxels, low, high),
            DensityField::Noise(noise) => noise.compute_value_bounds(low, high),
        };
        let (min_density, max_density) = match volume.albedo {
            AlbedoField::ColorMapped { first_stop, stop_count } => {
                self.get_color_map(first_stop, stop_count).compute_density_bounds(value_bounds)
            }
            _ => value_bounds,
        };
        DensityBounds { min: min_density.max(0.0), max: max_density.max(0.0) }
    }

    #[inline]
    fn get_color_map(&self, first_stop: u32, stop_count: u32) -> ColorMap<'_> {
        ColorMap(&self.color_stops[first_stop as usize..][..stop_count as usize])
    }
}
