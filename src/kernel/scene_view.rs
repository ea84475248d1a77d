//! The read-only scene data that the integrator uses, as borrowed slices.

use glam::Vec3;

use super::camera::Camera;
use super::light::Lights;
use super::material::Materials;
use super::math::{Bounds, INVALID_INDEX, Ray};
use super::medium::{ContainmentCounter, Media, MediumInterface, MediumStack};
use super::shape::{Geometry, Intersector, SurfaceInteraction};

/// Tilts the containment ray off the vertical, with which modelled walls and edges are often aligned.
const CONTAINMENT_RAY_TILT: Vec3 = Vec3::new(0.0013, 0.0007, 0.0021);

/// A view of the buffers of a compiled scene.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SceneView<'a> {
    pub camera: Camera<'a>,
    pub geometry: Geometry<'a>,
    pub materials: Materials<'a>,
    pub lights: Lights<'a>,
    pub media: Media<'a>,
    pub medium_interfaces: &'a [MediumInterface],
    pub camera_initial_medium: InitialMedium,
    /// Indexed by light.
    pub light_initial_media: &'a [InitialMedium],
    /// For each light, the distance along its normal that clears the surfaces which coincide with it. May be empty.
    pub light_clearances: &'a [f32],
    /// Bounds of all finite objects.
    pub bounds: Bounds,
    /// Each entry is `[point, normal]`.
    pub infinite_planes: &'a [[Vec3; 2]],
    pub up: Vec3,
    /// The normal of an ocean whose medium stops all distant light from below, or zero.
    pub deep_water_normal: Vec3,
}

/// The medium stack in which the paths of a camera or a light start.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InitialMedium {
    Fixed(MediumStack),
    /// The camera or light is animated or straddles a surface, so each path runs a containment query.
    PerRay,
}

