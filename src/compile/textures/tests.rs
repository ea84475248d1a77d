//! Tests of texture compilation and evaluation.

use std::sync::Arc;

use glam::Vec2;

use super::*;
use crate::kernel::shape::SurfaceAttributes;
use crate::scene::texture::Mapping;
use crate::scene::texture::*;

fn build_surface_attributes(uv: [f32; 2], local_position: [f32; 3]) -> SurfaceAttributes {
    let uv = Vec2::from(uv);
    let local_position = Vec3::from(local_position);
    SurfaceAttributes {
        vertex_color: Rgb::new(0.1, 0.2, 0.3),
        ..SurfaceAttributes::new(local_position, uv, Vec3::X, Vec3::Y)
    }
}

fn build_evaluator(texture: Texture, usage: TextureUsage) -> impl Fn([f32; 2], [f32; 3]) -> Rgb {
    let mut buffers = TextureBuffers::default();
    let index = buffers.add_texture(&texture, usage).unwrap();
    move |uv, position| buffers.as_view().eval(index, &build_surface_attributes(uv, position))
}

/// Returns a 2×2 image: red and green in the top row, blue and grey 128 in the bottom row.
fn build_test_image() -> ImageTexture {
    let bytes = b"P3 2 2 255  255 0 0  0 255 0  0 0 255  128 128 128\n";
    ImageTexture { embedded: Some(Arc::from(&bytes[..])), ..ImageTexture::default() }
}

#[track_caller]
fn assert_color_eq(image: ImageTexture, usage: TextureUsage, uv: [f32; 2], expected: [f32; 3]) {
    let color = build_evaluator(image.into(), usage)(uv, [0.0; 3]);
    assert!(color.abs_diff_eq(expected.into(), 1e-3), "{color} is not {expected:?}");
}

#[test]
fn image_is_upright_and_decoded_by_usage() {
    assert_color_eq(build_test_image(), TextureUsage::Color, [0.25, 0.75], [1.0, 0.0, 0.0]);
    assert_color_eq(build_test_image(), TextureUsage::Color, [0.75, 0.25], [0.216; 3]);
    assert_color_eq(build_test_image(), TextureUsage::Scalar, [0.75, 0.25], [0.502; 3]);
    assert_color_eq(
        ImageTexture { encoding: Encoding::Srgb, ..build_test_image() },
        TextureUsage::Scalar,
        [0.75, 0.25],
        [0.216; 3],
    );
    assert_color_eq(
        ImageTexture { channel: Some(Channel::Green), ..build_test_image() },
        TextureUsage::Scalar,
        [0.75, 0.75],
        [1.0; 3],
    );
    assert_color_eq(
        ImageTexture { channel: Some(Channel::Alpha), ..build_test_image() },
        TextureUsage::Opacity,
        [0.75, 0.25],
        [1.0; 3],
    );
}

fn embed_image(image: impl Into<image::DynamicImage>, format: image::ImageFormat) -> ImageTexture {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    ImageTexture { embedded: Some(bytes.into_inner().into()), ..ImageTexture::default() }
}

#[test]
fn color_is_independent_of_alpha_for_every_sample_type() {
    use image::{ImageBuffer, ImageFormat, LumaA, Rgba};
    let rgba8 = ImageBuffer::from_fn(2, 1, |x, _| Rgba([200u8, 0, 255, 51 * x as u8]));
    let rgba16 = ImageBuffer::from_fn(2, 1, |x, _| Rgba([200u16, 0, 255, 51 * x as u16].map(|code| code * 257)));
    let gray_alpha = ImageBuffer::from_fn(2, 1, |x, _| LumaA([200u8, 51 * x as u8]));
    let premultiplied =
        ImageBuffer::from_fn(2, 1, |x, _| Rgba([[0.5776f32, 0.0, 1.0, 0.0], [0.11552, 0.0, 0.2, 0.2]][x as usize]));
    for (image, expected) in [
        (embed_image(rgba8, ImageFormat::Png), [0.5776, 0.0, 1.0]),
        (embed_image(rgba16, ImageFormat::Png), [0.5776, 0.0, 1.0]),
        (embed_image(gray_alpha, ImageFormat::Png), [0.5776; 3]),
        (embed_image(premultiplied, ImageFormat::Tiff), [0.5776, 0.0, 1.0]),
    ] {
        for (u, alpha) in [(0.25, 0.0), (0.5, 0.1), (0.75, 0.2)] {
            assert_color_eq(image.clone(), TextureUsage::Color, [u, 0.5], expected);
            let alpha_image = ImageTexture { channel: Some(Channel::Alpha), ..image.clone() };
            assert_color_eq(alpha_image, TextureUsage::Color, [u, 0.5], [alpha; 3]);
        }
    }
}

