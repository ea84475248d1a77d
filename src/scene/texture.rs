//! Colours and numbers that vary over a surface.

mod serialization;

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::check::{require_count_in_range, require_finite};
use super::{Color, Invalid};

/// A plain [`Color`], written as one, or a pattern such as `Checker(a: 0.8, b: "#203040", scale: 8)`.
///
/// Where a scalar is expected (roughness, opacity, height), the texture's luminance is used.
#[derive(Clone, Debug, PartialEq)]
pub enum Texture {
    /// A constant colour.
    Constant(Color),
    /// An image.
    Image(Box<ImageTexture>),
    /// Squares, or cubes under [`Mapping::Solid`].
    Checker(Box<Checker>),
    /// Fractal gradient noise.
    Noise(Box<Noise>),
    /// Veins disturbed by noise.
    Marble(Box<Marble>),
    /// The colours stored on a mesh's vertices; white where there are none.
    VertexColor,
    /// Several textures multiplied together: `Product([Image(file: "wood.png"), 0.5])`.
    Product(Vec<Texture>),
    /// A linear blend of two textures.
    Mix(Box<Mix>),
}

/// How a surface point maps to texture coordinates. All but `Uv` use the position in object space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mapping {
    /// The shape's own (u, v).
    #[default]
    Uv,
    /// Projected along the y axis: (u, v) = (x, -z).
    Planar,
    /// Longitude about the y axis, and latitude from the bottom, each from 0 to 1.
    Spherical,
    /// Longitude about the y axis from 0 to 1, and y.
    Cylindrical,
    /// The 3D position, for solid textures. Images use x and y.
    Solid,
}

/// The rows of an affine map of (u, v): `((a, b, c), (d, e, f))` maps it to (au + bv + c, du + ev + f).
pub type UvTransform = [[f32; 3]; 2];

/// An image on a surface. (0, 0) is its bottom left corner and (1, 1) its top right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImageTexture {
    /// A PNG, JPEG, PPM, EXR, HDR or PFM file. A scene file that names a missing one is refused.
    pub file: PathBuf,
    /// The bytes of an image file embedded in a model. If set, `file` is only used in messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embedded: Option<Arc<[u8]>>,
    /// How to read 8- and 16-bit values. Default: `Auto`.
    pub encoding: Encoding,
    /// Use one channel, as a grey level. Default: red, green and blue.
    pub channel: Option<Channel>,
    /// The interpolation between texels. Default: `Bilinear`.
    pub filter: TextureFilter,
    /// The wrap mode outside [0, 1]. Default: `Repeat`.
    pub wrap: Wrap,
    /// The wrap mode for v, if it differs from `wrap`.
    pub wrap_v: Option<Wrap>,
    /// Default: `Uv`.
    pub mapping: Mapping,
    /// Repeats per unit of the mapping. Default: 1.
    pub scale: f32,
    /// Applied after `mapping` and before `scale`. Default: none.
    pub uv_transform: Option<UvTransform>,
}

/// The transfer function of an integer image file. Floating-point files are always linear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Encoding {
    /// `Srgb` for colours; `Linear` for numbers and normals.
    #[default]
    Auto,
    /// Display sRGB.
    Srgb,
    /// Proportional to the value.
    Linear,
}

/// One channel of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Channel {
    /// The first.
    Red,
    /// The second.
    Green,
    /// The third.
    Blue,
    /// Coverage, which is 1 in an image that has none.
    Alpha,
}

/// The interpolation between the texels of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TextureFilter {
    /// A blend of the four nearest.
    #[default]
    Bilinear,
    /// The nearest one.
    Nearest,
}

/// How texture coordinates outside [0, 1] map to an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wrap {
    /// Tiled.
    #[default]
    Repeat,
    /// Tiled, with every other tile reflected.
    Mirror,
    /// Clamped to the edge texels.
    Clamp,
}

/// A checkerboard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Checker {
    /// The square that starts at (0, 0), and every other one. Default: 0.8.
    pub a: Texture,
    /// The rest. Default: 0.2.
    pub b: Texture,
    /// Default: `Uv`.
    pub mapping: Mapping,
    /// Squares per unit of the mapping. Default: 8.
    pub scale: f32,
    /// Applied after `mapping` and before `scale`. Default: none.
    pub uv_transform: Option<UvTransform>,
}

/// Fractal gradient noise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Noise {
    /// Where the noise is lowest. Default: 0.
    pub a: Texture,
    /// Where it is highest. Default: 1.
    pub b: Texture,
    /// The number of octaves, each at twice the frequency and half the amplitude, from 1 to 16. Default: 4.
    pub octaves: u32,
    /// Default: `Solid`.
    pub mapping: Mapping,
    /// Noise cells per unit of the mapping. Default: 4.
    pub scale: f32,
    /// Applied to the first two coordinates after `mapping` and before `scale`. Default: none.
    pub uv_transform: Option<UvTransform>,
}

/// Parallel veins perturbed by noise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Marble {
    /// The stone. Default: 0.85.
    pub a: Texture,
    /// The veins. Default: 0.15.
    pub b: Texture,
    /// The amplitude of the perturbation, in units of the vein spacing. Default: 1.5.
    pub turbulence: f32,
    /// The number of noise octaves, from 1 to 16. Default: 5.
    pub octaves: u32,
    /// Default: `Solid`.
    pub mapping: Mapping,
    /// Veins per unit of the mapping. Default: 2.
    pub scale: f32,
    /// Applied to the first two coordinates after `mapping` and before `scale`. Default: none.
    pub uv_transform: Option<UvTransform>,
}

