//! An opened glTF file, and the state of its nodes at a given time.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::{DAffine3, DVec3, DVec4};

use super::animation::{Animation, Track};
use super::document::Document;
use super::json::Mesh;
use super::nodes::{NodeHierarchy, TrsTransform, compute_local_transform};
use super::value::Integer;
use crate::formats::asset::{ParseResult, read_regular_file};

/// Replaces the zero scale with which an animation hides a node, so that the transform stays invertible.
pub(super) const MIN_ANIMATED_SCALE: f64 = 1e-6;

pub(in crate::formats) struct GltfFile {
    pub(super) document: Document,
    pub(super) hierarchy: NodeHierarchy,
    pub(super) animation: Animation,
}

/// The translation, rotation and scale tracks of one node.
pub(super) type TransformTracks<'a> = [Option<&'a Track>; 3];

impl GltfFile {
    pub fn open(path: &Path) -> ParseResult<Self> {
        Self::parse(&read_regular_file(path)?, path)
    }

    pub fn parse(bytes: &[u8], path: &Path) -> ParseResult<Self> {
        let document = Document::parse(bytes, path)?;
        Ok(Self { hierarchy: NodeHierarchy::new(&document.root)?, animation: Animation::read(&document)?, document })
    }

    /// Returns the paths of the external buffers and images.
    pub fn list_companion_files(&self) -> Vec<PathBuf> {
        self.document.list_companion_files()
    }

    pub fn has_animation(&self) -> bool {
        self.document.has_animation()
    }

    /// Returns whether the file animates something that keyframes and posed meshes cannot express.
    pub fn has_property_animation(&self) -> bool {
        self.animation.has_property_tracks()
    }

    pub(super) fn get_transform_tracks(&self, node: Integer) -> TransformTracks<'_> {
        ["translation", "rotation", "scale"].map(|name| self.animation.get_track(&format!("/nodes/{node}/{name}")))
    }

    /// `tracks` must be those of `node`.
    pub(super) fn eval_local_transform(&self, node: Integer, tracks: TransformTracks, time: f64) -> DAffine3 {
        let json = &self.document.root.nodes[node.0];
        if tracks.iter().all(Option::is_none) {
            return compute_local_transform(json);
        }
        let [translation, rotation, scale] = tracks.map(|track| track.map(|track| track.eval(time)));
        let trs = TrsTransform::from_node(json);
        let scale = scale.map_or(trs.scale, |value| DVec3::from_slice(&value));
        let trs = TrsTransform {
            translation: translation.map_or(trs.translation, |value| DVec3::from_slice(&value)),
            rotation: rotation.map_or(trs.rotation, |value| DVec4::from_slice(&value)),
            scale: scale.map(|factor| factor.abs().max(MIN_ANIMATED_SCALE).copysign(factor)),
        };
        trs.to_affine()
    }

    /// Returns the world transform of each of `nodes` at `time`, or without animation if `time` is `None`.
    pub(super) fn eval_world_transforms(&self, nodes: &[Integer], time: Option<f64>) -> ParseResult<Vec<DAffine3>> {
        let mut cache = BTreeMap::new();
        let eval_transform = |&node: &Integer| {
            self.document.root.nodes.get(node)?;
            let Some(time) = time else { return Ok(self.hierarchy.static_transforms[node.0]) };
            let ancestors = std::iter::successors(Some(node), |node| self.hierarchy.parents[node.0]);
            let uncached_nodes: Vec<_> = ancestors.take_while(|node| !cache.contains_key(node)).collect();
            for node in uncached_nodes.into_iter().rev() {
                let parent = self.hierarchy.parents[node.0].map_or(DAffine3::IDENTITY, |parent| cache[&parent]);
                cache.insert(node, parent * self.eval_local_transform(node, self.get_transform_tracks(node), time));
            }
            Ok(cache[&node])
        };
        nodes.iter().map(eval_transform).collect()
    }

    /// Returns whether the morph weights of `node` can differ from those of its mesh.
    pub(super) fn has_own_morph_weights(&self, node: Integer) -> bool {
        let pointer = format!("/nodes/{node}/weights");
        self.document.root.nodes[node.0].weights.is_some()
            || self.animation.get_track(&pointer).is_some()
            || self.animation.find_nested_tracks(&pointer).next().is_some()
    }

    /// Returns the weights of the morph targets of `mesh` in `node` at `time`, or without animation if it is `None`.
    pub(super) fn eval_morph_weights(&self, node: Integer, mesh: &Mesh, time: Option<f64>) -> Vec<f32> {
        let mut weights = self.document.root.nodes[node.0].weights.as_ref().unwrap_or(&mesh.weights).clone();
        let Some(time) = time else { return weights };
        let pointer = format!("/nodes/{node}/weights");
        if let Some(track) = self.animation.get_track(&pointer) {
            weights = track.eval(time).into_iter().map(|weight| weight as f32).collect();
        }
        weights.resize(mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0), 0.0);
        for (path, track) in self.animation.find_nested_tracks(&pointer) {
            if let Some(weight) = path.parse().ok().and_then(|index: usize| weights.get_mut(index)) {
                *weight = track.eval(time)[0] as f32;
            }
        }
        weights
    }

    pub(super) fn get_visibility_track(&self, node: Integer) -> Option<&Track> {
        self.animation.get_track(&format!("/nodes/{node}/extensions/KHR_node_visibility/visible"))
    }

    /// Returns whether `KHR_node_visibility` hides `node` itself at `time`, or without animation if it is `None`.
    pub(super) fn is_node_hidden(&self, node: Integer, time: Option<f64>) -> bool {
        let Some(visibility) = &self.document.root.nodes[node.0].extensions.visibility else { return false };
        match self.get_visibility_track(node).zip(time) {
            Some((track, time)) => track.eval(time)[0] == 0.0,
            None => visibility.visible == Some(false),
        }
    }
}
