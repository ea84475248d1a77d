//! A scene imported from a model file, and its default camera and light.

use std::collections::HashSet;
use std::path::Path;

use glam::{BVec3, DAffine3, DVec3, Vec3};

use super::framing;
use crate::scene::Scene;
use crate::scene::light::{Daylight, Light};

/// A scene as a model file specifies it, before defaults are added.
#[derive(Default)]
pub(super) struct ImportedModel {
    pub scene: Scene,
    pub warnings: Vec<String>,
    pub has_camera: bool,
    /// Whether a surface emits enough to light the scene.
    pub has_emitters: bool,
    /// The world-space corners of each object's bounding box.
    bounds_corners: Vec<DVec3>,
    object_names: HashSet<String>,
}

impl ImportedModel {
    /// Adds a camera and a light if the scene lacks them, and returns the scene and the warnings.
    pub fn add_default_camera_and_light(mut self, path: &Path) -> (Scene, Vec<String>) {
        if !self.has_camera {
            self.scene.camera =
                framing::fit_camera_to_bounds(&self.bounds_corners, self.scene.film.size, self.has_emitters);
            self.warnings.push(format!("{} has no camera, so one was added to frame it", path.display()));
        }
        if self.scene.lights.is_empty() && !self.has_emitters {
            // Under a uniform sky, a white model would be indistinguishable from the background.
            let daylight =
                Daylight { direction: [-0.5, 1.0, 0.8], irradiance: 4.5.into(), angle: 5.0, ..Daylight::default() };
            self.scene.lights.push(Light::Daylight(daylight));
            self.warnings.push(format!("{} has no light, so a sky and a sun were added", path.display()));
        }
        (self.scene, self.warnings)
    }

    /// Returns whether no bounds have been added.
    pub fn is_empty(&self) -> bool {
        self.bounds_corners.is_empty()
    }

    /// Adds a mesh's object-space `bounds` to the region that the default camera frames.
    pub fn add_bounds(&mut self, bounds: Option<(Vec3, Vec3)>, world_from_mesh: DAffine3) {
        let Some((min, max)) = bounds else { return };
        let get_corner = |bits: u8| Vec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), max, min);
        self.bounds_corners.extend((0..8).map(|bits| world_from_mesh.transform_point3(get_corner(bits).as_dvec3())));
    }

    /// Returns `name`, with a numeric suffix if an object already has it.
    pub fn reserve_unique_name(&mut self, name: &str) -> String {
        let mut name = name.to_owned();
        while !self.object_names.insert(name.clone()) {
            name = format!("{name} {}", self.scene.objects.len());
        }
        name
    }
}
