//! Photon density estimation on surfaces and along rays.

use core::f32::consts::PI;

use glam::Vec3;

use super::LightPathAov;
use super::path_class::PathClass;
use super::state::CameraPathState;
use super::tracer::CameraPathTracer;
use crate::kernel::bsdf::{Bsdf, LobeEval, TransportMode};
use crate::kernel::integrator::{PathObserver, Photon, PhotonMaps, PhotonTechnique, SharedStrata, cost, mis};
use crate::kernel::light::MAX_LIGHT_GROUP_COUNT;
use crate::kernel::math::float::square;
use crate::kernel::math::{Ray, Rgb, channel_mean};
use crate::kernel::sampling::Rng;
use crate::kernel::shape::{Intersector, Occlusion, SurfaceInteraction};

/// A photon is on the opposite side of the surface if the cosine between the normals is below this.
const OPPOSITE_SIDE_COSINE: f32 = -0.5;
/// Normals further apart than this, about 30°, indicate a sharp edge.
const SHARP_EDGE_NORMAL_DISTANCE: f32 = 0.5;

/// The size of a density estimation kernel.
pub(super) struct GatherKernel {
    pub radius: f32,
    /// See [`mis::compute_merge_factor`].
    pub merge_factor: f32,
}

/// A sum over photons, with one of them selected in proportion to its contribution (weighted reservoir sampling).
struct PhotonReservoir {
    total: Rgb,
    /// The parts of `total` from light groups above 0, once there is one.
    group_totals: Option<[Rgb; MAX_LIGHT_GROUP_COUNT]>,
    weight_sum: f32,
    /// The selection is replaced when `weight_sum` exceeds this.
    replacement_threshold: f32,
    rng: Rng,
    visit_count: u32,
    selected: SelectedPhoton,
}

#[derive(Clone, Copy, Default)]
struct SelectedPhoton {
    position: Vec3,
    normal: Vec3,
    path_index: u32,
    weight: f32,
}

impl PhotonReservoir {
    #[inline]
    fn new(rng: Rng) -> Self {
        Self {
            total: Rgb::ZERO,
            group_totals: None,
            weight_sum: 0.0,
            replacement_threshold: 0.0,
            rng,
            visit_count: 0,
            selected: SelectedPhoton::default(),
        }
    }

    #[inline]
    fn add(&mut self, photon: &Photon, value: Rgb) {
        let weight = channel_mean(value);
        self.total += value;
        if photon.light_group > 0 {
            self.group_totals.get_or_insert_default()[usize::from(photon.light_group)] += value;
        }
        self.weight_sum += weight;
        if self.weight_sum > self.replacement_threshold {
            // The selection survives from sum a to sum b with probability a / b.
            self.replacement_threshold = self.weight_sum / (1.0 - self.rng.next_1d());
            self.selected = SelectedPhoton {
                position: photon.position,
                normal: photon.normal,
                path_index: photon.path_index,
                weight,
            };
        }
    }
}

/// Returns the Epanechnikov kernel on the unit disc, times π.
#[inline]
fn eval_epanechnikov_kernel(relative_distance_squared: f32) -> f32 {
    2.0 * (1.0 - relative_distance_squared)
}

