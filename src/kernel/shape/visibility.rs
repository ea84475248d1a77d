//! Which rays see a surface or a light.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RayClass {
    /// A primary segment that starts at the camera.
    Camera,
    /// A later primary segment, before the first non-specular vertex of a path.
    Specular,
    Secondary,
}

/// The classes of ray that see a surface or a light.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    All,
    Primary,
    Secondary,
    Indirect,
}

impl Visibility {
    #[inline]
    pub fn includes(self, ray_class: RayClass) -> bool {
        match self {
            Self::All => true,
            Self::Primary => ray_class != RayClass::Secondary,
            Self::Secondary => ray_class == RayClass::Secondary,
            Self::Indirect => ray_class != RayClass::Camera,
        }
    }
}
