//! The body of a version-2 file: a version-1 body, then the path guide, encoded by postcard.
//!
//! As in version 1, the stored types are the format and never change.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::contents::CheckpointContents;
use super::error::Refusal;
use super::v1;
use crate::kernel::integrator::guiding::{GuideCell, GuideNode, LobeMixture};
use crate::render::adaptive::path_guiding::PathGuide;

#[derive(Serialize, Deserialize)]
struct StoredGuide {
    /// The axis, split and index of each node.
    nodes: Vec<(u32, f32, u32)>,
    cells: Vec<StoredCell>,
    log_variance_reduction: f64,
}

#[derive(Serialize, Deserialize)]
struct StoredCell {
    mixture: StoredMixture,
    probability: f32,
    nee_probability: f32,
    sky_mixture: StoredMixture,
    sky_sample_count: u32,
}

#[derive(Serialize, Deserialize)]
struct StoredMixture {
    pivot: [f32; 3],
    axes: [[f32; 8]; 3],
    parallax: [f32; 8],
    sharpness: [f32; 8],
    weights: [f32; 8],
    peak_pdfs: [f32; 8],
}

impl From<LobeMixture> for StoredMixture {
    fn from(LobeMixture { pivot, axes, parallax, sharpness, weights, peak_pdfs }: LobeMixture) -> Self {
        Self { pivot: pivot.into(), axes, parallax, sharpness, weights, peak_pdfs }
    }
}

impl From<StoredMixture> for LobeMixture {
    fn from(StoredMixture { pivot, axes, parallax, sharpness, weights, peak_pdfs }: StoredMixture) -> Self {
        Self { pivot: pivot.into(), axes, parallax, sharpness, weights, peak_pdfs }
    }
}

impl From<&GuideCell> for StoredCell {
    fn from(&GuideCell { mixture, probability, nee_probability, sky_mixture, sky_sample_count }: &GuideCell) -> Self {
        Self {
            mixture: mixture.into(),
            probability,
            nee_probability,
            sky_mixture: sky_mixture.into(),
            sky_sample_count,
        }
    }
}

impl From<StoredCell> for GuideCell {
    fn from(StoredCell { mixture, probability, nee_probability, sky_mixture, sky_sample_count }: StoredCell) -> Self {
        Self {
            mixture: mixture.into(),
            probability,
            nee_probability,
            sky_mixture: sky_mixture.into(),
            sky_sample_count,
        }
    }
}

pub(super) fn encode(contents: &CheckpointContents, writer: &mut impl Write) -> io::Result<()> {
    v1::encode(contents, writer)?;
    let PathGuide { nodes, cells, log_variance_reduction } = &contents.state.adaptive_state.path_guide;
    let stored = StoredGuide {
        nodes: nodes.iter().map(|node| (node.axis, node.split, node.index)).collect(),
        cells: cells.iter().map(Into::into).collect(),
        log_variance_reduction: *log_variance_reduction,
    };
    writer.write_all(&postcard::to_stdvec(&stored).map_err(io::Error::other)?)
}

pub(super) fn decode(bytes: &mut &[u8]) -> Result<CheckpointContents<'static>, Refusal> {
    let mut contents = v1::decode(bytes)?;
    let StoredGuide { nodes, cells, log_variance_reduction } = v1::read_value(bytes)?;
    contents.state.to_mut().adaptive_state.path_guide = PathGuide {
        nodes: nodes.into_iter().map(|(axis, split, index)| GuideNode { axis, split, index }).collect(),
        cells: cells.into_iter().map(Into::into).collect(),
        log_variance_reduction,
    };
    Ok(contents)
}
