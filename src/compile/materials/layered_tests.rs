//! Tests of the layer fields of `Pbr`, on the plane y = 0 with u along x and v along -z.

use std::f32::consts::PI;

use super::tests::{MaterialFixture, build_step_texture};
use super::*;
use crate::kernel::bsdf::{Bsdf, Bxdf, LobeType, TransportMode};
use crate::kernel::material::MaterialEvalContext;
use crate::kernel::math::Rgb;
use crate::scene::material::NormalMap;

fn build_bsdf(pbr: Pbr) -> Bsdf {
    MaterialFixture::new(Material::Pbr(pbr)).get_bsdf(0.25, MaterialEvalContext::default(), 0.0)
}

fn eval_radiance(bsdf: &Bsdf, wo: Vec3, wi: Vec3) -> Rgb {
    bsdf.eval(wo.normalize(), wi.normalize(), TransportMode::Radiance).total_value()
}

/// Returns the reflectance of the first lobe at normal incidence, which must be specular.
fn measure_normal_reflectance(pbr: Pbr) -> Rgb {
    let sample = build_bsdf(pbr).sample(Vec3::Y, TransportMode::Radiance, 0.0, glam::Vec2::ZERO).unwrap();
    assert_eq!(sample.lobe_type, LobeType::Specular);
    sample.weight * sample.pdf
}

#[track_caller]
fn assert_close(actual: Rgb, expected: Rgb, tolerance: f32) {
    assert!(actual.abs_diff_eq(expected, tolerance), "actual = {actual}, expected {expected} ± {tolerance}");
}

#[test]
fn pbr_without_layer_weights_compiles_to_constant_node() {
    let pbr =
        Pbr { clearcoat_roughness: 0.3.into(), anisotropy_rotation: 20.0, iridescence_ior: 2.0, ..Pbr::default() };
    let root_node = MaterialFixture::new(Material::Pbr(pbr)).materials.as_view().materials[0].root_node;
    assert!(matches!(root_node, MaterialNode::Constant { bxdf: Bxdf::CoatedDiffuse(_), .. }), "{root_node:?}");
}

#[test]
fn negligible_layer_field_does_not_change_pbr() {
    let wo = Vec3::new(0.9, 0.4, 0.1);
    for (metallic, transmission, thin) in [(0.0, 0.0, false), (1.0, 0.0, false), (0.0, 1.0, false), (0.0, 1.0, true)] {
        for roughness in [0.0, 0.4, 0.9] {
            let plain = Pbr {
                color: [0.9, 0.5, 0.2].into(),
                metallic: metallic.into(),
                roughness: roughness.into(),
                transmission: transmission.into(),
                thin,
                ..Pbr::default()
            };
            let layered = build_bsdf(Pbr { specular_color: 1.0001.into(), ..plain.clone() });
            assert!(matches!(layered.bxdf, Bxdf::Layered(_)));
            for wi in [Vec3::new(-0.8, 0.5, 0.0), Vec3::Y, Vec3::new(-0.6, -0.7, 0.0)] {
                let expected = eval_radiance(&build_bsdf(plain.clone()), wo, wi);
                assert_close(eval_radiance(&layered, wo, wi), expected, 0.005 * expected.max_element());
            }
        }
    }
}

#[test]
fn specular_fields_scale_normal_reflectance() {
    let smooth = Pbr { roughness: 0.0.into(), ..Pbr::default() };
    let tinted = Pbr { specular: 0.5.into(), specular_color: [50.0, 2.0, 0.0].into(), ..smooth.clone() };
    assert_close(measure_normal_reflectance(tinted), Rgb::new(0.5, 0.04, 0.0), 1e-5);
    let high_index = Pbr { ior: 99.0, specular_color: 0.1.into(), ..smooth.clone() };
    assert_close(measure_normal_reflectance(high_index), Rgb::splat(0.1 * 0.98 * 0.98), 1e-5);
    let lambertian = build_bsdf(Pbr { specular: 0.0.into(), ..smooth });
    assert_close(eval_radiance(&lambertian, Vec3::new(9.0, 1.0, 0.0), Vec3::Y), Rgb::splat(0.8 / PI), 1e-5);
}

#[test]
fn clear_coat_reflects_4_percent_and_attenuates_base() {
    let base = Pbr { metallic: 1.0.into(), ..Pbr::default() };
    let coated = Pbr { clearcoat: 0.5.into(), ..base.clone() };
    assert_close(measure_normal_reflectance(coated.clone()), Rgb::splat(0.02), 1e-5);
    let [base_value, coated_value] = [base, coated].map(|pbr| eval_radiance(&build_bsdf(pbr), Vec3::Y, Vec3::Y));
    assert_close(coated_value / base_value, Rgb::splat(0.98), 1e-4);
}

#[test]
fn clear_coat_has_its_own_normal() {
    let sample_coat_direction = |clearcoat_normals| {
        let pbr = Pbr { clearcoat: 1.0.into(), clearcoat_normals, clearcoat_normal_strength: 0.5, ..Pbr::default() };
        let map = NormalMap { material: Box::new(Material::Pbr(pbr)), normals: [0.6, 0.5, 1.0].into(), strength: 1.0 };
        let bsdf = MaterialFixture::new(Material::NormalMap(map)).get_bsdf(0.25, MaterialEvalContext::default(), 0.0);
        bsdf.sample(Vec3::Y, TransportMode::Radiance, 0.0, glam::Vec2::ZERO).unwrap().direction
    };
    assert_close(sample_coat_direction(None).into(), Rgb::Y, 1e-4);
    let expected = Vec3::NEG_Y.reflect(Vec3::new(0.0, 1.0, -0.2).normalize());
    assert_close(sample_coat_direction(Some([0.5, 0.7, 1.0].into())).into(), expected.into(), 1e-4);
}

