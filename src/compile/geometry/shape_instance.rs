//! A surface in world space, with its material, emission and media.

use std::path::PathBuf;
use std::sync::Arc;

use glam::{Mat3, Vec3};

use super::mesh::{compute_area_vector, get_triangle_vertices};
use super::shape_geometry::ShapeGeometry;
use super::waves::WaveField;
use crate::compile::motion::TransformTrack;
use crate::kernel::math::Bounds;
use crate::kernel::shape::{ShapeKind, Transform, TransformKey, UNIT_ROUNDOFF};
use crate::scene::{Material, Sheet, Texture, Visibility};

/// One surface with one material and a world transform.
#[derive(Clone, Debug)]
pub struct ShapeInstance {
    /// Path of the object in the scene, such as `objects[2]`.
    pub field_path: String,
    pub label: SurfaceLabel,
    pub material: MaterialSource,
    pub emission: Option<SurfaceEmission>,
    pub visibility: Visibility,
    /// The object's explicit `inside` medium.
    pub inside_medium: Option<String>,
    /// The object's explicit `outside` medium.
    pub outside_medium: Option<String>,
    /// World bounds over the shutter interval; `None` for an infinite plane or an ocean.
    pub bounds: Option<Bounds>,
    /// The plane at shutter open, if the shape is an infinite plane; the mean level of an ocean.
    pub infinite_plane: Option<InfinitePlane>,
    /// Surface area at shutter open. It is an estimate for fractals and non-uniform scales, and infinite for a plane.
    pub area: f32,
    /// Whether it encloses a volume.
    pub is_closed: bool,
    /// The object's explicit `sheet`.
    pub sheet: Option<Sheet>,
    /// Whether its dielectric is treated as a thin pane.
    pub is_pane: bool,
    /// Whether `keep_winding`, `flip_normals` or emission fixes the outward side.
    pub has_explicit_orientation: bool,
    /// Whether it moves or changes shape while the shutter is open.
    pub has_motion: bool,
    /// Set only on the first instance of each built shape.
    pub diagnostics: Option<Box<LoadDiagnostics>>,
    pub(super) geometry: ShapeGeometry,
    /// Set if the mesh depends on the camera.
    pub(super) waves: Option<Arc<WaveField>>,
    /// Whether `geometry` is already in world space.
    pub(super) is_in_world_space: bool,
    pub(super) is_flipped: bool,
    pub(super) transform: Transform,
    pub(super) transform_track: TransformTrack,
}

impl ShapeInstance {
    /// Estimates the area-weighted mean of the unit normals. Its length is 1 for a flat surface, and 0 for a closed one.
    pub fn estimate_mean_normal(&self) -> Vec3 {
        const MAX_SAMPLED_FACES: usize = 509;
        let normal_matrix =
            if self.is_in_world_space { Mat3::IDENTITY } else { self.transform.shape_from_world.transpose() };
        let mean_normal = match &self.geometry {
            ShapeGeometry::Analytic(ShapeKind::Disc(_) | ShapeKind::Plane) => normal_matrix.y_axis.normalize(),
            ShapeGeometry::Analytic(_) => Vec3::ZERO,
            ShapeGeometry::Mesh(finalized) => {
                let positions = &finalized.mesh.positions;
                let triangles = &finalized.mesh.triangles;
                let faces = triangles.iter().step_by(1 + triangles.len() / MAX_SAMPLED_FACES);
                let normals = faces.map(|&face| {
                    normal_matrix * Vec3::from(compute_area_vector(get_triangle_vertices(positions, face)))
                });
                normals.clone().sum::<Vec3>() / normals.map(Vec3::length).sum::<f32>()
            }
        };
        if self.is_flipped { -mean_normal } else { mean_normal }
    }

    /// Returns whether the kernel shades the surface with waves that its mesh does not resolve.
    pub fn has_waves(&self) -> bool {
        self.waves.as_ref().is_some_and(|waves| !waves.is_flat())
    }

    pub fn has_foam(&self) -> bool {
        self.waves.as_ref().is_some_and(|waves| waves.surface.foam_threshold.is_finite())
    }

