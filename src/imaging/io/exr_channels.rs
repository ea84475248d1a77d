//! Selects the channels of an OpenEXR file that hold its image, among its parts and layers.

use std::collections::{BTreeMap, HashMap};

use exr::meta::header::Header;

/// The names that renderers give to the final image, in lower case. Blender's is `ViewLayer.Combined`.
const BEAUTY_LAYER_NAMES: [&str; 7] = ["", "combined", "beauty", "rgba", "rgb", "image", "finalimage"];
/// The channels of each model, in lower case, in order of preference.
const COLOR_MODEL_CHANNELS: [(ColorModel, [&str; 3]); 5] = [
    (ColorModel::Rgb, ["r", "g", "b"]),
    (ColorModel::Rgb, ["red", "green", "blue"]),
    (ColorModel::Xyz, ["x", "y", "z"]),
    (ColorModel::LuminanceChroma, ["ry", "y", "by"]),
    (ColorModel::Luminance, ["y"; 3]),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColorModel {
    Rgb,
    Xyz,
    LuminanceChroma,
    Luminance,
}

/// Indices into the channel list of one part.
#[derive(Clone, Copy)]
pub(super) struct ChannelSelection {
    pub part_index: usize,
    pub color_model: ColorModel,
    pub colors: [usize; 3],
    pub alpha: Option<usize>,
}

/// The evidence that a layer is the image, strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LayerRank {
    Beauty,
    /// Channels without a layer name, in a part that has another name than a beauty layer.
    DefaultLayerOfPart,
    Aov,
    OnlyChannelOfPart,
}

/// Returns the first layer of the best rank.
pub(super) fn select_channels(headers: &[Header]) -> Option<ChannelSelection> {
    let candidates = headers.iter().enumerate().flat_map(|(part_index, header)| list_candidates(part_index, header));
    candidates.min_by_key(|(rank, _)| *rank).map(|(_, selection)| selection)
}

fn list_candidates(part_index: usize, header: &Header) -> Vec<(LayerRank, ChannelSelection)> {
    let mut layers: BTreeMap<String, HashMap<String, usize>> = BTreeMap::new();
    for (index, channel) in header.channels.list.iter().enumerate() {
        let full_name = channel.name.to_string().to_ascii_lowercase();
        let (layer_name, channel_name) = full_name.rsplit_once('.').unwrap_or(("", &full_name));
        layers.entry(layer_name.to_owned()).or_default().insert(channel_name.to_owned(), index);
    }
    let part_name = header.own_attributes.layer_name.as_ref().map(ToString::to_string).unwrap_or_default();
    let is_beauty =
        |name: &str| BEAUTY_LAYER_NAMES.contains(&&*name.rsplit('.').next().unwrap_or(name).to_ascii_lowercase());

    let mut candidates = Vec::new();
    for (layer_name, channel_indices) in &layers {
        let rank = match &**layer_name {
            "" if !is_beauty(&part_name) => LayerRank::DefaultLayerOfPart,
            name if is_beauty(name) => LayerRank::Beauty,
            _ => LayerRank::Aov,
        };
        let alpha = channel_indices.get("a").or(channel_indices.get("alpha")).copied();
        for (color_model, names) in COLOR_MODEL_CHANNELS {
            // The X, Y and Z channels of an AOV are a vector, not a colour.
            if let [Some(&first), Some(&second), Some(&third)] = names.map(|name| channel_indices.get(name))
                && (color_model == ColorModel::Rgb || rank != LayerRank::Aov)
            {
                let colors = [first, second, third];
                candidates.push((rank, ChannelSelection { part_index, color_model, colors, alpha }));
            }
        }
    }
    if header.channels.list.len() == 1 {
        let selection =
            ChannelSelection { part_index, color_model: ColorModel::Luminance, colors: [0; 3], alpha: None };
        candidates.push((LayerRank::OnlyChannelOfPart, selection));
    }
    candidates
}
