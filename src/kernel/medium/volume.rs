//! Spatially varying density and albedo: σt(p) = density(p) (`sigma_a` + `sigma_s`), and σs(p) = albedo(p) σt(p).

use glam::{Affine3A, UVec3, Vec3};

use super::{FractalNoise, VoxelGrid};
use crate::kernel::math::Rgb;

/// A factor on a medium's coefficients. Heterogeneous fields are 0 outside the unit cube.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum DensityField {
    Constant,
    Grid(VoxelGrid),
    Noise(FractalNoise),
    /// 1 inside the unit cube.
    Box,
}

impl DensityField {
    #[inline]
    pub fn is_heterogeneous(&self) -> bool {
        !matches!(self, Self::Constant)
    }
}

/// The single-scattering albedo, σs / σt.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum AlbedoField {
    Constant(Rgb),
    Grid {
        grid: VoxelGrid,
        cube_from_world: Affine3A,
    },
    /// A color map, as a range of `Media::color_stops`. It also remaps the density.
    ColorMapped {
        first_stop: u32,
        stop_count: u32,
    },
}

/// Bounds on every channel of the density within one cell.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct DensityBounds {
    pub min: f32,
    pub max: f32,
}

/// The values of a volume's fields at one point.
pub(super) struct VolumeProperties {
    pub density: Rgb,
    pub albedo: Rgb,
}

/// The spatially varying part of a medium.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Volume {
    pub cube_from_world: Affine3A,
    pub albedo: AlbedoField,
    pub density: DensityField,
    /// The resolution of the majorant grid. Each cell has one [`DensityBounds`], with x varying fastest.
    pub majorant_resolution: UVec3,
    pub density_bounds_offset: u32,
    pub max_density: f32,
}

impl Volume {
    #[inline]
    pub(super) fn contains(&self, point: Vec3) -> bool {
        !self.density.is_heterogeneous()
            || (self.cube_from_world.transform_point3(point) - 0.5).abs().max_element() <= 0.5
    }
}
