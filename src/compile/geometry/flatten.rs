//! Flattens the object hierarchy into a list of shape instances with world transforms.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Vec3};
use rayon::prelude::*;

use super::expand::{ExpandedInstance, expand_instances};
use super::memory::ensure_geometry_fits;
use super::shape_builder::{BuiltShape, ShapePart, ShapeRequest, get_axis_rotation};
use super::shape_cache::ShapeCache;
use super::shape_geometry::ShapeGeometry;
use super::shape_instance::compute_swept_bounds;
use super::waves::WaveView;
use super::{InfinitePlane, MaterialSource, ShapeInstance, SurfaceEmission, SurfaceLabel};
use crate::compile::CompileError;
use crate::compile::motion::{TransformNode, TransformTrack, compose_transforms};
use crate::kernel::math::Bounds;
use crate::kernel::shape::{ShapeKind, Sphere, Transform};
use crate::scene::limits::{MAX_COORDINATE, MAX_MOTION_KEYS, MAX_OBJECTS};
use crate::scene::{Invalid, Normals, Object, Scene, Shape, Visibility};

/// Instances of a mesh are baked into the top-level BVH, which is faster to traverse, if that adds at most this many
/// triangles.
const MAX_COPIED_TRIANGLES: usize = 20_000;
/// A distant plane origin makes intersections imprecise, so it is translated within the plane by multiples of this
/// step, in shape units. That leaves tiled textures unchanged.
const PLANE_ORIGIN_SNAP_STEP: f64 = 1024.0;
const DEFAULT_OCEAN_MATERIAL: &str = "sea_water";

/// Instances are built in blocks of this many, which bounds the memory of the intermediate results.
const INSTANCE_BLOCK_LEN: usize = 4096;

/// Returns every surface of a valid scene, in scene order. Surfaces with zero area are omitted.
pub fn flatten_scene(scene: &Scene) -> Result<Vec<ShapeInstance>, CompileError> {
    flatten_scene_with_cache(scene, &mut ShapeCache::default())
}

/// Like [`flatten_scene`], but takes shapes from `shape_cache` where it can.
pub(in crate::compile) fn flatten_scene_with_cache(
    scene: &Scene,
    shape_cache: &mut ShapeCache,
) -> Result<Vec<ShapeInstance>, CompileError> {
    let shutter_interval = scene.shutter_interval();
    let expanded_instances = expand_instances(&scene.objects)?;

    let mut request_indices = HashMap::new();
    let mut requests = Vec::new();
    let mut use_counts = Vec::new();
    let mut intern_shape = |expanded| {
        let request = build_shape_request(scene, expanded)?;
        let index = *request_indices.entry(ShapeKey::from_request(&request)).or_insert_with(|| {
            requests.push(request);
            use_counts.push(0);
            requests.len() - 1
        });
        use_counts[index] += 1;
        Ok(ShapeUse { shape_index: index, is_first: use_counts[index] == 1 })
    };
    let shape_uses = expanded_instances.iter().map(&mut intern_shape).collect::<Result<Vec<_>, CompileError>>()?;
    let shapes = shape_cache.build_shapes(&requests)?;
    let surface_count: usize = shape_uses.iter().map(|shape_use| shapes[shape_use.shape_index].parts.len()).sum();
    if surface_count > MAX_OBJECTS {
        return Err(Invalid::new("objects", format!("expand to more than {MAX_OBJECTS} surfaces")).into());
    }
    let triangle_counts: Vec<usize> =
        shapes.iter().map(|shape| shape.parts.iter().map(|part| part.geometry.triangle_count()).sum()).collect();
    ensure_geometry_fits(surface_count, triangle_counts.iter().sum())?;

    let mut remaining_key_count = MAX_MOTION_KEYS;
    let mut instances = Vec::with_capacity(surface_count);
    for (block, shape_uses) in expanded_instances.chunks(INSTANCE_BLOCK_LEN).zip(shape_uses.chunks(INSTANCE_BLOCK_LEN))
    {
        let mut transforms = Vec::with_capacity(block.len());
        for (expanded, shape_use) in block.iter().zip(shape_uses) {
            let view = requests[shape_use.shape_index].view.as_deref();
            let transform = InstanceTransform::from_instance(expanded, view, shutter_interval)?;
            let key_count = transform.transform_track.0.len() * shapes[shape_use.shape_index].parts.len();
            remaining_key_count = remaining_key_count.checked_sub(key_count).ok_or_else(|| {
                Invalid::new(&expanded.field_path, "too many objects turn too far while the shutter is open")
            })?;
            transforms.push(transform);
        }

        let block_instances =
            (block, shape_uses, &transforms).into_par_iter().map(|(expanded, shape_use, transform)| {
                let BuiltShape { parts, diagnostics } = &*shapes[shape_use.shape_index];
                let copy_count = use_counts[shape_use.shape_index] - 1;
                let may_copy = copy_count * triangle_counts[shape_use.shape_index] <= MAX_COPIED_TRIANGLES;
                let build_instance = |part| build_shape_instance(scene, expanded, part, transform, may_copy);
                let mut instances = try_collect_ordered(parts.par_iter().map(build_instance))?;
                if shape_use.is_first
                    && let Some(first) = instances.first_mut()
                {
                    first.diagnostics = Some(diagnostics.clone().into());
                }
                Ok(instances)
            });
        let block_instances = try_collect_ordered(block_instances)?.into_iter().flatten();
        instances.extend(block_instances.filter(|instance| instance.area > 0.0));
    }
    Ok(instances)
}

