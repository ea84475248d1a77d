//! glTF textures.

use glam::Vec3;

use super::document::{Document, ImageSource};
use super::material_json::{TextureInfo, TextureTransform};
use super::value::Integer;
use crate::formats::asset::ParseResult;
use crate::formats::color::build_scaled_texture;
use crate::scene::Texture;
use crate::scene::limits::MAX_UV_SETS;
use crate::scene::texture::{Channel, ImageTexture, TextureFilter, UvTransform, Wrap};

const NEAREST: Integer = Integer(9728);
const CLAMP_TO_EDGE: Integer = Integer(33071);
const MIRRORED_REPEAT: Integer = Integer(33648);

/// The vertex attributes that the textures of a material read.
#[derive(Default)]
pub(super) struct VertexInputs {
    /// The n of each `TEXCOORD_n`, indexed by [`ImageTexture::uv_set`].
    pub uv_sets: Vec<Integer>,
    pub uses_tangents: bool,
}

/// Loads the textures of one material, and records their inputs, storage and warnings.
pub(super) struct TextureLoader<'a> {
    document: &'a Document,
    pub vertex_inputs: VertexInputs,
    pub has_embedded_images: bool,
    pub warnings: Vec<String>,
}

impl<'a> TextureLoader<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, vertex_inputs: VertexInputs::default(), has_embedded_images: false, warnings: Vec::new() }
    }

    /// Returns one channel of a texture, times `factor`.
    pub fn load_scalar(&mut self, info: &Option<TextureInfo>, channel: Channel, factor: f32) -> ParseResult<Texture> {
        let image = self.load_image(info)?.map(|image| ImageTexture { channel: Some(channel), ..image });
        Ok(build_scaled_texture(image, Vec3::splat(factor)))
    }

    /// Returns the RGB channels of a texture, times `factor`.
    pub fn load_color(&mut self, info: &Option<TextureInfo>, factor: impl Into<Vec3>) -> ParseResult<Texture> {
        Ok(build_scaled_texture(self.load_image(info)?, factor.into()))
    }

    /// Returns a texture of tangent-space vectors. Tangents are derived from the first UV set, so load these first.
    pub fn load_vectors(&mut self, info: &Option<TextureInfo>) -> ParseResult<Option<Texture>> {
        let image = self.load_image(info)?;
        self.vertex_inputs.uses_tangents |= image.is_some();
        Ok(image.map(Texture::from))
    }

    /// Returns `None` if there is no texture, or if it has no image.
    fn load_image(&mut self, info: &Option<TextureInfo>) -> ParseResult<Option<ImageTexture>> {
        let Some(info) = info else { return Ok(None) };
        let root = &self.document.root;
        let texture = root.textures.get(info.index)?;
        let Some(source) = texture.extensions.webp.as_ref().and_then(|webp| webp.source).or(texture.source) else {
            self.warnings.push(format!("ignores texture {}, which has no image in a supported format", info.index));
            return Ok(None);
        };
        let transform = info.extensions.transform.as_ref();
        let mut image = ImageTexture { uv_transform: transform.map(convert_uv_transform), ..ImageTexture::default() };
        match self.document.get_image_source(source)? {
            ImageSource::File(file) if file.is_file() => image.file = file,
            ImageSource::File(file) => {
                self.warnings.push(format!("ignores the texture {}, which does not exist", file.display()));
                return Ok(None);
            }
            ImageSource::Embedded(bytes) => {
                // The name omits the directory, so that a checkpoint stays valid when the scene is moved.
                image.file = self.document.path.file_name().unwrap_or_default().into();
                image.file.as_mut_os_string().push(format!("#image{source}"));
                image.embedded = Some(bytes);
                self.has_embedded_images = true;
            }
        }
        image.uv_set =
            self.intern_uv_set(transform.and_then(|transform| transform.tex_coord).unwrap_or(info.tex_coord))?;
        if let Some(sampler) = texture.sampler {
            let sampler = root.samplers.get(sampler)?;
            image.wrap = convert_wrap_mode(sampler.wrap_s);
            image.wrap_v = Some(convert_wrap_mode(sampler.wrap_t)).filter(|&wrap| wrap != image.wrap);
            if sampler.mag_filter == Some(NEAREST) {
                image.filter = TextureFilter::Nearest;
            }
        }
        Ok(Some(image))
    }

    /// Returns the index of `TEXCOORD_{set}` among the sets that the material uses.
    fn intern_uv_set(&mut self, set: Integer) -> ParseResult<u32> {
        let sets = &mut self.vertex_inputs.uv_sets;
        let index = sets.iter().position(|&used_set| used_set == set).unwrap_or(sets.len());
        if index == MAX_UV_SETS {
            return Err(format!("it uses more than the limit of {MAX_UV_SETS} sets of texture coordinates"));
        }
        if index == sets.len() {
            sets.push(set);
        }
        Ok(index as u32)
    }
}

fn convert_wrap_mode(mode: Option<Integer>) -> Wrap {
    match mode {
        Some(CLAMP_TO_EDGE) => Wrap::Clamp,
        Some(MIRRORED_REPEAT) => Wrap::Mirror,
        _ => Wrap::Repeat,
    }
}

/// Converts `transform` from glTF's convention, where v increases downwards, to one where v increases upwards.
fn convert_uv_transform(transform: &TextureTransform) -> UvTransform {
    let (sin, cos) = transform.rotation.sin_cos();
    let [scale_u, scale_v] = transform.scale;
    let [offset_u, offset_v] = transform.offset;
    [
        [cos * scale_u, -sin * scale_v, offset_u + sin * scale_v],
        [sin * scale_u, cos * scale_v, 1.0 - offset_v - cos * scale_v],
    ]
}
