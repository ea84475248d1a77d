//! Tests of material compilation.

use std::sync::Arc;

use glam::Mat3;

use super::*;
use crate::kernel::bsdf::{Bsdf, Bxdf, TransportMode};
use crate::kernel::material::MaterialEvalContext;
use crate::kernel::math::Rgb;
use crate::kernel::shape::{Geometry, Object, ObjectBindings, ShapeKind, SurfaceInteraction, Transform, TransformMode};
use crate::scene::material::*;
use crate::scene::texture::{Checker, ImageTexture, Mapping};

/// A material on the plane y = 0, stretched to twice its size: (u, v) is (x, -z) / 2.
struct MaterialFixture {
    materials: MaterialBuffers,
    objects: [Object; 1],
    transforms: [Transform; 1],
}

impl MaterialFixture {
    fn new(material: Material) -> Self {
        let mut buffers = MaterialBuffers::default();
        buffers.add_material(&material).unwrap();
        let shape = ShapeKind::Plane;
        let transform_mode = TransformMode::Static;
        let bindings = ObjectBindings::default();
        let object = Object {
            shape,
            transform_mode,
            bindings,
            inverse_area: 0.0,
            has_flipped_normals: false,
            is_pane: false,
            is_transparent: false,
        };
        let transform = Transform {
            world_from_shape: Mat3::IDENTITY * 2.0,
            shape_from_world: Mat3::IDENTITY * 0.5,
            translation: Vec3::ZERO,
        };
        Self { materials: buffers, objects: [object], transforms: [transform] }
    }

    fn get_surface_interaction(&self, u: f32) -> (Geometry<'_>, SurfaceInteraction) {
        let point =
            SurfaceInteraction { object: 0, ..SurfaceInteraction::new(Vec3::new(2.0 * u, 0.0, -0.5), Vec3::Y, 0.0) };
        (Geometry { objects: &self.objects, transforms: &self.transforms, ..Geometry::default() }, point)
    }

    fn get_bsdf(&self, u: f32, context: MaterialEvalContext, u_lobe: f32) -> Bsdf {
        let (geometry, point) = self.get_surface_interaction(u);
        self.materials.as_view().build_bsdf(0, &geometry, &point, 0.0, context, u_lobe)
    }

    fn eval_opacity(&self, u: f32) -> f32 {
        let (geometry, point) = self.get_surface_interaction(u);
        self.materials.as_view().eval_opacity(0, &geometry, &point, 0.0)
    }

    /// Returns how many of 100 stratified lobe samples select a BSDF that satisfies `predicate`.
    fn compute_match_percentage(&self, u: f32, predicate: impl Fn(Bsdf) -> bool) -> usize {
        (0..100)
            .filter(|&u_lobe| {
                predicate(self.get_bsdf(u, MaterialEvalContext::default(), (u_lobe as f32 + 0.5) / 100.0))
            })
            .count()
    }
}

/// Returns a texture that is `a` for u < 0.5 and `b` otherwise.
fn build_step_texture(a: f32, b: f32) -> Texture {
    Texture::Checker(Box::new(Checker { a: a.into(), b: b.into(), scale: 2.0, ..Checker::default() }))
}

fn build_mask_material(material: Material, opacity: Texture) -> Material {
    Material::Mask(Mask { material: Box::new(material), opacity })
}

