//! Resamples keyframes into transform keys that are dense enough for linear interpolation in the kernel.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::kernel::shape::{AnimatedTransform, TransformKey};
use crate::scene::limits::MAX_REVOLUTIONS;
use crate::scene::{Invalid, Keyframe, Scale, Transform};

/// Linear interpolation across this angle shrinks a shape by at most 0.015%.
const MAX_DEGREES_PER_KEY: f64 = 2.0;
/// Minimum keys between two keyframes when animated transforms compose, which curves trajectories even without
/// rotation.
const MIN_COMPOSITE_KEY_COUNT: f64 = 16.0;
const POLAR_DECOMPOSITION_ITERATIONS: u32 = 16;

/// One level of a transform hierarchy: `static_transform * keyframes(time)`.
#[derive(Clone, Copy, Debug)]
pub struct TransformNode<'a> {
    pub static_transform: DAffine3,
    pub keyframes: &'a [Keyframe],
}

/// A transform over the shutter interval. It has exactly one key if it is static.
#[derive(Clone, Debug, PartialEq)]
pub struct TransformTrack(pub Vec<TransformKey>);

impl TransformTrack {
    /// Builds the track of one keyframe list. `field_path` is its path in the scene, for errors.
    pub fn new(keyframes: &[Keyframe], shutter_interval: [f32; 2], field_path: &str) -> Result<Self, Invalid> {
        Self::from_hierarchy(
            &[TransformNode { static_transform: DAffine3::IDENTITY, keyframes }],
            shutter_interval,
            field_path,
        )
    }

    /// Builds the track of the composition of `nodes`, outermost first.
    pub fn from_hierarchy(nodes: &[TransformNode], [open, close]: [f32; 2], field_path: &str) -> Result<Self, Invalid> {
        let keyframe_times = nodes.iter().flat_map(|node| node.keyframes).map(|keyframe| keyframe.time as f32);
        let mut breakpoints: Vec<f32> = keyframe_times.filter(|&time| open < time && time < close).collect();
        breakpoints.extend([open, close]);
        breakpoints.sort_by(f32::total_cmp);

        let mut times = vec![open];
        let mut revolution_count = 0.0;
        for span in breakpoints.windows(2) {
            let [start, end] = [span[0], span[1]].map(f64::from);
            let changes = nodes.iter().map(|node| [start, end].map(|time| interpolate_keyframes(node.keyframes, time)));
            let changes: Vec<_> = changes.filter(|[before, after]| before != after).collect();
            let degrees: f64 = changes.iter().map(|[before, after]| compute_max_rotation_degrees(before, after)).sum();
            revolution_count += degrees / 360.0;
            if revolution_count > MAX_REVOLUTIONS {
                return Err(Invalid::new(
                    field_path,
                    format!("turns more than {MAX_REVOLUTIONS} times while the shutter is open"),
                ));
            }
            let is_composite = changes.len() > 1 || changes.iter().any(|[before, after]| before.matrix != after.matrix);
            let step_count =
                (degrees / MAX_DEGREES_PER_KEY).ceil().max(if is_composite { MIN_COMPOSITE_KEY_COUNT } else { 1.0 });
            times.extend(
                (1..=step_count as u32).map(|step| (start + (end - start) * f64::from(step) / step_count) as f32),
            );
        }
        times.dedup();

        let key = |&time: &f32| {
            let affine = compose_transforms(nodes, time.into());
            TransformKey { time, world_from_shape: affine.matrix3.as_mat3(), translation: affine.translation.as_vec3() }
        };
        let mut keys: Vec<TransformKey> = times.iter().map(key).collect();
        if keys.iter().all(|key| TransformKey { time: open, ..*key } == keys[0]) {
            keys.truncate(1);
        }
        Ok(Self(keys))
    }

    pub fn as_view(&self) -> AnimatedTransform<'_> {
        AnimatedTransform(&self.0)
    }
}

/// Returns the exact composition of `nodes`, outermost first, at `time`.
pub fn compose_transforms(nodes: &[TransformNode], time: f64) -> DAffine3 {
    nodes.iter().fold(DAffine3::IDENTITY, |outer, node| match node.keyframes {
        [] => outer * node.static_transform,
        keyframes => outer * node.static_transform * interpolate_keyframes(keyframes, time).affine(),
    })
}

