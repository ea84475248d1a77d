//! Interprets dielectric surfaces that enclose no volume: as window panes, or as the top of a substance.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};

use super::geometry::ShapeInstance;
use super::medium_nesting::{LIQUID_IOR_RANGE, MediumDeclaration};
use crate::kernel::math::{Bounds, INVALID_INDEX};
use crate::scene::{Axis, Material, Scene, Sheet};

/// A surface is a sheet, and faces a direction, if the mean of its unit normals along that direction exceeds this.
const MIN_FACING_COSINE: f32 = 0.8;
/// A surface is flat if the mean of its unit normals is longer than this.
const MIN_FLAT_NORMAL_LENGTH: f32 = 0.999_999;
/// Two open surfaces can bound one solid if their bounds are closer than this fraction of the smaller bounding radius.
const MAX_RELATIVE_WALL_DISTANCE: f32 = 0.5;
/// Sheets are coplanar parts of one window if the cosine between their mean normals exceeds this.
const MIN_PARALLEL_COSINE: f32 = 0.99;
/// Above this many open surfaces, a material is a mesh in pieces and not a set of windows. It bounds the pairwise test.
const MAX_PANES_PER_MATERIAL: usize = 4096;

/// How an open dielectric surface was interpreted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SheetInfo {
    pub field_path: String,
    pub sheet: Sheet,
}

/// An open surface of a nested volume.
struct OpenSurface {
    instance_index: usize,
    material_index: u32,
    mean_normal: Vec3,
    bounds: Option<Bounds>,
    /// Whether its material is glass without a medium, as opposed to a liquid.
    is_clear_solid: bool,
}

/// The result of [`interpret_open_surfaces`].
pub(super) struct OpenSurfaceSummary {
    pub up: Vec3,
    pub sheets: Vec<SheetInfo>,
}

/// Marks panes, removes their interiors from `declarations`, and turns the remaining sheets to face up.
pub(super) fn interpret_open_surfaces(
    scene: &Scene,
    instances: &mut [ShapeInstance],
    declarations: &mut [MediumDeclaration],
    materials: &[Material],
) -> OpenSurfaceSummary {
    let is_open = |index: &usize| declarations[*index].is_nested_volume() && !instances[*index].is_closed;
    let describe = |instance_index: usize| {
        let declaration = &declarations[instance_index];
        let ior = declaration.interior.and_then(|interior| interior.ior);
        OpenSurface {
            instance_index,
            material_index: declaration.material_index,
            mean_normal: instances[instance_index].estimate_mean_normal(),
            bounds: instances[instance_index].bounds,
            is_clear_solid: declaration.interior_medium == INVALID_INDEX
                && ior.is_some_and(|ior| ior > *LIQUID_IOR_RANGE.end()),
        }
    };
    let mut surfaces: Vec<_> = (0..instances.len()).filter(is_open).map(describe).collect();
    surfaces.sort_by_key(|surface| surface.material_index);
    let up = scene.up.map_or_else(|| infer_up_axis(scene, &surfaces), convert_axis);

    let mut sheets = Vec::new();
    for group in surfaces.chunk_by(|a, b| a.material_index == b.material_index) {
        let has_normal_map = has_normal_mapping(&materials[group[0].material_index as usize]);
        for surface in group {
            let instance = &mut instances[surface.instance_index];
            let inferred = || if is_pane(surface, group, up, has_normal_map) { Sheet::Pane } else { Sheet::Top };
            let sheet = instance.sheet.unwrap_or_else(inferred);
            if sheet == Sheet::Pane {
                instance.is_pane = true;
                declarations[surface.instance_index].interior = None;
            }
            sheets.push(SheetInfo { field_path: instance.field_path.clone(), sheet });
        }
    }
    sheets.sort();
    sheets.dedup();
    surfaces.retain(|surface| !instances[surface.instance_index].is_pane);
    orient_sheets(instances, &surfaces, up);
    OpenSurfaceSummary { up, sheets }
}

fn convert_axis(axis: Axis) -> Vec3 {
    match axis {
        Axis::Y => Vec3::Y,
        Axis::Z => Vec3::Z,
    }
}

