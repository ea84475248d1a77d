//! Compiles participating media into the kernel's buffers.

mod majorant_grid;
mod sea_water;
#[cfg(test)]
mod tests;

use glam::{Affine3A, DAffine3};

use super::CompileError;
use crate::formats::load_grid;
use crate::kernel::math::{INVALID_INDEX, Rgb};
use crate::kernel::medium::{
    AlbedoField, ColorStop, DensityBounds, DensityField, FractalNoise, Media, Medium, PhaseFunction, Volume, VoxelGrid,
};
use crate::scene::{self, GridData, Invalid};

/// Owns the buffers behind [`Media`].
#[derive(Clone, Debug, Default)]
pub struct MediumBuffers {
    media: Vec<Medium>,
    volumes: Vec<Volume>,
    voxels: Vec<f32>,
    density_bounds: Vec<DensityBounds>,
    color_stops: Vec<ColorStop>,
}

impl MediumBuffers {
    pub fn as_view(&self) -> Media<'_> {
        Media {
            media: &self.media,
            volumes: &self.volumes,
            voxels: &self.voxels,
            density_bounds: &self.density_bounds,
            color_stops: &self.color_stops,
        }
    }

    /// Adds a valid medium, reading its files, and returns its index. Indices are consecutive from 0.
    pub fn add_medium(&mut self, medium: &scene::Medium) -> Result<u32, CompileError> {
        let (absorption, scattering, anisotropy) = medium.coefficients();
        let absorption = Rgb::from(absorption);
        let scattering = Rgb::from(scattering);
        let is_heterogeneous = medium.density.is_some() || medium.albedo.is_some();
        let volume = if is_heterogeneous {
            self.add_volume(medium, absorption + scattering, scattering)?
        } else {
            INVALID_INDEX
        };
        self.media.push(Medium {
            sigma_a: absorption,
            sigma_s: scattering,
            phase_function: medium
                .resolve_backscatter()
                .map_or(PhaseFunction::from_anisotropy(anisotropy), sea_water::build_phase_function),
            volume,
        });
        Ok(self.media.len() as u32 - 1)
    }

    fn add_volume(&mut self, medium: &scene::Medium, extinction: Rgb, scattering: Rgb) -> Result<u32, CompileError> {
        let (density, cube_from_world) = match &medium.density {
            None => (DensityField::Constant, Affine3A::IDENTITY),
            Some(scene::medium::Density::Grid(grid)) => {
                let (grid, cube_from_world) = self.add_grid(grid)?;
                (DensityField::Grid(grid), cube_from_world)
            }
            Some(scene::medium::Density::Box(transform)) => {
                (DensityField::Box, transform.affine().inverse().as_affine3a())
            }
            Some(scene::medium::Density::Noise(noise)) => {
                (DensityField::Noise(compile_noise(noise)), noise.transform.affine().inverse().as_affine3a())
            }
        };
        let albedo = if let Some(grid) = &medium.albedo {
            let (grid, cube_from_world) = self.add_grid(grid)?;
            AlbedoField::Grid { grid, cube_from_world }
        } else if medium.color_map.is_empty() {
            AlbedoField::Constant(scattering / extinction.max(Rgb::splat(f32::MIN_POSITIVE)))
        } else {
            self.add_color_map(&medium.color_map)
        };
        let density_bounds_offset = self.density_bounds.len() as u32;
        let single_cell_volume = Volume {
            cube_from_world,
            albedo,
            density,
            majorant_resolution: glam::UVec3::ONE,
            density_bounds_offset,
            max_density: 0.0,
        };
        let (volume, density_bounds) =
            majorant_grid::build_majorant_grid(&self.as_view(), single_cell_volume, extinction.max_element())?;
        self.density_bounds.extend(density_bounds);
        self.volumes.push(volume);
        Ok(self.volumes.len() as u32 - 1)
    }

    fn add_color_map(&mut self, stops: &[scene::medium::ColorStop]) -> AlbedoField {
        let first_stop = self.color_stops.len() as u32;
        self.color_stops.extend(stops.iter().map(|stop| ColorStop {
            albedo: stop.color.rgb().into(),
            value: stop.value,
            density: stop.opacity,
        }));
        AlbedoField::ColorMapped { first_stop, stop_count: stops.len() as u32 }
    }

    /// Loads `grid`, and returns it with the transform from world space to its unit cube.
    fn add_grid(&mut self, grid: &scene::medium::Grid) -> Result<(VoxelGrid, Affine3A), CompileError> {
        let GridData { size, channels, values, bounds } =
            load_grid(&grid.file, grid.raw).map_err(CompileError::file)?;
        let file_error = |message| Err(Invalid::new(grid.file.display().to_string(), message).into());
        let mut world_from_cube = grid.transform.affine();
        if grid.use_file_bounds {
            let low = bounds.0.as_dvec3();
            let high = bounds.1.as_dvec3();
            if !(low.cmplt(high).all() && (high - low).is_finite()) {
                return file_error("the bounds in the file are empty, so use_file_bounds cannot be used");
            }
            world_from_cube *= DAffine3::from_translation(low) * DAffine3::from_scale(high - low);
        }
        let voxel_offset = self.voxels.len();
        if u32::try_from(voxel_offset + values.len()).is_err() {
            return file_error("the scene's grids hold more than 2^32 values in all");
        }
        if voxel_offset == 0 {
            self.voxels = values;
        } else {
            self.voxels.extend(values);
        }
        let kernel_grid = VoxelGrid {
            resolution: size.into(),
            channel_count: channels,
            voxel_offset: voxel_offset as u32,
            uses_nearest_filter: grid.nearest,
        };
        Ok((kernel_grid, world_from_cube.inverse().as_affine3a()))
    }
}

fn compile_noise(noise: &scene::medium::NoiseDensity) -> FractalNoise {
    // Noise values approximately follow a logistic distribution with mean 0.5 and this scale.
    const LOGISTIC_SCALE: f32 = 0.07;
    let &scene::medium::NoiseDensity { frequency, octaves, coverage, fade, seed, .. } = noise;
    let threshold = (0.5 + LOGISTIC_SCALE * ((1.0 - coverage) / coverage).ln()).clamp(0.0, 1.0);
    FractalNoise {
        frequency,
        octave_count: octaves,
        threshold,
        falloff_fraction: fade,
        seed: seed.wrapping_mul(octaves),
    }
}
