//! The waves that a view-dependent water mesh does not resolve (Bruneton, Neyret and Holzschuch, "Real-time Realistic
//! Ocean Lighting using Seamless Transitions from Geometry to BRDF", 2010).
//!
//! The bands that the pixel footprint resolves make the shading normal, and the slope variance of the others becomes
//! roughness. The footprint is that of the camera at the point, whichever path arrives there, so photons and camera
//! paths see one surface.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{SurfaceAttributes, Transform, WaveBand, WaveSample};
use crate::kernel::math::float::{exp, safe_sqrt, sqrt, square};

/// The footprint is lengthened by 1 / sqrt(sin(elevation of the camera)), down to this sine.
const MIN_ELEVATION_SINE: f32 = 1.0 / 9.0;
/// Choppy displacement compresses the surface to no less than this fraction of its area, which bounds the slopes.
const MIN_AREA_RATIO: f32 = 0.4;
/// The mean of the visible slopes of a Gaussian surface at grazing incidence, in standard deviations: sqrt(π / 2).
const GRAZING_MEAN_SLOPE: f32 = 1.2533;
/// The fraction of the light that the thickest foam scatters.
const MAX_FOAM_OPACITY: f32 = 0.75;
/// Foam of lower opacity is omitted, which spares its diffuse lobe.
const MIN_FOAM_OPACITY: f32 = 2e-4;

/// The camera, as the level of detail depends on it. A pixel at distance t is `width + spread_angle * t` wide.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Viewpoint {
    pub position: Vec3,
    pub forward: Vec3,
    pub width: f32,
    /// 0 for an orthographic camera.
    pub spread_angle: f32,
}

/// The edge length of a mesh in the camera's view: `min_length + growth * distance(center)`, in shape space.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct EdgeLengthField {
    pub center: Vec3,
    pub min_length: f32,
    pub growth: f32,
}

/// The waves of one object.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct WaveSurface {
    pub object: u32,
    pub first_band: u32,
    pub band_count: u32,
    /// The slope covariance of the waves in no band; see [`WaveBand::slope_covariance`].
    pub residual_covariance: Vec3,
    /// Foam lies where a Gaussian field of unit variance exceeds this. It may be infinite.
    pub foam_threshold: f32,
    /// Whether vertices are displaced horizontally. The texture coordinates are then the rest position, (x, -z).
    pub is_choppy: bool,
    pub edge_lengths: EdgeLengthField,
    pub shutter_open_time: f32,
    /// 0 if the shutter interval is an instant.
    pub inverse_shutter_duration: f32,
}

/// All view-dependent water surfaces of a scene.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Waves<'a> {
    /// Sorted by object.
    pub surfaces: &'a [WaveSurface],
    pub bands: &'a [WaveBand],
    pub texels: &'a [[f32; 4]],
    pub viewpoint: Viewpoint,
}

/// The filtered surface at a point, in world space.
#[derive(Clone, Copy, Debug)]
pub struct WaveShading {
    /// On the upper side.
    pub normal: Vec3,
    /// The direction of the largest slope variance.
    pub tangent: Vec3,
    /// The variance of the unresolved slopes along `tangent` and across it.
    pub slope_variances: Vec2,
    /// The fraction of the light that foam scatters.
    pub foam_opacity: f32,
}

