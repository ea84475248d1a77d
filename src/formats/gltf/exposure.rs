//! Estimates an exposure for a scene whose lights are in photometric units, from the direct light on visible surfaces.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use glam::{DAffine3, DVec2, DVec3, Vec3};

use crate::scene::camera::Projection;
use crate::scene::{Color, Keyframe, Light, MeshData, Scene};

/// The width and height of the metering image, in pixels.
const RESOLUTION: usize = 32;
/// Instances past this total are not metered, which bounds the time.
const MAX_TRIANGLE_COUNT: usize = 1 << 23;
/// The quantile of the lit pixels that is metered.
const METERED_QUANTILE: f64 = 0.9;
/// The pixel value of a white diffuse surface at that quantile, after exposure.
const TARGET_RADIANCE: f64 = 0.7;

/// The nearest surface in one pixel, in camera space.
#[derive(Clone, Copy)]
struct SurfaceSample {
    position: DVec3,
    /// Faces the camera.
    normal: DVec3,
}

/// Rasterises meshes into a small depth buffer.
pub(super) struct ExposureMeter<'a> {
    scene: &'a Scene,
    camera_from_world: DAffine3,
    /// Half of the image's width and height, at unit depth for a perspective camera.
    half_size: DVec2,
    is_orthographic: bool,
    pixels: Vec<Option<SurfaceSample>>,
    triangle_count: usize,
}

impl<'a> ExposureMeter<'a> {
    /// The field of view of the scene's camera must be vertical.
    pub fn new(scene: &'a Scene) -> Self {
        let camera = &scene.camera;
        let half_height = match camera.projection {
            Projection::Orthographic { size } => f64::from(size) / 2.0,
            _ => (f64::from(camera.fov) / 2.0).to_radians().tan(),
        };
        let [width, height] = scene.film.size.map(f64::from);
        Self {
            scene,
            camera_from_world: (get_initial_transform(&camera.keyframes) * camera.placement()).inverse(),
            half_size: DVec2::new(width / height, 1.0) * half_height,
            is_orthographic: camera.projection != Projection::Perspective,
            pixels: vec![None; RESOLUTION * RESOLUTION],
            triangle_count: 0,
        }
    }

    pub fn add_mesh(&mut self, mesh: &MeshData, world_from_mesh: DAffine3) {
        if self.triangle_count > MAX_TRIANGLE_COUNT {
            return;
        }
        self.triangle_count += mesh.triangles.len();
        let camera_from_mesh = self.camera_from_world * world_from_mesh;
        for triangle in &mesh.triangles {
            self.add_triangle(
                triangle.map(|vertex| camera_from_mesh.transform_point3(mesh.positions[vertex as usize].as_dvec3())),
            );
        }
    }

    fn add_triangle(&mut self, corners: [DVec3; 3]) {
        let near = f64::from(self.scene.camera.near);
        if corners.iter().all(|corner| corner.z <= near) {
            return;
        }
        let pixel_size = 2.0 * self.half_size / RESOLUTION as f64;
        let mut min_pixel = DVec2::ZERO;
        let mut max_pixel = DVec2::splat(RESOLUTION as f64);
        if self.is_orthographic || corners.iter().all(|corner| corner.z > 0.0) {
            let [a, b, c] = corners.map(|corner| {
                let point = corner.truncate() / if self.is_orthographic { 1.0 } else { corner.z };
                (point + self.half_size) / pixel_size + 0.5
            });
            min_pixel = a.min(b).min(c);
            max_pixel = a.max(b).max(c).min(max_pixel);
        }
        let [a, b, c] = corners;
        let normal = (b - a).cross(c - a);
        for row in min_pixel.y as usize..max_pixel.y as usize {
            for column in min_pixel.x as usize..max_pixel.x as usize {
                let point = (DVec2::new(column as f64, row as f64) + 0.5) * pixel_size - self.half_size;
                let origin = if self.is_orthographic { point.extend(0.0) } else { DVec3::ZERO };
                let direction = if self.is_orthographic { DVec3::Z } else { point.extend(1.0) };
                let position = origin + direction * (normal.dot(a - origin) / normal.dot(direction));
                let is_inside = [[a, b], [b, c], [c, a]]
                    .into_iter()
                    .all(|[start, end]| (end - start).cross(position - start).dot(normal) >= 0.0);
                let pixel = &mut self.pixels[row * RESOLUTION + column];
                if is_inside && position.z > near && pixel.is_none_or(|nearest| position.z < nearest.position.z) {
                    let normal = normal.normalize() * -normal.dot(direction).signum();
                    *pixel = Some(SurfaceSample { position, normal });
                }
            }
        }
    }

    /// Returns the exposure in stops, to the nearest half. It is 0 if the metered radiance is in `accepted_radiance`.
    pub fn estimate_exposure(&self, accepted_radiance: RangeInclusive<f64>) -> f32 {
        let world_from_camera = self.camera_from_world.inverse();
        let compute_radiance = |sample: &SurfaceSample| {
            let position = world_from_camera.transform_point3(sample.position);
            let normal = world_from_camera.transform_vector3(sample.normal);
            self.scene.lights.iter().map(|light| compute_irradiance(light, position, normal)).sum::<f64>() / PI
        };
        let mut radiances: Vec<f64> =
            self.pixels.iter().flatten().map(compute_radiance).filter(|radiance| radiance.is_normal()).collect();
        radiances.sort_by(f64::total_cmp);
        let metered_radiance = radiances.get((radiances.len() as f64 * METERED_QUANTILE) as usize);
        metered_radiance.filter(|radiance| !accepted_radiance.contains(radiance)).map_or(0.0, |radiance| {
            ((2.0 * (TARGET_RADIANCE / radiance).log2()).round() / 2.0).clamp(-100.0, 100.0) as f32
        })
    }
}

fn get_initial_transform(keyframes: &[Keyframe]) -> DAffine3 {
    keyframes.first().map_or(DAffine3::IDENTITY, |first| first.transform().affine())
}

/// Returns the largest channel of the irradiance from a punctual light, without shadows or a spot's falloff.
fn compute_irradiance(light: &Light, position: DVec3, normal: DVec3) -> f64 {
    let get_max_channel = |color: Color| f64::from(Vec3::from(color.rgb()).max_element());
    let apply_inverse_square_law = |intensity: Color, light_position: DVec3| {
        let (direction, distance) = (light_position - position).normalize_and_length();
        get_max_channel(intensity) * direction.dot(normal).max(0.0) / (distance * distance)
    };
    match light {
        Light::Sun(sun) => {
            let direction = get_initial_transform(&sun.keyframes).transform_vector3(sun.direction.into());
            get_max_channel(sun.irradiance) * direction.dot(normal).max(0.0)
        }
        Light::Point(point) => {
            let light_position = get_initial_transform(&point.keyframes).transform_point3(point.position.into());
            apply_inverse_square_law(point.intensity, light_position)
        }
        Light::Spot(spot) => {
            let transform = get_initial_transform(&spot.keyframes);
            let [apex, target] = [spot.position, spot.target].map(|point| transform.transform_point3(point.into()));
            let is_in_cone = (target - apex).angle_between(position - apex).to_degrees() < spot.cutoff.into();
            if is_in_cone { apply_inverse_square_law(spot.intensity, apex) } else { 0.0 }
        }
        _ => 0.0,
    }
}
