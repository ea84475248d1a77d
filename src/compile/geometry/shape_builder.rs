//! Builds an object's geometry in shape space.

use std::collections::{BTreeSet, HashMap};
use std::mem::take;
use std::path::Path;
use std::sync::Arc;

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use super::file_mesh::{convert_mesh_data, load_deforming_mesh};
use super::mesh::TriangleMesh;
use super::shape_geometry::ShapeGeometry;
use super::waves::{WaveField, WaveView, build_wave_surface};
use super::{LoadDiagnostics, MeshInfo, generate};
use crate::compile::CompileError;
use crate::formats::{MeshSource, is_faceted_format, load_mesh};
use crate::kernel::shape::ShapeKind;
use crate::scene::{Axis, Invalid, Material, MeshFile, MeshPart, Normals, Object, Shape, Texture};

/// The result of a [`ShapeRequest`]: one part per material.
pub(super) struct BuiltShape {
    pub parts: Vec<ShapePart>,
    pub diagnostics: LoadDiagnostics,
}

/// A surface with the material and emission that its mesh file specifies.
pub(super) struct ShapePart {
    pub geometry: ShapeGeometry,
    pub material_name: String,
    pub material: Option<Arc<Material>>,
    pub emission: Option<Texture>,
    pub waves: Option<Arc<WaveField>>,
}

impl BuiltShape {
    fn from_geometry(geometry: ShapeGeometry, waves: Option<Arc<WaveField>>) -> Self {
        let part = ShapePart { geometry, material_name: String::new(), material: None, emission: None, waves };
        Self { parts: vec![part], diagnostics: LoadDiagnostics::default() }
    }
}

/// The inputs that determine a [`BuiltShape`].
pub(super) struct ShapeRequest<'a> {
    pub object: &'a Object,
    pub field_path: &'a str,
    /// Whether a closed mesh with negative volume is flipped.
    pub should_orient_outward: bool,
    /// Whether a file's own materials are used.
    pub uses_file_materials: bool,
    pub shutter_interval: [f32; 2],
    /// The camera, if the mesh depends on it.
    pub view: Option<Box<WaveView>>,
}

/// The opened files that contain several meshes.
pub(super) type MeshFileCache<'a> = HashMap<&'a Path, MeshSource>;

/// Opens the files in parallel, and returns the first error in the order of their paths.
pub(super) fn open_multi_mesh_files<'a>(
    requests: impl Iterator<Item = &'a ShapeRequest<'a>>,
) -> Result<MeshFileCache<'a>, CompileError> {
    let get_path = |request: &'a ShapeRequest| match &request.object.shape {
        Shape::Mesh(MeshFile { file, part: Some(_), .. }) => Some(file.as_path()),
        _ => None,
    };
    let paths: BTreeSet<&Path> = requests.filter_map(get_path).collect();
    let open_file = |path| Ok((path, MeshSource::open(path).map_err(CompileError::file)?));
    paths.into_par_iter().map(open_file).collect::<Vec<_>>().into_iter().collect()
}

