//! Lays out shape instances, meshes and BVHs as the flat buffers that the kernel reads.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::ShapeInstance;
use super::bvh::{BinaryBvh, PrimitiveRef, WideBvhBuffers};
use super::mesh::{FinalizedMesh, MIN_CHUNK_LEN, TriangleMesh, compute_triangle_area, get_triangle_vertices};
use super::shape_geometry::ShapeGeometry;
use super::waves::WaveBuffers;
use crate::kernel::math::INVALID_INDEX;
use crate::kernel::shape::bvh::WideBvh;
use crate::kernel::shape::{
    AreaCdfEntry, Geometry, Mesh, Object, ObjectBindings, ShapeKind, Transform, TransformKey, TransformMode,
    UNIT_ROUNDOFF,
};

/// The rounding error of a tilted face, relative to its extent.
const POSITION_ERROR_PER_EXTENT: f32 = 32.0 * UNIT_ROUNDOFF;

/// Owns the buffers behind [`Geometry`] and [`WideBvh`].
#[derive(Debug, Default)]
pub struct GeometryBuffers {
    objects: Vec<Object>,
    transforms: Vec<Transform>,
    transform_keys: Vec<TransformKey>,
    triangles: Vec<[u32; 3]>,
    area_cdf: Vec<AreaCdfEntry>,
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    colors: Vec<[f32; 4]>,
    waves: WaveBuffers,
    bvh: WideBvhBuffers,
    root_index: u32,
    infinite_planes: Vec<u32>,
    max_position_error: f32,
}

impl GeometryBuffers {
    /// Builds object `i` from `instances[i]` and `bindings[i]`. A shadow ray that hits only objects with `is_transparent` is
    /// reported as `Occlusion::Transparent`.
    pub fn build(instances: &[ShapeInstance], bindings: &[ObjectBindings], is_transparent: &[bool]) -> Self {
        assert!(
            bindings.len() == instances.len() && is_transparent.len() == instances.len(),
            "bindings and is_transparent must have one entry per instance"
        );
        let (mut buffers, SceneBvhs { bvh, root_index, mesh_roots }) =
            rayon::join(|| Self::build_without_bvh(instances, bindings, is_transparent), || build_bvhs(instances));
        for (object, instance) in buffers.objects.iter_mut().zip(instances) {
            if let (ShapeKind::Mesh(mesh), Some(instanced_mesh)) = (&mut object.shape, get_instanced_mesh(instance)) {
                mesh.bvh_root = mesh_roots[&get_mesh_address(instanced_mesh)];
            }
        }
        Self { bvh, root_index, ..buffers }
    }

