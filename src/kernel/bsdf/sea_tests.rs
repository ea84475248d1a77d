//! Tests of [`SeaBxdf`].

use super::tests::{build_bsdf, build_direction, measure_furnace_albedo};
use super::*;
use crate::kernel::sampling::{Sampler, SamplerKind, chi_square, warp};

const ETA: f32 = 1.34;

fn build_sea(alpha: Vec2, foam_opacity: f32) -> Bsdf {
    let dielectric = DielectricBxdf {
        specular_transmittance: Rgb::ONE,
        specular_reflectance: Rgb::ONE,
        eta: ETA,
        distribution: MicrofacetDistribution::new(NdfKind::Beckmann, alpha),
    };
    build_bsdf(Bxdf::Sea(SeaBxdf::new(dielectric, foam_opacity).unwrap()))
}

#[test]
fn samples_match_pdf() {
    let bsdf = build_sea(Vec2::new(0.35, 0.25), 0.2);
    for (polar_angle, lobe_type) in
        [(30.0, LobeType::Glossy), (80.0, LobeType::Glossy), (135.0, LobeType::Glossy), (135.0, LobeType::Diffuse)]
    {
        let wo = build_direction(polar_angle, 20.0);
        chi_square::assert_directions_match_pdf(
            &format!("{lobe_type:?} at {polar_angle}°"),
            |rng| {
                let sample = bsdf.sample(wo, TransportMode::Radiance, rng.next_1d(), rng.next_2d())?;
                (sample.lobe_type == lobe_type).then_some(sample.direction)
            },
            |wi| bsdf.pdf(wo, wi, lobe_type),
        );
    }
}

#[test]
fn white_furnace_holds_at_every_angle() {
    for (alpha, foam_opacity) in [(0.005, 0.0), (0.2, 0.0), (0.4, 0.3)] {
        for polar_angle in [0.0, 60.0, 85.0, 89.9, 90.1, 95.0, 130.0, 180.0] {
            let bsdf = build_sea(Vec2::new(alpha, 0.8 * alpha), foam_opacity);
            let albedo = measure_furnace_albedo(&bsdf, build_direction(polar_angle, 20.0));
            assert!((albedo - 1.0).abs() < 0.002, "alpha = {alpha}, polar_angle = {polar_angle}: albedo = {albedo}");
        }
    }
}

/// Both transport modes must give the same flux between any two zones of the sphere, for each lobe type.
#[test]
fn photons_are_adjoint_to_camera_paths() {
    const SAMPLE_COUNT: u64 = 1 << 17;
    let bsdf = build_sea(Vec2::new(0.35, 0.25), 0.1);
    let find_zone = |direction: Vec3| [-0.3, 0.0, 0.3].iter().filter(|&&limit| direction.z > limit).count();
    let [from_camera, from_light] = [TransportMode::Radiance, TransportMode::Importance].map(|mode| {
        let mut fluxes = [[[0.0; 4]; 4]; 3];
        for index in 0..SAMPLE_COUNT {
            let mut sampler = Sampler::new(SamplerKind::Sobol, 1, 0, index);
            let u = sampler.get_4d(0);
            let wo = warp::sample_uniform_sphere(Vec2::new(u.x, u.y));
            let Some(sample) = bsdf.sample(wo, mode, sampler.rng.next_1d(), Vec2::new(u.z, u.w)) else { continue };
            let [camera, light] =
                if mode == TransportMode::Radiance { [wo, sample.direction] } else { [sample.direction, wo] };
            fluxes[sample.lobe_type as usize][find_zone(camera)][find_zone(light)] +=
                f64::from(sample.weight.x * wo.z.abs()) / SAMPLE_COUNT as f64;
        }
        fluxes
    });
    for (index, (camera_flux, light_flux)) in
        from_camera.as_flattened().as_flattened().iter().zip(from_light.as_flattened().as_flattened()).enumerate()
    {
        assert!(
            (camera_flux - light_flux).abs() < 0.04 * camera_flux + 2e-4,
            "entry {index}: camera_flux = {camera_flux}, light_flux = {light_flux}"
        );
    }
}