/// The built shape that an expanded instance refers to.
struct ShapeUse {
    shape_index: usize,
    /// Whether no earlier instance refers to the same shape.
    is_first: bool,
}

/// Collects `results`, returning the first error in order. The error of rayon's `collect` depends on the thread count.
fn try_collect_ordered<T: Send>(
    results: impl ParallelIterator<Item = Result<T, CompileError>>,
) -> Result<Vec<T>, CompileError> {
    results.collect::<Vec<_>>().into_iter().collect()
}

fn build_shape_request<'a>(scene: &Scene, expanded: &'a ExpandedInstance) -> Result<ShapeRequest<'a>, CompileError> {
    let shutter_interval = scene.shutter_interval();
    let build_view = || {
        let world_from_shape = compose_transforms(&collect_shape_transforms(expanded), shutter_interval[0].into());
        if !world_from_shape.inverse().as_affine3a().is_finite() {
            return Err(Invalid::new(&expanded.field_path, "is scaled down to nothing").into());
        }
        WaveView::new(scene, world_from_shape).map(Box::new)
    };
    let has_explicit_sides =
        |object: &&Object| object.keep_winding || object.inside.is_some() || object.outside.is_some();
    Ok(ShapeRequest {
        object: expanded.leaf_object(),
        field_path: &expanded.field_path,
        should_orient_outward: !expanded.hierarchy.iter().any(has_explicit_sides),
        uses_file_materials: expanded.find_inherited_value(|object| object.material.as_ref()).is_none(),
        shutter_interval,
        view: expanded.leaf_object().is_view_dependent().then(build_view).transpose()?,
    })
}

/// Returns the transforms from world space down to shape space.
fn collect_shape_transforms<'a>(expanded: &ExpandedInstance<'a>) -> Vec<TransformNode<'a>> {
    let mut nodes = expanded.collect_transform_nodes();
    nodes.push(TransformNode {
        static_transform: DAffine3::from_mat3(get_axis_rotation(expanded.leaf_object())),
        keyframes: &[],
    });
    nodes
}

/// Cache key of a [`ShapeRequest`]: requests with equal keys build the same shape.
#[derive(PartialEq, Eq, Hash)]
struct ShapeKey<'a> {
    source: ShapeSource<'a>,
    should_orient_outward: bool,
    uses_file_materials: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum ShapeSource<'a> {
    Object(*const Object),
    File {
        file: &'a Path,
        part_index: Option<u32>,
        node: Option<u32>,
        flip_v: bool,
        normals: Normals,
    },
    /// A generated mesh, keyed by the `Debug` text of its parameters because floats do not implement `Hash`.
    Procedural {
        shape_description: String,
        normals: Normals,
    },
}

impl<'a> ShapeKey<'a> {
    fn from_request(
        &ShapeRequest { object, should_orient_outward, uses_file_materials, ref view, .. }: &ShapeRequest<'a>,
    ) -> Self {
        let source = match &object.shape {
            Shape::Mesh(mesh) if object.displacement.is_none() => ShapeSource::File {
                file: &mesh.file,
                part_index: mesh.part,
                node: mesh.node,
                flip_v: mesh.flip_v,
                normals: object.normals,
            },
            shape @ (Shape::Torus(_) | Shape::Lathe(_) | Shape::Patch(_) | Shape::Heightfield(_))
                if object.displacement.is_none() =>
            {
                ShapeSource::Procedural { shape_description: format!("{shape:?}"), normals: object.normals }
            }
            shape if view.is_some() => {
                ShapeSource::Procedural { shape_description: format!("{shape:?} {view:?}"), normals: object.normals }
            }
            _ => ShapeSource::Object(object),
        };
        Self { source, should_orient_outward, uses_file_materials }
    }
}

