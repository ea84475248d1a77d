//! Arithmetic on textures, which folds constants.

use crate::kernel::math::Rgb;
use crate::kernel::texture::{mix_colors, raise_color};
use crate::scene::Texture;
use crate::scene::texture::{Mix, Power};

pub(super) fn get_constant(texture: &Texture) -> Option<Rgb> {
    texture.constant().map(|color| color.rgb().into())
}

pub(super) fn is_zero(texture: &Texture) -> bool {
    get_constant(texture) == Some(Rgb::ZERO)
}

pub(super) fn is_one(texture: &Texture) -> bool {
    get_constant(texture) == Some(Rgb::ONE)
}

pub(super) fn multiply_textures(a: &Texture, b: &Texture) -> Texture {
    match (get_constant(a), get_constant(b)) {
        (Some(a), Some(b)) => (a * b).to_array().into(),
        _ if is_zero(a) || is_one(b) => a.clone(),
        _ if is_zero(b) || is_one(a) => b.clone(),
        _ => Texture::Product(vec![a.clone(), b.clone()]),
    }
}

pub(super) fn scale_texture(texture: &Texture, factor: f32) -> Texture {
    multiply_textures(texture, &factor.into())
}

/// Interpolates from `a` to `b` by the luminance of `amount`, clamped to [0, 1].
pub(super) fn mix_textures(a: impl Into<Texture>, b: impl Into<Texture>, amount: &Texture) -> Texture {
    let a = a.into();
    let b = b.into();
    match (get_constant(&a), get_constant(&b), get_constant(amount)) {
        (Some(a), Some(b), Some(amount)) => mix_colors(a, b, amount).to_array().into(),
        _ if is_zero(amount) => a,
        _ if is_one(amount) => b,
        _ => Texture::Mix(Box::new(Mix { a, b, amount: amount.clone(), cutoff: None })),
    }
}

/// Raises each channel of `base` to `exponent`. A channel of 0 stays 0.
pub(super) fn raise_texture(base: &Texture, exponent: f32) -> Texture {
    match get_constant(base) {
        Some(color) => raise_color(color, exponent).to_array().into(),
        None => Texture::Power(Box::new(Power { base: base.clone(), exponent })),
    }
}
