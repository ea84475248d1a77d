//! Applies the unresolved waves of a water surface to the BSDF of its material.

use glam::{Vec2, Vec3};

use crate::kernel::bsdf::{Bsdf, Bxdf, MicrofacetDistribution, NdfKind, SeaBxdf};
use crate::kernel::math::float::sqrt;
use crate::kernel::shape::{Geometry, SurfaceInteraction, WaveShading};

/// The alpha of fully resolved waves. It keeps the lobe wide enough for light samples, at about the sun's radius.
const MIN_WAVE_ALPHA: f32 = 0.005;
/// A wave normal whose cosine with the triangle's normal is below this is discarded.
const MIN_NORMAL_COSINE: f32 = 0.2;

/// Returns the filtered waves at `interaction`, with the normal on its outward side, if its object has any.
#[inline]
pub(super) fn find_wave_shading(
    geometry: &Geometry,
    interaction: &SurfaceInteraction,
    time: f32,
) -> Option<WaveShading> {
    let surface = geometry.waves.find_surface(interaction.object)?;
    let transform = geometry.get_transform(interaction.object, time);
    let attributes = geometry.compute_attributes(interaction, time);
    let shading = geometry.waves.compute_shading(surface, &transform, &attributes, time);
    let is_flipped = geometry.objects[interaction.object as usize].has_flipped_normals;
    let normal: Vec3 = if is_flipped { -shading.normal } else { shading.normal };
    let is_valid = normal.dot(interaction.geometric_normal) > MIN_NORMAL_COSINE;
    Some(WaveShading { normal: if is_valid { normal } else { interaction.geometric_normal }, ..shading })
}

/// Adds the slope variance of `shading` to that of a dielectric or a conductor, and its foam to a dielectric.
#[inline]
pub(super) fn apply_wave_roughness(bsdf: &mut Bsdf, shading: &WaveShading) {
    let roughen = |distribution: &mut MicrofacetDistribution| {
        let alpha_squared = 2.0 * shading.slope_variances + distribution.alpha() * distribution.alpha();
        let alpha = Vec2::new(sqrt(alpha_squared.x), sqrt(alpha_squared.y));
        *distribution = MicrofacetDistribution::new(NdfKind::Beckmann, alpha.max(Vec2::splat(MIN_WAVE_ALPHA)));
    };
    match &mut bsdf.bxdf {
        Bxdf::Dielectric(dielectric) => {
            roughen(&mut dielectric.distribution);
            bsdf.bxdf = SeaBxdf::new(*dielectric, shading.foam_opacity).map_or(bsdf.bxdf, Bxdf::Sea);
        }
        Bxdf::Conductor(conductor) => roughen(&mut conductor.distribution),
        _ => return,
    }
    bsdf.tangent = shading.tangent;
}