/// Returns the transform at `time`, clamped to the first and last keyframes.
pub fn interpolate_keyframes(keyframes: &[Keyframe], time: f64) -> Transform {
    let (earlier, later) = keyframes.split_at(keyframes.partition_point(|keyframe| keyframe.time <= time));
    let (Some(start), Some(end)) = (earlier.last(), later.first()) else {
        return earlier.last().or(later.first()).map(Keyframe::transform).unwrap_or_default();
    };
    let fraction = (time - start.time) / (end.time - start.time);
    let lerp = |start: [f64; 3], end: [f64; 3]| std::array::from_fn(|i| start[i] + (end[i] - start[i]) * fraction);
    let matrix = if start.matrix == end.matrix {
        start.matrix
    } else {
        Some(Transform::affine_to_rows(
            PolarDecomposition::from_transform(&start.transform())
                .interpolate_transform(&PolarDecomposition::from_transform(&end.transform()), fraction),
        ))
    };
    Transform {
        position: lerp(start.position, end.position),
        rotate: lerp(start.rotate, end.rotate),
        scale: Scale(lerp(start.scale.0, end.scale.0)),
        matrix,
    }
}

/// Returns an upper bound on the rotation angle between `start` and `end`.
fn compute_max_rotation_degrees(start: &Transform, end: &Transform) -> f64 {
    let euler_degrees = (DVec3::from(end.rotate) - DVec3::from(start.rotate)).abs().element_sum();
    euler_degrees
        + PolarDecomposition::from_transform(start)
            .rotation
            .angle_between(PolarDecomposition::from_transform(end).rotation)
            .to_degrees()
}

/// A transform's `matrix` as translation × rotation × stretch (Shoemake and Duff 1992).
struct PolarDecomposition {
    stretch: DMat3,
    rotation: DQuat,
    translation: DVec3,
}

impl PolarDecomposition {
    fn from_transform(transform: &Transform) -> Self {
        let affine = Transform { matrix: transform.matrix, ..Transform::default() }.affine();
        // Newton iteration, normalised to unit determinant at each step so that it converges quickly at any scale.
        let mut orthogonal = affine.matrix3;
        for _ in 0..if transform.matrix.is_some() { POLAR_DECOMPOSITION_ITERATIONS } else { 0 } {
            orthogonal *= orthogonal.determinant().cbrt().recip();
            orthogonal = (orthogonal + orthogonal.inverse().transpose()) * 0.5;
        }
        let rotation = DQuat::from_mat3(&orthogonal).normalize();
        Self { stretch: orthogonal.transpose() * affine.matrix3, rotation, translation: affine.translation }
    }

    fn interpolate_transform(&self, other: &Self, fraction: f64) -> DAffine3 {
        let stretch = self.stretch * (1.0 - fraction) + other.stretch * fraction;
        let linear = DMat3::from_quat(self.rotation.slerp(other.rotation, fraction)) * stretch;
        DAffine3::from_mat3_translation(linear, self.translation.lerp(other.translation, fraction))
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    fn build_rotation_keyframes(degrees: f64) -> [Keyframe; 2] {
        [Keyframe::default(), Keyframe { time: 1.0, rotate: [0.0, 0.0, degrees], ..Keyframe::default() }]
    }

    fn assert_circular_trajectory(keyframes: &[Keyframe], degrees: f32) {
        let track = TransformTrack::new(keyframes, [0.0, 1.0], "keyframes").unwrap();
        for time in (0..=997).map(|step| step as f32 / 997.0) {
            let (sin, cos) = (degrees * time).to_radians().sin_cos();
            let tip = track.as_view().interpolate_affine(time).transform_point3(Vec3::X);
            assert!(tip.distance(Vec3::new(cos, sin, 0.0)) < 2e-4, "{degrees} degrees at {time}: {tip}");
        }
    }

    #[test]
    fn rotation_preserves_radius_for_any_angle() {
        assert_circular_trajectory(&build_rotation_keyframes(90.0), 90.0);
        assert_circular_trajectory(&build_rotation_keyframes(720.0), 720.0);
    }

    #[test]
    fn matrix_keyframes_interpolate_as_rotations() {
        let as_matrix = |key: Keyframe| Keyframe::new(key.time, Transform::from_affine(key.transform().affine()));
        assert_circular_trajectory(&build_rotation_keyframes(150.0).map(as_matrix), 150.0);
    }

    #[test]
    fn track_is_static_outside_keyframes_or_for_zero_duration() {
        for shutter_interval in [[2.0, 3.0], [1.0, 1.0]] {
            let track = TransformTrack::new(&build_rotation_keyframes(90.0), shutter_interval, "keyframes").unwrap();
            assert!(!track.as_view().is_animated());
            assert!(track.as_view().interpolate_affine(0.0).transform_point3(Vec3::X).distance(Vec3::Y) < 1e-6);
        }
    }

    #[test]
    fn too_many_revolutions_are_rejected() {
        assert_eq!(TransformTrack::new(&build_rotation_keyframes(1e12), [0.0, 1.0], "here").unwrap_err().path, "here");
    }
}
