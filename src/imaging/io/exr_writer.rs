//! Writes OpenEXR files.

use std::io::{Seek, SeekFrom, Write};

use exr::block::writer::ChunksWriter;
use exr::block::{UncompressedBlock, enumerate_ordered_header_block_indices};
use exr::meta::attribute::{ChannelDescription, LineOrder, SampleType, Text};
use exr::meta::header::Header;
use exr::meta::{BlockDescription, Headers};
use exr::prelude::{Compression, f16};
use rayon::prelude::*;

use super::error::Fault;
use super::exr_header::{ATTRIBUTES_OFFSET, add_metadata, encode_sorted_attributes, encode_text};
use super::metadata::Metadata;
use crate::imaging::image::{Image, Layer};

/// Images with at most this many values are not compressed: that would take as long as a short render, and save about a
/// megabyte.
const MAX_UNCOMPRESSED_VALUE_COUNT: usize = 1 << 19;
/// The blocks that are compressed before any is written, which bounds their memory.
const BLOCKS_PER_THREAD: usize = 8;
/// Only these channels can be half floats. Depths, positions and identifiers need all their bits.
const COLOR_CHANNELS: [&str; 4] = ["R", "G", "B", "A"];

pub(super) struct ExrOptions<'a> {
    pub has_half_colors: bool,
    pub comment: Option<String>,
    pub metadata: &'a Metadata,
}

/// A channel to be written: the value of pixel `i` is `values[i * stride]`.
struct OutputChannel<'a> {
    name: String,
    values: &'a [f32],
    stride: usize,
}

/// Writes one part of scan lines that holds the image and all layers. `writer` must be at its start.
pub(super) fn encode_exr(
    image: &Image,
    layers: &[Layer],
    options: &ExrOptions,
    mut writer: impl Write + Seek,
) -> Result<(), Fault> {
    let output_channels = collect_output_channels(image, layers)?;
    let header = build_header(image, &output_channels, options);
    let sorted_attributes = encode_sorted_attributes(&header)?;
    let width = image.width as usize;
    exr::block::write(&mut writer, Headers::from_elem(header, 1), true, |meta, chunks| {
        let indices: Vec<_> = enumerate_ordered_header_block_indices(&meta.headers).collect();
        let channels = &meta.headers[0].channels;
        let compress = |&(chunk_index, index)| {
            let block = UncompressedBlock::from_lines(channels, index, |line| {
                let OutputChannel { values, stride, .. } = output_channels[line.location.channel];
                let row = values[line.location.position.y() * width * stride..].iter().step_by(stride);
                write_scanline(row.copied(), channels.list[line.location.channel].sample_type, line.value);
            });
            Ok((chunk_index, block.compress_to_chunk(&meta.headers)?))
        };
        indices.chunks(BLOCKS_PER_THREAD * rayon::current_num_threads()).try_for_each(|indices| {
            let compressed: exr::error::Result<Vec<_>> = indices.par_iter().map(compress).collect();
            compressed?.into_iter().try_for_each(|(chunk_index, chunk)| chunks.write_chunk(chunk_index, chunk))
        })
    })?;
    writer.seek(SeekFrom::Start(ATTRIBUTES_OFFSET as u64))?;
    Ok(writer.write_all(&sorted_attributes)?)
}

fn write_scanline(values: impl Iterator<Item = f32>, sample_type: SampleType, bytes: &mut [u8]) {
    if sample_type == SampleType::F16 {
        // The sun is brighter than the largest half float, and must not become infinite.
        let convert = |value: f32| f16::from_f32(value.clamp(f16::MIN.into(), f16::MAX.into()));
        bytes.as_chunks_mut().0.iter_mut().zip(values).for_each(|(raw, value)| *raw = convert(value).to_ne_bytes());
    } else {
        bytes.as_chunks_mut().0.iter_mut().zip(values).for_each(|(raw, value)| *raw = value.to_ne_bytes());
    }
}

/// Returns the channels in alphabetical order, as OpenEXR requires.
fn collect_output_channels<'a>(image: &'a Image, layers: &'a [Layer]) -> Result<Vec<OutputChannel<'a>>, Fault> {
    let build_color_channel = |(slot, name): (usize, &str)| OutputChannel {
        name: name.into(),
        values: &image.pixels.as_flattened()[slot..],
        stride: 3,
    };
    let mut output_channels: Vec<OutputChannel> =
        ["R", "G", "B"].into_iter().enumerate().map(build_color_channel).collect();
    output_channels.extend(image.alpha.iter().map(|values| OutputChannel { name: "A".into(), values, stride: 1 }));
    for layer in layers {
        for (channel, values) in &layer.channels {
            let name = format!("{}.{channel}", layer.name);
            if values.len() != image.pixels.len() {
                return Err(Fault::Malformed(format!("channel {name} does not have the size of the image")));
            }
            output_channels.push(OutputChannel { name, values, stride: 1 });
        }
    }
    output_channels.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(output_channels)
}

fn build_header(image: &Image, output_channels: &[OutputChannel], options: &ExrOptions) -> Header {
    let describe_channel = |OutputChannel { name, .. }: &OutputChannel| {
        let is_color = name.rsplit('.').next().is_some_and(|channel| COLOR_CHANNELS.contains(&channel));
        let sample_type = if options.has_half_colors && is_color { SampleType::F16 } else { SampleType::F32 };
        ChannelDescription::named(encode_text(name), sample_type)
    };
    let channels = output_channels.iter().map(describe_channel).collect();
    let is_small = image.pixels.len() * output_channels.len() <= MAX_UNCOMPRESSED_VALUE_COUNT;
    let compression = if is_small { Compression::Uncompressed } else { Compression::ZIP16 };
    let mut header = Header::new(Text::default(), (image.width as usize, image.height as usize), channels)
        .with_encoding(compression, BlockDescription::ScanLines, LineOrder::Increasing);
    header.own_attributes.layer_name = None;
    header.own_attributes.comments = options.comment.as_deref().map(encode_text);
    add_metadata(&mut header, options.metadata);
    header
}
