//! Tests of the layered model and of energy compensation.

use super::tests::*;
use super::*;

const BASE_KINDS: [BaseKind; 4] = [BaseKind::Metal, BaseKind::Diffuse, BaseKind::SolidGlass, BaseKind::ThinGlass];
const NO_FILM: ThinFilm = ThinFilm { weight: 0.0, ior: 1.3, thickness: 0.0 };
const FILM: ThinFilm = ThinFilm { weight: 1.0, ior: 1.8, thickness: 320.0 };
const ANISOTROPIC_ALPHA: Vec2 = Vec2::new(0.4, 0.1);

fn build_white_base(kind: BaseKind, alpha: Vec2) -> BaseLayerParams {
    let transmitted_fraction = if kind == BaseKind::Diffuse { 0.3 } else { 0.0 };
    BaseLayerParams {
        kind,
        color: Rgb::splat(1.0 - transmitted_fraction),
        diffuse_transmittance: Rgb::splat(transmitted_fraction),
        alpha,
        eta: 1.5,
        tint: SpecularTint { color: Vec3::splat(3.0), weight: 0.7 },
        film: NO_FILM,
    }
}

fn build_layered(base: BaseLayerParams, sheen: Sheen, coat: ClearCoat) -> Bsdf {
    build_bsdf(Bxdf::Layered(LayeredBxdf { base: BaseLayer::new(base), sheen, coat }))
}

fn build_base_only(base: BaseLayerParams) -> Bsdf {
    build_layered(base, Sheen::new(Rgb::ZERO, 0.0), ClearCoat::new(0.0, 0.0, None))
}

/// Returns a coloured material with every layer, whose coat has its own normal.
fn build_all_layers(kind: BaseKind) -> Bsdf {
    let base = BaseLayerParams {
        color: Rgb::new(0.6, 0.3, 0.1),
        tint: SpecularTint { color: Vec3::new(0.5, 2.0, 4.0), weight: 0.8 },
        film: FILM,
        ..build_white_base(kind, Vec2::new(0.3, 0.2))
    };
    let coat = ClearCoat::new(0.8, 0.45, Some(build_direction(12.0, 100.0)));
    build_layered(base, Sheen::new(Rgb::new(0.2, 0.9, 0.5), 0.5), coat)
}

fn build_compensated_bsdfs(alpha: f32) -> Vec<Bsdf> {
    let distribution = MicrofacetDistribution::new_energy_compensated(Vec2::splat(alpha));
    let coat_table = CoatTransmittanceTable::new_lossless(1.5, distribution);
    vec![
        build_conductor(FresnelModel::Schlick, distribution),
        build_dielectric(1.33, distribution),
        build_dielectric(2.4, distribution),
        build_thin_dielectric(1.5, distribution),
        build_bsdf(Bxdf::CoatedDiffuse(CoatedDiffuseBxdf::new(Rgb::ONE, Rgb::ONE, false, distribution, coat_table))),
    ]
}

fn build_non_reciprocal_bsdfs() -> Vec<Bsdf> {
    BASE_KINDS.map(build_all_layers).into_iter().chain(build_compensated_bsdfs(0.6)).collect()
}

#[track_caller]
fn assert_unit_albedo(bsdf: &Bsdf, tolerance: f32) {
    for polar in [0.0, 50.0, 84.0, 105.0, 140.0] {
        let albedo = measure_furnace_albedo(bsdf, build_direction(polar, 30.0));
        assert!((albedo - 1.0).abs() < tolerance, "albedo = {albedo} at polar = {polar}° for {bsdf:?}");
    }
}

#[test]
fn metal_base_samples_match_pdf() {
    assert_samples_match_pdf(vec![build_all_layers(BaseKind::Metal)]);
}

#[test]
fn diffuse_base_samples_match_pdf() {
    assert_samples_match_pdf(vec![build_all_layers(BaseKind::Diffuse)]);
}

#[test]
fn solid_glass_base_samples_match_pdf() {
    let base = BaseLayerParams { film: FILM, ..build_white_base(BaseKind::SolidGlass, Vec2::splat(0.3)) };
    assert_samples_match_pdf(vec![build_layered(base, Sheen::new(Rgb::ONE, 0.5), ClearCoat::new(1.0, 0.6, None))]);
}

#[test]
fn thin_glass_base_samples_match_pdf() {
    assert_samples_match_pdf(vec![build_all_layers(BaseKind::ThinGlass)]);
}

#[test]
fn sample_weight_equals_value_over_pdf() {
    assert_weights_equal_value_over_pdf(build_non_reciprocal_bsdfs());
}

#[test]
fn importance_mode_is_adjoint_of_radiance_mode() {
    assert_importance_is_adjoint(build_non_reciprocal_bsdfs());
}

#[test]
fn specular_transmission_through_coat_is_adjoint() {
    let base = BaseLayerParams { film: FILM, ..build_white_base(BaseKind::SolidGlass, Vec2::ZERO) };
    let bsdf = build_layered(base, Sheen::new(Rgb::ONE, 0.5), ClearCoat::new(1.0, 0.0, None));
    let transmit = |wo, transport_mode| bsdf.sample(wo, transport_mode, 0.999, Vec2::ZERO).unwrap();
    for to_camera in [build_direction(70.0, 0.0), build_direction(150.0, 0.0)] {
        let radiance = transmit(to_camera, TransportMode::Radiance);
        let importance = transmit(radiance.direction, TransportMode::Importance);
        assert!(radiance.is_transmission && importance.direction.abs_diff_eq(to_camera, 1e-5));
        let expected = radiance.weight * radiance.pdf * square(radiance.eta);
        assert_relative_eq(importance.weight * importance.pdf, expected, 1e-4, to_camera);
    }
}

