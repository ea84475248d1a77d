//! Tests of BSDF sampling, reciprocity, energy conservation and reference values.

use std::f32::consts::{FRAC_PI_2, PI};

use super::*;
use crate::kernel::sampling::{Rng, Sampler, SamplerKind, chi_square};

const TRANSPORT_MODES: [TransportMode; 2] = [TransportMode::Radiance, TransportMode::Importance];
const RED: Rgb = Rgb::new(0.9, 0.4, 0.1);
const GOLD: FresnelModel =
    FresnelModel::Conductor { eta: Vec3::new(0.143, 0.375, 1.442), k: Vec3::new(3.983, 2.386, 1.603) };

/// Returns the direction at spherical angles in degrees about +z.
pub(super) fn build_direction(polar: f32, azimuth: f32) -> Vec3 {
    let (sin, cos_theta) = polar.to_radians().sin_cos();
    (sin * Vec2::from_angle(azimuth.to_radians())).extend(cos_theta)
}

fn build_ggx(alpha: f32) -> MicrofacetDistribution {
    MicrofacetDistribution::new(NdfKind::Ggx, Vec2::splat(alpha))
}

fn build_beckmann(alpha: f32) -> MicrofacetDistribution {
    MicrofacetDistribution::new(NdfKind::Beckmann, Vec2::splat(alpha))
}

pub(super) fn build_bsdf(bxdf: Bxdf) -> Bsdf {
    Bsdf { bxdf, geometric_normal: Vec3::Z, shading_normal: Vec3::Z, tangent: Vec3::X, is_one_sided: false }
}

fn build_diffuse(color: Rgb) -> Bsdf {
    build_bsdf(Bxdf::Diffuse(DiffuseBxdf { color }))
}

pub(super) fn build_conductor(fresnel_model: FresnelModel, distribution: MicrofacetDistribution) -> Bsdf {
    build_bsdf(Bxdf::Conductor(ConductorBxdf { color: Rgb::ONE, fresnel_model, distribution }))
}

pub(super) fn build_dielectric(eta: f32, distribution: MicrofacetDistribution) -> Bsdf {
    build_bsdf(Bxdf::Dielectric(DielectricBxdf {
        specular_transmittance: Rgb::ONE,
        specular_reflectance: Rgb::ONE,
        eta,
        distribution,
    }))
}

pub(super) fn build_thin_dielectric(eta: f32, distribution: MicrofacetDistribution) -> Bsdf {
    build_bsdf(Bxdf::ThinDielectric(ThinDielectricBxdf {
        specular_transmittance: Rgb::ONE,
        specular_reflectance: Rgb::ONE,
        eta,
        distribution,
    }))
}

fn build_coated_diffuse(color: Rgb, is_nonlinear: bool, distribution: MicrofacetDistribution) -> Bsdf {
    build_bsdf(Bxdf::CoatedDiffuse(CoatedDiffuseBxdf::new(
        color,
        Rgb::ONE,
        is_nonlinear,
        distribution,
        CoatTransmittanceTable::new(1.5, distribution),
    )))
}

fn build_phong(variant: PhongVariant, diffuse_reflectance: f32, exponent: f32) -> Bsdf {
    build_bsdf(Bxdf::Phong(PhongBxdf::new(variant, Rgb::splat(diffuse_reflectance), Rgb::ONE, exponent)))
}

