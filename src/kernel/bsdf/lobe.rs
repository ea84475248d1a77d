//! Lobe types, and the results of sampling and evaluating a BSDF.

use core::ops::BitOr;

use glam::Vec3;

use crate::kernel::math::Rgb;

/// A non-specular lobe is `Glossy` below this microfacet alpha, and `Diffuse` from it on.
const MAX_GLOSSY_ALPHA: f32 = 0.25;

/// The quantity that a path transports: radiance for camera paths, importance for photon paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransportMode {
    Radiance,
    Importance,
}

/// Classifies a lobe by its width. `Specular` is a delta distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LobeType {
    Specular,
    Glossy,
    Diffuse,
}

impl LobeType {
    /// Classifies a non-specular lobe.
    #[inline]
    pub(super) fn from_alpha(alpha: f32) -> Self {
        if alpha < MAX_GLOSSY_ALPHA { Self::Glossy } else { Self::Diffuse }
    }
}

/// A set of lobe types.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LobeFlags {
    pub has_specular: bool,
    pub has_glossy: bool,
    pub has_diffuse: bool,
}

impl LobeFlags {
    pub const NONE: Self = Self { has_specular: false, has_glossy: false, has_diffuse: false };
    pub const SPECULAR: Self = Self { has_specular: true, ..Self::NONE };
    pub const ALL: Self = Self { has_specular: true, has_glossy: true, has_diffuse: true };

    #[inline]
    pub(super) fn from_lobe_type(lobe_type: LobeType) -> Self {
        Self {
            has_specular: lobe_type == LobeType::Specular,
            has_glossy: lobe_type == LobeType::Glossy,
            has_diffuse: lobe_type == LobeType::Diffuse,
        }
    }

    /// Returns the flag of `lobe_type`, or no flag if `color` is zero.
    #[inline]
    pub(super) fn from_lobe_color(lobe_type: LobeType, color: Rgb) -> Self {
        if color == Rgb::ZERO { Self::NONE } else { Self::from_lobe_type(lobe_type) }
    }
}

impl BitOr for LobeFlags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self {
            has_specular: self.has_specular | other.has_specular,
            has_glossy: self.has_glossy | other.has_glossy,
            has_diffuse: self.has_diffuse | other.has_diffuse,
        }
    }
}

/// A sampled scattering direction.
#[derive(Clone, Copy, Debug)]
pub struct BsdfSample {
    /// The direction `wi`.
    pub direction: Vec3,
    /// f |cos θi| / `pdf`, for the lobes of `lobe_type` only.
    pub weight: Rgb,
    /// Per solid angle, including the probability of selecting the lobe. For a specular sample, only that probability.
    pub pdf: f32,
    pub lobe_type: LobeType,
    /// The index of refraction on the side of `wi` over that on the side of `wo`; 1 for reflection.
    pub eta: f32,
    pub is_transmission: bool,
}

impl BsdfSample {
    #[inline]
    pub(super) fn new_reflection(direction: Vec3, weight: Rgb, pdf: f32, lobe_type: LobeType) -> Self {
        Self { direction, weight, pdf, lobe_type, eta: 1.0, is_transmission: false }
    }

    /// Returns a reflection sample of weight `lobe.value / lobe.pdf`, or `None` unless the pdf is positive and finite.
    #[inline]
    pub(super) fn from_lobe_eval(direction: Vec3, lobe: LobeEval, lobe_type: LobeType) -> Option<Self> {
        (lobe.pdf > 0.0 && lobe.pdf.is_finite())
            .then(|| Self::new_reflection(direction, lobe.value / lobe.pdf, lobe.pdf, lobe_type))
    }

    /// Marks the sample as transmitted, with relative index of refraction `eta`.
    #[inline]
    pub(super) fn into_transmission(self, eta: f32) -> Self {
        Self { eta, is_transmission: true, ..self }
    }
}

/// The value and pdf of the lobes of one type, for a pair of directions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LobeEval {
    /// f |cos θi|.
    pub value: Rgb,
    /// Per solid angle, including the probability of selecting the lobe.
    pub pdf: f32,
}

impl LobeEval {
    pub const ZERO: Self = Self { value: Rgb::ZERO, pdf: 0.0 };
}

/// The non-specular lobes of a BSDF, evaluated by type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BsdfEval {
    pub diffuse: LobeEval,
    pub glossy: LobeEval,
}

impl BsdfEval {
    pub const ZERO: Self = Self { diffuse: LobeEval::ZERO, glossy: LobeEval::ZERO };

    #[inline]
    pub fn get_lobe(&self, lobe_type: LobeType) -> LobeEval {
        match lobe_type {
            LobeType::Specular => LobeEval::ZERO,
            LobeType::Glossy => self.glossy,
            LobeType::Diffuse => self.diffuse,
        }
    }

    /// Returns the sum of the diffuse and glossy values.
    #[inline]
    pub fn total_value(&self) -> Rgb {
        self.diffuse.value + self.glossy.value
    }

    #[inline]
    pub(super) fn from_lobe(lobe_type: LobeType, lobe: LobeEval) -> Self {
        match lobe_type {
            LobeType::Specular => Self::ZERO,
            LobeType::Glossy => Self { glossy: lobe, ..Self::ZERO },
            LobeType::Diffuse => Self { diffuse: lobe, ..Self::ZERO },
        }
    }

    #[inline]
    pub(super) fn add_diffuse(self, lobe: LobeEval) -> Self {
        Self { diffuse: LobeEval { value: self.diffuse.value + lobe.value, pdf: self.diffuse.pdf + lobe.pdf }, ..self }
    }

    /// Adds the lobes of `other`, with their values scaled by `factor` and their pdfs by `probability`.
    #[inline]
    pub(super) fn add_weighted(self, other: Self, factor: f32, probability: f32) -> Self {
        let add = |sum: LobeEval, lobe: LobeEval| LobeEval {
            value: sum.value + lobe.value * factor,
            pdf: sum.pdf + lobe.pdf * probability,
        };
        Self { diffuse: add(self.diffuse, other.diffuse), glossy: add(self.glossy, other.glossy) }
    }

    #[inline]
    pub(super) fn scale_values(self, factor: f32) -> Self {
        let scale = |lobe: LobeEval| LobeEval { value: lobe.value * factor, ..lobe };
        Self { diffuse: scale(self.diffuse), glossy: scale(self.glossy) }
    }
}
