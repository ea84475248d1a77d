//! Loads environment maps and backdrops.

use std::path::Path;

use glam::{UVec2, Vec2, Vec3};

use crate::compile::CompileError;
use crate::imaging::{Encoding, Image};
use crate::kernel::light::LatLongMap;
use crate::kernel::math::{Rgb, channel_mean};
use crate::scene::{Invalid, limits};

/// Reads an image, ignoring its alpha, and multiplies it by `factor`. Negative values become zero.
pub(super) fn read_scaled_image(file: &Path, factor: Rgb, field_path: &str) -> Result<Image, CompileError> {
    let mut image = Image::read_without_alpha(file, Encoding::Auto).map_err(CompileError::file)?;
    let is_in_range =
        |texel: &[f32; 3]| (Rgb::from(*texel) * factor).abs().cmple(Rgb::splat(limits::MAX_RADIANCE)).all();
    if let Some(index) = image.pixels.iter().position(|texel| !is_in_range(texel)) {
        let x = index as u32 % image.width;
        let y = index as u32 / image.width;
        let name = file.display();
        let value = image.pixels[index];
        let limit = limits::MAX_RADIANCE;
        let message =
            format!("pixel ({x}, {y}) of {name} is {value:?}, but must be a number and scale to at most {limit:e}");
        return Err(Invalid::new(format!("{field_path}.file"), message).into());
    }
    image.pixels.iter_mut().for_each(|texel| *texel = (Rgb::from(*texel) * factor).max(Rgb::ZERO).into());
    Ok(image)
}

/// Appends `image` to `texels` and returns its location. A single row is duplicated.
pub(super) fn append_texels(
    mut image: Image,
    texels: &mut Vec<[f32; 3]>,
    field_path: &str,
) -> Result<LatLongMap, Invalid> {
    if image.height == 1 {
        image.pixels.extend_from_within(..);
    }
    let offset = texels.len();
    if u32::try_from(2 * (offset + image.pixels.len())).is_err() {
        return Err(Invalid::new(
            field_path,
            "the scene's environment maps and backdrops have more than 2^31 pixels in total",
        ));
    }
    if offset == 0 {
        *texels = image.pixels;
    } else {
        texels.extend(image.pixels);
    }
    Ok(LatLongMap { texel_offset: offset as u32, width: image.width, height: image.height.max(2) })
}

/// Returns the direction of the brightest texel in the map's local frame.
pub(super) fn find_peak_direction(image: &LatLongMap, texels: &[[f32; 3]]) -> Vec3 {
    let map_texels = &texels[image.texel_offset as usize..][..(image.width * image.height) as usize];
    let brightness = map_texels.iter().map(|texel| channel_mean(Rgb::from(*texel)));
    let index = (0..).zip(brightness).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
    LatLongMap::uv_to_direction(image.patch_to_uv(UVec2::new(index % image.width, index / image.width), Vec2::ZERO)).0
}
