//! Russian roulette on stored photons, which keeps a photon map within its capacity.
//!
//! A back end traces a pass at the lowest level at which the survivors fit. Whether a photon survives then depends on
//! the level only through the other photons, so the estimate is unbiased (adaptive threshold sampling, Ting 2022).

use crate::kernel::integrator::{IntegratorParams, Photon, PhotonTechnique};
use crate::kernel::sampling::hash_pair;

/// Keeps each photon with probability 2^-`level`. The survivors of a level are among those of the level below.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PhotonThinning {
    seed: u64,
    pub level: u32,
}

impl PhotonThinning {
    pub fn new(params: &IntegratorParams, technique: PhotonTechnique, level: u32) -> Self {
        Self { seed: hash_pair(params.seed, params.photon_pass(technique).index_offset), level }
    }

    /// Returns `photon` with its power divided by the survival probability, or `None` if it does not survive.
    #[inline]
    pub fn apply_roulette(&self, photon: Photon) -> Option<Photon> {
        if self.level == 0 {
            return Some(photon);
        }
        let [x, y, z] = photon.position.to_array().map(f32::to_bits);
        let keys = [x, y, z, photon.path_index, photon.depth];
        let hash = keys.into_iter().fold(self.seed, |hash, key| hash_pair(hash, key.into()));
        let weight = 1u64.checked_shl(self.level)? as f32;
        (hash.trailing_zeros() >= self.level).then_some(Photon { power: photon.power * weight, ..photon })
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    #[test]
    fn lowest_level_that_fits_keeps_the_expected_power() {
        const PHOTON_COUNT: u32 = 40;
        const CAPACITY: usize = 3;
        const SEED_COUNT: u64 = 20_000;
        let compute_surviving_power = |seed: u64| {
            let collect_survivors = |level| -> Vec<_> {
                let photons = (0..PHOTON_COUNT).map(|depth| Photon { power: Vec3::ONE, depth, ..Photon::default() });
                photons.filter_map(|photon| PhotonThinning { seed, level }.apply_roulette(photon)).collect()
            };
            let survivors = (0..64).map(collect_survivors).find(|survivors| survivors.len() <= CAPACITY).unwrap();
            survivors.iter().map(|photon| f64::from(photon.power.x)).sum::<f64>()
        };
        let mean_power = (0..SEED_COUNT).map(compute_surviving_power).sum::<f64>() / SEED_COUNT as f64;
        assert!((mean_power / f64::from(PHOTON_COUNT) - 1.0).abs() < 0.015, "mean_power = {mean_power}");
    }
}