#[test]
fn anisotropy_stretches_highlight_along_its_direction() {
    let brushed = Pbr { metallic: 1.0.into(), roughness: 0.3.into(), anisotropy: 0.6.into(), ..Pbr::default() };
    let along_v = Some([0.5, 1.0, 0.0].into());
    for (anisotropy_rotation, anisotropy_direction, expected_direction) in [
        (0.0, None, Vec3::X),
        (45.0, None, Vec3::new(1.0, 0.0, -1.0).normalize()),
        (0.0, along_v.clone(), Vec3::NEG_Z),
        (45.0, along_v, Vec3::new(-1.0, 0.0, -1.0).normalize()),
    ] {
        let bsdf = build_bsdf(Pbr { anisotropy_rotation, anisotropy_direction, ..brushed.clone() });
        // D is equal at slopes in the ratio of the alphas, which are mix(0.09, 1, 0.6²) and 0.09.
        let [along, across] =
            [expected_direction * 0.4176, expected_direction.cross(Vec3::Y) * 0.09].map(|slope_vector| {
                let wm = (Vec3::Y + slope_vector).normalize();
                bsdf.pdf(Vec3::Y, Vec3::NEG_Y.reflect(wm), LobeType::Glossy) * wm.y.powi(4)
            });
        assert!(along > 0.0 && (along / across - 1.0).abs() < 1e-3, "along = {along}, across = {across}");
    }
}

/// For green light of 540 nm, a quarter-wave film of index sqrt(1.5) cancels the reflection of 0.04, and a half-wave
/// film has no effect.
#[test]
fn iridescence_follows_film_thickness() {
    let iridescence_ior = 1.5f32.sqrt();
    let measure_green = |wavelength_fraction: f32| {
        let iridescence_thickness = (wavelength_fraction * 540.0 / iridescence_ior).into();
        let smooth = Pbr { roughness: 0.0.into(), iridescence: 1.0.into(), ..Pbr::default() };
        measure_normal_reflectance(Pbr { iridescence_ior, iridescence_thickness, ..smooth }).y
    };
    let reflectances = Rgb::from([0.0, 0.25, 0.5].map(measure_green));
    assert_close(reflectances, Rgb::new(0.04, 0.0, 0.04), 1e-3);
}

#[test]
fn diffuse_transmission_splits_diffuse_lobe_and_is_two_sided() {
    let pbr = Pbr {
        specular: 0.0.into(),
        diffuse_transmission: 0.25.into(),
        diffuse_transmission_color: [1.0, 0.5, 0.0].into(),
        ..Pbr::default()
    };
    let bsdf = MaterialFixture::new(Material::Pbr(pbr).one_sided()).get_bsdf(0.25, MaterialEvalContext::default(), 0.0);
    for wo in [Vec3::Y, Vec3::NEG_Y] {
        assert_close(eval_radiance(&bsdf, wo, wo) * PI, Rgb::splat(0.75 * 0.8), 1e-4);
        assert_close(eval_radiance(&bsdf, wo, -wo) * PI, Rgb::new(0.25, 0.125, 0.0), 1e-4);
    }
}

#[test]
fn layered_pbr_selects_bases_in_proportion_and_refracts_by_relative_index() {
    let fixture = MaterialFixture::new(Material::Pbr(Pbr {
        metallic: 0.2.into(),
        roughness: 0.0.into(),
        transmission: build_step_texture(0.25, 0.0),
        specular: 0.5.into(),
        ..Pbr::default()
    }));
    let sample_branches = |bsdf: Bsdf| bsdf.sample_both_branches(Vec3::Y, TransportMode::Radiance);
    let glass_percentages =
        [0.25, 0.75].map(|u| fixture.compute_match_percentage(u, |bsdf| sample_branches(bsdf).is_some()));
    assert_eq!(glass_percentages, [20, 0]);
    assert_eq!(fixture.compute_match_percentage(0.25, |bsdf| bsdf.lobe_flags().has_diffuse), 60);
    let context = MaterialEvalContext { eta_override: Some(1.2), ..MaterialEvalContext::default() };
    assert_eq!(sample_branches(fixture.get_bsdf(0.25, context, 0.3)).unwrap()[1].eta, 1.2);
}

#[test]
fn lobe_flags_include_every_layer() {
    let get_lobe_flags = |pbr| MaterialFixture::new(Material::Pbr(pbr)).materials.get_flags(0).lobe_flags;
    let diffuse = LobeFlags { has_diffuse: true, ..LobeFlags::NONE };
    let glossy = LobeFlags { has_glossy: true, ..LobeFlags::NONE };
    let metal = Pbr { metallic: 1.0.into(), roughness: 0.2.into(), ..Pbr::default() };
    assert_eq!(
        get_lobe_flags(Pbr { clearcoat: build_step_texture(0.0, 1.0), ..metal.clone() }),
        glossy | LobeFlags::SPECULAR
    );
    assert_eq!(get_lobe_flags(Pbr { sheen_color: 0.5.into(), ..metal }), glossy | diffuse);
    assert_eq!(get_lobe_flags(Pbr { specular: 0.0.into(), roughness: 0.0.into(), ..Pbr::default() }), diffuse);
}
