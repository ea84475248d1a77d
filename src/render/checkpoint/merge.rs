//! Merges the shards of a render.

use std::collections::BTreeMap;
use std::path::Path;

use super::contents::CheckpointContents;
use super::error::{CheckpointError, Refusal};
use super::loaded::Checkpoint;
use crate::imaging::{Denoiser, Look};
use crate::render::film::resolve::ResolveRequest;
use crate::render::film::{Film, PixelSums};
use crate::render::session::metadata;
use crate::render::session::summary::{self, Rendered};

/// Upper limit of the missing shards that a warning lists.
const MAX_LISTED_SHARDS: usize = 16;

/// The merged image of one or more checkpoints.
#[derive(Clone, Debug)]
pub struct Merged {
    /// Its seconds are sums over the shards, and a warning lists any shards that are missing.
    pub rendered: Rendered,
    /// The look that the first checkpoint was saved with.
    pub look: Look,
}

impl Checkpoint {
    /// Merges this with other shards of the same render, each weighted by its samples. They are read one at a time, and
    /// the scene's files are not needed. The image is denoised if this checkpoint's scene sets `film.denoise`.
    pub fn merge(self, others: &[impl AsRef<Path>], layers: bool) -> Result<Merged, CheckpointError> {
        let scene = self.contents.fingerprint.parse_scene();
        let denoiser = scene.map_err(|error| Refusal::from_corruption(error).with_path(&self.path))?.film.denoise;
        self.merge_with_denoiser(others, layers, denoiser)
    }

    /// Like [`Self::merge`], with `denoiser` instead of the scene's.
    pub fn merge_with_denoiser(
        mut self,
        others: &[impl AsRef<Path>],
        layers: bool,
        denoiser: Option<Denoiser>,
    ) -> Result<Merged, CheckpointError> {
        denoiser.map_or(Ok(()), Denoiser::check).map_err(|error| Refusal::NoDenoiser(error).with_path(&self.path))?;
        let count = self.contents.shard.count();
        let mut sources = BTreeMap::from([(self.contents.shard.number(), self.path.clone())]);
        if layers && self.contents.is_missing_aovs() {
            return Err(Refusal::NoLayers.with_path(&self.path));
        }
        for path in others.iter().map(AsRef::as_ref) {
            let other = Self::read(path)?.contents;
            self.check_mergeable(&other, layers).map_err(|refusal| refusal.with_path(path))?;
            if let Some(duplicate_path) = sources.insert(other.shard.number(), path.to_owned()) {
                return Err(Refusal::Duplicate(other.shard, duplicate_path).with_path(path));
            }
            let state = self.contents.state.to_mut();
            let other = other.state.into_owned();
            state.counters.merge(&other.counters);
            state.film.merge(other.film);
        }
        let mut merged =
            resolve_checkpoint(&self.contents, layers, denoiser).map_err(|refusal| refusal.with_path(&self.path))?;
        let missing = (1..=count).filter(|number| !sources.contains_key(number));
        let listed: Vec<_> = missing.take(MAX_LISTED_SHARDS).map(|number| number.to_string()).collect();
        if !listed.is_empty() {
            let ellipsis = if count as usize - sources.len() > listed.len() { ", ..." } else { "" };
            let merged_count = sources.len();
            let listed = listed.join(", ");
            let warning =
                format!("only {merged_count} of {count} shards, so the image is noisier; missing: {listed}{ellipsis}");
            merged.rendered.warnings.push(warning);
        }
        Ok(merged)
    }

    fn check_mergeable(&self, other: &CheckpointContents, layers: bool) -> Result<(), Refusal> {
        let reject = |difference| Err(Refusal::Foreign { first: self.path.clone(), difference });
        match other.fingerprint.find_difference(&self.contents.fingerprint).map_err(Refusal::from_corruption)? {
            Some(difference) => reject(difference),
            None if other.shard.count() != self.contents.shard.count() => reject("the number of shards".to_owned()),
            None if layers && other.is_missing_aovs() => Err(Refusal::NoLayers),
            None => Ok(()),
        }
    }
}

fn resolve_checkpoint(
    contents: &CheckpointContents,
    layers: bool,
    denoiser: Option<Denoiser>,
) -> Result<Merged, Refusal> {
    let film = &contents.state.film;
    if film.pixels.is_empty() {
        return Err(Refusal::Empty);
    }
    let mut scene = contents.fingerprint.parse_scene().map_err(Refusal::from_corruption)?;
    scene.film.denoise = denoiser;
    // For pixels that a time limit left without samples in every shard.
    let black = Film { pixels: vec![PixelSums { weight_sum: 1.0, ..PixelSums::default() }], ..Film::new([1, 1]) };
    let resolved = ResolveRequest { scene: &scene, film, preview: &black, denoiser, has_layers: layers }.resolve();
    let summary =
        summary::build_summary(&contents.state, &contents.light_names, Default::default(), scene.film.exposure);
    let mut rendered = Rendered::new(resolved, summary, metadata::describe_scene(&scene));
    if layers {
        contents.fingerprint.add_to_metadata(&mut rendered.metadata);
    }
    Ok(Merged { rendered, look: scene.film.look() })
}
