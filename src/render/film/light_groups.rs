//! The sums of the light groups.

use glam::DVec3;
use rayon::prelude::*;

use crate::imaging::Layer;
use crate::render::batch::{BatchOutput, MIN_CHUNK_LEN};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LightGroupSums {
    /// Empty unless the scene names a light group.
    pub names: Vec<String>,
    /// For each pixel, the weighted radiance sum of each group. Empty until a batch has AOVs.
    pub sums: Vec<[f64; 3]>,
}

impl LightGroupSums {
    pub(super) fn accumulate_batch(&mut self, output: &BatchOutput, weight: f64) {
        if self.names.is_empty() {
            return;
        }
        self.sums.resize(output.light_groups.len(), [0.0; 3]);
        self.sums.par_iter_mut().enumerate().with_min_len(MIN_CHUNK_LEN).for_each(|(index, sum)| {
            let sample_count = output.pixels[index / self.names.len()].sample_count;
            if sample_count > 0 {
                *sum =
                    (DVec3::from(*sum) + output.estimate_light_group(index, sample_count).as_dvec3() * weight).into();
            }
        });
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.sums.truncate(other.sums.len());
        for (sum, &other) in self.sums.iter_mut().zip(&other.sums) {
            *sum = (DVec3::from(*sum) + DVec3::from(other)).into();
        }
    }

    /// `resolve_pixel` takes a pixel index, a group index, and their sum, which is zero before the first batch.
    pub(super) fn resolve_layers(
        &self,
        pixel_count: usize,
        resolve_pixel: impl Fn(usize, usize, DVec3) -> [f32; 3] + Sync,
    ) -> Vec<Layer> {
        let resolve_group = |(group, name): (usize, &String)| {
            let get_sum = |index: usize| self.sums.get(index * self.names.len() + group).copied().unwrap_or_default();
            let pixels: Vec<_> = (0..pixel_count)
                .into_par_iter()
                .map(|index| resolve_pixel(index, group, get_sum(index).into()))
                .collect();
            Layer::rgb(&format!("light_{name}"), &pixels)
        };
        self.names.iter().enumerate().map(resolve_group).collect()
    }
}
