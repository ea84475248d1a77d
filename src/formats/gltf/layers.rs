//! The material extensions that add layers to the metallic-roughness model.

use super::material_json::MaterialExtensions;
use super::texture::TextureLoader;
use crate::formats::asset::ParseResult;
use crate::scene::Texture;
use crate::scene::material::Pbr;
use crate::scene::texture::{Channel, Mix};

pub(super) const MAX_IOR: f32 = 100.0;

/// Sets the fields of `pbr` for each layer in `extensions`.
pub(super) fn import_layers(
    pbr: &mut Pbr,
    extensions: &MaterialExtensions,
    textures: &mut TextureLoader,
) -> ParseResult<()> {
    if let Some(layer) = &extensions.anisotropy {
        textures.vertex_inputs.uses_tangents = true;
        pbr.anisotropy_direction = textures.load_vectors(&layer.anisotropy_texture)?;
        pbr.anisotropy = textures.load_scalar(&layer.anisotropy_texture, Channel::Blue, layer.anisotropy_strength)?;
        pbr.anisotropy_rotation = layer.anisotropy_rotation.to_degrees();
    }
    if let Some(layer) = &extensions.clearcoat {
        let normal_texture = &layer.clearcoat_normal_texture;
        pbr.clearcoat_normals = textures.load_vectors(normal_texture)?;
        pbr.clearcoat_normal_strength = normal_texture.as_ref().and_then(|info| info.scale).unwrap_or(1.0);
        pbr.clearcoat = textures.load_scalar(&layer.clearcoat_texture, Channel::Red, layer.clearcoat_factor)?;
        pbr.clearcoat_roughness = textures.load_scalar(
            &layer.clearcoat_roughness_texture,
            Channel::Green,
            layer.clearcoat_roughness_factor,
        )?;
    }
    if let Some(layer) = &extensions.specular {
        pbr.specular = textures.load_scalar(&layer.specular_texture, Channel::Alpha, layer.specular_factor)?;
        pbr.specular_color = textures.load_color(&layer.specular_color_texture, layer.specular_color_factor)?;
    }
    if let Some(layer) = &extensions.sheen {
        pbr.sheen_color = textures.load_color(&layer.sheen_color_texture, layer.sheen_color_factor)?;
        pbr.sheen_roughness =
            textures.load_scalar(&layer.sheen_roughness_texture, Channel::Alpha, layer.sheen_roughness_factor)?;
    }
    if let Some(layer) = &extensions.iridescence {
        pbr.iridescence = textures.load_scalar(&layer.iridescence_texture, Channel::Red, layer.iridescence_factor)?;
        pbr.iridescence_ior = layer.iridescence_ior.clamp(1.0, MAX_IOR);
        pbr.iridescence_thickness = interpolate_scalars(
            [layer.iridescence_thickness_minimum, layer.iridescence_thickness_maximum],
            textures.load_scalar(&layer.iridescence_thickness_texture, Channel::Green, 1.0)?,
        );
    }
    if let Some(layer) = &extensions.diffuse_transmission {
        pbr.diffuse_transmission = textures.load_scalar(
            &layer.diffuse_transmission_texture,
            Channel::Alpha,
            layer.diffuse_transmission_factor,
        )?;
        pbr.diffuse_transmission_color =
            textures.load_color(&layer.diffuse_transmission_color_texture, layer.diffuse_transmission_color_factor)?;
    }
    Ok(())
}

/// Returns the texture that is `start` where `amount` is 0 and `end` where it is 1.
pub(super) fn interpolate_scalars([start, end]: [f32; 2], amount: Texture) -> Texture {
    match amount.constant().map(|amount| amount.rgb()[0].clamp(0.0, 1.0)) {
        Some(amount) => (start * (1.0 - amount) + end * amount).into(),
        None => Texture::Mix(Box::new(Mix { a: start.into(), b: end.into(), amount, cutoff: None })),
    }
}
