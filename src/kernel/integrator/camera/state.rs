//! The state of a camera path.

use glam::Vec2;

use super::path_class::PathClass;
use crate::kernel::bsdf::{Bsdf, LobeType};
use crate::kernel::camera::PixelFootprint;
use crate::kernel::integrator::guiding::LocalGuide;
use crate::kernel::integrator::path_state::{NonSpecularVertex, PathState};
use crate::kernel::integrator::{IntegratorParams, PhotonTechnique};
use crate::kernel::math::float::square;
use crate::kernel::sampling::SplitIndex;
use crate::kernel::shape::SurfaceInteraction;

/// The ray cone stops growing after this many specular vertices, or a gather would cover the whole photon map.
const MAX_CONE_GROWTH_DEPTH: u32 = 6;
const CONE_NARROWING_START_DEPTH: u32 = 3;

/// Where a path is suspended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StopCondition {
    Never,
    /// Suspend at the first non-specular vertex, if path reuse applies there.
    FirstNonSpecular,
    NextLambertian,
}

/// The vertex at which a photon technique would have sampled this path.
#[derive(Clone, Copy, Debug)]
pub(super) struct GatherVertex {
    pub technique: PhotonTechnique,
    pub camera_pdf_ratio: f32,
}

/// A camera path that is paused at a surface, for path reuse.
#[derive(Clone, Copy, Debug)]
pub(super) struct SuspendedPath {
    pub path: CameraPathState,
    pub point: SurfaceInteraction,
    pub bsdf: Bsdf,
    pub guide: Option<LocalGuide>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct CameraPathState {
    pub state: PathState,
    pub class: PathClass,
    pub stop_condition: StopCondition,
    pub gather_vertex: Option<GatherVertex>,
    /// Whether emission found by the next segment is weighted against the photon technique.
    pub weights_next_emission: bool,
    pub is_past_last_gather: bool,
    /// Whether the path has passed through a thin dielectric, which is opaque in the alpha channel.
    pub has_crossed_pane: bool,
    /// The unused half of the previous diffuse bounce's 4D sample.
    pub cached_sample_2d: Option<Vec2>,
    /// Russian roulette divides the throughput by this, because the error of a dark surface is also judged relatively.
    pub rr_reference: f32,
    /// The previous vertex, unless it was specular.
    pub previous_non_specular: Option<NonSpecularVertex>,
    /// The pdf of `previous_non_specular` without path guiding.
    pub unguided_pdf: f32,
    /// The learned probability of next-event estimation at `previous_non_specular`.
    pub nee_probability: f32,
    /// The density of the guided sky samples of `previous_non_specular`, in the direction of the ray.
    pub sky_pdf: f32,
    /// Whether `previous_non_specular` is a diffuse reflection, which path guiding trains on.
    pub is_diffuse_reflection: bool,
    /// Whether that reflection has yet to be reported to the observer.
    pub trains_guide: bool,
    /// The ray cone of the pixel (Amanatides 1984), which sets gather radii.
    pub cone_width: f32,
    pub cone_spread_angle: f32,
    pub length: f32,
}

impl CameraPathState {
    #[inline]
    pub fn new(state: PathState, footprint: PixelFootprint, stop_condition: StopCondition) -> Self {
        Self {
            state,
            class: PathClass::Primary,
            stop_condition,
            gather_vertex: None,
            weights_next_emission: false,
            is_past_last_gather: false,
            has_crossed_pane: false,
            cached_sample_2d: None,
            rr_reference: 1.0,
            previous_non_specular: None,
            unguided_pdf: 0.0,
            nee_probability: 1.0,
            sky_pdf: 0.0,
            is_diffuse_reflection: false,
            trains_guide: false,
            cone_width: footprint.width,
            cone_spread_angle: footprint.spread_angle,
            length: 0.0,
        }
    }

    /// Returns the gather vertex for MIS of a light sample taken at a new vertex, for a lobe of `lobe_type`.
    #[inline]
    pub fn get_gather_vertex_for(&self, lobe_type: LobeType) -> Option<GatherVertex> {
        self.gather_vertex.filter(|_| lobe_type != LobeType::Diffuse && !self.class.is_specular_prefix())
    }

    /// After a specular chain, the prefix and its gather cost enough to be shared by several continuations.
    #[inline]
    pub fn get_split_bits(&self, params: &IntegratorParams) -> u32 {
        if self.class == PathClass::SpecularPrefix { params.split_bits } else { 0 }
    }

    #[inline]
    pub fn compute_rr_throughput(&self) -> f32 {
        self.state.throughput.max_element() * square(self.state.eta) / self.rr_reference
    }

    #[inline]
    pub fn with_split_index(mut self, split_index: SplitIndex) -> Self {
        self.state.throughput *= split_index.weight();
        self.rr_reference *= split_index.weight();
        if split_index != SplitIndex::UNSPLIT {
            self.state.split_index = split_index;
        }
        self
    }

    #[inline]
    pub fn advance(&mut self, distance: f32) {
        let is_cone_frozen = self.class.is_specular_prefix() && self.state.depth > MAX_CONE_GROWTH_DEPTH;
        self.cone_width += if is_cone_frozen { 0.0 } else { self.cone_spread_angle * distance };
        self.length += distance;
    }

    /// Surfaces with both specular and diffuse lobes gather at every bounce. Narrowing the cone bounds the total cost
    /// of those gathers.
    #[inline]
    pub fn narrow_cone_after_gather(&mut self) {
        if self.previous_non_specular.is_none() && self.state.depth > CONE_NARROWING_START_DEPTH {
            let scale = square(1.0 - 1.0 / self.state.depth as f32);
            self.cone_width *= scale;
            self.cone_spread_angle *= scale;
        }
    }

    #[inline]
    pub fn record_specular_vertex(&mut self) {
        self.weights_next_emission = true;
        self.previous_non_specular = None;
        self.class = self.class.after_surface(LobeType::Specular);
    }
}
