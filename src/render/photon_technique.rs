//! The host-side properties of each photon technique, as one table.

use crate::kernel::integrator::{PhotonPassParams, PhotonTechnique};
use crate::scene::{PhotonMap, Photons};

/// One value for each [`PhotonTechnique`], indexed by its discriminant.
pub type PerTechnique<T> = [T; PhotonTechnique::ALL.len()];

/// A photon map as scenes and summaries name it. Each comprises several techniques.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SceneMap {
    Caustic,
    Volume,
}

impl SceneMap {
    pub const ALL: [Self; 2] = [Self::Caustic, Self::Volume];

    pub fn name(self) -> &'static str {
        match self {
            Self::Caustic => "caustic",
            Self::Volume => "volume",
        }
    }

    pub fn get_settings(self, photons: &Photons) -> &PhotonMap {
        match self {
            Self::Caustic => &photons.caustic,
            Self::Volume => &photons.volume,
        }
    }

    /// Returns the technique whose radius a summary reports for this map.
    pub fn get_primary_technique(self) -> PhotonTechnique {
        match self {
            Self::Caustic => PhotonTechnique::CausticMap,
            Self::Volume => PhotonTechnique::VolumeMap,
        }
    }
}

/// How a technique's Russian roulette threshold is chosen.
#[derive(Clone, Copy)]
pub enum PhotonRoulette {
    Fixed(f32),
    /// The default, times the photons per camera path if that is below 1. Few photons are cheap to trace, and each is
    /// so bright that a survivor would be a firefly.
    ScaledByCount,
}

pub struct ScheduleProperties {
    pub scene_map: SceneMap,
    /// Whether every pixel gathers the same photons. Their visits then grow with the pixel count and the kernel's
    /// area, and the radius grows with the ray cone even if the scene sets one.
    pub is_gathered_globally: bool,
    /// The automatic initial gather radius, in widths of the camera ray cone.
    pub radius_in_footprints: f32,
    /// Whether `BatchPlan::caustic_radius_scale` applies.
    pub has_radius_reduction: bool,
    /// Whether the radius is that of the camera exclusion sphere, towards which extra prior cells emit.
    pub has_camera_exclusion: bool,
    pub roulette: PhotonRoulette,
    /// Fraction of each light's photons that follows the prior (Hesterberg 1995).
    pub defensive_fraction: f64,
    /// Upper limit of the part of the minimum photon count that grows with the camera paths.
    pub max_exploration_count: f64,
    /// A count towards which lower ones are raised, for techniques whose noise shifts the whole image.
    pub low_noise_photon_count: Option<f64>,
    /// Divides the photon count of the overlay. `None` omits the technique from it.
    pub overlay_divisor: Option<u32>,
}

const SURFACE: ScheduleProperties = ScheduleProperties {
    scene_map: SceneMap::Caustic,
    is_gathered_globally: false,
    radius_in_footprints: 1.6,
    has_radius_reduction: false,
    has_camera_exclusion: false,
    roulette: PhotonRoulette::ScaledByCount,
    defensive_fraction: 0.07,
    max_exploration_count: f64::INFINITY,
    low_noise_photon_count: None,
    overlay_divisor: Some(2),
};

const VOLUME: ScheduleProperties = ScheduleProperties {
    scene_map: SceneMap::Volume,
    radius_in_footprints: 2.5,
    roulette: PhotonRoulette::Fixed(PhotonPassParams::DEFAULT_RR_THRESHOLD),
    // A photon of low pdf can scatter into view from anywhere, and shows there as a streak.
    defensive_fraction: 0.25,
    // Each photon deposits a row of points.
    overlay_divisor: Some(16),
    ..SURFACE
};

impl PhotonTechnique {
    pub(super) fn schedule_properties(self) -> ScheduleProperties {
        match self {
            Self::SurfaceLightTracing => SURFACE,
            Self::CausticMap => ScheduleProperties { has_radius_reduction: true, ..SURFACE },
            // Every camera path looks these photons up, which costs more than tracing them: keep them few.
            Self::IndirectMap => ScheduleProperties {
                is_gathered_globally: true,
                radius_in_footprints: 3.0,
                roulette: PhotonRoulette::Fixed(0.7),
                max_exploration_count: 1024.0,
                // Enough for a batch's brightness to be within 1% or 2%.
                low_noise_photon_count: Some(6000.0),
                overlay_divisor: None,
                ..SURFACE
            },
            Self::VolumeLightTracing => ScheduleProperties { has_camera_exclusion: true, ..VOLUME },
            Self::VolumeMap => VOLUME,
        }
    }
}

/// Returns whether any technique that builds a photon map has a non-zero count.
pub fn has_stored_photons(photon_counts: &PerTechnique<u32>) -> bool {
    PhotonTechnique::ALL.iter().zip(photon_counts).any(|(technique, &count)| !technique.is_light_tracing() && count > 0)
}
