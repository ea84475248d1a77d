//! Reads OpenEXR files.

use std::io::Cursor;
use std::ops::Range;

use exr::block::UncompressedBlock;
use exr::block::chunk::{Chunk, CompressedBlock};
use exr::block::lines::LineIndex;
use exr::block::reader::{ChunksReader, Reader};
use exr::meta::MetaData;
use exr::meta::attribute::SampleType;
use exr::meta::header::Header;
use exr::prelude::{Compression, Vec2, f16};
use glam::DVec2;
use rayon::prelude::*;

use super::dimensions::checked_pixel_count;
use super::error::Fault;
use super::exr_channels::{ChannelSelection, ColorModel, select_channels};
use crate::imaging::color_space::ColorSpace;
use crate::imaging::image::Image;

/// Enough for parallel decompression, without holding a second copy of a large image.
const CHUNKS_PER_BATCH: usize = 64;
/// The number of `u64` sizes at the start of a DWA block.
const DWA_HEADER_FIELD_COUNT: usize = 11;
/// Padding to 8x8 blocks enlarges DWA data by at most this factor.
const MAX_DWA_PADDING_FACTOR: u64 = 64;

/// Reads the display window of the main colour layer, and converts it to sRGB primaries. Pixels outside the data window
/// are zero.
pub(super) fn decode_exr(bytes: &[u8]) -> Result<Image, Fault> {
    let reader = Reader::read_from_buffered(Cursor::new(bytes), false)?;
    let selection = select_channels(reader.headers())
        .ok_or_else(|| Fault::Malformed("there are no R, G and B channels, and no Y channel".into()))?;
    let ChannelSelection { part_index, colors, alpha, .. } = selection;
    let mut chunks =
        reader.filter_chunks(false, |_, _, block| block.layer == part_index && block.level == Vec2(0, 0))?;
    let meta = chunks.meta_data().clone();
    let header = &meta.headers[part_index];

    checked_pixel_count(header.layer_size.width() as u64, header.layer_size.height() as u64)?;
    let Vec2(width, height) = header.shared_attributes.display_window.size;
    let pixel_count = checked_pixel_count(width as u64, height as u64)?;
    let mut image = Image {
        width: width as u32,
        height: height as u32,
        pixels: vec![[0.0; 3]; pixel_count],
        alpha: alpha.map(|_| vec![0.0; pixel_count]),
    };
    loop {
        let batch: Vec<Chunk> = chunks.by_ref().take(CHUNKS_PER_BATCH).collect::<Result<_, _>>()?;
        if batch.is_empty() {
            break;
        }
        let blocks: Vec<_> =
            batch.into_par_iter().map(|chunk| decompress_chunk(chunk, &meta, part_index)).collect::<Result<_, _>>()?;
        for line in blocks.iter().flat_map(|block| block.lines(&header.channels)) {
            let Some(ClippedLine { skipped_sample_count, pixel_range }) = clip_line(line.location, header) else {
                continue;
            };
            let channel = line.location.channel;
            let sample_type = header.channels.list[channel].sample_type;
            let samples = &line.value[skipped_sample_count * sample_type.bytes_per_sample()..];
            for slot in (0..3).filter(|&slot| colors[slot] == channel) {
                let pixels = &mut image.pixels[pixel_range.clone()];
                read_scanline(samples, sample_type, pixels.iter_mut().map(|pixel| &mut pixel[slot]));
            }
            if let Some(plane) = image.alpha.as_mut().filter(|_| alpha == Some(channel)) {
                read_scanline(samples, sample_type, plane[pixel_range].iter_mut());
            }
        }
    }
    convert_to_srgb(&mut image.pixels, selection.color_model, header);
    Ok(image)
}

/// The part of a line of the data window that lies in the display window.
struct ClippedLine {
    skipped_sample_count: usize,
    /// Row-major indices in the display window.
    pixel_range: Range<usize>,
}

