//! Tabulated directional transmittance of a rough dielectric coat, as in Mitsuba's `roughplastic`.
//!
//! T(wo) = ∫ (1 - F(wo · wm)) G1(wi) D_wo(wm) dwm, where `wi` is `wo` refracted at `wm` and D_wo is the distribution of
//! visible normals (Heitz 2014).

use glam::{Vec2, Vec3};

use super::context::reflect;
use super::fresnel;
use super::microfacet::MicrofacetDistribution;
use crate::kernel::math::float::{safe_sqrt, sqrt, square};

/// Lattice nodes per knot of the transmittance table.
const TRANSMITTANCE_NODE_COUNT: u32 = 610;
/// Lattice nodes per cosine of the internal reflectance.
const REFLECTANCE_NODE_COUNT: u32 = 144;
/// The generator of the Fibonacci lattice.
const INVERSE_GOLDEN_RATIO: f32 = 0.618_034;

/// Nodes of the quadrature over cos θ.
const COSINE_NODE_COUNT: u32 = 64;
const KNOT_COUNT: usize = 16;
const UNORM16_SCALE: f32 = u16::MAX as f32;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct CoatTransmittanceTable {
    /// The coat's index of refraction over that of the exterior.
    pub(super) eta: f32,
    /// The fraction of diffuse light from the base that the coat reflects back to the base.
    pub(super) internal_reflectance: f32,
    /// Transmittance from the exterior as 16-bit fixed point, uniformly spaced in sqrt(cos θ).
    knots: [u16; KNOT_COUNT],
}

impl CoatTransmittanceTable {
    /// Integrates the table, which takes about 1 ms for a rough coat.
    pub fn new(eta: f32, distribution: MicrofacetDistribution) -> Self {
        let knots = tabulate_knots(|cos_theta| {
            integrate_directional_albedo(distribution, cos_theta, eta, false, TRANSMITTANCE_NODE_COUNT)
        });
        let internal_reflectance = if distribution.is_smooth() {
            // Uses reciprocity to integrate from the side that has no critical angle.
            let external_reflectance = 2.0
                * integrate_cosine_weighted(
                    |i| (i + 0.5) / COSINE_NODE_COUNT as f32,
                    |cos_theta| integrate_directional_albedo(distribution, cos_theta, eta.max(eta.recip()), true, 1),
                );
            if eta < 1.0 { external_reflectance } else { 1.0 - (1.0 - external_reflectance) / square(eta) }
        } else {
            // Uses Mitsuba's nodes, end points included, to match its `roughplastic`. This rule biases the albedo down.
            2.0 * integrate_cosine_weighted(
                |i| i / (COSINE_NODE_COUNT - 1) as f32,
                |cos_theta| {
                    integrate_directional_albedo(distribution, cos_theta, eta.recip(), true, REFLECTANCE_NODE_COUNT)
                },
            )
        };
        Self { eta, internal_reflectance, knots }
    }

    /// Integrates the table of a coat that transmits all the light that it does not reflect, so that a white base
    /// loses no energy.
    pub fn new_lossless(eta: f32, distribution: MicrofacetDistribution) -> Self {
        if distribution.is_smooth() {
            return Self::new(eta, distribution);
        }
        let knots = tabulate_knots(|cos_theta| {
            1.0 - integrate_directional_albedo(distribution, cos_theta, eta, true, TRANSMITTANCE_NODE_COUNT)
        });
        let table = Self { eta, internal_reflectance: 0.0, knots };
        let mean_transmittance = 2.0
            * integrate_cosine_weighted(
                |i| (i + 0.5) / COSINE_NODE_COUNT as f32,
                |cos_theta| table.eval_transmittance(cos_theta),
            );
        Self { internal_reflectance: 1.0 - mean_transmittance / square(eta), ..table }
    }

    /// Interpolates linearly between two tables with the same `eta`.
    pub fn lerp(&self, other: &Self, t: f32) -> Self {
        let lerp = |a: f32, b: f32| a + (b - a) * t;
        let knots = core::array::from_fn(|i| (lerp(self.knots[i].into(), other.knots[i].into()) + 0.5) as u16);
        Self { eta: self.eta, internal_reflectance: lerp(self.internal_reflectance, other.internal_reflectance), knots }
    }

    /// Interpolates quadratically through the three nearest knots.
    pub(super) fn eval_transmittance(&self, cos_theta: f32) -> f32 {
        let position = safe_sqrt(cos_theta) * (KNOT_COUNT - 1) as f32;
        let center_index = ((position + 0.5) as usize).clamp(1, KNOT_COUNT - 2);
        let [previous, center, next] =
            [center_index - 1, center_index, center_index + 1].map(|knot| f32::from(self.knots[knot]));
        let x = position - center_index as f32;
        ((center + 0.5 * x * (next - previous + x * (next - 2.0 * center + previous))) / UNORM16_SCALE).clamp(0.0, 1.0)
    }
}

fn tabulate_knots(eval_transmittance: impl Fn(f32) -> f32) -> [u16; KNOT_COUNT] {
    core::array::from_fn(|knot| {
        (eval_transmittance(square(knot as f32 / (KNOT_COUNT - 1) as f32)) * UNORM16_SCALE + 0.5) as u16
    })
}

/// Returns the mean of cos θ × `integrand`(cos θ) over the nodes cos θ = `node_cosine`(i).
fn integrate_cosine_weighted(node_cosine: impl Fn(f32) -> f32, integrand: impl Fn(f32) -> f32) -> f32 {
    (0..COSINE_NODE_COUNT).map(|i| node_cosine(i as f32)).map(|cos_theta| cos_theta * integrand(cos_theta)).sum::<f32>()
        / COSINE_NODE_COUNT as f32
}

/// Returns the directional reflectance at `cos_theta`, or the transmittance if `is_reflection` is false, by a Fibonacci
/// lattice rule. `node_count` is a Fibonacci number.
fn integrate_directional_albedo(
    distribution: MicrofacetDistribution,
    cos_theta: f32,
    eta: f32,
    is_reflection: bool,
    node_count: u32,
) -> f32 {
    let select_fraction = |reflectance: f32| if is_reflection { reflectance } else { 1.0 - reflectance };
    if distribution.is_smooth() {
        return select_fraction(fresnel::eval_dielectric(cos_theta, eta).reflectance);
    }
    let wo = Vec3::new(sqrt(1.0 - cos_theta * cos_theta), 0.0, cos_theta.max(1e-6));
    // Shifting the lattice with the cosine decorrelates the errors of neighbouring cosines, so that they cancel.
    let shift = cos_theta * 97.3;
    let values = (0..node_count).map(|node| {
        let u = Vec2::new((node as f32 + 0.5) / node_count as f32, (node as f32 * INVERSE_GOLDEN_RATIO + shift) % 1.0);
        let wm = distribution.sample_visible_normal(wo, u);
        let fresnel_result = fresnel::eval_dielectric(wo.dot(wm).max(0.0), eta);
        let wi = if is_reflection { reflect(wo, wm) } else { fresnel_result.refract(wo, wm, eta) };
        if wi.z != 0.0 && (wi.z > 0.0) == is_reflection {
            select_fraction(fresnel_result.reflectance) * distribution.eval_smith_g1(wi)
        } else {
            0.0
        }
    });
    values.sum::<f32>() / node_count as f32
}
