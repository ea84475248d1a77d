//! Converts the meshes that are read from files, and samples their deformation over the shutter interval.

use glam::{Vec3, Vec4};

use super::mesh::{MotionSteps, TriangleMesh};
use crate::formats::{AssetError, MeshSource};
use crate::scene::MeshData;

/// The rate at which a deformation is sampled, with at most [`MAX_MOTION_INTERVAL_COUNT`] intervals.
const MOTION_STEPS_PER_SECOND: f32 = 96.0;
const MAX_MOTION_INTERVAL_COUNT: f32 = 16.0;

/// Returns mesh `part` as posed by `node` at shutter open. If it deforms before the shutter closes, its positions and
/// normals are followed by those of the later motion steps.
pub(super) fn load_deforming_mesh(
    file: &MeshSource,
    part: u32,
    node: u32,
    shutter_interval: [f32; 2],
) -> Result<(MeshData, Option<MotionSteps>), AssetError> {
    let [open, close] = shutter_interval;
    let mut data = file.posed_mesh(part, node, open.into())?;
    let vertex_count = data.positions.len();
    let interval_count = ((close - open) * MOTION_STEPS_PER_SECOND).ceil().min(MAX_MOTION_INTERVAL_COUNT) as u32;
    for step in 1..=interval_count {
        let time = open + (close - open) * step as f32 / interval_count as f32;
        let step_data = file.posed_mesh(part, node, time.into())?;
        data.positions.extend(step_data.positions);
        data.normals.get_or_insert_default().extend(step_data.normals.into_iter().flatten());
    }
    if data.positions.chunks(vertex_count).all(|step| *step == data.positions[..vertex_count]) {
        data.positions.truncate(vertex_count);
        data.normals.iter_mut().for_each(|normals| normals.truncate(vertex_count));
        return Ok((data, None));
    }
    Ok((data, Some(MotionSteps { count: interval_count + 1, shutter_interval })))
}

/// Returns the vertices and triangles of `data`. `flip_v` replaces each texture coordinate v by 1 - v.
pub(super) fn convert_mesh_data(data: MeshData, flip_v: bool) -> TriangleMesh {
    let mut normals = data.normals.unwrap_or_default();
    normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    let build_tangent_frame = |(tangent, normal): (Vec4, &Vec3)| {
        let direction = tangent.truncate().normalize_or_zero();
        let handedness = if flip_v { -tangent.w } else { tangent.w };
        [direction, (normal.cross(direction) * handedness).normalize_or_zero()]
    };
    let alphas = data.alphas.into_iter().flatten().chain(std::iter::repeat(1.0));
    let mut mesh = TriangleMesh {
        positions: data.positions,
        tangent_frames: data.tangents.into_iter().flatten().zip(&normals).map(build_tangent_frame).collect(),
        normals,
        uvs: data.uvs.unwrap_or_default(),
        extra_uvs: data.extra_uvs,
        colors: data.colors.into_iter().flatten().zip(alphas).map(|(color, alpha)| color.extend(alpha)).collect(),
        triangles: data.triangles,
        motion_steps: None,
    };
    if flip_v {
        mesh.uvs.iter_mut().chain(mesh.extra_uvs.iter_mut().flatten()).for_each(|uv| uv.y = 1.0 - uv.y);
    }
    mesh
}