fn clip_line(line: LineIndex, header: &Header) -> Option<ClippedLine> {
    let display_window = header.shared_attributes.display_window;
    let data_origin = header.own_attributes.layer_position;
    let left = line.position.x() as i64 + i64::from(data_origin.x()) - i64::from(display_window.position.x());
    let row = line.position.y() as i64 + i64::from(data_origin.y()) - i64::from(display_window.position.y());
    let width = display_window.size.width() as i64;
    let start = left.max(0);
    let end = (left + line.sample_count as i64).min(width);
    (start < end && (0..display_window.size.height() as i64).contains(&row)).then(|| ClippedLine {
        skipped_sample_count: (start - left) as usize,
        pixel_range: (row * width + start) as usize..(row * width + end) as usize,
    })
}

/// Applies the `chromaticities` attribute. As the OpenEXR specification says, it gives absolute colorimetry: the white
/// point is adapted only if there is an `adoptedNeutral` attribute.
fn convert_to_srgb(pixels: &mut [[f32; 3]], color_model: ColorModel, header: &Header) {
    let to_point = |Vec2(x, y): Vec2<f32>| DVec2::new(x.into(), y.into());
    let file_space = header.shared_attributes.chromaticities.map_or(ColorSpace::SRGB, |points| ColorSpace {
        primaries: [points.red, points.green, points.blue].map(to_point),
        white_point: to_point(points.white),
    });
    // Some writers fill the attribute with zeros.
    let file_space = if file_space.is_valid() { file_space } else { ColorSpace::SRGB };
    let adopted_neutral = header.own_attributes.adopted_neutral.map(to_point);
    match color_model {
        ColorModel::Luminance => {}
        ColorModel::Rgb => file_space.convert_to_srgb(pixels, adopted_neutral),
        ColorModel::Xyz => ColorSpace::XYZ.convert_to_srgb(pixels, adopted_neutral),
        ColorModel::LuminanceChroma => {
            let weights = file_space.compute_xyz_from_rgb().row(1).as_vec3();
            for pixel in pixels.iter_mut() {
                // RY = (R - Y) / Y and BY = (B - Y) / Y.
                let [red_chroma, luminance, blue_chroma] = *pixel;
                let red = (red_chroma + 1.0) * luminance;
                let blue = (blue_chroma + 1.0) * luminance;
                *pixel = [red, (luminance - red * weights.x - blue * weights.z) / weights.y, blue];
            }
            file_space.convert_to_srgb(pixels, adopted_neutral);
        }
    }
}

fn decompress_chunk(chunk: Chunk, meta: &MetaData, part_index: usize) -> Result<UncompressedBlock, Fault> {
    let header = &meta.headers[part_index];
    let tile_coordinates = header.get_block_data_indices(&chunk.compressed_block)?;
    let raw_bytes =
        header.get_absolute_block_pixel_coordinates(tile_coordinates)?.size.area() * header.channels.bytes_per_pixel;
    let bytes = match &chunk.compressed_block {
        CompressedBlock::ScanLine(block) => &block.compressed_pixels_le,
        CompressedBlock::Tile(block) => &block.compressed_pixels_le,
        _ => return Err(Fault::Malformed("deep EXR images are not supported".into())),
    };
    // The DWA decoder allocates the sizes in a block's header without validating them.
    let is_dwa = matches!(header.compression, Compression::DWAA(_) | Compression::DWAB(_)) && bytes.len() != raw_bytes;
    let mut sizes = bytes.as_chunks().0.iter().take(DWA_HEADER_FIELD_COUNT).map(|&size| u64::from_le_bytes(size));
    if chunk.layer_index != part_index || (is_dwa && sizes.any(|size| size > MAX_DWA_PADDING_FACTOR * raw_bytes as u64))
    {
        return Err(Fault::Malformed("a block of EXR data is damaged".into()));
    }
    Ok(UncompressedBlock::decompress_chunk(chunk, meta, false)?)
}

fn read_scanline<'a>(bytes: &[u8], sample_type: SampleType, slots: impl Iterator<Item = &'a mut f32>) {
    match sample_type {
        SampleType::F16 => {
            slots.zip(bytes.as_chunks().0).for_each(|(slot, &raw)| *slot = f16::from_ne_bytes(raw).into())
        }
        SampleType::F32 => slots.zip(bytes.as_chunks().0).for_each(|(slot, &raw)| *slot = f32::from_ne_bytes(raw)),
        SampleType::U32 => {
            slots.zip(bytes.as_chunks().0).for_each(|(slot, &raw)| *slot = u32::from_ne_bytes(raw) as f32)
        }
    }
}