#[test]
fn flags_report_lobes_alpha_and_dispersion() {
    let get_flags = |material| MaterialFixture::new(material).materials.get_flags(0);
    let diffuse = LobeFlags { has_diffuse: true, ..LobeFlags::NONE };
    assert_eq!(
        get_flags(Material::diffuse(build_step_texture(0.0, 1.0))),
        MaterialFlags { lobe_flags: diffuse, ..MaterialFlags::default() }
    );
    assert_eq!(get_flags(Material::Plastic(Plastic::default())).lobe_flags, diffuse | LobeFlags::SPECULAR);
    let gem = MaterialFlags { lobe_flags: LobeFlags::SPECULAR, is_transparent: false, is_dispersive: true };
    assert_eq!(get_flags(Material::preset("diamond").unwrap()), gem);
    let matched = Material::Glass(Glass { outside_ior: Some(1.5), ..Glass::default() });
    for null_material in [matched, Material::Invisible(Invisible::default())] {
        assert_eq!(
            get_flags(null_material.clone()),
            MaterialFlags { is_transparent: true, ..MaterialFlags::default() }
        );
        assert_eq!(MaterialFixture::new(null_material).eval_opacity(0.0), 0.0);
    }
    assert!(!get_flags(build_mask_material(Material::default(), 1.0.into())).is_transparent);
}

#[test]
fn albedo_is_clamped_to_one() {
    assert_eq!(
        MaterialFixture::new(Material::diffuse([2.0, 0.5, 0.0]))
            .get_bsdf(0.0, MaterialEvalContext::default(), 0.0)
            .albedo(),
        Rgb::new(1.0, 0.5, 0.0)
    );
}

#[test]
fn blend_weights_follow_amount_and_opacity() {
    let a = Material::diffuse(0.0);
    let b = build_mask_material(Material::diffuse(1.0), build_step_texture(1.0, 0.25));
    let fixture = MaterialFixture::new(Material::Blend(Blend { a: Box::new(a), b: Box::new(b), amount: 0.8.into() }));
    assert!((fixture.eval_opacity(0.25) - 1.0).abs() < 1e-6 && (fixture.eval_opacity(0.75) - 0.4).abs() < 1e-6);
    assert_eq!([0.25, 0.75].map(|u| fixture.compute_match_percentage(u, |bsdf| bsdf.albedo() == Rgb::ONE)), [80, 50]);
}

#[test]
fn pbr_is_metal_glass_and_plastic_in_proportion() {
    let fixture = MaterialFixture::new(Material::Pbr(Pbr {
        metallic: 0.2.into(),
        transmission: build_step_texture(0.25, 0.0),
        ..Pbr::default()
    }));
    assert_eq!(fixture.compute_match_percentage(0.25, |bsdf| matches!(bsdf.bxdf, Bxdf::Conductor(_))), 20);
    assert_eq!(
        [0.25, 0.75].map(|u| fixture.compute_match_percentage(u, |bsdf| matches!(bsdf.bxdf, Bxdf::Dielectric(_)))),
        [20, 0]
    );
    assert_eq!(fixture.materials.as_view().materials[0].ior.nominal, Pbr::default().ior);
}

#[test]
fn roughness_does_not_darken_pbr() {
    let wo = Vec3::new(0.6, 0.8, 0.0);
    let wi = Vec3::new(0.0, 0.8, 0.6);
    let [smooth, rough] = [0.0, 1.0].map(|roughness: f32| {
        let fixture = MaterialFixture::new(Material::Pbr(Pbr { roughness: roughness.into(), ..Pbr::default() }));
        fixture.get_bsdf(0.0, MaterialEvalContext::default(), 0.0).eval(wo, wi, TransportMode::Radiance).total_value().x
    });
    assert!((rough / smooth - 1.0).abs() < 0.05, "{rough} is not {smooth}");
}

#[test]
fn textured_roughness_matches_constant_roughness() {
    let wo = Vec3::new(0.9, 0.3, 0.0).normalize();
    let wi = Vec3::new(-0.3, 0.9, 0.1).normalize();
    let value = |material, u| {
        MaterialFixture::new(material)
            .get_bsdf(u, MaterialEvalContext::default(), 0.0)
            .eval(wo, wi, TransportMode::Radiance)
            .total_value()
            .x
    };
    for (u, roughness) in [(0.25, 0.2f32), (0.75, 0.7)] {
        let plastic = |roughness| Material::Plastic(Plastic { roughness, ..Plastic::default() });
        let textured = value(plastic(build_step_texture(0.04, 0.49)), u);
        let constant = value(plastic(roughness.powi(2).into()), u);
        assert!((textured / constant - 1.0).abs() < 0.005, "{textured} is not {constant}");
    }
}

