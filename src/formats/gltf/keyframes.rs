//! Node animation, baked into keyframes in world space.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::file::{GltfFile, MIN_ANIMATED_SCALE};
use super::nodes::make_invertible;
use super::value::Integer;
use crate::formats::asset::ParseResult;
use crate::scene::limits::MAX_GLTF_TRANSFORM_SAMPLES;
use crate::scene::{Keyframe, Scale, Transform};

/// A shear matrix whose entries are within this tolerance of the identity is dropped.
const SHEAR_TOLERANCE: f64 = 1e-9;

pub(super) struct KeyframeBaker<'a> {
    file: &'a GltfFile,
    /// Whether the world transform of each node is animated.
    is_animated: Vec<bool>,
    remaining_pose_count: usize,
}

/// The position and orientation of a camera or light. The scale of its node is discarded.
pub(super) struct RigidTransform {
    pub position: DVec3,
    pub forward: DVec3,
    pub up: DVec3,
    pub keyframes: Vec<Keyframe>,
}

impl<'a> KeyframeBaker<'a> {
    pub fn new(file: &'a GltfFile) -> Self {
        let is_animated =
            file.hierarchy.propagate_flag(|node| file.get_transform_tracks(node).iter().any(Option::is_some));
        Self { file, is_animated, remaining_pose_count: MAX_GLTF_TRANSFORM_SAMPLES }
    }

    /// Returns the world-space keyframes of an item at `node_from_item` in `node`, or none if the node is static.
    pub fn bake_keyframes(&mut self, node: Integer, node_from_item: DAffine3) -> ParseResult<Vec<Keyframe>> {
        let file = self.file;
        let hierarchy = &file.hierarchy;
        let animated_ancestors: Vec<_> = std::iter::successors(Some(node), |node| hierarchy.parents[node.0])
            .take_while(|node| self.is_animated[node.0])
            .map(|node| (node, file.get_transform_tracks(node)))
            .collect();
        let Some(&(top_node, _)) = animated_ancestors.last() else { return Ok(Vec::new()) };
        let world_from_static_parent =
            hierarchy.parents[top_node.0].map_or(DAffine3::IDENTITY, |parent| hierarchy.static_transforms[parent.0]);

        let tracks = animated_ancestors.iter().flat_map(|(_, tracks)| tracks.iter().flatten());
        let mut times: Vec<f64> =
            tracks.flat_map(|track| track.generate_sample_times()).take(MAX_GLTF_TRANSFORM_SAMPLES + 1).collect();
        times.sort_by(f64::total_cmp);
        let sample_count = times.len();
        times.dedup();
        let pose_count = sample_count.max(times.len() * animated_ancestors.len());
        self.remaining_pose_count = (self.remaining_pose_count.checked_sub(pose_count))
            .ok_or_else(|| format!("its animation takes more than the limit of {MAX_GLTF_TRANSFORM_SAMPLES} poses"))?;

        let mut angles = DVec3::ZERO;
        let keyframes = times.into_iter().map(|time| {
            let local_transforms =
                animated_ancestors.iter().rev().map(|&(node, tracks)| file.eval_local_transform(node, tracks, time));
            let world_from_item = local_transforms.fold(world_from_static_parent, |a, b| a * b) * node_from_item;
            let collapsed = DAffine3 { matrix3: DMat3::IDENTITY * MIN_ANIMATED_SCALE, ..world_from_item };
            let transform = decompose_affine(make_invertible(world_from_item).unwrap_or(collapsed), angles);
            angles = transform.rotate.into();
            Keyframe::new(time, transform)
        });
        Ok(keyframes.collect())
    }

    /// Returns `None` if `node` is static and scaled to a line or a point.
    pub fn bake_rigid_transform(&mut self, node: Integer) -> ParseResult<Option<RigidTransform>> {
        let mut keyframes = self.bake_keyframes(node, DAffine3::IDENTITY)?;
        for keyframe in &mut keyframes {
            keyframe.scale = Scale::default();
            keyframe.matrix = None;
        }
        let static_transform =
            if keyframes.is_empty() { self.file.hierarchy.static_transforms[node.0] } else { DAffine3::IDENTITY };
        Ok(make_invertible(static_transform).map(|DAffine3 { matrix3, translation }| RigidTransform {
            position: translation,
            forward: -matrix3.z_axis.normalize(),
            up: matrix3.y_axis.normalize(),
            keyframes,
        }))
    }
}

/// Decomposes `affine` into translation, rotation, scale and residual shear, for interpolation. Of the equivalent Euler
/// angles, it chooses those nearest to `previous_angles`.
fn decompose_affine(affine: DAffine3, previous_angles: DVec3) -> Transform {
    let linear = affine.matrix3;
    let z = linear.z_axis.normalize_or(DVec3::Z);
    let x = linear.y_axis.cross(z).normalize_or(z.any_orthonormal_vector());
    let rotation = DMat3::from_cols(x, z.cross(x), z);
    let stretch = rotation.transpose() * linear;
    let scale = DVec3::new(stretch.x_axis.x, stretch.y_axis.y, stretch.z_axis.z);
    let shear = DMat3::from_diagonal(scale.recip()) * stretch;
    let matrix = (!shear.abs_diff_eq(DMat3::IDENTITY, SHEAR_TOLERANCE))
        .then(|| [0, 1, 2].map(|row| shear.row(row).extend(0.0).into()));

    let angles = DVec3::from(Transform::quat_to_euler_degrees(DQuat::from_mat3(&rotation).normalize()));
    let equivalent_angles = DVec3::new(angles.x + 180.0, 180.0 - angles.y, angles.z + 180.0);
    let [a, b] =
        [angles, equivalent_angles].map(|angles| angles + ((previous_angles - angles) / 360.0).round() * 360.0);
    let rotate = if a.distance(previous_angles) <= b.distance(previous_angles) { a } else { b };
    Transform { position: affine.translation.into(), rotate: rotate.into(), scale: Scale(scale.into()), matrix }
}