    pub fn is_ocean(&self) -> bool {
        self.waves.is_some() && self.bounds.is_none()
    }

    /// Returns the bounds of the geometry, which for an ocean is finite.
    pub(super) fn compute_geometry_bounds(&self) -> Option<Bounds> {
        match self.bounds {
            None if self.is_in_world_space => self.geometry.bounds(),
            None => compute_swept_bounds(&self.geometry, &self.transform_track),
            bounds => bounds,
        }
    }

    /// Returns the parallel planes that enclose an unbounded surface.
    pub fn collect_enclosing_planes(&self) -> Vec<InfinitePlane> {
        let Some(plane) = self.infinite_plane else { return Vec::new() };
        let Some(waves) = &self.waves else { return vec![plane] };
        let offset = self.transform.world_from_shape.y_axis * waves.max_height;
        vec![
            InfinitePlane { point: plane.point + offset, ..plane },
            InfinitePlane { point: plane.point - offset, ..plane },
        ]
    }

    /// Swaps the inward and outward sides.
    pub fn flip_orientation(&mut self) {
        self.is_flipped = !self.is_flipped;
        self.infinite_plane = self.infinite_plane.map(|plane| InfinitePlane { normal: -plane.normal, ..plane });
    }
}

/// What the layers and the shadow catcher know about a surface.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SurfaceLabel {
    /// The index in `Scene::objects` of the object that contains the surface.
    pub root_index: u32,
    /// The innermost name on the way from that object to the surface, or to the first instance.
    pub object_name: Option<Box<str>>,
    /// The name of an imported material, or else empty.
    pub imported_material_name: Box<str>,
    pub is_shadow_catcher: bool,
}

/// Returns the union of the bounds at each key, which is conservative because points move linearly between keys.
pub(super) fn compute_swept_bounds(geometry: &ShapeGeometry, transform_track: &TransformTrack) -> Option<Bounds> {
    let corners = geometry.bounds()?.corners();
    let compute_key_bounds =
        |key: &TransformKey| Bounds::from_points(corners.map(|corner| key.world_from_shape * corner + key.translation));
    let bounds = transform_track.0.iter().map(compute_key_bounds).fold(Bounds::EMPTY, Bounds::union);
    let margin = 4.0 * UNIT_ROUNDOFF * (bounds.min.abs().max(bounds.max.abs()) + 4.0 * bounds.size().max_element());
    Some(Bounds { min: bounds.min - margin, max: bounds.max + margin })
}

/// Returns the union of the bounds of all instances except infinite planes.
pub fn compute_finite_bounds(instances: &[ShapeInstance]) -> Bounds {
    instances.iter().filter_map(|object| object.bounds).fold(Bounds::EMPTY, Bounds::union)
}

/// Where a surface's material comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum MaterialSource {
    /// Neither the scene nor the mesh file specifies a material.
    Default,
    /// An entry of the scene's materials, or a preset.
    Named(String),
    /// A material from the mesh file. Instances share the allocation.
    Imported(Arc<Material>),
}

/// Diagnostics from loading a surface's files.
#[derive(Clone, Debug, Default)]
pub struct LoadDiagnostics {
    /// What was skipped or replaced.
    pub warnings: Vec<String>,
    pub mesh_info: Option<MeshInfo>,
}

/// Summary of one mesh in a file, before displacement.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MeshInfo {
    pub file: PathBuf,
    pub part_index: Option<u32>,
    pub triangle_count: usize,
    /// Names of the file's materials, which the scene can override.
    pub material_names: Vec<String>,
}

/// The emitted radiance of a surface, `radiance * scale`.
#[derive(Clone, Debug, PartialEq)]
pub struct SurfaceEmission {
    pub radiance: Texture,
    pub scale: f32,
    pub is_two_sided: bool,
    pub light_group: Option<Box<str>>,
}

/// An infinite plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InfinitePlane {
    pub point: Vec3,
    /// The unit normal on the outward side.
    pub normal: Vec3,
}

impl InfinitePlane {
    pub fn project_point(&self, position: Vec3) -> Vec3 {
        position + self.normal * self.normal.dot(self.point - position)
    }
}