#[test]
fn eight_bit_image_is_stored_once_with_one_byte_per_sample() {
    let rgba = embed_image(image::RgbaImage::from_pixel(8, 8, image::Rgba([1, 2, 3, 4])), image::ImageFormat::Png);
    let opaque = embed_image(image::RgbaImage::from_pixel(8, 8, image::Rgba([1, 2, 3, 255])), image::ImageFormat::Png);
    let gray = embed_image(image::GrayImage::new(8, 8), image::ImageFormat::Png);
    let images = [rgba.clone(), ImageTexture { channel: Some(Channel::Alpha), ..rgba }, opaque, gray];
    let mut buffers = TextureBuffers::default();
    buffers.preload_images(&images);
    assert_eq!(buffers.as_view().texels.size_in_bytes(), 8 * 8 * (4 + 3 + 1));
    for image in images {
        for usage in [TextureUsage::Color, TextureUsage::Scalar] {
            buffers.add_texture(&image.clone().into(), usage).unwrap();
        }
    }
    assert_eq!(buffers.as_view().texels.size_in_bytes(), 8 * 8 * (4 + 3 + 1) + 2 * size_of::<[f32; 256]>());
}

#[test]
fn cached_images_are_dropped_after_a_frame_that_does_not_use_them() {
    let mut buffers = TextureBuffers::default();
    buffers.add_texture(&build_test_image().into(), TextureUsage::Color).unwrap();
    let buffers = buffers.into_cached_images();
    assert_eq!(buffers.as_view().texels.integer_samples.len(), 12);
    assert_eq!(buffers.into_cached_images().as_view().texels.size_in_bytes(), 0);
}

#[test]
fn image_is_filtered_and_wrapped() {
    let wrapped = |wrap| ImageTexture { wrap, ..build_test_image() };
    assert_color_eq(build_test_image(), TextureUsage::Color, [0.375, 0.75], [0.75, 0.25, 0.0]);
    assert_color_eq(
        ImageTexture { filter: TextureFilter::Nearest, ..build_test_image() },
        TextureUsage::Color,
        [0.49, 0.51],
        [1.0, 0.0, 0.0],
    );
    assert_color_eq(wrapped(Wrap::Repeat), TextureUsage::Color, [-0.25, 1.75], [0.0, 1.0, 0.0]);
    assert_color_eq(wrapped(Wrap::Mirror), TextureUsage::Color, [-0.25, 1.75], [0.0, 0.0, 1.0]);
    assert_color_eq(wrapped(Wrap::Clamp), TextureUsage::Color, [-0.25, 1.75], [1.0, 0.0, 0.0]);
    for extreme in [1e30, f32::INFINITY, f32::NAN] {
        assert!(
            build_evaluator(wrapped(Wrap::Mirror).into(), TextureUsage::Color)([extreme, -extreme], [0.0; 3])
                .is_finite()
        );
    }
}

#[test]
fn missing_image_warns_once_and_corrupt_image_is_an_error() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("wood.png");
    let mut buffers = TextureBuffers::default();
    assert_eq!(
        buffers.add_textured_param(&Texture::image(&file), TextureUsage::Color).unwrap().constant,
        Vec3::splat(0.5)
    );
    assert_eq!(buffers.add_textured_param(&Texture::image(&file), TextureUsage::Opacity).unwrap().constant, Vec3::ONE);
    assert!(matches!(buffers.warnings(), [warning] if warning.contains("wood.png")));

    std::fs::write(&file, "not an image").unwrap();
    let error = TextureBuffers::default().add_texture(&Texture::image(&file), TextureUsage::Color).unwrap_err();
    assert!(error.to_string().contains("wood.png"), "{error}");
}

