//! Numbers the light groups.

use std::collections::BTreeSet;

use super::{LightBuffers, LightSceneIndex};
use crate::compile::geometry::ShapeInstance;
use crate::kernel::light::MAX_LIGHT_GROUP_COUNT;
use crate::scene::{Invalid, Light, Scene};

/// The name of group 0.
const DEFAULT_GROUP: &str = "default";
const SKY_GROUP: &str = "sky";

impl LightBuffers {
    /// Sets each light's group. Returns the groups' names, or none if no light names a group.
    pub(in crate::compile) fn assign_groups(
        &mut self,
        scene: &Scene,
        objects: &[ShapeInstance],
    ) -> Result<Vec<String>, Invalid> {
        let get_explicit_name = |source: LightSceneIndex| match source {
            LightSceneIndex::Object(index) => objects[index].emission.as_ref()?.light_group.as_deref(),
            LightSceneIndex::Light(index) => scene.lights[index].group(),
        };
        if self.scene_indices.iter().all(|&source| get_explicit_name(source).is_none()) {
            return Ok(Vec::new());
        }
        let get_name = |&source: &LightSceneIndex| match source {
            LightSceneIndex::Light(index) if matches!(scene.lights[index], Light::Sky(_)) => SKY_GROUP,
            _ => get_explicit_name(source).unwrap_or(DEFAULT_GROUP),
        };
        let names: BTreeSet<_> =
            self.scene_indices.iter().map(get_name).filter(|&name| name != DEFAULT_GROUP).collect();
        if names.len() >= MAX_LIGHT_GROUP_COUNT {
            let message = format!("have {} light groups, but the limit is {}", names.len(), MAX_LIGHT_GROUP_COUNT - 1);
            return Err(Invalid::new("lights", message));
        }
        for (info, source) in self.light_infos.iter_mut().zip(&self.scene_indices) {
            info.group = names.iter().position(|&name| name == get_name(source)).map_or(0, |index| index as u8 + 1);
        }
        self.group_count = 1 + names.len() as u32;
        Ok([DEFAULT_GROUP].into_iter().chain(names).map(String::from).collect())
    }
}
