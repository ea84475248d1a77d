//! Interns the materials and media that the scene uses, assigning each one index.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::CompileError;
use super::geometry::MaterialSource;
use super::materials::MaterialBuffers;
use super::media::MediumBuffers;
use crate::scene::{Invalid, Material, Medium, Scene};

#[derive(PartialEq, Eq, Hash)]
enum MaterialKey {
    Default,
    Named(String),
    Imported(*const Material),
}

#[derive(Default)]
pub(super) struct ResourceRegistry {
    pub materials: MaterialBuffers,
    pub media: MediumBuffers,
    /// The scene description of each material, by index.
    pub source_materials: Vec<Material>,
    material_indices: HashMap<MaterialKey, u32>,
    pub medium_indices: HashMap<String, u32>,
}

impl ResourceRegistry {
    pub fn intern_material(
        &mut self,
        scene: &Scene,
        source: &MaterialSource,
        field_path: &str,
    ) -> Result<u32, CompileError> {
        let key = match source {
            MaterialSource::Default => MaterialKey::Default,
            MaterialSource::Named(name) => MaterialKey::Named(name.clone()),
            MaterialSource::Imported(material) => MaterialKey::Imported(Arc::as_ptr(material)),
        };
        if let Some(&index) = self.material_indices.get(&key) {
            return Ok(index);
        }
        let material = match source {
            MaterialSource::Default => Material::default(),
            MaterialSource::Named(name) => (scene.materials.get(name).cloned().or_else(|| Material::preset(name)))
                .ok_or_else(|| Invalid::new(field_path, format!("there is no material named \"{name}\"")))?,
            MaterialSource::Imported(material) => Material::clone(material),
        };
        let index = self.materials.add_material(&material)?;
        self.source_materials.push(material);
        self.material_indices.insert(key, index);
        Ok(index)
    }

    pub fn intern_medium(
        &mut self,
        scene: &Scene,
        name: Option<&str>,
        field_path: &str,
    ) -> Result<Option<u32>, CompileError> {
        let Some(name) = name else { return Ok(None) };
        if !self.medium_indices.contains_key(name) {
            let medium = (scene.media.get(name).cloned().or_else(|| Medium::preset(name)))
                .ok_or_else(|| Invalid::new(field_path, format!("there is no medium named \"{name}\"")))?;
            self.medium_indices.insert(name.to_owned(), self.media.add_medium(&medium)?);
        }
        Ok(Some(self.medium_indices[name]))
    }

    pub fn collect_material_names(&self) -> BTreeSet<String> {
        let name = |key: &MaterialKey| if let MaterialKey::Named(name) = key { Some(name.clone()) } else { None };
        self.material_indices.keys().filter_map(name).collect()
    }

    pub fn collect_medium_names(&self) -> BTreeSet<String> {
        self.medium_indices.keys().cloned().collect()
    }
}
