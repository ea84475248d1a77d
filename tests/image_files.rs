//! Round trips and corrupt input for every image format.

use tidelight::imaging::{Encoding, Fault, Format, Image, Layer, Look, Output, ToneMap};

use crate::test_directory::TestDirectory;

const FORMATS: [Format; 6] = [Format::Exr, Format::Hdr, Format::Pfm, Format::Png, Format::Jpeg, Format::Ppm];

fn make_gradient_image(width: u32, height: u32) -> Image {
    Image::from_fn(width, height, |x, y| {
        [0.2 + 0.5 * x as f32 / width as f32, 0.2 + 0.5 * y as f32 / height as f32, 0.4]
    })
}

fn compute_max_abs_difference(a: &Image, b: &Image) -> f32 {
    assert_eq!((a.width, a.height), (b.width, b.height));
    a.pixels.as_flattened().iter().zip(b.pixels.as_flattened()).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

fn encode_and_decode(image: &Image, format: Format, look: &Look) -> Image {
    Image::decode(&image.encode(format, look).unwrap(), Encoding::Auto).unwrap()
}

#[test]
fn extension_selects_format_and_image_round_trips() {
    let directory = TestDirectory::new();
    let image = make_gradient_image(37, 21);
    let tolerances = [("EXR", 0.0), ("hdr", 0.004), ("pfm", 0.0), ("png", 0.004), ("Jpeg", 0.03), ("ppm", 0.004)];
    for ((extension, tolerance), format) in tolerances.into_iter().zip(FORMATS) {
        let path = directory.join(format!("marée haute.{extension}"));
        Output::create(&path).unwrap().write(&image, &Look::default(), &[]).unwrap();
        let (decoded, read_format) = Image::read_with_format(&path, Encoding::Auto).unwrap();
        assert_eq!(read_format, format);
        let difference = compute_max_abs_difference(&decoded, &image);
        assert!(difference <= tolerance, "{extension}: difference = {difference}, expected <= {tolerance}");
    }
}

#[test]
fn tone_mapping_applies_only_to_ldr_formats() {
    let look = Look { exposure: -17.0, tone_map: ToneMap::Reinhard, ..Look::default() };
    let image = Image::from_fn(8, 8, |_, _| [131_072.0; 3]);
    for format in FORMATS {
        let expected = if format.is_high_dynamic_range() { 131_072.0 } else { 0.5 };
        let value = encode_and_decode(&image, format, &look).pixel(3, 3)[0];
        assert!((value / expected - 1.0).abs() < 0.01, "{format:?}: value = {value}, expected {expected}");
    }
}

#[test]
fn alpha_is_straight_in_png_and_premultiplied_in_memory() {
    let image = Image { width: 2, height: 1, pixels: vec![[0.2, 0.0, 0.0], [0.0; 3]], alpha: Some(vec![0.2, 0.0]) };
    let png = image::load_from_memory(&image.encode(Format::Png, &Look::default()).unwrap()).unwrap();
    assert_eq!(png.as_bytes(), [255, 0, 0, 51, 0, 0, 0, 0]);
    assert_eq!(encode_and_decode(&image, Format::Png, &Look::default()), image);
    assert_eq!(encode_and_decode(&image, Format::Exr, &Look::default()), image);
}

#[test]
fn sixteen_bit_png_keeps_full_precision() {
    let mut png = std::io::Cursor::new(Vec::new());
    let heights = image::ImageBuffer::from_fn(2, 1, |x, _| image::Luma([30_000 + x as u16]));
    heights.write_to(&mut png, image::ImageFormat::Png).unwrap();
    let decoded = Image::decode(png.get_ref(), Encoding::Linear).unwrap();
    assert_eq!(decoded.pixels, [[30_000.0 / 65_535.0; 3], [30_001.0 / 65_535.0; 3]]);
}

#[test]
fn layers_are_written_in_one_exr_part_raw_or_compressed() {
    let directory = TestDirectory::new();
    let output = Output::create(directory.join("layers.exr")).unwrap();
    for image in [make_gradient_image(5, 3), make_gradient_image(500, 203)] {
        let depths: Vec<[f32; 1]> = (0..image.pixels.len()).map(|index| [index as f32]).collect();
        let layers = [Layer::interleaved("depth", ["Z"], &depths), Layer::rgb("albedo", &image.pixels)];
        output.write(&image, &Look::default(), &layers).unwrap();

        let file = exr::prelude::read_all_flat_layers_from_file(output.path()).unwrap();
        let [part] = file.layer_data.as_slice() else { panic!("more than one part") };
        let names: Vec<String> = part.channel_data.list.iter().map(|channel| channel.name.to_string()).collect();
        assert_eq!(names, ["B", "G", "R", "albedo.B", "albedo.G", "albedo.R", "depth.Z"]);
        assert!(part.channel_data.list[6].sample_data.values_as_f32().eq(depths.into_flattened()));
        assert!(Image::read(output.path(), Encoding::Auto).unwrap() == image);
    }
}

#[test]
fn output_error_names_the_file_and_preserves_existing_files() {
    let directory = TestDirectory::new();
    for name in ["a.tiff", "a", "missing/a.png"] {
        assert!(Output::create(directory.join(name)).unwrap_err().to_string().contains(name));
    }
    let path = directory.join("old.exr");
    std::fs::write(&path, "old").unwrap();
    let short_layer = Layer::rgb("short", &[[0.0; 3]]);
    assert!(
        Output::create(&path).unwrap().write(&make_gradient_image(4, 4), &Look::default(), &[short_layer]).is_err()
    );
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(directory.list_files(), ["old.exr"]);
}

#[test]
fn truncated_file_is_an_error() {
    for format in FORMATS {
        let bytes = make_gradient_image(64, 48).encode(format, &Look::default()).unwrap();
        for length in (0..40).chain([bytes.len() / 2, bytes.len() * 9 / 10]) {
            assert!(
                Image::decode(&bytes[..length], Encoding::Auto).is_err(),
                "{format:?} truncated to {length} bytes decoded, expected an error"
            );
        }
    }
}

#[test]
fn corrupt_bytes_never_panic() {
    for format in FORMATS {
        let bytes = make_gradient_image(3, 2).encode(format, &Look::default()).unwrap();
        for (index, mask) in (0..bytes.len()).flat_map(|index| [(index, 0x01), (index, 0x80)]) {
            let mut corrupted = bytes.clone();
            corrupted[index] ^= mask;
            if let Ok(image) = Image::decode(&corrupted, Encoding::Auto) {
                assert_eq!(image.pixels.len(), image.width as usize * image.height as usize);
            }
        }
    }
}

#[test]
fn corrupt_dwa_size_is_rejected_before_allocating() {
    use exr::prelude::{Compression, SpecificChannels, WritableImage, f16};

    let mut file =
        exr::image::Image::from_channels((32, 32), SpecificChannels::rgb(|_| (f16::ONE, f16::ONE, f16::ONE)));
    file.layer_data.encoding =
        exr::image::Encoding { compression: Compression::DWAA(None), ..exr::image::Encoding::UNCOMPRESSED };
    let mut bytes = Vec::new();
    file.write().to_buffered(std::io::Cursor::new(&mut bytes)).unwrap();
    assert!(
        compute_max_abs_difference(
            &Image::decode(&bytes, Encoding::Auto).unwrap(),
            &Image::from_fn(32, 32, |_, _| [1.0; 3])
        ) < 0.01
    );

    let version_offset = bytes.windows(16).position(|window| window == 2u128.to_le_bytes()).unwrap();
    for field_index in 1..11 {
        let mut corrupted = bytes.clone();
        corrupted[version_offset + 8 * field_index + 6] = 1;
        assert!(Image::decode(&corrupted, Encoding::Auto).is_err());
    }
}

#[test]
fn invalid_dimensions_are_rejected_before_allocating() {
    for header in [
        "PF 900000 900000 -1\n",
        "PF 0 4 -1\n",
        "P6 60000 60000 255\n",
        "#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 60000 +X 60000\n",
    ] {
        let result = Image::decode(header.as_bytes(), Encoding::Auto);
        assert!(matches!(result, Err(Fault::Size { .. })), "{header}: result = {result:?}, expected a size error");
    }
}
