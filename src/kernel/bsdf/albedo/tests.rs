//! Integrates the albedo tables, to verify or regenerate `tables.bin`.

use std::f32::consts::{PI, TAU};

use super::table::{TABLE_BYTES, read_entry};
use super::*;
use crate::kernel::bsdf::charlie::CharlieDistribution;
use crate::kernel::bsdf::context::reflect;
use crate::kernel::bsdf::{MicrofacetDistribution, NdfKind, fresnel};
use crate::kernel::math::float::square;

/// A Fibonacci number.
const LATTICE_NODE_COUNT: u32 = 4181;
const LATTICE_GENERATOR: u32 = 2584;
const COSINE_NODE_COUNT: u32 = 48;
/// The limits for alpha → 0 and cos θ → 0 are evaluated at these values.
const MIN_ALPHA: f32 = 1e-3;
const MIN_COSINE: f32 = 1e-4;

/// Returns the mean of `integrand` over the unit square, by a Fibonacci lattice rule.
fn integrate_unit_square(integrand: impl Fn(Vec2) -> f32) -> f32 {
    let values = (0..LATTICE_NODE_COUNT).map(|node| {
        let lattice_point = Vec2::new(node as f32, (node * LATTICE_GENERATOR % LATTICE_NODE_COUNT) as f32);
        f64::from(integrand((lattice_point + 0.5) / LATTICE_NODE_COUNT as f32))
    });
    (values.sum::<f64>() / f64::from(LATTICE_NODE_COUNT)) as f32
}

fn integrate_cosine_weighted_mean(integrand: impl Fn(Vec3) -> f32) -> f32 {
    let cosines = (0..COSINE_NODE_COUNT).map(|node| (node as f32 + 0.5) / COSINE_NODE_COUNT as f32);
    cosines.map(|cosine| 2.0 * cosine * integrand(build_direction(cosine, 1.0))).sum::<f32>() / COSINE_NODE_COUNT as f32
}

/// Returns the albedo of a GGX interface whose microfacets reflect and transmit the fractions
/// `compute_fractions(fresnel_result)`.
fn integrate_ggx(
    alpha: Vec2,
    wo: Vec3,
    eta: f32,
    compute_fractions: impl Fn(fresnel::FresnelResult) -> [f32; 2],
) -> f32 {
    let distribution = MicrofacetDistribution::new(NdfKind::Ggx, alpha);
    integrate_unit_square(|u| {
        let wm = distribution.sample_visible_normal(wo, u);
        let fresnel_result = fresnel::eval_dielectric(wo.dot(wm).max(1e-6), eta);
        let [reflectance, transmittance] = compute_fractions(fresnel_result);
        let eval_masking = |wi: Vec3, side: f32| if wi.z * side > 0.0 { distribution.eval_smith_g1(wi) } else { 0.0 };
        reflectance * eval_masking(reflect(wo, wm), 1.0)
            + transmittance * eval_masking(fresnel_result.refract(wo, wm, eta), -1.0)
    })
}

fn integrate_mirror(alpha: Vec2, wo: Vec3) -> f32 {
    integrate_ggx(alpha, wo, 1.0, |_| [1.0, 0.0])
}

/// `cosine` and `cos_phi_squared` describe the stretched direction.
fn integrate_stretched_mirror(alpha: Vec2, cosine: f32, cos_phi_squared: f32) -> f32 {
    integrate_mirror(alpha, (build_direction(cosine, cos_phi_squared) / alpha.extend(1.0)).normalize())
}

fn integrate_sheen(roughness: f32, wo: Vec3) -> f32 {
    let distribution = CharlieDistribution::new(roughness);
    // cos θi = u.x² concentrates the nodes near the horizon.
    integrate_unit_square(|u| {
        let wi = build_direction(square(u.x), 1.0).rotate_z(PI * u.y);
        2.0 * TAU * u.x * distribution.eval_reflection(wo, wi, Vec3::Z)
    })
}

fn build_direction(cos_theta: f32, cos_phi_squared: f32) -> Vec3 {
    let cos_theta = cos_theta.max(MIN_COSINE);
    let azimuth = Vec2::new(sqrt(cos_phi_squared), sqrt(1.0 - cos_phi_squared));
    (azimuth * sqrt(1.0 - square(cos_theta))).extend(cos_theta)
}

fn decode_alpha(coordinate: f32) -> Vec2 {
    Vec2::splat(square(coordinate).max(MIN_ALPHA))
}

fn decode_eta(coordinate: f32) -> f32 {
    let signed_root = 2.0 * coordinate - 1.0;
    let amplitude = MAX_NORMAL_AMPLITUDE * signed_root * signed_root.abs();
    (1.0 + amplitude) / (1.0 - amplitude)
}

