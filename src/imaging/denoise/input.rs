//! What the denoiser needs to know about a render.

/// A part of the image that is filtered on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LayerKind {
    Direct,
    Indirect,
    Caustic,
    Volume,
    /// The whole image.
    Combined,
}

impl LayerKind {
    pub const LIGHT_PATHS: [Self; 4] = [Self::Direct, Self::Indirect, Self::Caustic, Self::Volume];
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct NoisyPixel {
    pub color: [f32; 3],
    /// A random value with zero mean and the covariance of the noise of `color`, also between pixels.
    pub probe: [f32; 3],
    /// The variance of the channel mean of `color`.
    pub variance: f32,
}

/// The first non-specular surface, which may be behind glass. All fields are 0 if there is none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PixelFeatures {
    pub albedo: [f32; 3],
    pub normal: [f32; 3],
    pub depth: f32,
}

/// The functions take row-major pixel indices.
pub(crate) struct DenoiserInput<'a> {
    pub resolution: [u32; 2],
    /// They sum to the image.
    pub layers: &'a [LayerKind],
    pub get_pixel: &'a (dyn Fn(LayerKind, usize) -> NoisyPixel + Sync),
    pub get_features: &'a (dyn Fn(usize) -> PixelFeatures + Sync),
}