    pub fn as_view(&self) -> Geometry<'_> {
        Geometry {
            objects: &self.objects,
            transforms: &self.transforms,
            transform_keys: &self.transform_keys,
            triangles: &self.triangles,
            area_cdf: &self.area_cdf,
            positions: &self.positions,
            normals: &self.normals,
            uvs: &self.uvs,
            colors: &self.colors,
            waves: self.waves.as_view(),
            max_position_error: self.max_position_error,
        }
    }

    pub fn as_bvh_view(&self) -> WideBvh<'_> {
        WideBvh {
            nodes: &self.bvh.nodes,
            packets: &self.bvh.packets,
            root: self.root_index,
            unbounded_objects: &self.infinite_planes,
        }
    }

    /// Returns the memory used by the geometry and BVH buffers.
    pub fn size_in_bytes(&self) -> usize {
        let geometry = self.as_view();
        let bvh = self.as_bvh_view();
        let objects =
            size_of_val(geometry.objects) + size_of_val(geometry.transforms) + size_of_val(geometry.transform_keys);
        let faces = size_of_val(geometry.triangles) + size_of_val(geometry.area_cdf);
        let vertices = size_of_val(geometry.positions) + size_of_val(geometry.normals);
        let attributes = size_of_val(geometry.uvs) + size_of_val(geometry.colors) + size_of_val(geometry.waves.texels);
        objects + faces + vertices + attributes + size_of_val(bvh.nodes) + size_of_val(bvh.packets)
    }

    fn build_without_bvh(instances: &[ShapeInstance], bindings: &[ObjectBindings], is_transparent: &[bool]) -> Self {
        let mut buffers = Self::default();
        let mut stored_meshes = HashMap::new();
        for (index, instance) in instances.iter().enumerate() {
            let shape = match &instance.geometry {
                ShapeGeometry::Mesh(mesh) => ShapeKind::Mesh(
                    *stored_meshes.entry(get_mesh_address(mesh)).or_insert_with(|| buffers.append_mesh(mesh)),
                ),
                ShapeGeometry::Analytic(shape) => *shape,
            };
            let transform_mode = match &instance.transform_track.0[..] {
                _ if instance.is_in_world_space => TransformMode::Baked,
                [_] => TransformMode::Static,
                keys => TransformMode::Animated {
                    first_key: append_to_buffer(&mut buffers.transform_keys, keys),
                    key_count: keys.len() as u32,
                },
            };
            let is_fractal = matches!(shape, ShapeKind::Mandelbulb(_) | ShapeKind::Menger(_));
            let inverse_area = if is_fractal { 0.0 } else { instance.geometry.area().recip() as f32 };
            buffers.objects.push(Object {
                shape,
                transform_mode,
                bindings: bindings[index],
                inverse_area,
                has_flipped_normals: instance.is_flipped,
                is_transparent: is_transparent[index] || instance.is_pane,
                is_pane: instance.is_pane,
                visibility: instance.visibility.into(),
            });
            buffers.transforms.push(instance.transform);
            if let Some(waves) = instance.waves.as_ref().filter(|_| instance.has_waves()) {
                buffers.waves.add_surface(index as u32, waves);
            }
            match instance.bounds {
                // A face along the axes is exact however large it is, so the thinnest side of the bounds sets the error.
                Some(bounds) => {
                    let error = POSITION_ERROR_PER_EXTENT * (bounds.max - bounds.min).min_element();
                    buffers.max_position_error = buffers.max_position_error.max(error);
                }
                None if instance.is_ocean() => {}
                None => buffers.infinite_planes.push(index as u32),
            }
        }
        buffers
    }

    fn append_mesh(&mut self, FinalizedMesh { mesh, area, .. }: &FinalizedMesh) -> Mesh {
        self.append_area_cdf(mesh, *area);
        let [open, close] = mesh.motion_steps.map_or([0.0, 1.0], |steps| steps.shutter_interval);
        let first_uv = append_to_buffer(&mut self.uvs, &mesh.uvs);
        self.uvs.extend(mesh.extra_uvs.iter().flatten());
        Mesh {
            first_triangle: append_to_buffer(&mut self.triangles, &mesh.triangles),
            triangle_count: mesh.triangles.len() as u32,
            first_position: append_to_buffer(&mut self.positions, &mesh.positions),
            first_normal: append_to_buffer(&mut self.normals, &mesh.normals),
            first_tangent: append_to_buffer(&mut self.normals, mesh.tangent_frames.as_flattened()),
            first_uv,
            extra_uv_set_count: mesh.extra_uvs.len() as u32,
            first_color: append_to_buffer(&mut self.colors, bytemuck::cast_slice(&mesh.colors)),
            vertex_count: mesh.vertex_count() as u32,
            motion_step_count: mesh.motion_step_count() as u32,
            motion_start_time: open,
            motion_steps_per_second: (mesh.motion_step_count() - 1) as f32 / (close - open),
            bvh_root: INVALID_INDEX,
        }
    }

    /// Appends the CDF of triangle areas with its guide table: entry `i` stores the first index whose CDF value
    /// exceeds `i / count`.
    fn append_area_cdf(&mut self, mesh: &TriangleMesh, total_area: f64) {
        let first = self.area_cdf.len();
        let mut sum = 0.0;
        self.area_cdf.extend(mesh.triangles.iter().map(|&triangle| {
            sum += compute_triangle_area(get_triangle_vertices(&mesh.positions, triangle));
            AreaCdfEntry { cdf: (sum / total_area) as f32, guide_index: 0 }
        }));
        let entries = &mut self.area_cdf[first..];
        let count = entries.len();
        let mut guide_index = 0;
        for cell in 0..count {
            while guide_index + 1 < count && f64::from(entries[guide_index].cdf) * count as f64 <= cell as f64 {
                guide_index += 1;
            }
            entries[cell].guide_index = guide_index as u32;
        }
    }
}

