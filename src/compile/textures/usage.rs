//! The purpose of a texture.

/// What a texture is used for. It selects the default image encoding and the fallback value for a missing image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureUsage {
    Color,
    Scalar,
    Opacity,
    Normal,
}