impl<T: Intersector, M: PhotonMaps, W: PathObserver> CameraPathTracer<'_, T, M, W> {
    /// Returns the kernel of `technique` where the ray cone has `cone_width`.
    #[inline]
    pub(super) fn compute_gather_kernel(&self, technique: PhotonTechnique, cone_width: f32) -> GatherKernel {
        let params = self.integrator.params;
        let photon_pass = self.integrator.params.photon_pass(technique);
        let radius = photon_pass.radius + photon_pass.radius_in_footprints * cone_width;
        let area = if technique.is_light_tracing() { square(cone_width) } else { PI * square(radius) };
        GatherKernel { radius, merge_factor: mis::compute_merge_factor(params, technique, area) }
    }

    /// Returns the photon's power divided by the probability of sharing its strata, or `None` if the strata differ or
    /// the joined path exceeds `max_depth`.
    #[inline]
    fn get_compatible_power(&self, path: &CameraPathState, photon: &Photon) -> Option<Rgb> {
        let params = self.integrator.params;
        let power = Rgb::from(photon.power);
        if photon.depth + path.state.depth > params.max_depth {
            return None;
        }
        if !params.strata.is_enabled {
            return Some(power);
        }
        let wavelength_weight = match photon.wavelength_stratum {
            SharedStrata::NO_WAVELENGTH => Rgb::ONE,
            stratum if path.state.wavelength == 0.0 => params.strata.get_wavelength_weight(stratum),
            stratum if stratum == self.time_wavelength.wavelength_stratum => {
                Rgb::splat(SharedStrata::WAVELENGTH_COUNT as f32)
            }
            _ => return None,
        };
        (photon.time_stratum == self.time_wavelength.time_stratum)
            .then(|| power * wavelength_weight * params.strata.time_count.max(1) as f32)
    }

    #[inline]
    pub(super) fn estimate_surface_radiance(
        &mut self,
        path: &CameraPathState,
        point: &SurfaceInteraction,
        bsdf: &Bsdf,
    ) {
        let (technique, aov) = match path.class {
            PathClass::Primary => return,
            PathClass::SpecularPrefix => (PhotonTechnique::CausticMap, LightPathAov::Caustic),
            _ if path.is_past_last_gather || !bsdf.lobe_flags().has_diffuse => return,
            PathClass::Volume => (PhotonTechnique::IndirectMap, LightPathAov::Volume),
            _ => (PhotonTechnique::IndirectMap, LightPathAov::Indirect),
        };
        let GatherKernel { radius, merge_factor } = self.compute_gather_kernel(technique, path.cone_width);
        if merge_factor <= 0.0 {
            return;
        }
        let wo = -path.state.ray.direction;
        let inverse_radius_squared = 1.0 / square(radius);
        let facing_normal = point.geometric_normal * 1f32.copysign(point.geometric_normal.dot(wo));
        let select_side = |normal: Vec3| {
            if normal.dot(facing_normal) < OPPOSITE_SIDE_COSINE { -facing_normal } else { facing_normal }
        };
        let lambertian_value = bsdf.eval_lambertian(wo);
        let mut reservoir = PhotonReservoir::new(self.sampler.rng.fork());
        let map_from_world = self.time_wavelength.compute_map_from_world(&self.integrator.scene.geometry, point.object);
        let world_from_map = map_from_world.map(|transform| transform.inverse());
        let center = map_from_world.map_or(point.position, |transform| transform.transform_point3(point.position));
        self.maps.for_each_in_sphere(technique, center, radius, |photon| {
            reservoir.visit_count += 1;
            let photon = match &world_from_map {
                Some(transform) => &photon.transformed_by(transform),
                None => photon,
            };
            // The photon's tangent plane is unfolded into that of the gather vertex, which avoids boundary bias at
            // corners.
            let offset = photon.position - point.position;
            let normal = select_side(photon.normal);
            let unfold_scale = 1.0 / (1.0 + normal.dot(photon.normal));
            let unfold_correction = 2.0 * unfold_scale * (offset.dot(normal) * offset.dot(photon.normal)).abs();
            let relative_distance_squared = (offset.length_squared() + unfold_correction) * inverse_radius_squared;
            if relative_distance_squared >= 1.0 {
                return;
            }
            let Some(power) = self.get_compatible_power(path, photon) else { return };
            let reflected = match lambertian_value {
                Some(_) if normal != facing_normal => return,
                Some(value) => value * mis::compute_photon_mis_weight(merge_factor * PI, photon.light_pdf_ratio),
                None => {
                    let cos_theta = photon.wi.dot(photon.normal);
                    let normal_sum = normal + photon.normal;
                    let wi = photon.wi - normal_sum * (unfold_scale * photon.wi.dot(normal_sum))
                        + normal * (2.0 * cos_theta);
                    let value = bsdf.eval(wo, wi, TransportMode::Radiance);
                    let eval_weighted = |lobe: LobeEval| match lobe.pdf > 0.0 && cos_theta > 0.0 {
                        true => {
                            lobe.value
                                * (mis::compute_photon_mis_weight(
                                    merge_factor * cos_theta / lobe.pdf,
                                    photon.light_pdf_ratio,
                                ) / cos_theta)
                        }
                        false => Rgb::ZERO,
                    };
                    eval_weighted(value.diffuse)
                        + if technique.is_final_gather() { Rgb::ZERO } else { eval_weighted(value.glossy) }
                }
            };
            reservoir.add(photon, power * reflected * eval_epanechnikov_kernel(relative_distance_squared));
        });
        self.add_if_unoccluded(
            path,
            technique,
            aov,
            &reservoir,
            inverse_radius_squared / PI,
            |tracer, SelectedPhoton { position, normal, .. }| {
                // The endpoints are offset to clear a convex surface or edge between them.
                let gather_normal = select_side(normal);
                let offset = position - point.position;
                let sagitta_bound = if offset.dot(normal - gather_normal) > 0.0 {
                    offset.length() * gather_normal.distance(normal)
                } else {
                    0.0
                };
                let offset_endpoints =
                    |height: f32| [point.position + gather_normal * height, position + normal * height];
                let min_height = 2.0 * point.position_error + 1e-3 * radius;
                let low = offset_endpoints(min_height);
                let high = offset_endpoints(min_height + 0.5 * sagitta_bound);
                // At a sharp edge the offset is long enough to cross a wall itself.
                let is_sharp_edge = sagitta_bound > SHARP_EDGE_NORMAL_DISTANCE * offset.length();
                tracer.is_unoccluded(high)
                    && (!is_sharp_edge || [0, 1].iter().all(|&index| tracer.is_unoccluded([low[index], high[index]])))
            },
        );
    }

    /// Adds the in-scattered radiance of `segment` by the beam radiance estimate (Jarosz et al. 2008).
    pub(super) fn estimate_beam_radiance(&mut self, path: &CameraPathState, segment: &Ray) {
        let technique = PhotonTechnique::VolumeMap;
        let medium = path.state.medium_stack.medium;
        let media = &self.integrator.scene.media;
        let photon_pass = self.integrator.params.photon_pass(technique);
        if photon_pass.count == 0 {
            return;
        }
        let phase = media.get_phase_function(medium);
        let mut rng = self.sampler.rng.fork();
        let mut reservoir = PhotonReservoir::new(self.sampler.rng.fork());
        let start_radius = self.compute_gather_kernel(technique, path.cone_width).radius;
        let radius_growth = photon_pass.radius_in_footprints * path.cone_spread_angle;
        self.maps.for_each_in_cone(segment, start_radius, radius_growth, |photon| {
            let t = (photon.position - segment.origin).dot(segment.direction);
            let GatherKernel { radius, merge_factor } =
                self.compute_gather_kernel(technique, path.cone_width + path.cone_spread_angle * t);
            let relative_distance_squared = photon.position.distance_squared(segment.point_at(t)) / square(radius);
            if relative_distance_squared >= 1.0 || !(0.0..segment.t_max).contains(&t) {
                return;
            }
            reservoir.visit_count += 1;
            let Some(power) = self.get_compatible_power(path, photon) else { return };
            let value = phase.eval(photon.wi.dot(segment.direction));
            let weight = value
                * mis::compute_photon_mis_weight(merge_factor / value, photon.light_pdf_ratio)
                * eval_epanechnikov_kernel(relative_distance_squared)
                / square(radius);
            reservoir
                .add(photon, power * media.estimate_transmittance(medium, &segment.with_t_max(t), &mut rng) * weight);
        });
        self.add_if_unoccluded(
            path,
            technique,
            LightPathAov::Volume,
            &reservoir,
            1.0 / PI,
            |tracer, SelectedPhoton { position, .. }| {
                tracer.is_unoccluded([segment.point_at((position - segment.origin).dot(segment.direction)), position])
            },
        );
    }

    #[inline]
    fn is_unoccluded(&self, [origin, target]: [Vec3; 2]) -> bool {
        let (direction, t_max) = (target - origin).normalize_and_length();
        let ray = Ray { origin, direction, t_max, time: self.time_wavelength.time };
        t_max == 0.0 || self.integrator.intersector.test_occlusion(&ray) != Occlusion::Opaque
    }

    /// Adds the sum if the selected photon is visible from the gather vertex. In expectation, this one short ray
    /// removes exactly the photons behind a wall.
    #[inline]
    fn add_if_unoccluded(
        &mut self,
        path: &CameraPathState,
        technique: PhotonTechnique,
        aov: LightPathAov,
        reservoir: &PhotonReservoir,
        scale: f32,
        is_visible: impl FnOnce(&Self, SelectedPhoton) -> bool,
    ) {
        self.result.cost += cost::LOOKUP;
        self.observer.record_gather(technique, reservoir.visit_count);
        if reservoir.weight_sum <= 0.0 || !is_visible(self, reservoir.selected) {
            return;
        }
        let radiance = self.add_radiance(path, aov, reservoir.total * scale);
        let mut default_group_total = reservoir.total;
        let weight = path.state.throughput * path.state.wavelength_weight * scale;
        for (group, &total) in (0..).zip(reservoir.group_totals.iter().flatten()) {
            self.observer.record_group_radiance(group, total * weight);
            default_group_total -= total;
        }
        self.observer.record_group_radiance(0, default_group_total * weight);
        self.observer.record_photon_score(
            technique,
            reservoir.selected.path_index,
            square(channel_mean(radiance)) * reservoir.selected.weight / reservoir.weight_sum,
        );
    }
}
