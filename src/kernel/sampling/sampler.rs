//! Per-path sample generation by padding: each set of four dimensions is an independently shuffled and scrambled Sobol
//! sequence (Burley, "Practical Hash-based Owen Scrambling", 2020).

use glam::{Vec2, Vec4};

use super::rng::{Rng, bits_to_unit_float, hash_pair, mix_bits};
use super::sobol;

/// The distribution of the samples within a pixel. Except with `Center`, each sample is uniform over the pixel and
/// independent of the sample count, so every range of sample indices is unbiased.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SamplerKind {
    Sobol,
    Random,
    /// The first 4^k samples have one random point in each of 2^k × 2^k strata. Other dimensions are random.
    Jittered,
    /// The first 4^k samples are a regular grid with a random toroidal shift (Cranley and Patterson 1976). Other
    /// dimensions are random.
    Grid,
    /// Sobol, except that every ray passes through the pixel centre.
    Center,
}

/// Identifies one of the 2^`bit_count` branches of a split path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SplitIndex {
    bit_count: u32,
    reversed_index: u32,
}

impl SplitIndex {
    pub const UNSPLIT: Self = Self { bit_count: 0, reversed_index: 0 };

    #[inline]
    pub fn iter_all(bit_count: u32) -> impl Iterator<Item = Self> {
        (0..1u32 << bit_count)
            .map(move |index| Self { bit_count, reversed_index: (u64::from(index) << (32 - bit_count)) as u32 })
    }

    #[inline]
    pub fn bit_count(self) -> u32 {
        self.bit_count
    }

    /// Returns 1 / branch count.
    #[inline]
    pub fn weight(self) -> f32 {
        1.0 / (1 << self.bit_count) as f32
    }
}

/// The samples of one path: a function of only the seed, stream (a pixel or a light), sample index and dimension.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// For decisions that do not benefit from stratification.
    pub rng: Rng,
    stream_seed: u64,
    sample_index: u32,
    reversed_index: u32,
    kind: SamplerKind,
}

impl Sampler {
    /// Later dimension sets use `rng`, because stratifying them costs more than it saves.
    const STRATIFIED_SET_COUNT: u32 = 24;

    #[inline]
    pub fn new(kind: SamplerKind, seed: u64, stream: u64, sample_index: u64) -> Self {
        let stream_seed = hash_pair(seed.wrapping_add(sample_index >> 32 << 32), stream);
        let sample_index = sample_index as u32;
        Self {
            rng: Rng::new(stream_seed ^ u64::from(sample_index)),
            stream_seed,
            sample_index,
            reversed_index: sample_index.reverse_bits(),
            kind,
        }
    }

    /// Returns four values in [0, 1), jointly stratified over sample indices; the first two are the best stratified
    /// pair. Different values of `set_index` are independent, and a path must use each at most once.
    #[inline]
    pub fn get_4d(&mut self, set_index: u32) -> Vec4 {
        self.get_split_4d(SplitIndex::UNSPLIT, set_index)
    }

    /// Like [`Self::get_4d`], for one branch of a split path. The branches are also stratified against each other.
    #[inline]
    pub fn get_split_4d(&mut self, split_index: SplitIndex, set_index: u32) -> Vec4 {
        if (self.kind == SamplerKind::Sobol || (self.kind == SamplerKind::Center && set_index > 0))
            && set_index < Self::STRATIFIED_SET_COUNT
        {
            let seed = mix_bits(self.stream_seed.wrapping_add(u64::from(set_index) << 40));
            return Vec4::from_array(
                sobol::sample_4d(self.reversed_index >> split_index.bit_count | split_index.reversed_index, seed)
                    .map(bits_to_unit_float),
            );
        }
        let first_pair = self.rng.next_2d();
        let second_pair = self.rng.next_2d();
        let first_pair = match self.kind {
            // Owen scrambling jitters each point within its stratum, at every level.
            SamplerKind::Jittered if set_index == 0 => {
                let [x, y, ..] = sobol::sample_4d(self.reversed_index, mix_bits(self.stream_seed));
                Vec2::new(bits_to_unit_float(x), bits_to_unit_float(y))
            }
            SamplerKind::Grid if set_index == 0 => self.compute_grid_point(),
            SamplerKind::Center if set_index == 0 => Vec2::splat(0.5),
            _ => first_pair,
        };
        Vec4::new(first_pair.x, first_pair.y, second_pair.x, second_pair.y)
    }

    /// Base-4 digit k of the sample index selects a quadrant at level k, diagonal pairs first.
    fn compute_grid_point(&self) -> Vec2 {
        let shift = mix_bits(self.stream_seed);
        let mut x = shift as u32;
        let mut y = (shift >> 32) as u32;
        for level in 0..16 {
            let digit = self.sample_index >> (2 * level);
            x = x.wrapping_add((digit ^ (digit >> 1)) << 31 >> level);
            y = y.wrapping_add(digit << 31 >> level);
        }
        Vec2::new(bits_to_unit_float(x), bits_to_unit_float(y))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use glam::Vec4Swizzles;

    use super::*;

    fn sample_pixel_position(kind: SamplerKind, pixel: u64, sample_index: u64) -> Vec2 {
        Sampler::new(kind, 1, pixel, sample_index).get_4d(0).xy()
    }

    #[test]
    fn each_sample_index_is_uniform_over_the_pixel() {
        const PIXEL_COUNT: u64 = 9000;
        for kind in [SamplerKind::Jittered, SamplerKind::Grid] {
            for sample_index in [0, 1, 2, 4, 6, 17] {
                let mut counts = [0; 9];
                for pixel in 0..PIXEL_COUNT {
                    let cell = (3.0 * sample_pixel_position(kind, pixel, sample_index)).as_uvec2();
                    counts[(3 * cell.x + cell.y) as usize] += 1;
                }
                // The mean is 1000 and the standard deviation 30.
                assert!(counts.iter().all(|count| (880..1120).contains(count)), "{kind:?}, {sample_index}: {counts:?}");
            }
        }
    }

    #[test]
    fn power_of_four_prefix_has_one_sample_per_stratum() {
        for kind in [SamplerKind::Jittered, SamplerKind::Grid] {
            for side in [2, 4, 16] {
                let find_stratum = |index| (side as f32 * sample_pixel_position(kind, 5, index)).as_uvec2().to_array();
                let strata: BTreeSet<_> = (0..side * side).map(find_stratum).collect();
                assert_eq!(strata.len() as u64, side * side, "{kind:?}");
            }
        }
    }
}
