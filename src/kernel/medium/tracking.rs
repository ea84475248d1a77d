//! Null-collision tracking through heterogeneous media, over a grid of local majorants.
//!
//! In each cell, tentative collisions occur at the rate of the cell's majorant, which bounds σt = σa + σs. Both
//! estimators are unbiased.

use glam::{IVec3, Vec3};

use super::homogeneous::{eval_transmittance, sample_optical_depth};
use super::volume::VolumeProperties;
use super::{DensityBounds, DistanceSample, Media, Medium, Volume};
use crate::kernel::math::{Bounds, Ray, Rgb};
use crate::kernel::sampling::Rng;

/// Russian roulette applies to a transmittance estimate below this value.
const TRANSMITTANCE_RR_THRESHOLD: f32 = 0.05;

impl Media<'_> {
    /// Spectral tracking (Kutz, Habel, Li and Novák 2017). The probabilities of scattering and of a null collision are
    /// proportional to their weights dotted with `throughput`.
    pub(super) fn sample_heterogeneous_distance(
        &self,
        medium: &Medium,
        volume: &Volume,
        ray: &Ray,
        throughput: Rgb,
        u: f32,
        rng: &mut Rng,
    ) -> DistanceSample {
        let sigma_t = medium.sigma_t();
        let mut weight = Rgb::ONE;
        let mut optical_depth = sample_optical_depth(u);
        let throughput = if throughput == Rgb::ZERO { Rgb::ONE } else { throughput.abs() };
        for mut segment in MajorantIterator::new(volume, self.density_bounds, ray) {
            let majorant = sigma_t.max_element() * segment.density_bounds.max;
            while let Some(distance) = segment.advance_to_collision(majorant, &mut optical_depth) {
                let VolumeProperties { density, albedo } = self.eval_density_and_albedo(volume, ray.point_at(distance));
                let real_fraction = (sigma_t * density / majorant).min(Rgb::ONE);
                let scatter_weight = weight * real_fraction * albedo;
                let null_weight = weight * (1.0 - real_fraction);
                let scatter_score = scatter_weight.dot(throughput);
                let null_score = null_weight.dot(throughput);
                let score_sum = scatter_score + null_score;
                let u = rng.next_2d();
                if u.x * score_sum < scatter_score {
                    return DistanceSample {
                        distance: Some(distance),
                        weight: scatter_weight * (score_sum / scatter_score),
                    };
                }
                if null_score < f32::MIN_POSITIVE {
                    return DistanceSample { distance: None, weight: Rgb::ZERO };
                }
                weight = null_weight * (score_sum / null_score);
                optical_depth = sample_optical_depth(u.y);
            }
        }
        DistanceSample { distance: None, weight }
    }

    /// Residual ratio tracking (Novák, Selle and Jarosz 2014), with each cell's minimum density as the control:
    /// T = exp(-∫ σ_control dt) × Π (1 - (σt - σ_control) / residual majorant).
    pub(super) fn estimate_heterogeneous_transmittance(
        &self,
        medium: &Medium,
        volume: &Volume,
        ray: &Ray,
        rng: &mut Rng,
    ) -> Rgb {
        let sigma_t = medium.sigma_t();
        let mut residual_transmittance = Rgb::ONE;
        let mut control_density_integral = 0.0;
        let mut optical_depth = sample_optical_depth(rng.next_1d());
        for mut segment in MajorantIterator::new(volume, self.density_bounds, ray) {
            let DensityBounds { min: min_density, max: max_density } = segment.density_bounds;
            control_density_integral += min_density * segment.length;
            let majorant = sigma_t.max_element() * (max_density - min_density);
            while let Some(distance) = segment.advance_to_collision(majorant, &mut optical_depth) {
                let density = self.eval_density_and_albedo(volume, ray.point_at(distance)).density;
                let residual = sigma_t * (density - min_density);
                residual_transmittance *= (1.0 - residual / majorant).clamp(Rgb::ZERO, Rgb::ONE);
                let survival_probability = residual_transmittance.max_element() / TRANSMITTANCE_RR_THRESHOLD;
                let u = rng.next_2d();
                if survival_probability <= u.x {
                    return Rgb::ZERO;
                }
                residual_transmittance /= survival_probability.min(1.0);
                optical_depth = sample_optical_depth(u.y);
            }
        }
        residual_transmittance * eval_transmittance(sigma_t, control_density_integral)
    }
}

