//! Camera path segments in participating media.

use glam::{Vec3, Vec4, Vec4Swizzles};

use super::path_class::PathClass;
use super::state::CameraPathState;
use super::tracer::{CameraPathTracer, RR_THRESHOLD};
use crate::kernel::bsdf::LobeType;
use crate::kernel::integrator::path_state::{MediumEvent, NonSpecularVertex};
use crate::kernel::integrator::{PathObserver, PhotonMaps};
use crate::kernel::math::{Ray, Rgb};
use crate::kernel::medium::DistanceSample;
use crate::kernel::sampling::SplitIndex;
use crate::kernel::shape::Intersector;

impl<T: Intersector, M: PhotonMaps, W: PathObserver> CameraPathTracer<'_, T, M, W> {
    /// Advances `path` along `segment`. In an optically thin medium a specular prefix splits: one branch is forced to
    /// scatter, and the path itself continues with the transmittance as its weight.
    pub(super) fn traverse_medium(&mut self, path: &mut CameraPathState, segment: &Ray) -> MediumEvent {
        let media = &self.integrator.scene.media;
        let medium = path.state.medium_stack.medium;
        if media.is_scattering(medium) && self.can_scatter(path) {
            if path.class == PathClass::SpecularPrefix {
                self.estimate_beam_radiance(path, segment);
            }
            let nee_done = self.integrator.params.switches.equiangular_sampling
                && path.class.is_specular_prefix()
                && media.is_homogeneous(medium);
            if nee_done {
                self.sample_single_scattering(path, segment);
            }
            if !(nee_done
                && self.integrator.is_optically_thin(medium, segment.t_max)
                && self.branches.has_capacity_for(1))
            {
                let u = path.state.next_4d(&mut self.sampler);
                let distance_sample =
                    media.sample_distance(medium, segment, path.state.throughput, u.z, &mut self.sampler.rng);
                return self.apply_distance_sample(path, segment, distance_sample, u, nee_done);
            }
            for split_index in SplitIndex::iter_all(self.choose_split_bits(path)) {
                let mut branch = path.with_split_index(split_index);
                let u = branch.state.next_4d(&mut self.sampler);
                let distance_sample = self.sample_forced_scattering(medium, segment, u.z);
                branch.rr_reference *= distance_sample.weight.max_element().clamp(RR_THRESHOLD, 1.0);
                if self.apply_distance_sample(&mut branch, segment, distance_sample, u, nee_done)
                    == MediumEvent::Scattered
                {
                    self.branches.push(branch);
                }
            }
        }
        path.state.throughput *= media.estimate_transmittance(medium, segment, &mut self.sampler.rng);
        if path.state.throughput == Rgb::ZERO { MediumEvent::Terminated } else { MediumEvent::ReachedSurface }
    }

    /// Applies `distance_sample` to `path`. Skips next-event estimation if `nee_done`, meaning that it covered all of
    /// `segment`.
    #[inline]
    fn apply_distance_sample(
        &mut self,
        path: &mut CameraPathState,
        segment: &Ray,
        distance_sample: DistanceSample,
        u: Vec4,
        nee_done: bool,
    ) -> MediumEvent {
        let media = &self.integrator.scene.media;
        let medium = path.state.medium_stack.medium;
        path.state.throughput *= distance_sample.weight;
        let Some(distance) = distance_sample.distance else {
            return if distance_sample.weight == Rgb::ZERO {
                MediumEvent::Terminated
            } else {
                MediumEvent::ReachedSurface
            };
        };
        path.advance(distance);
        if !nee_done {
            self.sample_light_in_medium(path, segment.point_at(distance));
        }
        let pdf = path.state.scatter_in_medium(media.get_phase_function(medium), distance, u.xy());
        let vertex = NonSpecularVertex { position: segment.point_at(distance), normal: Vec3::ZERO, pdf };
        self.record_non_specular_vertex(path, vertex, LobeType::Glossy, 1.0);
        if self.apply_russian_roulette(path, u.w) { MediumEvent::Scattered } else { MediumEvent::Terminated }
    }
}
