//! One glint sample: traces a tree of specular chains, and adds the lights that they hit or can be connected to.

use core::f32::consts::PI;

use glam::{UVec2, Vec2, Vec3, Vec4Swizzles};

use super::chain::{Chain, ChainTracer};
use super::solver::{RayDifferential, Root, Target};
use crate::kernel::camera::PixelFootprint;
use crate::kernel::integrator::mis::power_heuristic;
use crate::kernel::integrator::path_stack::PathStack;
use crate::kernel::integrator::{Integrator, MAX_EXHAUSTIVE_LIGHT_COUNT, PathObserver};
use crate::kernel::light::{LightInfo, LightSample};
use crate::kernel::math::float::square;
use crate::kernel::math::{INVALID_INDEX, Rgb};
use crate::kernel::sampling::{Rng, Sampler, SamplerKind, hash_pair};
use crate::kernel::shape::{Intersector, Occlusion, SurfaceInteraction};

/// A chain seeds Newton's method if it points within this many radians of the light.
const MAX_SEED_ANGLE: f32 = 0.25;
/// After flat surfaces it must also be within this many filter radii of the root, which covers the filter's diagonal.
const SEED_DISTANCE_PER_FILTER_RADIUS: f32 = 4.0;
/// Where a chain varies too fast to be differentiated, a delta light has this angular radius. The image there is far
/// finer than a pixel, so this regularisation (Kaplanyan and Dachsbacher 2013) does not blur it.
const REGULARIZATION_ANGLE: f32 = 0.2;
/// Upper limit of the blur of the filter's edge, in pixels.
const MAX_EDGE_BLUR: f32 = 0.25;
/// Upper limit of the trials that estimate a root's reciprocal probability.
const MAX_TRIAL_COUNT: u32 = 4096;

struct GlintTracer<'a, T, W> {
    observer: &'a mut W,
    chains: ChainTracer<'a, T>,
    pixel_center: Vec2,
    raster: Vec2,
    filter_weight: f32,
    /// xy samples a point on a light, and z selects the light.
    u_light: Vec3,
    /// For the trials.
    rng: Rng,
    radiance: Rgb,
    has_found_source: bool,
}

/// The result of one glint sample.
#[derive(Clone, Copy, Debug, Default)]
pub struct GlintSample {
    pub radiance: Rgb,
    pub cost: u32,
    /// Whether any chain was in a position to show a glint.
    pub has_found_source: bool,
}

impl<T: Intersector> Integrator<'_, T> {
    /// Traces glint sample `sample_index` of a pixel. Each `sequence` is independent of the others, and of the camera
    /// samples.
    #[inline(never)]
    pub fn trace_glint_sample(
        &self,
        observer: &mut impl PathObserver,
        pixel: UVec2,
        sequence: u32,
        sample_index: u64,
    ) -> GlintSample {
        let seed = hash_pair(self.params.seed, sequence.into());
        let mut sampler =
            Sampler::new(SamplerKind::Sobol, seed, u64::from(pixel.y) << 32 | u64::from(pixel.x), sample_index);
        let u = sampler.get_4d(0);
        let time_wavelength = self.params.strata.sample(self.scene.camera.shutter(), &mut sampler, false);
        let u_light = sampler.get_4d(2);
        let (offset, filter_weight) = self.scene.camera.filter().sample(u.xy());
        let pixel_center = pixel.as_vec2() + 0.5;
        let mut tracer = GlintTracer {
            observer,
            chains: ChainTracer {
                integrator: self,
                time_wavelength,
                u_lens: u.zw(),
                u_first_lobe: u_light.w,
                seed: sampler.rng.next_u64(),
                cost: 0,
            },
            pixel_center,
            raster: pixel_center + offset,
            filter_weight,
            u_light: u_light.xyz(),
            rng: sampler.rng,
            radiance: Rgb::ZERO,
            has_found_source: false,
        };
        tracer.trace_tree();
        GlintSample { radiance: tracer.radiance, cost: tracer.chains.cost, has_found_source: tracer.has_found_source }
    }
}

