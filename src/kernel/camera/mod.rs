//! Cameras: ray generation, and projection of scene points to the raster.
//!
//! Each projection works in camera space: x points right in the image, y down and z forward. Screen coordinates are
//! zero on the optical axis, and one pixel is `pixel_size` wide in them.

mod camera_space;
mod filter;
mod fisheye;
mod orthographic;
mod perspective;
mod shutter;

use camera_space::{CameraSpaceRay, ProjectedPoint};
pub use filter::{Filter, FilterTable};
use glam::{Affine3A, Vec2, Vec3};
pub use perspective::Perspective;
pub use shutter::Shutter;

use super::math::float::square;
use super::math::{Cone, Frame, Ray};
use super::shape::AnimatedTransform;

/// The mapping between screen positions and camera-space rays.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum Projection {
    Perspective(Perspective),
    Fisheye,
    Orthographic,
}

/// The parameters of a camera, without its animation.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct CameraParams {
    pub position: Vec3,
    /// The right, down and forward axes. The frame is left-handed if the image is mirrored.
    pub frame: Frame,
    pub projection: Projection,
    /// The size of the crop window in pixels. Raster coordinates start at its top left corner.
    pub resolution: Vec2,
    /// The raster position of the optical axis.
    pub principal_point: Vec2,
    pub pixel_size: f32,
    /// The minimum visible depth; `far_clip` is the maximum.
    pub near_clip: f32,
    pub far_clip: f32,
    pub shutter: Shutter,
    pub filter: Filter,
}

/// A camera with its animation.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Camera<'a> {
    pub params: &'a CameraParams,
    /// Transforms `params.position` and `params.frame`, if it is animated.
    pub animation: AnimatedTransform<'a>,
}

/// A primary ray.
#[derive(Clone, Copy, Debug)]
pub struct CameraRay {
    pub ray: Ray,
    /// The factor on the radiance along the ray.
    pub weight: f32,
}

/// The ray cone of a pixel at the image centre: its width at distance t is `width + spread_angle * t`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PixelFootprint {
    pub width: f32,
    pub spread_angle: f32,
}

/// A connection from a scene point to the camera, as from pbrt's `SampleWi`.
#[derive(Clone, Copy, Debug)]
pub struct CameraImportanceSample {
    /// May be outside the image by up to the filter radius minus half a pixel.
    pub raster_position: Vec2,
    /// The origin of the camera ray through the point.
    pub origin: Vec3,
    /// From the point to `origin`.
    pub direction: Vec3,
    pub distance: f32,
    /// Raster area in pixels per unit area perpendicular to `direction` at the point.
    pub pixels_per_area: f32,
    pub weight: f32,
}

