//! Hashing and pseudorandom numbers based on SplitMix64 (Steele, Lea and Flood, "Fast Splittable Pseudorandom Number
//! Generators", 2014): output n is `mix_bits(state + n * GOLDEN_GAMMA)`.

use glam::Vec2;

/// Hashes two keys into 64 well-mixed bits.
#[inline]
pub fn hash_pair(a: u64, b: u64) -> u64 {
    mix_bits(mix_bits(a).wrapping_add(b))
}

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// SplitMix64's output function.
#[inline]
pub(super) fn mix_bits(key: u64) -> u64 {
    let x = key.wrapping_add(GOLDEN_GAMMA);
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// Maps the top 24 bits to [0, 1).
#[inline]
pub fn bits_to_unit_float(bits: u32) -> f32 {
    (bits >> 8) as i32 as f32 * (1.0 / (1 << 24) as f32)
}

/// Independent uniform samples, for loops of unknown length that do not benefit from stratification.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Rng(u64);

impl Rng {
    #[inline]
    pub fn new(key: u64) -> Self {
        Self(mix_bits(key))
    }

    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA);
        mix_bits(self.0)
    }

    /// Returns an independent generator, and advances this one.
    #[inline]
    pub fn fork(&mut self) -> Self {
        Self(self.next_u64())
    }

    /// Returns a uniform sample in [0, 1).
    #[inline]
    pub fn next_1d(&mut self) -> f32 {
        bits_to_unit_float((self.next_u64() >> 32) as u32)
    }

    #[inline]
    pub fn next_2d(&mut self) -> Vec2 {
        let bits = self.next_u64();
        Vec2::new(bits_to_unit_float((bits >> 32) as u32), bits_to_unit_float(bits as u32))
    }
}