impl<T: Intersector, W: PathObserver> GlintTracer<'_, T, W> {
    fn trace_tree(&mut self) {
        let mut pending = PathStack::new();
        let mut next = self.chains.start_chain(self.raster);
        while let Some(chain) = next.or_else(|| pending.pop()) {
            let surface = self.chains.find_surface(&chain.state.ray);
            if chain.state.depth > 1 {
                self.add_emitter_hits(&chain, surface.as_ref());
                self.add_connections(&chain, surface.map_or(f32::INFINITY, |(_, distance)| distance));
            }
            next = match surface.map(|(point, distance)| self.chains.extend_chain(&chain, point, distance)) {
                // The weaker branch goes first. It has at most half the throughput, which bounds the stack's depth.
                Some([Some(first), Some(second)]) => {
                    let get_strength = |chain: &Chain| chain.state.throughput.max_element() * square(chain.state.eta);
                    let [weak, strong] =
                        if get_strength(&first) < get_strength(&second) { [first, second] } else { [second, first] };
                    pending.push(strong);
                    Some(weak)
                }
                Some([first, second]) => first.or(second),
                None => None,
            };
        }
    }

    #[inline]
    fn connects_to_all_lights(&self) -> bool {
        self.chains.integrator.scene.lights.light_count() <= MAX_EXHAUSTIVE_LIGHT_COUNT
    }

    /// Returns the probability that a chain which ends at `origin` is connected to `light`.
    fn get_selection_pmf(&self, light: u32, origin: Vec3) -> f32 {
        let lights = &self.chains.integrator.scene.lights;
        if self.connects_to_all_lights() { 1.0 } else { lights.selection_pmf(light, origin, Vec3::ZERO) }
    }

    /// Returns the pdf of a connection per pixel, where that of a hit is about 1. A root is found from the part of the
    /// pixel whose chains point within `MAX_SEED_ANGLE` of it.
    fn compute_connection_pdf(&self, light: u32, light_pdf: f32, origin: Vec3, differential: &RayDifferential) -> f32 {
        let info = self.chains.integrator.scene.lights.get_info(light);
        let solid_angle = differential.compute_center_determinant(&info).min(PI * square(MAX_SEED_ANGLE));
        light_pdf * self.get_selection_pmf(light, origin) * solid_angle
    }

    fn add_radiance(&mut self, chain: &Chain, light: u32, distance: f32, radiance: Rgb) {
        let transmittance = self.chains.estimate_transmittance(chain, distance);
        let contribution = chain.state.throughput * chain.state.wavelength_weight * transmittance * radiance;
        self.radiance += contribution;
        self.observer.record_group_radiance(self.chains.integrator.scene.lights.get_info(light).group, contribution);
    }

    fn add_emitter_hits(&mut self, chain: &Chain, surface: Option<&(SurfaceInteraction, f32)>) {
        let Integrator { scene, intersector, .. } = *self.chains.integrator;
        let lights = &scene.lights;
        let ray = chain.state.ray;
        if let Some((point, distance)) = surface {
            scene.geometry.for_each_merged_surface(intersector, point, ray.time, |surface| {
                let light = scene.geometry.get_bindings(surface.object).light;
                if light != INVALID_INDEX {
                    let radiance = lights.eval_emitted_radiance(light, surface, -ray.direction, ray.time);
                    self.add_hit(
                        chain,
                        light,
                        *distance,
                        radiance,
                        lights.area_light_pdf(light, ray.origin, surface, ray.time),
                    );
                }
            });
        } else if lights.backdrops.is_empty() {
            for &light in lights.distant_lights().iter().filter(|&&light| lights.get_info(light).casts_glints) {
                let sample = lights.eval_distant_light(light, ray.origin, ray.direction, ray.time);
                self.add_hit(chain, light, ray.t_max, sample.radiance, sample.pdf);
            }
        }
    }

    #[inline(never)]
    fn add_hit(&mut self, chain: &Chain, light: u32, distance: f32, radiance: Rgb, light_pdf: f32) {
        let lights = &self.chains.integrator.scene.lights;
        let origin = chain.state.ray.origin;
        if radiance != Rgb::ZERO && lights.is_glint_source(light, origin, light_pdf) {
            let differential = self.chains.differentiate_chain(chain, self.raster, &lights.get_info(light));
            let connection_pdf = differential
                .map_or(0.0, |differential| self.compute_connection_pdf(light, light_pdf, origin, &differential));
            self.add_radiance(
                chain,
                light,
                distance,
                radiance * (self.filter_weight * power_heuristic(1.0, connection_pdf)),
            );
        }
    }

    /// Returns the one light that a chain which ends at `origin` is connected to, if there are many.
    fn select_light(&self, origin: Vec3) -> Option<u32> {
        let bvh = &self.chains.integrator.scene.lights.bvh;
        bvh.sample_light(origin, Vec3::ZERO, self.u_light.z).map(|(light, _)| light)
    }

    /// `free_distance` is the distance from the end of `chain` to the next surface.
    fn add_connections(&mut self, chain: &Chain, free_distance: f32) {
        let lights = &self.chains.integrator.scene.lights;
        let origin = chain.state.ray.origin;
        let candidates = match self.connects_to_all_lights() {
            true => 0..lights.light_count(),
            false => self.select_light(origin).map_or(0..0, |light| light..light + 1),
        };
        for light in candidates.filter(|&light| lights.may_be_glint_source(light, origin)) {
            self.has_found_source = true;
            if let Some(sample) = self.sample_near_ray(chain, light, |_| free_distance) {
                self.add_connection(chain, &sample);
            }
        }
    }

    /// Returns the sample of `light` if `chain` is a seed for it: it points close to it, and is not blocked early.
    #[inline]
    fn sample_near_ray(
        &mut self,
        chain: &Chain,
        light: u32,
        get_free_distance: impl FnOnce(&mut Self) -> f32,
    ) -> Option<LightSample> {
        let lights = &self.chains.integrator.scene.lights;
        let ray = &chain.state.ray;
        let sample = self.chains.sample_target(Target { light, u: self.u_light.truncate() }, ray)?;
        let PixelFootprint { width, spread_angle } = chain.footprint;
        let seed_distance = SEED_DISTANCE_PER_FILTER_RADIUS * self.chains.integrator.scene.camera.filter().radius();
        let max_angle = (seed_distance * (spread_angle + width / sample.distance)).min(MAX_SEED_ANGLE);
        let is_seed = ray.direction.distance_squared(sample.direction) < square(max_angle)
            && lights.is_glint_source(light, ray.origin, sample.pdf)
            && (sample.distance.is_finite() || lights.backdrops.is_empty())
            && get_free_distance(self) >= 0.5 * sample.distance;
        is_seed.then_some(sample)
    }

    #[inline(never)]
    fn add_connection(&mut self, seed: &Chain, seed_sample: &LightSample) {
        let scene = self.chains.integrator.scene;
        let target = Target { light: seed_sample.light, u: self.u_light.truncate() };
        if seed_sample.is_delta {
            self.add_regularized_connection(seed, seed_sample, &scene.lights.get_info(target.light));
        }
        let Some(root) = self.chains.find_root(*seed, self.raster, target, self.pixel_center) else { return };
        let Root { chain, light_sample: sample, .. } = &root;
        let origin = chain.state.ray.origin;
        let filter = scene.camera.filter();
        let offset = root.raster - self.pixel_center;
        // Rounding must not decide which pixels get a root on their common edge, so the edge is blurred by its tolerance.
        let blur_width = root.tolerance.min(MAX_EDGE_BLUR);
        let coverage =
            ((filter.radius() - offset.abs()) / blur_width + 0.5).clamp(Vec2::ZERO, Vec2::ONE).element_product();
        let offset = offset.clamp(Vec2::splat(-filter.radius()), Vec2::splat(filter.radius()));
        let is_valid = coverage > 0.0
            && scene.lights.is_glint_source(target.light, origin, sample.pdf)
            && self.is_selected(target.light, origin)
            && self.is_unoccluded(chain, sample);
        if is_valid {
            let connection_pdf = self.compute_connection_pdf(target.light, sample.pdf, origin, &root.differential);
            let mis_weight = if sample.is_delta { 1.0 } else { 1.0 - power_heuristic(1.0, connection_pdf) };
            let pdf = sample.pdf * self.get_selection_pmf(target.light, origin) * root.determinant;
            let weight = coverage * filter.eval_1d(offset.x) * filter.eval_1d(offset.y) * mis_weight / pdf;
            let trial_count = self.count_trials(&root, target);
            self.add_radiance(chain, sample.light, sample.distance, sample.radiance * (weight * trial_count as f32));
        }
    }

    fn is_selected(&self, light: u32, origin: Vec3) -> bool {
        self.connects_to_all_lights() || self.select_light(origin) == Some(light)
    }

    fn add_regularized_connection(&mut self, chain: &Chain, sample: &LightSample, light: &LightInfo) {
        if chain.state.ray.direction.distance_squared(sample.direction) < square(REGULARIZATION_ANGLE)
            && self.chains.differentiate_chain(chain, self.raster, light).is_none()
            && self.is_unoccluded(chain, sample)
        {
            let pdf = self.get_selection_pmf(sample.light, chain.state.ray.origin) * PI * square(REGULARIZATION_ANGLE);
            self.add_radiance(chain, sample.light, sample.distance, sample.radiance * (self.filter_weight / pdf));
        }
    }

    /// A transparent surface counts as an occluder, because a longer chain passes through it.
    fn is_unoccluded(&self, chain: &Chain, sample: &LightSample) -> bool {
        let integrator = self.chains.integrator;
        let origin = SurfaceInteraction::new(chain.state.ray.origin, Vec3::ZERO, 0.0);
        integrator.intersector.test_occlusion(&integrator.spawn_shadow_ray(&origin, sample, chain.state.ray.time))
            == Occlusion::None
    }

    /// Returns the number of random raster positions until one leads to `root` again. Its mean is the reciprocal of the
    /// probability of that.
    fn count_trials(&mut self, root: &Root, target: Target) -> u32 {
        let mut leads_to_root = || {
            let raster = self.pixel_center + self.chains.integrator.scene.camera.filter().sample(self.rng.next_2d()).0;
            let chain = self.chains.replay_chain(root.chain.id, raster)?;
            let ray = chain.state.ray;
            let get_free_distance =
                |tracer: &mut Self| tracer.chains.find_surface(&ray).map_or(f32::INFINITY, |(_, distance)| distance);
            self.sample_near_ray(&chain, target.light, get_free_distance)
                .filter(|_| self.is_selected(target.light, ray.origin))?;
            let other = self.chains.find_root(chain, raster, target, self.pixel_center)?;
            Some(other.raster.distance(root.raster) <= root.tolerance)
        };
        (1..MAX_TRIAL_COUNT).find(|_| leads_to_root() == Some(true)).unwrap_or(MAX_TRIAL_COUNT)
    }
}
