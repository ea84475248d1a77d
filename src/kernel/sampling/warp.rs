//! Warps from the unit square, each with its pdf (pbrt-v4, section A.5). Directions are about +z.

use core::f32::consts::{FRAC_1_PI, PI, TAU};

use glam::{Vec2, Vec3};

use crate::kernel::math::float::{safe_sqrt, sin_cos_turns, sqrt};

/// Samples the unit disc with r = sqrt(u.x) and φ = 2π u.y; pdf = 1 / π per unit area.
#[inline]
pub fn sample_uniform_disc(u: Vec2) -> Vec2 {
    let (sin, cos) = sin_cos_turns(u.y);
    sqrt(u.x) * Vec2::new(cos, sin)
}

#[inline]
pub fn uniform_disc_pdf() -> f32 {
    FRAC_1_PI
}

/// Samples the hemisphere by Malley's method; pdf = cos θ / π.
#[inline]
pub fn sample_cosine_hemisphere(u: Vec2) -> Vec3 {
    sample_uniform_disc(u).extend(sqrt(1.0 - u.x))
}

#[inline]
pub fn cosine_hemisphere_pdf(cos_theta: f32) -> f32 {
    cos_theta.max(0.0) * FRAC_1_PI
}

/// Samples a cone; pdf = 1 / (2π `one_minus_cos`). Passing 1 - cos(half-angle) keeps narrow cones precise.
#[inline]
pub fn sample_uniform_cone(u: Vec2, one_minus_cos: f32) -> Vec3 {
    let one_minus_cos_theta = u.x * one_minus_cos;
    let (sin, cos) = sin_cos_turns(u.y);
    (safe_sqrt(one_minus_cos_theta * (2.0 - one_minus_cos_theta)) * Vec2::new(cos, sin))
        .extend(1.0 - one_minus_cos_theta)
}

#[inline]
pub fn uniform_cone_pdf(one_minus_cos: f32) -> f32 {
    1.0 / (TAU * one_minus_cos)
}

/// Samples the unit sphere; pdf = 1 / 4π.
#[inline]
pub fn sample_uniform_sphere(u: Vec2) -> Vec3 {
    sample_uniform_cone(u, 2.0)
}

#[inline]
pub fn uniform_sphere_pdf() -> f32 {
    1.0 / (4.0 * PI)
}

/// Returns the barycentric coordinates of the second and third vertices; pdf = 2 (Heitz, "A Low-Distortion Map Between
/// Triangle and Square", 2019).
#[inline]
pub fn sample_uniform_triangle(u: Vec2) -> Vec2 {
    if u.y > u.x { Vec2::new(0.5 * u.x, u.y - 0.5 * u.x) } else { Vec2::new(u.x - 0.5 * u.y, 0.5 * u.y) }
}

#[inline]
pub fn uniform_triangle_pdf() -> f32 {
    2.0
}