impl Camera<'_> {
    /// Returns the ray through `raster_position` and the lens point sampled by `u_lens`, or `None` outside the
    /// projection's domain.
    #[inline]
    pub fn generate_ray(&self, raster_position: Vec2, u_lens: Vec2, time: f32) -> Option<CameraRay> {
        let params = self.params;
        let screen_position = (raster_position - params.principal_point) * params.pixel_size;
        let camera_ray = match &params.projection {
            Projection::Perspective(perspective) => perspective.generate_ray(screen_position, u_lens),
            Projection::Fisheye => fisheye::generate_ray(screen_position)?,
            Projection::Orthographic => orthographic::generate_ray(screen_position),
        };
        Some(CameraRay {
            ray: self.build_world_ray(&camera_ray, self.compute_pose(time), time),
            weight: camera_ray.weight,
        })
    }

    /// Inverts [`Self::generate_ray`]. Returns `None` if `point` is outside the view volume. Does not test occlusion.
    #[inline]
    pub fn sample_importance(&self, point: Vec3, u_lens: Vec2, time: f32) -> Option<CameraImportanceSample> {
        let params = self.params;
        let (position, frame) = self.compute_pose(time);
        let camera_point = frame.to_local(point - position);
        let ProjectedPoint { ray: camera_ray, screen_position, distance, jacobian } = match &params.projection {
            Projection::Perspective(perspective) => perspective.project_point(camera_point, u_lens)?,
            Projection::Fisheye => fisheye::project_point(camera_point)?,
            Projection::Orthographic => orthographic::project_point(camera_point),
        };
        let raster_position = screen_position / params.pixel_size + params.principal_point;
        let margin = params.filter.radius() - 0.5;
        let ray = self.build_world_ray(&camera_ray, (position, frame), time);
        let distance = distance - params.near_clip * camera_ray.distance_per_depth;
        let is_in_image = raster_position.cmpge(Vec2::splat(-margin)).all()
            && raster_position.cmplt(params.resolution + margin).all();
        (is_in_image && distance > 0.0 && distance <= ray.t_max).then(|| CameraImportanceSample {
            raster_position,
            origin: ray.origin,
            direction: -ray.direction,
            distance,
            pixels_per_area: jacobian / (params.pixel_size * params.pixel_size),
            weight: camera_ray.weight,
        })
    }

    #[inline]
    pub fn pixel_footprint(&self) -> PixelFootprint {
        match self.params.projection {
            Projection::Orthographic => PixelFootprint { width: self.params.pixel_size, spread_angle: 0.0 },
            _ => PixelFootprint {
                width: self.params.pixel_size * self.params.near_clip,
                spread_angle: self.params.pixel_size,
            },
        }
    }

    /// Returns a cone that bounds every ray of a static perspective camera, and [`Cone::UNBOUNDED`] for other cameras.
    pub fn compute_view_cone(&self) -> Cone {
        let time = self.shutter().open_time;
        let (Projection::Perspective(_), false) = (&self.params.projection, self.is_animated()) else {
            return Cone::UNBOUNDED;
        };
        let Some(center_ray) = self.generate_ray(0.5 * self.params.resolution, Vec2::ZERO, time) else {
            return Cone::UNBOUNDED;
        };
        let position = self.position_at(time);
        let axis = center_ray.ray.direction;
        let margin = self.filter().radius();
        let mut max_chord = 0.0f32;
        let mut lens_radius = 0.0f32;
        // Probes each of the 4 raster corners from 8 points on the rim of the lens.
        for probe in 0..32 {
            let corner = Vec2::new((probe & 1) as f32, (probe >> 1 & 1) as f32)
                * (self.params.resolution + 2.0 * margin)
                - margin;
            if let Some(CameraRay { ray, .. }) =
                self.generate_ray(corner, Vec2::new(1.0, (probe >> 2) as f32 / 8.0), time)
            {
                max_chord = max_chord.max(ray.direction.distance(axis));
                lens_radius = lens_radius.max((position - ray.origin).cross(ray.direction).length());
            }
        }
        // The margins cover the parts of the rim between the probes.
        let cos_half_angle = 1.0 - 0.5 * square(1.1 * max_chord + 1e-3);
        Cone {
            apex: position - axis * (2.0 * lens_radius / (max_chord * cos_half_angle.max(0.01))),
            axis,
            one_minus_cos: 1.0 - cos_half_angle,
        }
    }

    /// Returns the centre of the lens.
    #[inline]
    pub fn position_at(&self, time: f32) -> Vec3 {
        self.compute_pose(time).0
    }

    #[inline]
    pub fn is_animated(&self) -> bool {
        self.animation.is_animated()
    }

    #[inline]
    pub fn shutter(&self) -> &Shutter {
        &self.params.shutter
    }

    #[inline]
    pub fn filter(&self) -> &Filter {
        &self.params.filter
    }

    #[inline]
    pub fn compute_pose(&self, time: f32) -> (Vec3, Frame) {
        if self.is_animated() {
            self.params.transformed_by(&self.animation.interpolate_affine(time))
        } else {
            (self.params.position, self.params.frame)
        }
    }

    #[inline]
    fn build_world_ray(&self, camera_ray: &CameraSpaceRay, (position, frame): (Vec3, Frame), time: f32) -> Ray {
        let CameraParams { near_clip, far_clip, .. } = *self.params;
        let origin = position
            + frame.to_world(camera_ray.origin + camera_ray.direction * (near_clip * camera_ray.distance_per_depth));
        Ray {
            origin,
            direction: frame.to_world(camera_ray.direction),
            t_max: (far_clip - near_clip) * camera_ray.distance_per_depth,
            time,
        }
    }
}

impl CameraParams {
    /// Returns the position and frame after `transform`. Scale and shear move the camera but do not distort its frame.
    pub fn transformed_by(&self, transform: &Affine3A) -> (Vec3, Frame) {
        (transform.transform_point3(self.position), self.frame.transformed_by(transform))
    }
}
