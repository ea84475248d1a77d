//! Mitsuba's shapes, without their materials and media.

use glam::{DAffine3, DMat3, DVec3};

use super::plugin::Plugin;
use crate::formats::Error;
use crate::scene::{Axis, Cylinder, Displacement, MeshFile, Normals, Object, Shape, Sphere, Transform};

const SUPPORTED_SHAPE_TYPES: &str =
    "obj ply serialized sphere rectangle disk cube cylinder shapegroup instance merge displace";
/// The largest deviation of MᵀM / scale² from the identity at which a transform M counts as a similarity.
const SIMILARITY_TOLERANCE: f64 = 1e-3;

/// Converts the geometry of a shape plugin, transformed by `to_world`.
pub(super) fn convert_shape(plugin: Plugin, to_world: DAffine3) -> Result<Object, Error> {
    plugin.ignore_properties("silhouette_sampling_weight");
    let build_analytic_shape = |shape, local_transform: DAffine3| {
        Object { axis: Axis::Z, ..Object::new(shape) }
            .with_transform(Transform::from_affine(to_world * local_transform))
    };
    let mut object = match plugin.plugin_type() {
        "obj" | "ply" | "serialized" => convert_mesh(plugin, to_world)?,
        "rectangle" => build_analytic_shape(Shape::Rectangle(Default::default()), DAffine3::IDENTITY),
        "disk" => build_analytic_shape(Shape::Disc(Default::default()), DAffine3::IDENTITY),
        "cube" => build_analytic_shape(Shape::Box(Default::default()), DAffine3::IDENTITY),
        "sphere" => {
            let center = DAffine3::from_translation(plugin.get_vector("center")?.unwrap_or_default());
            build_analytic_shape(Shape::Sphere(Sphere { radius: plugin.get_f32_or("radius", 1.0)? }), center)
        }
        "cylinder" => {
            let start = plugin.get_vector("p0")?.unwrap_or_default();
            let axis_vector = plugin.get_vector("p1")?.unwrap_or(DVec3::Z) - start;
            let axis = axis_vector.try_normalize().ok_or_else(|| plugin.create_error("`p1` must differ from `p0`"))?;
            let (x, y) = axis.any_orthonormal_pair();
            let cylinder = Cylinder {
                radius: plugin.get_f32_or("radius", 1.0)?,
                height: axis_vector.length() as f32,
                capped: false,
            };
            build_analytic_shape(Shape::Cylinder(cylinder), DAffine3::from_cols(x, y, axis, start))
        }
        _ => return Err(plugin.create_unsupported_error(SUPPORTED_SHAPE_TYPES)),
    };
    object.flip_normals ^= plugin.get_bool("flip_normals")?.unwrap_or(false);
    Ok(object)
}

fn convert_mesh(plugin: Plugin, to_world: DAffine3) -> Result<Object, Error> {
    plugin.ignore_properties("collapse srgb load_materials");
    let is_serialized = plugin.plugin_type() == "serialized";
    if !is_serialized {
        plugin.reject_properties("shape_index")?;
    }
    let file = MeshFile {
        file: plugin.get_file_path()?,
        part: plugin.get_u32("shape_index")?.or(is_serialized.then_some(0)),
        ..MeshFile::default()
    };
    let is_flat = plugin.get_bool("face_normals")?.unwrap_or(false);
    let smooth_normals = if plugin.has_property("max_smooth_angle") { Normals::Auto } else { Normals::Smooth };
    let object = Object {
        normals: if is_flat { Normals::Flat } else { smooth_normals },
        keep_winding: true,
        // Mitsuba computes face normals after the transform, so a reflection flips them.
        flip_normals: is_flat && to_world.matrix3.determinant() < 0.0,
        ..Object::new(Shape::Mesh(file))
    };
    Ok(object.with_transform(Transform::from_affine(to_world)))
}

/// Converts the geometry of a `displace` shape, which moves the vertices of `mesh` after the mesh's own transform.
pub(super) fn convert_displaced_mesh(plugin: Plugin, mesh: Plugin, to_world: DAffine3) -> Result<Object, Error> {
    if !matches!(mesh.plugin_type(), "obj" | "ply" | "serialized") {
        return Err(mesh.create_error("only an `obj`, `ply` or `serialized` mesh can be displaced"));
    }
    let mesh_transform = mesh.get_transform("to_world")?;
    let mesh_scale = mesh_transform.x_axis.length();
    let rotation = mesh_transform.matrix3 / mesh_scale;
    if !(rotation.transpose() * rotation).abs_diff_eq(DMat3::IDENTITY, SIMILARITY_TOLERANCE) {
        return Err(
            mesh.create_error("a displaced mesh must be scaled equally on all axes; scale the `displace` instead")
        );
    }
    let mut object = convert_shape(mesh, to_world * mesh_transform)?;
    let plugin = Plugin { is_v_flipped: is_v_flipped(mesh)?, ..plugin };
    let height = plugin.get_f32_or("scale", 1.0)? / mesh_scale as f32;
    object.displacement = Some(Displacement {
        texture: plugin.get_texture("height", 0.5)?,
        height: if mesh.get_bool("flip_normals")? == Some(true) { -height } else { height },
        midlevel: plugin.get_f32_or("midlevel", 0.5)?,
        triangles: 1,
    });
    if plugin.get_bool("face_normals")? == Some(true) {
        object.normals = Normals::Flat;
    }
    Ok(object)
}

/// Returns whether Mitsuba replaces the v of `shape` by 1 - v.
pub(super) fn is_v_flipped(shape: Plugin) -> Result<bool, Error> {
    Ok(shape.get_bool("flip_tex_coords")?.unwrap_or(shape.plugin_type() == "obj"))
}
