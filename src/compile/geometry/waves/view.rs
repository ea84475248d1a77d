//! The edge length that a water mesh needs at each point, given the camera.

use glam::{DAffine3, DVec2, DVec3, UVec2, Vec2, Vec3Swizzles};

use super::field::WaveField;
use crate::compile::CompileError;
use crate::compile::camera::build_camera;
use crate::kernel::camera::Projection;
use crate::kernel::shape::EdgeLengthField;
use crate::scene::Scene;

/// The origin moves with the camera by multiples of this, so that `f32` resolves ripples wherever the camera is.
const ORIGIN_SNAP_STEP: f64 = 1024.0;
/// No edge in view is shorter than this many pixels.
const MIN_PIXELS_PER_EDGE: f64 = 8.0;
/// The square of the angle that an edge in view subtends, per radian of the field of view. It limits each doubling of
/// the distance to about 30,000 triangles.
const SQUARED_EDGE_ANGLE_PER_RADIAN: f64 = 1.3e-4;
/// The angle that an edge subtends outside the view.
const MAX_EDGE_ANGLE: f64 = 0.06;
/// An orthographic view has at most this many edges along its diagonal.
const MAX_ORTHOGRAPHIC_EDGE_COUNT: f64 = 250.0;
/// The growth of the edge length with the distance from the centre of such a view, which bounds a horizontal one.
const ORTHOGRAPHIC_GROWTH: f64 = 0.004;
/// The growth of the edge length with the distance from the view. With the next and `MAX_EDGE_ANGLE`, it must sum to
/// less than the tessellation's limit.
const OUTSIDE_VIEW_GROWTH: f64 = 0.25;
/// The further growth where the edges resolve no wave.
const FLAT_GROWTH: f64 = 0.35;
/// Crests and troughs are taken to lie within this many standard deviations of the mean level.
const WAVE_HEIGHT_DEVIATIONS: f64 = 3.0;

/// The camera when the shutter opens, in shape space and relative to `origin`.
#[derive(Clone, Copy, Debug)]
pub(in crate::compile::geometry) struct WaveView {
    /// A point (x, z) near the camera.
    pub origin: DVec2,
    /// The camera's position, or for an orthographic camera the point of its axis at the mean level.
    pub(super) center: DVec3,
    forward: DVec3,
    /// The cosine and sine of the half angle of the cone that contains the view.
    cone_angle: DVec2,
    /// The radius of that cone at `center`.
    pub(super) cone_radius: f64,
    min_edge_length: f64,
    edge_angle: f64,
}

impl WaveView {
    pub fn new(scene: &Scene, world_from_shape: DAffine3) -> Result<Self, CompileError> {
        let camera = build_camera(scene, scene.film.size)?;
        let camera = camera.as_view();
        let (position, frame) = camera.compute_pose(camera.shutter().open_time);
        let shape_from_world = world_from_shape.inverse();
        let mut center = shape_from_world.transform_point3(position.into());
        let (forward, scale) = shape_from_world.transform_vector3(frame.z.into()).normalize_and_length();
        let pixel_size = f64::from(camera.params.pixel_size);
        let corner = UVec2::from(scene.film.size).as_vec2() * (0.5 + Vec2::from(scene.camera.shift).abs());
        let screen_radius = pixel_size * f64::from(corner.length());

        let mut cone_radius = 0.0;
        let mut min_edge_length = 0.0;
        let half_angle = match camera.params.projection {
            Projection::Perspective(_) => screen_radius.atan(),
            Projection::Fisheye => screen_radius.min(std::f64::consts::PI),
            Projection::Orthographic => 0.0,
        };
        let mut edge_angle =
            (MIN_PIXELS_PER_EDGE * pixel_size).max((2.0 * half_angle * SQUARED_EDGE_ANGLE_PER_RADIAN).sqrt());
        if let Projection::Orthographic = camera.params.projection {
            cone_radius = scale * screen_radius;
            min_edge_length =
                (MIN_PIXELS_PER_EDGE * scale * pixel_size).max(2.0 * cone_radius / MAX_ORTHOGRAPHIC_EDGE_COUNT);
            edge_angle = ORTHOGRAPHIC_GROWTH;
            let distance = -center.y / forward.y;
            center += forward * if distance.is_finite() { distance.max(0.0) } else { 0.0 };
        }
        let origin = (center.xz() / ORIGIN_SNAP_STEP).round() * ORIGIN_SNAP_STEP;
        Ok(Self {
            origin,
            center: center - DVec3::new(origin.x, 0.0, origin.y),
            forward,
            cone_angle: DVec2::from_angle(half_angle),
            cone_radius,
            min_edge_length,
            edge_angle: edge_angle.min(MAX_EDGE_ANGLE),
        })
    }
}

/// The target edge length as a function of the rest position. It is continuous in the camera's pose.
pub(super) struct EdgeLengthTarget {
    view: WaveView,
    /// The distance from the camera at which the edges resolve no wave.
    flat_distance: f64,
}

impl EdgeLengthTarget {
    pub fn new(view: &WaveView, field: &WaveField) -> Self {
        let wave_height = WAVE_HEIGHT_DEVIATIONS * field.height_variance.sqrt();
        let iter_max_lengths = || field.bands.iter().map(|band| f64::from(band.compute_max_edge_length()));
        // No band needs shorter edges than these, and the distance to the surface is uncertain by the wave height.
        let sufficient_length = 0.25 * iter_max_lengths().fold(f64::INFINITY, f64::min);
        let min_edge_length = view.min_edge_length.max(sufficient_length).max(view.edge_angle * wave_height);
        let flat_length = iter_max_lengths().fold(0.0, f64::max);
        Self {
            view: WaveView { min_edge_length, cone_radius: view.cone_radius + wave_height, ..*view },
            flat_distance: ((flat_length - min_edge_length) / view.edge_angle).max(0.0),
        }
    }

    /// Returns infinity if there are no waves.
    pub fn eval(&self, rest_position: DVec2) -> f64 {
        let WaveView { center, forward, cone_angle, cone_radius, min_edge_length, edge_angle, .. } = self.view;
        let offset = DVec3::new(rest_position.x, 0.0, rest_position.y) - center;
        let distance = offset.length();
        // In the plane through the cone's axis: x runs along its side, and y is the distance outwards from that.
        let DVec2 { x: along, y: outward } = (cone_angle * DVec2::new(1.0, -1.0))
            .rotate(DVec2::new(offset.dot(forward), offset.cross(forward).length()));
        let is_nearest_to_apex = cone_angle.y > 0.0 && along < 0.0 && outward > 0.0;
        let outside_distance = (if is_nearest_to_apex { distance } else { outward } - cone_radius).max(0.0);
        min_edge_length
            + (edge_angle * distance + OUTSIDE_VIEW_GROWTH * outside_distance).min(MAX_EDGE_ANGLE * distance)
            + FLAT_GROWTH * (distance - self.flat_distance).max(0.0)
    }

    /// Returns the target inside the view, for the kernel.
    pub fn get_field_in_view(&self) -> EdgeLengthField {
        EdgeLengthField {
            center: self.view.center.as_vec3(),
            min_length: self.view.min_edge_length as f32,
            growth: self.view.edge_angle as f32,
        }
    }
}