impl SceneView<'_> {
    #[inline]
    pub fn resolve_initial_medium(
        &self,
        intersector: &impl Intersector,
        initial_medium: InitialMedium,
        ray: &Ray,
    ) -> MediumStack {
        match initial_medium {
            InitialMedium::Fixed(stack) => stack,
            InitialMedium::PerRay => self.find_medium_stack(intersector, ray.origin, ray.time),
        }
    }

    /// Returns the index of the medium in which every camera ray starts, if there is one and it scatters.
    pub fn get_camera_scattering_medium(&self) -> Option<u32> {
        let InitialMedium::Fixed(MediumStack { medium, .. }) = self.camera_initial_medium else { return None };
        (medium != INVALID_INDEX && self.media.is_scattering(medium)).then_some(medium)
    }

    /// Returns the direction of containment rays.
    pub fn containment_direction(&self) -> Vec3 {
        (self.up + CONTAINMENT_RAY_TILT).normalize()
    }

    /// Returns the medium stack at `point` by tracing a ray upwards, so that an open surface such as a water plane
    /// encloses the space below it. The stack is exact for any number of overlapping volumes.
    #[inline(never)]
    pub fn find_medium_stack(&self, intersector: &impl Intersector, point: Vec3, time: f32) -> MediumStack {
        let direction = self.containment_direction();
        let mut stack = MediumStack::VACUUM;
        let mut ambient_medium = None;
        let mut end_index = u32::MAX;
        while end_index > 0 && !stack.is_full() {
            let mut counter = ContainmentCounter::new(end_index);
            let mut ray = Ray::new(point, direction, time);
            for _ in 0..MAX_INTERSECTIONS_PER_RAY {
                let Some(hit) = intersector.intersect_closest(&ray) else { break };
                let interaction = self.geometry.compute_merged_interaction(intersector, &ray, &hit);
                let is_first_explicit = ambient_medium.is_none();
                self.geometry.for_each_merged_surface(intersector, &interaction, time, |surface| {
                    let interface_index = self.geometry.get_bindings(surface.object).medium_interface;
                    let is_entering = surface.geometric_normal.dot(direction) < 0.0;
                    match self.medium_interfaces.get(interface_index as usize) {
                        Some(MediumInterface::Nested { .. }) => counter.add_crossing(interface_index, is_entering),
                        Some(&MediumInterface::Explicit { outside, .. }) if is_entering => {
                            ambient_medium = ambient_medium.or(Some(outside));
                        }
                        Some(&MediumInterface::Explicit { inside, .. }) if is_first_explicit => {
                            ambient_medium = Some(inside);
                        }
                        _ => {}
                    }
                });
                counter.finish_event();
                ray = interaction.spawn_ray(direction, time);
            }
            for interface_index in counter.iter_enclosing() {
                stack = stack.cross_interface(self.medium_interfaces, interface_index, true);
            }
            end_index = counter.uncounted_end();
        }
        stack.with_ambient_medium(ambient_medium.unwrap_or(INVALID_INDEX))
    }

    /// Returns the medium stack after a path with `stack` crosses every surface of `point` along `direction`.
    #[inline]
    pub fn cross_surface(
        &self,
        intersector: &impl Intersector,
        stack: MediumStack,
        point: &SurfaceInteraction,
        direction: Vec3,
        time: f32,
    ) -> MediumStack {
        if point.is_merged || stack.is_full() {
            return self.cross_complex_surface(intersector, stack, point, direction, time);
        }
        let interface_index = self.geometry.get_bindings(point.object).medium_interface;
        stack.cross_interface(self.medium_interfaces, interface_index, point.geometric_normal.dot(direction) < 0.0)
    }

    #[inline(never)]
    fn cross_complex_surface(
        &self,
        intersector: &impl Intersector,
        mut stack: MediumStack,
        point: &SurfaceInteraction,
        direction: Vec3,
        time: f32,
    ) -> MediumStack {
        let forward = point.geometric_normal * point.geometric_normal.dot(direction).signum();
        let mut has_overflowed = false;
        // Nested volumes are entered first, so that both faces of a merged slab cancel. Explicit interfaces are left
        // first, so that the one entered sets the medium.
        for is_first_round in [true, false] {
            self.geometry.for_each_merged_surface(intersector, point, time, |surface| {
                let interface_index = self.geometry.get_bindings(surface.object).medium_interface;
                let is_entering = surface.geometric_normal.dot(forward) < 0.0;
                let is_nested = matches!(
                    self.medium_interfaces.get(interface_index as usize),
                    Some(MediumInterface::Nested { .. })
                );
                if (is_nested == is_entering) == is_first_round {
                    has_overflowed |= is_nested && stack.is_full();
                    stack = stack.cross_interface(self.medium_interfaces, interface_index, is_entering);
                }
            });
        }
        if !has_overflowed {
            return stack;
        }
        self.find_medium_stack(intersector, point.offset_ray_origin(forward), time)
            .with_ambient_medium(stack.ambient_medium)
    }

    /// Returns the error bound of a point on `light` whose own bound is `position_error`.
    #[inline]
    pub fn get_light_position_error(&self, light: u32, position_error: f32) -> f32 {
        self.light_clearances.get(light as usize).map_or(position_error, |clearance| position_error + clearance)
    }

    /// Returns a point on the line from `point` along `direction` beyond which there is no surface.
    pub fn find_point_outside_scene(&self, point: Vec3, direction: Vec3) -> Vec3 {
        let farthest_corner = Vec3::select(direction.cmpgt(Vec3::ZERO), self.bounds.max, self.bounds.min);
        let t_bounds = (farthest_corner - point).dot(direction);
        let distance = self.infinite_planes.iter().fold(t_bounds, |distance, &[plane_point, normal]| {
            let t_plane = (plane_point - point).dot(normal) / direction.dot(normal);
            if t_plane.is_finite() { distance.max(t_plane) } else { distance }
        });
        let margin = 0.01 * (self.bounds.radius() + distance.abs()) + 1e-5 * point.abs().max_element();
        point + direction * (distance + margin)
    }
}

/// Limits the hits processed along one straight line, in case a ray hits the same surface repeatedly.
pub const MAX_INTERSECTIONS_PER_RAY: u32 = 4096;
