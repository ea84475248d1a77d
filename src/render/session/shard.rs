//! Shards: the parts of a render that is distributed over machines.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use crate::kernel::sampling::hash_pair;
use crate::scene::Scene;

/// One of several equal parts of a render, written `3/8`. Shards have independent random numbers, so any subset can be
/// combined by [`Checkpoint::merge`](crate::render::Checkpoint::merge).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Shard {
    /// The only shard of an undivided render.
    pub const WHOLE: Self = Self { number: 1, count: 1 };

    /// Returns `None` unless `number` is in `1..=count`.
    pub fn new(number: u32, count: u32) -> Option<Self> {
        (1..=count).contains(&number).then_some(Self { number, count })
    }

    /// Returns the shard's number, from 1.
    pub fn number(self) -> u32 {
        self.number
    }

    /// Returns the number of shards.
    pub fn count(self) -> u32 {
        self.count
    }

    /// Returns this shard's part of `samples` per pixel, at least 1.
    pub(super) fn get_sample_count(self, samples: u32) -> u32 {
        (samples / self.count + u32::from(self.number <= samples % self.count)).max(1)
    }

    /// Returns the scene with this shard's seed and sample count.
    pub(super) fn apply_to_scene(self, full_scene: &Scene) -> Cow<'_, Scene> {
        let mut scene = Cow::Borrowed(full_scene);
        if self != Self::WHOLE {
            let render = &mut scene.to_mut().render;
            render.seed = hash_pair(render.seed, self.number.into());
            render.samples = self.get_sample_count(render.samples);
        }
        scene
    }

    /// Returns the samples that would precede a batch if all shards' batches were interleaved in one render. The radius
    /// schedule uses it, so that the merged image has that render's bias.
    pub(super) fn get_sample_offset(self, completed_samples: u64, batch_samples: u32) -> u64 {
        completed_samples * u64::from(self.count) + u64::from(self.number - 1) * u64::from(batch_samples)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once('/')
            .and_then(|(number, count)| Self::new(number.trim().parse().ok()?, count.trim().parse().ok()?))
            .ok_or("expected I/N with I from 1 to N, such as 3/8")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn enumerate_shards(count: u32) -> impl Iterator<Item = Shard> {
        (1..=count).map(move |number| Shard { number, count })
    }

    #[test]
    fn shard_sample_counts_sum_to_total() {
        assert_eq!(enumerate_shards(4).map(|shard| shard.get_sample_count(10)).collect::<Vec<_>>(), [3, 3, 2, 2]);
    }

    #[test]
    fn sample_offsets_interleave_shards() {
        let offsets = [0, 8].into_iter().flat_map(|completed_samples| {
            enumerate_shards(3).map(move |shard| shard.get_sample_offset(completed_samples, 8))
        });
        assert_eq!(offsets.collect::<Vec<_>>(), [0, 8, 16, 24, 32, 40]);
        assert_eq!(Shard::WHOLE.get_sample_offset(40, 8), 40);
    }

    #[test]
    fn shard_numbers_are_one_based() {
        assert_eq!("8 / 8".parse(), Ok(Shard { number: 8, count: 8 }));
        for text in ["0/8", "9/8", "1/0", "3", "-1/2"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
