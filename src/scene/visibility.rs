//! Which rays see an object or a light.

use serde::{Deserialize, Serialize};

use crate::kernel::shape;

/// The rays that see an object or a light. Camera rays are primary, and stay so through smooth mirrors and glass. All
/// other rays, including shadow rays, are secondary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// Every ray.
    #[default]
    All,
    /// It is seen, but casts no shadow and lights nothing.
    Primary,
    /// It is not seen, but casts shadows and lights the scene.
    Secondary,
    /// The camera does not see it directly, but it shows in mirrors and through glass, like a softbox that is hidden.
    Indirect,
}

impl From<Visibility> for shape::Visibility {
    fn from(visibility: Visibility) -> Self {
        match visibility {
            Visibility::All => Self::All,
            Visibility::Primary => Self::Primary,
            Visibility::Secondary => Self::Secondary,
            Visibility::Indirect => Self::Indirect,
        }
    }
}
