//! Conversion of the colours and textures in model files.

use glam::Vec3;

use crate::scene::material::Pbr;
use crate::scene::texture::ImageTexture;
use crate::scene::{Color, Texture};

pub(super) fn srgb_to_linear(encoded: Vec3) -> Vec3 {
    Color::from_display(encoded.into()).rgb().into()
}

/// Returns the simplest texture that equals `image` times `factor`.
pub(super) fn build_scaled_texture(image: Option<ImageTexture>, factor: Vec3) -> Texture {
    let constant = if factor == Vec3::splat(factor.x) { factor.x.into() } else { factor.to_array().into() };
    match image {
        Some(image) if factor == Vec3::ONE => image.into(),
        Some(image) if factor != Vec3::ZERO => Texture::Product(vec![image.into(), constant]),
        _ => constant,
    }
}

/// Replaces the colour of solid glass by its square root: a file specifies the total transmittance, but `Pbr` applies
/// the colour at both interfaces.
pub(super) fn convert_transmission_color(mut pbr: Pbr) -> Pbr {
    let is_solid_glass = !pbr.thin && pbr.transmission == 1.0.into() && pbr.metallic == 0.0.into();
    if is_solid_glass && let Texture::Constant(color) = &pbr.color {
        pbr.color = build_scaled_texture(None, Vec3::from(color.rgb()).max(Vec3::ZERO).map(f32::sqrt));
    }
    pbr
}