/// Returns configurations of every model that has a non-specular lobe, at maximum reflectance.
fn build_non_specular_bsdfs() -> Vec<Bsdf> {
    let anisotropic = |ndf_kind| MicrofacetDistribution::new(ndf_kind, Vec2::new(0.15, 0.5));
    vec![
        build_diffuse(Rgb::ONE),
        build_conductor(FresnelModel::Constant, anisotropic(NdfKind::Ggx)),
        build_conductor(GOLD, anisotropic(NdfKind::Beckmann)),
        build_conductor(FresnelModel::Schlick, build_beckmann(0.2)),
        build_dielectric(1.5, build_ggx(0.3)),
        build_dielectric(0.763, anisotropic(NdfKind::Beckmann)),
        build_thin_dielectric(1.5, build_ggx(0.2)),
        build_coated_diffuse(Rgb::ONE, false, MicrofacetDistribution::SMOOTH),
        build_coated_diffuse(Rgb::ONE, true, build_ggx(0.15)),
        build_coated_diffuse(Rgb::ONE, false, build_beckmann(0.6)),
        build_phong(PhongVariant::Phong, 0.0, 1.0),
        build_phong(PhongVariant::Phong, 0.5, 40.0),
        build_phong(PhongVariant::BlinnPhong, 0.0, 3.0),
        build_phong(PhongVariant::BlinnPhong, 0.5, 100.0),
    ]
}

fn sample_bsdf(bsdf: &Bsdf, wo: Vec3, transport_mode: TransportMode, rng: &mut Rng) -> Option<BsdfSample> {
    bsdf.sample(wo, transport_mode, rng.next_1d(), rng.next_2d())
}

/// Returns the red radiance scattered to `wo` in a white furnace, whose radiance is 1 outside and eta² inside.
pub(super) fn measure_furnace_albedo(bsdf: &Bsdf, wo: Vec3) -> f32 {
    const SAMPLE_COUNT: u64 = 8192;
    let weights = (0..SAMPLE_COUNT).filter_map(|index| {
        let u = Sampler::new(SamplerKind::Sobol, 1, 0, index).get_4d(0);
        let sample = bsdf.sample(wo, TransportMode::Radiance, u.z, Vec2::new(u.x, u.y))?;
        assert!(sample.weight.is_finite() && sample.weight.min_element() >= 0.0, "invalid {sample:?} for {bsdf:?}");
        assert!((sample.direction.length() - 1.0).abs() < 1e-4 && sample.pdf > 0.0, "invalid {sample:?} for {bsdf:?}");
        Some(f64::from(sample.weight.x * square(sample.eta)))
    });
    (weights.sum::<f64>() / SAMPLE_COUNT as f64) as f32
}

#[track_caller]
pub(super) fn assert_relative_eq(actual: Rgb, expected: Rgb, tolerance: f32, label: impl std::fmt::Debug) {
    let error = (actual - expected).abs().max_element();
    assert!(
        error <= tolerance * expected.max_element() + 1e-12,
        "actual = {actual}, expected {expected} for {label:?}"
    );
}

#[test]
fn samples_of_each_lobe_type_match_pdf() {
    assert_samples_match_pdf(build_non_specular_bsdfs());
}

pub(super) fn assert_samples_match_pdf(bsdfs: Vec<Bsdf>) {
    for bsdf in bsdfs {
        let LobeFlags { has_glossy, has_diffuse, .. } = bsdf.lobe_flags();
        let lobe_types =
            [has_glossy.then_some(LobeType::Glossy), has_diffuse.then_some(LobeType::Diffuse)].into_iter().flatten();
        for (lobe_type, wo) in lobe_types.flat_map(|lobe_type| {
            [build_direction(30.0, 20.0), build_direction(103.0, 250.0)].map(|wo| (lobe_type, wo))
        }) {
            let sample = |rng: &mut Rng| {
                sample_bsdf(&bsdf, wo, TransportMode::Radiance, rng)
                    .filter(|candidate| candidate.lobe_type == lobe_type)
            };
            let name = format!("{lobe_type:?} of {:?} from {wo}", bsdf.bxdf);
            chi_square::assert_directions_match_pdf(
                &name,
                |rng| Some(sample(rng)?.direction),
                |wi| bsdf.pdf(wo, wi, lobe_type),
            );
        }
    }
}