#[test]
fn each_mapping_selects_the_expected_checker_cell() {
    let checker = |mapping| {
        let checker = Checker { a: 0.0.into(), b: 1.0.into(), mapping, scale: 4.0, uv_transform: None };
        build_evaluator(Texture::Checker(Box::new(checker)), TextureUsage::Color)
    };
    assert_eq!([[0.1, 0.1], [0.3, 0.1], [-0.1, 0.1]].map(|uv| checker(Mapping::Uv)(uv, [0.0; 3]).x), [0.0, 1.0, 1.0]);
    for (mapping, even, odd) in [
        (Mapping::Planar, [0.1, 0.3, -0.1], [0.1, 0.3, 0.1]),
        (Mapping::Solid, [0.1, 0.1, 0.1], [0.1, 0.1, 0.3]),
        (Mapping::Cylindrical, [5.0, 0.1, -1.0], [-1.0, 0.1, -5.0]),
        (Mapping::Spherical, [5.0, 1.0, -1.0], [5.0, -1.0, -1.0]),
    ] {
        assert_eq!([even, odd].map(|position| checker(mapping)([0.0; 2], position).x), [0.0, 1.0], "{mapping:?}");
    }
}

#[test]
fn noise_and_marble_are_continuous_and_span_their_colours() {
    for (texture, low, high) in
        [(Texture::Noise(Box::default()), 0.0, 1.0), (Texture::Marble(Box::default()), 0.15, 0.85)]
    {
        let evaluate = build_evaluator(texture, TextureUsage::Color);
        let levels: Vec<f32> =
            (-20_000..20_000).map(|step| evaluate([0.0; 2], [step as f32 * 5e-4, 0.3, -0.2]).x).collect();
        assert!(levels.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.05));
        assert!(levels.iter().all(|level| (low - 1e-6..=high + 1e-6).contains(level)));
        assert!(levels.iter().any(|&level| level < low + 0.25) && levels.iter().any(|&level| level > high - 0.25));
    }
}

#[test]
fn textures_combine_and_constants_fold() {
    let mix = |a: Texture| Texture::Mix(Box::new(Mix { a, b: 1.0.into(), amount: 0.25.into(), cutoff: None }));
    let color = build_evaluator(mix(Texture::Product(vec![Texture::VertexColor, 2.0.into()])), TextureUsage::Color)(
        [0.0; 2], [0.0; 3],
    );
    assert!(color.abs_diff_eq(Rgb::new(0.4, 0.55, 0.7), 1e-6));
    let folded = TextureBuffers::default()
        .add_textured_param(&mix(Texture::Product(vec![0.5.into(), 2.0.into(), 0.5.into()])), TextureUsage::Color);
    assert!(matches!(folded, Ok(TexturedParam { constant, texture: INVALID_INDEX }) if constant == Vec3::splat(0.625)));
}

#[test]
fn exceeding_max_stack_depth_is_an_error() {
    let nested =
        |depth| (1..depth).fold(Texture::VertexColor, |inner, _| Texture::Product(vec![Texture::VertexColor, inner]));
    assert!(build_evaluator(nested(MAX_STACK_DEPTH), TextureUsage::Color)([0.0; 2], [0.0; 3]).is_finite());
    assert!(TextureBuffers::default().add_texture(&nested(MAX_STACK_DEPTH + 1), TextureUsage::Color).is_err());
}

#[test]
fn a_cutoff_turns_a_ramp_into_a_step() {
    let cut = |amount| {
        build_evaluator(
            Texture::Mix(Box::new(Mix { amount, cutoff: Some(0.4), ..Mix::default() })),
            TextureUsage::Opacity,
        )
    };
    let ramp = cut(ImageTexture { channel: Some(Channel::Green), ..build_test_image() }.into());
    assert_eq!([0.44, 0.46].map(|u| ramp([u, 0.75], [0.0; 3]).x), [0.0, 1.0]);
    assert_eq!([0.39, 0.4].map(|level| cut(level.into())([0.0; 2], [0.0; 3]).x), [0.0, 1.0]);
}