#[test]
fn null_transmittance_of_layered_pane_matches_its_samples() {
    let base = BaseLayerParams { film: FILM, ..build_white_base(BaseKind::SolidGlass, Vec2::ZERO) };
    let mut bsdf = build_layered(base, Sheen::new(Rgb::ONE, 0.5), ClearCoat::new(1.0, 0.0, None));
    let wo = build_direction(60.0, 0.0);
    assert_eq!(bsdf.eval_null_transmittance(wo), Rgb::ZERO);
    bsdf.bxdf.convert_solid_to_pane();
    let sample = bsdf.sample(wo, TransportMode::Radiance, 0.999, Vec2::ZERO).unwrap();
    assert!(bsdf.is_null_transmission(&sample) && sample.direction == -wo, "{sample:?}");
    assert_relative_eq(bsdf.eval_null_transmittance(wo), sample.weight * sample.pdf, 1e-5, bsdf);
}

#[test]
fn compensated_models_pass_white_furnace_test() {
    for bsdf in [0.03, 0.3, 1.0].into_iter().flat_map(build_compensated_bsdfs) {
        assert_unit_albedo(&bsdf, 0.01);
    }
}

#[test]
fn white_bases_pass_white_furnace_test() {
    for kind in BASE_KINDS {
        for alpha in [Vec2::ZERO, Vec2::ONE, ANISOTROPIC_ALPHA] {
            assert_unit_albedo(&build_base_only(build_white_base(kind, alpha)), 0.01);
        }
    }
}

#[test]
fn coat_and_sheen_pass_white_furnace_test() {
    for kind in BASE_KINDS {
        for roughness in [0.0, 0.3, 1.0] {
            let sheen = Sheen::new(Rgb::ONE, 0.3 + 0.7 * roughness);
            let coat = ClearCoat::new(1.0, roughness, None);
            assert_unit_albedo(&build_layered(build_white_base(kind, Vec2::splat(0.2)), sheen, coat), 0.01);
        }
    }
}

/// The film tints the albedo, so only the absence of gain is tested. The albedo of a rough film is approximated.
#[test]
fn thin_film_gains_no_energy() {
    for kind in BASE_KINDS {
        for (alpha, max_albedo) in [(0.0, 1.003), (0.3, 1.02), (0.9, 1.02)] {
            let bsdf = build_base_only(BaseLayerParams { film: FILM, ..build_white_base(kind, Vec2::splat(alpha)) });
            for polar in [0.0, 50.0, 84.0, 140.0] {
                let albedo = measure_furnace_albedo(&bsdf, build_direction(polar, 30.0));
                assert!(albedo > 0.6 && albedo < max_albedo, "albedo = {albedo} at polar = {polar}° for {bsdf:?}");
            }
        }
    }
}

#[test]
fn extreme_parameters_yield_finite_samples() {
    let mut rng = crate::kernel::sampling::Rng::new(4);
    for _ in 0..20_000 {
        let mut choose = |values: &[f32]| values[(rng.next_1d() * values.len() as f32) as usize];
        let base = BaseLayerParams {
            kind: BASE_KINDS[choose(&[0.0, 1.0, 2.0, 3.0]) as usize],
            color: Rgb::splat(choose(&[0.0, 1.0])),
            diffuse_transmittance: Rgb::ZERO,
            alpha: Vec2::new(choose(&[0.0, 1e-3, 1.0]), choose(&[0.0, 1e-3, 1.0])),
            eta: choose(&[0.01, 1.0, 1.0001, 100.0]),
            tint: SpecularTint { color: Vec3::splat(choose(&[0.0, 1.0, 1e30])), weight: choose(&[0.0, 1.0]) },
            film: ThinFilm { weight: 1.0, ior: choose(&[0.01, 1.0, 100.0]), thickness: choose(&[0.0, 1.0, 1e38]) },
        };
        let sheen = Sheen::new(Rgb::splat(choose(&[0.0, 1.0])), choose(&[0.0, 1.0]));
        let coat_normal = Some(build_direction(choose(&[0.0, 89.0]), 0.0));
        let bsdf = build_layered(base, sheen, ClearCoat::new(choose(&[0.0, 1.0]), choose(&[0.0, 1.0]), coat_normal));
        let wo = build_direction(choose(&[0.0, 45.0, 89.999, 90.001, 180.0]), choose(&[0.0, 180.0]));
        for transport_mode in [TransportMode::Radiance, TransportMode::Importance] {
            let value = bsdf.eval(wo, build_direction(180.0 * rng.next_1d(), 180.0), transport_mode).total_value();
            let sample = bsdf.sample(wo, transport_mode, rng.next_1d(), rng.next_2d());
            let is_valid = |color: Rgb| color.is_finite() && color.min_element() >= 0.0;
            assert!(
                is_valid(value) && sample.is_none_or(|sample| is_valid(sample.weight) && sample.direction.is_finite()),
                "value = {value}, sample = {sample:?} from {wo} for {bsdf:?}"
            );
        }
    }
}