#[test]
fn samples_of_narrow_lobes_match_pdf() {
    let wo = build_direction(50.0, 0.0);
    let mirror_direction = build_direction(50.0, 180.0);
    for bsdf in [
        build_conductor(GOLD, build_ggx(1e-3)),
        build_conductor(GOLD, build_beckmann(1e-3)),
        build_phong(PhongVariant::Phong, 0.0, 3e6),
        build_phong(PhongVariant::BlinnPhong, 0.0, 3e6),
    ] {
        let sample = |rng: &mut Rng| Some(sample_bsdf(&bsdf, wo, TransportMode::Radiance, rng)?.direction);
        let pdf = |wi| bsdf.pdf(wo, wi, LobeType::Glossy);
        chi_square::assert_cone_directions_match_pdf(&format!("{:?}", bsdf.bxdf), mirror_direction, 0.005, sample, pdf);
    }
}

#[test]
fn sample_weight_equals_value_over_pdf() {
    assert_weights_equal_value_over_pdf(build_non_specular_bsdfs());
}

pub(super) fn assert_weights_equal_value_over_pdf(bsdfs: Vec<Bsdf>) {
    let mut rng = Rng::new(2);
    for bsdf in bsdfs.into_iter().map(|bsdf| Bsdf { shading_normal: build_direction(15.0, 70.0), ..bsdf }) {
        for transport_mode in TRANSPORT_MODES.repeat(300) {
            let wo = build_direction(180.0 * rng.next_1d(), 360.0 * rng.next_1d());
            let Some(sample) = sample_bsdf(&bsdf, wo, transport_mode, &mut rng)
                .filter(|candidate| candidate.lobe_type != LobeType::Specular)
            else {
                continue;
            };
            let lobe = bsdf.eval(wo, sample.direction, transport_mode).get_lobe(sample.lobe_type);
            assert_relative_eq(sample.weight * sample.pdf, lobe.value, 1e-3, bsdf);
            assert_relative_eq(Rgb::splat(sample.pdf), Rgb::splat(lobe.pdf), 1e-3, bsdf);
            assert_eq!(sample.is_transmission, wo.z * sample.direction.z < 0.0);
        }
    }
}

#[test]
fn importance_mode_is_adjoint_of_radiance_mode() {
    assert_importance_is_adjoint(build_non_specular_bsdfs());
}

pub(super) fn assert_importance_is_adjoint(bsdfs: Vec<Bsdf>) {
    let mut rng = Rng::new(3);
    for bsdf in bsdfs.into_iter().map(|bsdf| Bsdf { shading_normal: build_direction(20.0, 200.0), ..bsdf }) {
        for _ in 0..500 {
            let [to_camera, to_light] = [(); 2].map(|()| build_direction(180.0 * rng.next_1d(), 360.0 * rng.next_1d()));
            let radiance_value =
                bsdf.eval(to_camera, to_light, TransportMode::Radiance).total_value() / to_light.z.abs();
            assert_relative_eq(
                bsdf.eval(to_light, to_camera, TransportMode::Importance).total_value() / to_camera.z.abs(),
                radiance_value,
                2e-3,
                (to_camera, to_light, bsdf),
            );
        }
    }
}

#[test]
fn smooth_dielectric_scales_radiance_but_not_power() {
    let water = build_dielectric(4.0 / 3.0, MicrofacetDistribution::SMOOTH);
    let [reflected, transmitted] = water.sample_both_branches(Vec3::Z, TransportMode::Importance).unwrap();
    assert_relative_eq(reflected.weight, Rgb::splat(1.0 / 49.0), 1e-5, "reflection");
    assert_relative_eq(transmitted.weight, Rgb::splat(48.0 / 49.0), 1e-5, "power");
    let [_, exiting] = water.sample_both_branches(Vec3::NEG_Z, TransportMode::Radiance).unwrap();
    assert_relative_eq(exiting.weight, Rgb::splat(48.0 / 49.0 * 16.0 / 9.0), 1e-5, "radiance");

    let [_, oblique] = water.sample_both_branches(build_direction(60.0, 0.0), TransportMode::Importance).unwrap();
    assert!(
        (oblique.pdf - 0.940_246).abs() < 1e-5 && (oblique.direction.x + 0.75 * 60f32.to_radians().sin()).abs() < 1e-6
    );
    assert!(water.sample_both_branches(build_direction(180.0 - 48.7, 0.0), TransportMode::Radiance).is_none());
    assert!(water.sample_both_branches(build_direction(180.0 - 48.5, 0.0), TransportMode::Radiance).is_some());
}