/// The transform of an instance from shape space to world space.
struct InstanceTransform {
    /// The transform at shutter open.
    initial_transform: DAffine3,
    transform_track: TransformTrack,
}

impl InstanceTransform {
    fn from_instance(
        expanded: &ExpandedInstance,
        view: Option<&WaveView>,
        shutter_interval: [f32; 2],
    ) -> Result<Self, Invalid> {
        let mut nodes = collect_shape_transforms(expanded);
        if let Some(&WaveView { origin, .. }) = view {
            let static_transform = DAffine3::from_translation(DVec3::new(origin.x, 0.0, origin.y));
            nodes.push(TransformNode { static_transform, keyframes: &[] });
        }
        if expanded.leaf_object().shape == Shape::Plane {
            let nearest = compose_transforms(&nodes, shutter_interval[0].into()).inverse().translation.with_y(0.0);
            let origin_offset = (nearest / PLANE_ORIGIN_SNAP_STEP).round() * PLANE_ORIGIN_SNAP_STEP;
            nodes.push(TransformNode { static_transform: DAffine3::from_translation(origin_offset), keyframes: &[] });
        }
        Ok(Self {
            initial_transform: compose_transforms(&nodes, shutter_interval[0].into()),
            transform_track: TransformTrack::from_hierarchy(&nodes, shutter_interval, &expanded.field_path)?,
        })
    }
}

fn build_shape_instance(
    scene: &Scene,
    expanded: &ExpandedInstance,
    part: &ShapePart,
    instance_transform: &InstanceTransform,
    may_copy: bool,
) -> Result<ShapeInstance, CompileError> {
    let InstanceTransform { initial_transform, transform_track } = instance_transform;
    let field_path = &expanded.field_path;
    let transform = Transform {
        world_from_shape: initial_transform.matrix3.as_mat3(),
        shape_from_world: initial_transform.matrix3.inverse().as_mat3(),
        translation: initial_transform.translation.as_vec3(),
    };
    let has_motion = transform_track.as_view().is_animated() || part.geometry.is_deforming();
    let baked_geometry = if has_motion { None } else { bake_transform(&part.geometry, initial_transform, may_copy) };
    let (bounds, area) = match &baked_geometry {
        Some(geometry) => (geometry.bounds(), geometry.area()),
        None => (
            compute_swept_bounds(&part.geometry, transform_track),
            part.geometry.area() * estimate_area_scale(&part.geometry, initial_transform.matrix3),
        ),
    };
    let is_within_limits =
        |bounds: Bounds| bounds.min.abs().max(bounds.max.abs()).cmple(Vec3::splat(MAX_COORDINATE as f32)).all();
    if !(bounds.is_none_or(is_within_limits) && transform.world_from_shape.is_finite()) {
        return Err(Invalid::new(field_path, format!("reaches farther than {MAX_COORDINATE:e} from the origin")).into());
    }
    if !transform.shape_from_world.is_finite() {
        return Err(Invalid::new(field_path, "is scaled down to nothing").into());
    }

    let emission = resolve_emission(expanded, part);
    if emission.is_some()
        && matches!(
            part.geometry,
            ShapeGeometry::Analytic(ShapeKind::Plane | ShapeKind::Mandelbulb(_) | ShapeKind::Menger(_))
        )
    {
        return Err(Invalid::new(format!("{field_path}.emission"), "planes and fractals cannot emit").into());
    }
    let is_ocean = matches!(expanded.leaf_object().shape, Shape::Ocean(_));
    if emission.is_some() && is_ocean {
        return Err(Invalid::new(format!("{field_path}.emission"), "an ocean cannot emit").into());
    }
    // An ocean counts as a plane, so that its size affects neither the scene's bounds nor its rounding errors.
    let bounds = bounds.filter(|_| !is_ocean);
    let is_flipped = expanded.hierarchy.iter().fold(false, |is_flipped, object| is_flipped != object.flip_normals);
    let plane_normal = initial_transform.matrix3.inverse().row(1).normalize().as_vec3();
    let replacement = || scene.materials.contains_key(&part.material_name).then(|| part.material_name.clone());
    let named_material =
        expanded.find_inherited_value(|object| object.material.clone()).or_else(replacement).map(MaterialSource::Named);
    Ok(ShapeInstance {
        field_path: field_path.clone(),
        label: SurfaceLabel {
            root_index: expanded.root_index,
            object_name: expanded.find_own_name().map(Into::into),
            imported_material_name: if named_material.is_none() { &part.material_name } else { "" }.into(),
            is_shadow_catcher: expanded.hierarchy.iter().any(|object| object.shadow_catcher),
        },
        material: named_material
            .or_else(|| part.material.clone().map(MaterialSource::Imported))
            .or_else(|| is_ocean.then(|| MaterialSource::Named(DEFAULT_OCEAN_MATERIAL.to_owned())))
            .unwrap_or(MaterialSource::Default),
        has_explicit_orientation: emission.is_some()
            || expanded.hierarchy.iter().any(|object| object.keep_winding || object.flip_normals),
        emission,
        visibility: expanded
            .find_inherited_value(|object| (object.visibility != Visibility::All).then_some(object.visibility))
            .unwrap_or_default(),
        inside_medium: expanded.find_inherited_value(|object| object.inside.clone()),
        outside_medium: expanded.find_inherited_value(|object| object.outside.clone()),
        bounds,
        infinite_plane: bounds.is_none().then_some(InfinitePlane {
            point: transform.translation,
            normal: if is_flipped { -plane_normal } else { plane_normal },
        }),
        area: area as f32,
        sheet: expanded.find_inherited_value(|object| object.sheet),
        is_pane: false,
        is_closed: part.geometry.is_closed(),
        has_motion,
        diagnostics: None,
        is_in_world_space: baked_geometry.is_some(),
        geometry: baked_geometry.unwrap_or_else(|| part.geometry.clone()),
        waves: part.waves.clone(),
        is_flipped,
        transform,
        transform_track: transform_track.clone(),
    })
}

