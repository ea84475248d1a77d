//! The stored sums of a pixel. Postcard stores the fields by position, so their order and types are the format.

use serde::{Deserialize, Serialize};

use crate::render::film::{AovSums, PixelSums};

#[derive(Serialize, Deserialize)]
pub(in crate::render::checkpoint) struct StoredPixel {
    radiance_sum: [f64; 3],
    weight_sum: f64,
    squared_radiance_sum: f64,
    alpha_sum: f64,
    batch_count: u32,
    sample_count: u32,
    sample_sum: f32,
    squared_sample_sum: f32,
    cost_sum: f32,
}

impl From<PixelSums> for StoredPixel {
    fn from(sums: PixelSums) -> Self {
        Self {
            radiance_sum: sums.radiance_sum,
            weight_sum: sums.weight_sum,
            squared_radiance_sum: sums.squared_radiance_sum,
            alpha_sum: sums.alpha_sum,
            batch_count: sums.batch_count,
            sample_count: sums.sample_count,
            sample_sum: sums.sample_sum,
            squared_sample_sum: sums.squared_sample_sum,
            cost_sum: sums.cost_sum,
        }
    }
}

impl From<StoredPixel> for PixelSums {
    fn from(sums: StoredPixel) -> Self {
        Self {
            radiance_sum: sums.radiance_sum,
            weight_sum: sums.weight_sum,
            squared_radiance_sum: sums.squared_radiance_sum,
            alpha_sum: sums.alpha_sum,
            batch_count: sums.batch_count,
            sample_count: sums.sample_count,
            sample_sum: sums.sample_sum,
            squared_sample_sum: sums.squared_sample_sum,
            cost_sum: sums.cost_sum,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(in crate::render::checkpoint) struct StoredAovs {
    light_path_aovs: [[f64; 3]; 4],
    albedo: [f32; 3],
    normal: [f32; 3],
    depth: f32,
    feature_weight: f32,
}

impl From<AovSums> for StoredAovs {
    fn from(sums: AovSums) -> Self {
        Self {
            light_path_aovs: sums.light_path_aovs,
            albedo: sums.albedo,
            normal: sums.normal,
            depth: sums.depth,
            feature_weight: sums.feature_weight,
        }
    }
}

impl From<StoredAovs> for AovSums {
    fn from(sums: StoredAovs) -> Self {
        Self {
            light_path_aovs: sums.light_path_aovs,
            albedo: sums.albedo,
            normal: sums.normal,
            depth: sums.depth,
            feature_weight: sums.feature_weight,
        }
    }
}
