//! The object table, and static dispatch over the shape types.

use glam::{Vec2, Vec3};

use super::sdf::{self, SignedDistanceField};
use super::{
    AnimatedTransform, AreaCdfEntry, Cone, Disc, Hit, Mandelbulb, MengerSponge, Mesh, Sphere, Transform, TransformKey,
    Visibility, Waves,
};
use super::{ObjectBindings, SurfaceAttributes, SurfaceInteraction, plane};
use crate::kernel::math::Ray;

/// The type of a shape, with its parameters.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShapeKind {
    Mesh(Mesh),
    Sphere(Sphere),
    Disc(Disc),
    Cone(Cone),
    Plane,
    Mandelbulb(Mandelbulb),
    Menger(MengerSponge),
}

/// How a shape is transformed to world space.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TransformMode {
    /// The shape is stored in world space. Its transform is used only for textures.
    Baked,
    /// By its entry in [`Geometry::transforms`].
    Static,
    /// By a range of [`Geometry::transform_keys`].
    Animated { first_key: u32, key_count: u32 },
}

/// One surface with one material.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Object {
    pub shape: ShapeKind,
    pub transform_mode: TransformMode,
    pub bindings: ObjectBindings,
    /// 1 / surface area, in the space in which the shape is stored.
    pub inverse_area: f32,
    /// Whether the object's normals are opposite to the shape's.
    pub has_flipped_normals: bool,
    /// Whether light can pass through undeflected: by an opacity below 1, or as a smooth thin dielectric.
    pub is_transparent: bool,
    /// Whether its dielectric is a thin pane instead of the boundary of a solid.
    pub is_pane: bool,
    pub visibility: Visibility,
}

/// All the surfaces of a scene.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Geometry<'a> {
    pub objects: &'a [Object],
    /// Indexed by object.
    pub transforms: &'a [Transform],
    pub transform_keys: &'a [TransformKey],
    /// Vertex indices, relative to the mesh's first vertex.
    pub triangles: &'a [[u32; 3]],
    /// Indexed like `triangles`.
    pub area_cdf: &'a [AreaCdfEntry],
    pub positions: &'a [Vec3],
    pub normals: &'a [Vec3],
    pub uvs: &'a [Vec2],
    pub colors: &'a [[f32; 4]],
    pub waves: Waves<'a>,
    /// Estimates the largest `position_error` that an object's size causes.
    pub max_position_error: f32,
}

