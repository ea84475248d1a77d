//! Specular chains from the camera, which can be traced again from any raster position.

use glam::{Vec2, Vec4, Vec4Swizzles};

use crate::kernel::bsdf::{BsdfSample, LobeType, TransportMode};
use crate::kernel::camera::PixelFootprint;
use crate::kernel::integrator::path_state::PathState;
use crate::kernel::integrator::strata::TimeWavelengthSample;
use crate::kernel::integrator::surface_event::SurfaceEvent;
use crate::kernel::integrator::{Integrator, cost};
use crate::kernel::math::float::square;
use crate::kernel::math::{Ray, Rgb};
use crate::kernel::sampling::{Rng, hash_pair};
use crate::kernel::shape::{Intersector, RayClass, ShapeKind, SurfaceInteraction};

/// A chain follows both Fresnel branches above this throughput, and is subject to Russian roulette below it.
const SPLIT_THRESHOLD: f32 = 0.02;

/// A polygon is curved where its shading normal is further than this from its geometric normal.
const MAX_FLAT_NORMAL_DISTANCE: f32 = 1e-5;

/// Identifies a chain by its choices.
#[derive(Clone, Copy, Default)]
pub(super) struct ChainId {
    /// The number of surfaces, including those that it passes through.
    length: u32,
    /// Bit i is set if it is reflected by surface i. A chain does not split after the last bit.
    reflections: u64,
}

/// A chain, with the ray that leaves it.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    pub id: ChainId,
    pub state: PathState,
    /// Bounds the ray cone of a pixel at the ray's origin. It is infinite after a curved surface.
    pub footprint: PixelFootprint,
}

/// Traces chains with the random numbers of one glint sample.
pub(super) struct ChainTracer<'a, T> {
    pub integrator: &'a Integrator<'a, T>,
    pub time_wavelength: TimeWavelengthSample,
    pub u_lens: Vec2,
    /// The stratified sample of the first surface's lobe.
    pub u_first_lobe: f32,
    pub seed: u64,
    pub cost: u32,
}