/// Appends `values` to `buffer` and returns their offset, or `INVALID_INDEX` if `values` is empty.
fn append_to_buffer<T: Copy>(buffer: &mut Vec<T>, values: &[T]) -> u32 {
    buffer.extend_from_slice(values);
    if values.is_empty() { INVALID_INDEX } else { (buffer.len() - values.len()) as u32 }
}

fn get_mesh_address(mesh: &Arc<FinalizedMesh>) -> usize {
    Arc::as_ptr(mesh).addr()
}

fn get_instanced_mesh(instance: &ShapeInstance) -> Option<&Arc<FinalizedMesh>> {
    match &instance.geometry {
        ShapeGeometry::Mesh(mesh) if !instance.is_in_world_space => Some(mesh),
        _ => None,
    }
}

/// The top-level BVH and the BVHs of all instanced meshes.
struct SceneBvhs {
    bvh: WideBvhBuffers,
    /// Root node of the top-level BVH.
    root_index: u32,
    /// Root node of each instanced mesh, keyed by the mesh's address.
    mesh_roots: HashMap<usize, u32>,
}

fn build_bvhs(instances: &[ShapeInstance]) -> SceneBvhs {
    let mut mesh_roots = HashMap::new();
    let is_new = |mesh: &&Arc<FinalizedMesh>| mesh_roots.insert(get_mesh_address(mesh), INVALID_INDEX).is_none();
    let instanced_meshes: Vec<_> = instances.iter().filter_map(get_instanced_mesh).filter(is_new).collect();
    let build_mesh_bvh = |mesh: &&Arc<FinalizedMesh>| BinaryBvh::build(build_triangle_refs(&mesh.mesh, 0).collect());
    let (top_level_bvh, mesh_bvhs) = rayon::join(
        || BinaryBvh::build(collect_top_level_refs(instances)),
        || instanced_meshes.par_iter().map(build_mesh_bvh).collect::<Vec<_>>(),
    );

    let mut bvh = WideBvhBuffers::default();
    let root_index = bvh.add_bvh(&top_level_bvh, 1, |object| match &instances[object as usize].geometry {
        ShapeGeometry::Mesh(finalized) => &finalized.mesh,
        ShapeGeometry::Analytic(_) => unreachable!("only meshes have triangles"),
    });
    for (finalized, mesh_bvh) in instanced_meshes.into_iter().zip(mesh_bvhs) {
        mesh_roots.insert(
            get_mesh_address(finalized),
            bvh.add_bvh(&mesh_bvh, finalized.mesh.motion_step_count(), |_| &finalized.mesh),
        );
    }
    SceneBvhs { bvh, root_index, mesh_roots }
}

fn collect_top_level_refs(instances: &[ShapeInstance]) -> Vec<PrimitiveRef> {
    let count = |instance: &ShapeInstance| {
        if instance.is_in_world_space { instance.geometry.triangle_count().max(1) } else { 1 }
    };
    let mut primitives = Vec::with_capacity(instances.iter().map(count).sum());
    for (object, instance) in (0..).zip(instances) {
        match &instance.geometry {
            ShapeGeometry::Mesh(finalized) if instance.is_in_world_space => {
                primitives.par_extend(build_triangle_refs(&finalized.mesh, object))
            }
            _ => primitives.extend(
                instance
                    .compute_geometry_bounds()
                    .map(|bounds| PrimitiveRef::new(bounds.min.into(), bounds.max.into(), object, INVALID_INDEX)),
            ),
        }
    }
    primitives
}

fn build_triangle_refs(mesh: &TriangleMesh, object: u32) -> impl IndexedParallelIterator<Item = PrimitiveRef> {
    let vertex_count = mesh.vertex_count();
    mesh.triangles.par_iter().with_min_len(MIN_CHUNK_LEN).enumerate().map(move |(primitive, &triangle)| {
        let compute_step_bounds = |step: usize| {
            let [a, b, c] = get_triangle_vertices(&mesh.positions[step * vertex_count..], triangle);
            (a.min(b).min(c), a.max(b).max(c))
        };
        let (min, max) = (1..mesh.motion_step_count())
            .map(compute_step_bounds)
            .fold(compute_step_bounds(0), |a, b| (a.0.min(b.0), a.1.max(b.1)));
        PrimitiveRef::new(min, max, object, primitive as u32)
    })
}
