//! A parsed glTF file, with bounds-checked access to its arrays.
//!
//! Only the `gltf` crate's JSON types are used, because its validator and readers panic on invalid indices.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use base64::Engine;
use gltf::json::root::Get;
use gltf::json::validation::Checked;
use gltf::json::{Index, Root, image};

use crate::formats::asset::{ParseResult, quote_excerpt, read_regular_file, resolve_path};

pub(super) const SUPPORTED_EXTENSIONS: [&str; 10] = [
    "EXT_mesh_gpu_instancing",
    "KHR_lights_punctual",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

pub(in crate::formats) struct Document {
    pub(super) path: PathBuf,
    pub(super) root: Root,
    /// A unique name for each material.
    pub(super) material_names: Vec<String>,
    pub(super) buffers: Vec<Arc<Vec<u8>>>,
    embedded_image_cache: Vec<OnceLock<ParseResult<Arc<[u8]>>>>,
}

/// The storage of an encoded image.
pub(super) enum ImageSource {
    File(PathBuf),
    Embedded(Arc<[u8]>),
}

impl Document {
    pub fn open(path: &Path) -> ParseResult<Self> {
        Self::parse(&read_regular_file(path)?, path)
    }

    pub fn parse(file: &[u8], path: &Path) -> ParseResult<Self> {
        let (json, binary) = if file.starts_with(b"glTF") {
            let glb = gltf::Glb::from_slice(file).map_err(|error| format!("is a corrupt GLB file: {error}"))?;
            (glb.json, glb.bin)
        } else {
            (file.into(), None)
        };
        let root = Root::from_str(encoding_rs::UTF_8.decode(&json).0.trim_end_matches('\0'));
        let root = root.map_err(|error| format!("is not valid glTF 2: {error}"))?;
        if let Some(name) = root.extensions_required.iter().find(|name| !SUPPORTED_EXTENSIONS.contains(&name.as_str()))
        {
            return Err(format!(
                "requires the unsupported extension {}; export it again without that feature",
                quote_excerpt(name)
            ));
        }

        let mut buffers_by_uri = HashMap::from([(None, Arc::new(binary.unwrap_or_default().into_owned()))]);
        let mut buffers = Vec::new();
        for (index, buffer) in root.buffers.iter().enumerate() {
            if let Some(uri) = buffer.uri.as_deref().filter(|&uri| !buffers_by_uri.contains_key(&Some(uri))) {
                let bytes = decode_data_uri(uri).unwrap_or_else(|| {
                    let file = resolve_uri(path, uri);
                    read_regular_file(&file).map_err(|cause| format!("{} {cause}", file.display()))
                });
                buffers_by_uri.insert(Some(uri), bytes.map_err(|cause| format!("buffer {index}: {cause}"))?.into());
            }
            buffers.push(buffers_by_uri[&buffer.uri.as_deref()].clone());
        }
        let embedded_image_cache = vec![OnceLock::new(); root.images.len()];
        Ok(Self {
            path: path.to_owned(),
            material_names: build_unique_material_names(&root),
            root,
            buffers,
            embedded_image_cache,
        })
    }

    /// Returns the paths of the external buffers and images.
    pub fn list_companion_files(&self) -> Vec<PathBuf> {
        let uris =
            self.root.buffers.iter().map(|buffer| &buffer.uri).chain(self.root.images.iter().map(|image| &image.uri));
        uris.flatten().filter(|uri| !uri.starts_with("data:")).map(|uri| resolve_uri(&self.path, uri)).collect()
    }

    pub(super) fn get<T>(&self, index: Index<T>) -> ParseResult<&T>
    where
        Root: Get<T>,
    {
        let type_name = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
        self.root.get(index).ok_or_else(|| format!("{} {index} does not exist", type_name.to_lowercase()))
    }

    pub(super) fn is_from_blender(&self) -> bool {
        self.parse_blender_version().is_some()
    }

    /// Returns the major and minor version of Blender's exporter, if it wrote the file.
    pub(super) fn parse_blender_version(&self) -> Option<(u32, u32)> {
        let version = self.root.asset.generator.as_ref()?.split_once("Blender I/O v")?.1;
        let mut numbers = version.split('.').map(|number| number.parse().ok());
        Some((numbers.next()??, numbers.next()??))
    }

    pub(super) fn get_image_source(&self, index: Index<image::Image>) -> ParseResult<ImageSource> {
        let image = self.get(index)?;
        if let Some(uri) = image.uri.as_ref().filter(|uri| !uri.starts_with("data:")) {
            return Ok(ImageSource::File(resolve_uri(&self.path, uri)));
        }
        let bytes = self.embedded_image_cache[index.value()].get_or_init(|| {
            match image.uri.as_deref().and_then(decode_data_uri) {
                Some(bytes) => bytes.map(Arc::from),
                None => {
                    Ok(self.get_buffer_view(image.buffer_view.ok_or(format!("image {index} has no data"))?)?.into())
                }
            }
        });
        bytes.clone().map(ImageSource::Embedded)
    }
}

pub(super) fn require_valid<T: Copy>(value: &Checked<T>, field_name: &str) -> ParseResult<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => Err(format!("its {field_name} is not one that glTF defines")),
    }
}

fn decode_data_uri(uri: &str) -> Option<ParseResult<Vec<u8>>> {
    let data = uri.strip_prefix("data:")?.split_once(',').map_or("", |(_, data)| data);
    Some(
        base64::engine::general_purpose::STANDARD.decode(data).map_err(|error| format!("invalid base64 data: {error}")),
    )
}

pub(super) fn resolve_uri(path: &Path, uri: &str) -> PathBuf {
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    resolve_path(path.parent().unwrap_or(path), Path::new(&*name))
}

fn build_unique_material_names(root: &Root) -> Vec<String> {
    let mut used_names = HashSet::from([String::new()]);
    let names = root.materials.iter().enumerate().map(|(index, material)| {
        let mut name = material.name.clone().unwrap_or_default();
        while !used_names.insert(name.clone()) {
            name = format!("{} {index}", if name.is_empty() { "material" } else { &name });
        }
        name
    });
    names.collect()
}
