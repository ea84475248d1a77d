//! Image files from other programs: read-only formats, colour spaces, windows, layers and scan line orders.

use std::io::Cursor;

use exr::meta::attribute::Chromaticities;
use exr::prelude::{
    AnyChannel, AnyChannels, FlatSamples, ImageAttributes, IntegerBounds, Layer, LayerAttributes, Vec2, WritableImage,
};
use image::ImageFormat;
use tidelight::imaging::{Encoding, Image};

use crate::test_directory::TestDirectory;

type ExrPart = Layer<AnyChannels<FlatSamples>>;

const READ_ONLY_FORMATS: [ImageFormat; 5] =
    [ImageFormat::Tga, ImageFormat::Bmp, ImageFormat::Tiff, ImageFormat::WebP, ImageFormat::Gif];
const ACESCG: Chromaticities = Chromaticities {
    red: Vec2(0.713, 0.293),
    green: Vec2(0.165, 0.83),
    blue: Vec2(0.128, 0.044),
    white: Vec2(0.32168, 0.33767),
};

fn encode_image(image: impl Into<image::DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn build_test_image() -> image::RgbImage {
    image::RgbImage::from_fn(3, 2, |x, y| image::Rgb([200, 100 * x as u8, 50 * y as u8]))
}

/// Returns a part of one pixel.
fn build_part(attributes: LayerAttributes, channels: &[(&str, f32)]) -> ExrPart {
    let channels = channels.iter().map(|&(name, value)| AnyChannel::new(name, FlatSamples::F32(vec![value])));
    Layer::new((1, 1), attributes, exr::image::Encoding::UNCOMPRESSED, AnyChannels::sort(channels.collect()))
}

fn encode_and_decode_exr(attributes: ImageAttributes, parts: Vec<ExrPart>) -> Image {
    let mut bytes = Vec::new();
    exr::image::Image::from_layers(attributes, parts)
        .write()
        .non_parallel()
        .to_buffered(Cursor::new(&mut bytes))
        .unwrap();
    Image::decode(&bytes, Encoding::Auto).unwrap()
}

fn decode_exr_pixel(chromaticities: Option<Chromaticities>, parts: Vec<ExrPart>) -> [f32; 3] {
    encode_and_decode_exr(ImageAttributes { chromaticities, ..ImageAttributes::with_size((1, 1)) }, parts).pixels[0]
}

#[track_caller]
fn assert_color_eq(color: [f32; 3], expected: [f32; 3]) {
    assert!(glam::Vec3::from(color).abs_diff_eq(expected.into(), 1e-3), "color = {color:?}, expected {expected:?}");
}

#[test]
fn read_only_formats_decode_like_png() {
    let expected = Image::decode(&encode_image(build_test_image(), ImageFormat::Png), Encoding::Auto).unwrap();
    for format in READ_ONLY_FORMATS {
        let bytes = encode_image(build_test_image(), format);
        assert_eq!(Image::decode(&bytes, Encoding::Auto).unwrap(), expected, "{format:?}");
        for length in 0..bytes.len() {
            let result = Image::decode(&bytes[..length], Encoding::Auto);
            assert!(result.ok().is_none_or(|image| image == expected), "{format:?} truncated to {length} bytes");
        }
    }
}

#[test]
fn float_gray_tiff_is_linear() {
    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut bytes).unwrap();
    encoder.write_image::<tiff::encoder::colortype::Gray32Float>(2, 1, &[-0.5, 7.0]).unwrap();
    assert_eq!(Image::decode(bytes.get_ref(), Encoding::Auto).unwrap().pixels, [[-0.5; 3], [7.0; 3]]);
}

#[test]
fn environment_map_ignores_alpha() {
    let png = encode_image(
        image::RgbaImage::from_fn(4, 2, |x, _| image::Rgba([200, 200, 200, 64 * x as u8])),
        ImageFormat::Png,
    );
    let scene = r#"(film: (size: (4, 4)), render: (samples: 1), lights: [Environment(file: "Maps/SKY.png")])"#;
    let directory = TestDirectory::new().with_file("maps/sky.png", png).with_file("scene.ron", scene);
    directory.run_successfully("render scene.ron -o out.pfm");
    directory.read_image("out.pfm").pixels.into_iter().for_each(|pixel| assert_color_eq(pixel, [0.5776; 3]));
}

