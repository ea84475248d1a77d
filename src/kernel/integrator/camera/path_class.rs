//! Classification of a camera path by the types of its vertices.

use crate::kernel::bsdf::LobeType;
use crate::kernel::shape::RayClass;

/// The light-path AOVs, which sum to the image. Their order is part of the checkpoint format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LightPathAov {
    /// Emission and direct lighting.
    Direct,
    Indirect,
    /// Light that reached the first non-specular surface through specular, glossy or medium scattering.
    Caustic,
    /// Light that a medium scattered into view.
    Volume,
}

impl LightPathAov {
    pub const COUNT: usize = 4;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PathClass {
    /// No vertex yet.
    Primary,
    /// Only specular vertices.
    SpecularPrefix,
    /// The previous vertex was the first non-specular one.
    FirstNonSpecular,
    /// More vertices have followed, none of them diffuse.
    CausticChain,
    Indirect,
    /// The first non-specular vertex was in a medium.
    Volume,
}

impl PathClass {
    #[inline]
    pub fn is_specular_prefix(self) -> bool {
        matches!(self, Self::Primary | Self::SpecularPrefix)
    }

    /// Returns the class of the next segment.
    #[inline]
    pub fn get_ray_class(self) -> RayClass {
        match self {
            Self::Primary => RayClass::Camera,
            Self::SpecularPrefix => RayClass::Specular,
            _ => RayClass::Secondary,
        }
    }

    #[inline]
    pub fn after_surface(self, lobe_type: LobeType) -> Self {
        match (self, lobe_type) {
            (Self::Primary | Self::SpecularPrefix, LobeType::Specular) => Self::SpecularPrefix,
            (Self::Primary | Self::SpecularPrefix, _) => Self::FirstNonSpecular,
            (Self::Volume, _) => Self::Volume,
            (Self::Indirect, _) | (_, LobeType::Diffuse) => Self::Indirect,
            _ => Self::CausticChain,
        }
    }

    #[inline]
    pub fn after_medium(self) -> Self {
        if self.is_specular_prefix() { Self::Volume } else { self.after_surface(LobeType::Glossy) }
    }

    /// Returns the AOV of emission that the next segment finds.
    #[inline]
    pub fn aov(self) -> LightPathAov {
        match self {
            Self::Primary | Self::SpecularPrefix | Self::FirstNonSpecular => LightPathAov::Direct,
            Self::CausticChain => LightPathAov::Caustic,
            Self::Indirect => LightPathAov::Indirect,
            Self::Volume => LightPathAov::Volume,
        }
    }
}
