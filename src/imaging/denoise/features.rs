//! The feature buffers, and the distance between the features of two pixels.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::estimate::Triple;
use super::input::PixelFeatures;
use super::parameters::FEATURE_TOLERANCES;
use super::planes::{LANE_COUNT, MARGIN, Planes, Position, Size, build_planes};

/// Far from the logarithm of any depth.
const BACKGROUND_LOG_DEPTH: f32 = 100.0;
/// The index of the depth among the three features: albedo, normal and depth.
const DEPTH_INDEX: usize = 2;

pub(super) struct Features {
    /// The square root of the albedo, the normal, and the logarithm of the depth.
    values: Planes<7>,
    /// Each feature's squared gradient, from the smaller one-sided differences. It is large in a pixel that an edge
    /// crosses, but not beside it.
    squared_gradients: Planes<3>,
    /// 1 for each column of the image, and 0 in its margins.
    column_mask: Vec<f32>,
}

/// The features of the pixels that are being filtered.
pub(super) struct CenterFeatures<'a, S: Simd> {
    features: &'a Features,
    values: [f32x8<S>; 7],
    inverse_tolerances: Triple<S>,
}

#[inline(always)]
fn compute_squared_differences<S: Simd>(a: [f32x8<S>; 7], b: [f32x8<S>; 7]) -> [f32x8<S>; 3] {
    [
        (Triple([a[0], a[1], a[2]]) - Triple([b[0], b[1], b[2]])).length_squared(),
        (Triple([a[3], a[4], a[5]]) - Triple([b[3], b[4], b[5]])).length_squared(),
        (a[6] - b[6]) * (a[6] - b[6]),
    ]
}

impl Features {
    pub fn new(size: Size, get_features: &(dyn Fn(usize) -> PixelFeatures + Sync)) -> Self {
        let values = Planes::from_pixels(size, |index| {
            let PixelFeatures { albedo, normal: [x, y, z], depth } = get_features(index);
            let [red, green, blue] = albedo.map(|value| value.max(0.0).sqrt());
            [red, green, blue, x, y, z, if depth.is_normal() { depth.abs().ln() } else { BACKGROUND_LOG_DEPTH }]
        });
        let squared_gradients = build_planes!(size, |position| {
            let center = values.load(position);
            let mut sums = [position.splat(0.0); 3];
            for [x, y] in [[1, 0], [0, 1]] {
                let forward = compute_squared_differences(center, values.load(position.offset_by(x, y)));
                let backward = compute_squared_differences(center, values.load(position.offset_by(-x, -y)));
                for feature in 0..3 {
                    sums[feature] += forward[feature].min(backward[feature]);
                }
            }
            sums
        });
        let columns = MARGIN..MARGIN + size.width;
        let column_mask = (0..columns.end + MARGIN + LANE_COUNT).map(|x| columns.contains(&x).into()).collect();
        Self { values, squared_gradients, column_mask }
    }

    #[inline(always)]
    pub fn load_column_mask<S: Simd>(&self, position: Position<S>) -> f32x8<S> {
        f32x8::from_slice(position.simd, &self.column_mask[MARGIN.wrapping_add_signed(position.x)..][..LANE_COUNT])
    }

    #[inline(always)]
    pub fn load_albedo<S: Simd>(&self, position: Position<S>) -> Triple<S> {
        let [red, green, blue, ..] = self.values.load(position);
        Triple([red * red, green * green, blue * blue])
    }

    /// `step` is the spacing of the taps in pixels, and `tolerance_scale` multiplies the constant tolerances.
    #[inline(always)]
    pub fn load_center<S: Simd>(
        &self,
        position: Position<S>,
        step: isize,
        tolerance_scale: f32,
    ) -> CenterFeatures<'_, S> {
        let mut inverse_tolerances = self.squared_gradients.load(position);
        // The depth of a plane changes in proportion to the distance between taps.
        inverse_tolerances[DEPTH_INDEX] *= (step * step) as f32;
        for (value, tolerance) in inverse_tolerances.iter_mut().zip(&FEATURE_TOLERANCES) {
            *value = (*value * tolerance.per_squared_gradient + tolerance.constant * tolerance_scale).recip();
        }
        CenterFeatures {
            features: self,
            values: self.values.load(position),
            inverse_tolerances: Triple(inverse_tolerances),
        }
    }
}

impl<S: Simd> CenterFeatures<'_, S> {
    #[inline(always)]
    pub fn compute_distance(&self, tap: Position<S>) -> f32x8<S> {
        Triple(compute_squared_differences(self.values, self.features.values.load(tap))).dot(self.inverse_tolerances)
    }
}
