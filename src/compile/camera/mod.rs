//! Builds the kernel's camera for a given resolution.

mod filter;
#[cfg(test)]
mod tests;

use glam::{Mat3, Mat4, UVec2, Vec2, Vec4};

use super::CompileError;
use super::motion::TransformTrack;
use crate::imaging::CameraMatrices;
use crate::kernel::camera::{Camera, CameraParams, Perspective, Projection, Shutter};
use crate::kernel::math::Frame;
use crate::scene::camera::{FovAxis, ShutterShape};
use crate::scene::{self, Film, Scene};

/// Owns the buffers behind [`Camera`].
#[derive(Clone, Debug)]
pub struct CameraBuffers {
    params: CameraParams,
    transform_track: TransformTrack,
}

impl CameraBuffers {
    pub fn as_view(&self) -> Camera<'_> {
        Camera { params: &self.params, animation: self.transform_track.as_view() }
    }

    /// Returns the size of the crop window in pixels.
    pub fn resolution(&self) -> [u32; 2] {
        self.params.resolution.as_uvec2().into()
    }

    /// Returns the matrices at the middle of the shutter interval.
    pub fn compute_matrices(&self) -> CameraMatrices {
        let CameraParams { projection, resolution, principal_point, pixel_size, shutter, .. } = self.params;
        let (position, frame) = self.as_view().compute_pose(shutter.sample_time(0.5));
        let rotation = Mat3::from_cols(frame.x, -frame.y, frame.z).transpose();
        let camera_from_world = Mat4::from_mat3(rotation) * Mat4::from_translation(-position);
        let scale = (resolution * pixel_size).recip();
        let center = (principal_point / resolution).extend(0.0).extend(1.0);
        // A perspective projection divides by the depth, and stores its reciprocal in z.
        let last_columns = match projection {
            Projection::Perspective(_) => Some([center, Vec4::Z]),
            Projection::Orthographic => Some([Vec4::Z, center]),
            Projection::Fisheye => None,
        };
        let ndc_from_camera = last_columns
            .map(|[z_axis, w_axis]| Mat4::from_cols(Vec4::X * scale.x, Vec4::NEG_Y * scale.y, z_axis, w_axis));
        CameraMatrices {
            world_to_camera: camera_from_world.to_cols_array_2d(),
            world_to_ndc: ndc_from_camera.map(|matrix| (matrix * camera_from_world).to_cols_array_2d()),
        }
    }
}

/// Builds the camera of a valid scene, with `size` replacing `film.size`. `film.crop` is applied to `size`.
pub fn build_camera(scene: &Scene, size: [u32; 2]) -> Result<CameraBuffers, CompileError> {
    let camera = &scene.camera;
    let film = Film { size, ..scene.film.clone() };
    let (crop_origin, crop_size) = film.window();
    let [size, crop_origin, crop_size] = [size, crop_origin, crop_size].map(|pair| UVec2::from(pair).as_vec2());
    let (projection, fov_extent) = build_projection(camera);
    let world_from_camera = camera.placement();
    let axes = world_from_camera.matrix3.as_mat3();
    let [open, close] = scene.shutter_interval();
    let ramp = match camera.shutter.shape {
        ShutterShape::Box => 0.0,
        ShutterShape::Triangle => 0.5,
        ShutterShape::Trapezoid { ramp } => ramp,
    };
    let mut params = CameraParams {
        position: world_from_camera.translation.as_vec3(),
        frame: Frame { x: -axes.x_axis, y: -axes.y_axis, z: axes.z_axis },
        projection,
        resolution: crop_size,
        principal_point: size * (0.5 - Vec2::from(camera.shift)) - crop_origin,
        pixel_size: fov_extent / compute_fov_axis_length(camera.fov_axis, size),
        near_clip: camera.near,
        far_clip: camera.far.unwrap_or(f32::INFINITY),
        shutter: Shutter { open_time: open, duration: close - open, ramp_fraction: ramp },
        filter: filter::build_filter(film.filter),
    };
    let transform_track = TransformTrack::new(&camera.keyframes, [open, close], "camera.keyframes")?;
    if !transform_track.as_view().is_animated() && !camera.keyframes.is_empty() {
        (params.position, params.frame) = params.transformed_by(&transform_track.as_view().interpolate_affine(open));
    }
    Ok(CameraBuffers { params, transform_track })
}

/// Returns the projection and the extent of the field of view on its image plane.
fn build_projection(camera: &scene::Camera) -> (Projection, f32) {
    let fov = f64::from(camera.fov).to_radians();
    match camera.projection {
        scene::camera::Projection::Perspective => {
            let target_distance = camera.placement().translation.distance(camera.target.into()) as f32;
            let inverse_focus_distance =
                camera.focus_distance.unwrap_or(target_distance).max(f32::MIN_POSITIVE).recip();
            let blade_count = camera.blades.unwrap_or(0);
            let lens = Perspective {
                lens_radius: camera.compute_lens_radius(),
                blade_count,
                // Camera space has y down.
                blade_angle: (-(90.0 + camera.blade_rotation) / 360.0).rem_euclid((blade_count.max(1) as f32).recip()),
                inverse_focus_distance,
                has_vignetting: camera.vignetting,
            };
            (Projection::Perspective(lens), (2.0 * (0.5 * fov).tan()) as f32)
        }
        scene::camera::Projection::Fisheye => (Projection::Fisheye, fov as f32),
        scene::camera::Projection::Orthographic { size } => (Projection::Orthographic, size),
    }
}

fn compute_fov_axis_length(axis: FovAxis, size: Vec2) -> f32 {
    match axis {
        FovAxis::X => size.x,
        FovAxis::Y => size.y,
        FovAxis::Diagonal => size.length(),
        FovAxis::Smaller => size.min_element(),
        FovAxis::Larger => size.max_element(),
    }
}
