//! Cryptomatte 1.2 (Friedman and Jones 2015): each pixel lists the hashed names that cover it, by falling coverage.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::image::Layer;
use super::io::Metadata;

/// Each layer holds two ranks, and six ranks are the specification's default.
const LAYER_COUNT: usize = 3;
/// Blender's spelling. Upper-case channels would be taken for colours, which may be half floats.
const CHANNEL_NAMES: [&str; 4] = ["r", "g", "b", "a"];

/// The part of a pixel that one name covers.
#[derive(Clone, Copy)]
pub(crate) struct NameCoverage {
    pub name_index: usize,
    pub coverage: f32,
}

/// Returns the MurmurHash3 of `name`, with its exponent bits clamped so that they are those of a normal float.
fn compute_id(name: &str) -> u32 {
    const LOWEST_EXPONENT_BIT: u32 = 1 << 23;
    let hash = murmur3::murmur3_32(&mut name.as_bytes(), 0).expect("reading a slice cannot fail");
    if f32::from_bits(hash).is_normal() { hash } else { hash ^ LOWEST_EXPONENT_BIT }
}

/// Returns the layers `type_name` + `00`, `01` and `02`, and adds their manifest to `metadata`. A name may occur
/// several times in the coverages of a pixel.
pub(crate) fn build_layers<Coverages: Iterator<Item = NameCoverage>>(
    type_name: &str,
    names: &[String],
    pixel_count: usize,
    iter_coverages: impl Fn(usize) -> Coverages + Sync,
    metadata: &mut Metadata,
) -> Vec<Layer> {
    let ids: Vec<_> = names.iter().map(|name| compute_id(name)).collect();
    let manifest: BTreeMap<_, _> = names.iter().zip(&ids).map(|(name, id)| (name, format!("{id:08x}"))).collect();
    let key = &format!("{:08x}", compute_id(type_name))[..7];
    for (field, value) in [
        ("name", type_name),
        ("hash", "MurmurHash3_32"),
        ("conversion", "uint32_to_float32"),
        ("manifest", &serde_json::json!(manifest).to_string()),
    ] {
        metadata.attributes.insert(format!("cryptomatte/{key}/{field}"), value.to_owned());
    }

    let rank_pixel = |entries: &mut Vec<NameCoverage>, pixel_index| {
        entries.clear();
        for next in iter_coverages(pixel_index) {
            match entries.iter_mut().find(|entry| entry.name_index == next.name_index) {
                Some(entry) => entry.coverage += next.coverage,
                None => entries.push(next),
            }
        }
        entries.sort_by(|a, b| b.coverage.total_cmp(&a.coverage));
        let mut ranks = [[0.0; 2]; 2 * LAYER_COUNT];
        for (rank, entry) in ranks.iter_mut().zip(entries) {
            *rank = [f32::from_bits(ids[entry.name_index]), entry.coverage];
        }
        bytemuck::cast(ranks)
    };
    let pixels: Vec<[[f32; 4]; LAYER_COUNT]> =
        (0..pixel_count).into_par_iter().map_init(Vec::new, rank_pixel).collect();
    let build_layer = |layer_index: usize| {
        let values: Vec<_> = pixels.iter().map(|pixel| pixel[layer_index]).collect();
        Layer::interleaved(&format!("{type_name}{layer_index:02}"), CHANNEL_NAMES, &values)
    };
    (0..LAYER_COUNT).map(build_layer).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_match_the_specification() {
        assert_eq!(compute_id("bunny"), 0x1385_1a76);
        assert_eq!(compute_id("default"), 0x42c9_679f);
        // The hash of the empty name is 0, which is not a normal float.
        assert_eq!(compute_id(""), 0x0080_0000);
    }
}
