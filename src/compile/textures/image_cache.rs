//! Loads each image once, whichever of its channels and encodings the textures use.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Mutex;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::texel_storage::{StoredImage, TexelStorage};
use super::usage::TextureUsage;
use crate::compile::CompileError;
use crate::imaging::{self, Fault, Raster};
use crate::kernel::texture::{self as kernel, TexelBuffers, TextureImage};
use crate::scene::Invalid;
use crate::scene::texture::{Channel, Encoding, ImageTexture, TextureFilter, Wrap};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum ImageSource {
    File(PathBuf),
    /// The hash of embedded bytes.
    Embedded(u128),
}

impl ImageSource {
    fn from_texture(texture: &ImageTexture) -> Self {
        match &texture.embedded {
            Some(bytes) => Self::Embedded(xxh3_128(bytes)),
            None => Self::File(texture.file.clone()),
        }
    }
}

pub(super) enum InternedImage {
    Texels(TextureImage),
    /// The alpha channel of an opaque image.
    OpaqueAlpha,
    /// The file does not exist.
    Missing,
}

#[derive(Debug, Default)]
pub(super) struct ImageCache {
    pub warnings: Vec<String>,
    storage: TexelStorage,
    entries: HashMap<ImageSource, StoredImage>,
    /// The entries from an earlier generation that this one has not requested.
    stale_sources: HashSet<ImageSource>,
}

impl ImageCache {
    pub fn as_view(&self) -> TexelBuffers<'_> {
        self.storage.as_view()
    }

    /// Returns the cache for the next scene. The storage cannot free single images, so all are dropped if one is stale.
    pub fn into_next_generation(self) -> Self {
        if !self.stale_sources.is_empty() {
            return Self::default();
        }
        Self { warnings: Vec::new(), stale_sources: self.entries.keys().cloned().collect(), ..self }
    }

    /// Loads the images that are not cached, in parallel. Failures are left for [`Self::intern_image`] to report, so
    /// that the first error does not depend on the thread count.
    pub fn preload_images(&mut self, textures: &[ImageTexture]) {
        let sources = textures.iter().map(|texture| (ImageSource::from_texture(texture), texture));
        let mut uncached: HashMap<_, _> = sources.collect();
        self.stale_sources.retain(|source| !uncached.contains_key(source));
        uncached.retain(|source, _| !self.entries.contains_key(source));
        // Each image is stored as soon as it is decoded, which bounds the peak memory.
        let storage = Mutex::new(&mut self.storage);
        let load_entry = |(source, texture): (ImageSource, &ImageTexture)| {
            let raster = decode_image(texture).ok()??;
            Some((source, storage.lock().ok()?.append_raster(&raster).ok()?))
        };
        self.entries.par_extend(Vec::from_iter(uncached).into_par_iter().with_max_len(1).filter_map(load_entry));
    }

    /// Returns the cached or newly loaded image. Records a warning if the file does not exist.
    pub fn intern_image(&mut self, texture: &ImageTexture, usage: TextureUsage) -> Result<InternedImage, CompileError> {
        let Some(image) = self.get_or_load_image(texture)? else {
            let warning =
                format!("the texture {} does not exist, so a constant value replaces it", texture.file.display());
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
            return Ok(InternedImage::Missing);
        };
        let encoding = match (texture.channel, texture.encoding, usage) {
            (Some(Channel::Alpha), ..) => imaging::Encoding::Linear,
            (_, Encoding::Srgb, _) | (_, Encoding::Auto, TextureUsage::Color) => imaging::Encoding::Srgb,
            _ => imaging::Encoding::Linear,
        };
        let Some(layout) = self.storage.build_layout(image, texture.channel, encoding) else {
            return Ok(InternedImage::OpaqueAlpha);
        };
        let wrap_modes = [texture.wrap, texture.wrap_v.unwrap_or(texture.wrap)].map(|wrap| match wrap {
            Wrap::Repeat => kernel::WrapMode::Repeat,
            Wrap::Mirror => kernel::WrapMode::Mirror,
            Wrap::Clamp => kernel::WrapMode::Clamp,
        });
        let is_bilinear = texture.filter == TextureFilter::Bilinear;
        let StoredImage { width, height, .. } = image;
        Ok(InternedImage::Texels(TextureImage { layout, width, height, is_bilinear, wrap_modes }))
    }

    fn get_or_load_image(&mut self, texture: &ImageTexture) -> Result<Option<StoredImage>, CompileError> {
        let source = ImageSource::from_texture(texture);
        self.stale_sources.remove(&source);
        if let Some(&image) = self.entries.get(&source) {
            return Ok(Some(image));
        }
        let Some(raster) = decode_image(texture)? else { return Ok(None) };
        let image = self.storage.append_raster(&raster).map_err(|message| create_error(texture, message))?;
        self.entries.insert(source, image);
        Ok(Some(image))
    }
}

/// Returns `None` if the file does not exist.
fn decode_image(texture: &ImageTexture) -> Result<Option<Raster>, CompileError> {
    match &texture.embedded {
        Some(bytes) => Raster::decode(bytes).map(Some).map_err(|fault| create_error(texture, fault.to_string())),
        None => match Raster::read(&texture.file) {
            Err(error) if matches!(&error.fault, Fault::Io(cause) if cause.kind() == ErrorKind::NotFound) => Ok(None),
            result => result.map(Some).map_err(CompileError::file),
        },
    }
}

fn create_error(texture: &ImageTexture, message: String) -> CompileError {
    Invalid::new(texture.file.display().to_string(), message).into()
}
