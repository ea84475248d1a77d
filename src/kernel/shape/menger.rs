//! The Menger sponge, as a signed distance field.

use glam::{Vec3, Vec3Swizzles};

use super::sdf::SignedDistanceField;

/// The cube from -1 to 1, with `level_count` levels of square holes subtracted.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MengerSponge {
    pub level_count: u32,
}

impl SignedDistanceField for MengerSponge {
    fn eval_distance(&self, point: Vec3) -> f32 {
        let mut folded = point.abs();
        let mut distance = folded.max_element() - 1.0;
        let mut scale = 1.0;
        for _ in 0..self.level_count {
            // The holes of finer levels are too small to change the distance.
            if distance * 3.0 > scale {
                break;
            }
            // A point is in a hole if at least two of its coordinates are in the middle third.
            let median = folded.max(folded.yzx()).min_element();
            distance = distance.max((1.0 / 3.0 - median) * scale);
            folded = (folded * 3.0).min((folded * 3.0 - 2.0).abs());
            scale /= 3.0;
        }
        distance
    }

    fn half_extent(&self) -> f32 {
        1.0
    }

    fn min_step_size(&self) -> f32 {
        (0.05 / 3u32.pow(self.level_count) as f32).min(1e-3)
    }
}
