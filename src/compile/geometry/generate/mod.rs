//! Generates meshes from shape parameters or images.

mod analytic;
mod heightfield;
mod lathe;
mod polygonal;
mod uv_grid;
mod water;

pub(super) use analytic::tessellate_shape;
use glam::{Vec2, Vec3};
pub(super) use water::{GRAVITATIONAL_ACCELERATION, TravellingWave, collect_waves};

use super::mesh::{MotionSteps, TriangleMesh};
use crate::compile::CompileError;
use crate::scene::{Invalid, Object, Shape, Triangles};

/// Returns the mesh of a shape that is neither analytic nor a mesh file. `field_path` is the object's path, for errors.
pub(super) fn generate_mesh(
    object: &Object,
    shutter_interval: [f32; 2],
    field_path: &str,
) -> Result<TriangleMesh, CompileError> {
    Ok(match &object.shape {
        Shape::Rectangle(rectangle) => polygonal::build_rectangle_mesh(rectangle),
        Shape::Box(cuboid) => polygonal::build_cuboid_mesh(cuboid, object.axis),
        Shape::Triangle(triangle) => polygonal::build_triangle_mesh(triangle),
        Shape::Patch(patch) => polygonal::build_patch_mesh(patch),
        Shape::Torus(torus) => lathe::build_torus_mesh(torus),
        Shape::Lathe(lathe) => lathe::build_lathe_mesh(lathe),
        Shape::Triangles(triangles) => {
            // Displacement needs a static mesh.
            build_inline_mesh(triangles, object.displacement.is_none().then_some(shutter_interval))
        }
        Shape::Water(water) => water::build_water_mesh(water, shutter_interval, field_path)?,
        Shape::Heightfield(field) => heightfield::build_heightfield_mesh(field, field_path)?,
        _ => return Err(Invalid::new(format!("{field_path}.shape"), "cannot be tessellated").into()),
    })
}

/// The mesh deforms during `motion_interval`, if that is given and not empty.
fn build_inline_mesh(triangles: &Triangles, motion_interval: Option<[f32; 2]>) -> TriangleMesh {
    let Triangles { positions, faces, normals, uvs, colors, motion } = triangles;
    let mut mesh = TriangleMesh {
        positions: positions.iter().copied().map(Vec3::from).collect(),
        normals: normals.iter().map(|&normal| Vec3::from(normal).normalize_or_zero()).collect(),
        uvs: uvs.iter().copied().map(Vec2::from).collect(),
        colors: colors.iter().map(|&color| Vec3::from(color).extend(1.0)).collect(),
        triangles: faces.clone(),
        ..TriangleMesh::default()
    };
    if let Some(shutter_interval) = motion_interval.filter(|[open, close]| open < close && !motion.is_empty()) {
        let end_positions =
            positions.iter().zip(motion).map(|(&start, &offset)| Vec3::from(start) + Vec3::from(offset));
        mesh.positions.extend(end_positions);
        mesh.normals.extend_from_within(..);
        mesh.motion_steps = Some(MotionSteps { count: 2, shutter_interval });
    }
    mesh
}