impl Geometry<'_> {
    #[inline]
    pub fn get_bindings(&self, object: u32) -> ObjectBindings {
        self.objects[object as usize].bindings
    }

    #[inline]
    pub fn get_transform(&self, object: u32, time: f32) -> Transform {
        match self.objects[object as usize].transform_mode {
            TransformMode::Animated { first_key, key_count } => {
                AnimatedTransform(&self.transform_keys[first_key as usize..][..key_count as usize])
                    .interpolate_transform(time)
            }
            _ => self.transforms[object as usize],
        }
    }

    /// Transforms `ray` to the space in which the object's shape is stored.
    #[inline]
    pub fn ray_to_shape_space(&self, object: u32, ray: &Ray) -> Ray {
        match self.objects[object as usize].transform_mode {
            TransformMode::Baked => *ray,
            _ => self.get_transform(object, ray.time).ray_to_shape(ray),
        }
    }

    /// Returns the closest hit on a non-mesh object. Meshes are intersected through their BVHs.
    #[inline(always)]
    pub fn intersect(&self, object: u32, ray: &Ray) -> Option<Hit> {
        let object_data = &self.objects[object as usize];
        let hit = match (&object_data.shape, object_data.transform_mode) {
            (ShapeKind::Sphere(sphere), TransformMode::Baked) => sphere.intersect(ray),
            _ => self.intersect_transformed(object, ray),
        };
        hit.map(|hit| Hit { object, ..hit })
    }

    #[inline(never)]
    fn intersect_transformed(&self, object: u32, ray: &Ray) -> Option<Hit> {
        let ray = &self.ray_to_shape_space(object, ray);
        match &self.objects[object as usize].shape {
            ShapeKind::Mesh(_) => None,
            ShapeKind::Sphere(sphere) => sphere.intersect(ray),
            ShapeKind::Disc(disc) => disc.intersect(ray),
            ShapeKind::Cone(cone) => cone.intersect(ray),
            ShapeKind::Plane => plane::intersect(ray),
            ShapeKind::Mandelbulb(mandelbulb) => mandelbulb.intersect(ray),
            ShapeKind::Menger(sponge) => sponge.intersect(ray),
        }
    }

    /// Returns the surface interaction for `hit`, which `ray` produced.
    #[inline]
    pub fn compute_interaction(&self, ray: &Ray, hit: &Hit) -> SurfaceInteraction {
        let object = &self.objects[hit.object as usize];
        let interaction = match (&object.shape, object.transform_mode) {
            (ShapeKind::Mesh(mesh), TransformMode::Baked) => {
                mesh.compute_interaction(self, hit.primitive, hit.uv, Some((ray, hit.distance)), ray.time)
            }
            (ShapeKind::Sphere(sphere), TransformMode::Baked) => sphere.compute_interaction(ray, hit),
            _ => self.compute_transformed_interaction(ray, hit),
        };
        self.bind_to_object(hit.object, interaction)
    }

    #[inline(never)]
    fn compute_transformed_interaction(&self, ray: &Ray, hit: &Hit) -> SurfaceInteraction {
        let transform = self.get_transform(hit.object, ray.time);
        let ray = &transform.ray_to_shape(ray);
        transform.interaction_to_world(&match &self.objects[hit.object as usize].shape {
            ShapeKind::Mesh(mesh) => {
                mesh.compute_interaction(self, hit.primitive, hit.uv, Some((ray, hit.distance)), ray.time)
            }
            ShapeKind::Sphere(sphere) => sphere.compute_interaction(ray, hit),
            ShapeKind::Disc(_) | ShapeKind::Plane => plane::compute_interaction(ray.point_at(hit.distance)),
            ShapeKind::Cone(cone) => cone.compute_interaction(ray.point_at(hit.distance), hit.primitive),
            ShapeKind::Mandelbulb(mandelbulb) => mandelbulb.compute_interaction(hit),
            ShapeKind::Menger(sponge) => sponge.compute_interaction(hit),
        })
    }

    /// Sets the object index of `interaction`, and flips its normals if the object requires it.
    #[inline(always)]
    pub(super) fn bind_to_object(&self, object: u32, interaction: SurfaceInteraction) -> SurfaceInteraction {
        if self.objects[object as usize].has_flipped_normals {
            SurfaceInteraction {
                object,
                geometric_normal: -interaction.geometric_normal,
                shading_normal: -interaction.shading_normal,
                ..interaction
            }
        } else {
            SurfaceInteraction { object, ..interaction }
        }
    }

    /// Computes texture coordinates and derivatives, which only textured materials need.
    pub fn compute_attributes(&self, interaction: &SurfaceInteraction, time: f32) -> SurfaceAttributes {
        let object = &self.objects[interaction.object as usize];
        let transform = self.get_transform(interaction.object, time);
        let local_position = transform.point_to_shape(interaction.position);
        let attributes = match &object.shape {
            ShapeKind::Mesh(mesh) if object.transform_mode == TransformMode::Baked => {
                return mesh.compute_attributes(self, interaction, local_position, time);
            }
            ShapeKind::Mesh(mesh) => mesh.compute_attributes(self, interaction, local_position, time),
            ShapeKind::Sphere(sphere) => sphere.compute_attributes(local_position),
            ShapeKind::Disc(disc) => disc.compute_attributes(local_position),
            ShapeKind::Cone(cone) => cone.compute_attributes(local_position, interaction.primitive),
            ShapeKind::Plane => plane::compute_attributes(local_position),
            ShapeKind::Mandelbulb(_) | ShapeKind::Menger(_) => sdf::compute_attributes(local_position),
        };
        SurfaceAttributes {
            dpdu: transform.world_from_shape * attributes.dpdu,
            dpdv: transform.world_from_shape * attributes.dpdv,
            ..attributes
        }
    }
}