#[test]
fn thin_dielectric_transmittance_matches_slab() {
    for (eta, expected_transmittance) in [(1.5, 0.923_077), (2.417, 0.706_530)] {
        let [_, transmitted] = build_thin_dielectric(eta, MicrofacetDistribution::SMOOTH)
            .sample_both_branches(Vec3::Z, TransportMode::Radiance)
            .unwrap();
        assert_relative_eq(transmitted.weight, Rgb::splat(expected_transmittance), 1e-5, eta);
        assert_eq!(transmitted.direction, Vec3::NEG_Z);
    }
}

#[test]
fn no_bxdf_gains_energy() {
    let mut bsdfs = build_non_specular_bsdfs();
    for eta in [1.0, 1.00001, 1.001, 0.763, 1.5] {
        bsdfs.extend(
            [1e-6, 1e-3, 0.05, 1.0].into_iter().flat_map(|alpha| {
                [build_dielectric(eta, build_ggx(alpha)), build_dielectric(eta, build_beckmann(alpha))]
            }),
        );
    }
    for bsdf in bsdfs {
        for polar in [0.0, 60.0, 89.9, 100.0, 135.0] {
            let albedo = measure_furnace_albedo(&bsdf, build_direction(polar, 30.0));
            assert!(albedo > 0.0 && albedo < 1.003, "albedo = {albedo} at polar = {polar}° for {bsdf:?}");
        }
    }
}

#[test]
fn lossless_bxdfs_pass_white_furnace_test() {
    let smooth = MicrofacetDistribution::SMOOTH;
    let mut bsdfs = vec![
        build_diffuse(Rgb::ONE),
        build_conductor(FresnelModel::Constant, smooth),
        build_thin_dielectric(1.5, smooth),
        build_dielectric(1.5, build_ggx(1e-6)),
    ];
    bsdfs.extend([
        build_dielectric(1.5, build_beckmann(2e-3)),
        build_dielectric(1.0, build_ggx(0.5)),
        build_coated_diffuse(Rgb::ONE, false, smooth),
    ]);
    bsdfs
        .extend([0.0, 1.0, 2.5, 20.0, 500.0, 3e4, 3e6].map(|exponent| build_phong(PhongVariant::Phong, 0.0, exponent)));
    for bsdf in bsdfs {
        let grazing = if matches!(bsdf.bxdf, Bxdf::Phong(_)) { 89.97 } else { 88.0 };
        for polar in [0.0, 45.0, 80.0, grazing, 150.0] {
            let albedo = measure_furnace_albedo(&bsdf, build_direction(polar, 30.0));
            assert!((albedo - 1.0).abs() < 0.003, "albedo = {albedo} at polar = {polar}° for {bsdf:?}");
        }
    }
}

#[test]
fn index_matched_dielectric_does_not_refract() {
    let wo = build_direction(70.0, 10.0);
    let sample =
        build_dielectric(1.0, build_ggx(0.3)).sample(wo, TransportMode::Radiance, 0.0, Vec2::splat(0.3)).unwrap();
    assert!(
        sample.direction.abs_diff_eq(-wo, 1e-6) && sample.weight == Rgb::ONE && sample.lobe_type == LobeType::Specular
    );
}