/// Returns entry `index` of the file if it belongs to `table`, whose function is `integrate`.
fn compute_table_entry<const N: usize>(
    table: &Table<N>,
    index: usize,
    integrate: impl Fn([f32; N]) -> f32,
) -> Option<u16> {
    (table.start..table.end()).contains(&index).then(|| {
        let coordinates = std::array::from_fn(|axis| {
            let stride: usize = table.shape[axis + 1..].iter().product();
            ((index - table.start) / stride % table.shape[axis]) as f32 / (table.shape[axis] - 1) as f32
        });
        let value = integrate(coordinates) / table.max_value;
        assert!((0.0..1.001).contains(&value), "value = {value} at {coordinates:?}, expected 0 to 1");
        (value * f32::from(u16::MAX)).round() as u16
    })
}

fn compute_entry(index: usize) -> u16 {
    let select_reflection = |result: fresnel::FresnelResult| [result.reflectance, 0.0];
    let compute_dielectric_entry = |table, compute_fractions: fn(fresnel::FresnelResult) -> [f32; 2]| {
        compute_table_entry(table, index, |[eta, alpha, cosine]| {
            integrate_ggx(decode_alpha(alpha), build_direction(square(cosine), 1.0), decode_eta(eta), compute_fractions)
        })
    };
    let entries = [
        compute_table_entry(&ISOTROPIC_MIRROR, index, |[alpha, cosine]| {
            integrate_stretched_mirror(decode_alpha(alpha), cosine, 1.0)
        }),
        compute_table_entry(&ANISOTROPIC_MIRROR, index, |[alpha, ratio, cos_phi_squared, cosine]| {
            let alpha = (decode_alpha(alpha) * Vec2::new(1.0, ratio)).max(Vec2::splat(MIN_ALPHA));
            integrate_stretched_mirror(alpha, cosine, cos_phi_squared)
        }),
        compute_dielectric_entry(&DIELECTRIC_REFLECTION, select_reflection),
        compute_dielectric_entry(&DIELECTRIC_TOTAL, |result| [result.reflectance, 1.0 - result.reflectance]),
        compute_dielectric_entry(&ANTIREFLECTIVE_TOTAL, |result| {
            if result.cos_theta_t == 0.0 { [1.0, 0.0] } else { [0.0, 1.0] }
        }),
        compute_table_entry(&MEAN_MIRROR, index, |[alpha]| {
            integrate_cosine_weighted_mean(|wo| integrate_mirror(decode_alpha(alpha), wo))
        }),
        compute_table_entry(&MEAN_DIELECTRIC_REFLECTION, index, |[eta, alpha]| {
            integrate_cosine_weighted_mean(|wo| {
                integrate_ggx(decode_alpha(alpha), wo, decode_eta(eta), select_reflection)
            })
        }),
        compute_table_entry(&SHEEN, index, |[roughness, cosine]| {
            integrate_sheen(square(roughness), build_direction(square(cosine), 1.0))
        }),
    ];
    entries.into_iter().flatten().next().unwrap()
}

#[test]
fn albedo_tables_match_integration() {
    /// A prime, so that the checked entries are spread over every axis.
    const CHECK_STRIDE: usize = 53;
    /// Covers differences between the maths libraries of platforms.
    const MAX_ENTRY_ERROR: u16 = 40;
    if std::env::var_os("UPDATE_TABLES").is_some() {
        let bytes: Vec<u8> = (0..SHEEN.end()).flat_map(|index| compute_entry(index).to_le_bytes()).collect();
        return std::fs::write(std::path::Path::new(file!()).with_file_name("tables.bin"), bytes).unwrap();
    }
    assert_eq!(TABLE_BYTES.len(), 2 * SHEEN.end());
    for index in (0..SHEEN.end()).step_by(CHECK_STRIDE).chain([MEAN_MIRROR.end() - 1]) {
        let expected = compute_entry(index);
        let entry = read_entry(index);
        assert!(
            entry.abs_diff(expected) <= MAX_ENTRY_ERROR,
            "entry {index} = {entry}, expected {expected}: run UPDATE_TABLES=1 cargo test --lib albedo_tables"
        );
    }
}

/// For alpha = 1, D = 1 / π and G1 = 2 cos θ / (1 + cos θ), so E = 2 (1 - ln 2) / (1 + cos θo).
#[test]
fn mirror_albedo_matches_closed_form_for_alpha_1() {
    for cos_theta in [0.05, 0.4, 1.0] {
        let albedo = eval_mirror(Vec2::ONE, build_direction(cos_theta, 0.5));
        let expected = 2.0 * (1.0 - 2f32.ln()) / (1.0 + cos_theta);
        assert!((albedo - expected).abs() < 1e-3, "albedo = {albedo}, expected {expected} at cos θ = {cos_theta}");
    }
}