fn resolve_emission(expanded: &ExpandedInstance, part: &ShapePart) -> Option<SurfaceEmission> {
    let explicit_emission = expanded.find_inherited_value(|object| object.emission.clone());
    let radiance = explicit_emission.or_else(|| part.emission.clone())?;
    let scale = expanded.hierarchy.iter().map(|object| object.emission_scale).product();
    let is_two_sided = expanded.hierarchy.iter().any(|object| object.emits_both_sides);
    let light_group = expanded.find_inherited_value(|object| object.light_group.as_deref()).map(Into::into);
    (scale > 0.0).then_some(SurfaceEmission { radiance, scale, is_two_sided, light_group })
}

/// Returns `geometry` transformed to world space, or `None` if it must stay in shape space.
fn bake_transform(geometry: &ShapeGeometry, world_from_shape: &DAffine3, may_copy: bool) -> Option<ShapeGeometry> {
    match geometry {
        ShapeGeometry::Mesh(_) if *world_from_shape == DAffine3::IDENTITY && may_copy => Some(geometry.clone()),
        ShapeGeometry::Mesh(mesh) if may_copy => {
            Some(ShapeGeometry::Mesh(Arc::new(mesh.transformed_by(world_from_shape))))
        }
        ShapeGeometry::Analytic(ShapeKind::Sphere(sphere)) => {
            let scale = world_from_shape.matrix3.x_axis.length();
            let rotation = world_from_shape.matrix3 / scale;
            let world_sphere = Sphere {
                center: world_from_shape.translation.as_vec3(),
                radius: sphere.radius * scale as f32,
                ..*sphere
            };
            (rotation.transpose() * rotation)
                .abs_diff_eq(DMat3::IDENTITY, 1e-6)
                .then_some(ShapeGeometry::Analytic(ShapeKind::Sphere(world_sphere)))
        }
        _ => None,
    }
}

/// Returns the factor by which `linear` scales the area. It is exact for discs and uniform scales; otherwise it is the
/// factor for the surface of the bounding box.
fn estimate_area_scale(geometry: &ShapeGeometry, linear: DMat3) -> f64 {
    let Some(size) = geometry.bounds().map(|bounds| bounds.size().as_dvec3()) else { return 1.0 };
    let face_areas = DVec3::new(size.y * size.z, size.z * size.x, size.x * size.y);
    let scale = |first_axis: usize, second_axis: usize| linear.col(first_axis).cross(linear.col(second_axis)).length();
    face_areas.dot(DVec3::new(scale(1, 2), scale(2, 0), scale(0, 1))) / face_areas.element_sum()
}