impl ShapeRequest<'_> {
    pub fn build_shape(&self, files: &MeshFileCache) -> Result<BuiltShape, CompileError> {
        let object = self.object;
        let shape = object.to_analytic_shape();
        if let (Some(shape), None) = (shape, &object.displacement) {
            return Ok(BuiltShape::from_geometry(ShapeGeometry::Analytic(shape), None));
        }
        if let Some(view) = &self.view
            && let Some((mesh, waves)) = build_wave_surface(&object.shape, view, self.shutter_interval)
        {
            let geometry = ShapeGeometry::Mesh(Arc::new(mesh.into_finalized_with(false)));
            return Ok(BuiltShape::from_geometry(geometry, Some(Arc::new(waves))));
        }
        let (mut mesh, mut mesh_parts, mut diagnostics) = self.load_or_generate_mesh(shape, files)?;
        if object.normals == Normals::Flat {
            mesh.normals.clear();
        }
        mesh.align_winding_with_normals();
        if self.should_orient_outward && mesh.has_inverted_orientation() {
            mesh.flip_orientation();
        }
        let is_flat_shaded = match &object.shape {
            Shape::Mesh(source) => object.normals == Normals::Auto && is_faceted_format(&source.file),
            shape => matches!(shape, Shape::Rectangle(_) | Shape::Box(_) | Shape::Triangle(_)),
        };
        if let Some(displacement) = &object.displacement {
            let subdivision_factor =
                mesh.apply_displacement(displacement, object.normals, self.field_path, &mut diagnostics.warnings)?;
            mesh_parts.iter_mut().for_each(|part| {
                part.triangles = part.triangles.start * subdivision_factor..part.triangles.end * subdivision_factor
            });
        } else if mesh.normals.is_empty() && !is_flat_shaded {
            mesh.compute_normals(object.normals);
        }

        let meshes = if mesh_parts.len() > 1 {
            mesh.split_by_ranges(mesh_parts.iter().map(|part| part.triangles.clone()))
        } else {
            vec![mesh]
        };
        let mut mesh_parts = mesh_parts.into_iter();
        let parts = meshes.into_iter().map(|mesh| {
            let MeshPart { name, material, emission, .. } = mesh_parts.next().unwrap_or_default();
            ShapePart {
                geometry: ShapeGeometry::Mesh(Arc::new(mesh.into_finalized())),
                material_name: name,
                material: material.map(Arc::new),
                emission,
                waves: None,
            }
        });
        Ok(BuiltShape { parts: parts.filter(|part| part.geometry.area() > 0.0).collect(), diagnostics })
    }

    /// Returns the mesh, its per-material triangle ranges and the diagnostics from loading it.
    fn load_or_generate_mesh(
        &self,
        shape: Option<ShapeKind>,
        files: &MeshFileCache,
    ) -> Result<(TriangleMesh, Vec<MeshPart>, LoadDiagnostics), CompileError> {
        if let (Some(shape), Some(displacement)) = (shape, &self.object.displacement) {
            let unsupported_error =
                || Invalid::new(format!("{}.displacement", self.field_path), "planes and fractals cannot have one");
            return Ok((
                generate::tessellate_shape(&shape, displacement.triangles).ok_or_else(unsupported_error)?,
                Vec::new(),
                LoadDiagnostics::default(),
            ));
        }
        let Shape::Mesh(source) = &self.object.shape else {
            return Ok((
                generate::generate_mesh(self.object, self.shutter_interval, self.field_path)?,
                Vec::new(),
                LoadDiagnostics::default(),
            ));
        };
        let [open, close] = self.shutter_interval;
        // Displacement needs a static mesh.
        let motion_interval = [open, if self.object.displacement.is_some() { open } else { close }];
        let mut motion_steps = None;
        let data = match files.get(source.file.as_path()) {
            Some(file) if let (Some(part), Some(node)) = (source.part, source.node) => {
                load_deforming_mesh(file, part, node, motion_interval).map(|(data, steps)| {
                    motion_steps = steps;
                    data
                })
            }
            Some(file) => file.mesh(source.part),
            None => load_mesh(&source.file, source.part),
        };
        let mut data = data.map_err(CompileError::file)?;
        let material_names = data.parts.iter().map(|part| part.name.clone()).filter(|name| !name.is_empty()).collect();
        let mesh_info = MeshInfo {
            file: source.file.clone(),
            part_index: source.part,
            triangle_count: data.triangles.len(),
            material_names,
        };
        let (mesh_parts, warnings) = if self.uses_file_materials {
            (take(&mut data.parts), take(&mut data.warnings))
        } else {
            Default::default()
        };
        let mesh = TriangleMesh { motion_steps, ..convert_mesh_data(data, source.flip_v) };
        Ok((mesh, mesh_parts, LoadDiagnostics { warnings, mesh_info: Some(mesh_info) }))
    }
}

/// Returns the rotation from the Y axis of shape space to the object's `axis`.
pub(super) fn get_axis_rotation(object: &Object) -> DMat3 {
    use Shape::{Box, Mandelbulb, Menger, Mesh, Patch, Triangle, Triangles};
    match (object.axis, &object.shape) {
        (Axis::Y, _) | (_, Box(_) | Triangle(_) | Patch(_) | Mesh(_) | Triangles(_) | Mandelbulb(_) | Menger(_)) => {
            DMat3::IDENTITY
        }
        (Axis::Z, _) => DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y),
    }
}
