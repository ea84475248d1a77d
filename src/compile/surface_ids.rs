//! Numbers the objects and materials by name, for the layers that identify surfaces.

use std::collections::HashMap;

use super::geometry::{MaterialSource, ShapeInstance};

/// The identity of a surface. Indices refer to [`SurfaceNames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SurfaceId {
    pub object_name: u32,
    pub material_name: u32,
    /// The index in `Scene::objects`.
    pub root_index: u32,
    pub is_shadow_catcher: bool,
}

/// The identity of each of the kernel's objects. An object without a name is identified by its root index alone, so
/// that a million instances need no million strings.
#[derive(Debug, Default)]
pub struct SurfaceNames {
    pub ids: Vec<SurfaceId>,
    object_names: Vec<String>,
    material_names: Vec<String>,
}

const UNNAMED: u32 = u32::MAX;

/// Returns the index of `name` in `names`, and appends it if it is new. `indices` is the inverse of `names`.
pub fn intern_name(name: &str, indices: &mut HashMap<String, u32>, names: &mut Vec<String>) -> u32 {
    indices.get(name).copied().unwrap_or_else(|| {
        indices.insert(name.to_owned(), names.len() as u32);
        names.push(name.to_owned());
        names.len() as u32 - 1
    })
}

impl SurfaceNames {
    pub(super) fn new(instances: &[ShapeInstance]) -> Self {
        let mut names = Self { ids: Vec::with_capacity(instances.len()), ..Self::default() };
        let mut object_indices = HashMap::new();
        let mut material_indices = HashMap::new();
        for ShapeInstance { label, material, .. } in instances {
            let material_name = match material {
                MaterialSource::Named(name) => name,
                _ if label.imported_material_name.is_empty() => "default",
                _ => &*label.imported_material_name,
            };
            names.ids.push(SurfaceId {
                object_name: (label.object_name.as_deref())
                    .map_or(UNNAMED, |name| intern_name(name, &mut object_indices, &mut names.object_names)),
                material_name: intern_name(material_name, &mut material_indices, &mut names.material_names),
                root_index: label.root_index,
                is_shadow_catcher: label.is_shadow_catcher,
            });
        }
        names
    }

    /// Returns the object's name, or else its path, such as `objects[2]`.
    pub fn format_object_name(&self, id: SurfaceId) -> String {
        self.object_names.get(id.object_name as usize).cloned().unwrap_or_else(|| format!("objects[{}]", id.root_index))
    }

    pub fn get_material_name(&self, id: SurfaceId) -> &str {
        &self.material_names[id.material_name as usize]
    }
}