#[test]
fn exr_colors_are_converted_to_srgb_primaries() {
    let decode = |chromaticities, adopted_neutral, channels: &[(&str, f32)]| {
        let attributes = LayerAttributes { adopted_neutral, ..LayerAttributes::default() };
        decode_exr_pixel(chromaticities, vec![build_part(attributes, channels)])
    };
    let red = [("R", 1.0), ("G", 0.0), ("B", 0.0)];
    // The first columns of the published matrices from ACEScg to sRGB, without and with Bradford adaptation.
    assert_color_eq(decode(Some(ACESCG), None, &red), [1.7313, -0.1316, -0.0246]);
    assert_color_eq(decode(Some(ACESCG), Some(ACESCG.white), &red), [1.7051, -0.1303, -0.0240]);
    assert_color_eq(decode(None, None, &[("X", 0.4124), ("Y", 0.2126), ("Z", 0.0193)]), [1.0, 0.0, 0.0]);
    assert_color_eq(decode(None, None, &[("Y", 0.2126), ("RY", 1.0 / 0.2126 - 1.0), ("BY", -1.0)]), [1.0, 0.0, 0.0]);
    assert_eq!(decode(Some(ACESCG), None, &[("Y", 0.5)]), [0.5; 3]);
    let zero = Vec2(0.0, 0.0);
    assert_eq!(
        decode(Some(Chromaticities { red: zero, green: zero, blue: zero, white: zero }), None, &red),
        [1.0, 0.0, 0.0]
    );
}

#[test]
fn exr_beauty_layer_is_preferred_in_any_part() {
    let ao = [("ViewLayer.AO.R", 9.0), ("ViewLayer.AO.G", 9.0), ("ViewLayer.AO.B", 9.0)];
    let combined = [("ViewLayer.Combined.R", 1.0), ("ViewLayer.Combined.G", 2.0), ("ViewLayer.Combined.B", 3.0)];
    let build_named_part = |name: &str, channels: &[(&str, f32)]| build_part(LayerAttributes::named(name), channels);
    for parts in [
        vec![build_part(LayerAttributes::default(), &[ao, combined].concat())],
        vec![build_named_part("ViewLayer.AO", &ao), build_named_part("ViewLayer.Combined", &combined)],
        vec![
            build_named_part("depth", &[("Z", 9.0)]),
            build_named_part("albedo", &[("R", 9.0), ("G", 9.0), ("B", 9.0)]),
            build_named_part("beauty", &[("R", 1.0), ("G", 2.0), ("B", 3.0)]),
        ],
    ] {
        assert_eq!(decode_exr_pixel(None, parts), [1.0, 2.0, 3.0]);
    }
}

#[test]
fn exr_data_window_is_cropped_and_padded_to_the_display_window() {
    let decode = |display_window: IntegerBounds| {
        let channel = AnyChannel::new("Y", FlatSamples::F32(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
        let attributes = LayerAttributes::default().with_position(Vec2(-1, 4));
        let channels = AnyChannels::sort([channel].into_iter().collect());
        let part = Layer::new((3, 2), attributes, exr::image::Encoding::UNCOMPRESSED, channels);
        let image = encode_and_decode_exr(ImageAttributes::new(display_window), vec![part]);
        image.pixels.iter().map(|pixel| pixel[0]).collect::<Vec<_>>()
    };
    assert_eq!(decode(IntegerBounds::new((0, 3), (3, 2))), [0.0, 0.0, 0.0, 2.0, 3.0, 0.0]);
    assert_eq!(decode(IntegerBounds::new((-2, 5), (3, 2))), [0.0, 4.0, 5.0, 0.0, 0.0, 0.0]);
    assert_eq!(decode(IntegerBounds::new((7, 4), (1, 1))), [0.0]);
}

#[test]
fn hdr_is_upright_in_every_scan_line_order() {
    for (resolution, codes) in [
        ("-Y 2 +X 3", [1, 2, 3, 4, 5, 6]),
        ("-Y 2 -X 3", [3, 2, 1, 6, 5, 4]),
        ("+Y 2 +X 3", [4, 5, 6, 1, 2, 3]),
        ("+Y 2 -X 3", [6, 5, 4, 3, 2, 1]),
        ("+X 3 -Y 2", [1, 4, 2, 5, 3, 6]),
        ("+X 3 +Y 2", [4, 1, 5, 2, 6, 3]),
        ("-X 3 -Y 2", [3, 6, 2, 5, 1, 4]),
        ("-X 3 +Y 2", [6, 3, 5, 2, 4, 1]),
    ] {
        let header = format!("#?RADIANCE\r\nFORMAT=32-bit_rle_rgbe\r\n\r\n{resolution}\r\n");
        let file = [header.as_bytes(), codes.map(|code| [code, 0, 128, 136]).as_flattened()].concat();
        let expected = Image::from_fn(3, 2, |x, y| [(1 + x + 3 * y) as f32, 0.0, 128.0]);
        assert_eq!(Image::decode(&file, Encoding::Auto).unwrap(), expected, "{resolution}");
    }
    let xyze = b"#?RADIANCE\nFORMAT=32-bit_rle_xyze\n\n-Y 1 +X 1\n\x00\x80\x00\x81";
    assert_color_eq(Image::decode(xyze, Encoding::Auto).unwrap().pixels[0], [-1.5374, 1.876, -0.204]);
}