impl<T: Intersector> ChainTracer<'_, T> {
    /// Returns the chain of no surfaces at `raster`.
    pub fn start_chain(&self, raster: Vec2) -> Option<Chain> {
        let Integrator { scene, intersector, .. } = *self.integrator;
        let camera_ray = scene.camera.generate_ray(raster, self.u_lens, self.time_wavelength.time)?;
        let medium_stack = scene.resolve_initial_medium(intersector, scene.camera_initial_medium, &camera_ray.ray);
        let state = PathState::new(camera_ray.ray, Rgb::splat(camera_ray.weight), medium_stack);
        Some(Chain { id: ChainId::default(), state, footprint: scene.camera.pixel_footprint() })
    }

    /// Returns the next surface along `ray`, and the distance to it.
    #[inline(never)]
    pub fn find_surface(&mut self, ray: &Ray) -> Option<(SurfaceInteraction, f32)> {
        let Integrator { scene, intersector, .. } = *self.integrator;
        self.cost += cost::SEGMENT;
        let hit = intersector.intersect_closest(ray)?;
        Some((scene.geometry.compute_merged_interaction(intersector, ray, &hit), hit.distance))
    }

    /// Traces chain `id` from `raster`. Returns `None` if it does not exist there.
    #[inline(never)]
    pub fn replay_chain(&mut self, id: ChainId, raster: Vec2) -> Option<Chain> {
        let mut chain = self.start_chain(raster)?;
        while chain.id.length < id.length {
            let (point, distance) = self.find_surface(&chain.state.ray)?;
            let branch = id.reflections.unbounded_shr(chain.id.length) & 1;
            chain = self.extend_chain(&chain, point, distance)[branch as usize]?;
        }
        Some(chain)
    }

    /// Returns the transmittance of the medium along the first `distance` of the ray of `chain`.
    #[inline]
    pub fn estimate_transmittance(&self, chain: &Chain, distance: f32) -> Rgb {
        let segment = chain.state.ray.with_t_max(distance);
        self.integrator.eval_medium_transmittance(
            chain.state.medium_stack.medium,
            &segment,
            &mut Rng::new(!self.hash_id(chain.id)),
        )
    }

    #[inline]
    fn hash_id(&self, id: ChainId) -> u64 {
        hash_pair(self.seed.wrapping_add(id.reflections), id.length.into())
    }

    /// Returns the transmitted and the reflected continuation of `chain` at `point`, where they exist.
    #[inline(never)]
    pub fn extend_chain(&self, chain: &Chain, mut point: SurfaceInteraction, distance: f32) -> [Option<Chain>; 2] {
        let integrator = self.integrator;
        let mut rng = Rng::new(self.hash_id(chain.id));
        let u = Vec4::from((rng.next_2d(), rng.next_2d()));
        let mut next = Chain { id: ChainId { length: chain.id.length + 1, ..chain.id }, ..*chain };
        next.footprint.width += next.footprint.spread_angle * distance;
        next.state.throughput *= self.estimate_transmittance(chain, distance);
        let wavelength_sample = self.time_wavelength.wavelength_sample;
        let SurfaceEvent::Scatter { bsdf, .. } = integrator.resolve_surface_event(
            &mut next.state,
            &mut point,
            RayClass::Primary,
            wavelength_sample,
            &mut rng,
        ) else {
            integrator.pass_through(&mut next.state, &point);
            return [Some(next), None];
        };
        let mut branches = [None; 2];
        if !bsdf.lobe_flags().has_specular {
            return branches;
        }
        let get_relative_throughput =
            |state: &PathState| state.throughput.max_element() * square(state.eta) / SPLIT_THRESHOLD;
        let shape = &integrator.scene.geometry.objects[point.object as usize].shape;
        let is_flat = matches!(shape, ShapeKind::Mesh(_) | ShapeKind::Plane | ShapeKind::Disc(_))
            && bsdf.shading_normal.distance_squared(point.geometric_normal) < square(MAX_FLAT_NORMAL_DISTANCE);
        let has_bit = chain.id.length < u64::BITS;
        let mut add_branch = |sample: BsdfSample| {
            let mut branch = next;
            let is_null = bsdf.is_null_transmission(&sample);
            if is_null {
                branch.state.throughput *= sample.weight;
                integrator.pass_through(&mut branch.state, &point);
            } else {
                integrator.apply_bsdf_sample(&mut branch.state, &point, &sample);
                let cosine_ratio = (next.state.ray.direction.dot(point.geometric_normal)
                    / sample.direction.dot(point.geometric_normal))
                .abs();
                branch.footprint.width *= cosine_ratio.recip().max(1.0);
                branch.footprint.spread_angle *= cosine_ratio.max(1.0) / sample.eta;
                if !is_flat {
                    branch.footprint.spread_angle = f32::INFINITY;
                }
            }
            let is_reflection = has_bit && !sample.is_transmission;
            branch.id.reflections |= u64::from(is_reflection).unbounded_shl(chain.id.length);
            let is_alive = branch.state.depth <= integrator.params.max_depth
                && branch.state.apply_russian_roulette(get_relative_throughput(&branch.state), u.w);
            branches[usize::from(is_reflection)] = is_alive.then_some(branch);
        };
        let wo = -next.state.ray.direction;
        let splits = has_bit && get_relative_throughput(&next.state) > 1.0;
        if let Some(samples) = splits.then(|| bsdf.sample_both_branches(wo, TransportMode::Radiance)).flatten() {
            samples.into_iter().for_each(add_branch);
        } else {
            let u_lobe = if chain.id.length == 0 { self.u_first_lobe } else { u.z };
            let sample = bsdf.sample(wo, TransportMode::Radiance, u_lobe, u.xy());
            sample.into_iter().filter(|sample| sample.lobe_type == LobeType::Specular).for_each(&mut add_branch);
        }
        branches
    }
}