/// The segment of a ray within one cell of the majorant grid.
struct MajorantSegment {
    t_min: f32,
    length: f32,
    /// Relative to `t_min`, so that steps much shorter than the ray are not lost to rounding.
    t_offset: f32,
    density_bounds: DensityBounds,
}

impl MajorantSegment {
    /// Returns the ray distance at which `optical_depth` is reached at the rate `majorant`. If that is beyond this
    /// segment, subtracts the segment's optical depth and returns `None`.
    #[inline]
    fn advance_to_collision(&mut self, majorant: f32, optical_depth: &mut f32) -> Option<f32> {
        let remaining_depth = majorant * (self.length - self.t_offset).max(0.0);
        if *optical_depth >= remaining_depth {
            *optical_depth -= remaining_depth;
            return None;
        }
        self.t_offset = (self.t_offset + *optical_depth / majorant).max(self.t_offset.next_up());
        Some(self.t_min + self.t_offset.min(self.length))
    }
}

/// Iterates over the cells along a ray by 3D DDA (Amanatides and Woo 1987).
struct MajorantIterator<'a> {
    density_bounds: &'a [DensityBounds],
    resolution: IVec3,
    cell: IVec3,
    cell_step: IVec3,
    /// The ray distance of the next cell boundary on each axis; `delta_t` is the distance between boundaries.
    next_crossing_t: Vec3,
    delta_t: Vec3,
    t_min: f32,
    t_max: f32,
}

impl<'a> MajorantIterator<'a> {
    #[inline]
    fn new(volume: &Volume, density_bounds: &'a [DensityBounds], ray: &Ray) -> Self {
        let resolution = volume.majorant_resolution.as_ivec3();
        let scale = volume.majorant_resolution.as_vec3();
        let origin = volume.cube_from_world.transform_point3(ray.origin) * scale;
        let direction = volume.cube_from_world.transform_vector3(ray.direction) * scale;
        let grid_ray = Ray { origin, direction, ..*ray };
        let (t_min, t_max) = Bounds { min: Vec3::ZERO, max: scale }.clip_ray(&grid_ray).unwrap_or((0.0, 0.0));
        let cell = grid_ray.point_at(t_min).as_ivec3().clamp(IVec3::ZERO, resolution - 1);
        let is_positive = direction.cmpgt(Vec3::ZERO);
        let next_planes = IVec3::select(is_positive, cell + 1, cell).as_vec3();
        Self {
            density_bounds: &density_bounds[volume.density_bounds_offset as usize..],
            resolution,
            cell,
            cell_step: IVec3::select(is_positive, IVec3::ONE, IVec3::NEG_ONE),
            next_crossing_t: Vec3::select(
                direction.cmpeq(Vec3::ZERO),
                Vec3::INFINITY,
                (next_planes - origin) / direction,
            ),
            delta_t: direction.abs().recip(),
            t_min,
            t_max,
        }
    }
}

impl Iterator for MajorantIterator<'_> {
    type Item = MajorantSegment;

    #[inline]
    fn next(&mut self) -> Option<MajorantSegment> {
        if self.t_min >= self.t_max {
            return None;
        }
        let density_bounds = self.density_bounds
            [((self.cell.z * self.resolution.y + self.cell.y) * self.resolution.x + self.cell.x) as usize];
        let axis = self.next_crossing_t.min_position();
        let t_min = self.t_min;
        self.t_min = self.next_crossing_t[axis].max(t_min).min(self.t_max);
        self.next_crossing_t[axis] += self.delta_t[axis];
        self.cell[axis] += self.cell_step[axis];
        if !(0..self.resolution[axis]).contains(&self.cell[axis]) {
            self.t_max = self.t_min;
        }
        Some(MajorantSegment { t_min, length: self.t_min - t_min, t_offset: 0.0, density_bounds })
    }
}
