//! Generation of camera samples.

use glam::{UVec2, Vec4Swizzles};

use super::SampleResult;
use super::state::{CameraPathState, StopCondition, SuspendedPath};
use super::tracer::CameraPathTracer;
use crate::kernel::integrator::path_state::PathState;
use crate::kernel::integrator::strata::TimeWavelengthSample;
use crate::kernel::integrator::{Integrator, PathObserver, PhotonMaps};
use crate::kernel::math::Rgb;
use crate::kernel::math::float::square;
use crate::kernel::sampling::Sampler;
use crate::kernel::shape::Intersector;

/// A camera sample, whose path may be suspended at its first non-specular vertex for [`Integrator::trace_reuse_group`].
#[derive(Clone, Copy, Debug)]
pub struct CameraSample {
    /// The caller's index of the pixel.
    pub pixel_index: usize,
    pub(super) sampler: Sampler,
    pub(super) time_wavelength: TimeWavelengthSample,
    pub(super) result: SampleResult,
    /// The product of the filter weight and the lens weight.
    weight: f32,
    pub(super) suspended: Option<SuspendedPath>,
}

impl CameraSample {
    #[inline]
    pub fn is_suspended(&self) -> bool {
        self.suspended.is_some()
    }

    #[inline]
    pub fn to_weighted_result(&self) -> SampleResult {
        let [direct, indirect, caustic, volume] = self.result.aovs;
        let weight = self.weight;
        let aovs = [direct * weight, indirect * weight, caustic * weight, volume * weight];
        SampleResult { aovs, ..self.result }
    }
}

impl<T: Intersector> Integrator<'_, T> {
    /// Traces sample `sample_index` of a pixel. With `allow_path_reuse`, the result may be suspended.
    #[inline]
    pub fn sample_pixel(
        &self,
        maps: &impl PhotonMaps,
        observer: &mut impl PathObserver,
        (pixel_index, pixel): (usize, UVec2),
        sample_index: u64,
        allow_path_reuse: bool,
    ) -> CameraSample {
        let stop_condition = if allow_path_reuse { StopCondition::FirstNonSpecular } else { StopCondition::Never };
        let (scene, params) = (self.scene, self.params);
        let mut sampler =
            Sampler::new(params.sampler_kind, params.seed, u64::from(pixel.y) << 32 | u64::from(pixel.x), sample_index);
        let u = sampler.get_4d(0);
        let time_wavelength = params.strata.sample(scene.camera.shutter(), &mut sampler, params.stores_photons);
        let (offset, filter_weight) = scene.camera.filter().sample(u.xy());
        let Some(camera_ray) = scene.camera.generate_ray(pixel.as_vec2() + 0.5 + offset, u.zw(), time_wavelength.time)
        else {
            let result =
                SampleResult { alpha: f32::from(!params.is_background_transparent), ..SampleResult::default() };
            return CameraSample { pixel_index, sampler, time_wavelength, result, weight: 0.0, suspended: None };
        };
        let state = PathState::new(
            camera_ray.ray,
            Rgb::ONE,
            scene.resolve_initial_medium(self.intersector, scene.camera_initial_medium, &camera_ray.ray),
        );
        observer.set_pixel(pixel_index, 1.0);
        let mut tracer = CameraPathTracer::new(self, maps, observer, sampler, time_wavelength);
        tracer.result.alpha = 1.0;
        tracer.trace_all_branches(&mut CameraPathState::new(state, scene.camera.pixel_footprint(), stop_condition));
        tracer.observer.finish_branch();
        let result = SampleResult { post_gather_square: square(tracer.post_gather_radiance), ..tracer.result };
        let weight = filter_weight * camera_ray.weight;
        CameraSample {
            pixel_index,
            sampler: tracer.sampler,
            time_wavelength,
            result,
            weight,
            suspended: tracer.suspended,
        }
    }
}
