//! The photon techniques and their properties.

/// An estimator that photons feed, named by where the path is gathered. Each has its own photons, because each needs a
/// different count, radius and emission distribution. The order of the variants is part of the checkpoint format.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PhotonTechnique {
    /// Light tracing (Dutré et al. 1993) at a directly visible surface: no storage and no bias.
    SurfaceLightTracing,
    /// Density estimation at the first non-specular surface after a specular chain from the camera.
    CausticMap,
    /// Density estimation at the first diffuse surface after a non-specular bounce, as in final gathering (Jensen 1996).
    IndirectMap,
    /// Light tracing in a directly visible medium.
    VolumeLightTracing,
    /// The beam radiance estimate (Jarosz et al. 2008) in a medium after a specular chain from the camera.
    VolumeMap,
}

/// What the integrator needs to know about a technique.
#[derive(Clone, Copy, Debug)]
pub struct TechniqueProperties {
    /// Photons deposit in media instead of on surfaces.
    pub is_volume: bool,
    /// Photons are connected to the camera instead of stored.
    pub is_light_tracing: bool,
    /// The gather follows a non-specular bounce. The map then serves diffuse lobes only and holds multiple diffuse
    /// bounces, and the samples of one pixel find different photons.
    pub is_final_gather: bool,
}

impl PhotonTechnique {
    pub const ALL: [Self; 5] =
        [Self::SurfaceLightTracing, Self::CausticMap, Self::IndirectMap, Self::VolumeLightTracing, Self::VolumeMap];

    #[inline]
    pub const fn properties(self) -> TechniqueProperties {
        let surface_map = TechniqueProperties { is_volume: false, is_light_tracing: false, is_final_gather: false };
        match self {
            Self::SurfaceLightTracing => TechniqueProperties { is_light_tracing: true, ..surface_map },
            Self::CausticMap => surface_map,
            Self::IndirectMap => TechniqueProperties { is_final_gather: true, ..surface_map },
            Self::VolumeLightTracing => TechniqueProperties { is_volume: true, is_light_tracing: true, ..surface_map },
            Self::VolumeMap => TechniqueProperties { is_volume: true, ..surface_map },
        }
    }

    #[inline]
    pub fn is_volume(self) -> bool {
        self.properties().is_volume
    }

    #[inline]
    pub fn is_light_tracing(self) -> bool {
        self.properties().is_light_tracing
    }

    #[inline]
    pub fn is_final_gather(self) -> bool {
        self.properties().is_final_gather
    }

    /// Returns the techniques, `self` included, that make up the same map of a scene file: `caustic` or `volume`.
    pub fn iter_same_scene_map(self) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |other| other.is_volume() == self.is_volume())
    }
}
