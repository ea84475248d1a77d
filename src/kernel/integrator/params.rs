//! The parameters that are constant during one batch.

use super::guiding::GuidingField;
use super::{EmissionDistribution, EmissionDomain, PhotonTechnique, SharedStrata};
use crate::kernel::math::Cone;
use crate::kernel::sampling::SamplerKind;

/// The photons of one [`PhotonTechnique`].
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PhotonPassParams<'a> {
    /// The number emitted. If it is 0, path tracing gets MIS weight 1 for this technique's paths.
    pub count: u32,
    /// The number that earlier batches emitted, which decorrelates this batch from them.
    pub index_offset: u64,
    pub emission_distribution: EmissionDistribution<'a>,
    /// The gather radius is `radius + radius_in_footprints * cone_width`, in scene units. For
    /// [`PhotonTechnique::VolumeLightTracing`], `radius` is the exclusion radius around the camera.
    pub radius: f32,
    pub radius_in_footprints: f32,
    /// The lower bound of the kernel area in MIS weights. A pixel's footprint tends to 0 at the camera, where path
    /// tracing would otherwise get all the weight and produce fireflies.
    pub min_mis_area: f32,
    /// Russian roulette starts below this fraction of a photon's emitted power.
    pub rr_threshold: f32,
}

impl PhotonPassParams<'_> {
    pub const DEFAULT_RR_THRESHOLD: f32 = 0.25;
}

/// Which transport the camera pass computes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegratorMode {
    Full,
    /// Full transport without next-event estimation.
    BsdfOnly,
    /// Direct lighting at the first non-specular vertex.
    DirectOnly,
}

/// Switches for the variance-reduction techniques that have no other parameter.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct IntegratorSwitches {
    /// The first non-specular vertex samples every light, if there are few.
    pub exhaustive_light_sampling: bool,
    /// Paths follow both Fresnel branches of a smooth dielectric.
    pub fresnel_splitting: bool,
    /// Single scattering is estimated along a whole camera segment, by equiangular sampling.
    pub equiangular_sampling: bool,
    /// In an optically thin medium, camera paths are forced to scatter and photons deposit along their segments.
    pub thin_medium_splitting: bool,
}

impl IntegratorSwitches {
    pub const ALL: Self = Self {
        exhaustive_light_sampling: true,
        fresnel_splitting: true,
        equiangular_sampling: true,
        thin_medium_splitting: true,
    };
}

/// The parameters of one batch.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct IntegratorParams<'a> {
    pub seed: u64,
    pub sampler_kind: SamplerKind,
    pub mode: IntegratorMode,
    pub switches: IntegratorSwitches,
    pub max_depth: u32,
    /// Whether directly visible background has alpha 0 and no radiance.
    pub is_background_transparent: bool,
    /// The mean number of camera samples in a pixel.
    pub samples_per_pixel: f32,
    /// The Russian roulette threshold of camera paths after their last gather.
    pub post_gather_rr_threshold: f32,
    /// A camera path with a specular prefix splits into `2^split_bits` at its first non-specular vertex.
    pub split_bits: u32,
    /// The glint samples per camera sample: a power of two, or 0, which leaves all specular emission to camera paths.
    pub glint_rate: f32,
    /// The probability of next-event estimation, outside and inside media. It is below 1 where all shadow rays have
    /// been occluded.
    pub nee_probabilities: [f32; 2],
    /// A cone that contains every camera ray.
    pub view_cone: Cone,
    pub guiding_field: GuidingField<'a>,
    /// Whether camera paths report their samples for path guiding.
    pub trains_guide: bool,
    pub strata: SharedStrata,
    /// Whether any photon map is non-empty.
    pub stores_photons: bool,
    /// One for each light.
    pub emission_domains: &'a [EmissionDomain],
    pub photon_passes: [PhotonPassParams<'a>; PhotonTechnique::ALL.len()],
}

impl<'a> IntegratorParams<'a> {
    /// Returns parameters for probe paths outside any batch: direct lighting and no photons.
    pub fn new_probe(emission_domains: &'a [EmissionDomain], emission_distribution: EmissionDistribution<'a>) -> Self {
        let rr_threshold = PhotonPassParams::DEFAULT_RR_THRESHOLD;
        Self {
            seed: 0,
            sampler_kind: SamplerKind::Random,
            mode: IntegratorMode::DirectOnly,
            switches: IntegratorSwitches::ALL,
            max_depth: 128,
            is_background_transparent: false,
            samples_per_pixel: 1.0,
            post_gather_rr_threshold: 1.0,
            split_bits: 0,
            glint_rate: 0.0,
            nee_probabilities: [1.0; 2],
            guiding_field: GuidingField::default(),
            trains_guide: false,
            view_cone: Cone::UNBOUNDED,
            strata: SharedStrata {
                is_enabled: true,
                time_count: 0,
                time_shift: 0.0,
                time_width: 1.0,
                wavelength_shift: 0.0,
            },
            stores_photons: false,
            emission_domains,
            photon_passes: [PhotonPassParams {
                count: 0,
                index_offset: 0,
                emission_distribution,
                radius: 0.0,
                radius_in_footprints: 0.0,
                min_mis_area: 0.0,
                rr_threshold,
            }; PhotonTechnique::ALL.len()],
        }
    }

    #[inline]
    pub fn photon_pass(&self, technique: PhotonTechnique) -> &PhotonPassParams<'a> {
        &self.photon_passes[technique as usize]
    }
}
