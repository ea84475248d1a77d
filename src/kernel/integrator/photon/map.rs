//! Stored photons, and the interfaces that store and query them.

use glam::{Affine3A, Vec2, Vec3};

use crate::kernel::integrator::PhotonTechnique;
use crate::kernel::math::{Ray, Rgb};

/// A photon path vertex after at least one bounce.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Photon {
    pub position: Vec3,
    /// The incident direction, pointing away from the vertex.
    pub wi: Vec3,
    /// The geometric normal on the side of arrival; zero in a medium.
    pub normal: Vec3,
    /// Flux divided by the number of emitted photons, without the wavelength weight. In a medium, the scattered flux.
    pub power: Vec3,
    /// The light subpath's factor of the MIS pdf ratio; see `mis`.
    pub light_pdf_ratio: f32,
    /// The index of the emitted photon in its batch.
    pub path_index: u32,
    /// The number of segments from the light.
    pub depth: u32,
    pub time_stratum: u8,
    /// [`SharedStrata::NO_WAVELENGTH`](crate::kernel::integrator::SharedStrata) until it has been dispersed.
    pub wavelength_stratum: u8,
    pub light_group: u8,
}

impl Photon {
    /// Moves the photon with its surface. `transform` must be nearly rigid.
    #[inline]
    pub(crate) fn transformed_by(&self, transform: &Affine3A) -> Self {
        Self {
            position: transform.transform_point3(self.position),
            wi: transform.transform_vector3(self.wi).normalize_or(self.wi),
            normal: transform.transform_vector3(self.normal).normalize_or(self.normal),
            ..*self
        }
    }
}

/// The photon maps of one batch. A query may also visit photons outside its region, in any deterministic order.
pub trait PhotonMaps {
    fn for_each_in_sphere(&self, technique: PhotonTechnique, center: Vec3, radius: f32, visit: impl FnMut(&Photon));

    /// Visits the volume photons within `radius + radius_growth * t` of the point at `t` on `ray`.
    fn for_each_in_cone(&self, ray: &Ray, radius: f32, radius_growth: f32, visit: impl FnMut(&Photon));
}

/// The destination of a photon path's contributions.
pub trait PhotonSink {
    fn store(&mut self, photon: Photon);
    /// Adds `radiance` to the pixels around `raster`, which may lie just outside the image.
    fn splat(&mut self, raster: Vec2, radiance: Rgb, light_group: u8);
}
