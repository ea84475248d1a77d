//! The body of a version-1 file: a [`Header`], then four lists, all encoded by postcard.
//!
//! The types here are the format, and never change. When the renderer's own types do, only the conversions follow.
//! The adaptive state and the counters are stored as RON, so their field names are part of the format. A change to the
//! bytes written is a new version, in a module of its own.

mod adaptive_state;
mod counters;
pub(super) mod film;

use std::borrow::Cow;
use std::io::{self, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::adaptive_state::StoredAdaptiveState;
use self::counters::StoredCounters;
use self::film::{StoredAovs, StoredPixel};
use super::contents::CheckpointContents;
use super::error::Refusal;
use super::fingerprint::{Asset, Fingerprint};
use crate::render::film::Film;
use crate::render::session::shard::Shard;
use crate::render::session::state::SessionState;

/// Larger than any encoded list item.
const MAX_ITEM_BYTES: usize = 256;

#[derive(Serialize, Deserialize)]
struct Header {
    scene: String,
    /// The file name and hash of each asset.
    assets: Vec<(String, Option<u128>)>,
    /// The shard's number and the shard count.
    shard: [u32; 2],
    light_names: Vec<String>,
    resolution: [u32; 2],
    adaptive_state: String,
    counters: String,
}

pub(super) fn encode(contents: &CheckpointContents, writer: &mut impl Write) -> io::Result<()> {
    let CheckpointContents { fingerprint, shard, light_names, state } = contents;
    let SessionState {
        film: Film { resolution, pixels, aovs, .. },
        adaptive_state,
        sample_densities,
        rel_mse_weights,
        counters,
    } = &**state;
    let get_file_name = |asset: &Asset| asset.path.file_name().unwrap_or_default().display().to_string();
    let header = Header {
        scene: fingerprint.scene_ron.clone(),
        assets: fingerprint.assets.iter().map(|asset| (get_file_name(asset), asset.hash)).collect(),
        shard: [shard.number(), shard.count()],
        light_names: light_names.to_vec(),
        resolution: *resolution,
        adaptive_state: ron::to_string(&StoredAdaptiveState::from(adaptive_state)).map_err(io::Error::other)?,
        counters: ron::to_string(&StoredCounters::from(counters)).map_err(io::Error::other)?,
    };
    writer.write_all(&postcard::to_stdvec(&header).map_err(io::Error::other)?)?;
    write_list::<StoredPixel, _>(pixels, writer)?;
    write_list::<StoredAovs, _>(aovs, writer)?;
    write_list::<f32, _>(sample_densities, writer)?;
    write_list::<f32, _>(rel_mse_weights, writer)
}

pub(super) fn decode(bytes: &mut &[u8]) -> Result<CheckpointContents<'static>, Refusal> {
    let Header { scene, assets, shard: [number, count], light_names, resolution, adaptive_state, counters } =
        read_value(bytes)?;
    let assets = assets.into_iter().map(|(path, hash)| Asset { path: path.into(), hash }).collect();
    let pixels = read_list::<StoredPixel, _>(bytes)?;
    let aovs = read_list::<StoredAovs, _>(bytes)?;
    let state = SessionState {
        film: Film { pixels, aovs, ..Film::new(resolution) },
        sample_densities: read_list::<f32, _>(bytes)?,
        rel_mse_weights: read_list::<f32, _>(bytes)?,
        adaptive_state: ron::from_str::<StoredAdaptiveState>(&adaptive_state).map_err(Refusal::from_corruption)?.into(),
        counters: ron::from_str::<StoredCounters>(&counters).map_err(Refusal::from_corruption)?.into(),
    };
    Ok(CheckpointContents {
        fingerprint: Cow::Owned(Fingerprint { scene_ron: scene, assets }),
        shard: Shard::new(number, count).ok_or_else(|| Refusal::from_corruption("its shard number is out of range"))?,
        light_names: Cow::Owned(light_names),
        state: Cow::Owned(state),
    })
}

/// Converts one item at a time, as a copy of a large film might not fit in memory.
pub(super) fn write_list<Stored: Serialize + From<T>, T: Copy>(items: &[T], writer: &mut impl Write) -> io::Result<()> {
    let mut buffer = [0; MAX_ITEM_BYTES];
    writer.write_all(postcard::to_slice(&items.len(), &mut buffer).map_err(io::Error::other)?)?;
    items.iter().try_for_each(|&item| {
        writer.write_all(postcard::to_slice(&Stored::from(item), &mut buffer).map_err(io::Error::other)?)
    })
}

pub(super) fn read_list<Stored: DeserializeOwned + Into<T>, T>(bytes: &mut &[u8]) -> Result<Vec<T>, Refusal> {
    (0..read_value::<usize>(bytes)?).map(|_| read_value::<Stored>(bytes).map(Into::into)).collect()
}

pub(super) fn read_value<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, Refusal> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(Refusal::from_corruption)?;
    *bytes = rest;
    Ok(value)
}