#[test]
fn shading_normals_and_one_sided_bsdfs_do_not_leak_light() {
    let tilted = Bsdf { shading_normal: build_direction(30.0, 0.0), ..build_diffuse(Rgb::ONE) };
    let one_sided = Bsdf { is_one_sided: true, ..build_diffuse(Rgb::ONE) };
    for transport_mode in TRANSPORT_MODES {
        assert_eq!(tilted.eval(Vec3::Z, build_direction(100.0, 0.0), transport_mode), BsdfEval::ZERO);
        assert_eq!(tilted.eval(build_direction(80.0, 180.0), Vec3::Z, transport_mode), BsdfEval::ZERO);
        assert_eq!(one_sided.eval(Vec3::NEG_Z, Vec3::NEG_Z, transport_mode), BsdfEval::ZERO);
        assert_eq!(
            build_diffuse(Rgb::ONE).eval(Vec3::NEG_Z, Vec3::NEG_Z, transport_mode).total_value(),
            Rgb::splat(1.0 / PI)
        );
    }
}

#[test]
fn conductor_fresnel_with_zero_k_matches_dielectric() {
    for cos_theta in [0.0, 0.1, 0.5, 1.0].map(|fraction| (fraction * FRAC_PI_2).sin()) {
        let expected = Rgb::splat(fresnel::eval_dielectric(cos_theta, 1.5).reflectance);
        assert_relative_eq(fresnel::eval_conductor(cos_theta, Rgb::splat(1.5), Rgb::ZERO), expected, 1e-5, cos_theta);
        assert_relative_eq(fresnel::eval_conductor(cos_theta, Rgb::ZERO, Rgb::ONE), Rgb::ONE, 1e-5, cos_theta);
    }
}

/// The expected values are from `BSDF.eval` in Mitsuba 3.9, `scalar_rgb`.
#[test]
fn eval_matches_mitsuba() {
    let anisotropic = MicrofacetDistribution::new(NdfKind::Ggx, Vec2::new(0.1, 0.4));
    for (bsdf, [wo_polar, wo_azimuth, wi_polar, wi_azimuth], expected) in [
        (build_conductor(GOLD, anisotropic), [40.0, 20.0, 50.0, 190.0], [0.54671, 0.4537, 0.19007]),
        (build_conductor(GOLD, build_beckmann(0.3)), [75.0, 0.0, 60.0, 170.0], [1.7964, 1.5223, 0.76701]),
        (build_dielectric(1.5, build_ggx(0.3)), [40.0, 0.0, 150.0, 175.0], [5.1844; 3]),
        (build_dielectric(1.5, build_ggx(0.3)), [160.0, 0.0, 35.0, 185.0], [11.116; 3]),
        (build_dielectric(1.5, build_ggx(0.3)), [120.0, 0.0, 125.0, 170.0], [1.0985; 3]),
        (
            build_coated_diffuse(RED, false, MicrofacetDistribution::SMOOTH),
            [60.0, 0.0, 30.0, 90.0],
            [0.23875, 0.10611, 0.026528],
        ),
        (build_coated_diffuse(RED, true, build_ggx(0.15)), [40.0, 0.0, 45.0, 175.0], [0.31594, 0.20956, 0.1738]),
        (build_coated_diffuse(RED, true, build_ggx(0.15)), [80.0, 0.0, 20.0, 0.0], [0.15757, 0.047721, 0.010787]),
        (build_coated_diffuse(RED, false, build_beckmann(0.1)), [70.0, 0.0, 20.0, 0.0], [0.22703, 0.1009, 0.025225]),
        (build_coated_diffuse(RED, false, build_beckmann(1.0)), [70.0, 0.0, 20.0, 0.0], [0.12862, 0.062784, 0.023282]),
        (build_coated_diffuse(RED, false, build_ggx(0.01)), [70.0, 0.0, 20.0, 0.0], [0.23056, 0.10247, 0.025621]),
    ] {
        let value = bsdf.eval(
            build_direction(wo_polar, wo_azimuth),
            build_direction(wi_polar, wi_azimuth),
            TransportMode::Radiance,
        );
        assert_relative_eq(value.total_value(), expected.into(), 0.004, bsdf);
    }
}