impl Waves<'_> {
    #[inline]
    pub fn find_surface(&self, object: u32) -> Option<&WaveSurface> {
        let index = self.surfaces.partition_point(|surface| surface.object < object);
        self.surfaces.get(index).filter(|surface| surface.object == object)
    }

    /// Filters `surface`, whose object has `transform`, at the point with `attributes`.
    pub fn compute_shading(
        &self,
        surface: &WaveSurface,
        transform: &Transform,
        attributes: &SurfaceAttributes,
        time: f32,
    ) -> WaveShading {
        let position = attributes.local_position;
        let rest_position = if surface.is_choppy { attributes.uv * Vec2::new(1.0, -1.0) } else { position.xz() };
        let shutter_fraction = ((time - surface.shutter_open_time) * surface.inverse_shutter_duration).clamp(0.0, 1.0);
        let horizontal_scale = transform.world_from_shape.x_axis.length();
        let (to_camera, distance) = self.viewpoint.find_direction_and_distance(transform, position);
        let footprint = (self.viewpoint.width / horizontal_scale + self.viewpoint.spread_angle * distance)
            / sqrt(to_camera.y.abs().max(MIN_ELEVATION_SINE));
        let EdgeLengthField { center, min_length, growth } = surface.edge_lengths;
        let edge_length = min_length + growth * center.distance(position);

        let mut resolved = WaveSample::default();
        let mut mesh_slope = Vec2::ZERO;
        let mut unresolved_covariance = surface.residual_covariance;
        let mut shading_only_covariance = Vec3::ZERO;
        let mut unresolved_foam_variance = 1.0;
        for band in &self.bands[surface.first_band as usize..][..surface.band_count as usize] {
            let mesh_weight = band.compute_mesh_weight(edge_length);
            let weight = band.compute_pixel_weight(footprint).max(mesh_weight);
            unresolved_covariance += band.slope_covariance * (1.0 - square(weight));
            if weight > 0.0 {
                let sample = band.eval(self.texels, rest_position, shutter_fraction);
                resolved.add_weighted(&sample, weight);
                mesh_slope += Vec2::new(sample.x_derivative.y, sample.z_derivative.y) * mesh_weight;
                shading_only_covariance += band.slope_covariance * (square(weight) - square(mesh_weight));
                unresolved_foam_variance -= band.foam_variance * square(weight);
            }
        }

        let slope = compute_slope(&resolved) + compute_visible_slope(shading_only_covariance, mesh_slope, to_camera);
        let (principal_axis, slope_variances) = find_principal_axis(unresolved_covariance);
        let foam_excess = (resolved.value.w - surface.foam_threshold) / safe_sqrt(unresolved_foam_variance);
        let foam_opacity = MAX_FOAM_OPACITY * eval_normal_cdf(foam_excess);
        WaveShading {
            normal: (transform.shape_from_world.transpose() * Vec3::new(-slope.x, 1.0, -slope.y)).normalize(),
            tangent: transform.world_from_shape * Vec3::new(principal_axis.x, 0.0, principal_axis.y),
            slope_variances: slope_variances * square(transform.world_from_shape.y_axis.length() / horizontal_scale),
            foam_opacity: if foam_opacity > MIN_FOAM_OPACITY { foam_opacity } else { 0.0 },
        }
    }
}

impl Viewpoint {
    /// Returns the direction and the distance from `position` to the camera, all in the shape space of `transform`.
    #[inline]
    fn find_direction_and_distance(&self, transform: &Transform, position: Vec3) -> (Vec3, f32) {
        if self.spread_angle == 0.0 {
            ((transform.shape_from_world * -self.forward).normalize_or_zero(), 0.0)
        } else {
            (transform.point_to_shape(self.position) - position).normalize_and_length()
        }
    }
}

/// Returns the gradient of the height by the displaced position.
#[inline]
fn compute_slope(sample: &WaveSample) -> Vec2 {
    let x_tangent = Vec3::X + sample.x_derivative.truncate();
    let z_tangent = Vec3::Z + sample.z_derivative.truncate();
    let normal = z_tangent.cross(x_tangent);
    -normal.xz() / normal.y.max(MIN_AREA_RATIO)
}

/// Returns the mean of the slopes with `covariance` that a camera above the surface sees, on a mesh with `mesh_slope`.
/// Facets that face the camera cover more pixels. Triangles and microfacets have that effect; shading normals lack it.
#[inline]
fn compute_visible_slope(covariance: Vec3, mesh_slope: Vec2, to_camera: Vec3) -> Vec2 {
    let direction = to_camera.xz();
    let shift = Vec2::new(covariance.xz().dot(direction), covariance.zy().dot(direction));
    let elevation = (to_camera.y - mesh_slope.dot(direction)).max(0.0);
    let denominator = sqrt(square(elevation) + shift.dot(direction) / square(GRAZING_MEAN_SLOPE));
    if to_camera.y > 0.0 && denominator > 0.0 { -shift / denominator } else { Vec2::ZERO }
}

/// Returns the eigenvector of the larger eigenvalue of `covariance`, and both eigenvalues.
#[inline]
fn find_principal_axis(covariance: Vec3) -> (Vec2, Vec2) {
    let mean = 0.5 * (covariance.x + covariance.y);
    let doubled_angle = Vec2::new(0.5 * (covariance.x - covariance.y), covariance.z);
    let radius = doubled_angle.length();
    let axis = (doubled_angle + Vec2::X * radius).normalize_or(Vec2::Y);
    (axis, Vec2::new(mean + radius, (mean - radius).max(0.0)))
}

/// Approximates the cdf of the standard normal distribution by a logistic function of a cubic, to 1.4e-4.
#[inline]
pub fn eval_normal_cdf(x: f32) -> f32 {
    if x > -5.0 { 1.0 / (1.0 + exp(-x * (1.5976 + 0.070_566 * x * x))) } else { 0.0 }
}
