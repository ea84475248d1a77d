//! Newton's method for the raster position at which a chain points at a light.

use glam::{Vec2, Vec3};

use super::chain::{Chain, ChainId, ChainTracer};
use crate::kernel::light::{LightInfo, LightSample};
use crate::kernel::math::Ray;
use crate::kernel::math::float::square;
use crate::kernel::shape::Intersector;

/// The first finite difference step, and its upper limit, in pixels. Powers of two add to a position without rounding.
const INITIAL_STEP: f32 = 0.125;
const MAX_STEP: f32 = 8.0;
const MAX_STEP_ATTEMPTS: u32 = 4;
/// A step must change the direction by at most this many radians, for the difference to be linear.
const MAX_DIFFERENCE: f32 = 0.01;
/// A step that changes it by less is enlarged, because rounding would dominate.
const MIN_DIFFERENCE: f32 = 2e-4;
/// The Jacobian is singular if it maps some step to less than this many radians, as for a flat mirror between an
/// orthographic camera and the sun.
const SINGULAR_DIFFERENCE: f32 = 2e-6;
/// The iteration has converged when its update is below this fraction of the step.
const RELATIVE_TOLERANCE: f32 = 1.0 / 16.0;
const MAX_ITERATIONS: u32 = 8;
/// The iteration fails this many pixels outside the filter's support.
const SEARCH_MARGIN: f32 = 0.5;

/// The rays of a chain at one raster position, and after a step along x and y.
pub(super) struct RayDifferential {
    ray: Ray,
    shifted_rays: [Ray; 2],
    steps: Vec2,
}

impl RayDifferential {
    /// Returns |det dr/dx| in steradians per pixel, for the direction to the light's centre. MIS weights use this
    /// because it does not depend on how the point on the light was sampled.
    pub fn compute_center_determinant(&self, light: &LightInfo) -> f32 {
        let [dx, dy] = self
            .shifted_rays
            .map(|ray| compute_center_residual(&ray, light) - compute_center_residual(&self.ray, light));
        dx.cross(dy).length() / self.steps.element_product().abs()
    }
}

#[inline]
fn compute_center_residual(ray: &Ray, light: &LightInfo) -> Vec3 {
    if light.is_distant { ray.direction } else { ray.direction - (light.center - ray.origin).normalize_or_zero() }
}

/// A raster position at which a chain points at a light sample.
pub(super) struct Root {
    pub raster: Vec2,
    /// Positions within this distance are the same root.
    pub tolerance: f32,
    pub chain: Chain,
    pub light_sample: LightSample,
    /// |det dr/dx| in steradians per pixel.
    pub determinant: f32,
    pub differential: RayDifferential,
}

/// The point of a light to solve for.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub light: u32,
    pub u: Vec2,
}

impl<T: Intersector> ChainTracer<'_, T> {
    #[inline(never)]
    pub fn sample_target(&self, target: Target, ray: &Ray) -> Option<LightSample> {
        self.integrator.scene.lights.sample_incident_radiance(target.light, ray.origin, target.u, ray.time)
    }

    /// Differentiates `chain`, which starts at `raster`. Returns `None` if it varies too fast to be resolved.
    #[inline(never)]
    pub fn differentiate_chain(&mut self, chain: &Chain, raster: Vec2, light: &LightInfo) -> Option<RayDifferential> {
        let ray = chain.state.ray;
        let (x_ray, x_step) = self.shift_chain(chain.id, raster, Vec2::X, &ray, light)?;
        let (y_ray, y_step) = self.shift_chain(chain.id, raster, Vec2::Y, &ray, light)?;
        Some(RayDifferential { ray, shifted_rays: [x_ray, y_ray], steps: Vec2::new(x_step, y_step) })
    }

    /// Returns the chain's ray after a step along `axis`, and that step. Failed steps alternate in sign, to avoid edges.
    fn shift_chain(
        &mut self,
        id: ChainId,
        raster: Vec2,
        axis: Vec2,
        ray: &Ray,
        light: &LightInfo,
    ) -> Option<(Ray, f32)> {
        let residual = compute_center_residual(ray, light);
        let mut step = INITIAL_STEP;
        let mut result = None;
        for _ in 0..MAX_STEP_ATTEMPTS {
            let shifted = self.replay_chain(id, raster + axis * step).map(|chain| chain.state.ray);
            let difference =
                shifted.map_or(f32::INFINITY, |ray| compute_center_residual(&ray, light).distance(residual));
            match shifted.filter(|_| difference <= MAX_DIFFERENCE) {
                Some(shifted) => result = Some((shifted, step)),
                None if result.is_some() => break,
                None => {
                    step *= -0.25;
                    continue;
                }
            }
            if difference >= MIN_DIFFERENCE || !(INITIAL_STEP..MAX_STEP).contains(&step) {
                break;
            }
            step *= 8.0;
        }
        result
    }

    /// Iterates from `chain`, which starts at `raster`, to a root near `pixel_center`.
    #[inline(never)]
    pub fn find_root(
        &mut self,
        mut chain: Chain,
        mut raster: Vec2,
        target: Target,
        pixel_center: Vec2,
    ) -> Option<Root> {
        let scene = self.integrator.scene;
        let light = scene.lights.get_info(target.light);
        for _ in 0..MAX_ITERATIONS {
            let light_sample = self.sample_target(target, &chain.state.ray)?;
            let residual = chain.state.ray.direction - light_sample.direction;
            let differential = self.differentiate_chain(&chain, raster, &light)?;
            let mut columns = [Vec3::ZERO; 2];
            for (axis, ray) in differential.shifted_rays.iter().enumerate() {
                let direction =
                    if light.is_distant { light_sample.direction } else { self.sample_target(target, ray)?.direction };
                columns[axis] = (ray.direction - direction - residual) / differential.steps[axis];
            }
            // The least-squares solution of columns × update = -residual.
            let (normal, determinant) = columns[0].cross(columns[1]).normalize_and_length();
            let update = -Vec2::new(residual.cross(columns[1]).dot(normal), columns[0].cross(residual).dot(normal))
                / determinant;
            raster += update;
            let is_near_pixel =
                (raster - pixel_center).abs().cmplt(Vec2::splat(scene.camera.filter().radius() + SEARCH_MARGIN)).all();
            let differences = Vec2::new(columns[0].length(), columns[1].length()) * differential.steps.abs();
            let least_difference = determinant * differential.steps.element_product().abs() / differences.max_element();
            if !(is_near_pixel && least_difference > SINGULAR_DIFFERENCE) {
                return None;
            }
            let tolerance = RELATIVE_TOLERANCE * differential.steps.abs();
            if update.abs().cmple(tolerance).all() && residual.length_squared() < square(MAX_DIFFERENCE) {
                let tolerance = 4.0 * tolerance.max_element();
                return Some(Root { raster, tolerance, chain, light_sample, determinant, differential });
            }
            chain = self.replay_chain(chain.id, raster)?;
        }
        None
    }
}