fn has_normal_mapping(material: &Material) -> bool {
    matches!(material, Material::Bump(_) | Material::NormalMap(_))
}

/// Returns the axis that the liquid surfaces face if they agree on one, and otherwise the camera's.
fn infer_up_axis(scene: &Scene, surfaces: &[OpenSurface]) -> Vec3 {
    let camera_to_world = scene.camera.placement().matrix3;
    let forward = camera_to_world.z_axis.normalize_or_zero();
    // An axis is upright in the image if it is perpendicular to the camera's horizontal axis, and does not point down.
    let is_upright = |axis: DVec3| {
        camera_to_world.x_axis.normalize_or_zero().dot(axis).abs() < 0.5
            && camera_to_world.y_axis.normalize_or_zero().dot(axis) > -0.1
    };
    let has_liquid_facing = |axis: Vec3| {
        surfaces
            .iter()
            .any(|surface| !surface.is_clear_solid && surface.mean_normal.dot(axis).abs() > MIN_FACING_COSINE)
    };
    let camera_indicates_z = is_upright(DVec3::Z)
        && (!is_upright(DVec3::Y)
            || scene.camera.matrix.is_none() && DVec3::from(scene.camera.up).normalize_or_zero().z > 0.9)
        && forward.y.abs() < 0.99;
    match (has_liquid_facing(Vec3::Y), has_liquid_facing(Vec3::Z)) {
        (true, false) => Vec3::Y,
        (false, true) if is_upright(DVec3::Z) => Vec3::Z,
        _ if camera_indicates_z => Vec3::Z,
        _ => Vec3::Y,
    }
}

/// Returns whether `surface` is a window: a finite sheet of clear glass that no surface of `group`, which has the same
/// material, joins to bound a solid. A sheet that faces up and has relief is meant to cast caustics, and is no pane.
fn is_pane(surface: &OpenSurface, group: &[OpenSurface], up: Vec3, has_normal_map: bool) -> bool {
    let Some(bounds) = surface.bounds else { return false };
    let (normal, flatness) = surface.mean_normal.normalize_and_length();
    let has_relief = has_normal_map || flatness < MIN_FLAT_NORMAL_LENGTH;
    let is_horizontal = normal.dot(up).abs() > MIN_FACING_COSINE;
    let bounds_same_solid = |other: &OpenSurface| {
        let is_near = |other_bounds: Bounds| {
            let gap = (other_bounds.min - bounds.max).max(bounds.min - other_bounds.max).max(Vec3::ZERO);
            gap.length() <= MAX_RELATIVE_WALL_DISTANCE * bounds.radius().min(other_bounds.radius())
        };
        other.mean_normal.normalize_or_zero().dot(normal) < MIN_PARALLEL_COSINE && other.bounds.is_none_or(is_near)
    };
    surface.is_clear_solid
        && flatness > MIN_FACING_COSINE
        && !(has_relief && is_horizontal)
        && group.len() <= MAX_PANES_PER_MATERIAL
        && !group.iter().any(bounds_same_solid)
}

/// Flips each sheet that faces down, unless a higher surface of the same material faces up.
fn orient_sheets(instances: &mut [ShapeInstance], surfaces: &[OpenSurface], up: Vec3) {
    let get_height = |instance: &ShapeInstance| {
        let point = instance.bounds.map(|bounds| bounds.max).or(instance.infinite_plane.map(|plane| plane.point));
        point.unwrap_or_default().dot(up)
    };
    let mut max_upward_heights = BTreeMap::new();
    for surface in surfaces.iter().filter(|surface| surface.mean_normal.dot(up) > 0.0) {
        let height = max_upward_heights.entry(surface.material_index).or_insert(f32::NEG_INFINITY);
        *height = height.max(get_height(&instances[surface.instance_index]));
    }
    for surface in surfaces.iter().filter(|surface| surface.mean_normal.dot(up) < -MIN_FACING_COSINE) {
        let instance = &mut instances[surface.instance_index];
        let is_highest = max_upward_heights.get(&surface.material_index).is_none_or(|&top| top <= get_height(instance));
        if is_highest && !instance.has_explicit_orientation {
            instance.flip_orientation();
        }
    }
}