/// A blend of two textures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mix {
    /// The texture where `amount` is 0. Default: 0.
    pub a: Texture,
    /// The texture where `amount` is 1. Default: 1.
    pub b: Texture,
    /// The weight of `b`. Default: 0.5.
    pub amount: Texture,
    /// A threshold: the result is `b` where `amount` is at least this, and `a` elsewhere. Default: none.
    pub cutoff: Option<f32>,
}

impl Default for ImageTexture {
    fn default() -> Self {
        Self {
            file: PathBuf::new(),
            embedded: None,
            encoding: Encoding::Auto,
            channel: None,
            filter: TextureFilter::Bilinear,
            wrap: Wrap::Repeat,
            wrap_v: None,
            mapping: Mapping::Uv,
            scale: 1.0,
            uv_transform: None,
        }
    }
}

impl Default for Checker {
    fn default() -> Self {
        Self { a: 0.8.into(), b: 0.2.into(), mapping: Mapping::Uv, scale: 8.0, uv_transform: None }
    }
}

impl Default for Noise {
    fn default() -> Self {
        Self { a: 0.0.into(), b: 1.0.into(), octaves: 4, mapping: Mapping::Solid, scale: 4.0, uv_transform: None }
    }
}

impl Default for Marble {
    fn default() -> Self {
        let a = 0.85.into();
        let b = 0.15.into();
        Self { a, b, turbulence: 1.5, octaves: 5, mapping: Mapping::Solid, scale: 2.0, uv_transform: None }
    }
}

impl Default for Mix {
    fn default() -> Self {
        Self { a: 0.0.into(), b: 1.0.into(), amount: 0.5.into(), cutoff: None }
    }
}

impl Default for Texture {
    fn default() -> Self {
        Self::Constant(Color::BLACK)
    }
}

impl<T: Into<Color>> From<T> for Texture {
    fn from(color: T) -> Self {
        Self::Constant(color.into())
    }
}

impl From<ImageTexture> for Texture {
    fn from(image: ImageTexture) -> Self {
        Self::Image(Box::new(image))
    }
}

impl Texture {
    /// Creates an image texture from `file`, with default settings.
    pub fn image(file: impl Into<PathBuf>) -> Self {
        ImageTexture { file: file.into(), ..ImageTexture::default() }.into()
    }

    /// Returns the colour of a `Constant` texture.
    pub fn constant(&self) -> Option<Color> {
        if let Self::Constant(color) = self { Some(*color) } else { None }
    }

    /// Validates every value. Error paths start with `field_path`.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        let validate_pair = |a: &Self, b: &Self| {
            a.validate(&format!("{field_path}.a")).and_then(|()| b.validate(&format!("{field_path}.b")))
        };
        let validate_octaves = |octaves: u32| require_count_in_range(octaves, 1..=16, field_path, "octaves");
        let validate_mapping = |scale: f32, transform: Option<UvTransform>| {
            require_finite([scale], field_path, "scale").and(require_finite(
                transform.into_iter().flatten().flatten(),
                field_path,
                "uv_transform",
            ))
        };
        match self {
            Self::Constant(color) => color.validate(field_path),
            Self::Image(image) if image.embedded.is_none() && image.file.as_os_str().is_empty() => {
                Err(Invalid::new(field_path, "an Image needs a `file`"))
            }
            Self::Image(image) => validate_mapping(image.scale, image.uv_transform),
            Self::Checker(checker) => {
                validate_pair(&checker.a, &checker.b).and(validate_mapping(checker.scale, checker.uv_transform))
            }
            Self::Noise(noise) => validate_pair(&noise.a, &noise.b)
                .and(validate_octaves(noise.octaves))
                .and(validate_mapping(noise.scale, noise.uv_transform)),
            Self::Marble(marble) => validate_pair(&marble.a, &marble.b)
                .and(validate_octaves(marble.octaves))
                .and(require_finite([marble.turbulence], field_path, "turbulence"))
                .and(validate_mapping(marble.scale, marble.uv_transform)),
            Self::VertexColor => Ok(()),
            Self::Product(factors) => factors
                .iter()
                .enumerate()
                .try_for_each(|(index, factor)| factor.validate(&format!("{field_path}[{index}]"))),
            Self::Mix(mix) => validate_pair(&mix.a, &mix.b)
                .and(mix.amount.validate(&format!("{field_path}.amount")))
                .and(require_finite(mix.cutoff, field_path, "cutoff")),
        }
    }

    /// Returns the path of every file that the texture references.
    pub(crate) fn files_mut(&mut self) -> Vec<&mut PathBuf> {
        let children: Vec<&mut Self> = match self {
            Self::Image(image) if image.embedded.is_none() => return vec![&mut image.file],
            Self::Constant(_) | Self::Image(_) | Self::VertexColor => vec![],
            Self::Checker(checker) => vec![&mut checker.a, &mut checker.b],
            Self::Noise(noise) => vec![&mut noise.a, &mut noise.b],
            Self::Marble(marble) => vec![&mut marble.a, &mut marble.b],
            Self::Product(factors) => factors.iter_mut().collect(),
            Self::Mix(mix) => vec![&mut mix.a, &mut mix.b, &mut mix.amount],
        };
        children.into_iter().flat_map(Self::files_mut).collect()
    }
}