#[test]
fn each_side_has_its_own_material() {
    let sided = Sided { front: Box::new(Material::diffuse(0.25)), back: Some(Box::new(Material::diffuse(0.75))) };
    let fixture = MaterialFixture::new(Material::Sided(sided));
    let albedo = |is_backfacing| {
        fixture.get_bsdf(0.0, MaterialEvalContext { is_backfacing, ..MaterialEvalContext::default() }, 0.0).albedo().x
    };
    assert_eq!([albedo(false), albedo(true)], [0.25, 0.75]);
    let is_one_sided = |material: Material| {
        MaterialFixture::new(material.one_sided()).get_bsdf(0.0, MaterialEvalContext::default(), 0.0).is_one_sided
    };
    assert!(is_one_sided(Material::default()) && !is_one_sided(Material::glass(1.5)));
}

#[test]
fn prism_deviation_depends_on_wavelength() {
    let dispersion = Some(Dispersion::Cauchy { a: 1.5046, b: 0.0042 });
    let fixture = MaterialFixture::new(Material::Glass(Glass { dispersion, ..Glass::default() }));
    for (wavelength, deviation) in [(486.1, 39.138f32), (587.6, 38.644), (656.3, 38.432), (0.0, 38.644)] {
        // At minimum deviation the ray is at 30° to the normal inside a 60° prism.
        let inside = Vec3::new(-0.5, -0.75f32.sqrt(), 0.0);
        let bsdf = fixture.get_bsdf(0.0, MaterialEvalContext { wavelength, ..MaterialEvalContext::default() }, 0.0);
        let [_, out] = bsdf.sample_both_branches(inside, TransportMode::Importance).unwrap();
        assert!((2.0 * out.direction.x.asin().to_degrees() - 60.0 - deviation).abs() < 2e-3, "{wavelength}");
    }
    let flint = MaterialFixture::new(Material::preset("flint").unwrap());
    assert!((flint.materials.as_view().eval_ior(0, 486.13) - 1.806_52).abs() < 1e-4);
    assert_eq!(
        fixture
            .get_bsdf(0.0, MaterialEvalContext { eta_override: Some(1.2), ..MaterialEvalContext::default() }, 0.0)
            .sample_both_branches(Vec3::Y, TransportMode::Importance)
            .unwrap()[1]
            .eta,
        1.2
    );
}

#[test]
fn bump_normal_follows_world_space_gradient() {
    for mapping in [Mapping::Uv, Mapping::Planar] {
        // Rises by 1 between u = 0.25 and 0.75, which are one unit apart in the world.
        let ramp =
            ImageTexture { embedded: Some(Arc::from(&b"P2 2 1 255 0 255\n"[..])), mapping, ..ImageTexture::default() };
        let fixture = MaterialFixture::new(Material::Bump(Bump { height: ramp.into(), scale: 0.5, ..Bump::default() }));
        let normal = fixture.get_bsdf(0.5, MaterialEvalContext::default(), 0.0).shading_normal;
        assert!(normal.abs_diff_eq(Vec3::new(-0.5, 1.0, 0.0).normalize(), 1e-4), "{normal}");
    }
}

#[test]
fn a_normal_map_has_red_along_u_and_green_along_v() {
    let map = NormalMap { normals: [0.6, 0.7, 1.0].into(), strength: 2.0, ..NormalMap::default() };
    let normal = MaterialFixture::new(Material::NormalMap(map))
        .get_bsdf(0.5, MaterialEvalContext::default(), 0.0)
        .shading_normal;
    assert!(normal.abs_diff_eq(Vec3::new(0.4, 1.0, -0.8).normalize(), 1e-5), "{normal}");
}
